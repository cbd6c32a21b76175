//! Recording and playing commands.
//!
//! Each `vkCmd*` looks its handles up at once, and records a closure. What is bound is the state of a [`Player`], which
//! the closures change as they run. So a secondary command buffer is simply copied into its primary.

pub(crate) mod binding;
pub(crate) mod buffers;
pub(crate) mod rendering;
pub(crate) mod state;
pub(crate) mod transfers;
pub(crate) mod work;

pub(crate) use buffers::{CommandBuffer, Recorder, record};

use crate::device::Device;
use crate::failure::Result;
use binding::BindPoint;
use rendering::Rendering;
use state::GraphicsState;
use std::sync::Arc;

type Action = dyn Fn(&Device, &mut Player) -> Result + Send + Sync;

/// One step of the queue. If it fails with `VK_NOT_READY` it is waiting, and is tried again when the host signals.
#[derive(Clone)]
pub(crate) struct Command {
    /// What a report of its failure calls it.
    pub name: &'static str,
    pub action: Arc<Action>,
}

impl Command {
    pub(crate) fn new(
        name: &'static str,
        action: impl Fn(&Device, &mut Player) -> Result + Send + Sync + 'static,
    ) -> Self {
        Self { name, action: Arc::new(action) }
    }

    /// A command that only changes the player, and cannot fail.
    pub(crate) fn setting(change: impl Fn(&mut Player) + Send + Sync + 'static) -> Self {
        Self::new("", move |_, player| {
            change(player);
            Ok(())
        })
    }
}

/// The state of the queue between one command and the next.
#[derive(Default)]
pub(crate) struct Player {
    /// The debug labels that are open. One may end in a later command buffer.
    pub labels: Vec<String>,
    /// The debug name of the command buffer.
    buffer_name: Option<String>,
    compute: BindPoint,
    graphics: BindPoint,
    state: GraphicsState,
    rendering: Option<Arc<Rendering>>,
    /// The samples that have passed since the last occlusion query began.
    pub samples_passed: u64,
}

impl Player {
    /// Lets go of all that is bound, as between two primary command buffers.
    pub(crate) fn start_buffer(&mut self, name: Option<String>) {
        *self = Self { labels: std::mem::take(&mut self.labels), buffer_name: name, ..Self::default() };
    }

    /// What reports call the running command.
    fn label(&self) -> String {
        if self.labels.is_empty() { self.buffer_name.clone().unwrap_or_default() } else { self.labels.join(" / ") }
    }

    /// How many views the running render pass draws, or one.
    pub(crate) fn view_count(&self) -> u32 {
        self.rendering.as_ref().map_or(1, |rendering| rendering.targets.view_mask.count_ones().max(1))
    }
}

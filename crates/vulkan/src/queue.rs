//! The one queue. It has no thread: work runs, in order, within the call that submits it.
//!
//! Work that waits for a timeline semaphore or an event stays in the queue, and runs within the call that signals that.
//! So a fence with a short timeout does not expire because the checks are slow, and a run is the same each time.

use crate::commands::{Command, Player};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::{Given, caught};
use crate::objects::Resolve;
use crate::reports;
use crate::sync::{Flag, signal_command, wait_command};
use ash::vk;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Queue(Mutex<Pending>);

#[derive(Default)]
struct Pending {
    lists: VecDeque<Arc<[Command]>>,
    /// How many commands of the first list have run.
    done: usize,
    player: Player,
}

impl Device {
    /// Adds lists of commands to the queue, and runs it as far as it can go.
    pub(crate) fn submit(&self, lists: impl IntoIterator<Item = Arc<[Command]>>) -> Result {
        let Pending { lists: pending, done, player } = &mut *self.queue.0.lock();
        self.progress.check()?;
        pending.extend(lists);
        while let Some(list) = pending.front() {
            for command in &list[*done..] {
                match caught(|| (command.action)(self, player)) {
                    Ok(()) => *done += 1,
                    Err(Failure { code: vk::Result::NOT_READY, .. }) => return Ok(()),
                    Err(failure) => {
                        _ = reports::failure(command.name, failure);
                        return Err(self.progress.lose_device());
                    }
                }
            }
            pending.pop_front();
            *done = 0;
        }
        player.start_buffer(None);
        Ok(())
    }

    /// Runs what the host has unblocked. If that loses the device, the next wait says so.
    pub(crate) fn resume(&self) {
        self.progress.announce();
        _ = self.submit([]);
    }
}

/// The lists of commands for one call.
#[derive(Default)]
struct Submission(Vec<Arc<[Command]>>);

impl Submission {
    /// Adds one batch. Each semaphore comes with its value, which counts only for a timeline.
    fn add(
        &mut self,
        waits: impl Iterator<Item = (vk::Semaphore, u64)>,
        buffers: impl Iterator<Item = vk::CommandBuffer>,
        signals: impl Iterator<Item = (vk::Semaphore, u64)>,
    ) -> Result {
        self.0.push(waits.map(|(semaphore, value)| Ok(wait_command(semaphore.get()?, value))).collect::<Result<_>>()?);
        for buffer in buffers {
            let buffer = buffer.get()?;
            let name = buffer.name.get();
            self.0.extend([
                [Command::setting(move |player| player.start_buffer(name.clone()))].into(),
                buffer.commands()?,
            ]);
        }
        self.0.push(
            signals.map(|(semaphore, value)| Ok(signal_command(semaphore.get()?, value))).collect::<Result<_>>()?,
        );
        Ok(())
    }

    fn submit(mut self, device: &Device, fence: Option<Arc<Flag>>) -> Result {
        self.0.extend(fence.map(|fence| [fence.command(true)].into()));
        device.submit(self.0)
    }
}

pub(crate) fn queue_submit(device: &Device, batches: &[Given<vk::SubmitInfo>], fence: Option<Arc<Flag>>) -> Result {
    fn with_values<'a>(
        semaphores: &'a [vk::Semaphore],
        values: Option<&'a [u64]>,
    ) -> impl Iterator<Item = (vk::Semaphore, u64)> {
        semaphores.iter().copied().zip(values.unwrap_or_default().iter().copied().chain(std::iter::repeat(0)))
    }
    let mut submission = Submission::default();
    for batch in batches {
        let values = batch.next::<vk::TimelineSemaphoreSubmitInfo>();
        submission.add(
            with_values(batch.wait_semaphores(), values.map(|it| it.wait_semaphore_values())),
            batch.command_buffers().iter().copied(),
            with_values(batch.signal_semaphores(), values.map(|it| it.signal_semaphore_values())),
        )?;
    }
    submission.submit(device, fence)
}

pub(crate) fn queue_submit2(device: &Device, batches: &[Given<vk::SubmitInfo2>], fence: Option<Arc<Flag>>) -> Result {
    let mut submission = Submission::default();
    for batch in batches {
        submission.add(
            batch.wait_semaphore_infos().iter().map(|it| (it.semaphore, it.value)),
            batch.command_buffer_infos().iter().map(|it| it.command_buffer),
            batch.signal_semaphore_infos().iter().map(|it| (it.semaphore, it.value)),
        )?;
    }
    submission.submit(device, fence)
}

pub(crate) fn queue_wait_idle(device: &Device) -> Result {
    let fence = Arc::new(Flag::default());
    Submission::default().submit(device, Some(fence.clone()))?;
    device.progress.wait(u64::MAX, || fence.is_set())
}

pub(crate) use queue_wait_idle as device_wait_idle;

//! The device, its addresses, and compute dispatches.

use crate::binding::Bound;
use crate::buffer::WeakBuffer;
use crate::incident::{Scene, spaced_label};
use crate::lending::lend;
use crate::limits::MAX_ADDRESSES;
use crate::{Buffer, DeviceError, Outcome, Pipeline, Resources, Result};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_exec::{Observer, Slot};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Runs commands. Each has finished when its method returns.
///
/// See the [example of the crate](crate).
pub struct Device {
    observer: Arc<dyn Observer + Send>,
    addresses: Mutex<Addresses>,
}

/// The buffers whose device address has been asked for.
#[derive(Default)]
struct Addresses {
    buffers: BTreeMap<u16, WeakBuffer>,
    /// The number of each of them, by its identity.
    numbers: HashMap<usize, u16>,
    /// Numbers are used in turn, so that a stale address points at nothing for as long as possible.
    next: u16,
}

impl Addresses {
    /// The buffers that still exist, with their numbers. The others are forgotten.
    fn alive(&mut self) -> Vec<(u16, Buffer)> {
        let mut alive = Vec::new();
        self.buffers.retain(|&number, weak| {
            let buffer = weak.upgrade();
            if buffer.is_none() {
                self.numbers.remove(&weak.identity());
            }
            buffer.map(|buffer| alive.push((number, buffer))).is_some()
        });
        alive
    }
}

/// The number of the buffer that an address is in.
fn number_of(address: u64) -> Option<u16> {
    u16::try_from((address >> 32).checked_sub(1)?).ok()
}

/// A run of a compute shader.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// Its shader.
    pub pipeline: &'a Pipeline,
    /// How many workgroups there are along each axis.
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub first_group: [u32; 3],
    /// What the shader can reach.
    pub resources: Resources<'a>,
    /// What reports call it.
    pub label: &'a str,
}

impl<'a> Dispatch<'a> {
    /// A dispatch with no resources and no label.
    pub fn new(pipeline: &'a Pipeline, groups: [u32; 3]) -> Self {
        Self { pipeline, groups, first_group: [0; 3], resources: Resources::default(), label: "" }
    }
}

impl Device {
    /// A device whose shaders print to standard error.
    pub fn new() -> Self {
        Self::with_observer(Arc::new(()))
    }

    /// A device that tells `observer` of its shaders' messages, traces and progress.
    pub fn with_observer(observer: Arc<dyn Observer + Send>) -> Self {
        Self { observer, addresses: Mutex::default() }
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    fn addresses(&self) -> MutexGuard<'_, Addresses> {
        self.addresses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The device address of `buffer`. From now on and while it exists, any shader of this device can reach it.
    ///
    /// # Errors
    ///
    /// If too many buffers have one.
    pub fn address(&self, buffer: &Buffer) -> Result<u64> {
        let (mut addresses, weak) = (self.addresses(), buffer.downgrade());
        if let Some(&number) = addresses.numbers.get(&weak.identity()) {
            return Ok(Slot::address(number));
        }
        if addresses.buffers.len() == MAX_ADDRESSES && addresses.alive().len() == MAX_ADDRESSES {
            return Err(DeviceError::OutOfMemory(format!("at most {MAX_ADDRESSES} buffers have a device address")));
        }
        let mut number = addresses.next;
        while addresses.buffers.contains_key(&number) {
            number = number.wrapping_add(1);
        }
        addresses.next = number.wrapping_add(1);
        addresses.numbers.insert(weak.identity(), number);
        addresses.buffers.insert(number, weak);
        Ok(Slot::address(number))
    }

    /// Gives `buffer` an address that [`address`](Self::address) could have given, in place of any buffer that has it.
    ///
    /// # Errors
    ///
    /// If no buffer can start there.
    pub fn set_address(&self, buffer: &Buffer, address: u64) -> Result<()> {
        let number = number_of(address).filter(|&number| Slot::address(number) == address);
        let number = number.ok_or_else(|| DeviceError::Invalid(format!("no buffer can start at {address:#x}")))?;
        let (mut addresses, weak) = (self.addresses(), buffer.downgrade());
        if let Some(replaced) = addresses.buffers.insert(number, weak.clone()) {
            addresses.numbers.remove(&replaced.identity());
        }
        addresses.numbers.insert(weak.identity(), number);
        Ok(())
    }

    /// The buffer that a device address points into, and the offset there.
    pub fn buffer_at(&self, address: u64) -> Option<(Buffer, u64)> {
        let number = number_of(address)?;
        Some((self.addresses().buffers.get(&number)?.upgrade()?, address - Slot::address(number)))
    }

    pub(crate) fn addressed_buffers(&self) -> Vec<(u16, Buffer)> {
        self.addresses().alive()
    }

    /// Runs a compute shader.
    ///
    /// # Errors
    ///
    /// If the resources do not suit the shader, or the dispatch is past a limit. A fault is in the outcome instead.
    pub fn dispatch(&self, dispatch: &Dispatch<'_>) -> Result<Outcome> {
        let Dispatch { pipeline, groups: groups @ [x, y, z], first_group, ref resources, label } = *dispatch;
        let stage = pipeline.first(ExecutionModel::GLCompute)?;
        let bound = Bound::new(self, &stage.program, resources)?;
        let ended = lend(&bound.claims().collect::<Vec<_>>(), |loans| {
            let mut bindings = bound.bindings(&mut loans.into_iter());
            Ok(stage.program.dispatch_from(first_group, groups, &mut bindings, self.observer()))
        })?;
        let mut outcome = Outcome::default();
        let command = &|| format!("the dispatch{} of {x}x{y}x{z} workgroups", spaced_label(label));
        let scene = Scene { pipeline, stage, bound: &bound, command };
        match ended {
            Ok(findings) => scene.record(&findings, &mut outcome),
            Err(error) => scene.record_failure(error, &mut outcome)?,
        }
        Ok(outcome)
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").finish_non_exhaustive()
    }
}

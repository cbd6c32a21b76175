//! Fences, semaphores and events. Each is an atomic, and the host waits for any of them on the device's [`Progress`].

use crate::commands::{Command, Recorder};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::Given;
use crate::objects::{self, Object, Resolve};
use ash::vk;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

/// Wakes the threads that wait for anything of one device.
#[derive(Default)]
pub(crate) struct Progress {
    is_lost: Mutex<bool>,
    has_changed: Condvar,
}

impl Progress {
    /// Tells them that something has been signalled.
    pub(crate) fn announce(&self) {
        // A thread that has tested its condition but is not yet asleep holds the lock. Taking the lock waits until it
        // sleeps, so that it cannot miss this signal.
        drop(self.is_lost.lock());
        self.has_changed.notify_all();
    }

    pub(crate) fn lose_device(&self) -> Failure {
        *self.is_lost.lock() = true;
        self.announce();
        vk::Result::ERROR_DEVICE_LOST.into()
    }

    /// Fails if the device is lost.
    pub(crate) fn check(&self) -> Result {
        self.wait(0, || true)
    }

    /// Waits for up to `timeout` nanoseconds until `is_done`.
    pub(crate) fn wait(&self, timeout: u64, mut is_done: impl FnMut() -> bool) -> Result {
        let mut is_lost = self.is_lost.lock();
        let mut deadline = None;
        loop {
            if *is_lost {
                return Err(vk::Result::ERROR_DEVICE_LOST.into());
            } else if is_done() {
                return Ok(());
            }
            let deadline = *deadline.get_or_insert_with(|| Instant::now().checked_add(Duration::from_nanos(timeout)));
            match deadline {
                Some(deadline) if Instant::now() >= deadline => return Err(vk::Result::TIMEOUT.into()),
                Some(deadline) => _ = self.has_changed.wait_until(&mut is_lost, deadline),
                None => self.has_changed.wait(&mut is_lost),
            }
        }
    }
}

/// What a command of the queue, or a call that does not wait, answers.
pub(crate) fn ready_if(is_ready: bool) -> Result {
    if is_ready { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
}

fn all_or_any<T>(items: &[T], needs_all: bool, is_done: impl Fn(&T) -> bool) -> bool {
    if needs_all { items.iter().all(is_done) } else { items.iter().any(is_done) }
}

/// A fence or an event.
#[derive(Default)]
pub(crate) struct Flag(AtomicBool);

impl Object for Flag {}

impl Flag {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub(crate) fn set(&self, device: &Device, value: bool) {
        self.0.store(value, SeqCst);
        device.progress.announce();
    }

    /// The command that sets it to `value`.
    pub(crate) fn command(self: Arc<Self>, value: bool) -> Command {
        Command::new("", move |device, _| {
            self.set(device, value);
            Ok(())
        })
    }
}

pub(crate) fn create_fence(_: &Device, info: &Given<vk::FenceCreateInfo>) -> Result<vk::Fence> {
    Ok(objects::create(Flag(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into())))
}

pub(crate) fn reset_fences(device: &Device, fences: &[vk::Fence]) -> Result {
    fences.iter().try_for_each(|fence| fence.get().map(|fence| fence.set(device, false)))
}

pub(crate) fn get_fence_status(device: &Device, fence: Arc<Flag>) -> Result {
    device.progress.check().and(ready_if(fence.is_set()))
}

pub(crate) fn wait_for_fences(device: &Device, fences: &[vk::Fence], needs_all: bool, timeout: u64) -> Result {
    let fences = fences.iter().map(|fence| fence.get()).collect::<Result<Vec<_>>>()?;
    device.progress.wait(timeout, || all_or_any(&fences, needs_all, |fence| fence.is_set()))
}

pub(crate) fn create_event(_: &Device, _: &Given<vk::EventCreateInfo>) -> Result<vk::Event> {
    Ok(objects::create(Flag::default()))
}

pub(crate) fn get_event_status(device: &Device, event: Arc<Flag>) -> Result {
    device.progress.check()?;
    Err(if event.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET }.into())
}

pub(crate) fn set_event(device: &Device, event: Arc<Flag>) -> Result {
    event.set(device, true);
    device.resume();
    Ok(())
}

pub(crate) fn reset_event(device: &Device, event: Arc<Flag>) -> Result {
    event.set(device, false);
    Ok(())
}

pub(crate) fn cmd_set_event(recorder: &mut Recorder, event: Arc<Flag>) -> Result {
    recorder.extend([event.command(true)])
}

pub(crate) fn cmd_reset_event(recorder: &mut Recorder, event: Arc<Flag>) -> Result {
    recorder.extend([event.command(false)])
}

pub(crate) fn cmd_wait_events(recorder: &mut Recorder, events: &[vk::Event]) -> Result {
    let events = events.iter().map(|event| event.get()).collect::<Result<Vec<_>>>()?;
    recorder.run(move |_, _| ready_if(events.iter().all(|event| event.is_set())))
}

pub(crate) use {
    cmd_reset_event as cmd_reset_event2, cmd_set_event as cmd_set_event2, cmd_wait_events as cmd_wait_events2,
};

/// A binary semaphore has no state: its signal is submitted before its wait, and the one queue runs in order.
pub(crate) struct Semaphore {
    timeline: Option<AtomicU64>,
}

impl Object for Semaphore {}

impl Semaphore {
    fn has_reached(&self, value: u64) -> bool {
        self.timeline.as_ref().is_none_or(|own| own.load(SeqCst) >= value)
    }

    fn signal(&self, value: u64) {
        self.timeline.as_ref().inspect(|own| own.store(value, SeqCst));
    }
}

pub(crate) fn wait_command(semaphore: Arc<Semaphore>, value: u64) -> Command {
    Command::new("", move |_, _| ready_if(semaphore.has_reached(value)))
}

pub(crate) fn signal_command(semaphore: Arc<Semaphore>, value: u64) -> Command {
    Command::new("", move |device, _| {
        semaphore.signal(value);
        device.progress.announce();
        Ok(())
    })
}

pub(crate) fn create_semaphore(_: &Device, info: &Given<vk::SemaphoreCreateInfo>) -> Result<vk::Semaphore> {
    let timeline =
        info.next::<vk::SemaphoreTypeCreateInfo>().filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE);
    Ok(objects::create(Semaphore { timeline: timeline.map(|it| it.initial_value.into()) }))
}

pub(crate) fn get_semaphore_counter_value(device: &Device, semaphore: Arc<Semaphore>) -> Result<u64> {
    device.progress.check()?;
    semaphore
        .timeline
        .as_ref()
        .map(|value| value.load(SeqCst))
        .ok_or_else(|| Failure::invalid("the semaphore is binary"))
}

pub(crate) fn signal_semaphore(device: &Device, info: &Given<vk::SemaphoreSignalInfo>) -> Result {
    info.semaphore.get()?.signal(info.value);
    device.resume();
    Ok(())
}

pub(crate) fn wait_semaphores(device: &Device, info: &Given<vk::SemaphoreWaitInfo>, timeout: u64) -> Result {
    let wanted = info.semaphores().iter().zip(info.values()).map(|(semaphore, &value)| Ok((semaphore.get()?, value)));
    let wanted = wanted.collect::<Result<Vec<_>>>()?;
    let needs_all = !info.flags.contains(vk::SemaphoreWaitFlags::ANY);
    device.progress.wait(timeout, || all_or_any(&wanted, needs_all, |(semaphore, value)| semaphore.has_reached(*value)))
}

//! Command buffers and their pools.

use super::rendering::PassInstance;
use super::{Command, Player};
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Room, caught};
use crate::objects::{self, Object, Pool, Resolve};
use crate::reports;
use ash::vk;
use parking_lot::Mutex;
use spirvkit_device::DebugName;
use std::sync::Arc;

/// A command buffer between its begin and its end.
#[derive(Default)]
pub(crate) struct Recorder {
    commands: Vec<Command>,
    /// The handle and the name of the call that is being recorded.
    buffer: vk::CommandBuffer,
    call: &'static str,
    /// What `vkEndCommandBuffer` returns, since a call has failed.
    failure: Option<vk::Result>,
    pub(super) pass: Option<PassInstance>,
}

impl Recorder {
    /// Records `action` for the running call.
    pub(crate) fn run(&mut self, action: impl Fn(&Device, &mut Player) -> Result + Send + Sync + 'static) -> Result {
        self.extend([Command::new(self.call, action)])
    }

    pub(crate) fn extend(&mut self, commands: impl IntoIterator<Item = Command>) -> Result {
        self.commands.extend(commands);
        Ok(())
    }
}

#[derive(Default)]
enum Stage {
    #[default]
    Initial,
    Recording(Recorder),
    Executable(Arc<[Command]>),
}

#[derive(Default)]
pub(crate) struct CommandBuffer {
    stage: Mutex<Stage>,
    pub name: DebugName,
}

impl Object for CommandBuffer {
    fn rename(&self, name: &str) {
        self.name.set(name);
    }
}

impl CommandBuffer {
    pub(crate) fn commands(&self) -> Result<Arc<[Command]>> {
        match &*self.stage.lock() {
            Stage::Executable(commands) => Ok(commands.clone()),
            _ => Err(Failure::invalid("the command buffer has not been recorded to its end")),
        }
    }
}

/// Carries out the call `name` on a command buffer. If it fails, so does the buffer's end.
pub(crate) fn record(
    handle: vk::CommandBuffer,
    name: &'static str,
    call: impl FnOnce(&mut Recorder) -> Result,
) -> Result {
    let buffer = handle.get()?;
    let Stage::Recording(recorder) = &mut *buffer.stage.lock() else {
        return Err(Failure::invalid("the command buffer is not recording"));
    };
    recorder.buffer = handle;
    recorder.call = name;
    if let Err(failure) = caught(|| call(recorder)) {
        _ = reports::failure(name, failure);
        recorder.failure = Some(vk::Result::ERROR_VALIDATION_FAILED_EXT);
    }
    Ok(())
}

pub(crate) fn create_command_pool(_: &Device, _: &Given<vk::CommandPoolCreateInfo>) -> Result<vk::CommandPool> {
    Ok(objects::create(Pool::new()))
}

pub(crate) fn reset_command_pool(
    _: &Device,
    pool: Arc<Pool<vk::CommandBuffer>>,
    _: vk::CommandPoolResetFlags,
) -> Result {
    pool.handles().into_iter().try_for_each(|buffer| reset_command_buffer(&*buffer.get()?, Default::default()))
}

pub(crate) fn allocate_command_buffers(
    _: &Device,
    info: &Given<vk::CommandBufferAllocateInfo>,
    handles: &mut Room<vk::CommandBuffer>,
) -> Result {
    handles.iter_mut().for_each(|handle| _ = handle.write(vk::CommandBuffer::null()));
    let pool = info.command_pool.get()?;
    handles.iter_mut().for_each(|handle| _ = handle.write(pool.allocate(CommandBuffer::default())));
    Ok(())
}

pub(crate) fn free_command_buffers(
    _: &Device,
    pool: Arc<Pool<vk::CommandBuffer>>,
    buffers: &[vk::CommandBuffer],
) -> Result {
    pool.free(buffers)
}

pub(crate) fn begin_command_buffer(buffer: &CommandBuffer, _: &Given<vk::CommandBufferBeginInfo>) -> Result {
    *buffer.stage.lock() = Stage::Recording(Recorder::default());
    Ok(())
}

pub(crate) fn end_command_buffer(buffer: &CommandBuffer) -> Result {
    let mut stage = buffer.stage.lock();
    match std::mem::take(&mut *stage) {
        Stage::Recording(Recorder { failure: Some(code), .. }) => return Err(code.into()),
        Stage::Recording(recorder) => *stage = Stage::Executable(recorder.commands.into()),
        _ => return Err(Failure::invalid("the command buffer is not recording")),
    }
    Ok(())
}

pub(crate) fn reset_command_buffer(buffer: &CommandBuffer, _: vk::CommandBufferResetFlags) -> Result {
    *buffer.stage.lock() = Stage::Initial;
    Ok(())
}

pub(crate) fn cmd_execute_commands(recorder: &mut Recorder, buffers: &[vk::CommandBuffer]) -> Result {
    for buffer in buffers {
        require!(*buffer != recorder.buffer, "a command buffer cannot execute itself");
        recorder.extend(buffer.get()?.commands()?.iter().cloned())?;
    }
    Ok(())
}

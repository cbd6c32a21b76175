//! Debug names and labels, which reports show, and the program's private data.

use crate::commands::{Command, Recorder};
use crate::device::Device;
use crate::failure::Result;
use crate::ffi::Given;
use crate::objects;
use ash::vk;

/// Some handles belong to the loader, so one that the driver does not know is no fault.
pub(crate) fn set_debug_utils_object_name(_: &Device, info: &Given<vk::DebugUtilsObjectNameInfoEXT>) -> Result {
    objects::find(info.object_handle).inspect(|object| object.rename(&info.object_name().to_string_lossy()));
    Ok(())
}

fn begin_label(label: &Given<vk::DebugUtilsLabelEXT>) -> Command {
    let name = label.label_name().to_string_lossy().into_owned();
    Command::setting(move |player| player.labels.push(name.clone()))
}

fn end_label() -> Command {
    Command::setting(|player| _ = player.labels.pop())
}

pub(crate) fn cmd_begin_debug_utils_label(recorder: &mut Recorder, label: &Given<vk::DebugUtilsLabelEXT>) -> Result {
    recorder.extend([begin_label(label)])
}

pub(crate) fn cmd_end_debug_utils_label(recorder: &mut Recorder) -> Result {
    recorder.extend([end_label()])
}

pub(crate) fn queue_begin_debug_utils_label(device: &Device, label: &Given<vk::DebugUtilsLabelEXT>) -> Result {
    device.submit([[begin_label(label)].into()])
}

pub(crate) fn queue_end_debug_utils_label(device: &Device) -> Result {
    device.submit([[end_label()].into()])
}

pub(crate) fn set_private_data(
    _: &Device,
    ty: vk::ObjectType,
    handle: u64,
    slot: vk::PrivateDataSlot,
    data: u64,
) -> Result {
    objects::with_private_data((ty, handle), slot, |value| *value = data)
}

pub(crate) fn get_private_data(_: &Device, ty: vk::ObjectType, handle: u64, slot: vk::PrivateDataSlot) -> Result<u64> {
    objects::with_private_data((ty, handle), slot, |value| *value)
}

//! The stages in which each storage class exists.

use crate::prelude::*;
use crate::topics::STORAGE_USE;
use std::cell::Cell;

rules! {
    /// Some storage classes exist only in some stages: ray payloads, attributes and callable data in the ray tracing
    /// stages that pass them, task payloads in task and mesh shaders, and in Vulkan `Workgroup` where there are
    /// workgroups, `TileImageEXT` in fragment shaders, and `Output` outside compute and ray tracing.
    STAGE = "storage.stage", fix "Remove the use from this stage, or move the variable to a class that the stage has.",
        vuids [4644, 4645, 4698, 4699, 4701, 4704, 4705, 7119, 8720];
}

/// The last function in which a use was reported, and a bit for each row of [`LIMITS`] that was.
#[derive(Default)]
pub(super) struct Reported(Cell<(usize, u32)>);

/// Each storage class with its stages and valid usage id.
const LIMITS: &[(StorageClass, Stages, Option<u32>)] = &[
    (StorageClass::Output, Stages::ALL.without(Stages::COMPUTE).without(Stages::RAY), Some(4644)),
    (StorageClass::Workgroup, Stages::WORKGROUP, Some(4645)),
    (StorageClass::TileImageEXT, Stages::FRAGMENT, Some(8720)),
    (StorageClass::CallableDataKHR, Stages::TRACING.or(Stages::CALLABLE), Some(4704)),
    (StorageClass::IncomingCallableDataKHR, Stages::CALLABLE, Some(4705)),
    (StorageClass::RayPayloadKHR, Stages::TRACING, Some(4698)),
    (StorageClass::HitAttributeKHR, Stages::HIT.or(Stages::INTERSECTION), Some(4701)),
    (StorageClass::IncomingRayPayloadKHR, Stages::HIT.or(Stages::MISS), Some(4699)),
    (StorageClass::ShaderRecordBufferKHR, Stages::RAY, Some(7119)),
    (StorageClass::TaskPayloadWorkgroupEXT, Stages::TASK_EXT.or(Stages::MESH_EXT), None),
    (StorageClass::HitObjectAttributeNV, Stages::TRACING, None),
    (StorageClass::HitObjectAttributeEXT, Stages::TRACING, None),
];
/// How many of the first rows hold only in Vulkan.
const VULKAN_ONLY: usize = 3;

#[inline]
fn row_of(storage: StorageClass) -> Option<usize> {
    LIMITS.iter().position(|limit| limit.0 == storage)
}

/// Watches the pointer type or variable being declared, if the module has a stage that lacks `storage`.
#[inline]
pub(super) fn watch_if_limited(cx: &Context, storage: StorageClass) {
    if let Some(row) = row_of(storage)
        && !cx.module_stages().is_within(LIMITS[row].1)
        && (row >= VULKAN_ONLY || cx.is_vulkan())
    {
        cx.watch_result(STORAGE_USE);
    }
}

/// Reports the first use of each storage class in each function that the wrong stage reaches.
pub(crate) fn storage_use(cx: &Context, inst: Inst, word: usize) -> Check {
    let id = inst.id(word);
    let row = cx.ty(id).storage.or(cx.type_of(id).storage).and_then(row_of);
    let (Some(function), Some(row)) = (cx.function.filter(|_| inst.op() != Op::Function), row) else { return Ok(()) };
    let reported = &cx.state.memory.reported.0;
    let rows = if reported.get().0 == function { reported.get().1 } else { 0 };
    if rows & 1 << row == 0 {
        reported.set((function, rows | 1 << row));
        let (storage, stages, vuid) = LIMITS[row];
        cx.limit_stages(&STAGE, vuid, inst, stages, format_args!("`{storage}` memory"));
    }
    Ok(())
}

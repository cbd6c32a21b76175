//! The commands that run shaders: dispatches and draws.

use super::{Player, Recorder};
use crate::buffer::Buffer;
use crate::capture::Capture;
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::pipeline::Pipeline;
use crate::pipeline::shaders::refusal;
use crate::reports;
use ash::vk;
use spirvkit_device::{BufferRange, Dispatch, Draw, DrawCall, Incident, Outcome};
use spirvkit_journal::PlaceKey;
use std::sync::Arc;

/// Reports the faults of a command. `capture` saves it for a new one. A command that was stopped loses the device.
fn conclude(
    pipeline: &Pipeline,
    outcome: &Outcome,
    mut capture: impl FnMut(PlaceKey, &Incident) -> Option<String>,
) -> Result {
    for incident in &outcome.incidents {
        let stage = pipeline.stages.iter().find(|stage| stage.shader.module == incident.module);
        let key = PlaceKey::of(&incident.diagnostic, stage.map(|stage| stage.shader.digest));
        reports::place(key, incident.count, || {
            let mut entry = reports::entry(incident);
            entry.capture = capture(key, incident);
            entry
        });
    }
    if outcome.was_stopped { Err(vk::Result::ERROR_DEVICE_LOST.into()) } else { Ok(()) }
}

fn dispatch(device: &Device, player: &Player, first_group: [u32; 3], groups: [u32; 3]) -> Result {
    if groups.contains(&0) {
        return Ok(());
    }
    let label = player.label();
    player.compute.with_resources(|pipeline, resources| {
        let mut dispatch = Dispatch::new(&pipeline.prepared, groups);
        dispatch.first_group = first_group;
        dispatch.resources = resources;
        dispatch.label = &label;
        let capture = Capture::before(device, &dispatch)?;
        let outcome = device.engine.dispatch(&dispatch).map_err(|error| refusal("a dispatch", error))?;
        reports::count(|totals| totals.dispatches += 1);
        conclude(pipeline, &outcome, |key, incident| capture.as_ref()?.save(key, incident))
    })
}

pub(crate) fn cmd_dispatch(recorder: &mut Recorder, x: u32, y: u32, z: u32) -> Result {
    cmd_dispatch_base(recorder, 0, 0, 0, x, y, z)
}

pub(crate) fn cmd_dispatch_base(
    recorder: &mut Recorder,
    first_x: u32,
    first_y: u32,
    first_z: u32,
    x: u32,
    y: u32,
    z: u32,
) -> Result {
    recorder.run(move |device, player| dispatch(device, player, [first_x, first_y, first_z], [x, y, z]))
}

/// The first words of a range, as they are now.
fn words<const N: usize>(range: &BufferRange) -> Result<[u32; N]> {
    let mut words = [0; N];
    range.buffer().read(range.offset(), &mut words)?;
    Ok(words)
}

pub(crate) fn cmd_dispatch_indirect(recorder: &mut Recorder, buffer: Arc<Buffer>, offset: u64) -> Result {
    let command = buffer.range(offset, size_of::<vk::DispatchIndirectCommand>() as u64)?;
    recorder.run(move |device, player| dispatch(device, player, [0; 3], words(&command)?))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Vertices {
    InOrder,
    Indexed,
}

/// Where a draw gets its calls.
enum Calls {
    Direct(DrawCall),
    /// Up to `most` commands in a buffer, or as many as another buffer says.
    Indirect {
        commands: BufferRange,
        stride: u32,
        most: u32,
        count: Option<BufferRange>,
    },
}

fn record_draw(recorder: &mut Recorder, vertices: Vertices, calls: Calls) -> Result {
    recorder.run(move |device, player| {
        let (label, vertex_buffers) = (player.label(), player.state.vertex_buffers());
        let samples_passed = player.graphics.with_resources(|pipeline, resources| {
            let mut draw = Draw::new(&pipeline.prepared, &player.state.draw, player.targets()?);
            draw.resources = resources;
            draw.vertex_buffers = &vertex_buffers;
            draw.label = &label;
            if vertices == Vertices::Indexed {
                draw.indices =
                    Some(player.state.indices.as_ref().ok_or_else(|| Failure::invalid("no index buffer is bound"))?);
            }
            let outcome = match &calls {
                Calls::Direct(call) => device.engine.draw(&draw, std::slice::from_ref(call)),
                Calls::Indirect { commands, stride, most, count } => {
                    let [count] = count.as_ref().map_or(Ok([*most]), words)?;
                    device.engine.draw_indirect(&draw, commands, count.min(*most), *stride)
                }
            };
            let outcome = outcome.map_err(|error| refusal("a draw", error))?;
            reports::count(|totals| totals.draws += 1);
            conclude(pipeline, &outcome, |_, _| None).map(|()| outcome.samples_passed)
        })?;
        player.samples_passed += samples_passed;
        Ok(())
    })
}

pub(crate) fn cmd_draw(recorder: &mut Recorder, count: u32, instances: u32, first: u32, first_instance: u32) -> Result {
    let call = DrawCall { count, instances, first, vertex_offset: 0, first_instance };
    record_draw(recorder, Vertices::InOrder, Calls::Direct(call))
}

pub(crate) fn cmd_draw_indexed(
    recorder: &mut Recorder,
    count: u32,
    instances: u32,
    first: u32,
    vertex_offset: i32,
    first_instance: u32,
) -> Result {
    let call = DrawCall { count, instances, first, vertex_offset, first_instance };
    record_draw(recorder, Vertices::Indexed, Calls::Direct(call))
}

/// Declares the indirect draws of one kind, without and with a count in a buffer.
macro_rules! indirect_draws {
    ($vertices:expr, $plain:ident, $counted:ident) => {
        pub(crate) fn $plain(
            recorder: &mut Recorder,
            buffer: Arc<Buffer>,
            offset: u64,
            most: u32,
            stride: u32,
        ) -> Result {
            let commands = buffer.bound()?.range(offset, vk::WHOLE_SIZE);
            record_draw(recorder, $vertices, Calls::Indirect { commands, stride, most, count: None })
        }

        pub(crate) fn $counted(
            recorder: &mut Recorder,
            buffer: Arc<Buffer>,
            offset: u64,
            counts: Arc<Buffer>,
            count_offset: u64,
            most: u32,
            stride: u32,
        ) -> Result {
            let commands = buffer.bound()?.range(offset, vk::WHOLE_SIZE);
            let count = Some(counts.range(count_offset, 4)?);
            record_draw(recorder, $vertices, Calls::Indirect { commands, stride, most, count })
        }
    };
}

indirect_draws!(Vertices::InOrder, cmd_draw_indirect, cmd_draw_indirect_count);
indirect_draws!(Vertices::Indexed, cmd_draw_indexed_indirect, cmd_draw_indexed_indirect_count);

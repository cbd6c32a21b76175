//! Copies, serialises and measures acceleration structures. A compacted one is the same as a clone.

use super::description::{Description, at, read};
use crate::commands::Recorder;
use crate::device::Device;
use crate::failure::{Result, require};
use crate::ffi::{Given, device_address};
use crate::objects::Resolve;
use crate::physical::properties::UUID;
use crate::queries::QueryPool;
use ash::vk;
use std::sync::Arc;

/// What Vulkan demands at the start of a serialised structure: the driver's two identifiers, the serialised size, the
/// size as a structure, and how many addresses of bottom levels follow. The description comes after those.
type Header = [u64; 7];
const VERSION: [[u8; vk::UUID_SIZE]; 2] = [UUID; 2];

fn serialised_bytes(description: &Description) -> u64 {
    size_of::<Header>() as u64 + 8 * description.references().len() as u64 + description.bytes()
}

pub(crate) fn cmd_copy_acceleration_structure(
    recorder: &mut Recorder,
    info: &Given<vk::CopyAccelerationStructureInfoKHR>,
) -> Result {
    let (from, to) = (info.src.get()?, info.dst.get()?);
    recorder.run(move |device, _| to.build(device, from.description()?))
}

pub(crate) fn cmd_copy_acceleration_structure_to_memory(
    recorder: &mut Recorder,
    info: &Given<vk::CopyAccelerationStructureToMemoryInfoKHR>,
) -> Result {
    let (structure, address) = (info.src.get()?, info.destination());
    recorder.run(move |device, _| {
        let description = structure.description()?;
        let sizes = [serialised_bytes(&description), description.bytes(), description.references().len() as u64];
        let numbers: Vec<u64> = sizes.into_iter().chain(description.references()).collect();
        let bytes =
            [VERSION.as_flattened(), bytemuck::cast_slice(&numbers), bytemuck::cast_slice(&description.0)].concat();
        let (buffer, offset) = at(&device.engine, address)?;
        Ok(buffer.write(offset, &bytes)?)
    })
}

fn deserialise(device: &spirvkit_device::Device, address: u64) -> Result<Description> {
    let mut header = Header::default();
    read(device, address, &mut header)?;
    let [version @ .., _, bytes, count] = header;
    require!(
        bytemuck::bytes_of(&version) == VERSION.as_flattened(),
        "the acceleration structure was serialised by another driver"
    );
    let (buffer, offset) = at(device, address + size_of::<Header>() as u64)?;
    let references = buffer.range(offset, count.saturating_mul(8));
    let words = buffer.range(offset + references.size(), bytes);
    require!(words.size() == bytes && bytes != 0, "the serialised acceleration structure is cut short");
    let mut description = Description(words.to_vec());
    description.set_references(&references.to_vec());
    Ok(description)
}

pub(crate) fn cmd_copy_memory_to_acceleration_structure(
    recorder: &mut Recorder,
    info: &Given<vk::CopyMemoryToAccelerationStructureInfoKHR>,
) -> Result {
    let (address, structure) = (device_address(info.src), info.dst.get()?);
    recorder.run(move |device, _| {
        structure.build(device, Arc::new(deserialise(&device.engine, address)?))?;
        // A top level may be deserialised before its bottom levels are.
        let mut waiting = device.structures.all().into_iter().filter(|it| it.contents.lock().is_incomplete);
        waiting.try_for_each(|top| top.build(device, top.description()?))
    })
}

pub(crate) fn get_device_acceleration_structure_compatibility(
    _: &Device,
    info: &Given<vk::AccelerationStructureVersionInfoKHR>,
) -> Result<vk::AccelerationStructureCompatibilityKHR> {
    use vk::AccelerationStructureCompatibilityKHR as Answer;
    Ok(if info.version_data() == VERSION.as_flattened() { Answer::COMPATIBLE } else { Answer::INCOMPATIBLE })
}

pub(crate) fn cmd_write_acceleration_structures_properties(
    recorder: &mut Recorder,
    structures: &[vk::AccelerationStructureKHR],
    ty: vk::QueryType,
    pool: Arc<QueryPool>,
    first: u32,
) -> Result {
    let structures = structures.iter().map(|structure| structure.get()).collect::<Result<Vec<_>>>()?;
    let is_serialised = ty == vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR;
    recorder.run(move |device, _| {
        structures.iter().zip(first..).try_for_each(|(structure, query)| {
            let description = structure.description()?;
            pool.finish(
                device,
                query,
                1,
                if is_serialised { serialised_bytes(&description) } else { description.bytes() },
            )
        })
    })
}

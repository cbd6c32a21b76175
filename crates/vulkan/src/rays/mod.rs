//! Acceleration structures, for ray queries.
//!
//! The executor's top level has its own copy of each bottom level, so its size is not known when the program allocates
//! for it. A structure therefore lives outside the program's buffer. A build first gathers a *description*, a flat list
//! of the primitives or the instances, and that is what is copied and serialised.

pub(crate) mod copies;
mod description;

pub(crate) use description::is_vertex_format;

use crate::commands::Recorder;
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::{Given, Output};
use crate::objects::{self, Object, Resolve};
use ash::vk;
use description::{Description, Source};
use hashbrown::HashMap;
use parking_lot::Mutex;
use spirvkit_device::{Buffer, DebugName, Descriptor};
use spirvkit_exec::rays::{AccelerationStructure, BottomLevel};
use std::sync::{Arc, Weak};

/// The structures of a device, by their addresses.
#[derive(Default)]
pub(crate) struct Structures(Mutex<HashMap<u64, Weak<Structure>>>);

impl Structures {
    fn at(&self, address: u64) -> Option<Arc<Structure>> {
        self.0.lock().get(&address)?.upgrade()
    }

    fn add(&self, structure: &Arc<Structure>) {
        let mut all = self.0.lock();
        // Dropping the destroyed structures only when the table is full keeps the cost for each structure constant.
        if all.len() == all.capacity() {
            all.retain(|_, structure| structure.strong_count() != 0);
        }
        all.insert(structure.address, Arc::downgrade(structure));
    }

    fn all(&self) -> Vec<Arc<Structure>> {
        self.0.lock().values().filter_map(Weak::upgrade).collect()
    }
}

#[derive(Default)]
struct Contents {
    description: Option<Arc<Description>>,
    bottom: Option<BottomLevel>,
    /// The words of a top level, which are what shaders find at its address.
    words: Option<Buffer>,
    /// Whether it is a top level that refers to a bottom level which had no contents yet.
    is_incomplete: bool,
}

pub(crate) struct Structure {
    address: u64,
    name: DebugName,
    contents: Mutex<Contents>,
}

impl Object for Structure {
    fn rename(&self, name: &str) {
        self.name.set(name);
        self.contents.lock().words.as_ref().inspect(|words| words.name().set(name));
    }
}

impl Structure {
    pub(crate) fn descriptor(&self) -> Descriptor {
        Descriptor::Address(self.address)
    }

    fn description(&self) -> Result<Arc<Description>> {
        self.contents
            .lock()
            .description
            .clone()
            .ok_or_else(|| Failure::invalid("the acceleration structure has not been built"))
    }

    /// Makes it the structure that `description` describes.
    fn build(&self, device: &Device, description: Arc<Description>) -> Result {
        let mut contents = Contents { description: Some(description.clone()), ..Contents::default() };
        if description.is_top() {
            let instances = description.instances(|address| {
                let bottom = device.structures.at(address).and_then(|it| it.contents.lock().bottom.clone());
                contents.is_incomplete |= bottom.is_none() && address != 0;
                bottom
            });
            let words = Buffer::with_data(AccelerationStructure::new(&instances).words())?;
            words.name().set(&self.name.get().unwrap_or_default());
            device.engine.set_address(&words, self.address)?;
            contents.words = Some(words);
        } else {
            contents.bottom = Some(description.bottom_level()?);
        }
        *self.contents.lock() = contents;
        Ok(())
    }
}

pub(crate) fn create_acceleration_structure(
    device: &Device,
    info: &Given<vk::AccelerationStructureCreateInfoKHR>,
) -> Result<vk::AccelerationStructureKHR> {
    let storage = info.buffer.get()?.range(info.offset, info.size)?;
    // Shaders can reach a top level, so that needs an address of its own. An empty buffer holds it until it is built.
    let words = (info.ty != vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL).then(|| Buffer::new(0)).transpose()?;
    let address = match &words {
        Some(words) => device.engine.address(words)?,
        None => device.engine.address(storage.buffer())? + storage.offset(),
    };
    let contents = Mutex::new(Contents { words, ..Contents::default() });
    let structure = Arc::new(Structure { address, name: DebugName::default(), contents });
    device.structures.add(&structure);
    Ok(objects::create(structure))
}

pub(crate) fn get_acceleration_structure_device_address(
    _: &Device,
    info: &Given<vk::AccelerationStructureDeviceAddressInfoKHR>,
) -> Result<u64> {
    Ok(info.acceleration_structure.get()?.address)
}

pub(crate) fn get_acceleration_structure_build_sizes(
    _: &Device,
    _: vk::AccelerationStructureBuildTypeKHR,
    info: &Given<vk::AccelerationStructureBuildGeometryInfoKHR>,
    counts: &[u32],
    mut output: Output,
) -> Result {
    /// No scratch memory is used, but programs allocate what they are told, and a buffer cannot be empty.
    const SCRATCH_BYTES: u64 = 256;
    let sizes = info.all_geometries().into_iter().zip(counts).map(|(geometry, &count)| (geometry.geometry_type, count));
    output.fill(|it: &mut vk::AccelerationStructureBuildSizesInfoKHR| {
        it.acceleration_structure_size = Description::most_bytes(sizes);
        it.build_scratch_size = SCRATCH_BYTES;
        it.update_scratch_size = SCRATCH_BYTES;
    });
    Ok(())
}

/// Records one build. An update comes with all the inputs of a build, so it is done as a build.
pub(crate) fn record_build(
    recorder: &mut Recorder,
    info: &Given<vk::AccelerationStructureBuildGeometryInfoKHR>,
    ranges: &[vk::AccelerationStructureBuildRangeInfoKHR],
) -> Result {
    let structure = info.dst_acceleration_structure.get()?;
    let is_top = info.ty == vk::AccelerationStructureTypeKHR::TOP_LEVEL;
    let sources = info.all_geometries().into_iter().zip(ranges).map(|(geometry, range)| Source::new(geometry, range));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    recorder.run(move |device, _| {
        // Structures may share memory, and the last to be built there is the one that its address means.
        device.structures.add(&structure);
        structure.build(device, Arc::new(Description::gather(&device.engine, is_top, &sources)?))
    })
}

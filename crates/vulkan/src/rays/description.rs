//! Gathers the primitives or the instances of a build from device memory.
//!
//! A description is a list of words. The first says whether it is of a top level. Then come the instances as Vulkan has
//! them, or else for each geometry its kind, its opacity, its count and the coordinates of its primitives.

use crate::commands::state::index_type;
use crate::convert;
use crate::failure::{Failure, Result, require};
use crate::ffi::{GeometryData, Given, device_address};
use ash::vk;
use bytemuck::Pod;
use spirvkit_device::Device;
use spirvkit_exec::TexelFormat;
use spirvkit_exec::rays::{BottomLevel, Geometry, Instance, Primitives};

type Point = [f32; 3];
type Transform = [[f32; 4]; 3];

/// A `VkAccelerationStructureInstanceKHR`: its transform, two words of bit fields, and the address of its bottom level.
type InstanceWords = [u32; 16];
const FIELDS: usize = 12;
const REFERENCE: usize = 14;

/// The words before the primitives of a geometry.
const HEADER_WORDS: usize = 3;
const TRIANGLES: u32 = 0;
const BOXES: u32 = 1;

pub(crate) fn is_vertex_format(format: TexelFormat) -> bool {
    use TexelFormat::*;
    matches!(
        format,
        Rg32Float
            | Rgb32Float
            | Rgba32Float
            | Rg16Float
            | Rgba16Float
            | Rg16Snorm
            | Rgba16Snorm
            | Rg16Unorm
            | Rgba16Unorm
    )
}

/// Fills `data` from a device address.
pub(super) fn read<T: Pod>(device: &Device, address: u64, data: &mut [T]) -> Result {
    let (buffer, offset) = at(device, address)?;
    Ok(buffer.read(offset, data)?)
}

pub(super) fn at(device: &Device, address: u64) -> Result<(spirvkit_device::Buffer, u64)> {
    device.buffer_at(address).ok_or_else(|| Failure::invalid(format_args!("the address {address:#x} is in no buffer")))
}

fn value<T: Pod>(device: &Device, address: u64) -> Result<T> {
    let mut value = [T::zeroed()];
    read(device, address, &mut value).map(|()| value[0])
}

/// Elements in device memory.
#[derive(Clone, Copy)]
struct Array {
    start: u64,
    stride: u64,
}

impl Array {
    fn address(self, index: u64) -> u64 {
        self.start.wrapping_add(self.stride.wrapping_mul(index))
    }
}

enum Shapes {
    Triangles {
        vertices: Array,
        format: TexelFormat,
        first_vertex: u64,
        indices: Option<Array>,
        transform: Option<u64>,
    },
    Boxes(Array),
    Instances {
        array: Array,
        are_pointers: bool,
    },
}

/// Where one geometry of a build is.
pub(super) struct Source {
    shapes: Shapes,
    count: u32,
    is_opaque: bool,
}

impl Source {
    pub(super) fn new(
        geometry: &Given<vk::AccelerationStructureGeometryKHR>,
        range: &vk::AccelerationStructureBuildRangeInfoKHR,
    ) -> Result<Self> {
        let array = |address, stride| Array {
            start: device_address(address).wrapping_add(range.primitive_offset.into()),
            stride,
        };
        let shapes = match geometry.data()? {
            GeometryData::Triangles(data) => {
                let index_bytes =
                    (data.index_type != vk::IndexType::NONE_KHR).then(|| index_type(data.index_type)).transpose()?;
                let indices = index_bytes.map(|bytes| array(data.index_data, bytes as u64));
                let unmoved = Array { start: device_address(data.vertex_data), stride: data.vertex_stride };
                let transform = Some(device_address(data.transform_data)).filter(|&address| address != 0);
                Shapes::Triangles {
                    vertices: if indices.is_some() { unmoved } else { array(data.vertex_data, data.vertex_stride) },
                    format: convert::format(data.vertex_format)?,
                    first_vertex: range.first_vertex.into(),
                    indices,
                    transform: transform.map(|address| address.wrapping_add(range.transform_offset.into())),
                }
            }
            GeometryData::Boxes(data) => Shapes::Boxes(array(data.data, data.stride)),
            GeometryData::Instances(data) => {
                let are_pointers = data.array_of_pointers != vk::FALSE;
                let stride = if are_pointers { size_of::<u64>() } else { size_of::<InstanceWords>() };
                Shapes::Instances { array: array(data.data, stride as u64), are_pointers }
            }
        };
        Ok(Self {
            shapes,
            count: range.primitive_count,
            is_opaque: geometry.flags.contains(vk::GeometryFlagsKHR::OPAQUE),
        })
    }

    fn append_to(&self, device: &Device, words: &mut Vec<u32>) -> Result {
        let count = u64::from(self.count);
        match self.shapes {
            Shapes::Triangles { vertices, format, first_vertex, indices, transform } => {
                require!(
                    is_vertex_format(format),
                    "the vertices of triangles cannot have the format {}",
                    format.name()
                );
                words.extend([TRIANGLES, self.is_opaque.into(), self.count]);
                let transform =
                    transform.filter(|_| count != 0).map(|address| value::<Transform>(device, address)).transpose()?;
                for corner in 0..3 * count {
                    let (mut index, mut texel) = (corner.to_le_bytes(), [0; 16]);
                    if let Some(indices) = indices {
                        index = [0; 8];
                        read(device, indices.address(corner), &mut index[..indices.stride as usize])?;
                    }
                    let texel = &mut texel[..format.bytes() as usize];
                    read(device, vertices.address(first_vertex + u64::from_le_bytes(index)), texel)?;
                    let [x, y, z, _] = format.read(texel).map(|[word]| f32::from_bits(word));
                    let moved = transform.map(|rows| rows.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]));
                    words.extend(moved.unwrap_or([x, y, z]).map(f32::to_bits));
                }
            }
            Shapes::Boxes(boxes) => {
                words.extend([BOXES, self.is_opaque.into(), self.count]);
                (0..count)
                    .try_for_each(|index| value::<[u32; 6]>(device, boxes.address(index)).map(|it| words.extend(it)))?;
            }
            Shapes::Instances { array, are_pointers } => {
                for address in (0..count).map(|index| array.address(index)) {
                    let address = if are_pointers { value(device, address)? } else { address };
                    words.extend(value::<InstanceWords>(device, address)?);
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Description(pub Vec<u32>);

impl Description {
    pub(super) fn gather(device: &Device, is_top: bool, sources: &[Source]) -> Result<Self> {
        let mut words = vec![is_top.into()];
        for source in sources {
            require!(
                matches!(source.shapes, Shapes::Instances { .. }) == is_top,
                "only a top level has instances, and it has nothing else"
            );
            source.append_to(device, &mut words)?;
        }
        Ok(Self(words))
    }

    /// The size of a description of geometries with these types and counts.
    pub(super) fn most_bytes(geometries: impl Iterator<Item = (vk::GeometryTypeKHR, u32)>) -> u64 {
        let bytes = geometries.map(|(ty, count)| {
            let each = match ty {
                vk::GeometryTypeKHR::TRIANGLES => size_of::<[Point; 3]>(),
                vk::GeometryTypeKHR::AABBS => size_of::<[Point; 2]>(),
                _ => size_of::<InstanceWords>(),
            };
            4 * HEADER_WORDS as u64 + each as u64 * u64::from(count)
        });
        4 + bytes.sum::<u64>()
    }

    pub(super) fn bytes(&self) -> u64 {
        size_of_val(&self.0[..]) as u64
    }

    pub(super) fn is_top(&self) -> bool {
        self.0.first() == Some(&1)
    }

    fn instance_words(&self) -> &[InstanceWords] {
        if self.is_top() { self.0[1..].as_chunks().0 } else { &[] }
    }

    /// The address of the bottom level of each instance.
    pub(super) fn references(&self) -> impl ExactSizeIterator<Item = u64> {
        self.instance_words().iter().map(|words| bytemuck::cast([words[REFERENCE], words[REFERENCE + 1]]))
    }

    pub(super) fn set_references(&mut self, references: &[u64]) {
        let instances = self.0.get_mut(1..).unwrap_or_default().as_chunks_mut().0;
        for (words, &reference) in instances.iter_mut().zip(references) {
            InstanceWords::as_mut_slice(words)[REFERENCE..]
                .copy_from_slice(&bytemuck::cast::<u64, [u32; 2]>(reference));
        }
    }

    pub(super) fn instances(&self, mut bottom_at: impl FnMut(u64) -> Option<BottomLevel>) -> Vec<Instance> {
        // Each of the two words has a field of 24 bits below one of 8.
        let split = |word: u32| (word & 0xff_ffff, (word >> 24) as u8);
        let convert = |(words, reference): (&InstanceWords, u64)| {
            let mut instance = Instance::default();
            instance.bottom = bottom_at(reference);
            instance.transform = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..FIELDS]));
            (instance.custom_index, instance.mask) = split(words[FIELDS]);
            (instance.record_offset, instance.flags) = split(words[FIELDS + 1]);
            instance
        };
        self.instance_words().iter().zip(self.references()).map(convert).collect()
    }

    pub(super) fn bottom_level(&self) -> Result<BottomLevel> {
        let mut geometries = Vec::new();
        let mut rest = self.0.get(1..).unwrap_or_default();
        while let Some((&[kind, is_opaque, count], after)) = rest.split_first_chunk::<HEADER_WORDS>() {
            let length = count as usize * if kind == TRIANGLES { 9 } else { 6 };
            require!(length <= after.len(), "the serialised acceleration structure is damaged");
            let own;
            (own, rest) = after.split_at(length);
            let mut geometry = Geometry::new(match kind {
                TRIANGLES => Primitives::Triangles(bytemuck::cast_slice(own)),
                _ => Primitives::Boxes(bytemuck::cast_slice(own)),
            });
            geometry.is_opaque = is_opaque != 0;
            geometries.push(geometry);
        }
        Ok(BottomLevel::new(&geometries))
    }
}

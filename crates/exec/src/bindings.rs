//! The caller's memory, and how it becomes the regions of a dispatch.

use crate::image::{Description, Expected, View};
use crate::machine::{Directory, FIRST_RESOURCE_REGION};
use crate::{Error, Image, Sampler};
use bytemuck::{NoUninit, Pod};
use spirvkit_core::grammar::BuiltIn;
use std::collections::BTreeMap;
use std::fmt;

/// The longest buffer. The offsets beyond it stand for indices that are out of bounds.
const MAX_BUFFER_BYTES: usize = u32::MAX as usize - 15;

/// Where a shader finds data. A pair is a set and a binding, and a third number is an element of an array.
///
/// See the [example of `Error`](crate::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// The push constants.
    PushConstants,
    /// A descriptor.
    Descriptor {
        /// Its `DescriptorSet`.
        set: u32,
        /// Its `Binding`.
        binding: u32,
        /// Its index in an array of descriptors, or zero.
        element: u32,
    },
    /// A buffer that is reached through a device address: the one that [`Slot::address`] gives for this number.
    Memory(u16),
    /// The input of a vertex or fragment shader at this `Location`.
    Input(u32),
    /// Its output at this `Location`.
    Output(u32),
    /// One of its built-in inputs.
    BuiltInInput(BuiltIn),
    /// One of its built-in outputs.
    BuiltInOutput(BuiltIn),
}

impl Slot {
    /// The device address of the first byte of `Slot::Memory(number)`, which is `(number + 1) << 32`.
    pub const fn address(number: u16) -> u64 {
        (number as u64 + 1) << 32
    }
}

impl From<(u32, u32)> for Slot {
    fn from((set, binding): (u32, u32)) -> Self {
        Self::Descriptor { set, binding, element: 0 }
    }
}

impl From<(u32, u32, u32)> for Slot {
    fn from((set, binding, element): (u32, u32, u32)) -> Self {
        Self::Descriptor { set, binding, element }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PushConstants => f.write_str("the push constants"),
            Self::Descriptor { set, binding, element: 0 } => write!(f, "binding {set}.{binding}"),
            Self::Descriptor { set, binding, element } => write!(f, "binding {set}.{binding}.{element}"),
            Self::Memory(number) => write!(f, "memory {number}"),
            Self::Input(location) => write!(f, "input {location}"),
            Self::Output(location) => write!(f, "output {location}"),
            Self::BuiltInInput(built_in) => write!(f, "input {built_in}"),
            Self::BuiltInOutput(built_in) => write!(f, "output {built_in}"),
        }
    }
}

/// A buffer, or an array of them, that a program uses.
pub(crate) struct Resource {
    /// With element 0.
    pub slot: Slot,
    pub name: String,
    pub is_array: bool,
    /// The size of its block without any run-time array.
    pub least_bytes: u64,
    pub is_written: bool,
    /// Whether there is a variable pointer into it, through which it may be written.
    pub escapes: bool,
    pub expected: Expected,
}

#[derive(Debug)]
enum Data<'a> {
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

impl Data<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Write(bytes) => bytes,
        }
    }
}

/// The caller's slices for a dispatch, laid out as the shader declares them. What it does not use is ignored.
///
/// The shader works in place on a slice of whole, aligned 32-bit words, and on a copy of any other.
///
/// ```
/// use spirvkit_exec::{Bindings, Slot};
///
/// let (x, mut y) = ([1.0f32; 64], [0.0f32; 64]);
/// let bindings = Bindings::new().read(Slot::PushConstants, &[64u32]).read((0, 0), &x).write((0, 1), &mut y);
/// ```
#[derive(Debug, Default)]
pub struct Bindings<'a> {
    data: BTreeMap<Slot, Data<'a>>,
    descriptions: BTreeMap<Slot, Description>,
}

/// The region of each slot, and whether it may be written.
type Assigned = BTreeMap<Slot, (u32, bool)>;

/// The words of one region.
pub(crate) enum Lent<'a> {
    Fixed(&'a [u32]),
    Writable(&'a mut [u32]),
}

impl<'a> Bindings<'a> {
    /// Nothing bound.
    pub fn new() -> Self {
        Self::default()
    }

    /// Binds data that the shader only reads, in place of anything that was at `slot`.
    #[must_use]
    pub fn read<T: NoUninit>(mut self, slot: impl Into<Slot>, data: &'a [T]) -> Self {
        self.data.insert(slot.into(), Data::Read(bytemuck::cast_slice(data)));
        self
    }

    /// Binds data that the shader may also write, in place of anything that was at `slot`.
    #[must_use]
    pub fn write<T: Pod>(mut self, slot: impl Into<Slot>, data: &'a mut [T]) -> Self {
        self.data.insert(slot.into(), Data::Write(bytemuck::cast_slice_mut(data)));
        self
    }

    /// As [`read`](Self::read), for the texels of an image or a texel buffer, or for an input in that format.
    #[must_use]
    pub fn read_image<T: NoUninit>(mut self, slot: impl Into<Slot> + Copy, image: Image, texels: &'a [T]) -> Self {
        self.descriptions.entry(slot.into()).or_default().image = Some(image);
        self.read(slot, texels)
    }

    /// As [`write`](Self::write), for the texels of an image or a texel buffer, or for an output in that format.
    #[must_use]
    pub fn write_image<T: Pod>(mut self, slot: impl Into<Slot> + Copy, image: Image, texels: &'a mut [T]) -> Self {
        self.descriptions.entry(slot.into()).or_default().image = Some(image);
        self.write(slot, texels)
    }

    /// Binds a sampler, alone or beside the image at `slot`.
    #[must_use]
    pub fn sampler(mut self, slot: impl Into<Slot> + Copy, sampler: Sampler) -> Self {
        self.descriptions.entry(slot.into()).or_default().sampler = Some(sampler);
        self.data.entry(slot.into()).or_insert(Data::Read(&[]));
        self
    }

    /// How many bytes are at `slot`, and the image that they are.
    pub(crate) fn extent(&self, slot: Slot) -> Option<(usize, Option<Image>)> {
        Some((self.data.get(&slot)?.bytes().len(), self.descriptions.get(&slot).and_then(|it| it.image)))
    }

    /// Gives a region to each slot that `resources` or an address can reach.
    fn assign(&self, resources: &[Resource]) -> Result<(Assigned, Directory), Error> {
        let (mut regions, mut directory) = (BTreeMap::new(), Directory::default());
        let mut spare = FIRST_RESOURCE_REGION + resources.len() as u32..;
        for (resource, index) in resources.iter().zip(0..) {
            let last = match resource.slot {
                Slot::Descriptor { set, binding, .. } if resource.is_array => (set, binding, u32::MAX).into(),
                slot => slot,
            };
            let bound = self.data.range(resource.slot..=last);
            if bound.clone().next().is_none() && !resource.expected.is_optional() {
                let message =
                    format!("the shader uses {} ({}), but nothing is bound there", resource.slot, resource.name);
                return Err(Error::Binding { slot: resource.slot, message });
            }
            for (&slot, data) in bound {
                let description = self.descriptions.get(&slot).copied();
                resource.admit(slot, data, description.unwrap_or_default())?;
                let element = if let Slot::Descriptor { element, .. } = slot { element } else { 0 };
                let region = if element == 0 { FIRST_RESOURCE_REGION + index } else { spare.next().unwrap_or(0) };
                regions.insert(slot, (region, resource.is_written || resource.escapes));
                directory.elements.push(((index, element), region));
                description.inspect(|&description| directory.set_view(region, View::new(description)));
            }
        }
        for (&slot, data) in &self.data {
            if data.bytes().len() > MAX_BUFFER_BYTES {
                return Err(Error::Binding { slot, message: format!("{slot} is not below the limit of 4 GiB") });
            }
            if let (Slot::Memory(number), Some(region)) = (slot, spare.clone().next()) {
                spare.next();
                regions.insert(slot, (region, true));
                directory.addresses.push(((Slot::address(number) >> 32) as u32, region));
            }
        }
        Ok((regions, directory))
    }

    /// Runs `job` on the regions for `resources`, each with its number and its length in bytes.
    pub(crate) fn lend<R>(
        &mut self,
        resources: &[Resource],
        job: impl FnOnce(Vec<(u32, Lent<'_>, u32)>, &Directory) -> R,
    ) -> Result<R, Error> {
        let (regions, directory) = self.assign(resources)?;
        let mut used: Vec<_> = (self.data.iter_mut())
            .filter_map(|(slot, data)| Some((*regions.get(slot)?, padded_copy(data.bytes()), data)))
            .collect();
        let lent = used.iter_mut().map(|((region, is_written), copy, data)| {
            let length = data.bytes().len() as u32;
            let words = match (copy, &mut **data, *is_written) {
                (Some(copy), Data::Write(_), true) => Lent::Writable(copy),
                (Some(copy), ..) => Lent::Fixed(copy),
                (None, Data::Write(bytes), true) => Lent::Writable(bytemuck::cast_slice_mut(bytes)),
                (None, data, _) => Lent::Fixed(bytemuck::cast_slice(data.bytes())),
            };
            (*region, words, length)
        });
        let result = job(lent.collect(), &directory);
        for (_, copy, data) in used {
            if let (Some(copy), Data::Write(bytes)) = (copy, data) {
                bytes.copy_from_slice(&bytemuck::cast_slice(&copy)[..bytes.len()]);
            }
        }
        Ok(result)
    }
}

/// `bytes` as words, unless they are whole and aligned words already.
fn padded_copy(bytes: &[u8]) -> Option<Vec<u32>> {
    bytemuck::try_cast_slice::<u8, u32>(bytes).is_err().then(|| {
        let mut words = vec![0; bytes.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        words
    })
}

impl Resource {
    fn admit(&self, slot: Slot, data: &Data<'_>, description: Description) -> Result<(), Error> {
        let (Self { name, least_bytes, .. }, length) = (self, data.bytes().len());
        let message = if (length as u64) < *least_bytes {
            format!("the shader needs at least {least_bytes} bytes for {slot} ({name}), but {length} are bound")
        } else if self.is_written && !self.is_array && matches!(data, Data::Read(_)) {
            format!("the shader writes to {slot} ({name}), but that is bound only for reading")
        } else if let Err(message) = self.expected.admit(format_args!("{slot} ({name})"), description, length) {
            message
        } else {
            return Ok(());
        };
        Err(Error::Binding { slot, message })
    }
}

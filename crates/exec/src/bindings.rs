//! The caller's memory, and how it becomes the regions of a dispatch.

use crate::batch::{FIRST_RESOURCE_REGION, Region, Words};
use crate::image::{Description, View};
use crate::machine::Directory;
use crate::needs::{Needs, Resource};
use crate::{Error, Image, ImageView, Sampler, Slot};
use bytemuck::{NoUninit, Pod};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use zerocopy::FromBytes;

/// The longest buffer. The offsets beyond it stand for indices that are out of bounds.
const MAX_BUFFER_BYTES: usize = u32::MAX as usize - 15;

/// Words of a device's memory that a descriptor covers.
///
/// See the [example of `Bindings::window`].
#[derive(Debug)]
pub enum Window<'a> {
    /// Words that nothing changes while the shader runs.
    Read(&'a [u32]),
    /// Words that only this descriptor covers.
    Write(&'a mut [u32]),
    /// Words that other windows may cover too.
    Shared(&'a [AtomicU32]),
}

impl Window<'_> {
    fn words(&self) -> usize {
        match self {
            Self::Read(words) => words.len(),
            Self::Write(words) => words.len(),
            Self::Shared(words) => words.len(),
        }
    }
}

#[derive(Debug)]
enum Data<'a> {
    Read(&'a [u8]),
    Write(&'a mut [u8]),
    /// A window, and how many of its bytes count.
    Window(Window<'a>, usize),
}

impl Data<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Read(bytes) => bytes.len(),
            Self::Write(bytes) => bytes.len(),
            Self::Window(_, bytes) => *bytes,
        }
    }

    /// Its bytes as words, unless they are whole and aligned words already.
    fn padded_copy(&self) -> Option<Vec<u32>> {
        let bytes: &[u8] = match self {
            Self::Read(bytes) => bytes,
            Self::Write(bytes) => bytes,
            Self::Window(..) => return None,
        };
        bytemuck::try_cast_slice::<u8, u32>(bytes).is_err().then(|| {
            let mut words = vec![0; bytes.len().div_ceil(4)];
            bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
            words
        })
    }

    /// Its words, which are those of its padded `copy` if it has one.
    fn window<'w>(&'w mut self, copy: Option<&'w mut [u32]>, is_written: bool) -> Window<'w> {
        match (self, copy) {
            (Self::Write(_), Some(copy)) if is_written => Window::Write(copy),
            (_, Some(copy)) => Window::Read(copy),
            (Self::Read(bytes), None) => Window::Read(bytemuck::cast_slice(bytes)),
            (Self::Write(bytes), None) => match is_written {
                true => Window::Write(bytemuck::cast_slice_mut(bytes)),
                false => Window::Read(bytemuck::cast_slice(bytes)),
            },
            (Self::Window(Window::Read(words), _), None) => Window::Read(words),
            (Self::Window(Window::Write(words), _), None) => Window::Write(words),
            (Self::Window(Window::Shared(words), _), None) => Window::Shared(words),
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

/// A region, before it is known whether threads will share it.
pub(crate) struct Lent<'a> {
    number: u32,
    window: Window<'a>,
    bytes: u32,
}

impl<'a> Lent<'a> {
    /// Its bytes, unless it is only for reading.
    pub(crate) fn written_bytes(&self) -> u64 {
        if let Window::Read(_) = self.window { 0 } else { self.bytes.into() }
    }

    /// Its number and its region, for the only thread.
    pub(crate) fn region(self) -> (u32, Region<'a>) {
        let words = match self.window {
            Window::Read(words) => Words::Fixed(words),
            Window::Write(words) => Words::Own(Cell::from_mut(words).as_slice_of_cells()),
            Window::Shared(words) => Words::Shared(words),
        };
        (self.number, Region { words, bytes: self.bytes })
    }
}

/// A region that any thread may use. Its window is never [`Window::Write`].
pub(crate) struct SharedRegion<'a>(Lent<'a>);

impl<'a> From<Lent<'a>> for SharedRegion<'a> {
    fn from(mut lent: Lent<'a>) -> Self {
        if let Window::Write(words) = lent.window {
            let atomics = <[AtomicU32]>::mut_from_bytes(bytemuck::cast_slice_mut(words));
            lent.window = Window::Shared(atomics.expect("words have the size and alignment of atomics"));
        }
        Self(lent)
    }
}

impl SharedRegion<'_> {
    /// Its number and its region, for one of the threads.
    pub(crate) fn region(&self) -> (u32, Region<'_>) {
        let words = match &self.0.window {
            Window::Shared(words) => Words::Shared(words),
            Window::Read(words) => Words::Fixed(words),
            Window::Write(words) => Words::Fixed(words),
        };
        (self.0.number, Region { words, bytes: self.0.bytes })
    }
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
        self.descriptions.entry(slot.into()).or_default().view = Some(image.into());
        self.read(slot, texels)
    }

    /// As [`write`](Self::write), for the texels of an image or a texel buffer, or for an output in that format.
    #[must_use]
    pub fn write_image<T: Pod>(mut self, slot: impl Into<Slot> + Copy, image: Image, texels: &'a mut [T]) -> Self {
        self.descriptions.entry(slot.into()).or_default().view = Some(image.into());
        self.write(slot, texels)
    }

    /// Binds a sampler, alone or beside the image at `slot`.
    #[must_use]
    pub fn sampler(mut self, slot: impl Into<Slot> + Copy, sampler: Sampler) -> Self {
        self.descriptions.entry(slot.into()).or_default().sampler = Some(sampler);
        self.data.entry(slot.into()).or_insert(Data::Read(&[]));
        self
    }

    /// Binds the first `bytes` of a `window`, by the rules of a Vulkan descriptor rather than the stricter ones above.
    ///
    /// A buffer may be shorter than its block, an empty window without a view is a null descriptor, and an element of
    /// an array that does not suit the shader counts as unbound.
    ///
    /// ```
    /// use spirvkit_exec::{Bindings, Window};
    /// use std::sync::atomic::AtomicU32;
    ///
    /// let words: [AtomicU32; 8] = Default::default();
    /// let overlapping = Bindings::new()
    ///     .window((0, 0), Window::Shared(&words[..6]), 24, None)
    ///     .window((0, 1), Window::Shared(&words[4..]), 16, None);
    /// ```
    #[must_use]
    pub fn window(mut self, slot: impl Into<Slot>, window: Window<'a>, bytes: usize, view: Option<&ImageView>) -> Self {
        let (slot, bytes) = (slot.into(), bytes.min(4 * window.words()));
        if let Some(&view) = view {
            self.descriptions.entry(slot).or_default().view = Some(view);
        }
        self.data.insert(slot, Data::Window(window, bytes));
        self
    }

    /// How many bytes are at `slot`, and the image that they are.
    pub(crate) fn extent(&self, slot: Slot) -> Option<(usize, Option<Image>)> {
        Some((self.data.get(&slot)?.len(), self.descriptions.get(&slot).and_then(|it| Some(it.view?.image))))
    }

    /// Whether anything is bound to `resource`.
    pub(crate) fn covers(&self, resource: &Resource) -> bool {
        self.bound_to(resource).next().is_some()
    }

    /// What is bound to a resource, or to each element of an array of them.
    fn bound_to(&self, resource: &Resource) -> impl Iterator<Item = (&Slot, &Data<'a>)> + Clone {
        let last = match resource.slot {
            Slot::Descriptor { set, binding, .. } if resource.is_array => (set, binding, u32::MAX).into(),
            slot => slot,
        };
        self.data.range(resource.slot..=last)
    }

    /// Gives a region to each slot that `resources` or an address can reach.
    fn assign(&self, resources: &[Resource], writes_addresses: bool) -> Result<(Assigned, Directory), Error> {
        let (mut regions, mut directory) = (BTreeMap::new(), Directory::default());
        let mut spare = FIRST_RESOURCE_REGION + resources.len() as u32..;
        for (resource, index) in resources.iter().zip(0..) {
            let bound = self.bound_to(resource);
            if bound.clone().next().is_none() && !resource.expected.is_optional() {
                let is_unbound = |it: &&Resource| !it.expected.is_optional() && !self.covers(it);
                return Err(Resource::unbound(resources.iter().filter(is_unbound)));
            }
            for (&slot, data) in bound {
                let description = self.descriptions.get(&slot);
                match (resource.admit(slot, data, description.unwrap_or(&Description::default())), data) {
                    (Err(_), Data::Window(_, bytes)) if resource.is_array || *bytes == 0 => continue,
                    (outcome, _) => outcome?,
                }
                let element = if let Slot::Descriptor { element, .. } = slot { element } else { 0 };
                let region = if element == 0 { FIRST_RESOURCE_REGION + index } else { spare.next().unwrap_or(0) };
                regions.insert(slot, (region, resource.may_be_written()));
                directory.set_use(region, slot, resource.may_be_written());
                directory.elements.push(((index, element), region));
                description.inspect(|description| directory.set_view(region, View::new(description)));
            }
        }
        for (&slot, data) in &self.data {
            if data.len() > MAX_BUFFER_BYTES {
                return Err(Error::Binding { slot, message: format!("{slot} is not below the limit of 4 GiB") });
            }
            if let (Slot::Memory(number), Some(region)) = (slot, spare.clone().next()) {
                spare.next();
                regions.insert(slot, (region, writes_addresses));
                directory.set_use(region, slot, writes_addresses);
                directory.addresses.push(((Slot::address(number) >> 32) as u32, region));
            }
        }
        Ok((regions, directory))
    }

    /// Runs `job` on the regions for `resources`, and on the directory of them.
    pub(crate) fn lend<R>(
        &mut self,
        needs: &Needs,
        job: impl FnOnce(Vec<Lent<'_>>, &Directory) -> R,
    ) -> Result<R, Error> {
        let (regions, directory) = self.assign(&needs.resources, needs.writes_addresses)?;
        let mut used: Vec<_> = (self.data.iter_mut())
            .filter_map(|(slot, data)| Some((*regions.get(slot)?, data.padded_copy(), data)))
            .collect();
        let lent = used.iter_mut().map(|((region, is_written), copy, data)| {
            let bytes = data.len() as u32;
            Lent { number: *region, window: data.window(copy.as_deref_mut(), *is_written), bytes }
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

impl Resource {
    /// The error for `resources` to which nothing is bound. Its slot is that of the first.
    pub(crate) fn unbound<'r>(resources: impl Iterator<Item = &'r Self>) -> Error {
        let (slots, names): (Vec<_>, Vec<_>) =
            resources.map(|it| (it.slot, format!("{} ({})", it.slot, it.name))).unzip();
        let message = format!("the shader uses {}, but nothing is bound there", names.join(" and "));
        Error::Binding { slot: slots.first().copied().unwrap_or(Slot::PushConstants), message }
    }

    fn admit(&self, slot: Slot, data: &Data<'_>, description: &Description) -> Result<(), Error> {
        let (Self { name, least_bytes, .. }, length) = (self, data.len());
        let message = if (length as u64) < *least_bytes && !matches!(data, Data::Window(..)) {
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

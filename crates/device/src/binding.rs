//! Finds the descriptors that a shader uses, and hands their memory to the executor.

use crate::error::require;
use crate::lending::{Claim, Loan, Usage};
use crate::limits::{DESCRIPTOR_ALIGNMENT, MAX_RESOURCE_BYTES};
use crate::memory::Bytes;
use crate::{Buffer, Descriptor, Device, Memory, Resources, Result, TextureView};
use spirvkit_exec::{Bindings, Image, ImageView, Program, Sampler, Slot, Window};
use std::ops::Range;

/// What one slot stands for.
struct Entry<'a> {
    slot: Slot,
    origin: Origin<'a>,
    /// Where its bytes are. They start with a word.
    place: Option<(Memory, Range<usize>)>,
    is_written: bool,
    view: Option<ImageView>,
    sampler: Option<Sampler>,
}

enum Origin<'a> {
    Descriptor(&'a Descriptor),
    Address(Buffer),
}

impl<'a> Entry<'a> {
    fn new(slot: Slot, origin: Origin<'a>, is_written: bool) -> Self {
        Self { slot, origin, place: None, is_written, view: None, sampler: None }
    }

    /// Gives it the texels of `view`, whose offsets count in these `bytes` of `memory`.
    fn place_texels(&mut self, memory: &Memory, bytes: Range<usize>, mut view: ImageView) {
        let skipped = bytes.start % 4;
        view.level_offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_add(skipped as u32));
        (self.place, self.view) = (Some((memory.clone(), bytes.start - skipped..bytes.end)), Some(view));
    }

    fn place_view(&mut self, view: &TextureView) -> Result<()> {
        let decompressed = view.decompressed()?;
        let view = decompressed.as_ref().unwrap_or(view);
        let (levels, bytes) = view.levels();
        self.place_texels(view.texture().memory(), bytes, *levels);
        Ok(())
    }

    fn place_buffer(&mut self, buffer: &Buffer, bytes: Range<usize>) -> Result<()> {
        let is_aligned = (bytes.start as u64).is_multiple_of(DESCRIPTOR_ALIGNMENT);
        require!(
            is_aligned || bytes.is_empty(),
            "{} does not start at a multiple of {DESCRIPTOR_ALIGNMENT} bytes",
            self.slot
        );
        let end = bytes.start + (bytes.len() as u64).min(MAX_RESOURCE_BYTES) as usize;
        self.place = (!bytes.is_empty()).then(|| (buffer.memory().clone(), bytes.start..end));
        Ok(())
    }

    fn place_descriptor(&mut self, descriptor: &Descriptor, resources: &Resources<'_>) -> Result<()> {
        match descriptor {
            Descriptor::Null | Descriptor::Address(_) => {}
            Descriptor::Buffer(range) => {
                self.place_buffer(range.buffer(), range.moved_bytes(resources.dynamic_offset(self.slot)))?;
            }
            Descriptor::TexelBuffer(range, format) => {
                let (start, texel_bytes) = (range.bytes().start, format.bytes() as usize);
                let alignment = 1 << texel_bytes.trailing_zeros().min(2);
                require!(start % alignment == 0, "{} does not start at a multiple of {alignment} bytes", self.slot);
                let count = range.size().min(MAX_RESOURCE_BYTES) as usize / texel_bytes;
                if count != 0 {
                    let view = Image::new(*format, [count as u32, 1, 1]).into();
                    self.place_texels(range.buffer().memory(), start..start + count * texel_bytes, view);
                }
            }
            Descriptor::Texture(view) => self.place_view(view)?,
            Descriptor::Sampler(sampler) => self.sampler = Some(*sampler),
            Descriptor::Combined(view, sampler) => {
                self.sampler = Some(*sampler);
                self.place_view(view)?;
            }
        }
        Ok(())
    }
}

/// The resources of one shader in one command.
pub(crate) struct Bound<'a> {
    entries: Vec<Entry<'a>>,
    push_constants: &'a [u8],
}

impl<'a> Bound<'a> {
    pub(crate) fn new(device: &Device, program: &Program, resources: &Resources<'a>) -> Result<Self> {
        let mut entries = Vec::new();
        for used in program.resources() {
            let (first, last) = (entries.len(), if used.is_array { u32::MAX } else { 0 });
            for (element, descriptor) in
                resources.set(used.set).into_iter().flat_map(|it| it.elements(used.binding, last))
            {
                let slot = (used.set, used.binding, element).into();
                let mut entry = Entry::new(slot, Origin::Descriptor(descriptor), used.is_written);
                entry.place_descriptor(descriptor, resources)?;
                if let &Descriptor::Address(address) = descriptor
                    && let Some((buffer, offset)) = device.buffer_at(address)
                {
                    entry.place_buffer(&buffer, buffer.range(offset, u64::MAX).bytes())?;
                    entry.origin = Origin::Address(buffer);
                }
                entries.push(entry);
            }
            // An array need only have the elements that are used.
            if used.is_array && entries.len() == first {
                entries.push(Entry::new((used.set, used.binding).into(), Origin::Descriptor(&Descriptor::Null), false));
            }
        }
        if program.uses_addresses() {
            for (number, buffer) in device.addressed_buffers() {
                let origin = Origin::Address(buffer.clone());
                let mut entry = Entry::new(Slot::Memory(number), origin, program.writes_through_addresses());
                entry.place_buffer(&buffer, buffer.whole().bytes())?;
                entries.push(entry);
            }
        }
        Ok(Self { entries, push_constants: resources.push_constants })
    }

    pub(crate) fn claims(&self) -> impl Iterator<Item = Claim<'_>> {
        self.entries.iter().filter_map(|entry| {
            let (memory, bytes) = entry.place.as_ref()?;
            let usage = if entry.is_written { Usage::ShaderWrite } else { Usage::ShaderRead };
            Some(Claim { memory, bytes: bytes.start..bytes.end.next_multiple_of(4), usage })
        })
    }

    /// The bindings for the executor. The next of `loans` are those of its [`claims`](Self::claims).
    pub(crate) fn bindings<'l>(&'l self, loans: &mut impl Iterator<Item = Loan<'l>>) -> Bindings<'l> {
        let mut bindings = Bindings::new().read(Slot::PushConstants, self.push_constants);
        for Entry { slot, place, view, sampler, .. } in &self.entries {
            let window = match place.as_ref().and_then(|_| loans.next()) {
                Some(Loan::Plain(Bytes::Read(bytes))) if !bytes.is_empty() => Window::Read(bytemuck::cast_slice(bytes)),
                Some(Loan::Plain(Bytes::Write(bytes))) => Window::Write(bytemuck::cast_slice_mut(bytes)),
                Some(Loan::Shared(words)) => Window::Shared(words),
                _ => Window::Read(&[]),
            };
            bindings =
                bindings.window(*slot, window, place.as_ref().map_or(0, |(_, bytes)| bytes.len()), view.as_ref());
            if let Some(sampler) = sampler {
                bindings = bindings.sampler(*slot, *sampler);
            }
        }
        bindings
    }

    /// The debug name of each of its resources that has one.
    pub(crate) fn names(&self) -> impl Iterator<Item = (Slot, String)> {
        self.entries.iter().filter_map(|entry| match &entry.origin {
            Origin::Descriptor(descriptor) => Some((entry.slot, descriptor.name()?)),
            Origin::Address(buffer) => Some((entry.slot, buffer.name().get()?)),
        })
    }
}

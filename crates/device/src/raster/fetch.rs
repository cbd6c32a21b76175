//! Reads the attributes of vertices from their buffers.

use crate::error::require;
use crate::state::Attribute;
use crate::{DeviceError, Draw, InputRate, Result, VertexBuffer};
use spirvkit_exec::Slot;
use spirvkit_exec::shading::{CHUNK_LANES, Interface};

/// The words of one location.
const LOCATION_WORDS: usize = 4;

/// One location that the vertex shader reads.
pub(super) struct Fetch<'a> {
    pub buffer: Option<&'a VertexBuffer>,
    /// For each word of the location, the shader's inputs that want it.
    pub inputs: Vec<(usize, usize)>,
    attribute: Attribute,
    /// The bytes of the attribute that come before the location: 16 in the second location of a vector of doubles.
    skipped: usize,
}

impl<'a> Fetch<'a> {
    pub(super) fn all(draw: &Draw<'a>, interface: &Interface) -> Result<Vec<Self>> {
        let mut fetches: Vec<(u32, Self)> = Vec::new();
        for (index, input) in interface.inputs.iter().enumerate() {
            let Slot::Input(location) = input.slot else { continue };
            if fetches.last().is_none_or(|(last, _)| *last != location) {
                fetches.push((location, Self::new(draw, location)?));
            }
            if let Some((_, fetch)) = fetches.last_mut() {
                fetch.inputs.push((input.word as usize % LOCATION_WORDS, index));
            }
        }
        Ok(fetches.into_iter().map(|(_, fetch)| fetch).collect())
    }

    fn new(draw: &Draw<'a>, location: u32) -> Result<Self> {
        let bytes = 4 * LOCATION_WORDS;
        let skipped = |it: &Attribute| Some(location.checked_sub(it.location)? as usize * bytes);
        let covers = |it: &&Attribute| skipped(it).is_some_and(|skipped| skipped < it.format.bytes() as usize);
        let Some(&attribute) = draw.state.attributes.iter().find(covers) else {
            return Err(DeviceError::Invalid(format!(
                "the vertex shader reads location {location}, which no attribute has"
            )));
        };
        require!(!attribute.format.is_compressed(), "{} is no format for vertices", attribute.format.name());
        let buffer = draw.vertex_buffers.get(attribute.binding as usize).and_then(Option::as_ref);
        Ok(Self { buffer, inputs: Vec::new(), attribute, skipped: skipped(&attribute).unwrap_or(0) })
    }

    /// Where the attribute of a vertex starts in its buffer.
    #[inline(always)]
    fn start(&self, [vertex, instance]: [u32; 2], first_instance: u32) -> u64 {
        let Some(&VertexBuffer { stride, rate, .. }) = self.buffer else { return 0 };
        let element = match rate {
            InputRate::Vertex => vertex,
            InputRate::Instance(1) => instance,
            InputRate::Instance(divisor) => {
                first_instance.wrapping_add(instance.wrapping_sub(first_instance).checked_div(divisor).unwrap_or(0))
            }
        };
        u64::from(element) * u64::from(stride) + u64::from(self.attribute.offset)
    }

    /// What is wrong with the attribute of `vertex`, which is out of bounds of a buffer of `length` bytes.
    pub(super) fn problem(&self, vertex: [u32; 2], first_instance: u32, length: usize) -> String {
        let start = self.start(vertex, first_instance);
        let Attribute { binding, format, .. } = self.attribute;
        let end = start + u64::from(format.bytes());
        format!("from bytes {start} to {end} of vertex buffer {binding}, which has {length} bytes")
    }

    /// The words of the location for a chunk of `vertices`, and a bit for each that is out of bounds of `bytes`.
    #[inline(always)]
    pub(super) fn read(
        &self,
        bytes: &[u8],
        vertices: &[[u32; 2]],
        first_instance: u32,
    ) -> ([[u32; CHUNK_LANES]; LOCATION_WORDS], u32) {
        let format = self.attribute.format;
        let mut words = [[0; CHUNK_LANES]; LOCATION_WORDS];
        let mut strays = 0;
        let size = format.bytes() as usize;
        let own_size = (size - self.skipped).min(4 * LOCATION_WORDS);
        for (lane, &vertex) in vertices.iter().enumerate().take(CHUNK_LANES) {
            let rest = usize::try_from(self.start(vertex, first_instance)).ok().and_then(|start| bytes.get(start..));
            let Some(rest) = rest.filter(|rest| rest.len() >= size).map(|rest| &rest[self.skipped..]) else {
                strays |= 1 << lane;
                continue;
            };
            // Bytes past the attribute belong to no channel, and reading them saves a copy of a varying length.
            let own: [u8; 4 * LOCATION_WORDS] =
                rest.first_chunk().copied().unwrap_or_else(|| padded(&rest[..own_size]));
            for (words, word) in words.iter_mut().zip(own.as_chunks().0) {
                words[lane] = u32::from_le_bytes(*word);
            }
        }
        if format.is_wide() {
            words[own_size / 4..].fill([0; CHUNK_LANES]);
            return (words, strays);
        }
        (format.decode(&words), strays)
    }
}

#[cold]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut all = [0; N];
    all[..bytes.len()].copy_from_slice(bytes);
    all
}

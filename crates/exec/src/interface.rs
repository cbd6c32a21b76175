//! What passes between a vertex or fragment shader and its caller.

use crate::Slot;
use crate::batch::Register;
use crate::code::Schedule;
use crate::machine::Input;
use crate::site::SiteId;

/// Where the samples of a pixel with four lie, from its top left corner: Vulkan's standard locations.
pub const SAMPLE_POSITIONS: [[f32; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

/// What a shader wants to know of one word of an input.
///
/// See the [example of `Interface`](Interface).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The word as it is: a vertex's own, the provoking vertex's, or a built-in.
    Flat,
    /// Its value at the centre of the pixel.
    Centre,
    /// Its value at a point of the pixel that the primitive covers.
    Centroid,
    /// Its value at the sample that is shaded.
    Sample,
    /// Its derivative at the centre of the pixel, along x for 0 and y for 1.
    Slope(u8),
    /// The derivative there of 1/w, over 1/w; or zero without perspective. At an offset `d` from the centre, the
    /// value is `centre + dot(slope, d) / (1 + dot(perspective, d))`.
    Perspective(u8),
    /// How many samples a pixel has, which is the same for every word.
    SampleCount,
}

/// One word that a shader reads. Numbers of 16 bits are widened, and those of 64 take two.
///
/// See the [example of `Interface`](Interface).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputWord {
    /// Its location or its built-in.
    pub slot: Slot,
    /// Its place in the slot.
    pub word: u32,
    /// What is wanted of it.
    pub part: Part,
    /// Whether it is `NoPerspective`.
    pub is_linear: bool,
    pub(crate) site: SiteId,
    pub(crate) register: Register,
}

/// One word that a shader gives.
///
/// See the [example of `Interface`](Interface).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OutputWord {
    /// Its location or its built-in. The second source for blending is at location 1.
    pub slot: Slot,
    /// Its place in the slot.
    pub word: u32,
    pub(crate) site: SiteId,
}

/// The inputs and the outputs of a shader, and what else a rasteriser must know of it.
///
/// ```
/// use spirvkit_core::{Module, grammar::BuiltIn};
/// use spirvkit_exec::shading::Part;
/// use spirvkit_exec::{Execute, Options, Slot};
///
/// let module = Module::parse(include_bytes!("../shaders/fullscreen.vert.spv"))?;
/// let program = module.prepare(&Options::default())?;
/// let input = program.interface().inputs[0];
/// assert_eq!((input.slot, input.part), (Slot::BuiltInInput(BuiltIn::VertexIndex), Part::Flat));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Interface {
    /// The words that it uses.
    pub inputs: Vec<InputWord>,
    /// The words that it declares. There are none if it cannot reach its end.
    pub outputs: Vec<OutputWord>,
    /// Whether it may discard a fragment.
    pub can_discard: bool,
    /// Whether it may write to a buffer or an image, or print.
    pub has_side_effects: bool,
    /// Whether it has `EarlyFragmentTests`.
    pub tests_early: bool,
    /// Whether it has an interlock, so that the fragments of one pixel must run in order, each in a batch of its own.
    pub has_interlock: bool,
    /// Whether it must run for each sample.
    pub is_per_sample: bool,
    /// Whether it can tell if helper invocations run. If not, they need not.
    pub needs_helpers: bool,
    pub(crate) entry_site: SiteId,
}

impl Interface {
    /// The position among the outputs of a word of a slot.
    pub fn output(&self, slot: Slot, word: u32) -> Option<usize> {
        self.outputs.iter().position(|output| (output.slot, output.word) == (slot, word))
    }

    /// Drops the inputs that the finished `code` does not use, and gives the others their registers.
    pub(crate) fn keep_inputs_of(&mut self, code: &Schedule) {
        let used = code.inputs.iter().filter_map(|&(input, register)| match input {
            Input::Varying(index) => Some(InputWord { register, ..self.inputs[index as usize] }),
            _ => None,
        });
        self.inputs = used.collect();
    }
}

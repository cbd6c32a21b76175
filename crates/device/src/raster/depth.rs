//! The depth bounds, stencil and depth tests.

use super::plan::Target;
use super::surface::{Spot, Surface};
use super::{BLOCK_LANES, BlockWords, floats_of, lanes_of, words_of};
use crate::error::require;
use crate::lending::Usage;
use crate::state::{DrawState, StencilFace, StencilOp};
use crate::{Result, Targets};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use spirvkit_exec::{CompareOp, TexelFormat};

/// The lanes that pass `op`, given those whose reference is less than, and equal to, what is stored.
#[inline(always)]
fn passing(op: CompareOp, less: u16, equal: u16) -> u16 {
    // As in Vulkan, the comparison's number has a bit for each outcome that passes.
    let when = |outcome: CompareOp, lanes: u16| if op as u32 & outcome as u32 != 0 { lanes } else { 0 };
    when(CompareOp::Less, less) | when(CompareOp::Equal, equal) | when(CompareOp::Greater, !less & !equal)
}

impl StencilOp {
    fn apply(self, stored: u8, reference: u8) -> u8 {
        match self {
            Self::Keep => stored,
            Self::Zero => 0,
            Self::Replace => reference,
            Self::IncrementAndClamp => stored.saturating_add(1),
            Self::DecrementAndClamp => stored.saturating_sub(1),
            Self::Invert => !stored,
            Self::IncrementAndWrap => stored.wrapping_add(1),
            Self::DecrementAndWrap => stored.wrapping_sub(1),
        }
    }
}

impl StencilFace {
    fn writes(&self) -> bool {
        self.write_mask != 0 && [self.fail, self.pass, self.depth_fail] != [StencilOp::Keep; 3]
    }
}

/// The tests of a draw. Those whose target is missing are left out.
pub(super) struct Tests {
    /// The format of depth.
    pub format: TexelFormat,
    /// The positions of the two planes among the targets, if they are used.
    depth: Option<usize>,
    stencil: Option<usize>,
    compare: CompareOp,
    writes_depth: bool,
    writes_stencil: bool,
    bounds: Option<[f32; 2]>,
    /// What depth is clamped to.
    range: [f32; 2],
    faces: [StencilFace; 2],
}

/// What the fragments of a block bring to the tests at one sample.
pub(super) struct Tested<'a, S: Simd> {
    pub spot: Spot,
    pub lanes: u16,
    pub depth: f32x16<S>,
    pub is_front: bool,
    /// The stencil references that the shader has given.
    pub references: Option<&'a BlockWords>,
}

impl Tests {
    /// Adds the planes that it uses to `targets`.
    pub(super) fn new<'a>(state: &DrawState, given: &'a Targets, targets: &mut Vec<Target<'a>>) -> Result<Self> {
        let format = given.depth.as_ref().map_or(TexelFormat::D32Float, |view| view.image().format);
        require!(format.depth() == Some(format), "the depth target has the format {}", format.name());
        let stencil_format = given.stencil.as_ref().map_or(TexelFormat::S8Uint, |view| view.image().format);
        require!(stencil_format == TexelFormat::S8Uint, "the stencil target has the format {}", stencil_format.name());
        let depth = given.depth.as_ref().filter(|_| state.depth_test.is_some() || state.depth_bounds.is_some());
        let stencil = given.stencil.as_ref().filter(|_| state.stencil_test.is_some());
        let faces = state.stencil_test.unwrap_or_default();
        let writes_depth = depth.is_some() && state.depth_test.is_some() && state.depth_write;
        let writes_stencil = stencil.is_some() && faces.iter().any(StencilFace::writes);
        let mut add = |view, writes| {
            targets.push(Target { view, usage: if writes { Usage::Write } else { Usage::Read } });
            targets.len() - 1
        };
        let [near, far] = if state.depth_clamp { state.viewport.depth } else { [0.0, 1.0] };
        Ok(Self {
            format,
            depth: depth.map(|view| add(view, writes_depth)),
            stencil: stencil.map(|view| add(view, writes_stencil)),
            compare: state.depth_test.unwrap_or(CompareOp::Always),
            writes_depth,
            writes_stencil,
            bounds: state.depth_bounds,
            range: [near.min(far), near.max(far)],
            faces,
        })
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.depth.is_none() && self.stencil.is_none()
    }

    /// Whether the depth of a fragment matters.
    pub(super) fn uses_depth(&self) -> bool {
        self.depth.is_some()
    }

    /// Whether the stencil reference of a fragment matters.
    pub(super) fn uses_stencil(&self) -> bool {
        self.stencil.is_some()
    }

    pub(super) fn writes(&self) -> bool {
        self.writes_depth || self.writes_stencil
    }

    /// The lanes that pass all tests. The targets are updated only if it `commits`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn apply<S: Simd>(
        &self,
        simd: S,
        band: &mut [Surface<'_>],
        tested: &Tested<'_, S>,
        commits: bool,
    ) -> u16 {
        let Tested { spot, mut lanes, depth, .. } = *tested;
        let Some(plane) = self.depth else {
            return self.test_stencil(band, tested, lanes, u16::MAX);
        };
        let depth = depth.max_precise(self.range[0]).min(self.range[1]);
        let stored = band[plane].load(simd, spot, 0, lanes);
        let (words, depth, stored) = match self.format {
            TexelFormat::D32Float => (words_of(depth), depth, floats_of(simd, &stored)),
            format => {
                let (words, depth, stored) = quantised(format, words_of(depth), stored);
                (words, f32x16::from_slice(simd, &depth), f32x16::from_slice(simd, &stored))
            }
        };
        if let Some([least, greatest]) = self.bounds {
            lanes &= (stored.simd_ge(least) & stored.simd_le(greatest)).to_bitmask() as u16;
        }
        let less = depth.simd_lt(stored).to_bitmask() as u16;
        let equal = depth.simd_eq(stored).to_bitmask() as u16;
        let passed = self.test_stencil(band, tested, lanes, passing(self.compare, less, equal));
        if commits && self.writes_depth && passed != 0 {
            band[plane].store(simd, spot, 0, (passed, u32::MAX), words);
        }
        passed
    }

    /// Those of `lanes` that pass the stencil test and are `in_front`, which says whether they pass the depth test.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn test_stencil<S: Simd>(
        &self,
        band: &mut [Surface<'_>],
        tested: &Tested<'_, S>,
        lanes: u16,
        in_front: u16,
    ) -> u16 {
        let Some(plane) = self.stencil else { return lanes & in_front };
        let face = &self.faces[usize::from(!tested.is_front)];
        let mut values = band[plane].load(tested.depth.simd, tested.spot, 0, lanes);
        let passed = update_stencil(face, tested.references, lanes, in_front, &mut values);
        if self.writes_stencil {
            band[plane].store(tested.depth.simd, tested.spot, 0, (lanes, face.write_mask.into()), values);
        }
        passed
    }
}

/// Rounds `depths` to a `Unorm` format. It returns their words in that format, the values that those words stand for,
/// and the values of the `stored` words.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quantised(
    format: TexelFormat,
    depths: BlockWords,
    stored: BlockWords,
) -> (BlockWords, [f32; BLOCK_LANES], [f32; BLOCK_LANES]) {
    const NONE: BlockWords = [0; BLOCK_LANES];
    let words = format.encode(&[depths, NONE, NONE, NONE]);
    (words[0], bytemuck::cast(format.decode(&words)[0]), bytemuck::cast(format.decode(&[stored, NONE, NONE, NONE])[0]))
}

/// As [`Tests::test_stencil`], on the stored `values`, which it replaces.
#[inline(never)]
fn update_stencil(
    face: &StencilFace,
    references: Option<&BlockWords>,
    lanes: u16,
    in_front: u16,
    values: &mut BlockWords,
) -> u16 {
    let mut passed = 0;
    for lane in lanes_of(lanes) {
        let stored = values[lane] as u8;
        let reference = references.map_or(face.reference, |words| words[lane] as u8);
        let (own, other) = (reference & face.compare_mask, stored & face.compare_mask);
        let passes = passing(face.compare, (own < other).into(), (own == other).into()) & 1 != 0;
        let op = match (passes, in_front >> lane & 1 != 0) {
            (false, _) => face.fail,
            (true, false) => face.depth_fail,
            (true, true) => face.pass,
        };
        values[lane] = op.apply(stored, reference).into();
        passed |= u16::from(passes) << lane;
    }
    passed & in_front
}

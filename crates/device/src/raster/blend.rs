//! Merges the colours of fragments into a target: blending, logic operations and write masks.

use super::plan::Target;
use super::surface::{Spot, Surface};
use super::{BLOCK_LANES, BlockWords, floats_of, words_of};
use crate::error::require;
use crate::lending::Usage;
use crate::state::{Blend, BlendEquation, BlendFactor, BlendOp, DrawState, LogicOp};
use crate::{Result, Targets};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use spirvkit_exec::shading::Interface;
use spirvkit_exec::{Encoding, Slot, TexelFormat};

const ALPHA: usize = 3;

/// Red, green, blue and alpha, or the four words of a texel, in each lane of a block.
pub(super) type Colours = [BlockWords; 4];

/// One channel of one of the shader's colours.
#[derive(Clone, Copy)]
pub(super) struct Source {
    /// The shader's output, or else the word that stands for it.
    pub output: Result<usize, u32>,
    /// Whether it can change the target, and so must be defined.
    pub matters: bool,
}

/// How one output of the fragment shader reaches its target.
pub(super) struct Merge {
    /// The position of the target in [`Plan::targets`](super::plan::Plan::targets).
    pub target: usize,
    pub format: TexelFormat,
    /// The four channels, and then those of the second source if blending uses that.
    pub sources: Vec<Source>,
    /// The bits of each word of a texel that are written.
    pub bits: [u32; 4],
    blend: Option<Blend>,
    logic_op: Option<LogicOp>,
    constants: [f32; 4],
    /// What sources are clamped to before blending.
    range: [f32; 2],
}

impl Blend {
    fn factors(&self) -> [BlendFactor; 4] {
        [self.colour.source, self.colour.destination, self.alpha.source, self.alpha.destination]
    }

    fn uses(&self, factors: &[BlendFactor]) -> bool {
        self.factors().iter().any(|factor| factors.contains(factor))
    }
}

impl Merge {
    /// The merges of a draw, whose views it adds to `targets`. A channel that the shader does not declare is kept.
    pub(super) fn all<'a>(
        state: &DrawState,
        given: &'a Targets,
        shader: &Interface,
        targets: &mut Vec<Target<'a>>,
    ) -> Result<Vec<Self>> {
        use BlendFactor::*;
        let mut merges = Vec::new();
        for (location, view) in given.colours.iter().enumerate().filter_map(|(at, view)| Some((at, view.as_ref()?))) {
            let format = view.image().format;
            let how = state.colours.get(location).copied().unwrap_or_default();
            let is_colour = format.depth().is_none() && format.encoding() != Encoding::SharedExponent;
            require!(format.is_bindable() && !format.is_wide() && is_colour, "{} cannot be drawn to", format.name());
            let output = |location: usize, channel: usize| shader.output(Slot::Output(location as u32), channel as u32);
            let is_written: [bool; 4] = std::array::from_fn(|channel| {
                how.write_mask[channel] && channel < format.channel_count() && output(location, channel).is_some()
            });
            if is_written == [false; 4] {
                continue;
            }
            let blend = how.blend.filter(|_| state.logic_op.is_none() && !format.is_integer());
            let uses = |factors: &[BlendFactor]| blend.is_some_and(|blend| blend.uses(factors));
            let source = |location, channel, matters| match output(location, channel) {
                Some(_) if channel == ALPHA && state.alpha_to_one && !format.is_integer() => {
                    Source { output: Err(1f32.to_bits()), matters: false }
                }
                output => Source { output: output.ok_or(format.blank()[channel]), matters },
            };
            let needs_alpha = uses(&[SrcAlpha, OneMinusSrcAlpha, SrcAlphaSaturate]);
            let mut sources: Vec<_> =
                (0..4).map(|it| source(location, it, is_written[it] || it == ALPHA && needs_alpha)).collect();
            let second_colour = uses(&[Src1Color, OneMinusSrc1Color]);
            let second_alpha = uses(&[Src1Alpha, OneMinusSrc1Alpha]);
            if second_colour || second_alpha {
                sources.extend(
                    (0..4).map(|it| source(1, it, second_colour && is_written[it] || it == ALPHA && second_alpha)),
                );
            }
            let range = match format.encoding() {
                Encoding::Unorm | Encoding::Srgb => [0.0, 1.0],
                Encoding::Snorm => [-1.0, 1.0],
                _ => [f32::NEG_INFINITY, f32::INFINITY],
            };
            merges.push(Self {
                target: targets.len(),
                format,
                sources,
                bits: format.channel_bits(is_written),
                blend,
                logic_op: state.logic_op.filter(|_| !matches!(format.encoding(), Encoding::Float | Encoding::Srgb)),
                constants: state.blend_constants.map(|constant| constant.clamp(range[0], range[1])),
                range,
            });
            targets.push(Target { view, usage: Usage::Write });
        }
        Ok(merges)
    }

    /// Whether what it writes depends on what is there.
    pub(super) fn reads_target(&self) -> bool {
        self.blend.is_some() || self.logic_op.is_some()
    }

    /// Combines the two `sources` of some `lanes` with what is at `spot`, and writes the result there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn combine<S: Simd>(
        &self,
        simd: S,
        surface: &mut Surface<'_>,
        (spot, lanes): (Spot, u16),
        sources: &[Colours; 2],
    ) {
        let mut stored = [[0; BLOCK_LANES]; 4];
        for (word, stored) in stored.iter_mut().enumerate().take(surface.words()) {
            *stored = surface.load(simd, spot, word, lanes);
        }
        let colours = match &self.blend {
            Some(blend) => self.blended(simd, blend, sources, &self.format.decode(&stored)),
            None => sources[0],
        };
        let mut encoded = self.format.encode(&colours);
        for (word, new) in encoded[..surface.words()].iter_mut().enumerate() {
            if let Some(op) = self.logic_op {
                new.iter_mut().zip(&stored[word]).for_each(|(new, &stored)| *new = op.apply(*new, stored));
            }
            surface.store(simd, spot, word, (lanes, self.bits[word]), *new);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blended<S: Simd>(&self, simd: S, blend: &Blend, sources: &[Colours; 2], stored: &Colours) -> Colours {
        let operands = Operands { simd, merge: self, sources, stored };
        let mut colours = [[0; BLOCK_LANES]; 4];
        for (channel, words) in colours.iter_mut().enumerate() {
            let BlendEquation { source, destination, op } = if channel == ALPHA { blend.alpha } else { blend.colour };
            let (new, old) = (operands.source(0, channel), operands.stored(channel));
            let weighted_new = new * operands.factor(source, channel);
            let weighted_old = old * operands.factor(destination, channel);
            let result = match op {
                BlendOp::Add => weighted_new + weighted_old,
                BlendOp::Subtract => weighted_new - weighted_old,
                BlendOp::ReverseSubtract => weighted_old - weighted_new,
                BlendOp::Min => new.min_precise(old),
                BlendOp::Max => new.max_precise(old),
            };
            *words = words_of(result);
        }
        colours
    }
}

/// What the factors of one block are made of.
struct Operands<'a, S: Simd> {
    simd: S,
    merge: &'a Merge,
    sources: &'a [Colours; 2],
    stored: &'a Colours,
}

impl<S: Simd> Operands<'_, S> {
    #[inline(always)]
    fn source(&self, which: usize, channel: usize) -> f32x16<S> {
        let value = floats_of(self.simd, &self.sources[which][channel]);
        let [least, greatest] = self.merge.range;
        if greatest.is_finite() { value.max_precise(least).min(greatest) } else { value }
    }

    #[inline(always)]
    fn stored(&self, channel: usize) -> f32x16<S> {
        floats_of(self.simd, &self.stored[channel])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn factor(&self, factor: BlendFactor, channel: usize) -> f32x16<S> {
        use BlendFactor::*;
        let (one, constants) = (f32x16::splat(self.simd, 1.0), &self.merge.constants);
        let plain = match factor {
            Zero => return f32x16::splat(self.simd, 0.0),
            One => return one,
            SrcAlphaSaturate if channel == ALPHA => return one,
            SrcAlphaSaturate => return self.source(0, ALPHA).min_precise(one - self.stored(ALPHA)),
            SrcColor | OneMinusSrcColor => self.source(0, channel),
            DstColor | OneMinusDstColor => self.stored(channel),
            SrcAlpha | OneMinusSrcAlpha => self.source(0, ALPHA),
            DstAlpha | OneMinusDstAlpha => self.stored(ALPHA),
            ConstantColor | OneMinusConstantColor => f32x16::splat(self.simd, constants[channel]),
            ConstantAlpha | OneMinusConstantAlpha => f32x16::splat(self.simd, constants[ALPHA]),
            Src1Color | OneMinusSrc1Color => self.source(1, channel),
            Src1Alpha | OneMinusSrc1Alpha => self.source(1, ALPHA),
        };
        match factor {
            SrcColor | DstColor | SrcAlpha | DstAlpha | ConstantColor | ConstantAlpha | Src1Color | Src1Alpha => plain,
            _ => (one - plain).min(self.merge.range[1]),
        }
    }
}

impl LogicOp {
    #[inline(always)]
    fn apply(self, source: u32, stored: u32) -> u32 {
        // As in Vulkan, the four bits of the operation's number are its truth table.
        let row = |bit: u32, matches: u32| if self as u32 >> bit & 1 != 0 { matches } else { 0 };
        row(0, source & stored) | row(1, source & !stored) | row(2, !source & stored) | row(3, !source & !stored)
    }
}

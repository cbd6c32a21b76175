//! Links the two shaders, and computes the fragment shader's inputs by perspective-correct interpolation.
//!
//! The barycentric weights of a triangle's corners are linear functions of the position on the screen. Depth and
//! `NoPerspective` inputs use them as they are. For other inputs, each weight is multiplied by its corner's 1/w and
//! divided by the interpolated 1/w.
//!
//! Every value is a function of the triangle and the pixel alone, so it is the same whatever the scissor or the
//! threads.

use super::fragments::{Block, Row};
use super::packet::{Corner, Packet, Triangle, doubled_area};
use super::plan::{Plan, SUBPIXELS};
use super::{BLOCK_LANES, BlockWords, LANE_X, LANE_Y, words_of};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};
use spirvkit_core::grammar::BuiltIn;
use spirvkit_exec::Slot;
use spirvkit_exec::shading::{InputWord, Interface, MAX_LANES, Part};

const CENTRE: [f32; 2] = [0.5; 2];

/// A word that each vertex carries to the fragment shader.
pub(super) struct Carried {
    /// The vertex shader's output that it is.
    pub output: Option<usize>,
    /// The axis of `PointCoord` that it is instead.
    pub point_axis: Option<usize>,
    pub is_linear: bool,
}

/// Where the words of an input come from, if it is not of the usual kind.
#[derive(Clone, Copy)]
enum Recipe {
    /// A [`Part`] of one of the carried words.
    Carried(usize, Part),
    BuiltIn(BuiltIn, u32),
}

#[derive(Default)]
pub(super) struct Linkage {
    pub carried: Vec<Carried>,
    /// The usual inputs, which are interpolated with perspective at one place, each with its carried word.
    smooth: Vec<(usize, usize)>,
    /// Whether that place is the sample rather than the centre.
    is_at_sample: bool,
    others: Vec<(usize, Recipe)>,
    /// The inputs that are the same in every fragment.
    pub constants: Vec<(usize, u32)>,
    /// Those of them that the vertex shader should give and does not.
    pub missing: Vec<usize>,
}

impl Linkage {
    /// If the draw `shades_samples` of its own accord, inputs that do not say otherwise are taken at the sample.
    pub(super) fn new(vertex: &Interface, fragment: Option<&Interface>, samples: u32, shades_samples: bool) -> Self {
        let inputs = fragment.map_or(&[][..], |interface| &interface.inputs);
        let needs_centre = inputs.iter().any(|input| matches!(input.part, Part::Slope(_)));
        let mut linkage = Self { is_at_sample: shades_samples && !needs_centre, ..Self::default() };
        for (index, input) in inputs.iter().enumerate() {
            linkage.add(vertex, index, input, samples);
        }
        linkage
    }

    fn add(&mut self, vertex: &Interface, index: usize, input: &InputWord, samples: u32) {
        let InputWord { slot, word, mut part, is_linear, .. } = *input;
        let mut carried = Carried { output: None, point_axis: None, is_linear };
        match slot {
            _ if part == Part::SampleCount => return self.constants.push((index, samples)),
            Slot::Input(location) => carried.output = vertex.output(Slot::Output(location), word),
            Slot::BuiltInInput(which @ (BuiltIn::ClipDistance | BuiltIn::CullDistance)) => {
                carried.output = vertex.output(Slot::BuiltInOutput(which), word);
            }
            Slot::BuiltInInput(BuiltIn::PointCoord) => {
                (carried.point_axis, part) = (Some(word as usize % 2), Part::Centre)
            }
            Slot::BuiltInInput(BuiltIn::FragSizeEXT | BuiltIn::FragInvocationCountEXT) => {
                return self.constants.push((index, 1));
            }
            Slot::BuiltInInput(built_in) => return self.others.push((index, Recipe::BuiltIn(built_in, word))),
            _ => {}
        }
        if carried.output.is_none() && carried.point_axis.is_none() {
            self.missing.push(index);
            return self.constants.push((index, 0));
        }
        let is_same = |it: &Carried| (it.output, it.point_axis) == (carried.output, carried.point_axis);
        let position = self.carried.iter().position(is_same).unwrap_or(self.carried.len());
        if position == self.carried.len() {
            self.carried.push(carried);
        }
        let is_usual = part == Part::Centre || samples == 1 && matches!(part, Part::Centroid | Part::Sample);
        if is_usual && !is_linear {
            self.smooth.push((index, position));
        } else {
            self.others.push((index, Recipe::Carried(position, part)));
        }
    }

    /// The inputs that differ between fragments.
    pub(super) fn varying_inputs(&self) -> impl Iterator<Item = usize> {
        self.smooth.iter().map(|&(input, _)| input).chain(self.others.iter().map(|&(input, _)| input))
    }

    /// The inputs that `triangle` leaves undefined.
    pub(super) fn undefined_inputs(&self, packet: &Packet, triangle: &Triangle) -> impl Iterator<Item = usize> {
        let smooth = self.smooth.iter().map(|&(input, word)| (input, Recipe::Carried(word, Part::Centre)));
        smooth.chain(self.others.iter().copied()).filter_map(move |(input, recipe)| {
            let is_undefined = match recipe {
                Recipe::Carried(word, Part::Flat) => packet.is_undefined(triangle.face.provoking, word),
                Recipe::Carried(word, _) => triangle.vertices.iter().any(|&vertex| packet.is_undefined(vertex, word)),
                Recipe::BuiltIn(..) => false,
            };
            is_undefined.then_some(input)
        })
    }
}

/// The depth of a triangle across the screen.
#[derive(Clone, Copy, Default)]
pub(super) struct DepthPlane {
    /// The triangle's first corner, in pixels, and the depth there.
    origin: [f32; 2],
    depth: f32,
    slopes: [f32; 2],
}

impl DepthPlane {
    /// How far a `position` in each pixel of the block at `x` and `y` is from the origin.
    #[inline(always)]
    fn offsets<S: Simd>(&self, simd: S, x: u32, y: u32, position: [f32; 2]) -> [f32x16<S>; 2] {
        [
            i32x16::from_slice(simd, &LANE_X).to_float::<f32x16<S>>() + (x as f32 + position[0] - self.origin[0]),
            i32x16::from_slice(simd, &LANE_Y).to_float::<f32x16<S>>() + (y as f32 + position[1] - self.origin[1]),
        ]
    }

    /// The depth at a `position` in each pixel of the block at `x` and `y`.
    #[inline(always)]
    pub(super) fn at<S: Simd>(&self, simd: S, x: u32, y: u32, position: [f32; 2]) -> f32x16<S> {
        let [dx, dy] = self.offsets(simd, x, y, position);
        dx * self.slopes[0] + dy * self.slopes[1] + self.depth
    }
}

/// What it takes to interpolate across one triangle.
pub(super) struct Interpolator<'a> {
    pub packet: &'a Packet,
    pub triangle: &'a Triangle,
    pub plane: DepthPlane,
    /// The slopes along x and y of the weights on the screen of the second and of the third corner.
    slopes: [[f32; 2]; 2],
    inverse_w: [f32; 3],
    /// Whether all corners have the same w, so that perspective changes nothing.
    is_affine: bool,
    words: [&'a [u32]; 3],
}

impl<'a> Interpolator<'a> {
    #[inline(always)]
    pub(super) fn new(packet: &'a Packet, triangle: &'a Triangle, corners: &[Corner; 3]) -> Self {
        let [a, b, c] = corners;
        let scale = SUBPIXELS as f32 / doubled_area(corners) as f32;
        let second = [(c.y - a.y) as f32 * scale, (a.x - c.x) as f32 * scale];
        let third = [(a.y - b.y) as f32 * scale, (b.x - a.x) as f32 * scale];
        let depth_slope = |axis: usize| (b.z - a.z) * second[axis] + (c.z - a.z) * third[axis];
        let plane = DepthPlane {
            origin: [a.x as f32 / SUBPIXELS as f32, a.y as f32 / SUBPIXELS as f32],
            depth: a.z + triangle.face.depth_bias,
            slopes: [depth_slope(0), depth_slope(1)],
        };
        let [first_vertex, second_vertex, third_vertex] = triangle.vertices;
        Self {
            packet,
            triangle,
            plane,
            slopes: [second, third],
            inverse_w: [a.inverse_w, b.inverse_w, c.inverse_w],
            is_affine: (a.inverse_w == b.inverse_w) & (a.inverse_w == c.inverse_w),
            words: [packet.words_of(first_vertex), packet.words_of(second_vertex), packet.words_of(third_vertex)],
        }
    }

    /// The weights on the screen of the second and the third corner, at these offsets from the first.
    #[inline(always)]
    fn screen_weights<S: Simd>(&self, [dx, dy]: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
        let [second, third] = self.slopes;
        [dx * second[0] + dy * second[1], dx * third[0] + dy * third[1]]
    }

    #[inline(always)]
    fn inverse_w<S: Simd>(&self, [second, third]: [f32x16<S>; 2]) -> f32x16<S> {
        let [a, b, c] = self.inverse_w;
        second * (b - a) + third * (c - a) + a
    }

    /// The perspective-correct weights for these weights on the screen.
    #[inline(always)]
    fn corrected<S: Simd>(&self, weights @ [second, third]: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
        if self.is_affine {
            return weights;
        }
        let w = f32x16::splat(second.simd, 1.0) / self.inverse_w(weights);
        [second * self.inverse_w[1] * w, third * self.inverse_w[2] * w]
    }

    /// A carried word at the first corner, and how much more it is at the other two.
    #[inline(always)]
    fn differences(&self, word: usize) -> [f32; 3] {
        let at = |corner: usize| f32::from_bits(self.words[corner][word]);
        [at(0), at(1) - at(0), at(2) - at(0)]
    }

    #[inline(always)]
    fn mix<S: Simd>(&self, word: usize, [second, third]: [f32x16<S>; 2]) -> f32x16<S> {
        let [first, to_second, to_third] = self.differences(word);
        second * to_second + third * to_third + first
    }

    /// Writes the inputs of `block` to its lanes of `rows`, and arbitrary words to those after it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fill<S: Simd>(&self, simd: S, plan: &Plan<'_>, block: &Block, rows: &mut [Row]) {
        let (linkage, lane) = (&plan.linkage, usize::from(block.lane) % MAX_LANES);
        if !linkage.smooth.is_empty() {
            let position = if linkage.is_at_sample { plan.sample_position(block.sample.into()) } else { CENTRE };
            let weights = self.corrected(self.screen_weights(self.plane.offsets(simd, block.x, block.y, position)));
            for &(input, word) in &linkage.smooth {
                rows[input][lane..lane + BLOCK_LANES].copy_from_slice(&words_of(self.mix(word, weights)));
            }
        }
        for &(input, recipe) in &linkage.others {
            let words = match recipe {
                Recipe::Carried(word, Part::Flat) => {
                    [self.packet.words_of(self.triangle.face.provoking)[word]; BLOCK_LANES]
                }
                Recipe::Carried(word, part) => words_of(self.part(simd, plan, block, word, part)),
                Recipe::BuiltIn(built_in, word) => self.built_in(simd, plan, block, built_in, word as usize),
            };
            rows[input][lane..lane + BLOCK_LANES].copy_from_slice(&words);
        }
    }

    /// The offsets from the first corner of the centre of each pixel that is covered whole, and of the first sample
    /// that is covered in any other.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn centroids<S: Simd>(&self, simd: S, plan: &Plan<'_>, block: &Block) -> [f32x16<S>; 2] {
        let whole = block.coverage[..plan.samples].iter().fold(u16::MAX, |all, lanes| all & lanes);
        let [mut dx, mut dy] = self.plane.offsets(simd, block.x, block.y, CENTRE);
        for sample in (0..plan.samples).rev() {
            let lanes = mask32x16::from_bitmask(simd, (block.coverage[sample] & !whole).into());
            let [own_x, own_y] = self.plane.offsets(simd, block.x, block.y, plan.sample_position(sample));
            (dx, dy) = (lanes.select(own_x, dx), lanes.select(own_y, dy));
        }
        [dx, dy]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<S: Simd>(&self, simd: S, plan: &Plan<'_>, block: &Block, word: usize, part: Part) -> f32x16<S> {
        let is_at_sample = part == Part::Sample || plan.linkage.is_at_sample;
        let position = if is_at_sample { plan.sample_position(block.sample.into()) } else { CENTRE };
        let offsets = match part {
            Part::Centroid => self.centroids(simd, plan, block),
            _ => self.plane.offsets(simd, block.x, block.y, position),
        };
        let on_screen = self.screen_weights(offsets);
        let is_linear = plan.linkage.carried[word].is_linear;
        let value = self.mix(word, if is_linear { on_screen } else { self.corrected(on_screen) });
        let (Part::Slope(axis) | Part::Perspective(axis)) = part else { return value };
        let (second, third) = (self.slopes[0][usize::from(axis) % 2], self.slopes[1][usize::from(axis) % 2]);
        let [a, b, c] = if is_linear { [1.0; 3] } else { self.inverse_w };
        let [first, to_second, to_third] = self.differences(word);
        let w = if is_linear { f32x16::splat(simd, 1.0) } else { f32x16::splat(simd, 1.0) / self.inverse_w(on_screen) };
        let perspective = w * (second * (b - a) + third * (c - a));
        // The value, less that at the first corner, is a quotient of two linear functions, so its slope follows from
        // the quotient rule.
        match part {
            Part::Slope(_) => w * (second * b * to_second + third * c * to_third) - (value - first) * perspective,
            _ => perspective,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn built_in<S: Simd>(&self, simd: S, plan: &Plan<'_>, block: &Block, built_in: BuiltIn, word: usize) -> BlockWords {
        let face = &self.triangle.face;
        let position = if plan.is_per_sample { plan.sample_position(block.sample.into()) } else { CENTRE };
        let uniform = match built_in {
            BuiltIn::FragCoord => {
                let value = match word {
                    0 | 1 => DepthPlane::default().offsets(simd, block.x, block.y, position)[word],
                    2 => self.plane.at(simd, block.x, block.y, position),
                    _ => self.inverse_w(self.screen_weights(self.plane.offsets(simd, block.x, block.y, position))),
                };
                return words_of(value);
            }
            BuiltIn::SampleMask if word == 0 => {
                let mask =
                    |lane| block.coverage.iter().rfold(0, |mask, lanes| mask << 1 | u32::from(lanes >> lane & 1));
                return std::array::from_fn(mask);
            }
            BuiltIn::FullyCoveredEXT => {
                let all = block.coverage[..plan.samples].iter().fold(u16::MAX, |all, lanes| all & lanes);
                return std::array::from_fn(|lane| (all >> lane & 1).into());
            }
            BuiltIn::FrontFacing => face.is_front.into(),
            BuiltIn::PrimitiveId => face.primitive,
            BuiltIn::Layer if plan.view_mask == 0 => face.layer.into(),
            BuiltIn::ViewIndex => self.packet.view,
            BuiltIn::SampleId => block.sample.into(),
            BuiltIn::SamplePosition => position[word % 2].to_bits(),
            _ => 0,
        };
        [uniform; BLOCK_LANES]
    }
}

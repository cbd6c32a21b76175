//! The rasteriser, by the Vulkan specification's chapters on drawing, vertex post-processing and rasterisation.
//!
//! It is a sort-middle design. Runs of primitives are shaded, clipped and sorted into *packets*, any number at once.
//! The targets are cut into *bands* of rows, and one thread draws a band from all packets in their order, so blending
//! sees primitives in order and no two threads share a pixel.
//!
//! | Module | Job |
//! |---|---|
//! | `plan` | Works out once how the shaders and the state fit together |
//! | `picture` | Draws one triangle over a whole picture, with the executor's own bindings |
//! | `schedule` | Hands packets and bands to threads |
//! | `assembly` | Says which vertices each primitive has |
//! | `fetch`, `vertices` | Read attributes, and run the vertex shader |
//! | `clip`, `setup` | Clip, snap to the subpixel grid, cull, and turn points and lines into triangles |
//! | `packet` | Holds those triangles, sorted by band |
//! | `coverage` | Finds the samples of a triangle, in *blocks* of eight by two pixels, which are one vector of quads |
//! | `interpolate` | Gives the fragment shader its inputs |
//! | `fragments` | Gathers blocks into batches, and runs the shader |
//! | `batch` | Tests and merges what the shader gives |
//! | `depth`, `blend`, `surface` | Depth and stencil tests, blending, and the memory of targets |
//!
//! A function gets the processor's vector instructions only if it is inlined into a `dispatch!`, hence the many
//! `#[inline(always)]`. The larger ones are not inlined in a debug build, where their frames would add up on the stack.

mod assembly;
mod batch;
mod blend;
mod clip;
mod coverage;
mod depth;
mod fetch;
mod fragments;
mod interpolate;
mod packet;
mod picture;
mod plan;
mod schedule;
mod setup;
mod surface;
mod vertices;

pub use picture::draw_picture;

use crate::binding::Bound;
use crate::incident::{Scene, spaced_label};
use crate::lending::{Loan, Usage, lend};
use crate::{Device, Draw, DrawCall, Outcome, Result};
use assembly::Indices;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};
use plan::Plan;
use schedule::{Failure, Pass};
use surface::Planes;

/// The lanes of a block: four quads side by side.
const BLOCK_LANES: usize = 16;
/// The columns of a block.
const BLOCK_WIDTH: usize = 8;
/// The rows of a band.
const BAND_ROWS: u32 = 16;
/// The most samples in a pixel.
const MAX_SAMPLES: usize = 4;

/// A word for each lane of a block.
type BlockWords = [u32; BLOCK_LANES];
/// For each sample, a bit for each lane of a block.
type Coverage = [u16; MAX_SAMPLES];

/// The column and the row in a block of each of its lanes.
const LANE_X: [i32; BLOCK_LANES] = [0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7];
const LANE_Y: [i32; BLOCK_LANES] = [0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1];
/// The lanes of a block's first row.
const TOP_ROW: u16 = 0x3333;

/// The lanes that have a bit in `bits`, lowest first.
#[inline(always)]
fn lanes_of(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % BLOCK_LANES)?;
        bits &= bits - 1;
        Some(lane)
    })
}

#[inline(always)]
fn words_of<S: Simd>(floats: f32x16<S>) -> BlockWords {
    bytemuck::cast(<[f32; BLOCK_LANES]>::from(floats))
}

#[inline(always)]
fn floats_of<S: Simd>(simd: S, words: &BlockWords) -> f32x16<S> {
    u32x16::from_slice(simd, words).bitcast()
}

/// The lanes in which any sample is covered.
#[inline(always)]
fn any_sample(coverage: &Coverage) -> u16 {
    coverage[0] | coverage[1] | coverage[2] | coverage[3]
}

pub(crate) fn draw(device: &Device, draw: &Draw<'_>, calls: &[DrawCall]) -> Result<Outcome> {
    let plan = Plan::new(draw, draw.pipeline.fragment().map(|stage| &stage.program), calls)?;
    let vertex = Bound::new(device, &plan.vertex.program, &draw.resources)?;
    let fragment = plan.fragment.map(|program| Bound::new(device, program, &draw.resources)).transpose()?;
    let mut claims: Vec<_> = vertex.claims().chain(fragment.iter().flat_map(Bound::claims)).collect();
    claims.extend(plan.targets.iter().map(|target| target.view.first_level(target.usage)));
    claims.extend(draw.indices.map(|indices| indices.range.claim(Usage::Read)));
    claims.extend(plan.fetches.iter().filter_map(|fetch| Some(fetch.buffer?.range.claim(Usage::Read))));

    let mut outcome = Outcome::default();
    let mut findings = Default::default();
    let ended = lend(&claims, |loans| {
        let loans = &mut loans.into_iter();
        let mut vertex_bindings = vertex.bindings(loans);
        let mut fragment_bindings = fragment.as_ref().map(|bound| bound.bindings(loans));
        let mut loans = loans.map(Loan::plain);
        let mut planes = Planes::new(&plan, &mut loans);
        let indices = draw.indices.and_then(|indices| Some((indices.ty, loans.next()?)));
        let buffers: Vec<_> = plan.fetches.iter().map(|fetch| fetch.buffer.and_then(|_| loans.next())).collect();
        let pass = Pass {
            plan: &plan,
            calls,
            indices: indices.as_ref().map(|(ty, bytes)| Indices { ty: *ty, bytes: bytes.get() }),
            buffers: buffers.iter().map(|bytes| bytes.as_ref().map_or(&[][..], |it| it.get())).collect(),
            observer: device.observer(),
        };
        Ok(pass.run(&mut vertex_bindings, fragment_bindings.as_mut(), &mut planes, &mut outcome, &mut findings))
    })?;
    let command = &|| format!("the draw{}", spaced_label(draw.label));
    let scene = |(stage, bound)| Scene { pipeline: draw.pipeline, stage, bound, command };
    let vertex_scene = scene((plan.vertex, &vertex));
    let fragment_scene = draw.pipeline.fragment().zip(fragment.as_ref()).map_or(vertex_scene, scene);
    vertex_scene.record(&findings[0], &mut outcome);
    fragment_scene.record(&findings[1], &mut outcome);
    match ended {
        Ok(()) => {}
        Err(Failure::Vertex(error)) => vertex_scene.record_failure(error, &mut outcome)?,
        Err(Failure::Fragment(error)) => fragment_scene.record_failure(error, &mut outcome)?,
    }
    Ok(outcome)
}

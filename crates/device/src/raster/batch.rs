//! What follows the fragment shader: the late tests of a batch, and its merges into the targets.

use super::blend::Merge;
use super::depth::Tested;
use super::fragments::{Band, Block, Row, count_samples};
use super::plan::{Plan, Timing};
use super::surface::Surface;
use super::{BLOCK_LANES, any_sample, floats_of};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};
use spirvkit_exec::Error;
use spirvkit_exec::shading::{CHUNK_LANES, LaneSet, Shader};

/// A batch that the shader has run.
pub(super) struct Batch<'b, 'a> {
    pub plan: &'b Plan<'b>,
    pub shader: &'b mut Shader<'a>,
    pub blocks: &'b mut [Block],
    pub rows: &'b mut [Row],
    /// Its lanes, up to a whole chunk.
    pub padded: usize,
}

impl Batch<'_, '_> {
    pub(super) fn count_samples(&self) -> u64 {
        dispatch!(Level::new(), _simd => self.blocks.iter().map(|block| count_samples(&block.coverage)).sum())
    }

    /// In checked mode, demands that `outputs` are defined wherever a sample is still covered.
    fn require(&mut self, outputs: impl IntoIterator<Item = usize>) {
        if !self.shader.is_checked() {
            return;
        }
        let mut lanes = LaneSet::default();
        self.blocks.iter().for_each(|block| lanes.add(block.lane.into(), any_sample(&block.coverage).into()));
        outputs.into_iter().for_each(|output| self.shader.require_output(output, &lanes));
    }

    /// Keeps the samples whose lanes have `finished`, and that pass the masks and the tests that follow the shader.
    pub(super) fn test_late(&mut self, band: &mut Band<'_>, finished: &LaneSet) -> Result<(), Error> {
        let plan = self.plan;
        for block in self.blocks.iter_mut() {
            let kept = finished.bits(block.lane.into()) as u16;
            block.coverage.iter_mut().for_each(|lanes| *lanes &= kept);
        }
        let depth_output = plan.depth_output.filter(|_| plan.tests.uses_depth());
        let stencil_output = plan.stencil_output.filter(|_| plan.tests.uses_stencil());
        let outputs = [plan.mask_output, plan.alpha_output, depth_output, stencil_output];
        if outputs == [None; 4] && plan.timing == Timing::Early {
            return Ok(());
        }
        self.require(outputs.into_iter().flatten());
        let mut rows = self.rows.iter_mut();
        let [masks, alphas, depths, references] = outputs.map(|output| {
            let (output, row) = output.zip(rows.next())?;
            self.shader.read_output(output, &mut row[..self.padded]);
            Some(&*row)
        });
        dispatch!(Level::new(), simd => for block in self.blocks.iter_mut() {
            for sample in 0..plan.samples {
                let mut lanes = block.coverage[sample];
                if let Some(row) = masks {
                    lanes &= (u32x16::from_slice(simd, block.words_in(row)) & 1 << sample).simd_ne(0).to_bitmask() as u16;
                }
                if let Some(row) = alphas {
                    let threshold = (sample as f32 + 0.5) / plan.samples as f32;
                    lanes &= floats_of(simd, block.words_in(row)).simd_gt(threshold).to_bitmask() as u16;
                }
                if lanes != 0 && plan.timing != Timing::Early {
                    let depth = match depths {
                        Some(row) => floats_of(simd, block.words_in(row)),
                        None => block.plane.at(simd, block.x, block.y, plan.sample_position(sample)),
                    };
                    let references = references.map(|row| block.words_in(row));
                    let tested = Tested { spot: block.spot(sample), lanes, depth, is_front: block.is_front, references };
                    lanes = plan.tests.apply(simd, &mut band.surfaces, &tested, true);
                }
                block.coverage[sample] = lanes;
            }
        });
        Ok(())
    }

    pub(super) fn merge(&mut self, merge: &Merge, surface: &mut Surface<'_>) -> Result<(), Error> {
        self.require(merge.sources.iter().filter(|source| source.matters).filter_map(|source| source.output.ok()));
        for (source, row) in merge.sources.iter().zip(&mut *self.rows) {
            match source.output {
                Ok(output) => self.shader.read_output(output, &mut row[..self.padded]),
                Err(word) => row[..self.padded].fill(word),
            }
        }
        if merge.reads_target() {
            self.combine(merge, surface)
        } else {
            self.replace(merge, surface)
        }
        Ok(())
    }

    /// Merges block by block, since a block may lie over an earlier one of the batch.
    #[inline(never)]
    fn combine(&self, merge: &Merge, surface: &mut Surface<'_>) {
        let mut sources = [[[0; BLOCK_LANES]; 4]; 2];
        dispatch!(Level::new(), simd => for block in self.blocks.iter() {
            for (words, row) in sources.as_flattened_mut().iter_mut().zip(&self.rows[..merge.sources.len()]) {
                *words = *block.words_in(row);
            }
            for (sample, &lanes) in block.coverage.iter().enumerate().take(self.plan.samples) {
                if lanes != 0 {
                    merge.combine(simd, surface, (block.spot(sample), lanes), &sources);
                }
            }
        });
    }

    /// Encodes the whole batch at once, and then stores each block.
    #[inline(never)]
    fn replace(&mut self, merge: &Merge, surface: &mut Surface<'_>) {
        let (words, Some(rows)) = (surface.words(), self.rows.first_chunk_mut::<4>()) else { return };
        dispatch!(Level::new(), simd => {
            for chunk in 0..self.padded / CHUNK_LANES {
                let channel = |index: usize| rows[index].as_chunks::<CHUNK_LANES>().0[chunk];
                let encoded = merge.format.encode(&[channel(0), channel(1), channel(2), channel(3)]);
                for word in 0..words.min(4) {
                    rows[word].as_chunks_mut().0[chunk] = encoded[word];
                }
            }
            for (word, row) in rows.iter().enumerate().take(words) {
                for sample in 0..self.plan.samples {
                    for block in self.blocks.iter().filter(|block| block.coverage[sample] != 0) {
                        let chosen = (block.coverage[sample], merge.bits[word]);
                        surface.store(simd, block.spot(sample), word, chosen, *block.words_in(row));
                    }
                }
            }
        });
    }
}

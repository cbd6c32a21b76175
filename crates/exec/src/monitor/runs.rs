//! One record for a whole chunk's cells, as long as each has been touched by its own lane alone.
//!
//! Most large buffers are streamed through in that way, and a record for each cell would take several times their size.

use crate::machine::{Chunk, WIDTH, zeros};
use crate::site::Fault;

/// The stamps of a run whose cells each have their own.
const SPLIT: [u64; 2] = [u64::MAX; 2];
/// The widest element, in cells, whose arrays are kept as runs.
const MAX_STRIDE: u32 = 64;

/// Divides a region into runs of [`WIDTH`] cells that are a stride apart. A run has the stamps of its first cell, and
/// each further cell has those of the next lane.
pub(super) struct Runs {
    stamps: Vec<[u64; 2]>,
    stride_shift: u32,
    /// What moves the first cell of a run to a multiple of the run's span.
    bias: usize,
}

impl Runs {
    /// The runs of a region of `count` cells that suit its `first` access, if that has a regular stride.
    pub(super) fn suiting(first: &Chunk, count: u32) -> Result<Option<Self>, Fault> {
        let stride = first[1].wrapping_sub(first[0]);
        if !stride.is_power_of_two() || stride > MAX_STRIDE {
            return Ok(None);
        }
        let span = stride as usize * WIDTH;
        let stamps = zeros((u64::from(count) + 2 * span as u64) / WIDTH as u64, "finding races")?;
        Ok(Some(Self { stamps, stride_shift: stride.ilog2(), bias: (span - first[0] as usize % span) % span }))
    }

    /// The run of `cell`, and its position there.
    #[inline(always)]
    fn locate(&self, cell: u32) -> (usize, usize) {
        let (cell, shift) = (cell as usize + self.bias, self.stride_shift);
        let element = cell >> shift;
        (((element / WIDTH) << shift) + cell - (element << shift), element % WIDTH)
    }

    /// The stamps of the run that is exactly `cells`, unless it is split.
    #[inline]
    pub(super) fn whole(&mut self, cells: &Chunk) -> Option<&mut [u64; 2]> {
        let (run, position) = self.locate(cells[0]);
        let strays =
            (0..).zip(cells).fold(0, |any, (lane, cell)| any | cell.wrapping_sub(cells[0]) ^ lane << self.stride_shift);
        Some(&mut self.stamps[run]).filter(|stamps| position == 0 && strays == 0 && **stamps != SPLIT)
    }

    /// Gives each cell in the run of `cell` its own stamps in `by_cell`, from here on.
    #[inline]
    pub(super) fn split(&mut self, cell: u32, by_cell: &mut [[u64; 2]]) {
        let (run, position) = self.locate(cell);
        let stamps = std::mem::replace(&mut self.stamps[run], SPLIT);
        if stamps != SPLIT && stamps != [0; 2] {
            let cells = by_cell[cell as usize - (position << self.stride_shift)..].iter_mut();
            for (own, lane) in cells.step_by(1 << self.stride_shift).zip(0..WIDTH as u64) {
                *own = stamps.map(|stamp| if stamp == 0 { 0 } else { stamp + lane });
            }
        }
    }
}

//! The shadow memory: the accesses that each cell remembers. A cell is a granule of a buffer or of workgroup memory.
//!
//! Shadow pages are made as they are touched. Most large buffers are streamed through, each lane at its own element,
//! and a record for each cell would take six times their size. So a page starts as *runs*, which each have one record
//! for several lanes, and is expanded into cells when an access does not fit those.

use super::stamp::Stamp;
use crate::batch::{Chunk, Halves, WIDTH, out_of_memory, zeros};
use crate::site::Fault;
use fearless_simd::Simd;

/// The cells in a page.
pub(super) const PAGE: usize = 1024;
/// The fewest lanes in a run: a row of an 8 by 8 workgroup.
const FEWEST_LANES: usize = 8;

/// The latest of some accesses that may all be unordered, and the earlier one that is farthest from it.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub latest: Stamp,
    pub earlier: Stamp,
}

/// The plain accesses of a cell: its last write, and the reads since.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub write: Stamp,
    pub reads: Pair,
}

/// The atomic accesses of a cell since its last plain write.
#[derive(Clone, Copy, Default)]
pub(super) struct Atomics {
    pub writes: Pair,
    pub reads: Pair,
}

/// How a page is divided into runs. A run is the cells of consecutive lanes, which are a stride apart.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Layout {
    lanes_shift: u32,
    stride_shift: u32,
}

impl Layout {
    /// The layout with the longest runs that `cells` fall into, if their stride is a power of two.
    fn suiting(cells: &Chunk) -> Option<Self> {
        let stride = Some(cells[1].wrapping_sub(cells[0])).filter(|stride| stride.is_power_of_two())?;
        let longest = (1..WIDTH).find(|&lane| cells[lane].wrapping_sub(cells[lane - 1]) != stride).unwrap_or(WIDTH);
        let layout = Self { lanes_shift: longest.ilog2(), stride_shift: stride.ilog2() };
        (longest >= FEWEST_LANES && layout.lanes_shift + layout.stride_shift <= PAGE.ilog2()).then_some(layout)
    }

    /// Whether each of `lanes` that does not start a run has the cell that is a stride after that of the lane before.
    #[inline(always)]
    fn fits<S: Simd>(self, cells: Halves<S>, lanes: u32) -> bool {
        let (simd, last) = (cells.0[0].simd, (1 << self.lanes_shift) - 1);
        let numbers = Halves::lane_numbers(simd);
        let steps = cells - cells.shuffled(numbers - Halves::splat(simd, 1));
        let followers = (numbers & Halves::splat(simd, last)).nonzero_lanes();
        (steps ^ Halves::splat(simd, 1 << self.stride_shift)).nonzero_lanes() & followers & lanes == 0
    }

    /// The run of a cell of the page, and its position there.
    #[inline]
    fn locate(self, cell: usize) -> (usize, usize) {
        let (element, field) = (cell >> self.stride_shift, cell & ((1 << self.stride_shift) - 1));
        ((element >> self.lanes_shift << self.stride_shift) + field, element & ((1 << self.lanes_shift) - 1))
    }
}

/// The write and the read of each run's first cell. Each further cell has those of the next lane.
struct Runs {
    layout: Layout,
    stamps: Box<[[Stamp; 2]]>,
}

impl Runs {
    #[inline(never)]
    fn suiting(cells: &Chunk) -> Option<Self> {
        Layout::suiting(cells)
            .map(|layout| Self { layout, stamps: vec![[Stamp::NONE; 2]; PAGE >> layout.lanes_shift].into() })
    }

    fn record(&self, cell: usize) -> Record {
        let (run, position) = self.layout.locate(cell);
        let [write, read] = self.stamps[run].map(|stamp| if stamp.is_some() { stamp.shifted(position) } else { stamp });
        Record { write, reads: Pair { latest: read, earlier: Stamp::NONE } }
    }
}

#[derive(Default)]
struct Page {
    runs: Option<Runs>,
    records: Option<Box<[Record; PAGE]>>,
    atomics: Option<Box<[Atomics; PAGE]>>,
}

fn zeroed_page<T: Copy + Default>() -> Result<Box<[T; PAGE]>, Fault> {
    let mut cells = Vec::new();
    cells.try_reserve_exact(PAGE).map_err(|_| out_of_memory(size_of::<[T; PAGE]>() as u64, "finding races"))?;
    cells.resize(PAGE, T::default());
    Ok(cells.try_into().unwrap_or_else(|_| unreachable!("it has the length of a page")))
}

/// The history of one piece of memory.
#[derive(Default)]
pub(super) struct History {
    /// The number of each page that has been touched, plus one, by its position; and those pages.
    numbers: Vec<u32>,
    pages: Vec<Page>,
    /// What is added to a cell so that the runs of the first access are aligned.
    bias: usize,
}

impl History {
    /// Makes room for `count` cells, given those of the `first` access, unless that has been done.
    #[inline]
    pub(super) fn prepare(&mut self, count: usize, first: &Chunk) -> Result<(), Fault> {
        if self.numbers.is_empty() {
            self.numbers = zeros((count / PAGE + 2) as u64, "finding races")?;
            let element = |layout: Layout| first[0] as usize >> layout.stride_shift << layout.stride_shift;
            self.bias = Layout::suiting(first).map_or(0, |layout| element(layout).wrapping_neg() % PAGE);
        }
        Ok(())
    }

    /// The page of `cell`, and its place there.
    #[inline(always)]
    fn page(&mut self, cell: u32) -> (&mut Page, usize) {
        let biased = cell as usize + self.bias;
        let number = &mut self.numbers[biased / PAGE];
        if *number == 0 {
            self.pages.push(Page::default());
            *number = self.pages.len() as u32;
        }
        (&mut self.pages[*number as usize - 1], biased % PAGE)
    }

    /// The records of the page of `cell`, and the number of their first cell, which wraps for the first page.
    #[inline]
    pub(super) fn records(&mut self, cell: u32) -> Result<(&mut [Record; PAGE], u32), Fault> {
        let (page, place) = self.page(cell);
        let records = match &mut page.records {
            Some(records) => records,
            vacant => vacant.insert(Self::expand(page.runs.take())?),
        };
        Ok((records, cell.wrapping_sub(place as u32)))
    }

    #[cold]
    fn expand(runs: Option<Runs>) -> Result<Box<[Record; PAGE]>, Fault> {
        let mut records = zeroed_page()?;
        if let Some(runs) = runs {
            records.iter_mut().enumerate().for_each(|(cell, record)| *record = runs.record(cell));
        }
        Ok(records)
    }

    /// The record of a cell whose page has [`records`](Self::records), and that of its atomics if it has or `needs` one.
    pub(super) fn cell(
        &mut self,
        cell: u32,
        needs_atomics: bool,
    ) -> Result<(&mut Record, Option<&mut Atomics>), Fault> {
        let (page, place) = self.page(cell);
        let record = &mut page.records.as_mut().expect("the page has been expanded")[place];
        if needs_atomics && !record.write.has_atomics() {
            let atomics = match &mut page.atomics {
                Some(atomics) => atomics,
                vacant => vacant.insert(zeroed_page()?),
            };
            atomics[place] = Atomics::default();
            record.write = record.write.with_atomics();
        }
        let atomics = page.atomics.as_mut().filter(|_| record.write.has_atomics());
        Ok((record, atomics.map(|atomics| &mut atomics[place])))
    }

    /// Remembers the plain accesses of those of a chunk's `lanes` that make up whole runs which only the same lanes have
    /// touched, since the stamp `this_batch`. `stamp` is that of the chunk's first lane. It returns the other lanes.
    #[inline(always)]
    pub(super) fn record_runs<S: Simd>(
        &mut self,
        vectors: Halves<S>,
        mut lanes: u32,
        stamp: Stamp,
        writes: bool,
        this_batch: Stamp,
    ) -> u32 {
        let (cells, mut first, mut tested) = (&Chunk::from(vectors), 0, None);
        while first < WIDTH && lanes >> first & 1 != 0 {
            let (page, place) = self.page(cells[first]);
            if page.runs.is_none() && page.records.is_none() {
                page.runs = Runs::suiting(cells);
            }
            let Some(Runs { layout, stamps }) = &mut page.runs else { break };
            if tested.replace(*layout) != Some(*layout) && !layout.fits(vectors, lanes) {
                break;
            }
            let (length, (run, position)) = (1 << layout.lanes_shift, layout.locate(place));
            let (bits, stamp) = (u32::MAX >> (WIDTH - length) << first, stamp.shifted(first));
            let is_quiet = |old: Stamp| !old.is_some() | (old >= this_batch) & (old.lane() == stamp.lane());
            let [write, read] = &mut stamps[run];
            if position != 0
                || first & (length - 1) != 0
                || lanes & bits != bits
                || !is_quiet(*write)
                || !is_quiet(*read)
            {
                break;
            }
            (*write, *read) = if writes { (stamp, Stamp::NONE) } else { (*write, stamp) };
            lanes &= !bits;
            first += length;
        }
        lanes
    }

    /// The numbers of the unbiased pages that it may have touched, in order and perhaps twice.
    pub(super) fn touched_pages(&self) -> impl Iterator<Item = usize> {
        let touched = self.numbers.iter().enumerate().filter(|(_, number)| **number != 0);
        touched.flat_map(|(page, _)| [(page * PAGE).saturating_sub(self.bias) / PAGE, page])
    }

    /// All that a cell remembers.
    pub(super) fn look_up(&self, cell: usize) -> (Record, Atomics) {
        let biased = cell + self.bias;
        let number = self.numbers.get(biased / PAGE).and_then(|number| number.checked_sub(1));
        let Some(page) = number.map(|number| &self.pages[number as usize]) else { return Default::default() };
        let from_runs = || page.runs.as_ref().map(|runs| runs.record(biased % PAGE)).unwrap_or_default();
        let record = page.records.as_ref().map_or_else(from_runs, |records| records[biased % PAGE]);
        let atomics = page.atomics.as_ref().filter(|_| record.write.has_atomics());
        (record, atomics.map(|atomics| atomics[biased % PAGE]).unwrap_or_default())
    }
}

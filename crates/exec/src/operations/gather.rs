//! Moves words between a region and the lanes of a row, by the pattern that their offsets have in each chunk.
//!
//! Gather instructions are no faster than a loop. But neighbouring lanes mostly want neighbouring words, and then a
//! vector load of a *window* and a shuffle serve them all.

use crate::batch::{
    Chunk, HALF, Halves, MAX_LANES, MemoryWord, Ones, Pattern, Region, Register, Row, WIDTH, Words, each, for_each_of,
    read_at, with_simd, with_words,
};
use crate::machine::{Access, Machine};
use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use prefetch_index::prefetch_index;
use std::cell::Cell;

/// Neighbouring lanes that share a window: a row of an 8 by 8 workgroup.
const RUN: usize = 8;
/// A region with more words is unlikely to be in the processor's cache.
const MAX_CACHED_WORDS: usize = 1 << 20;

/// The `N` words from the one that holds the byte at `offset` on, if `words` has them all.
#[inline(always)]
fn window<W, const N: usize>(words: &[W], offset: u32) -> Option<&[W; N]> {
    words.get(offset as usize / 4..)?.first_chunk()
}

#[inline(always)]
fn read<S: Simd, W: MemoryWord>(simd: S, window: &[W; HALF]) -> u32x16<S> {
    u32x16::from_slice(
        simd,
        &each::<_, HALF>(
            #[inline(always)]
            |lane| window[lane].read(),
        ),
    )
}

/// As [`Region::load`] in each active lane, at the offsets in `register`.
pub(super) fn gather(machine: &Machine<'_>, region: &Region<'_>, access: Access, register: Register, output: Row<'_>) {
    let length = region.bytes as usize / 4;
    // Atomic words cannot be loaded as vectors.
    let rest = match region.words {
        Words::Fixed(words) => {
            with_simd!(machine.registers.vectors, simd => gather_vectors(simd, machine, &words[..length], access, register, output))
        }
        Words::Own(words) => {
            with_simd!(machine.registers.vectors, simd => gather_vectors(simd, machine, &words[..length], access, register, output))
        }
        Words::Shared(_) => machine.active.chunks(),
    };
    let rows = [machine.registers.row(register), output];
    match (rest, access.is_of_words()) {
        (Ones(0), _) => {}
        (_, true) => with_words!(region, words => gather_words(machine, access.displaced(words), rest, rows)),
        (_, false) => gather_narrow(machine, region, access, rest, rows),
    }
}

#[inline(always)]
fn pattern_of<S: Simd>(simd: S, machine: &Machine<'_>, access: Access, offsets: Register) -> Pattern {
    match access.is_of_words() {
        true => machine.registers.pattern(simd, offsets, &machine.active, machine.parked.is_empty()),
        false => Pattern::Other,
    }
}

/// Loads the chunks that vectors can serve, and returns the others.
#[inline(always)]
fn gather_vectors<S: Simd, W: MemoryWord>(
    simd: S,
    machine: &Machine<'_>,
    words: &[W],
    access: Access,
    register: Register,
    output: Row<'_>,
) -> Ones {
    let (offsets, displaced, mut rest) = (machine.registers.row(register), access.displaced(words), 0);
    match pattern_of(simd, machine, access, register) {
        Pattern::Consecutive => {
            for chunk in machine.active.chunks() {
                let offsets = offsets.cells(chunk);
                // The next batch is likely to go on where this one ends.
                if words.len() > MAX_CACHED_WORDS {
                    let ahead = offsets[0].get() as usize / 4 + MAX_LANES;
                    prefetch_index(displaced, ahead);
                    prefetch_index(displaced, ahead + HALF);
                }
                match (window(displaced, offsets[0].get()), window(displaced, offsets[HALF].get())) {
                    (Some(low), Some(high)) => {
                        output.chunk(chunk).set(Halves([read(simd, low), read(simd, high)]).into())
                    }
                    _ => rest |= 1 << chunk,
                }
            }
        }
        Pattern::Same => {
            for chunk in machine.active.chunks() {
                let offsets = offsets.cells(chunk);
                let (low, high) = (read_at(displaced, offsets[0].get()), read_at(displaced, offsets[HALF].get()));
                output.chunk(chunk).set(Halves([u32x16::splat(simd, low), u32x16::splat(simd, high)]).into());
            }
        }
        Pattern::Other => {
            let mut chunks = machine.active.chunks();
            while let Some(chunk) = chunks.next() {
                let (offsets, active) = (offsets.cells(chunk), machine.active.bits(chunk));
                let low = load_windows(simd, words, access, &offsets[..HALF], active);
                match (low, load_windows(simd, words, access, &offsets[HALF..], active >> HALF)) {
                    (Some(low), Some(high)) => output.chunk(chunk).set(Halves([low, high]).into()),
                    // If the first two chunks both miss their windows, the offsets are taken to be scattered, and the
                    // other chunks are not tried.
                    _ if rest != 0 && rest | 1 << chunk | chunks.0 == machine.active.chunks().0 => {
                        return machine.active.chunks();
                    }
                    _ => rest |= 1 << chunk,
                }
            }
        }
    }
    Ones(rest)
}

/// Loads a vector of lanes, if the `active` ones all lie in the windows at the first lanes of their runs.
#[inline(always)]
fn load_windows<S: Simd, W: MemoryWord>(
    simd: S,
    words: &[W],
    Access { displacement, bytes, .. }: Access,
    offsets: &[Cell<u32>],
    active: u32,
) -> Option<u32x16<S>> {
    let own = read(simd, offsets.first_chunk()?).saturating_add(displacement);
    let is_second = Halves::lane_numbers(simd).0[0].simd_ge(RUN as u32);
    let starts = [offsets[0].get().checked_add(displacement)? & !3, offsets[RUN].get().checked_add(displacement)? & !3];
    let distances =
        (own - is_second.select(u32x16::splat(simd, starts[1]), u32x16::splat(simd, starts[0]))) & !(bytes - 1);
    if distances.simd_ge(4 * HALF as u32).to_bitmask() as u32 & active != 0 {
        return None;
    }
    let windows = Halves([read(simd, window(words, starts[0])?), read(simd, window(words, starts[1])?)]);
    Some(windows.bytes_at(is_second.select(distances + 4 * HALF as u32, distances)) & (u32::MAX >> (32 - 8 * bytes)))
}

#[inline(never)]
fn gather_words<W: MemoryWord>(machine: &Machine<'_>, words: &[W], chunks: Ones, [offsets, output]: [Row<'_>; 2]) {
    for chunk in chunks {
        let (offsets, cells, bits) = (offsets.cells(chunk), output.cells(chunk), machine.active.bits(chunk));
        for_each_of(bits, |lane| cells[lane].set(read_at(words, offsets[lane].get())));
    }
}

fn gather_narrow(
    machine: &Machine<'_>,
    region: &Region<'_>,
    access: Access,
    chunks: Ones,
    [offsets, output]: [Row<'_>; 2],
) {
    let Access { displacement, bytes, .. } = access;
    let (end, mask) = (region.bytes & !(bytes - 1), u32::MAX >> (32 - 8 * bytes));
    machine.registers.vectors.run(
        #[inline(always)]
        move || {
            let mut words = [[0; WIDTH]];
            for chunk in chunks {
                let offsets = offsets.chunk(chunk).get();
                let offsets: Chunk = each(|lane| offsets[lane].saturating_add(displacement) & !(bytes - 1));
                region.gather(&[offsets], 0, &mut words);
                let value = |lane: usize| words[0][lane] >> (offsets[lane] % 4 * 8) & mask;
                output.chunk(chunk).set(each(|lane| if offsets[lane] < end { value(lane) } else { 0 }));
            }
        },
    );
}

/// As [`Region::store`] in each active lane, at the offsets in `register`.
pub(super) fn scatter(machine: &Machine<'_>, region: &Region<'_>, access: Access, register: Register, values: Row<'_>) {
    let length = region.bytes as usize / 4;
    // Lanes that store to one place race, so the order between chunks does not matter.
    let rest = match region.words {
        Words::Fixed(_) => return,
        Words::Own(words) => {
            with_simd!(machine.registers.vectors, simd => scatter_runs(simd, machine, &words[..length], access, register, values))
        }
        Words::Shared(words) => {
            with_simd!(machine.registers.vectors, simd => scatter_runs(simd, machine, &words[..length], access, register, values))
        }
    };
    let offsets = machine.registers.row(register);
    if access.is_of_words() {
        return with_words!(region, words => scatter_words(machine, access.displaced(words), rest, [offsets, values]));
    }
    for chunk in rest {
        let (offsets, values) = (offsets.cells(chunk), values.cells(chunk));
        for lane in Ones(machine.active.bits(chunk)) {
            region.store(offsets[lane].get().saturating_add(access.displacement), access.bytes, values[lane].get());
        }
    }
}

#[inline(never)]
fn scatter_words<W: MemoryWord>(machine: &Machine<'_>, words: &[W], chunks: Ones, [offsets, values]: [Row<'_>; 2]) {
    for chunk in chunks {
        let (offsets, values) = (offsets.cells(chunk), values.cells(chunk));
        for_each_of(machine.active.bits(chunk), |lane| {
            if let Some(word) = words.get(offsets[lane].get() as usize / 4) {
                word.write(values[lane].get());
            }
        });
    }
}

/// Stores the whole chunks in which the lanes of each run fill words one after another, and returns the others.
#[inline(always)]
fn scatter_runs<S: Simd, W: MemoryWord>(
    simd: S,
    machine: &Machine<'_>,
    words: &[W],
    access: Access,
    register: Register,
    values: Row<'_>,
) -> Ones {
    let (offsets, mut rest) = (machine.registers.row(register), machine.active.chunks().0);
    let is_consecutive = pattern_of(simd, machine, access, register) == Pattern::Consecutive;
    for chunk in machine.active.chunks() {
        let (offsets, values) = (offsets.cells(chunk), values.chunk(chunk).get());
        if machine.active.bits(chunk) != u32::MAX {
            continue;
        } else if is_consecutive
            && let Some(low) = window(access.displaced(words), offsets[0].get())
            && let Some(high) = window(access.displaced(words), offsets[HALF].get())
        {
            pack::<W, HALF>(low, &values[..HALF]);
            pack::<W, HALF>(high, &values[HALF..]);
        } else if store_runs(simd, words, access, offsets, values).is_none() {
            continue;
        }
        rest &= !(1 << chunk);
    }
    Ones(rest)
}

/// Stores a whole chunk by runs. If it cannot, it may store some of them.
#[inline(always)]
fn store_runs<S: Simd, W: MemoryWord>(
    simd: S,
    words: &[W],
    access: Access,
    offsets: &[Cell<u32>],
    values: Chunk,
) -> Option<()> {
    let lanes = Halves::lane_numbers(simd).0[0];
    for half in [0, HALF] {
        let firsts = [u32x16::splat(simd, offsets[half].get()), u32x16::splat(simd, offsets[half + RUN].get())];
        let distances =
            read(simd, offsets[half..].first_chunk()?) - lanes.simd_lt(RUN as u32).select(firsts[0], firsts[1]);
        distances.simd_eq((lanes & (RUN as u32 - 1)) * access.bytes).all_true().then_some(())?;
    }
    for run in 0..WIDTH / RUN {
        let start = offsets[run * RUN].get().checked_add(access.displacement).filter(|start| start % 4 == 0)?;
        let values = &values[run * RUN..][..RUN];
        match access.bytes {
            1 => pack::<W, { RUN / 4 }>(window(words, start)?, values),
            2 => pack::<W, { RUN / 2 }>(window(words, start)?, values),
            _ => pack::<W, RUN>(window(words, start)?, values),
        }
    }
    Some(())
}

/// Fills `N` words with the low bytes of `values`.
#[inline(always)]
fn pack<W: MemoryWord, const N: usize>(words: &[W; N], values: &[u32]) {
    let (count, bits) = (values.len() / N, 32 * N / values.len());
    for index in 0..N {
        let mut word = 0;
        for part in 0..count {
            word |= (values[index * count + part] & u32::MAX >> (32 - bits)) << (part * bits);
        }
        words[index].write(word);
    }
}

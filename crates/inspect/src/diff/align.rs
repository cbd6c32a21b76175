//! Aligns two sequences, with Myers's algorithm as `imara-diff` has it.
//!
//! That takes far more than linear time on long sequences which differ throughout. So those are first cut into pieces:
//! at stretches that occur once in each, as patience diff does with lines, and evenly where there are none.

use super::pairing::mix;
use hashbrown::HashMap;
use imara_diff::{Algorithm, Diff, Interner};

/// The most tokens on one side that are aligned whole, and the most in a piece of anything longer.
const LONGEST_WHOLE: usize = 4096;
const LONGEST_PIECE: usize = 512;
/// How many tokens a stretch must have to be a place to cut.
const ANCHOR: usize = 12;

/// A position in each sequence.
type Point = [usize; 2];

/// A stretch that two sequences have in common.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub starts: Point,
    pub length: usize,
}

/// The stretches of a long common subsequence, in order.
pub(super) fn common_runs(sequences: &[Vec<u64>; 2]) -> Vec<Run> {
    let whole = [&sequences[0][..], &sequences[1][..]];
    let mut runs = Vec::new();
    let [start, end] = differing_part(whole);
    add_run(&mut runs, [0, 0], start[0]);
    let is_short = (0..2).all(|side| end[side] - start[side] <= LONGEST_WHOLE);
    let anchors = if is_short { Vec::new() } else { anchors(between(whole, start, end)) };
    let mut from = start;
    for to in anchors.into_iter().map(|anchor| [0, 1].map(|side| start[side] + anchor[side])).chain([end]) {
        let longest = (to[0] - from[0]).max(to[1] - from[1]);
        let pieces = if longest <= LONGEST_WHOLE { 1 } else { longest.div_ceil(LONGEST_PIECE) } as u64;
        let cut =
            |piece: u64| [0, 1].map(|side| from[side] + ((to[side] - from[side]) as u64 * piece / pieces) as usize);
        (0..pieces).for_each(|piece| align_piece(whole, cut(piece), cut(piece + 1), &mut runs));
        from = to;
    }
    add_run(&mut runs, end, whole[0].len() - end[0]);
    runs
}

fn between(sequences: [&[u64]; 2], start: Point, end: Point) -> [&[u64]; 2] {
    [0, 1].map(|side| &sequences[side][start[side]..end[side]])
}

/// Where two sequences first differ, and where their common end starts.
fn differing_part([first, second]: [&[u64]; 2]) -> [Point; 2] {
    let prefix = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let suffix = first[prefix..].iter().rev().zip(second[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    [[prefix; 2], [first.len() - suffix, second.len() - suffix]]
}

/// Adds a run, or lengthens the last one if it goes on from that.
fn add_run(runs: &mut Vec<Run>, starts: Point, length: usize) {
    match runs.last_mut() {
        Some(last) if last.starts.map(|start| start + last.length) == starts => last.length += length,
        _ => runs.extend((length > 0).then_some(Run { starts, length })),
    }
}

fn align_piece(whole: [&[u64]; 2], start: Point, end: Point, runs: &mut Vec<Run>) {
    let piece = between(whole, start, end);
    if piece[0] == piece[1] {
        return add_run(runs, start, piece[0].len());
    }
    let mut interner = Interner::new(piece[0].len());
    let [before, after] = piece.map(|tokens| Vec::from_iter(tokens.iter().map(|&token| interner.intern(token))));
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, interner.num_tokens());
    let mut next = start;
    for hunk in diff.hunks() {
        add_run(runs, next, start[0] + hunk.before.start as usize - next[0]);
        next = [start[0] + hunk.before.end as usize, start[1] + hunk.after.end as usize];
    }
    add_run(runs, next, end[0] - next[0]);
}

/// The most places, in order on both sides, at which a stretch starts that each sequence has exactly once.
fn anchors(sequences: [&[u64]; 2]) -> Vec<Point> {
    // By the hash of a stretch, how often each side has it, and where last.
    let mut stretches: HashMap<u64, [(u32, usize); 2]> = HashMap::new();
    for (side, tokens) in sequences.into_iter().enumerate() {
        for (position, stretch) in tokens.windows(ANCHOR).enumerate() {
            let (count, last) = &mut stretches.entry(stretch.iter().copied().fold(0, mix)).or_default()[side];
            *count += 1;
            *last = position;
        }
    }
    let unique = stretches.into_values().filter(|sides| sides.iter().all(|&(count, _)| count == 1));
    let mut points = Vec::from_iter(unique.map(|sides| sides.map(|(_, position)| position)));
    points.sort_unstable();
    longest_increasing(&points)
}

/// The longest subsequence of `points` that ascends on the second side too, by patience sorting.
fn longest_increasing(points: &[Point]) -> Vec<Point> {
    // The last point of the best subsequence of each length, and the point before each in its subsequence.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(points.len());
    for (index, point) in points.iter().enumerate() {
        let length = ends.partition_point(|&end| points[end][1] < point[1]);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chosen = Vec::from_iter(backwards.map(|index| points[index]));
    chosen.reverse();
    chosen
}

//! Aligns two sequences, with Myers's algorithm as `imara-diff` has it.

use imara_diff::{Algorithm, Diff, Interner};

/// A stretch that two sequences have in common.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// Where it starts in each.
    pub starts: [usize; 2],
    pub length: usize,
}

/// The stretches of a long common subsequence, in order.
pub(super) fn common_runs([first, second]: &[Vec<u64>; 2]) -> Vec<Run> {
    // Edits are usually few, so only what lies between the common ends is interned.
    let prefix = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let suffix = first[prefix..].iter().rev().zip(second[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let mut interner = Interner::new(first.len() - prefix - suffix);
    let [before, after] = [first, second]
        .map(|it| Vec::from_iter(it[prefix..it.len() - suffix].iter().map(|&token| interner.intern(token))));
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, interner.num_tokens());
    let changes = diff
        .hunks()
        .map(|hunk| [hunk.before, hunk.after].map(|range| prefix + range.start as usize..prefix + range.end as usize));
    let mut runs = Vec::new();
    let mut starts = [0, 0];
    for [before, after] in changes.chain([[first.len()..first.len(), second.len()..second.len()]]) {
        runs.extend((before.start > starts[0]).then(|| Run { starts, length: before.start - starts[0] }));
        starts = [before.end, after.end];
    }
    runs
}

//! Bounds the time that it takes to look up a decoration or a mode, however often a module repeats them.

use crate::grammar::word;
use crate::{Decorated, Id, Module};
use std::collections::BTreeMap;

/// A list that is longer than this is thinned.
const LONGEST: usize = 256;

impl Module<'_> {
    /// A copy in which an id or member with hundreds of decorations keeps only the first and last of each kind, and a
    /// function with hundreds of modes likewise. Its instructions are unchanged. It is `None` if no list is that long.
    ///
    /// A job that asks about an id at each use takes linear time on this copy, whatever the module.
    ///
    /// ```
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// assert!(module.thinned().is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn thinned(&self) -> Option<Self> {
        let owner = |decorated: &Decorated| (decorated.target, decorated.member());
        let function = |&(function, _): &(Id, u32)| function;
        if !has_long_run(&self.decorations, owner) && !has_long_run(&self.modes, function) {
            return None;
        }
        let mut thinned = self.clone();
        *thinned.decorations = thin(&self.decorations, owner, |decorated| decorated.kind.0);
        *thinned.modes = thin(&self.modes, function, |&(_, inst)| self.inst(inst).word(word::ExecutionMode::MODE));
        thinned.finish_decorations(&[]);
        Some(thinned)
    }
}

/// Whether any owner has more than [`LONGEST`] of the items, which are sorted by owner.
fn has_long_run<T, Owner: PartialEq>(sorted: &[T], owner: impl Fn(&T) -> Owner) -> bool {
    sorted.iter().zip(sorted.get(LONGEST..).unwrap_or_default()).any(|(first, later)| owner(first) == owner(later))
}

/// The items, with each long run of one owner cut to the first and the last of each kind.
fn thin<T: Copy, Owner: PartialEq>(sorted: &[T], owner: impl Fn(&T) -> Owner, kind: impl Fn(&T) -> u32) -> Vec<T> {
    let mut kept = Vec::new();
    for run in sorted.chunk_by(|one, other| owner(one) == owner(other)) {
        if run.len() <= LONGEST {
            kept.extend(run);
            continue;
        }
        let mut ends = BTreeMap::new();
        for (index, item) in run.iter().enumerate() {
            ends.entry(kind(item)).or_insert([index; 2])[1] = index;
        }
        let is_an_end = |&(index, item): &(usize, &T)| ends[&kind(item)].contains(&index);
        kept.extend(run.iter().enumerate().filter(is_an_end).map(|(_, item)| *item));
    }
    kept
}

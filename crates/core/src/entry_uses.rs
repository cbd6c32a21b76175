//! Carries what functions use up the call graph, to the entry points.
//!
//! This is a bit-vector data-flow problem. The keys are taken 64 at a time, and each function has a word with a bit for
//! each key. One pass over the call graph, callees first, gives each function the bits of all that it calls.

use crate::{EntryInst, Module};

const BATCH: usize = u64::BITS as usize;

/// The function `user` uses whatever the function `source` does.
struct Inheritance {
    user: usize,
    source: usize,
}

impl Module<'_> {
    /// Carries `uses`, each a key such as an id and the index of a function that uses it, up the call graph. `visit`
    /// gets the index of an entry point and keys that its call tree uses, in ascending order, at most 64 to a call.
    ///
    /// It makes one pass over the call graph for each 64 distinct keys, however many entry points there are.
    pub fn for_each_entry_use<K: Copy + Ord>(
        &self,
        mut uses: Vec<(K, usize)>,
        mut visit: impl FnMut(usize, &mut dyn Iterator<Item = K>),
    ) {
        // Nearly every module has one entry point, for which a filter is enough.
        if let [entry] = self.entry_points() {
            self.keep_uses_of(entry, &mut uses);
            uses.sort_unstable();
            uses.dedup_by_key(|&mut (key, _)| key);
            uses.chunks(BATCH).for_each(|batch| visit(0, &mut batch.iter().map(|&(key, _)| key)));
            return;
        }
        let inheritances = self.inheritances();
        uses.retain(|&(_, function)| function < self.functions().len());
        uses.sort_unstable();
        let by_key: Vec<_> = uses.chunk_by(|(one, _), (other, _)| one == other).collect();
        let mut keys_used = vec![0u64; self.functions().len()];
        for batch in by_key.chunks(BATCH) {
            keys_used.fill(0);
            for (bit, uses) in batch.iter().enumerate() {
                uses.iter().for_each(|&(_, function)| keys_used[function] |= 1 << bit);
            }
            for &Inheritance { user, source } in &inheritances {
                keys_used[user] |= keys_used[source];
            }
            for (index, entry) in self.entry_points().iter().enumerate() {
                let bits = self.function_index(entry.function).map_or(0, |function| keys_used[function]);
                if bits != 0 {
                    let reached = batch.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0);
                    visit(index, &mut reached.map(|(_, uses)| uses[0].0));
                }
            }
        }
    }

    /// Drops the uses by functions that `entry` does not reach.
    fn keep_uses_of<K>(&self, entry: &EntryInst, uses: &mut Vec<(K, usize)>) {
        if self.calls.is_empty() {
            let only_function = self.function_index(entry.function);
            uses.retain(|&(_, user)| Some(user) == only_function);
        } else {
            let reach = self.reach([(0, entry.function)]);
            uses.retain(|&(_, user)| reach.root(user).is_some());
        }
    }

    /// Steps that complete every function's uses if they are taken in order. In a cycle of calls, the first function
    /// gathers the uses of all, and the others then copy them.
    fn inheritances(&self) -> Vec<Inheritance> {
        let mut steps = Vec::new();
        self.for_each_call_group(|group| {
            let first = group[0];
            let calls = group.iter().flat_map(|&function| self.calls(&self.functions()[function]));
            let callees = calls.filter_map(|call| self.function_index(call.callee));
            steps.extend(callees.map(|source| Inheritance { user: first, source }));
            steps.extend(group[1..].iter().map(|&user| Inheritance { user, source: first }));
        });
        steps
    }
}

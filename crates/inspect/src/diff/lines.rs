//! Compares whole instructions, with paired ids as equal.

use super::Line;
use super::align::{Run, common_runs};
use super::pairing::{NONE, Pairing, mix};
use hashbrown::HashMap;
use std::collections::VecDeque;

impl Pairing<'_> {
    /// The declarations, the first module's functions, and the functions that only the second has.
    pub(super) fn lines(&self) -> Vec<Line> {
        let mut lines = self.global_lines();
        let [first, second] = &self.sides;
        for function in first.module.functions().iter().map(|function| function.insts.start) {
            let partner = first.partners[function as usize];
            let code = [first.function(function), if partner == NONE { &[] } else { second.function(partner) }];
            self.add_code(code, &mut lines);
        }
        for function in second.module.functions().iter().map(|function| function.insts.start) {
            if second.partners[function as usize] == NONE {
                lines.extend(second.function(function).iter().map(|&inst| Line::Added(inst)));
            }
        }
        lines
    }

    /// For each instruction, a hash of its literals and of a number for each id that it uses or defines.
    fn keys(&self, index: usize, instructions: &[u32]) -> Vec<u64> {
        let side = &self.sides[index];
        // An id that is not paired gets a number that the other module does not have.
        let unpaired = |inst: u32| (1 + index as u64) << 32 | u64::from(inst);
        let result = |inst: u32| {
            side.class(inst).map_or(if side.is_free(inst) { unpaired(inst) } else { 0 }, |it| u64::from(it) + 1)
        };
        instructions.iter().map(|&inst| mix(side.hash(inst, unpaired), result(inst))).collect()
    }

    fn add_code(&self, code: [&[u32]; 2], lines: &mut Vec<Line>) {
        let keys = [0, 1].map(|side| self.keys(side, code[side]));
        let mut next = [0, 0];
        let end = Run { starts: code.map(<[u32]>::len), length: 0 };
        for run in common_runs(&keys).into_iter().chain([end]) {
            lines.extend(code[0][next[0]..run.starts[0]].iter().map(|&inst| Line::Removed(inst)));
            lines.extend(code[1][next[1]..run.starts[1]].iter().map(|&inst| Line::Added(inst)));
            next = run.starts.map(|start| start + run.length);
            let [firsts, seconds] = [0, 1].map(|side| &code[side][run.starts[side]..next[side]]);
            lines.extend(firsts.iter().zip(seconds).map(|(&a, &b)| Line::Same(a, b)));
        }
    }

    /// The instructions outside functions, whose order does not count. An added one goes after the line that it
    /// replaces, or else after the one that it follows in its own module.
    fn global_lines(&self) -> Vec<Line> {
        let globals = self.sides.each_ref().map(|side| side.globals());
        let keys = [0, 1].map(|side| self.keys(side, &globals[side]));
        let mut unclaimed: HashMap<u64, VecDeque<usize>> = HashMap::with_capacity(globals[0].len());
        keys[0].iter().enumerate().for_each(|(position, &key)| unclaimed.entry(key).or_default().push_back(position));
        let mut lines: Vec<Line> = globals[0].iter().map(|&inst| Line::Removed(inst)).collect();
        // Each added instruction, with the position of the line that it goes before.
        let mut added = Vec::new();
        let mut after = 0;
        for (&inst, key) in globals[1].iter().zip(keys[1].iter()) {
            if let Some(position) = unclaimed.get_mut(key).and_then(VecDeque::pop_front) {
                lines[position] = Line::Same(globals[0][position], inst);
                after = position + 1;
            } else {
                let replaced = globals[0].binary_search(&self.sides[1].partners[inst as usize]);
                added.push((replaced.map_or(after, |position| position + 1), inst));
            }
        }
        added.sort_unstable();
        let mut merged = Vec::with_capacity(lines.len() + added.len());
        let mut added = added.into_iter().peekable();
        for (position, line) in lines.into_iter().enumerate() {
            if matches!(line, Line::Same(..)) {
                merged.extend(std::iter::from_fn(|| added.next_if(|it| it.0 <= position)).map(|it| Line::Added(it.1)));
            }
            merged.push(line);
        }
        merged.extend(added.map(|(_, inst)| Line::Added(inst)));
        merged
    }
}

//! Pairs types, constants, global variables and functions.
//!
//! A pair is made only where the evidence points one way. Declarations that look alike, such as unnamed variables of one
//! type, are left for the code that uses them to decide.

use super::pairing::{Pairing, Side, mix};
use spirvkit_core::grammar::Op;

/// How many functions each one is compared with, when only the likeness of their code is left to go by.
const MOST_RIVALS: usize = 64;

/// Which annotations count as part of a declaration's structure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Annotations {
    None,
    Decorations,
    All,
}

/// Whether a declaration stays itself when its operands change, as a variable does and a constant does not.
pub(super) fn has_identity(op: Op) -> bool {
    op.is_variable() || op.is_spec_constant() || op.is_extended() || matches!(op, Op::TypeStruct | Op::Function)
}

impl Pairing<'_> {
    pub(super) fn pair_all(&mut self) {
        let globals = self.sides.each_ref().map(Side::globals);
        let functions =
            self.sides.each_ref().map(|side| Vec::from_iter(side.module.functions().iter().map(|it| it.insts.start)));
        let (globals, functions) = ([&globals[0][..], &globals[1][..]], [&functions[0][..], &functions[1][..]]);

        self.pair_by_structure(globals, Annotations::All, false);
        self.pair_by_key(globals, false, |side, inst| name_key(side, inst).filter(|_| has_identity(side.op(inst))));
        self.pair_by_key(globals, false, |side, inst| {
            let decorations = side.decorations[inst as usize];
            (decorations != 0 && has_identity(side.op(inst))).then(|| mix(side.op(inst).0.into(), decorations))
        });
        self.pair_by_structure(globals, Annotations::All, false);
        self.pair_by_structure(globals, Annotations::Decorations, false);

        self.pair_entry_points();
        self.pair_by_key(functions, false, name_key);
        self.pair_by_key(functions, false, code_key);
        self.align_pending_functions();
        self.pair_by_key(functions, true, code_key);
        self.pair_similar_functions(functions);
        self.align_pending_functions();

        for annotations in [Annotations::All, Annotations::Decorations, Annotations::None] {
            self.pair_by_structure(globals, annotations, true);
        }
    }

    /// Pairs declarations that are equal all the way down, by hash-consing.
    fn pair_by_structure(&mut self, globals: [&[u32]; 2], annotations: Annotations, in_order: bool) {
        for (side, globals) in self.sides.iter_mut().zip(globals) {
            for &inst in globals {
                if side.is_free(inst) {
                    let mut hash =
                        side.hash(inst, |operand| if operand < inst { side.deep[operand as usize] } else { 0 });
                    if annotations >= Annotations::Decorations {
                        hash = mix(hash, side.decorations[inst as usize]);
                    }
                    if annotations == Annotations::All {
                        hash = mix(hash, side.names[inst as usize]);
                    }
                    side.deep[inst as usize] = hash;
                }
            }
        }
        self.pair_by_key(globals, in_order, |side, inst| Some(side.deep[inst as usize]));
    }

    /// Pairs the functions of entry points with one name and stage, or of the only one on each side.
    fn pair_entry_points(&mut self) {
        let [firsts, seconds] = self.sides.each_ref().map(|side| {
            let entries = side.module.entry_points();
            let key = |inst: u32| if entries.len() == 1 { 0 } else { side.shapes[inst as usize] };
            let keyed =
                entries.iter().filter_map(|it| Some((key(it.inst), side.module.definition(it.function)?.index())));
            keyed.collect::<std::collections::BTreeMap<u64, u32>>()
        });
        for (key, first) in firsts {
            if let Some(&second) = seconds.get(&key).filter(|_| self.sides[0].op(first) == Op::Function) {
                self.pair([first, second]);
            }
        }
    }

    /// Pairs each remaining function with the one that has most instructions in common, if that is half of them.
    fn pair_similar_functions(&mut self, functions: [&[u32]; 2]) {
        let [firsts, mut seconds] = [0, 1].map(|index| {
            let side = &self.sides[index];
            let free = functions[index].iter().filter(|&&function| side.is_free(function));
            Vec::from_iter(free.rev().map(|&function| (function, histogram(side, function))))
        });
        for (first, counts) in firsts.into_iter().rev() {
            let likeness = |others: &[u32; 64]| {
                let pairs = counts.iter().zip(others).map(|(&a, &b)| (u64::from(a.min(b)), u64::from(a.max(b))));
                let (common, all) = pairs.fold((0, 0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
                100 * common / all.max(1)
            };
            let rivals = seconds.iter().enumerate().skip(seconds.len().saturating_sub(MOST_RIVALS));
            if let Some((50.., index)) = rivals.map(|(index, (_, others))| (likeness(others), index)).max() {
                self.pair([first, seconds.remove(index).0]);
            }
        }
    }
}

fn name_key(side: &Side<'_>, inst: u32) -> Option<u64> {
    let name = side.module.name(side.module.inst(inst).result()?).filter(|name| !name.is_empty())?;
    Some(name.iter().fold(side.op(inst).0.into(), |hash, &byte| mix(hash, byte.into())))
}

/// A hash of a function's code, without regard to its own ids.
fn code_key(side: &Side<'_>, function: u32) -> Option<u64> {
    let is_call = |inst| side.op(inst) == Op::FunctionCall;
    let hashes = side.function(function).iter().map(|&inst| if is_call(inst) { 0 } else { side.hash(inst, |_| 0) });
    Some(hashes.fold(0, mix))
}

/// How many of a function's instructions fall in each of a few buckets.
fn histogram(side: &Side<'_>, function: u32) -> [u32; 64] {
    let mut counts = [0; 64];
    side.function(function).iter().for_each(|&inst| counts[(mix(side.shapes[inst as usize], 0) % 64) as usize] += 1);
    counts
}

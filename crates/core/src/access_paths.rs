//! Follows pointers forward from global variables through access chains, to the instructions that use them.
//!
//! A definition comes before its uses in a module, so one sweep over the functions finds every path. Pointers that
//! are passed to functions or chosen by `OpSelect` or `OpPhi` are not followed.

use crate::grammar::{Op, word};
use crate::{Id, Inst, Module};
use std::collections::BTreeMap;

/// How many indexes of a path are kept. Built-ins nest no deeper.
const KEPT_INDEXES: usize = 4;

/// A global variable, and the indexes that lead from it to one of its parts.
///
/// See the [example of `PathUse`](crate::PathUse).
#[derive(Clone, Copy, Debug)]
pub struct AccessPath {
    /// The variable.
    pub variable: Id,
    indexes: [Id; KEPT_INDEXES],
    depth: usize,
}

impl AccessPath {
    /// The outermost indexes, of which at most four are kept. There are none for the whole variable.
    pub fn indexes(&self) -> &[Id] {
        &self.indexes[..self.depth]
    }

    fn followed_by(mut self, indexes: impl Iterator<Item = Id>) -> Self {
        for index in indexes.take(KEPT_INDEXES - self.depth) {
            self.indexes[self.depth] = index;
            self.depth += 1;
        }
        self
    }
}

/// What an instruction does with an [`AccessPath`].
///
/// ```
/// # use spirvkit_core::PathUse;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let outputs: Vec<_> = module.entry_points()[0].interface(&module).collect();
/// let mut stores = 0;
/// let is_output = |id| outputs.contains(&id);
/// module.for_each_path_use(is_output, |_, _, used| stores += matches!(used, PathUse::Write(_)) as u32);
/// assert_eq!(stores, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathUse {
    /// An access chain makes the path, by adding the indexes from this position on.
    Index(usize),
    /// A load or a copy reads what it leads to.
    Read,
    /// A store writes this value there, or a copy writes there.
    Write(Option<Id>),
}

impl Module<'_> {
    /// Calls `visit`, in module order, with each access chain, load, store and copy of memory that leads back to a
    /// variable for which `is_tracked` holds.
    pub fn for_each_path_use<'m>(
        &'m self,
        is_tracked: impl Fn(Id) -> bool,
        mut visit: impl FnMut(Inst<'m>, &AccessPath, PathUse),
    ) {
        let mut paths = BTreeMap::new();
        let path_of = |paths: &BTreeMap<Id, AccessPath>, pointer: Id| match self.op_of(pointer) {
            Op::Variable if is_tracked(pointer) => {
                Some(AccessPath { variable: pointer, indexes: [Id::NONE; KEPT_INDEXES], depth: 0 })
            }
            Op::Variable => None,
            _ => paths.get(&pointer).copied(),
        };
        let is_access =
            |op: Op, _: &[u32; 4]| (Op::Load..=Op::InBoundsAccessChain).contains(&op) | (op == Op::CopyObject);
        for inst in self.instructions_where(self.code(), is_access) {
            let mut access = |pointer: Id, used: PathUse| {
                if let Some(path) = path_of(&paths, pointer) {
                    visit(inst, &path, used);
                }
            };
            match (inst.op(), inst.words_from(word::AFTER_OPCODE)) {
                (Op::Load, &[_, _, pointer, ..]) => access(Id(pointer), PathUse::Read),
                (Op::Store, &[pointer, value, ..]) => access(Id(pointer), PathUse::Write(Some(Id(value)))),
                (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ..]) => {
                    access(Id(source), PathUse::Read);
                    access(Id(target), PathUse::Write(None));
                }
                (_, &[_, result, base, ref indexes @ ..]) => {
                    let Some(outer) = path_of(&paths, Id(base)) else { continue };
                    let path = outer.followed_by(indexes.iter().map(|&index| Id(index)));
                    paths.insert(Id(result), path);
                    if !indexes.is_empty() {
                        visit(inst, &path, PathUse::Index(outer.depth));
                    }
                }
                _ => {}
            }
        }
    }

    /// The positions of the instructions from the first function to the end.
    #[inline]
    pub fn code(&self) -> std::ops::Range<u32> {
        let end = self.instruction_count();
        self.functions().first().map_or(end, |function| function.insts.start)..end
    }

    /// The instructions in functions that have one of these opcodes, in order. It costs almost nothing if there are
    /// none.
    #[inline]
    pub fn code_with<'m>(&'m self, ops: &'m [Op]) -> impl Iterator<Item = Inst<'m>> {
        let range = if ops.iter().any(|&op| self.has_op(op)) { self.code() } else { 0..0 };
        self.instructions_where(range, |op, _| ops.contains(&op))
    }
}

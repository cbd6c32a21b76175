//! The transforms of the IR. Each works on the function that a [`Context`] has open, and says whether it changed it.
//!
//! A transform takes the function in the canonical form of [`tidy`], with its [`Flow`] up to date, and leaves it so.

pub(crate) mod arguments;
pub(crate) mod branches;
pub(crate) mod budget;
pub(crate) mod calls;
mod close;
pub(crate) mod copies;
pub(crate) mod dead_branches;
pub(crate) mod dead_code;
pub(crate) mod dead_stores;
mod dissolve;
pub(crate) mod globals;
pub(crate) mod inline;
mod lanes;
pub(crate) mod loads;
pub(crate) mod merge_blocks;
pub(crate) mod negative_indices;
pub(crate) mod pointers;
pub(crate) mod privates;
pub(crate) mod promote;
pub(crate) mod propagate;
pub(crate) mod returns;
pub(crate) mod sampled_images;
pub(crate) mod simplify;
pub(crate) mod split;
pub(crate) mod structurise;
mod tidy;
mod trips;
pub(crate) mod unroll;
pub(crate) mod vectorise;

pub(crate) use tidy::tidy;

use crate::ir::{BlockId, Flow, Function, Ir, Table, Value};

/// How deeply constructs may nest, by the specification's universal limits.
pub(crate) const MOST_DEPTH: u32 = 1023;

/// The IR, with one function taken out of it to be worked on.
#[derive(Debug)]
pub(crate) struct Context<'m> {
    pub ir: Ir<'m>,
    pub function: Function,
    pub flow: Flow,
    pub scratch: Scratch,
}

/// Working memory that one transform after another uses.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// Whether phis of resources are welcome, since they may fold away before the module has to be valid.
    pub is_legalising: bool,
    pub expansion: budget::Expansion,
    homes: Table<BlockId>,
    numbers: Table<u32>,
    values: Table<Value>,
    standings: Table<vectorise::Standing>,
    numbering: simplify::Numbering,
}

impl<'m> Context<'m> {
    pub(crate) fn new(ir: Ir<'m>) -> Self {
        Self { ir, function: Function::default(), flow: Flow::default(), scratch: Scratch::default() }
    }

    /// Takes the function at `index` out of the IR, and brings it into canonical form. Returns whether that has
    /// removed anything.
    pub(crate) fn open(&mut self, index: usize) -> bool {
        let extent =
            |function: &Function| function.blocks.iter().map(|it| 1 + it.phis.len() + it.body.len()).sum::<usize>();
        self.function = std::mem::take(&mut self.ir.functions[index]);
        let before = extent(&self.function);
        tidy(self);
        extent(&self.function) < before
    }

    /// Puts the open function back at `index`.
    pub(crate) fn close(&mut self, index: usize) {
        self.ir.functions[index] = std::mem::take(&mut self.function);
    }
}

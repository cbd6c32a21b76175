//! The table from opcodes to the checks for them, gathered from the topics at compile time.

use super::id_traits::IdTraits;
use crate::prelude::*;
use crate::topics;
use spirvkit_core::Placement;
use std::num::NonZeroU16;

pub(crate) type InstCheck = fn(&Context, Inst) -> Check;

/// The rules of one area of the specification.
pub(crate) struct Topic {
    /// The `RULES` of each of its files.
    pub rules: &'static [&'static [&'static Rule]],
    /// Runs before the first instruction.
    pub start: Option<fn(&Context)>,
    /// The checks of single instructions, and the opcodes that each is for.
    pub checks: &'static [(&'static [Op], InstCheck)],
    /// Runs after the last instruction, if functions and blocks are well formed. It must skip what is poisoned.
    pub finish: Option<fn(&Context)>,
}

impl Topic {
    pub(crate) const EMPTY: Self = Self { rules: &[], start: None, checks: &[], finish: None };
}

/// All that the engine needs to know about one opcode.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// In the order of the topics; the first that fails ends the instruction's checks.
    pub checks: [Option<CheckId>; MOST_CHECKS],
    pub placement: Placement,
    pub ids: IdTraits,
}

/// A position in [`CHECKS`]. Rows hold these, since a table of pointers has to be relocated each time a process starts.
#[derive(Clone, Copy)]
pub(super) struct CheckId(NonZeroU16);

impl CheckId {
    #[inline]
    pub(super) fn function(self) -> InstCheck {
        CHECKS[usize::from(self.0.get()) - 1]
    }
}

/// Runs `$body` in a constant for each check of each topic, with its position among them all and its opcodes.
/// The result is their count.
macro_rules! for_each_check {
    (|$position:ident, $ops:pat_param, $check:pat_param| $body:expr) => {{
        let (mut topics, mut $position) = (topics::ALL, 0);
        while let [topic, rest @ ..] = topics {
            let mut checks = topic.checks;
            while let &[($ops, $check), ref rest @ ..] = checks {
                $body;
                $position += 1;
                checks = rest;
            }
            topics = rest;
        }
        $position
    }};
}

const CHECK_COUNT: usize = for_each_check!(|position, _, _| {});

static CHECKS: [InstCheck; CHECK_COUNT] = {
    let mut all: [InstCheck; CHECK_COUNT] = [|_, _| Ok(()); CHECK_COUNT];
    for_each_check!(|position, _, check| all[position] = check);
    all
};

const MOST_CHECKS: usize = 3;
/// Rows below this are indexed by opcode. The sparse opcodes of extensions follow, in the grammar's order.
const DENSE: usize = Op::DENSE_LIMIT;
const ROW_COUNT: usize = DENSE + Op::table().entries().len() - FIRST_SPARSE;
const FIRST_SPARSE: usize = {
    let mut index = 0;
    while (Op::table().entries()[index].value() as usize) < DENSE {
        index += 1;
    }
    index
};

#[inline]
const fn slot(op: Op) -> usize {
    if (op.0 as usize) < DENSE {
        return op.0 as usize;
    }
    match Op::table().id_by_value(op.0) {
        Some(id) => DENSE + id.index() - FIRST_SPARSE,
        None => 0,
    }
}

static ROWS: [Row; ROW_COUNT] = {
    let mut rows = [Row::new(Op::Nop); ROW_COUNT];
    let mut entries = Op::table().entries();
    while let [entry, rest @ ..] = entries {
        rows[slot(Op(entry.value()))] = Row::new(Op(entry.value()));
        entries = rest;
    }
    for_each_check!(|position, mut ops, _| {
        while let [op, rest @ ..] = ops {
            rows[slot(*op)].add(CheckId(NonZeroU16::new(position + 1).expect("one was added")));
            ops = rest;
        }
    });
    rows
};

impl Row {
    #[inline]
    pub(super) fn of(op: Op) -> &'static Self {
        &ROWS[slot(op)]
    }

    const fn new(op: Op) -> Self {
        Self { checks: [None; MOST_CHECKS], placement: Placement::of(op), ids: IdTraits::of(op) }
    }

    const fn add(&mut self, check: CheckId) {
        let mut free = 0;
        while self.checks[free].is_some() {
            free += 1;
            assert!(free < MOST_CHECKS, "an opcode has more checks than its row holds");
        }
        self.checks[free] = Some(check);
    }
}

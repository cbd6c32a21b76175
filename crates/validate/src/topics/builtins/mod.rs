//! Built-in variables and members. Vulkan judges some of their rules where they are declared, and the rest only for
//! the stages whose functions use them.

mod declarations;
mod mesh;
mod table;
mod uses;

pub(super) use uses::{TypeUses, type_use};

use crate::engine::subject;
use crate::prelude::*;
use spirvkit_core::Footprints;
use std::fmt;
use table::Row;

pub(super) const TOPIC: Topic =
    Topic { rules: &[declarations::RULES, uses::RULES, mesh::RULES], finish: Some(check), ..Topic::EMPTY };

/// A variable, constant or member that is decorated as a built-in. It prints as the built-in's name.
struct Site<'m> {
    row: &'static Row,
    /// The variable, the constant or the struct.
    target: Id,
    member: Option<u32>,
    /// The position of the decoration.
    decoration: u32,
    /// The type of the value, with any array level that the variable gives it.
    ty: &'m Type,
    /// The stages for which it has been checked as a plain value, as an input, and as an output.
    checked: [Stages; 3],
    is_reported: bool,
}

impl Site<'_> {
    /// Runs `check`, unless a fault has been found already.
    fn judge(&mut self, cx: &Context, check: impl FnOnce(&Self) -> Check) {
        if !self.is_reported
            && let Err(fault) = check(self)
        {
            cx.report(fault.related(cx.inst(self.decoration), format_args!("decorated {self} here")));
            self.is_reported = true;
        }
    }

    fn subject(&self) -> String {
        subject(self.target, self.member)
    }
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.row.built_in)
    }
}

/// A module's built-ins, sorted by target.
struct Sites<'m> {
    all: Vec<Site<'m>>,
    footprints: Footprints<'m>,
}

impl<'m> Sites<'m> {
    fn on(&mut self, target: Id) -> &mut [Site<'m>] {
        let start = self.all.partition_point(|site| site.target < target);
        let end = self.all.partition_point(|site| site.target <= target);
        &mut self.all[start..end]
    }

    /// The type that `pointer` points to, without array levels: a block, if it has built-in members.
    fn block_behind(&self, cx: &Context<'m>, pointer: &Type) -> Id {
        self.footprints.innermost(cx.module.ty(pointer.element)).id
    }
}

fn check(cx: &Context) {
    let mut sites = Sites { all: Vec::new(), footprints: Footprints::new(cx.module) };
    for on in cx.all_decorations().into_iter().filter(|on| on.kind == Decoration::BuiltIn) {
        if cx.is_poisoned(on.target) {
            continue;
        }
        if cx.is_vulkan() {
            sites.all.extend(declarations::declare(cx, on));
        } else if BuiltIn(on.value) == BuiltIn::WorkgroupSize {
            cx.passes(declarations::workgroup_size(cx, on.target));
        }
    }
    if !sites.all.is_empty() {
        declarations::check_blocks(cx, &mut sites);
        uses::check(cx, &mut sites);
        mesh::check_interfaces(cx, &mut sites);
    }
}

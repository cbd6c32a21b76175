//! Built-in variables and members. A table gives each its stages, storage classes and type, and each
//! decoration becomes a [`Site`]. Passes then judge the sites where they are declared, used, listed and accessed. A
//! site gets at most one fault.

mod accesses;
mod declarations;
mod listed;
mod mesh;
mod table;
mod uses;
mod vendors;

pub(super) use uses::{TypeUses, type_use};

use crate::engine::subject;
use crate::prelude::*;
use spirvkit_core::{AccessPath, Footprints};
use std::fmt;
use table::{Column, Row};

pub(super) const TOPIC: Topic = Topic {
    rules: &[declarations::RULES, uses::RULES, mesh::RULES, listed::RULES, accesses::RULES],
    finish: Some(check),
    ..Topic::EMPTY
};

/// A variable, constant or member that is decorated as a built-in. It prints as the built-in's name.
struct Site<'m> {
    row: &'static Row,
    /// Whether `spirv-val` has no rules for the built-in.
    is_vendors: bool,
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

    /// `rule`, or for a built-in that `spirv-val` does not know, the strict rule that stands in for it.
    fn rule(&self, rule: &'static Rule) -> &'static Rule {
        if self.is_vendors { &declarations::VENDOR } else { rule }
    }

    /// Whether the variable or the member has `decoration`.
    fn has(&self, cx: &Context, decoration: Decoration) -> bool {
        let own = self.member.map_or(cx.decorations(self.target), |member| cx.member_decorations(self.target, member));
        own.has(decoration)
    }

    /// Whether it is a variable with an element of the built-in's type for each vertex or primitive. Among members,
    /// only the viewport masks of a mesh shader have such a level, which is for the views.
    fn is_arrayed(&self, cx: &Context) -> bool {
        let can_be = self.member.is_none() || self.row.built_in == BuiltIn::ViewportMaskPerViewNV;
        can_be && self.ty.op == Op::TypeArray && self.row.shape.admits(cx, cx.ty(self.ty.element))
    }

    #[cold]
    fn wrong_type(&self, cx: &Context, rule: &'static Rule, column: Column, needed: impl fmt::Display) -> Fault {
        let (subject, ty) = (self.subject(), self.ty);
        let found = match ty.op {
            Op::Nop => "has no typed pointer".to_owned(),
            Op::TypeArray if ty.count > 0 => format!("is an array of {}, each {}", ty.count, cx.ty(ty.element)),
            _ => format!("is {ty}"),
        };
        fault!(rule, cx.def(self.target), vuid self.row.vuid(column), "{self} must be {needed}, but {subject} {found}")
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

    /// The built-in that `variable` is, or those of its block.
    fn of_variable(&mut self, cx: &Context<'m>, variable: Id) -> &mut [Site<'m>] {
        let block = self.block_behind(cx, cx.type_of(variable));
        let sites = self.on(if cx.op_of(block) == Op::TypeStruct { block } else { variable });
        // Any more than there are built-ins include a repeat, which is reported as such.
        let count = sites.len().min(BuiltIn::table().entries().len());
        &mut sites[..count]
    }

    /// The built-in that `path` leads to or into, and the position in the path of the first index into its own type.
    fn at(&mut self, cx: &Context<'m>, path: &AccessPath) -> Option<(&mut Site<'m>, usize)> {
        let array_levels = usize::from(cx.ty(cx.type_of(path.variable).element).is_array());
        let member = path.indexes().get(array_levels).and_then(|&index| cx.constant_u32(index));
        let site = self
            .of_variable(cx, path.variable)
            .iter_mut()
            .find(|site| site.member.is_none() || site.member == member)?;
        let first_index = if site.member.is_some() { array_levels + 1 } else { site.is_arrayed(cx).into() };
        Some((site, first_index))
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
        listed::check(cx, &mut sites);
    }
    if cx.is_vulkan() {
        accesses::check(cx, &mut sites);
    }
    accesses::check_capabilities(cx);
}

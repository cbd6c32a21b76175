//! Debug information as metadata: each instruction's line and scope, and the instructions that follow variables.

use super::{Block, Class, Ir, Value, Values};
use hashbrown::HashMap;
use spirvkit_core::grammar::ext::shader_debug_info::Op as Debug;
use spirvkit_core::grammar::{ExtSet, Op};

/// The longest chain of inlined calls that is copied to add a call. A longer one is shared, without that call.
const MOST_INLINED_LEVELS: usize = 64;

/// How many debug instructions inlining and unrolling may copy: so many for each instruction of the input, and a fixed
/// number more.
const COPIES_PER_INSTRUCTION: usize = 4;
const COPY_ALLOWANCE: usize = 500_000;

/// Where in the source program an instruction comes from. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location(u32);

/// The instructions that state a [`Location`]. They are in no block; the writer repeats them wherever it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    /// An `OpLine`.
    pub line: Value,
    /// A `DebugLine`.
    pub debug_line: Value,
    /// A `DebugScope`.
    pub scope: Value,
}

impl Position {
    pub(crate) fn instructions(self) -> [Value; 3] {
        [self.line, self.debug_line, self.scope]
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Locations(Vec<Position>);

/// A call that is being inlined, with the scopes that have been made for it.
#[derive(Debug)]
pub(crate) struct CallSite {
    call: Position,
    /// The copies of the callee's `DebugScope` and `DebugInlinedAt` instructions. [`Value::NONE`] maps to the call's own.
    copies: HashMap<Value, Value>,
    /// The last location that was moved and what it became, since neighbours mostly share one.
    last: (Location, Location),
}

impl Ir<'_> {
    pub(crate) fn position(&self, location: Location) -> Position {
        location.0.checked_sub(1).map_or_else(Position::default, |index| self.locations.0[index as usize])
    }

    pub(super) fn location_of(&mut self, position: Position) -> Location {
        if position == Position::default() {
            return Location::default();
        }
        if self.locations.0.last() != Some(&position) {
            self.locations.0.push(position);
        }
        Location(self.locations.0.len() as u32)
    }

    /// The set of `inst`, if it is an extended instruction other than GLSL's.
    pub(crate) fn extended_set(&self, inst: Value) -> Option<ExtSet> {
        if self.op(inst).is_extended() { self.module.ext_set(self[self.first_arg(inst)].origin) } else { None }
    }

    /// Which debug instruction `inst` is. The sets that describe the source number their shared instructions alike.
    pub(crate) fn debug_op(&self, inst: Value) -> Option<Debug> {
        self.extended_set(inst).filter(|set| set.is_debug_info()).and(self.literals(inst).first()).map(|&op| Debug(op))
    }

    /// An instruction of the same set as `model`. Its `literals` come before its `args`.
    fn add_debug(&mut self, model: Value, op: Debug, literals: &[u32], args: &[Value]) -> Value {
        let args: Values = std::iter::once(self.first_arg(model)).chain(args.iter().copied()).collect();
        let numbers: super::Literals = std::iter::once(op.0).chain(literals.iter().copied()).collect();
        let inst = self.add(Op::ExtInst, self[model].ty, &args, &numbers);
        self[inst].early_literals = ((1 << numbers.len()) - 1) << 1;
        inst
    }

    /// A `DebugInfoNone` of the same set as `model`, which the caller places among the globals.
    pub(crate) fn new_debug_none(&mut self, model: Value) -> Value {
        self.add_debug(model, Debug::DebugInfoNone, &[], &[])
    }

    /// The variable or value that `inst` describes, if it is a `DebugDeclare` or a `DebugValue`.
    #[inline]
    pub(crate) fn described(&self, inst: Value) -> Option<Value> {
        match *self.args(inst) {
            [_set, _source_variable, described, _expression, ..] if self[inst].class == Class::Debug => Some(described),
            _ => None,
        }
    }

    pub(crate) fn is_declare(&self, inst: Value) -> bool {
        self.debug_op(inst) == Some(Debug::DebugDeclare)
    }

    /// Mends each `DebugDeclare` whose variable or parameter has been replaced by something that it may not name, as
    /// inlining does. One of a value becomes a `DebugValue`, and one of a pointer goes.
    pub(crate) fn mend_declares(&mut self) {
        if !self.traits.has_debug_info {
            return;
        }
        let mut functions = std::mem::take(&mut self.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.body.retain(|&inst| {
                let described = self.described(inst).filter(|_| self.is_declare(inst));
                let can_be_declared = |it: Value| matches!(self[it].class, Class::Variable | Class::Parameter);
                // Some front ends declare `DebugInfoNone`, which is an extended instruction.
                let stale = described.filter(|&it| !can_be_declared(it) && self.debug_op(it).is_none());
                let Some(value) = stale else { return true };
                self.literals_mut(inst)[0] = Debug::DebugValue.0;
                self.type_of(value).storage.is_none()
            });
        }
        self.functions = functions;
    }

    /// Counts the debug instructions of `blocks`, which are about to be copied, or removes them if they are too many.
    ///
    /// The budgets for inlining and unrolling do not count them, since they must not change the code.
    pub(super) fn limit_debug_copies(&mut self, blocks: &mut [Block]) {
        let nodes = blocks.iter().flat_map(|block| &block.body).map(|&inst| &self[inst]);
        let size: usize = nodes.filter(|node| node.class == Class::Debug).map(|node| node.size()).sum();
        let most = COPY_ALLOWANCE + COPIES_PER_INSTRUCTION * self.module.instruction_count() as usize;
        if self.debug_copies + size <= most {
            self.debug_copies += size;
        } else {
            blocks.iter_mut().for_each(|block| block.body.retain(|&inst| self[inst].class != Class::Debug));
        }
    }

    pub(crate) fn set_described(&mut self, inst: Value, value: Value) {
        if let [_set, _source_variable, described, ..] = self.args_mut(inst) {
            *described = value;
        }
    }

    /// A `DebugDeclare` for the part at `indices` of what `declare` is about, which is now in `variable`.
    pub(crate) fn declare_part(&mut self, declare: Value, variable: Value, indices: &[u32]) -> Value {
        let mut args = Values::from_slice(self.args(declare));
        args.extend(indices.iter().map(|&index| self.uint_constant(index)));
        let part = self.duplicate(declare);
        self.set_args(part, &args);
        self.set_described(part, variable);
        part
    }

    /// Whether `inst` is a `DebugDeclare` of a part, in a set that cannot say that.
    pub(super) fn is_unwritable_declare(&self, inst: Value) -> bool {
        let without_indices = 4;
        self.args(inst).len() > without_indices
            && self.is_declare(inst)
            && self.extended_set(inst) != Some(ExtSet::ShaderDebugInfo)
    }

    /// A `DebugValue` which says that the source variable of `declare` holds `value` from the line of `source` on.
    pub(crate) fn debug_value(&mut self, declare: Value, value: Value, source: Value) -> Value {
        let inst = self.duplicate(declare);
        self.literals_mut(inst)[0] = Debug::DebugValue.0;
        self.set_described(inst, value);
        let scope = self.position(self[declare].location).scope;
        let position = self.position(self[source].location);
        self[inst].location = if position.scope == scope {
            self[source].location
        } else {
            self.location_of(Position { scope, ..position })
        };
        inst
    }

    /// For each global variable that debug information describes, its `DebugGlobalVariable`.
    pub(crate) fn described_globals(&self) -> HashMap<Value, Value> {
        let descriptions =
            self.globals.iter().filter(|&&global| self.debug_op(global) == Some(Debug::DebugGlobalVariable));
        let variable =
            |description| self.args(description).iter().copied().find(|&arg| self[arg].class == Class::Variable);
        descriptions.filter_map(|&description| Some((variable(description)?, description))).collect()
    }

    /// A `DebugDeclare` that shows `local` as the source's global variable which `description` describes, in the
    /// scope of `source`. There is none if that has no scope, or is in one of the older sets.
    pub(crate) fn declare_as_local(&mut self, description: Value, local: Value, source: Value) -> Option<Value> {
        let scope = *self.args(self.position(self[source].location).scope).get(1)?;
        let &[_set, name, ty, file, line, column, _parent, _linkage_name, _variable, flags, ..] =
            self.args(description)
        else {
            return None;
        };
        let variable =
            self.add_debug(description, Debug::DebugLocalVariable, &[], &[name, ty, file, line, column, scope, flags]);
        let expression = self.add_debug(description, Debug::DebugExpression, &[], &[]);
        self.globals.extend([variable, expression]);
        let declare = self.add_debug(description, Debug::DebugDeclare, &[], &[variable, local, expression]);
        self[declare].class = Class::Debug;
        self[declare].location = self[source].location;
        Some(declare)
    }

    /// The site of `call`, if it has a scope.
    pub(crate) fn call_site(&self, call: Value) -> Option<CallSite> {
        let call = self.position(self[call].location);
        call.scope.some().map(|_| CallSite { call, copies: HashMap::new(), last: Default::default() })
    }

    /// Gives `inst`, which has been inlined at `site`, a scope that says so.
    pub(crate) fn move_to_call_site(&mut self, inst: Value, site: &mut CallSite) {
        let location = self[inst].location;
        let position = self.position(location);
        if position.scope == Value::NONE {
            return;
        }
        if site.last.0 != location {
            let scope = self.inlined_scope(position.scope, site);
            site.last = (location, self.location_of(Position { scope, ..position }));
        }
        self[inst].location = site.last.1;
    }

    fn inlined_scope(&mut self, scope: Value, site: &mut CallSite) -> Value {
        if let Some(&copy) = site.copies.get(&scope) {
            return copy;
        }
        let &[_set, lexical_scope, ref inlined_at @ ..] = self.args(scope) else { return scope };
        let inlined_at = self.extend_inlining(inlined_at.first().copied(), site);
        let copy = self.add_debug(scope, Debug::DebugScope, &[], &[lexical_scope, inlined_at]);
        site.copies.insert(scope, copy);
        copy
    }

    /// A copy of the chain of `DebugInlinedAt` from `innermost` outwards, with the call of `site` at its outer end.
    fn extend_inlining(&mut self, innermost: Option<Value>, site: &mut CallSite) -> Value {
        let mut uncopied = Values::new();
        let mut link = innermost.unwrap_or_default();
        while link != Value::NONE && !site.copies.contains_key(&link) {
            if uncopied.len() == MOST_INLINED_LEVELS {
                return uncopied[0];
            }
            uncopied.push(link);
            link = self.args(link).get(self.args_before_outer_call(link)).copied().unwrap_or_default();
        }
        let mut outer = site.copies.get(&link).copied().unwrap_or_else(|| self.inlined_at_call(site));
        for &link in uncopied.iter().rev() {
            let own = self.args(link).iter().take(self.args_before_outer_call(link));
            let args: Values = own.copied().chain([outer]).collect();
            outer = self.duplicate(link);
            self.set_args(outer, &args);
            self.globals.push(outer);
            site.copies.insert(link, outer);
        }
        outer
    }

    /// A `DebugInlinedAt` has its set, its line and its scope first. In the older sets the line is a literal.
    fn args_before_outer_call(&self, inlined_at: Value) -> usize {
        if self.extended_set(inlined_at) == Some(ExtSet::ShaderDebugInfo) { 3 } else { 2 }
    }

    /// The `DebugInlinedAt` that describes the call of `site` itself.
    fn inlined_at_call(&mut self, site: &mut CallSite) -> Value {
        let Position { line, debug_line, scope } = site.call;
        let line_number = self.literals(line).first().copied().unwrap_or(0);
        let mut args = Values::from_slice(&self.args(scope)[1..]);
        let inlined_at = if self.extended_set(scope) == Some(ExtSet::ShaderDebugInfo) {
            let first_line = match *self.args(debug_line) {
                [_set, _source, first_line, ..] => first_line,
                _ => self.uint_constant(line_number),
            };
            args.insert(0, first_line);
            self.add_debug(scope, Debug::DebugInlinedAt, &[], &args)
        } else {
            self.add_debug(scope, Debug::DebugInlinedAt, &[line_number], &args)
        };
        self.globals.push(inlined_at);
        site.copies.insert(Value::NONE, inlined_at);
        inlined_at
    }
}

//! Removes the types, constants and global variables that nothing needs, and finds the variables that nothing reads.
//!
//! Debug information keeps no variable or function alive: where it names one that is gone, it says `DebugInfoNone`.

use super::calls::is_seen_outside;
use crate::Preserve;
use crate::ir::{Class, Flags, Ir, Location, Value};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::{BuiltIn, Decoration, Op, StorageClass, word};
use spirvkit_core::{Decorated, Id};

/// Which of the input's own declarations may go. Those that a transform has added always may.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sweep {
    Nothing,
    Constants,
    /// All that do nothing unless they are used.
    All(Preserve),
}

impl Sweep {
    /// Whether this sweep is sure to leave nothing for `other` to remove.
    pub(crate) fn includes(self, other: Self) -> bool {
        matches!((self, other), (Self::All(preserve), Self::Constants) if !preserve.spec_constants)
    }
}

struct Marker<'a> {
    ir: &'a Ir<'a>,
    is_live: Vec<bool>,
    pending: Vec<Value>,
    last_location: Location,
}

/// Removes the unused declarations that `sweep` allows, and returns whether there were any.
pub(crate) fn remove_unused_globals(ir: &mut Ir<'_>, sweep: Sweep) -> bool {
    let mut marker =
        Marker { ir, is_live: vec![false; ir.value_count()], pending: Vec::new(), last_location: Location::default() };
    marker.mark_roots(sweep);
    marker.propagate();
    let is_live = marker.is_live;

    let mut has_changed = false;
    for position in 0..ir.globals.len() {
        let global = ir.globals[position];
        let subject = if ir.op(global) == Op::TypeForwardPointer { ir.first_arg(global) } else { global };
        if !is_live[subject.index()] {
            ir[global].flags |= Flags::REMOVED;
            has_changed = true;
        }
    }
    ir.forget_removed_globals();
    forget_in_debug_info(ir, &is_live);
    if let Sweep::All(_) = sweep {
        let declared = ir
            .preamble()
            .filter(|inst| matches!(inst.op(), Op::String | Op::ExtInstImport))
            .map(|inst| inst.id(word::RESULT_WITHOUT_TYPE));
        let named_by_sources: HashSet<Id> =
            ir.preamble().filter(|inst| inst.op() == Op::Source).map(|inst| inst.id(word::Source::FILE)).collect();
        let is_used = |id: &Id| {
            ir.value_of(*id).some().is_some_and(|it| is_live.get(it.index()) != Some(&false))
                || named_by_sources.contains(id)
        };
        let mut dropped: Vec<Id> = declared.filter(|id| !is_used(id)).collect();
        dropped.sort_unstable();
        ir.dropped = dropped;
    }
    has_changed
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.is_live[value.index()], true) && !self.ir[value].class.is_in_code() {
            self.pending.push(value);
        }
    }

    fn mark_roots(&mut self, sweep: Sweep) {
        let ir = self.ir;
        for function in ir.functions.iter().filter(|function| function.header != Value::NONE) {
            let mut mark_local = |inst: Value| {
                self.is_live[inst.index()] = true;
                self.mark_needs(inst);
            };
            std::iter::once(&function.header).chain(&function.parameters).for_each(|&inst| mark_local(inst));
            function.for_each_instruction(mark_local);
        }
        let mut always_running = AlwaysRunning::default();
        for &global in &ir.globals {
            always_running.note(ir, global);
            if is_root(ir, global, sweep, &always_running) {
                self.mark(global);
            }
        }
        ir.epilogue.iter().for_each(|&inst| self.mark(inst));
        ir.declared.iter().filter(|_| matches!(sweep, Sweep::Nothing)).for_each(|&constant| self.mark(constant));
        let keeps_interface = !matches!(sweep, Sweep::All(preserve) if !preserve.interface);
        for inst in ir.preamble() {
            let is_need = match inst.op() {
                Op::EntryPoint => keeps_interface,
                Op::ExecutionModeId
                | Op::ConditionalEntryPointINTEL
                | Op::ConditionalCapabilityINTEL
                | Op::ConditionalExtensionINTEL => true,
                Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL => true,
                _ => false,
            };
            if is_need {
                ir.module.for_each_use(inst, |_, id| self.mark(ir.value_of(id)));
            }
        }
    }

    /// Marks what `inst` cannot be written without.
    fn mark_needs(&mut self, inst: Value) {
        let ir = self.ir;
        let node = &ir[inst];
        self.mark(node.ty);
        let is_debug = node.class == Class::Debug || node.class == Class::Effect && ir.debug_op(inst).is_some();
        ir.args(inst).iter().filter(|&&arg| !is_debug || !is_only_described(ir, arg)).for_each(|&arg| self.mark(arg));
        ir.implied_import(inst).into_iter().for_each(|set| self.mark(set));
        if std::mem::replace(&mut self.last_location, node.location) != node.location {
            ir.position(node.location).instructions().into_iter().for_each(|it| self.mark_stated(it));
        }
        if node.flags.contains(Flags::DECORATED) || node.class == Class::Type {
            for decorated in ir.module.decorations_with_members(node.origin) {
                let decoration = ir.module.inst(decorated.inst);
                if matches!(decoration.op(), Op::DecorateId | Op::MemberDecorateIdEXT) {
                    ir.module.for_each_use(decoration, |word, id| {
                        if word > 1 {
                            self.mark(ir.value_of(id));
                        }
                    });
                }
            }
        }
    }

    /// Marks the operands of an instruction that states a location.
    fn mark_stated(&mut self, inst: Value) {
        if !std::mem::replace(&mut self.is_live[inst.index()], true) {
            self.mark(self.ir[inst].ty);
            self.ir.args(inst).iter().for_each(|&arg| self.mark(arg));
        }
    }

    fn propagate(&mut self) {
        while let Some(global) = self.pending.pop() {
            self.mark_needs(global);
        }
    }
}

/// Whether debug information can do without `value`.
fn is_only_described(ir: &Ir<'_>, value: Value) -> bool {
    let class = ir[value].class;
    class == Class::Variable || class.is_in_code() || ir.op(value) == Op::Function
}

/// The types and variables whose mere declaration as an input changes how often the shader runs, or what it passes on.
#[derive(Default)]
struct AlwaysRunning(HashSet<Value>);

impl AlwaysRunning {
    fn note(&mut self, ir: &Ir<'_>, global: Value) {
        let changes_invocations = |decorated: &Decorated| match decorated.kind {
            Decoration::BuiltIn => matches!(BuiltIn(decorated.value), BuiltIn::SampleId | BuiltIn::SamplePosition),
            kind => matches!(kind, Decoration::Sample | Decoration::PassthroughNV),
        };
        let is_decorated =
            || ir.module.decorations_with_members(ir[global].origin).into_iter().any(changes_invocations);
        let has_such_part =
            || !self.0.is_empty() && ir.args(global).iter().chain([&ir[global].ty]).any(|part| self.0.contains(part));
        if matches!(ir[global].class, Class::Type | Class::Variable) && (is_decorated() || has_such_part()) {
            self.0.insert(global);
        }
    }
}

/// Whether `variable` is an output of empty structs that has no location. HLSL front ends make one for an entry point
/// that returns an empty struct. It passes nothing on, and Vulkan does not allow it.
fn is_empty_output(ir: &Ir<'_>, variable: Value) -> bool {
    if ir.type_of(variable).storage != Some(StorageClass::Output) {
        return false;
    }
    let mut ty = ir.pointee(variable);
    while ir.op(ty) == Op::TypeArray {
        ty = ir.first_arg(ty);
    }
    ir.op(ty) == Op::TypeStruct && ir.args(ty).is_empty() && !ir.decorations(variable).has(Decoration::Location)
}

fn is_root(ir: &Ir<'_>, global: Value, sweep: Sweep, always_running: &AlwaysRunning) -> bool {
    let (op, node) = (ir.op(global), &ir[global]);
    if op == Op::TypeForwardPointer || node.flags.contains(Flags::NEW) {
        return false;
    }
    let has = |kind| ir.decorations(global).has(kind);
    match sweep {
        _ if ir.traits.has_unknown_declarations || is_seen_outside(ir, global) => true,
        Sweep::Nothing => true,
        Sweep::Constants => !op.is_constant(),
        Sweep::All(preserve) if op.is_variable() => {
            use StorageClass as S;
            match ir.type_of(global).storage.unwrap_or_default() {
                _ if preserve.bindings && (has(Decoration::DescriptorSet) || has(Decoration::Binding)) => true,
                S::Input => always_running.0.contains(&global),
                S::Private
                | S::Workgroup
                | S::UniformConstant
                | S::Uniform
                | S::StorageBuffer
                | S::PushConstant
                | S::AtomicCounter => false,
                // Outputs, ray payloads and the like are matched up by their locations.
                _ => !is_empty_output(ir, global),
            }
        }
        Sweep::All(preserve) if op.is_constant_or_undef() => preserve.spec_constants && has(Decoration::SpecId),
        Sweep::All(_) => !op.is_type(),
    }
}

/// Makes global debug information say `DebugInfoNone` for what is gone, and drops that in functions.
fn forget_in_debug_info(ir: &mut Ir<'_>, is_live: &[bool]) {
    if !ir.traits.has_debug_info {
        return;
    }
    let is_gone = |value: &Value| is_live.get(value.index()) == Some(&false);
    let mut functions = std::mem::take(&mut ir.functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.body.retain(|&inst| ir[inst].class != Class::Debug || !ir.args(inst).iter().any(is_gone));
    }
    ir.functions = functions;
    let mut none_by_set = HashMap::new();
    for global in std::mem::take(&mut ir.globals) {
        for position in (0..ir.args(global).len()).filter(|_| ir.debug_op(global).is_some()).collect::<Vec<_>>() {
            if is_gone(&ir.args(global)[position]) {
                let none = *none_by_set.entry(ir.first_arg(global)).or_insert_with(|| {
                    let none = ir.new_debug_none(global);
                    ir.globals.push(none);
                    none
                });
                ir.args_mut(global)[position] = none;
            }
        }
        ir.globals.push(global);
    }
}

/// The variables that no other stage or host can see, and that are stored to, but never read or passed on.
pub(crate) fn unread_variables(ir: &Ir<'_>) -> HashSet<Value> {
    let is_hidden = |&global: &Value| {
        let storage = ir.type_of(global).storage;
        ir[global].class == Class::Variable
            && (storage == Some(StorageClass::Private)
                || storage == Some(StorageClass::Workgroup) && !ir.traits.workgroups_alias
                || is_empty_output(ir, global))
            && !ir[global].flags.contains(Flags::FIXED)
    };
    let mut unread: HashSet<Value> = ir.globals.iter().copied().filter(is_hidden).collect();
    if unread.is_empty() {
        return unread;
    }
    let mut stored = HashSet::new();
    let mut note = |inst: Value| {
        for (position, &arg) in ir.args(inst).iter().enumerate().filter(|&(_, &arg)| ir.type_of(arg).storage.is_some())
        {
            if position == 0 && ir.plain_store_target(inst).is_some() {
                stored.insert(ir.root(arg));
            } else if ir.debug_op(inst).is_none() && ir.root(inst) != ir.root(arg) {
                unread.remove(&ir.root(arg));
            }
        }
    };
    ir.functions.iter().for_each(|function| function.for_each_instruction(&mut note));
    ir.globals.iter().chain(&ir.epilogue).for_each(|&global| note(global));
    unread.retain(|variable| stored.contains(variable));
    unread
}

//! The call graph: which functions are needed, how often each is called, and an order with callees first.

use crate::ir::{Class, Function, Ir, Value};
use spirvkit_core::grammar::{Decoration, LinkageType, Op};

/// What the call graph knows of one function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// How many calls to it there are in needed functions.
    pub sites: usize,
    /// Whether it is known by more than calls: as an entry point, an export or an operand. It keeps its signature.
    pub is_root: bool,
    pub is_entry_point: bool,
    /// Whether a cycle of calls closes at it.
    pub is_recursive: bool,
}

impl Usage {
    /// Whether it is an entry point that nothing calls, so that it runs once for each invocation.
    pub(crate) fn is_only_entered(&self) -> bool {
        self.is_entry_point && self.sites == 0
    }
}

/// The calls between the functions of a module, which are given by their positions.
#[derive(Debug, Default)]
pub(crate) struct CallGraph {
    pub usages: Vec<Usage>,
    /// The needed functions, each after those that it calls.
    pub bottom_up: Vec<usize>,
}

/// Whether a decoration gives `value` a meaning outside the module, although nothing in it may use it.
pub(super) fn is_seen_outside(ir: &Ir<'_>, value: Value) -> bool {
    ir.decorations(value).into_iter().any(|decorated| match decorated.kind {
        Decoration::LinkageAttributes => decorated.parameters(ir.module).last() != Some(&LinkageType::Import.0),
        Decoration::BuiltIn => decorated.value == spirvkit_core::grammar::BuiltIn::WorkgroupSize.0,
        Decoration::ReferencedIndirectlyINTEL | Decoration::HostAccessINTEL => true,
        _ => false,
    })
}

impl CallGraph {
    pub(crate) fn new(ir: &Ir<'_>) -> Self {
        let mut graph = Self { usages: vec![Usage::default(); ir.functions.len()], bottom_up: Vec::new() };
        graph.find_roots(ir);
        // A depth-first search. Each function is on the stack twice: to be entered, and then to be finished.
        let mut is_entered = vec![false; ir.functions.len()];
        let mut is_finished = is_entered.clone();
        let roots = (0..ir.functions.len()).rev().filter(|&index| graph.usages[index].is_root);
        let mut pending: Vec<(usize, bool)> = roots.map(|index| (index, false)).collect();
        while let Some((index, is_done)) = pending.pop() {
            if is_done {
                is_finished[index] = true;
                graph.bottom_up.push(index);
            } else if !std::mem::replace(&mut is_entered[index], true) {
                pending.push((index, true));
                for_each_named_function(ir, &ir.functions[index], |named, is_call| {
                    let usage = &mut graph.usages[named];
                    usage.sites += usize::from(is_call);
                    usage.is_root |= !is_call;
                    usage.is_recursive |= is_entered[named] && !is_finished[named];
                    pending.extend((!is_entered[named]).then_some((named, false)));
                });
            }
        }
        graph
    }

    fn find_roots(&mut self, ir: &Ir<'_>) {
        for entry in ir.module.entry_points() {
            if let Some(index) = ir.function_index(ir.value_of(entry.function)) {
                self.usages[index].is_entry_point = true;
            }
        }
        for (usage, function) in self.usages.iter_mut().zip(&ir.functions) {
            usage.is_root = usage.is_entry_point || is_seen_outside(ir, function.header);
        }
        let may_name_functions = |&&global: &&Value| {
            !matches!(ir[global].class, Class::Type | Class::Constant) && ir.debug_op(global).is_none()
        };
        let named =
            ir.globals.iter().chain(&ir.epilogue).filter(may_name_functions).flat_map(|&global| ir.args(global));
        named.filter_map(|&arg| ir.function_index(arg)).for_each(|index| self.usages[index].is_root = true);
    }

    /// Removes the functions that are not needed, and returns whether there were any.
    pub(crate) fn remove_unneeded(&self, ir: &mut Ir<'_>) -> bool {
        let is_needed = |usage: &Usage| usage.is_root || usage.sites > 0;
        let unneeded = ir.functions.iter_mut().zip(&self.usages).filter(|(_, usage)| !is_needed(usage));
        unneeded.map(|(function, _)| std::mem::take(function).header).filter(|&header| header != Value::NONE).count()
            > 0
    }
}

/// Calls `visit` with each function that `function` names, and whether that is to call it.
pub(super) fn for_each_named_function(ir: &Ir<'_>, function: &Function, mut visit: impl FnMut(usize, bool)) {
    for inst in function.bodies().filter(|&inst| !matches!(ir[inst].class, Class::Debug | Class::Load | Class::Store)) {
        if ir[inst].class == Class::Pure && ir.traits.is_shader {
            continue;
        }
        for (position, &arg) in ir.args(inst).iter().enumerate() {
            if let Some(named) = ir.function_index(arg) {
                visit(named, position == 0 && ir.op(inst) == Op::FunctionCall);
            }
        }
    }
}

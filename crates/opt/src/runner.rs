//! Applies transforms to the functions of a module, and tells an observer of each.

use crate::ir::{Ir, Value};
use crate::transform::calls::CallGraph;
use crate::transform::globals::{Sweep, remove_unused_globals, unread_variables};
use crate::transform::{Context, dead_code, negative_indices, sampled_images};
use crate::{Observer, Preserve, Progress};
use hashbrown::HashSet;
use spirvkit_core::grammar::Op;

/// How often the removal of stores to one variable may show that another is never read.
const MOST_UNREAD_ROUNDS: usize = 8;

/// The IR of a module, while steps work on it.
pub(crate) struct Runner<'a, 'm> {
    pub cx: Context<'m>,
    pub preserve: Preserve,
    /// The flag of the step that is running.
    pub step: &'a str,
    pub has_changed: bool,
    /// Why the step has given up.
    pub refusal: Option<spirvkit_core::Diagnostic>,
    observer: Option<&'a mut Observer<'a>>,
    /// The sweep of unused declarations that was the last change, if it was one.
    last_sweep: Option<Sweep>,
    /// The position of the open function.
    open: Option<usize>,
    /// The global variables that nothing reads.
    unread: HashSet<Value>,
}

impl<'a, 'm> Runner<'a, 'm> {
    pub(crate) fn new(mut ir: Ir<'m>, preserve: Preserve, observer: Option<&'a mut Observer<'a>>) -> Self {
        let has_changed = std::mem::take(&mut ir.has_lost_blocks);
        let mut runner = Self {
            cx: Context::new(ir),
            preserve,
            step: "",
            has_changed,
            refusal: None,
            last_sweep: None,
            observer,
            open: None,
            unread: HashSet::new(),
        };
        if has_changed {
            // Opening a function mends its phis.
            runner.on_each_function(|_| {});
        }
        runner
    }

    /// Opens the function at `index` for `work`, if it has a body.
    pub(crate) fn on_function(&mut self, index: usize, work: impl FnOnce(&mut Self)) {
        if self.cx.ir.functions[index].blocks.is_empty() {
            return;
        }
        self.has_changed |= self.cx.open(index);
        self.last_sweep = None;
        self.open = Some(index);
        work(self);
        self.cx.close(index);
        self.open = None;
    }

    /// Opens each function for `work`.
    pub(crate) fn on_each_function(&mut self, mut work: impl FnMut(&mut Self)) {
        (0..self.cx.ir.functions.len()).for_each(|index| self.on_function(index, &mut work));
    }

    /// Applies a transform to the open function.
    pub(crate) fn apply(&mut self, name: &'static str, transform: impl FnOnce(&mut Context<'m>) -> bool) -> bool {
        let has_changed = transform(&mut self.cx);
        self.has_changed |= has_changed;
        self.last_sweep = None;
        if let Some(observer) = &mut self.observer {
            let (cx, open) = (&self.cx, self.open);
            let words = || {
                let mut ir = cx.ir.clone();
                open.into_iter().for_each(|index| ir.functions[index] = cx.function.clone());
                Runner::new(ir, Preserve::default(), None).finish()
            };
            let function = cx.function.header.some().map(|header| cx.ir[header].origin);
            observer(&Progress { step: self.step, transform: name, function, has_changed, words: &words });
        }
        has_changed
    }

    /// Applies a transform to the module, while no function is open.
    pub(crate) fn on_module(&mut self, name: &'static str, transform: impl FnOnce(&mut Ir<'m>) -> bool) -> bool {
        self.apply(name, |cx| transform(&mut cx.ir))
    }

    pub(crate) fn remove_dead_functions(&mut self) -> CallGraph {
        let graph = CallGraph::new(&self.cx.ir);
        self.on_module("dead-functions", |ir| graph.remove_unneeded(ir));
        graph
    }

    /// Removes the functions, variables, constants and types that nothing uses.
    pub(crate) fn remove_dead_declarations(&mut self) {
        self.remove_dead_functions();
        self.sweep(Sweep::All(self.preserve));
    }

    /// Removes the unused declarations that `sweep` allows, unless the last change has left none of those.
    pub(crate) fn sweep(&mut self, sweep: Sweep) {
        let is_done = self.last_sweep.is_some_and(|last| last.includes(sweep));
        self.on_module("dead-globals", |ir| !is_done && remove_unused_globals(ir, sweep));
        self.last_sweep = Some(sweep);
    }

    /// Removes the dead code of the open function.
    pub(crate) fn eliminate_dead_code(&mut self) -> bool {
        let unread = std::mem::take(&mut self.unread);
        let has_changed = self.apply("dead-code", |cx| dead_code::eliminate_dead_code(cx, &unread));
        self.unread = unread;
        has_changed
    }

    /// Removes the dead code of each function that is needed, callees first, so that calls without an effect go too.
    pub(crate) fn eliminate_dead_code_everywhere(&mut self) {
        for index in self.remove_dead_functions().bottom_up {
            self.on_function(index, |runner| _ = runner.eliminate_dead_code());
        }
        self.remove_unread_stores();
    }

    /// Removes the stores to `Private` and `Workgroup` variables that nothing reads, and what only they need.
    pub(crate) fn remove_unread_stores(&mut self) {
        for _ in 0..MOST_UNREAD_ROUNDS {
            self.unread = unread_variables(&self.cx.ir);
            if self.unread.is_empty() {
                return;
            }
            for index in self.remove_dead_functions().bottom_up {
                self.on_function(index, |runner| _ = runner.eliminate_dead_code());
            }
        }
        self.unread.clear();
    }

    /// The words of the module.
    pub(crate) fn finish(mut self) -> Vec<u32> {
        self.observer = None;
        self.cx.ir.mend_declares();
        let Context { ir, scratch, .. } = &mut self.cx;
        let mut functions = std::mem::take(&mut ir.functions);
        for function in &mut functions {
            if ir.module.has_op(Op::SampledImage) {
                sampled_images::localise_sampled_images(ir, function, scratch);
            }
            if ir.traits.is_shader {
                negative_indices::replace_negative_indices(ir, function);
            }
        }
        ir.functions = functions;
        // The working memory goes before the words are made, which lowers the peak.
        let Context { mut ir, flow, scratch, .. } = self.cx;
        drop((flow, scratch));
        if self.last_sweep.is_none() {
            remove_unused_globals(&mut ir, Sweep::Nothing);
        }
        ir.to_words()
    }
}

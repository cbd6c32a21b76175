//! Which entry points reach each function, so that a rule about stages is one mask test.
//!
//! One search of the call graph for each stage marks the functions that it reaches. Only when a rule fails does a
//! second search find an entry point and a route of calls to show.

use super::Phase;
use crate::prelude::*;
use spirvkit_core::{Module, Reach};
use std::cell::RefCell;
use std::fmt::{self, Display};
use std::rc::Rc;

/// A set of execution models. It prints as "`Vertex` or `Fragment`".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stages(u32);

impl Stages {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self((1 << ExecutionModel::table().entries().len()) - 1);
    pub(crate) const VERTEX: Self = Self::of(ExecutionModel::Vertex);
    pub(crate) const TESS_CONTROL: Self = Self::of(ExecutionModel::TessellationControl);
    pub(crate) const TESS_EVALUATION: Self = Self::of(ExecutionModel::TessellationEvaluation);
    pub(crate) const GEOMETRY: Self = Self::of(ExecutionModel::Geometry);
    pub(crate) const FRAGMENT: Self = Self::of(ExecutionModel::Fragment);
    pub(crate) const COMPUTE: Self = Self::of(ExecutionModel::GLCompute);
    pub(crate) const KERNEL: Self = Self::of(ExecutionModel::Kernel);
    pub(crate) const TASK_NV: Self = Self::of(ExecutionModel::TaskNV);
    pub(crate) const MESH_NV: Self = Self::of(ExecutionModel::MeshNV);
    pub(crate) const TASK_EXT: Self = Self::of(ExecutionModel::TaskEXT);
    pub(crate) const MESH_EXT: Self = Self::of(ExecutionModel::MeshEXT);
    pub(crate) const RAY_GENERATION: Self = Self::of(ExecutionModel::RayGenerationKHR);
    pub(crate) const INTERSECTION: Self = Self::of(ExecutionModel::IntersectionKHR);
    pub(crate) const ANY_HIT: Self = Self::of(ExecutionModel::AnyHitKHR);
    pub(crate) const CLOSEST_HIT: Self = Self::of(ExecutionModel::ClosestHitKHR);
    pub(crate) const MISS: Self = Self::of(ExecutionModel::MissKHR);
    pub(crate) const CALLABLE: Self = Self::of(ExecutionModel::CallableKHR);

    pub(crate) const TESSELLATION: Self = Self::TESS_CONTROL.or(Self::TESS_EVALUATION);
    pub(crate) const TASK: Self = Self::TASK_NV.or(Self::TASK_EXT);
    pub(crate) const MESH: Self = Self::MESH_NV.or(Self::MESH_EXT);
    /// The shader stages that run in workgroups.
    pub(crate) const WORKGROUP: Self = Self::COMPUTE.or(Self::TASK).or(Self::MESH);
    /// The stages that can trace a ray.
    pub(crate) const TRACING: Self = Self::RAY_GENERATION.or(Self::CLOSEST_HIT).or(Self::MISS);
    pub(crate) const HIT: Self = Self::ANY_HIT.or(Self::CLOSEST_HIT);
    pub(crate) const RAY: Self = Self::TRACING.or(Self::INTERSECTION).or(Self::ANY_HIT).or(Self::CALLABLE);

    #[inline]
    pub(crate) const fn of(model: ExecutionModel) -> Self {
        const FIRST: usize = ExecutionModel::table().id_by_value(0).unwrap().index();
        match ExecutionModel::table().id_by_value(model.0) {
            Some(id) => Self(1 << (id.index() - FIRST)),
            None => Self::NONE,
        }
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub(crate) const fn has(self, model: ExecutionModel) -> bool {
        self.intersects(Self::of(model))
    }

    pub(crate) const fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub(crate) fn models(self) -> impl Iterator<Item = ExecutionModel> {
        let all = ExecutionModel::table().entries().iter().map(|entry| ExecutionModel(entry.value()));
        all.filter(move |&model| self.has(model))
    }
}

impl Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_of(self.models()))
    }
}

/// A condition, such as having a mode, that an instruction puts on every entry point that reaches it.
/// Declare each as a `static`: its address is the key under which the answers are remembered.
pub(crate) struct EntryDemand {
    pub is_met: fn(&Context, &EntryInst) -> bool,
}

/// The entry points from which a search starts: those of a stage, or those that fail a demand.
#[derive(Clone, Copy, PartialEq)]
enum Roots {
    Stage(ExecutionModel),
    Unmet(*const EntryDemand),
}

pub(super) struct StageIndex {
    in_module: Stages,
    by_function: Vec<Stages>,
    searches: RefCell<Vec<(Roots, Rc<Reach>)>>,
}

impl StageIndex {
    pub(super) fn new(module: &Module<'_>) -> Self {
        let mut by_function = vec![Stages::NONE; module.functions().len()];
        let mut in_module = Stages::NONE;
        let mut pending = Vec::new();
        for entry in module.entry_points() {
            let stage = Stages::of(entry.model);
            in_module = in_module.or(stage);
            let mut next = Some(entry.function);
            while let Some(id) = next {
                if let Some(function) = module.function_index(id).filter(|&f| !by_function[f].intersects(stage)) {
                    by_function[function] = by_function[function].or(stage);
                    pending.extend(module.calls(&module.functions()[function]).iter().map(|call| call.callee));
                }
                next = pending.pop();
            }
        }
        Self { in_module, by_function, searches: RefCell::default() }
    }
}

impl Context<'_> {
    /// The stages of all entry points.
    #[inline]
    pub(crate) fn module_stages(&self) -> Stages {
        self.stages.in_module
    }

    /// The stages of the entry points that reach `function`.
    #[inline]
    pub(crate) fn stages_of(&self, function: usize) -> Stages {
        self.stages.by_function.get(function).copied().unwrap_or_default()
    }

    /// The stages of the entry points that reach the instruction being walked.
    #[inline]
    pub(crate) fn stages(&self) -> Stages {
        self.function.map_or(Stages::NONE, |function| self.stages_of(function))
    }

    /// Reports "`what` can only be used in ..." if a stage outside `allowed` reaches `inst`. The check goes on.
    #[inline]
    pub(crate) fn limit_stages(
        &self,
        rule: &'static Rule,
        vuid: Option<u32>,
        inst: Inst,
        allowed: Stages,
        what: impl Display,
    ) {
        if !self.module_stages().is_within(allowed) {
            self.report_stages(rule, vuid, inst, allowed, &what);
        }
    }

    /// As [`limit_stages`](Self::limit_stages), where it is the instruction itself that is limited.
    #[inline]
    pub(crate) fn only_in(&self, rule: &'static Rule, inst: Inst, allowed: Stages) {
        if !self.module_stages().is_within(allowed) {
            self.report_stages(rule, None, inst, allowed, &format_args!("`{}`", self.name_of(inst)));
        }
    }

    #[cold]
    fn report_stages(&self, rule: &'static Rule, vuid: Option<u32>, inst: Inst, allowed: Stages, what: &dyn Display) {
        let Some(function) = self.function_containing(inst.index()) else { return };
        let Some(model) = self.stages_of(function).without(allowed).models().next() else { return };
        let fault = if allowed.models().count() > 8 {
            fault!(rule, inst, "{what} cannot be used in the `{model}` stage")
        } else {
            fault!(rule, inst, "{what} can only be used in {allowed}, but is reached from the `{model}` stage")
        };
        self.report_in(Phase::Stage, self.reached_from(fault.vuid(vuid), function, model));
    }

    /// Adds to `fault` an entry point of `model` that reaches `function`, and the calls between them.
    #[cold]
    pub(crate) fn reached_from(&self, fault: Fault, function: usize, model: ExecutionModel) -> Fault {
        self.with_route(fault, &self.search(Roots::Stage(model), |entry| entry.model == model), function)
    }

    /// Reports the fault that `describe` makes for an entry point that reaches `inst` without meeting `demand`, if
    /// there is one. The check goes on.
    pub(crate) fn demand_of_entries(
        &self,
        inst: Inst,
        demand: &'static EntryDemand,
        describe: impl FnOnce(&EntryInst) -> Fault,
    ) {
        let reach = self.search(Roots::Unmet(demand), |entry| !(demand.is_met)(self, entry));
        if !reach.functions().is_empty()
            && let Some(function) = self.function_containing(inst.index())
            && let Some(entry) = reach.root(function)
        {
            self.report_in(Phase::Stage, self.with_route(describe(&self.entry_points()[entry]), &reach, function));
        }
    }

    fn search(&self, roots: Roots, is_root: impl Fn(&EntryInst) -> bool) -> Rc<Reach> {
        if let Some((_, reach)) = self.stages.searches.borrow().iter().find(|(known, _)| *known == roots) {
            return Rc::clone(reach);
        }
        let entries = self.entry_points().iter().enumerate().filter(|(_, entry)| is_root(entry));
        let reach = Rc::new(self.reach(entries.map(|(index, entry)| (index, entry.function))));
        self.stages.searches.borrow_mut().push((roots, Rc::clone(&reach)));
        reach
    }

    /// Adds to `fault` the route by which `reach`, whose tags index the entry points, gets to `function`.
    #[cold]
    pub(crate) fn with_route(&self, fault: Fault, reach: &Reach, function: usize) -> Fault {
        const MOST_CALLS: usize = 6;
        let Some(entry) = reach.root(function).map(|entry| &self.entry_points()[entry]) else { return fault };
        let name = Quoted(entry.name(self));
        let mut fault = fault.related(self.inst(self.functions()[function].insts.start), "in this function");
        for call in reach.calls_to(function).take(MOST_CALLS) {
            fault = fault.related(self.inst(call).at(word::FunctionCall::FUNCTION), "reached through this call");
        }
        fault.0.message += &format!(" (entry point {name})");
        fault.related(self.inst(entry.inst), format_args!("from the `{}` entry point {name}", entry.model))
    }
}

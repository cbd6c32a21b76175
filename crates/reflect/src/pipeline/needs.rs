//! What each stage needs of a layout.

use super::Stage;
use crate::{Access, Range, Reflection};
use spirvkit_core::Id;
use std::collections::BTreeMap;

/// What Vulkan says that a stage statically uses: all that its call tree uses, and all that its interface lists.
pub(super) struct Needs {
    /// By position in [`Reflection::bindings`].
    pub bindings: BTreeMap<usize, Access>,
    pub push_constants: Option<Range>,
}

enum Resource {
    Binding(usize),
    PushConstants(Range),
}

pub(super) fn of_each(stages: &[Stage<'_, '_>]) -> Vec<Needs> {
    let mut needs = Vec::with_capacity(stages.len());
    for run in stages.chunk_by(|a, b| std::ptr::eq(a.reflection, b.reflection)) {
        let resources = by_variable(run[0].reflection);
        needs.extend(run.iter().map(|stage| of(stage, &resources)));
    }
    needs
}

fn by_variable(reflection: &Reflection<'_>) -> BTreeMap<Id, Resource> {
    let bindings = reflection.bindings().iter().enumerate().map(|(index, it)| (it.variable, Resource::Binding(index)));
    let pushed = reflection.push_constants().iter();
    bindings.chain(pushed.filter_map(|it| Some((it.variable, Resource::PushConstants(it.range?))))).collect()
}

fn of(stage: &Stage<'_, '_>, resources: &BTreeMap<Id, Resource>) -> Needs {
    let (module, entry) = (stage.reflection.module(), stage.entry);
    let mut bindings: BTreeMap<_, _> = entry.bindings.iter().map(|used| (used.index, used.access)).collect();
    let mut push_constants = entry.push_constants;
    for resource in module.entry_points()[entry.index].interface(module).filter_map(|id| resources.get(&id)) {
        match *resource {
            Resource::Binding(index) => _ = bindings.entry(index).or_default(),
            Resource::PushConstants(range) => push_constants = Some(push_constants.unwrap_or(range).union(range)),
        }
    }
    Needs { bindings, push_constants }
}

//! The constants by which a mesh shader chooses a primitive or names a vertex, against the counts that it sets.

use crate::prelude::*;
use spirvkit_core::{AccessPath, PathUse};
use std::collections::BTreeMap;

rules! {
    /// In Vulkan, a `MeshEXT` shader indexes its arrays for each primitive only below the primitive count that it sets.
    PRIMITIVE = "mesh.primitive-index", fix "Raise the count in `OpSetMeshOutputsEXT`, or write fewer primitives.",
        vuids [7045, 7051, 7057, 12333], level Strict;
    /// In Vulkan, a primitive names only vertices below the count that a `MeshEXT` shader sets, or below the
    /// `OutputVertices` of a `MeshNV` shader.
    VERTEX = "mesh.vertex-index", fix "Raise the vertex count, or correct the index.",
        vuids [4341, 12335, 12336, 12337], level Strict;
}

/// The most that a shader can put out. A count that is not a constant is `u32::MAX`.
#[derive(Clone, Copy, Default)]
struct Counts {
    vertices: u32,
    primitives: u32,
}

impl Counts {
    fn max(self, other: Self) -> Self {
        Self { vertices: self.vertices.max(other.vertices), primitives: self.primitives.max(other.primitives) }
    }
}

/// An output whose indexes or values are bounded, with the valid usage id of each bound that applies.
#[derive(Clone, Copy)]
struct Output {
    counts: Counts,
    index_vuid: Option<u32>,
    value_vuid: Option<u32>,
}

pub(super) fn check(cx: &Context) {
    let outputs = bounded_outputs(cx);
    if outputs.is_empty() {
        return;
    }
    let mut largest_parts = LargestParts::default();
    cx.for_each_path_use(
        |variable| outputs.contains_key(&variable),
        |inst, path, used| {
            let output = &outputs[&path.variable];
            match used {
                PathUse::Index(0) => _ = cx.passes(primitive(cx, inst, path, output)),
                PathUse::Write(Some(value)) if output.value_vuid.is_some() => {
                    let count = output.counts.vertices;
                    if let Some(vertex) = largest_parts.of(cx, value).filter(|&vertex| vertex >= count.into()) {
                        cx.report(fault!(VERTEX, inst.at(word::Store::OBJECT), vuid output.value_vuid,
                            "a primitive names vertex {vertex}, but the shader's vertex count is at most {count}"));
                    }
                }
                _ => {}
            }
        },
    );
}

fn primitive(cx: &Context, chain: Inst, path: &AccessPath, output: &Output) -> Check {
    let count = output.counts.primitives;
    let Some(index) = cx.constant_u64(path.indexes()[0]).filter(|_| output.index_vuid.is_some()) else { return Ok(()) };
    ensure!(index < count.into(), PRIMITIVE, chain.at(word::AccessChain::INDEXES), vuid output.index_vuid,
        "{} is indexed by {index}, but the shader's primitive count is at most {count}", path.variable);
    Ok(())
}

/// For each function, the largest counts that it or its callees set, if they set any.
fn counts_set(cx: &Context) -> Vec<Option<Counts>> {
    let larger = |one: Option<Counts>, other: Option<Counts>| one.into_iter().chain(other).reduce(Counts::max);
    let mut by_function = vec![None; cx.functions().len()];
    for inst in cx.code_with(&[Op::SetMeshOutputsEXT]) {
        let [vertices, primitives] = [word::SetMeshOutputsEXT::VERTEX_COUNT, word::SetMeshOutputsEXT::PRIMITIVE_COUNT]
            .map(|word| cx.constant_u32(inst.id(word)).unwrap_or(u32::MAX));
        if let Some(function) = cx.function_containing(inst.index()) {
            by_function[function] = larger(by_function[function], Some(Counts { vertices, primitives }));
        }
    }
    cx.for_each_call_group(|group| {
        for &function in group {
            for callee in cx.calls(&cx.functions()[function]).iter().filter_map(|call| cx.function_index(call.callee)) {
                by_function[function] = larger(by_function[function], by_function[callee]);
            }
        }
    });
    by_function
}

/// An output that several entry points list gets the loosest of their bounds.
fn bounded_outputs(cx: &Context) -> BTreeMap<Id, Output> {
    let set = counts_set(cx);
    let mut outputs = BTreeMap::new();
    for entry in cx.entry_points().iter().filter(|entry| Stages::MESH.has(entry.model)) {
        let set = cx.function_index(entry.function).and_then(|function| set[function]);
        let bound = |mode, count: Option<u32>| {
            let declared =
                cx.mode(entry.function, mode).map_or(u32::MAX, |inst| inst.word(word::ExecutionMode::PARAMETERS));
            declared.min(count.unwrap_or(u32::MAX))
        };
        let counts = Counts {
            vertices: bound(ExecutionMode::OutputVertices, set.map(|set| set.vertices)),
            primitives: bound(ExecutionMode::OutputPrimitivesEXT, set.map(|set| set.primitives)),
        };
        for variable in entry.interface(cx).filter(|&id| !cx.is_poisoned(id)) {
            let (index_vuid, value_vuid) = match cx.decorations(variable).value(Decoration::BuiltIn).map(BuiltIn) {
                Some(BuiltIn::PrimitivePointIndicesEXT) => (Some(7045), Some(12335)),
                Some(BuiltIn::PrimitiveLineIndicesEXT) => (Some(7051), Some(12336)),
                Some(BuiltIn::PrimitiveTriangleIndicesEXT) => (Some(7057), Some(12337)),
                Some(BuiltIn::PrimitiveIndicesNV) => (None, Some(4341)),
                _ if entry.model == ExecutionModel::MeshEXT && is_per_primitive(cx, variable) => (Some(12333), None),
                _ => continue,
            };
            let output = outputs.entry(variable).or_insert(Output { counts, index_vuid, value_vuid });
            output.counts = output.counts.max(counts);
        }
    }
    outputs
}

fn is_per_primitive(cx: &Context, variable: Id) -> bool {
    let pointer = cx.type_of(variable);
    let array = cx.ty(pointer.element);
    let has_decoration = |id| cx.on_whole_or_member(id, Decoration::PerPrimitiveEXT).is_some();
    pointer.storage == Some(StorageClass::Output)
        && array.is_array()
        && (has_decoration(variable) || has_decoration(array.element))
}

/// The largest integer constant in each composite that has been stored.
#[derive(Default)]
struct LargestParts(BTreeMap<Id, Option<u64>>);

impl LargestParts {
    fn of(&mut self, cx: &Context, value: Id) -> Option<u64> {
        // An array of vectors nests deepest.
        self.within(cx, value, 2)
    }

    fn within(&mut self, cx: &Context, value: Id, levels: u32) -> Option<u64> {
        let inst = cx.def(value);
        let parts = match inst.op() {
            Op::ConstantNull => return Some(0),
            Op::ConstantComposite | Op::CompositeConstruct | Op::ConstantCompositeReplicateEXT if levels > 0 => {
                inst.ids_from(word::ConstantComposite::CONSTITUENTS)
            }
            _ => return cx.constant_u64(value),
        };
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        let largest = parts.filter_map(|part| self.within(cx, part, levels - 1)).max();
        self.0.insert(value, largest);
        largest
    }
}

//! The decorations that Vulkan requires of resource variables.

use crate::engine::GlobalUse;
use crate::prelude::*;
use Decoration as D;
use StorageClass as S;

rules! {
    /// In Vulkan, the struct of a `PushConstant` or `StorageBuffer` variable is a `Block`. That of a `Uniform` variable
    /// is a `Block`, or a `BufferBlock`, which is the older way to declare a storage buffer.
    BLOCK = "resource.block", fix "Decorate the variable's struct type with `Block`.", vuids [6675, 6676];
    /// That decoration is on the variable's own struct, and not only on one that is nested in it.
    NESTED_BLOCK = "resource.nested-block", fix "Move the decoration to the outer struct.", vuids [6675, 6676],
        level Strict;
    /// In Vulkan, every `Uniform`, `UniformConstant` and `StorageBuffer` variable has a `DescriptorSet` and a
    /// `Binding`, unless it is a descriptor heap.
    BINDING = "resource.binding", fix "Add both, as with `layout(set = 0, binding = 0)` or `[[vk::binding(0, 0)]]`.",
        vuids [6677];
    /// In Vulkan, the code of an entry point uses at most one `PushConstant` variable.
    PUSH_CONSTANTS = "resource.push-constants", fix "Merge the blocks into one.", vuids [6674];
    /// In Vulkan, a `ResourceHeapEXT` or `SamplerHeapEXT` variable is in the `UniformConstant` storage class.
    HEAP = "resource.heap-storage-class", fix "Declare it in `UniformConstant`.", vuids [11239, 11241];
    /// In Vulkan, a `TileImageEXT` variable has a `Location`, which names its colour attachment.
    TILE_IMAGE = "resource.tile-image-location", fix "Decorate the variable with `Location`.", vuids [8723];
}

pub(super) fn check(cx: &Context) {
    if !cx.is_vulkan() {
        return;
    }
    // Before legalisation, HLSL leaves resources that nothing uses unbound.
    let used = cx.options.before_hlsl_legalization.then(|| {
        let mut used = cx.id_map::<bool>();
        let reached = cx.global_uses().iter().filter(|used| cx.stages_of(used.function as usize) != Stages::NONE);
        reached.for_each(|global| used[global.variable] = true);
        used
    });
    let mut push_constants = 0;
    for variable in cx.global_variables() {
        let id = variable.id(word::RESULT);
        let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
        if let Some(heap) = cx.heap_of(variable) {
            cx.passes(heap_storage(variable, heap));
            continue;
        }
        match storage {
            S::Uniform | S::StorageBuffer | S::UniformConstant => {
                cx.passes(block(cx, variable));
                if used.as_ref().is_none_or(|used| used[id]) {
                    cx.passes(binding(cx, variable));
                }
            }
            S::PushConstant => {
                cx.passes(block(cx, variable));
                push_constants += 1;
            }
            S::TileImageEXT if !cx.decorations(id).has(D::Location) => {
                cx.report(fault!(TILE_IMAGE, variable, vuid 8723, "the `{storage}` variable {id} has no `Location`"));
            }
            _ => {}
        }
    }
    if push_constants > 1 && !cx.has(Capability::PushConstantBanksNV) {
        one_push_constant_each(cx);
    }
}

fn heap_storage(variable: Inst, heap: BuiltIn) -> Check {
    let id = variable.id(word::RESULT);
    let storage = StorageClass(variable.word(word::UntypedVariableKHR::STORAGE_CLASS));
    let vuid = if heap == BuiltIn::ResourceHeapEXT { 11241 } else { 11239 };
    let holds = storage == S::UniformConstant;
    ensure!(holds, HEAP, variable.at(word::UntypedVariableKHR::STORAGE_CLASS), vuid vuid,
        "the `{heap}` {id} must be in `UniformConstant`, not `{storage}`");
    Ok(())
}

fn block(cx: &Context, variable: Inst) -> Check {
    let id = variable.id(word::RESULT);
    let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
    let ty = cx.descriptor_type(cx.data_type(variable)).id;
    let has = |kind| super::is_or_nests(cx, ty, kind);
    let (needed, vuid) = match storage {
        S::Uniform => ("must be a struct decorated `Block` or `BufferBlock`", 6676),
        _ => ("must be a struct decorated `Block`", 6675),
    };
    let (rule, problem) = match storage {
        _ if ty == Id::NONE || storage == S::UniformConstant => return Ok(()),
        S::StorageBuffer if has(D::BufferBlock) => (&BLOCK, "must be a `Block`, not a `BufferBlock`"),
        _ if cx.decorations(ty).has(D::Block) || (storage == S::Uniform && cx.is_block(ty)) => return Ok(()),
        _ if has(D::Block) || (storage == S::Uniform && has(D::BufferBlock)) => (&NESTED_BLOCK, needed),
        _ => (&BLOCK, needed),
    };
    let fault = fault!(rule, variable, vuid vuid, "{ty}, which the `{storage}` variable {id} holds, {problem}");
    Err(fault.related(cx.def(ty), format_args!("{ty} is defined here")))
}

fn binding(cx: &Context, variable: Inst) -> Check {
    let id = variable.id(word::RESULT);
    let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
    let decorations = cx.decorations(id);
    let missing = || [D::DescriptorSet, D::Binding].into_iter().filter(|&kind| !decorations.has(kind));
    let is_bound = missing().next().is_none();
    ensure!(is_bound, BINDING, variable, vuid 6677, "the `{storage}` variable {id} has no {}", one_of(missing()));
    Ok(())
}

/// The uses of up to two different push constant blocks. Two already break the rule, so no more are kept.
#[derive(Clone, Copy, Default)]
struct TwoUses<'c>([Option<&'c GlobalUse>; 2]);

impl<'c> TwoUses<'c> {
    fn add(&mut self, used: &'c GlobalUse) {
        match self.0 {
            [None, _] => self.0[0] = Some(used),
            [Some(first), None] if first.variable != used.variable => self.0[1] = Some(used),
            _ => {}
        }
    }
}

/// Merges the uses bottom-up over the strongly connected components of the call graph.
#[cold]
fn one_push_constant_each(cx: &Context) {
    let mut by_function = vec![TwoUses::default(); cx.functions().len()];
    for used in cx.global_uses().iter().filter(|used| cx.type_of(used.variable).storage == Some(S::PushConstant)) {
        by_function[used.function as usize].add(used);
    }
    cx.for_each_call_group(|group| {
        let calls = group.iter().flat_map(|&function| cx.calls(&cx.functions()[function]));
        let reached = calls.filter_map(|call| cx.function_index(call.callee)).chain(group.iter().copied());
        let mut all = TwoUses::default();
        reached.flat_map(|function| by_function[function].0).flatten().for_each(|used| all.add(used));
        group.iter().for_each(|&function| by_function[function] = all);
    });
    for entry in cx.entry_points() {
        let uses = cx.function_index(entry.function).map(|function| by_function[function].0);
        let Some([Some(one), Some(other)]) = uses else { continue };
        let mut fault = fault!(
            PUSH_CONSTANTS, cx.inst(entry.inst), vuid 6674,
            "the entry point {} uses two push constant blocks, {} and {}",
            Quoted(entry.name(cx)), one.variable, other.variable
        );
        for &GlobalUse { variable, inst, .. } in [one, other] {
            fault = fault.related(cx.def(variable), format_args!("{variable} is defined here"));
            fault = fault.related(cx.inst(inst), format_args!("{variable} is used here"));
        }
        cx.report(fault);
    }
}

//! The `Scope` operands of barriers, atomics, group operations and memory accesses.

use crate::prelude::*;
use spirvkit_core::Target;

rules! {
    /// A scope, and a set of memory semantics, is a 32-bit integer. In a shader it is an `OpConstant`, or with
    /// `CooperativeMatrixNV` any constant.
    CONSTANT = "scope.constant", fix "Pass an `OpConstant` of a 32-bit integer type.";
    /// A scope is one of the values of `Scope`.
    VALUE = "scope.value",
        fix "Use a value from 0 to 6, such as 1 for `Device`, 2 for `Workgroup` or 3 for `Subgroup`.";
    /// Non-uniform group operations execute in `Subgroup` scope; outside Vulkan a rotation may also use `Workgroup`.
    /// Vulkan has no execution scopes but those two.
    EXECUTION = "scope.execution", fix "Use `Subgroup` (3), or `Workgroup` (2) for a barrier.",
        vuids [4636, 4642, 13553];
    /// `QueueFamily` memory scope needs the Vulkan memory model, under which `Device` scope needs a capability of its
    /// own. Vulkan has no `CrossDevice` scope, and Vulkan 1.0 has `Subgroup` scope only with the subgroup extensions.
    MEMORY = "scope.memory", fix "Declare the capability, or choose another scope.", vuids [4638, 7951];
    /// In every version of Vulkan, `Subgroup` memory scope needs `GroupNonUniform`, `SubgroupBallotKHR` or
    /// `SubgroupVoteKHR`.
    SUBGROUP = "scope.subgroup-capability", fix "Declare `GroupNonUniform`.", vuids [7951], level Strict;
    /// In Vulkan, `Workgroup` scope is for the compute, task, mesh and tessellation control stages, the last of which
    /// needs the Vulkan memory model to use it for memory. `ShaderCallKHR` scope is for ray tracing.
    STAGE = "scope.stage", fix "Use a scope that the stage has, such as `Subgroup`.",
        vuids [4637, 4640, 4682, 7320, 7321];
}

const WITH_WORKGROUP_SCOPE: Stages = Stages::WORKGROUP.or(Stages::TESS_CONTROL);

/// The value of a scope or of memory semantics, unless it is only known later.
pub(super) fn constant_operand(cx: &Context, inst: Inst, word: usize) -> Check<Option<u32>> {
    cx.expect(&CONSTANT, inst, word, INT32)?;
    let id = inst.id(word);
    let (value, op) = (cx.constant_u32(id), cx.op_of(id));
    ensure!(
        value.is_some() || !cx.has(Capability::Shader) || (op.is_constant() && cx.has(Capability::CooperativeMatrixNV)),
        CONSTANT,
        inst.at(word),
        "`{}` of `{}` must be an `OpConstant` in a shader, but {id} is an `{op}`",
        cx.operand_name(inst, word),
        cx.name_of(inst)
    );
    Ok(value)
}

fn known_scope(cx: &Context, inst: Inst, word: usize) -> Check<Option<Scope>> {
    let Some(scope) = constant_operand(cx, inst, word)?.map(Scope) else { return Ok(None) };
    ensure!(scope.entry().is_some(), VALUE, inst.at(word), "{} is {}, which is not a scope", inst.id(word), scope.0);
    Ok(Some(scope))
}

/// Checks what holds for every scope.
pub(crate) fn scope(cx: &Context, inst: Inst, word: usize) -> Check {
    known_scope(cx, inst, word).map(drop)
}

/// Checks the scope that says which invocations execute `inst` together.
pub(crate) fn execution_scope(cx: &Context, inst: Inst, word: usize) -> Check {
    let Some(scope) = known_scope(cx, inst, word)?.filter(|&scope| scope != Scope::Subgroup) else { return Ok(()) };
    let op = inst.op();
    let is_non_uniform = (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op);
    let is_rotation = op == Op::GroupNonUniformRotateKHR;
    let wrong =
        |allowed| fault!(EXECUTION, inst.at(word), "the execution scope of `{op}` must be {allowed}, not `{scope}`");
    if (is_non_uniform || is_rotation) && cx.is_vulkan() && cx.options.target != Target::VULKAN_1_0 {
        return Err(wrong("`Subgroup` in Vulkan").vuid(4642));
    }
    if scope != Scope::Workgroup && (cx.is_vulkan() || is_rotation) {
        let is_split = matches!(op, Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT);
        return Err(wrong("`Workgroup` or `Subgroup`").vuid(if is_split { 13553 } else { 4636 }));
    }
    if is_non_uniform {
        return Err(wrong("`Subgroup`"));
    }
    if cx.is_vulkan() {
        // `OpControlBarrier` has its own VUID, which names every wrong stage except callable shaders and kernels.
        let is_barrier = op == Op::ControlBarrier
            && !cx.stages().is_within(WITH_WORKGROUP_SCOPE.or(Stages::CALLABLE).or(Stages::KERNEL));
        let vuid = if is_barrier { 4682 } else { 4637 };
        cx.limit_stages(&STAGE, Some(vuid), inst, WITH_WORKGROUP_SCOPE, "`Workgroup` execution scope");
    }
    Ok(())
}

/// Checks the scope that says which invocations the memory effects of `inst` are for.
pub(crate) fn memory_scope(cx: &Context, inst: Inst, word: usize) -> Check {
    let Some(scope) = known_scope(cx, inst, word)? else { return Ok(()) };
    let needs = |capability| fault!(MEMORY, inst.at(word), "`{scope}` memory scope needs the capability {capability}");
    let has_model = cx.has(Capability::VulkanMemoryModel);
    match scope {
        Scope::QueueFamily if !has_model => return Err(needs("`VulkanMemoryModel`")),
        Scope::Device if has_model && !cx.has(Capability::VulkanMemoryModelDeviceScope) => {
            return Err(needs("`VulkanMemoryModelDeviceScope` under the Vulkan memory model"));
        }
        _ if !cx.is_vulkan() => {}
        Scope::CrossDevice => return Err(fault!(MEMORY, inst.at(word), vuid 4638, "Vulkan has no `{scope}` scope")),
        Scope::Subgroup
            if cx.options.target == Target::VULKAN_1_0
                && !cx.has_any(&[Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR]) =>
        {
            return Err(needs("`SubgroupBallotKHR` or `SubgroupVoteKHR` in Vulkan 1.0").vuid(7951));
        }
        Scope::Subgroup
            if !cx.has_any(&[
                Capability::GroupNonUniform,
                Capability::SubgroupBallotKHR,
                Capability::SubgroupVoteKHR,
            ]) =>
        {
            cx.report(fault!(SUBGROUP, inst.at(word), vuid 7951,
                "`Subgroup` memory scope needs the capability `GroupNonUniform`"));
        }
        Scope::ShaderCallKHR => cx.limit_stages(&STAGE, Some(4640), inst, Stages::RAY, "`ShaderCallKHR` memory scope"),
        Scope::Workgroup => {
            cx.limit_stages(&STAGE, Some(7321), inst, WITH_WORKGROUP_SCOPE, "`Workgroup` memory scope");
            if cx.memory_model == MemoryModel::GLSL450 {
                let what = "under the `GLSL450` memory model, `Workgroup` memory scope";
                cx.limit_stages(&STAGE, Some(7320), inst, Stages::ALL.without(Stages::TESS_CONTROL), what);
            }
        }
        _ => {}
    }
    Ok(())
}

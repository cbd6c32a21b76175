//! Ray tracing, ray queries and hit objects.

pub(super) mod constants;
mod operands;
pub(super) mod repacking;

use crate::prelude::*;
use operands::*;

rules! {
    /// The instructions of a ray tracing pipeline take an acceleration structure, 32-bit integers for flags, masks and
    /// indexes, and 32-bit floats for the ray. A payload or callable data is a variable in the storage class for it.
    TRACING = "ray.trace-operand", fix "Check the order of the operands, and pass a payload's variable, not its value.";
    /// A ray query instruction takes a pointer to an `OpTypeRayQueryKHR`, and where it chooses between the candidate
    /// and the committed intersection, a 32-bit integer constant. Other operands and the result have the 32-bit types
    /// that `SPV_KHR_ray_query` lists.
    QUERY = "ray.query-operand", fix "Pass the query's variable without loading it, and use the type that is named.";
    /// A hit object instruction takes a pointer to the hit object type of its own extension. Payloads and attributes
    /// are variables in the storage classes for them, a hint comes with its number of bits, and other operands and the
    /// result have the 32-bit types that the extension lists.
    HIT_OBJECT = "ray.hit-object-operand", fix "Pass the variable without loading it, and use the type that is named.";
    /// Rays are traced, and hit objects used, in the ray generation, closest hit and miss stages, and callable shaders
    /// can call others too. Only intersection shaders report intersections, and only ray generation reorders threads.
    STAGE = "ray.stage", fix "Move the work to a stage that allows it, or use a ray query, which any stage can.";
    /// The ray flag `ForceOpacityMicromap2StateKHR` needs the capability `RayTracingOpacityMicromapKHR`, and recording
    /// a hit object from a query needs `RayQueryKHR`.
    CAPABILITY = "ray.capability", fix "Declare the capability, and its extension.";
}

/// Each row is `opcodes => [result type if there is one, operands in order]`, then any further check. A group names
/// the rule that its rows enforce, and the stages that allow them.
macro_rules! signatures {
    ($($rule:ident in $stages:expr => { $($($op:ident)|+ => $row:expr $(, $further:expr)?;)* })*) => {
        &[$($((&[$(Op::$op),+], |cx, inst| {
            check(cx, inst, &$rule, $stages, const { &$row }) $(.and_then(|()| $further(cx, inst)))?
        }),)*)*]
    };
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: signatures! {
        TRACING in Stages::TRACING => {
            TraceRayKHR => [SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32, PAYLOAD], flags_at::<2>;
        }
        TRACING in Stages::TRACING.or(Stages::CALLABLE) => {
            ExecuteCallableKHR => [U32, CALLABLE_DATA];
        }
        TRACING in Stages::INTERSECTION => {
            ReportIntersectionKHR => [Is(BOOL), F32, U32];
        }
        QUERY in Stages::ALL => {
            RayQueryInitializeKHR => [RAY_QUERY, SCENE, I32, I32, VEC3, F32, VEC3, F32], flags_at::<3>;
            RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR | RayQueryGenerateIntersectionKHR => [RAY_QUERY, F32];
            RayQueryProceedKHR | RayQueryGetIntersectionFrontFaceKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR
                | RayQueryIsSphereHitNV | RayQueryIsLSSHitNV => [Is(BOOL), RAY_QUERY, INTERSECTION];
            RayQueryGetRayFlagsKHR | RayQueryGetIntersectionTypeKHR | RayQueryGetIntersectionInstanceCustomIndexKHR
                | RayQueryGetIntersectionInstanceIdKHR | RayQueryGetIntersectionGeometryIndexKHR
                | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR | RayQueryGetIntersectionClusterIdNV
                | RayQueryGetIntersectionPrimitiveIndexKHR => [I32, RAY_QUERY, INTERSECTION];
            RayQueryGetRayTMinKHR | RayQueryGetIntersectionTKHR | RayQueryGetIntersectionSphereRadiusNV
                | RayQueryGetIntersectionLSSHitValueNV => [F32, RAY_QUERY, INTERSECTION];
            RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR | RayQueryGetIntersectionSpherePositionNV
                | RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectRayOriginKHR
                => [VEC3, RAY_QUERY, INTERSECTION];
            RayQueryGetIntersectionBarycentricsKHR => [Is(FLOAT32.vector_of(2)), RAY_QUERY, INTERSECTION];
            RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR
                => [TRANSFORM, RAY_QUERY, INTERSECTION];
            RayQueryGetIntersectionTriangleVertexPositionsKHR => [TRIANGLE, RAY_QUERY, INTERSECTION];
            RayQueryGetIntersectionLSSPositionsNV => [TWO_POSITIONS, RAY_QUERY, INTERSECTION];
            RayQueryGetIntersectionLSSRadiiNV => [TWO_RADII, RAY_QUERY, INTERSECTION];
        }
        HIT_OBJECT in Stages::TRACING => {
            HitObjectIsMissNV | HitObjectIsHitNV | HitObjectIsEmptyNV | HitObjectIsSphereHitNV | HitObjectIsLSSHitNV
                | HitObjectIsMissEXT | HitObjectIsHitEXT | HitObjectIsEmptyEXT => [Is(BOOL), HIT];
            HitObjectGetHitKindNV | HitObjectGetPrimitiveIndexNV | HitObjectGetGeometryIndexNV
                | HitObjectGetInstanceIdNV | HitObjectGetInstanceCustomIndexNV | HitObjectGetClusterIdNV
                | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectGetHitKindEXT | HitObjectGetPrimitiveIndexEXT
                | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdEXT | HitObjectGetInstanceCustomIndexEXT
                | HitObjectGetShaderBindingTableRecordIndexEXT | HitObjectGetRayFlagsEXT => [I32, HIT];
            HitObjectGetCurrentTimeNV | HitObjectGetRayTMaxNV | HitObjectGetRayTMinNV | HitObjectGetSphereRadiusNV
                | HitObjectGetCurrentTimeEXT | HitObjectGetRayTMaxEXT | HitObjectGetRayTMinEXT => [F32, HIT];
            HitObjectGetObjectRayOriginNV | HitObjectGetObjectRayDirectionNV | HitObjectGetWorldRayOriginNV
                | HitObjectGetWorldRayDirectionNV | HitObjectGetSpherePositionNV | HitObjectGetObjectRayOriginEXT
                | HitObjectGetObjectRayDirectionEXT | HitObjectGetWorldRayOriginEXT | HitObjectGetWorldRayDirectionEXT
                => [VEC3, HIT];
            HitObjectGetObjectToWorldNV | HitObjectGetWorldToObjectNV | HitObjectGetObjectToWorldEXT
                | HitObjectGetWorldToObjectEXT => [TRANSFORM, HIT];
            HitObjectGetShaderRecordBufferHandleNV | HitObjectGetShaderRecordBufferHandleEXT
                => [Is(INT32.vector_of(2)), HIT];
            HitObjectGetIntersectionTriangleVertexPositionsEXT => [TRIANGLE, HIT];
            HitObjectGetLSSPositionsNV => [TWO_POSITIONS, HIT];
            HitObjectGetLSSRadiiNV => [TWO_RADII, HIT];
            HitObjectGetAttributesNV => [HIT, NV_ATTRIBUTES];
            HitObjectGetAttributesEXT => [HIT, EXT_ATTRIBUTES];
            HitObjectSetShaderBindingTableRecordIndexEXT => [HIT, I32];
            HitObjectExecuteShaderNV => [HIT, OUTGOING_PAYLOAD];
            HitObjectExecuteShaderEXT => [HIT, PAYLOAD];
            HitObjectRecordEmptyNV | HitObjectRecordEmptyEXT => [HIT];
            HitObjectRecordMissNV => [HIT, U32, VEC3, F32, VEC3, F32];
            HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT => [HIT, I32, U32, VEC3, F32, VEC3, F32, F32];
            HitObjectRecordHitNV => [HIT, SCENE, I32, I32, I32, U32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES];
            HitObjectRecordHitWithIndexNV => [HIT, SCENE, I32, I32, I32, U32, U32, VEC3, F32, VEC3, F32, ATTRIBUTES];
            HitObjectRecordFromQueryEXT => [HIT, ANY_RAY_QUERY, I32, EXT_ATTRIBUTES, U32], has_queries;
            HitObjectTraceRayNV | HitObjectTraceRayEXT => TRACE;
            HitObjectTraceRayMotionNV | HitObjectTraceRayMotionEXT => TRACE_MOTION;
        }
        HIT_OBJECT in Stages::RAY_GENERATION => {
            ReorderThreadWithHintNV | ReorderThreadWithHintEXT => [I32, I32];
            ReorderThreadWithHitObjectNV | ReorderThreadWithHitObjectEXT => [HIT, I32, I32], hint_at::<2>;
            HitObjectReorderExecuteShaderEXT => [HIT, PAYLOAD, I32, I32], hint_at::<3>;
            HitObjectTraceReorderExecuteEXT => TRACE, hint_at::<13>;
            HitObjectTraceMotionReorderExecuteEXT => TRACE_MOTION, hint_at::<14>;
        }
    },
    ..Topic::EMPTY
};

// The last two of each are the hint and its bits, for the forms that reorder.
const TRACE: [Need; 14] = [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, PAYLOAD, I32, I32];
const TRACE_MOTION: [Need; 15] = [HIT, SCENE, I32, U32, U32, U32, U32, VEC3, F32, VEC3, F32, F32, PAYLOAD, I32, I32];

#[inline(never)]
fn check(cx: &Context, inst: Inst, rule: &'static Rule, stages: Stages, row: &[Need]) -> Check {
    cx.only_in(&STAGE, inst, stages);
    cx.row(rule, inst, row)
}

fn flags_at<const WORD: usize>(cx: &Context, inst: Inst) -> Check {
    let flag = RayFlags::ForceOpacityMicromap2StateKHR;
    let capability = Capability::RayTracingOpacityMicromapKHR;
    let is_forced = cx.constant_u32(inst.id(WORD)).is_some_and(|flags| RayFlags(flags).contains(flag));
    ensure!(
        !is_forced || cx.has(capability),
        CAPABILITY,
        inst.at(WORD),
        "`{flag}` needs the capability `{capability}`"
    );
    Ok(())
}

fn has_queries(cx: &Context, inst: Inst) -> Check {
    ensure!(cx.has(Capability::RayQueryKHR), CAPABILITY, inst, "`{}` needs the capability `RayQueryKHR`", inst.op());
    Ok(())
}

fn hint_at<const WORD: usize>(_: &Context, inst: Inst) -> Check {
    ensure!(inst.word_count() != WORD + 1, HIT_OBJECT, inst.at(WORD), "`{}` has `Hint` without `Bits`", inst.op());
    Ok(())
}

//! The operands of the instructions that trace a ray, where they are constants and so decide Vulkan's rules for them.

use crate::prelude::*;

rules! {
    /// In Vulkan, a ray's origin and direction are finite, its `Tmin` is not negative and at most its `Tmax`, and none
    /// of them is a NaN. Its time is from 0 to 1. Only constants are judged.
    EXTENT = "ray.extent", fix "Use a large finite `Tmax`, and a `Tmin` of 0 or a little more.",
        vuids [6348, 6349, 6350, 6351, 6355, 6356, 6357, 6358, 6361, 6362, 6363, 6364, 6366, 7705, 7706, 7707, 7708,
            7710, 11878, 11879, 11880, 11881, 11882], level Strict;
    /// In Vulkan, a ray's flags do not skip both triangles and boxes, have at most one of the flags that skip or cull
    /// triangles, and at most one of those about opacity. Only constants are judged.
    FLAGS = "ray.flags", fix "Keep one flag of each group.",
        vuids [6552, 6892, 6893, 7712, 7713, 7714, 11883, 11884, 11885], level Strict;
    /// In Vulkan, the flags of a ray query, like those of a traced ray, do not contradict one another. DXC passes any
    /// constant on.
    QUERY_FLAGS = "ray.query-flags", fix "Keep one flag of each group.", vuids [6889, 6890, 6891], level Warning;
    /// In Vulkan, the kind of hit that an intersection shader reports is at most 127. Only constants are judged.
    HIT_KIND = "ray.hit-kind", fix "Use a value from 0 to 127; the rest are for the implementation.",
        vuids [6998], level Strict;
}

/// Where an instruction has its operands, and the valid usage ids of its rules.
struct Tracer {
    flags_word: usize,
    /// `Tmin`, the direction and `Tmax` follow the origin.
    origin_word: usize,
    /// The ids for finite vectors, non-negative bounds, their order, and no NaN.
    extent_vuids: [u32; 4],
    /// The ids for each of [`EXCLUSIVE_FLAGS`].
    flag_vuids: Option<[u32; 3]>,
    /// The id for the time, which follows `Tmax`.
    time_vuid: Option<u32>,
}

/// Groups of flags of which a ray has at most one.
const EXCLUSIVE_FLAGS: [RayFlags; 3] = [
    RayFlags::SkipTrianglesKHR.union(RayFlags::SkipAABBsKHR),
    RayFlags::SkipTrianglesKHR.union(RayFlags::CullBackFacingTrianglesKHR).union(RayFlags::CullFrontFacingTrianglesKHR),
    RayFlags::OpaqueKHR.union(RayFlags::NoOpaqueKHR).union(RayFlags::CullOpaqueKHR).union(RayFlags::CullNoOpaqueKHR),
];

#[rustfmt::skip]
const TRACING: &[Op] = &[
    Op::RayQueryInitializeKHR, Op::TraceRayKHR, Op::TraceRayMotionNV, Op::HitObjectTraceRayNV,
    Op::HitObjectTraceRayMotionNV, Op::HitObjectTraceRayEXT, Op::HitObjectTraceReorderExecuteEXT,
    Op::HitObjectTraceRayMotionEXT, Op::HitObjectTraceMotionReorderExecuteEXT,
];

pub(crate) const TOPIC: Topic =
    Topic { rules: &[RULES], checks: &[(TRACING, trace), (&[Op::ReportIntersectionKHR], hit_kind)], ..Topic::EMPTY };

impl Tracer {
    fn of(op: Op) -> Self {
        let new = |flags_word, origin_word, first: u32, flag_vuids| Self {
            flags_word,
            origin_word,
            extent_vuids: [first, first + 1, first + 2, first + 3],
            flag_vuids,
            time_vuid: None,
        };
        let for_nv = new(
            word::HitObjectTraceRayNV::RAY_FLAGS,
            word::HitObjectTraceRayNV::ORIGIN,
            7705,
            Some([7712, 7713, 7714]),
        );
        let for_ext = new(
            word::HitObjectTraceRayEXT::RAY_FLAGS,
            word::HitObjectTraceRayEXT::RAY_ORIGIN,
            11878,
            Some([11883, 11884, 11885]),
        );
        match op {
            Op::RayQueryInitializeKHR => new(
                word::RayQueryInitializeKHR::RAY_FLAGS,
                word::RayQueryInitializeKHR::RAY_ORIGIN,
                6348,
                Some([6889, 6890, 6891]),
            ),
            Op::TraceRayKHR => {
                new(word::TraceRayKHR::RAY_FLAGS, word::TraceRayKHR::RAY_ORIGIN, 6355, Some([6552, 6892, 6893]))
            }
            Op::TraceRayMotionNV => Self {
                time_vuid: Some(6366),
                ..new(word::TraceRayKHR::RAY_FLAGS, word::TraceRayKHR::RAY_ORIGIN, 6361, None)
            },
            Op::HitObjectTraceRayNV => for_nv,
            Op::HitObjectTraceRayMotionNV => Self { time_vuid: Some(7710), ..for_nv },
            Op::HitObjectTraceRayEXT | Op::HitObjectTraceReorderExecuteEXT => for_ext,
            _ => Self { time_vuid: Some(11882), ..for_ext },
        }
    }
}

fn trace(cx: &Context, inst: Inst) -> Check {
    if cx.is_vulkan() {
        let tracer = Tracer::of(inst.op());
        cx.passes(flags(cx, inst, &tracer));
        cx.passes(extent(cx, inst, &tracer));
    }
    Ok(())
}

fn flags(cx: &Context, inst: Inst, tracer: &Tracer) -> Check {
    let flags = RayFlags(cx.constant_u32(inst.id(tracer.flags_word)).unwrap_or(0));
    let rule = if inst.op() == Op::RayQueryInitializeKHR { &QUERY_FLAGS } else { &FLAGS };
    for (group, vuid) in EXCLUSIVE_FLAGS.into_iter().zip(tracer.flag_vuids.into_iter().flatten()) {
        ensure!((flags & group).0.count_ones() <= 1, rule, inst.at(tracer.flags_word), vuid vuid,
            "a ray can have only one of the flags `{}`", flags & group);
    }
    Ok(())
}

/// The value of a scalar 32-bit float constant.
fn float(cx: &Context, id: Id) -> Option<f32> {
    let is_constant = matches!(cx.op_of(id), Op::Constant | Op::ConstantNull) && cx.type_of(id).is(FLOAT32);
    is_constant.then(|| f32::from_bits(cx.def(id).word(word::Constant::VALUE)))
}

fn extent(cx: &Context, inst: Inst, tracer: &Tracer) -> Check {
    let [origin, t_min, direction, t_max, time] = std::array::from_fn(|offset| tracer.origin_word + offset);
    let [finite_vuid, sign_vuid, order_vuid, nan_vuid] = tracer.extent_vuids;
    let wrong = |word: usize, value: f32, vuid: u32, needed: &str| {
        let vuid = if value.is_nan() && word != time { nan_vuid } else { vuid };
        Err(fault!(EXTENT, inst.at(word), vuid vuid,
                "`{}` must be {needed}, but has the value {value}", cx.operand_name(inst, word)))
    };
    for word in [origin, direction] {
        let vector = cx.def(inst.id(word));
        let is_composite = matches!(vector.op(), Op::ConstantComposite | Op::CompositeConstruct);
        let mut components = vector
            .ids_from(word::ConstantComposite::CONSTITUENTS)
            .filter(|_| is_composite)
            .filter_map(|id| float(cx, id));
        if let Some(value) = components.find(|value| !value.is_finite()) {
            return wrong(word, value, finite_vuid, "finite");
        }
    }
    let value_at = |word| float(cx, inst.id(word));
    for word in [t_min, t_max] {
        if let Some(value) = value_at(word).filter(|value| value.is_nan() || *value < 0.0) {
            return wrong(word, value, sign_vuid, "zero or more");
        }
    }
    if let (Some(least), Some(most)) = (value_at(t_min), value_at(t_max))
        && least > most
    {
        return wrong(
            t_min,
            least,
            order_vuid,
            &format!("at most `{}`, which is {most}", cx.operand_name(inst, t_max)),
        );
    }
    match tracer.time_vuid.zip(value_at(time)) {
        Some((vuid, value)) if !(0.0..=1.0).contains(&value) => wrong(time, value, vuid, "from 0 to 1"),
        _ => Ok(()),
    }
}

fn hit_kind(cx: &Context, inst: Inst) -> Check {
    if let Some(kind) =
        cx.constant_u32(inst.id(word::ReportIntersectionKHR::HIT_KIND)).filter(|&kind| kind > 127 && cx.is_vulkan())
    {
        cx.report(fault!(HIT_KIND, inst.at(word::ReportIntersectionKHR::HIT_KIND), vuid 6998,
            "the kind of a hit is at most 127, not {kind}"));
    }
    Ok(())
}

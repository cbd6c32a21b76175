//! Extensions, imports, and the instructions of the extended sets.

mod clspv;
mod debug_info;
mod glsl;
mod graph_debug_info;
mod imports;
mod metadata;
mod opencl;
mod printf;
mod source_lines;

use crate::prelude::*;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

rules! {
    /// The instructions of `GLSL.std.450` and `OpenCL.std` neither take nor give bfloat16 or FP8 floats.
    ENCODING = "extended.float-encoding", fix "Convert to an IEEE 754 float with `OpFConvert`, and back afterwards.";
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[
        RULES,
        imports::RULES,
        glsl::RULES,
        opencl::RULES,
        metadata::RULES,
        debug_info::RULES,
        source_lines::RULES,
        graph_debug_info::RULES,
        clspv::RULES,
        printf::RULES,
    ],
    checks: &[
        (&[Op::Extension], imports::extension),
        (&[Op::ExtInstImport], imports::import),
        (&[Op::ExtInst, Op::ExtInstWithForwardRefsKHR], instruction),
    ],
    ..Topic::EMPTY
};

/// What is remembered for the sets that describe a module.
#[derive(Default)]
pub(crate) struct Sets {
    /// The version in the name of each import that has one.
    versions: RefCell<BTreeMap<Id, u32>>,
    sources: RefCell<source_lines::Sources>,
    /// The entry points as indexes, in the order that finds a kernel's.
    kernels: OnceCell<Vec<usize>>,
    /// Each function and name that a `Kernel` instruction has given.
    named_kernels: RefCell<BTreeSet<(Id, Id)>>,
    /// The position of each `OpGraphEndARM`.
    graph_ends: OnceCell<Vec<u32>>,
}

fn instruction(cx: &Context, inst: Inst) -> Check {
    match cx.ext_set(inst.id(word::ExtInst::SET)) {
        Some(ExtSet::Glsl) => float_encodings(cx, inst).and_then(|()| glsl::check(cx, inst)),
        Some(ExtSet::OpenCl) => float_encodings(cx, inst).and_then(|()| opencl::check(cx, inst)),
        Some(ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo) => debug_info::check(cx, inst),
        Some(ExtSet::GraphDebugInfo) => graph_debug_info::check(cx, inst),
        Some(ExtSet::ClspvReflection) => clspv::check(cx, inst),
        Some(ExtSet::DebugPrintf) => printf::check(cx, inst),
        _ => Ok(()),
    }
}

#[inline]
fn float_encodings(cx: &Context, inst: Inst) -> Check {
    use FPEncoding as E;
    let mut encoded = None;
    if cx.has(Capability::BFloat16TypeKHR) || cx.has(Capability::Float8EXT) {
        cx.for_each_use(inst, |word, _| {
            if matches!(cx.type_at(inst, word).encoding, Some(E::BFloat16KHR | E::Float8E4M3EXT | E::Float8E5M2EXT)) {
                encoded.get_or_insert(word);
            }
        });
    }
    encoded.map_or(Ok(()), |word| Err(cx.wrong_type(&ENCODING, inst, word, "in IEEE 754's encoding")))
}

/// The version of the set that `inst` is from, or zero if its name has none.
fn set_version(cx: &Context, inst: Inst) -> u32 {
    cx.state.sets.versions.borrow().get(&inst.id(word::ExtInst::SET)).copied().unwrap_or(0)
}

//! Scalars, vectors and matrices.

use super::{SIZE, part, size};
use crate::prelude::*;

rules! {
    /// An integer has 8, 16, 32 or 64 bits, and a float 16, 32 or 64 or the width of its encoding.
    WIDTH = "type.width", fix "Use one of those widths. Other integers need `ArbitraryPrecisionIntegersINTEL`.";
    /// A scalar of any width but 32, and a cooperative matrix of encoded floats, needs a capability.
    CAPABILITY = "type.capability", fix "Declare one of the capabilities listed, or use a 32-bit type.";
    /// The signedness of a 32-bit integer is 0 or 1, and always 0 with the `Kernel` capability.
    SIGNEDNESS = "type.signedness", fix "Write 0 for unsigned and 1 for signed. In kernels the opcodes carry the sign.";
    /// The signedness of an integer of any other width is 0 or 1 as well.
    OTHER_SIGNEDNESS = "type.signedness-range", fix "Write 0 for unsigned and 1 for signed.", level Strict;
    /// A vector has 2, 3 or 4 components; 8 or 16 with `Vector16`; or any number from 1 with `LongVectorEXT`.
    COMPONENTS = "type.vector-length", fix "Use an array, or declare the capability.", vuids [12295];
    /// A matrix has 2, 3 or 4 columns.
    COLUMNS = "type.matrix-columns", fix "Use an array of vectors.";
    /// A cooperative matrix has `Subgroup` or `Workgroup` scope. With `Workgroup`, every entry point has a `LocalSize`,
    /// or a `LocalSizeId` whose constants come before the type.
    COOPERATIVE_SCOPE = "type.cooperative-scope",
        fix "Use `Subgroup` scope, or give the workgroup's size first.", vuids [12243];
}

/// Checks that the module has a capability for the type that `inst` declares, if it needs one.
fn enabled(cx: &Context, inst: Inst) -> Check {
    let ty = cx.ty(inst.id(word::RESULT_WITHOUT_TYPE));
    let needed = needs::to_declare_number(ty);
    if needed.is_empty() || cx.has_any(needed) {
        return Ok(());
    }
    let fault = fault!(CAPABILITY, inst, "{ty} needs the capability {}", one_of(needed));
    Err(fault.help(format_args!("add `OpCapability {}`", needed[0])))
}

fn note_width(cx: &Context, width: u32) {
    cx.state.types.has_narrow_scalar.update(|known| known || !width.is_multiple_of(32));
}

pub(super) fn int(cx: &Context, inst: Inst) -> Check {
    const ANY_WIDTH: Capability = Capability::ArbitraryPrecisionIntegersINTEL;
    let (width, signedness) = (inst.word(word::TypeInt::WIDTH), inst.word(word::TypeInt::SIGNEDNESS));
    note_width(cx, width);
    let out_of_range = |rule: &'static Rule| {
        fault!(rule, inst.at(word::TypeInt::SIGNEDNESS), "the signedness is {signedness}, not 0 or 1")
    };
    match width {
        32 if signedness > 1 => return Err(out_of_range(&SIGNEDNESS)),
        32 => {
            let is_allowed = signedness == 0 || !cx.has(Capability::Kernel);
            ensure!(
                is_allowed,
                SIGNEDNESS,
                inst.at(word::TypeInt::SIGNEDNESS),
                "integers have signedness 0 with the `Kernel` capability"
            );
        }
        4 | 8 | 16 | 64 => enabled(cx, inst)?,
        _ => ensure!(
            width > 0 && cx.has(ANY_WIDTH),
            WIDTH,
            inst.at(word::TypeInt::WIDTH),
            "an integer cannot have {width} bits"
        ),
    }
    if signedness > 1 {
        cx.report(out_of_range(&OTHER_SIGNEDNESS));
    }
    Ok(())
}

pub(super) fn float(cx: &Context, inst: Inst) -> Check {
    const HALF: &[Extension] =
        &[Extension::SPV_AMD_gpu_shader_half_float, Extension::SPV_AMD_gpu_shader_half_float_fetch];
    let width = inst.word(word::TypeFloat::WIDTH);
    note_width(cx, width);
    if let Some(encoding) = inst.get(word::TypeFloat::FLOATING_POINT_ENCODING).map(FPEncoding) {
        let needed = match encoding {
            FPEncoding::BFloat16KHR => 16,
            FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => 6,
            FPEncoding::Float4E2M1EXT => 4,
            _ => 8,
        };
        ensure!(
            width == needed,
            WIDTH,
            inst.at(word::TypeFloat::WIDTH),
            "a `{encoding}` float has {needed} bits, not {width}"
        );
        return Ok(());
    }
    match width {
        32 => Ok(()),
        16 if cx.extensions().contains_any(HALF) => Ok(()),
        16 | 64 => enabled(cx, inst),
        4 | 6 | 8 => Err(fault!(WIDTH, inst.at(word::TypeFloat::WIDTH), "a float of {width} bits needs an encoding")),
        _ => Err(fault!(WIDTH, inst.at(word::TypeFloat::WIDTH), "a float cannot have {width} bits")),
    }
}

pub(super) fn vector(cx: &Context, inst: Inst) -> Check {
    let is_address = |ty: &Type| ty.op == Op::TypePointer && cx.has(Capability::MaskedGatherScatterINTEL);
    part(cx, inst, word::TypeVector::COMPONENT_TYPE, |ty| ty.is(SCALAR) || is_address(ty), "a scalar")?;
    let count = inst.word(word::TypeVector::COMPONENT_COUNT);
    ensure!(count != 0, COMPONENTS, inst.at(word::TypeVector::COMPONENT_COUNT), vuid 12295,
        "a vector cannot have 0 components");
    let needed = needs::to_declare_number(cx.ty(inst.id(word::RESULT_WITHOUT_TYPE)));
    ensure!(
        needed.is_empty() || cx.has_any(needed),
        COMPONENTS, inst.at(word::TypeVector::COMPONENT_COUNT), vuid 12295,
            "a {count}-component vector needs the capability {}", one_of(needed)
    );
    Ok(())
}

pub(super) fn long_vector(cx: &Context, inst: Inst) -> Check {
    let (components, needed) =
        if cx.has(Capability::LongVectorEXT) { (SCALAR, "a scalar") } else { (NUMBER, "a number") };
    part(cx, inst, word::TypeVectorIdEXT::COMPONENT_TYPE, |ty| ty.is(components), needed)?;
    size(cx, inst, word::TypeVectorIdEXT::COMPONENT_COUNT, INT32)
}

pub(super) fn matrix(cx: &Context, inst: Inst) -> Check {
    part(
        cx,
        inst,
        word::TypeMatrix::COLUMN_TYPE,
        |ty| ty.op == Op::TypeVector && ty.scalar == Scalar::Float,
        "an `OpTypeVector` of floats",
    )?;
    let count = inst.word(word::TypeMatrix::COLUMN_COUNT);
    ensure!(
        (2..=4).contains(&count),
        COLUMNS,
        inst.at(word::TypeMatrix::COLUMN_COUNT),
        "a matrix has 2, 3 or 4 columns, not {count}"
    );
    Ok(())
}

pub(super) fn cooperative_matrix(cx: &Context, inst: Inst) -> Check {
    part(cx, inst, word::TypeCooperativeMatrixKHR::COMPONENT_TYPE, |ty| ty.is(NUMBER), "an integer or a float")?;
    enabled(cx, inst)?;
    for word in word::TypeCooperativeMatrixKHR::SCOPE..inst.word_count() {
        cx.expect(&SIZE, inst, word, INT)?;
        cx.constant(&SIZE, inst, word)?;
    }
    match cx.constant_u64(inst.id(word::TypeCooperativeMatrixKHR::SCOPE)).map(|scope| Scope(scope as u32)) {
        None | Some(Scope::Subgroup) => Ok(()),
        Some(Scope::Workgroup) => {
            cx.state.types.workgroup_sizes.get_or_init(|| WorkgroupSizes::of(cx)).precede(cx, inst)
        }
        Some(scope) => Err(fault!(
            COOPERATIVE_SCOPE, inst.at(word::TypeCooperativeMatrixKHR::SCOPE), vuid 12243,
            "the scope of a cooperative matrix is `Subgroup` or `Workgroup`, not `{scope}`"
        )),
    }
}

/// Whether every entry point gives its workgroup size, which a cooperative matrix in `Workgroup` scope must come after.
pub(super) enum WorkgroupSizes {
    MissingFrom(EntryInst),
    /// The last constant that gives part of a size, if any does.
    GivenUpTo(Option<Id>),
}

impl WorkgroupSizes {
    fn of(cx: &Context) -> Self {
        let mut constants = Vec::new();
        for entry in cx.entry_points() {
            match cx.mode(entry.function, ExecutionMode::LocalSizeId) {
                Some(mode) => constants.extend(mode.ids_from(word::ExecutionMode::PARAMETERS)),
                None if cx.mode(entry.function, ExecutionMode::LocalSize).is_some() => {}
                None => return Self::MissingFrom(*entry),
            }
        }
        Self::GivenUpTo(constants.into_iter().max_by_key(|&id| cx.def(id).index()))
    }

    fn precede(&self, cx: &Context, inst: Inst) -> Check {
        let fault = |problem| {
            fault!(
                COOPERATIVE_SCOPE,
                inst.at(word::TypeCooperativeMatrixKHR::SCOPE),
                "the matrix has `Workgroup` scope, but {problem}"
            )
        };
        match *self {
            Self::MissingFrom(entry) => Err(fault("an entry point has no `LocalSize` or `LocalSizeId`")
                .related(cx.inst(entry.inst), "this entry point")),
            Self::GivenUpTo(Some(last)) if cx.def(last).index() > inst.index() => {
                Err(fault("the workgroup's size is defined after it").related(cx.def(last), "part of the size"))
            }
            Self::GivenUpTo(_) => Ok(()),
        }
    }
}

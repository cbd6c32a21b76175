//! `OpenCL.std`.

use crate::prelude::*;
use StorageClass as S;
use ext::opencl::Op as C;

rules! {
    /// Each instruction of `OpenCL.std` takes and gives the types that the set lists. Most work on one scalar or vector
    /// type throughout, and a vector has 2, 3, 4, 8 or 16 components.
    TYPE = "opencl.type",
        fix "Convert the operand. Where OpenCL C mixes vectors and scalars, widen the scalar to a vector.";
    /// An `OpenCL.std` instruction that reads or writes memory takes a pointer to the type that it transfers, in a
    /// storage class that allows the access. Offsets and counts have the width of a physical pointer.
    MEMORY = "opencl.memory-operand", fix "Cast the pointer with `OpBitcast`, and the offset with `OpUConvert`.";
}

// The words of operands in extended sets that the grammar crate does not name.
const VLOADN_N: usize = word::ExtInst::OPERANDS + 2;
const VLOADN_OFFSET: usize = word::ExtInst::OPERANDS;
const VSTOREN_OFFSET: usize = word::ExtInst::OPERANDS + 1;
const PREFETCH_NUM_ELEMENTS: usize = word::ExtInst::OPERANDS + 1;

const FLOATS: TypePattern = FLOAT.or_vector();
const INTS: TypePattern = INT.or_vector();
const INTS32: TypePattern = INT32.or_vector();
const NUMBERS: TypePattern = NUMBER.or_vector();
const WIDE_FLOAT: TypePattern = FLOAT32.or(FLOAT.bits(64));
const SHUFFLED: TypePattern =
    NUMBER.vector_of(2).or(NUMBER.vector_of(4)).or(NUMBER.vector_of(8)).or(NUMBER.vector_of(16));
const VOID: Need = Declared(Op::TypeVoid);
const POINT: Need = Where("a float scalar or a vector of up to four", |cx, inst, word| {
    cx.type_at(inst, word).is(FLOATS) && cx.type_at(inst, word).count <= 4
});
const HALF_AS_WIDE: Need = Where("half as wide as the result, with as many components", |cx, inst, word| {
    let (result, half) = (cx.type_at(inst, RESULT_TYPE), cx.type_at(inst, word));
    half.count == result.count && half.width == result.width / 2
});

const READABLE: &[S] = &[S::UniformConstant, S::Generic, S::CrossWorkgroup, S::Workgroup, S::Function];
const WRITABLE: &[S] = READABLE.split_at(1).1;

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    let op = C(inst.word(word::ExtInst::INSTRUCTION));
    cx.row(&TYPE, inst, signature(op))?;
    vector_size(cx, inst, RESULT_TYPE, cx.ty(inst.id(RESULT_TYPE)))?;
    memory(cx, inst, op)
}

/// The result type and the operands, other than pointers and offsets.
#[rustfmt::skip]
fn signature(op: C) -> &'static [Need] {
    const fn alike(result: TypePattern) -> [Need; 4] {
        [Is(result), AS_RESULT, AS_RESULT, AS_RESULT]
    }
    match op {
        C::fract | C::modf | C::sincos | C::frexp | C::lgamma_r => &[Is(FLOATS), AS_RESULT],
        C::remquo => &[Is(FLOATS), AS_RESULT, AS_RESULT],
        C::ilogb => &[Is(INTS32), SameCount(FLOATS, RESULT_TYPE)],
        C::ldexp | C::pown | C::rootn => &[Is(FLOATS), AS_RESULT, SameCount(INTS32, RESULT_TYPE)],
        C::nan => &[Is(FLOATS), SameSize(INTS, RESULT_TYPE)],
        C::cross => const { &alike(FLOAT.vector_of(3).or(FLOAT.vector_of(4))) },
        C::distance | C::fast_distance | C::length | C::fast_length => &[ComponentOf(word::ExtInst::OPERANDS), POINT,
            Same(word::ExtInst::OPERANDS)],
        C::normalize | C::fast_normalize => &[POINT, AS_RESULT],
        // The rest of the mathematical and common instructions are numbered before the geometric ones.
        _ if op <= C::sign => const { &alike(FLOATS) },
        C::u_upsample | C::s_upsample
            => const { &[Is(INTS32.or(INT.bits(16)).or(INT.bits(64))), HALF_AS_WIDE, Same(word::ExtInst::OPERANDS)] },
        C::s_mad24 | C::u_mad24 | C::s_mul24 | C::u_mul24 => const { &alike(INTS32) },
        _ if (C::s_abs..=C::popcount).contains(&op) || (C::u_abs..=C::u_mad_hi).contains(&op) => const { &alike(INTS) },
        C::bitselect => const { &alike(NUMBERS) },
        C::select => &[Is(NUMBERS), AS_RESULT, AS_RESULT, SameSize(INTS, RESULT_TYPE)],
        C::shuffle => const { &[Is(SHUFFLED), SameComponent(SHUFFLED, RESULT_TYPE),
            SameSize(INT.vector(), RESULT_TYPE)] },
        C::shuffle2 => const { &[Is(SHUFFLED), SameComponent(SHUFFLED, RESULT_TYPE), Same(word::ExtInst::OPERANDS),
            SameSize(INT.vector(), RESULT_TYPE)] },
        C::vloadn => const { &[Is(NUMBER.vector())] },
        C::vload_half => &[Is(FLOAT)],
        C::vload_halfn | C::vloada_halfn => const { &[Is(FLOAT.vector())] },
        C::vstoren => const { &[VOID, Is(NUMBER.vector())] },
        C::vstore_half | C::vstore_half_r => &[VOID, Is(WIDE_FLOAT)],
        C::vstore_halfn | C::vstore_halfn_r | C::vstorea_halfn | C::vstorea_halfn_r
            => const { &[VOID, Is(WIDE_FLOAT.vector())] },
        C::printf => &[Is(INT32)],
        C::prefetch => &[VOID],
        _ => &[],
    }
}

fn memory(cx: &Context, inst: Inst, op: C) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let last = inst.word_count() - 1;
    // Only the instructions that the extension for untyped pointers names can take one.
    let takes_untyped = !matches!(op, C::vloadn | C::vstoren | C::prefetch);
    let pointer = |word, classes, pointee: &str, fits: &dyn Fn(&Type) -> bool| {
        let pointer = cx.pointer_into(&MEMORY, inst, word, classes)?;
        if fits(cx.ty(pointer.element)) || (takes_untyped && pointer.op == Op::TypeUntypedPointerKHR) {
            return Ok(());
        }
        Err(cx.wrong_type(&MEMORY, inst, word, format_args!("a pointer to {pointee}")))
    };
    // A vector load or store has an offset and then a pointer.
    let transfer = |data: &Type, offset: usize, classes| {
        size_t(cx, inst, offset)?;
        match op {
            C::vloadn | C::vstoren => pointer(offset + 1, classes, "the component type", &|ty| ty.id == data.component),
            _ => pointer(offset + 1, classes, "a 16-bit float", &|ty| ty.is(FLOAT.bits(16))),
        }
    };
    match op {
        C::fract | C::modf | C::sincos => pointer(last, WRITABLE, "the result type", &|ty| ty == result),
        C::frexp | C::lgamma_r | C::remquo => pointer(last, WRITABLE, "a 32-bit integer for each component", &|ty| {
            ty.is(INTS32) && ty.count == result.count
        }),
        C::vloadn | C::vload_half | C::vload_halfn | C::vloada_halfn => {
            let n = inst.get(VLOADN_N).unwrap_or(1);
            ensure!(n == result.count, TYPE, inst.at(VLOADN_N), "`{op}` loads {n} components, but gives {result}");
            transfer(result, VLOADN_OFFSET, READABLE)
        }
        _ if (C::vstoren..=C::vstorea_halfn_r).contains(&op) => {
            vector_size(cx, inst, word::ExtInst::OPERANDS, cx.type_at(inst, word::ExtInst::OPERANDS))?;
            transfer(cx.type_at(inst, word::ExtInst::OPERANDS), VSTOREN_OFFSET, WRITABLE)
        }
        C::printf => {
            let is_relaxed = cx.has_extension(Extension::SPV_EXT_relaxed_printf_string_address_space);
            let is_text = |ty: &Type| if ty.op == Op::TypeArray { cx.ty(ty.element) } else { ty }.is(INT.bits(8));
            pointer(
                word::ExtInst::OPERANDS,
                if is_relaxed { READABLE } else { &[S::UniformConstant] },
                "8-bit integers",
                &is_text,
            )
        }
        C::prefetch => {
            pointer(word::ExtInst::OPERANDS, &[S::CrossWorkgroup], "a number or a vector of them", &|ty| {
                ty.is(NUMBERS)
            })?;
            vector_size(cx, inst, word::ExtInst::OPERANDS, cx.ty(cx.type_at(inst, word::ExtInst::OPERANDS).element))?;
            size_t(cx, inst, PREFETCH_NUM_ELEMENTS)
        }
        _ => Ok(()),
    }
}

fn vector_size(cx: &Context, inst: Inst, word: usize, ty: &Type) -> Check {
    ensure!(
        matches!(ty.count, 0..=4 | 8 | 16),
        TYPE,
        inst.at(word),
        "`{}` works on vectors of 2, 3, 4, 8 or 16 components, but has {ty}",
        cx.name_of(inst)
    );
    Ok(())
}

fn size_t(cx: &Context, inst: Inst, word: usize) -> Check {
    let width = match cx.addressing {
        AddressingModel::Physical32 => 32,
        AddressingModel::Physical64 => 64,
        other => {
            let name = cx.name_of(inst);
            return Err(fault!(MEMORY, inst, "`{name}` needs `Physical32` or `Physical64` addressing, not `{other}`"));
        }
    };
    cx.expect(&MEMORY, inst, word, INT.bits(width)).map(drop)
}

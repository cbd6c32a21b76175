//! Loading, storing and measuring cooperative matrices.

use super::operands::{self, Direction, memory_operands};
use crate::prelude::*;
use crate::signature::{first_operand, operation};
use StorageClass as S;

rules! {
    /// Cooperative matrices and vectors are loaded from and stored to `Workgroup`, `StorageBuffer` or
    /// `PhysicalStorageBuffer` memory. A matrix's pointer is to a numeric scalar or vector, and a vector's to an array
    /// of those.
    POINTER = "cooperative.pointer", fix "Point at the data in a storage buffer or in `Workgroup` memory.",
        vuids [8973];
    /// The instructions that load, store and measure a cooperative matrix take one of their own extension. Strides are
    /// integers, and the choice of layout is a constant.
    OPERAND = "cooperative.matrix-operand", fix "Match the operands to the extension that the opcode is from.";
    /// Row- and column-major layouts need a stride. The interleaved layouts need `CooperativeMatrixLayoutsARM`, a
    /// constant stride of 1, 2 or 4, and a matrix made of whole blocks of 4 rows by 16 bytes, that many to a group.
    LAYOUT = "cooperative.matrix-layout", fix "Give a stride that suits the layout, or resize the matrix.";
    /// Only a tensor load decodes. Its `DecodeFunc` takes a `PhysicalStorageBuffer` pointer and two arrays with an
    /// element for each dimension, and returns a component. `DecodeVectorFunc` comes with it and returns 2, 4 or 8.
    DECODE = "cooperative.decode-function", fix "Give the function the signature in `SPV_NV_cooperative_matrix2`.";
}

/// Where the operands of a load or store are.
struct Access {
    direction: Direction,
    pointer: usize,
    /// The result type or the object.
    matrix: usize,
    /// The first word after those.
    rest: usize,
}

impl Access {
    fn of(inst: Inst) -> Self {
        match inst.result() {
            Some(_) => {
                Self { direction: Direction::Read, pointer: FIRST_OPERAND, matrix: RESULT_TYPE, rest: SECOND_OPERAND }
            }
            None => Self {
                direction: Direction::Write,
                pointer: word::CooperativeMatrixStoreKHR::POINTER,
                matrix: word::CooperativeMatrixStoreKHR::OBJECT,
                rest: word::CooperativeMatrixStoreKHR::MEMORY_LAYOUT,
            },
        }
    }
}

/// Checks that the value at `word` is a typed pointer to memory that a subgroup shares, and returns its type.
pub(super) fn shared_pointer<'c>(cx: &'c Context, inst: Inst, word: usize, vuid: Option<u32>) -> Check<&'c Type> {
    operands::pointer(cx, inst, word)?;
    cx.need(&POINTER, inst, word, Declared(Op::TypePointer))?;
    shared_storage(cx, inst, word, vuid)
}

fn shared_storage<'c>(cx: &'c Context, inst: Inst, word: usize, vuid: Option<u32>) -> Check<&'c Type> {
    let shared = [S::Workgroup, S::StorageBuffer, S::PhysicalStorageBuffer];
    cx.pointer_into(&POINTER, inst, word, &shared).map_err(|fault| fault.vuid(vuid))
}

fn numeric_pointee(cx: &Context, inst: Inst, word: usize, pointer: &Type) -> Check {
    if pointer.op == Op::TypePointer && !cx.ty(pointer.element).is(NUMBER.or_vector()) {
        return Err(cx.wrong_type(&POINTER, inst, word, "a pointer to a numeric scalar or vector"));
    }
    Ok(())
}

pub(super) fn access_nv(cx: &Context, inst: Inst) -> Check {
    let access = Access::of(inst);
    cx.need(&OPERAND, inst, access.matrix, Declared(Op::TypeCooperativeMatrixNV))?;
    let pointer = shared_pointer(cx, inst, access.pointer, None)?;
    numeric_pointee(cx, inst, access.pointer, pointer)?;
    cx.signature(&OPERAND, inst, Any, access.rest, &[Is(INT), Is(BOOL)])?;
    cx.constant(&OPERAND, inst, access.rest + 1)?;
    optional_operands(cx, inst, access.rest + 2, access.direction, pointer)
}

pub(super) fn access_khr(cx: &Context, inst: Inst) -> Check {
    let access = Access::of(inst);
    let matrix = cx.need(&OPERAND, inst, access.matrix, Declared(Op::TypeCooperativeMatrixKHR))?;
    let pointer = operands::pointer(cx, inst, access.pointer)?;
    if cx.is_vulkan() {
        shared_storage(cx, inst, access.pointer, Some(8973))?;
    }
    numeric_pointee(cx, inst, access.pointer, pointer)?;
    cx.signature(&OPERAND, inst, Any, access.rest, &[Is(INT); 2])?;
    cx.constant(&OPERAND, inst, access.rest)?;
    layout(cx, inst, access.rest, matrix)?;
    optional_operands(cx, inst, access.rest + 2, access.direction, pointer)
}

/// Checks the memory operands at `word` if there are any; without them no alignment is asked for.
pub(super) fn optional_operands(cx: &Context, inst: Inst, word: usize, direction: Direction, pointer: &Type) -> Check {
    if word < inst.word_count() { memory_operands(cx, inst, word, direction, pointer) } else { Ok(()) }
}

/// Checks the layout at `word` against the stride after it.
fn layout(cx: &Context, inst: Inst, word: usize, matrix: &Type) -> Check {
    use CooperativeMatrixLayout as Layout;
    let value = cx.constant_u64(inst.id(word)).and_then(|value| value.try_into().ok());
    let Some(layout) = value.map(CooperativeMatrixLayout) else { return Ok(()) };
    let at = inst.at(word);
    let by_rows = layout == Layout::RowBlockedInterleavedARM;
    let is_interleaved = by_rows || layout == Layout::ColumnBlockedInterleavedARM;
    let is_enabled = !is_interleaved || cx.has(Capability::CooperativeMatrixLayoutsARM);
    ensure!(is_enabled, LAYOUT, at, "`{layout}` needs the capability `CooperativeMatrixLayoutsARM`");
    let needs_stride = is_interleaved || matches!(layout, Layout::RowMajorKHR | Layout::ColumnMajorKHR);
    ensure!(!needs_stride || inst.word_count() > word + 1, LAYOUT, at, "`{layout}` needs a `Stride`");
    if !is_interleaved {
        return Ok(());
    }
    cx.constant(&LAYOUT, inst, word + 1)?;
    let Some(stride) = cx.constant_u64(inst.id(word + 1)) else { return Ok(()) };
    ensure!(
        matches!(stride, 1 | 2 | 4),
        LAYOUT,
        inst.at(word + 1),
        "`{layout}` takes a stride of 1, 2 or 4, not {stride}"
    );
    let rows = 4;
    let columns = u64::from(16 / (matrix.width / 8).clamp(1, 16));
    let (rows, columns) = if by_rows { (rows, columns * stride) } else { (rows * stride, columns) };
    for (size_word, unit, name) in [
        (word::TypeCooperativeMatrixKHR::ROWS, rows, "rows"),
        (word::TypeCooperativeMatrixKHR::COLUMNS, columns, "columns"),
    ] {
        let size = cx.constant_u64(cx.def(matrix.id).id(size_word)).unwrap_or(0);
        ensure!(size.is_multiple_of(unit), LAYOUT, at, "`{layout}` needs a multiple of {unit} {name} here, not {size}");
    }
    Ok(())
}

pub(super) fn tensor_access(cx: &Context, inst: Inst) -> Check {
    use TensorAddressingOperands as Addressing;
    let Access { direction, pointer, matrix, rest } = Access::of(inst);
    let matrix = cx.need(&OPERAND, inst, matrix, Declared(Op::TypeCooperativeMatrixKHR))?;
    let pointer = shared_pointer(cx, inst, pointer, Some(8973))?;
    let is_load = direction == Direction::Read;
    if is_load {
        cx.need(&OPERAND, inst, rest, AS_RESULT)?;
    }
    let layout_word = rest + usize::from(is_load);
    let layout = cx.need(&OPERAND, inst, layout_word, Declared(Op::TypeTensorLayoutNV))?;
    memory_operands(cx, inst, layout_word + 1, direction, pointer)?;
    let mask_word = operands::after_mask(inst, layout_word + 1);
    let mask = TensorAddressingOperands(inst.word(mask_word));
    let mut word = mask_word + 1;
    if mask.contains(Addressing::TensorView) {
        cx.need(&OPERAND, inst, word, Declared(Op::TypeTensorViewNV))?;
        word += 1;
    }
    let has_scalar = mask.contains(Addressing::DecodeFunc);
    let has_vector = mask.contains(Addressing::DecodeVectorFunc);
    ensure!(is_load || !(has_scalar || has_vector), DECODE, inst.at(mask_word), "a store cannot decode");
    ensure!(has_scalar || !has_vector, DECODE, inst.at(mask_word), "`DecodeVectorFunc` needs `DecodeFunc` too");
    let dimensions = cx.constant_u64(cx.def(layout.id).id(word::TypeTensorLayoutNV::DIM));
    for (word, is_present, is_vector) in [(word, has_scalar, false), (word + 1, has_vector, true)] {
        if is_present && let Some(problem) = decoder_problem(cx, inst.id(word), matrix, dimensions, is_vector) {
            return Err(fault!(DECODE, inst.at(word), "the decoder {} must {problem}", inst.id(word)));
        }
    }
    Ok(())
}

fn decoder_problem(
    cx: &Context,
    id: Id,
    matrix: &Type,
    dimensions: Option<u64>,
    is_vector: bool,
) -> Option<&'static str> {
    let signature = cx.def(cx.def(id).id(word::Function::FUNCTION_TYPE));
    let returned = cx.ty(signature.id(word::TypeFunction::RETURN_TYPE));
    let [pointer, block, position] =
        [0, 1, 2].map(|index| cx.ty(signature.id(word::TypeFunction::PARAMETER_TYPES + index)));
    let is_coordinate = |ty: &Type| {
        ty.op == Op::TypeArray && (ty.count == 0 || dimensions.is_none_or(|count| count == u64::from(ty.count)))
    };
    let is_chunk = returned.is(NUMBER.vector()) && matches!(returned.count, 0 | 2 | 4 | 8);
    if cx.op_of(id) != Op::Function {
        Some("be a function")
    } else if !is_vector && returned.id != matrix.element {
        Some("return the matrix's component type")
    } else if is_vector && !(is_chunk && returned.element == matrix.element) {
        Some("return a vector of 2, 4 or 8 of the matrix's components")
    } else if pointer.storage != Some(S::PhysicalStorageBuffer) {
        Some("take a pointer into `PhysicalStorageBuffer` first")
    } else if !is_coordinate(block) || !is_coordinate(position) {
        Some("take two arrays after its pointer, each with an element for every dimension of the tensor")
    } else {
        None
    }
}

/// A length, whether it stands alone or in an `OpSpecConstantOp`.
pub(super) fn length(cx: &Context, inst: Inst) -> Check {
    let (op, word) = (operation(inst), first_operand(inst));
    let kind = match op {
        Op::CooperativeMatrixLengthKHR => Op::TypeCooperativeMatrixKHR,
        Op::CooperativeMatrixLengthNV => Op::TypeCooperativeMatrixNV,
        _ => return Ok(()),
    };
    cx.expect(&OPERAND, inst, RESULT_TYPE, UINT32)?;
    let id = inst.id(word);
    let found = cx.op_of(inst.id(word));
    ensure!(found == kind, OPERAND, inst.at(word), "`{op}` measures an `{kind}`, but {id} is an `{found}`");
    Ok(())
}

pub(super) fn coordinate(cx: &Context, inst: Inst) -> Check {
    cx.signature(
        &OPERAND,
        inst,
        Is(INT32.vector_of(2)),
        FIRST_OPERAND,
        &[Declared(Op::TypeCooperativeMatrixKHR), Is(INT32)],
    )
}

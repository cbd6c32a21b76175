//! What Vulkan adds to the rules for loading, storing and accumulating cooperative matrices and vectors.

use crate::prelude::*;
use CooperativeVectorMatrixLayout as Layout;

rules! {
    /// In Vulkan, the stride of a cooperative matrix in memory is a multiple of 16 bytes, or of the size of a row or
    /// column if that is less. Cooperative vectors, their biases and their strides align to 16 bytes, and their
    /// matrices to 64. Only constants are judged.
    ALIGNMENT = "cooperative.alignment",
        fix "Pad the data, so that the stride or offset is a multiple of the alignment.",
        vuids [6324, 8986, 10096, 10097, 10098, 10099, 10100, 10101], level Strict;
    /// In Vulkan, a matrix of 8-bit floats has an optimal layout. Cooperative vectors accumulate 16- or 32-bit floats
    /// into a storage buffer, and an outer product takes 16-bit floats and the layout for training.
    FORMAT = "cooperative.vector-format",
        fix "Convert the matrix or the vectors to a format that the instruction takes.",
        vuids [10090, 10092, 10093], level Strict;
}

#[rustfmt::skip]
const OPS: &[Op] = &[
    Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixStoreKHR, Op::CooperativeMatrixLoadNV,
    Op::CooperativeMatrixStoreNV, Op::CooperativeVectorLoadNV, Op::CooperativeVectorStoreNV,
    Op::CooperativeVectorMatrixMulNV, Op::CooperativeVectorMatrixMulAddNV, Op::CooperativeVectorReduceSumAccumulateNV,
    Op::CooperativeVectorOuterProductAccumulateNV,
];

pub(crate) const TOPIC: Topic = Topic { rules: &[RULES], checks: &[(OPS, check)], ..Topic::EMPTY };

fn check(cx: &Context, inst: Inst) -> Check {
    if cx.is_vulkan() {
        cx.passes(instruction(cx, inst));
    }
    Ok(())
}

fn instruction(cx: &Context, inst: Inst) -> Check {
    let is_row_major = |word| cx.constant_u32(inst.id(word)).filter(|&layout| layout <= 1).map(|layout| layout == 0);
    let is_false = |word| match cx.op_of(inst.id(word)) {
        Op::ConstantTrue => Some(false),
        op => (op == Op::ConstantFalse).then_some(true),
    };
    let load = |stride_word| Strided {
        pointer_word: word::CooperativeMatrixLoadKHR::POINTER,
        matrix_word: RESULT_TYPE,
        stride_word,
    };
    let store = |stride_word| Strided {
        pointer_word: word::CooperativeMatrixStoreKHR::POINTER,
        matrix_word: word::CooperativeMatrixStoreKHR::OBJECT,
        stride_word,
    };
    match inst.op() {
        Op::CooperativeMatrixLoadKHR => load(word::CooperativeMatrixLoadKHR::STRIDE).check(
            cx,
            inst,
            is_row_major(word::CooperativeMatrixLoadKHR::MEMORY_LAYOUT),
            8986,
        ),
        Op::CooperativeMatrixStoreKHR => store(word::CooperativeMatrixStoreKHR::STRIDE).check(
            cx,
            inst,
            is_row_major(word::CooperativeMatrixStoreKHR::MEMORY_LAYOUT),
            8986,
        ),
        Op::CooperativeMatrixLoadNV => load(word::CooperativeMatrixLoadNV::STRIDE).check(
            cx,
            inst,
            is_false(word::CooperativeMatrixLoadNV::COLUMN_MAJOR),
            6324,
        ),
        Op::CooperativeMatrixStoreNV => store(word::CooperativeMatrixStoreNV::STRIDE).check(
            cx,
            inst,
            is_false(word::CooperativeMatrixStoreNV::COLUMN_MAJOR),
            6324,
        ),
        Op::CooperativeVectorLoadNV => aligned(cx, inst, word::CooperativeVectorLoadNV::OFFSET, 16, 10099),
        Op::CooperativeVectorStoreNV => aligned(cx, inst, word::CooperativeVectorStoreNV::OFFSET, 16, 10099),
        Op::CooperativeVectorMatrixMulNV => product(cx, inst, word::CooperativeVectorMatrixMulNV::MEMORY_LAYOUT),
        Op::CooperativeVectorMatrixMulAddNV => product(cx, inst, word::CooperativeVectorMatrixMulAddNV::MEMORY_LAYOUT)
            .and_then(|()| aligned(cx, inst, word::CooperativeVectorMatrixMulAddNV::BIAS_OFFSET, 16, 10098)),
        Op::CooperativeVectorReduceSumAccumulateNV => sum(cx, inst),
        _ => outer_product(cx, inst),
    }
}

/// Where a load or a store of a matrix has its operands.
struct Strided {
    pointer_word: usize,
    matrix_word: usize,
    stride_word: usize,
}

impl Strided {
    fn check(&self, cx: &Context, inst: Inst, is_row_major: Option<bool>, vuid: u32) -> Check {
        const ROWS: usize = 4;
        const COLUMNS: usize = 5;
        let matrix = cx.type_at(inst, self.matrix_word);
        let length = is_row_major.and_then(|is| cx.constant_u32(cx.def(matrix.id).id(if is { COLUMNS } else { ROWS })));
        let (Some(length), Some(stride)) = (length, cx.constant_u32(inst.id(self.stride_word))) else { return Ok(()) };
        // The stride counts what the pointer points to.
        let unit = cx.ty(cx.type_at(inst, self.pointer_word).element);
        let bytes = u64::from(stride) * u64::from((unit.width / 8).saturating_mul(unit.count));
        let alignment = (u64::from(length) * u64::from(matrix.width / 8)).clamp(1, 16);
        ensure!(bytes.is_multiple_of(alignment), ALIGNMENT, inst.at(self.stride_word), vuid vuid,
            "the stride is {bytes} bytes, but must be a multiple of {alignment}");
        Ok(())
    }
}

fn aligned(cx: &Context, inst: Inst, word: usize, alignment: u64, vuid: u32) -> Check {
    let bytes = cx.constant_u64(inst.id(word)).unwrap_or(0);
    ensure!(bytes.is_multiple_of(alignment), ALIGNMENT, inst.at(word), vuid vuid,
        "`{}` is {bytes} bytes, but must be a multiple of {alignment}", cx.operand_name(inst, word));
    Ok(())
}

/// Checks the product of a matrix and a vector, whose `Transpose` and `MatrixStride` follow its `MemoryLayout`.
fn product(cx: &Context, inst: Inst, layout_word: usize) -> Check {
    const MATRIX_OFFSET: usize = 6;
    const MATRIX_INTERPRETATION: usize = 7;
    aligned(cx, inst, MATRIX_OFFSET, 64, 10097)?;
    let layout = cx.constant_u32(inst.id(layout_word)).map(Layout);
    let Some(layout @ (Layout::RowMajorNV | Layout::ColumnMajorNV)) = layout else { return Ok(()) };
    let components = cx.constant_u32(inst.id(MATRIX_INTERPRETATION)).map(ComponentType);
    ensure!(!matches!(components, Some(ComponentType::FloatE4M3NV | ComponentType::FloatE5M2NV)), FORMAT,
        inst.at(layout_word), vuid 10090, "a matrix of 8-bit floats needs an optimal layout, not `{layout}`");
    aligned(cx, inst, layout_word + 2, 16, 10096)
}

fn accumulates_into_buffer(cx: &Context, inst: Inst, vuid: u32) -> Check {
    let classes = &[StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer];
    cx.pointer_into(&FORMAT, inst, word::CooperativeVectorOuterProductAccumulateNV::POINTER, classes)
        .map(drop)
        .map_err(|fault| fault.vuid(vuid))
}

fn has_floats(cx: &Context, inst: Inst, word: usize, widths: &[u32]) -> bool {
    let vector = cx.type_at(inst, word);
    vector.scalar == Scalar::Float && vector.encoding.is_none() && widths.contains(&vector.width)
}

fn sum(cx: &Context, inst: Inst) -> Check {
    accumulates_into_buffer(cx, inst, 10092)?;
    if !has_floats(cx, inst, word::CooperativeVectorReduceSumAccumulateNV::V, &[16, 32]) {
        return Err(cx.wrong_type(&FORMAT, inst, FIRST_OPERAND, "a vector of 16- or 32-bit floats").vuid(10092));
    }
    aligned(cx, inst, word::CooperativeVectorReduceSumAccumulateNV::OFFSET, 16, 10100)
}

fn outer_product(cx: &Context, inst: Inst) -> Check {
    const LAYOUT: usize = 5;
    const INTERPRETATION: usize = 6;
    accumulates_into_buffer(cx, inst, 10093)?;
    if let Some(word) = [FIRST_OPERAND, SECOND_OPERAND].into_iter().find(|&word| !has_floats(cx, inst, word, &[16])) {
        return Err(cx.wrong_type(&FORMAT, inst, word, "a vector of 16-bit floats").vuid(10093));
    }
    let layout = cx.constant_u32(inst.id(LAYOUT)).map_or(Layout::TrainingOptimalNV, Layout);
    ensure!(layout == Layout::TrainingOptimalNV, FORMAT, inst.at(LAYOUT), vuid 10093,
        "an outer product needs the layout `TrainingOptimalNV`, not `{layout}`");
    let components = cx.constant_u32(inst.id(INTERPRETATION)).map_or(ComponentType::Float16NV, ComponentType);
    ensure!(matches!(components, ComponentType::Float16NV | ComponentType::Float32NV), FORMAT, inst.at(INTERPRETATION),
        vuid 10093, "an outer product accumulates 16- or 32-bit floats, not `{components}`");
    aligned(cx, inst, word::CooperativeVectorOuterProductAccumulateNV::OFFSET, 64, 10101)
}

//! The layout standards, and the layouts that modules declare.

use spirvkit_core::grammar::{Decoration, Op};
use spirvkit_core::layout::{Distance, Extent, Major, MatrixLayout, Standard, straddles};
use spirvkit_core::{Id, Module};

/// The offsets in `struct { float; vec3; float[2]; struct { double; float }; float; row_major mat2x3; float }`.
fn offsets(standard: Standard) -> [u64; 7] {
    let float = Extent::scalar(4);
    let mut inner = standard.structure();
    inner.place(Extent::scalar(8));
    inner.place(float);
    let (rows, length) = Major::Row.vectors(2, 3);
    let matrix = standard.array(standard.vector(4, length), rows.into());
    let mut block = standard.structure();
    [float, standard.vector(4, 3), standard.array(float, 2), inner.extent(), float, matrix, float]
        .map(|member| block.place(member))
}

#[test]
fn each_standard_places_members_at_its_lowest_offsets() {
    assert_eq!(offsets(Standard::Std140), [0, 16, 32, 64, 80, 96, 144]);
    assert_eq!(offsets(Standard::Std430), [0, 16, 28, 40, 56, 64, 88]);
    assert_eq!(offsets(Standard::Scalar), [0, 4, 16, 24, 36, 40, 64]);
}

#[test]
fn sizes_saturate() {
    let mut block = Standard::Std140.structure();
    block.place(Standard::Std140.array(Extent::scalar(4), u64::MAX));
    assert_eq!(block.place(Extent::scalar(4)), u64::MAX);
}

#[test]
fn a_vector_straddles_when_it_crosses_16_bytes_or_is_large_and_unaligned() {
    assert!(!straddles(20, 12) && straddles(24, 12));
    assert!(!straddles(16, 32) && straddles(8, 24));
}

#[test]
fn declared_sizes_follow_strides_majorness_and_specialised_lengths() {
    let [float, uint, length, column, matrix, array, rest, block] = [1, 2, 3, 4, 5, 6, 7, 8];
    let instructions: &[(Op, &[u32])] = &[
        (Op::Decorate, &[array, Decoration::ArrayStride.0, 8]),
        (Op::Decorate, &[block, Decoration::Block.0]),
        (Op::MemberDecorate, &[block, 2, Decoration::Offset.0, 96]),
        (Op::MemberDecorate, &[block, 1, Decoration::Offset.0, 0]),
        (Op::MemberDecorate, &[block, 1, Decoration::RowMajor.0]),
        (Op::MemberDecorate, &[block, 1, Decoration::MatrixStride.0, 16]),
        (Op::MemberDecorate, &[block, 0, Decoration::Offset.0, 48]),
        (Op::TypeFloat, &[float, 32]),
        (Op::TypeInt, &[uint, 32, 0]),
        (Op::SpecConstant, &[uint, length, 1]),
        (Op::TypeVector, &[column, float, 3]),
        (Op::TypeMatrix, &[matrix, column, 2]),
        (Op::TypeArray, &[array, float, length]),
        (Op::TypeRuntimeArray, &[rest, float]),
        (Op::TypeStruct, &[block, array, matrix, rest]),
    ];
    let module = Module::from_words(crate::module(9, instructions)).unwrap();

    let members: Vec<_> = module.member_layouts(Id(block)).collect();
    assert_eq!(members.iter().map(|member| member.offset).collect::<Vec<_>>(), [48, 0, 96].map(Distance::Bytes));
    assert_eq!(members[1].matrix, MatrixLayout { stride: Some(16), major: Some(Major::Row) });
    assert_eq!([1, 3].map(|index| module.member_layout(Id(block), index)), [Some(members[1]), None]);
    assert_eq!([array, rest].map(|id| module.array_stride(Id(id))), [Distance::Bytes(8), Distance::Missing]);

    let sizes = module.declared_sizes(|_| 5);
    assert_eq!(members.iter().map(|member| sizes.of(member.ty, member.matrix)).collect::<Vec<_>>(), [40, 48, 0]);
    assert_eq!(sizes.of(Id(block), MatrixLayout::default()), 96);
}

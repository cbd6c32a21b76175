use crate::{builder, finish};
use spirvkit_build::*;

/// `struct { float; vec3; float[2]; mat2x3; struct { vec2; float; }; float; mat2x3[]; }`
#[test]
fn members_get_the_offsets_and_strides_of_each_standard() {
    let cases = [
        (Standard::Std140, Major::Column, [0, 16, 32, 64, 96, 112, 128], 16, 16, 32),
        (Standard::Std140, Major::Row, [0, 16, 32, 64, 112, 128, 144], 16, 16, 48),
        (Standard::Std430, Major::Column, [0, 16, 28, 48, 80, 96, 112], 4, 16, 32),
        (Standard::Std430, Major::Row, [0, 16, 28, 40, 64, 80, 88], 4, 8, 24),
        (Standard::Scalar, Major::Column, [0, 4, 16, 24, 48, 60, 64], 4, 12, 24),
    ];
    for (standard, major, offsets, float_stride, matrix_stride, matrices_stride) in cases {
        let (mut b, layout) = (builder(Target::VULKAN_1_3), Layout { standard, major });
        let (float, vec2, vec3) = (b.type_of::<f32>(), b.vector_of::<f32>(2), b.vector_of::<f32>(3));
        let (floats, matrix) = (b.array_in(layout, float, 2), b.type_matrix(vec3, 2));
        let (inner, matrices) = (b.struct_in(layout, [vec2, float]), b.runtime_array_in(layout, matrix));
        let block = b.struct_in(layout, [float, vec3, floats, matrix, inner, float, matrices]);
        assert_eq!(b.array_in(layout, float, 2), floats);
        assert_eq!(b.laid_out(block).unwrap().offsets, offsets, "{layout:?}");
        assert_eq!(b.laid_out(floats).unwrap().stride, Some(float_stride));

        let module = finish(&mut b);
        for member in module.member_layouts(block.into()) {
            assert_eq!(member.offset.bytes(), Some(offsets[member.index as usize]));
            let expected = matches!(member.index, 3 | 6).then_some((major, matrix_stride));
            assert_eq!(member.matrix.major.zip(member.matrix.stride), expected);
        }
        let strides = [floats, matrices].map(|array| module.array_stride(array.into()).bytes());
        assert_eq!(strides, [Some(float_stride), Some(matrices_stride)]);
    }
}

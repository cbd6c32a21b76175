use crate::{builder, finish, outline, procedure};
use spirvkit_build::*;

/// Checks that `calls` fail with the error that they return, and that the builder is as new afterwards.
#[track_caller]
fn fails(calls: impl FnOnce(&mut Builder) -> Error) {
    let mut b = builder(Target::VULKAN_1_3);
    let expected = calls(&mut b);
    assert_eq!(b.finish(), Err(expected));
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    assert_eq!(b.type_void().get(), 1);
    assert_eq!(outline(&finish(&mut b), Op::MemoryModel), "MemoryModel TypeVoid");
}

fn open_function(b: &mut Builder) -> FunctionId {
    let void = b.type_void();
    let ty = b.type_function(void, []);
    b.function(void, FunctionControl::None, ty)
}

#[test]
fn a_block_needs_a_terminator() {
    for op in [Op::Label, Op::FunctionEnd, Op::Function] {
        fails(|b| {
            open_function(b);
            let block = b.label();
            match op {
                Op::Label => _ = b.label(),
                Op::FunctionEnd => b.function_end(),
                _ => {}
            }
            Problem::Unterminated(block).at(op)
        });
    }
}

#[test]
fn code_needs_a_function_and_a_block() {
    fails(|b| {
        let (int, one) = (b.type_of::<i32>(), b.constant_of(1));
        b.i_add(int, one, one);
        b.return_void();
        Problem::OutsideFunction.at(Op::IAdd)
    });
    fails(|b| {
        let int = b.type_of::<i32>();
        b.variable_of(int, StorageClass::Function);
        Problem::OutsideFunction.at(Op::Variable)
    });
    fails(|b| {
        procedure(b, |b| (0..2).for_each(|_| b.kill()));
        Problem::OutsideBlock.at(Op::Kill)
    });
}

#[test]
fn functions_have_one_shape() {
    fails(|b| {
        let outer = open_function(b);
        procedure(b, |_| {});
        Problem::Unfinished(outer.into()).at(Op::Function)
    });
    fails(|b| Problem::Unfinished(open_function(b).into()).at(Op::Function));
    fails(|b| {
        let int = b.type_of::<i32>();
        procedure(b, |b| _ = b.function_parameter(int));
        Problem::LateParameter.at(Op::FunctionParameter)
    });
}

#[test]
fn an_id_is_defined_once() {
    fails(|b| {
        let label: LabelId = b.reserve();
        b.name(label, "nowhere");
        procedure(b, |b| b.branch(label));
        Problem::Undefined(label.into()).at(Op::Branch)
    });
    fails(|b| Problem::Undefined(b.reserve()).into());
    fails(|b| {
        let (void, stranger) = (b.type_void(), ValueId::new(900).unwrap());
        b.type_array(void, stranger);
        Problem::Undefined(stranger.into()).at(Op::TypeArray)
    });
    fails(|b| {
        let (one, stranger) = (b.constant_of(1), ValueId::new(900).unwrap());
        procedure(b, |b| b.store(one, one, Some(MemoryAccess::new().aligned(1000).make_pointer_available(stranger))));
        Problem::Undefined(stranger.into()).at(Op::Store)
    });
    fails(|b| {
        let void = b.type_void();
        b.with_id(void).type_bool();
        Problem::NotReserved(void.into()).at(Op::TypeBool)
    });
    fails(|b| {
        let label: LabelId = b.reserve();
        b.with_id(label).type_bool();
        Problem::WrongKind(label.into()).at(Op::TypeBool)
    });
}

#[test]
fn operands_must_be_encodable() {
    fails(|b| {
        let int = b.type_of::<i32>();
        b.type_struct([int].repeat(65_533));
        assert_eq!(b.error(), None);
        b.type_function(int, [int].repeat(65_533));
        Problem::TooLong.at(Op::TypeFunction)
    });
    fails(|b| {
        b.extension("SPV\0");
        Problem::Nul.at(Op::Extension)
    });
    fails(|b| {
        b.source(SourceLanguage::GLSL, 450, None, Some("void main() {}"));
        Problem::Gap.at(Op::Source)
    });
    fails(|b| {
        let float = b.type_of::<f32>();
        assert_eq!(b.constant(float, 0), b.constant_of(0f32));
        b.constant(float, 1u32);
        b.constant(float, 1);
        Problem::IntegerForFloat(float).at(Op::Constant)
    });
    fails(|b| {
        let float = b.type_of::<f32>();
        b.constant(float, 1.0);
        Problem::LiteralWidth(float).at(Op::Constant)
    });
    fails(|b| {
        let (float, one) = (b.type_of::<f32>(), b.constant_of(1f32));
        b.spec_constant_op().dpdx(float, one);
        Problem::NotSpecializable.at(Op::DPdx)
    });
}

#[test]
fn a_literal_must_be_in_the_range_of_a_narrow_type() {
    let mut b = builder(Target::VULKAN_1_3);
    let (half, short, byte) = (b.type_float(16, None), b.type_of::<u16>(), b.type_of::<i8>());
    _ = (b.constant(half, 0xbc00u16), b.constant(short, 65_535), b.constant(byte, -128), b.constant(byte, 127u8));
    assert_eq!(b.error(), None);
    for (ty, bits) in [(half, 1f32.to_bits()), (short, 65_536), (short, u32::MAX), (byte, 128), (byte, !128)] {
        let mut b = b.clone();
        b.constant(ty, bits);
        assert_eq!(b.error(), Some(Problem::LiteralWidth(ty).at(Op::Constant)), "{bits:#x}");
    }
}

#[test]
fn requirements_are_not_guessed_for_what_cannot_be_read() {
    let mut b = builder(Target::VULKAN_1_3).declare_requirements();
    b.type_untyped_pointer_khr(StorageClass(999));
    assert_eq!(b.finish(), Err(Problem::Unreadable.at(Op::TypeUntypedPointerKHR)));
}

#[test]
fn a_module_has_one_memory_model() {
    assert_eq!(Builder::new(Target::VULKAN_1_0).finish(), Err(Problem::NoMemoryModel.into()));
    fails(|b| {
        b.memory_model(AddressingModel::Logical, MemoryModel::Vulkan);
        Problem::SecondMemoryModel.at(Op::MemoryModel)
    });
}

#[test]
fn a_type_that_two_callers_hold_cannot_be_decorated() {
    fails(|b| {
        let float = b.type_of::<f32>();
        let (first, _) = (b.type_runtime_array(float), b.type_runtime_array(float));
        b.decorate(first, Decoration::ArrayStride(4));
        Problem::SharedType(first).at(Op::Decorate)
    });
}

#[test]
fn only_some_types_have_a_layout() {
    fails(|b| {
        let boolean = b.type_bool();
        b.struct_in(Standard::Std430, [boolean]);
        Problem::NoLayout(boolean).at(Op::TypeStruct)
    });
    fails(|b| {
        let nibble = b.type_int(4, 0);
        b.struct_in(Standard::Scalar, [nibble, nibble]);
        Problem::NoLayout(nibble).at(Op::TypeStruct)
    });
    fails(|b| {
        let float = b.type_of::<f32>();
        let tight = b.array_in(Standard::Std430, float, 4);
        b.runtime_array_in(Standard::Std140, tight);
        Problem::NoLayout(tight).at(Op::TypeRuntimeArray)
    });
    fails(|b| {
        let float = b.type_of::<f32>();
        let huge = b.array_in(Standard::Std430, float, 1 << 30);
        b.array_in(Standard::Std430, huge, 2);
        Problem::TooLarge.at(Op::TypeArray)
    });
}

#[test]
fn the_message_names_the_instruction() {
    let error = Problem::Unterminated(LabelId::new(4).unwrap()).at(Op::FunctionEnd);
    assert_eq!(error.to_string(), "`OpFunctionEnd`: block %4 has no terminator");
}

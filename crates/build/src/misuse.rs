//! Misuse that must not compile. Each case follows a twin that does, so that it cannot fail for another reason.

macro_rules! cases {
    ($($name:ident: $good:literal, $code:literal $bad:literal;)*) => {$(
        #[doc = concat!("```\n", setup!(), $good, "\n```\n```compile_fail,", $code, "\n", setup!(), $bad, "\n```")]
        mod $name {}
    )*};
}

macro_rules! setup {
    () => {
        "use spirvkit_build::*;
        let mut b = Builder::new(Target::VULKAN_1_3);
        let (ty, x, label, function): (TypeId, ValueId, LabelId, FunctionId) =
            (b.reserve(), b.reserve(), b.reserve(), b.reserve());\n"
    };
}

cases! {
    type_for_a_value: "b.i_add(ty, x, x);", "E0308" "b.i_add(ty, x, ty);";
    value_for_a_label: "b.branch(label);", "E0308" "b.branch(x);";
    label_for_a_function: "b.function_call(ty, function, [x]);", "E0308" "b.function_call(ty, label, [x]);";
    type_among_values: "b.composite_construct(ty, [x]);", "E0271" "b.composite_construct(ty, [ty]);";
    zero_id: "b.return_value(ValueId::new(1).unwrap());", "E0423" "b.return_value(ValueId(0));";
    missing_operand: "b.glsl().pow(ty, x, x);", "E0061" "b.glsl().pow(ty, x);";
    missing_mask_parameter: "_ = ImageOperands::new().grad(x, x);", "E0061" "_ = ImageOperands::new().grad(x);";
    extra_mask_parameter: "_ = MemoryAccess::new().volatile();", "E0061" "_ = MemoryAccess::new().volatile(4);";
    missing_decoration_parameter:
        "b.decorate(x, Decoration::Binding(0));", "E0308" "b.decorate(x, Decoration::Binding);";
    extra_decoration_parameter: "b.decorate(x, Decoration::Flat);", "E0618" "b.decorate(x, Decoration::Flat(0));";
    literal_for_a_mode_id:
        "b.execution_mode(function, ExecutionMode::LocalSizeId(x, x, x));",
        "E0308" "b.execution_mode(function, ExecutionMode::LocalSizeId(x, x, 1));";
}

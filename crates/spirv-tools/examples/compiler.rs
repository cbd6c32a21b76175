//! The last stage of a shader compiler, which optimises, validates and disassembles as rust-gpu's does.
//!
//! It uses only names that the crate `spirv-tools` has too, and passes its own assertions with either.

use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::binary::{Binary, from_binary, to_binary};
use spirv_tools::error::{Diagnostic, Message, MessageLevel};
use spirv_tools::opt::{self, Optimizer, Passes};
use spirv_tools::val::{self, Validator, ValidatorLimits, ValidatorOptions};
use spirv_tools::{Error, SpirvResult, TargetEnv};

const SHADER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %out %spare
    OpName %half "half"
    OpDecorate %out Location 0
    OpDecorate %spare DescriptorSet 0
    OpDecorate %spare Binding 0
    %void = OpTypeVoid  %float = OpTypeFloat 32  %three = OpConstant %float 3  %two = OpConstant %float 2
    %action = OpTypeFunction %void  %unary = OpTypeFunction %float %float
    %output = OpTypePointer Output %float  %out = OpVariable %output Output
    %sampler = OpTypeSampler  %handle = OpTypePointer UniformConstant %sampler
    %spare = OpVariable %handle UniformConstant
    %main = OpFunction %void None %action
    %entry = OpLabel  %result = OpFunctionCall %float %half %three  OpStore %out %result  OpReturn  OpFunctionEnd
    %half = OpFunction %float None %unary  %x = OpFunctionParameter %float
    %start = OpLabel  %y = OpFDiv %float %x %two  OpReturnValue %y  OpFunctionEnd"#;

fn validator_options() -> ValidatorOptions {
    ValidatorOptions {
        relax_struct_store: false,
        relax_logical_pointer: false,
        before_legalization: false,
        relax_block_layout: Some(true),
        uniform_buffer_standard_layout: false,
        scalar_block_layout: true,
        skip_block_layout: false,
        max_limits: vec![],
    }
}

fn optimise(
    env: Option<TargetEnv>,
    words: &[u32],
    is_for_size: bool,
    heard: &mut Vec<Message>,
) -> Result<Vec<u32>, Error> {
    let mut optimizer = opt::create(env);
    if is_for_size {
        optimizer.register_size_passes();
    } else {
        optimizer.register_performance_passes();
    }
    optimizer.register_pass(Passes::EliminateDeadConstant).register_pass(Passes::StripDebugInfo);
    let options = opt::Options {
        validator_options: Some(validator_options()),
        max_id_bound: None,
        preserve_bindings: is_for_size,
        preserve_spec_constants: false,
    };
    match optimizer.optimize(words, &mut |message: Message| heard.push(message), Some(options))? {
        Binary::OwnedU32(words) => Ok(words),
        binary => Ok(binary.as_words().to_vec()),
    }
}

fn main() -> Result<(), Error> {
    let env: TargetEnv = "vulkan1.2".parse().expect("a known environment");
    assert_eq!((env, env.spirv_version(), env.to_string()), (TargetEnv::Vulkan_1_2, (1, 5), "vulkan1.2".to_owned()));
    assert_eq!("unknown".parse::<TargetEnv>(), Err(SpirvResult::InvalidValue));
    let (assembler, validator) = (assembler::create(Some(env)), val::create(Some(env)));
    let binary = assembler.assemble(SHADER, AssemblerOptions::default())?;
    assert_eq!(to_binary(from_binary(binary.as_words()))?, binary.as_words());
    assert!(Binary::try_from(vec![0; 5]).is_err());
    assert_eq!(Into::<u32>::into(DisassembleOptions::default()), 0xc8);

    let mut heard = Vec::new();
    for is_for_size in [false, true] {
        let words = optimise(Some(env), binary.as_words(), is_for_size, &mut heard)?;
        validator.validate(&words, Some(validator_options()))?;
        let text = assembler.disassemble(&words, DisassembleOptions::default())?.expect("it is not printed");
        assert!(text.contains("%float_1_5") && !text.contains("OpFunctionCall") && !text.contains("OpName"), "{text}");
        assert_eq!(text.contains("Binding 0"), is_for_size);
    }
    assert!(heard.is_empty());

    let limited = ValidatorOptions { max_limits: vec![(ValidatorLimits::GlobalVariables, 1)], ..Default::default() };
    assert_eq!(
        validator.validate(&binary, Some(limited)).map_err(|error| error.inner),
        Err(SpirvResult::InvalidBinary)
    );

    let invalid = assembler.assemble(&SHADER.replace("OpFDiv", "OpSDiv"), AssemblerOptions::default())?;
    let error = validator.validate(&invalid, None).expect_err("it divides floats as integers");
    assert!(error.inner == SpirvResult::InvalidData && error.to_string().starts_with("error:0:0 - "));
    assert!(error.diagnostic.is_some_and(|it| it.notes.contains("OpSDiv") && it.index == 28 && !it.is_text));
    let error = optimise(Some(env), invalid.as_words(), false, &mut heard).expect_err("its input is validated");
    assert!(error.inner == SpirvResult::InternalError && heard.len() == 1 && heard[0].level == MessageLevel::Error);
    assert!(Diagnostic::from(heard.remove(0)).notes.contains("OpSDiv"));

    let error =
        assembler.assemble("OpCapability Shader\n  OpNothing", AssemblerOptions::default()).expect_err("no opcode");
    assert!(error.diagnostic.is_some_and(|it| (it.line, it.column, it.is_text) == (1, 2, true)));
    println!("every assertion holds");
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}

//! What happens past the optimiser's limits.

use crate::shader::{assert_same_results, module};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Target};
use spirvkit_opt::{Level, Optimize};
use spirvkit_text::{DisassembleOptions, disassemble};

/// A shader with debug scopes, which goes down a chain of `depth` calls twice.
fn nested_calls(depth: usize) -> Module<'static> {
    let mut case = format!(
        r#"OpExtension "SPV_KHR_non_semantic_info"
        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %file = OpString "a.comp"
        %source = OpExtInst %void %debug DebugSource %file
        %unit = OpExtInst %void %debug DebugCompilationUnit %uint_1 %uint_4 %source %uint_2
        %signature = OpExtInst %void %debug DebugTypeFunction %uint_3 %void
        %scope = OpExtInst %void %debug DebugFunction %file %signature %source %uint_9 %uint_0 %unit %file %uint_3 %uint_9
        %unary = OpTypeFunction %uint %uint
        %in_main = OpExtInst %void %debug DebugScope %scope
        %first = OpFunctionCall %uint %f{depth} %a
        %result = OpFunctionCall %uint %f{depth} %first
        OpStore %out_a %result
        "#
    );
    for level in 1..=depth {
        let value = match level {
            1 => "OpIMul %uint %n1 %n1".to_owned(),
            _ => format!("OpFunctionCall %uint %f{} %n{level}", level - 1),
        };
        case += &format!(
            "%f{level} = OpFunction %uint None %unary
            %n{level} = OpFunctionParameter %uint
            %entry{level} = OpLabel
            %in{level} = OpExtInst %void %debug DebugScope %scope
            %value{level} = {value}
            OpReturnValue %value{level}
            OpFunctionEnd
            "
        );
    }
    Module::from_words(module(&case, Target::VULKAN_1_1)).unwrap()
}

#[test]
fn a_long_chain_of_inlined_calls_is_shared_instead_of_copied() {
    for (depth, recorded) in [(65, 130), (1000, 999)] {
        let input = nested_calls(depth);
        let result = Module::from_words(input.optimize(Level::Performance, Target::VULKAN_1_1).unwrap()).unwrap();
        assert_same_results(&input, &result, "nested calls");
        assert!(!result.has_op(Op::FunctionCall));
        let text = String::from_utf8(disassemble(&result, &DisassembleOptions::default())).unwrap();
        assert_eq!(text.matches("DebugInlinedAt").count(), recorded, "{depth} calls");
    }
}

//! What happens past the optimiser's limits.

use crate::shader::{assert_same_results, module};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Target};
use spirvkit_opt::{Level, Optimize, Optimizer, Step};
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

/// The lines that `line` makes of the numbers below `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// The module of `case`, and its result.
fn optimised(case: &str, level: Level) -> (Module<'static>, Module<'static>) {
    let input = Module::from_words(module(case, Target::VULKAN_1_2)).unwrap();
    let result = Module::from_words(input.optimize(level, Target::VULKAN_1_2).unwrap()).unwrap();
    (input, result)
}

fn count_of(op: Op, module: &Module<'_>) -> usize {
    module.instructions().filter(|inst| inst.op() == op).count()
}

/// Passes `%a` through `%f` so many times. `body` makes `%value` of the parameter `%n`.
fn repeated_calls(count: usize, body: &str) -> String {
    let calls = lines(count, |at| format!("%r{} = OpFunctionCall %uint %f %r{at}", at + 1));
    format!(
        "%unary = OpTypeFunction %uint %uint
        %r0 = OpCopyObject %uint %a
        {calls}
        OpStore %out_a %r{count}
        %f = OpFunction %uint None %unary
        %n = OpFunctionParameter %uint
        %start = OpLabel
        {body}
        OpReturnValue %value
        OpFunctionEnd"
    )
}

const LONG_ARRAY: &str = "
    %Long = OpTypeArray %uint %uint_3200
    %private_long = OpTypePointer Private %Long
    %private_uint = OpTypePointer Private %uint
    %long = OpVariable %private_long Private";

#[test]
fn a_long_instruction_counts_as_several_against_the_budget() {
    let body = format!(
        "%all = OpCompositeConstruct %Long{}
        OpStore %long %all
        %one = OpAccessChain %private_uint %long %n
        %value = OpLoad %uint %one",
        " %n".repeat(3200)
    );
    for (calls, kept) in [(50, 0), (200, 200)] {
        let (_, result) = optimised(&format!("{LONG_ARRAY}\n{}", repeated_calls(calls, &body)), Level::Performance);
        assert_eq!(count_of(Op::FunctionCall, &result), kept, "{calls} calls");
    }
}

#[test]
fn a_logical_copy_does_not_repeat_a_long_construction() {
    let case = format!(
        "{LONG_ARRAY}
        %Twin = OpTypeArray %uint %uint_3200
        %all = OpCompositeConstruct %Twin{}
        %copy = OpCopyLogical %Long %all
        OpStore %long %copy
        %one = OpAccessChain %private_uint %long %b
        %value = OpLoad %uint %one
        OpStore %out_a %value",
        " %a".repeat(3200)
    );
    assert_eq!(count_of(Op::CopyLogical, &optimised(&case, Level::Performance).1), 1);
}

#[test]
fn debug_values_are_not_copied_without_end() {
    let declarations = r#"OpExtension "SPV_KHR_non_semantic_info"
        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %file = OpString "a.comp"
        %source = OpExtInst %void %debug DebugSource %file
        %unit = OpExtInst %void %debug DebugCompilationUnit %uint_1 %uint_4 %source %uint_2
        %type = OpExtInst %void %debug DebugTypeBasic %file %uint_32 %uint_6 %uint_0
        %variable = OpExtInst %void %debug DebugLocalVariable %file %type %source %uint_1 %uint_0 %unit %uint_4
        %plain = OpExtInst %void %debug DebugExpression"#;
    let values = lines(1000, |at| format!("%d{at} = OpExtInst %void %debug DebugValue %variable %n %plain"));
    let calls = repeated_calls(600, &format!("{values}%value = OpIMul %uint %n %n"));
    let (input, result) = optimised(&format!("{declarations}\n{calls}"), Level::Performance);
    assert!(!result.has_op(Op::FunctionCall));
    let copies = (500_000 + 4 * input.instruction_count() as usize) / 1000;
    let in_code = result.instructions().skip_while(|inst| inst.op() != Op::Function);
    assert_eq!(in_code.filter(|inst| inst.op() == Op::ExtInst).count(), 1000 * copies);
}

/// A loop of two trips with so many `breaks`, which defines so many `values` that are used after it.
fn loop_with_breaks(breaks: usize, values: usize) -> String {
    let definitions = lines(values, |at| format!("%d{at} = OpIMul %uint %b %uint_{}", at + 2));
    let exits = lines(breaks, |at| {
        format!(
            "%is{at} = OpIEqual %bool %a %uint_{at}\nOpBranchConditional %is{at} %end %next{at}\n%next{at} = OpLabel"
        )
    });
    let uses = lines(values, |at| format!("%s{} = OpBitwiseXor %uint %s{at} %d{at}", at + 1));
    format!(
        "OpBranch %header
        %header = OpLabel
        %trip = OpPhi %uint %uint_0 %entry %trips %latch
        {definitions}
        %again = OpULessThan %bool %trip %uint_2
        OpLoopMerge %end %latch Unroll
        OpBranchConditional %again %body %end
        %body = OpLabel
        {exits}
        OpStore %out_b %trip
        OpBranch %latch
        %latch = OpLabel
        %trips = OpIAdd %uint %trip %uint_1
        OpBranch %header
        %end = OpLabel
        %s0 = OpCopyObject %uint %a
        {uses}
        OpStore %out_a %s{values}"
    )
}

#[test]
fn a_loop_stays_if_its_values_would_need_too_many_phis() {
    for (breaks, values, loops) in [(100, 100, 0), (400, 400, 1)] {
        let (input, result) = optimised(&loop_with_breaks(breaks, values), Level::Performance);
        assert_same_results(&input, &result, "a loop with breaks");
        assert_eq!(count_of(Op::LoopMerge, &result), loops, "{breaks} breaks and {values} values");
    }
}

#[test]
fn extractions_are_joined_only_in_types_that_one_instruction_can_span() {
    for (depth, extractions) in [(255, 1), (256, 2)] {
        let types = lines(depth, |at| format!("%Deep{} = OpTypeArray %Deep{at} %uint_1", at + 1));
        let case = format!(
            "{}
            %shared_deep = OpTypePointer Workgroup %Deep{depth}
            %deep = OpVariable %shared_deep Workgroup
            %whole = OpLoad %Deep{depth} %deep
            %part = OpCompositeExtract %Deep100 %whole{}
            %value = OpCompositeExtract %uint %part{}
            OpStore %out_a %value",
            types.replace("%Deep0 ", "%uint "),
            " 0".repeat(depth - 100),
            " 0".repeat(100)
        );
        assert_eq!(count_of(Op::CompositeExtract, &optimised(&case, Level::Size).1), extractions, "{depth} levels");
    }
}

#[test]
fn legalisation_converts_a_bounded_number_of_parts() {
    for (stores, is_legal) in [(2, true), (160, false)] {
        let case = format!(
            "{LONG_ARRAY}
            %Twin = OpTypeArray %uint %uint_3200
            %all = OpCompositeConstruct %Twin{}
            {}",
            " %a".repeat(3200),
            lines(stores, |at| format!(
                "OpStore %long %all
                %one{at} = OpAccessChain %private_uint %long %b
                %value{at} = OpLoad %uint %one{at}
                %old{at} = OpAtomicIAdd %uint %out_a %uint_1 %uint_0 %value{at}"
            ))
        );
        let mut optimizer = Optimizer::new(Target::VULKAN_1_2).then(Level::Legalize);
        optimizer.validates_input = false;
        match optimizer.run(&Module::from_words(module(&case, Target::VULKAN_1_2)).unwrap()) {
            Ok(_) => assert!(is_legal, "{stores} stores"),
            Err(error) => assert!(!is_legal && error.to_string().contains("more than 500000 parts"), "{error}"),
        }
    }
}

#[test]
fn a_cycle_with_more_entries_than_a_switch_has_cases_is_refused() {
    const ENTRIES: usize = 16_385;
    let ways_in = lines(ENTRIES, |at| format!("OpBranchConditional %p %ring{at} %next{at}\n%next{at} = OpLabel"));
    let ring =
        lines(ENTRIES, |at| format!("%ring{at} = OpLabel\nOpBranchConditional %q %ring{} %end", (at + 1) % ENTRIES));
    let case = format!("{ways_in}OpBranch %end\n{ring}%end = OpLabel");
    let input = Module::from_words(module(&case, Target::VULKAN_1_2)).unwrap();
    let error = Optimizer::new(Target::VULKAN_1_2).then(Step::named("structurize").unwrap()).run(&input).unwrap_err();
    assert!(error.to_string().contains("needs more than 16383 cases"), "{error}");
}

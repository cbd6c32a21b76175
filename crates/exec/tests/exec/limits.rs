use crate::{Shader, assert_breaks};
use spirvkit_core::Module;
use spirvkit_exec::{Error, Execute, Options};

#[test]
fn an_endless_loop_meets_the_limit_on_steps() {
    let body = "OpBranch %head; %head = OpLabel; %stays = OpIEqual %bool %i %u2
        OpLoopMerge %end %head None; OpBranchConditional %stays %head %end; %end = OpLabel";
    for mut options in [Options::default(), Options::fast()] {
        options.limits.steps = 1000;
        let outcome = Shader::new(4, body).run_with(&options, 1, vec![]);
        assert_breaks(outcome, "run.step-limit", &["invocation (2, 0, 0)", "1000 steps"]);
    }
}

#[test]
fn absurd_sizes_are_refused_before_anything_runs() {
    for storage in ["Private", "Workgroup"] {
        let globals = format!(
            "%Row = OpTypeArray %uint %u4000000000; %Huge = OpTypeArray %Row %u4000000000
            %to_huge = OpTypePointer {storage} %Huge; %huge = OpVariable %to_huge {storage}
            %in = OpTypePointer {storage} %uint"
        );
        let shader =
            Shader { globals: &globals, ..Shader::new(1, "%p = OpAccessChain %in %huge %i %i; OpStore %p %i") };
        assert_breaks(shader.prepare(&Options::fast()), "run.size-limit", &["the limit is"]);
    }
    assert_breaks(Shader::new(1025, "").prepare(&Options::fast()), "run.unsupported", &["1025 by 1 by 1"]);
    let outcome = Shader::new(1024, "").run_with(&Options::fast(), u32::MAX, vec![]);
    assert!(matches!(outcome, Err(Error::Request(message)) if message.contains("4294967296")));
}

/// Functions that each call the one before `calls` times.
fn call_chain(length: usize, calls: usize) -> String {
    let function = |index: usize| {
        let call = |call| format!("%c{index}_{call} = OpFunctionCall %void %f{};", index - 1);
        let calls: String = (0..if index == 0 { 0 } else { calls }).map(call).collect();
        format!("%f{index} = OpFunction %void None %action; %b{index} = OpLabel; {calls} OpReturn; OpFunctionEnd;")
    };
    (0..=length).map(function).collect()
}

#[test]
fn calls_that_multiply_meet_the_limit_on_operations() {
    let mut options = Options::fast();
    options.limits.operations = 10_000;
    let globals = call_chain(60, 2);
    let shader = Shader { globals: &globals, ..Shader::new(1, "%call = OpFunctionCall %void %f60") };
    assert_breaks(shader.prepare(&options), "run.size-limit", &["10000 operations"]);
}

#[test]
fn deep_calls_and_types_fit_a_small_stack() {
    let nest = |level: usize| format!("%t{} = OpTypeArray %t{level} %u1;", level + 1);
    let types: String = (0..5000).map(nest).collect();
    let globals =
        format!("%t0 = OpTypeArray %uint %u1; {types} %null = OpConstantNull %t5000; {}", call_chain(5000, 1));
    let body = "%call = OpFunctionCall %void %f5000; %inner = OpCompositeExtract %t4999 %null 0; OpStore %own %u3";
    let run = move || Shader { globals: &globals, ..Shader::new(1, body) }.run(1, vec![0]);
    assert_eq!(std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap(), [3]);
}

#[test]
fn what_is_unsupported_is_refused_by_name_unless_a_constant_turns_it_off() {
    let capabilities = r#"OpCapability Int64; OpCapability ShaderClockKHR; OpExtension "SPV_KHR_shader_clock""#;
    let globals = "%long = OpTypeInt 64 0; %timed = OpSpecConstantTrue %bool";
    let body = "OpSelectionMerge %end None; OpBranchConditional %timed %then %end
        %then = OpLabel; %now = OpReadClockKHR %long %u3; OpBranch %end; %end = OpLabel";
    let shader = Shader { capabilities, globals, annotations: "OpDecorate %timed SpecId 0", ..Shader::new(1, body) };
    let mut options = Options::default();
    assert_breaks(shader.prepare(&options), "run.unsupported", &["`OpReadClockKHR`"]);
    options.constants = options.constants.with(0, false);
    shader.prepare(&options).unwrap();
}

#[test]
fn an_invalid_module_and_impossible_options_are_refused() {
    assert!(matches!(Shader::new(1, "%sum = OpFAdd %float %i %i").prepare(&Options::fast()), Err(Error::Module(_))));
    let mut options = Options::fast();
    options.entry = Some("other".into());
    assert!(Shader::new(1, "").prepare(&options).unwrap_err().to_string().contains(r#"only "main""#));
    (options.entry, options.subgroup_size) = (None, 48);
    assert!(matches!(Shader::new(1, "").prepare(&options), Err(Error::Request(_))));
}

#[test]
fn the_cases_of_a_switch_count_each_time_that_it_is_inlined() {
    let cases: String = (1..2000).map(|case| format!(" {case} %end")).collect();
    let switch = format!("%b0 = OpLabel; OpSelectionMerge %end None; OpSwitch %u0 %end {cases}; %end = OpLabel;");
    let (plain, mut options) = (call_chain(7, 2), Options::fast());
    options.limits.operations = 10_000;
    let prepare = |globals| Shader { globals, ..Shader::new(1, "%call = OpFunctionCall %void %f7") }.prepare(&options);
    prepare(&plain).unwrap();
    assert_breaks(prepare(&plain.replace("%b0 = OpLabel;", &switch)), "run.size-limit", &["10000 operations"]);
}

#[test]
fn setting_up_an_array_counts_as_many_steps() {
    let globals = "%Big = OpTypeArray %uint %u4000; %to_big = OpTypePointer Function %Big
        %work = OpFunction %void None %action; %entry = OpLabel; %big = OpVariable %to_big Function
        %all = OpLoad %uint3 %ids; %n = OpCompositeExtract %uint %all 0; %p = OpAccessChain %local %big %n
        OpStore %p %n; OpReturn; OpFunctionEnd";
    let body = "OpBranch %head; %head = OpLabel; %k = OpPhi %uint %u0 %start %next %head
        %call = OpFunctionCall %void %work; %next = OpIAdd %uint %k %u1; %stays = OpULessThan %bool %next %u40
        OpLoopMerge %end %head None; OpBranchConditional %stays %head %end; %end = OpLabel";
    let mut options = Options::fast();
    options.limits.steps = 10_000;
    assert_breaks(Shader { globals, ..Shader::new(1, body) }.run_with(&options, 1, vec![]), "run.step-limit", &[]);
}

#[test]
fn loops_nest_256_deep() {
    let nest = |depth: usize| {
        let open = |n| {
            format!("OpBranch %h{n}; %h{n} = OpLabel; OpLoopMerge %m{n} %c{n} None; OpBranch %b{n}; %b{n} = OpLabel;")
        };
        let close =
            |n| format!("OpBranch %c{n}; %c{n} = OpLabel; OpBranchConditional %again %h{n} %m{n}; %m{n} = OpLabel;");
        let (open, close): (String, String) = ((0..depth).map(open).collect(), (0..depth).rev().map(close).collect());
        format!("%again = OpIEqual %bool %i %u9; {open} OpStore %own %u7; {close}")
    };
    assert_eq!(Shader::new(1, &nest(256)).run(1, vec![0]), [7]);
    assert_breaks(Shader::new(1, &nest(257)).prepare(&Options::fast()), "run.unsupported", &["256 loops"]);
}

#[test]
fn the_values_of_a_workgroup_meet_the_limit_on_memory() {
    let mut options = Options::default();
    options.limits.memory = 20_000;
    let shader = |size| Shader::new(size, "%sum = OpIAdd %uint %x %i; OpStore %own %sum");
    assert_eq!(shader(4).run_with(&options, 100, vec![1; 400]).unwrap()[399], 400);
    assert_breaks(shader(1024).prepare(&options), "run.size-limit", &["one workgroup needs", "20000"]);
}

#[test]
fn an_access_counts_for_more_steps_in_more_invocations() {
    let body = "OpBranch %head; %head = OpLabel; %k = OpPhi %uint %u0 %start %next %head; OpStore %own %k
        %next = OpIAdd %uint %k %u1; %stays = OpULessThan %bool %next %u100
        OpLoopMerge %end %head None; OpBranchConditional %stays %head %end; %end = OpLabel";
    let mut options = Options::default();
    options.limits.steps = 2000;
    assert_eq!(Shader::new(1, body).run_with(&options, 1, vec![0]).unwrap(), [99]);
    assert_breaks(Shader::new(1024, body).run_with(&options, 1, vec![0; 1024]), "run.step-limit", &["2000 steps"]);
}

#[test]
fn an_absurd_number_of_outputs_is_refused() {
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main \"main\" %colours\nOpExecutionMode %main OriginUpperLeft
        OpDecorate %colours Location 0
        %void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%length = OpConstant %uint 65535
        %Row = OpTypeArray %uint %length\n%to_row = OpTypePointer Output %Row\n%colours = OpVariable %to_row Output
        %main = OpFunction %void None %action\n%entry = OpLabel\nOpReturn\nOpFunctionEnd";
    let module = Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap()).unwrap();
    assert_breaks(module.prepare(&Options::fast()), "run.size-limit", &["2048 components"]);
}

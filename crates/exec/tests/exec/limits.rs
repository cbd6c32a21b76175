use crate::{Shader, assert_breaks};
use spirvkit_exec::{Error, Options};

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

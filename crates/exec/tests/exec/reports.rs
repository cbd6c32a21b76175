//! What a run says when it has several faults, and what the options do to that.

use crate::{Random, Shader, only};
use spirvkit_core::Severity;
use spirvkit_exec::{Bindings, Findings, Options, Window};
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

/// The findings of a run, and what it has made of `data`.
fn run(shader: &Shader<'_>, options: &Options, groups: u32, mut data: Vec<u32>) -> (Findings, Vec<u32>) {
    let findings = Mutex::new(Findings::default());
    let program = shader.prepare(options).unwrap();
    let outcome = program.dispatch_with([groups, 1, 1], &mut Bindings::new().write((0, 0), &mut data), &findings);
    let findings = findings.into_inner().unwrap();
    assert_eq!(outcome.is_err(), findings.has_errors());
    (findings, data)
}

fn summary(findings: &Findings) -> Vec<String> {
    findings.iter().map(|it| format!("{} {} {}", it.diagnostic.severity, it.diagnostic.rule.name, it.count)).collect()
}

/// Over 8 words: reads `data[i + 5]`, writes `7` to `tile[0]` and `i` to `tile[i + 60]`, and stores what it has read
/// plus `8 / i`.
const FAULTY: &str = "%n = OpIAdd %uint %i %u5; %p = OpAccessChain %in_buffer %data %u0 %n; %v = OpLoad %uint %p
    %first = OpAccessChain %in_tile %tile %u0; OpStore %first %u7
    %m = OpIAdd %uint %i %u60; %late = OpAccessChain %in_tile %tile %m; OpStore %late %i
    OpControlBarrier %u2 %u2 %u72; %q = OpUDiv %uint %u8 %i; %sum = OpIAdd %uint %v %q; OpStore %own %sum";

#[test]
fn each_faulty_place_is_reported_once_and_the_run_goes_on() {
    let (findings, data) = run(&Shader::new(8, FAULTY), &Options::default(), 1, vec![100; 8]);
    let expected = [
        "error run.out-of-bounds 5",
        "warning run.same-value-race 7",
        "error run.out-of-bounds 4",
        "error run.undefined-value 1",
    ];
    assert_eq!(summary(&findings), expected);
    assert_eq!(data[1..], [108, 104, 2, 2, 1, 1, 1]);
    assert_eq!((findings[0].variable.as_deref(), findings[0].slot), (Some("data"), Some((0, 0).into())));
    assert_eq!(findings[0].invocation, Some([3, 0, 0]));
    assert!(findings.to_diagnostics()[0].message.ends_with("(5 times in all)"));
}

#[test]
fn rules_can_be_allowed_denied_or_made_robust() {
    let with = |allow: &[&str], deny: &[&str], robust| {
        let mut options = Options::default();
        [options.allow, options.deny] = [allow, deny].map(|all| all.iter().map(|it| it.parse().unwrap()).collect());
        options.robust = robust;
        summary(&run(&Shader::new(8, FAULTY), &options, 1, vec![100; 8]).0)
    };
    assert_eq!(with(&["run.out-of-bounds", "undefined-value"], &[], false), ["warning run.same-value-race 7"]);
    for variable in ["out-of-bounds:data", "out-of-bounds:0.0"] {
        let rest = with(&[variable, "undefined-value", "same-value-race:data"], &["same-value-race"], false);
        assert_eq!(rest, ["error run.same-value-race 7", "error run.out-of-bounds 4"]);
    }
    // Robustness covers buffers, and not workgroup memory.
    let others = ["undefined-value", "same-value-race"];
    assert_eq!(with(&others, &[], true), ["warning run.out-of-bounds 5", "error run.out-of-bounds 4"]);
    assert_eq!(with(&others, &["out-of-bounds"], true)[0], "error run.out-of-bounds 5");
    for wrong in ["run.step-limit", "run.races", ""] {
        assert!(wrong.parse::<spirvkit_exec::RuleFilter>().unwrap_err().to_string().contains("run.data-race"));
    }
}

#[test]
fn writes_of_one_value_are_a_warning_until_another_value_follows() {
    let write = |value| format!("%first = OpAccessChain %in_buffer %data %u0 %u0; OpStore %first {value};");
    let rules = |body: &str| run(&Shader::new(64, body), &Options::default(), 40, vec![0]).0;
    assert_eq!(summary(&rules(&write("%u3"))).len(), 1);
    assert_eq!(rules(&write("%u3"))[0].diagnostic.severity, Severity::Warning);
    assert_eq!(rules(&write("%i"))[0].diagnostic.rule.name, "run.data-race");
    assert!(rules(&(write("%u3") + &only("OpIEqual %bool %i %u2559", "OpStore %first %u4"))).has_errors());
}

#[test]
fn a_resource_without_a_name_is_called_by_its_set_and_binding() {
    let globals = "%more = OpVariable %to_data StorageBuffer";
    let annotations = "OpDecorate %more DescriptorSet 2; OpDecorate %more Binding 5";
    let body = "%p = OpAccessChain %in_buffer %more %u0 %u1; OpStore %p %i";
    let program = Shader { globals, annotations, ..Shader::new(1, body) }.prepare(&Options::default()).unwrap();
    let error =
        program.dispatch([1; 3], &mut Bindings::new().read((0, 0), &[0u32]).write((2, 5), &mut [0u32])).unwrap_err();
    assert!(error.to_string().contains("element 1 of the resource at set 2, binding 5"), "{error}");
}

#[test]
fn descriptors_that_overlap_race_with_each_other() {
    let globals = "%more = OpVariable %to_data StorageBuffer";
    let annotations = "OpDecorate %more DescriptorSet 0; OpDecorate %more Binding 1";
    let body = "%p = OpAccessChain %in_buffer %more %u0 %i; %v = OpLoad %uint %p; OpStore %own %v";
    let program = Shader { globals, annotations, ..Shader::new(4, body) }.prepare(&Options::default()).unwrap();
    let words: [AtomicU32; 8] = Default::default();
    let races = |start: usize| {
        let bindings = Bindings::new().window((0, 0), Window::Shared(&words[..4]), 16, None);
        program.dispatch([1; 3], &mut bindings.window((0, 1), Window::Shared(&words[start..]), 16, None)).is_err()
    };
    assert_eq!([0, 1, 3, 4].map(races), [false, true, true, false]);
}

/// The loop makes each shader seem long enough for threads.
#[test]
fn any_number_of_threads_gives_the_same_reports_and_results() {
    let (mut random, mut racing) = (Random(3), 0);
    for _ in 0..40 {
        let [read, written] = [(); 2].map(|()| [0, 0, 0, 1, 64, 2048, 4096][random.below(7) as usize]);
        let body = format!(
            "OpBranch %head; %head = OpLabel; %again = OpIEqual %bool %i %u9999999; OpLoopMerge %end %head None
            OpBranchConditional %again %head %end; %end = OpLabel
            %a = OpBitwiseXor %uint %i %u{read}; %from = OpAccessChain %in_buffer %data %u0 %a; %v = OpLoad %uint %from
            %b = OpBitwiseXor %uint %i %u{written}; %to = OpAccessChain %in_buffer %data %u0 %b
            %low = OpBitwiseAnd %uint %v %u255; %q = OpUDiv %uint %i %low; OpStore %to %q"
        );
        let data = random.words(6000);
        let [alone, together] = [1, 4].map(|threads| {
            let mut options = Options::default();
            options.threads = threads.try_into().ok();
            let (findings, data) = run(&Shader::new(64, &body), &options, 96, data.clone());
            (findings.to_vec(), data)
        });
        assert_eq!(alone, together, "{body}");
        assert!(alone.0.len() >= 2);
        racing += usize::from(alone.0.iter().any(|it| it.diagnostic.rule.name == "run.data-race"));
    }
    assert!((8..35).contains(&racing), "{racing} of the shaders have a race");
}

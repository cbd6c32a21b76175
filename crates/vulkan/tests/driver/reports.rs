//! What the driver says of faults, and what the program sees of them.

use crate::compute::gathering;
use crate::gpu::{Gpu, shader};
use crate::stderr_of;
use ash::vk;
use spirvkit_amber::{TestOptions, run_file};

/// Writes four numbers to a buffer of three, `times` times, with a new module and pipeline each time.
fn overrun(gpu: &Gpu, times: u32) {
    let labels = ash::ext::debug_utils::Device::new(&gpu.instance, gpu);
    for _ in 0..times {
        let (kernel, buffers) =
            (gpu.plain_kernel(shader!("scale.comp")), [gpu.buffer(&[5u32; 4]), gpu.buffer(&[0u32; 3])]);
        gpu.name(kernel.pipeline, c"scaling");
        gpu.name(buffers[1].handle, c"too \x1b[1mshort");
        gpu.run(|commands| unsafe {
            labels.cmd_begin_debug_utils_label(commands, &vk::DebugUtilsLabelEXT::default().label_name(c"frame"));
            labels.cmd_begin_debug_utils_label(commands, &vk::DebugUtilsLabelEXT::default().label_name(c"physics"));
            gpu.bind(commands, kernel, buffers);
            gpu.cmd_dispatch(commands, 1, 1, 1);
            labels.cmd_end_debug_utils_label(commands);
            labels.cmd_end_debug_utils_label(commands);
        });
        assert_eq!(buffers[1].read::<u32>(), [5; 3]);
    }
}

fn robust() -> Gpu {
    Gpu::with(|_, robustness| robustness.robust_buffer_access2 = vk::TRUE)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}

#[test]
fn a_place_is_reported_once_with_its_source_line_and_names() {
    let stderr = stderr_of(&[], || overrun(&Gpu::new(), 3));
    assert_eq!(stderr.matches("error[run.out-of-bounds]").count(), 1, "{stderr}");
    let context = r#"in the dispatch "frame / physics" of 1x1x1 workgroups of the pipeline "scaling", where binding 0.1 is "too \u{1b}[1mshort""#;
    assert_has(&stderr, &["result[i] = source[i] * FACTOR + addend;", context]);
    assert_has(&stderr, &["1 error and 0 warnings in 3 dispatches and 0 draws", "at scale.comp:10, 3 times"]);
}

#[test]
fn an_overrun_with_a_defined_result_is_a_warning() {
    assert_has(&stderr_of(&[], || overrun(&robust(), 1)), &["warning[run.out-of-bounds]", "0 errors and 1 warning"]);
}

#[test]
fn a_denied_warning_is_an_error() {
    assert_has(&stderr_of(&[("DENY", "out-of-bounds")], || overrun(&robust(), 1)), &["error[run.out-of-bounds]"]);
}

#[test]
fn an_allowed_fault_is_not_reported() {
    let stderr = stderr_of(&[("ALLOW", "data-race, out-of-bounds:result")], || overrun(&Gpu::new(), 1));
    assert_has(&stderr, &["0 errors and 0 warnings in 1 dispatch"]);
}

#[test]
fn the_report_at_exit_is_json() {
    let file = tempfile::NamedTempFile::new().unwrap();
    stderr_of(&[("FORMAT", "json"), ("REPORT", file.path().to_str().unwrap())], || overrun(&Gpu::new(), 2));
    let report: serde_json::Value = serde_json::from_reader(file.reopen().unwrap()).unwrap();
    let found = &report["diagnostics"][0];
    assert_eq!((&report["valid"], &report["dispatches"], &found["count"]), (&false.into(), &2.into(), &2.into()));
    assert_eq!(
        (&found["code"], &found["pipeline"], &found["source"]["line"]),
        (&"run.out-of-bounds".into(), &"scaling".into(), &10.into())
    );
    assert_eq!(found["resources"]["binding 0.1"], "too \x1b[1mshort");
}

#[test]
fn a_capture_repeats_the_fault_from_the_data_before_the_dispatch() {
    let folder = tempfile::tempdir().unwrap();
    let stderr = stderr_of(&[("CAPTURE", folder.path().to_str().unwrap())], || {
        let gpu = Gpu::new();
        // The far number is an element of the result, which the dispatch sets to 1 before it reads it.
        let result = gpu.buffer(&[0u32; 11]);
        gpu.name(result.handle, c"the result");
        let (kernel, set) = gathering(&gpu, result);
        gpu.run(|commands| {
            gpu.bind_set(commands, kernel, set, result.address);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
    });
    let path = stderr.split_once("captured in ").expect(&stderr).1.lines().next().unwrap();
    let replay = run_file(path, &TestOptions::default()).unwrap().report;
    assert_eq!(replay.findings.len(), 1, "{replay}");
    assert_has(&stderr, &[&replay.findings[0].message, "11"]);

    // Without its last line, the script holds the result as it was.
    let script = std::fs::read_to_string(path).unwrap();
    let (unrun, _) = script.split_once("RUN ").unwrap();
    let buffer = unrun.split(' ').find(|word| word.ends_with("_the_result")).unwrap();
    let untouched = spirvkit_amber::run_text(
        path,
        format!("{unrun}EXPECT {buffer} IDX 0 EQ 0 0 0 0 0").as_bytes(),
        &TestOptions::default(),
    );
    assert!(untouched.report.is_valid(), "{}", untouched.report);
}

#[test]
fn an_endless_loop_loses_the_device() {
    let stderr = stderr_of(&[("MAX_STEPS", "10000")], || {
        let gpu = Gpu::new();
        let (kernel, result) = (gpu.plain_kernel(shader!("endless.comp")), gpu.buffer(&[0u32; 2]));
        let ended = gpu.try_run(|commands| {
            gpu.bind(commands, kernel, [result; 2]);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        assert_eq!([ended, unsafe { gpu.device_wait_idle() }], [Err(vk::Result::ERROR_DEVICE_LOST); 2]);
    });
    assert_has(&stderr, &["error[run.step-limit]"]);
}

#[test]
fn a_module_that_needs_a_feature_that_is_off_runs_with_one_warning() {
    let stderr = stderr_of(&[], || {
        let gpu = Gpu::with(|features, _| features.shader_float64 = vk::FALSE);
        let result = gpu.buffer(&[0.0, 8.0f64]);
        for _ in 0..2 {
            gpu.run(|commands| {
                gpu.bind(commands, gpu.plain_kernel(shader!("halve.comp")), [result; 2]);
                unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
            });
        }
        assert_eq!(result.read::<f64>()[1], 2.0);
    });
    assert_eq!(stderr.matches("warning[driver.invalid-module]").count(), 1, "{stderr}");
    assert_has(&stderr, &["`shaderFloat64`", "0 errors and 1 warning"]);
}

#[test]
fn modules_that_cannot_run_are_refused_with_reports() {
    let stderr = stderr_of(&[], || {
        let gpu = Gpu::new();
        assert!(gpu.module(b"This is no module at all").is_err());
        assert!(gpu.kernel_with(&shader!("scale.comp")[..20], &Default::default(), |stage| stage).is_err());
        assert!(gpu.kernel_with(shader!("scale.comp"), &Default::default(), |stage| stage.name(c"other")).is_err());
    });
    assert_has(&stderr, &["error[binary.magic]", "error[layout.memory-model]", r#"no entry point "other""#]);
}

#[test]
fn calls_that_cannot_be_carried_out_fail_with_reports() {
    let stderr = stderr_of(&[], || unsafe {
        let gpu = Gpu::new();
        let (gone, short) = (gpu.buffer(&[0u32]), gpu.buffer(&[0u32]));
        gpu.destroy_buffer(gone.handle, None);
        assert!(gpu.try_run(|commands| gpu.cmd_fill_buffer(commands, gone.handle, 0, 4, 0)).is_err());
        assert!(gpu.try_run(|commands| gpu.cmd_update_buffer(commands, short.handle, 4, &[0; 4])).is_err());
        assert_eq!(gpu.allocate(u64::MAX), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        assert_eq!(gpu.try_run(|commands| gpu.cmd_dispatch(commands, 1, 1, 1)), Err(vk::Result::ERROR_DEVICE_LOST));
    });
    assert_has(
        &stderr,
        &["has been destroyed", "vkCmdFillBuffer", "4 bytes at 4 are outside a buffer of 4", "no pipeline is bound"],
    );
    assert_has(&stderr, &["3 errors and 1 warning"]);
}

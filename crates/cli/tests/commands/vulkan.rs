//! `spirvkit vulkan`, with shell scripts in the place of programs that use the driver. The driver has its own tests.

use crate::{Folder, Run};
use spirvkit::journal::{Entry, Record, Shader};
use spirvkit::{Diagnostic, Module, Severity};

/// A folder with a file in the place of the driver, and the record of an error and of a warning.
fn folder() -> Folder {
    let (folder, bytes) = (Folder::new(), crate::checked_in("examples/saxpy.comp.spv"));
    let module = Module::parse(&bytes).unwrap();
    let rule = spirvkit::rules().find(|rule| rule.name == "run.out-of-bounds").unwrap();
    let store = module.instructions().rfind(|inst| inst.op() == spirvkit::grammar::Op::Store).unwrap();
    for (name, severity) in [("error", Severity::Error), ("warning", Severity::Warning)] {
        let mut diagnostic = Diagnostic::new(rule, Some(store.into()), "it writes too far".into());
        diagnostic.severity = severity;
        let mut entry = Entry::new(diagnostic, Some(Shader { name: "saxpy".into(), words: module.words().to_vec() }));
        entry.context = Some("in the dispatch".into());
        Record::Found(Box::new(entry)).append_to(&folder.write(name, "").path(name)).unwrap();
    }
    folder.write("driver.so", "");
    folder
}

fn run(folder: &Folder, flags: &str, script: &str) -> Run {
    let mut command = folder.command(&format!("vulkan --driver driver.so {flags} -- sh -c"));
    command.arg(format!("find() {{ cat \"$1\" >>\"$SPIRVKIT_JOURNAL\"; }}; {script}"));
    Run::of(command, "typed")
}

#[test]
fn the_program_keeps_its_streams_and_its_status() {
    let folder = folder();
    assert_eq!(run(&folder, "", "cat; echo said >&2").ends(0, &["said", "made no Vulkan device"]).text(), "typed");
    run(&folder, "", "cat; find error; exit 7").ends(7, &["error[run.out-of-bounds]"]);
    run(&folder, "", "cat; find error; kill -KILL $$").ends(128 + 9, &["1 error"]);
    run(&folder, "", "cat; find warning").ends(0, &["0 errors and 1 warning"]);
}

#[test]
fn a_place_that_several_processes_meet_is_shown_once() {
    let ended = run(&folder(), "", "cat; exec 2>/dev/null; (find error); (find error)");
    ended.ends(1, &["note: in the dispatch", "2 times"]);
    assert_eq!(ended.stderr.matches("error[run.out-of-bounds]: it writes too far").count(), 1);
}

#[test]
fn a_signal_goes_to_the_program_and_the_summary_still_comes() {
    let script =
        "cat; trap 'find warning; exit 3' TERM; sleep 1; kill -TERM $PPID; for _ in $(seq 50); do sleep 1; done";
    run(&folder(), "", script).ends(3, &["1 warning"]);
}

#[test]
fn the_findings_are_written_as_json_or_sarif() {
    let folder = folder();
    let json =
        run(&folder, "--format json", "cat >/dev/null; find warning; find error").ends(1, &[]).json_lines().remove(0);
    let severities = [0, 1].map(|index| json["diagnostics"][index]["severity"].as_str().unwrap());
    assert_eq!((&json["valid"], severities), (&false.into(), ["error", "warning"]));

    assert_eq!(run(&folder, "--format sarif --report out/log.sarif", "cat; find error").ends(1, &[]).text(), "typed");
    let log: serde_json::Value = serde_json::from_slice(&folder.read("out/log.sarif")).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["message"]["text"], "it writes too far, in the dispatch");
}

#[test]
fn the_flags_and_the_driver_reach_the_program() {
    let folder = folder();
    let script = "cat; echo \" $SPIRVKIT_DENY $SPIRVKIT_JOBS $SPIRVKIT_CAPTURE\"; cat \"$VK_DRIVER_FILES\"";
    let ended = run(&folder, "--deny out-of-bounds --deny invalid-module -j 3 --capture faults", script);
    let (settings, manifest) = ended.ends(0, &[]).text().split_once('\n').unwrap();
    assert!(settings.starts_with("typed run.out-of-bounds,driver.invalid-module 3 /") && settings.ends_with("/faults"));
    assert_eq!(manifest, folder.run("vulkan --driver driver.so --manifest").text());
    assert!(manifest.contains("/driver.so"));
}

#[test]
fn a_wrong_call_runs_nothing() {
    let folder = folder();
    let with = |arguments: &str| folder.run(&format!("vulkan --driver driver.so {arguments}"));
    with("--subgroup-size 5 -- touch ran").ends(2, &["power of two"]);
    with("--allow out-of-bonds -- touch ran").ends(2, &["run.out-of-bounds", "driver.invalid-module"]);
    with("--device error -- touch ran").ends(2, &["error:1:1"]);
    with("-- ./absent").ends(2, &["cannot run ./absent"]);
    assert!(!folder.path("ran").exists());
}

#[test]
fn without_the_driver_it_says_how_to_get_that() {
    let folder = Folder::new();
    // A copy could still be open for writing in a process that another test is starting.
    let alone = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_spirvkit"), alone.path().join("spirvkit")).unwrap();
    Run::of(folder.program(alone.path().join("spirvkit"), "vulkan -- true"), "").ends(2, &["cargo xtask install"]);
}

use crate::{Folder, checked_in};
use serde_json::{Value, json};

fn with_saxpy() -> Folder {
    let folder = Folder::new();
    folder.write("saxpy.spv", checked_in("examples/saxpy.comp.spv"));
    folder
}

fn printed(folder: &Folder, arguments: &str) -> Value {
    folder.run(arguments).ends(0, &[]).text().parse().unwrap()
}

#[test]
fn values_go_in_and_come_out_by_name() {
    let folder = with_saxpy();
    folder.write("in.json", "\u{feff}{\"x\": [1, 2, 3],\r\n \"y\": {\"length\": 3}}");
    assert_eq!(printed(&folder, "run saxpy.spv --values in.json --set y[1]=0.5"), json!({"Y": {"y": [2.0, 4.5, 6.0]}}));
    assert_eq!(printed(&folder, "run saxpy.spv --values in.json --spec 0=-1 --print y[2]"), json!({"y[2]": -3.0}));
    assert_eq!(printed(&folder, "run saxpy.spv --set x.length=70 --set y.length=70")["Y"]["y"][64], "6 more");
}

#[test]
fn large_files_are_bound_and_dumped_whole() {
    let (folder, floats) = (with_saxpy(), |value: f32| value.to_le_bytes().repeat(600_000));
    folder.write("ones.bin", floats(1.0));
    let run =
        folder.run("run saxpy.spv --fast -j 2 --groups 9375 --bind 0.0=ones.bin --bind 0.1=ones.bin --dump 0.1=y.bin");
    assert!(run.ends(0, &[]).stdout.is_empty() && folder.read("y.bin") == floats(3.0));
}

#[test]
fn a_fault_shows_its_instruction_and_dumps_nothing() {
    let folder = with_saxpy();
    let run = folder.run("run saxpy.spv --set x=[1] --set y=[1,2] --dump 0.1=y.bin");
    run.ends(1, &["run.out-of-bounds", r#"invocation (1, 0, 0) reads element 1 of "x""#, "OpLoad"]);
    assert!(!folder.path("y.bin").exists());
}

#[test]
fn a_trace_shows_instructions_with_their_values() {
    with_saxpy().run("run saxpy.spv --set x=[1,21] --set y=[0,0] --trace 1").ends(0, &["OpFMul", "; 42.0"]);
}

#[test]
fn a_wrong_call_is_named() {
    let folder = with_saxpy();
    folder.run("run saxpy.spv --set y=[1]").ends(2, &[r#"binding 0.0 ("X")"#]);
    folder.run("run saxpy.spv --set z=1").ends(2, &[r#"no "z""#]);
    folder.run("run saxpy.spv --dump 3.0=out.bin").ends(2, &["binding 3.0"]);
    folder.run("run saxpy.spv --groups 2 --trace 128").ends(2, &["cannot trace", "128 by 1 by 1"]);
    folder.run("run saxpy.spv --groups 65535,65535,65535").ends(2, &["the limit is"]);
}

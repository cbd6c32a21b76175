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
fn a_fault_shows_its_instruction_and_the_outputs_are_still_written() {
    let folder = with_saxpy();
    let run = folder.run("run saxpy.spv --set x=[1] --set y=[1,2] --dump 0.1=y.bin");
    run.ends(1, &["error[run.out-of-bounds]", r#"invocation (1, 0, 0) reads element 1 of "x""#, "OpLoad"]);
    assert_eq!(folder.read("y.bin"), [3f32, 2.0].map(f32::to_le_bytes).concat());
    folder.run("run saxpy.spv --set x=[1] --set y=[1,2] --robust").ends(0, &["warning[run.out-of-bounds]"]);
    folder.run("run saxpy.spv --set x=[1] --set y=[1,2] --robust --deny out-of-bounds").ends(1, &[]);
    assert!(
        folder
            .run("run saxpy.spv --set x=[1] --set y=[1,2] --allow run.out-of-bounds:x")
            .ends(0, &[])
            .stderr
            .is_empty()
    );
    folder.run("run saxpy.spv --allow run.bounds").ends(2, &["run.out-of-bounds, run.misaligned"]);
}

#[test]
fn findings_are_written_as_json_and_sarif() {
    let (folder, faulty) = (with_saxpy(), "run saxpy.spv --set x=[1] --set y=[1,2,3]");
    let json = &folder.run(&format!("{faulty} --format json")).ends(1, &[]).json_lines()[0]["diagnostics"][0];
    let facts = ["code", "count", "variable", "slot", "invocation"].map(|key| json[key].clone());
    assert_eq!(json!(facts), json!(["run.out-of-bounds", 2, "x", "0.0", [1, 0, 0]]));
    let run = folder.run(&format!("{faulty} --format sarif --report found.sarif --print y[1:]"));
    assert_eq!(run.ends(1, &["run.out-of-bounds"]).text().parse::<Value>().unwrap(), json!({"y[1:]": [2.0, 3.0]}));
    let sarif: Value = serde_json::from_slice(&folder.read("found.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "run.out-of-bounds");
    folder.run(&format!("{faulty} --format json --print y")).ends(2, &["--report"]);
}

fn with_shader(name: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.spv", checked_in(&format!("crates/exec/tests/shaders/{name}.spv")));
    folder
}

#[test]
fn a_trace_and_a_profile_show_source_lines() {
    let (folder, run) = (with_shader("softmax.comp"), "run a.spv --set push=[3,1] --set data=[1,2,3]");
    folder.run(&format!("{run} --trace 2")).ends(0, &["softmax.comp:13   vals[2] = 8.0\n"]);
    folder.run(&format!("{run} --trace 2 --trace-instructions")).ends(0, &["OpFMul", "; 3.0"]);
    folder.run(&format!("{run} --trace 2 --trace-line 99")).ends(2, &["passes the filters"]);
    folder.run(&format!("{run} --profile")).ends(0, &["25.0%  softmax.comp:19   data[i] = vals[i] / sum;"]);
}

#[test]
fn a_race_shows_the_source_lines_of_both_accesses() {
    let run = "run a.spv --spec 0=32 --spec CASE=2 --set a.length=128 --set b.length=128 --set c.length=256";
    with_shader("matrices.comp").run(run).ends(1, &["run.data-race", "matrices.comp:34", "matrices.comp:41"]);
}

#[test]
fn a_push_constant_that_is_read_and_not_set_is_a_warning() {
    let (folder, run) = (with_shader("softmax.comp"), "run a.spv --set data=[1] --set push.count=1");
    folder.run(run).ends(0, &["warning[run.unset-push-constant]", r#""push.scale""#]);
    for more in ["--set push.scale=0", "--allow unset-push-constant:scale"] {
        assert!(folder.run(&format!("{run} {more}")).ends(0, &[]).stderr.is_empty());
    }
}

/// A `.npy` file as NumPy writes it.
fn npy(description: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{description}', 'fortran_order': False, 'shape': ({shape}), }}");
    let header = format!("{header:117}\n");
    [&b"\x93NUMPY\x01\0"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn numpy_arrays_go_in_and_come_out() {
    let (folder, floats) = (with_saxpy(), |values: [f32; 4]| values.map(f32::to_le_bytes).concat());
    folder.write("x.npy", npy("<f4", "2, 2", &floats([1.0, 2.0, 3.0, 4.0])));
    folder.run("run saxpy.spv --bind x=x.npy --bind 0.1=x.npy --dump y=y.npy --dump y[1:3]=part.bin").ends(0, &[]);
    assert_eq!(folder.read("y.npy"), npy("<f4", "2, 2", &floats([3.0, 6.0, 9.0, 12.0])));
    assert_eq!(folder.read("part.bin"), floats([6.0, 9.0, 0.0, 0.0])[..8]);
    folder.run("run saxpy.spv --bind x=x.npy --set y.length=4 --dump 0.1=y.npy").ends(0, &[]);
    assert_eq!(folder.read("y.npy"), npy("<f4", "4,", &floats([2.0, 4.0, 6.0, 8.0])));
    for (file, problem) in [
        (npy("<f8", "2,", &[0; 16]), r#"holds float64, but "x" holds float32"#),
        (npy(">f4", "4,", &[0; 16]), "big-endian"),
        (npy("<f4", "5,", &[0; 16]), "takes 20 bytes, but it has 16"),
        (npy("<f4", "4,", &[])[..40].to_vec(), "cut short"),
        (vec![0; 16], "not a NumPy array"),
        (npy("<f1", "4,", &[0; 4]), r#"its type "<f1" is no float or integer"#),
        (npy("<f4", &"1,".repeat(65), &[0; 4]), "65 axes, and the limit is 64"),
    ] {
        folder.write("bad.npy", file).run("run saxpy.spv --bind x=bad.npy").ends(2, &["bad.npy", problem]);
    }
}

#[test]
fn a_scene_is_bound_from_json() {
    let folder = with_shader("rays.comp");
    folder.write("scene.json", r#"[{"boxes": []}, {"triangles": [[[-1,-1,2],[1,-1,2],[0,1,2]]], "custom_index": 9}]"#);
    let run = "run a.spv --bind scene=scene.json --set rays=[[[0,0,0],0,[0,0,1],255]] --set hits.length=1";
    let hit = &printed(&folder, run)["Hits"]["hits"][0];
    assert_eq!(json!([hit["t"], hit["instance"], hit["custom"]]), json!([2.0, 1, 9]));
    folder.write("scene.json", r#"{"triangle": []}"#).run(run).ends(2, &["instance 0", "\"triangle\" is none of"]);
}

#[test]
fn a_vertex_shaders_outputs_are_printed_by_name() {
    let folder = Folder::new();
    folder.write("a.spv", checked_in("crates/exec/shaders/fullscreen.vert.spv"));
    folder.write("view.bin", [1f32, 1.0, 0.0, 0.0].map(f32::to_le_bytes).concat());
    let printed = printed(&folder, "run a.spv --vertices 3 --bind 0.1=view.bin --print gl_Position[2]");
    assert_eq!(printed, json!({"gl_Position[2]": [3.0, -1.0, 0.0, 1.0]}));
}

#[test]
fn the_default_print_is_short_as_a_whole() {
    let run = "run a.spv --bind scene=scene.json --set rays.length=0 --set hits.length=9999";
    let folder = with_shader("rays.comp");
    assert!(folder.write("scene.json", "[]").run(run).ends(0, &[]).text().ends_with("\"9935 more\"]}\n}\n"));
}

#[test]
fn a_wrong_call_is_named() {
    let folder = with_saxpy();
    let both = [r#"binding 0.0 ("X"), which takes --bind 0.0=FILE or --set X.x.length=N"#, "binding 0.1"];
    folder.run("run saxpy.spv").ends(2, &both);
    folder.run("run saxpy.spv --spec 7=1").ends(2, &["7"]);
    folder.run("run saxpy.spv --spec NOTHING=1").ends(2, &["no specialisation constant"]);
    folder.run("run saxpy.spv --set z=1").ends(2, &[r#"no "z""#]);
    folder.run("run saxpy.spv --set x=[1] --set y=[1] --dump 3.0=out.bin").ends(2, &["binding 3.0"]);
    folder.run("run saxpy.spv --groups 2 --trace 128").ends(2, &["cannot trace", "128 by 1 by 1"]);
    folder.run("run saxpy.spv --set x=[1] --set y=[1] --groups 65535,65535,65535").ends(2, &["the limit is"]);
}

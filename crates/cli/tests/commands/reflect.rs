use crate::{Folder, checked_in};
use serde_json::{Value, json};

fn examples() -> Folder {
    let folder = Folder::new();
    for name in ["fullscreen.vert.spv", "blur.frag.spv", "saxpy.comp.spv"].map(|name| format!("examples/{name}")) {
        folder.write(&name, checked_in(&name));
    }
    folder
}

/// A fragment shader whose input does not match what `fullscreen.vert` gives.
const MISMATCHED: &str = "OpEntryPoint Fragment %main \"main\" %id
OpName %id \"id\u{1b}[2J\"
OpDecorate %id Location 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%int = OpTypeInt 32 1
%pointer = OpTypePointer Input %int
%id = OpVariable %pointer Input
%main = OpFunction %void None %fn
%start = OpLabel
OpReturn
OpFunctionEnd
";

#[test]
fn the_manual_shows_what_the_command_prints() {
    let (folder, manual) = (examples(), String::from_utf8(checked_in("docs/reflect.md")).unwrap());
    let transcripts = manual.split("```console\n$ spirvkit ").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let checked = transcripts.map(|transcript| {
        let (arguments, shown) = transcript.split_once('\n').unwrap();
        let run = folder.run(arguments);
        let printed = run.text().to_owned() + &run.stderr;
        shown.split("...\n").for_each(|part| assert!(printed.contains(part), "`{arguments}` prints:\n{printed}"));
    });
    assert_eq!(checked.count(), 6);
}

#[test]
fn json_has_the_modules_and_their_pipeline() {
    let run = examples().run("reflect --format json examples/blur.frag.spv examples/fullscreen.vert.spv");
    let json: Value = run.ends(0, &[]).text().parse().unwrap();
    assert_eq!(json["modules"][1]["file"], "examples/fullscreen.vert.spv");
    assert_eq!(json["modules"][0]["entry_points"][0]["push_constants"], json!({"offset": 0, "size": 12}));
    assert_eq!(json["pipeline"]["sets"][0]["bindings"][1]["stages"], json!(["VERTEX"]));
}

#[test]
fn a_mismatch_shows_both_sides() {
    let folder = examples();
    let run = folder.write("ids.spvasm", MISMATCHED).run("reflect examples/fullscreen.vert.spv ids.spvasm");
    let both = ["ids.spvasm:8:1", "%id = OpVariable", "fullscreen.vert.spv, instruction", "%uv = OpVariable"];
    run.ends(1, &["pipeline.interface", "as `i32`", "given as `vec2<f32>` here"]).ends(1, &both);
    assert!(run.stdout.is_empty());
    assert!(!folder.run("reflect ids.spvasm").ends(0, &[]).text().contains('\u{1b}'));
}

#[test]
fn wrong_calls_and_wrong_modules_end_differently() {
    let folder = examples();
    let saxpy = |flags| folder.run(&format!("reflect examples/saxpy.comp.spv {flags}"));
    assert!(saxpy("--spec 0=0.25").ends(0, &[]).text().contains("2.0      0.25"));
    saxpy("--spec 1=4").ends(2, &["no specialisation constant has the id 1; there are: 0"]);
    saxpy("--spec 0=much").ends(2, &["saxpy.comp.spv", "is a 32-bit float, which cannot be \"much\""]);
    saxpy("--spec 0").ends(2, &["ID=VALUE"]);
    saxpy("--entry other").ends(2, &["no entry point is called \"other\""]);
    folder.pipe("reflect", "%s = OpTypeStruct %s").ends(1, &["reflect.type", "%s holds %s"]);
}

#[test]
fn rust_structs_need_no_common_layout() {
    let (folder, call) = (examples(), "reflect --format rust examples/blur.frag.spv examples/saxpy.comp.spv");
    let run = folder.run(call);
    assert!(["pub mod blur_frag {", "pub mod saxpy_comp {"].iter().all(|it| run.ends(0, &[]).text().contains(it)));
    folder.run(&format!("{call} --pipeline")).ends(1, &["pipeline.binding"]);
}

#[test]
fn a_warning_is_shown_beside_the_layout() {
    let folder = examples();
    let text =
        folder.run("dis examples/fullscreen.vert.spv").text().replace("EntryPoint Vertex", "EntryPoint GLCompute");
    folder.write("moved.spvasm", text.replace("%View 0 Offset 0", "%View 0 Offset 32"));
    let run = folder.run("reflect --format json examples/fullscreen.vert.spv moved.spvasm");
    let json: Value = run.ends(0, &["warning[pipeline.block]", "at offset 32"]).text().parse().unwrap();
    assert_eq!(json["pipeline"]["warnings"][0]["code"], "pipeline.block");
}

#[test]
fn json_gives_each_float_its_shortest_digits() {
    let mut random = fastrand::Rng::with_seed(13);
    let singles = Vec::from_iter((0..500).map(|_| f32::from_bits(random.u32(..0x7f80_0000))).chain([1e-30, 0.1]));
    let doubles = Vec::from_iter((0..500).map(|_| random.f64()).chain([0.945_270_695_553_922_3]));
    let singles = singles.iter().map(|value| ("single", format!("{value:e}")));
    let values = Vec::from_iter(singles.chain(doubles.iter().map(|value| ("double", format!("{value:e}")))));
    let mut text = "%single = OpTypeFloat 32  %double = OpTypeFloat 64\n".to_owned();
    for (id, (ty, value)) in values.iter().enumerate() {
        text += &format!("OpDecorate %c{id} SpecId {id}  %c{id} = OpSpecConstant %{ty} {value}\n");
    }
    let run = Folder::new().pipe("reflect --format json", text);
    let defaults = run.ends(0, &[]).text().lines().filter_map(|line| line.trim().strip_prefix("\"default\": "));
    let printed = defaults.map(|number| format!("{:e}", number.trim_end_matches(',').parse::<f64>().unwrap()));
    assert_eq!(Vec::from_iter(printed), Vec::from_iter(values.into_iter().map(|(_, value)| value)));
}

//! Dispatches, draws and files.

use crate::{DOUBLE, RED, assert_breaks, assert_passes, run, run_with};
use spirvkit_amber::{TestOptions, Verdict, run_file};

#[test]
fn the_example_of_a_sort_passes() {
    spirvkit_amber::assert_passes("../../examples/sort.amber");
}

#[test]
fn commands_run_in_order_and_repeat() {
    assert_passes(&format!(
        "{DOUBLE}BUFFER kept DATA_TYPE uint32 SIZE 3 FILL 0\nRUN doubling 2 1 1\nCOPY words TO kept\n\
         REPEAT 3\nRUN doubling 3 1 1\nEND\nEXPECT kept IDX 0 EQ 2 4 3\nEXPECT words IDX 0 EQ 16 32 24"
    ));
}

#[test]
fn undefined_behaviour_fails_a_script_whose_expectations_hold() {
    let body = format!("{DOUBLE}RUN doubling 4 1 1\nEXPECT words IDX 0 EQ 2 4 6");
    assert_breaks(&run(&body), "run.out-of-bounds", &["test.amber:25:1", "36 | RUN doubling", "\"doubling\""]);
    let mut options = TestOptions::default();
    options.shaders.checked = false;
    assert_eq!(run_with(&body, &options).verdict, Verdict::Passed);
}

#[test]
fn a_pipeline_can_optimise_its_own_copy_of_a_shader() {
    let derived =
        |flag| format!("{DOUBLE}DERIVE_PIPELINE small FROM doubling\nSHADER_OPTIMIZATION double\n{flag}\nEND\nEND\n");
    assert_passes(&(derived("-O --compact-ids") + "RUN small 3 1 1\nEXPECT words IDX 0 EQ 2 4 6"));
    assert_breaks(&run(&(derived("-O") + "RUN small 4 1 1")), "run.out-of-bounds", &["optimised SPIR-V of double"]);
    assert_breaks(&run(&(derived("-O") + "RUN doubling 4 1 1")), "run.out-of-bounds", &["test.amber:25:1"]);
    assert_breaks(&run(&derived("--compact-id")), "amber.unsupported", &["did you mean `--compact-ids`?"]);
}

#[test]
fn indexed_vertices_are_drawn_from_buffers() {
    assert_passes(&format!(
        "{RED}BUFFER corners DATA_TYPE vec2<float> DATA -1 -1 0 -1 -1 1 0 1 END\n\
         BUFFER order DATA_TYPE uint16 DATA 0 1 2 2 1 3 END\n\
         DERIVE_PIPELINE mesh FROM drawing\nVERTEX_DATA corners LOCATION 0\nINDEX_DATA order\nEND\n\
         CLEAR mesh\nRUN mesh DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 6\n\
         EXPECT picture IDX 0 0 SIZE 2 2 EQ_RGBA 255 0 0 255\nEXPECT picture IDX 2 0 SIZE 2 2 EQ_RGBA 0 0 0 0"
    ));
}

#[test]
fn shaders_and_data_come_from_hex_and_from_files_beside_the_script() {
    let (assembly, pipeline) = DOUBLE.split_once('\n').unwrap().1.split_once("END\n").unwrap();
    let words = spirvkit_text::assemble(format!("; SPIR-V\n; Version: 1.3\n{assembly}"), &Default::default()).unwrap();
    let (folder, bytes) = (tempfile::tempdir().unwrap(), bytemuck::cast_slice::<_, u8>(&words));
    let write = |name: &str, content: &[u8]| std::fs::write(folder.path().join(name), content).unwrap();
    write("double.spv", bytes);
    write("words.bin", bytemuck::cast_slice(&[5u32, 6, 7]));
    let hex: String = bytes.iter().map(|byte| format!("{byte:#04x} ")).collect();
    let pipeline = pipeline.replace("DATA 1 2 3 END", "SIZE 3 FILE BINARY words.bin");
    let run = |source: &str| {
        let commands = "RUN doubling 3 1 1\nEXPECT words IDX 0 EQ 10 12 14";
        write("test.amber", format!("#!amber\nSHADER compute double {source}\n{pipeline}{commands}").as_bytes());
        run_file(folder.path().join("test.amber"), &TestOptions::default()).unwrap()
    };
    for run in [run("SPIRV-BIN FILE double.spv"), run(&format!("SPIRV-HEX\n{hex}\nEND"))] {
        assert_eq!(run.verdict, Verdict::Passed, "{}", run.report);
    }
    assert_breaks(&run("SPIRV-BIN FILE absent.spv"), "amber.file", &["cannot read `absent.spv`"]);
    assert_breaks(&run("SPIRV-BIN FILE words.bin"), "amber.file", &["this is no module"]);
}

#[test]
fn output_past_its_limit_is_cut_with_a_remark() {
    let imports = r#"OpExtension "SPV_KHR_non_semantic_info" %printf = OpExtInstImport "NonSemantic.DebugPrintf""#;
    let printing = DOUBLE
        .replace("OpMemoryModel", &format!("{imports} OpMemoryModel"))
        .replace("OpDecorate %id", r#"%format = OpString "%u" OpDecorate %id"#)
        .replace("OpReturn", "%none = OpExtInst %void %printf 1 %format %x OpReturn")
        .replace("%words %zero %x", "%words %zero %zero")
        .replace("OpStore %word %new", "")
        .replace("LocalSize 1 1 1", "LocalSize 1000 1 1");
    let run = run(&format!("{printing}RUN doubling 101 1 1\nEXPECT words IDX 0 EQ 1"));
    assert_eq!(run.verdict, Verdict::Passed, "{}", run.report);
    assert_eq!(run.output[99_999..], ["99999", "... and more than the limit of 100000 lines"]);
}

use crate::{Folder, checked_in};

const SIZED: &str = r#"OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1  OpDecorate %size SpecId 0
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %size = OpSpecConstant %uint 1
    %row = OpTypeArray %uint %size  %main = OpFunction %void None %fn  %entry = OpLabel  OpReturn  OpFunctionEnd"#;

#[test]
fn no_pass_changes_nothing() {
    let module = checked_in("examples/blur.frag.spv");
    assert_eq!(Folder::new().pipe("opt -o -", &module).ends(0, &[]).stdout, module);
}

#[test]
fn passes_run_in_the_order_given_and_can_repeat() {
    let folder = Folder::new();
    let after = |passes: &str| {
        folder.pipe(&format!("opt {passes} -o out.spv"), SIZED).ends(0, &[]);
        folder.run("dis out.spv").text().to_owned()
    };
    let set = "--set-spec-const-default-value";
    assert!(after(&format!("{set}=0:5 {set} 0:7 --freeze-spec-const {set}=0:9")).contains("OpConstant %uint 7"));
    assert!(after(&format!("--freeze-spec-const {set}=0:7 --freeze-spec-const")).contains("OpConstant %uint 1"));
    assert!(after("--rename-entry-point main=a --rename-entry-point a=b --keep-entry-point b").contains("\"b\""));
    assert!(!after("--eliminate-dead-code-aggressive").contains("SpecId"));
    assert!(after("--eliminate-dead-code-aggressive --preserve-spec-constants").contains("SpecId"));
}

#[test]
fn bindings_are_remapped() {
    let folder = Folder::new();
    folder.pipe("opt --remap-bindings 0=3,0.1=4.7 -o out.spv", checked_in("examples/saxpy.comp.spv")).ends(0, &[]);
    let run = folder.run("dis out.spv");
    assert!(["DescriptorSet 3", "DescriptorSet 4", "Binding 7"].iter().all(|line| run.text().contains(line)));
}

#[test]
fn nothing_invalid_is_read_or_written_unless_asked() {
    let (folder, emptied) = (Folder::new(), "opt --set-spec-const-default-value 0:0 --freeze-spec-const -o out.spv");
    folder.pipe(emptied, SIZED).ends(1, &["the result for", "not written", "with --freeze-spec-const", "these values"]);
    folder.pipe("opt -o out.spv", "OpCapability Shader").ends(1, &["layout.memory-model"]);
    folder.pipe("opt --skip-validation -O -o out.spv", "%1 = OpTypeVector %2 4").ends(1, &["nothing defines"]);
    assert!(!folder.path("out.spv").exists());
    folder.pipe(&format!("{emptied} --skip-validation"), SIZED).ends(0, &[]);
}

#[test]
fn a_fault_that_a_group_hid_is_blamed_on_the_input() {
    let group = "%group = OpDecorationGroup  OpGroupDecorate %group %uint  OpDecorate %group Block  OpDecorate %size";
    let run = Folder::new().pipe(
        "opt --like-spirv-val --strip-debug --flatten-decorations --compact-ids -o -",
        SIZED.replace("OpDecorate %size", group),
    );
    assert!(run.ends(1, &["with --flatten-decorations", "the input has this fault"]).stdout.is_empty());
}

#[test]
fn the_levels_optimise_and_can_be_verified() {
    let (folder, module) = (Folder::new(), checked_in("examples/dusk.frag.spv"));
    folder.write("in.spv", &module);
    let [fast, small] = ["-O", "-Os"].map(|level| {
        let run = folder.run(&format!("opt --strip-debug {level} in.spv --verify --validate-after-all -o -"));
        run.ends(0, &["in.spv is verified"]).stdout.len()
    });
    assert!(small < fast && small < module.len(), "{small}, {fast} and {} bytes", module.len());
}

#[test]
fn a_module_that_cannot_run_is_said_not_to_be_verified() {
    let library = "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450";
    Folder::new().pipe("opt -O --verify -o out.spv", library).ends(0, &["is not verified"]);
}

#[test]
fn each_transform_can_be_printed_and_timed() {
    let run = Folder::new().pipe("opt -O --print-all --time-report -o out.spv", checked_in("examples/blur.frag.spv"));
    run.ends(0, &["; After -O inline on %", "OpEntryPoint Fragment", "  -O inline\n", "write and validate"]);
}

#[test]
fn help_lists_the_passes_that_a_call_does_not_name() {
    let run = Folder::new().run("opt --strip-debug --help");
    assert!(run.ends(0, &[]).text().contains("--merge-return"), "{}", run.text());
}

#[test]
fn a_wrong_call_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("in.spvasm", SIZED);
    for (flags, word) in [
        ("-s", "-Os"),
        ("--compact-ids --strip-debg", "'--strip-debug'"),
        ("--loop-fission=4", "spirvkit does not have the pass --loop-fission of spirv-opt; it changes no result"),
        ("--scalar-replacement=all", "\"all\" is not a number"),
        ("-Oconfig=missing.txt", "-Oconfig=missing.txt: "),
        ("--verify --split-combined-image-sampler", "--verify cannot"),
        ("--verify --remap-bindings 0=1", "--verify cannot"),
        ("--set-spec-const-default-value 0=1", "ID:VALUE"),
        ("--set-spec-const-default-value 0:x", "cannot be \"x\""),
        ("--keep-entry-point other", "\"main:GLCompute\""),
        ("--remap-bindings 1=2.3", "\"1=2.3\""),
    ] {
        folder.run(&format!("opt {flags} in.spvasm -o out.spv")).ends(2, &[word]);
    }
}

#[test]
fn a_file_of_flags_stands_for_them_however_it_is_saved() {
    let folder = Folder::new();
    folder.write("in.spvasm", SIZED);
    let direct = "--set-spec-const-default-value 0:7 --freeze-spec-const --preserve-bindings -Os --compact-ids";
    let expected = folder.run(&format!("opt {direct} in.spvasm -o -")).ends(0, &[]).stdout.clone();
    for text in [
        "--set-spec-const-default-value=0:7\n--freeze-spec-const --preserve-bindings\n-Os",
        "\u{feff}# Release\r\n\t--set-spec-const-default-value \"0:7\"\r\n\r\n--freeze-spec-const # all\r\n-Os\r\n",
    ] {
        folder.write("flags.txt", text);
        assert_eq!(folder.run("opt -Oconfig=flags.txt --compact-ids in.spvasm -o -").ends(0, &[]).stdout, expected);
    }
    folder.write("flags.txt", "-Oconfig=flags.txt");
    folder.run("opt -Oconfig=flags.txt in.spvasm -o -").ends(2, &["cannot name another"]);
}

#[test]
fn a_result_must_fit_the_id_bound() {
    let (folder, module) = (Folder::new(), checked_in("examples/blur.frag.spv"));
    let call = "opt --skip-validation --inline-entry-points-exhaustive -o out.spv --max-id-bound";
    folder.pipe(&format!("{call}=20"), &module).ends(1, &["the limit is 20"]);
    folder.pipe(&format!("{call}=2000"), &module).ends(0, &[]);
}

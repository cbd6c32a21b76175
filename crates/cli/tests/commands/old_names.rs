//! The binary under the names of the tools of SPIRV-Tools.

use crate::{Folder, Run, checked_in};
use std::env::consts::EXE_SUFFIX;

const LIBRARY: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";

/// A function whose switch has a case twice, which `spirv-val` misses.
const REPEATED_CASE: &str = "%void = OpTypeVoid %type = OpTypeFunction %void %int = OpTypeInt 32 0 \
    %one = OpConstant %int 1 %f = OpFunction %void None %type %entry = OpLabel \
    OpSelectionMerge %end None OpSwitch %one %end 1 %end 1 %end %end = OpLabel OpReturn OpFunctionEnd";

/// A folder with the aliases in `bin`, and a valid module.
fn installed() -> Folder {
    let folder = Folder::new();
    folder.write("good.spv", checked_in("examples/blur.frag.spv")).run("install-aliases bin").ends(0, &[]);
    folder
}

impl Folder {
    /// Runs a line that starts with the name of a program in `bin`.
    fn alias(&self, line: &str, stdin: impl AsRef<[u8]>) -> Run {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        Run::of(self.program(self.path("bin").join(name), arguments), stdin)
    }
}

#[track_caller]
fn assert_silent(run: Run) {
    assert_eq!((run.status, run.text(), run.stderr.as_str()), (0, "", ""));
}

#[test]
fn success_is_silent_and_streams_are_the_defaults() {
    let folder = installed();
    assert_silent(folder.alias("spirv-as", LIBRARY));
    assert_silent(folder.alias("spirv-val out.spv", ""));
    assert_silent(folder.alias("spirv-val", folder.read("out.spv")));
    assert_silent(folder.alias("spirv-val --target-env vulkan1.3 good.spv", ""));
    assert_silent(folder.alias("spirv-dis out.spv -o out.txt", ""));
    assert_silent(folder.alias("spirv-opt --strip-debug -o stripped.spv", folder.read("good.spv")));
    assert!(folder.read("stripped.spv").len() < folder.read("good.spv").len());
    assert_eq!(folder.alias("spirv-dis --no-header --no-indent", folder.read("out.spv")).text(), LIBRARY);
    assert_eq!(folder.alias("spirv-as out.txt -o -", "").stdout, folder.read("out.spv"));
}

#[test]
fn what_spirv_val_misses_is_neither_an_error_nor_shown() {
    let folder = installed();
    folder.pipe("as", format!("{LIBRARY}{REPEATED_CASE}")).ends(0, &[]);
    folder.run("validate out.spv").ends(1, &["flow.repeated-case"]);
    assert_silent(folder.alias("spirv-val out.spv", ""));
    assert_silent(folder.alias("spirv-opt out.spv -o same.spv", ""));
}

#[test]
fn each_old_name_does_the_job_that_the_manual_gives_for_it() {
    let (folder, manual) = (installed(), String::from_utf8(checked_in("docs/switching.md")).unwrap());
    folder.write("in.spvasm", format!("{LIBRARY}{REPEATED_CASE}")).run("as in.spvasm -o in.spv").ends(0, &[]);
    let rows = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | `spirvkit "));
    let rows: Vec<(&str, &str)> = rows.map(|(old, new)| (old, new.trim_end_matches(['`', ' ', '|']))).collect();
    assert_eq!(rows.len(), std::fs::read_dir(folder.path("bin")).unwrap().count());
    for (old, new) in rows {
        let arguments = match old {
            "spirv-val" => "in.spv",
            "spirv-as" => "in.spvasm -o -",
            _ => "in.spv -o -",
        };
        let (by_old, by_new) =
            (folder.alias(&format!("{old} {arguments}"), ""), folder.run(&format!("{new} {arguments}")));
        assert_eq!(by_old.ends(0, &[]).stdout, by_new.ends(0, &[]).stdout, "{old}");
    }
}

#[test]
fn spirv_link_writes_its_result_unvalidated() {
    let folder = installed();
    let variable = "%int = OpTypeInt 32 0 %pointer = OpTypePointer Private %int %x = OpVariable %pointer Private";
    folder.pipe("as -o part.spv", format!("{LIBRARY}{variable}")).ends(0, &[]);
    folder.run("link --max-global-variables 1 part.spv part.spv").ends(1, &["is not valid"]);
    assert_silent(folder.alias("spirv-link --max-global-variables 1 part.spv part.spv", ""));
    assert_eq!(folder.run("dis out.spv").text().matches("OpVariable").count(), 2);
}

#[test]
fn failures_have_the_statuses_of_the_tools() {
    let folder = installed();
    folder.write("text.spvasm", LIBRARY).write("cut.spv", &folder.read("good.spv")[..24]);
    for (line, status, word) in [
        ("spirv-val --target-env opencl2.2 good.spv", 1, "Shader"),
        ("spirv-val text.spvasm", 1, "not a SPIR-V binary"),
        ("spirv-val missing.spv", 1, "missing.spv"),
        ("spirv-val --no-such-flag", 1, "Usage: spirv-val"),
        ("spirv-val --target-env vulkan9", 1, "vulkan1.3"),
        ("spirv-val --target-env", 1, "--target-env"),
        ("spirv-as good.spv", 251, "binary"),
        ("spirv-as missing.spvasm", 1, "missing.spvasm"),
        ("spirv-dis cut.spv", 252, "truncated"),
        ("spirv-dis text.spvasm", 252, "not a SPIR-V binary"),
        ("spirv-link", 1, "FILE"),
        ("spirv-link good.spv good.spv", 1, "main"),
        ("spirv-link text.spvasm", 1, "not a SPIR-V binary"),
        ("spirv-opt good.spv", 1, "-o"),
        ("spirv-opt cut.spv -o out.spv", 1, "truncated"),
        ("spirv-opt --loop-fission good.spv -o out.spv", 1, "--loop-fission"),
    ] {
        assert!(folder.alias(line, "").ends(status, &[word]).stdout.is_empty(), "{line}");
    }
}

#[test]
fn spirv_opt_reads_a_default_as_assembly_does_and_skips_what_does_not_suit() {
    let folder = installed();
    let constants = "OpDecorate %i SpecId 0  OpDecorate %f SpecId 8  OpDecorate %b SpecId 2  %int = OpTypeInt 32 1 \
        %float = OpTypeFloat 32  %bool = OpTypeBool \
        %i = OpSpecConstant %int 1  %f = OpSpecConstant %float 1  %b = OpSpecConstantFalse %bool";
    let module = folder.pipe("as -o -", format!("{LIBRARY}{constants}")).stdout;
    for (value, line) in [
        ("0:010", "%int 8\n"),
        ("0:-0x10", "%int -16\n"),
        ("0:0xffffffff", "%int -1\n"),
        ("010:0x1.8p+1", "%float 3\n"),
        ("2:true", "OpSpecConstantTrue"),
        ("2:1", "OpSpecConstantFalse"),
        ("0:2.5", "%int 1\n"),
        ("77:5", "%int 1\n"),
    ] {
        let run = folder.alias(&format!("spirv-opt --set-spec-const-default-value {value} -o -"), &module);
        assert!(folder.pipe("dis", &run.ends(0, &[]).stdout).text().contains(line), "{value}");
    }
}

#[test]
fn what_the_new_names_refuse_or_add_is_as_the_tools_have_it() {
    let folder = installed();
    assert_silent(folder.write("upper/BAD.SPV", "").alias("spirv-val upper", ""));
    let cut = format!("{LIBRARY}\0OpNop");
    folder.pipe("as", &cut).ends(1, &["-:4:1", "zero byte"]);
    assert_eq!(folder.alias("spirv-as -o -", &cut).stdout, folder.pipe("as -o -", LIBRARY).stdout);
    let wide = folder.pipe("as -o -", "%1 = OpTypeInt 96 0  %2 = OpConstant %1 !1 !2 !3").stdout;
    assert!(folder.alias("spirv-dis --raw-id", &wide).text().ends_with("OpConstant %1 \n"));
    assert_eq!(folder.pipe("as -o -", folder.pipe("dis", &wide).stdout).stdout, wide);
    folder.alias("spirv-dis good.spv good.spv -o upper", "").ends(1, &["one input"]);
    folder.alias("spirv-dis", "{0x07230203, 0x10000, 0x0, 0x1, 0x0}").ends(252, &["not a SPIR-V binary"]);
}

#[test]
fn flags_may_be_spelled_as_the_tools_take_them() {
    let folder = installed();
    let text = folder.alias("spirv-dis --no-header=true --raw-id=false good.spv", "").stdout;
    assert_eq!(text, folder.run("dis --no-header good.spv").stdout);
    for target in ["--target-env vulkan1.1spv1.3", "--target-env=vulkan1.1spv1.3"] {
        assert_eq!(folder.alias(&format!("spirv-as {target} -o -"), LIBRARY).stdout[4..8], [0, 3, 1, 0]);
    }
    assert_silent(folder.write("--quiet=false", folder.read("good.spv")).alias("spirv-val -- --quiet=false", ""));
}

#[test]
fn empty_arguments_are_skipped_by_the_tools_that_skip_them() {
    let folder = installed();
    let run = |name: &str, arguments: &[&str]| {
        let mut command = folder.program(folder.path("bin").join(name), "");
        command.args(arguments);
        Run::of(command, "")
    };
    assert_silent(run("spirv-dis", &["", "good.spv", "-o", "good.txt", ""]));
    assert_silent(run("spirv-as", &["--target-env", "", "-o", "", "good.txt"]));
    assert_silent(run("spirv-link", &["--target-env=", "out.spv", ""]));
    run("spirv-val", &[""]).ends(1, &["PATH"]);
}

#[test]
fn each_alias_has_a_version_and_its_own_help() {
    let folder = installed();
    for entry in std::fs::read_dir(folder.path("bin")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        let version = folder.alias(&format!("{name} --version"), "");
        assert!(version.ends(0, &[]).text().starts_with("SPIRV-Tools v20"), "{name}");
        assert!(version.text().contains("spirvkit") && version.text().contains("SPIR-V 1.6\n"), "{name}");
        assert!(folder.alias(&format!("{name} -h"), "").ends(0, &[]).text().contains(&format!("Usage: {name}")));
    }
}

#[cfg(unix)]
#[test]
fn the_name_may_end_in_exe() {
    let folder = installed();
    std::fs::rename(folder.path("bin/spirv-val"), folder.path("bin/Spirv-Val.EXE")).unwrap();
    assert_silent(folder.alias("Spirv-Val.EXE good.spv", ""));
}

#[test]
fn a_real_tool_is_replaced_only_when_asked() {
    let (folder, tool) = (Folder::new(), format!("bin/spirv-dis{EXE_SUFFIX}"));
    folder.write(&tool, "precious").run("install-aliases bin").ends(2, &["spirv-dis", "--force"]);
    assert_eq!(folder.read(&tool), b"precious");
    assert_eq!(std::fs::read_dir(folder.path("bin")).unwrap().count(), 1);
    assert!(folder.run("install-aliases bin --force").ends(0, &[]).text().contains("spirv-val"));
    folder.alias("spirv-dis --version", "").ends(0, &[]);
    if cfg!(unix) {
        folder.run("install-aliases bin").ends(0, &[]);
    }
}

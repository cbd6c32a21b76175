//! `spirvkit validate` and `spirvkit explain`.

use crate::{Folder, checked_in};
use serde_json::json;
use spirvkit::is_unprintable;

/// The blur example as assembly, with a vector where its sample needs a level.
fn broken_blur(folder: &Folder) -> String {
    let run = folder.pipe("dis", checked_in("examples/blur.frag.spv"));
    let sample = run.text().lines().find(|line| line.contains("OpImageSampleExplicitLod")).unwrap();
    let words: Vec<&str> = sample.split_whitespace().collect();
    run.text().replace(sample, &format!("{} {}", words[..7].join(" "), words[5]))
}

#[test]
fn an_error_shows_its_operand_function_and_source_line() {
    let folder = Folder::new();
    folder.write("blur.spvasm", broken_blur(&folder)).run("as blur.spvasm").ends(0, &[]);
    let shown = ["error[image.", "^^^", "is defined here", "in %tap_f1_", "blur.frag:10", "return textureLod(picture"];
    folder.run("validate out.spv").ends(1, &shown).ends(1, &["out.spv, instruction ", "0 valid, 1 invalid"]);
    folder.run("validate blur.spvasm").ends(1, &shown).ends(1, &["blur.spvasm:116:"]);
}

#[test]
fn folders_are_checked_in_a_stable_order_past_bad_files() {
    let (folder, good) = (Folder::new(), checked_in("examples/saxpy.comp.spv"));
    let names: Vec<String> = (0..600).map(|number| format!("all/{}/{number:03}.spv", number / 100)).collect();
    for (number, name) in names.iter().enumerate() {
        folder.write(name, if number % 7 == 0 { &good[..40] } else { &good });
    }
    folder.write("all/notes.txt", "not a module");
    let reports = folder.run("validate --format json -j 4 all").ends(1, &[]).json_lines();
    let verdicts: Vec<_> = reports
        .iter()
        .map(|report| (report["file"].as_str().unwrap().replace('\\', "/"), report["valid"] == true))
        .collect();
    assert_eq!(verdicts, names.into_iter().zip((0..).map(|number| number % 7 != 0)).collect::<Vec<_>>());
}

#[test]
fn json_and_sarif_give_the_place() {
    let folder = Folder::new();
    folder.write(
        "a b.spvasm",
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\nOpName %x \"\"\n",
    );
    let run = |format| {
        let output = folder.command(format).arg("a b.spvasm").output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    };
    let found = &run("validate --format=json")["diagnostics"][0];
    let place = ["code", "message", "instruction", "offset", "line", "column"].map(|key| found[key].clone());
    assert_eq!(json!(place), json!(["id.undefined", "%x is never defined", 3, 48, 4, 8]));
    let sarif = &run("validate --format=sarif")["runs"][0];
    assert_eq!(sarif["tool"]["driver"]["rules"][0]["id"], sarif["results"][0]["ruleId"]);
    assert_eq!(
        sarif["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "a%20b.spvasm"}, "region": {"startLine": 4, "startColumn": 8, "endLine": 4, "endColumn": 10}})
    );
}

#[test]
fn sarif_has_what_github_requires_and_records_unreadable_inputs() {
    let folder = Folder::new();
    folder.write("empty.spv", "").pipe("as", broken_blur(&folder)).ends(0, &[]);
    let log = folder.run("validate --format sarif ./out.spv empty.spv missing.spv").ends(2, &[]).json_lines().remove(0);
    let run = &log["runs"][0];
    let [rules, results] = [&run["tool"]["driver"]["rules"], &run["results"]].map(|list| list.as_array().unwrap());
    assert_eq!((rules.len(), results.len()), (2, 2));
    for rule in rules {
        assert!(["shortDescription", "fullDescription", "help"].iter().all(|key| rule[key]["text"].is_string()));
    }
    for (result, file) in results.iter().zip(["out.spv", "empty.spv"]) {
        let location = &result["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], file);
        assert!(["startLine", "startColumn", "endLine", "endColumn"].iter().all(|key| location["region"][key] == 1));
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    }
    let notice = &run["invocations"][0]["toolExecutionNotifications"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(notice["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "missing.spv");
}

#[test]
fn json_escapes_the_controls_that_it_could_leave() {
    let name = "a\u{7f}\u{9b}\u{202e}é.spv";
    let run = Folder::new().write(name, "").run(&format!("validate --format json {name}"));
    assert!(run.text().contains(r"a\u007f\u009b\u202eé.spv"));
    assert_eq!(run.json_lines()[0]["file"], name);
}

#[test]
fn errors_past_the_cap_are_counted() {
    let names: String = (0..250).map(|number| format!("OpName %missing{number} \"\"\n")).collect();
    let text = format!("OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n{names}");
    let run = Folder::new().pipe("validate --max-diagnostics 3", text);
    assert_eq!(run.ends(1, &["%missing0 ", "247 more"]).stderr.matches("error[").count(), 3);
}

#[test]
fn explain_takes_a_rule_or_a_vuid() {
    let folder = Folder::new();
    assert!(folder.run("explain id.zero").ends(0, &[]).text().starts_with("id.zero\n\nNo id is zero.\n\nFix: "));
    let by_name = folder.run("explain VUID-StandaloneSpirv-None-04633");
    assert!(by_name.text().starts_with("VUID-StandaloneSpirv-None-04633\n"));
    assert_eq!(by_name.stdout, folder.run("explain 4633").stdout);
    folder.run("explain id.zreo").ends(2, &["`id.zero`"]);
}

#[test]
fn the_page_of_rules_is_current() {
    let committed = String::from_utf8(checked_in("docs/rules.md")).unwrap();
    let is_current = Folder::new().run("explain --all").text().lines().eq(committed.lines());
    assert!(is_current, "run `cargo run -- explain --all > docs/rules.md`");
}

#[test]
fn each_error_shows_the_line_of_its_own_source_file() {
    let long = "y".repeat(5000);
    let text = format!(
        r#"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %a = OpString "a.glsl" %b = OpString "b.glsl"
        OpSource GLSL 450 %a "preamble\n#line 1\nfirst of a\nsec" OpSourceContinued "ond of a"
        OpSource GLSL 450 %b "first of b {long}\n#line 1 \"other\"\nnot of b"
        %float = OpTypeFloat 32
        OpLine %a 2 0 %x = OpTypeVector %float 1
        OpLine %b 1 0 %y = OpTypeVector %float 5
        OpLine %a 1 0 %z = OpTypeVector %float 6
        %void = OpTypeVoid %action = OpTypeFunction %void %one = OpConstant %float 1
        %f = OpFunction %void None %action %entry = OpLabel OpLine %a 1 0
        %p = OpIAdd %float %one %one %q = OpIMul %float %one %one
        OpNoLine %r = OpISub %float %one %one OpReturn OpFunctionEnd"#
    );
    let run = Folder::new().pipe("validate", text.replace("\\n", "\n"));
    let shown: Vec<_> = run
        .ends(1, &[])
        .stderr
        .lines()
        .map(str::trim)
        .filter(|line| line.contains(" of a") || line.contains(" of b"))
        .collect();
    assert!(
        matches!(shown[..], ["2 | second of a", b, "1 | first of a", "1 | first of a", "1 | first of a"] if b.contains("first of b")),
        "{shown:?}"
    );
}

#[test]
fn no_control_character_of_an_input_reaches_the_terminal() {
    let controls: String = ('\x01'..'\u{3000}').filter(|&it| is_unprintable(it) && it != '\n').collect();
    let in_source =
        format!(r#"%f = OpString "a" OpSource GLSL 450 %f "a{controls}a" OpLine %f 1 0 %t = OpTypeInt 7 0"#);
    for text in [format!("OpNop OpNop OpNop OpNop OpFoo ; {controls}."), in_source] {
        let run = Folder::new().pipe("validate", text);
        assert!(!run.ends(1, &["\u{fffd}"]).stderr.contains(|it| is_unprintable(it) && it != '\n'), "{}", run.stderr);
    }
}

//! `diff`, `reduce`, `stats`, and the parts of a module that `dis` prints.

use crate::{Folder, checked_in};

/// A folder with saxpy as `a.spv` and `a.spvasm`, and as `b.spvasm` with one replacement.
fn with_edit(old: &str, new: &str) -> Folder {
    let folder = Folder::new();
    let text = folder.write("a.spv", checked_in("examples/saxpy.comp.spv")).run("dis a.spv").text().to_owned();
    assert!(text.contains(old), "{text}");
    folder.write("b.spvasm", text.replace(old, new)).write("a.spvasm", text);
    folder
}

#[test]
fn diff_shows_lines_or_where_runs_part() {
    let folder = with_edit("OpFAdd", "OpFSub");
    assert_eq!(folder.run("diff a.spv a.spvasm").ends(0, &[]).text(), "");
    let lines = folder.run("diff a.spv b.spvasm -U 0");
    assert_eq!(lines.ends(1, &[]).text().lines().count(), 5, "{}", lines.text());
    assert_eq!(folder.run("diff -q a.spv b.spvasm").ends(1, &[]).text(), "");

    assert!(folder.run("diff --run a.spv a.spvasm").ends(0, &[]).text().starts_with("the same results in 8 runs"));
    let runs = folder.run("diff --run a.spv b.spvasm");
    for words in ["`Y.y[0]` (binding 0.1)", "invocation (0, 0, 0) first parts", "OpFAdd", "OpFSub"] {
        assert!(runs.ends(1, &[]).text().contains(words), "{}", runs.text());
    }
    folder.run("diff --run --entry other a.spv b.spvasm").ends(2, &["no entry point to run"]);
    folder.run("diff a.spv missing.spv").ends(2, &["missing.spv"]);
}

#[test]
fn reduce_keeps_a_rule_of_the_validator() {
    let folder = with_edit("OpFAdd", "OpIAdd");
    let rule = folder.run("validate --format json b.spvasm").json_lines()[0]["diagnostics"][0]["code"].clone();
    let rule = rule.as_str().unwrap();
    folder.run(&format!("reduce b.spvasm --rule {rule} -o small.spv")).ends(0, &["reduced"]);
    folder.run("validate small.spv").ends(1, &[rule]);
    assert!(folder.run("dis --no-header small.spv").text().lines().count() <= 13);
    folder.run(&format!("reduce a.spv --rule {rule} -o none.spv")).ends(1, &["does not break"]);
    folder.run("reduce a.spv --rule no.such -o none.spv").ends(2, &["no.such"]);
    folder.run("reduce b.spvasm -o none.spv -- true").ends(1, &[rule]);
    assert!(!folder.path("none.spv").exists());
}

#[test]
fn reduce_keeps_a_rule_of_the_executor() {
    let folder = with_edit("OpULessThan", "OpINotEqual");
    folder.write("x.bin", [0; 8]);
    let flags = "--bind 0.0=x.bin --bind 0.1=x.bin";
    folder.run(&format!("reduce b.spvasm --rule run.out-of-bounds -o given.spv -- {flags}")).ends(0, &[]);
    folder.run(&format!("run given.spv {flags}")).ends(1, &["run.out-of-bounds"]);
    folder.run("reduce b.spvasm --rule run.out-of-bounds -o none.spv").ends(1, &["made-up inputs"]);

    let folder = with_edit("OpReturn\n", "OpUnreachable\n");
    folder.run("reduce b.spvasm --rule run.unreachable -o small.spv").ends(0, &["to 10 in"]);
}

#[cfg(unix)]
#[test]
fn reduce_asks_a_command_and_saves_as_it_goes() {
    let folder = with_edit("OpFAdd", "OpFAdd");
    let dis = format!("'{}' dis", env!("CARGO_BIN_EXE_spirvkit"));
    folder.write("test.sh", format!("[ -e small.spv ] && touch saved; {dis} \"$1\" | grep -q OpFMul"));
    folder.run("reduce a.spv -o small.spv -- sh test.sh").ends(0, &[]);
    assert!(folder.path("saved").exists() && folder.run("dis small.spv").text().contains("OpFMul"));
    folder.run("validate small.spv").ends(0, &[]);
    folder.run("reduce a.spv -o none.spv -- false").ends(1, &["nothing to keep"]);
    folder.run("reduce a.spv -o none.spv -- ./missing").ends(2, &["cannot run"]);
}

#[test]
fn stats_measures_modules_and_compares_folders() {
    let folder = Folder::new();
    for (name, example) in
        [("old/a", "blur.frag"), ("new/a", "dusk.frag"), ("old/b", "saxpy.comp"), ("new/b", "saxpy.comp")]
    {
        folder.write(format!("{name}.spv"), checked_in(&format!("examples/{example}.spv")));
    }
    folder.write("new/c.spv", checked_in("examples/saxpy.comp.spv"));
    let json: serde_json::Value =
        serde_json::from_slice(&folder.run("stats --format json old").ends(0, &[]).stdout).unwrap();
    assert_eq!(
        (&json["modules"][0]["file"], &json["modules"][1]["entry_points"][0]["samples"]),
        (&"a.spv".into(), &0.into())
    );
    assert!(json["modules"][0]["entry_points"][0]["samples"].as_u64() > Some(0));
    let compared = folder.run("stats old new");
    for words in ["2 entry points", "largest changes in instructions\na.spv main (Fragment)", "only after: c.spv main"]
    {
        assert!(compared.ends(0, &[]).text().contains(words), "{}", compared.text());
    }
    folder.run("stats old new/a.spv").ends(2, &["two modules or two folders"]);
    folder.write("old/broken.spv", [3, 2, 0x23, 7]).run("stats old").ends(1, &["broken.spv"]);
}

#[test]
fn dis_prints_a_function_or_a_slice() {
    let folder = with_edit("OpFAdd", "OpFAdd");
    let function = folder.run("dis --function main a.spv");
    assert!(
        function.text().trim_start().starts_with("%main = OpFunction") && function.text().ends_with("OpFunctionEnd\n")
    );
    let product =
        function.text().lines().find(|line| line.contains("OpFMul")).unwrap().split_whitespace().next().unwrap();
    let slice = folder.run(&format!("dis --slice {product} a.spv"));
    assert!(slice.text().contains("OpBranchConditional") && !slice.text().contains("OpFAdd"), "{}", slice.text());
    folder.run("dis --slice nothing a.spv").ends(2, &["no id is called"]);
    folder.run("dis --function nothing a.spv").ends(2, &["main"]);
}

//! Many inputs in one call of `opt`, `as`, `dis` and `reflect`.

use crate::{Folder, checked_in};

const NAMES: [&str; 3] = ["blur.frag", "deep/saxpy.comp", "fullscreen.vert"];

fn shaders() -> Folder {
    let folder = Folder::new();
    for name in NAMES {
        let bytes = checked_in(&format!("examples/{}.spv", name.trim_start_matches("deep/")));
        folder.write(format!("in/{name}.spv"), bytes);
    }
    folder.write("in/notes.txt", "not a module");
    folder
}

fn files_below(folder: &Folder, name: &str) -> usize {
    walkdir::WalkDir::new(folder.path(name)).into_iter().flatten().filter(|it| it.file_type().is_file()).count()
}

#[test]
fn each_result_is_that_of_a_call_of_its_own() {
    let folder = shaders();
    for (command, from, from_extension, to, to_extension) in [
        ("dis", "in", "spv", "text", "spvasm"),
        ("as", "text", "spvasm", "again", "spv"),
        ("opt --strip-debug -j 2", "in", "spv", "small", "spv"),
        ("reflect --format json -j 1", "in", "spv", "json", "json"),
        ("reflect --format rust", "in", "spv", "rust", "rs"),
        ("reflect", "in", "spv", "tables", "txt"),
    ] {
        assert_eq!(folder.run(&format!("{command} {from} -o {to}")).ends(0, &[]).stderr, "");
        assert_eq!(files_below(&folder, to), NAMES.len());
        for name in NAMES {
            let alone = folder.run(&format!("{command} {from}/{name}.{from_extension} -o -")).stdout;
            assert_eq!(folder.read(&format!("{to}/{name}.{to_extension}")), alone, "{command} {name}");
        }
    }
}

#[test]
fn files_go_into_a_folder_by_their_own_names() {
    let folder = shaders();
    folder.write("odd.vert", folder.read("in/fullscreen.vert.spv"));
    folder.run("dis in/deep/saxpy.comp.spv odd.vert -o text").ends(0, &[]);
    folder.run("dis in/blur.frag.spv -o text").ends(0, &[]);
    folder.run("reflect in/blur.frag.spv in/deep/saxpy.comp.spv -o tables/").ends(0, &[]);
    let made = ["text/saxpy.comp.spvasm", "text/odd.vert.spvasm", "text/blur.frag.spvasm", "tables/saxpy.comp.txt"];
    assert!(made.iter().all(|name| folder.path(name).is_file()));
}

#[test]
fn a_bad_input_stops_no_other() {
    let folder = shaders();
    folder.write("in/BAD.SPV", &folder.read("in/blur.frag.spv")[..200]);
    folder.run("opt in -o out").ends(1, &["BAD.SPV", "1 of 4"]);
    assert_eq!(files_below(&folder, "out"), 3);
    folder.run("validate in").ends(1, &["BAD.SPV", "3 valid, 1 invalid"]);
    folder.run("dis missing.spv in/blur.frag.spv -o text").ends(2, &["cannot read missing.spv", "1 of 2"]);
    assert_eq!(files_below(&folder, "text"), 1);
}

#[test]
fn a_folder_is_rewritten_in_place_or_into_a_part_of_itself() {
    let folder = shaders();
    let stripped = folder.run("opt --strip-debug in/blur.frag.spv -o -").stdout;
    for _ in 0..2 {
        folder.run("opt --strip-debug in -o in/small").ends(0, &[]);
        assert_eq!(files_below(&folder, "in/small"), 3);
    }
    folder.run("opt --strip-debug in -o in").ends(0, &[]);
    assert_eq!(folder.read("in/blur.frag.spv"), stripped);
}

#[test]
fn a_call_that_would_lose_a_result_writes_nothing() {
    let folder = shaders();
    folder.write("other/blur.frag.spv", folder.read("in/blur.frag.spv")).write("empty/notes.txt", "");
    folder.write("other/deep/blur.frag.spv", folder.read("in/blur.frag.spv"));
    for (arguments, words) in [
        ("opt in other -o out", "would both be out/blur.frag.spv"),
        ("opt other/blur.frag.spv other/deep/../../in/deep -o in/blur.frag.spv", "need a folder"),
        ("opt in empty -o out", "no .spv file in empty"),
        ("as in -o out", "no .spvasm file in in"),
        ("as in/notes.txt empty/notes.txt", "need a folder"),
        ("dis in", "need a folder"),
        ("dis - in -o out", "standard input"),
        ("validate in empty", "no .spv file in empty"),
    ] {
        folder.run(&arguments.replace('/', std::path::MAIN_SEPARATOR_STR)).ends(2, &[words]);
        assert!(!folder.path("out").exists() && !folder.path("out.spv").exists());
    }
    folder.write("nest/in/a.spv", "").write("nest/in/in/a.spv", "");
    folder.run("opt nest/in -o nest").ends(2, &["would replace the input"]);
}

#[test]
fn an_id_or_a_move_must_match_in_some_input() {
    let folder = shaders();
    let before = folder.read("in/deep/saxpy.comp.spv");
    for (flags, words) in [
        ("--set-spec-const-default-value 77:5 --freeze-spec-const", "the id 77; there are: 0"),
        ("--remap-bindings 0=1,5.1=2.0", "no descriptor is at 5.1; there are: 0.0, 0.1"),
        ("--remap-bindings 0=1 --remap-bindings 2=3", "no descriptor is in set 2"),
    ] {
        folder.run(&format!("opt {flags} in -o in")).ends(2, &[words]);
        folder.pipe(&format!("opt {flags} -o -"), &before).ends(2, &[words]);
    }
    assert_eq!(folder.read("in/deep/saxpy.comp.spv"), before);
    folder.run("reflect --spec 77=1 in -o out").ends(2, &["the id 77"]);
    let flags = "--set-spec-const-default-value 0:5 --remap-bindings 0=1 --remap-bindings 1.1=4.4";
    folder.run(&format!("opt {flags} in -o out")).ends(0, &[]);
    let text = folder.run("dis out/deep/saxpy.comp.spv");
    assert!(["OpSpecConstant %float 5\n", "DescriptorSet 4"].iter().all(|line| text.text().contains(line)));
}

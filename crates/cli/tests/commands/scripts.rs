//! `spirvkit test`.

use crate::graphics::pixels;
use crate::{Folder, Run, checked_in};

const GOOD: &str = "#!amber\nBUFFER a DATA_TYPE uint32 DATA 1 END\nEXPECT a IDX 0 EQ 1\n";
const BAD: &str = "#!amber\nIMAGE <a> FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 FILL 0\n\
                   EXPECT <a> IDX 0 0 SIZE 1 1 EQ_RGBA 255 0 0 255\n";
const EXOTIC: &str = "#!amber\nDEVICE_FEATURE geometryShader\n";

fn suite() -> Folder {
    let folder = Folder::new();
    folder.write("suite/good.amber", GOOD).write("suite/deep/bad.amber", BAD).write("suite/exotic.amber", EXOTIC);
    folder.write("suite/notes.txt", "no script");
    folder
}

#[test]
fn a_folder_gets_a_summary_pictures_and_junit() {
    let folder = suite();
    let run = folder.run("test suite --skip-unsupported --junit results.xml --pictures pictures");
    run.ends(1, &["FAILED  suite/deep/bad.amber", "skipped suite/exotic.amber", "1 passed, 1 failed, 1 skipped"]);
    let xml = String::from_utf8(folder.read("results.xml")).unwrap();
    for part in [r#"tests="3""#, r#"failures="1""#, r#"skipped="1""#, "<failure", "<skipped", "&lt;a&gt;"] {
        assert!(xml.contains(part), "no `{part}` in:\n{xml}");
    }
    assert_eq!(pixels(&folder.read("pictures/bad.line3.expected.png"))[..4], [255, 0, 0, 255]);
    assert_eq!(pixels(&folder.read("pictures/bad.line3.got.png")), [0; 8]);
    assert_eq!(pixels(&folder.read("pictures/bad.line3.difference.png")).len(), 8);
}

#[test]
fn the_exit_status_tells_a_failure_from_a_wrong_call() {
    let folder = suite();
    assert_eq!(folder.run("test -q suite/good.amber").ends(0, &[]).stderr, "");
    folder.run("test suite/exotic.amber").ends(1, &["amber.unsupported", "geometryShader"]);
    folder.run("test suite/exotic.amber --skip-unsupported").ends(0, &["1 skipped"]);
    folder.run("test suite/good.amber absent.amber").ends(2, &["absent.amber"]);
    folder.write("empty/notes.txt", "").run("test empty").ends(2, &["empty"]);
}

#[test]
fn glsl_needs_glslang_on_the_path() {
    let folder = Folder::new();
    folder.write("a.amber", "#!amber\nSHADER compute s GLSL\nvoid main() {}\nEND\nPIPELINE compute p\nATTACH s\nEND\n");
    let mut command = folder.command("test a.amber");
    command.env("PATH", folder.path(""));
    Run::of(command, "").ends(1, &["a.amber:2:1", "install glslang"]);
}

#[test]
fn the_example_draws_the_picture_in_the_readme() {
    let folder = Folder::new();
    for name in ["knot.amber", "knot.comp.spv", "knot.vert.spv", "knot.frag.spv", "scales.png"] {
        folder.write(name, checked_in(&format!("examples/{name}")));
    }
    folder.run("test knot.amber --fast --pictures .").ends(0, &[]);
    let (drawn, shown) = (pixels(&folder.read("knot.picture.png")), pixels(&checked_in("docs/images/knot.png")));
    let far = drawn.iter().zip(&shown).filter(|(drawn, shown)| drawn.abs_diff(**shown) > 2).count();
    assert!(drawn.len() == shown.len() && far < 1000, "{far} channels differ");
}

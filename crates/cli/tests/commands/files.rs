//! Inputs and outputs, whatever the command.

use crate::{Folder, checked_in};

const TEXT: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid\n";

#[test]
fn a_wrong_call_exits_with_2() {
    let folder = Folder::new();
    folder.run("validate --no-such-flag").ends(2, &["--no-such-flag"]);
    folder.run("validate --target-env vulkan9").ends(2, &["vulkan1.3"]);
    folder.run("dis missing.spv").ends(2, &["missing.spv"]);
    folder.pipe("as -o missing/out.spv", TEXT).ends(2, &["missing/out.spv"]);
}

#[test]
fn an_output_is_replaced_whole_or_left_alone() {
    let folder = Folder::new();
    folder.write("out.spv", "precious").pipe("as", "OpCapability Shadr").ends(1, &["-:1:14", "did you mean `Shader`?"]);
    assert_eq!(folder.read("out.spv"), b"precious");
    folder.pipe("as", TEXT).ends(0, &[]);
    folder.run("dis out.spv -o out.spv").ends(0, &[]);
    assert!(folder.read("out.spv").ends_with(b"%void = OpTypeVoid\n"));
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn text_as_people_save_it_gives_the_same_module() {
    let folder = Folder::new();
    let clean = folder.pipe("as -o -", TEXT).stdout;
    for saved in
        [TEXT.replace('\n', "\r\n"), format!("\u{feff}{TEXT}"), TEXT.replace(' ', "\t"), TEXT.trim().to_owned()]
    {
        assert_eq!(folder.pipe("as -o -", &saved).ends(0, &[]).stdout, clean);
        folder.pipe("validate", &saved).ends(0, &["1 valid"]);
    }
}

#[test]
fn values_as_people_save_them_give_the_same_result_or_name_the_cause() {
    let (folder, clean) = (Folder::new(), "{\n  \"x\": [1],\n\n  \"y\": [10]\n}\n");
    folder.write("saxpy.spv", checked_in("examples/saxpy.comp.spv"));
    let run = |bytes: &[u8]| folder.write("values.json", bytes).run("run saxpy.spv --values values.json");
    for saved in
        [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), clean.replace(' ', "\t"), clean.trim().into()]
    {
        assert!(run(saved.as_bytes()).ends(0, &[]).text().contains("[12.0]"));
    }
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    run(&wide).ends(2, &["values.json", "UTF-16"]);
    run(&wide[2..]).ends(2, &["values.json", "UTF-8"]);
}

#[test]
fn an_input_past_the_limit_is_refused() {
    let folder = Folder::new();
    folder.write("a.spv", checked_in("examples/saxpy.comp.spv"));
    std::fs::File::create(folder.path("huge.spv")).unwrap().set_len((1 << 30) + 1).unwrap();
    for arguments in ["dis huge.spv", "validate -j 1 a.spv huge.spv", "run a.spv --bind 0.0=huge.spv"] {
        folder.run(arguments).ends(2, &["huge.spv", "limit of 1 GiB"]);
    }
}

#[test]
fn a_huge_buffer_is_dumped_whole() {
    let (folder, mut bytes) = (Folder::new(), [1f32, 2.0, 3.0].map(f32::to_le_bytes).concat().repeat(6_000_001));
    folder.write("saxpy.spv", checked_in("examples/saxpy.comp.spv")).write("y", &bytes);
    folder.run("run saxpy.spv --fast --set x=[5] --bind 0.1=y --dump 0.1=y").ends(0, &[]);
    bytes[..4].copy_from_slice(&11f32.to_le_bytes());
    assert!(folder.read("y") == bytes);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let folder = Folder::new();
    folder.write("good.spv", checked_in("examples/blur.frag.spv")).write("bad.spv", "");
    for (arguments, status) in [("dis good.spv", 0), ("validate --format json bad.spv", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(status), &b""[..]));
    }
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_loop_of_links_is_named_and_stops_nothing_else() {
        let folder = Folder::new();
        folder.write("shaders/good.spv", checked_in("examples/blur.frag.spv"));
        symlink("loop.spv", folder.path("shaders/loop.spv")).unwrap();
        symlink(".", folder.path("shaders/again")).unwrap();
        folder.run("validate shaders").ends(2, &["shaders/loop.spv", "1 valid"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn file_names_stay_text() {
        use std::os::unix::ffi::OsStrExt;
        let folder = Folder::new();
        folder.write(std::ffi::OsStr::from_bytes(b"caf\xe9\x1b[2J.spv"), "");
        folder.run("validate .").ends(1, &["caf\u{fffd}\u{fffd}[2J.spv"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_buffer_may_have_any_file_name() {
        use std::os::unix::ffi::OsStrExt;
        let (folder, name) = (Folder::new(), |bytes| std::ffi::OsStr::from_bytes(bytes));
        folder.write("saxpy.spv", checked_in("examples/saxpy.comp.spv")).write(name(b"\xe9"), 1f32.to_le_bytes());
        let mut command = folder.command("run saxpy.spv");
        command.args([b"--bind=0.0=\xe9", b"--bind=0.1=\xe9", b"--dump=0.1=\xe9"].map(|flag| name(flag)));
        crate::Run::of(command, "").ends(0, &[]);
        assert_eq!(std::fs::read(folder.path(name(b"\xe9"))).unwrap(), 3f32.to_le_bytes());
    }
}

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
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn an_output_keeps_its_links_and_permissions() {
        let folder = Folder::new();
        folder.write("real.spv", "old");
        std::fs::set_permissions(folder.path("real.spv"), PermissionsExt::from_mode(0o640)).unwrap();
        symlink("real.spv", folder.path("link.spv")).unwrap();
        folder.pipe("as -o link.spv", TEXT).ends(0, &[]);
        assert!(folder.path("link.spv").is_symlink() && folder.read("real.spv").len() > 20);
        assert_eq!(folder.path("real.spv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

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
    fn a_full_disk_is_named() {
        Folder::new().pipe("as -o /dev/full", TEXT).ends(2, &["cannot write /dev/full"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn file_names_stay_text() {
        use std::os::unix::ffi::OsStrExt;
        let folder = Folder::new();
        folder.write(std::ffi::OsStr::from_bytes(b"caf\xe9\x1b[2J.spv"), "");
        folder.run("validate .").ends(1, &["caf\u{fffd}\u{fffd}[2J.spv"]);
    }
}

//! What becomes of the file, descriptor or terminal that `-o` names.

use crate::{Folder, Run, checked_in};
use nix::sys::signal::{Signal, kill};
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;

/// A folder with `in.spv`, and that module's text.
fn with_input() -> (Folder, String) {
    let folder = Folder::new();
    let text = folder.write("in.spv", checked_in("examples/dusk.frag.spv")).run("dis in.spv").text().to_owned();
    (folder, text)
}

impl Folder {
    /// Runs a shell script, in which `$0` is the command.
    fn shell(&self, script: &str) -> Run {
        let mut command = self.program("sh", "-c");
        command.args([script, env!("CARGO_BIN_EXE_spirvkit")]);
        Run::of(command, "")
    }

    fn text_of(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    fn count_in(&self, name: &str) -> usize {
        fs::read_dir(self.path(name)).unwrap().count()
    }
}

#[test]
fn a_plain_file_is_replaced_and_keeps_its_links_and_permissions() {
    let (folder, text) = with_input();
    folder.write("real", "old").set_mode("real", 0o640);
    symlink("real", folder.path("link")).unwrap();
    let before = folder.path("real").metadata().unwrap();
    folder.run("dis in.spv -o link").ends(0, &[]);
    let after = folder.path("real").metadata().unwrap();
    assert!(folder.path("link").is_symlink() && folder.text_of("real") == text);
    assert!(after.mode() == before.mode() && after.ino() != before.ino());
}

#[test]
fn an_output_is_made_where_its_link_leads() {
    let (folder, text) = with_input();
    folder.write("built/other", "");
    symlink("new", folder.path("built/link")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    folder.run("dis in.spv -o built/link").ends(0, &[]);
    folder.run("dis in.spv -o loop").ends(2, &["cannot write loop"]);
    assert!(folder.path("built/link").is_symlink() && folder.path("loop").is_symlink());
    assert_eq!(folder.text_of("built/new"), text);
}

#[test]
fn a_file_with_two_names_stays_one_file() {
    let (folder, text) = with_input();
    for (name, old) in [("shorter", "old".to_owned()), ("longer", text.repeat(2))] {
        folder.write(name, old);
        fs::hard_link(folder.path(name), folder.path(format!("{name}-too"))).unwrap();
        folder.run(&format!("dis in.spv -o {name}")).ends(0, &[]);
        assert_eq!(folder.text_of(&format!("{name}-too")), text);
    }
    fs::hard_link(folder.path("in.spv"), folder.path("twin")).unwrap();
    folder.run("dis twin -o in.spv").ends(0, &[]);
    assert_eq!((folder.text_of("twin"), folder.count_in("")), (text, 6));
}

#[test]
fn a_file_keeps_its_owner() {
    let (folder, text) = with_input();
    // Only the superuser can give a file away. For anyone else the owner to keep is themselves.
    _ = std::os::unix::fs::chown(folder.write("out", "old").path("out"), Some(12345), Some(12345));
    let owner = || folder.path("out").metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    folder.run("dis in.spv -o out").ends(0, &[]);
    assert_eq!((owner(), folder.text_of("out")), (before, text));
}

#[test]
fn a_read_only_file_is_refused_and_a_read_only_folder_is_not() {
    let (folder, text) = with_input();
    folder.write("locked", "precious").set_mode("locked", 0o444);
    folder.run("dis in.spv -o locked").ends(2, &["cannot write locked", "read-only"]);
    assert_eq!(folder.read("locked"), b"precious");
    folder.write("closed/out", "old").set_mode("closed", 0o555);
    let run = folder.run("dis in.spv -o closed/out");
    folder.set_mode("closed", 0o755);
    run.ends(0, &[]);
    assert_eq!(folder.text_of("closed/out"), text);
}

#[test]
fn a_caller_reads_the_result_through_the_handle_that_it_holds() {
    let (folder, text) = with_input();
    let olds: &[&str] = if cfg!(target_os = "linux") { &["", "old"] } else { &[""] };
    for old in olds {
        let mut held = File::open(folder.write("out", old).path("out")).unwrap();
        folder.run("dis in.spv -o out").ends(0, &[]);
        held.rewind().unwrap();
        assert_eq!(std::io::read_to_string(held).unwrap(), text);
    }
}

#[test]
fn the_path_of_a_descriptor_means_that_descriptor() {
    let (folder, text) = with_input();
    for script in [
        r#"(echo before; "$0" dis in.spv -o /dev/stdout; echo after) >log"#,
        r#"(echo before >&2; "$0" dis in.spv -o /dev/stderr; echo after >&2) 2>log"#,
        r#"echo before >log; ("$0" dis in.spv -o /dev/fd/1; echo after) >>log"#,
        r#"echo before >log; ("$0" dis in.spv -o /dev/fd/3; echo after >&3) 3>>log"#,
    ] {
        folder.shell(script).ends(0, &[]);
        assert_eq!(folder.text_of("log"), format!("before\n{text}after\n"), "{script}");
    }
    if cfg!(target_os = "linux") {
        let unnamed = r#"echo old >gone; exec 3<>gone; rm gone; "$0" dis in.spv -o /proc/self/fd/3; cat <&3"#;
        assert_eq!((folder.shell(unnamed).text(), folder.count_in("")), (text.as_str(), 2));
    }
}

/// A limit on the size of files stands in for a disk that fills part way through.
#[test]
fn an_output_that_cannot_be_finished_is_left_alone() {
    let (folder, _) = with_input();
    folder.write("plain", "precious").write("linked", "precious").write("empty", "");
    fs::hard_link(folder.path("linked"), folder.path("twin")).unwrap();
    for arguments in ["dis", "opt", "link", "graph --function main", "run --size 64x64"] {
        for output in ["plain", "linked", "empty", "new"] {
            let script = format!(r#"trap '' XFSZ; ulimit -f 1; exec "$0" {arguments} in.spv -o {output}"#);
            folder.shell(&script).ends(2, &[&format!("cannot write {output}")]);
        }
        assert_eq!(["plain", "linked", "empty"].map(|name| folder.text_of(name)), ["precious", "precious", ""]);
        assert_eq!(folder.count_in(""), 5);
    }
}

#[test]
fn a_signal_in_the_middle_of_writing_leaves_no_scratch_file() {
    let (folder, _) = with_input();
    let run = folder.write("out", "precious").shell(r#"ulimit -c 0; ulimit -f 1; "$0" dis in.spv -o out; kill -l $?"#);
    assert_eq!((run.text(), folder.text_of("out").as_str(), folder.count_in("")), ("XFSZ\n", "precious", 2));
}

#[test]
fn an_interrupted_batch_leaves_each_output_old_or_new() {
    const COUNT: usize = 2000;
    let (folder, text) = with_input();
    let module = folder.read("in.spv");
    for number in 0..COUNT {
        folder.write(format!("in/{number:04}.spv"), &module).write(format!("out/{number:04}.spvasm"), "old");
    }
    // The last input is a pipe that nobody writes to, so that the batch cannot end before the signal.
    folder.shell("mkfifo never.spv").ends(0, &[]);
    folder.write("out/never.spvasm", "old");
    let mut child = folder.command("dis -j 4 in never.spv -o out").spawn().unwrap();
    while folder.path("out/0000.spvasm").metadata().unwrap().len() == 3 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert_eq!(folder.count_in("out"), COUNT + 1);
    assert!((0..COUNT).all(|number| ["old", &text].contains(&&*folder.text_of(&format!("out/{number:04}.spvasm")))));
}

#[cfg(target_os = "linux")]
#[test]
fn no_control_character_reaches_a_terminal_by_any_path() {
    let name = "<\u{1b}[2J\u{9b}\u{202e}\u{200f}>";
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "{name}" OpName %main "{name}"
        %void = OpTypeVoid %action = OpTypeFunction %void
        %main = OpFunction %void None %action %entry = OpLabel OpReturn OpFunctionEnd"#
    );
    let folder = Folder::new();
    folder.write("in.spvasm", text);
    let shown = |arguments: &str, status: i32| {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut command = folder.command(arguments);
        let output = command.env("NO_COLOR", "1").stdout(terminal.slave).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}");
        drop(command);
        let mut shown = Vec::new();
        // Reading ends with an error, once nobody has the terminal open.
        _ = File::from(terminal.master).read_to_end(&mut shown);
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    };
    for output in ["-", "/dev/stdout"] {
        for command in ["dis --comment", "reflect", "reflect --format json", "graph --show calls --format dot"] {
            let shown = shown(&format!("{command} in.spvasm -o {output}"), 0);
            let is_clean = !shown.contains(|it| it != '\n' && spirvkit::is_unprintable(it));
            assert!(is_clean && shown.contains("[2J"), "{command}: {shown:?}");
        }
        for command in ["as", "opt", "link"] {
            assert_eq!(shown(&format!("{command} in.spvasm -o {output}"), 2), "");
        }
    }
    let json: serde_json::Value = shown("reflect --format json in.spvasm", 0).parse().unwrap();
    assert_eq!(json["entry_points"][0]["name"], name);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    with_input().0.run("dis in.spv -o /dev/full").ends(2, &["cannot write /dev/full"]);
}

#[cfg(target_os = "linux")]
#[test]
fn progress_shows_on_a_terminal_and_is_taken_away() {
    let folder = Folder::new();
    folder.write("in.spvasm", "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450");
    folder.write("slow.sh", "sleep 0.3");
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = folder.command("reduce in.spvasm -o out.spv -- sh slow.sh");
    assert!(command.stderr(terminal.slave).status().unwrap().success());
    drop(command);
    let mut shown = Vec::new();
    _ = File::from(terminal.master).read_to_end(&mut shown);
    let shown = String::from_utf8(shown).unwrap();
    let pieces: Vec<&str> = shown.trim_end().split('\r').collect();
    let [first, .., blank, summary] = pieces[..] else { panic!("{shown:?}") };
    assert_eq!(first, "3 instructions after 1 tests");
    assert!(blank.trim().is_empty() && blank.len() >= first.len() && summary.starts_with("reduced"), "{shown:?}");
}

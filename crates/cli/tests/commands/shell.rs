//! Completions, manual pages and colour.

use crate::{Folder, Run, checked_in};

#[test]
fn each_shell_gets_the_flags_of_the_commands() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(Folder::new().run(&format!("completions {shell}")).ends(0, &[]).text().contains("scalar-block-layout"));
    }
}

#[test]
fn each_command_gets_a_manual_page() {
    let folder = Folder::new();
    folder.run("man share/man1").ends(0, &[]);
    let page = |name: &str| String::from_utf8(folder.read(&format!("share/man1/{name}.1"))).unwrap();
    assert!(page("spirvkit").contains(r"spirvkit\-validate(1)"));
    assert!(page("spirvkit-dis").contains(r"\-\-raw\-id"));
    folder.write("file", "").run("man file").ends(2, &["cannot write"]);
}

#[test]
fn no_color_turns_off_all_colour_that_no_flag_asks_for() {
    let folder = Folder::new();
    folder.write("good.spv", checked_in("examples/blur.frag.spv")).write("bad.spv", "");
    let is_coloured = |arguments: &str, no_color: &str| {
        let mut command = folder.command(arguments);
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        let run = Run::of(command, "");
        run.stdout.contains(&0x1b) || run.stderr.contains('\x1b')
    };
    for arguments in ["dis good.spv", "validate bad.spv", "--help", "--no-such-flag"] {
        assert!(is_coloured(arguments, "") && !is_coloured(arguments, "1"), "{arguments}");
    }
    assert!(is_coloured("dis --color good.spv", "1"));
}

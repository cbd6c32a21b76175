//! Runs the commands of the manual as they are written there.

use crate::{Folder, Run, checked_in};
use std::path::Path;

/// Each `spirvkit` command in the `sh` and `console` blocks of `page`, with the output that is shown after it.
fn commands(page: &str) -> Vec<(String, String)> {
    let mut commands: Vec<(String, String)> = Vec::new();
    let page = page.replace("\\\n", "").replace("\ncargo run -- ", "\nspirvkit ");
    for block in page.split("\n```").skip(1).step_by(2) {
        match block.split_once('\n') {
            Some(("sh", lines)) => commands.extend(lines.lines().map(|line| (line.to_owned(), String::new()))),
            Some(("console", lines)) => commands.extend(format!("\n{lines}").split("\n$ ").skip(1).map(|call| {
                let (command, shown) = call.split_once('\n').unwrap_or((call, ""));
                (command.to_owned(), shown.to_owned())
            })),
            _ => {}
        }
    }
    commands.retain(|(command, _)| command.starts_with("spirvkit ") || command.starts_with("mkdir "));
    commands
}

fn files_in(folder: &str) -> impl Iterator<Item = String> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).read_dir().unwrap();
    let files = entries.map(Result::unwrap).filter(|entry| entry.path().is_file());
    files.map(move |entry| format!("{folder}/{}", entry.file_name().display()))
}

#[test]
fn every_command_works_and_prints_what_is_shown() {
    let mut count = 0;
    for page in files_in("docs").chain(["README.md".to_owned()]) {
        let folder = Folder::new();
        files_in("examples").for_each(|name| _ = folder.write(&name, checked_in(&name)));
        for (line, shown) in commands(&String::from_utf8(checked_in(&page)).unwrap()) {
            // The programs that a result is piped to need not be installed.
            let own = format!("spirvkit() {{ \"$0\" \"$@\"; }}; {}", line.split(" | ").next().unwrap());
            let mut command = folder.program("sh", "-c");
            command.args([&own, env!("CARGO_BIN_EXE_spirvkit")]).env("HOME", folder.path(""));
            let run = Run::of(command, "");
            assert_eq!(run.status, i32::from(shown.starts_with("error")), "{page}: {line}\n{}", run.stderr);
            let printed = run.stderr.clone() + &String::from_utf8_lossy(&run.stdout);
            let rest = shown.split("...").try_fold(&printed[..], |rest, part| Some(rest.split_once(part.trim())?.1));
            assert!(rest.is_some(), "{page}: `{line}` prints\n{printed}");
            count += 1;
        }
    }
    assert!(count >= 15, "only {count} commands were found");
}

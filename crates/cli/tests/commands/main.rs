//! Runs the command as users do.

mod devices;
mod files;
mod folders;
mod graph;
mod graphics;
mod inspect;
mod link;
#[cfg(unix)]
mod manual;
mod old_names;
mod optimize;
#[cfg(unix)]
mod outputs;
mod reflect;
mod run;
mod scripts;
mod shell;
mod text;
mod validate;
#[cfg(unix)]
mod vulkan;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How a run ended.
struct Run {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Run {
    fn of(mut command: Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_ref()).unwrap();
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn text(&self) -> &str {
        std::str::from_utf8(&self.stdout).unwrap()
    }

    fn json_lines(&self) -> Vec<serde_json::Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts the exit status, and that standard error has each of `words`.
    #[track_caller]
    fn ends(&self, status: i32, words: &[&str]) -> &Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no `{word}` in:\n{}", self.stderr));
        self
    }
}

/// A scratch folder in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The command with these blank-separated arguments, its output piped.
    fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_spirvkit"), arguments)
    }

    fn program(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace()).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, [])
    }

    fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(arguments), stdin)
    }
}

/// A file of the repository.
fn checked_in(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

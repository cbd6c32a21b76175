//! The flags of `as` and `dis`.

use crate::Folder;

#[test]
fn as_takes_the_version_and_the_ids_from_its_flags() {
    let run = Folder::new().pipe("as --target-env=vulkan1.1 --preserve-numeric-ids -o -", "%9 = OpTypeVoid");
    let expected: [u32; 7] = [0x0723_0203, 0x0001_0300, 0, 10, 0, 0x0002_0013, 9];
    assert_eq!(run.ends(0, &[]).stdout, expected.map(u32::to_le_bytes).concat());
}

#[test]
fn dis_prints_unknown_instructions_only_on_request() {
    let (folder, stream) = (Folder::new(), "0x07230203 0x10000 0x0 0x1 0x0 0x203e7 0x5");
    folder.pipe("dis", stream).ends(1, &["binary.unknown"]);
    let run = folder.pipe("dis --handle-unknown-opcodes --no-header --no-indent", stream);
    assert!(run.ends(0, &[]).text().starts_with("OpUnknown(999, 2) 5 "));
    folder.pipe("dis --handle-unknown-opcodes", format!("{stream} 0x10011")).ends(1, &["binary.operands"]);
}

#[test]
fn dis_colours_a_pipe_only_on_request() {
    let folder = Folder::new();
    for (flags, is_coloured) in
        [("", false), ("--color", true), ("--color --no-color", false), ("--no-color --color", true)]
    {
        let run = folder.pipe(&format!("dis {flags}"), "%void = OpTypeVoid");
        assert_eq!(run.ends(0, &[]).stdout.contains(&0x1b), is_coloured, "{flags}");
    }
}

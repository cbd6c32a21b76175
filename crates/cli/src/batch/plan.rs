//! Decides where the result of each input goes.

use crate::dialect;
use crate::files::{self, FileId};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf, is_separator};

/// The extensions of a command's files, without their dots.
#[derive(Clone, Copy)]
pub(crate) struct Extensions {
    /// Of the files that an input folder stands for.
    pub input: &'static str,
    /// Of the results in an output folder.
    pub output: &'static str,
}

/// Whether `path` is a folder, or ends with a slash to say that it is to be one.
pub(crate) fn is_folder(path: &Path) -> bool {
    !files::is_standard_stream(path) && (path.to_string_lossy().ends_with(is_separator) || path.is_dir())
}

/// The only input, if `output` names its result rather than a folder.
pub(super) fn single_input<'a>(inputs: &'a [PathBuf], output: &Path) -> Result<Option<&'a Path>> {
    match inputs {
        [input] if dialect::is_old_name() || !(is_folder(input) || is_folder(output)) => Ok(Some(input)),
        _ if dialect::is_old_name() => bail!("this takes one input, and {} were given", inputs.len()),
        _ => Ok(None),
    }
}

/// Each file at `inputs`, with the path of its result in `folder`.
pub(super) fn into_folder(
    inputs: &[PathBuf],
    folder: &Path,
    extensions: Extensions,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    // A new name such as `out.spv` was surely meant as a file.
    let is_meant_as_file = folder.exists() || is_module_name(folder);
    ensure!(
        is_folder(folder) || !(is_meant_as_file || files::is_standard_stream(folder)),
        "a folder or several inputs need a folder for their results, as in `-o results/`"
    );
    let mut pairs = Vec::new();
    for root in inputs {
        ensure!(!files::is_standard_stream(root), "standard input has no name to give its result in a folder");
        let earlier_results = subfolder_of(root, folder);
        let before = pairs.len();
        for input in files::files_at(root, extensions.input) {
            let input = input?;
            let below_root = input.strip_prefix(root).ok().filter(|it| !it.as_os_str().is_empty());
            let name = below_root.or(input.file_name().map(Path::new)).unwrap_or(&input);
            if !earlier_results.as_ref().is_some_and(|results| name.starts_with(results)) {
                let output = folder.join(result_name(name, extensions.output));
                pairs.push((input, output));
            }
        }
        ensure!(
            pairs.len() > before,
            "{} has no .{} file outside {}",
            root.display(),
            extensions.input,
            folder.display()
        );
    }
    check_distinct(&pairs, folder.exists())?;
    Ok(pairs)
}

/// The path from `root` down to `folder`, if that lies inside it.
fn subfolder_of(root: &Path, folder: &Path) -> Option<PathBuf> {
    let below = folder.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned();
    (!below.as_os_str().is_empty()).then_some(below)
}

fn is_module_name(path: &Path) -> bool {
    files::has_extension(path, "spv") || files::has_extension(path, "spvasm")
}

/// `extension` replaces `.spv` or `.spvasm`, and follows any other, so that `a.vert` and `a.frag` stay apart.
fn result_name(input: &Path, extension: &str) -> PathBuf {
    if files::has_extension(input, extension) && is_module_name(input) {
        input.to_owned()
    } else if is_module_name(input) {
        input.with_extension(extension)
    } else {
        let mut name = input.as_os_str().to_owned();
        name.push(format!(".{extension}"));
        name.into()
    }
}

/// Refuses two results that would be one file, and a result that would replace another task's input.
fn check_distinct(pairs: &[(PathBuf, PathBuf)], may_exist: bool) -> Result<()> {
    let mut by_name: BTreeMap<&Path, usize> = BTreeMap::new();
    let mut by_file: BTreeMap<FileId, usize> = BTreeMap::new();
    for (index, (input, output)) in pairs.iter().enumerate() {
        let existing = may_exist.then(|| FileId::at(output)).flatten();
        if let Some(other) = by_name.insert(output, index).or_else(|| by_file.insert(existing?, index)) {
            let other = pairs[other].0.display();
            let input = input.display();
            let output = output.display();
            bail!("the results of {other} and {input} would both be {output}, so nothing was written");
        }
    }
    if by_file.is_empty() {
        return Ok(());
    }
    for (index, (input, _)) in pairs.iter().enumerate() {
        if let Some(&other) = FileId::at(input).and_then(|id| by_file.get(&id)).filter(|&&other| other != index) {
            let (other, input) = (pairs[other].0.display(), input.display());
            bail!("the result of {other} would replace the input {input}, so nothing was written");
        }
    }
    Ok(())
}

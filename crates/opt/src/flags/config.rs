//! The file of `-Oconfig`.

use super::FlagError;
use spirvkit_core::printable;
use std::path::Path;

/// The flags in a file for `-Oconfig`, in order.
///
/// Blanks separate them, and `#` starts a comment that runs to the end of its line. A word that does not start with `-`
/// belongs to the value of the flag before it, so `--set-spec-const-default-value "0:1 1:2"` works, with or without the
/// quotes.
///
/// # Errors
///
/// If the file cannot be read as UTF-8, does not start with a flag, or has `-Oconfig` itself.
pub fn read_config(path: &Path) -> Result<Vec<String>, FlagError> {
    let refusal = |why: &str| FlagError(format!("-Oconfig={}: {why}", printable(&path.to_string_lossy())));
    let text = std::fs::read_to_string(path).map_err(|error| refusal(&error.to_string()))?;
    let lines = text.trim_start_matches('\u{feff}').lines();
    let words = lines.flat_map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')));
    let mut flags: Vec<String> = Vec::new();
    for word in words.map(|word| word.replace('"', "")) {
        match flags.last_mut() {
            _ if word.starts_with("-Oconfig") => return Err(refusal("the file cannot name another")),
            _ if word.starts_with('-') => flags.push(word),
            Some(flag) => flag.extend([if flag.contains('=') { " " } else { "=" }, &word]),
            None => return Err(refusal("the file does not start with a flag")),
        }
    }
    Ok(flags)
}

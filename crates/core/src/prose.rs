//! Small pieces of English for messages.

use std::fmt::Display;

/// "a" or "an", by how the start of `noun` is spoken. It may start with a number, as in "18-element array".
pub(crate) fn article(noun: &str) -> &'static str {
    let digits = noun.bytes().take_while(u8::is_ascii_digit).count();
    let is_eleven_or_eighteen = digits % 3 == 2 && (noun.starts_with("11") || noun.starts_with("18"));
    if is_eleven_or_eighteen || noun.starts_with(['a', 'e', 'i', 'o', 'u', '8']) { "an" } else { "a" }
}

/// Lists the first twenty `items` with commas, or says "none".
pub fn short_list(items: &[impl Display]) -> String {
    const MOST_SHOWN: usize = 20;
    let shown: Vec<String> = items.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    match items.len() {
        0 => "none".to_owned(),
        1..=MOST_SHOWN => shown.join(", "),
        _ => shown.join(", ") + " and more",
    }
}

/// Lists alternatives as "a, b or c".
pub fn either(options: &[String]) -> String {
    match options {
        [many @ .., last] if !many.is_empty() => format!("{} or {last}", many.join(", ")),
        _ => options.concat(),
    }
}

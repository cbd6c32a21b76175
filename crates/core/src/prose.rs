//! Small pieces of English for messages.

pub(crate) fn article(noun: &str) -> &'static str {
    if noun.starts_with(['a', 'e', 'i', 'o', 'u', '8']) { "an" } else { "a" }
}

/// Lists alternatives as "a, b or c".
pub fn either(options: &[String]) -> String {
    match options {
        [many @ .., last] if !many.is_empty() => format!("{} or {last}", many.join(", ")),
        _ => options.concat(),
    }
}

//! Makes Rust and C identifiers of whatever a module's names contain.

use std::collections::HashMap;

/// Rust's keywords in every edition, reserved ones included.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate", "do", "dyn", "else",
    "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod",
    "move", "mut", "override", "priv", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true",
    "try", "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];
/// The keywords of C and C++ that Rust lacks, and the macros in lower case that common headers and compilers define.
#[rustfmt::skip]
const C_WORDS: &[&str] = &[
    "alignas", "alignof", "and", "and_eq", "asm", "assert", "auto", "bitand", "bitor", "bool", "case", "catch", "char",
    "class", "co_await", "co_return", "co_yield", "compl", "complex", "concept", "const_cast", "consteval", "constexpr",
    "constinit", "decltype", "default", "delete", "double", "dynamic_cast", "errno", "explicit", "export", "far",
    "float", "friend", "goto", "i386", "inline", "int", "interface", "linux", "long", "mutable", "namespace", "near",
    "new", "noexcept", "not", "not_eq", "nullptr", "offsetof", "operator", "or", "or_eq", "private", "protected",
    "public", "register", "reinterpret_cast", "requires", "restrict", "short", "signed", "sizeof", "small",
    "static_assert", "static_cast", "stderr", "stdin", "stdout", "switch", "template", "this", "thread_local", "throw",
    "typedef", "typeid", "typename", "typeof_unqual", "union", "unix", "unsigned", "using", "void", "volatile", "xor",
    "xor_eq",
];
/// How many bytes of a name go into an identifier.
const LONGEST: usize = 80;

/// The identifiers of one scope. None starts with an underscore, which leaves those free for padding.
#[derive(Default)]
pub(super) struct Scope {
    /// Each that is taken, with the last number that was tried after it.
    taken: HashMap<String, u32>,
}

impl Scope {
    pub(super) fn reserving(names: &[&str]) -> Self {
        Self { taken: names.iter().map(|&name| (name.to_owned(), 1)).collect() }
    }

    /// A new identifier like `light_count`. The `fallback` starts it if `name` cannot.
    pub(super) fn snake_case(&mut self, name: &[u8], fallback: &str) -> String {
        let identifier = words(name, fallback).join("_").to_ascii_lowercase();
        let is_keyword = KEYWORDS.contains(&identifier.as_str());
        self.unique(if is_keyword { identifier + "_" } else { identifier }, "_")
    }

    /// A new identifier like `LIGHT_COUNT`.
    pub(super) fn upper_case(&mut self, name: &[u8], fallback: &str) -> String {
        self.unique(words(name, fallback).join("_").to_ascii_uppercase(), "_")
    }

    /// A new identifier for C, from one that `snake_case` gave.
    pub(super) fn c_field(&mut self, name: &str) -> String {
        let is_type =
            name.ends_with("_t") && ["int", "uint", "char", "wchar", "size"].iter().any(|it| name.starts_with(it));
        let is_reserved = C_WORDS.contains(&name) || is_type;
        self.unique(if is_reserved { format!("{name}_") } else { name.to_owned() }, "_")
    }

    /// A new identifier like `LightCount`.
    pub(super) fn camel_case(&mut self, name: &[u8], fallback: &str) -> String {
        let capitalised = words(name, fallback).into_iter().map(|word| word[..1].to_ascii_uppercase() + &word[1..]);
        self.unique(capitalised.collect(), "")
    }

    fn unique(&mut self, base: String, separator: &str) -> String {
        let mut identifier = base.clone();
        while self.taken.contains_key(&identifier) {
            let number = self.taken.entry(base.clone()).and_modify(|number| *number += 1).or_default();
            identifier = format!("{}{separator}{number}", base.trim_end_matches('_'));
        }
        self.taken.insert(identifier.clone(), 1);
        identifier
    }
}

/// The runs of ASCII letters and digits in `name`, split again where a capital follows a small letter.
fn words(name: &[u8], fallback: &str) -> Vec<String> {
    let runs = name[..name.len().min(LONGEST)].split(|byte| !byte.is_ascii_alphanumeric());
    let words = runs.flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    let mut words: Vec<String> = words.map(|word| String::from_utf8_lossy(word).into_owned()).collect();
    if words.first().is_none_or(|first| first.as_bytes()[0].is_ascii_digit()) {
        words.insert(0, fallback.to_owned());
    }
    words
}

//! Rust names for the grammar's instructions, enumerants and operands.

/// Spellings that would otherwise split in the wrong places.
const WORDS: &[(&str, &str)] = &[
    ("DPd", "Dpd"),
    ("BF16", "Bf16"),
    ("TF32", "Tf32"),
    ("ATan", "Atan"),
    ("ASin", "Asin"),
    ("ACos", "Acos"),
    ("Subgroup2D", "Subgroup_2d"),
    ("2D", "2d"),
    ("3D", "3d"),
    ("RayTM", "RayTm"),
    ("NDrange", "NdRange"),
    ("ToFINTEL", "ToF_INTEL"),
    ("Indices4x8", "Indices_4x8"),
    ("ALTERAMask", "Altera"),
    ("INTELMask", "Intel"),
];

/// What stands in for a name that Rust reserves, or that says too little.
const RENAMED: &[(&str, &str)] = &[
    ("return", "return_void"),
    ("type", "ty"),
    ("use", "usage"),
    ("const", "constant"),
    ("macro", "definition"),
    ("the_name_of_the_opaque_type", "name"),
    ("number_of_invocation", "invocations"),
];

/// The snake-case form of a name in camel case, in capitals or in separate words.
pub(super) fn snake(name: &str) -> String {
    let name = WORDS.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to));
    let mut spaced = String::new();
    let letters: Vec<char> = name.chars().collect();
    for (at, &letter) in letters.iter().enumerate() {
        let follows_capital = letters[..at].last().is_some_and(char::is_ascii_uppercase);
        let precedes_small = letters.get(at + 1).is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase() && (!follows_capital || precedes_small) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let name = spaced.split_whitespace().collect::<Vec<_>>().join("_");
    RENAMED.iter().find(|(from, _)| *from == name).map_or(name, |(_, to)| (*to).to_owned())
}

/// The method for an instruction of the core grammar or of a set.
pub(super) fn method(instruction: &str) -> String {
    snake(instruction.strip_prefix("Op").filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(instruction))
}

/// The name of a list whose first item the grammar calls `first`, such as "Member 0 type".
pub(super) fn plural(first: &str) -> String {
    let words: Vec<&str> = first.split(' ').filter(|word| word.parse::<u32>().is_err()).collect();
    match snake(&words.join(" ")) {
        name if name.ends_with('s') || name == "data" || name == "interface" => name,
        name if name.ends_with("index") => name + "es",
        name => name + "s",
    }
}

//! The Rust parameters and result of an instruction or enumerant.
//!
//! The grammar calls every id an `IdRef`. What each one refers to follows from its name.

use super::names;
use crate::grammar::{Entry, Grammar, Operand, Quantifier, Set};
use anyhow::Result;

/// The instructions whose methods are written by hand, because they choose an opcode or take a number of any width.
pub(super) const HANDWRITTEN: &[&str] = &[
    "OpSource",
    "OpDecorate",
    "OpDecorateId",
    "OpDecorateString",
    "OpMemberDecorate",
    "OpMemberDecorateIdEXT",
    "OpMemberDecorateString",
    "OpExecutionMode",
    "OpExecutionModeId",
    "OpConstant",
    "OpSpecConstant",
    "OpSpecConstantOp",
    "OpSwitch",
];

/// Operands whose names mislead: the instruction or enumerant, the operand and its type.
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    ("OpName", "Target", "AnyId"),
    ("OpDecorate", "Target", "AnyId"),
    ("OpDecorateId", "Target", "AnyId"),
    ("OpDecorateString", "Target", "AnyId"),
    ("OpSwitch", "Default", "LabelId"),
    ("OpAsmINTEL", "Target", "ValueId"),
    ("OpExtInst", "Operand 1", "AnyId"),
    ("OpExtInstWithForwardRefsKHR", "Operand 1", "AnyId"),
    ("OpGroupDecorate", "Targets", "AnyId"),
    ("OpUntypedArrayLengthKHR", "Structure", "TypeId"),
    ("OpUntypedPrefetchKHR", "Pointer Type", "ValueId"),
    ("OpVmeImageINTEL", "Image Type", "ValueId"),
    ("DecodeFunc", "", "FunctionId"),
    ("DecodeVectorFunc", "", "FunctionId"),
];

/// One parameter of a method, setter or variant.
pub(crate) struct Parameter {
    pub name: String,
    /// The type of one occurrence.
    pub item: String,
    pub quantifier: Quantifier,
}

impl Parameter {
    /// Whether it is exactly one id.
    pub(super) fn is_id(&self) -> bool {
        self.quantifier == Quantifier::One && self.item.ends_with("Id")
    }

    /// Its type in a method's signature.
    pub(super) fn declared(&self) -> String {
        match (self.quantifier, self.item.as_str()) {
            (Quantifier::Optional, item) => format!("Option<{item}>"),
            (Quantifier::Repeated, item) => format!("impl IntoIterator<Item = {item}>"),
            (_, "AnyId") => "impl Into<AnyId>".to_owned(),
            (_, item) => item.to_owned(),
        }
    }
}

/// The parameters of `entry`, without its result and result type.
pub(crate) fn parameters(grammar: &Grammar, set: Option<&Set>, entry: &Entry) -> Result<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for operand in entry.operands.iter().filter(|operand| !operand.is_result_or_its_type()) {
        let mut name = name(grammar, entry, operand)?;
        if parameters.iter().any(|earlier| earlier.name == name) {
            name = format!("{name}_{}", parameters.len() + 1);
        }
        parameters.push(Parameter { name, item: item(set, entry, operand), quantifier: operand.quantifier });
    }
    if let ("OpCopyMemory" | "OpCopyMemorySized", [.., target, source]) = (entry.name.as_str(), &mut parameters[..]) {
        (target.name, source.name) = ("target_access".to_owned(), "source_access".to_owned());
    }
    Ok(parameters)
}

/// The parameter's name. An operand that the grammar leaves unnamed is called after its kind.
fn name(grammar: &Grammar, entry: &Entry, operand: &Operand) -> Result<String> {
    Ok(match (operand.name.as_str(), operand.kind.as_str()) {
        _ if entry.name == "OpPhi" => "incoming".to_owned(),
        ("", "IdRef" | "LiteralInteger") => "value".to_owned(),
        ("", "IdScope") => "scope".to_owned(),
        ("", kind) => names::snake(&grammar.kind(kind)?.name),
        (name, _) if operand.quantifier == Quantifier::Repeated => names::plural(name),
        (name, _) => names::snake(name),
    })
}

/// The Rust type of one occurrence of `operand`.
fn item(set: Option<&Set>, entry: &Entry, operand: &Operand) -> String {
    match operand.kind.as_str() {
        "IdRef" => id_type(set, &entry.name, &operand.name),
        "IdScope" | "IdMemorySemantics" => "ValueId",
        "LiteralInteger" | "LiteralExtInstInteger" => "u32",
        "LiteralFloat" => "f32",
        "LiteralString" => "&str",
        "PairIdRefIdRef" if set.is_none() => "(ValueId, LabelId)",
        "PairIdRefIdRef" => "(AnyId, AnyId)",
        "PairIdRefLiteralInteger" => "(TypeId, u32)",
        kind => kind,
    }
    .to_owned()
}

/// The type of the id operand that the instruction or enumerant `owner` calls `operand`.
fn id_type(set: Option<&Set>, owner: &str, operand: &str) -> &'static str {
    if let Some(set) = set {
        let describes = set.import.starts_with("NonSemantic.") || set.import.contains("DebugInfo");
        return match (owner, operand) {
            ("DebugPrintf", "Format") => "StringId",
            ("DebugPrintf", _) => "ValueId",
            _ if describes => "AnyId",
            _ => "ValueId",
        };
    }
    if let Some((.., ty)) = EXCEPTIONS.iter().find(|&&(of, name, _)| of == owner && name == operand) {
        return ty;
    }
    match operand {
        _ if owner.contains("Alias") => "AnyId",
        "Decoration Group" => "AnyId",
        "Merge Block" | "Continue Target" | "Target Label" | "True Label" | "False Label" => "LabelId",
        "Function" | "Entry Point" | "Invoke" | "Func" | "CombineFunc" => "FunctionId",
        "File" => "StringId",
        "Set" => "SetId",
        "Cache Type" | "Slice Type" | "Block Based Skip Type" | "Skip Block Partition Type" => "ValueId",
        _ if operand.to_lowercase().trim_end_matches('s').ends_with("type") => "TypeId",
        _ => "ValueId",
    }
}

/// Whether the core instruction `entry` has a result type.
pub(crate) fn is_typed(entry: &Entry) -> bool {
    entry.operands.iter().any(|operand| operand.kind == "IdResultType")
}

/// The type of the id that the core instruction `entry` defines.
pub(super) fn result(entry: &Entry) -> Option<&'static str> {
    entry.operands.iter().any(|operand| operand.kind == "IdResult").then(|| match entry.name.as_str() {
        "OpLabel" => "LabelId",
        "OpFunction" => "FunctionId",
        "OpString" => "StringId",
        "OpExtInstImport" => "SetId",
        name if name.starts_with("OpType") => "TypeId",
        name if name == "OpDecorationGroup" || name.starts_with("OpAlias") => "AnyId",
        _ => "ValueId",
    })
}

/// An expression that encodes `parameters` in order: nested pairs, with each run of ids as one array.
pub(super) fn encoded(parameters: &[Parameter]) -> String {
    let runs = parameters.chunk_by(|a, b| a.is_id() && b.is_id()).map(|run| match run {
        [list] if list.quantifier == Quantifier::Repeated => format!("Each({})", list.name),
        [other] if !other.is_id() => other.name.clone(),
        ids => format!("[{}]", ids.iter().map(|id| format!("{}.into()", id.name)).collect::<Vec<_>>().join(", ")),
    });
    runs.rev().reduce(|rest, first| format!("({first}, {rest})")).unwrap_or_else(|| "()".to_owned())
}

/// A doc line that names `entry` and says what it needs.
pub(super) fn summary(entry: &Entry) -> String {
    let any = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" or ");
    let mut needs = Vec::new();
    if !entry.capabilities.is_empty() {
        needs.push(format!("the capability {}", any(&entry.capabilities)));
    }
    let version = entry.version.as_deref().filter(|version| *version != "None");
    match (version, any(&entry.extensions).as_str()) {
        (Some("1.0"), _) | (None, "") => {}
        (Some(version), "") => needs.push(format!("SPIR-V {version}")),
        (Some(version), extensions) => needs.push(format!("SPIR-V {version} or {extensions}")),
        (None, extensions) => needs.push(extensions.to_owned()),
    }
    let needs = if needs.is_empty() { String::new() } else { format!(", which needs {}", needs.join(", and ")) };
    format!("`{}`{needs}.", entry.name)
}

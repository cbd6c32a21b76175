//! Loads Khronos's grammar files into one model.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// What an extended set's grammar file does not say. The columns are the file's stem, the set's variant of `ExtSet`,
/// its module and its import name. An import name that ends in a dot is followed by any version.
const SETS: &[(&str, &str, &str, &str)] = &[
    ("glsl.std.450", "Glsl", "glsl", "GLSL.std.450"),
    ("opencl.std.100", "OpenCl", "opencl", "OpenCL.std"),
    ("debuginfo", "DebugInfo", "debug_info", "DebugInfo"),
    ("opencl.debuginfo.100", "OpenClDebugInfo", "opencl_debug_info", "OpenCL.DebugInfo.100"),
    ("nonsemantic.shader.debuginfo", "ShaderDebugInfo", "shader_debug_info", "NonSemantic.Shader.DebugInfo."),
    ("nonsemantic.graph.debuginfo", "GraphDebugInfo", "graph_debug_info", "NonSemantic.Graph.DebugInfo."),
    ("nonsemantic.clspvreflection", "ClspvReflection", "clspv_reflection", "NonSemantic.ClspvReflection."),
    ("nonsemantic.vkspreflection", "VkspReflection", "vksp_reflection", "NonSemantic.VkspReflection."),
    ("nonsemantic.debugbreak", "DebugBreak", "debug_break", "NonSemantic.DebugBreak"),
    ("nonsemantic.debugprintf", "DebugPrintf", "debug_printf", "NonSemantic.DebugPrintf"),
    ("spv-amd-gcn-shader", "AmdGcnShader", "amd_gcn_shader", "SPV_AMD_gcn_shader"),
    ("spv-amd-shader-ballot", "AmdBallot", "amd_ballot", "SPV_AMD_shader_ballot"),
    (
        "spv-amd-shader-explicit-vertex-parameter",
        "AmdVertexParameter",
        "amd_vertex_parameter",
        "SPV_AMD_shader_explicit_vertex_parameter",
    ),
    ("spv-amd-shader-trinary-minmax", "AmdTrinaryMinMax", "amd_trinary_min_max", "SPV_AMD_shader_trinary_minmax"),
    ("tosa.001000.1", "Tosa", "tosa", "TOSA.001000.1"),
    ("arm.motion-engine.100", "ArmMotionEngine", "arm_motion_engine", "Arm.MotionEngine.100"),
    ("arm.experimental-ml-operations", "ArmMlOperations", "arm_ml_operations", "Arm.ExperimentalMLOperations."),
];

/// Frozen early versions of a set that `SETS` has in full.
const SUPERSEDED: &[&str] = &["nonsemantic.shader.debuginfo.100"];

/// Registered extensions that add no opcode or enumerant, so that no grammar names them.
const UNLISTED_EXTENSIONS: &[&str] = &[
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_KHR_non_semantic_info",
];

pub(crate) struct Grammar {
    pub notice: Vec<String>,
    pub instructions: Vec<Entry>,
    /// The core operand kinds.
    pub kinds: Vec<Kind>,
    pub sets: Vec<Set>,
    pub extensions: BTreeSet<String>,
    /// Each registered generator's number and name.
    pub generators: Vec<(u16, String)>,
}

/// An extended instruction set.
pub(crate) struct Set {
    pub variant: &'static str,
    pub module: &'static str,
    pub import: &'static str,
    pub revision: u32,
    pub instructions: Vec<Entry>,
    pub kinds: Vec<Kind>,
}

impl Set {
    /// Its import name, without the dot that a version follows.
    pub(crate) fn name(&self) -> &'static str {
        self.import.trim_end_matches('.')
    }
}

/// An instruction or an enumerant.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Entry {
    #[serde(alias = "opname", alias = "enumerant")]
    pub name: String,
    #[serde(alias = "opcode", deserialize_with = "number")]
    pub value: u32,
    pub aliases: Vec<String>,
    /// The chapter of the specification that has this core instruction.
    pub class: String,
    #[serde(alias = "parameters")]
    pub operands: Vec<Operand>,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub version: Option<String>,
    pub last_version: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Operand {
    /// The [`Kind::variant`] of its kind.
    pub kind: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub quantifier: Quantifier,
}

impl Operand {
    pub(crate) fn is_result_or_its_type(&self) -> bool {
        matches!(self.kind.as_str(), "IdResult" | "IdResultType")
    }
}

/// How often an operand appears. The generated tables spell these variants as they are spelled here.
#[derive(Deserialize, Debug, Default, Clone, Copy, PartialEq)]
pub(crate) enum Quantifier {
    #[default]
    One,
    #[serde(rename = "?")]
    Optional,
    #[serde(rename = "*")]
    Repeated,
}

#[derive(Deserialize)]
pub(crate) struct Kind {
    #[serde(rename = "kind")]
    pub name: String,
    /// The name made unique across the extended sets.
    #[serde(skip)]
    pub variant: String,
    pub category: Category,
    #[serde(default)]
    pub enumerants: Vec<Entry>,
}

impl Kind {
    /// Whether any of its enumerants has parameters.
    pub(crate) fn has_parameters(&self) -> bool {
        self.enumerants.iter().any(|enumerant| !enumerant.operands.is_empty())
    }
}

#[derive(Deserialize, Debug, Clone, Copy, PartialEq)]
pub(crate) enum Category {
    Id,
    Literal,
    Composite,
    ValueEnum,
    BitEnum,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    copyright: Vec<String>,
    #[serde(default)]
    revision: u32,
    instructions: Vec<Entry>,
    #[serde(default)]
    operand_kinds: Vec<Kind>,
}

impl Grammar {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let core = File::load(&folder.join("spirv.core.grammar.json"), "")?;
        refuse_unknown_sets(folder)?;
        let sets = SETS.iter().map(|&(stem, variant, module, import)| {
            let file = File::load(&folder.join(format!("extinst.{stem}.grammar.json")), variant)?;
            let File { revision, instructions, operand_kinds: kinds, .. } = file;
            Ok(Set { variant, module, import, revision, instructions, kinds })
        });
        let mut grammar = Self {
            notice: core.copyright,
            instructions: core.instructions,
            kinds: core.operand_kinds,
            sets: sets.collect::<Result<_>>()?,
            extensions: BTreeSet::new(),
            generators: generators(&folder.join("spir-v.xml"))?,
        };
        let listed = grammar.entries().flat_map(|entry| entry.extensions.iter().map(String::as_str));
        grammar.extensions = listed.chain(UNLISTED_EXTENSIONS.iter().copied()).map(str::to_owned).collect();
        grammar.refuse_nested_parameters()?;
        Ok(grammar)
    }

    /// The operand kinds of the core grammar and of every set.
    pub(crate) fn all_kinds(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.iter().chain(self.sets.iter().flat_map(|set| &set.kinds))
    }

    pub(crate) fn kind(&self, variant: &str) -> Result<&Kind> {
        self.all_kinds().find(|kind| kind.variant == variant).with_context(|| format!("no operand kind {variant}"))
    }

    /// The extensions, numbered in the order of their names.
    pub(crate) fn extension_entries(&self) -> Vec<Entry> {
        (0..)
            .zip(&self.extensions)
            .map(|(value, name)| Entry { name: name.clone(), value, ..Entry::default() })
            .collect()
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let extended = self.sets.iter().flat_map(|set| &set.instructions);
        self.instructions.iter().chain(extended).chain(self.all_kinds().flat_map(|kind| &kind.enumerants))
    }

    /// `OperandCursor` keeps one level of parameters, so a grammar that needs two must not pass unnoticed.
    fn refuse_nested_parameters(&self) -> Result<()> {
        for enumerant in self.all_kinds().flat_map(|kind| &kind.enumerants) {
            for parameter in &enumerant.operands {
                let kind = self.kind(&parameter.kind)?;
                let is_flat = kind.category != Category::Composite && !kind.has_parameters();
                ensure!(is_flat, "a parameter of {} has parameters of its own, which is not supported", enumerant.name);
            }
        }
        Ok(())
    }
}

impl File {
    /// Reads a grammar, and puts `prefix` before the variants of the kinds that it declares.
    fn load(path: &Path, prefix: &str) -> Result<Self> {
        let mut file: Self = serde_json::from_str(&read(path)?).with_context(|| path.display().to_string())?;
        let own: Vec<String> = file.operand_kinds.iter().map(|kind| kind.name.clone()).collect();
        let qualified = |name: &str| match prefix {
            "" => name.to_owned(),
            _ => format!("{prefix}{}", name.trim_start_matches("DebugInfo").trim_start_matches("Debug")),
        };
        file.instructions.sort_by_key(|entry| entry.value);
        for kind in &mut file.operand_kinds {
            kind.variant = qualified(&kind.name);
            kind.enumerants.sort_by_key(|entry| entry.value);
        }
        let enumerants = file.operand_kinds.iter_mut().flat_map(|kind| &mut kind.enumerants);
        for operand in file.instructions.iter_mut().chain(enumerants).flat_map(|entry| &mut entry.operands) {
            if own.contains(&operand.kind) {
                operand.kind = qualified(&operand.kind);
            }
            // A repeated operand is named like "Member 0 type, +\nmember 1 type, +\n...".
            let first = operand.name.split([',', '\n']).next().unwrap_or_default();
            operand.name = first.replace(['\'', '~', '+'], "").trim().to_owned();
        }
        Ok(file)
    }
}

fn refuse_unknown_sets(folder: &Path) -> Result<()> {
    for file in fs::read_dir(folder)? {
        let name = file?.file_name().to_string_lossy().into_owned();
        let stem = name.strip_prefix("extinst.").and_then(|rest| rest.strip_suffix(".grammar.json"));
        if stem.is_some_and(|stem| !SUPERSEDED.contains(&stem) && SETS.iter().all(|&(known, ..)| known != stem)) {
            bail!("{name} does not state its import name: add a row to SETS in {}", file!());
        }
    }
    Ok(())
}

fn generators(path: &Path) -> Result<Vec<(u16, String)>> {
    let text = read(path)?;
    let registry = roxmltree::Document::parse(&text)?;
    let vendors = registry.descendants().filter(|node| node.attribute("type") == Some("vendor"));
    vendors
        .flat_map(|list| list.children().filter(|node| node.has_tag_name("id")))
        .map(|node| {
            let name: Vec<&str> = ["vendor", "tool"].iter().filter_map(|key| node.attribute(*key)).collect();
            Ok((node.attribute("value").context("a generator has no number")?.parse()?, name.join(" ")))
        })
        .collect()
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The grammars write values as JSON numbers, decimal strings and hexadecimal strings.
fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let text = serde_json::Value::deserialize(deserializer)?.to_string();
    let text = text.trim_matches('"');
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16))
        .map_err(serde::de::Error::custom)
}

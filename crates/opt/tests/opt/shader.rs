//! Makes a whole compute shader of a few lines of assembly, and checks what the optimiser makes of it.
//!
//! The lines are joined to `prelude.spvasm`, each in the section that it belongs to. Those before the first
//! `OpFunction` become the body of `%main`. A case with its own `OpMemoryModel` is a whole module, and gets no prelude.
//! Constants such as `%uint_7` and `%float_n0_5` are declared on demand, and every id is named after itself.

use spirvkit_compare::{Verdict, compare};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Placement, Section, Target};
use spirvkit_text::{AssembleOptions, assemble};
use std::collections::BTreeSet;

pub(crate) const PRELUDE: &str = include_str!("prelude.spvasm");

fn op_of(line: &str) -> Op {
    line.split_whitespace().find_map(Op::from_name).unwrap_or_else(|| panic!("no instruction in `{line}`"))
}

fn instructions(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'))
}

/// The id that `line` defines, with its `%`.
pub(crate) fn defined_by(line: &str) -> Option<&str> {
    line.split_once(" = ").map(|(id, _)| id.trim()).filter(|id| id.starts_with('%'))
}

/// The declaration of the constant that `id` spells as the disassembler would.
pub(crate) fn constant_named(id: &str) -> Option<String> {
    let (ty, number) = id.strip_prefix('%')?.split_once('_')?;
    let number = number.replacen('n', "-", 1).replace('_', ".");
    let is_constant = matches!(ty, "uint" | "int" | "float") && number.parse::<f64>().is_ok();
    is_constant.then(|| format!("{id} = OpConstant %{ty} {number}"))
}

/// The section of a line that stands before the first `OpFunction`, unless it is code.
fn section_of(line: &str) -> Option<Section> {
    let is_local_debug_info = ["Scope", "Line", "Declare", "Value", "FunctionDefinition"]
        .iter()
        .any(|it| line.contains(&format!(" Debug{it} ")));
    match (op_of(line), Placement::of(op_of(line))) {
        (Op::MemoryModel, _) => Some(Section::MemoryModel),
        (_, Placement::In(section)) => Some(section),
        (_, Placement::GlobalOrBlock) if !line.split_whitespace().any(|word| word == "Function") => {
            Some(Section::Globals)
        }
        (Op::ExtInst, _) if line.contains(" Debug") && !is_local_debug_info => Some(Section::Globals),
        _ => None,
    }
}

/// The words of the module that `case` stands for.
pub(crate) fn module(case: &str, target: Target) -> Vec<u32> {
    let is_whole = case.contains("OpMemoryModel");
    let lines: Vec<&str> = instructions(if is_whole { "" } else { PRELUDE }).chain(instructions(case)).collect();
    let (top, functions) =
        lines.split_at(lines.iter().position(|line| op_of(line) == Op::Function).unwrap_or(lines.len()));
    let defined: BTreeSet<&str> = lines.iter().filter_map(|line| defined_by(line)).collect();

    let mut declarations: Vec<(Section, String)> = Vec::new();
    let constants: BTreeSet<&str> =
        lines.iter().flat_map(|line| line.split_whitespace()).filter(|id| !defined.contains(id)).collect();
    for (line, section) in top.iter().filter_map(|line| Some((*line, section_of(line)?))) {
        declarations.push((section, line.to_owned()));
        let of_this_type =
            constants.iter().copied().filter(|id| id.split_once('_').map(|(ty, _)| ty) == defined_by(line));
        declarations.extend(of_this_type.filter_map(constant_named).map(|constant| (section, constant)));
    }
    let wrapper = ["%main", "%entry"].into_iter().filter(|_| !is_whole);
    declarations.extend(
        defined.iter().copied().chain(wrapper).map(|id| (Section::Names, format!("OpName {id} \"{}\"", &id[1..]))),
    );
    declarations.sort_by_key(|&(section, _)| section);
    if !is_whole && target.spirv_version() >= spirvkit_core::grammar::Version::V1_4 {
        let variables = top.iter().filter(|line| op_of(line) == Op::Variable && section_of(line).is_some());
        let interface: String = variables.filter_map(|line| defined_by(line)).flat_map(|id| [" ", id]).collect();
        declarations
            .iter_mut()
            .filter(|(section, _)| *section == Section::EntryPoints)
            .for_each(|(_, line)| *line += &interface);
    }

    let mut text: Vec<&str> = declarations.iter().map(|(_, line)| &line[..]).collect();
    if !is_whole {
        let code = top.iter().copied().filter(|line| section_of(line).is_none());
        let (variables, code): (Vec<&str>, Vec<&str>) = code.partition(|line| op_of(line) == Op::Variable);
        let ending = code.last().is_some_and(|last| !op_of(last).is_terminator()).then_some("OpReturn");
        text.push("%main = OpFunction %void None %action  %entry = OpLabel");
        text.extend(variables.into_iter().chain(code).chain(ending).chain(["OpFunctionEnd"]));
    }
    text.extend(functions);
    let options = AssembleOptions { target: Some(target), ..Default::default() };
    assemble(text.join("\n"), &options).unwrap_or_else(|errors| panic!("{errors}\n{case}"))
}

/// Checks that both modules can be run, and give the same results.
#[track_caller]
pub(crate) fn assert_same_results(before: &Module<'_>, after: &Module<'_>, context: &str) {
    match compare(before, after, &Default::default()) {
        Verdict::Same(agreement) if agreement.runs_with_results > 0 => {}
        verdict => panic!("{context}: {verdict}"),
    }
}

/// Compares the file at `path` with `text`, or with `BLESS=1` rewrites it.
pub(crate) fn assert_snapshot(path: &std::path::Path, text: &str) {
    let old = std::fs::read_to_string(path).unwrap();
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, text).unwrap();
    } else if let Some((number, (expected, got))) =
        (1..).zip(old.lines().chain([""]).zip(text.lines().chain([""]))).find(|(_, (a, b))| a != b)
    {
        panic!("{}:{number}: expected `{expected}`, got `{got}`; BLESS=1 rewrites the file", path.display());
    }
}

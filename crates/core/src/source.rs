//! Where in the shader's own source an instruction comes from, by `OpLine` or `NonSemantic.Shader.DebugInfo`.

use crate::grammar::ext::shader_debug_info::Op as Debug;
use crate::grammar::word::shader_debug_info as debug_word;
use crate::grammar::{ExtSet, Op, word};
use crate::{Id, Inst, Module};
use std::collections::{BTreeMap, BTreeSet};

/// Minified source can be one line of megabytes.
const LONGEST_LINE: usize = 1000;

/// A position as the module gives it. Marks sort by file and then by line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    /// An `OpString` or a `DebugSource`.
    file: Id,
    line: u32,
    column: u32,
}

/// What an earlier search for a marker found, so that the next need not go back past it.
#[derive(Clone, Copy, Default)]
struct Searched {
    position: u32,
    mark: Option<Mark>,
}

/// A position in the source that a module was compiled from.
///
/// ```
/// let module = spirvkit_core::Module::from_words(vec![
///     0x0723_0203, 0x0001_0000, 0, 3, 0,
///     0x0003_0007, 1, u32::from_le_bytes(*b"a.c\0"), // %1 = OpString "a.c"
///     0x0004_0008, 1, 12, 5,                         //      OpLine %1 12 5
///     0x0002_0014, 2,                                // %2 = OpTypeBool
/// ])?;
/// let source = module.source_location(2).unwrap();
/// assert_eq!((&*source.file, source.line, source.column), ("a.c", 12, 5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct SourceLocation {
    /// The file's name, as the compiler recorded it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, or zero if the compiler gave none.
    pub column: u32,
    /// The text of that line, up to 1,000 characters, if the module carries its source.
    pub text: Option<String>,
}

impl Module<'_> {
    /// The source of the instruction at `position`. This searches the module, so it is for reports, not for loops.
    pub fn source_location(&self, position: u32) -> Option<SourceLocation> {
        self.source_locations([position]).remove(&position)
    }

    /// The sources of those of the instructions at `positions` that have one. It reads each file's text once.
    pub fn source_locations(&self, positions: impl IntoIterator<Item = u32>) -> BTreeMap<u32, SourceLocation> {
        let mut marks = self.marks(&BTreeSet::from_iter(positions));
        marks.sort_unstable();
        let mut locations = BTreeMap::new();
        for in_one_file in marks.chunk_by(|(one, _), (other, _)| one.file == other.file) {
            let Some(file) = self.definition(in_one_file[0].0.file) else { continue };
            let name = String::from_utf8_lossy(self.file_name(file));
            let text = self.source_text(file);
            let text = String::from_utf8_lossy(&text);
            let is_wanted = |number| in_one_file.binary_search_by_key(&number, |(mark, _)| mark.line).is_ok();
            let lines: BTreeMap<_, _> = numbered_lines(&text, &name).filter(|&(number, _)| is_wanted(number)).collect();
            for &(Mark { line, column, .. }, position) in in_one_file {
                let text = lines.get(&line).map(|text| text.chars().take(LONGEST_LINE).collect());
                locations.insert(position, SourceLocation { file: name.to_string(), line, column, text });
            }
        }
        locations
    }

    /// The mark of each of `positions` that has one, with that position. Line 0 means that there is no source.
    fn marks(&self, positions: &BTreeSet<u32>) -> Vec<(Mark, u32)> {
        let declared = self.declared_lines(positions);
        let mut marks = Vec::new();
        let mut searched = Searched::default();
        for &position in positions {
            searched = Searched { position, mark: self.marked_line(position, searched) };
            let mark = searched.mark.or_else(|| declared.get(&self.inst(position).result()?).copied());
            marks.extend(mark.filter(|mark| mark.line != 0).map(|mark| (mark, position)));
        }
        marks
    }

    fn debug_op(&self, inst: Inst<'_>) -> Option<Debug> {
        (self.ext_set_of(inst) == Some(ExtSet::ShaderDebugInfo)).then(|| Debug(inst.word(word::ExtInst::INSTRUCTION)))
    }

    fn file_name(&self, file: Inst<'_>) -> &[u8] {
        let string = if file.op() == Op::String { word::RESULT_WITHOUT_TYPE } else { debug_word::DebugSource::FILE };
        self.string_of(file.id(string))
    }

    fn string_of(&self, id: Id) -> &[u8] {
        self.definition(id).filter(|inst| inst.op() == Op::String).map_or(&[], |inst| inst.string(word::String::STRING))
    }

    /// The position that the last `OpLine` or `DebugLine` before `position` in its block gives.
    fn marked_line(&self, position: u32, earlier: Searched) -> Option<Mark> {
        let function_start = self.function_containing(position).map(|index| self.functions()[index].insts.start);
        let limit = match function_start {
            Some(start) if earlier.position >= start => earlier,
            Some(_) => Searched::default(),
            // Among the globals a marker formally runs on, but compilers mean it for the next declaration alone.
            None => Searched { position: position.saturating_sub(1), mark: None },
        };
        for inst in self.instructions_in(limit.position..position).rev() {
            match (inst.op(), self.debug_op(inst)) {
                (Op::Line, _) => {
                    use word::Line::{COLUMN, FILE, LINE};
                    return Some(Mark { file: inst.id(FILE), line: inst.word(LINE), column: inst.word(COLUMN) });
                }
                (_, Some(Debug::DebugLine)) => {
                    use debug_word::DebugLine::{COLUMN_START, LINE_START, SOURCE};
                    return self.debug_mark(inst.id(SOURCE), inst.id(LINE_START), inst.id(COLUMN_START));
                }
                (Op::NoLine, _) | (_, Some(Debug::DebugNoLine)) => return None,
                (op, _) if op.is_terminator() || op.is_type() || op.is_constant() => return None,
                _ => {}
            }
        }
        limit.mark
    }

    /// Where the debug information says that the variables among `positions` are declared.
    fn declared_lines(&self, positions: &BTreeSet<u32>) -> BTreeMap<Id, Mark> {
        let variables = positions.iter().map(|&position| self.inst(position)).filter(|inst| inst.op().is_variable());
        let variables: BTreeSet<Id> = variables.filter_map(Inst::result).collect();
        if variables.is_empty() || !self.sets.contains(&ExtSet::ShaderDebugInfo) {
            return BTreeMap::new();
        }
        let declaration = |inst: Inst<'_>| {
            let (variable, description) = match self.debug_op(inst)? {
                Debug::DebugGlobalVariable => (inst.id(debug_word::DebugGlobalVariable::VARIABLE), inst),
                Debug::DebugDeclare => {
                    use debug_word::DebugDeclare::{LOCAL_VARIABLE, VARIABLE};
                    (inst.id(VARIABLE), self.definition(inst.id(LOCAL_VARIABLE))?)
                }
                _ => return None,
            };
            // `DebugGlobalVariable` has these at the same words.
            use debug_word::DebugLocalVariable::{COLUMN, LINE, SOURCE};
            let variable = *variables.get(&variable)?;
            Some((variable, self.debug_mark(description.id(SOURCE), description.id(LINE), description.id(COLUMN))?))
        };
        self.instructions().rev().filter_map(declaration).collect()
    }

    /// The debug set gives its numbers as constants.
    fn debug_mark(&self, file: Id, line: Id, column: Id) -> Option<Mark> {
        Some(Mark { file, line: self.constant_u32(line)?, column: self.constant_u32(column).unwrap_or(0) })
    }

    /// The text that goes with an `OpString` that names a file, or with a `DebugSource`.
    fn source_text(&self, file: Inst<'_>) -> Vec<u8> {
        let after = |first: Inst<'_>| self.instructions_in(first.index() + 1..self.instruction_count());
        if file.op() != Op::String {
            let continued = after(file).take_while(|&inst| self.debug_op(inst) == Some(Debug::DebugSourceContinued));
            let later_parts = continued.map(|inst| inst.id(debug_word::DebugSourceContinued::TEXT));
            let parts = [file.id(debug_word::DebugSource::TEXT)].into_iter().chain(later_parts);
            return parts.flat_map(|part| self.string_of(part)).copied().collect();
        }
        let is_its_source = |inst: &Inst| inst.op() == Op::Source && file.result() == Some(inst.id(word::Source::FILE));
        let mut preamble = self.instructions().take_while(|inst| !inst.op().is_type());
        let Some(source) = preamble.find(is_its_source) else { return Vec::new() };
        let continued = after(source).take_while(|inst| inst.op() == Op::SourceContinued);
        let later_parts = continued.map(|inst| inst.string(word::SourceContinued::CONTINUED_SOURCE));
        [source.string(word::Source::SOURCE)].into_iter().chain(later_parts).flatten().copied().collect()
    }
}

/// The lines of `file` with their numbers, following `#line` directives: glslang puts one after its own preamble.
fn numbered_lines<'t>(text: &'t str, file: &str) -> impl Iterator<Item = (u32, &'t str)> {
    let mut next = 1;
    let mut is_in_file = true;
    text.lines().filter_map(move |line| {
        if let Some((number, name)) = line_directive(line) {
            next = number;
            is_in_file = name.map_or(is_in_file, |name| name == file);
            return None;
        }
        let number = next;
        next = next.saturating_add(1);
        is_in_file.then_some((number, line))
    })
}

/// The number and the file's name in `#line 7 "name"`.
fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let arguments = line.trim_start().strip_prefix("#line ")?.trim();
    let (number, quoted) = arguments.split_once(' ').unwrap_or((arguments, ""));
    Some((number.parse().ok()?, quoted.strip_prefix('"').and_then(|name| name.strip_suffix('"'))))
}

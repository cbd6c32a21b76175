//! Where in the shader's own source an instruction comes from, by `OpLine` or `NonSemantic.Shader.DebugInfo`.

use crate::grammar::ext::shader_debug_info::Op as Debug;
use crate::grammar::{ExtSet, Op};
use crate::{Id, Inst, Module};
use std::collections::{BTreeMap, BTreeSet};

/// Minified source can be one line of megabytes.
const LONGEST_LINE: usize = 1000;

/// A file, a line and a column.
type Mark = (Id, u32, u32);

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
        let positions = BTreeSet::from_iter(positions);
        let declared = self.declared_lines(&positions);
        let (mut marks, mut last) = (Vec::new(), (0, None));
        for position in positions {
            last = (position, self.marked_line(position, last));
            let mark = last.1.or_else(|| declared.get(&self.inst(position).result()?).copied());
            marks.extend(mark.map(|mark| (mark, position)));
        }
        marks.retain(|((_, line, _), _)| *line != 0);
        marks.sort_unstable();
        let mut locations = BTreeMap::new();
        for marks in marks.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let Some(file) = self.definition(marks[0].0.0) else { continue };
            let name = if file.op() == Op::String { file.string(2) } else { self.string_of(file.id(5)) };
            let (name, text) = (String::from_utf8_lossy(name), self.source_text(file));
            let text = String::from_utf8_lossy(&text);
            let is_wanted = |number| marks.binary_search_by_key(&number, |((_, line, _), _)| *line).is_ok();
            let lines: BTreeMap<_, _> = numbered_lines(&text, &name).filter(|&(number, _)| is_wanted(number)).collect();
            for &((_, line, column), position) in marks {
                let text = lines.get(&line).map(|text| text.chars().take(LONGEST_LINE).collect());
                locations.insert(position, SourceLocation { file: name.to_string(), line, column, text });
            }
        }
        locations
    }

    fn debug_op(&self, inst: Inst<'_>) -> Option<Debug> {
        (self.ext_set_of(inst) == Some(ExtSet::ShaderDebugInfo)).then(|| Debug(inst.word(4)))
    }

    fn string_of(&self, id: Id) -> &[u8] {
        self.definition(id).filter(|inst| inst.op() == Op::String).map_or(&[], |inst| inst.string(2))
    }

    /// What the last marker in the block gives. The search stops at `earlier`, a position whose answer is known.
    fn marked_line(&self, position: u32, earlier: (u32, Option<Mark>)) -> Option<Mark> {
        // Among the globals a marker formally runs on, but compilers mean it for the next declaration alone.
        let (start, inherited) = match self.function_containing(position).map(|it| self.functions()[it].insts.start) {
            Some(first) if earlier.0 >= first => earlier,
            Some(_) => (0, None),
            None => (position.saturating_sub(1), None),
        };
        for inst in self.instructions_in(start..position).rev() {
            match (inst.op(), self.debug_op(inst)) {
                (Op::Line, _) => return Some((inst.id(1), inst.word(2), inst.word(3))),
                (_, Some(Debug::DebugLine)) => return self.debug_position(inst, 5, 8),
                (Op::NoLine, _) | (_, Some(Debug::DebugNoLine)) => return None,
                (op, _) if op.is_terminator() || op.is_type() || op.is_constant() => return None,
                _ => {}
            }
        }
        inherited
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
                Debug::DebugGlobalVariable => (inst.id(12), inst),
                Debug::DebugDeclare => (inst.id(6), self.definition(inst.id(5))?),
                _ => return None,
            };
            Some((*variables.get(&variable)?, self.debug_position(description, 7, 9)?))
        };
        self.instructions().rev().filter_map(declaration).collect()
    }

    fn debug_position(&self, inst: Inst<'_>, source_word: usize, column_word: usize) -> Option<Mark> {
        let number = |word| self.constant_u32(inst.id(word));
        Some((inst.id(source_word), number(source_word + 1)?, number(column_word).unwrap_or(0)))
    }

    /// The text that goes with an `OpString` that names a file, or with a `DebugSource`.
    fn source_text(&self, file: Inst<'_>) -> Vec<u8> {
        let after = |first: Inst<'_>| self.instructions_in(first.index() + 1..self.instruction_count());
        if file.op() != Op::String {
            let continued = after(file).take_while(|&inst| self.debug_op(inst) == Some(Debug::DebugSourceContinued));
            let parts = [file.id(6)].into_iter().chain(continued.map(|inst| inst.id(5)));
            return parts.flat_map(|part| self.string_of(part)).copied().collect();
        }
        let mut preamble = self.instructions().take_while(|inst| !inst.op().is_type());
        let Some(source) = preamble.find(|inst| inst.op() == Op::Source && inst.id(3) == file.id(1)) else {
            return Vec::new();
        };
        let continued = after(source).take_while(|inst| inst.op() == Op::SourceContinued).map(|inst| inst.string(1));
        [source.string(4)].into_iter().chain(continued).flatten().copied().collect()
    }
}

/// The lines of `file` with their numbers, following `#line` directives: glslang puts one after its own preamble.
fn numbered_lines<'t>(text: &'t str, file: &str) -> impl Iterator<Item = (u32, &'t str)> {
    let (mut next, mut in_file) = (1u32, true);
    text.lines().filter_map(move |line| {
        let directive = line.trim_start().strip_prefix("#line ").map(str::trim);
        let (number, name) = directive.map(|words| words.split_once(' ').unwrap_or((words, ""))).unwrap_or_default();
        if let Ok(number) = number.parse() {
            next = number;
            in_file = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).map_or(in_file, |it| it == file);
            return None;
        }
        let number = next;
        next = next.saturating_add(1);
        in_file.then_some((number, line))
    })
}

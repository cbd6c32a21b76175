//! What changed between two modules, whatever their numbering.
//!
//! ```
//! use spirvkit_core::Module;
//! use spirvkit_inspect::diff::{Diff, DiffOptions};
//!
//! let module = |text| Module::from_words(spirvkit_text::assemble(text, &Default::default()).unwrap());
//! let first = module("%1 = OpTypeInt 32 0  %2 = OpConstant %1 7")?;
//! let second = module("%9 = OpTypeBool  %5 = OpTypeInt 32 0  %3 = OpConstant %5 7")?;
//! let diff = Diff::new(&first, &second, &DiffOptions::default());
//! assert_eq!((diff.removed(), diff.added()), (0, 1));
//! assert!(diff.to_string().contains("%bool = OpTypeBool"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! First each id of one module is paired with at most one of the other. `declarations` pairs what has the same
//! structure, name or binding, and then functions. `bodies` aligns the code of each pair of functions several times,
//! with ever looser ideas of equality, and pairs the ids that aligned instructions define and use. Last, `lines`
//! compares whole instructions, with paired ids as equal. So a bad pairing makes the diff longer, never wrong.

mod align;
mod bodies;
mod declarations;
mod lines;
mod pairing;
#[cfg(feature = "compare")]
mod parting;
mod render;

#[cfg(feature = "compare")]
pub use parting::Parting;

use crate::debug_info::only_for_debugging;
use pairing::Pairing;
use spirvkit_core::{Header, Id, Module};

/// What to compare, and how to show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiffOptions {
    /// Whether to leave out names, lines, source text and debug information, and the constants that no code uses.
    pub ignore_debug: bool,
    /// How many unchanged lines to show around each change; 3 by default.
    pub context: usize,
    /// Whether to colour with ANSI escape sequences.
    pub color: bool,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { ignore_debug: false, context: 3, color: false }
    }
}

/// One line of a diff. Instructions are given by their positions in their modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Both modules have it: the first at the one position, and the second at the other.
    Same(u32, u32),
    /// Only the first has it.
    Removed(u32),
    /// Only the second has it.
    Added(u32),
}

/// The differences between two modules. It displays as a unified diff, in which paired ids have the first's names.
///
/// See the [module's example](self).
#[derive(Debug)]
pub struct Diff<'m> {
    modules: [&'m Module<'m>; 2],
    options: DiffOptions,
    lines: Vec<Line>,
    /// For each instruction of each module, the position of the other's instruction that defines the paired id.
    partners: [Vec<u32>; 2],
    is_same: bool,
}

impl<'m> Diff<'m> {
    /// Compares two modules, which need not be valid.
    pub fn new(first: &'m Module<'m>, second: &'m Module<'m>, options: &DiffOptions) -> Self {
        let modules = [first, second];
        let shown = modules.map(|module| {
            let hidden = if options.ignore_debug { only_for_debugging(module) } else { Vec::new() };
            Vec::from_iter((0..module.instruction_count()).filter(|&index| hidden.get(index as usize) != Some(&true)))
        });
        let canonical = |side: usize| modules[side].renumbered(shown[side].iter().map(|&it| modules[side].inst(it)));
        let has_same_code =
            shown[0].len() == shown[1].len() && canonical(0)[Header::WORDS..] == canonical(1)[Header::WORDS..];
        let (lines, partners) = if has_same_code {
            let mut partners = modules.map(|module| vec![pairing::NONE; module.instruction_count() as usize]);
            let pairs = shown[0].iter().copied().zip(shown[1].iter().copied());
            for (a, b) in pairs.clone() {
                partners[0][a as usize] = b;
                partners[1][b as usize] = a;
            }
            (pairs.map(|(a, b)| Line::Same(a, b)).collect(), partners)
        } else {
            let pairing = Pairing::new(modules, shown);
            (pairing.lines(), pairing.sides.map(|side| side.partners))
        };
        let is_same = has_same_code && first.header().version == second.header().version;
        Self { modules, options: options.clone(), lines, partners, is_same }
    }

    /// Whether the modules differ at most in their numbering and their generator.
    ///
    /// If not, there may still be no changed line: the version, or the order of declarations or functions, differs.
    pub fn is_same(&self) -> bool {
        self.is_same
    }

    /// Every instruction that was compared, in the order of the first module.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// How many instructions only the first module has.
    pub fn removed(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, Line::Removed(_))).count()
    }

    /// How many instructions only the second module has.
    pub fn added(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line, Line::Added(_))).count()
    }

    /// The id in the second module that is paired with `id` in the first.
    pub fn counterpart(&self, id: Id) -> Option<Id> {
        self.partner(0, id)
    }

    fn partner(&self, side: usize, id: Id) -> Option<Id> {
        let partner = self.partners[side][self.modules[side].definition(id)?.index() as usize];
        (partner != pairing::NONE).then(|| self.modules[1 - side].inst(partner).result())?
    }
}

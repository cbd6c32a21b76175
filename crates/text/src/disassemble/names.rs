//! The friendly name of each id.

use crate::append::Append;
use spirvkit_core::{Id, IdMap, Module};

/// The size of the fixed copy that prints most names. The arena ends with as much padding.
pub(super) const SHORT: usize = 32;

/// The names that the disassembler gives a module's ids: from `OpName`, from built-ins, and for types and constants
/// from their shape. They are distinct, and have only ASCII letters, digits and underscores.
///
/// ```
/// use spirvkit_core::{Id, Module};
///
/// let words = spirvkit_text::assemble("%1 = OpTypeFloat 32  %2 = OpTypeVector %1 4", &Default::default())?;
/// let names = spirvkit_text::Names::new(&Module::from_words(words)?);
/// assert_eq!(names.get(Id(2)), Some("v4float"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Names {
    /// The text of all names, one after another.
    pub(super) arena: Vec<u8>,
    pub(super) spans: IdMap<Span>,
}

/// Where a name is in the arena. The low 16 bits are its length, and the rest its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span(u64);

impl Span {
    /// The span of an id without a name.
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self((start as u64) << 16 | (end - start) as u64)
    }

    #[inline]
    pub(super) fn start_and_length(self) -> (usize, usize) {
        ((self.0 >> 16) as usize, self.0 as u16 as usize)
    }
}

impl Names {
    /// Names every id of `module`.
    pub fn new(module: &Module<'_>) -> Self {
        super::namer::name_all(module)
    }

    /// The name of `id` without its `%`, which may be its number. An id that is neither defined nor named has none.
    pub fn get(&self, id: Id) -> Option<&str> {
        str::from_utf8(self.text(self.spans[id])).ok().filter(|name| !name.is_empty())
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &[u8] {
        let (start, length) = span.start_and_length();
        &self.arena[start..start + length]
    }

    #[inline]
    pub(super) fn length(&self, id: Id) -> usize {
        match self.spans[id].start_and_length() {
            (_, 0) => decimal_length(id),
            (_, length) => length,
        }
    }

    #[inline(always)]
    pub(super) fn print(&self, id: Id, out: &mut Vec<u8>) {
        let (start, length) = self.spans[id].start_and_length();
        match self.arena.get(start..start + SHORT).and_then(<[u8]>::first_chunk::<SHORT>) {
            Some(bytes) if (1..=SHORT).contains(&length) => out.put_prefix(bytes, length),
            _ => self.print_unusual(id, out),
        }
    }

    #[inline(never)]
    fn print_unusual(&self, id: Id, out: &mut Vec<u8>) {
        match self.text(self.spans[id]) {
            [] => out.put_decimal(id.0.into()),
            name => out.extend_from_slice(name),
        }
    }
}

#[inline]
pub(super) fn decimal_length(id: Id) -> usize {
    id.0.checked_ilog10().unwrap_or(0) as usize + 1
}

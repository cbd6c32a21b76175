//! Walks the scalars of a buffer in the order of their declaration, with a stack of its own, since types nest deeply.

use spirvkit_core::Id;
use spirvkit_core::layout::Major;
use spirvkit_reflect::{Member, Reflection, ScalarType, TypeKind};
use std::fmt::Write;
use std::ops::Range;

/// The bytes of a physical pointer.
const POINTER_BYTES: usize = 8;

/// What a buffer holds: a type, or as many of it as fit, at a stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Root {
    pub ty: Id,
    pub stride: Option<u32>,
}

/// A part of a buffer that has no parts of its own.
#[derive(Clone, Copy)]
pub(crate) enum Leaf {
    Number(ScalarType),
    /// A physical pointer, by its type.
    Pointer(Id),
}

/// A composite that the walk is inside.
struct Frame<'r> {
    offset: usize,
    /// The position of the next part.
    next: usize,
    parts: Parts<'r>,
}

#[derive(Clone, Copy)]
enum Parts<'r> {
    Members(&'r [Member<'r>]),
    Repeated { count: usize, stride: usize, element: Part<'r> },
}

#[derive(Clone, Copy)]
enum Part<'r> {
    /// A type, with the member that says how any matrix in it is stored.
    Typed(Id, Option<&'r Member<'r>>),
    Number(ScalarType),
    /// A column of a matrix.
    Column {
        scalar: ScalarType,
        rows: u32,
        stride: usize,
    },
}

/// An iterator over the leaves that lie within a buffer, each with its bytes.
pub(crate) struct Walk<'r> {
    reflection: &'r Reflection<'r>,
    length: usize,
    stack: Vec<Frame<'r>>,
    is_array: bool,
    /// The parts that may still be visited. Overlapping parts could otherwise stand for any number of leaves.
    budget: usize,
}

impl<'r> Walk<'r> {
    /// A walk over a buffer of `length` bytes.
    pub(crate) fn new(reflection: &'r Reflection<'r>, root: Root, length: usize) -> Self {
        let count = if root.stride.is_some() { usize::MAX } else { 1 };
        let stride = root.stride.unwrap_or(0) as usize;
        let parts = Parts::Repeated { count, stride, element: Part::Typed(root.ty, None) };
        let stack = vec![Frame { offset: 0, next: 0, parts }];
        Self { reflection, length, stack, is_array: root.stride.is_some(), budget: 8 * length + 4096 }
    }

    /// The members and indices that lead to the last leaf, as in `.items[2].colour[0]`.
    pub(crate) fn path(&self) -> String {
        let mut path = String::new();
        for frame in self.stack.iter().skip(usize::from(!self.is_array)) {
            let index = frame.next - 1;
            _ = match frame.parts {
                Parts::Members(members) if members[index].name.is_empty() => write!(path, ".{index}"),
                Parts::Members(members) => write!(path, ".{}", members[index].name),
                Parts::Repeated { .. } => write!(path, "[{index}]"),
            };
        }
        path
    }

    /// The next part of the innermost composite that has one, and its offset.
    fn next_part(&mut self) -> Option<(Part<'r>, usize)> {
        loop {
            self.budget = self.budget.checked_sub(1)?;
            let frame = self.stack.last_mut()?;
            let index = frame.next;
            frame.next += 1;
            match frame.parts {
                Parts::Members(members) if index < members.len() => {
                    let member = &members[index];
                    let offset = frame.offset.saturating_add(member.offset.unwrap_or(0) as usize);
                    return Some((Part::Typed(member.ty, Some(member)), offset));
                }
                Parts::Repeated { count, stride, element }
                    if index < count && frame.offset.saturating_add(index.saturating_mul(stride)) < self.length =>
                {
                    return Some((element, frame.offset + index * stride));
                }
                _ => self.stack.pop(),
            };
        }
    }

    /// The parts of a composite type, and none for any other.
    fn parts_of(kind: &'r TypeKind<'r>, member: Option<&'r Member<'r>>) -> Parts<'r> {
        match *kind {
            TypeKind::Struct(ref members) => Parts::Members(members),
            TypeKind::Vector { scalar, count } => {
                Parts::Repeated { count: count as usize, stride: bytes_of(scalar), element: Part::Number(scalar) }
            }
            TypeKind::Matrix { scalar, columns, rows } => {
                let declared = member.and_then(|member| member.matrix_stride);
                let far = declared.map_or(bytes_of(scalar) * rows as usize, |stride| stride as usize);
                let is_row_major = member.is_some_and(|member| member.major == Some(Major::Row));
                let (stride, row_stride) = if is_row_major { (bytes_of(scalar), far) } else { (far, bytes_of(scalar)) };
                let element = Part::Column { scalar, rows, stride: row_stride };
                Parts::Repeated { count: columns as usize, stride, element }
            }
            TypeKind::Array { element, length, stride: Some(stride @ 1..) } => {
                let count = length.fixed().and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX);
                Parts::Repeated { count, stride: stride as usize, element: Part::Typed(element, member) }
            }
            _ => Parts::Members(&[]),
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = (Leaf, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (part, offset) = self.next_part()?;
            let mut enter = |parts| self.stack.push(Frame { offset, next: 0, parts });
            let (leaf, bytes) = match part {
                Part::Number(scalar) => (Leaf::Number(scalar), bytes_of(scalar)),
                Part::Column { scalar, rows, stride } => {
                    enter(Parts::Repeated { count: rows as usize, stride, element: Part::Number(scalar) });
                    continue;
                }
                Part::Typed(ty, member) => match &self.reflection.ty(ty).kind {
                    &TypeKind::Scalar(scalar) => (Leaf::Number(scalar), bytes_of(scalar)),
                    TypeKind::Pointer { .. } => (Leaf::Pointer(ty), POINTER_BYTES),
                    kind => {
                        enter(Self::parts_of(kind, member));
                        continue;
                    }
                },
            };
            if offset.saturating_add(bytes) <= self.length {
                return Some((leaf, offset..offset + bytes));
            }
        }
    }
}

fn bytes_of(scalar: ScalarType) -> usize {
    (scalar.width as usize / 8).clamp(1, 8)
}

/// The number that up to eight little-endian bytes hold.
pub(crate) fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low))
}

/// Writes as many of the low bytes of `bits` as fit.
pub(crate) fn write_bits(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}

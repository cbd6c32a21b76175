//! A part of a buffer as a dense array of one type of scalar, without its padding, as NumPy has them.

use super::parts::{Array, Part, Shape};
use super::{MAX_DEPTH, Named, Outcome, grow, scalar_bytes};
use crate::Error;
use crate::shown::Shown;
use spirvkit_core::Scalar;
use spirvkit_core::arithmetic::Format;
use std::ops::Range;

/// The most scalars in one element of the outermost array.
const MAX_ELEMENT_SCALARS: usize = 1 << 24;

/// The type and the shape of a dense array.
///
/// See the [example of `Named`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DenseArray {
    /// Whether its scalars are floats, or signed or unsigned integers.
    pub scalar: Scalar,
    /// The bytes of each.
    pub scalar_bytes: usize,
    /// Its extents, the outermost first. All the scalars of a struct make one axis, and a matrix goes column by column.
    pub shape: Vec<u64>,
}

/// Where the scalars of a part lie: it is an array of elements, or else one element.
struct Pattern<'r> {
    outermost: Option<Array<'r>>,
    start: u64,
    scalar: Shown,
    /// The offsets in the first element, and the shape of that.
    offsets: Vec<u64>,
    shape: Vec<u64>,
}

impl Pattern<'_> {
    fn scalar_bytes(&self) -> usize {
        self.scalar.format.width() as usize / 8
    }

    /// The offset of each scalar, in order and without end.
    fn places(&self) -> impl Iterator<Item = u64> {
        let stride = self.outermost.map_or(0, |array| array.stride.into());
        (0u64..)
            .flat_map(move |index| self.offsets.iter().map(move |it| it.saturating_add(index.saturating_mul(stride))))
    }

    fn count(&self, length: usize) -> Option<u64> {
        self.outermost.map(|array| Part { offset: self.start, shape: Shape::Array(array) }.count(length))
    }
}

impl<'r> Named<'r> {
    fn pattern(&self) -> Outcome<Pattern<'r>> {
        let mut part = self.part;
        for _ in 0..MAX_DEPTH {
            if let Shape::Struct([_]) = part.shape {
                part = self.child(part, 0)?;
            }
        }
        let outermost = if let Shape::Array(array) = part.shape { Some(array) } else { None };
        let unbounded = outermost.map(|array| Part { shape: Shape::Array(Array { most: None, ..array }), ..part });
        let element = unbounded.map_or(Ok(part), |array| self.child(array, 0))?;
        let mut scalars = Vec::new();
        let shape = self.flatten(element, MAX_DEPTH, &mut scalars)?;
        let (_, scalar) = *scalars.first().ok_or("it has no scalars")?;
        if scalars.iter().any(|(_, other)| (other.format, other.is_signed) != (scalar.format, scalar.is_signed)) {
            return Err("its scalars are of several types, so name a member that has only one".to_owned());
        }
        Ok(Pattern { outermost, start: part.offset, scalar, offsets: scalars.iter().map(|it| it.0).collect(), shape })
    }

    /// Adds the scalars of `part` with their offsets to `scalars`, and returns its shape.
    fn flatten(&self, part: Part<'r>, depth: usize, scalars: &mut Vec<(u64, Shown)>) -> Outcome<Vec<u64>> {
        match part.shape {
            _ if depth == 0 || scalars.len() > MAX_ELEMENT_SCALARS => return Err("it has too many parts".to_owned()),
            Shape::Scalar(scalar) => {
                scalars.push((part.offset, scalar));
                return Ok(Vec::new());
            }
            Shape::Length { .. } | Shape::Array(Array { is_open: true, .. }) | Shape::Struct([]) => {
                return Err("it is not one array of numbers, so name a member that is".to_owned());
            }
            _ => {}
        }
        let before = scalars.len();
        let count = part.count(0);
        let mut inner = Vec::new();
        for index in 0..count {
            inner = self.flatten(self.child(part, index)?, depth - 1, scalars)?;
        }
        Ok(match part.shape {
            Shape::Struct([_]) => inner,
            Shape::Struct(_) => vec![(scalars.len() - before) as u64],
            _ => [count].into_iter().chain(inner).collect(),
        })
    }

    /// What it is as a dense array, in a buffer of `length` bytes.
    ///
    /// # Errors
    ///
    /// If its scalars are not all of one type.
    pub fn dense_array(&self, length: usize) -> Result<DenseArray, Error> {
        let pattern = self.pattern().map_err(|it| self.error(it))?;
        let scalar = match pattern.scalar {
            Shown { format: Format::Float(_), .. } => Scalar::Float,
            Shown { is_signed: true, .. } => Scalar::Signed,
            _ => Scalar::Unsigned,
        };
        let shape = pattern.count(length).into_iter().chain(pattern.shape.iter().copied()).collect();
        Ok(DenseArray { scalar, scalar_bytes: pattern.scalar_bytes(), shape })
    }

    /// The bytes of that array.
    ///
    /// # Errors
    ///
    /// As for [`dense_array`](Self::dense_array), or if it lies outside `buffer`.
    pub fn get_dense(&self, buffer: &[u8]) -> Result<Vec<u8>, Error> {
        let gather = || {
            let pattern = self.pattern()?;
            let count = pattern.count(buffer.len()).unwrap_or(1).saturating_mul(pattern.offsets.len() as u64);
            if count > buffer.len() as u64 {
                return Err(format!("the buffer has only {} bytes", buffer.len()));
            }
            let mut dense = Vec::with_capacity(count as usize * pattern.scalar_bytes());
            for offset in pattern.places().take(count as usize) {
                dense.extend_from_slice(scalar_bytes(buffer, offset, pattern.scalar)?);
            }
            Ok(dense)
        };
        gather().map_err(|it| self.error(it))
    }

    /// Writes the bytes of a dense array into `buffer`, which grows as for [`set`](Self::set).
    ///
    /// # Errors
    ///
    /// As for [`dense_array`](Self::dense_array), or if `dense` is not whole elements, or more than it has.
    pub fn set_dense(&self, dense: &[u8], buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.growing(buffer, |buffer| {
            let pattern = self.pattern()?;
            let (bytes, in_element) = (pattern.scalar_bytes(), pattern.offsets.len());
            let given = dense.len() / bytes;
            let most = pattern.outermost.map_or(Some(1), |array| array.most);
            if !dense.len().is_multiple_of(bytes * in_element) {
                return Err(format!("{given} scalars are not whole elements of {in_element}"));
            } else if let Some(most) = most.filter(|&most| (given / in_element) as u64 > most) {
                return Err(format!("it has room for {} scalars, not {given}", most * in_element as u64));
            }
            for (scalar, offset) in dense.chunks_exact(bytes).zip(pattern.places()) {
                grow(buffer, offset.saturating_add(bytes as u64))?;
                buffer[offset as usize..][..bytes].copy_from_slice(scalar);
            }
            Ok(())
        })
    }

    /// Writes `bytes`, padding and all, into `buffer` from its start on. The buffer grows as for [`set`](Self::set).
    ///
    /// # Errors
    ///
    /// If it has no room for so many.
    pub fn set_bytes(&self, bytes: &[u8], buffer: &mut Vec<u8>) -> Result<(), Error> {
        let span = self.span(usize::MAX)?;
        self.growing(buffer, |buffer| {
            if bytes.len() > span.len() {
                return Err(format!("it has room for {} bytes, not {}", span.len(), bytes.len()));
            }
            grow(buffer, (span.start + bytes.len()) as u64)?;
            buffer[span.start..][..bytes.len()].copy_from_slice(bytes);
            Ok(())
        })
    }

    /// The bytes that it spans in a buffer of `length` bytes. A whole buffer spans all of them.
    ///
    /// # Errors
    ///
    /// If its type has no declared layout.
    pub fn span(&self, length: usize) -> Result<Range<usize>, Error> {
        let within = |offset: u64| offset.min(length as u64) as usize;
        let mut last = self.part;
        for _ in 0..MAX_DEPTH {
            let count = last.count(length);
            let bytes = match last.shape {
                _ if self.is_whole => u64::MAX,
                Shape::Scalar(scalar) => (scalar.format.width() / 8).into(),
                Shape::Array(array) => count.saturating_mul(array.stride.into()),
                _ => {
                    last = self.child(last, count.saturating_sub(1)).map_err(|it| self.error(it))?;
                    continue;
                }
            };
            let start = within(self.part.offset);
            return Ok(start..within(last.offset.saturating_add(bytes)).max(start));
        }
        Err(self.error("it has too many parts".to_owned()))
    }
}

//! Writes a part of a buffer as JSON, as it goes. A float has the fewest digits that give it back.

use super::parts::{Part, Shape};
use super::{MAX_DEPTH, Named, scalar_bytes};
use crate::Error;
use serde_json::Value;
use spirvkit_core::arithmetic::Format;
use std::io::{self, Write};

/// How much of a value to show. An array that is cut short ends with a string that counts the rest.
///
/// See the [example of `Named`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Glimpse {
    /// The most elements of one array.
    pub longest: u64,
    /// The scalars after which every array is cut short. Writing uses them up, so that several values can share them.
    pub scalars: u64,
}

impl Glimpse {
    /// All of it.
    pub const ALL: Self = Self { longest: u64::MAX, scalars: u64::MAX };
}

struct Writer<'a, 'r> {
    named: &'a Named<'r>,
    buffer: &'a [u8],
    glimpse: &'a mut Glimpse,
    /// How many more parts it may show. Parts that overlap could otherwise stand for any number of values.
    budget: usize,
    out: &'a mut dyn Write,
}

impl Named<'_> {
    /// Its value in `buffer`. An array of more than `longest` elements ends with a string that counts the rest.
    ///
    /// # Errors
    ///
    /// If it lies outside `buffer`, or its type has no declared layout.
    pub fn get(&self, buffer: &[u8], longest: Option<u64>) -> Result<Value, Error> {
        let mut json = Vec::new();
        let mut glimpse = Glimpse { longest: longest.unwrap_or(u64::MAX), ..Glimpse::ALL };
        let written = self.write_json(buffer, &mut glimpse, &mut json);
        written.map_err(|error| error.downcast().unwrap_or_else(|error| self.error(error.to_string())))?;
        serde_json::from_slice(&json).map_err(|error| self.error(error.to_string()))
    }

    /// Writes its value in `buffer` to `out` as JSON, in many small writes.
    ///
    /// # Errors
    ///
    /// If `out` fails; or as for [`get`](Self::get), with that [`Error`] inside.
    pub fn write_json(&self, buffer: &[u8], glimpse: &mut Glimpse, out: &mut dyn Write) -> io::Result<()> {
        let budget = buffer.len().saturating_add(1024).saturating_mul(4);
        Writer { named: self, buffer, glimpse, budget, out }.write(self.part, MAX_DEPTH)
    }
}

impl<'r> Writer<'_, 'r> {
    fn failure(&self, problem: String) -> io::Error {
        io::Error::other(self.named.error(problem))
    }

    fn write(&mut self, part: Part<'r>, depth: usize) -> io::Result<()> {
        let budget = self.budget.checked_sub(1).filter(|_| depth > 0);
        self.budget = budget.ok_or_else(|| self.failure("it has too many parts to show".into()))?;
        let count = part.count(self.buffer.len());
        let brackets = match part.shape {
            Shape::Scalar(scalar) => {
                let bytes = scalar_bytes(self.buffer, part.offset, scalar).map_err(|it| self.failure(it))?;
                let bits = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
                self.glimpse.scalars = self.glimpse.scalars.saturating_sub(1);
                let is_number =
                    !matches!(scalar.format, Format::Float(_)) || scalar.format.float_value(bits).is_finite();
                let text = scalar.text(bits);
                return if is_number {
                    self.out.write_all(text.as_bytes())
                } else {
                    write!(self.out, "\"{}\"", text.to_lowercase())
                };
            }
            Shape::Length { .. } => return write!(self.out, "{count}"),
            Shape::Struct(_) => b"{}",
            _ => b"[]",
        };
        self.out.write_all(&brackets[..1])?;
        for index in 0..count {
            if index > 0 {
                self.out.write_all(b",")?;
            }
            match part.shape {
                Shape::Array(_) if index == self.glimpse.longest || self.glimpse.scalars == 0 => {
                    write!(self.out, "\"{} more\"", count - index)?;
                    break;
                }
                Shape::Struct(members) => {
                    let name = members[index as usize].name;
                    let key = if name.is_empty() { index.to_string() } else { name.to_str().into() };
                    write!(self.out, "{}:", Value::from(key))?;
                }
                _ => {}
            }
            let child = self.named.child(part, index).map_err(|it| self.failure(it))?;
            self.write(child, depth - 1)?;
        }
        self.out.write_all(&brackets[1..])
    }
}

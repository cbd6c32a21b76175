//! Reads JSON into a buffer as it is parsed, so that a large array takes no memory besides its own.
//!
//! Each number is taken from its digits, in the type that it is for, and so is rounded only once.

use super::parts::{Part, Shape};
use super::{Named, Outcome, grow, quoted};
use crate::Error;
use crate::shown::Shown;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use spirvkit_core::arithmetic::{Format, Word};
use std::fmt;

impl Named<'_> {
    /// Writes `value` into `buffer`, which grows with zeros as far as the block and the value need.
    ///
    /// An array, a vector or a matrix takes a list of its first elements or columns, and a struct a list of its first
    /// members or an object with some of them. A float may also be `"inf"`, `"-inf"` or `"nan"`, and an integer a
    /// string in hexadecimal.
    ///
    /// # Errors
    ///
    /// If the value does not suit the type, as a number does not that the type cannot hold.
    pub fn set(&self, value: &Value, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.set_json(&value.to_string(), buffer)
    }

    /// As [`set`](Self::set), from the text of the value.
    ///
    /// # Errors
    ///
    /// If that is not JSON, or does not suit the type.
    pub fn set_json(&self, json: &str, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.growing(buffer, |buffer| {
            let mut parser = serde_json::Deserializer::from_str(json);
            let parsed = Reader { named: self, part: self.part, buffer }.deserialize(&mut parser);
            parsed.and_then(|()| parser.end()).map_err(|error| {
                let place = format!(" at line {} column {}", error.line(), error.column());
                let message = error.to_string();
                if error.is_data() { message.replace(&place, "") } else { message }
            })
        })
    }

    /// The keys of a JSON object in their order, each with the text of its value for [`set_json`](Self::set_json).
    ///
    /// # Errors
    ///
    /// If `json` is not an object.
    pub fn entries(json: &[u8]) -> serde_json::Result<Vec<(String, &str)>> {
        let mut parser = serde_json::Deserializer::from_slice(json);
        let entries = parser.deserialize_map(Entries)?;
        parser.end().map(|()| entries)
    }
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, &'de str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry::<String, &RawValue>().transpose());
        entries.map(|entry| entry.map(|(key, value)| (key, value.get()))).collect()
    }
}

/// Reads the next value into a part of a buffer.
struct Reader<'a, 'r> {
    named: &'a Named<'r>,
    part: Part<'r>,
    buffer: &'a mut Vec<u8>,
}

impl Reader<'_, '_> {
    fn set_scalar(self, scalar: Shown, json: &str) -> Outcome<()> {
        let (bits, bytes) = (bits_of(scalar, json)?, scalar.format.width() as usize / 8);
        grow(self.buffer, self.part.offset.saturating_add(bytes as u64))?;
        self.buffer[self.part.offset as usize..][..bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
        Ok(())
    }

    fn set_length(self, stride: u32, json: &str) -> Outcome<()> {
        let count: u64 = json.parse().map_err(|_| format!("{} is not a length", brief(json)))?;
        let end = self.part.offset.saturating_add(count.saturating_mul(stride.into()));
        grow(self.buffer, end).map(|()| self.buffer.truncate(end.max(self.named.least_bytes) as usize))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let written = match self.part.shape {
            Shape::Scalar(scalar) => self.set_scalar(scalar, <&RawValue>::deserialize(parser)?.get()),
            Shape::Length { stride } => self.set_length(stride, <&RawValue>::deserialize(parser)?.get()),
            _ => return parser.deserialize_any(self),
        };
        written.map_err(de::Error::custom)
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self { named, part, buffer } = self;
        let whole = named.unwrapped(part);
        for index in 0.. {
            match named.child(whole, index) {
                Ok(part) if list.next_element_seed(Reader { named, part, buffer })?.is_some() => {}
                Err(problem) if list.next_element::<de::IgnoredAny>()?.is_some() => {
                    return Err(de::Error::custom(problem));
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { named, part, buffer } = self;
        while let Some(key) = map.next_key::<String>()? {
            let part = named.step(part, &key).map_err(de::Error::custom)?;
            map.next_value_seed(Reader { named, part, buffer })?;
        }
        Ok(())
    }
}

fn brief(json: &str) -> String {
    match json.as_bytes().first() {
        Some(b'[') => "a list".to_owned(),
        Some(b'{') => "an object".to_owned(),
        _ => quoted(json.trim_matches('"')),
    }
}

fn bits_of(Shown { format, is_signed }: Shown, json: &str) -> Outcome<u64> {
    let (text, width) = (json.trim_matches('"'), format.width());
    if let Format::Float(_) = format {
        let number = if width == 32 { text.parse::<f32>().map(f64::from) } else { text.parse() };
        let bits = format.float_bits(number.map_err(|_| format!("{} is not a number", brief(json)))?);
        let overflows = format.float_value(bits).is_infinite() && text.contains(|it: char| it.is_ascii_digit());
        return if overflows { Err(format!("{} is too large for a {width}-bit float", brief(json))) } else { Ok(bits) };
    }
    let number = match (text, text.strip_prefix("0x")) {
        ("true" | "false", _) => Some((text == "true").into()),
        (_, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
        _ => text.parse().ok(),
    };
    let least = if is_signed { -1i128 << (width - 1) } else { 0 };
    let fitting = number.filter(|number| (least..least + (1 << width)).contains(number));
    let sign = if is_signed { "signed" } else { "unsigned" };
    fitting
        .map(|number| (number as u64).wrap(width))
        .ok_or_else(|| format!("{} is not a {width}-bit {sign} integer", brief(json)))
}

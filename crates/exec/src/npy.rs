//! NumPy's `.npy` files: a magic string, a header that is a Python dictionary, and the bytes of a dense array.
//!
//! ```
//! use spirvkit_exec::npy::Header;
//!
//! let mut file = Vec::new();
//! Header::of_bytes(3).write(&mut file)?;
//! file.extend([7, 8, 9]);
//! let (header, data) = Header::parse(&file)?;
//! assert_eq!((header.type_name().as_str(), data), ("uint8", &[7, 8, 9][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::DenseArray;
use spirvkit_core::{Quoted, Scalar};
use std::fmt;
use std::io::{self, Write};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;
/// NumPy has no arrays with more axes.
const MAX_AXES: usize = 64;
/// Only the header of an array of records is longer than the first version of the format allows.
const MAX_HEADER_BYTES: usize = u16::MAX as usize;

/// Why a file cannot be read as an array.
///
/// See the [module's example](self).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NpyError(String);

impl fmt::Display for NpyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NpyError {}

/// Whether `bytes` start as a `.npy` file does.
pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The type and the shape of the array in a file.
///
/// See the [module's example](self).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// NumPy's letter for the kind of scalar: `f`, `i`, `u` or `b`.
    kind: char,
    scalar_bytes: usize,
    /// Its extents, the outermost first.
    pub shape: Vec<u64>,
}

impl Header {
    /// The header for a part of a buffer.
    pub fn of(array: &DenseArray) -> Self {
        let kind = match array.scalar {
            Scalar::Float => 'f',
            Scalar::Signed => 'i',
            _ => 'u',
        };
        Self { kind, scalar_bytes: array.scalar_bytes, shape: array.shape.clone() }
    }

    /// A row of bytes.
    pub fn of_bytes(count: usize) -> Self {
        Self { kind: 'u', scalar_bytes: 1, shape: vec![count as u64] }
    }

    /// The header of a file, and its data.
    ///
    /// # Errors
    ///
    /// If it is not a whole array of little-endian numbers in C's order, or is past a limit.
    pub fn parse(file: &[u8]) -> Result<(Self, &[u8]), NpyError> {
        let refused = |reason: &str| NpyError(reason.to_owned());
        let rest = file.strip_prefix(MAGIC).ok_or_else(|| refused("it is not a NumPy array"))?;
        let (text, data) = split(rest).ok_or_else(|| refused("its header is cut short"))?;
        if text.len() > MAX_HEADER_BYTES {
            return Err(NpyError(format!("its header has {} bytes, and the limit is {MAX_HEADER_BYTES}", text.len())));
        }
        let text = String::from_utf8_lossy(text).replace('"', "'").replace(char::is_whitespace, "");
        let value = |key: &str, open: &str, close: &[char]| {
            let rest = text.split_once(&format!("'{key}':{open}")).and_then(|(_, rest)| rest.split_once(close));
            rest.map(|(value, _)| value)
        };
        let description = value("descr", "'", &['\'']).ok_or_else(|| refused("it is not an array of plain numbers"))?;
        let (kind, scalar_bytes) = scalar_type(description)?;
        let shape = shape(value("shape", "(", &[')']).ok_or_else(|| refused("its header has no shape"))?)?;
        match value("fortran_order", "", &[',', '}']) {
            Some("True") if shape.iter().filter(|&&extent| extent > 1).count() > 1 => {
                return Err(refused("it is in Fortran order; save it after `ascontiguousarray`"));
            }
            Some("True" | "False") => {}
            _ => return Err(refused("its header has no `fortran_order` that is `True` or `False`")),
        }
        let header = Self { kind, scalar_bytes, shape };
        if header.bytes() != data.len() as u64 {
            return Err(NpyError(format!("its shape takes {} bytes, but it has {}", header.bytes(), data.len())));
        }
        Ok((header, data))
    }

    /// The bytes of its data.
    pub fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.scalar_bytes as u64, |bytes, &extent| bytes.saturating_mul(extent))
    }

    /// NumPy's name for its scalars.
    pub fn type_name(&self) -> String {
        match self.kind {
            'b' => "bool".to_owned(),
            'f' => format!("float{}", 8 * self.scalar_bytes),
            kind => format!("{}int{}", if kind == 'u' { "u" } else { "" }, 8 * self.scalar_bytes),
        }
    }

    /// Whether its scalars can stand for those of `other` as they are. Integers may differ in their sign.
    pub fn suits(&self, other: &Self) -> bool {
        self.scalar_bytes == other.scalar_bytes && (self.kind == 'f') == (other.kind == 'f')
    }

    /// Writes all of a file that comes before its data.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let extents: Vec<_> = self.shape.iter().map(u64::to_string).collect();
        let extents = extents.join(", ") + if extents.len() == 1 { "," } else { "" };
        let order = if self.scalar_bytes == 1 { '|' } else { '<' };
        let description = format!("{order}{}{}", self.kind, self.scalar_bytes);
        let text = format!("{{'descr': '{description}', 'fortran_order': False, 'shape': ({extents}), }}");
        let before = MAGIC.len() + 4;
        let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
        out.write_all(&[MAGIC, &[1, 0], &(length as u16).to_le_bytes()].concat())?;
        writeln!(out, "{text:0$}", length - 1)
    }
}

/// The kind and the bytes of the scalars that NumPy describes as, for example, `<f4`.
fn scalar_type(description: &str) -> Result<(char, usize), NpyError> {
    let unknown = || NpyError(format!("its type {} is no float or integer", Quoted(description.as_bytes())));
    let &[order @ (b'<' | b'>' | b'|' | b'='), kind, digit] = description.as_bytes() else { return Err(unknown()) };
    match (kind, digit.wrapping_sub(b'0')) {
        (_, 2..) if order == b'>' => Err(NpyError("it is big-endian; save it after `astype`, as little-endian".into())),
        (b'b', bytes @ 1) | (b'f', bytes @ (2 | 4 | 8)) | (b'i' | b'u', bytes @ (1 | 2 | 4 | 8)) => {
            Ok((kind.into(), bytes.into()))
        }
        _ => Err(unknown()),
    }
}

/// The extents between the parentheses of a shape. Python 2 wrote an `L` after each.
fn shape(extents: &str) -> Result<Vec<u64>, NpyError> {
    let extent = |text: &str| text.strip_suffix('L').unwrap_or(text).parse().ok();
    match extents.split_terminator(',').map(extent).collect::<Option<Vec<u64>>>() {
        None => Err(NpyError("its shape is not numbers".to_owned())),
        Some(shape) if shape.len() > MAX_AXES => {
            Err(NpyError(format!("its shape has {} axes, and the limit is {MAX_AXES}", shape.len())))
        }
        Some(shape) => Ok(shape),
    }
}

/// The text of the header, and the data. Its length takes two bytes in version 1, and four in later ones.
fn split(after_magic: &[u8]) -> Option<(&[u8], &[u8])> {
    let (version, rest) = after_magic.split_at_checked(2)?;
    let (length, rest) = rest.split_at_checked(if version[0] == 1 { 2 } else { 4 })?;
    rest.split_at_checked(length.iter().rfold(0, |high, &low| high << 8 | usize::from(low)))
}

//! NumPy's `.npy` files: a magic string, a header that is a Python dictionary, and the bytes of a dense array.

use anyhow::{Context, Result, bail, ensure};
use spirvkit::Scalar;
use spirvkit::exec::DenseArray;
use std::io::{self, Write};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

pub(super) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Header {
    /// NumPy's letter for the kind of scalar: `f`, `i`, `u` or `b`.
    kind: char,
    scalar_bytes: usize,
    pub shape: Vec<u64>,
}

impl Header {
    pub(super) fn of(array: &DenseArray) -> Self {
        let kind = match array.scalar {
            Scalar::Float => 'f',
            Scalar::Signed => 'i',
            _ => 'u',
        };
        Self { kind, scalar_bytes: array.scalar_bytes, shape: array.shape.clone() }
    }

    /// A row of bytes.
    pub(super) fn of_bytes(count: usize) -> Self {
        Self { kind: 'u', scalar_bytes: 1, shape: vec![count as u64] }
    }

    /// The header of a file, and its data.
    pub(super) fn parse(file: &[u8]) -> Result<(Self, &[u8])> {
        let (text, data) = split(file).context("its header is cut short")?;
        let text = String::from_utf8_lossy(text).replace('"', "'").replace(char::is_whitespace, "");
        let value = |key: &str, open: &str, close: char| {
            let rest = text.split_once(&format!("'{key}':{open}")).and_then(|(_, rest)| rest.split_once(close));
            rest.map(|(value, _)| value)
        };
        let description = value("descr", "'", '\'').context("it is not an array of plain numbers")?;
        let (kind, scalar_bytes) = match description.as_bytes() {
            &[b'<' | b'|' | b'=', kind @ (b'f' | b'i' | b'u' | b'b'), bytes @ (b'1' | b'2' | b'4' | b'8')] => {
                (kind.into(), usize::from(bytes - b'0'))
            }
            [b'>', ..] => bail!("it is big-endian; save it after `astype`, as little-endian"),
            _ => bail!("its type `{}` is no float or integer", description.escape_debug()),
        };
        let extents = value("shape", "(", ')').context("its header has no shape")?.split_terminator(',');
        let shape: Vec<u64> = extents.map(str::parse).collect::<Result<_, _>>().context("its shape is not numbers")?;
        let is_transposed = text.contains("'fortran_order':True") && shape.iter().filter(|&&it| it > 1).count() > 1;
        ensure!(!is_transposed, "it is in Fortran order; save it after `ascontiguousarray`");
        let header = Self { kind, scalar_bytes, shape };
        ensure!(
            header.bytes() == data.len() as u64,
            "its shape takes {} bytes, but it has {}",
            header.bytes(),
            data.len()
        );
        Ok((header, data))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.scalar_bytes as u64, |bytes, &extent| bytes.saturating_mul(extent))
    }

    /// NumPy's name for its scalars.
    pub(super) fn type_name(&self) -> String {
        match self.kind {
            'b' => "bool".to_owned(),
            'f' => format!("float{}", 8 * self.scalar_bytes),
            kind => format!("{}int{}", if kind == 'u' { "u" } else { "" }, 8 * self.scalar_bytes),
        }
    }

    /// Whether its scalars can stand for those of `other` as they are. Integers may differ in their sign.
    pub(super) fn suits(&self, other: &Self) -> bool {
        self.scalar_bytes == other.scalar_bytes && (self.kind == 'f') == (other.kind == 'f')
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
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

/// The text of the header, and the data. Its length takes two bytes in version 1, and four in later ones.
fn split(file: &[u8]) -> Option<(&[u8], &[u8])> {
    let (version, rest) = file.strip_prefix(MAGIC)?.split_at_checked(2)?;
    let (length, rest) = rest.split_at_checked(if version[0] == 1 { 2 } else { 4 })?;
    rest.split_at_checked(length.iter().rfold(0, |high, &low| high << 8 | usize::from(low)))
}

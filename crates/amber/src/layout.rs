//! Data types: where the scalars of one element of a buffer lie, by the std430 and std140 rules as Amber applies them.

use spirvkit_core::arithmetic::{Float, Half};
use spirvkit_exec::{Encoding, TexelFormat};
use std::fmt;

/// What std140 rounds the alignment of a struct up to.
const STD140_ALIGNMENT: u64 = 16;

/// A literal, or a value in a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| Self::Integer(bits.into())),
            None => text.parse().map(Self::Integer).ok().or_else(|| text.parse().map(Self::Float).ok()),
        }
    }

    pub(crate) fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub(crate) fn as_integer(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Float(value) => value as i128,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub kind: Kind,
    pub bytes: usize,
}

const SCALARS: [(&str, Kind, usize); 11] = [
    ("int8", Kind::Signed, 1),
    ("int16", Kind::Signed, 2),
    ("int32", Kind::Signed, 4),
    ("int64", Kind::Signed, 8),
    ("uint8", Kind::Unsigned, 1),
    ("uint16", Kind::Unsigned, 2),
    ("uint32", Kind::Unsigned, 4),
    ("uint64", Kind::Unsigned, 8),
    ("float16", Kind::Float, 2),
    ("float", Kind::Float, 4),
    ("double", Kind::Float, 8),
];

/// The half that Amber makes of `value`: it rounds towards zero.
fn truncated_half(value: f32) -> u32 {
    let nearest = Half::encode(value);
    nearest - u32::from(Half::decode(nearest).abs() > value.abs() && value.abs() < 65536.0)
}

impl Scalar {
    pub(crate) fn named(name: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.0 == name).map(|&(_, kind, bytes)| Self { kind, bytes })
    }

    /// Whether `number` keeps its bits in this type, read as signed or as unsigned.
    pub(crate) fn holds(self, number: Number) -> bool {
        let bits = 8 * self.bytes;
        self.kind == Kind::Float || (-(1 << (bits - 1))..1 << bits).contains(&number.as_integer())
    }

    pub(crate) fn bits_of(self, number: Number) -> u64 {
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => truncated_half(number.as_float() as f32).into(),
            (Kind::Float, 4) => (number.as_float() as f32).to_bits().into(),
            (Kind::Float, _) => number.as_float().to_bits(),
            _ => number.as_integer() as u64,
        }
    }

    /// Writes `number` to the start of `bytes`.
    pub(crate) fn write(self, number: Number, bytes: &mut [u8]) {
        bytes[..self.bytes].copy_from_slice(&self.bits_of(number).to_le_bytes()[..self.bytes]);
    }

    /// The number at the start of `bytes`.
    pub(crate) fn read(self, bytes: &[u8]) -> Number {
        let mut all = [0; 8];
        all[..self.bytes].copy_from_slice(&bytes[..self.bytes]);
        let (bits, unused) = (u64::from_le_bytes(all), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            (Kind::Float, 2) => Number::Float(Half::decode(bits as u32).into()),
            (Kind::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
            (Kind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Kind::Unsigned, _) => Number::Integer(bits.into()),
        }
    }

    /// What `number` becomes in this type.
    pub(crate) fn rounded(self, number: Number) -> Number {
        self.read(&self.bits_of(number).to_le_bytes())
    }

    /// A number of this type with as many digits as tell it from others.
    pub(crate) fn show(self, number: Number) -> String {
        match number {
            Number::Integer(value) => value.to_string(),
            Number::Float(value) if self.bytes < 8 => format!("{:?}", value as f32),
            Number::Float(value) => format!("{value:?}"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SCALARS.iter().find(|row| (row.1, row.2) == (self.kind, self.bytes)).map_or("", |row| row.0))
    }
}

/// One scalar of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub offset: u64,
    pub scalar: Scalar,
}

/// One element of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// There is at least one, and they do not overlap.
    pub fields: Vec<Field>,
    /// The bytes from one element to the next.
    pub stride: u64,
    /// The bytes that it takes as a member, where a scalar may follow a vector of three at once.
    size: u64,
    alignment: u64,
    /// The format whose texels or attributes are like it, if there is one.
    pub format: Option<TexelFormat>,
}

/// A member of a struct, with the `OFFSET` that it is given.
pub(crate) type Member<'a> = (&'a Layout, Option<u64>);

impl Layout {
    /// The layout of a type such as `vec3<float>`, `mat2x4<double>`, `int8[]` or `R8G8_SNORM`.
    pub(crate) fn named(name: &str, is_std140: bool) -> Option<Self> {
        if let Some(&format) = TexelFormat::ALL.iter().find(|it| it.name() == name && !it.is_compressed()) {
            return Some(Self::of_format(format));
        }
        let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |element| (element, true));
        let (shape, scalar) = name.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or(("", name));
        let (columns, rows) = match *shape.as_bytes() {
            [] => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns - b'0', rows - b'0'),
            _ => return None,
        };
        let scalar = Scalar::named(scalar)?;
        let mut layout = Self::of_columns(scalar, columns.into(), rows.into(), is_std140 && (is_array || columns > 1));
        let channels: String = "RGBA".chars().take(rows.into()).map(|it| format!("{it}{}", 8 * scalar.bytes)).collect();
        let suffix = ["SINT", "UINT", "SFLOAT"][scalar.kind as usize];
        layout.format = TexelFormat::from_name(&format!("{channels}_{suffix}")).filter(|_| columns == 1);
        Some(layout)
    }

    /// Names that [`named`](Self::named) knows, for suggestions.
    pub(crate) fn names() -> impl Iterator<Item = String> {
        let shapes = ["vec2", "vec3", "vec4", "mat2x2", "mat3x3", "mat4x4"];
        let shaped = shapes.into_iter().flat_map(|shape| SCALARS.iter().map(move |row| format!("{shape}<{}>", row.0)));
        let plain = SCALARS.iter().map(|row| row.0).chain(TexelFormat::ALL.iter().map(|format| format.name()));
        plain.map(str::to_owned).chain(shaped)
    }

    /// A column of three takes the room of four, as every column does if it `is_padded`.
    fn of_columns(scalar: Scalar, columns: u64, rows: u64, is_padded: bool) -> Self {
        let (bytes, room) = (scalar.bytes as u64, if is_padded || rows == 3 { 4 } else { rows });
        let offsets = (0..columns).flat_map(|column| (0..rows).map(move |row| (column * room + row) * bytes));
        let (fields, stride) = (offsets.map(|offset| Field { offset, scalar }).collect(), columns * room * bytes);
        let size = if columns == 1 && !is_padded { rows * bytes } else { stride };
        Self { fields, stride, size, alignment: room * bytes, format: None }
    }

    /// The bits of a format's channels as integers, unless they are floats. A packed texel is one integer, and of depth
    /// with stencil only the depth is seen.
    pub(crate) fn of_format(format: TexelFormat) -> Self {
        let seen = format.depth().unwrap_or(format);
        let (bytes, is_packed) = (seen.bytes() as usize, seen.name().contains("PACK"));
        let count = if is_packed {
            1
        } else if seen.is_wide() {
            bytes / 8
        } else {
            seen.channel_count()
        };
        let kind = match seen.encoding() {
            _ if is_packed => Kind::Unsigned,
            Encoding::Float => Kind::Float,
            Encoding::Snorm | Encoding::Sscaled | Encoding::Sint => Kind::Signed,
            _ => Kind::Unsigned,
        };
        Self { format: Some(format), ..Self::of_columns(Scalar { kind, bytes: bytes / count }, 1, count as u64, false) }
    }

    /// The layout of a struct of at least one member, or else what is wrong with it.
    pub(crate) fn of_struct(members: &[Member<'_>], stride: Option<u64>, is_std140: bool) -> Result<Self, String> {
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0u64, if is_std140 { STD140_ALIGNMENT } else { 1 });
        for (member, offset) in members {
            let start = offset.unwrap_or(end.next_multiple_of(member.alignment));
            if start < end {
                return Err(format!("a member at byte {start} overlaps the one before, which ends at {end}"));
            }
            fields.extend(member.fields.iter().map(|field| Field { offset: start + field.offset, ..*field }));
            (end, alignment) = (start + member.size, alignment.max(member.alignment));
        }
        match stride.unwrap_or(end.next_multiple_of(alignment)) {
            stride if stride < end => Err(format!("its members take {end} bytes, and its stride is {stride}")),
            stride => Ok(Self { fields, stride, size: stride, alignment, format: None }),
        }
    }

    /// The scalars of all elements in turn, from the start of a buffer on.
    pub(crate) fn all_fields(&self) -> impl Iterator<Item = Field> {
        let starts = (0u64..).map(|element| element.saturating_mul(self.stride));
        starts.flat_map(|start| {
            self.fields.iter().map(move |it| Field { offset: start.saturating_add(it.offset), ..*it })
        })
    }
}

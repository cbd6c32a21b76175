//! Constants, by their value rather than their bits.

use super::{Checked, Frontend, Mistake, MistakeKind, Ty, Val};
use crate::{Decoration, Instructions, Literal, Shorthands, ValueId};
use spirvkit_core::Scalar;
use spirvkit_core::arithmetic::Format;

impl Frontend {
    /// A constant of the type that matches `value`.
    pub fn constant_of<L: Literal>(&mut self, value: L) -> Val {
        constant(self.b.constant_of(value), self.scalar_type::<L>())
    }

    /// The constant `true` or `false`.
    pub fn constant_bool(&mut self, value: bool) -> Val {
        constant(self.b.constant_bool(value), self.bool_type())
    }

    /// The number `value` in any type of number, or in each component of a vector. A float is rounded, and an integer
    /// type must hold the value exactly. For a 64-bit integer past 2⁵³, use [`constant_of`](Self::constant_of).
    ///
    /// ```
    /// # use spirvkit_build::{*, frontend::*};
    /// # let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::None);
    /// let (float, byte) = (f.scalar_type::<f32>(), f.scalar_type::<u8>());
    /// assert_eq!(f.constant(float, 1)?, f.constant_of(1.0f32));
    /// assert!(f.constant(byte, 256).is_err());
    /// # Ok::<(), Mistake>(())
    /// ```
    #[track_caller]
    pub fn constant(&mut self, ty: Ty, value: impl Into<f64>) -> Result<Val, Mistake> {
        let value = value.into();
        self.checked("constant", |f| f.number(ty, value))
    }

    /// The constant of a type whose every scalar is zero or false.
    #[track_caller]
    pub fn zero(&mut self, ty: Ty) -> Result<Val, Mistake> {
        self.checked("zero", |f| {
            f.require(f.types.is_plain_data(ty), "plain data of a fixed size", ty)?;
            let id = f.id_of(ty, None);
            Ok(constant(f.b.constant_null(id), ty))
        })
    }

    /// A number that the host can set, through `spec_id`, when it makes a pipeline.
    pub fn spec_constant<L: Literal>(&mut self, name: &str, spec_id: u32, default: L) -> Val {
        let ty = self.scalar_type::<L>();
        let type_id = self.id_of(ty, None);
        let id = self.b.spec_constant(type_id, default);
        self.specialisable(name, spec_id, Val::new(id, ty))
    }

    /// As [`spec_constant`](Self::spec_constant), for a Boolean.
    pub fn spec_constant_bool(&mut self, name: &str, spec_id: u32, default: bool) -> Val {
        let (ty, type_id) = (self.bool_type(), self.b.type_bool());
        let id = if default { self.b.spec_constant_true(type_id) } else { self.b.spec_constant_false(type_id) };
        self.specialisable(name, spec_id, Val::new(id, ty))
    }

    fn specialisable(&mut self, name: &str, spec_id: u32, value: Val) -> Val {
        self.b.decorate(value, Decoration::SpecId(spec_id));
        self.name(value.into(), name);
        value
    }

    pub(super) fn number(&mut self, ty: Ty, value: f64) -> Checked<Val> {
        let kinds = [Scalar::Float, Scalar::Signed, Scalar::Unsigned];
        let numbers = self.require_numbers(ty, &kinds, "a type of numbers")?;
        let bits = match numbers.kind {
            Scalar::Float => Format::Float(numbers.width).float_bits(value),
            kind if value.fract() == 0.0 && holds(kind, numbers.width, value as i128) => value as i128 as u64,
            _ => return Err(MistakeKind::Range(format!("{} cannot hold {value}", self.type_name(numbers.component)))),
        };
        let component = self.id_of(numbers.component, None);
        let scalar = if numbers.width == 64 {
            self.b.constant(component, bits)
        } else {
            self.b.constant(component, bits as u32)
        };
        if numbers.count == 1 {
            return Ok(constant(scalar, ty));
        }
        let vector = self.id_of(ty, None);
        Ok(constant(self.b.constant_composite(vector, std::iter::repeat_n(scalar, numbers.count as usize)), ty))
    }
}

pub(super) fn constant(id: ValueId, ty: Ty) -> Val {
    Val { id, ty, is_constant: true }
}

/// Whether `value` is in the range of an integer type.
pub(super) fn holds(kind: Scalar, width: u32, value: i128) -> bool {
    let least = if kind == Scalar::Signed { -1i128 << (width - 1) } else { 0 };
    (least..least + (1 << width)).contains(&value)
}

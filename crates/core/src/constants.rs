//! The values of constants that need no specialisation.

use crate::grammar::{Op, word};
use crate::{Id, Inst, Module, Scalar};

/// The low 64 bits of the literal of an `OpConstant` or `OpSpecConstant`. `OpConstantNull` has none, which reads as
/// zero.
#[inline]
pub(crate) fn literal_bits(constant: Inst<'_>) -> u64 {
    let low = constant.word(word::Constant::VALUE);
    let high = constant.word(word::Constant::VALUE + 1);
    u64::from(high) << 32 | u64::from(low)
}

impl Module<'_> {
    /// The low 64 bits of `id`, if it is an `OpConstant` or `OpConstantNull` of a scalar integer type.
    #[inline]
    pub fn constant_u64(&self, id: Id) -> Option<u64> {
        let inst = self.definition(id).filter(|_| self.type_of(id).op == Op::TypeInt)?;
        matches!(inst.op(), Op::Constant | Op::ConstantNull).then(|| literal_bits(inst))
    }

    /// As [`constant_u64`](Self::constant_u64), but sign-extended if the type is signed.
    #[inline]
    pub fn constant_i128(&self, id: Id) -> Option<i128> {
        let (bits, ty) = (self.constant_u64(id)?, self.type_of(id));
        let unused = 64 - ty.width.clamp(1, 64);
        Some(if ty.scalar == Scalar::Signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() })
    }

    /// As [`constant_u64`](Self::constant_u64), if the type has 32 bits.
    #[inline]
    pub fn constant_u32(&self, id: Id) -> Option<u32> {
        self.constant_u64(id).filter(|_| self.type_of(id).width == 32).map(|bits| bits as u32)
    }
}

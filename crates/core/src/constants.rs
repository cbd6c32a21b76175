//! The values of constants that need no specialisation.

use crate::grammar::Op;
use crate::{Id, Module, Scalar};

impl Module<'_> {
    /// The low 64 bits of `id`, if it is an `OpConstant` or `OpConstantNull` of a scalar integer type.
    #[inline]
    pub fn constant_u64(&self, id: Id) -> Option<u64> {
        let inst = self.definition(id).filter(|_| self.type_of(id).op == Op::TypeInt)?;
        // `OpConstantNull` has no word 3 or 4, which then read as zero.
        matches!(inst.op(), Op::Constant | Op::ConstantNull)
            .then(|| u64::from(inst.word(4)) << 32 | u64::from(inst.word(3)))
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

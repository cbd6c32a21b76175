//! The pool of types and constants, in which equal declarations are one value, and the reading of constants.

use super::{Class, Flags, Holds, Ir, Value, Values};
use smallvec::SmallVec;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use std::hash::{BuildHasher, Hasher};

/// The bits of each scalar in a constant scalar, vector or matrix, column by column.
pub(crate) type Scalars = SmallVec<[u64; 16]>;

impl Ir<'_> {
    /// A hash of an instruction with these parts.
    #[inline]
    pub(crate) fn hash_of(&self, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u64(u64::from(op.0) << 32 | ty.index() as u64);
        args.iter().for_each(|arg| hasher.write_u32(arg.index() as u32));
        literals.iter().for_each(|&literal| hasher.write_u32(literal));
        hasher.finish()
    }

    fn find_in_pool(&self, hash: u64, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Option<Value> {
        let is_equal = |&it: &Value| {
            self.op(it) == op && self[it].ty == ty && self.args(it) == args && self.literals(it) == literals
        };
        self.pool.find(hash, is_equal).copied()
    }

    fn insert_in_pool(&mut self, hash: u64, value: Value) {
        let mut pool = std::mem::take(&mut self.pool);
        pool.insert_unique(hash, value, |&it| self.hash_of(self.op(it), self[it].ty, self.args(it), self.literals(it)));
        self.pool = pool;
    }

    /// Offers a declaration of the input to the pool, and returns the first that is equal to it.
    pub(super) fn offer_to_pool(&mut self, value: Value) -> Value {
        let (op, ty) = (self.op(value), self[value].ty);
        let hash = self.hash_of(op, ty, self.args(value), self.literals(value));
        self.find_in_pool(hash, op, ty, self.args(value), self.literals(value)).unwrap_or_else(|| {
            self.insert_in_pool(hash, value);
            value
        })
    }

    /// The type or constant with these operands, which is declared if the module lacks it.
    pub(crate) fn intern(&mut self, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Value {
        let hash = self.hash_of(op, ty, args, literals);
        if let Some(found) = self.find_in_pool(hash, op, ty, args, literals) {
            return found;
        }
        let value = self.add(op, ty, args, literals);
        self[value].flags |= Flags::RESULT;
        if op.is_type() {
            self.summarise(value);
        }
        self.globals.push(value);
        self.insert_in_pool(hash, value);
        value
    }

    /// Drops the globals that are marked as [removed](Flags::REMOVED).
    pub(crate) fn forget_removed_globals(&mut self) {
        let nodes = &self.nodes;
        self.globals.retain(|global| !nodes[global.index()].flags.contains(Flags::REMOVED));
        self.pool.retain(|global| !nodes[global.index()].flags.contains(Flags::REMOVED));
    }

    pub(crate) fn undef(&mut self, ty: Value) -> Value {
        self.intern(Op::Undef, ty, &[], &[])
    }

    /// A value of `ty` for where none matters. A logical pointer may not be undefined, so it is null.
    pub(crate) fn placeholder(&mut self, ty: Value) -> Value {
        let is_pointer = self.ty(ty).holds == Holds::LOGICAL_POINTER && self.allows_phi(ty);
        self.intern(if is_pointer { Op::ConstantNull } else { Op::Undef }, ty, &[], &[])
    }

    /// The constant of the scalar type `ty` that has these bits.
    pub(crate) fn scalar_constant(&mut self, ty: Value, bits: u64) -> Value {
        let info = self.ty(ty);
        let format = info.format.unwrap_or(Format::Int(32));
        if format == Format::Bool {
            return self.intern(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[], &[]);
        }
        // A narrow signed literal fills its word with its sign.
        let literal = if info.is_signed { format.signed_value(bits) as u64 } else { bits };
        let words = [literal as u32, (literal >> 32) as u32];
        self.intern(Op::Constant, ty, &[], &words[..format.width().div_ceil(32) as usize])
    }

    pub(crate) fn uint_constant(&mut self, number: u32) -> Value {
        let uint = self.intern(Op::TypeInt, Value::NONE, &[], &[32, 0]);
        self.scalar_constant(uint, number.into())
    }

    pub(crate) fn bool_constant(&mut self, truth: bool) -> Value {
        let ty = self.bool_type();
        self.scalar_constant(ty, truth.into())
    }

    /// The constant scalar, vector or matrix of type `ty` that has these scalars, if they are as many as it takes.
    pub(crate) fn numeric_constant(&mut self, ty: Value, scalars: &[u64]) -> Option<Value> {
        let info = *self.ty(ty);
        if info.is_scalar() {
            return (scalars.len() == 1).then(|| self.scalar_constant(ty, scalars[0]));
        }
        let is_numeric = self.ty(info.element).op != info.op && info.format.is_some();
        let part_length = scalars.len().checked_div(info.count as usize).filter(|&length| is_numeric && length > 0)?;
        let parts = scalars.chunks(part_length).map(|part| self.numeric_constant(info.element, part));
        let parts: Values = parts.collect::<Option<_>>()?;
        (parts.len() == info.count as usize).then(|| self.intern(Op::ConstantComposite, ty, &parts, &[]))
    }

    /// The constant scalar or vector of type `ty` that has `bits` in each component.
    pub(crate) fn splat_constant(&mut self, ty: Value, bits: u64) -> Option<Value> {
        let scalars = Scalars::from_elem(bits, self.ty(ty).count.max(1) as usize);
        self.numeric_constant(ty, &scalars)
    }

    /// The bits of `value`, zero-extended, if it is a constant scalar.
    #[inline]
    pub(crate) fn scalar_bits(&self, value: Value) -> Option<u64> {
        if self[value].class != Class::Constant {
            return None;
        }
        let info = self.type_of(value);
        let width = info.format.filter(|_| info.is_scalar())?.width();
        let bits = match *self.literals(value) {
            [low] => low.into(),
            [low, high] => u64::from(high) << 32 | u64::from(low),
            _ => (self.op(value) == Op::ConstantTrue).into(),
        };
        Some(bits & u64::MAX >> (64 - width))
    }

    /// The number that `value` is, if it is a constant integer that can be an index or a length.
    #[inline]
    pub(crate) fn index_value(&self, value: Value) -> Option<u32> {
        let bits = self.scalar_bits(value)?;
        let info = self.type_of(value);
        let is_negative = info.is_signed && info.format?.signed_value(bits) < 0;
        u32::try_from(bits).ok().filter(|_| info.op == Op::TypeInt && !is_negative)
    }

    /// The bits that every component of `value` has, if it is a constant scalar or such a vector.
    #[inline]
    pub(crate) fn splat_bits(&self, value: Value) -> Option<u64> {
        if self[value].class != Class::Constant {
            return None;
        }
        if !self.type_of(value).is_vector() {
            return self.scalar_bits(value);
        }
        let scalars = self.scalars(value)?;
        scalars.first().copied().filter(|first| scalars.iter().all(|bits| bits == first))
    }

    /// The scalars of `value`, if it is a constant scalar, vector or matrix with no undefined part.
    pub(crate) fn scalars(&self, value: Value) -> Option<Scalars> {
        let mut scalars = Scalars::new();
        self.push_scalars(value, &mut scalars).map(|()| scalars)
    }

    fn push_scalars(&self, value: Value, scalars: &mut Scalars) -> Option<()> {
        let info = self.type_of(value);
        if info.is_scalar() {
            scalars.push(self.scalar_bits(value)?);
            return Some(());
        }
        let rows = self.ty(info.element).count.max(1);
        if self[value].class != Class::Constant || info.format.is_none() || rows > 4 {
            return None;
        }
        if self.op(value) == Op::ConstantNull {
            scalars.extend(std::iter::repeat_n(0, (info.count * rows) as usize));
            return Some(());
        }
        (0..info.count).try_for_each(|index| {
            let part = self.listed_part(value, index).filter(|&part| self.type_of(part).op != info.op)?;
            self.push_scalars(part, scalars)
        })
    }

    /// Part `index` of a composite constant that names its parts.
    fn listed_part(&self, value: Value, index: u32) -> Option<Value> {
        let part = match self.op(value) {
            Op::ConstantComposite | Op::SpecConstantComposite => *self.args(value).get(index as usize)?,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => self.first_arg(value),
            _ => return None,
        };
        (self.part_type(self[value].ty, index) == Some(self[part].ty)).then_some(part)
    }

    /// Part `index` of `value`, if that is a composite constant, or undefined.
    pub(crate) fn constant_part(&mut self, value: Value, index: u32) -> Option<Value> {
        let ty = self.part_type(self[value].ty, index)?;
        match self.op(value) {
            Op::Undef => Some(self.placeholder(ty)),
            Op::ConstantNull if self.ty(ty).is_scalar() => Some(self.scalar_constant(ty, 0)),
            Op::ConstantNull => Some(self.intern(Op::ConstantNull, ty, &[], &[])),
            _ => self.listed_part(value, index).map(|part| self.resolve(part)),
        }
    }
}

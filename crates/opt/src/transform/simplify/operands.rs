//! Rewrites that give an instruction simpler operands: for access chains, bit casts, splats and image offsets.

use super::super::copies::{Source, Sources};
use super::super::loads::chain_to;
use super::{Rewrite, Simplifier};
use crate::ir::{Class, Flags, Literals, MOST_INDICES, Value, Values};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{ImageOperands, Op};

/// Whether `op` takes integers of either signedness, whatever its result has.
#[rustfmt::skip]
fn ignores_signedness(op: Op) -> bool {
    wraps(op) || matches!(op, Op::ConvertSToF | Op::ConvertUToF) || (Op::IEqual..=Op::SLessThanEqual).contains(&op)
}

/// Whether `op` may also give its result either signedness.
#[rustfmt::skip]
fn wraps(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::Not
        | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
    )
}

impl Simplifier<'_, '_> {
    /// Joins an access chain to the one that it starts from, and drops one that leads nowhere.
    pub(super) fn combine_chains(&mut self, chain: Value) -> Option<Rewrite> {
        let ir = &*self.ir;
        let (&base, indices) = ir.args(chain).split_first()?;
        let is_in_bounds = |chain| matches!(ir.op(chain), Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        if !ir.is_chain(chain) {
            let (&element, indices) = indices.split_first()?;
            let op = if is_in_bounds(chain) { Op::InBoundsAccessChain } else { Op::AccessChain };
            let args: Values = std::iter::once(base).chain(indices.iter().copied()).collect();
            return if ir.scalar_bits(element) == Some(0) { self.change(chain, op, &args, &[]) } else { None };
        }
        if indices.is_empty() {
            return (ir[base].ty == ir[chain].ty || ir.storage(base) != ir.type_of(chain).storage)
                .then_some(Rewrite::Is(base));
        }
        let op = match (ir.op(base), is_in_bounds(chain)) {
            (op @ (Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain), true) => op,
            (Op::AccessChain | Op::InBoundsAccessChain, _) => Op::AccessChain,
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => Op::PtrAccessChain,
            _ => return self.skip_casts(chain),
        };
        let args: Values = ir.args(base).iter().chain(indices).copied().collect();
        if ir[base].flags.contains(Flags::DECORATED) || args.len() > MOST_INDICES {
            return None;
        }
        let non_uniformity = ir[base].flags & Flags::NON_UNIFORM;
        self.ir[chain].flags |= non_uniformity;
        self.change(chain, op, &args, &[])
    }

    /// Whether `value` is an `OpBitcast` that only changes the signedness of integers.
    fn changes_sign_only(&self, value: Value) -> bool {
        let ir = &*self.ir;
        if ir.op(value) != Op::Bitcast
            || ir[value].flags.intersects(Flags::RELAXED | Flags::NON_UNIFORM | Flags::DECORATED)
        {
            return false;
        }
        let source = ir.first_arg(value);
        let (from, to) = (ir.type_of(source), ir.type_of(value));
        matches!(to.format, Some(Format::Int(_)))
            && from.format == to.format
            && !ir[source].flags.contains(Flags::RELAXED)
    }

    /// Makes `inst`, which ignores signedness, use integers in place of their casts.
    fn skip_casts(&mut self, inst: Value) -> Option<Rewrite> {
        let position = self.ir.args(inst).iter().position(|&arg| self.changes_sign_only(arg))?;
        if self.ir[inst].flags.contains(Flags::RELAXED) {
            return None;
        }
        self.ir.args_mut(inst)[position] = self.ir.first_arg(self.ir.args(inst)[position]);
        Some(Rewrite::Changed)
    }

    /// The scalar that is in every component of `vector`, if it has been constructed so.
    fn splatted(&self, vector: Value) -> Option<Value> {
        let (&first, others) = self.ir.args(vector).split_first()?;
        let is_splat = match self.ir.op(vector) {
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => others.iter().all(|&other| other == first),
            _ => false,
        };
        (is_splat && self.ir.type_of(vector).is_vector() && self.ir.type_of(first).is_scalar()).then_some(first)
    }

    pub(super) fn simplify_operands(&mut self, inst: Value) -> Option<Rewrite> {
        let ir = &*self.ir;
        match (ir.op(inst), ir.args(inst)) {
            (Op::Bitcast, &[source]) => self.simplify_cast(inst, source),
            (Op::FMul, &[a, b]) if ir.type_of(inst).is_vector() => {
                let (vector, scalar) =
                    self.splatted(b).map(|scalar| (a, scalar)).or_else(|| Some((b, self.splatted(a)?)))?;
                self.change(inst, Op::VectorTimesScalar, &[vector, scalar], &[])
            }
            (Op::Select, &[condition, accept, reject]) => {
                if let Some(holds) = self.known_bits(condition) {
                    return Some(Rewrite::Is(if holds != 0 { accept } else { reject }));
                }
                if let Some(position) = [accept, reject].iter().position(|&arm| ir[arm].class == Class::Undef) {
                    return Some(Rewrite::Is([reject, accept][position]));
                }
                let scalar = self.splatted(condition).filter(|_| ir.traits.has_version_1_4)?;
                self.change(inst, Op::Select, &[scalar, accept, reject], &[])
            }
            (op, _) if ignores_signedness(op) => self.skip_casts(inst),
            _ => None,
        }
    }

    fn simplify_cast(&mut self, cast: Value, source: Value) -> Option<Rewrite> {
        let ir = &*self.ir;
        if ir[source].ty == ir[cast].ty {
            return Some(Rewrite::Is(source));
        }
        let is_number = |value| ir.type_of(value).format.is_some();
        let is_ordinary = !ir[source].flags.intersects(Flags::RELAXED | Flags::DECORATED);
        let inner = ir.first_arg(source);
        if ir.op(source) == Op::Bitcast && is_ordinary && is_number(cast) && is_number(source) && is_number(inner) {
            return self.change(cast, Op::Bitcast, &[inner], &[]);
        }
        None
    }

    /// Turns the `Offset` operand of an image instruction into `ConstOffset`, which more of them allow.
    pub(super) fn make_offset_constant(&mut self, inst: Value) -> Option<Rewrite> {
        let mask = ImageOperands(*self.ir.literals(inst).first()?);
        if !mask.contains(ImageOperands::Offset) {
            return None;
        }
        let before = [
            (ImageOperands::Bias, 1),
            (ImageOperands::Lod, 1),
            (ImageOperands::Grad, 2),
            (ImageOperands::ConstOffset, 1),
        ];
        let skipped: usize = before.iter().filter(|(operand, _)| mask.contains(*operand)).map(|(_, count)| count).sum();
        let offset = *self.ir.args(inst).get(self.ir[inst].args_before_literals() + skipped)?;
        if self.ir[offset].class != Class::Constant || mask.contains(ImageOperands::ConstOffset) {
            return None;
        }
        self.ir.literals_mut(inst)[0] ^= (ImageOperands::Offset | ImageOperands::ConstOffset).0;
        Some(Rewrite::Changed)
    }

    /// Gives `inst` the pointer that its first operand was loaded from. HLSL front ends give an interpolation function
    /// the value of an input, and [legalisation](super::super::pointers) gives a texel pointer the value of an image.
    pub(super) fn restore_pointer(&mut self, inst: Value) -> Option<Rewrite> {
        let value = self.ir.first_arg(inst);
        let Source { pointer, path } = Sources::default().of(self.ir, value)?;
        let chain = chain_to(self.ir, pointer, &path, self.ir[value].ty, inst);
        self.ir.args_mut(inst)[0] = self.visit(chain);
        Some(Rewrite::Changed)
    }

    /// Turns a dynamic extraction or insertion whose index is a constant into a static one.
    pub(super) fn make_index_literal(&mut self, inst: Value) -> Option<Rewrite> {
        let ir = &*self.ir;
        let (&index, others) = ir.args(inst).split_last()?;
        let literal = ir.index_value(index).filter(|&index| index < ir.type_of(ir.first_arg(inst)).count)?;
        let indices = Literals::from_slice(&[literal]);
        match *others {
            [vector] => self.change(inst, Op::CompositeExtract, &[vector], &indices),
            [vector, component] => self.change(inst, Op::CompositeInsert, &[component, vector], &indices),
            _ => None,
        }
    }
}

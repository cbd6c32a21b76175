//! Evaluates `OpSpecConstantOp`. What it does to scalars is defined in [`arithmetic`].

use super::{Composite, Constant, Parts, Patch, Specialization};
use crate::arithmetic::{self, Format};
use crate::grammar::Op;
use crate::{Inst, Type};

/// How many vector components may be computed, beyond one for each word of the module. Later vectors are unknown.
const COMPONENT_ALLOWANCE: usize = 1_000_000;

impl Specialization<'_> {
    pub(super) fn fold(&mut self, inst: Inst<'_>) -> Constant {
        let [first, second] = [4, 5].map(|word| self.value(inst.id(word)));
        match Op(inst.word(3)) {
            Op::CompositeExtract => inst.words_from(5).iter().fold(first, |value, &index| self.part(value, index)),
            Op::CompositeInsert => self.insert(first, second, inst.words_from(6)),
            Op::VectorShuffle => {
                let Some(split) = self.length(self.module.type_of(inst.id(4)).id) else { return Constant::Unknown };
                let selectors = inst.words_from(6);
                self.vector(selectors.len() as u64, |this, position| match selectors[position as usize] {
                    u32::MAX => Constant::Undefined,
                    index if u64::from(index) < split => this.part(first, index),
                    index => this.part(second, index - split as u32),
                })
            }
            Op::Select if self.module.type_of(inst.id(4)).op == Op::TypeBool => {
                select(first, second, self.value(inst.id(6)))
            }
            op => self.componentwise(op, inst),
        }
    }

    fn componentwise(&mut self, op: Op, inst: Inst<'_>) -> Constant {
        let (result, operand) = (self.module.ty(inst.id(1)), self.module.type_of(inst.id(4)));
        let values = [4, 5, 6].map(|word| self.value(inst.id(word)));
        let arity = inst.words_from(4).len().min(values.len());
        if op == Op::Bitcast && result.width != operand.width {
            return self.regroup(values[0], operand, result);
        }
        let apply = |values: [Constant; 3]| match op {
            Op::Select => select(values[0], values[1], values[2]),
            _ => compute(op, operand, result, &values[..arity]).map_or_else(|unknown| unknown, Constant::Scalar),
        };
        match result.op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => apply(values),
            Op::TypeVector | Op::TypeVectorIdEXT => self.length(result.id).map_or(Constant::Unknown, |count| {
                self.vector(count, |this, index| apply(values.map(|value| this.part(value, index))))
            }),
            _ => Constant::Unknown,
        }
    }

    /// `OpBitcast` between types whose components differ in width. The lowest bits go with the first component.
    fn regroup(&mut self, value: Constant, from: &Type, to: &Type) -> Constant {
        if ![from.width, to.width].iter().all(|width| matches!(width, 8 | 16 | 32 | 64)) {
            return Constant::Unknown;
        }
        let component = |this: &Self, index: u32| {
            let start = u64::from(index) * u64::from(to.width);
            let bits = (0..to.width).step_by(8).try_fold(0, |bits, shift| {
                let (bit, width) = (start + u64::from(shift), u64::from(from.width));
                let source = if from.component == from.id { value } else { this.part(value, (bit / width) as u32) };
                Ok(bits | (known(source)? >> (bit % width) & 0xff) << shift)
            });
            bits.map_or_else(|unknown| unknown, Constant::Scalar)
        };
        if to.component == to.id {
            return component(self, 0);
        }
        self.length(to.id).map_or(Constant::Unknown, |count| self.vector(count, component))
    }

    fn vector(&mut self, count: u64, component: impl Fn(&Self, u32) -> Constant) -> Constant {
        let start = self.parts.len();
        if count > (COMPONENT_ALLOWANCE + self.module.words().len()).saturating_sub(start) as u64 {
            return Constant::Unknown;
        }
        for index in 0..count as u32 {
            self.parts.push(component(self, index));
        }
        Constant::Composite(Composite(Parts::Computed { start: start as u32, count: count as u32 }))
    }

    fn insert(&mut self, object: Constant, composite: Constant, indices: &[u32]) -> Constant {
        let descend = |value: &mut Constant, &index| Some(std::mem::replace(value, self.part(*value, index)));
        let holders: Vec<Constant> = indices.iter().scan(composite, descend).collect();
        holders.into_iter().zip(indices).rfold(object, |value, (holder, &index)| self.patch(holder, index, value))
    }

    /// `holder` with `value` at `index`. Only the path to the new patch is copied.
    fn patch(&mut self, holder: Constant, index: u32, value: Constant) -> Constant {
        let (base, old_root) = match holder {
            Constant::Composite(Composite(Parts::Patched { base, root })) => (base, Some(root)),
            _ => {
                self.parts.push(holder);
                (self.parts.len() as u32 - 1, None)
            }
        };
        let (root, mut branches, mut children) = (self.patches.len() as u32, index, [None; 2]);
        for mut patch in self.path(old_root, index).collect::<Vec<_>>() {
            if patch.index == index {
                children = patch.children;
                break;
            }
            patch.children[branches as usize & 1] = Some(self.patches.len() as u32 + 1);
            self.patches.push(patch);
            branches >>= 1;
        }
        self.patches.push(Patch { index, value, children });
        Constant::Composite(Composite(Parts::Patched { base, root }))
    }
}

/// The bits of `value`, or else what an operation on it gives.
fn known(value: Constant) -> Result<u64, Constant> {
    value.bits().ok_or(if value == Constant::Undefined { value } else { Constant::Unknown })
}

fn compute(op: Op, operand: &Type, result: &Type, values: &[Constant]) -> Result<u64, Constant> {
    let mut bits = [0; 3];
    for (bits, &value) in bits.iter_mut().zip(values) {
        *bits = known(value)?;
    }
    let (operand, result) = Format::of(operand).zip(Format::of(result)).ok_or(Constant::Unknown)?;
    // Only a kernel may have the operations in which it differs from a shader.
    arithmetic::evaluate_in_kernel(op, operand, result, &bits[..values.len()]).map_err(|error| match error {
        arithmetic::Error::Undefined(_) => Constant::Undefined,
        arithmetic::Error::Unsupported => Constant::Unknown,
    })
}

fn select(condition: Constant, yes: Constant, no: Constant) -> Constant {
    known(condition).map_or_else(|unknown| unknown, |bits| if bits != 0 { yes } else { no })
}

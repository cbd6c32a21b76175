//! Evaluates `OpSpecConstantOp`. What it does to scalars is defined in [`arithmetic`].

use super::{Composite, Constant, Parts, Patch, Specialization};
use crate::arithmetic::{self, Format};
use crate::grammar::{Op, word};
use crate::{Id, Inst, Type};

/// How many vector components may be computed, beyond one for each word of the module. Later vectors are unknown.
const COMPONENT_ALLOWANCE: usize = 1_000_000;

/// The selector of an `OpVectorShuffle` that leaves its component undefined.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Specialization<'_> {
    /// The value of the `OpSpecConstantOp` `inst`.
    pub(super) fn fold(&mut self, inst: Inst<'_>) -> Constant {
        let op = Op(inst.word(word::SpecConstantOp::OPCODE));
        match (op, inst.words_from(word::SpecConstantOp::OPERANDS)) {
            (Op::CompositeExtract, &[composite, ref indices @ ..]) => {
                indices.iter().fold(self.value(Id(composite)), |value, &index| self.part(value, index))
            }
            (Op::CompositeInsert, &[object, composite, ref indices @ ..]) => {
                self.insert(self.value(Id(object)), self.value(Id(composite)), indices)
            }
            (Op::VectorShuffle, &[first, second, ref selectors @ ..]) => self.shuffle(Id(first), Id(second), selectors),
            (Op::Select, &[condition, yes, no]) if self.module.type_of(Id(condition)).op == Op::TypeBool => {
                select(self.value(Id(condition)), self.value(Id(yes)), self.value(Id(no)))
            }
            _ => self.componentwise(op, inst),
        }
    }

    fn shuffle(&mut self, first: Id, second: Id, selectors: &[u32]) -> Constant {
        let Some(first_length) = self.length(self.module.type_of(first).id) else { return Constant::Unknown };
        let [first, second] = [first, second].map(|vector| self.value(vector));
        self.vector(selectors.len() as u64, |this, position| match selectors[position as usize] {
            UNDEFINED_COMPONENT => Constant::Undefined,
            index if u64::from(index) < first_length => this.part(first, index),
            index => this.part(second, index - first_length as u32),
        })
    }

    /// Applies `op` to scalars, or to each set of matching components of vectors.
    fn componentwise(&mut self, op: Op, inst: Inst<'_>) -> Constant {
        use word::SpecConstantOp::OPERANDS;
        let result = self.module.ty(inst.id(word::RESULT_TYPE));
        let operand = self.module.type_of(inst.id(OPERANDS));
        let values = [0, 1, 2].map(|index| self.value(inst.id(OPERANDS + index)));
        let arity = inst.words_from(OPERANDS).len().min(values.len());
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
                // The result is gathered a byte at a time. `bit` counts from the start of the whole value.
                let bit = start + u64::from(shift);
                let width = u64::from(from.width);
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

    /// A new vector of `count` components, each of which `component` computes from its index.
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

    /// `composite` with `object` at the path `indices`. Each composite along the path is patched, innermost first.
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
        let root = self.patches.len() as u32;
        // The bits of `index` that have not chosen a branch yet.
        let mut branches = index;
        let mut children = [None; 2];
        for mut patch in self.path(old_root, index).collect::<Vec<_>>() {
            if patch.index == index {
                children = patch.children;
                break;
            }
            // The copy leads to the patch that is pushed next.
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

/// The bits of the scalar result of `op`, or else the constant that stands for having none.
fn compute(op: Op, operand: &Type, result: &Type, values: &[Constant]) -> Result<u64, Constant> {
    let mut bits = [0; 3];
    for (bits, &value) in bits.iter_mut().zip(values) {
        *bits = known(value)?;
    }
    let (operand, result) = Format::of(operand).zip(Format::of(result)).ok_or(Constant::Unknown)?;
    // Kernels and shaders differ only in float operations, and only a kernel may specialise those.
    arithmetic::evaluate_in_kernel(op, operand, result, &bits[..values.len()]).map_err(|error| match error {
        arithmetic::Error::Undefined(_) => Constant::Undefined,
        arithmetic::Error::Unsupported => Constant::Unknown,
    })
}

fn select(condition: Constant, yes: Constant, no: Constant) -> Constant {
    known(condition).map_or_else(|unknown| unknown, |bits| if bits != 0 { yes } else { no })
}

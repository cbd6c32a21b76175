//! Inputs. The stage gives a few ids, and the other built-ins are computed from those.

use super::numbers::WORD;
use super::{Lowered, Lowering, Number};
use crate::code::{Source, Value};
use crate::machine::Input;
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionModel, Op, word};

impl<'m> Lowering<'m> {
    /// The words that an `Input` variable starts with.
    pub(super) fn input(&mut self, variable: Inst<'m>) -> Lowered<Vec<Value>> {
        let Some(built_in) = self.module.decorations(variable.id(word::RESULT)).value(Decoration::BuiltIn).map(BuiltIn)
        else {
            return self.unsupported("an input that is not a built-in in a compute shader");
        };
        let ty = self.module.ty(self.module.ty(variable.id(word::RESULT_TYPE)).element);
        let (format, mut numbers) = (self.format(ty.id)?, Vec::new());
        for component in 0..ty.count.min(4) {
            let word = self.built_in(built_in, component)?;
            numbers.push(self.convert(Op::UConvert, word, format));
        }
        Ok(Number::flatten(numbers))
    }

    fn given(&mut self, built_in: BuiltIn, component: u32) -> Number {
        let value = self.code.given(Source::Input(Input::BuiltIn(built_in, component)));
        match built_in {
            _ if self.stage != ExecutionModel::GLCompute => {}
            BuiltIn::LocalInvocationId => self.code.set_bound(value, self.workgroup_size[component as usize] - 1),
            BuiltIn::LocalInvocationIndex => {
                self.code.set_bound(value, self.workgroup_size.iter().product::<u32>() - 1)
            }
            _ => {}
        }
        Number::word(value)
    }

    pub(super) fn built_in(&mut self, built_in: BuiltIn, component: u32) -> Lowered<Number> {
        let axis = component.min(2);
        let subgroup_size = u64::from(self.options.subgroup_size);
        let extent = self.workgroup_size[axis as usize];
        let invocations = self.workgroup_size.iter().product::<u32>();
        Ok(match built_in {
            BuiltIn::LocalInvocationId if extent == 1 => self.integer(WORD, 0),
            BuiltIn::NumWorkgroups
            | BuiltIn::WorkgroupId
            | BuiltIn::LocalInvocationId
            | BuiltIn::LocalInvocationIndex => self.given(built_in, axis),
            BuiltIn::GlobalInvocationId => {
                let group = self.given(BuiltIn::WorkgroupId, axis);
                let local = self.built_in(BuiltIn::LocalInvocationId, axis)?;
                let first = self.apply_constant(Op::IMul, group, extent.into());
                self.apply(Op::IAdd, &[first, local])
            }
            BuiltIn::WorkgroupSize => self.integer(WORD, extent.into()),
            BuiltIn::DeviceIndex => self.integer(WORD, 0),
            BuiltIn::SubgroupSize => self.integer(WORD, subgroup_size),
            BuiltIn::NumSubgroups => self.integer(WORD, u64::from(invocations).div_ceil(subgroup_size)),
            BuiltIn::SubgroupId => {
                let index = self.given(BuiltIn::LocalInvocationIndex, 0);
                self.apply_constant(Op::UDiv, index, subgroup_size)
            }
            BuiltIn::SubgroupLocalInvocationId => self.subgroup_lane(),
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask => self.subgroup_mask(built_in, component),
            _ => return self.unsupported(format_args!("the built-in `{built_in}` in a compute shader")),
        })
    }

    /// The position of each invocation in its subgroup.
    pub(super) fn subgroup_lane(&mut self) -> Number {
        let index = self.given(BuiltIn::LocalInvocationIndex, 0);
        self.apply_constant(Op::UMod, index, self.options.subgroup_size.into())
    }

    /// One word of a mask of the subgroup's invocations.
    pub(super) fn subgroup_mask(&mut self, built_in: BuiltIn, word: u32) -> Number {
        let (zero, lane) = (self.integer(WORD, 0), self.subgroup_lane());
        let next = self.apply_constant(Op::IAdd, lane, 1);
        let size = self.integer(WORD, self.options.subgroup_size.into());
        let bounds = match built_in {
            BuiltIn::SubgroupEqMask => [lane, next],
            BuiltIn::SubgroupGeMask => [lane, size],
            BuiltIn::SubgroupGtMask => [next, size],
            BuiltIn::SubgroupLeMask => [zero, next],
            BuiltIn::SubgroupLtMask => [zero, lane],
            _ => [zero, size],
        };
        let below = bounds.map(|bound| {
            let count = self.apply_constant(Op::ISub, bound, u64::from(word) * 32);
            let ones = self.integer(WORD, u64::MAX);
            let count = self.apply_glsl(Glsl::SMax, &[count, zero]);
            self.apply(Op::BitFieldUExtract, &[ones, zero, count])
        });
        self.apply(Op::BitwiseXor, &below)
    }
}

//! A logical pointer may have a negative index only if that is not a signed constant. Folding makes such constants, as
//! when it unrolls a loop whose guarded `a[i - 1]` starts at `i = 0`. Transforms ignore that rule, and this restores it
//! at the end, with an unsigned constant that is out of bounds too.

use crate::ir::{Function, Ir, Value};
use spirvkit_core::grammar::{Op, StorageClass};

/// Replaces each negative constant among the indices of the logical pointers of a shader's `function`.
pub(crate) fn replace_negative_indices(ir: &mut Ir<'_>, function: &Function) {
    for chain in function.bodies() {
        let Some(first_index) = first_index(ir.op(chain)) else { continue };
        for position in first_index..ir.args(chain).len() {
            if let Some(index) = negative_value(ir, ir.args(chain)[position])
                && ir.type_of(chain).storage != Some(StorageClass::PhysicalStorageBuffer)
            {
                ir.args_mut(chain)[position] = ir.uint_constant(index.max(i32::MIN.into()) as u32);
            }
        }
    }
}

/// Where the indices start among the operands of `op`, if it is an access chain. An `Element` may be negative.
fn first_index(op: Op) -> Option<usize> {
    match op {
        Op::AccessChain | Op::InBoundsAccessChain => Some(1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some(2),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Some(2),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => Some(3),
        _ => None,
    }
}

fn negative_value(ir: &Ir<'_>, value: Value) -> Option<i64> {
    let bits = ir.scalar_bits(value)?;
    let info = ir.type_of(value);
    Some(info.format?.signed_value(bits)).filter(|&number| info.is_signed && number < 0)
}

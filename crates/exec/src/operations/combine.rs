//! The functions of two scalars that atomics and scans apply, one lane after another.

use super::{Function, Kernel, Primitive};
use spirvkit_core::arithmetic::{FloatControls, Format, Operator, evaluate_controlled};
use std::sync::Arc;

/// What one application under float controls counts for against the limit on steps.
const CONTROLLED_STEPS: u64 = 16;

/// A function of two scalars.
#[derive(Clone)]
pub(crate) struct Combine {
    kernel: Arc<dyn Kernel>,
    /// The same function on vectors, if there is one.
    pub(super) primitive: Option<Primitive>,
    /// The formula that replaces the kernel, if the entry point flushes these floats or rounds them towards zero.
    controlled: Option<(FloatControls, Operator, Format)>,
}

impl Combine {
    pub(crate) fn of(function: Function, controls: FloatControls) -> Option<Self> {
        let (operator, format) = function.operator()?;
        let is_controlled = controls.flushes(format) || controls.truncates(format);
        Some(Self {
            kernel: function.kernel()?.into(),
            primitive: Primitive::of(function).filter(|_| !is_controlled).map(|(primitive, _)| primitive),
            controlled: is_controlled.then_some((controls, operator, format)),
        })
    }

    #[inline]
    pub(super) fn apply(&self, a: u64, b: u64) -> u64 {
        match (self.primitive, self.controlled) {
            (Some(Primitive::Add), _) => (a as u32).wrapping_add(b as u32).into(),
            (_, Some((controls, operator, format))) => evaluate_controlled(controls, operator, format, [a, b]),
            _ => self.kernel.apply(&[a, b, 0, 0]),
        }
    }

    /// The steps that applying it in so many `lanes` takes, beyond those of a plain function.
    pub(super) fn extra_steps(&self, lanes: usize) -> u64 {
        if self.controlled.is_some() { CONTROLLED_STEPS * lanes as u64 } else { 0 }
    }
}

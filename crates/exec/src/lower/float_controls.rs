//! Applies the entry point's rounding and denormal modes, whose formulas are in [`spirvkit_core::arithmetic`].

use super::{Lowering, Number};
use crate::operations::Function;
use spirvkit_core::arithmetic::{FloatControls, Format};
use spirvkit_core::grammar::FPRoundingMode;

impl Lowering<'_> {
    /// Applies `function` under the entry point's float controls.
    pub(super) fn call_with_controls(&mut self, function: Function, operands: &[Number], result: Format) -> Number {
        match function.operator().filter(|_| self.float_controls != FloatControls::default()) {
            Some((operator, _)) => {
                self.without_controls(|this, controls| controls.apply(this, operator, operands, result))
            }
            None => self.call(function, operands, result),
        }
    }

    /// `OpFConvert` with a rounding mode of its own.
    pub(super) fn convert_as_decorated(&mut self, mode: FPRoundingMode, number: Number, to: Format) -> Number {
        self.without_controls(|this, controls| controls.convert(this, mode, number, to))
    }

    /// Runs `job`, whose own operations round to the nearest and keep denormals, with the controls that it stands in for.
    fn without_controls(&mut self, job: impl FnOnce(&mut Self, FloatControls) -> Number) -> Number {
        let controls = std::mem::take(&mut self.float_controls);
        let result = job(self, controls);
        self.float_controls = controls;
        result
    }
}

//! What only fragments have: helper invocations, derivatives and interpolation.

use super::numbers::{FLOAT, word_count};
use super::{Lowered, Lowering, Number};
use crate::Slot;
use crate::code::{Effect, Exit, Kind, Source, Value};
use crate::interface::{Part, SAMPLE_POSITIONS};
use crate::machine::Input;
use crate::operations::Derivative;
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{BuiltIn, ExtSet, Op, word};

impl<'m> Lowering<'m> {
    pub(super) fn fragment(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let op = inst.op();
        match (op, self.helper) {
            (Op::DemoteToHelperInvocation, Some(helper)) => {
                let yes = self.code.constant(1);
                self.code.add(Kind::Write(helper, 0), &[yes], 0);
            }
            (Op::IsHelperInvocationEXT, _) => {
                let is_helper = self.is_helper();
                self.define(vec![is_helper])?;
            }
            // The caller keeps the fragments of one pixel in separate batches, so the section needs no code.
            (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT, _) => {
                self.needs.interface.has_interlock = true;
                self.varyings.is_interlocked = op == Op::BeginInvocationInterlockEXT;
            }
            _ if (Op::DPdx..=Op::FwidthCoarse).contains(&op) => {
                let numbers = self.numbers(inst.id(word::DPdx::P))?;
                let results =
                    numbers.into_iter().map(|it| self.quad_difference(op, it)).collect::<Lowered<Vec<_>>>()?;
                self.define_numbers(results)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives a fragment shader the local that says whether an invocation is a helper.
    pub(super) fn begin_fragment(&mut self) {
        let helper = self.code.local(1);
        let given = self.code.given(Source::Input(Input::IsHelper));
        self.code.add(Kind::Write(helper, 0), &[given], 0);
        (self.helper, self.has_quads) = (Some(helper), true);
    }

    pub(super) fn is_helper(&mut self) -> Value {
        match self.helper.filter(|_| !self.is_past_helpers) {
            Some(helper) => self.code.add(Kind::Read(helper, 0), &[], 1)[0],
            None => self.code.constant(0),
        }
    }

    /// Whether helper invocations may reach what is being lowered.
    pub(super) fn has_helpers(&self) -> bool {
        self.helper.is_some() && !self.is_past_helpers
    }

    /// Lowers `job` in a branch that helper invocations pass by. No later instruction may use its values.
    pub(super) fn unless_helper(&mut self, job: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        if !self.has_helpers() {
            return job(self);
        }
        let is_helper = self.is_helper();
        let body = self.code.label();
        let after = self.code.label();
        self.code.exit(Exit::Branch(is_helper, [after, body]));
        self.code.place(body);
        self.is_past_helpers = true;
        job(self)?;
        self.is_past_helpers = false;
        self.code.exit(Exit::Jump(after));
        self.code.place(after);
        Ok(())
    }

    /// Whether `inst` has an effect that a helper must not have, other than that of a plain write.
    pub(super) fn is_barred_to_helpers(&self, inst: Inst<'m>) -> bool {
        let changes_memory = inst.op().is_atomic() && inst.op() != Op::AtomicLoad;
        self.has_helpers() && (changes_memory || self.module.ext_set_of(inst) == Some(ExtSet::DebugPrintf))
    }

    /// Lowers an instruction that is barred to helpers. In a helper its result is zero: were it undefined, the branch
    /// that usually follows would be reported.
    pub(super) fn instruction_unless_helper(&mut self, inst: Inst<'m>) -> Lowered {
        let count = inst.result_type().map_or(Ok(0), |ty| self.words_of_type(ty))? as u32;
        if count == 0 {
            return self.unless_helper(|this| this.instruction(inst));
        }
        let result = self.local_for(inst.id(word::RESULT), count as usize);
        let zero = self.code.constant(0);
        (0..count).for_each(|word| _ = self.code.add(Kind::Write(result, word), &[zero], 0));
        self.unless_helper(|this| {
            this.instruction(inst).and_then(|()| this.send(inst.id(word::RESULT), inst.id(word::RESULT)))
        })?;
        let words = (0..count).map(|word| self.code.add(Kind::Read(result, word), &[], 1)[0]).collect();
        self.define(words)
    }

    /// The derivative of a 32-bit float along x or y.
    pub(super) fn derivative(&mut self, number: Number, axis: usize, is_coarse: bool) -> Lowered<Number> {
        if !self.has_quads {
            return self.unsupported("derivatives in a compute shader without `DerivativeGroupLinearKHR`");
        }
        self.needs.uses_subgroups = true;
        Ok(Number::new(FLOAT, &self.operation(Derivative { axis, is_coarse }, Effect::Reads, &[number.low()], 1)))
    }

    /// The result of a derivative instruction. One that is neither `Coarse` nor `Fine` gives the fine derivative.
    fn quad_difference(&mut self, op: Op, number: Number) -> Lowered<Number> {
        let float = self.convert(Op::FConvert, number, FLOAT);
        let is_coarse = op >= Op::DPdxCoarse;
        let (x, y) = (self.derivative(float, 0, is_coarse)?, self.derivative(float, 1, is_coarse)?);
        let result = match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => x,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => y,
            _ => {
                let magnitudes = [x, y].map(|it| self.apply_glsl(Glsl::FAbs, &[it]));
                self.apply(Op::FAdd, &magnitudes)
            }
        };
        Ok(self.convert(Op::FConvert, result, number.format))
    }

    /// An input at another place in its pixel.
    pub(super) fn interpolate(&mut self, inst: Inst<'m>, op: Glsl) -> Lowered<Vec<Number>> {
        const INTERPOLANT: usize = word::ExtInst::OPERANDS;
        const OFFSET_OR_SAMPLE: usize = INTERPOLANT + 1;
        let pointer = self.pointer(inst.id(INTERPOLANT))?;
        let format = self.format(inst.id(word::RESULT_TYPE))?;
        let offset = match op {
            Glsl::InterpolateAtOffset => self.numbers(inst.id(OFFSET_OR_SAMPLE))?,
            Glsl::InterpolateAtSample => {
                self.index(inst.id(OFFSET_OR_SAMPLE)).map(|sample| self.sample_offset(sample))?
            }
            _ => Vec::new(),
        };
        let offset: Vec<_> = offset.into_iter().map(|it| self.convert(Op::FConvert, it, format)).collect();
        let mut read = |part| -> Lowered<Vec<Number>> {
            let copy = self.part_of_input(&pointer, part)?;
            Ok(self
                .load(&copy, inst.id(word::RESULT_TYPE))?
                .chunks(word_count(format))
                .map(|it| Number::new(format, it))
                .collect())
        };
        if op == Glsl::InterpolateAtCentroid {
            return read(Part::Centroid);
        }
        let parts = [Part::Centre, Part::Slope(0), Part::Slope(1), Part::Perspective(0), Part::Perspective(1)];
        let parts = parts.into_iter().map(read).collect::<Lowered<Vec<_>>>()?;
        Ok(self.componentwise(&parts, |this, parts| {
            let centre = parts[0];
            let slopes = &parts[1..3];
            let perspective = &parts[3..];
            let (change, stretch) = (this.dot(slopes, &offset), this.dot(perspective, &offset));
            let one = this.float(format, 1.0);
            let divisor = this.apply(Op::FAdd, &[one, stretch]);
            let change = this.apply(Op::FDiv, &[change, divisor]);
            this.apply(Op::FAdd, &[centre, change])
        }))
    }

    /// How far a sample is from the centre of its pixel, along x and y.
    fn sample_offset(&mut self, sample: Number) -> Vec<Number> {
        let count = self.input_word(Slot::BuiltInInput(BuiltIn::SampleId), 0, Part::SampleCount, false);
        let has_four = self.compare_constant(Op::IEqual, Number::word(count), SAMPLE_POSITIONS.len() as u64);
        let along = |axis: usize| {
            let mut offset = self.float(FLOAT, 0.0);
            for (position, index) in SAMPLE_POSITIONS.iter().zip(0..) {
                let is_this = self.compare_constant(Op::IEqual, sample, index);
                let is_this = self.apply(Op::LogicalAnd, &[is_this, has_four]);
                let own = self.float(FLOAT, f64::from(position[axis]) - 0.5);
                offset = self.select(is_this, own, offset);
            }
            offset
        };
        [0, 1].map(along).into()
    }
}

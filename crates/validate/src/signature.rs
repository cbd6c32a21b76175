//! Rules that are only about the types of operands, written as rows: what each operand needs, in order.

use crate::prelude::*;

/// What one operand's type must be. Words are counted as in the specification, so the result type is word 1.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Need {
    /// Anything; also for an operand that is not a value.
    Any,
    /// A type that matches the pattern.
    Is(TypePattern),
    /// The type at this word.
    Same(usize),
    /// The component type of the type at this word.
    ComponentOf(usize),
    /// The column or element type of the type at this word.
    ElementOf(usize),
    /// A match for the pattern with the component type of the type at this word.
    SameComponent(TypePattern, usize),
    /// A match for the pattern with as many components as the type at this word.
    SameCount(TypePattern, usize),
    /// A match for the pattern with as many components, each as wide, as the type at this word.
    SameSize(TypePattern, usize),
    /// A type that this opcode declares.
    Declared(Op),
    /// What the text describes and the function tests, given the instruction and the word.
    Where(&'static str, fn(&Context, Inst, usize) -> bool),
}

/// The result type.
pub(crate) const AS_RESULT: Need = Same(RESULT_TYPE);

/// How clocks and device addresses are passed.
pub(crate) const UNSIGNED_64_BITS: Need =
    Where("a 64-bit unsigned integer or a vector of two 32-bit ones", |cx, inst, word| {
        [UINT.bits(64), UINT32.vector_of(2)].iter().any(|&pattern| cx.type_at(inst, word).is(pattern))
    });

/// What `inst` computes: its opcode, or the one that an `OpSpecConstantOp` names.
#[inline]
pub(crate) fn operation(inst: Inst) -> Op {
    if inst.op() == Op::SpecConstantOp { Op(inst.word(word::SpecConstantOp::OPCODE)) } else { inst.op() }
}

/// The word of the first operand of that [`operation`], which has a result.
#[inline]
pub(crate) fn first_operand(inst: Inst) -> usize {
    if inst.op() == Op::SpecConstantOp { word::SpecConstantOp::OPCODE + 1 } else { FIRST_OPERAND }
}

impl Context<'_> {
    /// Checks the result type against `result`, and the operands from word `first` on against `operands`.
    /// Operands that are absent, being optional, pass.
    #[inline(always)]
    pub(crate) fn signature(
        &self,
        rule: &'static Rule,
        inst: Inst,
        result: Need,
        first: usize,
        operands: &[Need],
    ) -> Check {
        self.need(rule, inst, RESULT_TYPE, result)?;
        // The first two operands are unrolled, so that after inlining each `Need` is a constant and its match folds
        // away.
        let present = inst.word_count().saturating_sub(first).min(operands.len());
        if let [need, ..] = *operands
            && present > 0
        {
            self.need(rule, inst, first, need)?;
        }
        if let [_, need, ..] = *operands
            && present > 1
        {
            self.need(rule, inst, first + 1, need)?;
        }
        for (word, &need) in (first + 2..).zip(operands.get(2..present).unwrap_or_default()) {
            self.need(rule, inst, word, need)?;
        }
        Ok(())
    }

    /// Checks the result type, if `inst` has one, and then each operand that is present, against `row`.
    /// Unlike [`signature`](Self::signature), this is compiled once, which suits long tables of rare instructions.
    #[inline(never)]
    pub(crate) fn row(&self, rule: &'static Rule, inst: Inst, row: &[Need]) -> Check {
        let (result, first) = match inst.result_type() {
            Some(_) => {
                (Some(RESULT_TYPE), if inst.op().is_extended() { word::ExtInst::OPERANDS } else { first_operand(inst) })
            }
            None => (None, 1),
        };
        let words = result.into_iter().chain(first..inst.word_count());
        words.zip(row).try_for_each(|(word, &need)| self.need(rule, inst, word, need).map(drop))
    }

    /// Checks the type at one word, and returns it.
    #[inline(always)]
    pub(crate) fn need(&self, rule: &'static Rule, inst: Inst, word: usize, need: Need) -> Check<&Type> {
        let ty = self.type_at(inst, word);
        let met = match need {
            Any => true,
            Is(pattern) => ty.is(pattern),
            Same(other) => ty == self.type_at(inst, other),
            ComponentOf(other) => ty.id == self.type_at(inst, other).component,
            ElementOf(other) => ty.id == self.type_at(inst, other).element,
            SameComponent(pattern, other) => ty.is(pattern) && ty.component == self.type_at(inst, other).component,
            SameCount(pattern, other) => ty.is(pattern) && ty.count == self.type_at(inst, other).count,
            SameSize(pattern, other) => {
                let other = self.type_at(inst, other);
                ty.is(pattern) && (ty.count, ty.width) == (other.count, other.width)
            }
            Declared(op) => ty.op == op,
            Where(_, holds) => holds(self, inst, word),
        };
        if met { Ok(ty) } else { Err(self.unmet(rule, inst, word, need)) }
    }

    /// Checks the type at one word against a pattern, and returns it.
    #[inline(always)]
    pub(crate) fn expect(&self, rule: &'static Rule, inst: Inst, word: usize, pattern: TypePattern) -> Check<&Type> {
        self.need(rule, inst, word, Is(pattern))
    }

    /// Checks that the type at one word is a pointer into one of `classes`, and returns it.
    pub(crate) fn pointer_into(
        &self,
        rule: &'static Rule,
        inst: Inst,
        word: usize,
        classes: &[StorageClass],
    ) -> Check<&Type> {
        let ty = self.type_at(inst, word);
        if ty.storage.is_some_and(|storage| classes.contains(&storage)) {
            return Ok(ty);
        }
        Err(self.wrong_type(rule, inst, word, format_args!("a pointer into {}", one_of(classes))))
    }

    /// Checks that the operand at `word` is a constant, specialisable or not.
    #[inline]
    pub(crate) fn constant(&self, rule: &'static Rule, inst: Inst, word: usize) -> Check {
        let id = inst.id(word);
        let op = self.op_of(inst.id(word));
        ensure!(
            op.is_constant(),
            rule,
            inst.at(word),
            "`{}` of `{}` must be a constant, but {id} is an `{op}`",
            self.operand_name(inst, word),
            inst.op()
        );
        Ok(())
    }

    /// The result type for word 1 of an instruction that has one, and otherwise the type of the value at `word`.
    #[inline(always)]
    pub(crate) fn type_at(&self, inst: Inst, word: usize) -> &Type {
        let id = inst.id(word);
        Some(self.ty(id)).filter(|ty| word == RESULT_TYPE && ty.op != Op::Nop).unwrap_or_else(|| self.type_of(id))
    }

    #[cold]
    #[inline(never)]
    fn unmet(&self, rule: &'static Rule, inst: Inst, word: usize, need: Need) -> Fault {
        let like = |other| format!("`{}`, which is {}", self.operand_name(inst, other), self.type_at(inst, other));
        let needed = match need {
            Any => String::new(),
            Is(pattern) => pattern.to_string(),
            Same(other) => format!("of the same type as {}", like(other)),
            ComponentOf(other) => format!("of the component type of {}", like(other)),
            ElementOf(other) => format!("of the column or element type of {}", like(other)),
            SameComponent(pattern, other) => format!("{pattern} with the component type of {}", like(other)),
            SameCount(pattern, other) => format!("{pattern} with as many components as {}", like(other)),
            SameSize(pattern, other) => format!("{pattern} with the component count and width of {}", like(other)),
            Declared(op) => format!("of an `{op}` type"),
            Where(description, _) => description.to_owned(),
        };
        self.wrong_type(rule, inst, word, needed)
    }

    /// The fault "`Lod` of `OpImageFetch` must be `needed`, but %5 is a 32-bit float".
    #[cold]
    #[inline(never)]
    pub(crate) fn wrong_type(
        &self,
        rule: &'static Rule,
        inst: Inst,
        word: usize,
        needed: impl std::fmt::Display,
    ) -> Fault {
        let operand = self.operand_name(inst, word);
        let name = self.name_of(inst);
        let id = inst.id(word);
        let found = if self.op_of(id).is_type() { self.ty(id) } else { self.type_of(id) };
        // The description of an aggregate ends with its id, which would only repeat `id` if the operand is that type.
        let found = found.to_string();
        let found = found.trim_end_matches(&format!(" ({id})"));
        fault!(rule, inst.at(word), "`{operand}` of `{name}` must be {needed}, but {id} is {found}")
    }
}

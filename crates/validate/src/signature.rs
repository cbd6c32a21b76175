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
    /// A match for the pattern with as many components as the type at this word.
    SameCount(TypePattern, usize),
    /// A match for the pattern with as many components, each as wide, as the type at this word.
    SameSize(TypePattern, usize),
    /// A type that this opcode declares.
    Declared(Op),
}

/// The result type.
pub(crate) const AS_RESULT: Need = Same(1);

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
        self.need(rule, inst, 1, result)?;
        for (word, &need) in (first..inst.word_count()).zip(operands) {
            self.need(rule, inst, word, need)?;
        }
        Ok(())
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
            SameCount(pattern, other) => ty.is(pattern) && ty.count == self.type_at(inst, other).count,
            SameSize(pattern, other) => {
                let other = self.type_at(inst, other);
                ty.is(pattern) && (ty.count, ty.width) == (other.count, other.width)
            }
            Declared(op) => ty.op == op,
        };
        if met { Ok(ty) } else { Err(self.unmet(rule, inst, word, need)) }
    }

    /// Checks the type at one word against a pattern, and returns it.
    #[inline(always)]
    pub(crate) fn expect(&self, rule: &'static Rule, inst: Inst, word: usize, pattern: TypePattern) -> Check<&Type> {
        self.need(rule, inst, word, Is(pattern))
    }

    /// The result type for word 1 of an instruction that has one, and otherwise the type of the value at `word`.
    #[inline(always)]
    pub(crate) fn type_at(&self, inst: Inst, word: usize) -> &Type {
        let id = inst.id(word);
        if word == 1 && inst.result_type().is_some() { self.ty(id) } else { self.type_of(id) }
    }

    #[cold]
    #[inline(never)]
    fn unmet(&self, rule: &'static Rule, inst: Inst, word: usize, need: Need) -> Fault {
        let like = |other| format!("`{}` ({})", self.operand_name(inst, other), self.type_at(inst, other));
        let needed = match need {
            Any => String::new(),
            Is(pattern) => pattern.to_string(),
            Same(other) => format!("of the same type as {}", like(other)),
            ComponentOf(other) => format!("of the component type of {}", like(other)),
            SameCount(pattern, other) => format!("{pattern} with as many components as {}", like(other)),
            SameSize(pattern, other) => format!("{pattern} with the component count and width of {}", like(other)),
            Declared(op) => format!("of an `{op}` type"),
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
        let (operand, name, id) = (self.operand_name(inst, word), self.name_of(inst), inst.id(word));
        let found = if self.op_of(id).is_type() { self.ty(id) } else { self.type_of(id) };
        fault!(rule, inst.at(word), "`{operand}` of `{name}` must be {needed}, but {id} is {found}")
    }

    /// The name of an instruction, or of the extended instruction that it calls.
    #[cold]
    pub(crate) fn name_of(&self, inst: Inst) -> &'static str {
        let extended = self.ext_set_of(inst).and_then(|set| Table::of_set(set).by_value(inst.word(4)));
        extended.or(inst.op().entry()).map_or("?", Entry::name)
    }

    /// The specification's name for the operand at `word`. A parameter without one takes its enumerant's.
    #[cold]
    pub(crate) fn operand_name(&self, inst: Inst, word: usize) -> &'static str {
        let mut owners = Vec::new();
        for operand in self.operands(inst) {
            let owner = owners.pop().filter(|_| operand.spec.name() == operand.spec.kind.name());
            if operand.word == word {
                return owner.unwrap_or(operand.spec.name().trim_end_matches(" 0"));
            }
            if matches!(operand.spec.kind.category(), Category::ValueEnum | Category::BitEnum) {
                operand.for_each_entry(|id| {
                    _ = owners.splice(0..0, id.entry().operands().iter().map(|_| id.entry().name()))
                });
            }
        }
        "operand"
    }
}

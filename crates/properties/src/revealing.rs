//! Spells out what a module says indirectly, so that the validator judges it.
//!
//! The validator does not judge a specialisation constant's default, or all that a decoration group applies. A pass that
//! resolves those can therefore turn a valid module into an invalid one without being wrong. This rewrite shares no
//! code with the passes, so it can tell that case from a fault of theirs.

use spirvkit::grammar::{Decoration, Op, word};
use spirvkit::specialization::Specialization;
use spirvkit::{Id, Inst, Module, Scalar};

/// `module` with a decoration for each target of a group, and with plain constants for the defaults.
pub(crate) fn revealed(module: &Module<'_>) -> Module<'static> {
    with_defaults_frozen(&without_groups(module))
}

fn without_groups(module: &Module<'_>) -> Module<'static> {
    let is_group = |id| module.op_of(id) == Op::DecorationGroup;
    let stated_on = |group| module.instructions().filter(move |it| it.op().is_decoration() && is_stated_on(*it, group));
    rewritten(module, |inst, out| match inst.op() {
        Op::GroupDecorate => {
            for target in inst.ids_from(word::GroupDecorate::TARGETS) {
                stated_on(inst.id(word::GroupDecorate::DECORATION_GROUP))
                    .for_each(|it| put(out, it.op(), &[&[target.0], it.words_from(word::Decorate::DECORATION)]));
            }
        }
        Op::GroupMemberDecorate => {
            for target_and_member in inst.words_from(word::GroupMemberDecorate::TARGETS).chunks(2) {
                stated_on(inst.id(word::GroupMemberDecorate::DECORATION_GROUP)).for_each(|it| {
                    put(out, Op::MemberDecorate, &[target_and_member, it.words_from(word::Decorate::DECORATION)])
                });
            }
        }
        op if op.is_decoration() && is_group(inst.id(word::Decorate::TARGET)) => {}
        _ => out.extend_from_slice(inst.words()),
    })
}

fn is_stated_on(decoration: Inst<'_>, group: Id) -> bool {
    !matches!(decoration.op(), Op::GroupDecorate | Op::GroupMemberDecorate)
        && decoration.id(word::Decorate::TARGET) == group
}

fn with_defaults_frozen(module: &Module<'_>) -> Module<'static> {
    let defaults = Specialization::defaults(module);
    let mut stays_special = module.id_map::<bool>();
    rewritten(module, |inst, out| {
        let (result_type, result) = (inst.id(word::RESULT_TYPE), inst.id(word::RESULT));
        let (type_and_result, value) = (&[result_type.0, result.0], defaults.value(result).bits());
        let ty = module.ty(result_type);
        match (inst.op(), value) {
            (Op::Decorate, _) if Decoration(inst.word(word::Decorate::DECORATION)) == Decoration::SpecId => {}
            (Op::SpecConstant, _) => put(out, Op::Constant, &[inst.words_from(word::AFTER_OPCODE)]),
            (op, Some(bits)) if op.is_spec_constant() && ty.op == Op::TypeBool => {
                put(out, if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, &[type_and_result]);
            }
            (Op::SpecConstantOp, Some(bits)) => {
                let unused = if ty.scalar == Scalar::Signed { 64 - ty.width.clamp(1, 64) } else { 0 };
                let extended = (bits << unused).cast_signed() >> unused;
                let literal = [extended as u32, (extended >> 32) as u32];
                put(out, Op::Constant, &[type_and_result, &literal[..if ty.width > 32 { 2 } else { 1 }]]);
            }
            (Op::SpecConstantComposite, _)
                if !inst.ids_from(word::SpecConstantComposite::CONSTITUENTS).any(|part| stays_special[part]) =>
            {
                put(out, Op::ConstantComposite, &[inst.words_from(word::AFTER_OPCODE)]);
            }
            (op, _) => {
                if op.is_spec_constant() {
                    stays_special[result] = true;
                }
                out.extend_from_slice(inst.words());
            }
        }
    })
}

fn rewritten(module: &Module<'_>, mut rewrite: impl FnMut(Inst<'_>, &mut Vec<u32>)) -> Module<'static> {
    let mut words = module.header().words().to_vec();
    module.instructions().for_each(|inst| rewrite(inst, &mut words));
    Module::from_words_lenient(words).expect("the header is that of a module")
}

fn put(out: &mut Vec<u32>, op: Op, operands: &[&[u32]]) {
    let operands = operands.concat();
    out.push(word::first(op, operands.len() + 1));
    out.extend(operands);
}

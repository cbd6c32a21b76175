//! Validates a module again with its specialisation constants frozen, as a driver sees it.
//!
//! The rules leave alone whatever a specialisation constant decides, such as a length, an offset or the size of a
//! workgroup. A copy of the module in which they are plain constants brings all those rules to bear. Its errors are
//! then mapped back to the instructions of the original.

use crate::{Options, engine};
use spirvkit_core::grammar::word::{self, RESULT_TYPE};
use spirvkit_core::grammar::{Decoration, Op};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostics, Header, Id, IdMap, Inst, Module, Place, Scalar, Severity};

/// `found`, which are the diagnostics of the module as it stands, after the errors that its specialisation adds.
pub(crate) fn revalidated(found: Diagnostics, constants: &Specialization<'_>, options: &Options) -> Diagnostics {
    let module = constants.module();
    if found.has_errors() || module.spec_ids().all(|(_, id)| constants.value(id) == constants.declared_value(id)) {
        return found;
    }
    let Frozen { words, origins, .. } = Frozen::of(constants);
    let Ok(frozen) = Module::from_words(words) else { return found };
    let mut added = engine::run(&frozen, options);
    added.list.retain(|diagnostic| diagnostic.severity == Severity::Error);
    let restore = |place: &mut Place| {
        let original = module.inst(origins.get(place.instruction as usize).copied().unwrap_or(u32::MAX));
        let is_unchanged = original.op() == frozen.inst(place.instruction).op();
        *place = Place { word: place.word.filter(|_| is_unchanged), ..original.into() };
    };
    for diagnostic in &mut added.list {
        diagnostic
            .place
            .iter_mut()
            .chain(diagnostic.related.iter_mut().map(|related| &mut related.place))
            .for_each(restore);
        diagnostic.message += ", after specialisation";
    }
    added.list.extend(found.list);
    Diagnostics { omitted: added.omitted.max(found.omitted), ..added }
}

/// A copy of a module, with a plain constant for each specialisation constant that can be evaluated.
struct Frozen {
    words: Vec<u32>,
    /// For each of its instructions, the position of the one that it came from.
    origins: Vec<u32>,
    /// The specialisation constants that are left.
    is_open: IdMap<bool>,
}

impl Frozen {
    fn of(constants: &Specialization<'_>) -> Self {
        let module = constants.module();
        let mut frozen =
            Self { words: module.words()[..Header::WORDS].to_vec(), origins: Vec::new(), is_open: module.id_map() };
        for inst in module.instructions() {
            if inst.op() == Op::Decorate && Decoration(inst.word(word::Decorate::DECORATION)) == Decoration::SpecId {
                continue;
            }
            frozen.origins.push(inst.index());
            if !inst.op().is_spec_constant() || !frozen.freeze(constants, inst) {
                frozen.words.extend_from_slice(inst.words());
            }
        }
        frozen
    }

    /// Writes the plain form of the specialisation constant `inst`, and says whether it has one.
    fn freeze(&mut self, constants: &Specialization<'_>, inst: Inst) -> bool {
        let (type_id, id) = (inst.id(RESULT_TYPE), inst.id(word::RESULT));
        let ty = constants.module().ty(type_id);
        let has_plain_parts =
            inst.ids_from(word::SpecConstantComposite::CONSTITUENTS).all(|part: Id| !self.is_open[part]);
        let mut write = |op: Op, operands: &[u32]| {
            self.words.extend([word::first(op, word::FIRST_OPERAND + operands.len()), type_id.0, id.0]);
            self.words.extend_from_slice(operands);
        };
        match (inst.op(), ty.op, constants.bits(id)) {
            (Op::SpecConstantComposite, ..) if has_plain_parts => {
                write(Op::ConstantComposite, inst.words_from(word::SpecConstantComposite::CONSTITUENTS))
            }
            (_, Op::TypeBool, Some(bits)) => write(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, &[]),
            (_, Op::TypeInt | Op::TypeFloat, Some(bits)) => {
                // A narrow signed literal fills its word with its sign.
                let unused = if ty.scalar == Scalar::Signed { 64 - ty.width.clamp(1, 64) } else { 0 };
                let bits = ((bits << unused) as i64 >> unused) as u64;
                write(Op::Constant, &[bits as u32, (bits >> 32) as u32][..if ty.width > 32 { 2 } else { 1 }]);
            }
            _ => self.is_open[id] = true,
        }
        !self.is_open[id]
    }
}

//! Sets, freezes and folds specialisation constants.

use super::keys;
use hashbrown::HashMap;
use spirvkit_build::Emit;
use spirvkit_core::grammar::{Decoration, ExecutionMode, Op, word};
use spirvkit_core::specialization::{Assignment, Constant, SpecValue, SpecValues, Specialization};
use spirvkit_core::{Id, Module, Scalar, Section, Type};
use spirvkit_graph::{Error, Graph, Node, NodeDecoration, NodeKey};
use std::collections::BTreeMap;

/// How deep a folded composite may nest, and how many parts may be spelled out beyond one for each word of the
/// declarations. A larger value stays an `OpSpecConstantOp`.
const MOST_LEVELS: u32 = 16;
const PART_ALLOWANCE: usize = 100_000;

/// Whether `module` has anything to freeze or to fold.
pub(crate) fn is_specialisable(module: &Module<'_>) -> bool {
    let mut used = module.entries_used().iter().map(|id| id.entry());
    used.any(|entry| entry.table() == Op::table() && Op(entry.value()).is_spec_constant())
        || module.mentions(Decoration::table(), Decoration::SpecId.0)
}

/// Gives specialisation constants new defaults. Values for ids that the module does not have are ignored, as Vulkan
/// ignores them, so that stages can share one list.
///
/// # Errors
///
/// If a value does not fit its constant's type.
pub fn set_spec_defaults(graph: &mut Graph, values: &SpecValues) -> Result<(), Error> {
    let module = Module::from_words(graph.words_through(Section::Globals))?;
    for (id, bits) in values.known_to(&module).resolve(&module).map_err(|error| Error::Value(Box::new(error)))? {
        let ty = module.type_of(id);
        let (op, literal) = match (ty.op, bits) {
            (Op::TypeBool, 0) => (Op::SpecConstantFalse, Vec::new()),
            (Op::TypeBool, _) => (Op::SpecConstantTrue, Vec::new()),
            _ => (Op::SpecConstant, literal(ty, bits)),
        };
        graph.set_words(graph.def(id).key(), op, &[&[ty.id.0, id.0], &literal[..]].concat())?;
    }
    Ok(())
}

/// As [`set_spec_defaults`], with each value as the words of a `VkSpecializationInfo`, by `SpecId`. Bits past a
/// constant's width are ignored, and so is a value with too few words or too many.
pub fn set_spec_default_words(graph: &mut Graph, words: &BTreeMap<u32, Vec<u32>>) -> Result<(), Error> {
    let module = Module::from_words(graph.words_through(Section::Globals))?;
    let assignment = |(id, constant)| {
        let (ty, words) = (module.type_of(constant), words.get(&id)?);
        let value = match (ty.op, &words[..], ty.width) {
            (Op::TypeBool, _, _) => SpecValue::Bool(words.iter().any(|&word| word != 0)),
            (_, &[word], 1..=32) => SpecValue::Bits((word & u32::MAX >> (32 - ty.width)).into()),
            (_, &[low, high], 64) => SpecValue::Bits(u64::from(high) << 32 | u64::from(low)),
            _ => return None,
        };
        Some(Assignment(id, value))
    };
    set_spec_defaults(graph, &module.spec_ids().filter_map(assignment).collect())
}

/// Makes each scalar specialisation constant a constant with its default value.
/// [`fold_spec_constants`] then does the same for those that are computed from them.
pub fn freeze_spec_constants(graph: &mut Graph) -> Result<(), Error> {
    let frozen = |node: Node<'_>| match node.op() {
        Op::SpecConstant => Some((node.key(), Op::Constant)),
        Op::SpecConstantTrue => Some((node.key(), Op::ConstantTrue)),
        Op::SpecConstantFalse => Some((node.key(), Op::ConstantFalse)),
        Op::SpecConstantDataKHR => Some((node.key(), Op::ConstantDataKHR)),
        Op::SpecConstantStringAMDX => Some((node.key(), Op::ConstantStringAMDX)),
        _ => None,
    };
    let changes: Vec<(NodeKey, Op)> = graph.section(Section::Globals).filter_map(frozen).collect();
    changes.into_iter().try_for_each(|(key, op)| graph.set_op(key, op))?;
    let decorations = graph.section(Section::Annotations).filter_map(NodeDecoration::stated_by);
    graph.remove_all(keys(decorations.filter(|found| found.kind == Decoration::SpecId).map(|found| found.node)))
}

/// Replaces each `OpSpecConstantOp` and specialisation composite whose operands are plain constants with its value.
/// One that has no defined value, such as a division by zero, or that only a device can evaluate, stays. So
/// does arithmetic that a decoration or an execution mode makes round, flush or saturate in another way than usual.
pub fn fold_spec_constants(graph: &mut Graph) -> Result<(), Error> {
    if !graph.section(Section::Globals).any(|node| node.op().is_spec_constant()) {
        return Ok(());
    }
    let module = Module::from_words(graph.words_through(Section::Globals))?;
    let values = Specialization::defaults(&module);
    let parts_left = PART_ALLOWANCE + module.words().len();
    let mut folder = Folder { values, parts_left, earlier: HashMap::new() };
    let has_float_controls = graph.section(Section::Modes).any(changes_float_results);
    for key in keys(graph.section(Section::Globals).filter(|node| node.op().is_constant_or_undef())) {
        let node = graph.node(key);
        // Only the first input of the subtree is a result type.
        let operands = || node.subtree().flat_map(Node::inputs).skip(1).map(|input| input.def().op());
        let is_fixed = || operands().all(|op| op.is_constant_or_undef() && !op.is_spec_constant());
        match node.op() {
            Op::SpecConstantComposite if is_fixed() => {
                let continued = keys(node.children());
                continued.into_iter().try_for_each(|key| graph.set_op(key, Op::ConstantCompositeContinuedINTEL))?;
                graph.set_op(key, Op::ConstantComposite)?;
            }
            Op::SpecConstantCompositeReplicateEXT if is_fixed() => {
                graph.set_op(key, Op::ConstantCompositeReplicateEXT)?
            }
            Op::SpecConstantOp if is_fixed() && is_evaluated_as_usual(node, has_float_controls) => {
                folder.fold(graph, key)?
            }
            _ => {}
        }
        let node = graph.node(key);
        if !node.op().is_spec_constant() && node.decorations().next().is_none() && node.last_child().is_none() {
            let spelling = (node.op(), Id(node.word(word::RESULT_TYPE)), node.words_from(word::FIRST_OPERAND).to_vec());
            folder.earlier.entry(spelling).or_insert(node.id());
        }
    }
    Ok(())
}

fn changes_float_results(mode: Node<'_>) -> bool {
    ExecutionMode(mode.word(word::ExecutionMode::MODE)).changes_float_results()
}

/// Whether an `OpSpecConstantOp` rounds to the nearest, keeps denormals and wraps, as [`Specialization`] does.
fn is_evaluated_as_usual(node: Node<'_>, has_float_controls: bool) -> bool {
    let conversions = [Op::FConvert, Op::ConvertSToF, Op::ConvertUToF];
    let arithmetic = [Op::FNegate, Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FMod];
    let op = Op(node.word(word::SpecConstantOp::OPCODE));
    let rounds = conversions.contains(&op) || arithmetic.contains(&op);
    let changes_it =
        |found: NodeDecoration<'_>| matches!(found.kind, Decoration::FPRoundingMode | Decoration::SaturatedConversion);
    !(has_float_controls && rounds || node.decorations().any(changes_it))
}

/// The words of a number of the type `ty`. A narrow signed integer fills its word with its sign.
fn literal(ty: &Type, bits: u64) -> Vec<u32> {
    let unused = 64 - ty.width.clamp(1, 64);
    let bits = if ty.scalar == Scalar::Signed { ((bits << unused) as i64 >> unused) as u64 } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(ty.width.div_ceil(32) as usize).collect()
}

/// A constant's opcode, type and operands.
type Spelling = (Op, Id, Vec<u32>);

struct Folder<'m> {
    values: Specialization<'m>,
    parts_left: usize,
    /// The constants that stand before the one being folded, and so can be its parts.
    earlier: HashMap<Spelling, Id>,
}

impl Folder<'_> {
    fn fold(&mut self, graph: &mut Graph, key: NodeKey) -> Result<(), Error> {
        let ty = Id(graph.node(key).word(word::RESULT_TYPE));
        let id = graph.node(key).id();
        match self.spell(graph, key, ty, self.values.value(id), MOST_LEVELS) {
            None | Some((Op::Undef, ..)) => Ok(()),
            Some((op, _, operands)) => graph.set_words(key, op, &[&[ty.0, id.0], &operands[..]].concat()),
        }
    }

    /// The instruction for `value`. Its parts are declared before `place` if they are not there yet.
    fn spell(&mut self, graph: &mut Graph, place: NodeKey, ty: Id, value: Constant, levels: u32) -> Option<Spelling> {
        let module = self.values.module();
        let summary = module.ty(ty);
        let (op, operands) = match value {
            Constant::Scalar(0) if summary.op == Op::TypeBool => (Op::ConstantFalse, Vec::new()),
            Constant::Scalar(_) if summary.op == Op::TypeBool => (Op::ConstantTrue, Vec::new()),
            Constant::Scalar(bits) => (Op::Constant, literal(summary, bits)),
            Constant::Null => (Op::ConstantNull, Vec::new()),
            Constant::Undefined => (Op::Undef, Vec::new()),
            Constant::Unknown => return None,
            Constant::Composite(_) => {
                let has_fixed_length = || graph.def(ty).inputs().all(|input| !input.def().op().is_spec_constant());
                let is_fixed = summary.op == Op::TypeStruct || has_fixed_length();
                let count = self.values.length(ty).filter(|&count| is_fixed && count <= u64::from(u16::MAX - 3))?;
                self.parts_left = self.parts_left.checked_sub(count as usize)?;
                let types = module.members(ty).chain(std::iter::repeat(summary.element));
                let parts = types.zip(0..count as u32).map(|(ty, index)| {
                    let part = self.spell(graph, place, ty, self.values.part(value, index), levels.checked_sub(1)?)?;
                    self.declare(graph, place, part)
                });
                (Op::ConstantComposite, parts.collect::<Option<_>>()?)
            }
        };
        Some((op, ty, operands))
    }

    fn declare(&mut self, graph: &mut Graph, place: NodeKey, spelling: Spelling) -> Option<u32> {
        if let Some(id) = self.earlier.get(&spelling) {
            return Some(id.0);
        }
        let ((op, ty, operands), id) = (&spelling, graph.new_id().get());
        graph.before(place).raw(*op, &[&[ty.0, id], &operands[..]].concat()).ok()?;
        self.earlier.insert(spelling, Id(id));
        Some(id)
    }
}

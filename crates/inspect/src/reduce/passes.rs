//! The passes: each lists the simplifications of one kind that a module offers.

use super::calls::{self, CallChange};
use super::edit::has_zero;
use super::flow::{self, FlowChange};
use super::members;
use crate::debug_info::is_debug;
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, OperandKind, Quantifier, word};
use spirvkit_core::{Id, Inst, Module};

/// One simplification. Instructions are given by their positions.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Removes an instruction, or the function that it starts.
    Remove(u32),
    /// Removes an instruction, whose users get this id instead.
    Replace(u32, Id),
    /// Removes an instruction, whose users get the number one or `true` instead.
    MakeOne(u32),
    /// Keeps only this many words of an instruction.
    Truncate(u32, usize),
    /// Makes one operand of an instruction use another id.
    Redirect {
        position: u32,
        word: usize,
        id: Id,
    },
    /// Changes the end of the block at this position in the module's list.
    Flow(usize, FlowChange),
    Call(CallChange),
    /// Removes a struct's member that nothing refers to.
    RemoveMember(Id, u32),
    /// Replaces an array or a vector type by its element.
    Flatten(Id),
}

pub(super) type Pass = fn(&Module<'_>) -> Vec<Step>;

/// Those that remove most for each test come first.
pub(super) const PASSES: &[Pass] = &[
    debug_information,
    functions,
    code,
    flow::skip_constructs,
    |module| flow::take_branches(module, 0),
    |module| flow::take_branches(module, 1),
    flow::run_loops_once,
    flow::merge_blocks,
    calls::inline,
    calls::simplify_signatures,
    calls::move_entry_points,
    bypass_values,
    repeated_values,
    values_to_one,
    unused_declarations,
    annotations_and_modes,
    members::unused_members,
    members::arrays_and_vectors,
    optional_operands,
    earlier_constants,
    zero_indices,
];

fn instructions_of_functions<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Inst<'m>> {
    module.functions().iter().flat_map(|function| module.instructions_in(function.insts.clone()))
}

fn globals<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Inst<'m>> {
    module.instructions().filter(|inst| module.function_containing(inst.index()).is_none())
}

fn removals<'m>(instructions: impl Iterator<Item = Inst<'m>>) -> Vec<Step> {
    instructions.map(|inst| Step::Remove(inst.index())).collect()
}

fn debug_information(module: &Module<'_>) -> Vec<Step> {
    removals(module.instructions().filter(|&inst| is_debug(module, inst)))
}

/// An entry point's function goes only while there is another, since a shader needs one.
fn functions(module: &Module<'_>) -> Vec<Step> {
    let is_needed = |id| matches!(module.entry_points(), [only] if only.function == id);
    module
        .functions()
        .iter()
        .filter(|function| !is_needed(function.id))
        .map(|it| Step::Remove(it.insts.start))
        .collect()
}

fn is_structure(op: Op) -> bool {
    op.is_terminator()
        || matches!(
            op,
            Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label | Op::SelectionMerge | Op::LoopMerge
        )
}

fn code(module: &Module<'_>) -> Vec<Step> {
    removals(instructions_of_functions(module).filter(|inst| !is_structure(inst.op())))
}

/// Replaces a value by an operand of its own type, as `x + y` by `x`, or a load by the value last stored in its block.
fn bypass_values(module: &Module<'_>) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut stored: HashMap<Id, Id> = HashMap::new();
    for inst in instructions_of_functions(module) {
        let mut operands = Vec::new();
        module.for_each_use(inst, |_, id| operands.push(id));
        match (inst.op(), &operands[..]) {
            (Op::Label, _) => stored.clear(),
            (Op::Store, &[pointer, value, ..]) => _ = stored.insert(pointer, value),
            (Op::Load, &[_, pointer, ..]) => {
                steps.extend(stored.get(&pointer).map(|&value| Step::Replace(inst.index(), value)))
            }
            (op, &[ty, ref others @ ..]) if inst.result_type().is_some() && !is_structure(op) => {
                let suits = |&&id: &&Id| module.type_of(id).id == ty && module.op_of(id) != Op::Function;
                steps.extend(others.iter().filter(suits).take(2).map(|&other| Step::Replace(inst.index(), other)));
            }
            _ => {}
        }
    }
    steps
}

/// Replaces a value by an earlier one in its block that is computed in the same way.
fn repeated_values(module: &Module<'_>) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut earlier = HashMap::new();
    for inst in instructions_of_functions(module) {
        match (inst.result_type(), inst.result()) {
            (Some(ty), Some(id)) if !is_structure(inst.op()) => {
                let first = *earlier.entry((inst.op(), ty, inst.words_from(word::RESULT + 1))).or_insert(id);
                steps.extend((first != id).then_some(Step::Replace(inst.index(), first)));
            }
            _ if inst.op() == Op::Label => earlier = HashMap::new(),
            _ => {}
        }
    }
    steps
}

/// Zero takes only one side of a branch, and makes many faults vanish, so this tries one as well.
fn values_to_one(module: &Module<'_>) -> Vec<Step> {
    let is_scalar = |ty| matches!(module.ty(ty).op, Op::TypeBool | Op::TypeInt | Op::TypeFloat);
    let values = instructions_of_functions(module)
        .filter(|inst| !is_structure(inst.op()) && inst.result_type().is_some_and(is_scalar));
    values.map(|inst| Step::MakeOne(inst.index())).collect()
}

/// The declarations that no code needs, directly or through others.
fn unused_declarations(module: &Module<'_>) -> Vec<Step> {
    let mut is_needed = module.id_map::<bool>();
    let roots =
        globals(module).filter(|inst| inst.op() == Op::ExecutionModeId).chain(instructions_of_functions(module));
    let mut pending: Vec<Inst<'_>> = roots.collect();
    while let Some(inst) = pending.pop() {
        module.for_each_use(inst, |_, id| {
            if !std::mem::replace(&mut is_needed[id], true) {
                pending.extend(
                    module.definition(id).filter(|definition| module.function_containing(definition.index()).is_none()),
                );
            }
        });
    }
    removals(globals(module).filter(|inst| inst.result().is_some_and(|id| !is_needed[id])))
}

fn annotations_and_modes(module: &Module<'_>) -> Vec<Step> {
    removals(globals(module).filter(|inst| inst.result().is_none()))
}

/// Drops initialisers, memory operands, branch weights and the like.
fn optional_operands(module: &Module<'_>) -> Vec<Step> {
    let first_optional = |inst: Inst<'_>| {
        let mut operands = module.operands(inst);
        let is_optional = |kind, quantifier| {
            quantifier == Quantifier::Optional
                || inst.op() == Op::BranchConditional && kind == OperandKind::LiteralInteger
        };
        operands
            .find(|it| is_optional(it.spec.kind, it.spec.quantifier))
            .map(|it| Step::Truncate(inst.index(), it.word))
    };
    module.instructions().filter_map(first_optional).collect()
}

/// Makes each use of a constant in the code use the first of its type, so that the others can go. A composite constant
/// becomes a null one.
fn earlier_constants(module: &Module<'_>) -> Vec<Step> {
    let mut firsts: HashMap<Id, Id> = HashMap::new();
    let mut steps = Vec::new();
    for inst in globals(module).filter(|inst| inst.op().is_constant_or_undef()) {
        let (Some(ty), Some(id)) = (inst.result_type(), inst.result()) else { continue };
        firsts.entry(ty).or_insert(id);
        if has_zero(module, ty)
            && !matches!(inst.op(), Op::Constant | Op::ConstantNull | Op::ConstantFalse | Op::ConstantTrue)
        {
            steps.push(Step::Remove(inst.index()));
        }
    }
    for inst in instructions_of_functions(module) {
        module.for_each_use(inst, |word, used| {
            let first = firsts
                .get(&module.type_of(used).id)
                .filter(|&&first| first != used && module.op_of(used).is_constant_or_undef());
            // A larger index could be a fault of its own, which would take the place of the one that is wanted.
            let is_no_larger = |&&first: &&Id| module.constant_u64(first) <= module.constant_u64(used);
            let first = first.filter(|first| !inst.op().is_typed_access_chain() || is_no_larger(first));
            steps.extend(first.map(|&id| Step::Redirect { position: inst.index(), word, id }));
        });
    }
    steps
}

/// Makes each constant index use the module's first integer zero, of whichever type.
fn zero_indices(module: &Module<'_>) -> Vec<Step> {
    let is_zero = |&id: &Id| {
        module.type_of(id).op == Op::TypeInt && module.op_of(id) == Op::Constant && module.constant_u64(id) == Some(0)
    };
    let Some(zero) = globals(module).filter_map(Inst::result).find(is_zero) else { return Vec::new() };
    let mut steps = Vec::new();
    for inst in instructions_of_functions(module).filter(|inst| inst.op().is_typed_access_chain()) {
        module.for_each_use(inst, |word, used| {
            let is_other_constant = used != zero && module.op_of(used).is_constant();
            steps.extend(is_other_constant.then_some(Step::Redirect { position: inst.index(), word, id: zero }));
        });
    }
    steps
}

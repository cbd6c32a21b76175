//! Simplifies branches: if-conversion, skipping empty arms, and dropping the selection around a conditional break.
//!
//! Blocks are visited backwards, so an inner selection is gone by the time that the one around it is looked at. Its
//! blocks are left as a chain, which [block merging](super::merge_blocks) joins afterwards.

use super::{Context, tidy};
use crate::ir::{Block, BlockId, Flow, Ir, Value, Values, as_glsl};
use smallvec::SmallVec;
use spirvkit_core::grammar::{Op, SelectionControl};

/// How many blocks one arm of a converted selection may have.
const MOST_ARM_BLOCKS: usize = 12;

/// The cost that a selection may have if it is marked `Flatten`.
const FLATTENED_COST: usize = 128;

struct Rewirer<'a, 'm> {
    ir: &'a mut Ir<'m>,
    blocks: &'a mut [Block],
    flow: &'a Flow,
    /// How many blocks now branch to each.
    entries: Vec<usize>,
    /// Whether a header now names each block.
    is_declared: Vec<bool>,
    has_changed: bool,
}

/// The blocks that one edge of a selection leads through before it gets to the merge block.
type Arm = SmallVec<[BlockId; MOST_ARM_BLOCKS]>;

/// Simplifies the branches of the function. A selection becomes `OpSelect`s if its arms cost at most `most_cost`,
/// where a simple instruction costs one. With no such cost, none does.
pub(crate) fn simplify_branches(cx: &mut Context<'_>, most_cost: Option<usize>) -> bool {
    let Context { ir, function, flow, .. } = cx;
    if !flow.is_regular || !ir.traits.is_shader || flow.blocks().len() < 3 {
        return false;
    }
    let entries = flow.blocks().map(|block| flow.predecessors(block).len()).collect();
    let is_declared = flow.blocks().map(|block| flow.nest(block).is_declared()).collect();
    let mut rewirer = Rewirer { ir, blocks: &mut function.blocks, flow, entries, is_declared, has_changed: false };
    for block in flow.blocks().rev().filter(|&block| flow.is_reachable(block)) {
        match rewirer.ir.op(rewirer.blocks[block as usize].terminator) {
            Op::BranchConditional if most_cost.and_then(|most| rewirer.convert_to_selects(block, most)).is_none() => {
                rewirer.skip_empty_arms(block);
                rewirer.drop_selection_around_jump(block);
            }
            Op::Switch => rewirer.drop_idle_cases(block),
            _ => {}
        }
    }
    let has_changed = rewirer.has_changed;
    if has_changed {
        tidy(cx);
    }
    has_changed
}

/// A rough measure of the time that `inst` takes, with one for a simple instruction.
fn cost(ir: &Ir<'_>, inst: Value) -> usize {
    use spirvkit_core::grammar::ext::glsl::Op as Glsl;
    match ir.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain | Op::Bitcast => 0,
        op if (Op::VectorShuffle..=Op::CopyObject).contains(&op) => 0,
        op if (Op::UDiv..=Op::FMod).contains(&op) || (Op::MatrixTimesScalar..=Op::OuterProduct).contains(&op) => 4,
        op if as_glsl(op).is_some_and(|it| (Glsl::Sin..=Glsl::MatrixInverse).contains(&it) || it >= Glsl::Length) => 4,
        _ => 1,
    }
}

impl Rewirer<'_, '_> {
    /// The merge block of the selection that `header` starts, if it starts one.
    fn selection_merge(&self, header: BlockId) -> Option<BlockId> {
        let declaration = self.blocks[header as usize].merge;
        (self.ir.op(declaration) == Op::SelectionMerge).then(|| self.ir.block_of(self.ir.first_arg(declaration)))
    }

    /// Where `block` goes, if it is a plain block with one way in and one way out.
    fn next_in_chain(&self, block: BlockId) -> Option<BlockId> {
        let Block { phis, merge, terminator, .. } = &self.blocks[block as usize];
        let is_link = self.entries[block as usize] == 1
            && !self.is_declared[block as usize]
            && phis.is_empty()
            && *merge == Value::NONE
            && self.ir.op(*terminator) == Op::Branch;
        is_link.then(|| self.ir.block_of(self.ir.first_arg(*terminator))).filter(|&next| next > block)
    }

    fn arm(&self, label: Value, merge: BlockId) -> Option<Arm> {
        let mut arm = Arm::new();
        let mut block = self.ir.block_of(label);
        while block != merge && arm.len() < MOST_ARM_BLOCKS {
            arm.push(block);
            block = self.next_in_chain(block)?;
        }
        (block == merge).then_some(arm)
    }

    fn can_select(&self, phi: Value) -> bool {
        let info = self.ir.type_of(phi);
        info.is_plain() && (info.is_scalar() || info.is_vector() || self.ir.traits.has_version_1_4)
    }

    /// If-conversion: runs both arms of the selection at `header`, and chooses between their results.
    fn convert_to_selects(&mut self, header: BlockId, most_cost: usize) -> Option<()> {
        let merge = self.selection_merge(header)?;
        let Block { label, merge: declaration, terminator, .. } = self.blocks[header as usize];
        let control = SelectionControl(*self.ir.literals(declaration).first()?);
        let &[condition, accept, reject] = self.ir.args(terminator) else { return None };
        if control.contains(SelectionControl::DontFlatten) || self.entries[merge as usize] != 2 || accept == reject {
            return None;
        }
        let arms = [self.arm(accept, merge)?, self.arm(reject, merge)?];
        let mut allowance = if control.contains(SelectionControl::Flatten) { FLATTENED_COST } else { most_cost };
        let mut code = Values::new();
        for inst in arms.iter().flatten().flat_map(|&block| self.blocks[block as usize].code(self.ir)) {
            allowance = allowance.checked_sub(cost(self.ir, inst)).filter(|_| code.len() < 4 * FLATTENED_COST)?;
            code.push(Some(inst).filter(|&inst| self.ir.can_speculate(inst))?);
        }
        if !self.blocks[merge as usize].phis.iter().all(|&phi| self.can_select(phi)) {
            return None;
        }

        let ends = arms.map(|arm| arm.last().map_or(label, |&last| self.blocks[last as usize].label));
        for phi in std::mem::take(&mut self.blocks[merge as usize].phis) {
            self.ir.resolve_args(phi);
            let [accepted, rejected] = ends.map(|end| self.ir.incoming_from(phi, end).unwrap_or_default());
            let info = *self.ir.type_of(phi);
            let mut chooser = condition;
            // Before SPIR-V 1.4, a vector is chosen by a vector of conditions.
            if info.is_vector() && !self.ir.traits.has_version_1_4 {
                let ty = self.ir.vector_type(self.ir[condition].ty, info.count as usize);
                chooser = self.ir.derive(
                    terminator,
                    Op::CompositeConstruct,
                    ty,
                    &Values::from_elem(condition, info.count as usize),
                    &[],
                );
                code.push(chooser);
            }
            self.ir.rewrite(phi, Op::Select, &[chooser, accepted, rejected], &[]);
            self.ir[phi].location = self.ir[terminator].location;
            code.push(phi);
        }
        self.blocks[header as usize].body.extend(code);
        self.blocks[header as usize].merge = Value::NONE;
        self.ir.rewrite(terminator, Op::Branch, &[self.blocks[merge as usize].label], &[]);
        self.entries[merge as usize] = 1;
        self.is_declared[merge as usize] = false;
        self.has_changed = true;
        Some(())
    }

    /// Where the empty block `label` leads.
    fn end_of_empty(&self, label: Value) -> Option<BlockId> {
        let block = self.ir.block_of(label);
        self.next_in_chain(block).filter(|_| self.blocks[block as usize].code(self.ir).next().is_none())
    }

    /// Makes the branch of `source` go straight to where an empty target leads.
    fn skip_empty_arms(&mut self, source: BlockId) {
        let Block { label, terminator, .. } = self.blocks[source as usize];
        for side in 0..2 {
            let (arm, other) = (self.ir.targets(terminator)[side], self.ir.targets(terminator)[1 - side]);
            let Some(end) = self.end_of_empty(arm).filter(|&end| end != self.ir.block_of(other)) else { continue };
            if self.selection_merge(source) == Some(end) || self.flow.is_jump(self.ir.block_of(arm), end) {
                self.ir.retarget(terminator, arm, self.blocks[end as usize].label);
                // The phis at the end name the arm, and must now name the source.
                self.ir.replace(arm, label);
                self.has_changed = true;
            }
        }
    }

    /// A branch with a break or a continue on one side needs no selection, since its two sides never meet.
    fn drop_selection_around_jump(&mut self, header: BlockId) {
        let Some(merge) = self.selection_merge(header) else { return };
        let Block { merge: declaration, terminator, .. } = self.blocks[header as usize];
        let has_jump =
            self.ir.targets(terminator).iter().any(|&target| self.flow.is_jump(header, self.ir.block_of(target)));
        let ends_plainly = |&source: &BlockId| source == header || self.flow.successors(source).len() == 1;
        let has_hint = self.ir.literals(declaration) != [0];
        if has_jump
            && !has_hint
            && self.flow.predecessors(merge).iter().all(ends_plainly)
            && self.entries[merge as usize] <= 1
        {
            self.blocks[header as usize].merge = Value::NONE;
            self.is_declared[merge as usize] = false;
            self.has_changed = true;
        }
    }

    /// Drops the cases of a switch that do what its default does, or nothing as its default does.
    fn drop_idle_cases(&mut self, header: BlockId) {
        let Some(merge) = self.selection_merge(header) else { return };
        let terminator = self.blocks[header as usize].terminator;
        let Block { label: merge_label, phis, .. } = &self.blocks[merge as usize];
        let end = |label| if phis.is_empty() && self.end_of_empty(label) == Some(merge) { *merge_label } else { label };
        let &[selector, default, ref cases @ ..] = self.ir.args(terminator) else { return };
        let Some(width) = self.ir.literals(terminator).len().checked_div(cases.len()) else { return };
        // A case that falls through to the default must stand right before its literals.
        let has_fall_through = self.entries[self.ir.block_of(default) as usize] > 1 && default != *merge_label;
        let mut args = vec![selector, end(default)];
        let mut literals = Vec::new();
        for (&case, literal) in cases.iter().zip(self.ir.literals(terminator).chunks(width.max(1))) {
            if end(case) != end(default) || has_fall_through {
                args.push(end(case));
                literals.extend_from_slice(literal);
            }
        }
        if args != self.ir.args(terminator) {
            self.ir.rewrite(terminator, Op::Switch, &args, &literals);
            self.has_changed = true;
        }
    }
}

//! `if`, loops and switches, as calls that begin and end them.
//!
//! A header's branch is left as a gap until the construct ends, when it is known whether there is an `else` and which
//! cases there are. A construct that begins where nothing can reach writes nothing.

use super::constants::holds;
use super::exits::Escape;
use super::ssa::{Block, BlockIndex};
use super::{Checked, Frontend, Mistake, MistakeKind, Val};
use crate::module::Gap;
use crate::{Builder, Instructions, LabelId, LoopControl, SelectionControl, Shorthands, ValueId};
use hashbrown::HashSet;

/// A loop or a switch, to break out of or to continue.
///
/// See the [module's example](super).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Breakable(u32);

#[derive(Clone, Debug)]
pub(super) struct Construct {
    pub kind: Kind,
    /// Its header and its merge block, unless nothing can reach it.
    pub blocks: Option<Blocks>,
    pub handle: Option<Breakable>,
    /// The jumps to outer constructs that first go to its merge block.
    pub escapes: Vec<Escape>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Blocks {
    header: BlockIndex,
    pub merge: BlockIndex,
    /// Where the branch of a selection's header goes.
    branch_gap: Option<Gap>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    If { condition: ValueId, arms: Vec<Option<LabelId>> },
    Loop { continue_target: Option<BlockIndex>, is_continuing: bool },
    Switch(Switch),
}

#[derive(Clone, Debug)]
pub(super) struct Switch {
    selector: Val,
    cases: Vec<(i64, LabelId)>,
    values: HashSet<i128>,
    default: Option<Option<LabelId>>,
    falls_through: bool,
}

impl Frontend {
    /// Whether anything can reach this point. After a `break` or a `return`, nothing can until the construct ends.
    pub fn is_reachable(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.current.is_some())
    }

    /// Begins the code that runs if `condition` holds.
    #[track_caller]
    pub fn begin_if(&mut self, condition: Val) -> Result<(), Mistake> {
        self.checked("begin_if", |f| f.open_if(condition))
    }

    /// Begins the code that runs if the condition of the open `if` does not hold.
    #[track_caller]
    pub fn begin_else(&mut self) -> Result<(), Mistake> {
        self.checked("begin_else", |f| match f.constructs.last() {
            Some(Construct { kind: Kind::If { arms, .. }, .. }) if arms.len() == 1 => f.begin_arm_of_if(),
            _ => Err(MistakeKind::Nesting("the innermost construct is not an `if` without an `else`")),
        })
    }

    /// Ends an `if`.
    #[track_caller]
    pub fn end_if(&mut self) -> Result<(), Mistake> {
        self.checked("end_if", Self::close_if)
    }

    /// Begins a loop, which runs until something breaks out of it.
    #[track_caller]
    pub fn begin_loop(&mut self, control: LoopControl) -> Result<Breakable, Mistake> {
        self.checked("begin_loop", |f| {
            let (mut blocks, mut continue_target) = (None, None);
            if f.body()?.current.is_some() {
                let [header, first, latch, merge] = [f.add_block()?, f.add_block()?, f.add_block()?, f.add_block()?];
                f.jump(header)?;
                f.begin_block(header, true)?;
                let labels = [f.label(merge)?, f.label(latch)?];
                f.effect(|b| b.loop_merge(labels[0], labels[1], control))?;
                f.jump(first)?;
                f.begin_block(first, false)?;
                (blocks, continue_target) = (Some(Blocks { header, merge, branch_gap: None }), Some(latch));
            }
            Ok(f.push_breakable(Kind::Loop { continue_target, is_continuing: false }, blocks))
        })
    }

    /// Begins the code that ends each iteration of the open loop, such as the step of a `for`. It is where
    /// [`continue_loop`](Self::continue_loop) goes, and nothing may jump out of it.
    #[track_caller]
    pub fn begin_continuing(&mut self) -> Result<(), Mistake> {
        self.checked("begin_continuing", |f| match f.constructs.last() {
            Some(Construct { kind: Kind::Loop { is_continuing: false, .. }, .. }) => f.enter_continuing(),
            _ => Err(MistakeKind::Nesting("the innermost construct is not the body of a loop")),
        })
    }

    /// Ends a loop.
    #[track_caller]
    pub fn end_loop(&mut self) -> Result<(), Mistake> {
        self.checked("end_loop", |f| f.close_loop(None))
    }

    /// Ends a loop that goes round again only if `condition` holds, as `do { } while` does. The condition is computed
    /// after [`begin_continuing`](Self::begin_continuing).
    #[track_caller]
    pub fn end_loop_while(&mut self, condition: Val) -> Result<(), Mistake> {
        self.checked("end_loop_while", |f| {
            f.require_condition(condition)?;
            match f.constructs.last() {
                Some(Construct { kind: Kind::Loop { is_continuing: true, .. }, .. }) => f.close_loop(Some(condition)),
                _ => Err(MistakeKind::Nesting("`begin_continuing` must come first")),
            }
        })
    }

    /// Begins a switch on an integer.
    #[track_caller]
    pub fn begin_switch(&mut self, selector: Val) -> Result<Breakable, Mistake> {
        self.checked("begin_switch", |f| {
            f.require_integer(selector.ty)?;
            let blocks = f.open_selection()?;
            let switch =
                Switch { selector, cases: Vec::new(), values: HashSet::new(), default: None, falls_through: false };
            Ok(f.push_breakable(Kind::Switch(switch), blocks))
        })
    }

    /// Begins the code that runs for any of these values. The case before it breaks by itself.
    #[track_caller]
    pub fn begin_case(&mut self, values: &[i128]) -> Result<(), Mistake> {
        self.checked("begin_case", |f| {
            let ty = f.open_switch()?.selector.ty;
            let (numbers, name) = (f.require_integer(ty)?, f.type_name(ty));
            if values.is_empty() {
                return Err(MistakeKind::Range("a case needs at least one value".into()));
            }
            for &value in values {
                if !holds(numbers.kind, numbers.width, value) {
                    return Err(MistakeKind::Range(format!("{name} cannot hold {value}")));
                } else if !f.open_switch()?.values.insert(value) {
                    return Err(MistakeKind::Range(format!("there is a case for {value} already")));
                }
            }
            if let Some(label) = f.begin_arm_of_switch()? {
                f.open_switch()?.cases.extend(values.iter().map(|&value| (value as i64, label)));
            }
            Ok(())
        })
    }

    /// Begins the code that runs for all other values. It may stand anywhere among the cases.
    #[track_caller]
    pub fn begin_default(&mut self) -> Result<(), Mistake> {
        self.checked("begin_default", |f| {
            if f.open_switch()?.default.is_some() {
                return Err(MistakeKind::Nesting("the switch has a default already"));
            }
            let label = f.begin_arm_of_switch()?;
            f.open_switch()?.default = Some(label);
            Ok(())
        })
    }

    /// Makes the end of the open case go on into the next, instead of breaking.
    #[track_caller]
    pub fn fall_through(&mut self) -> Result<(), Mistake> {
        self.checked("fall_through", |f| f.open_switch().map(|switch| switch.falls_through = true))
    }

    /// Ends a switch.
    #[track_caller]
    pub fn end_switch(&mut self) -> Result<(), Mistake> {
        self.checked("end_switch", |f| {
            let Switch { selector, cases, default, .. } = f.open_switch()?.clone();
            let is_wide = f.require_integer(selector.ty)?.width == 64;
            f.close_selection(default.flatten(), |b, default| match is_wide {
                true => b.switch(selector.id, default, cases),
                false => b.switch(selector.id, default, cases.into_iter().map(|(value, label)| (value as i32, label))),
            })
        })
    }

    pub(super) fn require_condition(&mut self, condition: Val) -> Checked<()> {
        let boolean = self.bool_type();
        self.require_type(condition, boolean)
    }

    pub(super) fn add_block(&mut self) -> Checked<BlockIndex> {
        self.body()?;
        let block = Block { label: self.b.reserve(), predecessors: Vec::new(), phi_gap: None };
        let blocks = &mut self.body_mut()?.blocks;
        blocks.push(block);
        Ok(blocks.len() - 1)
    }

    fn label(&self, block: BlockIndex) -> Checked<LabelId> {
        Ok(self.body()?.blocks[block].label)
    }

    /// Begins a block whose predecessors are all known, unless it is a loop's header.
    pub(super) fn begin_block(&mut self, index: BlockIndex, is_header: bool) -> Checked<()> {
        let block = &self.body()?.blocks[index];
        let is_join = is_header || block.predecessors.len() > 1;
        self.b.begin_block(block.label);
        let phi_gap = is_join.then(|| self.b.leave_gap());
        let body = self.body_mut()?;
        body.blocks[index].phi_gap = phi_gap;
        body.current = Some(index);
        self.debug.begin_block();
        Ok(())
    }

    /// Ends the open block, if there is one, with an instruction that has no successor.
    pub(super) fn terminate(&mut self, write: impl FnOnce(&mut Builder)) -> Checked<()> {
        self.effect(write)?;
        self.body_mut()?.current = None;
        Ok(())
    }

    /// Ends the open block, if there is one, with a branch to `targets`. A merge instruction may have just been written.
    fn end_block(&mut self, targets: &[BlockIndex], write: impl FnOnce(&mut Builder)) -> Checked<()> {
        let body = self.body_mut()?;
        if let Some(current) = body.current {
            targets.iter().for_each(|&target| body.blocks[target].predecessors.push(current));
        }
        self.terminate(write)
    }

    pub(super) fn jump(&mut self, target: BlockIndex) -> Checked<()> {
        let label = self.label(target)?;
        self.end_block(&[target], |b| b.branch(label))
    }

    pub(super) fn fork(&mut self, condition: Val, if_true: BlockIndex, if_false: BlockIndex) -> Checked<()> {
        let labels = [self.label(if_true)?, self.label(if_false)?];
        self.end_block(&[if_true, if_false], |b| b.branch_conditional(condition.id, labels[0], labels[1], []))
    }

    fn push_breakable(&mut self, kind: Kind, blocks: Option<Blocks>) -> Breakable {
        self.breakables += 1;
        let handle = Breakable(self.breakables);
        self.constructs.push(Construct { kind, blocks, handle: Some(handle), escapes: Vec::new() });
        handle
    }

    /// Ends the open block as the header of a selection, with a gap for its branch.
    fn open_selection(&mut self) -> Checked<Option<Blocks>> {
        let Some(header) = self.body()?.current else { return Ok(None) };
        let merge = self.add_block()?;
        let (label, mut branch_gap) = (self.label(merge)?, None);
        self.terminate(|b| {
            b.selection_merge(label, SelectionControl::None);
            branch_gap = Some(b.leave_gap_for_terminator());
        })?;
        Ok(Some(Blocks { header, merge, branch_gap }))
    }

    /// Ends the arm before, and begins one that the innermost construct's header branches to.
    fn begin_arm(&mut self, falls_into_it: bool) -> Checked<Option<LabelId>> {
        let Some(Blocks { header, merge, .. }) = self.constructs.last().and_then(|it| it.blocks) else {
            return Ok(None);
        };
        let arm = self.add_block()?;
        self.body_mut()?.blocks[arm].predecessors.push(header);
        self.jump(if falls_into_it { arm } else { merge })?;
        self.begin_block(arm, false)?;
        self.label(arm).map(Some)
    }

    /// Ends the innermost construct, which is a selection. `write_branch` is given the arm for all other cases.
    fn close_selection(
        &mut self,
        otherwise: Option<LabelId>,
        write_branch: impl FnOnce(&mut Builder, LabelId),
    ) -> Checked<()> {
        if let Some(Blocks { header, merge, branch_gap: Some(gap) }) = self.constructs.last().and_then(|it| it.blocks) {
            self.jump(merge)?;
            let label = self.label(merge)?;
            self.body_mut()?.blocks[merge].predecessors.extend(otherwise.is_none().then_some(header));
            self.b.fill_gap(gap, |b| write_branch(b, otherwise.unwrap_or(label)));
        }
        self.pop_construct()
    }

    /// Leaves the innermost construct, and begins its merge block.
    fn pop_construct(&mut self) -> Checked<()> {
        let Some(Construct { blocks: Some(Blocks { merge, .. }), escapes, .. }) = self.constructs.pop() else {
            return Ok(());
        };
        self.begin_block(merge, false)?;
        if self.body()?.blocks[merge].predecessors.is_empty() {
            return self.terminate(|b| b.unreachable());
        }
        escapes.into_iter().try_for_each(|escape| self.resume(escape))
    }

    pub(super) fn open_if(&mut self, condition: Val) -> Checked<()> {
        self.require_condition(condition)?;
        let (kind, blocks) = (Kind::If { condition: condition.id, arms: Vec::new() }, self.open_selection()?);
        self.constructs.push(Construct { kind, blocks, handle: None, escapes: Vec::new() });
        self.begin_arm_of_if()
    }

    fn begin_arm_of_if(&mut self) -> Checked<()> {
        let label = self.begin_arm(false)?;
        if let Some(Construct { kind: Kind::If { arms, .. }, .. }) = self.constructs.last_mut() {
            arms.push(label);
        }
        Ok(())
    }

    pub(super) fn close_if(&mut self) -> Checked<()> {
        let Some(&Construct { kind: Kind::If { condition, ref arms }, .. }) = self.constructs.last() else {
            return Err(MistakeKind::Nesting("the innermost construct is not an `if`"));
        };
        let [then, otherwise] = [0, 1].map(|index| arms.get(index).copied().flatten());
        self.close_selection(otherwise, |b, otherwise| {
            b.branch_conditional(condition, then.unwrap_or(otherwise), otherwise, [])
        })
    }

    fn open_switch(&mut self) -> Checked<&mut Switch> {
        match self.constructs.last_mut() {
            Some(Construct { kind: Kind::Switch(switch), .. }) => Ok(switch),
            _ => Err(MistakeKind::Nesting("the innermost construct is not a switch")),
        }
    }

    fn begin_arm_of_switch(&mut self) -> Checked<Option<LabelId>> {
        let falls_through = std::mem::take(&mut self.open_switch()?.falls_through);
        self.begin_arm(falls_through)
    }

    /// Begins the continue construct of the innermost construct, which is a loop.
    fn enter_continuing(&mut self) -> Checked<()> {
        let Some(Construct { kind: Kind::Loop { continue_target, is_continuing }, blocks, .. }) =
            self.constructs.last_mut()
        else {
            return Err(MistakeKind::Nesting("the innermost construct is not a loop"));
        };
        let was_continuing = std::mem::replace(is_continuing, true);
        let (Some(target), Some(Blocks { header, .. }), false) = (*continue_target, *blocks, was_continuing) else {
            return Ok(());
        };
        self.jump(target)?;
        self.begin_block(target, false)?;
        // A continue target that nothing reaches is only its back edge.
        if self.body()?.blocks[target].predecessors.is_empty() { self.jump(header) } else { Ok(()) }
    }

    fn close_loop(&mut self, condition: Option<Val>) -> Checked<()> {
        self.enter_continuing()?;
        if let Some(Blocks { header, merge, .. }) = self.constructs.last().and_then(|it| it.blocks) {
            match condition {
                _ if !self.is_reachable() && self.body()?.blocks[header].predecessors.len() < 2 => {
                    return Err(MistakeKind::Nesting("the end of the loop's continuing code cannot be reached"));
                }
                Some(condition) => self.fork(condition, header, merge)?,
                None => self.jump(header)?,
            }
        }
        self.pop_construct()
    }
}

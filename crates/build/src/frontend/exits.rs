//! `break`, `continue` and `return`.
//!
//! SPIR-V lets a branch leave only the innermost loop, or the innermost switch inside that. A jump that goes farther
//! sets a flag and breaks from the innermost loop or switch. The code after that construct tests the flag and jumps on
//! in the same way, and the last jump clears it.

use super::flow::{Breakable, Kind};
use super::ssa::BlockIndex;
use super::{Checked, Frontend, Mistake, MistakeKind, TyKind, Val, Var};
use crate::{Builder, Instructions};

/// A jump out of one or more constructs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Exit {
    target: Breakable,
    is_continue: bool,
}

/// A jump that is on its way through several constructs, and the variable that is true meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Escape {
    exit: Exit,
    flag: Var,
}

/// How to get to where an exit leads.
enum Route {
    /// One branch will do, unless nothing can reach the construct at all.
    Direct(Option<BlockIndex>),
    /// By way of the merge block of the open construct at this position.
    Through(usize),
}

const IN_CONTINUING: MistakeKind = MistakeKind::Nesting("nothing may jump out of a loop's continuing code");

impl Frontend {
    /// Leaves a loop or a switch, from any depth inside it.
    #[track_caller]
    pub fn break_from(&mut self, target: Breakable) -> Result<(), Mistake> {
        self.checked("break_from", |f| f.take_exit(Exit { target, is_continue: false }, None))
    }

    /// Goes on to the next iteration of a loop, from any depth inside it.
    #[track_caller]
    pub fn continue_loop(&mut self, target: Breakable) -> Result<(), Mistake> {
        self.checked("continue_loop", |f| f.take_exit(Exit { target, is_continue: true }, None))
    }

    /// Leaves a loop or a switch unless `condition` holds. At the start of a loop, this makes it a `while`.
    #[track_caller]
    pub fn break_unless(&mut self, condition: Val, target: Breakable) -> Result<(), Mistake> {
        self.checked("break_unless", |f| {
            f.require_condition(condition)?;
            let exit = Exit { target, is_continue: false };
            if let (Route::Direct(Some(merge)), true) = (f.route(exit)?, f.is_reachable()) {
                let next = f.add_block()?;
                f.fork(condition, next, merge)?;
                return f.begin_block(next, false);
            }
            let fails = f.value(condition.ty, |b, ty| b.logical_not(ty, condition.id))?;
            f.exit_if(fails, exit, None)
        })
    }

    /// Returns from a function that has no result.
    #[track_caller]
    pub fn return_void(&mut self) -> Result<(), Mistake> {
        self.checked("return_void", |f| {
            let result = f.body()?.result;
            if *f.kind(result) != TyKind::Void {
                return Err(MistakeKind::Mismatch { expected: f.type_name(result), found: "no value".into() });
            }
            f.leave(|b| b.return_void())
        })
    }

    /// Returns a value.
    #[track_caller]
    pub fn return_value(&mut self, value: Val) -> Result<(), Mistake> {
        self.checked("return_value", |f| {
            f.require_type(value, f.body()?.result)?;
            let is_void = *f.kind(value.ty) == TyKind::Void;
            f.leave(|b| if is_void { b.return_void() } else { b.return_value(value.id) })
        })
    }

    /// Ends the invocation and discards its fragment, with `OpKill`.
    #[track_caller]
    pub fn kill(&mut self) -> Result<(), Mistake> {
        self.checked("kill", |f| f.leave(|b| b.kill()))
    }

    /// Promises that no invocation gets here.
    #[track_caller]
    pub fn unreachable(&mut self) -> Result<(), Mistake> {
        self.checked("unreachable", |f| f.leave(|b| b.unreachable()))
    }

    /// Ends the open block with an instruction that leaves the function.
    fn leave(&mut self, write: impl FnOnce(&mut Builder)) -> Checked<()> {
        let is_continuing = self.constructs.iter().any(|it| matches!(it.kind, Kind::Loop { is_continuing: true, .. }));
        if is_continuing { Err(IN_CONTINUING) } else { self.terminate(write) }
    }

    fn route(&self, exit: Exit) -> Checked<Route> {
        let position = self.constructs.iter().rposition(|construct| construct.handle == Some(exit.target));
        let position = position.ok_or(MistakeKind::Nesting("that loop or switch is not open"))?;
        let (target, inside) = (&self.constructs[position], &self.constructs[position + 1..]);
        if self.constructs[position..].iter().any(|it| matches!(it.kind, Kind::Loop { is_continuing: true, .. })) {
            return Err(IN_CONTINUING);
        }
        let block = match target.kind {
            Kind::Loop { continue_target, .. } if exit.is_continue => continue_target,
            _ if exit.is_continue => return Err(MistakeKind::Nesting("a switch cannot be continued")),
            _ => target.blocks.map(|blocks| blocks.merge),
        };
        let is_loop = |kind: &Kind| matches!(kind, Kind::Loop { .. });
        let is_in_the_way = |kind: &Kind| is_loop(kind) || matches!(kind, Kind::Switch(_)) && !is_loop(&target.kind);
        // A branch to the merge block of a loop may leave the switches inside it.
        let obstacle =
            inside.iter().rposition(|it| is_loop(&it.kind)).or(inside.iter().rposition(|it| is_in_the_way(&it.kind)));
        Ok(obstacle.map_or(Route::Direct(block), |obstacle| Route::Through(position + 1 + obstacle)))
    }

    /// Jumps. If the jump is already under way, `flag` is its variable.
    fn take_exit(&mut self, exit: Exit, flag: Option<Var>) -> Checked<()> {
        let route = self.route(exit)?;
        if !self.is_reachable() {
            return Ok(());
        }
        let block = match route {
            Route::Direct(block) => {
                if let Some(flag) = flag {
                    let cleared = self.constant_bool(false);
                    self.write_variable(flag, cleared)?;
                }
                block
            }
            Route::Through(position) => {
                let flag = flag.map_or_else(|| self.raise_flag(exit, position), Ok)?;
                let construct = &mut self.constructs[position];
                if !construct.escapes.contains(&Escape { exit, flag }) {
                    construct.escapes.push(Escape { exit, flag });
                }
                construct.blocks.map(|blocks| blocks.merge)
            }
        };
        block.map_or(Ok(()), |block| self.jump(block))
    }

    /// Sets the flag of an exit that goes through the open construct at `position`.
    fn raise_flag(&mut self, exit: Exit, position: usize) -> Checked<Var> {
        let [cleared, set] = [false, true].map(|value| self.constant_bool(value));
        let flag = match self.constructs[position].escapes.iter().find(|escape| escape.exit == exit) {
            Some(escape) => escape.flag,
            None => self.add_variable(set.ty, Some(cleared.id))?,
        };
        self.write_variable(flag, set).map(|()| flag)
    }

    fn exit_if(&mut self, condition: Val, exit: Exit, flag: Option<Var>) -> Checked<()> {
        self.open_if(condition)?;
        self.take_exit(exit, flag)?;
        self.close_if()
    }

    /// Goes on with a jump that may have left the construct which has just ended.
    pub(super) fn resume(&mut self, escape: Escape) -> Checked<()> {
        let is_under_way = self.read_variable(escape.flag)?;
        self.exit_if(is_under_way, escape.exit, Some(escape.flag))
    }
}

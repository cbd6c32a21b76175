//! SSA destruction: lays the blocks out as steps, and turns each phi into a move on each edge.
//!
//! A step may overwrite its outputs in all lanes, active or not. Only moves keep the words of the lanes that wait
//! elsewhere. Lanes leave a loop at different times, so a value that is used after its loop is moved to another
//! register as each lane leaves, much as in loop-closed SSA form.

use super::{Code, Exit, Kind, Label, Nesting, Node, Source, TooLarge, Value};
use crate::batch::{Register, RegisterCounts};
use crate::interpreter::{Action, Command};
use crate::machine::{Access, Input};
use crate::site::SiteId;
use hashbrown::{HashMap, HashSet};

/// The steps of a program, and what its registers hold when a batch starts.
pub(crate) struct Schedule {
    pub commands: Vec<Command>,
    /// The first registers: each one's word, and why it is undefined if it is.
    pub constants: Vec<(u32, Option<SiteId>)>,
    /// The loads that are left after optimising.
    pub loads: Vec<(SiteId, Access)>,
    pub inputs: Vec<(Input, Register)>,
    /// How many registers there are in all.
    pub registers: usize,
}

impl Schedule {
    pub(crate) fn register_counts(&self) -> RegisterCounts {
        RegisterCounts { constants: self.constants.len(), total: self.registers }
    }

    pub(crate) fn has_loops(&self) -> bool {
        self.commands.iter().any(|command| matches!(command.action, Action::Repeat { .. }))
    }
}

/// A step whose operands have no registers yet.
pub(super) struct Draft {
    pub action: Planned,
    pub inputs: Vec<Value>,
    pub outputs: Vec<Value>,
    pub site: SiteId,
}

/// An [`Action`] whose targets are indices into [`Layout::positions`].
pub(super) enum Planned {
    Node(Kind),
    /// Sets a phi of this block.
    Phi(u32),
    /// Keeps a value for after its loop.
    Keep,
    /// Sets a value that no waiting lane needs.
    Copy,
    Branch(bool, u32),
    Jump(u32),
    Repeat(u32),
    Stop,
}

pub(super) struct Layout {
    pub drafts: Vec<Draft>,
    /// The first step of each block, and then of each place that a branch skips to.
    pub positions: Vec<u32>,
    /// By a loop's header, its values that are used after it, each with the value that keeps it.
    kept: HashMap<u32, Vec<(Value, Value)>>,
}

impl Layout {
    fn push(&mut self, action: Planned, inputs: &[Value], site: SiteId) {
        self.drafts.push(Draft { action, inputs: inputs.to_vec(), outputs: Vec::new(), site });
    }
}

impl Code {
    pub(super) fn schedule(mut self, nesting: &Nesting) -> Result<Schedule, TooLarge> {
        let kept = self.keep_values_past_loops(nesting);
        let mut layout = Layout { drafts: Vec::new(), positions: vec![0; self.blocks.len()], kept };
        for index in 0..self.blocks.len() as u32 {
            layout.positions[index as usize] = layout.drafts.len() as u32;
            let block = &mut self.blocks[index as usize];
            let draft =
                |Node { kind, inputs, outputs, site }| Draft { action: Planned::Node(kind), inputs, outputs, site };
            layout.drafts.extend(block.nodes.drain(..).map(draft));
            let site = block.exit_site;
            let last = match block.exit {
                Exit::Stop => {
                    layout.push(Planned::Stop, &[], site);
                    continue;
                }
                Exit::Jump(Label(target)) => target,
                Exit::Branch(condition, [Label(accept), Label(reject)]) => {
                    // The farther edge goes first, so that the nearer can fall through and a back edge comes last.
                    let (when, far) = (accept > reject, accept.max(reject));
                    let moves = self.moves(&layout, nesting, index, far)?;
                    if moves.is_empty() {
                        layout.push(Planned::Branch(when, far), &[condition], site);
                    } else {
                        layout.push(Planned::Branch(!when, layout.positions.len() as u32), &[condition], site);
                        layout.drafts.extend(moves);
                        layout.push(Planned::Jump(far), &[], site);
                        layout.positions.push(layout.drafts.len() as u32);
                    }
                    accept.min(reject)
                }
            };
            let moves = self.moves(&layout, nesting, index, last)?;
            layout.drafts.extend(moves);
            let is_only_way_in = nesting.predecessors(last).partition_point(|&from| from < last) == 1;
            if last <= index {
                layout.push(Planned::Repeat(last), &[], site);
            } else if last != index + 1 || !is_only_way_in {
                layout.push(Planned::Jump(last), &[], site);
            }
        }
        Ok(self.allocate(layout))
    }

    fn keep_values_past_loops(&mut self, nesting: &Nesting) -> HashMap<u32, Vec<(Value, Value)>> {
        let (mut keepers, mut by_loop) = (HashMap::new(), HashMap::<u32, Vec<_>>::new());
        self.rewrite_uses(nesting, |code, value, block| match nesting.loops(code.block_of(value)).next() {
            Some(home) if !home.contains(block) => *keepers.entry(value).or_insert_with(|| {
                let keeper = code.value(Source::Block(block));
                by_loop.entry(home.header).or_default().push((value, keeper));
                keeper
            }),
            _ => value,
        });
        by_loop
    }

    /// The moves on the edge between two blocks.
    fn moves(&mut self, layout: &Layout, nesting: &Nesting, from: u32, to: u32) -> Result<Vec<Draft>, TooLarge> {
        let site = self.blocks[from as usize].exit_site;
        let draft = |action, input, output| Draft { action, inputs: vec![input], outputs: vec![output], site };
        let mut moves = Vec::new();
        for left in nesting.loops(from).take_while(|around| !around.contains(to)) {
            let kept = layout.kept.get(&left.header).map_or(&[][..], Vec::as_slice);
            self.spend(kept.len() as u64)?;
            let reached = kept.iter().filter(|(value, _)| nesting.dominators.dominates(self.block_of(*value), from));
            moves.extend(reached.map(|&(value, keeper)| draft(Planned::Keep, value, keeper)));
        }
        let edge = nesting.predecessors(to).partition_point(|&predecessor| predecessor < from);
        let phis = self.blocks[to as usize].phis.iter().map(|phi| (phi.sources[edge], phi.value));
        let mut phis: Vec<_> = phis.filter(|(source, phi)| source != phi).collect();
        // Phis change at once, so one that feeds another is read before any is written.
        let changing: HashSet<Value> = phis.iter().map(|&(_, phi)| phi).collect();
        for (source, _) in phis.iter_mut().filter(|(source, _)| changing.contains(source)) {
            let copy = self.value(Source::Block(from));
            moves.push(draft(Planned::Copy, std::mem::replace(source, copy), copy));
        }
        moves.extend(phis.into_iter().map(|(source, phi)| draft(Planned::Phi(to), source, phi)));
        Ok(moves)
    }
}

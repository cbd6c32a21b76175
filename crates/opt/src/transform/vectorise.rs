//! Superword-level parallelism (Larsen and Amarasinghe, 2000): does with one vector instruction what a shader does
//! component by component.
//!
//! A *pack* is a few scalar instructions of one block and one opcode whose results become the lanes of a vector. The
//! search starts where scalars are gathered into a vector, and goes up through their operands for as long as that
//! saves instructions. A pack is replaced where its last member stands, by the vector instruction and an extraction
//! for each member. The simplifier then cancels those extractions against the constructions that use them.

use super::Context;
use super::lanes::{Lane, lanes_of};
use crate::ir::{Block, Class, Flags, Ir, MOST_INDICES, Table, Value, Values};
use smallvec::SmallVec;
use spirvkit_core::grammar::Op;

/// How many packs are tried for one gathering, and how deeply they may nest.
const MOST_TRIED: u32 = 128;
const MOST_LEVELS: u32 = 24;

type Members = SmallVec<[Value; 4]>;

/// Where an instruction of the current block stands, and who uses it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Standing {
    position: u32,
    /// The position of its first user in the block.
    first_use: u32,
    /// One more than the index of the pack that it is in.
    pack: u32,
}

struct Pack {
    members: Members,
    /// For each operand, its value in each member.
    operands: SmallVec<[Members; 3]>,
}

struct Packer<'a, 'm> {
    ir: &'a mut Ir<'m>,
    uses: &'a Table<u32>,
    standings: &'a mut Table<Standing>,
    packs: Vec<Pack>,
    tries: u32,
}

/// Forms vector instructions where that makes the code shorter, and joins an extraction to the only one that uses it.
pub(crate) fn vectorise(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, scratch, .. } = cx;
    let uses = scratch.numbers.cleared();
    function.for_each_instruction(|inst| {
        ir.args(inst).iter().filter(|_| ir[inst].class != Class::Debug).for_each(|&arg| uses.count(arg))
    });
    let mut packer = Packer { ir, uses, standings: &mut scratch.standings, packs: Vec::new(), tries: 0 };
    let mut has_changed = false;
    for block in &mut function.blocks {
        packer.find_packs(block);
        if packer.packs.is_empty() {
            has_changed |= packer.join_extractions(block);
        } else {
            packer.replace_packs(block);
            has_changed = true;
        }
    }
    has_changed
}

impl Packer<'_, '_> {
    fn join_extractions(&mut self, block: &Block) -> bool {
        let mut has_changed = false;
        for &outer in &block.body {
            let inner = self.ir.first_arg(outer);
            let is_extraction =
                |inst| self.ir.op(inst) == Op::CompositeExtract && !self.ir[inst].flags.contains(Flags::FIXED);
            if is_extraction(outer)
                && is_extraction(inner)
                && self.uses.at(inner) == 1
                && self.ir.type_of(inner).is_plain()
                && self.ir.literals(inner).len() + self.ir.literals(outer).len() <= MOST_INDICES
            {
                let path = [self.ir.literals(inner), self.ir.literals(outer)].concat();
                self.ir.rewrite(outer, Op::CompositeExtract, &[self.ir.first_arg(inner)], &path);
                has_changed = true;
            }
        }
        has_changed
    }

    fn find_packs(&mut self, block: &Block) {
        let is_gathering = |ir: &Ir<'_>, inst| {
            matches!(ir.op(inst), Op::CompositeConstruct | Op::CompositeInsert) && ir.type_of(inst).is_vector()
        };
        if !block.body.iter().any(|&inst| is_gathering(self.ir, inst)) {
            return;
        }
        self.standings.cleared();
        for (position, inst) in (0..).zip(block.code(self.ir)) {
            for &arg in self.ir.args(inst) {
                if let Some(standing) = self.standings.get(arg) {
                    self.standings.set(arg, Standing { first_use: standing.first_use.min(position), ..standing });
                }
            }
            self.standings.set(inst, Standing { position, first_use: u32::MAX, pack: 0 });
        }
        for &gathering in block.body.iter().rev() {
            let Some(lanes) = is_gathering(self.ir, gathering).then(|| lanes_of(self.ir, gathering)).flatten() else {
                continue;
            };
            let scalars: Members = lanes.iter().map(|lane| lane.scalar).collect();
            let ir = &*self.ir;
            let runs: SmallVec<[Members; 4]> =
                scalars.chunk_by(|&a, &b| ir.op(a) == ir.op(b)).map(Members::from_slice).collect();
            for run in runs.iter().filter(|run| (2..=4).contains(&run.len())) {
                self.tries = MOST_TRIED;
                // A gathering that is all one pack goes too.
                self.keep_if_it_pays(run, &[], 0, -i32::from(run.len() == lanes.len()));
            }
        }
    }

    /// Packs `members` and what they are made from, if that saves more than `alternative` instructions. Returns the
    /// saving of whichever is better. `users` is the pack that takes them as an operand, if one does.
    fn keep_if_it_pays(&mut self, members: &[Value], users: &[Value], level: u32, alternative: i32) -> i32 {
        let kept = self.packs.len();
        match self.pack(members, users, level) {
            Some(saving) if saving > alternative => saving,
            _ => {
                for member in self.packs.drain(kept..).flat_map(|pack| pack.members) {
                    self.standings.set(member, Standing { pack: 0, ..self.standings.at(member) });
                }
                alternative
            }
        }
    }

    /// Whether nothing uses the member in `lane` but the same lane of `users`, or else the gathering.
    fn has_one_user(&self, members: &[Value], users: &[Value], lane: usize) -> bool {
        let own_uses =
            users.get(lane).map_or(1, |&user| self.ir.args(user).iter().filter(|&&arg| arg == members[lane]).count());
        self.uses.at(members[lane]) as usize == own_uses
    }

    fn can_pack(&self, members: &[Value], users: &[Value]) -> Option<()> {
        let ir = &*self.ir;
        let first = members[0];
        let standings: SmallVec<[Standing; 4]> =
            members.iter().map(|&member| self.standings.get(member)).collect::<Option<_>>()?;
        let last = standings.iter().map(|standing| standing.position).max()?;
        let types = |inst| ir.args(inst).iter().map(|&arg| ir[arg].ty).chain([ir[inst].ty]);
        let is_alike = |(index, &member): (usize, &Value)| {
            ir.op(member) == ir.op(first)
                && types(member).eq(types(first))
                && ir.has_same_decorations(member, first)
                && !members[..index].contains(&member)
        };
        // A member moves down to the last one. So does its user in the pack above, but no other.
        let can_wait = |(lane, standing): (usize, &Standing)| {
            standing.pack == 0
                && (standing.first_use > last || !users.is_empty() && self.has_one_user(members, users, lane))
        };
        let can_pack = ir[first].class == Class::Pure
            && !ir[first].flags.contains(Flags::FIXED)
            && ir.is_componentwise(first)
            && types(first).all(|ty| ir.ty(ty).is_scalar() && ir.ty(ty).format.is_some())
            && members.iter().enumerate().all(is_alike)
            && standings.iter().enumerate().all(can_wait);
        can_pack.then_some(())
    }

    /// Packs `members`, and returns how many instructions that saves.
    fn pack(&mut self, members: &[Value], users: &[Value], level: u32) -> Option<i32> {
        self.tries = self.tries.checked_sub(1).filter(|_| level < MOST_LEVELS)?;
        self.can_pack(members, users)?;
        let operands = self.operands(members);
        // A member that has another user must be extracted.
        let mut saving = (0..members.len()).filter(|&lane| self.has_one_user(members, users, lane)).count() as i32 - 1;
        let number = self.packs.len() as u32 + 1;
        members
            .iter()
            .for_each(|&member| self.standings.set(member, Standing { pack: number, ..self.standings.at(member) }));
        self.packs.push(Pack { members: members.into(), operands: operands.clone() });
        for (index, lanes) in operands.iter().enumerate() {
            let is_packed = self
                .standings
                .at(lanes[0])
                .pack
                .checked_sub(1)
                .is_some_and(|it| self.packs[it as usize].members == *lanes);
            if !is_packed && !operands[..index].contains(lanes) {
                let gathered = self.saving_by_gathering(lanes, self.ir.op(members[0]));
                saving += self.keep_if_it_pays(lanes, members, level + 1, gathered);
            }
        }
        Some(saving)
    }

    /// The operands of `members`. Those of a commutative instruction are swapped where they then line up better.
    fn operands(&self, members: &[Value]) -> SmallVec<[Members; 3]> {
        let ir = &*self.ir;
        let model = ir.args(members[0]);
        let likeness = |a: Value, b: Value| match Lane::of_scalar(ir, a).source {
            _ if a == b => 2,
            Value::NONE => u32::from(ir.op(a) == ir.op(b)),
            source => 2 * u32::from(source == Lane::of_scalar(ir, b).source),
        };
        let arg = |member: Value, index: usize| match *ir.args(member) {
            [a, b]
                if ir.is_commutative(member)
                    && likeness(model[0], b) + likeness(model[1], a)
                        > likeness(model[0], a) + likeness(model[1], b) =>
            {
                [b, a][index]
            }
            ref args => args[index],
        };
        (0..model.len()).map(|index| members.iter().map(|&member| arg(member, index)).collect()).collect()
    }

    /// What is saved if `scalars` stay as they are, and are gathered into a vector for an instruction `op`.
    fn saving_by_gathering(&self, scalars: &[Value], op: Op) -> i32 {
        let ir = &*self.ir;
        let lanes: SmallVec<[Lane; 4]> = scalars.iter().map(|&scalar| Lane::of_scalar(ir, scalar)).collect();
        let is_splat = scalars.iter().all(|&scalar| scalar == scalars[0]);
        if lanes.iter().all(|lane| lane.is_constant(ir)) || is_splat && op == Op::FMul {
            return 0;
        }
        let source = lanes[0].source;
        if source == Value::NONE || is_splat || lanes.iter().any(|lane| lane.source != source) {
            return -1;
        }
        let is_whole = ir.type_of(source).count as usize == lanes.len()
            && (0..).zip(&lanes).all(|(index, lane)| lane.index == index);
        scalars.iter().filter(|&&extraction| self.uses.at(extraction) == 1).count() as i32 - i32::from(!is_whole)
    }

    fn replace_packs(&mut self, block: &mut Block) {
        let mut missing: Vec<usize> = self.packs.iter().map(|pack| pack.members.len()).collect();
        // Debug information about a member waits until the member has its new place.
        let mut waiting = vec![Values::new(); self.packs.len()];
        for inst in std::mem::take(&mut block.body) {
            let described = self.ir.described(inst);
            match self.standings.at(described.unwrap_or(inst)).pack.checked_sub(1).map(|index| index as usize) {
                Some(index) if described.is_some() && missing[index] > 0 => waiting[index].push(inst),
                Some(index) if described.is_none() => {
                    missing[index] -= 1;
                    if missing[index] == 0 {
                        emit(self.ir, &self.packs[index], &mut block.body);
                        block.body.extend_from_slice(&waiting[index]);
                    }
                }
                _ => block.body.push(inst),
            }
        }
        self.packs.clear();
    }
}

fn emit(ir: &mut Ir<'_>, pack: &Pack, body: &mut Vec<Value>) {
    let count = pack.members.len();
    let vector = ir.duplicate(pack.members[0]);
    ir[vector].ty = ir.vector_type(ir[vector].ty, count);
    for (index, scalars) in pack.operands.iter().enumerate() {
        let ty = ir.vector_type(ir[scalars[0]].ty, count);
        let gathered = ir.add(Op::CompositeConstruct, ty, scalars, &[]);
        ir[gathered].location = ir[vector].location;
        ir.args_mut(vector)[index] = gathered;
        body.push(gathered);
    }
    body.push(vector);
    for (index, &member) in (0..).zip(&pack.members) {
        ir.rewrite(member, Op::CompositeExtract, &[vector], &[index]);
        ir[member].flags.remove(Flags::PRECISE | Flags::DECORATED);
        body.push(member);
    }
}

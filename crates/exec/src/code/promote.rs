//! SSA construction: replaces the locals that are never indexed at run time with values and phis.
//!
//! Phis are made on demand, as Braun and others do in "Simple and Efficient Construction of Static Single Assignment
//! Form". A read takes the last write in its own block, or else searches backwards, and adds a phi where different
//! writes can meet. The search climbs the dominator tree, and skips the blocks in which the local cannot have changed.
//! Phis that turn out to have one source are dropped at the end.

use super::{Code, Kind, Local, Nesting, Node, Phi, Source, TooLarge, Value};
use hashbrown::HashMap;

/// One word of a local.
type Cell = (Local, u32);

struct Promotion<'a> {
    code: &'a mut Code,
    nesting: &'a Nesting,
    /// The blocks that write each cell, in order, with the last value that they write.
    writes: HashMap<Cell, Vec<(u32, Value)>>,
    on_entry: HashMap<(Cell, u32), Value>,
    /// The phis that have no sources yet, by block and position.
    unfinished: Vec<(Cell, u32, usize)>,
}

impl Code {
    pub(super) fn promote_locals(&mut self, nesting: &Nesting) -> Result<(), TooLarge> {
        let mut is_indexed = vec![false; self.locals.len()];
        for node in self.blocks.iter().flat_map(|block| &block.nodes) {
            if let (Kind::Read(local, _), 1) | (Kind::Write(local, _), 2) = (&node.kind, node.inputs.len()) {
                is_indexed[local.0 as usize] = true;
            }
        }
        let (writes, on_entry) = Default::default();
        let mut promotion = Promotion { code: self, nesting, writes, on_entry, unfinished: Vec::new() };
        for (cell, block, output) in promotion.take_accesses(&is_indexed) {
            let value = promotion.value_on_entry(cell, block)?;
            promotion.code.replace(output, value);
        }
        while let Some((cell, block, position)) = promotion.unfinished.pop() {
            let sources = nesting.predecessors(block).iter().map(|&from| promotion.value_on_exit(cell, from));
            let sources = sources.collect::<Result<_, _>>()?;
            promotion.code.blocks[block as usize].phis[position].sources = sources;
        }
        self.drop_trivial_phis(nesting)
    }

    /// Drops the phis that have only one source besides themselves, and resolves all uses.
    pub(super) fn drop_trivial_phis(&mut self, nesting: &Nesting) -> Result<(), TooLarge> {
        while self.drop_some_trivial_phis()? {}
        self.rewrite_uses(nesting, |code, value, _| code.resolve(value));
        Ok(())
    }

    /// Makes one pass over the phis, and says whether it has dropped any.
    fn drop_some_trivial_phis(&mut self) -> Result<bool, TooLarge> {
        let mut dropped = false;
        self.spend_lightly(self.blocks.len())?;
        for block in 0..self.blocks.len() {
            let mut phis = std::mem::take(&mut self.blocks[block].phis);
            self.spend(phis.len() as u64)?;
            self.spend_lightly(phis.iter().map(|phi| phi.sources.len()).sum())?;
            phis.retain(|phi| {
                let mut others = phi.sources.iter().map(|&source| self.resolve(source)).filter(|&it| it != phi.value);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                only.inspect(|&only| self.replace(phi.value, only));
                dropped |= only.is_some();
                only.is_none()
            });
            self.blocks[block].phis = phis;
        }
        Ok(dropped)
    }
}

impl Promotion<'_> {
    /// Removes the accesses to promoted locals. It returns the reads that no write precedes in their own block.
    fn take_accesses(&mut self, is_indexed: &[bool]) -> Vec<(Cell, u32, Value)> {
        let mut exposed = Vec::new();
        for block in 0..self.code.blocks.len() as u32 {
            let mut nodes = std::mem::take(&mut self.code.blocks[block as usize].nodes);
            nodes.retain(|Node { kind, inputs, outputs, .. }| {
                match *kind {
                    Kind::Read(local, word) if !is_indexed[local.0 as usize] => {
                        match self.written_in((local, word), block) {
                            Some(value) => self.code.replace(outputs[0], value),
                            None => exposed.push(((local, word), block, outputs[0])),
                        }
                    }
                    Kind::Write(local, word) if !is_indexed[local.0 as usize] => {
                        self.write((local, word), block, inputs[0]);
                    }
                    Kind::Reset(local) if !is_indexed[local.0 as usize] => {
                        (0..self.code.locals[local.0 as usize])
                            .for_each(|word| self.write((local, word), block, inputs[0]));
                    }
                    _ => return true,
                }
                false
            });
            self.code.blocks[block as usize].nodes = nodes;
        }
        exposed
    }

    fn write(&mut self, cell: Cell, block: u32, value: Value) {
        let writes = self.writes.entry(cell).or_default();
        writes.pop_if(|last| last.0 == block);
        writes.push((block, value));
    }

    fn written_in(&self, cell: Cell, block: u32) -> Option<Value> {
        let writes = self.writes.get(&cell)?;
        writes.binary_search_by_key(&block, |write| write.0).ok().map(|index| writes[index].1)
    }

    fn value_on_exit(&mut self, cell: Cell, block: u32) -> Result<Value, TooLarge> {
        self.code.spend(1)?;
        self.written_in(cell, block).map_or_else(|| self.value_on_entry(cell, block), Ok)
    }

    fn value_on_entry(&mut self, cell: Cell, start: u32) -> Result<Value, TooLarge> {
        let nesting = self.nesting;
        let writes = self.writes.get(&cell).map_or(&[][..], Vec::as_slice);
        let mut block = start;
        let value = loop {
            self.code.spend(1)?;
            if let Some(&known) = self.on_entry.get(&(cell, block)) {
                break known;
            }
            let (earlier, later) = writes.split_at(writes.partition_point(|write| write.0 < block));
            let (Some(&(writer, written)), Some(dominator)) = (earlier.last(), nesting.dominators.immediate(block))
            else {
                break self.code.constant(0);
            };
            // A later write comes round again through each loop that holds both it and the block.
            let rewrites = |after: u32| {
                let mut loops = nesting.loops(block).take_while(|around| around.header > after);
                later.first().is_some_and(|next| loops.any(|around| around.contains(next.0)))
            };
            if nesting.dominators.dominates(writer, block) && !rewrites(writer) {
                break written;
            }
            if nesting.predecessors(block).len() > 1 && (writer > dominator || rewrites(dominator)) {
                let value = self.code.value(Source::Block(block));
                let phis = &mut self.code.blocks[block as usize].phis;
                self.unfinished.push((cell, block, phis.len()));
                phis.push(Phi { value, sources: Vec::new() });
                self.on_entry.insert((cell, block), value);
                break value;
            }
            match self.written_in(cell, dominator) {
                Some(value) => break value,
                None if dominator <= writer => block = dominator,
                // Nothing changes the cell until the writer, or the header of a loop that writes it later.
                None => {
                    let rewriting =
                        nesting.loops(dominator).find(|it| later.first().is_some_and(|next| it.contains(next.0)));
                    block = nesting.earliest_dominator(dominator, rewriting.map_or(0, |it| it.header).max(writer + 1));
                }
            }
        };
        self.on_entry.insert((cell, start), value);
        Ok(value)
    }
}

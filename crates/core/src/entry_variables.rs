//! The global variables that each entry point reaches.
//!
//! A function reaches what its instructions use and what its callees reach. A global instruction, such as a variable
//! with an initialiser, an operation on constants or a piece of debug information, reaches what its operands do.
//! That graph can have cycles, so Kosaraju's algorithm first condenses it to its strongly connected components. One
//! pass over the condensed edges then carries a bit for each of 64 entry points at a time.

use crate::flow::{ControlFlowGraph, DepthFirst, Edges};
use crate::grammar::{Op, word};
use crate::{EntryInst, Id, Inst, Module};

impl Module<'_> {
    /// Calls `visit` with the index of each entry point and each global variable that it reaches, of those for which
    /// `is_wanted` holds. An entry point's variables come in the order of their declarations. Being listed in its
    /// interface does not count.
    ///
    /// ```
    /// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// let mut reached = 0;
    /// module.for_each_entry_variable(|_| true, |_, _| reached += 1);
    /// assert_eq!(reached, module.global_variables().count());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn for_each_entry_variable(&self, is_wanted: impl Fn(Id) -> bool, mut visit: impl FnMut(usize, Id)) {
        let mut variables: Vec<Inst> =
            self.global_variables().filter(|variable| is_wanted(variable.id(word::RESULT))).collect();
        if variables.is_empty() {
            return;
        }
        // The nodes are the positions of instructions, and a function's node is its `OpFunction`.
        let mut graph = ControlFlowGraph::default();
        graph.set(self.instructions().map(|inst| (None, self.globals_used_by(inst))));
        let root = |entry: &EntryInst| Some(self.functions()[self.function_index(entry.function)?].insts.start);
        let mut search = DepthFirst::default();
        search.compute(&graph, Edges::Branches, self.entry_points().iter().filter_map(root));
        variables.retain(|variable| search.reaches(variable.index()));
        if variables.is_empty() {
            return;
        }
        let condensed = Condensed::of(&graph, &search);
        let component = |position: u32| condensed.component_of[position as usize] as usize;
        const BATCH: usize = u64::BITS as usize;
        for (first_entry, entries) in (0..).step_by(BATCH).zip(self.entry_points().chunks(BATCH)) {
            let mut reached_by = vec![0u64; condensed.count];
            for (bit, entry) in entries.iter().enumerate() {
                if let Some(root) = root(entry) {
                    reached_by[component(root)] |= 1 << bit;
                }
            }
            for &(from, to) in &condensed.edges {
                reached_by[to as usize] |= reached_by[from as usize];
            }
            for variable in &variables {
                let mut bits = reached_by[component(variable.index())];
                while bits != 0 {
                    visit(first_entry + bits.trailing_zeros() as usize, variable.id(word::RESULT));
                    bits &= bits - 1;
                }
            }
        }
    }

    /// The positions of the global instructions that `inst` uses. An `OpFunction` stands for its whole body.
    fn globals_used_by(&self, inst: Inst<'_>) -> Vec<u32> {
        let users = match inst.result().filter(|&id| self.block_index(id).is_none()) {
            Some(id) => match self.function_index(id) {
                Some(function) => self.functions()[function].insts.clone(),
                None => inst.index()..inst.index() + 1,
            },
            None => return Vec::new(),
        };
        let mut positions = Vec::new();
        for user in self.instructions_in(users) {
            self.for_each_use(user, |_, id| {
                // Debug information names functions without running them.
                let is_followed = self.op_of(id) != Op::Function || !user.op().is_extended();
                if self.block_index(id).is_none() && is_followed {
                    positions.extend(self.definition(id).map(Inst::index));
                }
            });
        }
        positions
    }
}

/// The part of a graph that a search reached, with each strongly connected component drawn into one node.
struct Condensed {
    component_of: Vec<u32>,
    /// The edges between components, each after all those that lead to its source.
    edges: Vec<(u32, u32)>,
    count: usize,
}

impl Condensed {
    /// The second half of Kosaraju's algorithm, of which `search` is the first.
    fn of(graph: &ControlFlowGraph, search: &DepthFirst) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut condensed = Self { component_of: vec![UNSEEN; graph.blocks().len()], edges: Vec::new(), count: 0 };
        let mut pending = Vec::new();
        for root in search.reverse_post_order() {
            if condensed.component_of[root as usize] != UNSEEN {
                continue;
            }
            let component = condensed.count as u32;
            condensed.count += 1;
            condensed.component_of[root as usize] = component;
            pending.push(root);
            while let Some(node) = pending.pop() {
                for &source in graph.predecessors(node, Edges::Branches).iter().filter(|&&it| search.reaches(it)) {
                    match condensed.component_of[source as usize] {
                        UNSEEN => {
                            condensed.component_of[source as usize] = component;
                            pending.push(source);
                        }
                        earlier => condensed.edges.push((earlier, component)),
                    }
                }
            }
        }
        condensed
    }
}

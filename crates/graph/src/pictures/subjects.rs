//! What is in each sort of picture.

use super::{Picture, Shape, Stroke};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::flow::{self, ConstructKind, Constructs, Dominators, Edges};
use spirvkit_core::grammar::{ExtSet, Op, word};
use spirvkit_core::{Function, Id, Inst, Module, Quoted};
use spirvkit_text::{Names, Snippet};

/// A longer line is cut short.
const MOST_CHARACTERS: usize = 120;

struct Describer<'m> {
    module: &'m Module<'m>,
    names: Names,
}

impl<'m> Describer<'m> {
    fn new(module: &'m Module<'m>) -> Self {
        Self { module, names: Names::new(module) }
    }

    fn name(&self, id: Id) -> String {
        self.names.get(id).map_or_else(|| id.to_string(), |name| format!("%{name}"))
    }

    fn snippet(&self, inst: Inst<'_>) -> Snippet {
        Snippet::new(self.module, Some(&self.names), inst)
    }

    fn line(&self, inst: Inst<'_>) -> String {
        shortened(self.snippet(inst).text())
    }

    fn is_debug(&self, inst: Inst<'_>) -> bool {
        inst.op().is_debug() || self.module.ext_set_of(inst).is_some_and(ExtSet::is_debug_info)
    }

    /// Each label that `branch` goes to, with the conditions on which it does.
    fn cases(&self, branch: Inst<'_>) -> HashMap<Id, Vec<String>> {
        let (mut cases, snippet) = (HashMap::<Id, Vec<String>>::new(), self.snippet(branch));
        let pieces: Vec<&str> = snippet.spans().map(|(_, bytes)| &snippet.text()[bytes]).collect();
        for (position, word) in self.module.target_words(branch).enumerate() {
            let condition = match (branch.op(), position) {
                (Op::BranchConditional, 0) => "true",
                (Op::BranchConditional, _) => "false",
                (Op::Switch, 0) => "default",
                // The pieces are the opcode, the selector and the default, and then a literal and a label for each
                // case.
                (Op::Switch, _) => pieces.get(2 * position + 1).unwrap_or(&""),
                _ => "",
            };
            cases.entry(branch.id(word)).or_default().push(condition.to_owned());
        }
        cases
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

impl Picture {
    /// The blocks of `function` inside their constructs, with its branches and its merge and continue edges.
    pub fn control_flow(module: &Module<'_>, function: &Function) -> Self {
        let describer = Describer::new(module);
        let mut picture = Self::titled(format!("control flow of {}", describer.name(function.id)));
        let mut edges = flow::ControlFlowGraph::default();
        edges.load(module, function);
        let mut dominators = Dominators::default();
        dominators.compute(&edges, Edges::Structured);
        let mut constructs = Constructs::default();
        constructs.compute(&edges, &dominators);
        let blocks = &module.blocks()[function.blocks.start as usize..function.blocks.end as usize];
        let label = |block: u32| blocks[block as usize].label(module).id(word::RESULT_WITHOUT_TYPE);

        // The item of each construct, and of each block.
        let mut groups = HashMap::new();
        let mut boxes = Vec::new();
        for block in edges.blocks() {
            let outwards = std::iter::successors(constructs.innermost(block), |inner| constructs.parent(inner));
            let key = |construct: &flow::Construct| (construct.header, construct.kind == ConstructKind::Continue);
            let mut group =
                constructs.around(block).and_then(|it| groups.get(&key(it)).copied()).unwrap_or(Self::WHOLE);
            // A block can start several constructs, such as a continue construct and a selection. The outermost comes
            // first.
            for opened in outwards.take_while(|it| it.entry() == block).collect::<Vec<_>>().into_iter().rev() {
                let merge = describer.name(label(opened.merge));
                let title = match opened.kind {
                    ConstructKind::Selection => format!("selection, merges at {merge}"),
                    ConstructKind::Switch => format!("switch, merges at {merge}"),
                    ConstructKind::Loop => format!("loop, merges at {merge}"),
                    ConstructKind::Continue => format!("continue of {}", describer.name(label(opened.header))),
                };
                group = picture.add(Shape::Group, title, group);
                groups.insert(key(opened), group);
            }
            let own = picture.add(Shape::Box, describer.name(label(block)), group);
            let code = module.instructions_in(blocks[block as usize].insts.clone()).skip(1);
            picture.items[own].lines =
                code.filter(|&it| !describer.is_debug(it)).map(|it| describer.line(it)).collect();
            boxes.push(own);
        }
        for (block, &from) in edges.blocks().zip(&boxes) {
            let cases = describer.cases(blocks[block as usize].terminator(module));
            for &target in edges.successors(block, Edges::Branches) {
                let stroke = if dominators.dominates(target, block) { Stroke::Back } else { Stroke::Plain };
                let conditions = cases.get(&label(target)).map_or_else(String::new, |list| shortened(&list.join(", ")));
                picture.connect(from, boxes[target as usize], conditions, stroke);
            }
            let roles = [("merge", Stroke::Merge), ("continue", Stroke::Continue)];
            for (&target, (role, stroke)) in edges.successors(block, Edges::Declared).iter().zip(roles) {
                picture.connect(from, boxes[target as usize], role, stroke);
            }
        }
        picture
    }

    /// The instructions of `function` by block, with an arrow from each value to each of its users. As a tree, a value
    /// that is used once, in its own block, hangs from its user. Constants and types show only in the text.
    pub fn data_flow(module: &Module<'_>, function: &Function) -> Self {
        let describer = Describer::new(module);
        let mut picture = Self::titled(format!("data flow of {}", describer.name(function.id)));
        let is_frame = |op: Op| op.is_merge() || matches!(op, Op::Function | Op::FunctionEnd);
        let has_no_data = |inst: Inst<'_>| is_frame(inst.op()) || matches!(inst.op(), Op::Branch | Op::Return);
        let code = module.instructions_in(function.insts.clone());

        let mut boxes = module.id_map::<Option<usize>>();
        for inst in code.clone().filter(|&inst| !describer.is_debug(inst)) {
            module.for_each_use(inst, |_, id| {
                let global =
                    module.definition(id).filter(|it| it.op().is_variable() && module.block_index(id).is_none());
                if let (Some(variable), None) = (global, boxes[id]) {
                    boxes[id] = Some(picture.add(Shape::Rounded, describer.line(variable), Self::WHOLE));
                }
            });
        }
        // A block gets its group at its first box, so that one without any is left out.
        let mut label = None;
        let mut group = Self::WHOLE;
        let mut users = Vec::new();
        for inst in code.filter(|&inst| !describer.is_debug(inst) && !has_no_data(inst)) {
            if inst.op() == Op::Label {
                label = inst.result();
                continue;
            }
            if let Some(label) = label.take() {
                group = picture.add(Shape::Group, describer.name(label), Self::WHOLE);
            }
            let own = picture.add(Shape::Box, describer.line(inst), group);
            inst.result().into_iter().for_each(|id| boxes[id] = Some(own));
            users.push((inst, own));
        }
        let mut use_counts = vec![0usize; picture.items.len()];
        for (inst, to) in users {
            let mut sources = Vec::new();
            module.for_each_use(inst, |_, id| sources.extend(boxes[id]));
            sources.sort_unstable();
            sources.dedup();
            for from in sources {
                picture.connect(from, to, "", if from < to { Stroke::Plain } else { Stroke::Back });
                use_counts[from] += 1;
                let is_inner =
                    use_counts[from] == 1 && from < to && picture.items[from].group == picture.items[to].group;
                picture.items[from].holder = if is_inner { to } else { picture.items[from].group };
            }
        }
        picture
    }

    /// Every function, with the entry points that start in it and an arrow to each function that it calls.
    pub fn calls(module: &Module<'_>) -> Self {
        let describer = Describer::new(module);
        let mut picture = Self::titled("calls".to_owned());
        let mut callees = HashSet::new();
        callees.extend(module.functions().iter().flat_map(|caller| module.calls(caller)).map(|call| call.callee));
        // The stack of a depth-first search: the box of a caller, if there is one, and the function that it calls.
        // Entry points are on top, then the other functions that nothing calls, and then those that only a cycle may
        // reach.
        let mut pending: Vec<(Option<usize>, Id)> = Vec::new();
        for is_called in [true, false] {
            let functions = module.functions().iter().rev().filter(|it| callees.contains(&it.id) == is_called);
            pending.extend(functions.map(|function| (None, function.id)));
        }
        let roots = pending.len();
        for entry in module.entry_points() {
            let own =
                picture.add(Shape::Rounded, format!("{} {}", entry.model, Quoted(entry.name(module))), Self::WHOLE);
            pending.push((Some(own), entry.function));
        }
        pending[roots..].reverse();

        let mut boxes = module.id_map::<Option<usize>>();
        while let Some((caller, id)) = pending.pop() {
            let item = match (boxes[id], caller) {
                (Some(_), None) => continue,
                (Some(_), Some(_)) => picture.add(Shape::Echo, format!("{} (above)", describer.name(id)), Self::WHOLE),
                (None, _) => {
                    let own = picture.add(Shape::Box, describer.name(id), Self::WHOLE);
                    let calls = module.function_index(id).map_or(&[][..], |at| module.calls(&module.functions()[at]));
                    let (mut seen, start) = (HashSet::new(), pending.len());
                    pending.extend(calls.iter().filter(|it| seen.insert(it.callee)).map(|it| (Some(own), it.callee)));
                    pending[start..].reverse();
                    *boxes[id].insert(own)
                }
            };
            if let Some((caller, callee)) = caller.zip(boxes[id]) {
                picture.items[item].holder = caller;
                picture.connect(caller, callee, "", Stroke::Plain);
            }
        }
        picture
    }
}

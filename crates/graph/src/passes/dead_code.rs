//! Marks what has an effect and all that it depends on, in data and in control, and removes the rest.

use super::effects::{Effects, for_each_store};
use super::unneeded::{eliminate_dead_functions, forget_in_debug_info, is_only_described, is_seen_outside};
use super::unreachable::{branch_to, remove_unreachable_blocks};
use super::{keys, remove_unused_groups};
use crate::annotations::applies_group;
use crate::decorated_types::DecoratedTypes;
use crate::entry_point::EntryPoint;
use crate::store::annotates;
use crate::{Decorated, Error, Flow, Graph, Node, NodeKey, NodeMap};
use spirvkit_core::flow::{ConstructKind, Merge};
use spirvkit_core::grammar::{BuiltIn, Capability, Decoration, Op, StorageClass};

/// What [`eliminate_dead_code`] keeps although nothing uses it.
///
/// ```
/// # use spirvkit_graph::passes::{Preserve, eliminate_dead_code};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// eliminate_dead_code(&mut graph, Preserve { bindings: true, ..Preserve::default() })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preserve {
    /// Variables with a descriptor set or a binding.
    pub bindings: bool,
    /// Every variable that an entry point lists. Outputs are kept in any case.
    pub interface: bool,
    /// Constants with a `SpecId`.
    pub spec_constants: bool,
}

/// Removes what cannot change the module's results: unused values, stores to variables that nothing reads, selections
/// and loops with no effect, unreachable blocks, and unused functions, variables, constants and types.
///
/// An instruction whose effects are not known is kept. Debug information keeps no code alive.
pub fn eliminate_dead_code(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    keys(graph.functions()).into_iter().try_for_each(|function| remove_unreachable_blocks(graph, function, false))?;
    eliminate_dead_functions(graph)?;
    let is_live = Marker::new(graph, preserve).run();

    let (mut dead, mut skipped) = (Vec::new(), Vec::new());
    for node in graph.nodes().filter(|node| !is_live[node.key()]) {
        match node.parent().filter(|block| is_live[block.key()] && node.op().is_terminator()).and_then(Node::merge) {
            Some(declaration) => skipped.push((node.key(), declaration.input(1).key())),
            None => dead.push(node.key()),
        }
    }
    skipped.into_iter().for_each(|(terminator, merge)| branch_to(graph, terminator, merge));
    let trimmed = |entry: EntryPoint<'_>| {
        let operands = entry.with_interface(entry.interface().filter(|variable| is_live[variable.key()]))?;
        Some((entry.node.key(), entry.node.op(), operands))
    };
    let entries: Vec<_> = EntryPoint::all(graph).filter_map(trimmed).collect();
    entries.into_iter().try_for_each(|(key, op, operands)| graph.set_words(key, op, &operands))?;
    forget_in_debug_info(graph, |key| !is_live[key])?;
    graph.remove_all(dead)?;
    remove_unused_groups(graph)
}

/// A block is live if it stays. A header's branch is live if its construct stays; if not, the header goes straight to
/// the merge block.
struct Marker<'g> {
    graph: &'g Graph,
    preserve: Preserve,
    effects: Effects,
    is_live: NodeMap<bool>,
    pending: Vec<Node<'g>>,
    /// For each label, the header whose branch decides whether that block runs.
    headers: NodeMap<NodeKey>,
    is_loop_header: NodeMap<bool>,
    has_id_decorations: bool,
    pinned_blocks: DecoratedTypes,
}

impl<'g> Marker<'g> {
    fn new(graph: &'g Graph, preserve: Preserve) -> Self {
        let (is_live, headers, is_loop_header) = (graph.node_map(), NodeMap::default(), graph.node_map());
        Self {
            graph,
            preserve,
            effects: Effects::new(graph),
            is_live,
            pending: Vec::new(),
            headers,
            is_loop_header,
            has_id_decorations: false,
            pinned_blocks: DecoratedTypes::new(changes_invocations),
        }
    }

    fn run(mut self) -> NodeMap<bool> {
        let (is_structured, mut debug_info) = (self.graph.has_capability(Capability::Shader), Vec::new());
        for outermost in self.graph.outermost() {
            match outermost.op() {
                _ if self.effects.is_debug_info(outermost) => debug_info.push(outermost),
                Op::Function => self.start_function(outermost, is_structured, &mut debug_info),
                _ => self.start_declaration(outermost),
            }
        }
        self.propagate();
        for node in debug_info {
            let mut needs = node.inputs().filter(|&input| !is_only_described(input)).map(|input| input.def());
            let is_there =
                |def: Node<'_>| self.is_live[def.key()] || !(def.parent().is_some() || def.op().is_variable());
            if node.parent().is_none_or(|parent| self.is_live[parent.key()]) && needs.clone().all(is_there) {
                self.is_live[node.key()] = true;
                needs.by_ref().for_each(|def| self.mark(def));
            }
        }
        self.propagate();
        self.is_live
    }

    fn start_declaration(&mut self, node: Node<'g>) {
        let is_root = match node.op() {
            Op::EntryPoint | Op::ConditionalEntryPointINTEL if !self.preserve.interface => {
                self.is_live[node.key()] = true;
                let first = EntryPoint::of(node).map_or(0, |entry| entry.name_word);
                return node.inputs().filter(|input| input.word < first).for_each(|input| self.mark(input.def()));
            }
            // These go if their targets do.
            op if annotates(op) => {
                self.has_id_decorations |= !applies_group(op) && node.inputs().len() > 1;
                return self.is_live[node.key()] = true;
            }
            op if op.is_variable() => !is_optional_class(node.storage_class()) || self.is_pinned(node),
            op if op.is_constant_or_undef() => self.is_pinned(node),
            op => !op.is_type() && !matches!(op, Op::String | Op::ExtInstImport),
        };
        if is_root {
            self.mark(node);
        }
    }

    /// Whether a decoration keeps a global variable or a constant.
    fn is_pinned(&mut self, node: Node<'_>) -> bool {
        let pins = |decorated: Decorated<'_>| match decorated.kind {
            Decoration::DescriptorSet | Decoration::Binding => self.preserve.bindings,
            Decoration::SpecId => self.preserve.spec_constants,
            _ => changes_invocations(&decorated),
        };
        let is_input = node.op().is_variable() && node.storage_class() == StorageClass::Input;
        is_seen_outside(node) || node.decorations().any(pins) || (is_input && self.pinned_blocks.is_held_by(node))
    }

    fn start_function(&mut self, function: Node<'g>, is_structured: bool, debug_info: &mut Vec<Node<'g>>) {
        if is_structured && function.blocks().any(|block| block.merge().is_some()) {
            self.find_headers(function);
        }
        function.blocks().take(1).for_each(|entry| self.mark(entry));
        for node in function.subtree() {
            match node.op() {
                _ if self.effects.is_debug_info(node) => debug_info.push(node),
                // Skipping a construct that never reaches its merge block would run into `OpUnreachable`.
                Op::SelectionMerge | Op::LoopMerge if node.input(1).predecessors().next().is_none() => self.mark(node),
                op if op.is_branch() || matches!(op, Op::Label | Op::SelectionMerge | Op::LoopMerge) => {
                    if !is_structured {
                        self.mark(node);
                    }
                }
                _ if self.effects.is_removable(node) => {}
                _ => self.mark(node),
            }
        }
    }

    fn find_headers(&mut self, function: Node<'g>) {
        let flow = Flow::new(function);
        let constructs = flow.constructs();
        for block in flow.edges().blocks() {
            self.is_loop_header[flow.block(block)] = matches!(flow.edges().merge(block), Some(Merge::Loop { .. }));
            let mut outwards = std::iter::successors(constructs.innermost(block), |inner| constructs.parent(inner));
            if let Some(around) = outwards.find(|it| it.header != block || it.kind == ConstructKind::Continue) {
                self.headers[flow.block(block)] = flow.block(around.header);
            }
        }
    }

    #[inline]
    fn mark(&mut self, node: Node<'g>) {
        if !std::mem::replace(&mut self.is_live[node.key()], true) {
            self.pending.push(node);
        }
    }

    fn mark_all(&mut self, nodes: impl IntoIterator<Item = Node<'g>>) {
        nodes.into_iter().for_each(|node| self.mark(node));
    }

    fn propagate(&mut self) {
        while let Some(node) = self.pending.pop() {
            node.inputs().for_each(|input| self.mark(input.def()));
            if self.has_id_decorations {
                let parameters = node.decorations().flat_map(|decorated| decorated.parameters.nodes());
                self.mark_all(parameters);
            }
            match node.op() {
                Op::Function => {}
                Op::Label => {
                    self.mark_all(self.graph.node(self.headers[node.key()]).terminator());
                    self.mark_all(node.merge().map(|declaration| declaration.input(1)).or(node.terminator()));
                }
                op => {
                    self.mark_all(node.children());
                    self.follow_control(node);
                    if op.is_variable() && self.effects.is_private(node) {
                        // Only a read, or a use that is not known, makes such a variable live.
                        for_each_store(node, |store| self.mark(store));
                    }
                }
            }
        }
    }

    /// Marks the branches that decide whether, or how often, an instruction runs, and what a phi chooses.
    fn follow_control(&mut self, node: Node<'g>) {
        let Some(block) = node.parent() else { return };
        self.mark(block);
        if self.is_loop_header[block.key()] || node.op().is_branch() || node.op() == Op::SelectionMerge {
            self.mark_all(block.merge());
            self.mark_all(block.terminator());
        }
        let edges_into = |label: Node<'g>| label.users().filter(|user| user.op().is_branch());
        match node.op() {
            Op::Phi => self.mark_all(node.inputs().filter_map(|input| input.def().terminator())),
            Op::SelectionMerge => self.mark_all(edges_into(node.input(1))),
            Op::LoopMerge => self.mark_all([node.input(1), node.input(2), block].into_iter().flat_map(edges_into)),
            _ => {}
        }
    }
}

/// Whether merely declaring an input with this changes how often the shader runs, or what it passes on.
fn changes_invocations(decorated: &Decorated<'_>) -> bool {
    match decorated.kind {
        Decoration::BuiltIn => matches!(BuiltIn(decorated.value()), BuiltIn::SampleId | BuiltIn::SamplePosition),
        kind => matches!(kind, Decoration::Sample | Decoration::PassthroughNV),
    }
}

/// Whether a global variable of this class does nothing unless it is used. Others, such as outputs and ray payloads,
/// are matched up by their locations.
fn is_optional_class(class: StorageClass) -> bool {
    use StorageClass as S;
    let resources = [S::UniformConstant, S::Uniform, S::StorageBuffer, S::PushConstant, S::AtomicCounter];
    matches!(class, S::Private | S::Workgroup | S::Input) || resources.contains(&class)
}

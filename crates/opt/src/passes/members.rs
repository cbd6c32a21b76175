//! Dead-member elimination: removes the members of structs that nothing reads or addresses.
//!
//! Liveness belongs to the struct type, not to a value. So an instruction that only moves a whole value within the
//! module needs no member, and one that hands it to the outside, or that this pass does not know, needs them all.

use super::support::{Chain, Typed, integer};
use super::{flatten_decorations, keys};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::{Capability, Decoration, Op, StorageClass, word};
use spirvkit_core::{Id, Section};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// Removes the unused members of the structs in uniform buffers, push constants and the shader's own variables. The
/// others keep their offsets, and each struct keeps at least one. Storage buffers, inputs and outputs stay whole, and so
/// does everything in a kernel.
pub fn eliminate_dead_members(graph: &mut Graph) -> Result<(), Error> {
    if !graph.has_capability(Capability::Shader) || graph.has_capability(Capability::Addresses) {
        return Ok(());
    }
    let mut liveness = Liveness::default();
    graph.nodes().for_each(|node| liveness.visit(node));
    let structs = graph.section(Section::Globals).filter(|node| node.op() == Op::TypeStruct);
    let renumbering =
        Renumbering(structs.clone().filter_map(|ty| Some((ty.id(), liveness.new_indices(ty)?))).collect());
    if renumbering.0.is_empty() {
        return Ok(());
    }
    let structs = keys(structs);
    if graph.section(Section::Annotations).any(|node| node.op() == Op::GroupMemberDecorate) {
        flatten_decorations(graph)?;
    }
    graph.keys().into_iter().try_for_each(|key| renumbering.rewrite_user(graph, key))?;
    // Until here, paths were followed through the old members.
    structs
        .into_iter()
        .try_for_each(|key| renumbering.drop_operands(graph, key, graph.node(key).id(), word::TypeStruct::MEMBER_TYPES))
}

/// The struct that each of `indices` picks from, starting at the type `ty`, with its position and the member.
fn members_on_path<'g>(ty: Node<'g>, indices: &[u32]) -> Vec<(usize, Id, u32)> {
    let steps = indices.iter().enumerate().scan(ty, |ty, (position, &index)| {
        let composite = std::mem::replace(ty, ty.part(index));
        Some((composite.op() == Op::TypeStruct).then_some((position, composite.id(), index)))
    });
    steps.flatten().collect()
}

#[derive(Default)]
struct Liveness {
    members: HashSet<(Id, u32)>,
    /// The types all of whose members are live, at any depth and through pointers.
    whole: HashSet<Id>,
}

impl Liveness {
    fn visit(&mut self, node: Node<'_>) {
        use StorageClass as S;
        if node.linkage().is_some() {
            return self.keep_all_of(node);
        }
        match node.view() {
            View::TypePointer { storage_class, ty } => {
                let has = |kind| ty.innermost().decoration(kind).is_some();
                let is_own = match storage_class {
                    S::Function | S::Private | S::PushConstant => true,
                    S::Uniform => !has(Decoration::BufferBlock),
                    // Blocks of workgroup memory overlay one another.
                    S::Workgroup => !has(Decoration::Block),
                    _ => false,
                };
                if !is_own {
                    self.keep_whole(*ty);
                }
            }
            View::TypeStruct { .. } if node.last_child().is_some() => self.keep_whole(node),
            View::TypeStruct { .. } | View::TypeArray { .. } | View::TypeRuntimeArray { .. } => {}
            View::TypeFunction { .. } | View::Function { .. } | View::FunctionParameter { .. } => {}
            View::FunctionCall { .. } | View::ReturnValue { .. } | View::Variable { .. } | View::Undef { .. } => {}
            View::Load { pointer, .. } | View::Store { pointer, .. } if pointer.pointee().exists() => {
                // Before legalisation, a struct may be stored through a pointer to one that only looks alike.
                let value = if let View::Store { object, .. } = node.view() { *object } else { node };
                if value.ty() != pointer.pointee() {
                    self.keep_all_of(node);
                }
            }
            View::CopyMemory { target, source, .. } if target.pointee() == source.pointee() => {}
            View::CopyObject { .. } | View::Phi { .. } | View::Select { .. } | View::CompositeInsert { .. } => {}
            View::CompositeConstruct { .. } | View::ConstantComposite { .. } | View::ConstantNull { .. } => {}
            View::SpecConstantComposite { .. } | View::EntryPoint { .. } => {}
            View::CompositeExtract { composite, indexes, .. } => {
                let path = members_on_path(composite.ty(), &Vec::from_iter(indexes));
                self.members.extend(path.into_iter().map(|(_, ty, member)| (ty, member)));
            }
            View::ArrayLength { structure, array_member, .. } => {
                _ = self.members.insert((structure.pointee().id(), array_member))
            }
            _ if node.op().is_debug() || node.op().is_decoration() => {}
            _ if node.extended().is_some_and(|(set, _)| set.is_debug_info()) => {}
            _ => match Chain::plain(node) {
                Some(chain) => {
                    let steps = chain.steps().filter(|step| step.composite.op() == Op::TypeStruct);
                    self.members.extend(steps.map(|step| (step.composite.id(), step.index.index_value().unwrap_or(0))));
                }
                None => self.keep_all_of(node),
            },
        }
    }

    /// Keeps whole every type that `node` names or that one of its operands has.
    fn keep_all_of(&mut self, node: Node<'_>) {
        for used in node.inputs().map(|input| input.def()) {
            self.keep_whole(if used.op().is_type() { used } else { used.ty() });
        }
    }

    fn keep_whole(&mut self, ty: Node<'_>) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if ty.op().is_type() && self.whole.insert(ty.id()) {
                pending.extend(ty.subtree().flat_map(Node::inputs).map(|input| input.def()));
            }
        }
    }

    /// The new index of each member of the struct `ty`, unless they all stay.
    fn new_indices(&self, ty: Node<'_>) -> Option<Vec<Option<u32>>> {
        let count = ty.part_count().filter(|&count| count > 1 && !self.whole.contains(&ty.id()))?;
        let mut is_live: Vec<bool> = (0..count).map(|member| self.members.contains(&(ty.id(), member))).collect();
        // Some drivers fail on an empty struct.
        is_live[0] |= !is_live.contains(&true);
        let mut numbers = 0..;
        let indices: Vec<Option<u32>> = is_live.into_iter().map(|is_live| is_live.then(|| numbers.next())?).collect();
        indices.contains(&None).then_some(indices)
    }
}

/// For each struct that loses members, the new index of each old one.
struct Renumbering(HashMap<Id, Vec<Option<u32>>>);

impl Renumbering {
    fn index(&self, ty: Id, member: u32) -> Option<u32> {
        self.0.get(&ty).and_then(|indices| indices.get(member as usize)).copied().unwrap_or(Some(member))
    }

    fn rewrite_user(&self, graph: &mut Graph, key: NodeKey) -> Result<(), Error> {
        let node = graph.node(key);
        match node.view() {
            View::CompositeConstruct { .. } | View::ConstantComposite { .. } | View::SpecConstantComposite { .. } => {
                self.drop_operands(graph, key, node.ty().id(), word::CompositeConstruct::CONSTITUENTS)
            }
            View::CompositeExtract { composite, .. } => {
                self.renumber(graph, key, composite.ty().id(), word::CompositeExtract::INDEXES).map(drop)
            }
            View::ArrayLength { structure, .. } => {
                self.renumber(graph, key, structure.pointee().id(), word::ArrayLength::ARRAY_MEMBER).map(drop)
            }
            View::CompositeInsert { composite, .. } => {
                let id = node.id();
                let ty = composite.ty().id();
                let unchanged = composite.id();
                if self.renumber(graph, key, ty, word::CompositeInsert::INDEXES)? {
                    return Ok(());
                }
                graph.replace_uses(id, unchanged);
                graph.remove(key)
            }
            View::MemberName { .. }
            | View::MemberDecorate { .. }
            | View::MemberDecorateString { .. }
            | View::MemberDecorateIdEXT { .. } => {
                let mut words = node.words_from(word::AFTER_OPCODE).to_vec();
                let [ty, member, ..] = &mut words[..] else { return Ok(()) };
                let Some(index) = self.index(Id(*ty), *member) else { return graph.remove(key) };
                *member = index;
                graph.set_words(key, node.op(), &words)
            }
            _ => self.renumber_chain(graph, key),
        }
    }

    /// Drops the operands, from `first_word` on, that stand for the dead members of `ty`.
    fn drop_operands(&self, graph: &mut Graph, key: NodeKey, ty: Id, first_word: usize) -> Result<(), Error> {
        let Some(indices) = self.0.get(&ty) else { return Ok(()) };
        let node = graph.node(key);
        let live = node.words_from(first_word).iter().zip(indices).filter(|(_, index)| index.is_some());
        let words: Vec<u32> =
            node.words()[word::AFTER_OPCODE..first_word].iter().chain(live.map(|(word, _)| word)).copied().collect();
        graph.set_words(key, node.op(), &words)
    }

    /// Renumbers the literal indices into `ty` that start at `first_word`. Returns whether they all pick live members.
    fn renumber(&self, graph: &mut Graph, key: NodeKey, ty: Id, first_word: usize) -> Result<bool, Error> {
        let node = graph.node(key);
        let mut words = node.words().to_vec();
        for (position, ty, member) in members_on_path(graph.def(ty), node.words_from(first_word)) {
            let Some(index) = self.index(ty, member) else { return Ok(false) };
            words[first_word + position] = index;
        }
        if words != node.words() {
            graph.set_words(key, node.op(), &words[word::AFTER_OPCODE..])?;
        }
        Ok(true)
    }

    fn renumber_chain(&self, graph: &mut Graph, key: NodeKey) -> Result<(), Error> {
        let changes = Chain::plain(graph.node(key)).into_iter().flat_map(Chain::steps).filter_map(|step| {
            let old = step.index.index_value()?;
            let new = self.index(step.composite.id(), old).filter(|&new| new != old)?;
            Some((step.word, step.index.ty().as_type(), new))
        });
        for (word, ty, index) in Vec::from_iter(changes) {
            let index = integer(graph, ty, index.into());
            graph.set_input(key, word, index)?;
        }
        Ok(())
    }
}

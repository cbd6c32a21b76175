//! Copying nodes from one graph into another.

use crate::annotations::group_of;
use crate::edit::is_shareable;
use crate::{Error, Graph, Node, NodeKey, NodeMap, Use};
use spirvkit_build::{AnyId, Emit};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, IdMap, Section};

/// Copies from one graph into another, and remembers what became of each id, so that nothing is copied twice. Use
/// each with one target only.
///
/// ```
/// use spirvkit_graph::{Copier, Graph};
/// # let text = r#"OpCapability Shader  OpName %f "answer"  %int = OpTypeInt 32 0  %fn = OpTypeFunction %int
/// #     %k = OpConstant %int 42  %unused = OpTypeBool
/// #     %f = OpFunction %int None %fn  %a = OpLabel  OpReturnValue %k  OpFunctionEnd"#;
/// # let module = spirvkit_core::Module::from_words(spirvkit_text::assemble(text, &Default::default())?)?;
///
/// let library = Graph::new(&module)?;
/// let function = library.functions().next().unwrap();
/// let (mut shader, mut copier) = (Graph::empty(library.header().version), Copier::new(&library));
/// copier.copy(&mut shader, [function.key()])?;
/// let copy = copier.copy_of(function.id()).unwrap();
/// assert_eq!(shader.def(copy).name(), Some(&b"answer"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Copier<'s> {
    source: &'s Graph,
    ids: IdMap<Id>,
    /// The outermost nodes that are copied or bound.
    done: NodeMap<bool>,
}

impl<'s> Copier<'s> {
    /// A copier that has copied nothing from `source` yet.
    pub fn new(source: &'s Graph) -> Self {
        Self { source, ids: source.id_map(), done: source.node_map() }
    }

    /// Makes later copies use the target's `theirs` for the source's function or global `ours`, which is not copied.
    pub fn bind(&mut self, ours: impl Into<Id>, theirs: impl Into<Id>) {
        let ours = ours.into();
        self.ids[ours] = theirs.into();
        self.done[self.source.def(ours).key()] = true;
    }

    /// The target's id for the source's `id`, if that is copied or bound.
    pub fn copy_of(&self, id: impl Into<Id>) -> Option<AnyId> {
        AnyId::new(self.ids[id.into()].0)
    }

    /// Copies functions or other outermost nodes, with all that they need: callees, globals, types, names and
    /// decorations, and the source's capabilities and extensions. A type or constant that has no decorations is
    /// reused where the target has an equal one. Entry points' interfaces are left as they are.
    ///
    /// Each call looks at all of the source's outermost nodes, so give it many roots at once.
    ///
    /// # Errors
    ///
    /// If the module would grow too large.
    pub fn copy(&mut self, target: &mut Graph, roots: impl IntoIterator<Item = NodeKey>) -> Result<(), Error> {
        let source = self.source;
        let (wanted, group_targets) = self.needed_by(roots);
        target.start_sharing();
        let copy = |node: Node<'s>| (node, self.copy_subtree(target, node));
        let mut copies: Vec<_> = source.outermost().filter(|node| wanted[node.key()]).map(copy).collect();
        for Use { user: application, word } in group_targets {
            let mut operands = vec![self.ids[group_of(application).id()].0, self.ids[Id(application.word(word))].0];
            if application.op() == Op::GroupMemberDecorate {
                operands.push(application.word(word + 1));
            }
            target.at_end_of(Section::Annotations).raw(application.op(), &operands)?;
        }
        copies.retain(|(original, _)| may_be_reused(*original));
        copies.into_iter().try_for_each(|(original, key)| self.reuse_or_offer(target, original, key))
    }

    /// The outermost nodes that `roots` need and that are not copied yet, which now count as done. With them come the
    /// places where a group is applied to one of them: those are not copied whole, since they have other targets too.
    fn needed_by(&mut self, roots: impl IntoIterator<Item = NodeKey>) -> (NodeMap<bool>, Vec<Use<'s>>) {
        let source = self.source;
        let requirements = source.section(Section::Capabilities).chain(source.section(Section::Extensions));
        let mut pending: Vec<Node<'s>> = roots.into_iter().map(|key| source.node(key)).chain(requirements).collect();
        let mut wanted = source.node_map::<bool>();
        let mut group_targets = Vec::new();
        while let Some(outermost) = pending.pop().and_then(|node| node.ancestors().last()) {
            if std::mem::replace(&mut self.done[outermost.key()], true) {
                continue;
            }
            wanted[outermost.key()] = true;
            for node in outermost.subtree() {
                pending.extend(node.inputs().map(|input| input.def()));
                for found in node.annotations() {
                    if found.user.op().applies_group() {
                        pending.push(group_of(found.user));
                        group_targets.push(found);
                    } else {
                        pending.push(found.user);
                    }
                }
            }
        }
        (wanted, group_targets)
    }

    /// Copies every node that is not copied or bound yet to the end of its section, as it is: nothing is reused.
    /// [`Graph::merge_duplicates`] then merges what is equal.
    pub fn copy_all(&mut self, target: &mut Graph) {
        target.sharing = None;
        for node in self.source.outermost() {
            if !std::mem::replace(&mut self.done[node.key()], true) {
                self.copy_subtree(target, node);
            }
        }
    }

    fn copy_subtree(&mut self, target: &mut Graph, outermost: Node<'s>) -> NodeKey {
        let mut map = |target: &mut Graph, id: Id| {
            if self.ids[id] == Id::NONE {
                self.ids[id] = target.new_id().into();
            }
            self.ids[id]
        };
        let top = target.add_copy(outermost, &mut map);
        target.attach(top, NodeKey::of_section(outermost.section().unwrap_or_default()), NodeKey::NONE);
        // The path down to the last node that was copied, as pairs of an original and its copy.
        let mut path = Vec::new();
        for node in outermost.subtree().skip(1) {
            while path.pop_if(|(original, _)| Some(*original) != node.parent()).is_some() {}
            let key = target.add_copy(node, &mut map);
            target.attach(key, path.last().map_or(top, |&(_, copy)| copy), NodeKey::NONE);
            path.push((node, key));
        }
        top
    }

    /// Replaces the copy `key` with an equal declaration of the target, or else lets it stand in for later ones.
    fn reuse_or_offer(&mut self, target: &mut Graph, original: Node<'s>, key: NodeKey) -> Result<(), Error> {
        let (record, id) = (*target.record(key), target.node(key).id());
        match target.find_shared(record.start as usize, record.result_word.into()).filter(|&found| found != key) {
            Some(found) => {
                self.ids[original.id()] = target.node(found).id();
                target.replace_uses(id, target.node(found).id());
                target.remove(key)
            }
            None => {
                target.offer_for_sharing(key);
                Ok(())
            }
        }
    }
}

fn may_be_reused(node: Node<'_>) -> bool {
    let op = node.op();
    let is_declaration = matches!(op, Op::Capability | Op::Extension | Op::ExtInstImport | Op::String | Op::Undef);
    (is_declaration || op.is_type() || (op.is_constant() && !op.is_spec_constant())) && is_shareable(node)
}

//! Adding instructions with the builder's methods.

use crate::{Error, Graph, Node, NodeKey};
use spirvkit_build::{self as build, AnyId, Emit, Instruction, Operands, Problem, SetId};
use spirvkit_core::grammar::ext::shader_debug_info;
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, word};
use spirvkit_core::{Id, Placement, Section};

/// A place between two nodes, with every method of the builder. Code goes there, in the order of the calls.
///
/// - A declaration goes to the end of its own section, unless the cursor is in that section or an equal one is
///   reused. A `Function` variable goes to the start of its function.
/// - A label starts a block after the cursor's, and takes over the rest of the cursor's block. The phis that named
///   that block are updated. Do not split a loop's header, whose `OpLoopMerge` would move too.
/// - A function goes after the last one, and the cursor with it.
///
/// ```
/// # use spirvkit_build::Instructions;
/// # use spirvkit_graph::View;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// // x + y becomes x - (-y).
/// for key in graph.keys() {
///     if let View::FAdd { result_type, operand_1, operand_2 } = graph.node(key).view() {
///         let (ty, x, y) = (result_type.id(), operand_1.id(), operand_2.id());
///         let negated = graph.before(key).f_negate(ty, y);
///         graph.replace(key).f_sub(ty, x, negated);
///     }
/// }
/// # assert!(spirvkit_core::Module::from_words(graph.to_words()?)?.has_op(spirvkit_build::Op::FSub));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "call an instruction's method on it"]
pub struct Cursor<'g> {
    graph: &'g mut Graph,
    parent: NodeKey,
    /// The next node, or none at the end of `parent`.
    before: NodeKey,
}

/// Makes the instruction whose method is called next take the place, the id, the users and the decorations of a node.
/// From [`Graph::replace`].
///
/// See the [example of `Cursor`](crate::Cursor).
#[derive(Debug)]
#[must_use = "call an instruction's method on it"]
pub struct Replacement<'g> {
    graph: &'g mut Graph,
    key: NodeKey,
}

impl Graph {
    /// The place before a node.
    pub fn before(&mut self, key: NodeKey) -> Cursor<'_> {
        Cursor { parent: NodeKey(self.record(key).parent), before: key, graph: self }
    }

    /// The place after a node and all that it holds.
    pub fn after(&mut self, key: NodeKey) -> Cursor<'_> {
        Cursor {
            parent: NodeKey(self.record(key).parent),
            before: NodeKey(self.record(key).siblings.next),
            graph: self,
        }
    }

    /// The place after the last node that a label or a function holds.
    pub fn at_end(&mut self, parent: NodeKey) -> Cursor<'_> {
        Cursor { parent, before: NodeKey::NONE, graph: self }
    }

    /// The end of a section. A new function can be written from there.
    pub fn at_end_of(&mut self, section: Section) -> Cursor<'_> {
        self.at_end(NodeKey::of_section(section))
    }

    /// Overwrites a node, as in `graph.replace(key).i_add(int, x, x)`.
    pub fn replace(&mut self, key: NodeKey) -> Replacement<'_> {
        Replacement { graph: self, key }
    }

    /// Encodes `instruction` at the end of the words, with the result `id`, and says where it starts.
    fn encode(&mut self, instruction: Instruction<impl Operands>, id: Option<AnyId>) -> Option<usize> {
        let start = self.words.len();
        // An instruction without a result ignores the id that it is given.
        let id = id.or(AnyId::new(self.header.bound.max(1)))?;
        let encoded = instruction.encode(id, &mut self.words);
        self.keep_error(encoded.map_err(Error::from)).map(|_| start)
    }

    fn keep_error<T>(&mut self, outcome: Result<T, Error>) -> Option<T> {
        outcome.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }

    /// Makes the phis of the successors of `new` name it where they name `old`.
    fn rename_predecessor(&mut self, old: NodeKey, new: NodeKey) -> Result<(), Error> {
        let in_phis = self.node(old).uses().filter(|found| found.user.op() == Op::Phi);
        let places: Vec<(NodeKey, usize)> = in_phis.map(|found| (found.user.key, found.word)).collect();
        places.into_iter().try_for_each(|(phi, word)| self.set_input(phi, word, self.node(new).id()))
    }
}

impl Cursor<'_> {
    /// The graph, to read.
    pub fn graph(&self) -> &Graph {
        self.graph
    }

    /// Adds the instruction with this opcode and these words after its first, exactly here.
    ///
    /// # Errors
    ///
    /// If the words do not fit the grammar, the result is taken, or the cursor's place has been removed.
    pub fn raw(&mut self, op: Op, operands: &[u32]) -> Result<NodeKey, Error> {
        self.check_place()?;
        let start = self.graph.push_words(op, operands)?;
        let key = self.graph.add_checked(start)?;
        self.graph.attach(key, self.parent, self.before);
        self.graph.offer_for_sharing(key);
        Ok(key)
    }

    /// Moves a node here, with all that it holds.
    ///
    /// # Errors
    ///
    /// If the node or the cursor's place has been removed, or the cursor is inside the node.
    pub fn take(&mut self, key: NodeKey) -> Result<(), Error> {
        self.check_place()?;
        let next = NodeKey(self.graph.existing(key)?.record().siblings.next);
        if self.graph.node(self.parent).ancestors().any(|holder| holder.key == key) {
            return Err(Error::IntoItself);
        }
        if self.before == key {
            self.before = next;
        }
        self.graph.detach(key);
        self.graph.attach(key, self.parent, self.before);
        Ok(())
    }

    fn check_place(&self) -> Result<(), Error> {
        if self.parent.as_section().is_some() { Ok(()) } else { self.graph.existing(self.parent).map(drop) }
    }

    /// The section that the instruction at `start` is declared in, unless it is code.
    fn section_for(&self, start: usize, placement: Placement) -> Option<Section> {
        let words = &self.graph.words[start..];
        let op = word::opcode(words[0]);
        let is_outermost = self.parent.as_section().is_some();
        let is_global = match placement {
            Placement::In(Section::Graphs) if !is_outermost => false,
            Placement::In(section) => return Some(section),
            Placement::GlobalOrBlock => StorageClass(words[word::Variable::STORAGE_CLASS]) != StorageClass::Function,
            _ if op == Op::Function => return Some(Section::Definitions),
            _ if op.is_extended() => self.graph.def(Id(words[word::ExtInst::SET])).imported_set().is_some_and(|set| {
                if set.is_debug_info() {
                    !shader_debug_info::Op(words[word::ExtInst::INSTRUCTION]).is_local()
                } else {
                    set.is_non_semantic() && is_outermost
                }
            }),
            _ => matches!(op, Op::Line | Op::NoLine) && is_outermost,
        };
        is_global.then_some(Section::Globals)
    }

    /// The parent and the next sibling of a new instruction that is not a declaration.
    fn place_for_code(&self, op: Op) -> Result<(NodeKey, NodeKey), Problem> {
        let parent = self.graph.node(self.parent);
        let first_child = |node: Node<'_>| NodeKey(node.record().first_child);
        let function = parent.function().ok_or(Problem::OutsideFunction);
        match (op, parent.op()) {
            (_, Op::GraphARM) | (Op::Label | Op::FunctionParameter | Op::Line | Op::NoLine, Op::Function) => {
                Ok((self.parent, self.before))
            }
            (Op::FunctionEnd, _) => Ok((function?.key, NodeKey::NONE)),
            (Op::Label, _) => Ok((function?.key, NodeKey(parent.record().siblings.next))),
            (Op::FunctionParameter, _) => function.and(Err(Problem::LateParameter)),
            _ if op.is_variable() => {
                let entry = function?.blocks().next().ok_or(Problem::OutsideBlock)?;
                // Between variables, or at the very start, the cursor itself is a proper place.
                let previous = if self.before == NodeKey::NONE { entry.last_child() } else { self.previous() };
                let is_here = entry == parent && previous.is_none_or(|node| node.op().is_variable());
                Ok((entry.key, if is_here { self.before } else { first_child(entry) }))
            }
            (_, Op::Label) if self.before != NodeKey::NONE || parent.terminator().is_none() => {
                Ok((self.parent, self.before))
            }
            _ => function.and(Err(Problem::OutsideBlock)),
        }
    }

    fn previous(&self) -> Option<Node<'_>> {
        self.graph.node(self.before).previous()
    }

    /// Makes a node of the instruction at `start`, or finds one that stands in for it.
    ///
    /// `shared` is given if an equal declaration may stand in. It is the word of the result, or zero if there is none.
    fn file(&mut self, start: usize, placement: Placement, shared: Option<usize>) -> Result<NodeKey, Error> {
        self.check_place()?;
        let op = word::opcode(self.graph.words[start]);
        let section = self.section_for(start, placement);
        let (mut parent, mut before) = match section.map(NodeKey::of_section) {
            Some(root) if root == self.parent && op != Op::Function => (root, self.before),
            Some(root) => (root, NodeKey::NONE),
            None => self.place_for_code(op).map_err(|problem| problem.at(op))?,
        };
        if section.is_some() {
            self.graph.start_sharing();
        }
        if op.is_continuation() {
            let continued = self.graph.node(before).previous().or_else(|| self.graph.node(parent).last_child());
            (parent, before) = continued.map_or((parent, before), |node| (node.key, NodeKey::NONE));
        } else if let Some(found) = shared.and_then(|result_word| self.graph.find_shared(start, result_word)) {
            self.graph.words.truncate(start);
            return Ok(found);
        }
        let key = self.graph.add_checked(start)?;
        self.graph.attach(key, parent, before);
        if shared.is_some() {
            self.graph.offer_for_sharing(key);
        }
        self.follow(key)?;
        Ok(key)
    }

    /// Moves into or out of what the new node `key` opens or closes.
    fn follow(&mut self, key: NodeKey) -> Result<(), Error> {
        let (node, old) = (self.graph.node(key), self.parent);
        match node.op() {
            // A label in the middle of a block splits it, and takes over the rest.
            Op::Label if self.graph.node(old).op() == Op::Label && self.before != NodeKey::NONE => {
                let rest = std::iter::successors(Some(self.graph.node(self.before)), |node| node.next());
                let rest: Vec<NodeKey> = rest.map(Node::key).collect();
                rest.into_iter().try_for_each(|moved| self.graph.at_end(key).take(moved))?;
                self.parent = key;
                self.graph.rename_predecessor(old, key)?;
            }
            Op::Function | Op::GraphARM | Op::Label => (self.parent, self.before) = (key, NodeKey::NONE),
            Op::FunctionEnd | Op::GraphEndARM => {
                let closed = self.graph.node(NodeKey(node.record().parent));
                (self.parent, self.before) = (NodeKey(closed.record().parent), NodeKey::NONE);
                if closed.op() == Op::Function && closed.blocks().next().is_none() {
                    let declaration = closed.key;
                    self.graph.at_end_of(Section::Declarations).take(declaration)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Emit for Graph {
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        self.at_end_of(Section::Definitions).emit(instruction)
    }

    fn new_id(&mut self) -> AnyId {
        let id = AnyId::new(self.header.bound).unwrap_or(const { AnyId::new(1).unwrap() });
        match id.get().checked_add(1) {
            Some(bound) => self.header.bound = bound,
            None => self.fail(Problem::TooLarge.into()),
        }
        // The table of ids follows the number of nodes, whatever bound the header claims.
        if (self.slots.dense_ids()..self.nodes.len() * 4 + 4096).contains(&(id.get() as usize)) {
            self.slots.grow_dense_ids(id.get() as usize * 2);
        }
        id
    }

    fn fail(&mut self, error: build::Error) {
        self.error.get_or_insert(error.into());
    }

    fn import(&mut self, set: ExtSet) -> SetId {
        let found = self.section(Section::Imports).find(|import| import.imported_set() == Some(set));
        found.and_then(Node::result).unwrap_or_else(|| FirstImport(self).import(set))
    }
}

/// Has the default [`Emit::import`], which knows each set's name.
struct FirstImport<'g>(&'g mut Graph);

macro_rules! delegate {
    ($graph:tt) => {
        fn new_id(&mut self) -> AnyId {
            self.$graph.new_id()
        }

        fn fail(&mut self, error: build::Error) {
            self.$graph.fail(error);
        }
    };
}

impl Emit for FirstImport<'_> {
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        self.0.emit(instruction)
    }

    delegate!(0);
}

impl Emit for Cursor<'_> {
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        let placement = instruction.placement();
        let result_word = instruction.result_word();
        let chosen = instruction.chosen_id();
        let shared = (instruction.is_shared() && chosen.is_none()).then_some(result_word.unwrap_or(0));
        let old_bound = self.graph.header.bound;
        let old_node_count = self.graph.nodes.len();
        let id = result_word.map(|_| chosen.unwrap_or_else(|| self.new_id()));
        let start = self.graph.encode(instruction, id)?;
        let filed = self.file(start, placement, shared);
        let key = self.graph.keep_error(filed)?;
        // If an earlier node stands in for it, the new id is given back.
        if (key.0 as usize) < old_node_count {
            self.graph.header.bound = old_bound;
        }
        self.graph.node(key).result()
    }

    fn import(&mut self, set: ExtSet) -> SetId {
        self.graph.import(set)
    }

    delegate!(graph);
}

impl Emit for Replacement<'_> {
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        let node = self.graph.node(self.key);
        // A shorthand such as `constant_of` declares its type first.
        if instruction.op().is_type() && node.result_type().is_some() {
            return self.graph.emit(instruction);
        }
        let id = instruction.chosen_id().or(node.result());
        let id = instruction.result_word().map(|_| id.unwrap_or_else(|| self.new_id()));
        let start = self.graph.encode(instruction, id)?;
        let rewritten = self.graph.rewrite(self.key, start);
        self.graph.keep_error(rewritten).and(id)
    }

    fn import(&mut self, set: ExtSet) -> SetId {
        self.graph.import(set)
    }

    delegate!(graph);
}

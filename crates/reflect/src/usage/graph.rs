//! Where the pointers and handles of a module came from, and what is done through each.

use super::role::Role;
use super::steps::{Tag, Tags};
use super::{Access, Bits, FunctionUse, GlobalAccess, NAMED, NONE};
use spirvkit_core::{Id, Module};

/// A node stands for a value, and for the parts and copies that are made of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct NodeId(pub u32);

impl NodeId {
    pub(super) const NONE: Self = Self(0);
}

#[derive(Clone, Copy)]
struct Node {
    value: Id,
    role: Role,
    /// Its position in `Resources::ids`, if it is a global.
    global: Option<u32>,
    /// One more than the index of the last edge from it.
    last_edge: u32,
    /// What is done through it, anywhere.
    access: Bits,
    /// What is done to it directly. For a global, this counts only the open function.
    direct: Bits,
    /// The next in the list of globals that the open function has touched, which starts at `Graph::last_touched`.
    touched_before: NodeId,
}

impl Node {
    fn new(value: Id, role: Role, global: Option<u32>) -> Self {
        Self { value, role, global, last_edge: 0, access: NONE, direct: NONE, touched_before: NodeId::NONE }
    }
}

#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    /// One more than the index of the previous edge from the same node, or zero.
    previous: u32,
}

/// A function hands a global to a parameter, a phi or a cell. Whatever is done `through` that counts as the function's.
#[derive(Clone, Copy)]
struct Handover {
    global: u32,
    function: usize,
    through: NodeId,
}

pub(super) struct Graph {
    pub tags: Tags,
    /// The index of the *open* function, which is blamed for the globals that are touched or linked to.
    pub function: usize,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The nodes with edges whose access has grown since it was last passed on.
    pending: Vec<NodeId>,
    last_touched: NodeId,
    handovers: Vec<Handover>,
    uses: Vec<FunctionUse>,
}

impl Graph {
    pub(super) fn new(module: &Module<'_>) -> Self {
        // Enough for most modules, and small enough for the allocator's fastest path.
        const TYPICAL: usize = 40;
        let mut nodes = Vec::with_capacity(TYPICAL);
        nodes.push(Node::new(Id::NONE, Role::Plain, None));
        Self {
            tags: Tags::new(module),
            function: 0,
            nodes,
            edges: Vec::new(),
            pending: Vec::new(),
            last_touched: NodeId::NONE,
            handovers: Vec::new(),
            uses: Vec::with_capacity(TYPICAL),
        }
    }

    /// Gives `value` a node of its own.
    pub(super) fn add(&mut self, value: Id, role: Role, global: Option<u32>) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node::new(value, role, global));
        self.tags[value] = Tag::new(id, NONE);
        id
    }

    pub(super) fn global(&self, id: NodeId) -> Option<u32> {
        self.nodes[id.0 as usize].global
    }

    /// The open function does `access` through `id`.
    #[inline]
    pub(super) fn touch(&mut self, id: NodeId, access: Bits) {
        self.raise(id, access);
        self.touch_alone(id, access);
    }

    /// As [`touch`](Self::touch), but the access does not pass along the node's edges. Returns the node's new tag.
    #[inline]
    pub(super) fn touch_alone(&mut self, id: NodeId, access: Bits) -> Tag {
        let node = &mut self.nodes[id.0 as usize];
        if node.direct == NONE && node.global.is_some() {
            node.touched_before = std::mem::replace(&mut self.last_touched, id);
        }
        node.direct |= access | NAMED;
        // Repeating an access to plain data adds nothing. Any other load or store may move a carrier, so it is not
        // skipped.
        let tag = Tag::new(id, if node.role == Role::Data { node.direct } else { NAMED });
        self.tags[node.value] = tag;
        tag
    }

    /// Whatever is done through `from` is done through `to`.
    pub(super) fn link(&mut self, from: NodeId, to: NodeId) {
        let Node { global, role, .. } = self.nodes[to.0 as usize];
        self.handovers.extend(global.map(|global| Handover { global, function: self.function, through: from }));
        // Only a global that is a cell leads any further.
        if global.is_none() || role == Role::Cell {
            let node = &mut self.nodes[from.0 as usize];
            let previous = std::mem::replace(&mut node.last_edge, self.edges.len() as u32 + 1);
            let access = node.access;
            self.edges.push(Edge { to, previous });
            self.raise(to, access);
        }
    }

    /// Adds `access` to a node, and puts the node on the worklist if that is new and it has edges to pass it along.
    #[inline]
    fn raise(&mut self, id: NodeId, access: Bits) {
        let node = &mut self.nodes[id.0 as usize];
        if node.last_edge != 0 && access & !node.access != 0 {
            self.pending.push(id);
        }
        node.access |= access;
    }

    /// Files what the open function did to globals, and forgets it for the next.
    pub(super) fn close_function(&mut self) {
        while self.last_touched != NodeId::NONE {
            let node = &mut self.nodes[self.last_touched.0 as usize];
            let access = Access::of(std::mem::take(&mut node.direct));
            self.uses.extend(node.global.map(|global| (GlobalAccess { global, access }, self.function)));
            self.tags[node.value] = Tag::new(self.last_touched, NONE);
            self.last_touched = node.touched_before;
        }
    }

    /// Passes every access on along the edges, and gives what each function does to the globals that it names.
    pub(super) fn finish(&mut self) -> Vec<FunctionUse> {
        while let Some(id) = self.pending.pop() {
            let Node { mut last_edge, access, .. } = self.nodes[id.0 as usize];
            while let Some(index) = last_edge.checked_sub(1) {
                let edge = self.edges[index as usize];
                self.raise(edge.to, access);
                last_edge = edge.previous;
            }
        }
        for &Handover { global, function, through } in &self.handovers {
            let access = Access::of(self.nodes[through.0 as usize].access);
            self.uses.push((GlobalAccess { global, access }, function));
        }
        std::mem::take(&mut self.uses)
    }
}

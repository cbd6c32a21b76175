//! What each function does to the contents of each global variable.
//!
//! Accesses are traced backwards. Each pointer or handle gathers what is done through it and passes that on to the
//! values that it came from, until it arrives where a function names a global. So the cost is linear, and a helper
//! that is given a different buffer by each caller blames each caller for its own buffer only.

use crate::context::{Context, Result};
use crate::resources::Resources;
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, ext};
use spirvkit_core::{Contains, Function, Id, IdMap, Inst, Module, Type};
use std::ops::{BitOr, BitOrAssign};

/// What code does to the contents of a variable. All are false if it only names it, or asks for its size.
///
/// See the [example of `EntryPoint`](crate::EntryPoint).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Access {
    /// It loads, samples or fetches from it.
    pub read: bool,
    /// It stores to it.
    pub write: bool,
    /// Some of those accesses are atomic.
    pub atomic: bool,
}

impl Access {
    const NONE: Self = Self { read: false, write: false, atomic: false };
    const READ: Self = Self { read: true, ..Self::NONE };
    const WRITE: Self = Self { write: true, ..Self::NONE };
    const ATOMIC: Self = Self { atomic: true, ..Self::NONE };
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, write: self.write | other.write, atomic: self.atomic | other.atomic }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// A position in `Resources::ids` with what is done to that global, and the index of the function that does it.
pub(crate) type FunctionUse = ((u32, Access), usize);

pub(crate) fn function_uses(cx: &Context<'_, '_>, resources: &Resources<'_>) -> Result<Vec<FunctionUse>> {
    if resources.ids().next().is_none() {
        return Ok(Vec::new());
    }
    let mut tracer = Tracer::new(cx.module, resources);
    for (index, function) in cx.module.functions().iter().enumerate() {
        tracer.function = index;
        for inst in cx.module.instructions_in(function.insts.clone()) {
            tracer.visit(function, inst);
        }
    }
    tracer.propagate();
    let mut uses = tracer.uses();
    add_callbacks(cx, &mut uses, tracer.callbacks)?;
    Ok(uses)
}

/// Gives each function the uses of those that its cooperative matrix instructions call, which the call graph lacks.
fn add_callbacks(cx: &Context<'_, '_>, uses: &mut Vec<FunctionUse>, mut callbacks: Vec<(Id, usize)>) -> Result<()> {
    let direct = uses.len();
    callbacks.sort_unstable();
    callbacks.dedup();
    for (callee, caller) in callbacks {
        cx.spend((direct + cx.module.functions().len()) / 16, callee)?;
        let reach = cx.module.reach([(0, callee)]);
        let reached = uses[..direct].iter().filter(|&&(_, function)| reach.root(function).is_some());
        let inherited: Vec<FunctionUse> = reached.map(|&(used, _)| (used, caller)).collect();
        cx.spend(inherited.len(), callee)?;
        uses.extend(inherited);
    }
    Ok(())
}

/// How a value can lead to a global.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It cannot. That includes physical pointers, whose targets no descriptor describes.
    Plain,
    /// It is or holds a pointer to shared memory, or a handle such as an image.
    Carrier,
    /// It points to a variable of the shader's own, in which carriers can be stored.
    Cell,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// One more than the index of the last edge from it.
    last_edge: u32,
    /// One more than its position in `Resources::ids`.
    global: u32,
    access: Access,
}

#[derive(Clone, Copy)]
struct Edge {
    to: Id,
    /// As `Node::last_edge`, for the edge from the same node before it.
    previous: u32,
}

/// A function names a global, and does `access` to it as well as whatever is done through `result`.
#[derive(Clone, Copy)]
struct Mention {
    global: u32,
    function: u32,
    result: Id,
    access: Access,
}

struct Tracer<'m> {
    module: &'m Module<'m>,
    function: usize,
    globals: usize,
    nodes: IdMap<Node>,
    edges: Vec<Edge>,
    /// The nodes whose access has grown since it was last passed on.
    pending: Vec<Id>,
    mentions: Vec<Mention>,
    callbacks: Vec<(Id, usize)>,
}

impl<'m> Tracer<'m> {
    fn new(module: &'m Module<'m>, resources: &Resources<'_>) -> Self {
        // Enough for most modules, and small enough for the allocator's fastest path.
        const TYPICAL: usize = 60;
        let (mut nodes, mut globals) = (module.id_map::<Node>(), 0);
        for id in resources.ids() {
            globals += 1;
            nodes[id].global = globals as u32;
        }
        for &(alias, target) in &resources.aliases {
            nodes[alias].global = nodes[target].global;
        }
        let (edges, pending, mentions) =
            (Vec::with_capacity(TYPICAL), Vec::with_capacity(TYPICAL), Vec::with_capacity(TYPICAL));
        Self { module, function: 0, globals, nodes, edges, pending, mentions, callbacks: Vec::new() }
    }

    #[inline(always)]
    fn role(&self, value: Id) -> Role {
        const CARRIED: Contains = Contains::TEXTURE.or(Contains::OTHER_POINTER).or(Contains::OTHER);
        let carries = |ty: &Type| ty.contains(CARRIED) && ty.op != Op::TypeVoid;
        let ty = self.module.type_of(value);
        match ty.storage {
            None if carries(ty) => Role::Carrier,
            None | Some(StorageClass::Input | StorageClass::Output | StorageClass::PhysicalStorageBuffer) => {
                Role::Plain
            }
            Some(StorageClass::Function | StorageClass::Private) => {
                if ty.op != Op::TypePointer || carries(self.module.ty(ty.element)) { Role::Cell } else { Role::Plain }
            }
            Some(StorageClass::Workgroup) if carries(self.module.ty(ty.element)) => Role::Cell,
            Some(_) => Role::Carrier,
        }
    }

    #[inline]
    fn visit(&mut self, function: &Function, inst: Inst<'m>) {
        match inst.op() {
            Op::Load => self.load(inst.id(2), inst.id(3)),
            Op::Store => self.store(inst.id(1), inst.id(2)),
            Op::AccessChain | Op::InBoundsAccessChain => self.derive(inst.id(2), inst.id(3)),
            op if takes_only_numbers(op) => {}
            Op::CopyMemory | Op::CopyMemorySized => {
                let cell = Some(inst.id(1)).filter(|&target| self.role(target) == Role::Cell);
                self.load(cell.unwrap_or_default(), inst.id(2));
                self.store(inst.id(1), Id::NONE);
            }
            Op::FunctionCall => self.call(inst),
            Op::ReturnValue => self.derive(function.id, inst.id(1)),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.is_debug_info(inst) => {}
            _ => self.other(inst),
        }
    }

    fn is_debug_info(&self, inst: Inst<'_>) -> bool {
        self.module.ext_set_of(inst).is_some_and(|set| set.is_debug_info() || set.is_non_semantic())
    }

    #[inline]
    fn load(&mut self, result: Id, pointer: Id) {
        let is_handle = || {
            let storage = self.module.type_of(pointer).storage;
            matches!(
                storage,
                Some(StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM | StorageClass::TileImageEXT)
            ) && self.role(result) != Role::Plain
        };
        match self.role(pointer) {
            Role::Plain => {}
            Role::Carrier if !is_handle() => self.touch(pointer, Access::READ),
            _ => self.link(result, pointer),
        }
    }

    #[inline]
    fn store(&mut self, pointer: Id, value: Id) {
        let role = self.role(pointer);
        if role != Role::Plain {
            self.touch(pointer, if role == Role::Carrier { Access::WRITE } else { Access::NONE });
            if self.role(value) != Role::Plain {
                self.link(if role == Role::Cell { pointer } else { Id::NONE }, value);
            }
        }
    }

    fn call(&mut self, inst: Inst<'m>) {
        let (module, callee) = (self.module, inst.id(3));
        self.derive(inst.id(2), callee);
        if inst.ids_from(4).all(|argument| self.role(argument) == Role::Plain) {
            return;
        }
        let function = module.function_index(callee).map(|index| &module.functions()[index]);
        match function.filter(|function| !function.blocks.is_empty()) {
            Some(function) => (inst.ids_from(4).zip(module.parameters(function)))
                .for_each(|(argument, parameter)| self.derive(parameter.id(2), argument)),
            // An imported function may do anything.
            None => inst.ids_from(4).for_each(|argument| self.touch(argument, Access::READ | Access::WRITE)),
        }
    }

    fn other(&mut self, inst: Inst<'m>) {
        let module = self.module;
        module.for_each_use(inst, |word, operand| {
            if module.op_of(operand) == Op::Function {
                self.callbacks.push((operand, self.function));
            } else if self.role(operand) != Role::Plain {
                let result = inst.result().filter(|&result| self.role(result) != Role::Plain);
                match (effect(module, inst, word), result) {
                    (None, Some(result)) => self.derive(result, operand),
                    (access, _) => self.touch(operand, access.unwrap_or(Access::READ)),
                }
            }
        });
    }

    /// `result` is `source`, or a part of it.
    #[inline]
    fn derive(&mut self, result: Id, source: Id) {
        let role = self.role(source);
        if role != Role::Plain {
            self.link(result, source);
        }
        // What is stored through one pointer to a cell can be loaded through any other.
        if role == Role::Cell {
            self.link(source, result);
        }
    }

    /// Whatever is done through `from` is done through `to`.
    fn link(&mut self, from: Id, to: Id) {
        let previous = std::mem::replace(&mut self.nodes[from].last_edge, self.edges.len() as u32 + 1);
        self.edges.push(Edge { to, previous });
        self.mention(to, from, Access::NONE);
    }

    fn touch(&mut self, value: Id, access: Access) {
        self.raise(value, access);
        self.mention(value, Id::NONE, access);
    }

    fn mention(&mut self, value: Id, result: Id, access: Access) {
        if let Some(global) = self.nodes[value].global.checked_sub(1) {
            self.mentions.push(Mention { global, function: self.function as u32, result, access });
        }
    }

    fn raise(&mut self, value: Id, access: Access) {
        let node = &mut self.nodes[value];
        if node.access | access != node.access {
            node.access |= access;
            self.pending.push(value);
        }
    }

    fn propagate(&mut self) {
        while let Some(value) = self.pending.pop() {
            let Node { mut last_edge, access, .. } = self.nodes[value];
            while let Some(index) = last_edge.checked_sub(1) {
                let edge = self.edges[index as usize];
                self.raise(edge.to, access);
                last_edge = edge.previous;
            }
        }
    }

    /// The mentions, with those of one global in one function merged.
    fn uses(&self) -> Vec<FunctionUse> {
        let (mut uses, mut latest) = (Vec::<FunctionUse>::with_capacity(self.globals), vec![usize::MAX; self.globals]);
        for &Mention { global, function, result, access } in &self.mentions {
            let (access, function) = (access | self.nodes[result].access, function as usize);
            match uses.get_mut(latest[global as usize]).filter(|used| used.1 == function) {
                Some(((_, merged), _)) => *merged |= access,
                None => {
                    latest[global as usize] = uses.len();
                    uses.push(((global, access), function));
                }
            }
        }
        uses
    }
}

/// Whether `op` is one of the common instructions that never take a pointer, a handle or a function.
#[inline]
fn takes_only_numbers(op: Op) -> bool {
    let within = |first: Op, last: Op| (first.0..=last.0).contains(&op.0);
    within(Op::SNegate, Op::LogicalNot)
        || within(Op::IEqual, Op::FwidthCoarse)
        || within(Op::LoopMerge, Op::Return)
        || within(Op::ConvertFToU, Op::QuantizeToF16)
        || matches!(op, Op::Line | Op::VectorShuffle | Op::Function | Op::FunctionParameter | Op::FunctionEnd)
}

/// What `inst` does through the pointer or handle at `word`. Without an entry here, an instruction that makes another
/// pointer or handle passes its operands on, and any other reads them.
#[rustfmt::skip]
fn effect(module: &Module<'_>, inst: Inst<'_>, word: usize) -> Option<Access> {
    use ext::{glsl::Op as Glsl, opencl::Op as Cl};
    Some(match inst.op() {
        Op::AtomicLoad => Access::READ | Access::ATOMIC,
        Op::AtomicStore | Op::AtomicFlagClear => Access::WRITE | Access::ATOMIC,
        Op::CooperativeVectorOuterProductAccumulateNV | Op::CooperativeVectorReduceSumAccumulateNV => {
            Access::READ | Access::WRITE | Access::ATOMIC
        }
        op if op.is_atomic() => Access::READ | Access::WRITE | Access::ATOMIC,
        Op::ImageWrite | Op::TensorWriteARM | Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV | Op::CooperativeVectorStoreNV | Op::PredicatedStoreINTEL
        | Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL | Op::SubgroupImageMediaBlockWriteINTEL
            if word == 1 => Access::WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR if word == 4 => Access::WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR => Access::READ,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::Glsl)
            && matches!(Glsl(inst.word(4)), Glsl::Modf | Glsl::Frexp) => Access::WRITE,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::OpenCl) => match Cl(inst.word(4)) {
            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn | Cl::printf => Access::READ,
            Cl::prefetch => Access::NONE,
            _ => Access::WRITE,
        },
        Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::ImageQueryFormat | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        | Op::TensorQuerySizeARM | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ConvertPtrToU | Op::SizeOf
        | Op::ConvertImageToUNV | Op::ConvertSamplerToUNV | Op::ConvertSampledImageToUNV => Access::NONE,
        _ => return None,
    })
}

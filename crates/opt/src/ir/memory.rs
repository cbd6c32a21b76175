//! Alias analysis: what memory a pointer reaches, who else can change it, and whether two pointers can overlap.

use super::{Class, Holds, Ir, Value};
use spirvkit_core::grammar::{Decoration, Op, StorageClass};

/// How many instructions are followed from a pointer to its root. Chains are combined, so real ones have very few.
const MOST_LINKS: usize = 32;

/// A kind of memory. Pointers into different kinds never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// `Function` and `Private` variables, which only this invocation sees.
    Local,
    Output,
    Workgroup,
    /// Buffers, payloads and whatever else may be bound twice or written by others.
    Shared,
    /// Memory that nothing writes while the shader runs.
    ReadOnly,
}

impl Space {
    /// How many kinds can be written. They come first.
    pub(crate) const WRITABLE: usize = Self::ReadOnly as usize;
}

impl Ir<'_> {
    #[inline]
    pub(crate) fn is_chain(&self, value: Value) -> bool {
        matches!(self.op(value), Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// The variable that `pointer` points into, or else the value beyond which it cannot be followed.
    #[inline]
    pub(crate) fn root(&self, mut pointer: Value) -> Value {
        for _ in 0..MOST_LINKS {
            if !self.is_chain(pointer) && self.op(pointer) != Op::CopyObject {
                break;
            }
            pointer = self.first_arg(pointer);
        }
        pointer
    }

    /// The storage class that `pointer` really has. Before legalisation its type may say another than its root's.
    #[inline]
    pub(crate) fn storage(&self, pointer: Value) -> Option<StorageClass> {
        self.type_of(self.root(pointer)).storage
    }

    pub(crate) fn space(&self, pointer: Value) -> Space {
        use StorageClass as S;
        let root = self.root(pointer);
        match self.type_of(root).storage {
            Some(S::Function | S::Private) => Space::Local,
            Some(S::Output) => Space::Output,
            Some(S::Workgroup) => Space::Workgroup,
            Some(S::Input) if self.traits.built_ins_change && self.is_changing_built_in(root) => Space::Shared,
            Some(S::Input | S::UniformConstant | S::PushConstant | S::ShaderRecordBufferKHR) => Space::ReadOnly,
            Some(S::Uniform) if self.is_uniform_block(root) => Space::ReadOnly,
            _ => Space::Shared,
        }
    }

    /// Whether demoting the invocation, or calling another shader, can change the input `root`.
    #[rustfmt::skip]
    fn is_changing_built_in(&self, root: Value) -> bool {
        use spirvkit_core::grammar::BuiltIn as B;
        self[root].class != Class::Variable || self.decorations(root).value(Decoration::BuiltIn).is_some_and(|built_in| matches!(
            B(built_in),
            B::HelperInvocation | B::RayTmaxKHR | B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId
            | B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask | B::SubgroupLtMask
        ))
    }

    /// Whether the `Uniform` pointer `root` is a uniform buffer, and not a storage buffer in the old style.
    fn is_uniform_block(&self, root: Value) -> bool {
        let pointee = self.pointee(root);
        let block = self.ty(pointee).element.some().unwrap_or(pointee);
        self[root].class == Class::Variable && self.decorations(block).has(Decoration::Block)
    }

    /// Whether an access through `pointer` may be volatile or coherent, so that each one matters.
    #[inline]
    pub(crate) fn is_synchronised(&self, pointer: Value) -> bool {
        (self.traits.has_volatile || self.traits.has_coherent) && self.has_qualifier(pointer)
    }

    fn has_qualifier(&self, pointer: Value) -> bool {
        let root = self.root(pointer);
        let storage = self.type_of(root).storage;
        let is_local = matches!(storage, Some(StorageClass::Function | StorageClass::Private));
        let holds = self.ty(self.pointee(root)).holds;
        let is_volatile = holds.contains(Holds::VOLATILE) || self.decorations(root).has(Decoration::Volatile);
        let is_coherent = holds.contains(Holds::COHERENT) || self.decorations(root).has(Decoration::Coherent);
        match self[root].class {
            // The qualifiers of an image are about its texels, and not about its handle.
            _ if storage == Some(StorageClass::UniformConstant) => false,
            Class::Variable => is_volatile || is_coherent && !is_local,
            _ => self.traits.has_volatile || !is_local,
        }
    }

    /// Whether the image that `read` takes may be volatile or coherent.
    pub(super) fn reads_synchronised_image(&self, read: Value) -> bool {
        if !self.traits.has_volatile && !self.traits.has_coherent {
            return false;
        }
        let handle = self.first_arg(read);
        let root = self.root(self.first_arg(handle));
        let is_known = self.op(handle) == Op::Load
            && self[root].class == Class::Variable
            && self.storage(root) == Some(StorageClass::UniformConstant);
        !is_known
            || self.decorations(root).has(Decoration::Volatile)
            || self.decorations(root).has(Decoration::Coherent)
    }

    /// The pointer that `inst` writes through, if it does nothing else that matters.
    pub(crate) fn plain_store_target(&self, inst: Value) -> Option<Value> {
        let is_plain = match *self.args(inst) {
            [_, source] if self.op(inst) == Op::CopyMemory => {
                self.literals(inst).is_empty() && !self.is_synchronised(source)
            }
            _ => self[inst].class == Class::Store,
        };
        Some(self.first_arg(inst)).filter(|&target| is_plain && !self.is_synchronised(target))
    }

    /// Whether every index of the access chain `chain` is a constant that is within its bounds.
    pub(crate) fn has_constant_indices(&self, chain: Value) -> bool {
        let Some((&base, indices)) = self.args(chain).split_first() else { return false };
        let step = |ty, &index| self.part_type(ty, self.index_value(index)?);
        indices.iter().try_fold(self.pointee(base), step).is_some()
    }

    /// Whether `pointer` can be read even where the shader does not read it. A descriptor cannot, since the host may
    /// leave one unbound if no invocation gets to it.
    pub(super) fn is_always_readable(&self, pointer: Value) -> bool {
        let is_chain = self.is_chain(pointer);
        let base = if is_chain { self.first_arg(pointer) } else { pointer };
        self[base].class == Class::Variable
            && matches!(self.type_of(base).storage, Some(StorageClass::Input | StorageClass::PushConstant))
            && (!is_chain || self.has_constant_indices(pointer))
    }

    /// The base of `pointer` and its indices, if it is an access chain, and otherwise itself and none.
    #[inline]
    pub(crate) fn base_and_indices(&self, pointer: Value) -> (Value, &[Value]) {
        match self.args(pointer).split_first() {
            Some((&base, indices)) if self.is_chain(pointer) => (base, indices),
            _ => (pointer, &[]),
        }
    }

    /// Whether `a` and `b`, which both point into `space`, may overlap.
    pub(crate) fn may_alias(&self, space: Space, a: Value, b: Value) -> bool {
        let (base_a, indices_a) = self.base_and_indices(a);
        let (base_b, indices_b) = self.base_and_indices(b);
        if base_a == base_b {
            // Two elements of an array of descriptors may be bound to the same buffer, at any offsets.
            let may_be_bound_twice = space == Space::Shared
                && self.ty(self.pointee(base_a)).op != Op::TypeStruct
                && indices_a.first() != indices_b.first();
            let differ = |(&x, &y)| self.index_value(x).zip(self.index_value(y)).is_some_and(|(x, y)| x != y);
            return may_be_bound_twice || !indices_a.iter().zip(indices_b).any(differ);
        }
        let (root_a, root_b) = (self.root(base_a), self.root(base_b));
        let are_separate_variables =
            root_a != root_b && [root_a, root_b].iter().all(|&it| self[it].class == Class::Variable);
        match space {
            Space::Local | Space::Output => !are_separate_variables,
            Space::Workgroup => !are_separate_variables || self.traits.workgroups_alias,
            Space::Shared | Space::ReadOnly => true,
        }
    }
}

//! Makes up the contents of buffers, and of the memory that their physical pointers lead to.

use crate::contents::Shape;
use crate::inputs::{Maker, Resource};
use crate::layout::{Leaf, Root, Walk, write_bits};
use spirvkit_core::Id;
use spirvkit_core::grammar::Capability;
use spirvkit_exec::Slot;
use spirvkit_reflect::{Length, TypeKind};

/// The most bytes that a run-time array is given, unless a few of its elements take more.
const MAX_ARRAY_BYTES: u64 = 1 << 18;

impl Maker<'_> {
    /// Binds a buffer that the shader sees as each of `roots`, or as plain words if there is none.
    pub(crate) fn add_buffer(&mut self, slot: Slot, name: String, roots: Vec<Root>) -> Result<(), String> {
        let length = roots.iter().map(|&root| self.length_of(root)).max().unwrap_or_else(|| self.array_bytes(4));
        let mut bytes = self.allocate(length.next_multiple_of(4), &name)?;
        let mut values = self.recipe.values(slot);
        // Variables that share a binding take turns at deciding what it holds.
        match values.rng.choice(&roots) {
            None => bytes.chunks_exact_mut(4).for_each(|word| write_bits(word, values.integer(32))),
            Some(&root) => {
                let has_addresses =
                    self.reflection.capabilities().contains(&Capability::PhysicalStorageBufferAddresses);
                for (leaf, place) in Walk::new(self.reflection, root, bytes.len()) {
                    let bits = match leaf {
                        Leaf::Pointer(ty) => self.address_for(Some(ty)),
                        Leaf::Number(scalar) if has_addresses && self.recipe.is_roomy && scalar.width == 64 => {
                            self.address_for(None)
                        }
                        Leaf::Number(scalar) => values.next(scalar),
                    };
                    write_bits(&mut bytes[place], bits);
                }
            }
        }
        self.resources.insert(slot, Resource::new(name, Shape::Buffer(roots), bytes));
        Ok(())
    }

    /// Binds the memory that the pointers so far lead to, and that its own pointers lead to in turn.
    pub(crate) fn add_pointees(&mut self) -> Result<(), String> {
        let mut number = 0;
        while let Some(&pointer) = self.pointers.get(usize::from(number)) {
            let root = pointer.and_then(|pointer| self.pointee(pointer));
            self.add_buffer(Slot::Memory(number), format!("memory{number}"), Vec::from_iter(root))?;
            number += 1;
        }
        Ok(())
    }

    /// The address that pointers of this type hold. An integer that may be an address has no type.
    fn address_for(&mut self, pointer: Option<Id>) -> u64 {
        // A few buffers for each type keep a shader's source and destination apart.
        const BUFFERS_FOR_EACH_TYPE: usize = 4;
        const MAX_BUFFERS: usize = 256;
        let is_same = |known: &Option<Id>| *known == pointer;
        let has_enough = self.pointers.iter().filter(|known| is_same(known)).count() >= BUFFERS_FOR_EACH_TYPE;
        if !has_enough && self.pointers.len() < MAX_BUFFERS {
            self.pointers.push(pointer);
        }
        self.pointers.iter().rposition(is_same).map_or(0, |number| Slot::address(number as u16))
    }

    /// What the memory behind a pointer holds. A shader may step from one pointee to the next, so there are many.
    fn pointee(&self, pointer: Id) -> Option<Root> {
        let TypeKind::Pointer { pointee: Some(ty), .. } = self.reflection.ty(pointer).kind else { return None };
        let declared = self.reflection.module().array_stride(pointer).bytes();
        let size = self.reflection.ty(ty).size.and_then(|size| u32::try_from(size).ok());
        let stride = declared.or(size).filter(|&stride| stride > 0 && self.run_time_stride(ty).is_none());
        Some(Root { ty, stride })
    }

    fn length_of(&self, root: Root) -> u64 {
        let fixed = self.reflection.ty(root.ty).size.unwrap_or(0);
        let stride = root.stride.or_else(|| self.run_time_stride(root.ty));
        fixed.saturating_add(stride.map_or(0, |stride| self.array_bytes(stride.into()))).min(u64::from(u32::MAX))
    }

    /// The stride of the run-time array that a type is or ends with.
    fn run_time_stride(&self, ty: Id) -> Option<u32> {
        let last = self.reflection.ty(ty).members().last().map_or(ty, |member| member.ty);
        match self.reflection.ty(last).kind {
            TypeKind::Array { length: Length::Runtime, stride, .. } => stride,
            _ => None,
        }
    }

    /// The bytes of a run-time array: a few elements for each invocation, or many.
    fn array_bytes(&self, stride: u64) -> u64 {
        let invocations: u64 = self.extent.iter().map(|&count| u64::from(count)).product();
        let wanted = if self.recipe.is_roomy { (64 * invocations).max(8192) } else { (4 * invocations).max(256) };
        wanted.min((MAX_ARRAY_BYTES / stride.max(1)).max(16)) * stride
    }
}

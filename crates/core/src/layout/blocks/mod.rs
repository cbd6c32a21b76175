//! Judges the offsets and strides that a module declares by Vulkan's rules. The validator explains a bad verdict, and
//! the search for a module's requirements asks which optional layouts give a good one.

mod matrix_arrays;
mod measure;

pub use measure::{Layouts, Packing, Problem, Shape, Verdict, distinct_elements};

use super::{Extent, Standard};
use crate::grammar::{Capability, Decoration, Op, StorageClass as S, word};
use crate::{Id, Inst, Module, Type};

/// The room that a device gives each kind of descriptor in a heap, where that is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptors {
    /// Of a buffer or an acceleration structure.
    pub buffer: Option<Extent>,
    /// Of an image.
    pub image: Option<Extent>,
    /// Of a sampler.
    pub sampler: Option<Extent>,
    /// Of a tensor.
    pub tensor: Option<Extent>,
}

/// Which of Vulkan's optional layouts are allowed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    /// `VK_KHR_relaxed_block_layout`.
    pub relaxed: bool,
    /// `uniformBufferStandardLayout`.
    pub uniform_standard: bool,
    /// `scalarBlockLayout`.
    pub scalar: bool,
    /// `workgroupMemoryExplicitLayoutScalarBlockLayout`.
    pub workgroup_scalar: bool,
}

/// Memory that an instruction declares or reaches.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'m> {
    /// The variable, or the instruction that makes or goes through a pointer.
    pub inst: Inst<'m>,
    /// Its storage class.
    pub storage: S,
    /// What it holds; for an array of descriptors, what each of them does.
    pub data: &'m Type,
    /// The array type, if it is an array of descriptors.
    pub descriptor_array: Option<Id>,
}

impl<'m> Memory<'m> {
    /// Whether `module` can reach explicitly laid out memory that no variable declares.
    pub fn may_lack_variable(module: &Module<'_>) -> bool {
        module
            .capabilities()
            .contains_any(&[Capability::PhysicalStorageBufferAddresses, Capability::UntypedPointersKHR])
            || module.has_op(Op::BufferPointerEXT)
    }

    /// The memory that `inst` declares, or is the first to give a type to.
    #[inline]
    pub fn of(module: &'m Module<'m>, inst: Inst<'m>) -> Option<Self> {
        let result = module.ty(inst.result_type().unwrap_or_default());
        let is_typed = result.op == Op::TypePointer;
        let (storage, data, may_be_descriptors) = match (inst.op(), result.storage) {
            (Op::Variable, Some(storage)) => (
                storage,
                module.ty(result.element),
                matches!(storage, S::Uniform | S::StorageBuffer | S::UniformConstant),
            ),
            (_, Some(storage @ S::PhysicalStorageBuffer)) | (Op::BufferPointerEXT, Some(storage)) if is_typed => {
                (storage, module.ty(result.element), false)
            }
            _ => {
                let (pointer, data) = untyped_access(module, inst, result)?;
                let element = module.decorations(data.element);
                (pointer.storage?, data, element.has(Decoration::Block) || element.has(Decoration::BufferBlock))
            }
        };
        let descriptor_array = (may_be_descriptors && data.is_array()).then_some(data.id);
        let data = if descriptor_array.is_some() { module.ty(data.element) } else { data };
        (data.op != Op::Nop).then_some(Self { inst, storage, data, descriptor_array })
    }

    /// Whether Vulkan demands an explicit layout of it.
    #[inline]
    pub fn is_laid_out(&self, module: &Module<'_>) -> bool {
        self.inst.op() != Op::Variable
            || matches!(self.storage, S::Uniform | S::StorageBuffer | S::PushConstant | S::PhysicalStorageBuffer)
            || (self.storage == S::Workgroup && module.decorations(self.data.id).has(Decoration::Block))
    }

    /// The rules that it is held to.
    #[inline]
    pub fn packing(&self, module: &Module<'_>, allowed: Allowed) -> Packing {
        let is_storage_buffer = || module.decorations(self.data.id).has(Decoration::BufferBlock);
        let standard = match self.storage {
            S::Workgroup if allowed.workgroup_scalar => Standard::Scalar,
            S::Uniform | S::StorageBuffer | S::PushConstant | S::UniformConstant | S::PhysicalStorageBuffer
                if allowed.scalar =>
            {
                Standard::Scalar
            }
            S::Uniform if !allowed.uniform_standard && !is_storage_buffer() => Standard::Std140,
            _ => Standard::Std430,
        };
        Packing { standard, is_relaxed: allowed.relaxed && standard != Standard::Scalar }
    }
}

/// The untyped pointer that `inst` makes or goes through, and the type that it takes the memory to have.
#[inline]
fn untyped_access<'m>(module: &'m Module<'m>, inst: Inst, result: &'m Type) -> Option<(&'m Type, &'m Type)> {
    let (pointer, data) = match inst.op() {
        Op::UntypedVariableKHR => (result, module.ty(inst.id(word::UntypedVariableKHR::DATA_TYPE))),
        Op::Load => (module.type_of(inst.id(word::Load::POINTER)), result),
        Op::Store => (module.type_of(inst.id(word::Store::POINTER)), module.type_of(inst.id(word::Store::OBJECT))),
        Op::UntypedArrayLengthKHR => {
            use word::UntypedArrayLengthKHR::{POINTER, STRUCTURE};
            (module.type_of(inst.id(POINTER)), module.ty(inst.id(STRUCTURE)))
        }
        op if op.is_untyped_access_chain() => (result, module.ty(inst.id(word::UntypedAccessChainKHR::BASE_TYPE))),
        _ => return None,
    };
    (pointer.op == Op::TypeUntypedPointerKHR).then_some((pointer, data))
}

//! Gives each variable its place. A global gets one when it is first used.

use super::layout::Layout;
use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering};
use crate::batch::{FIRST_RESOURCE_REGION, WORKGROUP_REGION};
use crate::code::{Kind, Source};
use crate::image::Expected;
use crate::machine::Input;
use crate::needs::Resource;
use crate::site::Target;
use crate::{Slot, rules};
use spirvkit_core::grammar::{Capability, Decoration, ExecutionModel, Op, StorageClass, word};
use spirvkit_core::layout::MatrixLayout;
use spirvkit_core::{Id, Inst};
use std::sync::Arc;

/// The most for one variable, or for all workgroup memory, whatever the limit on memory: offsets have 32 bits.
const MAX_VARIABLE_BYTES: u64 = 1 << 30;

impl<'m> Lowering<'m> {
    /// The type of what a variable holds, and its initialiser.
    fn contents(&self, variable: Inst<'m>) -> (Id, Option<Id>) {
        match variable.op() {
            Op::Variable => (
                self.module.ty(variable.id(word::RESULT_TYPE)).element,
                variable.get(word::Variable::INITIALIZER).map(Id),
            ),
            _ => (
                variable.id(word::UntypedVariableKHR::DATA_TYPE),
                variable.get(word::UntypedVariableKHR::INITIALIZER).map(Id),
            ),
        }
    }

    fn is_block(&self, id: Id) -> bool {
        self.module.decorations(id).has(Decoration::Block)
    }

    /// The layout behind a pointer of which nothing is known but its storage class.
    pub(super) fn layout_in(&self, storage: StorageClass) -> Layout {
        let has_blocks = || self.module.capabilities().contains(Capability::WorkgroupMemoryExplicitLayoutKHR);
        if storage == StorageClass::Workgroup && !has_blocks() {
            Layout::Packed
        } else {
            Layout::Declared(MatrixLayout::default())
        }
    }

    fn pointer_to(&self, variable: Inst<'m>, space: Space, layout: Layout) -> Pointer {
        let mut target = Target::unnamed(variable.id(word::RESULT));
        target.push_name(self.module.name(target.id).unwrap_or_default());
        let ty = self.contents(variable).0;
        let mut pointer = Pointer::new(space, ty, layout, Arc::new(target));
        pointer.sharing = self.sharing_of_variable(variable);
        pointer
    }

    fn require_memory(&self, id: Id, bytes: u64) -> Lowered {
        let limit = self.options.limits.memory.min(MAX_VARIABLE_BYTES);
        if bytes > limit {
            return Err(self.refusal(&rules::SIZE_LIMIT, format!("{id} needs {bytes} bytes, and the limit is {limit}")));
        }
        Ok(())
    }

    /// A variable that each invocation has to itself, from the current block on.
    pub(super) fn local_variable(&mut self, variable: Inst<'m>) -> Lowered<Pointer> {
        let id = variable.id(word::RESULT);
        let (ty, initialiser) = self.contents(variable);
        let invocations: u32 = self.workgroup_size.iter().product();
        self.require_memory(id, self.any_words_of_type(ty)?.saturating_mul(4 * u64::from(invocations)))?;
        let words = self.words_of_type(ty)?;
        self.spend(words as u64)?;
        let local = self.local_for(id, words);
        let pointer = self.pointer_to(variable, Space::Local(local), Layout::Packed);
        self.aim(Some(pointer.target.clone()));
        let undefined = self.undefined();
        self.code.add(Kind::Reset(local), &[undefined], 0);
        if let Some(initialiser) = initialiser {
            let words = self.constant(initialiser)?;
            self.store(&pointer, ty, &words)?;
        }
        Ok(pointer)
    }

    pub(super) fn global_variable(&mut self, variable: Inst<'m>) -> Lowered<Pointer> {
        match StorageClass(variable.word(word::Variable::STORAGE_CLASS)) {
            StorageClass::Private | StorageClass::Output => self.local_variable(variable),
            StorageClass::Input if self.stage != ExecutionModel::GLCompute => self.varying_input(variable),
            StorageClass::Input => {
                let (words, pointer) = (self.input(variable)?, self.local_variable(variable)?);
                self.store(&pointer, pointer.ty, &words)?;
                Ok(pointer)
            }
            StorageClass::Workgroup => self.workgroup_variable(variable),
            StorageClass::PushConstant => self.resource_variable(variable, Slot::PushConstants),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let id = variable.id(word::RESULT);
                let decorations = self.module.decorations(id);
                if decorations.has(Decoration::BuiltIn) {
                    return self.unsupported("descriptor heaps");
                }
                let Some(binding) = decorations.value(Decoration::Binding) else {
                    return self.unsupported(format_args!("a resource without a `Binding`, such as {id}"));
                };
                self.resource_variable(
                    variable,
                    (decorations.value(Decoration::DescriptorSet).unwrap_or(0), binding).into(),
                )
            }
            storage => self.unsupported(format_args!("variables in `{storage}`")),
        }
    }

    fn workgroup_variable(&mut self, variable: Inst<'m>) -> Lowered<Pointer> {
        let (ty, initialiser) = self.contents(variable);
        let is_block = self.is_block(ty);
        let size_of_block = |ty| self.sizes.of(ty, MatrixLayout::default());
        let bytes = if is_block { size_of_block(ty) } else { self.any_words_of_type(ty)?.saturating_mul(4) };
        let start = match self.workgroup_blocks.filter(|_| is_block) {
            Some(start) => start,
            None => {
                let globals = self.module.instructions().take_while(|inst| is_block && inst.op() != Op::Function);
                let others = globals.filter(|it| {
                    it.op().is_variable() && it.word(word::Variable::STORAGE_CLASS) == StorageClass::Workgroup.0
                });
                let reserved = others.map(|other| size_of_block(self.contents(other).0)).fold(bytes, u64::max);
                let start = self.needs.watch.workgroup_bytes;
                self.require_memory(variable.id(word::RESULT), reserved.saturating_add(start.into()))?;
                self.needs.watch.workgroup_bytes += (reserved as u32).next_multiple_of(8);
                self.workgroup_blocks = self.workgroup_blocks.or(is_block.then_some(start));
                start
            }
        };
        self.needs.watch.zeroed.extend(initialiser.map(|_| start..start + (bytes as u32).next_multiple_of(4)));
        let space = Space::Region(self.code.constant(WORKGROUP_REGION), None);
        let layout = if is_block { Layout::Declared(MatrixLayout::default()) } else { Layout::Packed };
        let offset = Some(self.code.given(Source::Input(Input::WorkgroupOffset)));
        // Blocks overlap, and a variable pointer may lead into any variable.
        let is_apart = !is_block && !self.module.capabilities().contains(Capability::VariablePointers);
        self.workgroup_variables.extend(is_apart.then_some(start..start + bytes as u32));
        let variable_number = if is_apart { self.workgroup_variables.len() as u32 } else { 0 };
        Ok(Pointer { offset, displacement: start, variable_number, ..self.pointer_to(variable, space, layout) })
    }

    fn resource_variable(&mut self, variable: Inst<'m>, slot: Slot) -> Lowered<Pointer> {
        let ty = self.module.ty(self.contents(variable).0);
        let (single, _) = self.innermost(ty.id)?;
        if !matches!(
            single.op,
            Op::TypeStruct
                | Op::TypeImage
                | Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
                | Op::Nop
        ) {
            return self.unsupported_type(single.id);
        }
        self.spend_lightly(self.needs.resources.len())?;
        let index = self.needs.resources.iter().position(|it| it.slot == slot).unwrap_or(self.needs.resources.len());
        let space = match ty.is_array() {
            true => Space::Resources(index as u32),
            false => Space::Region(self.code.constant(FIRST_RESOURCE_REGION + index as u32), Some(index as u32)),
        };
        let mut pointer = self.pointer_to(variable, space, Layout::Declared(MatrixLayout::default()));
        pointer.is_constant =
            variable.word(word::Variable::STORAGE_CLASS) != StorageClass::StorageBuffer.0 && self.is_block(single.id);
        Arc::make_mut(&mut pointer.target).slot = Some(slot);
        if index == self.needs.resources.len() {
            let mut named = Target { slot: None, ..(*pointer.target).clone() };
            if named.path.is_empty() {
                named.push_name(self.module.name(single.id).unwrap_or_default());
            }
            let name = named.name();
            self.needs.resources.push(Resource {
                slot,
                name,
                is_array: false,
                least_bytes: 0,
                is_written: false,
                escapes: false,
                expected: Expected::default(),
            });
        }
        self.expect_handle(index, single)?;
        let resource = &mut self.needs.resources[index];
        resource.is_array |= ty.is_array();
        resource.least_bytes = resource.least_bytes.max(self.sizes.of(single.id, MatrixLayout::default()));
        Ok(pointer)
    }
}

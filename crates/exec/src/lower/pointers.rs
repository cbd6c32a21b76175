//! Pointers, and the instructions that make and follow them.
//!
//! A pointer stays symbolic as long as it can. Only one that goes through a phi, a selection or memory becomes words.

use super::layout::{Layout, Part};
use super::numbers::{LONG, WORD};
use super::ordering::Sharing;
use super::trace::Phrase;
use super::{Lowered, Lowering, Meaning, Number};
use crate::Slot;
use crate::code::{Effect, Kind, Local, Value};
use crate::machine::Access;
use crate::memory_model::Class;
use crate::operations::{FindElement, Function, Length, Load, Store};
use crate::site::Target;
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::grammar::{Op, StorageClass, word};
use spirvkit_core::{Id, Inst, Type};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub(super) enum Space {
    Local(Local),
    /// A region of memory, and the resource that it belongs to if that is known.
    Region(Value, Option<u32>),
    /// The buffer whose device address has this high word.
    Physical(Value),
    /// An array of resources. The offset counts its elements.
    Resources(u32),
}

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub space: Space,
    /// What it points to; nothing for an untyped pointer.
    pub ty: Id,
    pub layout: Layout,
    /// The part of its offset that is computed at run time, and the constant part.
    pub offset: Option<Value>,
    pub displacement: u32,
    /// The stride of the array that it points to an element of, if that is known.
    pub element_stride: Option<u64>,
    /// Whether nothing can write there.
    pub is_constant: bool,
    pub target: Arc<Target>,
    pub sharing: Sharing,
    /// As [`Access::variable`].
    pub variable_number: u32,
    /// The alignment that the instruction which follows it declares.
    pub alignment: u32,
    /// What a trace calls it, unless that is just its variable.
    pub phrase: Option<Rc<Phrase>>,
}

/// An offset as a word: the largest, which is in no buffer, if it does not fit.
fn saturated(bytes: u64) -> u32 {
    bytes.try_into().unwrap_or(u32::MAX)
}

impl<'m> Lowering<'m> {
    pub(super) fn memory(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        match inst.op() {
            Op::Variable | Op::UntypedVariableKHR => {
                let pointer = self.local_variable(inst)?;
                self.meanings[inst.id(word::RESULT)] = Some(Meaning::Pointer(Rc::new(pointer)));
            }
            Op::Load => {
                use word::Load::{MEMORY_ACCESS, POINTER};
                let (pointer, _) = self.pointer_with_operands(inst.id(POINTER), MEMORY_ACCESS)?;
                let words = self.load(&pointer, inst.id(word::RESULT_TYPE))?;
                self.define(words)?;
            }
            Op::Store => {
                use word::Store::{MEMORY_ACCESS, OBJECT, POINTER};
                let (pointer, _) = self.pointer_with_operands(inst.id(POINTER), MEMORY_ACCESS)?;
                let words = self.words(inst.id(OBJECT))?;
                self.store(&pointer, self.module.type_of(inst.id(OBJECT)).id, &words)?;
            }
            Op::CopyMemory => {
                use word::CopyMemory::{SOURCE, TARGET, TARGET_ACCESS};
                // One set of memory operands is for both pointers, and of two the second is for the source.
                let (to, next) = self.pointer_with_operands(inst.id(TARGET), TARGET_ACCESS)?;
                let source_access = if next < inst.word_count() { next } else { TARGET_ACCESS };
                let (from, _) = self.pointer_with_operands(inst.id(SOURCE), source_access)?;
                let ty = if from.ty == Id::NONE { to.ty } else { from.ty };
                let words = self.load(&from, ty)?;
                self.store(&to, ty, &words)?;
            }
            op if op.is_typed_access_chain() || op.is_untyped_access_chain() => {
                let pointer = self.access_chain(inst)?;
                self.meanings[inst.id(word::RESULT)] = Some(Meaning::Pointer(Rc::new(pointer)));
            }
            Op::ArrayLength | Op::UntypedArrayLengthKHR => self.array_length(inst)?,
            Op::ConvertUToPtr | Op::ConvertPtrToU => {
                let is_to_pointer = inst.op() == Op::ConvertUToPtr;
                let source = if is_to_pointer {
                    self.number(inst.id(word::ConvertUToPtr::INTEGER_VALUE))?
                } else {
                    Number::new(LONG, &self.words(inst.id(word::ConvertPtrToU::POINTER))?)
                };
                let format = if is_to_pointer { LONG } else { self.format(inst.id(word::RESULT_TYPE))? };
                let result = self.convert(Op::UConvert, source, format);
                self.define_numbers([result])?;
            }
            op @ (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff) => {
                let a = Number::new(LONG, &self.words(inst.id(word::PtrEqual::OPERAND_1))?);
                let b = Number::new(LONG, &self.words(inst.id(word::PtrEqual::OPERAND_2))?);
                let result = if op == Op::PtrDiff {
                    let pointer = self.pointer(inst.id(word::PtrDiff::OPERAND_1))?;
                    let bytes = self.apply(Op::ISub, &[a, b]);
                    let stride =
                        self.pointer_stride(&pointer, self.module.type_of(inst.id(word::PtrDiff::OPERAND_1)))?;
                    let elements = self.apply_constant(Op::SDiv, bytes, stride);
                    self.convert(Op::SConvert, elements, self.format(inst.id(word::RESULT_TYPE))?)
                } else {
                    self.compare(if op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual }, a, b)
                };
                self.define_numbers([result])?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn pointer(&mut self, id: Id) -> Lowered<Rc<Pointer>> {
        let ty = self.module.type_of(id);
        let (offset, high) = match (self.meaning(id)?, ty.storage) {
            (Meaning::Pointer(pointer), _) => return Ok(pointer),
            (Meaning::Words(words), Some(_)) if words.len() == 2 => (words[0], words[1]),
            _ => return self.unsupported(format_args!("{id} as a pointer")),
        };
        let is_physical = ty.storage == Some(StorageClass::PhysicalStorageBuffer);
        let space = if is_physical { Space::Physical(high) } else { Space::Region(high, None) };
        let storage = ty.storage.unwrap_or_default();
        let pointer = Pointer::new(space, ty.element, self.layout_in(storage), Arc::new(Target::unnamed(id)));
        Ok(Rc::new(Pointer { offset: Some(offset), sharing: self.sharing_in(storage), ..pointer }))
    }

    fn offset_of(&mut self, pointer: &Pointer) -> Value {
        pointer.offset.unwrap_or_else(|| self.code.constant(0))
    }

    pub(super) fn pointer_words(&mut self, pointer: &Pointer) -> Lowered<Vec<Value>> {
        let (offset, displacement) = (self.offset_of(pointer), pointer.displacement);
        match pointer.space {
            Space::Physical(high) => {
                let address = self.apply_constant(Op::IAdd, Number::new(LONG, &[offset, high]), displacement.into());
                Ok(address.words().to_vec())
            }
            Space::Region(region, resource) => {
                resource.inspect(|&index| self.needs.resources[index as usize].escapes = true);
                let operands = [Number::word(offset), self.integer(WORD, displacement.into())];
                Ok(vec![self.call(Function::Index { stride: 1, length: u32::MAX }, &operands, WORD).low(), region])
            }
            _ => self.unsupported(format_args!("a variable pointer into {}", pointer.target.name())),
        }
    }

    /// The bytes between the things that a pointer of the type `ty` steps over.
    fn pointer_stride(&self, pointer: &Pointer, ty: &Type) -> Lowered<u64> {
        match pointer.layout {
            Layout::Packed => Ok(self.any_words_of_type(pointer.ty)?.saturating_mul(4)),
            _ => self.array_stride(ty.id).or_else(|missing| pointer.element_stride.ok_or(missing)),
        }
    }

    fn access_chain(&mut self, inst: Inst<'m>) -> Lowered<Pointer> {
        let op = inst.op();
        let base_word =
            if op.is_untyped_access_chain() { word::UntypedAccessChainKHR::BASE } else { word::AccessChain::BASE };
        let mut pointer = (*self.pointer(inst.id(base_word))?).clone();
        let mut indices = inst.ids_from(base_word + 1);
        if op.is_untyped_access_chain() {
            pointer.ty = inst.id(word::UntypedAccessChainKHR::BASE_TYPE);
        }
        let has_element = matches!(
            op,
            Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        );
        if let Some(element) =
            has_element.then(|| indices.next()).flatten().filter(|&it| self.constants.bits(it) != Some(0))
        {
            let stride = self.pointer_stride(&pointer, self.module.type_of(inst.id(base_word)))?;
            self.step_address(&mut pointer, element, stride)?;
        }
        for index in indices {
            self.spend(1)?;
            self.step_into(&mut pointer, index)?;
        }
        Ok(pointer)
    }

    /// Moves `pointer` by a signed number of elements, with no bound but its buffer's.
    fn step_address(&mut self, pointer: &mut Pointer, index: Id, stride: u64) -> Lowered {
        let index = self.number(index)?;
        let index = self.widen(index, true);
        let bytes = self.apply_constant(Op::IMul, index, stride);
        let offset = match pointer.space {
            Space::Physical(high) => {
                let start = Number::new(LONG, &[self.offset_of(pointer), high]);
                let start = self.apply_constant(Op::IAdd, start, pointer.displacement.into());
                let address = self.apply(Op::IAdd, &[start, bytes]);
                pointer.space = Space::Physical(address.words()[1]);
                address
            }
            Space::Resources(_) => return self.unsupported("stepping a pointer over descriptors"),
            Space::Local(_) | Space::Region(..) => {
                let start = Number::new(LONG, &[self.offset_of(pointer), self.code.constant(0)]);
                let start = self.apply_constant(Op::IAdd, start, pointer.displacement.into());
                let offset = self.apply(Op::IAdd, &[start, bytes]);
                self.saturated_word(offset)
            }
        };
        (pointer.offset, pointer.displacement) = (Some(offset.low()), 0);
        Ok(())
    }

    fn step_into(&mut self, pointer: &mut Pointer, index: Id) -> Lowered {
        let (ty, known) = (self.module.ty(pointer.ty), self.constants.size(index));
        pointer.element_stride = None;
        self.trace_step(pointer, ty, index)?;
        if ty.op == Op::TypeStruct {
            let member = saturated(known.unwrap_or(u64::MAX));
            let part = self.member(ty, pointer.layout, member)?;
            if let (None, Some(name)) = (pointer.target.array, self.module.member_name(ty.id, member)) {
                Arc::make_mut(&mut pointer.target).push_name(name);
            }
            self.note_coherence(pointer, self.module.member_decorations(ty.id, member));
            pointer.descend(part, 1);
            return Ok(());
        }
        let part = match pointer.space {
            Space::Resources(_) => {
                Part { ty: ty.element, layout: pointer.layout, bytes: self.innermost(ty.element)?.1 }
            }
            _ => self.element(ty, pointer.layout)?,
        };
        let stride = saturated(part.bytes);
        if pointer.target.array.is_none() && ty.is_array() && !matches!(pointer.space, Space::Resources(_)) {
            Arc::make_mut(&mut pointer.target).array = Some((pointer.displacement, stride));
        }
        // An index must also keep its product with the stride within a word.
        let length = saturated(self.length(ty.id).unwrap_or(u64::MAX)).min((u32::MAX / stride.max(1)).min(1 << 31));
        match (known.filter(|&known| known < length.into()), pointer.space) {
            (Some(known), _) => pointer.descend(part, known),
            (None, Space::Physical(_)) if ty.op == Op::TypeRuntimeArray => {
                self.step_address(pointer, index, part.bytes)?;
                pointer.descend(part, 0);
            }
            (None, _) => {
                let (index, start) = (self.index(index)?, Number::word(self.offset_of(pointer)));
                // Shaders that index past a vector in a buffer exist, and devices give them the words that follow it.
                let runs_on = ty.op == Op::TypeVector && matches!(pointer.space, Space::Region(_, Some(_)));
                let reach = if runs_on && !self.options.checked { u32::MAX / stride.max(2) } else { length };
                let offset = self.call(Function::Index { stride, length: reach }, &[start, index], WORD);
                self.aim(Some(pointer.target.clone()));
                self.site().is_indexing = true;
                pointer.offset = Some(self.within(offset, index, length).low());
                pointer.descend(part, 0);
            }
        }
        pointer.element_stride = (ty.is_array() && !matches!(pointer.space, Space::Resources(_))).then_some(part.bytes);
        if let (Space::Resources(resource), false) = (pointer.space, self.module.ty(part.ty).is_array()) {
            let operands = [Number::word(self.offset_of(pointer)), self.integer(WORD, pointer.displacement.into())];
            let element = self.call(Function::Index { stride: 1, length: u32::MAX }, &operands, WORD);
            let must_be_uniform = self.options.checked && pointer.offset.is_some() && !self.is_non_uniform(index);
            let effect = if must_be_uniform { Effect::Reads } else { Effect::None };
            let region = self.operation(FindElement { resource, must_be_uniform }, effect, &[element.low()], 1)[0];
            (pointer.space, pointer.offset, pointer.displacement) = (Space::Region(region, Some(resource)), None, 0);
        }
        Ok(())
    }

    /// The type within all the arrays that make the type `id`, and how many of it they hold.
    pub(super) fn innermost(&mut self, id: Id) -> Lowered<(&'m Type, u64)> {
        let (mut ty, mut count) = (self.module.ty(id), 1u64);
        while ty.is_array() {
            self.spend(1)?;
            count = count.saturating_mul(self.constants.length(ty.id).unwrap_or(1));
            ty = self.module.ty(ty.element);
        }
        Ok((ty, count))
    }

    fn array_length(&mut self, inst: Inst<'m>) -> Lowered {
        use word::{ArrayLength as Typed, UntypedArrayLengthKHR as Untyped};
        let is_typed = inst.op() == Op::ArrayLength;
        let pointer = self.pointer(inst.id(if is_typed { Typed::STRUCTURE } else { Untyped::POINTER }))?;
        let block = self.module.ty(if is_typed { pointer.ty } else { inst.id(Untyped::STRUCTURE) });
        let member = inst.word(if is_typed { Typed::ARRAY_MEMBER } else { Untyped::ARRAY_MEMBER });
        let array = self.member(block, pointer.layout, member)?;
        let stride = saturated(self.array_stride(array.ty)?);
        let (access, inputs) = self.access(&pointer, array.bytes, 4)?;
        let length = Number::word(self.operation(Length { access, stride }, Effect::None, &inputs, 1)[0]);
        let length = self.convert(Op::UConvert, length, self.format(inst.id(word::RESULT_TYPE))?);
        self.define_numbers([length])
    }

    /// An access to `bytes` at `offset` from `pointer`, and the inputs that its step starts with.
    pub(super) fn access(&mut self, pointer: &Pointer, offset: u64, bytes: u32) -> Lowered<(Access, Vec<Value>)> {
        let (Space::Region(high, _) | Space::Physical(high)) = pointer.space else {
            return self.unsupported(format_args!("`{}` on {}", self.inst.op(), pointer.target.name()));
        };
        self.needs.reads_addresses |= matches!(pointer.space, Space::Physical(_));
        let displacement = pointer.displacement.saturating_add(saturated(offset));
        let is_physical = matches!(pointer.space, Space::Physical(_));
        let alignment = if is_physical && offset == 0 { pointer.alignment.max(bytes) } else { bytes };
        let access =
            Access { displacement, bytes, alignment, is_physical, variable: pointer.variable_number, is_safe: false };
        Ok((access, vec![self.offset_of(pointer), high]))
    }

    /// The offset and the size of each word of a value of the type `id` that lies at `pointer`.
    fn word_places(&mut self, pointer: &Pointer, id: Id) -> Lowered<Vec<(u64, u32)>> {
        // A narrow scalar is padded to a word in workgroup memory, but a cooperative matrix writes no padding.
        let avoids_padding = pointer.sharing.class == Class::Workgroup
            && !matches!(pointer.space, Space::Local(_))
            && self.module.has_op(Op::CooperativeMatrixStoreKHR);
        let sizes = if avoids_padding { Layout::Declared(Default::default()) } else { pointer.layout };
        let mut places = Vec::new();
        for (ty, offset) in self.placed_leaves(id, pointer.layout)? {
            let bytes = self.leaf_bytes(ty, sizes)?;
            places.extend((0..bytes).step_by(4).map(|start| (offset.saturating_add(start.into()), bytes.min(4))));
        }
        Ok(places)
    }

    pub(super) fn load(&mut self, pointer: &Pointer, id: Id) -> Lowered<Vec<Value>> {
        match (pointer.space, self.module.ty(id).op) {
            (Space::Region(region, _), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage) => {
                return Ok(vec![region; self.words_of_type(id)?]);
            }
            (Space::Region(region, _), Op::TypeAccelerationStructureKHR) => {
                return Ok(vec![self.code.constant(0), region]);
            }
            _ => self.aim_at_plain_access(pointer, false),
        }
        let mut words = Vec::new();
        for (offset, bytes) in self.word_places(pointer, id)? {
            if let Space::Local(local) = pointer.space {
                words.push(self.code.add(Kind::Read(local, pointer.word_at(offset)), pointer.offset.as_slice(), 1)[0]);
            } else {
                words.extend(self.load_bytes(pointer, offset, bytes)?);
            }
        }
        Ok(words)
    }

    /// Loads `bytes` at `offset` from a pointer into a region.
    pub(super) fn load_bytes(&mut self, pointer: &Pointer, offset: u64, bytes: u32) -> Lowered<Vec<Value>> {
        // Push constants are the same for the whole run, and all that is declared there is bound.
        let cannot_fault = pointer.offset.is_none() && pointer.target.slot == Some(Slot::PushConstants);
        let effect = match (self.options.checked && !cannot_fault, pointer.is_constant) {
            (true, _) => Effect::Acts,
            (false, true) => Effect::None,
            (false, false) => Effect::Reads,
        };
        let (access, inputs) = self.access(pointer, offset, bytes)?;
        Ok(self.code.add(Kind::Load(Load { access, is_watched: true }, effect), &inputs, 1).to_vec())
    }

    /// Stores `words`, which make up `bytes`, at `offset` from a pointer into a region.
    pub(super) fn store_bytes(&mut self, pointer: &Pointer, offset: u64, bytes: u32, words: &[Value]) -> Lowered {
        let (access, mut inputs) = self.access(pointer, offset, bytes)?;
        inputs.extend(words);
        self.note_granule(pointer, bytes);
        self.code.add(Kind::Store(Store(access)), &inputs, 0);
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: &Pointer, id: Id, words: &[Value]) -> Lowered {
        if self.has_helpers() && !matches!(pointer.space, Space::Local(_)) {
            return self.unless_helper(|this| this.store(pointer, id, words));
        }
        self.note_write(pointer);
        self.aim_at_plain_access(pointer, true);
        for ((offset, bytes), &word) in self.word_places(pointer, id)?.into_iter().zip(words) {
            if let Space::Local(local) = pointer.space {
                self.code.add(
                    Kind::Write(local, pointer.word_at(offset)),
                    &[&[word], pointer.offset.as_slice()].concat(),
                    0,
                );
            } else {
                self.store_bytes(pointer, offset, bytes, &[word])?;
            }
        }
        Ok(())
    }

    /// Notes a write of `bytes` through `pointer`. The monitor tracks memory in granules as small as the smallest
    /// write.
    pub(super) fn note_granule(&mut self, pointer: &Pointer, bytes: u32) {
        let watch = &mut self.needs.watch;
        let granule =
            if pointer.sharing.class == Class::Workgroup { &mut watch.workgroup_granule } else { &mut watch.granule };
        *granule = bytes.min(*granule);
    }

    pub(super) fn note_write(&mut self, pointer: &Pointer) {
        self.needs.writes_addresses |= matches!(pointer.space, Space::Physical(_));
        if let Space::Region(_, Some(resource)) = pointer.space {
            self.needs.resources[resource as usize].is_written = true;
        }
    }
}

impl Pointer {
    /// A pointer to the start of `space`.
    pub(super) fn new(space: Space, ty: Id, layout: Layout, target: Arc<Target>) -> Self {
        Self {
            space,
            ty,
            layout,
            offset: None,
            displacement: 0,
            element_stride: None,
            is_constant: false,
            target,
            sharing: Sharing::default(),
            variable_number: 0,
            alignment: 1,
            phrase: None,
        }
    }

    /// Whether it is the invocation's own memory, at a place that is known.
    pub(super) fn is_plain_local(&self) -> bool {
        matches!(self.space, Space::Local(_)) && self.offset.is_none()
    }

    /// Moves to `part`, which lies `count` times its bytes further on.
    fn descend(&mut self, part: Part, count: u64) {
        self.displacement = self.displacement.saturating_add(saturated(part.bytes.saturating_mul(count)));
        (self.ty, self.layout) = (part.ty, part.layout);
    }

    fn word_at(&self, offset: u64) -> u32 {
        self.displacement.saturating_add(saturated(offset)) / 4
    }
}

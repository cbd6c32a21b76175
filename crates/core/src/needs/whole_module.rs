//! Gathers the capabilities that a whole module needs.

use super::{
    AnyOf, dynamic_indexes, for_atomic, for_dot_product, for_each_built_in_access, is_free_to_declare,
    storage_class_of_buffer, to_access_storage_image, to_declare_image, to_declare_number, to_store_narrow,
};
use crate::grammar::{
    AddressingModel, BuiltIn, Capability as C, CapabilitySet, Decoration, ExecutionModel, GroupOperation, MemoryModel,
    Op, OperandKind, Scope, StorageClass, word,
};
use crate::{Contains, Inst, Module, Type, Value};

impl Module<'_> {
    /// Every choice of capabilities that its instructions need, once, whatever it declares. Those that the
    /// specification's text demands come before the grammar's, since they are narrower for the same instruction.
    ///
    /// It includes what only Vulkan demands. The grammar does not say what a vendor's capability changes beyond the
    /// instructions and enumerants that it enables, so one that is not named here may still matter.
    pub fn capability_needs(&self) -> Vec<AnyOf> {
        let mut needs = Needs { module: self, list: Vec::new() };
        needs.instructions();
        for_each_built_in_access(self, &CapabilitySet::default(), |access| needs.add(access.any_of));
        for index in dynamic_indexes(self) {
            needs.add(index.any_of);
            needs.add(index.for_non_uniformity(self));
        }
        // What the grammar lists for a capability is what it implies, not what it needs.
        let used = self.entries_used().iter().map(|id| id.entry()).filter(|entry| entry.table() != C::table());
        used.filter(|entry| !is_free_to_declare(entry)).for_each(|entry| needs.add(entry.capabilities()));
        needs.list
    }
}

struct Needs<'m> {
    module: &'m Module<'m>,
    list: Vec<AnyOf>,
}

impl<'m> Needs<'m> {
    fn result_type(&self, inst: Inst<'_>) -> &'m Type {
        self.module.ty(inst.id(word::RESULT_TYPE))
    }

    fn add(&mut self, any_of: AnyOf) {
        if !any_of.is_empty() && !self.list.contains(&any_of) {
            self.list.push(any_of);
        }
    }

    fn add_if(&mut self, condition: bool, any_of: AnyOf) {
        self.add(if condition { any_of } else { &[] });
    }

    fn instructions(&mut self) {
        let module = self.module;
        let narrow = Contains::INT8.or(Contains::INT16).or(Contains::FLOAT16);
        let has_narrow_types = module.types().iter().any(|ty| ty.contains(narrow));
        let (addressing, memory_model) = module.models();
        let is_logical = matches!(addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64);
        for inst in module.instructions() {
            self.instruction(inst);
            if has_narrow_types {
                self.narrow_values(inst);
            }
            if is_logical {
                self.variable_pointers(inst);
            }
            if memory_model == MemoryModel::Vulkan {
                self.device_scope(inst);
            }
        }
    }

    fn instruction(&mut self, inst: Inst<'_>) {
        let (module, op) = (self.module, inst.op());
        let type_at = |word| module.type_of(inst.id(word));
        match op {
            Op::TypeImage => {
                let image = module.image(inst.id(word::RESULT_WITHOUT_TYPE));
                image.iter().flat_map(|image| to_declare_image(module, image)).for_each(|need| self.add(need.any_of));
            }
            _ if op.is_type() => self.add(to_declare_number(module.ty(inst.id(word::RESULT_WITHOUT_TYPE)))),
            Op::Variable => self.variable(inst),
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => {
                let image_word = if op == Op::ImageWrite { word::ImageWrite::IMAGE } else { word::ImageRead::IMAGE };
                let image = module.image(type_at(image_word).id);
                let for_shaders = image.iter().filter(|image| image.sampled.is_some());
                for_shaders.flat_map(|image| to_access_storage_image(op, image)).for_each(|need| self.add(need.any_of));
            }
            Op::AtomicStore => self.add(for_atomic(op, type_at(word::AtomicStore::VALUE))),
            _ if op.is_atomic() => self.add(for_atomic(op, self.result_type(inst))),
            _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                let is_plain =
                    GroupOperation(inst.word(word::GroupNonUniformIAdd::OPERATION)) <= GroupOperation::ExclusiveScan;
                self.add_if(is_plain, &[C::GroupNonUniformArithmetic]);
            }
            _ => self.add(for_dot_product(op, type_at(word::SDot::VECTOR_1))),
        }
    }

    fn variable(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let class = StorageClass(inst.word(word::Variable::STORAGE_CLASS));
        let data = module.ty(self.result_type(inst).element);
        let is_resource =
            matches!(class, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer);
        self.add_if(is_resource && data.op == Op::TypeRuntimeArray, &[C::RuntimeDescriptorArray]);
        let is_block = module.decorations(data.id).has(Decoration::Block);
        self.add_if(class == StorageClass::Workgroup && is_block, &[C::WorkgroupMemoryExplicitLayoutKHR]);
        if class == StorageClass::Output {
            let any_of: AnyOf = match module.decorations(inst.id(word::RESULT)).value(Decoration::BuiltIn).map(BuiltIn)
            {
                Some(BuiltIn::Layer) => &[C::ShaderLayer, C::ShaderViewportIndexLayerEXT],
                Some(BuiltIn::ViewportIndex) => &[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT],
                _ => return,
            };
            // These stages can write both built-ins without a further capability.
            let later = [ExecutionModel::Geometry, ExecutionModel::MeshEXT, ExecutionModel::MeshNV];
            self.add_if(module.entry_points().iter().all(|entry| !later.contains(&entry.model)), any_of);
        }
    }

    /// Numbers of 8 and 16 bits have one capability for each kind of buffer, and another for computing with them.
    fn narrow_values(&mut self, inst: Inst<'_>) {
        let (module, op) = (self.module, inst.op());
        match op {
            Op::Variable => self.stored(self.result_type(inst)),
            Op::TypePointer
                if StorageClass(inst.word(word::TypePointer::STORAGE_CLASS)) == StorageClass::PhysicalStorageBuffer =>
            {
                self.stored(module.ty(inst.id(word::RESULT_WITHOUT_TYPE)));
            }
            _ => {}
        }
        let only_moves =
            matches!(op, Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert);
        let mut visit = |ty: &Type| {
            if !only_moves || ty.contains(Contains::STRUCT.or(Contains::ARRAY)) {
                self.computed(ty);
            }
        };
        inst.result_type().into_iter().for_each(|ty| visit(module.ty(ty)));
        if !op.is_debug() && !op.is_decoration() {
            module.for_each_use(inst, |_, id| visit(module.type_of(id)));
        }
    }

    fn computed(&mut self, ty: &Type) {
        self.add_if(ty.contains(Contains::INT8), &[C::Int8]);
        self.add_if(ty.contains(Contains::INT16), &[C::Int16]);
        self.add_if(ty.contains(Contains::FLOAT16) && !ty.contains(Contains::ENCODED_FLOAT), &[C::Float16]);
    }

    fn stored(&mut self, pointer: &Type) {
        let (module, data) = (self.module, self.module.ty(pointer.element));
        let storage = storage_class_of_buffer(module, pointer.storage.unwrap_or(StorageClass::Function), data);
        let has_layout = storage != StorageClass::Workgroup || module.decorations(data.id).has(Decoration::Block);
        let kinds: [(Contains, u32, AnyOf); 3] = [
            (Contains::INT8, 8, &[C::Int8]),
            (Contains::INT16, 16, &[C::Int16]),
            (Contains::FLOAT16, 16, &[C::Float16]),
        ];
        for (scalar, bits, to_compute) in kinds.into_iter().filter(|&(scalar, ..)| data.contains(scalar)) {
            match to_store_narrow(storage, bits) {
                to_store @ [_, ..] if has_layout => self.add(to_store),
                _ => self.add_if(scalar != Contains::FLOAT16 || !data.contains(Contains::ENCODED_FLOAT), to_compute),
            }
        }
    }

    /// Under logical addressing, a pointer needs a capability to be chosen, stored, compared or stepped.
    fn variable_pointers(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let pointer = match inst.op() {
            Op::Select | Op::Phi | Op::PtrAccessChain | Op::ConstantNull | Op::FunctionCall => self.result_type(inst),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => module.type_of(inst.id(word::PtrEqual::OPERAND_1)),
            Op::Variable => module.ty(self.result_type(inst).element),
            // A pointer into workgroup memory can be passed without a capability.
            Op::FunctionParameter if self.result_type(inst).storage == Some(StorageClass::StorageBuffer) => {
                self.result_type(inst)
            }
            _ => return,
        };
        self.add_if(pointer.storage == Some(StorageClass::StorageBuffer), &[C::VariablePointersStorageBuffer]);
        self.add_if(pointer.storage == Some(StorageClass::Workgroup), &[C::VariablePointers]);
    }

    fn device_scope(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let mut scopes = module.operands(inst).filter(|operand| operand.spec.kind == OperandKind::IdScope);
        let is_device = |value| matches!(value, Value::Id(id) if module.constant_u32(id) == Some(Scope::Device.0));
        self.add_if(scopes.any(|scope| is_device(scope.value)), &[C::VulkanMemoryModelDeviceScope]);
    }
}

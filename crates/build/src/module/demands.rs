//! The capabilities that the specification's text demands for an instruction, and that the grammar does not list.

use spirvkit_core::grammar::{
    AccessQualifier, AddressingModel, BuiltIn, Capability as C, Decoration, Dim, ExecutionModel, GroupOperation,
    ImageFormat, MemoryModel, Op, OperandKind, Scope, StorageClass,
};
use spirvkit_core::{Contains, Image, Inst, Module, Scalar, Type, Value};

/// Capabilities of which one is needed.
pub(super) type Options = &'static [C];

/// Each demand of `module`, once.
pub(super) fn of(module: &Module<'_>) -> Vec<Options> {
    let narrow = Contains::INT8.or(Contains::INT16).or(Contains::FLOAT16);
    let has_narrow_types = module.types().iter().any(|ty| ty.contains(narrow));
    let model = module.instructions().find(|inst| inst.op() == Op::MemoryModel);
    let has_vulkan_model = model.is_some_and(|inst| MemoryModel(inst.word(2)) == MemoryModel::Vulkan);
    let is_logical = model.is_some_and(|inst| {
        matches!(AddressingModel(inst.word(1)), AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
    });
    let mut demands = Demands { module, list: Vec::new() };
    for inst in module.instructions() {
        demands.instruction(inst);
        if has_narrow_types {
            demands.narrow_values(inst);
        }
        if is_logical {
            demands.variable_pointers(inst);
        }
        if has_vulkan_model {
            demands.device_scope(inst);
        }
    }
    demands.list
}

struct Demands<'m> {
    module: &'m Module<'m>,
    list: Vec<Options>,
}

impl Demands<'_> {
    fn need(&mut self, options: Options) {
        if !options.is_empty() && !self.list.contains(&options) {
            self.list.push(options);
        }
    }

    fn need_if(&mut self, condition: bool, options: Options) {
        self.need(if condition { options } else { &[] });
    }

    fn instruction(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let has_no_format = |word| {
            let image = module.image(module.type_of(inst.id(word)).id);
            image.is_some_and(|image| is_storage(&image) && image.format == ImageFormat::Unknown)
        };
        match inst.op() {
            Op::TypeInt | Op::TypeFloat | Op::TypeVector => self.need(to_declare(inst)),
            Op::TypeImage => module.image(inst.id(1)).into_iter().for_each(|image| self.image(&image)),
            Op::Variable => self.variable(inst),
            Op::ImageRead | Op::ImageSparseRead => self.need_if(has_no_format(3), &[C::StorageImageReadWithoutFormat]),
            Op::ImageWrite => self.need_if(has_no_format(1), &[C::StorageImageWriteWithoutFormat]),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.need(to_multiply(module.type_of(inst.id(3))));
            }
            Op::AtomicStore => self.need(for_atomic(inst.op(), module.type_of(inst.id(4)))),
            op if op.is_atomic() => self.need(for_atomic(op, module.ty(inst.id(1)))),
            op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                let is_plain = GroupOperation(inst.word(4)) <= GroupOperation::ExclusiveScan;
                self.need_if(is_plain, &[C::GroupNonUniformArithmetic]);
            }
            _ => {}
        }
    }

    fn image(&mut self, image: &Image) {
        let is_cube_array = image.dim == Dim::Cube && image.arrayed;
        if is_storage(image) {
            self.need_if(image.dim == Dim::Dim1D, &[C::Image1D]);
            self.need_if(image.dim == Dim::Rect, &[C::ImageRect]);
            self.need_if(image.dim == Dim::Buffer, &[C::ImageBuffer]);
            self.need_if(is_cube_array, &[C::ImageCubeArray]);
            self.need_if(image.multisampled, &[C::StorageImageMultisample]);
            self.need_if(image.multisampled && image.arrayed, &[C::ImageMSArray]);
        }
        self.need_if(is_cube_array, &[C::SampledCubeArray]);
        self.need_if(is_long(self.module.ty(image.sampled_type)), &[C::Int64ImageEXT]);
        self.need_if(image.access.is_some(), &[C::ImageBasic]);
        self.need_if(image.access == Some(AccessQualifier::ReadWrite), &[C::ImageReadWrite]);
    }

    fn variable(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let (class, data) = (StorageClass(inst.word(3)), module.ty(module.ty(inst.id(1)).element));
        let is_resource =
            matches!(class, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer);
        self.need_if(is_resource && data.op == Op::TypeRuntimeArray, &[C::RuntimeDescriptorArray]);
        let is_block = module.decorations(data.id).has(Decoration::Block);
        self.need_if(class == StorageClass::Workgroup && is_block, &[C::WorkgroupMemoryExplicitLayoutKHR]);
        if class == StorageClass::Output {
            let options: Options = match module.decorations(inst.id(2)).value(Decoration::BuiltIn).map(BuiltIn) {
                Some(BuiltIn::Layer) => &[C::ShaderLayer, C::ShaderViewportIndexLayerEXT],
                Some(BuiltIn::ViewportIndex) => &[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT],
                _ => return,
            };
            // These stages can write both as they are.
            let later = [ExecutionModel::Geometry, ExecutionModel::MeshEXT, ExecutionModel::MeshNV];
            self.need_if(module.entry_points().iter().all(|entry| !later.contains(&entry.model)), options);
        }
    }

    /// Numbers of 8 and 16 bits have one capability for each kind of buffer, and another for computing with them.
    fn narrow_values(&mut self, inst: Inst<'_>) {
        let (module, op) = (self.module, inst.op());
        match op {
            Op::Variable => self.stored(module.ty(inst.id(1))),
            Op::TypePointer if StorageClass(inst.word(2)) == StorageClass::PhysicalStorageBuffer => {
                self.stored(module.ty(inst.id(1)));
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
        self.need_if(ty.contains(Contains::INT8), &[C::Int8]);
        self.need_if(ty.contains(Contains::INT16), &[C::Int16]);
        self.need_if(ty.contains(Contains::FLOAT16) && !ty.contains(Contains::ENCODED_FLOAT), &[C::Float16]);
    }

    fn stored(&mut self, pointer: &Type) {
        let module = self.module;
        let data = module.ty(pointer.element);
        let block = if data.is_array() { data.element } else { data.id };
        let class = match pointer.storage {
            Some(StorageClass::Uniform) if module.decorations(block).has(Decoration::BufferBlock) => {
                Some(StorageClass::StorageBuffer)
            }
            class => class,
        };
        let (for_8, for_16): (Options, Options) = match class {
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => {
                (&[C::StorageBuffer8BitAccess], &[C::StorageBuffer16BitAccess])
            }
            Some(StorageClass::Uniform) => {
                (&[C::UniformAndStorageBuffer8BitAccess], &[C::UniformAndStorageBuffer16BitAccess])
            }
            Some(StorageClass::PushConstant) => (&[C::StoragePushConstant8], &[C::StoragePushConstant16]),
            Some(StorageClass::Input | StorageClass::Output) => (&[C::Int8], &[C::StorageInputOutput16]),
            Some(StorageClass::Workgroup) if module.decorations(block).has(Decoration::Block) => {
                (&[C::WorkgroupMemoryExplicitLayout8BitAccessKHR], &[C::WorkgroupMemoryExplicitLayout16BitAccessKHR])
            }
            _ => return self.computed(data),
        };
        self.need_if(data.contains(Contains::INT8), for_8);
        self.need_if(data.contains(Contains::INT16.or(Contains::FLOAT16)), for_16);
    }

    /// Under logical addressing, a pointer needs a capability to be chosen, stored, compared or stepped.
    fn variable_pointers(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let pointer = match inst.op() {
            Op::Select | Op::Phi | Op::PtrAccessChain | Op::ConstantNull | Op::FunctionCall => module.ty(inst.id(1)),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => module.type_of(inst.id(3)),
            Op::Variable => module.ty(module.ty(inst.id(1)).element),
            // One into workgroup memory can be passed without.
            Op::FunctionParameter if module.ty(inst.id(1)).storage == Some(StorageClass::StorageBuffer) => {
                module.ty(inst.id(1))
            }
            _ => return,
        };
        self.need_if(pointer.storage == Some(StorageClass::StorageBuffer), &[C::VariablePointersStorageBuffer]);
        self.need_if(pointer.storage == Some(StorageClass::Workgroup), &[C::VariablePointers]);
    }

    fn device_scope(&mut self, inst: Inst<'_>) {
        let module = self.module;
        let mut scopes = module.operands(inst).filter(|operand| operand.spec.kind == OperandKind::IdScope);
        let is_device = |value| matches!(value, Value::Id(id) if module.constant_u32(id) == Some(Scope::Device.0));
        self.need_if(scopes.any(|scope| is_device(scope.value)), &[C::VulkanMemoryModelDeviceScope]);
    }
}

fn is_storage(image: &Image) -> bool {
    image.sampled == Some(false) && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

fn is_long(ty: &Type) -> bool {
    ty.op == Op::TypeInt && ty.width == 64
}

/// What allows a type of this width or length.
fn to_declare(ty: Inst<'_>) -> Options {
    match (ty.op(), ty.words_from(2)) {
        (Op::TypeInt, [8, _]) => &[
            C::Int8,
            C::StorageBuffer8BitAccess,
            C::StoragePushConstant8,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ],
        (Op::TypeInt, [16, _]) => &[
            C::Int16,
            C::StorageBuffer16BitAccess,
            C::StoragePushConstant16,
            C::StorageInputOutput16,
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        (Op::TypeFloat, [16]) => &[
            C::Float16,
            C::Float16Buffer,
            C::StorageBuffer16BitAccess,
            C::StoragePushConstant16,
            C::StorageInputOutput16,
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        (Op::TypeInt, [64, _]) => &[C::Int64],
        (Op::TypeFloat, [64]) => &[C::Float64],
        (Op::TypeVector, [_, 8 | 16]) => &[C::Vector16, C::LongVectorEXT],
        (Op::TypeVector, [_, (5..)]) => &[C::LongVectorEXT],
        _ => &[],
    }
}

/// What allows an integer dot product of this type.
fn to_multiply(input: &Type) -> Options {
    match (input.count, input.width) {
        _ if !input.is_vector() => &[C::DotProductInput4x8BitPacked],
        (4, 8) => &[C::DotProductInput4x8Bit, C::DotProductInputAll],
        _ => &[C::DotProductInputAll],
    }
}

/// What allows the atomic `op` on a value of this type.
fn for_atomic(op: Op, ty: &Type) -> Options {
    let is_min_or_max = matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
    match ty.width {
        _ if is_long(ty) => &[C::Int64Atomics],
        16 if ty.is_vector() && ty.scalar == Scalar::Float => &[C::AtomicFloat16VectorNV],
        16 if op == Op::AtomicFAddEXT => &[C::AtomicFloat16AddEXT],
        32 if op == Op::AtomicFAddEXT => &[C::AtomicFloat32AddEXT],
        64 if op == Op::AtomicFAddEXT => &[C::AtomicFloat64AddEXT],
        16 if is_min_or_max => &[C::AtomicFloat16MinMaxEXT],
        32 if is_min_or_max => &[C::AtomicFloat32MinMaxEXT],
        64 if is_min_or_max => &[C::AtomicFloat64MinMaxEXT],
        _ => &[],
    }
}

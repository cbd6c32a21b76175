//! What the descriptors, push constants and other global variables need.

use super::{Scan, at_least, feature, for_each_used_variable};
use crate::{ApiVersion, DeviceExtension, Enable, Feature as F, Need, Property as P};
use spirvkit_core::grammar::{
    Capability, Decoration as D, Dim, ExecutionModel as Model, ImageFormat, Op, StorageClass as S, word,
};
use spirvkit_core::layout::MatrixLayout;
use spirvkit_core::{Contains, Id, ImageType, Inst, Module, Type, needs};

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    let has_pipeline_layout = !scan.has(Capability::DescriptorHeapEXT);
    let mut storage_resources = 0u64;
    for variable in module.global_variables() {
        let (id, storage) = (variable.id(word::RESULT), S(variable.word(word::Variable::STORAGE_CLASS)));
        match storage {
            S::UniformConstant | S::Uniform | S::StorageBuffer => {
                if let Some(set) = module.decorations(id).value(D::DescriptorSet).filter(|_| has_pipeline_layout) {
                    scan.require(
                        at_least(P::maxBoundDescriptorSets, u64::from(set) + 1),
                        286,
                        variable,
                        format_args!("descriptor set {set}"),
                    );
                }
                descriptor(scan, variable, storage);
                storage_resources += u64::from(is_storage_resource(module, id));
            }
            S::PushConstant if has_pipeline_layout => push_constants(scan, variable),
            S::Workgroup
                if variable
                    .get(if variable.op() == Op::Variable {
                        word::Variable::INITIALIZER
                    } else {
                        word::UntypedVariableKHR::INITIALIZER
                    })
                    .is_some() =>
            {
                scan.require(
                    feature(F::shaderZeroInitializeWorkgroupMemory),
                    6372,
                    variable,
                    "initialising a `Workgroup` variable",
                );
            }
            _ => {}
        }
    }
    if storage_resources > 0 && module.entry_points().iter().any(|entry| entry.model <= Model::Fragment) {
        storage_in_graphics(scan, storage_resources);
    }
}

/// The type of each descriptor of the variable `id`.
fn descriptor_type<'m>(module: &'m Module<'m>, id: Id) -> &'m Type {
    let data = module.ty(module.type_of(id).element);
    if data.is_array() { module.ty(data.element) } else { data }
}

fn is_storage_image(image: &ImageType) -> bool {
    image.sampled == Some(false) && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
}

/// Whether the variable `id` is a storage buffer, a storage image or a storage texel buffer.
fn is_storage_resource(module: &Module<'_>, id: Id) -> bool {
    let each = descriptor_type(module, id);
    match module.type_of(id).storage {
        Some(S::UniformConstant) => {
            each.op == Op::TypeImage && module.image(each.id).is_some_and(|it| is_storage_image(&it))
        }
        Some(storage) => needs::storage_class_of_buffer(module, storage, each) == S::StorageBuffer,
        None => false,
    }
}

fn descriptor(scan: &mut Scan, variable: Inst, storage: S) {
    const FLAGS_2: Enable = Enable::Extension(DeviceExtension::VK_KHR_format_feature_flags2);
    const VULKAN_1_3: Enable = Enable::Version(ApiVersion::V1_3);
    let (module, id) = (scan.module, variable.id(word::RESULT));
    let each = descriptor_type(module, id);
    if storage == S::Uniform && each.contains(Contains::RUNTIME_ARRAY) && module.decorations(each.id).has(D::Block) {
        scan.require(
            feature(F::shaderUniformBufferUnsizedArray),
            11806,
            variable,
            "a run-time array in a uniform buffer",
        );
    }
    let Some(image) = (each.op == Op::TypeImage).then(|| module.image(each.id)).flatten() else { return };
    let has = |decoration| module.decorations(id).has(decoration);
    if image.dim == Dim::SubpassData && !has(D::InputAttachmentIndex) {
        scan.require(
            feature(F::dynamicRenderingLocalRead),
            9558,
            variable,
            "a subpass input without an `InputAttachmentIndex`",
        );
    }
    if is_storage_image(&image) && image.format == ImageFormat::Unknown {
        if !has(D::NonWritable) {
            let need = Need::AnyOf(&[Enable::Feature(F::shaderStorageImageWriteWithoutFormat), VULKAN_1_3, FLAGS_2]);
            scan.require(need, 7954, variable, "a storage image of `Unknown` format that is not `NonWritable`");
        }
        if !has(D::NonReadable) {
            let need = Need::AnyOf(&[Enable::Feature(F::shaderStorageImageReadWithoutFormat), VULKAN_1_3, FLAGS_2]);
            scan.require(need, 7955, variable, "a storage image of `Unknown` format that is not `NonReadable`");
        }
    }
}

fn push_constants(scan: &mut Scan, variable: Inst) {
    let (module, constants) = (scan.module, scan.constants);
    let block = scan.data_type(variable.id(word::RESULT));
    let sizes = scan.declared_sizes.get_or_insert_with(|| module.declared_sizes(|id| constants.size(id).unwrap_or(0)));
    let bytes = sizes.of(block.id, MatrixLayout::default());
    scan.require(
        at_least(P::maxPushConstantsSize, bytes),
        298,
        variable,
        format_args!("a block of {bytes} bytes of push constants"),
    );
}

/// Whether `block` is a struct whose members are all `NonWritable`.
fn is_read_only(module: &Module<'_>, block: &Type) -> bool {
    let is_member_read_only = |index| module.member_decorations(block.id, index).has(D::NonWritable);
    block.op == Op::TypeStruct && (0..block.count).all(is_member_read_only)
}

/// The needs of the storage resources of graphics stages. The module has `total` of them.
fn storage_in_graphics(scan: &mut Scan, total: u64) {
    const MOST_ATTACHMENTS: u64 = 32;
    let (module, entries) = (scan.module, scan.module.entry_points());
    let stores = |model| match model {
        Model::Fragment => Some((feature(F::fragmentStoresAndAtomics), 6340)),
        _ if model < Model::Fragment => Some((feature(F::vertexPipelineStoresAndAtomics), 6341)),
        _ => None,
    };
    if entries.iter().filter_map(|entry| stores(entry.model)).all(|(need, _)| scan.is_met(need))
        && scan.is_met(at_least(P::maxFragmentCombinedOutputResources, total + MOST_ATTACHMENTS))
    {
        return;
    }
    let variables = module.global_variables().map(|variable| variable.id(word::RESULT));
    let mut is_writable = module.id_map::<bool>();
    let mut is_block_writable = std::collections::BTreeMap::new();
    for id in variables.filter(|&id| is_storage_resource(module, id) && !module.decorations(id).has(D::NonWritable)) {
        let block = descriptor_type(module, id);
        is_writable[id] = *is_block_writable.entry(block.id).or_insert_with(|| !is_read_only(module, block));
    }
    let mut counts = vec![0u64; entries.len()];
    for_each_used_variable(
        module,
        |id| is_storage_resource(module, id),
        |entry, id| {
            let model = entries[entry].model;
            counts[entry] += 1;
            if let Some((need, vuid)) = stores(model).filter(|_| is_writable[id]) {
                let reason = format_args!("a storage resource that is not `NonWritable`, in the `{model}` stage,");
                scan.require(need, vuid, scan.definition(id), reason);
            }
        },
    );
    for (entry, resources) in
        entries.iter().zip(counts).filter(|(entry, count)| entry.model == Model::Fragment && *count > 0)
    {
        let is_attachment =
            |&id: &Id| module.type_of(id).storage == Some(S::Output) && module.decorations(id).has(D::Location);
        let count = resources + entry.interface(module).filter(is_attachment).count() as u64;
        let (need, name) = (at_least(P::maxFragmentCombinedOutputResources, count), scan.name(entry));
        scan.require(
            need,
            6428,
            module.inst(entry.inst),
            format_args!("{name}, with {count} storage resources and outputs,"),
        );
    }
}

//! Validation for devices: the switches that their features imply, and the needs of the module that they do not meet.

use crate::{DescriptorLayout, Options, engine, specialized};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostic, Diagnostics, Quoted, Rule, rules};
use spirvkit_profile::{DeviceExtension, Enable, Feature, Need, Profile, Property, Requirement};

rules! {
    /// A device has a version, an extension, a feature or a property that allows each capability which a module
    /// declares.
    CAPABILITY = "device.capability", fix "Use a variant of the shader without it on this device.", vuids [8739, 8740];
    /// A device has a version or an extension that allows each SPIR-V extension which a module declares.
    EXTENSION = "device.extension", fix "Use a variant of the shader without it on this device.", vuids [8741, 8742];
    /// Beyond its capabilities, a module needs a feature for each kind of atomic, for narrow scalars in each storage
    /// class, for writing from graphics stages, for some subgroup operations, and for some scopes, stages and modes.
    FEATURE = "device.feature",
        fix "Use a variant of the shader without it on this device. `spirvkit reflect` lists what a module needs.",
        vuids [2091, 2092, 6265, 6266, 6267, 6268, 6275, 6276, 6277, 6278, 6279, 6284, 6285, 6286, 6288, 6325, 6326,
            6327, 6328, 6329, 6330, 6332, 6333, 6337, 6338, 6339, 6340, 6341, 6372, 6379, 6434, 6767, 6768, 6769, 6770,
            6771, 6772, 6773, 7954, 7955, 9558, 9566, 9581, 10164, 10213, 10698, 10699, 10706, 10712, 10756, 10757,
            10773, 10824, 10977, 10978, 10979, 11161, 11162, 11806, 12275];
    /// A device says in its properties which float controls it has for each width, and in which stages it has subgroup
    /// operations, cooperative matrices and the like.
    PROPERTY = "device.property", fix "Remove the mode, or do the work in a stage that the device supports.",
        vuids [4235, 6289, 6290, 6291, 6292, 6293, 6294, 6295, 6296, 6297, 6298, 6299, 6300, 6301, 6302, 6303, 6304,
            6305, 6306, 6307, 6311, 6322, 6342, 6343, 6379, 8985, 9559, 9560, 9561, 9562, 9563, 9564, 9901, 10091,
            10092, 10093, 10153];
    /// After specialisation, a module stays within a device's limits on workgroups and their memory, on inputs and
    /// outputs, on texel offsets, on meshes, on transform feedback, on push constants and on descriptor sets. Of the
    /// operands of instructions, only constants are judged.
    LIMIT = "device.limit", fix "Lower the size, or make it a specialisation constant and set it for each device.",
        vuids [286, 298, 708, 709, 710, 713, 714, 715, 6272, 6308, 6309, 6310, 6312, 6313, 6376, 6377, 6428, 6429, 6430,
            6431, 6432, 6435, 6436, 6530, 6988, 6989, 7113, 7114, 7115, 7116, 7291, 7292, 7293, 7294, 7295, 7296, 7297,
            7298, 7299, 7300, 7301, 7302, 8754, 8755, 8756, 8757, 8758, 8759, 8760, 9193, 9225, 9903, 9904, 10094,
            10167, 10168, 10702, 10703, 11888, 12296];
    /// The built-ins of a stage count against its limit on components too. Vulkan does not say how much room they take,
    /// and the validation layers count each scalar.
    BUILT_IN_COMPONENTS = "device.builtin-components", fix "Leave two locations free for the built-ins.", level Warning;
    /// Each cooperative matrix, each cooperative vector and each product of them has a shape and component types that
    /// the device lists.
    SHAPE = "device.cooperative-shape",
        fix "Make the sizes specialisation constants, and set them from the device's list.",
        vuids [6316, 10059, 10060, 10089, 10095, 10163, 10165, 10166];
    /// A profile may not say enough to decide a need. It may list no cooperative shapes, leave out a limit for which
    /// Vulkan requires no value, or have extensions that are newer than spirvkit.
    UNDECIDED = "device.undecided", fix "Add what is missing to the profile, or check it by hand.", level Warning;
}

pub(crate) fn is_device_rule(rule: &Rule) -> bool {
    RULES.iter().any(|own| std::ptr::eq(*own, rule))
}

impl Options {
    /// These options, with the target of `device` and with what its features allow besides.
    #[must_use]
    pub fn with_device(mut self, device: &Profile) -> Self {
        let has = |feature| device.has_feature(feature);
        self.target = device.target();
        self.relax_block_layout |= device.has_extension(DeviceExtension::VK_KHR_relaxed_block_layout);
        self.uniform_buffer_standard_layout |= has(Feature::uniformBufferStandardLayout);
        self.scalar_block_layout |= has(Feature::scalarBlockLayout);
        self.workgroup_scalar_block_layout |= has(Feature::workgroupMemoryExplicitLayoutScalarBlockLayout);
        self.allow_localsizeid |= has(Feature::maintenance4);
        self.allow_offset_texture_operand |= has(Feature::maintenance8);
        self.allow_vulkan_32_bit_bitwise |= has(Feature::maintenance9);
        if has(Feature::descriptorHeap) {
            self.add_descriptor_layouts(device);
        }
        self
    }

    fn add_descriptor_layouts(&mut self, device: &Profile) {
        use Property as P;
        let bytes = |property| u32::try_from(device.limit(property)).ok().filter(|&bytes| bytes > 0);
        for (layout, size, alignment) in [
            (&mut self.buffer_descriptor_layout, P::bufferDescriptorSize, P::bufferDescriptorAlignment),
            (&mut self.image_descriptor_layout, P::imageDescriptorSize, P::imageDescriptorAlignment),
            (&mut self.sampler_descriptor_layout, HEAP_SAMPLER_SIZE, P::samplerDescriptorAlignment),
            (&mut self.tensor_descriptor_layout, HEAP_TENSOR_SIZE, P::tensorDescriptorAlignment),
        ] {
            *layout = layout
                .or(bytes(size).zip(bytes(alignment)).map(|(size, alignment)| DescriptorLayout { size, alignment }));
        }
    }
}

// Descriptor buffers have properties of the same names.
const HEAP_SAMPLER_SIZE: Property = Property::samplerDescriptorSizeInDescriptorHeapPropertiesEXT;
const HEAP_TENSOR_SIZE: Property = Property::tensorDescriptorSizeInDescriptorHeapTensorPropertiesARM;

/// Validates the specialised module for each of `devices`, or just by `options` if there are none.
pub(crate) fn run(constants: &Specialization<'_>, devices: &[Profile], options: &Options) -> Diagnostics {
    let module = constants.module();
    let validate = |options: &Options| specialized::revalidated(engine::run(module, options), constants, options);
    if devices.is_empty() || !module.faults().is_empty() {
        return validate(options);
    }
    let mut all = Diagnostics::default();
    for (index, device) in devices.iter().enumerate() {
        let own = switches(options, device);
        // Devices with the same version and switches get the same verdict on the module itself.
        if !devices[..index].iter().any(|earlier| switches(options, earlier) == own) {
            add(&mut all, validate(&own), device);
        }
        all.list.extend(device.unmet(constants).into_iter().map(|requirement| diagnose(device, requirement)));
    }
    all.list.sort_by_key(|diagnostic| diagnostic.severity);
    let most = options.max_diagnostics.max(1);
    all.omitted += all.list.len().saturating_sub(most);
    all.list.truncate(most);
    all
}

/// The options for `device`. Three switches are on in any case, since the missing feature is reported by its name.
fn switches(options: &Options, device: &Profile) -> Options {
    Options {
        allow_localsizeid: true,
        allow_offset_texture_operand: true,
        allow_vulkan_32_bit_bitwise: true,
        ..options.with_device(device)
    }
}

/// Adds those of `found` that no earlier device had. One that the device's version or layouts may cause names it.
fn add(all: &mut Diagnostics, found: Diagnostics, device: &Profile) {
    let earlier = all.list.len();
    all.omitted = all.omitted.max(found.omitted);
    for mut diagnostic in found.list {
        if ["header.version", "capability.environment", "block."]
            .iter()
            .any(|name| diagnostic.rule.name.starts_with(name))
        {
            // The advice on a layout names the feature that would allow it.
            let feature =
                diagnostic.help.as_deref().and_then(|help| help.split_once("on devices with ")).map(|(_, name)| name);
            let lacking = feature.map_or(String::new(), |feature| format!(", which lacks {feature}"));
            diagnostic.message += &format!(", on {}{lacking}", Quoted(device.name.as_bytes()));
        }
        if !all.list[..earlier].contains(&diagnostic) {
            all.list.push(diagnostic);
        }
    }
}

#[cold]
fn diagnose(device: &Profile, Requirement { need, reason, place, vuid, .. }: Requirement) -> Diagnostic {
    let name = Quoted(device.name.as_bytes());
    let is_decided = device.meets(&need).is_some();
    let shortfall = match need {
        Need::NewerExtension => format!("{name} may have it among its newer extensions"),
        Need::Unregistered => format!("{name} has no such extension"),
        _ if !is_decided => format!("{name} does not say whether it has that"),
        Need::AtLeast(limit, _) | Need::AtMost(limit, _) if device.listed(limit).is_none() => {
            format!("{name} does not list it, and Vulkan requires only {}", device.limit(limit))
        }
        Need::AtLeast(limit, _) | Need::AtMost(limit, _) => format!("it is {} on {name}", device.limit(limit)),
        Need::One(Enable::Flags(property, _) | Enable::OtherThan(property, _))
        | Need::AnyOf(&[Enable::Flags(property, _)]) => {
            format!("it is `{}` on {name}", property.describe(device.limit(property)))
        }
        Need::AnyOf([_, _, ..]) => format!("{name}, with Vulkan {}, has none of them", device.api_version),
        _ => format!("{name} lacks it"),
    };
    let rule = if is_decided { rule_for(need, vuid) } else { &UNDECIDED };
    let mut diagnostic = Diagnostic::new(rule, place, format!("{reason} needs {need}, but {shortfall}"));
    if let Some(number) = vuid.filter(|_| is_decided) {
        debug_assert!(rule.vuids.contains(&number), "{} does not list {number}", rule.name);
        diagnostic.vuid = crate::vuid_name(number);
    }
    diagnostic
}

fn rule_for(need: Need, vuid: Option<u32>) -> &'static Rule {
    let declared = [&CAPABILITY, &EXTENSION].into_iter().find(|rule| vuid.is_some_and(|it| rule.vuids.contains(&it)));
    declared.unwrap_or(match need {
        Need::AtLeast(..) | Need::AtMost(..) if vuid.is_none() => &BUILT_IN_COMPONENTS,
        Need::AtLeast(..) | Need::AtMost(..) => &LIMIT,
        Need::One(Enable::Flags(..) | Enable::OtherThan(..)) => &PROPERTY,
        Need::One(_) | Need::AnyOf(_) => &FEATURE,
        _ => &SHAPE,
    })
}

//! Validation, from bytes to a verdict.

use crate::Bench;
use crate::corpus::Sample;
use crate::timing::succeeded;
use anyhow::Result;
use spirvkit::profile::{ApiVersion, DeviceExtension, Feature, Profile, Property};
use spirvkit::validate::Validate;
use spirvkit::{Module, Target};

pub fn run(bench: &Bench) -> Result<()> {
    let ours =
        |sample: &Sample| succeeded(Module::parse(sample.bytes()).and_then(|module| module.validate(Target::SPV_1_6)));
    compare(bench, "validate", &ours);
    if let Some(library) = &bench.c_library {
        compare(bench, "validate through the C interface", &|sample| library.validate(&sample.words, true));
    }
    for_vulkan(bench);
    Ok(())
}

fn for_vulkan(bench: &Bench) {
    let (samples, size) = (&bench.corpus.samples, |sample: &Sample| sample.instructions);
    let theirs = |sample: &Sample| bench.reference.validate_for_vulkan(&sample.words);
    let plain = |sample: &Sample| {
        succeeded(Module::parse(sample.bytes()).and_then(|module| module.validate(Target::VULKAN_1_4)))
    };
    bench.compare("validate for Vulkan 1.4", samples, size, &[("spirvkit", &plain), ("SPIRV-Tools", &theirs)]);
    let device = [ample_device()];
    let with_device = |sample: &Sample| {
        succeeded(Module::parse(sample.bytes()).and_then(|module| module.validate_for(&device, Target::VULKAN_1_4)))
    };
    bench.compare(
        "validate for a device",
        samples,
        size,
        &[("spirvkit", &with_device), ("SPIRV-Tools for Vulkan 1.4", &theirs), ("spirvkit without a device", &plain)],
    );
}

/// A device that can run nearly any module, so that nearly all take part.
fn ample_device() -> Profile {
    let mut device = Profile::new("ample", ApiVersion::V1_4);
    let extensions = DeviceExtension::all().filter(|&it| it != DeviceExtension::VK_KHR_portability_subset);
    extensions.for_each(|extension| device.add_extension(extension));
    Feature::all().for_each(|feature| device.add_feature(feature));
    let is_descriptor_layout = |name: &str| name.contains("Descriptor") && !name.starts_with("max");
    for property in Property::all().filter(|property| !is_descriptor_layout(property.name())) {
        device.set(property, if property.name().starts_with("min") { -1000 } else { i32::MAX });
    }
    device
}

fn compare(bench: &Bench, job: &str, ours: &dyn Fn(&Sample) -> bool) {
    bench.compare(
        job,
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", ours),
            ("SPIRV-Tools", &|sample| bench.reference.validate(&sample.words, true)),
            ("SPIRV-Tools, no friendly names", &|sample| bench.reference.validate(&sample.words, false)),
        ],
    );
}

//! Holds each module under `devices/` against a device that has everything, and then against ones that lack a little.
//!
//! ```text
//! ; device VUID: SETTING ...     the device with these settings rejects the module, and cites this VUID number
//! ; device ok: SETTING ...       it accepts the module
//! ; limit VUID: NAME=VALUE       it accepts the module with this limit, and rejects it with the next worse one
//! ```
//!
//! A setting is `-FEATURE`, `-EXTENSION`, `+EXTENSION`, `PROPERTY=NUMBER` or `version=1.N`. The error must name what
//! the first setting does. `-products` empties the lists of cooperative shapes, which are those of
//! `devices/products.json`.

use libtest_mimic::{Failed, Trial};
use spirvkit::profile::{ApiVersion, DeviceExtension, Feature, Profile, Property};
use spirvkit::validate::{Options, Validate};
use spirvkit::{Diagnostics, Module};
use std::path::Path;

/// The kind of a line, its VUID number, and its settings.
fn parse(line: &str) -> Option<(&str, Option<u32>, &str)> {
    let (head, settings) = line.strip_prefix("; ")?.split_once(": ")?;
    let (kind, vuid) = head.split_once(' ')?;
    ["device", "limit"].contains(&kind).then(|| (kind, vuid.parse().ok(), settings))
}

pub(crate) fn vuids_stated(text: &str) -> impl Iterator<Item = u32> {
    text.lines().filter_map(parse).filter_map(|(_, vuid, _)| vuid)
}

pub(crate) fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = (1..).zip(text.lines()).filter(|(_, line)| parse(line).is_some());
    let trial = |(number, line): (u32, &str)| {
        let (text, line) = (text.clone(), line.to_owned());
        Trial::test(format!("{}:{number}", path.strip_prefix(root).unwrap().display()), move || check(&text, &line))
    };
    lines.map(trial).collect()
}

fn check(text: &str, line: &str) -> Result<(), Failed> {
    let (kind, vuid, settings) = parse(line).unwrap();
    let module = Module::from_words(spirvkit::text::assemble(text, &Default::default())?)?;
    let validate = |settings: &str| -> Diagnostics {
        module.validate_for(&[device(settings)], Options::default()).unwrap_or_else(|errors| errors)
    };
    let mut failing = settings.to_owned();
    let mut passing = if vuid.is_none() { settings } else { "" };
    if kind == "limit" {
        let (first, rest) = settings.split_once(' ').unwrap_or((settings, ""));
        let (name, value) = first.split_once('=').unwrap();
        let value: i64 = value.parse()?;
        (passing, failing) = (settings, format!("{name}={} {rest}", value - value.signum()));
    }
    let accepted = validate(passing);
    assert!(!accepted.has_errors(), "{accepted}");
    let Some(vuid) = vuid else { return Ok(()) };
    let rejected = validate(&failing);
    let name = failing.trim_start_matches(['-', '+']).split([' ', '=']).next().unwrap();
    let name = name.trim_end_matches("NV").replace("products", "support for");
    let mut citing = rejected.iter().filter(|error| error.vuid == spirvkit::validate::vuid_name(vuid));
    assert!(citing.any(|error| error.message.contains(&name) && error.place.is_some()), "{rejected}");
    Ok(())
}

fn device(settings: &str) -> Profile {
    let settings: Vec<&str> = settings.split_whitespace().collect();
    let has = |sign: char, name: &str| settings.contains(&&*format!("{sign}{name}"));
    let value_of = |name: &str| settings.iter().find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='));
    // A member that shares its name with a newer extension's comes after it, and has its vendor's tag.
    let mut seen = std::collections::BTreeSet::new();
    let mut tagged = |name: &'static str, structure: &str| match !seen.insert(name) && structure.ends_with("NV") {
        true => format!("{name}NV"),
        false => name.to_owned(),
    };
    let mut device = Profile::from_json(include_str!("devices/products.json"), None).unwrap();
    if has('-', "products") {
        (device.matrix_products, device.vector_products) = (Some(Vec::new()), Some(Vec::new()));
    }
    device.api_version =
        ApiVersion { major: 1, minor: value_of("version").map_or(4, |text| text[2..].parse().unwrap()) };
    for extension in DeviceExtension::all().filter(|extension| !has('-', extension.name())) {
        if extension != DeviceExtension::VK_KHR_portability_subset || has('+', extension.name()) {
            device.add_extension(extension);
        }
    }
    for feature in Feature::all() {
        if !has('-', &tagged(feature.name(), feature.structure())) {
            device.add_feature(feature);
        }
    }
    for property in Property::all() {
        let name = property.name();
        let generous: i64 = match name {
            _ if name.starts_with("min") => -1000,
            _ if name.ends_with("Independence") || name.ends_with("Granularity") => 1,
            _ if name.contains("Descriptor") && !name.starts_with("max") => 0,
            "cooperativeMatrixWorkgroupScopeReservedSharedMemory" => 100,
            _ => i32::MAX.into(),
        };
        device.set(
            property,
            value_of(&tagged(name, property.structure())).map_or(generous, |text| text.parse().unwrap()),
        );
    }
    device
}

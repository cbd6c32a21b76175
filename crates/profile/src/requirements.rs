//! Turns what some modules need into one list of things to ask a device for.
//!
//! The version comes first: it is the oldest on which every need can be met, with extensions if necessary. Each need
//! with alternatives then takes one that is already in the list, or else the first that the version can have.

use crate::scan;
use crate::{ApiVersion, DeviceExtension, Enable, Need, Requirement};
use spirvkit_core::Place;
use spirvkit_core::specialization::Specialization;
use std::collections::BTreeMap;

/// The least that some modules need of a device.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// The oldest version of Vulkan that can run them, given the extensions among the requests.
    pub api_version: ApiVersion,
    /// What to ask for: the version if it is above 1.0, then extensions, features, properties and limits.
    pub requests: Vec<Request>,
}

/// One thing to ask a device for, and why.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// What to ask for. It is never [`Need::AnyOf`].
    pub need: Need,
    /// What would do instead.
    pub alternatives: Vec<Enable>,
    /// What needs it, as in "the capability `Float64`".
    pub reason: String,
    /// The position of the module that needs it, among those that were given.
    pub module: usize,
    /// The instruction of that module that needs it.
    pub place: Option<Place>,
}

impl Request {
    fn new(need: Need, module: usize, cause: &Requirement) -> Self {
        let others = cause.need.alternatives().iter().copied().filter(|&other| Need::One(other) != need);
        Self { need, alternatives: others.collect(), reason: cause.reason.clone(), module, place: cause.place }
    }

    /// Whether it is a limit or a property that Vulkan requires of every device of `version` anyway.
    pub fn is_guaranteed(&self, version: ApiVersion) -> bool {
        match self.need {
            Need::AtLeast(property, value) => property.required(version).is_some_and(|least| least >= value),
            Need::AtMost(property, value) => property.required(version).is_some_and(|most| most <= value),
            Need::One(Enable::Flags(property, bits)) => {
                property.required(version).is_some_and(|has| has as u32 & bits == bits)
            }
            _ => false,
        }
    }
}

fn least_version(need: &Need) -> ApiVersion {
    need.alternatives().iter().map(|enable| enable.least_version()).min().unwrap_or(ApiVersion::V1_0)
}

/// The extension without which a device of `version` cannot report `enable`.
fn extension_behind(enable: Enable, version: ApiVersion) -> Option<DeviceExtension> {
    match enable {
        Enable::Feature(feature) => feature.source().extension_on(version),
        Enable::Flags(property, _) | Enable::OtherThan(property, _) => property.source().extension_on(version),
        _ => None,
    }
}

impl Requirements {
    /// What the modules need together, as a pipeline of them does. Each is given with its specialisation.
    pub fn of<'a>(modules: impl IntoIterator<Item = &'a Specialization<'a>>) -> Self {
        let of_module = |(module, constants)| scan::run(constants, None).into_iter().map(move |found| (module, found));
        let mut all: Vec<(usize, Requirement)> = modules.into_iter().enumerate().flat_map(of_module).collect();
        let api_version = all.iter().map(|(_, found)| least_version(&found.need)).max().unwrap_or(ApiVersion::V1_0);
        let mut list = List { api_version, requests: BTreeMap::new() };
        if let Some((module, cause)) =
            all.iter().find(|(_, it)| least_version(&it.need) == api_version && api_version > ApiVersion::V1_0)
        {
            list.add(Request {
                alternatives: Vec::new(),
                ..Request::new(Need::One(Enable::Version(api_version)), *module, cause)
            });
        }
        // What leaves no choice comes first, since it often settles the rest.
        all.sort_by_key(|(_, found)| found.need.alternatives().len() > 1);
        all.iter().for_each(|(module, found)| list.meet(*module, found));
        Self { api_version, requests: list.requests.into_values().collect() }
    }
}

struct List {
    api_version: ApiVersion,
    /// By the need without its amount. Unregistered things are told apart by their reasons.
    requests: BTreeMap<(Need, String), Request>,
}

impl List {
    fn has(&self, enable: Enable) -> bool {
        match enable {
            Enable::Version(version) => version <= self.api_version,
            Enable::FullVulkan => true,
            _ => self.requests.contains_key(&(Need::One(enable), String::new())),
        }
    }

    fn add(&mut self, request: Request) {
        let (kind, amount) = scan::split(request.need);
        let label = if kind == Need::Unregistered { request.reason.clone() } else { String::new() };
        let known = self.requests.entry((kind, label)).or_insert_with(|| request.clone());
        if amount > scan::split(known.need).1 {
            *known = request;
        }
    }

    fn meet(&mut self, module: usize, found: &Requirement) {
        let alternatives = found.need.alternatives();
        if alternatives.iter().any(|&enable| self.has(enable)) {
            return;
        }
        let Some(&choice) = alternatives.iter().find(|enable| enable.least_version() <= self.api_version) else {
            return self.add(Request::new(found.need, module, found));
        };
        self.add(Request::new(Need::One(choice), module, found));
        if let Some(extension) = extension_behind(choice, self.api_version) {
            let request = Request::new(Need::One(Enable::Extension(extension)), module, found);
            let core = extension.promoted_to().map(Enable::Version);
            self.add(Request { alternatives: Vec::from_iter(core), ..request });
        }
    }
}

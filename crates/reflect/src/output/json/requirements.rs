//! Requirements as JSON.

use super::lazy::{List, Text, object};
use crate::output::requirements::{Row, reason};
use serde_core::Serialize;
use spirvkit_profile::{ApiVersion, Enable, Need, Request, Requirements};

pub(super) fn requirements(requirements: Requirements) -> impl Serialize {
    let version = requirements.api_version;
    object! {
        "vulkan": Text(version),
        "requests": List(requirements.requests.into_iter().map(move |it| request(it, version))),
    }
}

fn request(request: Request, version: ApiVersion) -> impl Serialize {
    let Row { kind, name, value } = Row::of(request.need);
    let (structure, at_least, at_most) = match request.need {
        Need::One(Enable::Feature(feature)) => (Some(feature.structure()), None, None),
        Need::One(Enable::Flags(property, _) | Enable::OtherThan(property, _)) => {
            (Some(property.structure()), None, None)
        }
        Need::AtLeast(limit, value) => (Some(limit.structure()), Some(value), None),
        Need::AtMost(limit, value) => (Some(limit.structure()), None, Some(value)),
        _ => (None, None, None),
    };
    let (guaranteed, reason) = (request.is_guaranteed(version), reason(&request).to_owned());
    let alternatives = request.alternatives.into_iter().map(|other| {
        let Row { kind, name, .. } = Row::of(Need::One(other));
        object! {"kind": kind, "name": name}
    });
    object! {
        "kind": kind,
        "name": name,
        "structure": structure,
        "value": value,
        "at_least": at_least,
        "at_most": at_most,
        "guaranteed": guaranteed,
        "alternatives": List(alternatives),
        "reason": reason,
        "module": request.module,
        "instruction": request.place.map(|place| place.instruction),
    }
}

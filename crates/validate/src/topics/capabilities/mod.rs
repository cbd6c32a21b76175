//! Capabilities, extensions and versions: what the module uses against what it declares, and that against the target.

mod environment;
mod required;

use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic {
    rules: &[environment::RULES, required::RULES],
    start: Some(required::all_declared),
    checks: &[(&[Op::Capability, Op::ConditionalCapabilityINTEL], environment::is_supported)],
    finish: None,
};

//! A pipeline as JSON.

use super::lazy::{Fields, List, Text, each, object};
use super::{Document, access};
use crate::{LayoutBinding, Pipeline, Reflection, StageFlags, VertexAttribute};
use serde_core::Serialize;
use serde_json::{Value, json};

impl Pipeline<'_> {
    /// Everything in it, as `spirvkit reflect --format json` writes it under `pipeline`.
    pub fn to_json(&self) -> Value {
        json!(self.as_json())
    }

    /// As [`to_json`](Self::to_json), for `serde_json` to write without building a tree.
    pub fn as_json(&self) -> impl Serialize {
        object! {
            ..stages(self.stages),
            "sets": each(&self.sets, |set| object! {"set": set.set, "bindings": each(&set.bindings, binding)}),
            "push_constants": each(&self.push_constants, |range| {
                object! {"offset": range.offset, "size": range.size, ..stages(range.stages)}
            }),
            "vertex_attributes": each(&self.vertex_attributes, attribute),
            "warnings": each(&self.warnings, |warning| {
                object! {"code": warning.diagnostic.rule.name, "message": &warning.diagnostic.message}
            }),
        }
    }

    /// All that the command writes for a pipeline: its `modules`, each with the name of its file, itself, and
    /// the `requirements` of the modules together.
    pub fn as_json_with(&self, modules: &[(&str, &Reflection<'_>)]) -> impl Serialize {
        let needs = crate::requirements_of(modules.iter().map(|&(_, reflection)| reflection));
        object! {
            "modules": each(modules, |&(file, reflection)| Document(reflection, object! {"file": file})),
            "pipeline": self.as_json(),
            "requirements": super::requirements::requirements(needs),
        }
    }
}

fn stages(flags: StageFlags) -> impl Fields {
    object! {"stages": List(flags.names()), "stage_flags": flags.0}
}

fn binding(binding: &LayoutBinding<'_>) -> impl Serialize {
    object! {
        "binding": binding.binding,
        "name": binding.name.to_str(),
        "kind": Text(binding.kind),
        "descriptor_type": binding.kind as i32,
        "count": binding.count,
        "block_size": binding.block_size,
        ..stages(binding.stages),
        ..access(binding.access),
    }
}

fn attribute(input: &VertexAttribute<'_>) -> impl Serialize {
    object! {
        "location": input.location,
        "name": input.name.to_str(),
        "format": Text(input.format),
        "vk_format": input.format.as_raw(),
    }
}

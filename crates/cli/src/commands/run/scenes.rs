//! The acceleration structure that a JSON file describes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, from_value};
use spirvkit::exec::rays::{AccelerationStructure, BottomLevel, Geometry, Instance, Primitives};

/// The structure of a list of instances, or of one.
pub(super) fn parse(json: &[u8]) -> Result<AccelerationStructure> {
    let instances = match serde_json::from_slice(&json[spirvkit::bom_length(json)..])? {
        Value::Array(instances) => instances,
        one => vec![one],
    };
    let numbered = instances.into_iter().enumerate();
    let instances = numbered.map(|(id, it)| instance(from_value(it)?).with_context(|| format!("in instance {id}")));
    Ok(AccelerationStructure::new(&instances.collect::<Result<Vec<_>>>()?))
}

fn instance(object: Map<String, Value>) -> Result<Instance> {
    let mut instance = Instance::default();
    let mut triangles = Vec::new();
    let mut boxes = Vec::new();
    let mut is_opaque = true;
    for (key, value) in object {
        let read = match key.as_str() {
            "triangles" => from_value(value).map(|it| triangles = it),
            "boxes" => from_value(value).map(|it| boxes = it),
            "opaque" => from_value(value).map(|it| is_opaque = it),
            "transform" => from_value(value).map(|it| instance.transform = it),
            "custom_index" => from_value(value).map(|it| instance.custom_index = it),
            "mask" => from_value(value).map(|it| instance.mask = it),
            "flags" => from_value(value).map(|it| instance.flags = it),
            _ => bail!("{key:?} is none of triangles, boxes, opaque, transform, custom_index, mask and flags"),
        };
        read.with_context(|| format!("in {key:?}"))?;
    }
    ensure!(triangles.is_empty() || boxes.is_empty(), "an instance has triangles or boxes, not both");
    let mut geometry =
        Geometry::new(if boxes.is_empty() { Primitives::Triangles(&triangles) } else { Primitives::Boxes(&boxes) });
    geometry.is_opaque = is_opaque;
    instance.bottom = Some(BottomLevel::new(&[geometry]));
    Ok(instance)
}

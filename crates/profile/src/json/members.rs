//! Reads the members of Vulkan's structs, which both formats have.

use super::Result;
use super::node::{Node, Object};
use crate::registry::{Kind, Slot, constant_named};
use crate::{
    ComponentKind, DeviceExtension, MatrixProduct, ProductKind, Profile, Property, PropertyValue, VectorProduct,
};
use spirvkit_core::grammar::Scope;

pub(super) fn add_extension(profile: &mut Profile, name: &str) {
    match DeviceExtension::from_name(name) {
        Some(extension) => profile.add_extension(extension),
        None => profile.unknown_extensions.push(name.to_owned()),
    }
}

/// Reads `node`, if there is one, as the struct of features or properties that has this name.
pub(super) fn read_struct(profile: &mut Profile, name: &str, node: Option<&Node>) -> Result<()> {
    let Some(node) = node else { return Ok(()) };
    if let Some(kind) = list_of_products(name) {
        let products =
            node.list()?.iter().map(|item| matrix_product(kind, &item.object()?)).collect::<Result<Vec<_>>>()?;
        profile.matrix_products.get_or_insert_default().extend(products);
        return Ok(());
    }
    if name == "VkCooperativeVectorPropertiesNV" {
        let products = node.list()?.iter().map(|item| vector_product(&item.object()?)).collect::<Result<_>>()?;
        profile.vector_products = Some(products);
        return Ok(());
    }
    let object = node.object()?;
    match name.trim_end_matches("KHR") {
        "VkPhysicalDeviceFeatures2" => read_struct(profile, "VkPhysicalDeviceFeatures", object.get("features")),
        "VkPhysicalDeviceProperties2" => read_struct(profile, "VkPhysicalDeviceProperties", object.get("properties")),
        "VkPhysicalDeviceProperties" => read_struct(profile, "VkPhysicalDeviceLimits", object.get("limits")),
        _ => {
            object.members().try_for_each(|(member, value)| read_member(profile, Slot::in_struct(name, member), value))
        }
    }
}

pub(super) fn read_member(profile: &mut Profile, slot: Option<Slot>, node: &Node) -> Result<()> {
    match slot {
        Some(Slot::Feature(feature)) if node.boolean()? => profile.add_feature(feature),
        Some(Slot::Property(property)) if property.components().len() == 1 => {
            profile.set(property, value(property, node)?)
        }
        Some(Slot::Property(first)) => {
            let count = first.components().len();
            let parts = if node.is_object() {
                let extent = node.object()?;
                ["width", "height", "depth"][..count]
                    .iter()
                    .map(|side| extent.require(side).cloned())
                    .collect::<Result<_>>()?
            } else {
                node.list()?
            };
            if parts.len() != count {
                return Err(node.error(format_args!("must have {count} values, not {}", parts.len())));
            }
            for (property, part) in first.components().zip(parts) {
                profile.set(property, value(property, &part)?);
            }
        }
        _ => {}
    }
    Ok(())
}

fn value(property: Property, node: &Node) -> Result<PropertyValue> {
    Ok(match property.kind() {
        Kind::Boolean => PropertyValue::Integer(node.boolean()?.into()),
        Kind::Real => {
            let number = node.scalar().parse().ok().filter(|number: &f64| number.is_finite());
            PropertyValue::Real(number.ok_or_else(|| node.error("must be a finite number"))?)
        }
        Kind::Integer => {
            let (number, is_signed) = (integer(node)?, property.name().contains("Offset"));
            if number < 0 && !is_signed && property.name().starts_with("max") {
                return Err(node.error("must not be negative"));
            }
            PropertyValue::Integer(number)
        }
        Kind::Flags if node.is_list() => PropertyValue::Integer(
            node.list()?.iter().try_fold(0, |bits, flag| Ok(bits | constant(flag)?.unwrap_or(0)))?,
        ),
        Kind::Flags => PropertyValue::Integer(constant(node)?.unwrap_or(0)),
        // No need is met by an enumerant that is newer than the registry, and none is refused for it.
        Kind::Enumerant => PropertyValue::Integer(constant(node)?.unwrap_or(-1)),
    })
}

pub(super) fn integer(node: &Node) -> Result<i128> {
    let text = node.scalar();
    let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let whole_float = || text.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i128);
    text.parse().ok().or_else(hexadecimal).or_else(whole_float).ok_or_else(|| node.error("must be a whole number"))
}

/// An enumerant or a flag, by its number or name. There is none for a name that is newer than the registry.
fn constant(node: &Node) -> Result<Option<i128>> {
    if node.scalar().starts_with("VK_") || node.scalar().starts_with("UNKNOWN_") {
        return Ok(constant_named(node.scalar()).map(i128::from));
    }
    integer(node).map(Some).map_err(|_| node.error("must be a number, or a name that starts with VK_"))
}

fn list_of_products(name: &str) -> Option<ProductKind> {
    match name {
        "VkCooperativeMatrixPropertiesKHR" => Some(ProductKind::Khr),
        "VkCooperativeMatrixPropertiesNV" => Some(ProductKind::Nv),
        "VkCooperativeMatrixFlexibleDimensionsPropertiesNV" => Some(ProductKind::Flexible),
        _ => None,
    }
}

fn number_at(object: &Object, key: &str) -> Result<u32> {
    let node = object.require(key)?;
    constant(node)?
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| node.error("has a value that Vulkan does not"))
}

fn matrix_product(kind: ProductKind, object: &Object) -> Result<MatrixProduct> {
    let suffix = if kind == ProductKind::Flexible { "Granularity" } else { "Size" };
    let size = |letter: &str| number_at(object, &format!("{letter}{suffix}"));
    let component = |key| number_at(object, key).map(ComponentKind);
    let result = component(if kind == ProductKind::Nv { "DType" } else { "ResultType" })?;
    let components = [component("AType")?, component("BType")?, component("CType")?, result];
    Ok(MatrixProduct {
        saturates: object.get("saturatingAccumulation").map_or(Ok(false), Node::boolean)?,
        scope: Scope(number_at(object, "scope")?),
        workgroup_invocations: object
            .get("workgroupInvocations")
            .map_or(Ok(0), |_| number_at(object, "workgroupInvocations"))?,
        ..MatrixProduct::new(kind, [size("M")?, size("N")?, size("K")?], components)
    })
}

fn vector_product(object: &Object) -> Result<VectorProduct> {
    let component = |key| number_at(object, key).map(ComponentKind);
    Ok(VectorProduct {
        input: component("inputType")?,
        input_interpretation: component("inputInterpretation")?,
        matrix_interpretation: component("matrixInterpretation")?,
        bias_interpretation: Some(component("biasInterpretation")?),
        result: component("resultType")?,
        transposes: object.require("transpose")?.boolean()?,
    })
}

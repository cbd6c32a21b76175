//! The format of Vulkan Profiles.
//!
//! A profile names blocks of capabilities, and other profiles that it includes. A device has all of those, so they are
//! united. Where the list has a list inside it, a device has only one of those blocks, so they are intersected.

use super::node::{Node, Object};
use super::{Result, members};
use crate::registry::Better;
use crate::{ApiVersion, Profile, Property, PropertyValue};
use spirvkit_core::Quoted;
use std::collections::{BTreeMap, BTreeSet};

/// How many names of blocks the profiles that are read may have together. Each costs a pass over the registry.
const MOST_BLOCKS: usize = 1000;
/// How many cooperative products and unknown extensions those blocks may have together. Each merge goes through all.
const MOST_LISTED: usize = 10_000;

pub(super) fn read(top: &Object, wanted: Option<&str>) -> Result<Profile> {
    let profiles = top.require("profiles")?.object()?;
    let (name, chosen) = choose(&profiles, wanted)?;
    let mut profile = Profile::new(name, api_version(chosen.object()?.require("api-version")?)?);
    let mut blocks = Blocks { all: top.require("capabilities")?.object()?, read: BTreeMap::new(), uses: 0, listed: 0 };
    let mut seen = BTreeSet::from([name.to_owned()]);
    let mut pending = vec![chosen.clone()];
    while let Some(node) = pending.pop() {
        let object = node.object()?;
        for item in object.require("capabilities")?.list()? {
            let alternatives = if item.is_string() { vec![item] } else { item.list()? };
            let each = alternatives.iter().map(|name| blocks.named(name)).collect::<Result<Vec<_>>>()?;
            if let Some(common) = each.into_iter().reduce(|one, other| one.merged(&other, Merge::Intersection)) {
                profile = profile.merged(&common, Merge::Union);
            }
        }
        for item in object.list_at("profiles")? {
            let included = item.string()?;
            let missing =
                || item.error(format_args!("names {}, which is not in this file", Quoted(included.as_bytes())));
            let node = profiles.get(&included).ok_or_else(missing)?;
            pending.extend(seen.insert(included).then(|| node.clone()));
        }
    }
    Ok(profile)
}

fn choose<'o, 't>(profiles: &'o Object<'t>, wanted: Option<&str>) -> Result<(&'o str, &'o Node<'t>)> {
    let mut matching =
        profiles.members().filter(|(name, _)| wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name)));
    if let (Some(only), None) = (matching.next(), matching.next()) {
        return Ok(only);
    }
    const MOST_SHOWN: usize = 20;
    let names: Vec<String> =
        profiles.members().take(MOST_SHOWN).map(|(name, _)| Quoted(name.as_bytes()).to_string()).collect();
    let list = spirvkit_core::either(&names);
    Err(profiles.node.error(match wanted {
        _ if names.is_empty() => "is empty".to_owned(),
        Some(wanted) => format!("has no {}; choose {list}", Quoted(wanted.as_bytes())),
        None => format!("has several; choose {list}"),
    }))
}

fn api_version(node: &Node) -> Result<ApiVersion> {
    let text = node.string()?;
    let numbers: Option<Vec<u16>> = text.split('.').map(|number| number.parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[major @ 1, minor] | &[major @ 1, minor, _]) => Ok(ApiVersion { major, minor }),
        _ => Err(node.error("must be a version of Vulkan, such as \"1.3.204\"")),
    }
}

/// The blocks of capabilities, each of which is read once.
struct Blocks<'t> {
    all: Object<'t>,
    read: BTreeMap<String, Profile>,
    uses: usize,
    listed: usize,
}

impl Blocks<'_> {
    fn named(&mut self, reference: &Node) -> Result<Profile> {
        self.uses += 1;
        if self.uses > MOST_BLOCKS {
            return Err(reference.error(format_args!("names more than {MOST_BLOCKS} blocks")));
        }
        let block = self.read_once(reference)?;
        self.listed += block.unknown_extensions.len()
            + block.matrix_products.as_ref().map_or(0, Vec::len)
            + block.vector_products.as_ref().map_or(0, Vec::len);
        if self.listed > MOST_LISTED {
            let what = "cooperative products and unknown extensions";
            return Err(reference.error(format_args!("names blocks with more than {MOST_LISTED} {what}")));
        }
        Ok(block)
    }

    fn read_once(&mut self, reference: &Node) -> Result<Profile> {
        let name = reference.string()?;
        if let Some(block) = self.read.get(&name) {
            return Ok(block.clone());
        }
        let missing =
            || reference.error(format_args!("names {}, which the file does not define", Quoted(name.as_bytes())));
        let block = read_block(&self.all.get(&name).ok_or_else(missing)?.object()?)?;
        Ok(self.read.entry(name).or_insert(block).clone())
    }
}

fn read_block(block: &Object) -> Result<Profile> {
    let mut profile = Profile::new("", ApiVersion::V1_0);
    for (name, _) in block.object_at("extensions")?.iter().flat_map(Object::members) {
        members::add_extension(&mut profile, name);
    }
    for group in ["features", "properties"] {
        for (name, node) in block.object_at(group)?.iter().flat_map(Object::members) {
            members::read_struct(&mut profile, name, Some(node))?;
        }
    }
    Ok(profile)
}

#[derive(Clone, Copy, PartialEq)]
enum Merge {
    Union,
    Intersection,
}

impl Merge {
    fn flags(self, into: &mut [bool], other: &[bool]) {
        for (own, &other) in into.iter_mut().zip(other) {
            *own = if self == Self::Union { *own || other } else { *own && other };
        }
    }

    fn lists<T: Clone + Ord>(self, own: &[T], other: &[T]) -> Vec<T> {
        let (own, other) = (BTreeSet::from_iter(own), BTreeSet::from_iter(other));
        let merged = if self == Self::Union { &own | &other } else { &own & &other };
        merged.into_iter().cloned().collect()
    }

    /// Merges what two blocks may leave unsaid.
    fn options<T>(self, own: Option<T>, other: Option<T>, both: impl FnOnce(T, T) -> Option<T>) -> Option<T> {
        match (own, other) {
            (Some(own), Some(other)) => both(own, other),
            (own, other) => own.or(other).filter(|_| self == Self::Union),
        }
    }

    fn values(self, property: Property, own: PropertyValue, other: PropertyValue) -> Option<PropertyValue> {
        match (property.better(), own, other) {
            (Better::MoreBits, PropertyValue::Integer(own), PropertyValue::Integer(other)) => {
                Some(PropertyValue::Integer(if self == Self::Union { own | other } else { own & other }))
            }
            (better @ (Better::Larger | Better::Smaller), ..) => {
                let takes_larger = (better == Better::Larger) == (self == Self::Union);
                Some(if (other > own) == takes_larger { other } else { own })
            }
            // A profile is read before those that it includes, and overrides them.
            _ => (self == Self::Union || own == other).then_some(own),
        }
    }
}

impl Profile {
    fn merged(mut self, other: &Self, merge: Merge) -> Self {
        merge.flags(&mut self.extensions, &other.extensions);
        merge.flags(&mut self.features, &other.features);
        self.unknown_extensions = merge.lists(&self.unknown_extensions, &other.unknown_extensions);
        self.matrix_products = merge
            .options(self.matrix_products, other.matrix_products.clone(), |own, other| Some(merge.lists(&own, &other)));
        self.vector_products = merge
            .options(self.vector_products, other.vector_products.clone(), |own, other| Some(merge.lists(&own, &other)));
        for (property, own) in Property::all().zip(&mut self.properties) {
            *own = merge.options(*own, other.listed(property), |own, other| merge.values(property, own, other));
        }
        self
    }
}

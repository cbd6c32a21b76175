//! Turns an image, with the sampler that shares its binding, into one combined image sampler.
//!
//! Each load of the image becomes a load of the combined descriptor and an `OpImage`. Where the code joined the image
//! with that sampler, it uses the loaded value as it is.

use super::descriptors;
use crate::passes::keys;
use crate::passes::support::{
    Chain, Typed, copy_decorations, declare_before_use, describe, is_descriptive, replace_variables, retire,
    set_pointee,
};
use hashbrown::{HashMap, HashSet};
use spirvkit_build::{Instructions, TypeId};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Decoration, Dim, Op};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// Makes the image at each of `places`, which are sets and bindings, a combined image sampler. A sampler at the same
/// place is removed; in arrays, each element of it is taken to belong to the image that it is used with. A place that
/// the module does not have is ignored.
///
/// # Errors
///
/// If a place has a sampler and no image, or an image that cannot be sampled; if its sampler is used with another
/// image; or if a pointer to either is passed to a function.
pub fn convert_to_sampled_images(graph: &mut Graph, places: &[(u32, u32)]) -> Result<(), Error> {
    let places: HashSet<&(u32, u32)> = places.iter().collect();
    let holding = |op: Op| {
        let placed = descriptors(graph).filter(|it| it.place().is_some_and(|place| places.contains(&place)));
        keys(placed.filter(|variable| variable.pointee().innermost().op() == op))
    };
    let (images, samplers) = (holding(Op::TypeImage), holding(Op::TypeSampler));
    let images_by_place: HashMap<_, Id> =
        images.iter().map(|&key| graph.node(key)).map(|it| (it.place(), it.id())).collect();
    let mut successors = HashMap::new();
    for sampler in samplers.iter().map(|&key| graph.node(key)) {
        let refusal = || Error::Unsuitable(format!("the sampler {} has no image at its binding", describe(sampler)));
        successors.insert(sampler.id(), vec![*images_by_place.get(&sampler.place()).ok_or_else(refusal)?]);
    }
    let mut sampler_places = HashMap::new();
    for &sampler in &samplers {
        let values = derived_values(graph.node(sampler));
        sampler_places.extend(values.into_iter().map(|key| (key, graph.node(sampler).place())));
    }
    images.into_iter().try_for_each(|image| convert(graph, image, &sampler_places))?;
    for sampler in samplers {
        let values = derived_values(graph.node(sampler));
        let uses = values.iter().flat_map(|&key| graph.node(key).uses());
        if let Some(other) =
            uses.filter(|&it| !is_descriptive(it)).find(|it| !sampler_places.contains_key(&it.user.key()))
        {
            let (name, op) = (describe(graph.node(sampler)), other.user.op());
            return Err(Error::Unsuitable(format!(
                "an `{op}` uses the sampler {name} without the image at its binding"
            )));
        }
        retire(graph, values[1..].to_vec())?;
    }
    replace_variables(graph, &successors)?;
    declare_before_use(graph)
}

/// `start`, and the chains, loads and copies that come from it.
fn derived_values(start: Node<'_>) -> Vec<NodeKey> {
    let mut values = vec![start];
    let mut seen = HashSet::new();
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        let passes_on =
            |user: &Node<'_>| Chain::plain(*user).is_some() || matches!(user.op(), Op::Load | Op::CopyObject);
        values.extend(value.users().filter(|user| passes_on(user) && seen.insert(user.key())));
        next += 1;
    }
    keys(values)
}

/// `ty` with `element` inside its levels of arrays.
pub(super) fn with_innermost(graph: &mut Graph, ty: Id, element: TypeId) -> TypeId {
    let length =
        |array: Node<'_>| if let View::TypeArray { length, .. } = array.view() { Some(length.id()) } else { None };
    let lengths: Vec<_> = graph.def(ty).levels().take_while(|ty| ty.is_array()).map(length).collect();
    lengths.into_iter().rfold(element, |element, length| match length {
        Some(length) => graph.type_array(element, length),
        None => graph.type_runtime_array(element),
    })
}

/// `sampler_places` has the place of each value that comes from a sampler which is to go.
fn convert(
    graph: &mut Graph,
    image: NodeKey,
    sampler_places: &HashMap<NodeKey, Option<(u32, u32)>>,
) -> Result<(), Error> {
    const STORAGE_IMAGE: u32 = 2;
    let variable = graph.node(image);
    let name = describe(variable);
    let place = variable.place();
    let image_type = variable.pointee().innermost();
    if let View::TypeImage { sampled: STORAGE_IMAGE, .. } | View::TypeImage { dim: Dim::Buffer, .. } = image_type.view()
    {
        return Err(Error::Unsuitable(format!("the image {name} is not of a kind that takes a sampler")));
    }
    let values = derived_values(variable);
    let is_derived: HashSet<&NodeKey> = values.iter().collect();
    let (pointers, loaded): (Vec<NodeKey>, Vec<NodeKey>) =
        values.iter().partition(|&&key| graph.node(key).storage().is_some());
    let is_refused = |user: &Node<'_>| !is_derived.contains(&user.key()) || user.ty().is_array();
    let uses = pointers.iter().flat_map(|&key| graph.node(key).uses()).filter(|&found| !is_descriptive(found));
    if let Some(user) = uses.map(|found| found.user).find(is_refused) {
        return Err(Error::Unsuitable(format!("an `{}` uses {name} in a way that cannot be converted", user.op())));
    }

    let image_type = image_type.as_type();
    let combined_type = graph.type_sampled_image(image_type);
    for pointer in pointers {
        let pointee = with_innermost(graph, graph.node(pointer).pointee().id(), combined_type);
        set_pointee(graph, pointer, pointee)?;
    }
    for load in loaded {
        let View::Load { pointer, .. } = graph.node(load).view() else { continue };
        let pointer = pointer.id();
        let combined = graph.before(load).load(combined_type, pointer, None);
        copy_decorations(graph, graph.node(load).id(), combined, |_| true)?;
        graph.replace(load).image(image_type, combined);
        let has_own_sampler = |user: &Node<'_>| matches!(user.view(), View::SampledImage { sampler, .. } if sampler_places.get(&sampler.key()) == Some(&place));
        let copies = derived_values(graph.node(load));
        for joined in keys(copies.into_iter().flat_map(|key| graph.node(key).users()).filter(has_own_sampler)) {
            let id = graph.node(joined).id();
            copy_decorations(graph, id, combined, |decorated| decorated.kind == Decoration::NonUniform)?;
            graph.replace_uses(id, combined);
            graph.remove(joined)?;
        }
        if !graph.node(load).is_used() {
            graph.remove(load)?;
        }
    }
    Ok(())
}

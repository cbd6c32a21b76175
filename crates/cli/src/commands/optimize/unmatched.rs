//! Refuses a constant's id or a descriptor's move that matches nothing in any input.
//!
//! The passes themselves ignore those, so that the stages of a pipeline can share one list. One that no input has is a
//! typing mistake, and going on would leave the old value in place. The inputs are therefore looked at first.

use super::passes::Passes;
use crate::batch::Batch;
use crate::commands::spec_ids::SpecIds;
use crate::dialect;
use anyhow::{Result, ensure};
use spirvkit::grammar::Decoration;
use spirvkit::graph::passes::BindingMove;
use spirvkit::opt::Step;
use spirvkit::{Module, Target};
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// A set and a binding.
type Place = (u32, u32);

pub(super) fn refuse_unmatched(passes: &Passes, batch: &mut Batch, target: Target) -> Result<()> {
    // `spirv-opt` ignores an id that its input lacks, and scripts rely on that.
    let wanted_ids: Vec<u32> =
        passes.0.iter().flat_map(Step::spec_ids).copied().filter(|_| !dialect::is_old_name()).collect();
    let remappings: Vec<&[BindingMove]> =
        passes.0.iter().map(Step::binding_moves).filter(|moves| !moves.is_empty()).collect();
    if wanted_ids.is_empty() && remappings.is_empty() {
        return Ok(());
    }
    let mut ids = SpecIds::wanting(wanted_ids);
    let mut places = BTreeSet::new();
    let has_modules = batch.survey(target, |module| {
        ids.add(module);
        places.extend(descriptor_places(module));
        let is_settled = ids.are_all_found() && check_moves(&remappings, &places).is_ok();
        if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if has_modules { ids.check().and_then(|()| check_moves(&remappings, &places)) } else { Ok(()) }
}

/// OpenGL has no sets, so its bindings count as set 0.
fn descriptor_places<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Place> + 'm {
    module.global_variables().filter_map(|variable| {
        let decorations = module.decorations(variable.result()?);
        Some((decorations.value(Decoration::DescriptorSet).unwrap_or(0), decorations.value(Decoration::Binding)?))
    })
}

/// A move may also start from a place that an earlier remapping fills.
fn check_moves(remappings: &[&[BindingMove]], places: &BTreeSet<Place>) -> Result<()> {
    let mut places = places.clone();
    for moves in remappings {
        let mut filled = Vec::new();
        for &each in *moves {
            let before = filled.len();
            let source = match each {
                BindingMove::Set(from, to) => {
                    filled.extend(places.range((from, 0)..=(from, u32::MAX)).map(|&(_, binding)| (to, binding)));
                    format!("in set {from}")
                }
                BindingMove::Binding(from @ (set, binding), to) => {
                    filled.extend(places.contains(&from).then_some(to));
                    format!("at {set}.{binding}")
                }
            };
            ensure!(
                filled.len() > before,
                "--remap-bindings: no descriptor is {source}; there are: {}",
                listed(&places)
            );
        }
        places.extend(filled);
    }
    Ok(())
}

fn listed(places: &BTreeSet<Place>) -> String {
    const MOST_SHOWN: usize = 20;
    let shown: Vec<String> = places.iter().take(MOST_SHOWN).map(|(set, binding)| format!("{set}.{binding}")).collect();
    match places.len() {
        0 => "none".to_owned(),
        1..=MOST_SHOWN => shown.join(", "),
        _ => shown.join(", ") + " and more",
    }
}

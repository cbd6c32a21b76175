//! The variables that entry points list: that none is left out, what they may hold, and their locations.

mod listing;
mod locations;
mod overlap;

use crate::prelude::*;

pub(super) const TOPIC: Topic =
    Topic { rules: &[listing::RULES, locations::RULES, overlap::RULES], finish: Some(check), ..Topic::EMPTY };

fn check(cx: &Context) {
    listing::check_complete(cx);
    if !cx.is_vulkan() {
        return;
    }
    listing::check_no_addresses(cx);
    let mut locations = locations::Locations::new(cx);
    for entry in cx.entry_points().iter().filter(|entry| cx.inst(entry.inst).op() == Op::EntryPoint) {
        locations.check(entry);
        listing::check_storage(cx, entry);
    }
}

/// The sound variables that `entry` lists, with their storage classes.
fn variables<'c>(cx: &'c Context, entry: &EntryInst) -> impl Iterator<Item = (Id, StorageClass)> + use<'c> {
    let sound = entry.interface(cx.module).filter(|&id| cx.op_of(id).is_variable() && !cx.is_poisoned(id));
    sound.filter_map(|id| Some((id, cx.type_of(id).storage?)))
}

//! Matches the inputs of a graphics stage with the outputs of the one before, as Vulkan's "Interface Matching" says.
//!
//! An input needs an output that starts at the same location and component, and has an equivalent type. The only
//! freedom is that an output vector may be the longer, as `maintenance4` allows. An input block needs an output block
//! with as many members, and each of its members is matched as a variable is.

use super::shapes::{contrasted, describe};
use super::{Merger, Side, Stage, called};
use crate::{InterfaceSlot, InterfaceVariable, TypeKind, rules};
use spirvkit_core::Id;
use std::collections::BTreeMap;

/// What a stage gives to the next.
struct Outputs<'a, 'm> {
    stage: Stage<'a, 'm>,
    /// What covers each location and component.
    covering: BTreeMap<(u32, u32), (&'a InterfaceVariable<'m>, &'a InterfaceSlot)>,
    /// How many members each block has.
    member_counts: BTreeMap<Id, usize>,
}

impl<'a, 'm> Outputs<'a, 'm> {
    /// A passthrough geometry shader also gives the inputs that it passes through.
    fn of(stage: Stage<'a, 'm>) -> Self {
        let passed_through = stage.entry.inputs.iter().filter(|input| input.interpolation.passthrough);
        let all = passed_through.chain(&stage.entry.outputs);
        let mut covering = BTreeMap::new();
        for output in all.clone() {
            for slot in &output.slots {
                covering.extend(slot.components().map(|component| ((slot.location, component), (output, slot))));
            }
        }
        Self { stage, covering, member_counts: member_counts(all) }
    }
}

/// For each block among `elements`, how many of its members have locations.
fn member_counts<'a, 'm: 'a>(elements: impl Iterator<Item = &'a InterfaceVariable<'m>>) -> BTreeMap<Id, usize> {
    let mut counts = BTreeMap::new();
    for member in elements.filter(|element| element.member.is_some() && !element.slots.is_empty()) {
        *counts.entry(member.variable).or_default() += 1;
    }
    counts
}

/// How an input differs from what is given for it.
struct Mismatch {
    /// How the input is taken, as in " as `f32`". It may be empty.
    taken: String,
    /// What is given instead.
    given: String,
    /// The output variable that comes nearest, and its label.
    nearest: Option<(Id, String)>,
}

impl Mismatch {
    fn new(taken: String, output: &InterfaceVariable<'_>, given: &str) -> Self {
        let nearest = Some((output.variable, format!("given {given} here")));
        Self { taken: format!(" {taken}"), given: format!("{} {given}", called(output.name)), nearest }
    }
}

impl<'m> Merger<'_, 'm> {
    pub(super) fn match_interfaces(&mut self, producer: usize, consumer: usize) {
        let (from, to) = (self.stages[producer], self.stages[consumer]);
        let outputs = Outputs::of(from);
        let member_counts = member_counts(to.entry.inputs.iter());
        let mut reported = None;
        for input in &to.entry.inputs {
            let Some(first) = input.slots.first().filter(|_| reported != Some(input.variable)) else { continue };
            let members = member_counts.get(&input.variable).copied();
            let Some(Mismatch { taken, given, nearest }) = self.mismatch(to, input, members, &outputs) else {
                continue;
            };
            // One mistake in a block usually shifts all of its later members.
            reported = Some(input.variable);
            let (name, location) = (called(input.name), first.location);
            let message = format!("{to} takes {name} at location {location}{taken}, but {from} gives {given}");
            let other = match nearest {
                Some((variable, label)) => (Side::variable(producer, variable), label),
                None => (Side::entry_point(producer), "the stage before it".to_owned()),
            };
            self.report(&rules::INTERFACE, Side::variable(consumer, input.variable), message, Some(other));
        }
    }

    /// `members` is the size of the block that `input` is in, if it is in one.
    fn mismatch(
        &mut self,
        to: Stage<'_, 'm>,
        input: &InterfaceVariable<'m>,
        members: Option<usize>,
        outputs: &Outputs<'_, 'm>,
    ) -> Option<Mismatch> {
        let first = input.slots.first()?;
        let in_location = || outputs.covering.range((first.location, 0)..=(first.location, u32::MAX)).next();
        let found = outputs.covering.get(&(first.location, first.component)).or_else(|| Some(in_location()?.1));
        let Some(&(output, slot)) = found else {
            return Some(Mismatch { taken: String::new(), given: "nothing there".to_owned(), nearest: None });
        };
        if slot.component != first.component {
            let from = |slot: &InterfaceSlot| format!("from component {}", slot.component);
            return Some(Mismatch::new(from(first), output, &from(slot)));
        }
        if !self.types_match((to, input.ty), (outputs.stage, output.ty)) || rate(first) != rate(slot) {
            let taken = format!("as {}{}", rate(first), describe(to, input.ty));
            let given = format!("as {}{}", rate(slot), describe(outputs.stage, output.ty));
            let given = contrasted(&taken, given);
            return Some(Mismatch::new(taken, output, &given));
        }
        // Equivalent types can still lie differently: by the locations of nested members, or in arrays of blocks.
        let place = |slot: &InterfaceSlot| (slot.location, slot.component, rate(slot));
        let is_vector = matches!(to.reflection.ty(input.ty).kind, TypeKind::Vector { .. }) && members.is_none();
        let compared = if is_vector { input.slots.len() } else { usize::MAX };
        if !input.slots.iter().map(place).eq(output.slots.iter().take(compared).map(place)) {
            return Some(Mismatch::new(locations(input), output, &contrasted(&locations(input), locations(output))));
        }
        let given_members = outputs.member_counts.get(&output.variable).copied();
        let in_block =
            |count: Option<usize>| count.map_or("outside any block".to_owned(), |it| format!("in a block of {it}"));
        (members.is_some() && members != given_members)
            .then(|| Mismatch::new(in_block(members), output, &in_block(given_members)))
    }

    fn types_match(&mut self, (to, taken): (Stage<'_, '_>, Id), (from, given): (Stage<'_, '_>, Id)) -> bool {
        match (&to.reflection.ty(taken).kind, &from.reflection.ty(given).kind) {
            (TypeKind::Vector { scalar, count }, TypeKind::Vector { scalar: given_scalar, count: given_count }) => {
                scalar == given_scalar && count <= given_count
            }
            _ => self.shapes.of(to, taken) == self.shapes.of(from, given),
        }
    }
}

/// Whether a slot is for each patch or primitive, as a message words it. Unlike interpolation, this must match.
fn rate(slot: &InterfaceSlot) -> &'static str {
    match slot.interpolation {
        rate if rate.patch => "per-patch ",
        rate if rate.per_primitive => "per-primitive ",
        _ => "",
    }
}

fn locations(element: &InterfaceVariable<'_>) -> String {
    let all = element.slots.iter().map(|slot| slot.location);
    format!("in locations {} to {}", all.clone().min().unwrap_or(0), all.max().unwrap_or(0))
}

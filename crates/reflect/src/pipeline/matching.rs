//! Puts the graphics stages in order, and matches the inputs of each with the outputs of the one before.

use super::{Merger, StageFlags, called};
use crate::{Slot, rules};
use std::collections::BTreeMap;

/// The graphics stages in the order in which they run. A pipeline has none of the first four, or none of the next two.
const ORDER: [StageFlags; 7] = [
    StageFlags::VERTEX,
    StageFlags::TESSELLATION_CONTROL,
    StageFlags::TESSELLATION_EVALUATION,
    StageFlags::GEOMETRY,
    StageFlags::TASK,
    StageFlags::MESH,
    StageFlags::FRAGMENT,
];

impl Merger<'_, '_> {
    pub(super) fn match_stages(&mut self) {
        let mut chosen = [None; ORDER.len()];
        for (index, stage) in self.stages.iter().enumerate() {
            if StageFlags::of(stage.entry.stage).is_none() {
                self.report(&rules::STAGES, (index, None), format!("{stage} cannot be in a Vulkan pipeline"), None);
            } else if let Some(position) = ORDER.iter().position(|&flag| flag == stage.flags()) {
                let rivals = match position {
                    0..4 => &chosen[4..6],
                    4..6 => &chosen[..4],
                    _ => &[],
                };
                match chosen[position].or(rivals.iter().copied().flatten().next()) {
                    Some(rival) => self.report_rivals(index, rival),
                    None => chosen[position] = Some(index),
                }
            }
        }
        // Which stages were meant to meet is not known until those conflicts are settled.
        if self.conflicts.is_empty() {
            let ordered: Vec<usize> = chosen.into_iter().flatten().collect();
            ordered.windows(2).for_each(|pair| self.match_interfaces(pair[0], pair[1]));
        }
    }

    fn report_rivals(&mut self, index: usize, rival: usize) {
        let message = format!("{} cannot be in one pipeline with {}", self.stages[index], self.stages[rival]);
        self.report(&rules::STAGES, (index, None), message, Some(((rival, None), "the other stage".to_owned())));
    }

    fn match_interfaces(&mut self, producer: usize, consumer: usize) {
        let (from, to) = (self.stages[producer], self.stages[consumer]);
        let mut outputs = BTreeMap::new();
        for (output, slot) in from.entry.output_slots() {
            outputs.extend(slot.components().map(|component| ((slot.location, component), (output, slot))));
        }
        for input in &to.entry.inputs {
            let mut components = input.slots.iter().flat_map(|slot| slot.components().map(move |at| (slot, at)));
            let mismatch = components.find_map(|(slot, component)| {
                let output = outputs.get(&(slot.location, component)).copied();
                output.is_none_or(|(_, given)| form(given) != form(slot)).then_some((slot, component, output))
            });
            let Some((slot, component, output)) = mismatch else { continue };
            let taken = format!("{to} takes {} at location {}", called(input.name), slot.location);
            let (message, other, note) = match (output, outputs.range((slot.location, 0)..=(slot.location, 3)).next()) {
                (Some((output, given)), _) => {
                    let (needed, given) = (describe(slot), describe(given));
                    let message = format!("{taken} as {needed}, but {from} gives {} as {given}", called(output.name));
                    (message, Some(output.variable), format!("given as {given} here"))
                }
                (None, Some((_, (output, given)))) => {
                    let message = format!("{taken}, but {from} gives nothing at its component {component}");
                    let (first, last) = (given.component, given.components().end - 1);
                    (message, Some(output.variable), format!("this gives components {first} to {last}"))
                }
                (None, None) => {
                    (format!("{taken}, but {from} gives nothing there"), None, "the stage before it".to_owned())
                }
            };
            self.report(&rules::INTERFACE, (consumer, Some(input.variable)), message, Some(((producer, other), note)));
        }
    }
}

/// What must be the same on both sides. Interpolation need not, and an output vector may be the longer.
fn form(slot: &Slot) -> impl PartialEq {
    (slot.scalar, slot.interpolation.patch, slot.interpolation.per_primitive)
}

fn describe(slot: &Slot) -> String {
    let rate = match slot.interpolation {
        rate if rate.patch => "per-patch ",
        rate if rate.per_primitive => "per-primitive ",
        _ => "",
    };
    format!("{rate}`{}`", slot.scalar)
}

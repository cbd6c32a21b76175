//! Finds the variables that claim the same location.
//!
//! It is a sweep over intervals: the claims are sorted by their first location, and each is compared with those that
//! are still open. So the time does not depend on how many locations a variable takes.

use crate::engine::subject;
use crate::prelude::*;
use spirvkit_core::Footprint;
use std::fmt;

rules! {
    /// In Vulkan, no two inputs and no two outputs of an entry point take the same component of a location. Patch
    /// variables, each geometry stream and each fragment output `Index` count separately.
    OVERLAP = "location.overlap", fix "Move one of them. Arrays, matrices and 64-bit vectors take several locations.",
        vuids [8721, 8722];
    /// Inputs and outputs do not overlap anywhere: not in the later elements of an array in a block or in another
    /// array, and not at locations from 4096 on.
    LATE_OVERLAP = "location.late-overlap", fix "Leave a location for every element of the array.",
        vuids [8721, 10586, 10587, 10588], level Strict;
    /// Fragment inputs that share a location agree in `PerVertexKHR`, `Flat`, `NoPerspective`, `Sample` and
    /// `Centroid`.
    INTERPOLATION = "location.interpolation", fix "Pack together only inputs that are interpolated alike.",
        vuids [10604], level Strict;
}

/// The first location at which spirv-val no longer looks for overlaps.
const FIRST_UNSEEN: u64 = 4096;

/// A set of locations that is numbered on its own.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Space {
    pub is_output: bool,
    pub is_patch: bool,
    pub stream: u32,
    pub is_second_source: bool,
}

/// The run of locations that a variable, or a member of its block, takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    pub space: Space,
    pub variable: Id,
    pub member: Option<u32>,
    pub first: u64,
    pub end: u64,
    pub component: u32,
    /// As in [`Footprint`].
    pub components: u32,
    /// A bit for each decoration that affects interpolation.
    pub interpolation: u8,
    /// For an array of arrays, the locations of each outer element; otherwise zero. `spirv-val` sees only the first
    /// vector of each, so an overlap elsewhere breaks a strict rule.
    pub seen_every: u32,
}

impl Claim {
    pub(super) fn at(self, location: u32, component: Option<u32>, footprint: Footprint) -> Self {
        let first = u64::from(location);
        let component = component.unwrap_or(0);
        Self { first, end: first + u64::from(footprint.locations), component, components: footprint.components, ..self }
    }

    /// A bit for each component of `location` that is taken.
    fn mask_at(&self, location: u64) -> u32 {
        let bits = ((1 << self.components.min(8)) - 1) << self.component.min(4);
        0xf & match self.components {
            _ if location >= self.end => 0,
            0 => u32::MAX,
            1..=4 => bits,
            _ => bits >> ((location - self.first) % 2 * 4),
        }
    }

    /// Whether spirv-val counts `location` as part of the run.
    fn is_seen_at(&self, location: u64) -> bool {
        let within = (location - self.first).checked_rem(self.seen_every.into()).unwrap_or(0);
        location < FIRST_UNSEEN && (self.components == 0 || within * 4 < self.components.into())
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&subject(self.variable, self.member))
    }
}

pub(super) fn check(cx: &Context, entry: &EntryInst, claims: &mut Vec<Claim>) {
    claims.sort_unstable_by_key(|claim| (claim.space, claim.first, claim.variable, claim.member));
    if claims.windows(2).all(|pair| pair[0].space != pair[1].space || pair[0].end <= pair[1].first) {
        return;
    }
    // Before SPIR-V 1.4 a variable can be listed twice.
    claims.dedup_by_key(|claim| (claim.variable, claim.member));
    // These are disjoint and all cover one location, so there are at most four.
    let mut open: Vec<&Claim> = Vec::new();
    for claim in claims.iter().filter(|claim| claim.mask_at(claim.first) != 0) {
        open.retain(|earlier| earlier.space == claim.space && earlier.end > claim.first);
        if let Some(fault) = open.iter().find_map(|earlier| collision(cx, entry, earlier, claim)) {
            cx.report(fault);
            continue;
        }
        if entry.model == ExecutionModel::Fragment
            && !claim.space.is_output
            && let Some(other) =
                open.iter().find(|other| other.interpolation != claim.interpolation && other.variable != claim.variable)
        {
            let fault = fault!(INTERPOLATION, cx.def(claim.variable), vuid 10604,
                "{claim} shares location {} with {other}, but is interpolated differently", claim.first);
            cx.report(fault.related(cx.def(other.variable), "the other is here"));
        }
        open.push(claim);
    }
}

fn collision(cx: &Context, entry: &EntryInst, earlier: &Claim, later: &Claim) -> Option<Fault> {
    // Masks repeat every two locations.
    let shared = |location| (location, earlier.mask_at(location) & later.mask_at(location));
    let (location, mask) = [later.first, later.first + 1].map(shared).into_iter().find(|(_, mask)| *mask != 0)?;
    let is_output = later.space.is_output;
    let (rule, vuid) = match (is_output, entry.model) {
        _ if earlier.is_seen_at(location) && later.is_seen_at(location) => {
            (&OVERLAP, if is_output { 8722 } else { 8721 })
        }
        (true, ExecutionModel::Fragment) => (&LATE_OVERLAP, 10587),
        (true, _) => (&LATE_OVERLAP, 10586),
        (false, ExecutionModel::Vertex) => (&LATE_OVERLAP, 8721),
        (false, _) => (&LATE_OVERLAP, 10588),
    };
    let direction = if is_output { "output" } else { "input" };
    let component = mask.trailing_zeros();
    let fault = fault!(*rule, cx.def(later.variable), vuid vuid,
        "{later} and {earlier} both take {direction} location {location}, component {component}");
    let extent = format_args!("{earlier} takes locations {} to {}", earlier.first, earlier.end - 1);
    Some(fault.related(cx.def(earlier.variable), extent).related(cx.inst(entry.inst), "in this entry point"))
}

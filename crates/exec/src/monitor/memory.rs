//! Checks accesses to memory: their bounds and alignment, and then their order.

use super::races::{Race, Visit};
use super::{Breach, Monitor};
use crate::batch::{Chunk, Halves, MAX_CHUNKS, Mask, NO_REGION, Register, Row, WIDTH, WORKGROUP_REGION, with_simd};
use crate::machine::{Access, Machine, Step};
use crate::memory_model::{Manner, Semantics};
use crate::rules;
use crate::site::SiteId;
use fearless_simd::prelude::*;
use spirvkit_core::Related;

/// What a step stores, as far as that decides whether two writes that race have the same value.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub words: &'a [Register],
    /// Whether memory already holds what a lane is about to store.
    pub is_there: &'a dyn Fn(usize) -> bool,
}

/// Those lanes of a step that access memory in one manner, which is that of `site`.
#[derive(Clone, Copy)]
pub(crate) struct Accessors<'a> {
    pub lanes: &'a Mask,
    pub site: SiteId,
    /// The memory semantics, if the access is atomic.
    pub semantics: Option<Semantics>,
}

/// Those of `lanes` whose access is misaligned, or not within `length` bytes of the lane's start, if there are any.
fn stray_lanes(
    machine: &Machine<'_>,
    access: Access,
    offsets: Row<'_>,
    bounds: (&[Chunk], u32),
    lanes: &Mask,
) -> Option<Mask> {
    let (starts, length) = bounds;
    let Some(last) = length.checked_sub(access.bytes) else { return Some(*lanes) };
    with_simd!(machine.registers.vectors, simd => {
        // Usually no lane strays. The greatest offset, and the bitwise or of all offsets, show that in one pass.
        let (zeros, mut greatest, mut bits) = (Halves::splat(simd, 0), Halves::splat(simd, 0), Halves::splat(simd, 0));
        for chunk in lanes.chunks() {
            let own = Halves::of(simd, offsets.chunk(chunk).get());
            let own = own.zip(Halves::of(simd, starts[chunk]), #[inline(always)] |own, start| own - start).only_in(lanes.bits(chunk), zeros);
            greatest = greatest.zip(own, #[inline(always)] |a, b| a.max(b));
            bits = bits.zip(own, #[inline(always)] |a, b| a | b);
        }
        let outside = greatest.lanes_where(#[inline(always)] |it| it.saturating_add(access.displacement).simd_gt(last));
        let misaligned = bits.lanes_where(#[inline(always)] |it| ((it | access.displacement) & (access.alignment - 1)).simd_ne(0));
        if outside | misaligned == 0 {
            return None;
        }
        let mut fitting = [0; MAX_CHUNKS];
        for chunk in lanes.chunks() {
            let own = Halves::of(simd, offsets.chunk(chunk).get())
                .zip(Halves::of(simd, starts[chunk]), #[inline(always)] |own, start| own.saturating_add(access.displacement) - start);
            fitting[chunk] = own.lanes_where(#[inline(always)] |own| own.simd_le(last) & (own & (access.alignment - 1)).simd_eq(0));
        }
        Some(lanes.split(simd, fitting)[1]).filter(|strays| !strays.is_empty())
    })
}

impl Monitor<'_> {
    /// Checks a step whose inputs are a pointer and then what it writes, and whose outputs are what it reads. An atomic
    /// one has `semantics`.
    pub(crate) fn access(&mut self, machine: &Machine<'_>, step: &Step, access: Access, semantics: Option<Semantics>) {
        let all = Accessors { lanes: &machine.active, site: step.site, semantics };
        self.access_in_groups(machine, step, access, &[all]);
    }

    /// As [`access`](Self::access), for a step whose active lanes fall into `groups`.
    pub(crate) fn access_in_groups(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        access: Access,
        groups: &[Accessors<'_>],
    ) {
        let manner_of = |site| machine.site(site).manner.unwrap_or_default();
        let (pointer, operands) = step.inputs.split_at(2);
        let misdirected = self.require_address(machine, step.site, pointer, manner_of(step.site).verb());
        let common = access.common_region(machine, step);
        if common != Some(WORKGROUP_REGION) {
            self.require_stored(machine, step, operands);
        }
        self.define(&step.outputs);
        for &Accessors { lanes, site, semantics } in groups.iter().filter(|group| !group.lanes.is_empty()) {
            let remaining = misdirected.as_ref().map(|misdirected| lanes.without(misdirected));
            let lanes = remaining.as_ref().unwrap_or(lanes);
            let visit = |region| Visit { region, access, manner: manner_of(site), site };
            if let Some(region) = common {
                self.access_region(machine, step, visit(region), lanes, semantics);
                continue;
            }
            self.spend_on_lanes(machine);
            machine.registers.for_each_value(step.inputs[1], lanes, |word, lanes| {
                self.access_region(machine, step, visit(access.region_number(machine, word)), lanes, semantics);
            });
        }
    }

    /// Checks the order of a step whose inputs start with the offset of a texel and its image. The first granule of a
    /// texel stands for all of it, and a texel outside the image has been reported already.
    pub(crate) fn access_texels(&mut self, machine: &Machine<'_>, step: &Step, stored: Stored<'_>) {
        let manner = machine.site(step.site).manner.unwrap_or_default();
        self.require_stored(machine, step, stored.words);
        let access = Access::scalar(self.watch.granule);
        let offsets = machine.registers.row(step.inputs[0]);
        machine.registers.for_each_value(step.inputs[1], &machine.active, |region, lanes| {
            let bounds = (&[[0; WIDTH]; MAX_CHUNKS][..], machine.region(region).bytes);
            let inside = lanes.without(&stray_lanes(machine, access, offsets, bounds, lanes).unwrap_or_default());
            self.find_races(machine, step, Visit { region, access, manner, site: step.site }, &inside, stored);
        });
    }

    fn require_stored(&self, machine: &Machine<'_>, step: &Step, words: &[Register]) {
        if !self.are_defined(words) {
            let action = format!("writes to {}", machine.site(step.site).variable());
            self.require_values(machine, step.site, words, action);
        }
    }

    fn access_region(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        visit: Visit,
        lanes: &Mask,
        semantics: Option<Semantics>,
    ) {
        let region = machine.region(visit.region);
        let offsets = machine.registers.row(step.inputs[0]);
        let is_workgroup = visit.region == WORKGROUP_REGION;
        let bounds = match is_workgroup {
            true => (&self.workgroup.starts[..], self.watch.workgroup_bytes),
            false if visit.manner.writes && !region.is_writable() => (&[][..], 0),
            false => (&[[0; WIDTH]; MAX_CHUNKS][..], region.bytes),
        };
        let remaining = stray_lanes(machine, visit.access, offsets, bounds, lanes).map(|strays| {
            self.report_strays(machine, step, visit, &strays);
            lanes.without(&strays)
        });
        let lanes = remaining.as_ref().unwrap_or(lanes);
        if let Some(semantics) = semantics {
            self.races.atomic(machine, visit, semantics, lanes, offsets);
        }
        let words = &step.inputs[2..];
        let is_there = |lane: usize| {
            let start = offsets.get(lane) + visit.access.displacement;
            let holds = |(&word, index): (&Register, u32)| {
                region.load(start + 4 * index, visit.access.bytes.min(4)) == machine.registers.row(word).get(lane)
            };
            words.iter().zip(0..).all(holds)
        };
        if !is_workgroup || !visit.access.is_safe && !self.defer(machine, visit, lanes, offsets) {
            self.find_races(machine, step, visit, lanes, Stored { words, is_there: &is_there });
        }
        if is_workgroup {
            self.follow_workgroup_origins(machine, step, visit, lanes);
        }
    }

    /// Where the pointer of a lane leads in the buffer, or in the memory of the lane's own workgroup.
    pub(super) fn own_offset(&self, machine: &Machine<'_>, step: &Step, visit: Visit, lane: usize) -> u32 {
        let start =
            if visit.region == WORKGROUP_REGION { self.workgroup.starts[lane / WIDTH][lane % WIDTH] } else { 0 };
        machine.registers.row(step.inputs[0]).get(lane).saturating_add(visit.access.displacement).wrapping_sub(start)
    }

    #[cold]
    fn report_strays(&self, machine: &Machine<'_>, step: &Step, visit: Visit, strays: &Mask) {
        self.spend_on_lanes(machine);
        let Visit { region, access, manner, .. } = visit;
        let site = machine.site(step.site);
        let length = if region == WORKGROUP_REGION { self.watch.workgroup_bytes } else { machine.region(region).bytes };
        let is_refused = manner.writes && !machine.region(region).is_writable();
        let offset = |lane| self.own_offset(machine, step, visit, lane);
        let is_inside = |lane| u64::from(offset(lane)) + u64::from(access.bytes) <= length.into();
        let action = |lane| {
            let address = u64::from(machine.registers.row(step.inputs[1]).get(lane)) << 32 | u64::from(offset(lane));
            let target =
                if access.is_physical { format!("the address {address:#x}") } else { site.element(offset(lane)) };
            format!("{} {target}", manner.verb())
        };
        let misaligned: Mask = strays.lanes().filter(|&lane| is_inside(lane) && !is_refused).collect();
        let breach = Breach { rule: &rules::MISALIGNED, site: step.site, lanes: &misaligned, region: Some(region) };
        self.report(machine, breach, |lane| {
            format!(
                "{}, but byte {} is not a multiple of the alignment, {}",
                action(lane),
                offset(lane),
                access.alignment
            )
        });
        let outside = strays.without(&misaligned);
        self.report(machine, Breach { rule: &rules::OUT_OF_BOUNDS, lanes: &outside, ..breach }, |lane| {
            let problem = if region == NO_REGION {
                "but no buffer is bound there".to_owned()
            } else if is_inside(lane) {
                "but that buffer is bound only for reading".to_owned()
            } else {
                let elements = site.elements_in(length).filter(|_| !access.is_physical && region != WORKGROUP_REGION);
                let elements = elements.map_or(String::new(), |count| format!(", enough for {count} elements"));
                format!("at byte {}, but the buffer has {length} bytes{elements}", offset(lane))
            };
            format!("{}, {problem}", action(lane))
        });
    }

    fn find_races(&mut self, machine: &Machine<'_>, step: &Step, visit: Visit, lanes: &Mask, stored: Stored<'_>) {
        match self.races.record(machine, visit, lanes, machine.registers.row(step.inputs[0])) {
            Ok(races) if races.is_empty() => {}
            Ok(races) => self.report_races(machine, step, visit, &races, stored),
            Err(fault) => self.failure = Some(fault),
        }
    }

    #[cold]
    fn report_races(&self, machine: &Machine<'_>, step: &Step, visit: Visit, races: &[Race], stored: Stored<'_>) {
        self.spend_on_lanes(machine);
        let agree = |register: Register, a, b| {
            let row = machine.registers.row(register);
            row.get(a) == row.get(b)
        };
        let is_plain_write = |manner: Manner| manner.writes && manner.atomic.is_none();
        let has_same_value = |race: &Race| {
            let is_same_step = race.other_site == step.site
                && race.other_batch == machine.batch
                && race.other_lane < race.lane
                && machine.active.contains(race.other_lane)
                && agree(step.inputs[0], race.lane, race.other_lane);
            let are_equal = || match is_same_step {
                true => stored.words.iter().all(|&word| agree(word, race.lane, race.other_lane)),
                false => (stored.is_there)(race.lane),
            };
            is_plain_write(visit.manner)
                && machine.site(race.other_site).manner.is_some_and(is_plain_write)
                && are_equal()
        };
        let is_interlocked = |race: &Race| {
            machine.site(step.site).is_interlocked
                && machine.site(race.other_site).is_interlocked
                && machine.stage.id(machine.batch, race.lane) == machine.stage.id(race.other_batch, race.other_lane)
        };
        let (harmless, harmful): (Vec<&Race>, _) =
            races.iter().filter(|race| !is_interlocked(race)).partition(|race| has_same_value(race));
        for (rule, races, value) in
            [(&rules::DATA_RACE, harmful, ""), (&rules::SAME_VALUE_RACE, harmless, " with the same value")]
        {
            let lanes: Mask = races.iter().map(|race| race.lane).collect();
            let breach = Breach { rule, site: step.site, lanes: &lanes, region: Some(visit.region) };
            self.report_with(machine, breach, |lane| {
                let race = races.iter().find(|race| race.lane == lane).expect("each lane has a race");
                let other_site = machine.site(race.other_site);
                let other = machine.stage.describe(race.other_batch, race.other_lane);
                let other_verb = other_site.manner.unwrap_or_default().verb();
                let element = machine.site(step.site).element(self.own_offset(machine, step, visit, lane));
                let problem =
                    format!("{} {element}, which {other} {other_verb}{value}{}", visit.manner.verb(), race.gap);
                (problem, Some(Related { place: other_site.place, message: format!("{other} {other_verb} it here") }))
            });
        }
    }
}

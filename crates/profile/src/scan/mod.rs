//! Finds what a module needs of a device.
//!
//! Each file has one subject of Vulkan's `RuntimeSpirv` rules, and states its needs with [`Scan::require`]. With a
//! device at hand, a need that it meets is dropped before anything is formatted, and a search whose needs it meets
//! anyway is skipped. The module may be invalid in any way.

mod cooperative;
mod declarations;
mod floats;
mod images;
mod interfaces;
mod layouts;
mod memory;
mod resources;
mod subgroups;
mod workgroups;

use crate::{Enable, Feature, Need, Profile, Property, Requirement};
use spirvkit_core::grammar::{Capability, ExecutionModel, Op, Version};
use spirvkit_core::layout::DeclaredSizes;
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{EntryInst, Id, Inst, Module, Quoted, Reach, Type};
use std::collections::BTreeMap;
use std::fmt;

impl Profile {
    /// What the module needs and this device lacks, or [may lack](Self::meets). It leaves out the version of SPIR-V and
    /// the layouts of blocks, which the validator judges when it is given the device.
    pub fn unmet(&self, constants: &Specialization<'_>) -> Vec<Requirement> {
        run(constants, Some(self))
    }
}

/// The requirements of the module, or only those that `device` does not meet.
pub(crate) fn run(constants: &Specialization<'_>, device: Option<&Profile>) -> Vec<Requirement> {
    let mut scan = Scan {
        module: constants.module(),
        constants,
        device,
        found: Vec::new(),
        positions: BTreeMap::new(),
        reach: Vec::new(),
        declared_sizes: None,
    };
    if device.is_none() {
        declarations::version(&mut scan);
        layouts::scan(&mut scan);
    }
    declarations::scan(&mut scan);
    workgroups::scan(&mut scan);
    interfaces::scan(&mut scan);
    resources::scan(&mut scan);
    memory::scan(&mut scan);
    subgroups::scan(&mut scan);
    floats::scan(&mut scan);
    images::scan(&mut scan);
    cooperative::scan(&mut scan);
    scan.found
}

/// A need without its amount, and how demanding it is among those of its kind.
pub(crate) fn split(need: Need) -> (Need, i64) {
    match need {
        Need::AtLeast(property, value) => (Need::AtLeast(property, 0), value),
        Need::AtMost(property, value) => (Need::AtMost(property, 0), value.saturating_neg()),
        _ => (need, 0),
    }
}

/// The need for one feature.
const fn feature(feature: Feature) -> Need {
    Need::One(Enable::Feature(feature))
}

/// The need for a limit of at least `value`, which saturates.
fn at_least(limit: Property, value: impl Into<u64>) -> Need {
    Need::AtLeast(limit, value.into().try_into().unwrap_or(i64::MAX))
}

/// The `VkShaderStageFlagBits` of an execution model, or zero if Vulkan has none.
fn stage_bit(model: ExecutionModel) -> u32 {
    use ExecutionModel as Model;
    match model {
        Model::TaskNV | Model::TaskEXT => 0x40,
        Model::MeshNV | Model::MeshEXT => 0x80,
        Model::RayGenerationKHR => 0x100,
        Model::AnyHitKHR => 0x200,
        Model::ClosestHitKHR => 0x400,
        Model::MissKHR => 0x800,
        Model::IntersectionKHR => 0x1000,
        Model::CallableKHR => 0x2000,
        _ if model <= Model::GLCompute => 1 << model.0,
        _ => 0,
    }
}

struct Scan<'s> {
    module: &'s Module<'s>,
    constants: &'s Specialization<'s>,
    device: Option<&'s Profile>,
    found: Vec<Requirement>,
    /// Where in `found` each kind of need is, with its valid usage id. Each unregistered thing has its own position.
    positions: BTreeMap<(Need, Option<u32>, u32), usize>,
    /// For each stage of the module, the functions that its entry points reach. It is empty until it is needed.
    reach: Vec<(ExecutionModel, Reach)>,
    /// The sizes of the types that have offsets, once something has asked.
    declared_sizes: Option<DeclaredSizes<'s>>,
}

impl<'s> Scan<'s> {
    /// Whether the device is known to meet `need`, so that nothing has to look for what has it.
    #[inline]
    fn is_met(&self, need: Need) -> bool {
        self.device.is_some_and(|device| device.meets(&need) == Some(true))
    }

    /// Notes that `inst` has `need`, by the valid usage id `vuid`. `reason` is the subject of "... needs".
    #[inline]
    fn require(&mut self, need: Need, vuid: impl Into<Option<u32>>, inst: Inst, reason: impl fmt::Display) {
        if !self.is_met(need) {
            self.note(need, vuid.into(), inst, &reason);
        }
    }

    #[inline(never)]
    fn note(&mut self, need: Need, vuid: Option<u32>, inst: Inst, reason: &dyn fmt::Display) {
        let (kind, amount) = split(need);
        let key =
            (kind, vuid, if matches!(need, Need::Unregistered | Need::NewerExtension) { inst.index() } else { 0 });
        let place = (inst.index() != Inst::MISSING.index()).then(|| inst.into());
        let requirement = || Requirement { need, reason: reason.to_string(), place, vuid };
        let position = *self.positions.entry(key).or_insert(self.found.len());
        match self.found.get_mut(position) {
            Some(known) if amount > split(known.need).1 => *known = requirement(),
            Some(_) => {}
            None => self.found.push(requirement()),
        }
    }

    #[inline]
    fn has(&self, capability: Capability) -> bool {
        self.module.capabilities().contains(capability)
    }

    #[inline]
    fn definition(&self, id: Id) -> Inst<'s> {
        self.module.definition(id).unwrap_or(Inst::MISSING)
    }

    /// The type that the typed variable `id` holds.
    #[inline]
    fn data_type(&self, id: Id) -> &'s Type {
        self.module.ty(self.module.type_of(id).element)
    }

    /// The value of the constant `id` after specialisation, if it is a count that fits 32 bits.
    fn count(&self, id: Id) -> Option<u32> {
        self.constants.size(id)?.try_into().ok()
    }

    /// The name of `entry` in quotes. It is looked up only if it is printed.
    fn name(&self, entry: &'s EntryInst) -> EntryName<'s> {
        EntryName(self.module, entry)
    }

    /// Calls `visit` with one entry point for each function and stage. Those that share a function share its modes.
    fn for_each_distinct_entry(&mut self, visit: fn(&mut Self, &'s EntryInst)) {
        if let [only] = self.module.entry_points() {
            return visit(self, only);
        }
        let mut entries: Vec<&EntryInst> = self.module.entry_points().iter().collect();
        entries.sort_by_key(|entry| (entry.function, entry.model));
        entries.dedup_by_key(|entry| (entry.function, entry.model));
        entries.into_iter().for_each(|entry| visit(self, entry));
    }

    /// Calls `visit` with each instruction that has one of `ops`, once for each stage that reaches it.
    fn for_each_in_stage(&mut self, ops: &'static [Op], mut visit: impl FnMut(&mut Self, Inst<'s>, ExecutionModel)) {
        let module = self.module;
        for inst in module.code_with(ops) {
            if self.reach.is_empty() {
                self.find_reach();
            }
            let Some(function) = module.function_containing(inst.index()) else { continue };
            for stage in 0..self.reach.len() {
                let (model, reach) = &self.reach[stage];
                if reach.root(function).is_some() {
                    visit(self, inst, *model);
                }
            }
        }
    }

    fn find_reach(&mut self) {
        let entries = self.module.entry_points();
        for entry in entries {
            if !self.reach.iter().any(|(model, _)| *model == entry.model) {
                let roots = entries.iter().filter(|other| other.model == entry.model).map(|other| (0, other.function));
                self.reach.push((entry.model, self.module.reach(roots)));
            }
        }
    }

    /// Whether the device has every stage of the module among the flags of `property`.
    fn allows_all_stages(&self, property: Property) -> bool {
        let stages = self.module.entry_points().iter().fold(0, |bits, entry| bits | stage_bit(entry.model));
        self.is_met(Need::One(Enable::Flags(property, stages)))
    }

    /// Requires that the flags of `property` have each stage that reaches one of `ops`.
    fn limit_stages(&mut self, ops: &'static [Op], property: Property, vuid: u32) {
        if !self.allows_all_stages(property) {
            self.for_each_in_stage(ops, |scan, inst, model| {
                let need = Need::One(Enable::Flags(property, stage_bit(model)));
                scan.require(need, vuid, inst, format_args!("`{}` in the `{model}` stage", inst.op()));
            });
        }
    }
}

/// Calls `visit` with the index of each entry point and each variable that it statically uses, of those that are
/// wanted. None of those is an input or an output.
fn for_each_used_variable(module: &Module<'_>, is_wanted: impl Fn(Id) -> bool, mut visit: impl FnMut(usize, Id)) {
    if module.header().version < Version::V1_4 {
        return module.for_each_entry_variable(is_wanted, visit);
    }
    for (index, entry) in module.entry_points().iter().enumerate() {
        entry.interface(module).filter(|&id| is_wanted(id)).for_each(|id| visit(index, id));
    }
}

#[derive(Clone, Copy)]
struct EntryName<'m>(&'m Module<'m>, &'m EntryInst);

impl fmt::Display for EntryName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(self.1.name(self.0)).fmt(f)
    }
}

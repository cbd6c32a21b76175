//! Declares the capabilities and extensions that a module needs.

use super::Builder;
use crate::{Capability, ExtSet, Instructions};
use spirvkit_core::Module;
use spirvkit_core::grammar::{CapabilitySet, Entry, Extension, ExtensionSet, Table, Version};

impl Builder {
    pub(super) fn add_requirements(&mut self, module: &Module<'_>) {
        let used: Vec<&Entry> = module.entries_used().iter().map(|id| id.entry()).collect();
        let capabilities = self.add_capabilities(module);
        let version = module.header().version;
        // An extended instruction has no version of its own.
        let is_extended = |entry: &Entry| ExtSet::ALL.iter().any(|&set| entry.table() == Table::of_set(set));
        let entries = capabilities.iter().filter_map(Capability::entry).chain(used);
        let mut needs: Vec<&[Extension]> =
            entries.filter(|entry| !entry.is_core_in(version) || is_extended(entry)).map(Entry::extensions).collect();
        if version < Version::V1_6 && module.imported_sets().iter().any(|set| set.is_non_semantic()) {
            needs.push(&[Extension::SPV_KHR_non_semantic_info]);
        }
        let mut declared: ExtensionSet = module.extensions().clone();
        for options in fewest_options_first(&needs) {
            let best = options.iter().min_by_key(|extension| vendor_rank(extension.entry()));
            if let Some(&extension) = best.filter(|_| !declared.contains_any(options)) {
                declared.insert(extension);
                self.extension(extension.entry().map_or("", Entry::name));
            }
        }
    }

    /// Returns every capability that the module then has.
    fn add_capabilities(&mut self, module: &Module<'_>) -> CapabilitySet {
        let needs = module.capability_needs();
        let mut declared = module.capabilities().clone();
        for options in fewest_options_first(&needs) {
            let rank = |&&capability: &&Capability| {
                let mut implied = declared.clone();
                implied.declare(capability);
                let is_mixed = implied.contains(Capability::Kernel) && implied.contains(Capability::Shader);
                let is_core = capability.entry().is_some_and(|entry| entry.is_core_in(module.header().version));
                (is_mixed, !is_core, if is_core { 0 } else { vendor_rank(capability.entry()) })
            };
            if !declared.contains_any(options)
                && let Some(&capability) = options.iter().min_by_key(rank)
            {
                declared.declare(capability);
                self.capability(capability);
            }
        }
        declared
    }
}

/// What leaves no choice comes first, since it often settles the rest.
fn fewest_options_first<'a, T>(needs: &[&'a [T]]) -> impl Iterator<Item = &'a [T]> {
    let with = move |is_choice| needs.iter().copied().filter(move |options| (options.len() > 1) == is_choice);
    with(false).chain(with(true))
}

/// Khronos's come before those of several vendors, and those before one vendor's.
fn vendor_rank(entry: Option<&Entry>) -> usize {
    let tags = ["KHR", "EXT"];
    tags.iter().position(|tag| entry.is_some_and(|entry| entry.name().contains(tag))).unwrap_or(tags.len())
}

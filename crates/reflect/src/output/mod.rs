//! A reflection as a table, as JSON and as source for the host.

mod host;
#[cfg(feature = "json")]
mod json;
mod page;
mod requirements;
mod table;
mod type_name;

pub use host::{HostError, HostLanguage, HostOptions, host_code};
pub use requirements::requirements_table;

use crate::{Reflection, TypeInfo};

impl Reflection<'_> {
    /// The types that its variables and constants lead to.
    fn shown_types(&self) -> impl Iterator<Item = &TypeInfo<'_>> + Clone {
        let interfaces = self.entry_points().iter().flat_map(|entry| entry.inputs.iter().chain(&entry.outputs));
        let roots = (self.bindings().iter().filter_map(|binding| binding.ty))
            .chain(self.push_constants().iter().filter_map(|constants| Some(constants.block?.ty)))
            .chain(self.variables().iter().filter_map(|variable| variable.ty))
            .chain(self.spec_constants().iter().map(|constant| constant.ty))
            .chain(interfaces.map(|variable| variable.ty));
        self.types.reached_from(roots)
    }
}

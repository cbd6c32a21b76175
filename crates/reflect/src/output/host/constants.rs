//! The numbers by which the host refers to a module's descriptors and specialisation constants.

use crate::Reflection;

/// One or more constants whose names start alike.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Group {
    /// What the shader calls it, which may be nothing.
    pub name: Vec<u8>,
    /// What it is called if the shader's name cannot start an identifier.
    pub fallback: String,
    /// The end of each constant's name, what it is, and its value.
    pub constants: Vec<(&'static str, &'static str, u32)>,
}

pub(super) fn groups(reflection: &Reflection<'_>) -> Vec<Group> {
    let bindings = reflection.bindings().iter().filter_map(|it| {
        let (set, binding) = (it.set.unwrap_or(0), it.binding?);
        let constants = vec![("SET", "descriptor set", set), ("BINDING", "binding", binding)];
        Some(Group { name: it.label().as_bytes().to_vec(), fallback: format!("set{set}_binding{binding}"), constants })
    });
    let spec_ids = reflection.spec_constants().iter().map(|it| Group {
        name: it.name.as_bytes().to_vec(),
        fallback: format!("constant{}", it.id),
        constants: vec![("SPEC_ID", "specialisation id", it.id)],
    });
    bindings.chain(spec_ids).collect()
}

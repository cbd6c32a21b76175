//! Remembers which id imports which set.

use crate::{ExtSet, SetId};

/// The imports so far. A module has a handful at most.
#[derive(Clone, Debug, Default)]
pub(crate) struct Imports(Vec<(ExtSet, SetId)>);

impl Imports {
    pub(crate) fn add(&mut self, set: ExtSet, id: SetId) {
        self.0.push((set, id));
    }

    /// Notes the `OpExtInstImport` in `words`, if its set is known or non-semantic.
    pub(crate) fn add_instruction(&mut self, words: &[u32]) {
        let name = bytemuck::cast_slice::<_, u8>(&words[2..]).split(|&byte| byte == 0).next().unwrap_or_default();
        let set = ExtSet::from_import_name(name);
        self.0.extend(set.zip(SetId::new(words[1])));
    }

    #[inline]
    pub(crate) fn id_of(&self, set: ExtSet) -> Option<SetId> {
        self.0.iter().find(|import| import.0 == set).map(|import| import.1)
    }

    #[inline]
    pub(crate) fn set_of(&self, id: u32) -> Option<ExtSet> {
        self.0.iter().find(|import| import.1.get() == id).map(|import| import.0)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}

//! Remembers which id imports which set.

use crate::{ExtSet, SetId};
use spirvkit_core::grammar::word;

/// The imports so far. A module has a handful at most.
#[derive(Clone, Debug, Default)]
pub(crate) struct Imports(Vec<(ExtSet, SetId)>);

impl Imports {
    pub(crate) fn add(&mut self, set: ExtSet, id: SetId) {
        self.0.push((set, id));
    }

    /// Notes the `OpExtInstImport` in `words`, if its set is known or non-semantic.
    pub(crate) fn add_instruction(&mut self, words: &[u32]) {
        let bytes: &[u8] = bytemuck::cast_slice(&words[word::ExtInstImport::NAME..]);
        let name = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        self.0.extend(ExtSet::from_import_name(name).zip(SetId::new(words[word::RESULT_WITHOUT_TYPE])));
    }

    #[inline]
    pub(crate) fn id_of(&self, set: ExtSet) -> Option<SetId> {
        self.0.iter().find_map(|&(imported, id)| (imported == set).then_some(id))
    }

    #[inline]
    pub(crate) fn set_of(&self, id: u32) -> Option<ExtSet> {
        self.0.iter().find_map(|&(set, import)| (import.get() == id).then_some(set))
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}

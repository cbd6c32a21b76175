//! What each region is to the shader: the descriptor or the address that leads to it, and its image.

use crate::Slot;
use crate::batch::NO_REGION;
use crate::image::View;
use std::sync::Mutex;

/// Which region each array element and device address stands for, in one dispatch.
#[derive(Default)]
pub(crate) struct Directory {
    /// Each resource and element with its region, sorted.
    pub elements: Vec<((u32, u32), u32)>,
    /// The high word of each buffer's device address with its region, sorted.
    pub addresses: Vec<(u32, u32)>,
    /// By region, where it is bound and whether the program may write there.
    uses: Vec<Option<(Slot, bool)>>,
    /// The image and the sampler of each region, up to the last that has one.
    views: Vec<View>,
    /// Held during a 64-bit atomic operation on shared words.
    pub wide_atomics: Mutex<()>,
}

impl Directory {
    pub(crate) fn set_use(&mut self, region: u32, slot: Slot, is_written: bool) {
        self.uses.resize(self.uses.len().max(region as usize + 1), None);
        self.uses[region as usize] = Some((slot, is_written));
    }

    pub(crate) fn slot(&self, region: u32) -> Option<Slot> {
        self.uses.get(region as usize)?.map(|(slot, _)| slot)
    }

    pub(crate) fn is_written(&self, region: u32) -> bool {
        matches!(self.uses.get(region as usize), Some(Some((_, true))))
    }

    #[inline]
    pub(crate) fn view(&self, region: u32) -> &View {
        static NONE: View = View::NONE;
        self.views.get(region as usize).unwrap_or(&NONE)
    }

    pub(crate) fn set_view(&mut self, region: u32, view: View) {
        self.views.resize(self.views.len().max(region as usize + 1), View::NONE);
        self.views[region as usize] = view;
    }

    pub(crate) fn element(&self, resource: u32, element: u32) -> u32 {
        region_of(&self.elements, (resource, element))
    }

    pub(crate) fn address(&self, high_word: u32) -> u32 {
        region_of(&self.addresses, high_word)
    }
}

fn region_of<Key: Ord + Copy>(table: &[(Key, u32)], key: Key) -> u32 {
    table.binary_search_by_key(&key, |entry| entry.0).map_or(NO_REGION, |index| table[index].1)
}

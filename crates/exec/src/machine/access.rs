//! Where a step's pointer leads. A pointer is two words: an offset in bytes, and a region or the high word of a device
//! address.

use super::{Machine, Step};

/// The memory that a step reaches through the pointer in its first two inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    /// What is added to the pointer.
    pub displacement: u32,
    /// How many bytes it takes in: 1, 2, 4, or for an atomic 8.
    pub bytes: u32,
    /// What the address must be a multiple of.
    pub alignment: u32,
    pub is_physical: bool,
    /// In workgroup memory, the number of a variable that no access with another number can reach.
    pub variable: u32,
    /// In workgroup memory, whether it is known to race with nothing.
    pub is_safe: bool,
}

impl Access {
    /// An access to one aligned scalar.
    pub(crate) fn scalar(bytes: u32) -> Self {
        Self { displacement: 0, bytes, alignment: bytes, is_physical: false, variable: 0, is_safe: false }
    }

    /// The number of the region that the second word of a pointer stands for.
    #[inline]
    pub(crate) fn region_number(self, machine: &Machine<'_>, word: u32) -> u32 {
        if self.is_physical { machine.directory.address(word) } else { word }
    }

    /// The number of the region, if all active lanes have the same.
    #[inline]
    pub(crate) fn common_region(self, machine: &Machine<'_>, step: &Step) -> Option<u32> {
        machine.registers.agreed(step.inputs[1], &machine.active).map(|word| self.region_number(machine, word))
    }

    /// A function from a lane to its region's number and its offset there.
    #[inline]
    pub(crate) fn places<'a>(self, machine: &'a Machine<'_>, step: &Step) -> impl Fn(usize) -> (u32, u32) + use<'a> {
        let offsets = machine.registers.row(step.inputs[0]);
        let regions = machine.registers.row(step.inputs[1]);
        let common = self.common_region(machine, step);
        let directory = machine.directory;
        move |lane| {
            let own = || if self.is_physical { directory.address(regions.get(lane)) } else { regions.get(lane) };
            (common.unwrap_or_else(own), offsets.get(lane).saturating_add(self.displacement))
        }
    }

    /// Whether it takes whole words, which lie a whole number of words from the pointer.
    #[inline]
    pub(crate) fn is_of_words(self) -> bool {
        self.bytes >= 4 && self.displacement.is_multiple_of(4)
    }

    /// The part of `words` that a pointer's offset counts from.
    #[inline]
    pub(crate) fn displaced<W>(self, words: &[W]) -> &[W] {
        words.get(self.displacement as usize / 4..).unwrap_or_default()
    }
}

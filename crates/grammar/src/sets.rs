//! Bit sets of capabilities, extensions and entries.

use crate::generated::tables::{CAPABILITY_LIMIT, ENTRY_COUNT, EXTENSION_LIMIT};
use crate::{Capability, Entry, EntryId, Extension, Version};
use std::fmt;

macro_rules! bit_set {
    ($(#[$doc:meta])* $name:ident of $item:ident below $limit:expr) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq)]
        pub struct $name([u64; $limit.div_ceil(64)]);

        impl $name {
            /// Whether it holds `item`.
            #[inline]
            pub fn contains(&self, item: $item) -> bool {
                self.0.get(item.0 as usize / 64).is_some_and(|word| word >> (item.0 % 64) & 1 != 0)
            }

            /// Whether it holds any of `items`.
            #[inline]
            pub fn contains_any(&self, items: &[$item]) -> bool {
                items.iter().any(|&item| self.contains(item))
            }

            /// Adds `item`. A value past the grammar's last has no place in the set, and is left out.
            #[inline]
            pub fn insert(&mut self, item: $item) {
                if let Some(word) = self.0.get_mut(item.0 as usize / 64) {
                    *word |= 1 << (item.0 % 64);
                }
            }

            /// Its items in ascending order.
            #[inline]
            pub fn iter(&self) -> impl Iterator<Item = $item> {
                set_bits(&self.0).map(|bit| $item(bit as _))
            }
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self([0; $limit.div_ceil(64)])
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_set().entries(self.iter()).finish()
            }
        }
    };
}

bit_set! {
    /// A set of capabilities.
    ///
    /// ```
    /// # use spirvkit_grammar::{Capability, CapabilitySet};
    /// let mut set = CapabilitySet::default();
    /// set.declare(Capability::Geometry);
    /// assert!(set.contains(Capability::Shader));
    /// ```
    CapabilitySet of Capability below CAPABILITY_LIMIT
}
bit_set! {
    /// A set of extensions.
    ///
    /// ```
    /// # use spirvkit_grammar::{Extension, ExtensionSet};
    /// let mut set = ExtensionSet::default();
    /// set.insert(Extension::SPV_KHR_ray_query);
    /// assert!(set.contains_any(Extension::from_name("SPV_KHR_ray_query").as_slice()));
    /// ```
    ExtensionSet of Extension below EXTENSION_LIMIT
}
bit_set! {
    /// A set of instructions and enumerants.
    ///
    /// ```
    /// # use spirvkit_grammar::{EntrySet, Op, Table};
    /// let mut set = EntrySet::default();
    /// set.insert(Table::OPCODES.id_by_value(Op::Kill.0).unwrap());
    /// assert!(set.iter().map(|id| id.entry().name()).eq(["OpKill"]));
    /// ```
    EntrySet of EntryId below ENTRY_COUNT
}

impl EntrySet {
    /// Its entries that need a capability, an extension or a particular version.
    #[inline]
    pub fn conditional(&self) -> Self {
        static CONDITIONAL: EntrySet = {
            let mut set = EntrySet([0; ENTRY_COUNT.div_ceil(64)]);
            let mut index = 0;
            while index < ENTRY_COUNT {
                let entry = &Entry::all()[index];
                let is_in_every_version =
                    matches!(entry.first_version(), Some(Version::V1_0)) && entry.last_version().is_none();
                if !is_in_every_version || !entry.capabilities().is_empty() {
                    set.0[index / 64] |= 1 << (index % 64);
                }
                index += 1;
            }
            set
        };
        Self(std::array::from_fn(|word| self.0[word] & CONDITIONAL.0[word]))
    }
}

impl CapabilitySet {
    /// Adds `capability` and every capability that it implies.
    pub fn declare(&mut self, capability: Capability) {
        if let Some(entry) = capability.entry().filter(|_| !self.contains(capability)) {
            self.insert(capability);
            entry.capabilities().iter().for_each(|&implied| self.declare(implied));
        }
    }
}

/// The index of each set bit of `words`, in ascending order.
#[inline]
fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    let (mut next, mut bits) = (0, 0u64);
    std::iter::from_fn(move || {
        while bits == 0 {
            bits = *words.get(next)?;
            next += 1;
        }
        let bit = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some((next - 1) * 64 + bit)
    })
}

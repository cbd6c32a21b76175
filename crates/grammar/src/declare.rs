//! The macros that the generated lists of names expand through.

macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident in $table:expr; $($(#[$about:meta])* $constant:ident = $value:literal,)*) => {
        $(#[$doc])*
        ///
        /// It works like the opcodes, enumerants and masks in the [example of the grammar](crate).
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        #[allow(non_upper_case_globals)]
        impl $name {
            $($(#[$about])* pub const $constant: Self = Self($value);)*

            /// The grammar's table of these values.
            #[inline]
            pub const fn table() -> Table {
                $table
            }

            /// What the grammar says about this value, if it knows it.
            #[inline]
            pub const fn entry(self) -> Option<&'static $crate::Entry> {
                Self::table().by_value(self.0)
            }

            /// The value with this name or alias, spelled as in assembly.
            #[inline]
            pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
                Self::table().by_name(name.as_ref()).map(|entry| Self(entry.value()))
            }
        }

        #[cfg(feature = "serde")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! value_enum {
    ($(#[$doc:meta])* $name:ident in $($rest:tt)*) => {
        open_enum! { $(#[$doc])* $name in $($rest)* }

        impl std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Self::table().write_value(self.0, f)
            }
        }
    };
}

macro_rules! bit_enum {
    ($(#[$doc:meta])* $name:ident in $($rest:tt)*) => {
        open_enum! { $(#[$doc])* $name in $($rest)* }

        impl $name {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The bits of both; `|` for constants.
            #[inline]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Self::table().write_mask(self.0, f)
            }
        }
    };
}

macro_rules! operand_kinds {
    ($($variant:ident = ($name:literal, $category:expr),)*) => {
        /// What an operand holds. A kind that an extended set declares starts with that set's name.
        ///
        /// See the [example of `Entry`](crate::Entry).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum OperandKind {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl OperandKind {
            /// The name in the grammar.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// How operands of this kind are encoded.
            #[inline]
            pub const fn category(self) -> Category {
                const CATEGORIES: &[Category] = &[$($category),*];
                CATEGORIES[self as usize]
            }
        }
    };
}

macro_rules! ext_sets {
    ($($variant:ident = $import:literal,)*) => {
        /// An extended instruction set.
        ///
        /// ```
        /// # use spirvkit_grammar::{ExtSet, Table, ext::glsl};
        /// let set = ExtSet::from_import_name(b"GLSL.std.450").unwrap();
        /// assert_eq!(Table::of_set(set).by_value(glsl::Op::Sqrt.0).unwrap().name(), "Sqrt");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ExtSet {
            $(#[doc = concat!("`", $import, "`")] $variant,)*
            /// A set under `NonSemantic.` that has no grammar. Its operands are all ids.
            OtherNonSemantic,
        }

        impl ExtSet {
            /// Every set that has a grammar.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that `OpExtInstImport` gives. Where it ends in a dot, a version or a further name follows.
            #[inline]
            pub const fn import_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $import,)*
                    Self::OtherNonSemantic => "NonSemantic.",
                }
            }
        }
    };
}

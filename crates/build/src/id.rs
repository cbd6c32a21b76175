//! Ids that say what they refer to, and cannot be zero.

use spirvkit_core::Id;
use std::fmt;
use std::num::NonZeroU32;

/// What an id refers to.
///
/// See the [example of `ResultId`](crate::ResultId).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    /// That of an [`AnyId`].
    Any,
    /// That of a [`TypeId`].
    Type,
    /// That of a [`ValueId`].
    Value,
    /// That of a [`LabelId`].
    Label,
    /// That of a [`FunctionId`].
    Function,
    /// That of a [`StringId`].
    String,
    /// That of a [`SetId`].
    Set,
}

/// Any of the id types.
///
/// ```
/// # use spirvkit_build::*;
/// # let mut b = Builder::new(Target::VULKAN_1_3);
/// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
/// let label: LabelId = b.reserve();
/// let any = AnyId::from(label);
/// assert_eq!(any.cast::<LabelId>(), label);
/// assert_eq!(LabelId::KIND, IdKind::Label);
/// ```
pub trait ResultId: Copy + Into<AnyId> {
    /// What it refers to.
    const KIND: IdKind;

    /// Takes the caller's word that `id` is of this kind.
    fn from_any(id: AnyId) -> Self;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident: $kind:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id with this number, unless that is zero.
            #[inline]
            pub const fn new(number: u32) -> Option<Self> {
                match NonZeroU32::new(number) {
                    Some(number) => Some(Self(number)),
                    None => None,
                }
            }

            /// Its number.
            #[inline]
            pub const fn get(self) -> u32 {
                self.0.get()
            }
        }

        impl ResultId for $name {
            const KIND: IdKind = IdKind::$kind;

            #[inline]
            fn from_any(id: AnyId) -> Self {
                Self(id.0)
            }
        }

        impl From<$name> for Id {
            #[inline]
            fn from(id: $name) -> Self {
                Self(id.get())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Id::from(*self).fmt(f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

ids! {
    /// An id of any kind, as a name, a decoration or debug information refers to. Every other id converts into it.
    ///
    /// See the [example of `ResultId`](crate::ResultId).
    AnyId: Any;
    /// The id of a type.
    ///
    /// See the [example of `Builder`](crate::Builder).
    TypeId: Type;
    /// The id of a constant, a variable, a parameter or a computed value.
    ///
    /// See the [example of `Builder`](crate::Builder).
    ValueId: Value;
    /// The id of a block.
    ///
    /// See the [example of `ResultId`](crate::ResultId).
    LabelId: Label;
    /// The id of a function.
    ///
    /// See the [example of `Builder`](crate::Builder).
    FunctionId: Function;
    /// The id of an `OpString`.
    ///
    /// ```
    /// # use spirvkit_build::*;
    /// # let mut b = Builder::new(Target::VULKAN_1_3);
    /// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    /// let file: StringId = b.string("blur.frag");
    /// b.source(SourceLanguage::GLSL, 450, Some(file), None);
    /// ```
    StringId: String;
    /// The id of an imported instruction set.
    ///
    /// ```
    /// # use spirvkit_build::*;
    /// # let mut b = Builder::new(Target::VULKAN_1_3);
    /// # b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    /// let glsl: SetId = b.import(ExtSet::Glsl);
    /// assert_eq!(b.import(ExtSet::Glsl), glsl);
    /// ```
    SetId: Set;
}

macro_rules! into_any {
    ($($name:ident),*) => {$(
        impl From<$name> for AnyId {
            #[inline]
            fn from(id: $name) -> Self {
                Self(id.0)
            }
        }
    )*};
}

into_any!(TypeId, ValueId, LabelId, FunctionId, StringId, SetId);

impl AnyId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);
    /// No module can define it, since the bound must be higher.
    pub(crate) const LAST: Self = Self(NonZeroU32::MAX);

    /// The same number as an id of another kind, on the caller's word.
    #[inline]
    pub fn cast<T: ResultId>(self) -> T {
        T::from_any(self)
    }

    /// The id `count` places later, stopping at [`Self::LAST`].
    #[inline]
    pub(crate) fn after(self, count: u32) -> Self {
        Self(self.0.saturating_add(count))
    }
}

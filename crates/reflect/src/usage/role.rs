//! Which values can lead to a global.

use spirvkit_core::grammar::{Op, StorageClass};
use spirvkit_core::{Contains, Module, Type};

/// How the values of a type can lead to a global.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// They cannot. That includes physical pointers, whose targets no descriptor describes.
    Plain,
    /// They point to shared memory that holds only plain values.
    Data,
    /// They are handles such as images, or composites that hold carriers, or pointers to shared memory that holds some.
    Holder,
    /// They point to where handles are kept: loading one does not read what it stands for.
    Descriptor,
    /// They point to a variable of the shader's own, in which carriers can be stored.
    Cell,
}

impl Role {
    #[inline]
    pub(super) fn of(module: &Module<'_>, ty: &Type) -> Self {
        const CARRIED: Contains = Contains::TEXTURE.or(Contains::OTHER_POINTER).or(Contains::OTHER);
        /// [`Role::of_pointers`] for the core storage classes. A branch on the storage class could not be predicted.
        static COMMON: [[Role; 2]; 16] = {
            let (mut roles, mut storage) = ([[Role::Plain; 2]; 16], 0);
            while storage < roles.len() {
                roles[storage] = Role::of_pointers(StorageClass(storage as u32));
                storage += 1;
            }
            roles
        };
        let holds_carriers = |ty: &Type| ty.contains(CARRIED) & (ty.op != Op::TypeVoid);
        let Some(storage) = ty.storage else { return if holds_carriers(ty) { Self::Holder } else { Self::Plain } };
        let roles = COMMON.get(storage.0 as usize).copied().unwrap_or_else(|| Self::of_pointers(storage));
        match ty.op {
            Op::TypePointer => roles[usize::from(holds_carriers(module.ty(ty.element)))],
            // An untyped variable of the shader's own may hold anything.
            _ => roles[usize::from(roles[0] == Self::Plain)],
        }
    }

    /// The roles of pointers into `storage`: first to a type that cannot hold carriers, and then to one that can.
    const fn of_pointers(storage: StorageClass) -> [Self; 2] {
        use StorageClass as S;
        match storage {
            S::Input | S::Output | S::PhysicalStorageBuffer => [Self::Plain; 2],
            S::Function | S::Private => [Self::Plain, Self::Cell],
            S::Workgroup => [Self::Data, Self::Cell],
            S::UniformConstant | S::TileAttachmentQCOM | S::TileImageEXT => [Self::Descriptor; 2],
            _ => [Self::Data, Self::Holder],
        }
    }
}

//! The room that types take where no decoration says: in workgroup memory, a payload or a transform feedback buffer.

use super::{Extent, Standard};
use crate::grammar::Op;
use crate::{Id, Module, Scalar, Type};

/// The extent of each type of a module when its parts get the lowest offsets that a standard allows. A Boolean counts
/// as a 32-bit integer.
///
/// ```
/// # use spirvkit_core::layout::{NaturalLayout, Standard};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// // struct Blur { vec2 step; float level; }
/// let blur = module.types().iter().find(|ty| module.name(ty.id) == Some(b"Blur")).unwrap();
/// let layout = NaturalLayout::new(&module, Standard::Std430, |ty| ty.count.into());
/// assert_eq!(layout.extent(blur.id).size, 16);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct NaturalLayout<'m> {
    module: &'m Module<'m>,
    by_type: Vec<Extent>,
}

impl<'m> NaturalLayout<'m> {
    /// Measures every type. `length_of` gives the length of an array or a long vector.
    pub fn new(module: &'m Module<'m>, standard: Standard, length_of: impl Fn(&Type) -> u64) -> Self {
        let mut layout = Self { module, by_type: Vec::with_capacity(module.types().len()) };
        for ty in module.types() {
            let scalar_bytes = if ty.scalar == Scalar::Bool { 4 } else { ty.width / 8 };
            let extent = match ty.op {
                Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector => standard.vector(scalar_bytes, ty.count),
                Op::TypeVectorIdEXT => standard.vector(scalar_bytes, length_of(ty).try_into().unwrap_or(u32::MAX)),
                Op::TypeMatrix => standard.array(layout.extent(ty.element), ty.count.into()),
                Op::TypeArray => standard.array(layout.extent(ty.element), length_of(ty)),
                Op::TypeRuntimeArray => standard.array(layout.extent(ty.element), 0),
                Op::TypeStruct => {
                    let mut members = standard.structure();
                    module.members(ty.id).for_each(|member| _ = members.place(layout.extent(member)));
                    members.extent()
                }
                _ if ty.is_pointer() => Extent::POINTER,
                _ => Extent::scalar(0),
            };
            layout.by_type.push(extent);
        }
        layout
    }

    /// The extent of the type `id`.
    pub fn extent(&self, id: Id) -> Extent {
        // Only a pointer can be held before it is declared.
        self.module.type_index(id).and_then(|index| self.by_type.get(index)).copied().unwrap_or(Extent::POINTER)
    }
}

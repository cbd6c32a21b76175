//! The locations and components that an entry point's inputs and outputs take.

use crate::grammar::{Decoration, ExecutionModel, Op, StorageClass};
use crate::{Id, Module, Type};
use std::cell::OnceCell;

/// The room that a type takes in an `Input` or `Output` interface.
///
/// See the [example of `Footprints`](crate::Footprints).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// How many locations it takes, at most `u32::MAX`, or zero if it cannot have any. An array whose length is not
    /// known before specialisation counts as one element.
    pub locations: u32,
    /// How many 32-bit components each scalar or vector in it takes; more than four spill into a second location.
    /// It is zero for matrices, structs and arrays of them, which take their locations whole.
    pub components: u32,
    /// The type without its array levels.
    pub innermost: Id,
}

/// The [`Footprint`] of each type of a module. Those of nested types are computed together, when first asked for.
///
/// ```
/// # use spirvkit_core::Footprints;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let vec4 = module.types().iter().find(|ty| ty.is_vector() && ty.count == 4).unwrap();
/// let footprint = Footprints::new(&module).of(vec4);
/// assert_eq!((footprint.locations, footprint.components), (1, 4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Footprints<'m> {
    module: &'m Module<'m>,
    /// The footprint of every type, by its position. Only structs and arrays of aggregates need it.
    nested: OnceCell<Vec<Footprint>>,
}

impl<'m> Footprints<'m> {
    /// Starts with nothing computed.
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, nested: OnceCell::new() }
    }

    /// The footprint of `ty`.
    #[inline]
    pub fn of(&self, ty: &Type) -> Footprint {
        let is_nested = |ty: &Type| ty.is_array() || ty.op == Op::TypeStruct;
        if ty.op == Op::TypeStruct || (ty.is_array() && is_nested(self.module.ty(ty.element))) {
            return self.known(self.nested.get_or_init(|| self.all()), ty.id);
        }
        self.compose(ty, |element| self.compose(self.module.ty(element), |_| Footprint::default()))
    }

    /// `ty` without its array levels.
    #[inline]
    pub fn innermost(&self, ty: &'m Type) -> &'m Type {
        let element = if ty.is_array() { self.module.ty(ty.element) } else { ty };
        if element.is_array() { self.module.ty(self.of(ty).innermost) } else { element }
    }

    fn known(&self, table: &[Footprint], id: Id) -> Footprint {
        self.module.type_index(id).and_then(|index| table.get(index)).copied().unwrap_or_default()
    }

    fn all(&self) -> Vec<Footprint> {
        let mut table = Vec::with_capacity(self.module.types().len());
        for ty in self.module.types() {
            table.push(self.compose(ty, |part| self.known(&table, part)));
        }
        table
    }

    /// The footprint of `ty`, where `part` gives that of an element or a member.
    fn compose(&self, ty: &Type, part: impl Fn(Id) -> Footprint) -> Footprint {
        let components = |ty: &Type| ty.count.saturating_mul(if ty.width == 64 { 2 } else { 1 });
        let locations = |ty: &Type| if ty.width == 64 && ty.count > 2 { 2u32 } else { 1 };
        let (locations, components) = match ty.op {
            Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeVectorIdEXT => (locations(ty), components(ty)),
            Op::TypeMatrix => (locations(self.module.ty(ty.element)).saturating_mul(ty.count), 0),
            Op::TypePointer if ty.storage == Some(StorageClass::PhysicalStorageBuffer) => (1, 2),
            Op::TypeStruct => (self.module.members(ty.id).map(|id| part(id).locations).fold(0, u32::saturating_add), 0),
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = part(ty.element);
                return Footprint { locations: element.locations.saturating_mul(ty.count.max(1)), ..element };
            }
            _ => (0, 0),
        };
        Footprint { locations, components, innermost: ty.id }
    }
}

impl Module<'_> {
    /// Whether the interface `variable` of a `model` entry point has an outer array level, with an element for each
    /// vertex or primitive, that takes no locations.
    pub fn is_per_vertex(&self, model: ExecutionModel, variable: Id) -> bool {
        let has = |decoration| self.decorations(variable).has(decoration);
        match (model, self.type_of(variable).storage) {
            (ExecutionModel::TessellationControl, Some(StorageClass::Input | StorageClass::Output))
            | (ExecutionModel::TessellationEvaluation, Some(StorageClass::Input)) => !has(Decoration::Patch),
            (ExecutionModel::Geometry, Some(StorageClass::Input)) => true,
            (ExecutionModel::Fragment, Some(StorageClass::Input)) => has(Decoration::PerVertexKHR),
            (ExecutionModel::MeshNV | ExecutionModel::MeshEXT, Some(StorageClass::Output)) => {
                !has(Decoration::PerTaskNV)
            }
            _ => false,
        }
    }

    /// The type that takes the locations of the interface `variable`: its pointee, less any per-vertex array level.
    pub fn interface_type(&self, model: ExecutionModel, variable: Id) -> &Type {
        let pointee = self.ty(self.type_of(variable).element);
        if pointee.is_array() && self.is_per_vertex(model, variable) { self.ty(pointee.element) } else { pointee }
    }
}

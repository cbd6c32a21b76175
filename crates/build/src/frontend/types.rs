//! Types, each described once. Their SPIR-V declarations are made on first use, one for each layout.

use super::{Checked, Frontend, Mistake, MistakeKind, Val};
use crate::{Instructions, Layout, Literal, Shorthands, StorageClass, TypeId};
use hashbrown::HashMap;
use spirvkit_core::Scalar;

/// How deep types may nest. Declaring and converting them recurses.
const MAX_DEPTH: u32 = 64;

/// A type of one [`Frontend`]. Equal handles are the same type, and only structs with the same parts can differ.
///
/// ```
/// # use spirvkit_build::{*, frontend::*};
/// # let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::None);
/// let float = f.scalar_type::<f32>();
/// let colour = f.vector_type(float, 3)?;
/// let light = f.struct_type("Light", &[("colour", colour), ("range", float)])?;
/// let lights = f.array_type(light, 4)?;
/// assert_eq!(f.type_name(lights), "array<Light, 4>");
/// assert_eq!(*f.kind(colour), TyKind::Vector { component: float, count: 3 });
/// # Ok::<(), Mistake>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

/// What a [`Ty`] is. See the [example there](Ty).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TyKind {
    /// The result of a function that has none.
    Void,
    /// A number or a Boolean.
    Scalar {
        /// Which of them it is.
        kind: Scalar,
        /// Its bits, or zero for a Boolean.
        width: u32,
    },
    /// A vector.
    Vector {
        /// The type of its components.
        component: Ty,
        /// How many it has.
        count: u32,
    },
    /// A matrix.
    Matrix {
        /// The type of its columns.
        column: Ty,
        /// How many it has.
        count: u32,
    },
    /// An array.
    Array {
        /// The type of its elements.
        element: Ty,
        /// How many it has, unless it is a run-time array.
        length: Option<u32>,
    },
    /// A struct.
    Struct {
        /// Its name.
        name: String,
        /// The name and the type of each member.
        members: Vec<(String, Ty)>,
    },
    /// A pointer.
    Pointer {
        /// Where it points.
        class: StorageClass,
        /// What it points to.
        pointee: Ty,
        /// How that is laid out, if it is in a buffer.
        layout: Option<Layout>,
        /// The declaration of the pointee. A buffer's block has one of its own.
        declaration: TypeId,
    },
    /// A type that the builder declared, such as an image or a sampler.
    Opaque {
        /// Its name.
        name: String,
        /// Its declaration.
        declaration: TypeId,
    },
}

#[derive(Clone, Debug)]
struct Entry {
    kind: TyKind,
    depth: u32,
    /// How many scalars it has, if it is made of nothing else and has a fixed size.
    scalars: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Types {
    entries: Vec<Entry>,
    /// Every type but the structs, by its description.
    interned: HashMap<TyKind, Ty>,
    declarations: HashMap<(Ty, Option<Layout>), TypeId>,
}

/// A scalar or a vector.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub component: Ty,
    pub kind: Scalar,
    pub width: u32,
    pub count: u32,
}

impl Types {
    pub(super) fn kind(&self, ty: Ty) -> &TyKind {
        self.entries.get(ty.0 as usize).map_or(&TyKind::Void, |entry| &entry.kind)
    }

    pub(super) fn scalars(&self, ty: Ty) -> Option<u64> {
        self.entries.get(ty.0 as usize)?.scalars
    }

    /// Whether it can be a constant, a phi or a local variable.
    pub(super) fn is_plain_data(&self, ty: Ty) -> bool {
        self.scalars(ty).is_some()
    }

    pub(super) fn intern(&mut self, kind: TyKind) -> Ty {
        if let Some(&known) = self.interned.get(&kind) {
            return known;
        }
        let depth_of = |ty: Ty| self.entries.get(ty.0 as usize).map_or(0, |entry| entry.depth);
        let repeated = |part: Ty, count: Option<u32>| {
            (depth_of(part), self.scalars(part).zip(count).map(|(each, count)| each.saturating_mul(count.into())))
        };
        let (inner_depth, scalars) = match kind {
            TyKind::Scalar { .. } => (0, Some(1)),
            TyKind::Vector { component: part, count } | TyKind::Matrix { column: part, count } => {
                repeated(part, Some(count))
            }
            TyKind::Array { element, length } => repeated(element, length),
            TyKind::Struct { ref members, .. } => (
                members.iter().map(|member| depth_of(member.1)).max().unwrap_or(0),
                members.iter().try_fold(0u64, |sum, member| Some(sum.saturating_add(self.scalars(member.1)?))),
            ),
            TyKind::Pointer { pointee, .. } => (depth_of(pointee), None),
            TyKind::Void | TyKind::Opaque { .. } => (0, None),
        };
        let ty = Ty(self.entries.len() as u32);
        if !matches!(kind, TyKind::Struct { .. }) {
            self.interned.insert(kind.clone(), ty);
        }
        self.entries.push(Entry { kind, depth: inner_depth + 1, scalars });
        ty
    }

    pub(super) fn numbers(&self, ty: Ty) -> Option<Numbers> {
        let (component, count) = match *self.kind(ty) {
            TyKind::Vector { component, count } => (component, count),
            _ => (ty, 1),
        };
        let TyKind::Scalar { kind, width } = *self.kind(component) else { return None };
        Some(Numbers { component, kind, width, count })
    }

    /// `component` itself, or a vector of it.
    pub(super) fn with_count(&mut self, component: Ty, count: u32) -> Ty {
        if count == 1 { component } else { self.intern(TyKind::Vector { component, count }) }
    }

    /// How many components, columns, elements or members it has, if that is fixed.
    pub(super) fn part_count(&self, ty: Ty) -> Option<u32> {
        match *self.kind(ty) {
            TyKind::Vector { count, .. } | TyKind::Matrix { count, .. } => Some(count),
            TyKind::Array { length, .. } => length,
            TyKind::Struct { ref members, .. } => Some(members.len() as u32),
            _ => None,
        }
    }
}

impl Frontend {
    /// The type of a function that returns nothing.
    pub fn void_type(&mut self) -> Ty {
        self.types.intern(TyKind::Void)
    }

    /// The Boolean type.
    pub fn bool_type(&mut self) -> Ty {
        self.types.intern(TyKind::Scalar { kind: Scalar::Bool, width: 0 })
    }

    /// The type that matches the Rust number type `L`.
    pub fn scalar_type<L: Literal>(&mut self) -> Ty {
        self.types.intern(TyKind::Scalar { kind: L::SCALAR, width: L::WIDTH })
    }

    /// The type of 16-bit floats.
    pub fn half_type(&mut self) -> Ty {
        self.types.intern(TyKind::Scalar { kind: Scalar::Float, width: 16 })
    }

    /// A vector of two to four scalars.
    #[track_caller]
    pub fn vector_type(&mut self, component: Ty, count: u32) -> Result<Ty, Mistake> {
        self.checked("vector_type", |f| {
            f.require(matches!(f.kind(component), TyKind::Scalar { .. }), "a scalar type", component)?;
            Ok(f.types.intern(TyKind::Vector { component, count: two_to_four(count)? }))
        })
    }

    /// A matrix of two to four columns, which are vectors of floats.
    #[track_caller]
    pub fn matrix_type(&mut self, column: Ty, count: u32) -> Result<Ty, Mistake> {
        self.checked("matrix_type", |f| {
            let is_column = f.types.numbers(column).is_some_and(|it| it.kind == Scalar::Float && it.count > 1);
            f.require(is_column, "a vector of floats", column)?;
            Ok(f.types.intern(TyKind::Matrix { column, count: two_to_four(count)? }))
        })
    }

    /// An array of at least one element.
    #[track_caller]
    pub fn array_type(&mut self, element: Ty, length: u32) -> Result<Ty, Mistake> {
        self.checked("array_type", |f| {
            f.require_part(element)?;
            match length {
                0 => Err(MistakeKind::Range("an array needs at least one element".into())),
                _ => Ok(f.types.intern(TyKind::Array { element, length: Some(length) })),
            }
        })
    }

    /// An array as long as its buffer, for the last member of one.
    #[track_caller]
    pub fn runtime_array_type(&mut self, element: Ty) -> Result<Ty, Mistake> {
        self.checked("runtime_array_type", |f| {
            f.require_part(element)?;
            Ok(f.types.intern(TyKind::Array { element, length: None }))
        })
    }

    /// A new struct. The one type serves for values, variables and buffers of any layout, and for the debugger.
    #[track_caller]
    pub fn struct_type(&mut self, name: &str, members: &[(&str, Ty)]) -> Result<Ty, Mistake> {
        self.checked("struct_type", |f| {
            members.iter().try_for_each(|&(_, member)| f.require_part(member))?;
            let members = members.iter().map(|&(name, ty)| (name.to_owned(), ty)).collect();
            let ty = f.types.intern(TyKind::Struct { name: name.to_owned(), members });
            f.debug.note_declaration(ty);
            Ok(ty)
        })
    }

    /// A pointer to memory without an explicit layout, as a parameter has.
    #[track_caller]
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Ty) -> Result<Ty, Mistake> {
        self.checked("pointer_type", |f| {
            f.require_part(pointee)?;
            Ok(f.pointer_in(class, pointee, None))
        })
    }

    /// A type that the [builder](Self::builder) declared, such as an image.
    pub fn opaque_type(&mut self, name: &str, declaration: TypeId) -> Ty {
        self.types.intern(TyKind::Opaque { name: name.to_owned(), declaration })
    }

    /// What a type is.
    pub fn kind(&self, ty: Ty) -> &TyKind {
        self.types.kind(ty)
    }

    /// The id of a type, for the builder's methods.
    pub fn type_id(&mut self, ty: Ty) -> TypeId {
        self.id_of(ty, None)
    }

    /// A type as messages show it, such as `vec3<f32>`.
    pub fn type_name(&self, ty: Ty) -> String {
        match *self.kind(ty) {
            TyKind::Void => "void".to_owned(),
            TyKind::Scalar { kind: Scalar::Float, width } => format!("f{width}"),
            TyKind::Scalar { kind: Scalar::Signed, width } => format!("i{width}"),
            TyKind::Scalar { kind: Scalar::Unsigned, width } => format!("u{width}"),
            TyKind::Scalar { .. } => "bool".to_owned(),
            TyKind::Vector { component, count } => format!("vec{count}<{}>", self.type_name(component)),
            TyKind::Matrix { column, count } => format!("mat{count}<{}>", self.type_name(column)),
            TyKind::Array { element, length: Some(length) } => format!("array<{}, {length}>", self.type_name(element)),
            TyKind::Array { element, length: None } => format!("array<{}>", self.type_name(element)),
            TyKind::Struct { ref name, .. } | TyKind::Opaque { ref name, .. } => name.clone(),
            TyKind::Pointer { class, pointee, .. } => format!("ptr<{class}, {}>", self.type_name(pointee)),
        }
    }

    pub(super) fn pointer_in(&mut self, class: StorageClass, pointee: Ty, layout: Option<Layout>) -> Ty {
        let declaration = self.id_of(pointee, layout);
        let layout = layout.filter(|_| self.is_aggregate(pointee));
        self.types.intern(TyKind::Pointer { class, pointee, layout, declaration })
    }

    pub(super) fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), TyKind::Array { .. } | TyKind::Struct { .. })
    }

    /// The declaration of `ty` with the strides and offsets of `layout`.
    pub(super) fn id_of(&mut self, ty: Ty, layout: Option<Layout>) -> TypeId {
        let layout = layout.filter(|_| self.is_aggregate(ty));
        if let Some(&id) = self.types.declarations.get(&(ty, layout)) {
            return id;
        }
        let id = self.declare_type(ty, layout);
        self.types.declarations.insert((ty, layout), id);
        id
    }

    /// Declares `ty`. A struct is new each time.
    pub(super) fn declare_type(&mut self, ty: Ty, layout: Option<Layout>) -> TypeId {
        match self.kind(ty).clone() {
            TyKind::Void => self.b.type_void(),
            TyKind::Scalar { kind: Scalar::Bool, .. } => self.b.type_bool(),
            TyKind::Scalar { kind: Scalar::Float, width } => self.b.type_float(width, None),
            TyKind::Scalar { kind, width } => self.b.type_int(width, (kind == Scalar::Signed).into()),
            TyKind::Vector { component, count } => {
                let component = self.id_of(component, None);
                self.b.type_vector(component, count)
            }
            TyKind::Matrix { column, count } => {
                let column = self.id_of(column, None);
                self.b.type_matrix(column, count)
            }
            TyKind::Array { element, length } => match (self.id_of(element, layout), length, layout) {
                (element, Some(length), Some(layout)) => self.b.array_in(layout, element, length),
                (element, None, Some(layout)) => self.b.runtime_array_in(layout, element),
                (element, None, None) => self.b.type_runtime_array(element),
                (element, Some(length), None) => {
                    let length = self.b.constant_of(length);
                    self.b.type_array(element, length)
                }
            },
            TyKind::Struct { name, members } => {
                let ids: Vec<TypeId> = members.iter().map(|member| self.id_of(member.1, layout)).collect();
                let id = match layout {
                    Some(layout) => self.b.struct_in(layout, ids),
                    None => self.b.type_struct(ids),
                };
                self.name_struct(id, &name, &members);
                id
            }
            TyKind::Pointer { class, declaration, .. } => self.b.type_pointer(class, declaration),
            TyKind::Opaque { declaration, .. } => declaration,
        }
    }

    /// The type of the component, column, element or member at `index`.
    pub(super) fn part_type(&self, whole: Ty, index: u32) -> Checked<Ty> {
        if let Some(count) = self.types.part_count(whole).filter(|&count| index >= count) {
            let whole = self.type_name(whole);
            return Err(MistakeKind::Range(format!("{whole} has {count} parts, so there is none at {index}")));
        }
        match *self.kind(whole) {
            TyKind::Vector { component: part, .. }
            | TyKind::Matrix { column: part, .. }
            | TyKind::Array { element: part, .. } => Ok(part),
            TyKind::Struct { ref members, .. } => Ok(members[index as usize].1),
            _ => Err(self.mismatch("a vector, a matrix, an array or a struct", whole)),
        }
    }

    fn require_part(&self, ty: Ty) -> Checked<()> {
        self.require(!matches!(self.kind(ty), TyKind::Void | TyKind::Pointer { .. }), "a type of data", ty)?;
        match self.types.entries.get(ty.0 as usize) {
            Some(entry) if entry.depth >= MAX_DEPTH => {
                Err(MistakeKind::Range(format!("types nest more than {MAX_DEPTH} deep")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn mismatch(&self, expected: &str, found: Ty) -> MistakeKind {
        MistakeKind::Mismatch { expected: expected.to_owned(), found: self.type_name(found) }
    }

    pub(super) fn require(&self, holds: bool, expected: &str, found: Ty) -> Checked<()> {
        if holds { Ok(()) } else { Err(self.mismatch(expected, found)) }
    }

    pub(super) fn require_type(&self, value: Val, expected: Ty) -> Checked<()> {
        if value.ty == expected { Ok(()) } else { Err(self.mismatch(&self.type_name(expected), value.ty)) }
    }

    /// The shape of a scalar or vector whose kind is among `kinds`, which `expected` puts in words.
    pub(super) fn require_numbers(&self, ty: Ty, kinds: &[Scalar], expected: &str) -> Checked<Numbers> {
        self.types.numbers(ty).filter(|it| kinds.contains(&it.kind)).ok_or_else(|| self.mismatch(expected, ty))
    }

    /// The shape of a scalar integer.
    pub(super) fn require_integer(&self, ty: Ty) -> Checked<Numbers> {
        let numbers = self.types.numbers(ty).filter(|it| it.count == 1 && INTEGERS.contains(&it.kind));
        numbers.ok_or_else(|| self.mismatch("an integer", ty))
    }
}

pub(super) const INTEGERS: [Scalar; 2] = [Scalar::Signed, Scalar::Unsigned];

pub(super) fn two_to_four(count: u32) -> Checked<u32> {
    if (2..=4).contains(&count) {
        Ok(count)
    } else {
        Err(MistakeKind::Range(format!("the count is {count}, not 2, 3 or 4")))
    }
}

/// Fails unless there are as many operands as `expected`.
pub(super) fn require_count(found: usize, expected: usize) -> Checked<()> {
    let plural = if expected == 1 { "" } else { "s" };
    if found == expected {
        return Ok(());
    }
    Err(MistakeKind::Mismatch { expected: format!("{expected} value{plural}"), found: found.to_string() })
}

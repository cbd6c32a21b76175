//! Compares types of different modules.
//!
//! Each type is hash-consed: it gets a number that depends only on its structure, so that two types are equivalent
//! exactly when their numbers are equal. Names play no part, and a pointer is not followed.

use super::Stage;
use crate::{Length, Member, Reflection, ScalarType, TypeInfo, TypeKind};
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, Quoted};
use std::collections::HashMap;

/// The number of a type's structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape(usize);

/// Whether offsets, strides and majorness tell types apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layouts {
    Ignored,
    Compared,
}

#[derive(PartialEq, Eq, Hash)]
enum Structure {
    Scalar(ScalarType),
    Vector {
        scalar: ScalarType,
        count: u32,
    },
    Matrix {
        scalar: ScalarType,
        columns: u32,
        rows: u32,
    },
    Array {
        element: Shape,
        length: Length,
        stride: Option<u32>,
    },
    Struct(Vec<(Shape, Placement)>),
    /// A pointer, or a type that cannot pass between stages.
    Opaque,
}

/// How a member lies in its struct.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Placement {
    offset: Option<u32>,
    matrix_stride: Option<u32>,
    major: Option<Major>,
}

impl Placement {
    fn of(member: &Member<'_>) -> Self {
        Self { offset: member.offset, matrix_stride: member.matrix_stride, major: member.major }
    }
}

/// The shapes of the types of the modules that have been asked about.
pub(super) struct Shapes {
    layouts: Layouts,
    numbers: HashMap<Structure, Shape>,
    /// By the address of a reflection, and then by the position of a type in it.
    modules: HashMap<usize, Vec<Shape>>,
}

impl Shapes {
    const OPAQUE: Shape = Shape(0);

    pub(super) fn new(layouts: Layouts) -> Self {
        Self { layouts, numbers: HashMap::from([(Structure::Opaque, Self::OPAQUE)]), modules: HashMap::new() }
    }

    /// The shape of the type `ty` in the module of `stage`.
    pub(super) fn of(&mut self, stage: Stage<'_, '_>, ty: Id) -> Shape {
        let Self { layouts, numbers, modules } = self;
        let reflection = stage.reflection;
        let shapes = modules.entry(stage.module_key()).or_insert_with(|| {
            let mut shapes = Vec::with_capacity(reflection.types().len());
            for ty in reflection.types() {
                let structure = structure(ty, *layouts, |part| known(reflection, &shapes, part));
                let next = Shape(numbers.len());
                shapes.push(*numbers.entry(structure).or_insert(next));
            }
            shapes
        });
        known(reflection, shapes, ty)
    }
}

/// The shape of `ty` among those computed so far. Only a pointer can be held before it is declared.
fn known(reflection: &Reflection<'_>, shapes: &[Shape], ty: Id) -> Shape {
    reflection.module().type_index(ty).and_then(|index| shapes.get(index)).copied().unwrap_or(Shapes::OPAQUE)
}

fn structure(ty: &TypeInfo<'_>, layouts: Layouts, shape: impl Fn(Id) -> Shape) -> Structure {
    let has_layout = layouts == Layouts::Compared;
    match ty.kind {
        TypeKind::Scalar(scalar) => Structure::Scalar(scalar),
        TypeKind::Vector { scalar, count } => Structure::Vector { scalar, count },
        TypeKind::Matrix { scalar, columns, rows } => Structure::Matrix { scalar, columns, rows },
        TypeKind::Array { element, length, stride } => {
            Structure::Array { element: shape(element), length, stride: stride.filter(|_| has_layout) }
        }
        TypeKind::Struct(ref members) => {
            let placement = |member| if has_layout { Placement::of(member) } else { Placement::default() };
            Structure::Struct(members.iter().map(|member| (shape(member.ty), placement(member))).collect())
        }
        _ => Structure::Opaque,
    }
}

/// A type in a message. It has no id, since an id means nothing in the other module.
pub(super) fn describe(stage: Stage<'_, '_>, ty: Id) -> String {
    let reflection = stage.reflection;
    let innermost = reflection.ty(reflection.ty(ty).innermost);
    let noun = match innermost.kind {
        TypeKind::Scalar(_) | TypeKind::Vector { .. } | TypeKind::Matrix { .. } => {
            return format!("`{}`", reflection.type_name(ty));
        }
        TypeKind::Struct(_) if innermost.name.is_empty() => "an unnamed struct".to_owned(),
        TypeKind::Struct(_) => format!("the struct {}", Quoted(innermost.name.as_bytes())),
        TypeKind::Pointer { .. } => "a pointer".to_owned(),
        _ => "an opaque type".to_owned(),
    };
    if innermost.id == ty { noun } else { format!("an array of {noun}") }
}

/// `second`, worded so that it cannot be taken for `first`, which is another type.
pub(super) fn contrasted(first: &str, second: String) -> String {
    if first == second { format!("{second}, declared differently") } else { second }
}

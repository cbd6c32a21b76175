//! The few types that one program uses, so that values of the same type meet often.

use super::{Feature, Generator};
use spirvkit::Scalar;
use spirvkit::build::*;
use std::collections::HashMap;

/// The most scalars in an array or a struct.
const MAX_SCALARS: u32 = 20;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number {
    pub kind: Scalar,
    pub width: u32,
}

impl Number {
    pub(super) const BOOL: Self = Self { kind: Scalar::Bool, width: 1 };
    pub(super) const UINT: Self = Self { kind: Scalar::Unsigned, width: 32 };
    pub(super) const INT: Self = Self { kind: Scalar::Signed, width: 32 };
    pub(super) const FLOAT: Self = Self { kind: Scalar::Float, width: 32 };

    pub(super) fn is_integer(self) -> bool {
        matches!(self.kind, Scalar::Signed | Scalar::Unsigned)
    }

    pub(super) fn is_float(self) -> bool {
        self.kind == Scalar::Float
    }

    pub(super) fn times(self, count: u32) -> Ty {
        Ty::Numbers(self, count)
    }
}

/// A type, apart from any layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ty {
    /// A scalar, or a vector of this many.
    Numbers(Number, u32),
    /// A matrix of 32-bit floats.
    Matrix { columns: u32, rows: u32 },
    /// An array or a struct, by its position in `Types::aggregates`.
    Aggregate(usize),
}

impl Ty {
    pub(super) const BOOL: Self = Self::Numbers(Number::BOOL, 1);
    pub(super) const UINT: Self = Self::Numbers(Number::UINT, 1);
    pub(super) const INT: Self = Self::Numbers(Number::INT, 1);
    pub(super) const FLOAT: Self = Self::Numbers(Number::FLOAT, 1);
}

struct Aggregate {
    parts: Vec<Ty>,
    is_struct: bool,
}

#[derive(Default)]
pub(super) struct Types {
    /// The scalar types in use, apart from the Boolean.
    pub numbers: Vec<Number>,
    /// The types of variables, parameters and results.
    pub palette: Vec<Ty>,
    aggregates: Vec<Aggregate>,
    ids: HashMap<(Ty, Option<Layout>), TypeId>,
}

impl Types {
    /// The components, columns, elements or members of a type.
    pub(super) fn parts(&self, ty: Ty) -> Vec<Ty> {
        match ty {
            Ty::Numbers(_, 1) => Vec::new(),
            Ty::Numbers(number, count) => vec![number.times(1); count as usize],
            Ty::Matrix { columns, rows } => vec![Number::FLOAT.times(rows); columns as usize],
            Ty::Aggregate(index) => self.aggregates[index].parts.clone(),
        }
    }

    pub(super) fn is_struct(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Aggregate(index) if self.aggregates[index].is_struct)
    }

    /// Whether `whole` is `part`, or has one at any depth.
    pub(super) fn contains(&self, whole: Ty, part: Ty) -> bool {
        whole == part
            || match whole {
                Ty::Numbers(number, _) => part == number.times(1),
                Ty::Matrix { rows, .. } => self.contains(Number::FLOAT.times(rows), part),
                Ty::Aggregate(index) => self.aggregates[index].parts.iter().any(|&inner| self.contains(inner, part)),
            }
    }

    pub(super) fn scalars(&self, ty: Ty) -> u32 {
        self.parts(ty).into_iter().map(|part| self.scalars(part)).sum::<u32>().max(1)
    }

    /// Whether a buffer can hold it with no further capability.
    pub(super) fn suits_buffer(&self, ty: Ty) -> bool {
        match ty {
            Ty::Numbers(number, _) => number.width >= 32,
            _ => self.parts(ty).into_iter().all(|part| self.suits_buffer(part)),
        }
    }

    pub(super) fn array(&mut self, element: Ty, length: u32) -> Ty {
        let parts = vec![element; length as usize];
        let known = self.aggregates.iter().position(|it| !it.is_struct && it.parts == parts);
        Ty::Aggregate(known.unwrap_or_else(|| {
            self.aggregates.push(Aggregate { parts, is_struct: false });
            self.aggregates.len() - 1
        }))
    }

    pub(super) fn structure(&mut self, parts: Vec<Ty>) -> Ty {
        self.aggregates.push(Aggregate { parts, is_struct: true });
        Ty::Aggregate(self.aggregates.len() - 1)
    }
}

impl Generator {
    pub(super) fn declare_types(&mut self) {
        let mut numbers = vec![Number::UINT, Number::INT];
        if self.has(Feature::Floats) {
            numbers.extend([Number::FLOAT; 2]);
        }
        for _ in 0..if self.has(Feature::OtherWidths) { 2 } else { 0 } {
            let kind = self.pick(&numbers).kind;
            let width = if kind == Scalar::Float { self.pick(&[16, 64]) } else { self.pick(&[8, 16, 64]) };
            numbers.push(Number { kind, width });
        }
        let mut palette: Vec<Ty> = numbers.iter().map(|number| number.times(1)).chain([Ty::BOOL]).collect();
        for _ in 0..3 {
            palette.push(self.pick(&numbers).times(self.rng.u32(2..=4)));
        }
        if self.has(Feature::Floats) && self.chance(50) {
            let (columns, rows) = (self.rng.u32(2..=4), self.rng.u32(2..=4));
            palette.extend([Ty::Matrix { columns, rows }, Number::FLOAT.times(rows)]);
        }
        for _ in 0..if self.has(Feature::Aggregates) { 5 } else { 0 } {
            let count = self.rng.u32(1..=4);
            let ty = if self.chance(50) {
                let element = self.pick(&palette);
                self.types.array(element, count + 1)
            } else {
                let members = (0..count).map(|_| self.pick(&palette)).collect();
                self.types.structure(members)
            };
            if self.types.scalars(ty) <= MAX_SCALARS {
                palette.push(ty);
            }
        }
        self.types.numbers = numbers;
        self.types.palette = palette;
    }

    pub(super) fn any_type(&mut self) -> Ty {
        self.types.palette[self.rng.usize(..self.types.palette.len())]
    }

    /// One of the program's scalar types that passes `test`, or else `u32`.
    pub(super) fn any_number(&mut self, test: impl Fn(Number) -> bool) -> Number {
        let suitable: Vec<Number> = self.types.numbers.iter().copied().filter(|&number| test(number)).collect();
        self.rng.choice(suitable).unwrap_or(Number::UINT)
    }

    /// The id of a type that has no explicit layout.
    pub(super) fn id(&mut self, ty: Ty) -> TypeId {
        self.id_in(ty, None)
    }

    pub(super) fn id_in(&mut self, ty: Ty, layout: Option<Layout>) -> TypeId {
        let layout = layout.filter(|_| matches!(ty, Ty::Aggregate(_)));
        if let Some(&id) = self.types.ids.get(&(ty, layout)) {
            return id;
        }
        let parts: Vec<TypeId> = self.types.parts(ty).into_iter().map(|part| self.id_in(part, layout)).collect();
        let count = parts.len() as u32;
        let id = match (ty, layout) {
            (Ty::Numbers(Number::BOOL, 1), _) => self.b.type_bool(),
            (Ty::Numbers(number, 1), _) if number.is_float() => self.b.type_float(number.width, None),
            (Ty::Numbers(number, 1), _) => self.b.type_int(number.width, (number.kind == Scalar::Signed).into()),
            (Ty::Numbers(..), _) => self.b.type_vector(parts[0], count),
            (Ty::Matrix { .. }, _) => self.b.type_matrix(parts[0], count),
            (_, Some(layout)) if self.types.is_struct(ty) => self.b.struct_in(layout, parts),
            (_, Some(layout)) => self.b.array_in(layout, parts[0], count),
            (_, None) if self.types.is_struct(ty) => self.b.type_struct(parts),
            (_, None) => {
                let length = self.b.constant_of(count);
                self.b.type_array(parts[0], length)
            }
        };
        self.types.ids.insert((ty, layout), id);
        id
    }
}

//! Puts vectors, matrices, arrays and structs together, and takes them apart.

use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::build::*;

/// The component of a shuffle that has no source.
const NO_COMPONENT: u32 = u32::MAX;

impl Generator {
    pub(super) fn composite(&mut self, ty: Ty, depth: u32) -> ValueId {
        match (ty, self.rng.u8(..12)) {
            (_, 0..3) => self.insertion(ty, depth),
            (_, 3) => self.insertions_of_every_part(ty, depth),
            (_, 4 | 5) => self.reassembly(ty, depth),
            (Ty::Numbers(number, count), 6..9) => self.shuffle(number, count, depth),
            (Ty::Numbers(number, count), 9) => self.concatenation(number, count, depth),
            (Ty::Matrix { columns, rows }, 6..10) => self.matrix(columns, rows, depth),
            _ => self.construct(ty, depth),
        }
    }

    pub(super) fn construct(&mut self, ty: Ty, depth: u32) -> ValueId {
        let types = self.types.parts(ty);
        let depth = if types.len() > 2 { depth / 2 } else { depth };
        let parts: Vec<ValueId> = if !self.types.is_struct(ty) && self.chance(25) {
            vec![self.value(types[0], depth); types.len()]
        } else {
            types.into_iter().map(|part| self.value(part, depth)).collect()
        };
        let id = self.id(ty);
        self.b.composite_construct(id, parts)
    }

    /// The indices that lead from `whole` to any part of the type `wanted`.
    fn path_to(&mut self, mut whole: Ty, wanted: Ty) -> Vec<u32> {
        let mut path = Vec::new();
        while whole != wanted {
            let (position, part) = self.part_containing(whole, wanted);
            path.push(position);
            whole = part;
        }
        path
    }

    /// Extracts a `ty` from a new composite.
    pub(super) fn part_of_composite(&mut self, ty: Ty, depth: u32) -> Option<ValueId> {
        let mut wholes = self.types.palette.clone();
        if let Ty::Numbers(number, 1) = ty {
            wholes.push(number.times(self.rng.u32(2..=4)));
        }
        wholes.retain(|&whole| whole != ty && self.types.contains(whole, ty));
        let whole = self.rng.choice(wholes)?;
        let (id, mut value) = (self.id(ty), self.value(whole, depth + 1));
        if let (Ty::Numbers(_, count), true) = (whole, self.chance(25)) {
            let index = self.index_below(count);
            return Some(self.b.vector_extract_dynamic(id, value, index));
        }
        let mut path = self.path_to(whole, ty);
        if path.len() > 1 && self.chance(50) {
            let first = path.remove(0);
            let part = self.id(self.types.parts(whole)[first as usize]);
            value = self.b.composite_extract(part, value, [first]);
        }
        Some(self.b.composite_extract(id, value, path))
    }

    /// A few insertions, whose paths may overlap.
    fn insertion(&mut self, ty: Ty, depth: u32) -> ValueId {
        let (id, mut whole) = (self.id(ty), self.value(ty, depth));
        for _ in 0..self.rng.u8(1..=3) {
            let child = self.pick(&self.types.parts(ty));
            let part = self.any_part(child);
            let value = self.value(part, depth / 2);
            whole = match ty {
                Ty::Numbers(_, count) if self.chance(20) => {
                    let index = self.index_below(count);
                    self.b.vector_insert_dynamic(id, whole, value, index)
                }
                _ => {
                    let path = self.path_to(ty, part);
                    self.b.composite_insert(id, value, whole, path)
                }
            };
            self.remember(whole, ty);
        }
        whole
    }

    /// Fills a composite part by part, as compilers that come from LLVM do.
    fn insertions_of_every_part(&mut self, ty: Ty, depth: u32) -> ValueId {
        let id = self.id(ty);
        let mut whole = if self.has(Feature::Undefined) { self.undefined(ty) } else { self.b.constant_null(id) };
        let mut parts: Vec<(u32, Ty)> = (0..).zip(self.types.parts(ty)).collect();
        self.rng.shuffle(&mut parts);
        for (position, part) in parts {
            let value = self.value(part, depth / 2);
            whole = self.b.composite_insert(id, value, whole, [position]);
        }
        whole
    }

    /// Takes composites apart and makes one of the pieces. It is often a copy, or a copy in all but one part.
    fn reassembly(&mut self, ty: Ty, depth: u32) -> ValueId {
        let (types, changes) = (self.types.parts(ty), self.pick(&[0, 25, 60]));
        // A vector may also be the start of a longer one.
        let source_type = match ty {
            Ty::Numbers(number, count) => number.times(self.rng.u32(count..=4)),
            _ => ty,
        };
        let sources = self.operands(source_type, depth);
        let mut parts = Vec::new();
        for (position, &part) in (0..).zip(&types) {
            let source = sources[usize::from(self.chance(changes / 2))];
            let position = if self.chance(changes) { self.part_of_type(source_type, part) } else { position };
            let part_id = self.id(part);
            parts.push(if self.chance(changes / 3) {
                self.leaf(part)
            } else {
                self.b.composite_extract(part_id, source, [position])
            });
        }
        let id = self.id(ty);
        self.b.composite_construct(id, parts)
    }

    fn part_of_type(&mut self, whole: Ty, wanted: Ty) -> u32 {
        let positions: Vec<u32> =
            (0..).zip(self.types.parts(whole)).filter(|it| it.1 == wanted).map(|it| it.0).collect();
        self.pick(&positions)
    }

    fn shuffle(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let lengths = [(); 2].map(|()| if self.chance(50) { count } else { self.rng.u32(2..=4) });
        let first = self.value(number.times(lengths[0]), depth + 1);
        let (second, total) = match self.rng.u8(..5) {
            0 | 1 => (first, 2 * lengths[0]),
            2 if self.has(Feature::Undefined) => (self.undefined(number.times(lengths[1])), lengths[0]),
            _ => (self.value(number.times(lengths[1]), depth), lengths[0] + lengths[1]),
        };
        let is_in_order = self.chance(25);
        let mut components: Vec<u32> =
            (0..count).map(|it| if is_in_order { it % total } else { self.rng.u32(..total) }).collect();
        let id = self.id(number.times(count));
        if !self.has(Feature::Undefined) || self.chance(80) {
            return self.b.vector_shuffle(id, first, second, components);
        }
        let hole = self.rng.u32(..count);
        components[hole as usize] = NO_COMPONENT;
        let (shuffled, filling) = (self.b.vector_shuffle(id, first, second, components), self.leaf(number.times(1)));
        self.b.composite_insert(id, filling, shuffled, [hole])
    }

    /// A vector from scalars and shorter vectors, so that its operands are not its components.
    fn concatenation(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (mut parts, mut left) = (Vec::new(), count);
        while left > 0 {
            let length = self.rng.u32(1..=left.min(count - 1));
            parts.push(self.value(number.times(length), depth));
            left -= length;
        }
        let id = self.id(number.times(count));
        self.b.composite_construct(id, parts)
    }

    fn matrix(&mut self, columns: u32, rows: u32, depth: u32) -> ValueId {
        let ty = Ty::Matrix { columns, rows };
        let id = self.id(ty);
        match self.rng.u8(..4) {
            0 => self.unary(Builder::transpose, ty, Ty::Matrix { columns: rows, rows: columns }, depth),
            1 => {
                let [column, row] = [rows, columns].map(|count| self.value(Number::FLOAT.times(count), depth));
                self.b.outer_product(id, column, row)
            }
            2 if self.has(Feature::InexactFloats) => {
                let (left, right) = (self.value(ty, depth), self.value(Ty::Matrix { columns, rows: columns }, depth));
                self.b.matrix_times_matrix(id, left, right)
            }
            _ => {
                let (matrix, scalar) = (self.value(ty, depth), self.value(Ty::FLOAT, depth));
                self.b.matrix_times_scalar(id, matrix, scalar)
            }
        }
    }
}

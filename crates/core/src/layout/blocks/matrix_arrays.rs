//! Arrays of arrays of matrices. Their layout depends on the member that holds them, so each is summed up once in
//! terms of its matrix, and a member then takes one step however many dimensions there are.

use super::measure::{Layouts, holds_matrices};
use crate::layout::Distance;
use crate::{Id, Type};

/// What all the dimensions of an array add to its matrix, and demand of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Dimensions {
    pub matrix: Id,
    /// How far the array reaches without its last matrix.
    before_last: u64,
    /// Whether every length is known, so that there is a last matrix.
    is_sized: bool,
    /// Whether every stride is known, so that the matrix is held to its own rules.
    pub is_strided: bool,
    /// Whether a stride is wrong for any matrix.
    is_broken: bool,
    /// The greatest common divisor of the strides.
    common_stride: u32,
    /// The size of the largest matrix for which the strides leave room.
    room: u32,
}

impl Dimensions {
    /// Those of each array of matrices, by type index.
    pub(super) fn of_all(layouts: &Layouts) -> Vec<Self> {
        let (module, mut table) = (layouts.module, Vec::new());
        for ty in module.types() {
            let bare = Self { matrix: ty.id, is_sized: true, is_strided: true, room: u32::MAX, ..Self::default() };
            let element = module.type_index(ty.element).filter(|_| ty.is_array() && holds_matrices(ty));
            table.push(
                element.and_then(|index| table.get(index)).map_or(bare, |inner: &Self| inner.within(layouts, ty)),
            );
        }
        table
    }

    /// Those of `array`, whose element has these.
    fn within(mut self, layouts: &Layouts, array: &Type) -> Self {
        let declared = layouts.module.array_stride(array.id);
        let stride = layouts.bytes(declared);
        if let Some(stride) = stride {
            let room = stride.checked_sub(self.before_last as u32);
            self.is_broken |= stride == 0 || room.is_none();
            self.room = self.room.min(room.filter(|_| self.is_sized).unwrap_or(u32::MAX));
            self.common_stride = greatest_common_divisor(self.common_stride, stride);
        } else {
            // What lies inside an array of unknown stride is not judged.
            (self.is_strided, self.common_stride, self.room) = (false, 0, u32::MAX);
            self.is_broken = declared == Distance::Missing;
        }
        let Some(length) = layouts.length(array) else { return Self { before_last: 0, is_sized: false, ..self } };
        let skipped = u64::from(length.wrapping_sub(1)) * u64::from(stride.unwrap_or(0));
        Self { before_last: self.before_last.wrapping_add(skipped), ..self }
    }

    /// Where the array's data ends, if each matrix takes `matrix_size` bytes.
    pub(super) fn size(self, matrix_size: u64) -> u64 {
        self.before_last.wrapping_add(if self.is_sized { matrix_size } else { 0 })
    }

    /// Whether the strides suit a matrix of `size` bytes in an array that has this `alignment`.
    pub(super) fn suit(self, size: u64, alignment: u32) -> bool {
        !self.is_broken && self.common_stride.is_multiple_of(alignment) && size as u32 <= self.room
    }
}

fn greatest_common_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

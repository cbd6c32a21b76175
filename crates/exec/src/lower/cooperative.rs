//! Cooperative matrices of subgroup scope.
//!
//! Each invocation has its share of the elements as the components of a value, laid out as
//! [`MultiplyAdd`] describes. So arithmetic and conversions need nothing of their own, and a load or a store is a plain
//! one for each component.

use super::layout::Layout;
use super::numbers::{FLOAT, LONG, WORD, word_count};
use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering, Number};
use crate::code::{Effect, Exit, Kind, Label, Source, Value};
use crate::machine::Input;
use crate::operations::{Elements, Function, MultiplyAdd, RequireWholeSubgroups};
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op, Scope, word};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Id, Inst};

/// The most rows or columns.
const MAX_EXTENT: u64 = 1024;

/// The size of a cooperative matrix.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    rows: u32,
    columns: u32,
}

impl Extent {
    /// The extent of the type `id`, if that is a cooperative matrix that the executor supports.
    pub(super) fn of(constants: &Specialization<'_>, id: Id) -> Option<Self> {
        use word::TypeCooperativeMatrixKHR::{COLUMNS, ROWS, SCOPE};
        let ty = constants.module().definition(id).filter(|ty| ty.op() == Op::TypeCooperativeMatrixKHR)?;
        let [scope, rows, columns] = [SCOPE, ROWS, COLUMNS].map(|word| constants.size(ty.id(word)));
        let fit = |extent: Option<u64>| extent.filter(|it| (1..=MAX_EXTENT).contains(it)).map(|it| it as u32);
        (scope? == u64::from(Scope::Subgroup.0)).then_some(Self { rows: fit(rows)?, columns: fit(columns)? })
    }

    fn elements(self) -> u32 {
        self.rows * self.columns
    }

    /// How many components each invocation has.
    pub(super) fn length(self, subgroup_size: u32) -> u32 {
        self.elements().div_ceil(subgroup_size)
    }
}

/// Where a load or a store finds the elements of a matrix.
struct Placement {
    start: Pointer,
    extent: Extent,
    is_row_major: bool,
    /// The bytes from one row or column to the next, as the shader counts them.
    stride: Number,
    /// The bytes of an element, and of each of the pieces in which it is accessed.
    element_bytes: u32,
    piece_bytes: u32,
    /// The bytes of the array's scalars, if each of them takes a whole word all the same.
    padded_scalar: Option<u32>,
}

impl<'m> Lowering<'m> {
    pub(super) fn cooperative(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        match inst.op() {
            Op::CooperativeMatrixLengthKHR => {
                let length =
                    self.extent(inst.id(word::CooperativeMatrixLengthKHR::TYPE))?.length(self.options.subgroup_size);
                let length = self.integer(WORD, length.into());
                self.define_numbers([length])?;
            }
            Op::CooperativeMatrixLoadKHR => self.load_matrix(inst)?,
            Op::CooperativeMatrixStoreKHR => self.store_matrix(inst)?,
            Op::CooperativeMatrixMulAddKHR => self.multiply_matrices(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn extent(&self, ty: Id) -> Lowered<Extent> {
        self.any_words_of_type(ty)?;
        Extent::of(self.constants, ty).map_or_else(|| self.unsupported_type(ty), Ok)
    }

    fn require_whole_subgroups(&mut self) {
        self.needs.uses_subgroups = true;
        if self.options.checked {
            self.operation(RequireWholeSubgroups, Effect::Acts, &[], 0);
        }
    }

    /// The placement of a matrix of the type `ty` at `pointer`. The layout is at `position`, and the stride and the
    /// memory operands follow it.
    fn placement(&mut self, ty: Id, pointer: Id, position: usize) -> Lowered<Placement> {
        self.require_whole_subgroups();
        let (start, _) = self.pointer_with_operands(pointer, position + 2)?;
        let layout = self.constants.bits(self.inst.id(position)).map(|bits| CooperativeMatrixLayout(bits as u32));
        let Some(layout @ (CooperativeMatrixLayout::RowMajorKHR | CooperativeMatrixLayout::ColumnMajorKHR)) = layout
        else {
            return self.unsupported("cooperative matrices in memory that are neither row-major nor column-major");
        };
        let element_bytes = self.format(ty)?.width() / 8;
        // An untyped pointer steps over elements of the matrix.
        let pointee = self.module.ty(start.ty);
        let (scalar_bytes, count) =
            if start.ty == Id::NONE { (element_bytes, 1) } else { (pointee.width / 8, pointee.count) };
        let stride = match self.inst.get(position + 1) {
            Some(stride) => self.index(Id(stride))?,
            None => self.integer(WORD, 0),
        };
        let padded_scalar = (matches!(start.layout, Layout::Packed) && scalar_bytes < 4).then_some(scalar_bytes.max(1));
        Ok(Placement {
            start: (*start).clone(),
            extent: self.extent(ty)?,
            is_row_major: layout == CooperativeMatrixLayout::RowMajorKHR,
            stride: self.apply_constant(Op::IMul, stride, (scalar_bytes * count).into()),
            element_bytes,
            piece_bytes: element_bytes.min(padded_scalar.unwrap_or(4)),
            padded_scalar,
        })
    }

    /// The number of the element that is `component` in each lane, which may be past the last.
    fn element_number(&mut self, component: u32) -> Number {
        let lane = self.subgroup_lane();
        self.apply_constant(Op::IAdd, lane, (component * self.options.subgroup_size).into())
    }

    /// A pointer to each piece of each lane's `component`.
    fn element_pieces(&mut self, placement: &Placement, component: u32) -> Vec<Pointer> {
        let Placement { start, extent, .. } = placement;
        let number = self.element_number(component);
        let [row, column] = [Op::UDiv, Op::UMod].map(|op| self.apply_constant(op, number, extent.columns.into()));
        let (major, minor) = if placement.is_row_major { (row, column) } else { (column, row) };
        let terms = [
            self.apply(Op::IMul, &[major, placement.stride]),
            self.apply_constant(Op::IMul, minor, placement.element_bytes.into()),
        ];
        let element = self.apply(Op::IAdd, &terms);
        let piece = |first_byte: u32| {
            let mut bytes = self.apply_constant(Op::IAdd, element, first_byte.into());
            if let Some(scalar) = placement.padded_scalar {
                let [whole, rest] = [Op::UDiv, Op::UMod].map(|op| self.apply_constant(op, bytes, scalar.into()));
                let words = self.apply_constant(Op::IMul, whole, 4);
                bytes = self.apply(Op::IAdd, &[words, rest]);
            }
            let base = Number::word(start.offset.unwrap_or_else(|| self.code.constant(0)));
            let offset = self.call(Function::Index { stride: 1, length: u32::MAX }, &[base, bytes], WORD);
            Pointer { offset: Some(self.within_variable(start, offset)), alignment: 1, ..start.clone() }
        };
        (0..placement.element_bytes).step_by(placement.piece_bytes as usize).map(piece).collect()
    }

    /// The `offset` of a pointer, which is out of bounds if it has left the workgroup variable of `start`.
    fn within_variable(&mut self, start: &Pointer, offset: Number) -> Value {
        let variable =
            start.variable_number.checked_sub(1).map(|number| self.workgroup_variables[number as usize].clone());
        let Some(variable) = variable else { return offset.low() };
        let group = Number::word(self.code.given(Source::Input(Input::WorkgroupOffset)));
        let own = self.apply(Op::ISub, &[offset, group]);
        let own = self.apply_constant(Op::IAdd, own, (start.displacement - variable.start).into());
        let word = self.apply_constant(Op::UDiv, own, 4);
        let length = variable.len() as u32 / 4;
        self.aim(Some(start.target.clone()));
        self.site().is_indexing = true;
        let is_inside = self.compare_constant(Op::ULessThan, word, length.into());
        let outside = self.integer(WORD, u64::MAX);
        let offset = self.select(is_inside, offset, outside);
        self.within(offset, word, length).low()
    }

    fn load_matrix(&mut self, inst: Inst<'m>) -> Lowered {
        use word::CooperativeMatrixLoadKHR::{MEMORY_LAYOUT, POINTER};
        let placement = self.placement(inst.id(word::RESULT_TYPE), inst.id(POINTER), MEMORY_LAYOUT)?;
        let format = self.format(inst.id(word::RESULT_TYPE))?;
        let mut components = Vec::new();
        for component in 0..placement.extent.length(self.options.subgroup_size) {
            self.spend(1)?;
            let owners = placement.extent.elements() - component * self.options.subgroup_size;
            components.push(match owners < self.options.subgroup_size {
                true => self.load_last_component(&placement, component, format, owners)?,
                false => self.load_component(&placement, component, format)?,
            });
        }
        self.define_numbers(components)
    }

    fn load_component(&mut self, placement: &Placement, component: u32, format: Format) -> Lowered<Number> {
        let mut pieces = Vec::new();
        for pointer in self.element_pieces(placement, component) {
            self.aim_at_plain_access(&pointer, false);
            let word = self.load_bytes(&pointer, 0, placement.piece_bytes)?[0];
            pieces.push(Number::new(Format::Int(8 * placement.piece_bytes), &[word]));
        }
        Ok(self.regroup(&pieces, format)[0])
    }

    /// Loads a component that only the first lanes, its `owners`, have an element for. The others get copies.
    fn load_last_component(
        &mut self,
        placement: &Placement,
        component: u32,
        format: Format,
        owners: u32,
    ) -> Lowered<Number> {
        let words = word_count(format) as u32;
        let after = self.code.label();
        let zero = self.code.constant(0);
        let local = self.code.local(words);
        self.code.add(Kind::Reset(local), &[zero], 0);
        self.pass_spare_lanes(placement.extent, component, after);
        for (&value, word) in self.load_component(placement, component, format)?.words().iter().zip(0..) {
            self.code.add(Kind::Write(local, word), &[value], 0);
        }
        self.code.exit(Exit::Jump(after));
        self.code.place(after);
        let loaded: Vec<_> = (0..words).map(|word| self.code.add(Kind::Read(local, word), &[], 1)[0]).collect();
        let lane = self.subgroup_lane();
        let owner = self.apply_constant(Op::UMod, lane, owners.into());
        Ok(Number::new(format, &self.shuffle(owner, &loaded)))
    }

    /// Sends to `after` the lanes that have no element for `component`.
    fn pass_spare_lanes(&mut self, extent: Extent, component: u32, after: Label) {
        let (element, body) = (self.element_number(component), self.code.label());
        let is_own = self.compare_constant(Op::ULessThan, element, extent.elements().into());
        self.code.exit(Exit::Branch(is_own.low(), [body, after]));
        self.code.place(body);
    }

    fn store_matrix(&mut self, inst: Inst<'m>) -> Lowered {
        use word::CooperativeMatrixStoreKHR::{MEMORY_LAYOUT, OBJECT, POINTER};
        if self.has_helpers() {
            return self.unless_helper(|this| this.store_matrix(inst));
        }
        let placement = self.placement(self.module.type_of(inst.id(OBJECT)).id, inst.id(POINTER), MEMORY_LAYOUT)?;
        if let Space::Local(_) = placement.start.space {
            return self.unsupported("a cooperative matrix in an invocation's own array");
        }
        self.note_write(&placement.start);
        let after = self.code.label();
        for (number, component) in self.numbers(inst.id(OBJECT))?.into_iter().zip(0..) {
            self.spend(1)?;
            if (component + 1) * self.options.subgroup_size > placement.extent.elements() {
                self.pass_spare_lanes(placement.extent, component, after);
            }
            let pieces = self.regroup(&[number], Format::Int(8 * placement.piece_bytes));
            for (pointer, piece) in self.element_pieces(&placement, component).into_iter().zip(pieces) {
                self.aim_at_plain_access(&pointer, true);
                self.store_bytes(&pointer, 0, placement.piece_bytes, piece.words())?;
            }
        }
        self.code.exit(Exit::Jump(after));
        self.code.place(after);
        Ok(())
    }

    /// Halves are summed as floats, and rounded once. A sum that saturates is taken in 64 bits.
    fn multiply_matrices(&mut self, inst: Inst<'m>) -> Lowered {
        use word::CooperativeMatrixMulAddKHR::{A, B, C, COOPERATIVE_MATRIX_OPERANDS};
        self.require_whole_subgroups();
        let matrices = [A, B, C].map(|word| inst.id(word));
        let flags = Operands(inst.word(COOPERATIVE_MATRIX_OPERANDS));
        let [a, b, _] = matrices.map(|id| self.extent(self.module.type_of(id).id));
        let a = a?;
        let b = b?;
        let result = self.format(inst.id(word::RESULT_TYPE))?;
        if a.columns != b.rows || self.extent(inst.id(word::RESULT_TYPE))?.elements() != a.rows * b.columns {
            return self.unsupported("a product of cooperative matrices whose sizes do not fit");
        }
        let saturates = flags.intersects(Operands::SaturatingAccumulationKHR);
        let (elements, format) = match result {
            Format::Float(64) => (Elements::Doubles, result),
            Format::Float(_) => (Elements::Floats, FLOAT),
            Format::Int(..=32) if saturates => (Elements::Longs, LONG),
            Format::Int(..=32) => (Elements::Words, WORD),
            _ if saturates => return self.unsupported("a saturating product of 64-bit cooperative matrices"),
            _ => (Elements::Longs, LONG),
        };
        let signs = [
            Operands::MatrixASignedComponentsKHR,
            Operands::MatrixBSignedComponentsKHR,
            Operands::MatrixCSignedComponentsKHR,
        ];
        let mut inputs = Vec::new();
        for (id, sign) in matrices.into_iter().zip(signs) {
            for number in self.numbers(id)? {
                let op = match (number.format, format, flags.intersects(sign)) {
                    (Format::Float(_), ..) => Op::FConvert,
                    (_, Format::Float(_), true) => Op::ConvertSToF,
                    (_, Format::Float(_), false) => Op::ConvertUToF,
                    (_, _, true) => Op::SConvert,
                    (_, _, false) => Op::UConvert,
                };
                inputs.extend_from_slice(self.convert(op, number, format).words());
            }
        }
        let words = format.width() as usize / 32;
        let outputs = self.extent(inst.id(word::RESULT_TYPE))?.length(self.options.subgroup_size) as usize * words;
        if self.numbers(matrices[2])?.len() * words != outputs {
            return self.unsupported("a product of cooperative matrices whose sizes do not fit");
        }
        let product =
            MultiplyAdd { rows: a.rows as usize, inner: a.columns as usize, columns: b.columns as usize, elements };
        let sums = self.operation(product, Effect::Reads, &inputs, outputs);
        let is_signed = flags.intersects(Operands::MatrixResultSignedComponentsKHR);
        let narrow = |words: &[Value]| {
            let mut sum = Number::new(format, words);
            if saturates && elements == Elements::Longs {
                let greatest = (1u64 << (result.width() - u32::from(is_signed))) - 1;
                let [low, high] =
                    [if is_signed { !greatest } else { 0 }, greatest].map(|bits| self.integer(LONG, bits));
                sum = self.apply_glsl(Glsl::SMax, &[sum, low]);
                sum = self.apply_glsl(Glsl::SMin, &[sum, high]);
            }
            self.convert(if let Format::Float(_) = result { Op::FConvert } else { Op::UConvert }, sum, result)
        };
        let results: Vec<_> = sums.chunks(words).map(narrow).collect();
        self.define_numbers(results)
    }
}

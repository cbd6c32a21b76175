//! Rewrites of the instructions that take composites apart and put them together.

use super::super::lanes::{Form, Lane, lane_of, lanes_of, single_instruction};
use super::{Rewrite, Simplifier};
use crate::ir::{Class, Flags, Holds, Ir, Literals, MOST_INDICES, Value, Values};
use spirvkit_core::grammar::Op;

/// How many instructions an extraction looks back through.
const MOST_STEPS: usize = 64;

/// The most parts for which an insertion into a constructed aggregate becomes a new construction.
const MOST_PARTS: u32 = 16;

/// Whether instructions on composites may be made for values of type `ty`.
fn is_open(ir: &Ir<'_>, ty: Value) -> bool {
    ir.ty(ty).count > 0 && !ir.ty(ty).holds.contains(Holds::STORAGE_ONLY)
}

impl Simplifier<'_, '_> {
    /// Follows an extraction back to where its part was put in.
    pub(super) fn simplify_extract(&mut self, inst: Value) -> Option<Rewrite> {
        let mut composite = self.ir.first_arg(inst);
        let mut path = Literals::from_slice(self.ir.literals(inst));
        for _ in 0..MOST_STEPS {
            if path.is_empty() || !self.step_back(&mut composite, &mut path, self.ir[inst].ty) {
                break;
            }
        }
        if path.is_empty() {
            return Some(Rewrite::Is(composite));
        }
        if composite == self.ir.first_arg(inst) {
            None
        } else {
            self.change(inst, Op::CompositeExtract, &[composite], &path)
        }
    }

    /// Names the part at `path` of `composite`, whose type is `ty`, in terms of an operand of `composite`.
    fn step_back(&mut self, composite: &mut Value, path: &mut Literals, ty: Value) -> bool {
        let ir = &mut *self.ir;
        if !is_open(ir, ir[*composite].ty)
            || ir[*composite].flags.contains(Flags::FIXED) && ir[*composite].class.is_computed()
        {
            return false;
        }
        let (source, taken) = match (ir.op(*composite), ir.args(*composite), ir.literals(*composite)) {
            (Op::CompositeConstruct | Op::VectorShuffle | Op::CompositeInsert, ..)
                if ir.type_of(*composite).is_vector() =>
            {
                match lane_of(ir, *composite, path[0]) {
                    Lane { scalar, .. } if scalar != Value::NONE => (scalar, 1),
                    Lane { source, .. } if source == *composite => return false,
                    Lane { source, index, .. } => {
                        path[0] = index;
                        (source, 0)
                    }
                }
            }
            (Op::CompositeConstruct, parts, _) => (parts.get(path[0] as usize).copied().unwrap_or_default(), 1),
            (Op::CompositeConstructReplicateEXT, &[part], _) => (part, 1),
            (Op::CompositeInsert, &[object, _], inserted) if path.starts_with(inserted) => (object, inserted.len()),
            (Op::CompositeInsert, &[_, base], inserted) if !inserted.starts_with(path) => (base, 0),
            // A vector is left whole, since the components that are taken from it may later become a shuffle.
            (Op::CompositeExtract, &[base], outer)
                if !ir.type_of(*composite).is_vector()
                    && ir.type_of(base).count > 0
                    && outer.len() + path.len() <= MOST_INDICES =>
            {
                path.insert_from_slice(0, outer);
                (base, 0)
            }
            (Op::CopyLogical, &[base], _)
                if path.iter().try_fold(ir[base].ty, |ty, &at| ir.part_type(ty, at)) == Some(ty) =>
            {
                (base, 0)
            }
            _ => (ir.constant_part(*composite, path[0]).unwrap_or_default(), 1),
        };
        if source != Value::NONE {
            *composite = source;
            path.drain(..taken);
        }
        source != Value::NONE
    }

    pub(super) fn simplify_insert(&mut self, inst: Value) -> Option<Rewrite> {
        let ir = &mut *self.ir;
        let &[object, base] = ir.args(inst) else { return None };
        let path = Literals::from_slice(ir.literals(inst));
        let info = *ir.type_of(inst);
        if !is_open(ir, ir[inst].ty) {
            return None;
        }
        let is_put_back =
            ir.op(object) == Op::CompositeExtract && ir.first_arg(object) == base && ir.literals(object) == &path[..];
        if is_put_back || ir[object].class == Class::Undef {
            return Some(Rewrite::Is(base));
        }
        if info.is_vector() {
            return self.rebuild_vector(inst);
        }
        if let (Op::CompositeInsert, &[_, earlier]) = (ir.op(base), ir.args(base))
            && ir.literals(base).starts_with(&path)
        {
            return self.change(inst, Op::CompositeInsert, &[object, earlier], &path);
        }
        let (&index, deeper) =
            path.split_first().filter(|&(&index, _)| index < info.count && info.count <= MOST_PARTS)?;
        let mut parts: Values = match ir.op(base) {
            Op::CompositeConstruct if ir.args(base).len() == info.count as usize => ir.args(base).into(),
            _ if info.is_plain() => {
                (0..info.count).map(|index| ir.constant_part(base, index)).collect::<Option<_>>()?
            }
            _ => return None,
        };
        let old = parts[index as usize];
        parts[index as usize] = if deeper.is_empty() {
            object
        } else {
            self.emit(inst, Op::CompositeInsert, self.ir[old].ty, &[object, old], deeper)
        };
        self.change(inst, Op::CompositeConstruct, &parts, &[])
    }

    pub(super) fn simplify_construct(&mut self, inst: Value) -> Option<Rewrite> {
        let ir = &mut *self.ir;
        let ty = ir[inst].ty;
        if ir.ty(ty).is_vector() {
            return self.rebuild_vector(inst);
        }
        let parts = Values::from_slice(ir.args(inst));
        if !is_open(ir, ty) || parts.len() != ir.ty(ty).count as usize {
            return None;
        }
        if ir.ty(ty).is_plain() && parts.iter().all(|&part| ir[part].class == Class::Undef) {
            return Some(Rewrite::Is(ir.undef(ty)));
        }
        if ir.ty(ty).is_plain() && parts.iter().all(|&part| ir[part].class == Class::Constant) {
            return Some(Rewrite::Is(ir.intern(Op::ConstantComposite, ty, &parts, &[])));
        }
        if let Some(rows) = transposed_rows(ir, ty, &parts) {
            return self.transpose(inst, &rows);
        }
        // The parts may be those of one other composite, in their places, all of them or all but one.
        let model = parts.iter().take(2).copied().find(|&part| ir.op(part) == Op::CompositeExtract)?;
        let source = ir.first_arg(model);
        let prefix = Literals::from_slice(ir.literals(model).split_last()?.1);
        let is_in_place = |(index, part): (u32, Value)| {
            ir.op(part) == Op::CompositeExtract
                && ir.first_arg(part) == source
                && ir.literals(part).split_last() == Some((&index, &prefix))
        };
        let mut others = (0..).zip(parts.iter().copied()).filter(|&part| !is_in_place(part));
        let source_type = prefix.iter().try_fold(ir[source].ty, |ty, &index| ir.part_type(ty, index))?;
        match (others.next(), others.next()) {
            (None, _) if source_type == ty && prefix.is_empty() => Some(Rewrite::Is(source)),
            (None, _) if source_type == ty => self.change(inst, Op::CompositeExtract, &[source], &prefix),
            (None, _) if ir.traits.has_version_1_4 && match_logically(ir, source_type, ty) => {
                let whole = if prefix.is_empty() {
                    source
                } else {
                    self.emit(inst, Op::CompositeExtract, source_type, &[source], &prefix)
                };
                self.change(inst, Op::CopyLogical, &[whole], &[])
            }
            (Some((index, part)), None) if source_type == ty && prefix.is_empty() && !is_rebuilt(ir, source) => {
                self.change(inst, Op::CompositeInsert, &[part, source], &[index])
            }
            _ => None,
        }
    }

    /// Makes `inst` the transpose of the matrix whose columns start as `rows` do.
    fn transpose(&mut self, inst: Value, rows: &[Value]) -> Option<Rewrite> {
        let info = *self.ir.type_of(inst);
        let row_type = self.ir.vector_type(info.component, info.count as usize);
        let components: Literals = (0..info.count).collect();
        let columns: Values =
            rows.iter().map(|&row| self.emit(inst, Op::VectorShuffle, row_type, &[row, row], &components)).collect();
        let ty = self.ir.intern(Op::TypeMatrix, Value::NONE, &[row_type], &[rows.len() as u32]);
        let matrix = self.emit(inst, Op::CompositeConstruct, ty, &columns, &[]);
        self.change(inst, Op::Transpose, &[matrix], &[])
    }

    pub(super) fn simplify_logical_copy(&mut self, inst: Value) -> Option<Rewrite> {
        let source = self.ir.first_arg(inst);
        let original = self.ir.first_arg(source);
        match self.ir.op(source) {
            _ if self.ir[source].ty == self.ir[inst].ty => Some(Rewrite::Is(source)),
            Op::CopyLogical => self.change(inst, Op::CopyLogical, &[original], &[]),
            // Many copies of one long construction would each repeat its operands.
            Op::CompositeConstruct
                if self.ir[source].size() == 1 && match_logically(self.ir, self.ir[source].ty, self.ir[inst].ty) =>
            {
                let parts = Values::from_slice(self.ir.args(source));
                self.change(inst, Op::CompositeConstruct, &parts, &[])
            }
            _ => None,
        }
    }

    /// Gives a construction, an insertion or a shuffle of a vector its best form.
    pub(super) fn rebuild_vector(&mut self, inst: Value) -> Option<Rewrite> {
        let ty = self.ir[inst].ty;
        let lanes = lanes_of(self.ir, inst)?;
        match single_instruction(self.ir, ty, &lanes)? {
            Form::Value(value) => Some(Rewrite::Is(value)).filter(|_| value != inst),
            Form::Instruction(op, args, literals) => {
                let is_same = op == self.ir.op(inst)
                    && self.ir.args(inst) == &args[..]
                    && self.ir.literals(inst) == &literals[..];
                if !is_same {
                    self.ir.rewrite(inst, op, &args, &literals);
                    self.result.any = true;
                }
                None
            }
        }
    }
}

/// The vectors that are the rows of a matrix with these `columns`, if it has been gathered from such vectors.
fn transposed_rows(ir: &mut Ir<'_>, ty: Value, columns: &[Value]) -> Option<Values> {
    if ir.op(ty) != Op::TypeMatrix
        || columns.iter().any(|&column| !matches!(ir.op(column), Op::CompositeConstruct | Op::VectorShuffle))
    {
        return None;
    }
    let rows: Values = lanes_of(ir, *columns.first()?)?.iter().map(|lane| lane.source.some()).collect::<Option<_>>()?;
    for (index, &column) in (0..).zip(columns) {
        let lanes = lanes_of(ir, column)?;
        lanes.iter().map(|lane| (lane.source, lane.index)).eq(rows.iter().map(|&row| (row, index))).then_some(())?;
    }
    Some(rows)
}

/// Whether an insertion into `composite` would be turned back into a construction.
fn is_rebuilt(ir: &Ir<'_>, composite: Value) -> bool {
    ir.op(composite) == Op::CompositeConstruct || !ir[composite].class.is_computed()
}

/// Whether two aggregate types have the same parts, so that they differ only in their decorations.
fn match_logically(ir: &Ir<'_>, a: Value, b: Value) -> bool {
    ir.ty(a).is_aggregate() && ir.op(a) == ir.op(b) && ir.args(a) == ir.args(b)
}

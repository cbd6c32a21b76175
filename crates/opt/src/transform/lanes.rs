//! Vectors seen as lanes: where each component really comes from, and the one instruction that gathers given lanes.

use crate::ir::{Class, Flags, Ir, Literals, Value, Values};
use smallvec::SmallVec;
use spirvkit_core::grammar::Op;

/// How many instructions are looked through to find a lane.
const MOST_STEPS: usize = 16;

/// One component of a vector. It is known as a scalar, as a component of a vector that is computed whole, or as both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Lane {
    pub scalar: Value,
    pub source: Value,
    pub index: u32,
}

pub(super) type Lanes = SmallVec<[Lane; 4]>;

/// A way to get a vector.
pub(super) enum Form {
    Value(Value),
    Instruction(Op, Values, Literals),
}

impl Lane {
    pub(super) fn of_scalar(ir: &Ir<'_>, scalar: Value) -> Self {
        match (ir.op(scalar), ir.args(scalar), ir.literals(scalar)) {
            (Op::CompositeExtract, &[source], &[index]) if ir.type_of(source).is_vector() => {
                Self { scalar, source, index }
            }
            _ => Self { scalar, ..Self::default() },
        }
    }

    pub(super) fn is_undefined(&self, ir: &Ir<'_>) -> bool {
        ir[self.scalar].class == Class::Undef
    }

    /// Whether it is a constant, or undefined.
    pub(super) fn is_constant(&self, ir: &Ir<'_>) -> bool {
        matches!(ir[self.scalar].class, Class::Constant | Class::Undef)
    }

    /// Whether it may be taken to be component `index` of `source`.
    fn can_be(&self, ir: &Ir<'_>, source: Value, index: usize) -> bool {
        self.source == source && self.index as usize == index || self.is_undefined(ir)
    }
}

/// Where component `index` of `vector` comes from.
pub(super) fn lane_of(ir: &mut Ir<'_>, mut vector: Value, mut index: u32) -> Lane {
    for _ in 0..MOST_STEPS {
        if ir[vector].flags.contains(Flags::FIXED) && ir[vector].class.is_computed() {
            break;
        }
        if has_opaque_vector(ir, vector) {
            break;
        }
        match (ir.op(vector), ir.args(vector), ir.literals(vector)) {
            (Op::CompositeInsert, &[object, _], &[inserted]) if inserted == index => {
                return Lane::of_scalar(ir, object);
            }
            (Op::CompositeInsert, &[_, base], _) => vector = base,
            (Op::VectorShuffle, &[first, second], components) => match components.get(index as usize) {
                Some(&u32::MAX) | None => {
                    return Lane { scalar: ir.undef(ir.type_of(vector).element), ..Lane::default() };
                }
                Some(&component) => {
                    let in_second = component.checked_sub(ir.type_of(first).count);
                    vector = if in_second.is_some() { second } else { first };
                    index = in_second.unwrap_or(component);
                }
            },
            (Op::CompositeConstruct, constituents, _) => {
                let mut rest = index;
                let found = constituents.iter().find(|&&constituent| {
                    let beyond = rest.checked_sub(ir.type_of(constituent).count.max(1));
                    rest = beyond.unwrap_or(rest);
                    beyond.is_none()
                });
                match found {
                    Some(&scalar) if ir.type_of(scalar).is_scalar() => return Lane::of_scalar(ir, scalar),
                    Some(&part) if ir.type_of(part).is_vector() => (vector, index) = (part, rest),
                    _ => break,
                }
            }
            _ if ir[vector].class.is_computed() => break,
            _ => match ir.constant_part(vector, index) {
                Some(scalar) => return Lane { scalar, ..Lane::default() },
                None => break,
            },
        }
    }
    Lane { scalar: Value::NONE, source: vector, index }
}

/// Whether an operand of `inst` is a vector of unknown length, which hides where the lanes after it start.
pub(super) fn has_opaque_vector(ir: &Ir<'_>, inst: Value) -> bool {
    matches!(ir.op(inst), Op::VectorShuffle | Op::CompositeConstruct)
        && ir.args(inst).iter().any(|&arg| ir.type_of(arg).op == Op::TypeVectorIdEXT)
}

/// All the lanes of `vector`, if it is a vector of numbers that may be computed with.
pub(super) fn lanes_of(ir: &mut Ir<'_>, vector: Value) -> Option<Lanes> {
    let info = *ir.type_of(vector);
    if !info.is_vector() || info.format.is_none() {
        return None;
    }
    let lanes: Lanes = (0..info.count).map(|index| lane_of(ir, vector, index)).collect();
    let is_sound =
        |lane: &Lane| lane.source == Value::NONE || lane.source != vector && ir.type_of(lane.source).is_vector();
    lanes.iter().all(is_sound).then_some(lanes)
}

/// A way to gather `lanes` into a vector of type `ty` with at most one instruction. The forms that need no
/// extraction come first.
pub(super) fn single_instruction(ir: &mut Ir<'_>, ty: Value, lanes: &[Lane]) -> Option<Form> {
    if lanes.iter().all(|lane| lane.is_undefined(ir)) {
        return Some(Form::Value(ir.undef(ty)));
    }
    if lanes.iter().all(|lane| lane.is_constant(ir)) {
        return constant_lanes(ir, ty, lanes).map(Form::Value);
    }
    let insertion = match nearly_whole(ir, ty, lanes) {
        Some(whole @ Form::Value(_)) => return Some(whole),
        insertion => insertion,
    };
    let construct = |parts| Form::Instruction(Op::CompositeConstruct, parts, Literals::new());
    let parts = constituents(ir, lanes);
    let has_extraction = |parts: &Values| parts.iter().any(|&part| Lane::of_scalar(ir, part).source != Value::NONE);
    match parts {
        Some(parts) if !has_extraction(&parts) => Some(construct(parts)),
        _ => shuffle(ir, ty, lanes).or(insertion).or(parts.map(construct)),
    }
}

/// The vector of type `ty` that has `lanes` already, or an insertion into one that has all but one of them.
fn nearly_whole(ir: &Ir<'_>, ty: Value, lanes: &[Lane]) -> Option<Form> {
    let differences = |source| lanes.iter().enumerate().filter(move |(index, lane)| !lane.can_be(ir, source, *index));
    let same_type = lanes.iter().map(|lane| lane.source).filter(|&source| ir[source].ty == ty);
    let source = same_type.min_by_key(|&source| differences(source).count())?;
    match differences(source).take(2).collect::<SmallVec<[_; 2]>>()[..] {
        [] => Some(Form::Value(source)),
        [(index, lane)] => {
            let args = Values::from_slice(&[lane.scalar.some()?, source]);
            Some(Form::Instruction(Op::CompositeInsert, args, Literals::from_slice(&[index as u32])))
        }
        _ => None,
    }
}

/// The constant vector that has the constants among `lanes`, and zero elsewhere.
fn constant_lanes(ir: &mut Ir<'_>, ty: Value, lanes: &[Lane]) -> Option<Value> {
    let scalars: SmallVec<[u64; 4]> = lanes.iter().map(|lane| ir.scalar_bits(lane.scalar).unwrap_or(0)).collect();
    ir.numeric_constant(ty, &scalars)
}

/// The operands of an `OpCompositeConstruct` of `lanes`, if each is a scalar or is in a run that is a whole vector.
fn constituents(ir: &Ir<'_>, lanes: &[Lane]) -> Option<Values> {
    let mut parts = Values::new();
    let mut rest = lanes;
    while let Some(first) = rest.first() {
        let length = ir.type_of(first.source).count as usize;
        let is_whole = (2..lanes.len()).contains(&length)
            && rest
                .get(..length)
                .is_some_and(|run| run.iter().enumerate().all(|(index, lane)| lane.can_be(ir, first.source, index)));
        parts.push(if is_whole { first.source } else { first.scalar.some()? });
        rest = &rest[if is_whole { length } else { 1 }..];
    }
    Some(parts)
}

/// The shuffle that gives `lanes`, if they come from two vectors at most. The constants count as one.
pub(super) fn shuffle(ir: &mut Ir<'_>, ty: Value, lanes: &[Lane]) -> Option<Form> {
    let mut sources = SmallVec::<[Value; 2]>::new();
    for lane in lanes.iter().filter(|lane| !lane.is_constant(ir)) {
        if !sources.contains(&lane.source.some()?) {
            sources.push(lane.source);
        }
    }
    let has_constants = lanes.iter().any(|lane| ir[lane.scalar].class == Class::Constant);
    let (first, second) = match (&sources[..], has_constants) {
        (&[only], true) => (only, constant_lanes(ir, ty, lanes)?),
        (&[only], false) => (only, only),
        (&[first, second], false) => (first, second),
        _ => return None,
    };
    let length = ir.type_of(first).count;
    let component = |(position, lane): (u32, &Lane)| match lane {
        _ if lane.is_undefined(ir) => u32::MAX,
        _ if lane.is_constant(ir) => length + position,
        Lane { source, index, .. } => index + if *source == first { 0 } else { length },
    };
    Some(Form::Instruction(
        Op::VectorShuffle,
        Values::from_slice(&[first, second]),
        (0..).zip(lanes).map(component).collect(),
    ))
}

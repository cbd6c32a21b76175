//! The parts of a buffer, and the steps of a path from one to another.

use super::{Named, Outcome, quoted};
use crate::shown::Shown;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, Scalar};
use spirvkit_reflect::{Length, Member, ScalarType, TypeKind};

#[derive(Clone, Copy, Debug)]
pub(super) struct Part<'r> {
    pub offset: u64,
    pub shape: Shape<'r>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape<'r> {
    Scalar(Shown),
    /// `count` scalars or, with `rows`, as many columns that each have a count and a stride of their own.
    Numbers {
        scalar: Shown,
        count: u32,
        stride: u32,
        rows: Option<(u32, u32)>,
    },
    Array(Array<'r>),
    Struct(&'r [Member<'r>]),
    /// The number of elements in a run-time array.
    Length {
        stride: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Array<'r> {
    pub element: Element<'r>,
    pub stride: u32,
    /// The most elements that it has. A whole run-time array has no such bound.
    pub most: Option<u64>,
    /// Whether it ends where its buffer does, if that is sooner.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Element<'r> {
    /// A type in this member.
    Typed(Id, Option<&'r Member<'r>>),
    /// The `count` scalars from `offset` on that one invocation has of an input or an output.
    Varying { scalar: Shown, count: u32, offset: u32 },
}

impl Part<'_> {
    /// How many parts it has in a buffer of `length` bytes.
    pub(super) fn count(self, length: usize) -> u64 {
        let fitting = |stride: u32| (length as u64).saturating_sub(self.offset) / u64::from(stride);
        match self.shape {
            Shape::Scalar(_) => 0,
            Shape::Numbers { count, .. } => count.into(),
            Shape::Array(Array { most: Some(most), is_open: false, .. }) => most,
            Shape::Array(Array { most, stride, .. }) => fitting(stride).min(most.unwrap_or(u64::MAX)),
            Shape::Struct(members) => members.len() as u64,
            Shape::Length { stride } => fitting(stride),
        }
    }
}

/// How a scalar is shown, and its bytes.
pub(super) fn shown(scalar: ScalarType) -> Option<(Shown, u32)> {
    let format = match (scalar.kind, scalar.width, scalar.encoding) {
        (Scalar::Float, 16 | 32 | 64, None) => Format::Float(scalar.width),
        (_, width @ (8 | 16 | 32 | 64), _) => Format::Int(width),
        _ => return None,
    };
    Some((Shown { format, is_signed: scalar.kind == Scalar::Signed }, scalar.width / 8))
}

impl<'r> Named<'r> {
    fn shape_of(&self, ty: Id, member: Option<&'r Member<'r>>) -> Option<Shape<'r>> {
        Some(match self.reflection.ty(ty).kind {
            TypeKind::Scalar(scalar) => Shape::Scalar(shown(scalar)?.0),
            TypeKind::Pointer { .. } => Shape::Scalar(Shown { format: Format::Int(64), is_signed: false }),
            TypeKind::Vector { scalar, count } => {
                let (scalar, stride) = shown(scalar)?;
                Shape::Numbers { scalar, count, stride, rows: None }
            }
            TypeKind::Matrix { scalar, columns, rows } => {
                let ((scalar, near), far) = (shown(scalar)?, member?.matrix_stride?);
                let (stride, row_stride) = if member?.major == Some(Major::Row) { (near, far) } else { (far, near) };
                Shape::Numbers { scalar, count: columns, stride, rows: Some((rows, row_stride)) }
            }
            TypeKind::Array { element, length, stride } if length != Length::Unknown => Shape::Array(Array {
                element: Element::Typed(element, member),
                stride: stride.filter(|&it| it > 0)?,
                most: length.fixed(),
                is_open: length.fixed().is_none(),
            }),
            TypeKind::Struct(ref members) => Shape::Struct(members),
            _ => return None,
        })
    }

    /// The element, column, component or member at `index`.
    pub(super) fn child(&self, Part { offset, shape }: Part<'r>, index: u64) -> Outcome<Part<'r>> {
        let after = |stride: u32| offset.saturating_add(index.saturating_mul(stride.into()));
        let typed = |ty, offset, member| {
            Ok(Part { offset, shape: self.shape_of(ty, member).ok_or("a part has no declared layout")? })
        };
        match shape {
            Shape::Numbers { scalar, count, stride, rows } if index < count.into() => {
                let column = rows.map(|(count, stride)| Shape::Numbers { scalar, count, stride, rows: None });
                Ok(Part { offset: after(stride), shape: column.unwrap_or(Shape::Scalar(scalar)) })
            }
            Shape::Array(Array { element, stride, most, .. }) if most.is_none_or(|most| index < most) => {
                match element {
                    Element::Typed(ty, member) => typed(ty, after(stride), member),
                    Element::Varying { scalar, count, offset } => {
                        let vector = Shape::Numbers { scalar, count, stride: scalar.format.width() / 8, rows: None };
                        let shape = if count == 1 { Shape::Scalar(scalar) } else { vector };
                        Ok(Part { offset: after(stride).saturating_add(offset.into()), shape })
                    }
                }
            }
            Shape::Struct(members) if index < members.len() as u64 => {
                let member = &members[index as usize];
                let start = member.offset.ok_or("a member has no offset")?;
                typed(member.ty, offset.saturating_add(start.into()), Some(member))
            }
            _ => Err(format!("there is no element {index}")),
        }
    }

    /// The run-time array that is all of a struct, as a structured buffer's is; or else `part` itself.
    pub(super) fn unwrapped(&self, part: Part<'r>) -> Part<'r> {
        let only = matches!(part.shape, Shape::Struct([_])).then(|| self.child(part, 0).ok()).flatten();
        only.filter(|only| matches!(only.shape, Shape::Array(Array { most: None, .. }))).unwrap_or(part)
    }

    /// Follows one step of a path: a name, an index, a slice or `length`.
    pub(super) fn step(&self, part: Part<'r>, step: &str) -> Outcome<Part<'r>> {
        let members = if let Shape::Struct(members) = part.shape { members } else { &[] };
        if let Some(position) = members.iter().position(|member| member.name == step) {
            return self.child(part, position as u64);
        }
        let inner = self.unwrapped(part);
        match (inner.shape, step.split_once(':'), step.parse()) {
            (Shape::Array(Array { most: None, stride, .. }), ..) if step == "length" => {
                Ok(Part { shape: Shape::Length { stride }, ..inner })
            }
            (Shape::Array(array), Some(bounds), _) => slice(inner.offset, array, bounds),
            (_, _, Ok(index)) => self.child(inner, index),
            _ => {
                let names: Vec<_> = members.iter().take(20).map(|member| quoted(&member.name.to_str())).collect();
                Err(format!("there is no member {}, only [{}]", quoted(step), names.join(", ")))
            }
        }
    }
}

/// The elements from `start` up to but not including `end`. Either may be left out, and the array's end cuts it short.
fn slice<'r>(offset: u64, array: Array<'r>, (start, end): (&str, &str)) -> Outcome<Part<'r>> {
    let bound = |text: &str| match text.trim() {
        "" => Ok(None),
        text => text.parse::<u64>().map(Some).map_err(|_| format!("{} is not an index", quoted(text))),
    };
    let (start, end) = (bound(start)?.unwrap_or(0), bound(end)?);
    if end.is_some_and(|end| end < start) {
        return Err("the slice ends before it starts".to_owned());
    }
    let most = end.into_iter().chain(array.most).min().map(|end| end.saturating_sub(start));
    let offset = offset.saturating_add(start.saturating_mul(array.stride.into()));
    Ok(Part { offset, shape: Shape::Array(Array { most, ..array }) })
}

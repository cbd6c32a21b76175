//! The contents of buffers as JSON, by the names that the shader gives them.

use crate::shown::Shown;
use crate::{Error, Slot};
use serde_json::{Map, Value};
use spirvkit_core::arithmetic::{Format, Word};
use spirvkit_core::layout::Major;
use spirvkit_core::{Id, Quoted, Scalar};
use spirvkit_reflect::{Block, Length, Member, Name, Reflection, ScalarType, TypeKind};

/// The longest that setting a value makes a buffer.
const MAX_BYTES: u64 = 1 << 30;
const MAX_DEPTH: usize = 64;

/// A buffer of a shader, or a part of one.
///
/// A path starts with the name of a variable, a block, or a member of a block whose variable has no name. A buffer also
/// answers to `set0_binding1` or `push_constants`, and a member to its position. Indices go in brackets.
///
/// ```
/// # use spirvkit_core::Module;
/// # use spirvkit_reflect::Reflect;
/// use serde_json::json;
/// use spirvkit_exec::Named;
///
/// let module = Module::parse(include_bytes!("../shaders/saxpy.comp.spv"))?;
/// let (reflection, mut bytes) = (module.reflect()?, Vec::new());
/// let y = Named::find(&reflection, "y")?;
/// y.set(&json!([1, 2.5]), &mut bytes)?;
/// Named::find(&reflection, "y.length")?.set(&json!(3), &mut bytes)?;
/// assert_eq!((y.slot(), y.get(&bytes, None)?), ((0, 1).into(), json!([1.0, 2.5, 0.0])));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Named<'r> {
    reflection: &'r Reflection<'r>,
    path: String,
    slot: Slot,
    /// The members of its block, and their size without any run-time array.
    members: &'r [Member<'r>],
    least_bytes: u64,
    part: Part<'r>,
}

#[derive(Clone, Copy, Debug)]
struct Part<'r> {
    offset: u64,
    shape: Shape<'r>,
}

#[derive(Clone, Copy, Debug)]
enum Shape<'r> {
    Scalar(Shown),
    /// `count` scalars or, with `rows`, as many columns that each have a count and a stride of their own.
    Numbers {
        scalar: Shown,
        count: u32,
        stride: u32,
        rows: Option<(u32, u32)>,
    },
    /// An array in this member, with no count if it is a run-time one.
    Array {
        element: Id,
        count: Option<u64>,
        stride: u32,
        member: Option<&'r Member<'r>>,
    },
    Struct(&'r [Member<'r>]),
    /// The number of elements in a run-time array.
    Length {
        stride: u32,
    },
}

type Outcome<T> = Result<T, String>;

/// A buffer, and the names that it answers to.
struct Root<'r> {
    slot: Slot,
    name: Name<'r>,
    block: &'r Block<'r>,
    is_array: bool,
}

impl Root<'_> {
    fn label(&self) -> String {
        match ([self.name, self.block.name].into_iter().find(|name| !name.is_empty()), self.slot) {
            (Some(name), _) => name.to_str().into_owned(),
            (None, _) => self.slot_name(),
        }
    }

    fn slot_name(&self) -> String {
        match self.slot {
            Slot::Descriptor { set, binding, .. } => format!("set{set}_binding{binding}"),
            _ => "push_constants".to_owned(),
        }
    }
}

fn roots<'r>(reflection: &'r Reflection<'r>) -> impl Iterator<Item = Root<'r>> {
    let descriptors = reflection.bindings().iter().filter_map(|it| {
        let slot = (it.set.unwrap_or(0), it.binding?).into();
        let is_array = reflection.module().ty(reflection.module().type_of(it.variable).element).is_array();
        Some(Root { slot, name: it.name, block: it.block.as_ref()?, is_array })
    });
    let push_constants = reflection.push_constants().iter();
    descriptors.chain(push_constants.filter_map(|it| {
        Some(Root { slot: Slot::PushConstants, name: it.name, block: it.block.as_ref()?, is_array: false })
    }))
}

fn position_of(members: &[Member<'_>], name: &str) -> Option<usize> {
    members.iter().position(|member| member.name == name).or(name.parse().ok().filter(|&index| index < members.len()))
}

impl<'r> Named<'r> {
    /// The part at `path`, such as `lights.items[2].colour`. A run-time array also has a `length`.
    ///
    /// # Errors
    ///
    /// If the shader has no such part.
    pub fn find(reflection: &'r Reflection<'r>, path: &str) -> Result<Self, Error> {
        let mut steps = path.split(['.', '[']).map(|step| step.trim_end_matches(']').trim()).peekable();
        let first = steps.peek().copied().unwrap_or_default();
        let is_named = |root: &Root| root.name == first || root.block.name == first || root.slot_name() == first;
        let has_member = |root: &Root| {
            root.name.is_empty() && reflection.ty(root.block.ty).members().iter().any(|member| member.name == first)
        };
        let named = roots(reflection).find(is_named).inspect(|_| _ = steps.next());
        let Some(root) = named.or_else(|| roots(reflection).find(has_member)).filter(|_| !first.is_empty()) else {
            let labels: Vec<_> = roots(reflection).take(20).map(|root| quoted(&root.label())).collect();
            return Err(Error::Request(format!(
                "the shader has no {}; its buffers are [{}]",
                quoted(first),
                labels.join(", ")
            )));
        };
        let mut named = Self::whole(reflection, &root, path.to_owned());
        if let (Slot::Descriptor { element, .. }, true) = (&mut named.slot, root.is_array) {
            *element = steps.next_if(|step| step.parse::<u32>().is_ok()).and_then(|it| it.parse().ok()).unwrap_or(0);
        }
        named.part = steps.try_fold(named.part, |part, step| named.step(part, step)).map_err(|it| named.error(it))?;
        Ok(named)
    }

    /// The whole buffer at `slot`, if the shader declares one there.
    pub fn at(reflection: &'r Reflection<'r>, slot: Slot) -> Option<Self> {
        let (first, element) = match slot {
            Slot::Descriptor { set, binding, element } => ((set, binding).into(), element),
            other => (other, 0),
        };
        let root = roots(reflection).find(|root| root.slot == first && (root.is_array || element == 0))?;
        let path = if root.is_array { format!("{}[{element}]", root.label()) } else { root.label() };
        Some(Self { slot, ..Self::whole(reflection, &root, path) })
    }

    fn whole(reflection: &'r Reflection<'r>, root: &Root<'r>, path: String) -> Self {
        let members = reflection.ty(root.block.ty).members();
        let part = Part { offset: 0, shape: Shape::Struct(members) };
        Self { reflection, path, slot: root.slot, members, least_bytes: root.block.size, part }
    }

    /// Its path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where its buffer is bound.
    pub fn slot(&self) -> Slot {
        self.slot
    }

    /// Writes `value` into `buffer`, which grows with zeros as far as the block and the value need.
    ///
    /// An array, a vector or a matrix takes a list of its first elements or columns, and a struct a list of its first
    /// members or an object with some of them. A float may also be `"inf"`, `"-inf"` or `"nan"`, and an integer a
    /// string in hexadecimal.
    ///
    /// # Errors
    ///
    /// If the value does not suit the type.
    pub fn set(&self, value: &Value, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let before = buffer.len();
        let written = grow(buffer, self.least_bytes).and_then(|()| self.write(self.part, value, buffer));
        written
            .and_then(|()| if buffer.len() > before { self.complete(buffer) } else { Ok(()) })
            .map_err(|it| self.error(it))
    }

    /// Grows `buffer` to the end of the element of its run-time array that it ends in.
    fn complete(&self, buffer: &mut Vec<u8>) -> Outcome<()> {
        let last = self.members.len().checked_sub(1);
        match last.and_then(|last| self.child(Part { offset: 0, shape: Shape::Struct(self.members) }, last as u64).ok())
        {
            Some(Part { offset, shape: Shape::Array { count: None, stride, .. } }) => {
                grow(buffer, offset + (buffer.len() as u64).saturating_sub(offset).next_multiple_of(stride.into()))
            }
            _ => Ok(()),
        }
    }

    /// Its value in `buffer`. An array of more than `longest` elements ends with a string that counts the rest.
    ///
    /// # Errors
    ///
    /// If it lies outside `buffer`, or its type has no declared layout.
    pub fn get(&self, buffer: &[u8], longest: Option<u64>) -> Result<Value, Error> {
        // Parts that overlap could otherwise stand for any number of values.
        let mut budget = buffer.len().saturating_add(1024).saturating_mul(4);
        self.read(self.part, buffer, (longest.unwrap_or(u64::MAX), MAX_DEPTH), &mut budget).map_err(|it| self.error(it))
    }

    fn error(&self, problem: String) -> Error {
        Error::Binding { slot: self.slot, message: format!("in {}: {problem}", quoted(&self.path)) }
    }

    fn part_of(&self, ty: Id, offset: u64, member: Option<&'r Member<'r>>) -> Outcome<Part<'r>> {
        let shown = |scalar: ScalarType| {
            let format = match (scalar.kind, scalar.width, scalar.encoding) {
                (Scalar::Float, 16 | 32 | 64, None) => Format::Float(scalar.width),
                (_, width @ (8 | 16 | 32 | 64), _) => Format::Int(width),
                _ => return None,
            };
            Some((Shown { format, is_signed: scalar.kind == Scalar::Signed }, scalar.width / 8))
        };
        let shape = || {
            Some(match self.reflection.ty(ty).kind {
                TypeKind::Scalar(scalar) => Shape::Scalar(shown(scalar)?.0),
                TypeKind::Pointer { .. } => Shape::Scalar(Shown { format: Format::Int(64), is_signed: false }),
                TypeKind::Vector { scalar, count } => {
                    let (scalar, stride) = shown(scalar)?;
                    Shape::Numbers { scalar, count, stride, rows: None }
                }
                TypeKind::Matrix { scalar, columns, rows } => {
                    let ((scalar, near), far) = (shown(scalar)?, member?.matrix_stride?);
                    let (stride, row_stride) =
                        if member?.major == Some(Major::Row) { (near, far) } else { (far, near) };
                    Shape::Numbers { scalar, count: columns, stride, rows: Some((rows, row_stride)) }
                }
                TypeKind::Array { element, length, stride } if length != Length::Unknown => {
                    Shape::Array { element, count: length.fixed(), stride: stride.filter(|&it| it > 0)?, member }
                }
                TypeKind::Struct(ref members) => Shape::Struct(members),
                _ => return None,
            })
        };
        Ok(Part { offset, shape: shape().ok_or("a part has no declared layout")? })
    }

    /// The element, column, component or member at `index`.
    fn child(&self, Part { offset, shape }: Part<'r>, index: u64) -> Outcome<Part<'r>> {
        let after = |stride: u32| offset.saturating_add(index.saturating_mul(stride.into()));
        match shape {
            Shape::Numbers { scalar, count, stride, rows } if index < count.into() => {
                let column = rows.map(|(count, stride)| Shape::Numbers { scalar, count, stride, rows: None });
                Ok(Part { offset: after(stride), shape: column.unwrap_or(Shape::Scalar(scalar)) })
            }
            Shape::Array { element, count, stride, member } if count.is_none_or(|count| index < count) => {
                self.part_of(element, after(stride), member)
            }
            Shape::Struct(members) if index < members.len() as u64 => {
                let member = &members[index as usize];
                let start = member.offset.ok_or("a member has no offset")?;
                self.part_of(member.ty, offset.saturating_add(start.into()), Some(member))
            }
            _ => Err(format!("there is no element {index}")),
        }
    }

    /// The run-time array that is all of a struct, as a structured buffer's is; or else `part` itself.
    fn unwrapped(&self, part: Part<'r>) -> Part<'r> {
        let only = matches!(part.shape, Shape::Struct([_])).then(|| self.child(part, 0).ok()).flatten();
        only.filter(|only| matches!(only.shape, Shape::Array { count: None, .. })).unwrap_or(part)
    }

    fn step(&self, part: Part<'r>, step: &str) -> Outcome<Part<'r>> {
        let members = if let Shape::Struct(members) = part.shape { members } else { &[] };
        let inner = if members.iter().any(|member| member.name == step) { part } else { self.unwrapped(part) };
        match (inner.shape, position_of(members, step), step.parse()) {
            (Shape::Struct(_), Some(index), _) => self.child(inner, index as u64),
            (Shape::Array { count: None, stride, .. }, ..) if step == "length" => {
                Ok(Part { shape: Shape::Length { stride }, ..inner })
            }
            (_, _, Ok(index)) => self.child(inner, index),
            _ => {
                let names: Vec<_> = members.iter().take(20).map(|member| quoted(&member.name.to_str())).collect();
                Err(format!("there is no member {}, only [{}]", quoted(step), names.join(", ")))
            }
        }
    }

    fn write(&self, part: Part<'r>, value: &Value, buffer: &mut Vec<u8>) -> Outcome<()> {
        match (part.shape, value) {
            (Shape::Scalar(scalar), _) => {
                let (bits, bytes) = (bits_of(scalar, value)?, scalar.format.width() as usize / 8);
                grow(buffer, part.offset.saturating_add(bytes as u64))?;
                buffer[part.offset as usize..][..bytes].copy_from_slice(&bits.to_le_bytes()[..bytes]);
                Ok(())
            }
            (Shape::Length { stride }, _) => {
                let count = value.as_u64().ok_or_else(|| format!("{} is not a length", brief(value)))?;
                let end = part.offset.saturating_add(count.saturating_mul(stride.into()));
                grow(buffer, end).map(|()| buffer.truncate(end.max(self.least_bytes) as usize))
            }
            (_, Value::Array(values)) => {
                let part = self.unwrapped(part);
                (0..).zip(values).try_for_each(|(index, value)| self.write(self.child(part, index)?, value, buffer))
            }
            (_, Value::Object(values)) => {
                values.iter().try_for_each(|(name, value)| self.write(self.step(part, name)?, value, buffer))
            }
            _ => Err(format!("{} is not a list or an object", brief(value))),
        }
    }

    fn read(
        &self,
        part: Part<'r>,
        buffer: &[u8],
        (longest, depth): (u64, usize),
        budget: &mut usize,
    ) -> Outcome<Value> {
        *budget = budget.checked_sub(1).filter(|_| depth > 0).ok_or("it has too many parts to show")?;
        let fitting = |stride: u32| (buffer.len() as u64).saturating_sub(part.offset) / u64::from(stride);
        let mut child = |index| self.read(self.child(part, index)?, buffer, (longest, depth - 1), budget);
        let count = match part.shape {
            Shape::Scalar(scalar) => {
                let rest = usize::try_from(part.offset).ok().and_then(|offset| buffer.get(offset..));
                let bytes = rest.and_then(|rest| rest.get(..scalar.format.width() as usize / 8));
                let bytes = bytes.ok_or_else(|| format!("the buffer has only {} bytes", buffer.len()))?;
                let text = scalar.text(bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low)));
                return Ok(text.parse().map_or_else(|_| text.to_lowercase().into(), Value::Number));
            }
            Shape::Length { stride } => return Ok(fitting(stride).into()),
            Shape::Struct(members) => {
                let key = |member: &Member, index: u64| {
                    if member.name.is_empty() { index.to_string() } else { member.name.to_str().into() }
                };
                let entries = members.iter().zip(0..).map(|(member, index)| Ok((key(member, index), child(index)?)));
                return entries.collect::<Outcome<Map<_, _>>>().map(Value::Object);
            }
            Shape::Numbers { count, .. } => return (0..count.into()).map(child).collect(),
            Shape::Array { count, stride, .. } => count.unwrap_or_else(|| fitting(stride)),
        };
        let rest = (count > longest).then(|| Ok(format!("{} more", count - longest).into()));
        (0..count.min(longest)).map(child).chain(rest).collect()
    }
}

fn quoted(text: &str) -> String {
    Quoted(text.as_bytes()).to_string()
}

fn brief(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) => quoted(text),
        other => other.to_string(),
    }
}

fn grow(buffer: &mut Vec<u8>, bytes: u64) -> Outcome<()> {
    if bytes > MAX_BYTES {
        return Err("the buffer would be larger than the limit of 1 GiB".to_owned());
    }
    buffer.resize(buffer.len().max(bytes as usize), 0);
    Ok(())
}

fn bits_of(Shown { format, is_signed }: Shown, value: &Value) -> Outcome<u64> {
    let width = format.width();
    if let Format::Float(_) = format {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        return number
            .map(|number| format.float_bits(number))
            .ok_or_else(|| format!("{} is not a number", brief(value)));
    }
    let number = match value {
        Value::Bool(truth) => Some(i128::from(*truth)),
        Value::Number(number) => number.as_i128(),
        other => other.as_str().and_then(|text| i128::from_str_radix(text.strip_prefix("0x")?, 16).ok()),
    };
    let least = if is_signed { -1i128 << (width - 1) } else { 0 };
    let fitting = number.filter(|number| (least..least + (1 << width)).contains(number));
    let sign = if is_signed { "signed" } else { "unsigned" };
    fitting
        .map(|number| (number as u64).wrap(width))
        .ok_or_else(|| format!("{} is not a {width}-bit {sign} integer", brief(value)))
}

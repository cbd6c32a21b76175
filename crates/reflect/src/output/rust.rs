//! The blocks of a module as Rust structs with the same bytes.
//!
//! Each member becomes a Rust type of exactly its declared size, and the gaps between members become fields of bytes.
//! HLSL may put a member into the padding at the end of the one before it. That earlier member is then split, one level
//! at a time, until the two no longer overlap.

use super::host::{Host, Number, Shape, Wrapper};
use super::identifiers::Scope;
use crate::context::{self, fault};
use crate::{Length, Member, Reflection, ScalarType, TypeInfo, TypeKind, rules};
use spirvkit_core::grammar::{StorageClass, word};
use spirvkit_core::{Diagnostic, Diagnostics, Id, Scalar};
use std::collections::{BTreeMap, BTreeSet};

/// How deep a member's arrays may nest.
const MOST_DIMENSIONS: usize = 32;
/// How many dimensions all members may have together, beyond one for each word of the module.
const DIMENSION_ALLOWANCE: usize = 1_000_000;
/// How many fields may come from splitting others.
const MOST_PARTS: usize = 100_000;
const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq)]";

impl Reflection<'_> {
    /// Rust source with a `#[repr(C)]` struct for each buffer, push constant block and shader record, and for each
    /// struct that they hold or point to. Padding is explicit, and every offset and size is asserted at compile time.
    ///
    /// # Errors
    ///
    /// If Rust cannot express a layout: members overlap, lack offsets or are not plain data.
    pub fn to_rust(&self) -> Result<String, Diagnostics> {
        let records = self.variables().iter().filter(|record| record.storage == StorageClass::ShaderRecordBufferKHR);
        let blocks = (self.bindings().iter().map(|binding| binding.block))
            .chain(self.push_constants().iter().map(|constants| constants.block));
        let roots = blocks.flatten().map(|block| block.ty).chain(records.filter_map(|record| record.ty));
        let mut writer = Writer {
            reflection: self,
            names: Scope::reserving(&["Self", Wrapper::Padded.name(), Wrapper::Unaligned.name()]),
            structs: BTreeMap::new(),
            dimensions_left: DIMENSION_ALLOWANCE + self.module().words().len(),
            parts_left: MOST_PARTS,
            wrappers: BTreeSet::new(),
            text: "// Written by `spirvkit reflect --format rust`.\n".to_owned(),
        };
        for ty in self.types.reached_from(roots).filter(|ty| matches!(ty.kind, TypeKind::Struct(_))) {
            writer.write_struct(ty).map_err(|fault| *fault)?;
        }
        Ok(writer.finish())
    }
}

/// Wraps sources from [`Reflection::to_rust`] in modules, each called as near to the name before it as Rust allows.
pub fn rust_modules<'a>(sources: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut names = Scope::default();
    let modules = sources.into_iter().map(|(name, source)| {
        let lines = source.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") });
        format!("pub mod {} {{\n{}}}\n", names.snake_case(name.as_bytes(), "shader"), lines.collect::<String>())
    });
    modules.collect::<Vec<_>>().join("\n")
}

#[derive(Clone)]
struct Field {
    /// The position in the struct of the member that it is, or is a part of.
    index: usize,
    offset: u64,
    name: String,
    doc: String,
    host: Host,
}

struct Writer<'a, 'm> {
    reflection: &'a Reflection<'m>,
    names: Scope,
    /// The type and the fields of each struct that has been written.
    structs: BTreeMap<Id, (Host, Vec<Field>)>,
    dimensions_left: usize,
    parts_left: usize,
    /// The wrappers that the structs so far use.
    wrappers: BTreeSet<Wrapper>,
    text: String,
}

impl Writer<'_, '_> {
    /// The error for a member of the struct `id`. `reason` completes "member N of the struct ...".
    fn refusal(reflection: &Reflection<'_>, id: Id, index: usize, reason: &str) -> Box<Diagnostic> {
        let place = reflection.module().definition(id).map(|inst| inst.at(word::TypeStruct::MEMBER_TYPES + index));
        fault(&rules::RUST_LAYOUT, place, format!("member {index} of {id} {reason}"))
    }

    /// The fields for the members of the struct `ty`, in the order of their offsets, and split so that none overlap.
    fn fields(&mut self, ty: &TypeInfo<'_>) -> context::Result<Vec<Field>> {
        let reflection = self.reflection;
        let refuse = |index: usize, reason: &str| Self::refusal(reflection, ty.id, index, reason);
        let mut scope = Scope::default();
        let mut members = Vec::new();
        for (index, member) in ty.members().iter().enumerate() {
            let offset = member.offset.ok_or_else(|| refuse(index, "has no offset"))?.into();
            let host = self.member(member).map_err(|reason| refuse(index, reason))?;
            let name = scope.snake_case(member.name.as_bytes(), &format!("member{index}"));
            members.push(Field { index, offset, name, doc: self.field_doc(member), host });
        }
        members.sort_by_key(|field| (field.offset, field.host.size));
        let mut fields: Vec<Field> = Vec::new();
        for member in members {
            while let Some(last) = fields.pop_if(|last| last.offset.saturating_add(last.host.size) > member.offset) {
                let parts = self.split(last, &mut scope);
                let parts = parts.ok_or_else(|| refuse(member.index, "overlaps the member before it"))?;
                let too_many = || refuse(member.index, &format!("needs more than {MOST_PARTS} fields to be split off"));
                self.parts_left = self.parts_left.checked_sub(parts.len()).ok_or_else(too_many)?;
                fields.extend(parts);
            }
            fields.push(member);
        }
        Ok(fields)
    }

    fn write_struct(&mut self, ty: &TypeInfo<'_>) -> context::Result<()> {
        let id = ty.id;
        let fields = self.fields(ty)?;
        let name = self.names.camel_case(ty.name.as_bytes(), &format!("Struct{}", id.0));
        let mut body = String::new();
        let mut checks = String::new();
        let mut end = 0;
        for Field { index, offset, name: field, doc, host } in &fields {
            if *offset > end {
                body += &format!("    pub _pad{end}: [u8; {}],\n", offset - end);
            }
            body += &format!("{doc}    pub {field}: {host},\n");
            checks += &format!("    assert!(::core::mem::offset_of!({name}, {field}) == {offset});\n");
            end = offset.saturating_add(host.size);
            u32::try_from(end).map_err(|_| Self::refusal(self.reflection, id, *index, "ends past 4 GiB"))?;
        }
        // Where Rust would move a field or pad the end, the struct is packed just enough that it does not.
        let natural = fields.iter().map(|field| field.host.alignment).max().unwrap_or(1);
        let misplaced = fields.iter().filter(|field| field.offset % field.host.alignment != 0);
        let must_divide = misplaced.fold(natural | end, |bits, field| bits | field.offset);
        let alignment = 1 << must_divide.trailing_zeros();
        let packing = if alignment < natural { format!(", packed({alignment})") } else { String::new() };
        self.text += &format!(
            "\n/// The struct `{id}`, of {end} bytes.\n#[repr(C{packing})]\n{DERIVE}\n\
             pub struct {name} {{\n{body}}}\n\n\
             const _: () = {{\n    assert!(::core::mem::size_of::<{name}>() == {end});\n{checks}}};\n",
        );
        self.structs.insert(id, (Host { size: end, alignment, shape: Shape::Struct(id, name.into()) }, fields));
        Ok(())
    }

    /// Takes `field` apart by one level, to free the padding at its end. HLSL puts the next member there.
    fn split(&self, field: Field, scope: &mut Scope) -> Option<Vec<Field>> {
        let mut part = |suffix: &str, offset: u64, doc: &str, host| {
            let name = scope.snake_case(format!("{}_{suffix}", field.name).as_bytes(), "part");
            Field { index: field.index, offset: field.offset.saturating_add(offset), name, doc: doc.to_owned(), host }
        };
        Some(match field.host.shape.clone() {
            Shape::Vector { number, length, used } if used < length => {
                vec![Field { host: number.vector(used, 0), ..field }]
            }
            Shape::Number(_) | Shape::Vector { .. } => return None,
            Shape::Padded(host, _) | Shape::Array(host, 1) => vec![Field { host: *host, ..field }],
            Shape::Array(element, length) => {
                let rest = element.clone().array(length.checked_sub(1)?);
                let last = part("last", rest.size, &field.doc, *element);
                vec![Field { host: rest, ..field }, last]
            }
            Shape::Struct(id, _) => {
                let inner = self.structs.get(&id)?.1.iter();
                inner.map(|inner| part(&inner.name, inner.offset, &inner.doc, inner.host.clone())).collect()
            }
        })
    }

    /// The doc comment of a field, with the facts that its Rust type does not show.
    fn field_doc(&self, member: &Member<'_>) -> String {
        let ty = self.reflection.ty(member.ty);
        let what = match self.reflection.ty(ty.innermost).kind {
            TypeKind::Scalar(scalar) | TypeKind::Vector { scalar, .. } | TypeKind::Matrix { scalar, .. } => {
                (scalar.kind == Scalar::Float && scalar.width < 32).then(|| format!("The bits of `{scalar}` values."))
            }
            TypeKind::Pointer { .. } => Some("A device address.".to_owned()),
            _ => None,
        };
        let order = member.matrix_stride.map(|_| format!("{:?}-major.", member.major.unwrap_or_default()));
        let length = (ty.elements == Length::Runtime).then(|| "Its elements follow the struct.".to_owned());
        [what, order, length].into_iter().flatten().map(|line| format!("    /// {line}\n")).collect()
    }

    /// The Rust type of a member, or the reason why it has none.
    fn member(&mut self, member: &Member<'_>) -> Result<Host, &'static str> {
        let mut ty = self.reflection.ty(member.ty);
        // The length and the stride of each array level, outermost first.
        let mut dimensions = Vec::new();
        while let TypeKind::Array { element, length, stride } = ty.kind {
            if dimensions.len() == MOST_DIMENSIONS {
                return Err("has too many dimensions");
            }
            let length = if length == Length::Runtime { 0 } else { length.fixed().ok_or("has no known length")? };
            dimensions.push((length, stride.ok_or("has no array stride")?));
            ty = self.reflection.ty(element);
        }
        let left = self.dimensions_left.checked_sub(dimensions.len());
        self.dimensions_left = left.ok_or("takes the dimensions of all members past a million")?;
        let number = |scalar| Number::of(scalar).ok_or("is not made of numbers of 8 to 64 bits");
        let mut host = match ty.kind {
            TypeKind::Scalar(scalar) => number(scalar)?.scalar(),
            TypeKind::Vector { scalar, count } => number(scalar)?.vector(count.into(), 0),
            TypeKind::Matrix { scalar, columns, rows } => {
                let (vectors, count) = member.major.unwrap_or_default().vectors(columns, rows);
                let (scalar, stride) = (number(scalar)?, member.matrix_stride.ok_or("has no matrix stride")?);
                dimensions.push((vectors.into(), stride));
                // Padding as further components gives the `[[f32; 4]; 3]` that maths libraries convert to.
                scalar.vector(count.into(), u64::from(stride) / scalar.size)
            }
            TypeKind::Pointer { .. } => number(ScalarType::ADDRESS)?.scalar(),
            TypeKind::Struct(_) => self.structs.get(&ty.id).ok_or("is not a struct declared before it")?.0.clone(),
            // A bindless image or sampler is an integer.
            _ => {
                let width = ty.size.and_then(|size| u32::try_from(size.saturating_mul(8)).ok()).unwrap_or(0);
                Number::of(ScalarType { width, ..ScalarType::ADDRESS }).ok_or("is opaque")?.scalar()
            }
        };
        for (length, stride) in dimensions.into_iter().rev() {
            host = self.strided(host, stride.into()).ok_or("has a stride that is less than its element")?.array(length);
        }
        Ok(host)
    }

    /// `element`, padded to `stride` bytes, unless it is larger than that.
    fn strided(&mut self, element: Host, stride: u64) -> Option<Host> {
        if stride.checked_sub(element.size)? == 0 {
            return Some(element);
        }
        let (wrapper, alignment) = match stride.is_multiple_of(element.alignment) {
            true => (Wrapper::Padded, element.alignment),
            false => (Wrapper::Unaligned, 1),
        };
        self.wrappers.insert(wrapper);
        Some(Host { size: stride, alignment, shape: Shape::Padded(Box::new(element), wrapper) })
    }

    fn finish(mut self) -> String {
        for wrapper in self.wrappers {
            let (name, repr) = (wrapper.name(), wrapper.repr());
            self.text += &format!(
                "\n/// An element of an array, and the bytes up to the next.\n#[repr({repr})]\n{DERIVE}\n\
                 pub struct {name}<T, const N: usize> {{\n    pub value: T,\n    pub _pad: [u8; N],\n}}\n"
            );
        }
        self.text
    }
}

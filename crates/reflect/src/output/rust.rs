//! The blocks of a module as Rust structs with the same bytes.

use super::host::{Host, Number, Shape, WRAPPERS};
use super::identifiers::Scope;
use crate::context::{self, fault};
use crate::{Length, Member, Reflection, ScalarType, Type, TypeKind, rules};
use spirvkit_core::grammar::StorageClass;
use spirvkit_core::{Diagnostics, Id, Scalar};
use std::collections::BTreeMap;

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
            names: Scope::reserving(&["Self", WRAPPERS[0].0, WRAPPERS[1].0]),
            structs: BTreeMap::new(),
            dimensions_left: DIMENSION_ALLOWANCE + self.module().words().len(),
            parts_left: MOST_PARTS,
            needs_wrapper: [false; 2],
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
    structs: BTreeMap<Id, (Host, Vec<Field>)>,
    dimensions_left: usize,
    parts_left: usize,
    needs_wrapper: [bool; 2],
    text: String,
}

impl Writer<'_, '_> {
    fn write_struct(&mut self, ty: &Type<'_>) -> context::Result<()> {
        let (module, id) = (self.reflection.module(), ty.id);
        let refuse = |index: usize, reason: &str| {
            let place = module.definition(id).map(|inst| inst.at(index + 2));
            fault(&rules::RUST_LAYOUT, place, format!("member {index} of {id} {reason}"))
        };
        let (mut scope, mut members) = (Scope::default(), Vec::new());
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

        let name = self.names.camel_case(ty.name.as_bytes(), &format!("Struct{}", id.0));
        let (mut body, mut checks, mut end) = (String::new(), String::new(), 0);
        for Field { index, offset, name: field, doc, host } in &fields {
            if *offset > end {
                body += &format!("    pub _pad{end}: [u8; {}],\n", offset - end);
            }
            body += &format!("{doc}    pub {field}: {host},\n");
            checks += &format!("    assert!(::core::mem::offset_of!({name}, {field}) == {offset});\n");
            end = offset.saturating_add(host.size);
            u32::try_from(end).map_err(|_| refuse(*index, "ends past 4 GiB"))?;
        }
        // Where Rust would move a field or pad the end, the struct is packed just enough that it does not.
        let natural = fields.iter().map(|field| field.host.alignment).max().unwrap_or(1);
        let misplaced = fields.iter().filter(|field| field.offset % field.host.alignment != 0);
        let alignment = 1 << misplaced.fold(natural | end, |bits, field| bits | field.offset).trailing_zeros();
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

    /// Says what a field's Rust type does not.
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

    /// The type of a field, or how to end "member N of the struct ...".
    fn member(&mut self, member: &Member<'_>) -> Result<Host, &'static str> {
        let (mut ty, mut dimensions) = (self.reflection.ty(member.ty), Vec::new());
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

    fn strided(&mut self, element: Host, stride: u64) -> Option<Host> {
        if stride.checked_sub(element.size)? == 0 {
            return Some(element);
        }
        let is_unaligned = !stride.is_multiple_of(element.alignment);
        self.needs_wrapper[usize::from(is_unaligned)] = true;
        let alignment = if is_unaligned { 1 } else { element.alignment };
        Some(Host { size: stride, alignment, shape: Shape::Padded(Box::new(element), is_unaligned.into()) })
    }

    fn finish(mut self) -> String {
        for ((name, packing), _) in WRAPPERS.into_iter().zip(self.needs_wrapper).filter(|(_, is_needed)| *is_needed) {
            self.text += &format!(
                "\n/// An element of an array, and the bytes up to the next.\n#[repr(C{packing})]\n{DERIVE}\n\
                 pub struct {name}<T, const N: usize> {{\n    pub value: T,\n    pub _pad: [u8; N],\n}}\n"
            );
        }
        self.text
    }
}

//! The blocks of a module as Rust structs with the same bytes.

use super::identifiers::Scope;
use crate::context::{self, fault};
use crate::{Length, Member, Reflection, ScalarType, Type, TypeKind, rules};
use spirvkit_core::grammar::StorageClass;
use spirvkit_core::{Diagnostics, Id, Scalar};
use std::collections::BTreeMap;

const MOST_DIMENSIONS: usize = 32;
const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq)]";

/// The generic wrappers for an array's elements: the name, and what follows `C` in its `repr`.
const WRAPPERS: [(&str, &str); 2] = [("Padded", ""), ("Unaligned", ", packed")];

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

/// A Rust type, with no padding that its fields do not show.
#[derive(Clone)]
struct Host {
    name: String,
    size: u64,
    alignment: u64,
}

impl Host {
    fn array(self, length: u64) -> Self {
        Self { name: format!("[{}; {length}]", self.name), size: self.size.saturating_mul(length), ..self }
    }

    /// Rust has no stable type for the narrower floats, so those are their bits.
    fn scalar(scalar: ScalarType) -> Option<Self> {
        let letter = match (scalar.kind, scalar.width) {
            (Scalar::Float, 32 | 64) => 'f',
            (Scalar::Signed, 8 | 16 | 32 | 64) => 'i',
            (Scalar::Float | Scalar::Unsigned, 8 | 16 | 32 | 64) => 'u',
            _ => return None,
        };
        let size = u64::from(scalar.width / 8);
        Some(Self { name: format!("{letter}{}", scalar.width), size, alignment: size })
    }
}

struct Field {
    /// The position of its member in the struct.
    index: usize,
    offset: u64,
    name: String,
    host: Host,
}

struct Writer<'a, 'm> {
    reflection: &'a Reflection<'m>,
    names: Scope,
    structs: BTreeMap<Id, Host>,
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
        let (mut scope, mut fields) = (Scope::default(), Vec::new());
        for (index, member) in ty.members().iter().enumerate() {
            let offset = member.offset.ok_or_else(|| refuse(index, "has no offset"))?.into();
            let host = self.member(member).map_err(|reason| refuse(index, reason))?;
            let name = scope.snake_case(member.name.as_bytes(), &format!("member{index}"));
            fields.push(Field { index, offset, name, host });
        }
        fields.sort_by_key(|field| (field.offset, field.host.size));

        let name = self.names.camel_case(ty.name.as_bytes(), &format!("Struct{}", id.0));
        let (mut body, mut checks, mut end) = (String::new(), String::new(), 0);
        for Field { index, offset, name: field, host } in &fields {
            let gap = offset.checked_sub(end).ok_or_else(|| refuse(*index, "overlaps the member before it"))?;
            if gap > 0 {
                body += &format!("    pub _pad{end}: [u8; {gap}],\n");
            }
            body += &format!("{}    pub {field}: {},\n", self.field_doc(&ty.members()[*index]), host.name);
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
            "\n/// The struct `{id}`, of {end} bytes.\n#[repr(C{packing})]\n{DERIVE}\npub struct {name} {{\n{body}}}\n\n\
             const _: () = {{\n    assert!(::core::mem::size_of::<{name}>() == {end});\n{checks}}};\n",
        );
        self.structs.insert(id, Host { name, size: end, alignment });
        Ok(())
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
        let number = |scalar| Host::scalar(scalar).ok_or("is not made of numbers of 8 to 64 bits");
        let mut host = match ty.kind {
            TypeKind::Scalar(scalar) => number(scalar)?,
            TypeKind::Vector { scalar, count } => number(scalar)?.array(count.into()),
            TypeKind::Matrix { scalar, columns, rows } => {
                let (vectors, count) = member.major.unwrap_or_default().vectors(columns, rows);
                let (scalar, stride) = (number(scalar)?, member.matrix_stride.ok_or("has no matrix stride")?);
                dimensions.push((vectors.into(), stride));
                // Padding as further components gives the `[[f32; 4]; 3]` that maths libraries convert to.
                let count = u64::from(count).max(u64::from(stride) / scalar.size);
                scalar.array(count)
            }
            TypeKind::Pointer { .. } => number(ScalarType::ADDRESS)?,
            TypeKind::Struct(_) => self.structs.get(&ty.id).cloned().ok_or("is not a struct declared before it")?,
            // A bindless image or sampler is an integer.
            _ => {
                let width = ty.size.and_then(|size| u32::try_from(size.saturating_mul(8)).ok()).unwrap_or(0);
                Host::scalar(ScalarType { width, ..ScalarType::ADDRESS }).ok_or("is opaque")?
            }
        };
        for (length, stride) in dimensions.into_iter().rev() {
            host = self.strided(host, stride.into()).ok_or("has a stride that is less than its element")?.array(length);
        }
        Ok(host)
    }

    fn strided(&mut self, element: Host, stride: u64) -> Option<Host> {
        let padding = stride.checked_sub(element.size)?;
        if padding == 0 {
            return Some(element);
        }
        let is_unaligned = !stride.is_multiple_of(element.alignment);
        self.needs_wrapper[usize::from(is_unaligned)] = true;
        let name = format!("{}<{}, {padding}>", WRAPPERS[usize::from(is_unaligned)].0, element.name);
        Some(Host { name, size: stride, alignment: if is_unaligned { 1 } else { element.alignment } })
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

//! Works out the fields of the host's structs, and which structs several modules share.
//!
//! Each member becomes a type of exactly its declared size. HLSL may put a member into the padding at the end of the one
//! before it. That earlier member is then split, one level at a time, until the two no longer overlap.

use super::constants::{self, Group};
use super::identifiers::Scope;
use super::types::{Field, Host, Number, Shape, Struct, Wrapper};
use crate::context::{self, fault};
use crate::{Length, Member, Reflection, ScalarType, TypeInfo, TypeKind, rules};
use spirvkit_core::grammar::{StorageClass, word};
use spirvkit_core::{Id, Scalar};
use std::collections::{BTreeMap, HashMap};

/// How deep a member's arrays may nest.
const MOST_DIMENSIONS: usize = 32;
/// How many dimensions all members may have together, beyond one for each word of the module.
const DIMENSION_ALLOWANCE: usize = 1_000_000;
/// How many fields may come from splitting others.
const MOST_PARTS: usize = 100_000;

/// The structs and constants of several modules.
pub(super) struct Layouts {
    /// Each struct comes after those that it holds.
    pub structs: Vec<Struct>,
    pub modules: Vec<ModuleLayout>,
    /// Whether every wrapper has an alignment of 1.
    pub has_packed_wrappers: bool,
    /// The structs of earlier modules, by their fields and by what else says that they are the same.
    shared: HashMap<(Identity, Vec<Field>), usize>,
}

pub(super) struct ModuleLayout {
    pub name: String,
    pub constants: Vec<Group>,
    pub structs: Vec<Declared>,
}

/// One module's declaration of a struct.
pub(super) struct Declared {
    pub id: Id,
    pub name: Vec<u8>,
    /// Its position in `Layouts::structs`.
    pub index: usize,
}

impl Declared {
    /// What it is called if the shader's name cannot start an identifier.
    pub(super) fn fallback(&self) -> String {
        format!("Struct{}", self.id.0)
    }
}

/// Structs of different modules are one type if they have the same fields and any of these in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Name(Vec<u8>),
    Descriptor { set: Option<u32>, binding: Option<u32> },
    PushConstants,
}

impl Layouts {
    pub(super) fn new(has_packed_wrappers: bool) -> Self {
        Self { structs: Vec::new(), modules: Vec::new(), has_packed_wrappers, shared: HashMap::new() }
    }

    pub(super) fn add_module(&mut self, name: &str, reflection: &Reflection<'_>) -> context::Result<()> {
        let descriptors = reflection
            .bindings()
            .iter()
            .map(|it| (it.block, Identity::Descriptor { set: it.set, binding: it.binding }));
        let pushed = reflection.push_constants().iter().map(|it| (it.block, Identity::PushConstants));
        let blocks: BTreeMap<Id, Identity> =
            descriptors.chain(pushed).filter_map(|(block, place)| Some((block?.ty, place))).collect();
        let records = reflection.variables().iter().filter(|it| it.storage == StorageClass::ShaderRecordBufferKHR);
        let roots = blocks.keys().copied().chain(records.filter_map(|record| record.ty));

        let mut planner = Planner {
            reflection,
            layouts: self,
            hosts: BTreeMap::new(),
            dimensions_left: DIMENSION_ALLOWANCE + reflection.module().words().len(),
            parts_left: MOST_PARTS,
        };
        let (mut structs, mut offered) = (Vec::new(), Vec::new());
        for ty in reflection.types.reached_from(roots).filter(|ty| matches!(ty.kind, TypeKind::Struct(_))) {
            let (fields, name) = (planner.fields(ty)?, ty.name.as_bytes().to_vec());
            // Unnamed blocks at different places may look alike by chance.
            let by_name =
                Some(Identity::Name(name.clone())).filter(|_| !name.is_empty() || !blocks.contains_key(&ty.id));
            let identities = by_name.into_iter().chain(blocks.get(&ty.id).cloned());
            let keys: Vec<(Identity, Vec<Field>)> = identities.map(|identity| (identity, fields.clone())).collect();
            let layouts = &mut *planner.layouts;
            let index = keys.iter().find_map(|key| layouts.shared.get(key).copied()).unwrap_or_else(|| {
                layouts.structs.push(Struct::new(fields));
                layouts.structs.len() - 1
            });
            let Struct { size, alignment, .. } = layouts.structs[index];
            planner.hosts.insert(ty.id, Host { size, alignment, shape: Shape::Struct(index) });
            offered.extend(keys.into_iter().map(|key| (key, index)));
            structs.push(Declared { id: ty.id, name, index });
        }
        offered.into_iter().for_each(|(key, index)| _ = self.shared.entry(key).or_insert(index));
        self.modules.push(ModuleLayout { name: name.to_owned(), constants: constants::groups(reflection), structs });
        Ok(())
    }
}

/// The state of laying out one module's structs.
struct Planner<'a, 'm> {
    reflection: &'a Reflection<'m>,
    layouts: &'a mut Layouts,
    /// The type of each struct so far.
    hosts: BTreeMap<Id, Host>,
    dimensions_left: usize,
    parts_left: usize,
}

impl Planner<'_, '_> {
    /// The fields of a struct, in the order of their offsets.
    fn fields(&mut self, ty: &TypeInfo<'_>) -> context::Result<Vec<Field>> {
        let (module, id) = (self.reflection.module(), ty.id);
        let refuse = |index: usize, reason: &str| {
            let place = module.definition(id).map(|inst| inst.at(word::TypeStruct::MEMBER_TYPES + index));
            fault(&rules::RUST_LAYOUT, place, format!("member {index} of {id} {reason}"))
        };
        let (mut scope, mut members) = (Scope::default(), Vec::new());
        for (index, member) in ty.members().iter().enumerate() {
            let offset = member.offset.ok_or_else(|| refuse(index, "has no offset"))?.into();
            let host = self.member(member).map_err(|reason| refuse(index, reason))?;
            let name = scope.snake_case(member.name.as_bytes(), &format!("member{index}"));
            members.push(Field { member: index, offset, name, notes: self.notes(member), host });
        }
        members.sort_by_key(|field| (field.offset, field.host.size));
        let mut fields: Vec<Field> = Vec::new();
        for next in members {
            while let Some(last) = fields.pop_if(|last| last.offset.saturating_add(last.host.size) > next.offset) {
                let parts = self.split(last, &mut scope);
                let parts = parts.ok_or_else(|| refuse(next.member, "overlaps the member before it"))?;
                let too_many = || refuse(next.member, &format!("needs more than {MOST_PARTS} fields to be split off"));
                self.parts_left = self.parts_left.checked_sub(parts.len()).ok_or_else(too_many)?;
                fields.extend(parts);
            }
            fields.push(next);
        }
        match fields.iter().find(|field| field.offset.saturating_add(field.host.size) > u32::MAX.into()) {
            Some(field) => Err(refuse(field.member, "ends past 4 GiB")),
            None => Ok(fields),
        }
    }

    /// Takes `field` apart by one level, to free the padding at its end. HLSL puts the next member there.
    fn split(&self, field: Field, scope: &mut Scope) -> Option<Vec<Field>> {
        let mut part = |suffix: &str, offset: u64, notes: &[String], host| {
            let name = scope.snake_case(format!("{}_{suffix}", field.name).as_bytes(), "part");
            Field {
                member: field.member,
                offset: field.offset.saturating_add(offset),
                name,
                notes: notes.to_vec(),
                host,
            }
        };
        Some(match field.host.shape.clone() {
            Shape::Vector { number, length, used } if used < length => {
                vec![Field { host: number.vector(used, 0), ..field }]
            }
            Shape::Number(_) | Shape::Vector { .. } => return None,
            Shape::Padded(host, _) | Shape::Array(host, 1) => vec![Field { host: *host, ..field }],
            Shape::Array(element, length) => {
                let rest = element.clone().array(length.checked_sub(1)?);
                let last = part("last", rest.size, &field.notes, *element);
                vec![Field { host: rest, ..field }, last]
            }
            Shape::Struct(index) => {
                let inner = self.layouts.structs[index].fields.iter();
                inner.map(|inner| part(&inner.name, inner.offset, &inner.notes, inner.host.clone())).collect()
            }
        })
    }

    /// Says what a field's type does not.
    fn notes(&self, member: &Member<'_>) -> Vec<String> {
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
        [what, order, length].into_iter().flatten().collect()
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
            TypeKind::Struct(_) => self.hosts.get(&ty.id).ok_or("is not a struct declared before it")?.clone(),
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

    /// An element with the padding that makes it as large as `stride`.
    fn strided(&self, element: Host, stride: u64) -> Option<Host> {
        if stride.checked_sub(element.size)? == 0 {
            return Some(element);
        }
        let wrapper = if stride.is_multiple_of(element.alignment) { Wrapper::Padded } else { Wrapper::Unaligned };
        let is_packed = wrapper == Wrapper::Unaligned || self.layouts.has_packed_wrappers;
        let alignment = if is_packed { 1 } else { element.alignment };
        Some(Host { size: stride, alignment, shape: Shape::Padded(Box::new(element), wrapper) })
    }
}

//! Puts vectors, matrices, arrays and structs together, and takes them apart.

use super::constants::constant;
use super::types::{require_count, two_to_four};
use super::{Frontend, Mistake, MistakeKind, Ty, TyKind, Val};
use crate::{Instructions, Op};

impl Frontend {
    /// A composite from its parts. A vector also takes shorter vectors, or one scalar for all its components. If the
    /// parts are constants, so is the result, which then needs no open function.
    #[track_caller]
    pub fn construct(&mut self, ty: Ty, parts: &[Val]) -> Result<Val, Mistake> {
        self.checked("construct", |f| {
            let count =
                f.types.part_count(ty).ok_or_else(|| f.mismatch("a composite type of a fixed size", ty))? as usize;
            let mut parts = parts.to_vec();
            if let TyKind::Vector { component, .. } = *f.kind(ty) {
                if matches!(parts[..], [only] if only.ty == component) {
                    parts = vec![parts[0]; count];
                }
                let mut components = 0;
                for part in &parts {
                    let numbers = f.types.numbers(part.ty).filter(|numbers| numbers.component == component);
                    components += numbers.ok_or_else(|| f.mismatch(&f.type_name(component), part.ty))?.count as usize;
                }
                require_count(components, count)?;
                if let [whole] = parts[..] {
                    return Ok(whole);
                }
            } else {
                require_count(parts.len(), count)?;
                (0..).zip(&parts).try_for_each(|(index, &part)| f.require_type(part, f.part_type(ty, index)?))?;
            }
            if parts.len() == count && parts.iter().all(|part| part.is_constant) {
                let id = f.id_of(ty, None);
                return Ok(constant(f.b.constant_composite(id, parts.iter().map(|part| part.id)), ty));
            }
            f.instruction(Op::CompositeConstruct, ty, &parts)
        })
    }

    /// The component, column, element or member at `index`.
    #[track_caller]
    pub fn extract(&mut self, whole: Val, index: u32) -> Result<Val, Mistake> {
        self.checked("extract", |f| {
            f.value(f.part_type(whole.ty, index)?, |b, ty| b.composite_extract(ty, whole.id, [index]))
        })
    }

    /// A copy of `whole` with `part` at `index`.
    #[track_caller]
    pub fn insert(&mut self, whole: Val, index: u32, part: Val) -> Result<Val, Mistake> {
        self.checked("insert", |f| {
            f.require_type(part, f.part_type(whole.ty, index)?)?;
            f.value(whole.ty, |b, ty| b.composite_insert(ty, part.id, whole.id, [index]))
        })
    }

    /// One to four components of a vector, in any order: `&[2, 1, 0]` is `.zyx`.
    #[track_caller]
    pub fn swizzle(&mut self, vector: Val, components: &[u32]) -> Result<Val, Mistake> {
        self.checked("swizzle", |f| {
            let TyKind::Vector { component, .. } = *f.kind(vector.ty) else {
                return Err(f.mismatch("a vector", vector.ty));
            };
            components.iter().try_for_each(|&index| f.part_type(vector.ty, index).map(drop))?;
            if let &[index] = components {
                return f.value(component, |b, ty| b.composite_extract(ty, vector.id, [index]));
            }
            let ty = f.types.with_count(component, two_to_four(components.len().try_into().unwrap_or(u32::MAX))?);
            f.value(ty, |b, ty| b.vector_shuffle(ty, vector.id, vector.id, components.iter().copied()))
        })
    }

    /// The position of a struct's member. The type may also be a pointer to the struct.
    #[track_caller]
    pub fn member_index(&mut self, ty: Ty, name: &str) -> Result<u32, Mistake> {
        self.checked("member_index", |f| {
            let ty = if let TyKind::Pointer { pointee, .. } = *f.kind(ty) { pointee } else { ty };
            let TyKind::Struct { members, .. } = f.kind(ty) else { return Err(f.mismatch("a struct", ty)) };
            let missing = || MistakeKind::Range(format!("{} has no member `{name}`", f.type_name(ty)));
            members.iter().position(|member| member.0 == name).map(|index| index as u32).ok_or_else(missing)
        })
    }
}

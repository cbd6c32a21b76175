//! The built-ins that need their capability only when a shader accesses them.
//!
//! Front ends declare all of `gl_PerVertex` whether or not the shader uses it, so declaring these needs nothing.

use super::AnyOf;
use crate::grammar::{BuiltIn, Capability as C, CapabilitySet, Decoration, Entry, ExecutionModel, Op, StorageClass};
use crate::{Id, Inst, Module, PathUse};

/// An instruction that needs a capability to access a built-in.
///
/// See the [example of `needs`](crate::needs).
#[derive(Clone, Copy, Debug)]
pub struct BuiltInNeed<'m> {
    /// The load, store or copy.
    pub inst: Inst<'m>,
    /// What it accesses.
    pub built_in: BuiltIn,
    /// The one capability that it needs.
    pub any_of: AnyOf,
}

/// Whether `entry` is a built-in that may be declared without the capability that the grammar lists.
pub fn is_free_to_declare(entry: &Entry) -> bool {
    entry.table() == BuiltIn::table()
        && matches!(BuiltIn(entry.value()), BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
}

/// A built-in variable or member, and the capability for accessing it.
struct Guarded {
    variable: Id,
    member: Option<u32>,
    /// How many array levels are around the block that has the member.
    array_levels: usize,
    built_in: BuiltIn,
    any_of: AnyOf,
}

/// Calls `visit` with each access to `ClipDistance` or `CullDistance`, and each write of `PointSize` by a tessellation
/// or geometry shader, unless its capability is in `declared`. Storing a whole block writes all of its members.
pub fn for_each_built_in_access<'m>(
    module: &'m Module<'m>,
    declared: &CapabilitySet,
    mut visit: impl FnMut(BuiltInNeed<'m>),
) {
    let guarded = guarded_built_ins(module, declared);
    if guarded.is_empty() {
        return;
    }
    let of_variable = |variable: Id| {
        let first = guarded.partition_point(|it| it.variable < variable);
        guarded[first..].iter().take_while(move |it| it.variable == variable)
    };
    module.for_each_path_use(
        |variable| of_variable(variable).next().is_some(),
        |inst, path, used| {
            if matches!(used, PathUse::Index(_)) {
                return;
            }
            for candidate in of_variable(path.variable) {
                let is_accessed = match (candidate.member, path.indexes().get(candidate.array_levels)) {
                    (None, _) => true,
                    (Some(member), Some(&index)) => module.constant_u64(index) == Some(member.into()),
                    (Some(_), None) => used != PathUse::Read,
                };
                if is_accessed && (candidate.built_in != BuiltIn::PointSize || used != PathUse::Read) {
                    visit(BuiltInNeed { inst, built_in: candidate.built_in, any_of: candidate.any_of });
                }
            }
        },
    );
}

/// The built-ins of the entry points whose capabilities are not in `declared`, sorted by variable.
fn guarded_built_ins(module: &Module<'_>, declared: &CapabilitySet) -> Vec<Guarded> {
    let mut guarded = Vec::new();
    let is_in_module = |built_in: BuiltIn| module.mentions(BuiltIn::table(), built_in.0);
    if ![BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance].into_iter().any(is_in_module) {
        return guarded;
    }
    for entry in module.entry_points() {
        let for_point_size: AnyOf = match entry.model {
            ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => &[C::TessellationPointSize],
            ExecutionModel::Geometry => &[C::GeometryPointSize],
            _ => &[],
        };
        for variable in entry.interface(module) {
            let pointer = module.type_of(variable);
            if !matches!(pointer.storage, Some(StorageClass::Input | StorageClass::Output)) {
                continue;
            }
            let data = module.ty(pointer.element);
            let block = if data.is_array() { module.ty(data.element) } else { data };
            let decorations =
                module.decorations_with_members(if block.op == Op::TypeStruct { block.id } else { variable });
            // A block of built-ins has a few decorations for each of a few members.
            let decorations = decorations.into_iter().take(BuiltIn::table().entries().len());
            for decorated in decorations.filter(|decorated| decorated.kind == Decoration::BuiltIn) {
                let built_in = BuiltIn(decorated.value);
                let any_of: AnyOf = match built_in {
                    BuiltIn::ClipDistance => &[C::ClipDistance],
                    BuiltIn::CullDistance => &[C::CullDistance],
                    BuiltIn::PointSize => for_point_size,
                    _ => &[],
                };
                if !any_of.is_empty() && !declared.contains_any(any_of) {
                    let array_levels = usize::from(data.is_array());
                    guarded.push(Guarded { variable, member: decorated.member(), array_levels, built_in, any_of });
                }
            }
        }
    }
    let key = |it: &Guarded| (it.variable, it.member, it.any_of[0].0);
    guarded.sort_unstable_by_key(key);
    guarded.dedup_by_key(|it| key(it));
    guarded
}

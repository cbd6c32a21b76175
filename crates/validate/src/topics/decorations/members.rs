//! Vulkan's rules for the decorations of inputs and outputs, where they apply to members and elements. `spirv-val`
//! looks only at variables of scalars and integer vectors.

use crate::engine::subject;
use crate::prelude::*;
use Decoration as D;
use StorageClass as S;
use std::collections::BTreeSet;

rules! {
    /// In Vulkan, a fragment input is `Flat` wherever it holds an integer or a 64-bit float: in an array, a vector or
    /// a member too. A `PerVertexKHR` input is not interpolated, and needs no decoration.
    FLAT = "entry-point.flat-parts", fix "Decorate the variable or the member `Flat`.", vuids [4744], level Strict;
    /// In Vulkan, the members of a vertex input or a fragment output have no `Flat`, `NoPerspective`, `Sample` or
    /// `Centroid` either.
    INTERPOLATION = "entry-point.interpolated-member", fix "Remove the decoration.", vuids [6201, 6202], level Strict;
    /// In Vulkan, a member that is a built-in has no `Location` or `Component`.
    LOCATED_BUILT_IN = "entry-point.located-builtin-member", fix "Remove the decoration.", vuids [4915], level Strict;
    /// In Vulkan, a compute or ray tracing entry point lists no `Output` variable, even one that it does not use.
    LISTED_OUTPUT = "storage.listed-output", fix "Take the variable out of the entry point's interface.",
        vuids [4644], level Strict;
}

/// A struct with more members or decorations than this is judged only once for each way in which it is used.
const FEW_MEMBERS: usize = 32;

pub(super) fn check(cx: &Context) {
    let mut judged = BTreeSet::new();
    for entry in cx.entry_points() {
        for id in entry.interface(cx) {
            let pointer = cx.type_of(id);
            let Some(storage @ (S::Input | S::Output)) = pointer.storage else { continue };
            let data = cx.ty(pointer.element);
            let model = entry.model;
            let is_plain =
                data.op == Op::TypeFloat || (data.op == Op::TypeVector && data.width == 32) || data.op == Op::TypeInt;
            if storage == S::Output && Stages::COMPUTE.or(Stages::RAY).has(model) {
                cx.passes(listed_output(cx, entry, id));
            } else if !is_plain && !cx.is_poisoned(id) {
                let block = if data.is_array() { cx.ty(data.element) } else { data };
                let must_be_flat = (model, storage) == (ExecutionModel::Fragment, S::Input)
                    && !is_exempt_from_flat(cx.decorations(id));
                let is_wide =
                    cx.decorations_with_members(block.id).as_slice().len().max(block.count as usize) > FEW_MEMBERS;
                if !is_wide || judged.insert((block.id, model, storage, must_be_flat)) {
                    cx.passes(if must_be_flat { flat(cx, id, block) } else { Ok(()) });
                    cx.passes(members(cx, model, storage, id, block));
                }
            }
        }
    }
}

fn listed_output(cx: &Context, entry: &EntryInst, id: Id) -> Check {
    // A use in a function has been reported already.
    let is_used = cx.users(id).any(|(user, _)| user.index() >= cx.code().start);
    // Some front ends list every variable of a module for each of its stages.
    let may_be_for_another = !cx.module_stages().is_within(Stages::COMPUTE.or(Stages::RAY));
    ensure!(is_used || may_be_for_another, LISTED_OUTPUT, cx.inst(entry.inst), vuid 4644,
        "the `{}` stage has no outputs, but {} lists {id}", entry.model, Quoted(entry.name(cx)));
    Ok(())
}

fn members(cx: &Context, model: ExecutionModel, storage: StorageClass, id: Id, block: &Type) -> Check {
    let edge_vuid = match (model, storage) {
        (ExecutionModel::Vertex, S::Input) => Some(6202),
        (ExecutionModel::Fragment, S::Output) => Some(6201),
        _ => None,
    };
    for on in cx.decorations_with_members(block.id) {
        let Some(member) = on.member() else { continue };
        match on.kind {
            D::Flat | D::NoPerspective | D::Sample | D::Centroid => {
                ensure!(edge_vuid.is_none(), INTERPOLATION, cx.inst(on.inst), vuid edge_vuid,
                    "{} cannot be `{}` as an `{storage}` of the `{model}` stage", subject(id, Some(member)), on.kind);
            }
            D::Location | D::Component => {
                ensure!(!cx.member_decorations(block.id, member).has(D::BuiltIn), LOCATED_BUILT_IN, cx.inst(on.inst),
                    vuid 4915, "{} is a built-in, so it cannot have a `{}`", subject(block.id, Some(member)), on.kind);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Built-ins such as `SampleMask` are not interpolated, and neither is what comes for each vertex or primitive.
fn is_exempt_from_flat(decorations: Decorations) -> bool {
    let exempts =
        |kind| matches!(kind, D::Flat | D::BuiltIn | D::PerVertexKHR | D::PerPrimitiveEXT | D::ExplicitInterpAMD);
    decorations.into_iter().any(|on| exempts(on.kind))
}

/// Checks the fragment input `id`, which holds `data` or an array of it, and is not `Flat` itself.
fn flat(cx: &Context, id: Id, data: &Type) -> Check {
    let needs_flat = |ty: Id| {
        let scalars = cx.ty(if cx.ty(ty).is_array() { cx.contents(ty).innermost } else { ty });
        matches!(scalars.scalar, Scalar::Signed | Scalar::Unsigned)
            || (scalars.scalar == Scalar::Float && scalars.width == 64)
    };
    let mut members = (0..).zip(cx.members(data.id));
    let member =
        members.find(|&(index, ty)| needs_flat(ty) && !is_exempt_from_flat(cx.member_decorations(data.id, index)));
    // The rules for entry points have reported a variable that is an integer vector.
    let is_reported = cx.type_of(id).element == data.id && data.is(INT.or_vector());
    ensure!(member.is_none() && (is_reported || !needs_flat(data.id)), FLAT, cx.def(id), vuid 4744,
        "the fragment input {} holds integers or 64-bit floats, so it must be `Flat`",
        subject(id, member.map(|it| it.0)));
    Ok(())
}

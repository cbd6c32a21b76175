//! The declarations of variables, in every environment.

use super::{narrow, stages, tiles, vulkan};
use crate::contents::POINTERS;
use crate::prelude::*;
use crate::topics::types::is_in_vulkan;
use StorageClass as S;

rules! {
    /// A variable's result type is a pointer into the variable's own storage class: a typed one for `OpVariable`, and
    /// an untyped one for `OpUntypedVariableKHR`.
    POINTER = "variable.pointer-type", fix "Declare a pointer type with the variable's storage class, and use that.";
    /// An untyped variable names the type of its data if it allocates memory, and in Vulkan unless it is a descriptor
    /// heap.
    DATA_TYPE = "variable.data-type", fix "Add the `Data Type` operand.", vuids [11167, 11347];
    /// A variable is in the `Function` storage class exactly when it is declared in a function. None is in `Generic` or
    /// `PhysicalStorageBuffer`, which only pointers name, or in a class that the environment lacks.
    STORAGE = "variable.storage-class", fix "Use `Function` inside a function, and a class such as `Private` outside.",
        vuids [4643, 10689];
    /// An initialiser is a constant or a global variable, of the type that the variable holds.
    INITIALISER = "variable.initialiser", fix "Use a constant of that type, or store the value with `OpStore`.";
    /// Memory that something else fills has no initialiser. Vulkan allows one only in `Function`, `Private` and
    /// `Output`, and `OpConstantNull` in `Workgroup`.
    INITIALISED_STORAGE = "variable.initialised-storage", fix "Remove the initialiser.", vuids [4651, 4734];
    /// A Boolean has no defined size, so no memory that is visible outside the shader holds one, except a built-in.
    BOOLEAN = "variable.boolean", fix "Hold a 32-bit integer, and compare it with zero.", vuids [7290];
    /// Under logical addressing a variable holds a pointer only if it is in `Function` or `Private`, the pointer is
    /// into `StorageBuffer` or `Workgroup`, and the module has variable pointers for that class.
    HELD_POINTER = "variable.held-pointer",
        fix "Hold an index instead, or declare `VariablePointers`. Unlegalised HLSL needs `--relax-logical-pointer`.";
    /// Cooperative matrices are spread over invocations, so only `Function` and `Private` variables hold them.
    COOPERATIVE = "variable.cooperative-matrix", fix "Hold an array of scalars, and load the matrix from it.";
    /// No buffer holds an `OpTypeVectorIdEXT` of Booleans.
    BOOLEAN_VECTOR = "variable.boolean-vector", fix "Hold a vector of 32-bit integers instead.", level Strict;
}

/// A variable whose declaration is being checked.
#[derive(Clone, Copy)]
pub(super) struct Variable<'c> {
    pub inst: Inst<'c>,
    pub id: Id,
    pub storage: StorageClass,
    /// What it holds; [`Type::NONE`] if it is untyped and does not say.
    pub data: &'c Type,
}

impl Variable<'_> {
    /// Whether only one invocation can see it.
    pub(super) fn is_private(&self) -> bool {
        matches!(self.storage, S::Function | S::Private)
    }

    pub(super) fn is_interface(&self) -> bool {
        matches!(self.storage, S::Input | S::Output)
    }
}

pub(super) fn typed(cx: &Context, inst: Inst) -> Check {
    let pointer = cx.ty(inst.id(RESULT_TYPE));
    if pointer.op != Op::TypePointer {
        return Err(cx.wrong_type(&POINTER, inst, RESULT_TYPE, "an `OpTypePointer`"));
    }
    let storage = StorageClass(inst.word(word::Variable::STORAGE_CLASS));
    stages::watch_if_limited(cx, storage);
    declaration(
        cx,
        &Variable { inst, id: inst.id(word::RESULT), storage, data: cx.ty(pointer.element) },
        word::Variable::INITIALIZER,
    )
}

pub(super) fn untyped(cx: &Context, inst: Inst) -> Check {
    cx.need(&POINTER, inst, RESULT_TYPE, Declared(Op::TypeUntypedPointerKHR))?;
    let variable = Variable {
        inst,
        id: inst.id(word::RESULT),
        storage: StorageClass(inst.word(word::UntypedVariableKHR::STORAGE_CLASS)),
        data: cx.ty(inst.id(word::UntypedVariableKHR::DATA_TYPE)),
    };
    let missing = || fault!(DATA_TYPE, inst, "this `{}` variable needs a `Data Type`", variable.storage);
    match variable.storage {
        _ if inst.word_count() > word::UntypedVariableKHR::DATA_TYPE => {
            ensure!(
                variable.data.op != Op::Nop,
                DATA_TYPE,
                inst.at(word::UntypedVariableKHR::DATA_TYPE),
                "{} is not a type",
                inst.id(word::UntypedVariableKHR::DATA_TYPE)
            );
        }
        S::Function | S::Private | S::Workgroup => return Err(missing()),
        _ if !cx.is_vulkan() => {}
        S::UniformConstant if cx.heap_of(inst).is_some() => {}
        S::UniformConstant => return Err(missing().vuid(11347)),
        _ => return Err(missing().vuid(11167)),
    }
    declaration(cx, &variable, word::UntypedVariableKHR::INITIALIZER)
}

#[inline]
fn declaration(cx: &Context, variable: &Variable, initialiser_word: usize) -> Check {
    const UNUSUAL: Contains = narrow::SUSPECTS.or(Contains::ENCODED_FLOAT).or(Contains::COOPERATIVE_MATRIX);
    let data = variable.data;
    if variable.inst.word_count() > initialiser_word {
        initialiser(cx, variable, initialiser_word)?;
    }
    if data.contains(Contains::BOOL) && !variable.is_private() {
        boolean(cx, variable)?;
    }
    storage_class(cx, variable)?;
    // Outside Vulkan an image's texels may be narrow too.
    let is_unusual = data.contains(if cx.is_vulkan() { UNUSUAL } else { UNUSUAL.or(Contains::TEXTURE) });
    if is_unusual {
        opaque_parts(cx, variable)?;
    }
    if cx.is_vulkan() {
        vulkan::variable(cx, variable)?;
    }
    if is_unusual {
        narrow::variable(cx, variable)?;
    }
    match variable.storage {
        S::TileAttachmentQCOM => tiles::attachment(cx, variable),
        S::TileImageEXT if cx.has(Capability::TileImageColorReadAccessEXT) => tiles::image(cx, variable),
        _ => Ok(()),
    }
}

#[inline(never)]
fn initialiser(cx: &Context, variable: &Variable, word: usize) -> Check {
    let Variable { inst, storage, data, .. } = *variable;
    let (id, at) = (inst.id(word), inst.at(word));
    let op = cx.op_of(id);
    let is_fixed =
        op.is_constant() || (op.is_variable() && cx.def(id).word(word::Variable::STORAGE_CLASS) != S::Function.0);
    ensure!(is_fixed, INITIALISER, at, "the initialiser {id} is neither a constant nor a global variable");
    if cx.type_of(id) != data {
        return Err(cx.wrong_type(&INITIALISER, inst, word, format_args!("{data}, which the variable holds")));
    }
    let refused = |place| fault!(INITIALISED_STORAGE, at, "`{storage}` variables cannot have an initialiser{place}");
    match storage {
        S::Output | S::Private | S::Function => Ok(()),
        S::Workgroup if op == Op::ConstantNull => Ok(()),
        S::Workgroup if cx.is_vulkan() => Err(refused(" other than `OpConstantNull` in Vulkan").vuid(4734)),
        _ if cx.is_vulkan() => Err(refused(" in Vulkan").vuid(4651)),
        S::Input | S::TaskPayloadWorkgroupEXT | S::HitObjectAttributeNV | S::HitObjectAttributeEXT => Err(refused("")),
        _ => Ok(()),
    }
}

/// Whether `storage` holds what ray tracing, task or node shaders pass to one another.
#[rustfmt::skip]
fn is_payload(storage: StorageClass) -> bool {
    matches!(
        storage,
        S::RayPayloadKHR | S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::CallableDataKHR
            | S::IncomingCallableDataKHR | S::TaskPayloadWorkgroupEXT | S::HitObjectAttributeNV
            | S::HitObjectAttributeEXT | S::NodePayloadAMDX
    )
}

#[inline(never)]
fn boolean(cx: &Context, variable: &Variable) -> Check {
    let Variable { inst, id, storage, data } = *variable;
    if variable.is_interface() {
        let is_built_in = cx.decorations(id).has(Decoration::BuiltIn) || !cx.holds(data.id, Part::UserBool);
        ensure!(is_built_in, BOOLEAN, inst, vuid 7290, "{id} holds a Boolean in `{storage}`, but is not a built-in");
    } else {
        let is_hidden = matches!(storage, S::Workgroup | S::CrossWorkgroup | S::UniformConstant) || is_payload(storage);
        let exposed = |rule: &'static Rule| {
            fault!(rule, inst, "{id} holds a Boolean in `{storage}`, which is visible outside the shader")
        };
        match is_hidden {
            true => {}
            false if cx.holds(data.id, Part::Bool) => return Err(exposed(&BOOLEAN)),
            false => cx.report(exposed(&BOOLEAN_VECTOR)),
        }
    }
    Ok(())
}

#[inline]
fn storage_class(cx: &Context, variable: &Variable) -> Check {
    let Variable { inst, id, storage, .. } = *variable;
    let at = || inst.at(word::Variable::STORAGE_CLASS);
    match storage {
        S::TileAttachmentQCOM => {
            let is_enabled = cx.has(Capability::TileShadingQCOM);
            ensure!(is_enabled, STORAGE, at(), vuid 10689, "`{storage}` needs the capability `TileShadingQCOM`");
        }
        _ if cx.is_vulkan() && !is_in_vulkan(storage) => {
            return Err(fault!(STORAGE, at(), vuid 4643, "Vulkan has no `{storage}` storage class"));
        }
        S::Generic | S::PhysicalStorageBuffer => {
            return Err(fault!(STORAGE, at(), "a variable cannot be in `{storage}`, which only pointers can name"));
        }
        _ => {}
    }
    if cx.function.is_some() {
        ensure!(storage == S::Function, STORAGE, at(), "{id} is declared in a function, but is in `{storage}`");
    } else {
        ensure!(storage != S::Function, STORAGE, at(), "{id} is in `Function`, but is declared outside any function");
    }
    if cx.ty(inst.id(RESULT_TYPE)).storage != Some(storage) {
        return Err(cx.wrong_type(&POINTER, inst, RESULT_TYPE, format_args!("a pointer into `{storage}`")));
    }
    Ok(())
}

/// The rules for holding logical pointers and cooperative matrices, neither of which has a form in memory.
#[inline(never)]
fn opaque_parts(cx: &Context, variable: &Variable) -> Check {
    let Variable { inst, id, storage, data } = *variable;
    if !data.contains(POINTERS.or(Contains::COOPERATIVE_MATRIX)) {
        return Ok(());
    }
    let contents = cx.contents(data.id);
    if let Some(target) = contents.logical_pointer
        && cx.has_logical_pointers()
        && !cx.options.relax_logical_pointer
    {
        let problem = match target {
            S::StorageBuffer if !cx.has(Capability::VariablePointersStorageBuffer) => {
                Some("needs the capability `VariablePointersStorageBuffer`")
            }
            S::Workgroup if !cx.has(Capability::VariablePointers) => Some("needs the capability `VariablePointers`"),
            S::StorageBuffer | S::Workgroup if variable.is_private() => None,
            S::StorageBuffer | S::Workgroup => Some("only a `Function` or `Private` variable can"),
            _ => Some("logical addressing does not allow"),
        };
        if let Some(problem) = problem {
            return Err(fault!(HELD_POINTER, inst, "{id} holds a pointer into `{target}`, which {problem}"));
        }
    }
    let is_allowed = variable.is_private() || !contents.has(Part::CooperativeMatrix);
    ensure!(is_allowed, COOPERATIVE, inst, "{id} holds a cooperative matrix in `{storage}`");
    Ok(())
}

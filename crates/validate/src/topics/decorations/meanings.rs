//! What single decorations demand of their targets, however they were applied.

use super::{is_sound, misapplied};
use crate::engine::subject;
use crate::prelude::*;
use crate::topics::{annotations, barriers};
use Decoration as D;
use StorageClass as S;
use std::cell::OnceCell;

rules! {
    /// Some decorations describe only certain results. `RelaxedPrecision` is not for types, `Uniform` is for values,
    /// `NoSignedWrap` and `NoUnsignedWrap` are for integer arithmetic that can wrap, `Location` is for typed variables
    /// and members, and `Block` is for structs, also when a group applies them.
    SUBJECT = "decoration.subject", fix "Move the decoration to what it describes, or remove it.";
    /// `Component` places an input or output within its location. In Vulkan it is on a scalar or vector, or an array
    /// of them, which must fit in the location's four 32-bit components. A 64-bit scalar takes two, from 0 or 2.
    COMPONENT = "decoration.component", fix "Start at a lower component, or give the variable a location of its own.",
        vuids [4920, 4921, 4922, 4923, 7703, 10583];
    /// `NonWritable` and `NonReadable` are for buffers, storage images and tensors. From SPIR-V 1.4, `NonWritable` can
    /// also be on a `Private` or `Function` variable.
    ACCESS = "decoration.access", fix "Remove the decoration; it has no meaning for this memory.";
    /// In a shader, `FPRoundingMode` is on an `OpFConvert` whose result is only stored, as 16-bit floats, to a buffer
    /// or an interface; Vulkan allows only `RTE` and `RTZ`. In a kernel it is on a conversion to or from a float.
    ROUNDING = "decoration.rounding-mode", fix "Remove it, or set the rounding for the entry point with a mode.",
        vuids [4675];
    /// Under the Vulkan memory model, each access says whether it is coherent or volatile, and no decoration does.
    MEMORY_MODEL = "decoration.memory-model",
        fix "Use the `MakePointerAvailable`, `MakePointerVisible` and `Volatile` operands on the accesses.";
}

/// Returns the fault of a misapplied decoration unless the first argument holds.
macro_rules! require {
    ($holds:expr, $cx:expr, $rule:expr, $decorated:expr, $vuid:expr, $($format:tt)+) => {
        if !$holds {
            return Err(misapplied($cx, &$rule, $decorated, format_args!($($format)+)).vuid($vuid));
        }
    };
}

pub(super) fn check(cx: &Context) {
    let buffer_pointers = OnceCell::new();
    let has_groups = cx.has_op(Op::DecorationGroup);
    let mut last_rounded = Id::NONE;
    for decorated in cx.all_decorations() {
        let op = || cx.op_of(decorated.target);
        let on_member = decorated.member().is_some();
        let check = match decorated.kind {
            D::RelaxedPrecision if !on_member && op().is_type() => wrong_subject(cx, decorated, "a value or a member"),
            D::Block | D::BufferBlock if op() != Op::TypeStruct => wrong_subject(cx, decorated, "a struct type"),
            D::Location if !on_member && op() != Op::Variable => {
                wrong_subject(cx, decorated, "a typed variable or a member")
            }
            D::NoSignedWrap | D::NoUnsignedWrap if !can_wrap(op()) => {
                wrong_subject(cx, decorated, "integer addition, subtraction, multiplication, negation or left shift")
            }
            D::Uniform | D::UniformId => uniform(cx, decorated),
            D::NonWritable | D::NonReadable if !on_member => access(cx, &buffer_pointers, decorated),
            D::Component => component(cx, decorated),
            D::FPRoundingMode => {
                rounding(cx, decorated, std::mem::replace(&mut last_rounded, decorated.target) != decorated.target)
            }
            D::Coherent | D::Volatile if cx.memory_model == MemoryModel::Vulkan => {
                let kind = decorated.kind;
                let subject = subject(decorated.target, decorated.member());
                let message = format_args!("{subject} cannot be `{kind}` under the `Vulkan` memory model");
                Err(misapplied(cx, &MEMORY_MODEL, decorated, message))
            }
            _ if has_groups => Ok(()),
            _ => continue,
        };
        let check = check.and_then(|()| if has_groups { annotations::suits_target(cx, decorated) } else { Ok(()) });
        // A group's decorations are judged where it applies them, except for those that are banned outright.
        if let Err(fault) = check
            && is_sound(cx, decorated)
            && (op() != Op::DecorationGroup || *fault.0.rule == MEMORY_MODEL)
        {
            cx.report(fault);
        }
    }
}

fn can_wrap(op: Op) -> bool {
    op.is_extended() || matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate)
}

#[cold]
fn wrong_subject(cx: &Context, decorated: &Decorated, needed: &str) -> Check {
    let Decorated { kind, target, .. } = *decorated;
    let message = format_args!("`{kind}` is for {needed}, but {target} is an `{}`", cx.op_of(target));
    Err(misapplied(cx, &SUBJECT, decorated, message))
}

fn uniform(cx: &Context, decorated: &Decorated) -> Check {
    if matches!(cx.type_of(decorated.target).op, Op::Nop | Op::TypeVoid) {
        return wrong_subject(cx, decorated, "a value that is not void");
    }
    let inst = cx.inst(decorated.inst);
    if inst.op() == Op::DecorateId && !cx.is_poisoned(inst.id(word::Decorate::PARAMETERS)) {
        let target = cx.def(decorated.target);
        return barriers::execution_scope(cx, inst, word::Decorate::PARAMETERS)
            .map_err(|fault| fault.related(target, "for this value"));
    }
    Ok(())
}

fn is_buffer(cx: &Context, variable: Inst) -> bool {
    let block = cx.descriptor_type(cx.data_type(variable)).id;
    match S(variable.word(word::Variable::STORAGE_CLASS)) {
        S::Uniform => cx.is_block(block),
        S::StorageBuffer => cx.decorations(block).has(D::Block),
        _ => false,
    }
}

/// The types of the variables that are buffers, sorted.
fn buffer_pointer_types(cx: &Context) -> Vec<Id> {
    let mut types: Vec<Id> =
        cx.global_variables().filter(|&it| is_buffer(cx, it)).map(|it| it.id(RESULT_TYPE)).collect();
    types.sort_unstable();
    types
}

fn access(cx: &Context, buffer_pointers: &OnceCell<Vec<Id>>, decorated: &Decorated) -> Check {
    let Decorated { kind, target, .. } = *decorated;
    let object = cx.def(target);
    let pointer = cx.type_of(target);
    let may_be_constant = kind == D::NonWritable && cx.version >= Version::V1_4;
    let is_image_or_tensor = || {
        let ty = cx.descriptor_type(cx.ty(pointer.element));
        ty.op == Op::TypeTensorARM
            || (ty.op == Op::TypeImage && cx.image(ty.id).is_some_and(|it| it.sampled == Some(false)))
    };
    let holds = match (object.op(), pointer.storage) {
        (Op::RawAccessChainNV, _) | (Op::Variable, Some(S::TileAttachmentQCOM)) => true,
        (Op::BufferPointerEXT, storage) => kind == D::NonReadable || storage != Some(S::Uniform),
        (Op::Variable, Some(S::Function | S::Private)) => may_be_constant,
        (Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter, Some(S::UniformConstant)) => {
            is_image_or_tensor()
        }
        (Op::Variable | Op::UntypedVariableKHR, _) if is_buffer(cx, object) => true,
        (Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter, _) => {
            buffer_pointers.get_or_init(|| buffer_pointer_types(cx)).binary_search(&pointer.id).is_ok()
        }
        _ => return wrong_subject(cx, decorated, "a variable, a pointer parameter or a member"),
    };
    let locals = if may_be_constant { "a `Private` or `Function` variable, " } else { "" };
    require!(
        holds,
        cx,
        ACCESS,
        decorated,
        None,
        "`{kind}` is for {locals}a buffer block, a storage image or a tensor, but {target} is {pointer}"
    );
    Ok(())
}

fn component(cx: &Context, decorated: &Decorated) -> Check {
    let target = decorated.target;
    let first = decorated.value;
    let pointer = cx.type_of(target);
    let mut ty = match (decorated.member(), cx.op_of(target)) {
        (Some(index), _) => match cx.member_layout(target, index) {
            Some(member) => cx.ty(member.ty),
            None => return Ok(()),
        },
        (None, Op::Variable) if matches!(pointer.storage, Some(S::Input | S::Output)) => cx.ty(pointer.element),
        (None, Op::FunctionParameter) => cx.ty(if pointer.is_pointer() { pointer.element } else { pointer.id }),
        _ => return wrong_subject(cx, decorated, "an `Input` or `Output` variable, a parameter or a member"),
    };
    if !cx.is_vulkan() || !is_sound(cx, decorated) {
        return Ok(());
    }
    if ty.op == Op::TypeArray {
        ty = cx.ty(cx.contents(ty.id).innermost);
    }
    let is_numeric = ty.is(NUMBER.or_vector());
    require!(is_numeric, cx, COMPONENT, decorated, 10583, "`Component` is for scalars and vectors, not for {ty}");
    require!(first <= 3, cx, COMPONENT, decorated, 4920, "`Component` is {first}, but a location has only 0 to 3");
    let (needed, vuid) = match ty.width {
        16 | 32 => (ty.count, 4921),
        64 => {
            require!(ty.count <= 2, cx, COMPONENT, decorated, 7703, "{ty} spans locations, so it has no `Component`");
            let is_even = first.is_multiple_of(2);
            require!(is_even, cx, COMPONENT, decorated, 4923, "{ty} starts at component 0 or 2, not {first}");
            (ty.count * 2, 4922)
        }
        _ => return Ok(()),
    };
    require!(
        needed <= 4 - first,
        cx,
        COMPONENT,
        decorated,
        vuid,
        "{ty} takes {needed} components, but from `Component` {first} its location has {} left",
        4 - first
    );
    Ok(())
}

fn rounding(cx: &Context, decorated: &Decorated, is_first_on_target: bool) -> Check {
    if cx.has(Capability::Shader) {
        shader_rounding(cx, decorated)?;
        if is_first_on_target {
            is_only_stored(cx, decorated)?;
        }
    }
    if !cx.has(Capability::Kernel) {
        return Ok(());
    }
    let inst = cx.def(decorated.target);
    let is_sqrt =
        cx.ext_set_of(inst) == Some(ExtSet::OpenCl) && inst.word(word::ExtInst::INSTRUCTION) == ext::opencl::Op::sqrt.0;
    let (holds, problem) = if is_sqrt || inst.op() == Op::FDiv {
        (cx.has(Capability::RoundedDivideSqrtINTEL), "without the capability `RoundedDivideSqrtINTEL`")
    } else {
        let converts = [Op::ConvertFToU, Op::ConvertFToS, Op::ConvertSToF, Op::ConvertUToF, Op::FConvert];
        (converts.contains(&inst.op()), "but only a conversion to or from a float")
    };
    require!(holds, cx, ROUNDING, decorated, None, "`FPRoundingMode` cannot decorate `{}` {problem}", cx.name_of(inst));
    Ok(())
}

fn shader_rounding(cx: &Context, decorated: &Decorated) -> Check {
    let op = cx.op_of(decorated.target);
    let mode = FPRoundingMode(decorated.value);
    require!(op == Op::FConvert, cx, ROUNDING, decorated, None, "a shader can round only `OpFConvert`, not `{op}`");
    let is_allowed = !cx.is_vulkan() || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ);
    require!(is_allowed, cx, ROUNDING, decorated, 4675, "Vulkan rounds only with `RTE` or `RTZ`, not `{mode}`");
    Ok(())
}

/// Checks the uses of a value that a shader rounds.
fn is_only_stored(cx: &Context, decorated: &Decorated) -> Check {
    const STORAGE: [StorageClass; 6] =
        [S::StorageBuffer, S::PhysicalStorageBuffer, S::Uniform, S::PushConstant, S::Input, S::Output];
    let target = decorated.target;
    for (user, word) in cx.users(target) {
        let op = user.op();
        let pointer = cx.type_of(user.id(word::Store::POINTER));
        if op == Op::FConvert || op.is_debug() || op.is_decoration() || cx.is_non_semantic(user) {
            continue;
        }
        let needed = if op != Op::Store || word != word::Store::OBJECT {
            "stored".to_owned()
        } else if !cx.ty(pointer.element).is(FLOAT.bits(16).or_vector()) {
            "stored as 16-bit floats".to_owned()
        } else if !pointer.storage.is_some_and(|storage| STORAGE.contains(&storage)) {
            format!("stored to {}", one_of(STORAGE))
        } else {
            continue;
        };
        let message = format_args!("{target} has `FPRoundingMode`, so it can only be {needed}");
        return Err(misapplied(cx, &ROUNDING, decorated, message).related(user.at(word), "but it is used here"));
    }
    Ok(())
}

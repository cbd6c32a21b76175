//! Calls against the types of their callees.

use super::FIRST_PARAMETER;
use crate::prelude::*;
use crate::topics::{composites::Likeness, pointers};

rules! {
    /// A call names a function, has its return type, and gives one argument of the right type for each parameter.
    CALL = "function.call", fix "Match the callee's `OpTypeFunction`. Types that only look alike are still different.";
    /// Under logical addressing, a pointer argument is a whole variable or parameter in `Function`, `Private`,
    /// `Workgroup`, `UniformConstant` or a few rarer classes. Variable pointers add `StorageBuffer`, and computed
    /// pointers.
    POINTER_ARGUMENT = "function.pointer-argument",
        fix "Copy the value through a local variable. For unlegalised HLSL, pass `--before-hlsl-legalization`.";
    /// The function that `OpCooperativeMatrixPerElementOpEXT` applies takes a row, a column, an element, and then each
    /// further operand or its element. It returns an element.
    PER_ELEMENT = "function.per-element",
        fix "Give the function two 32-bit integers first, and then the matrix's component type.";
}

/// The type of the function at `word`, unless it has none, which is the function's own fault.
#[inline]
fn callee_type<'m>(cx: &Context<'m>, rule: &'static Rule, inst: Inst, word: usize) -> Check<Option<Inst<'m>>> {
    let id = inst.id(word);
    let callee = cx.def(inst.id(word));
    ensure!(callee.op() == Op::Function, rule, inst.at(word), "`{}` needs a function, but {id} is not one", inst.op());
    Ok(Some(cx.def(callee.id(word::Function::FUNCTION_TYPE)))
        .filter(|ty| ty.op() == Op::TypeFunction && ty.id(word::TypeFunction::RETURN_TYPE) == callee.id(RESULT_TYPE)))
}

pub(super) fn call(cx: &Context, inst: Inst) -> Check {
    let Some(ty) = callee_type(cx, &CALL, inst, word::FunctionCall::FUNCTION)? else { return Ok(()) };
    let mismatch = |word, declared| {
        let fault = cx.wrong_type(&CALL, inst, word, cx.ty(ty.id(declared)));
        fault.related(
            ty.at(declared),
            format_args!("the type of {} asks for this", inst.id(word::FunctionCall::FUNCTION)),
        )
    };
    if inst.id(RESULT_TYPE) != ty.id(word::TypeFunction::RETURN_TYPE) {
        return Err(mismatch(RESULT_TYPE, word::TypeFunction::RETURN_TYPE));
    }
    let given = inst.words_from(word::FunctionCall::ARGUMENTS).len();
    let needed = ty.words_from(FIRST_PARAMETER).len();
    ensure!(
        given == needed,
        CALL,
        inst.at(word::FunctionCall::FUNCTION),
        "the call's argument count is {given}, but {} takes {needed}",
        inst.id(word::FunctionCall::FUNCTION)
    );
    for (word, declared) in (word::FunctionCall::ARGUMENTS..inst.word_count()).zip(FIRST_PARAMETER..) {
        let found = cx.type_of(inst.id(word));
        let needed = cx.ty(ty.id(declared));
        if found != needed && !(cx.options.before_hlsl_legalization && will_be_legalised(cx, inst, found, needed)?) {
            return Err(mismatch(word, declared));
        }
        if let Some(storage) = pointers::logical_storage(cx, needed) {
            pointer_argument(cx, inst, word, storage)?;
        }
    }
    Ok(())
}

#[cold]
fn will_be_legalised(cx: &Context, inst: Inst, found: &Type, needed: &Type) -> Check<bool> {
    Ok((found.op, needed.op) == (Op::TypePointer, Op::TypePointer)
        && cx.has_decorations_of(found.id, needed.id)
        && cx.logically_match(found.element, needed.element)
        && cx.are_alike(inst, Likeness::Decorations, found.element, needed.element)?)
}

fn pointer_argument(cx: &Context, inst: Inst, word: usize, storage: StorageClass) -> Check {
    use StorageClass as S;
    let id = inst.id(word);
    let place = inst.at(word);
    let may_vary = pointers::may_vary(cx, storage);
    match storage {
        S::UniformConstant => return Ok(()),
        S::Function | S::Private | S::Workgroup | S::AtomicCounter | S::TileImageEXT | S::ShaderRecordBufferKHR => {}
        S::StorageBuffer => {
            ensure!(
                may_vary,
                POINTER_ARGUMENT,
                place,
                "passing {id} needs the capability `VariablePointersStorageBuffer`"
            );
        }
        _ => return Err(fault!(POINTER_ARGUMENT, place, "{id} points into `{storage}`, and so cannot be an argument")),
    }
    let op = cx.op_of(id);
    let is_whole = op.is_variable() || op == Op::FunctionParameter;
    ensure!(is_whole || may_vary, POINTER_ARGUMENT, place, "{id} must be a variable or a parameter, but is an `{op}`");
    Ok(())
}

pub(super) fn per_element(cx: &Context, inst: Inst) -> Check {
    let Some(ty) = callee_type(cx, &PER_ELEMENT, inst, word::CooperativeMatrixPerElementOpEXT::FUNC)? else {
        return Ok(());
    };
    let matrix = cx.need(
        &PER_ELEMENT,
        inst,
        word::CooperativeMatrixPerElementOpEXT::MATRIX,
        Declared(Op::TypeCooperativeMatrixKHR),
    )?;
    cx.need(&PER_ELEMENT, inst, RESULT_TYPE, Same(FIRST_OPERAND))?;
    let function = inst.id(word::CooperativeMatrixPerElementOpEXT::FUNC);
    let place = inst.at(word::CooperativeMatrixPerElementOpEXT::FUNC);
    let found = ty.words_from(FIRST_PARAMETER).len();
    let needed = 3 + inst.words_from(word::CooperativeMatrixPerElementOpEXT::OPERANDS).len();
    ensure!(found == needed, PER_ELEMENT, place, "{function} must have {needed} parameters, but has {found}");
    let expect = |word: usize, is_met: bool, needed: &dyn std::fmt::Display| {
        let fault =
            || fault!(PER_ELEMENT, place, "the type of {function} has {} where {needed} is needed", cx.ty(ty.id(word)));
        if is_met { Ok(()) } else { Err(fault().related(ty.at(word), "here")) }
    };
    let element = cx.ty(matrix.element);
    // The function takes a row, a column and an element, and returns an element.
    [word::TypeFunction::RETURN_TYPE, FIRST_PARAMETER + 2]
        .into_iter()
        .try_for_each(|word| expect(word, ty.id(word) == element.id, element))?;
    [FIRST_PARAMETER, FIRST_PARAMETER + 1]
        .into_iter()
        .try_for_each(|word| expect(word, cx.ty(ty.id(word)).is(INT32), &INT32))?;
    for word in word::CooperativeMatrixPerElementOpEXT::OPERANDS..inst.word_count() {
        let mut given = cx.type_of(inst.id(word));
        if matches!(given.op, Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) {
            cx.need(&PER_ELEMENT, inst, word, Same(FIRST_OPERAND))?;
            given = element;
        }
        expect(word + 1, ty.id(word + 1) == given.id, given)?;
    }
    Ok(())
}

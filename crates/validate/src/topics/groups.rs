//! The group instructions of OpenCL kernels.

use crate::prelude::*;

rules! {
    /// A group vote takes and returns a Boolean. A broadcast or reduction takes a scalar or vector of the kind that its
    /// opcode names, and returns the same type.
    TYPE = "group.type", fix "Use the opcode for the type, or convert the operand.";
    /// An asynchronous copy moves numbers between `Workgroup` and `CrossWorkgroup` memory. Its count and stride are as
    /// wide as an address, and it is tracked by an `OpTypeEvent`, which `OpGroupWaitEvents` takes through a pointer.
    ASYNC_COPY = "group.async-copy", fix "Match the operands to those of `async_work_group_strided_copy`.";
}

const EVENT: Need = Declared(Op::TypeEvent);

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[
        (&[Op::GroupAny, Op::GroupAll], |cx, inst| {
            cx.signature(&TYPE, inst, Is(BOOL), word::GroupAny::PREDICATE, &[Is(BOOL)])
        }),
        (&[Op::GroupBroadcast], |cx, inst| {
            cx.signature(&TYPE, inst, Is(SCALAR.or_vector()), word::GroupBroadcast::VALUE, &[AS_RESULT])
        }),
        (&[Op::GroupFAdd, Op::GroupFMin, Op::GroupFMax], |cx, inst| {
            cx.signature(&TYPE, inst, Is(FLOAT.or_vector()), word::GroupIAdd::X, &[AS_RESULT])
        }),
        (&[Op::GroupIAdd, Op::GroupUMin, Op::GroupSMin, Op::GroupUMax, Op::GroupSMax], |cx, inst| {
            cx.signature(&TYPE, inst, Is(INT.or_vector()), word::GroupIAdd::X, &[AS_RESULT])
        }),
        (&[Op::GroupAsyncCopy], async_copy),
        (&[Op::GroupWaitEvents], wait_events),
    ],
    ..Topic::EMPTY
};

fn async_copy(cx: &Context, inst: Inst) -> Check {
    let size = Is(INT.bits(if cx.addressing == AddressingModel::Physical64 { 64 } else { 32 }));
    cx.signature(&ASYNC_COPY, inst, EVENT, word::GroupAsyncCopy::NUM_ELEMENTS, &[size, size, EVENT])?;
    let destination = cx.type_of(inst.id(word::GroupAsyncCopy::DESTINATION));
    let source = cx.type_of(inst.id(word::GroupAsyncCopy::SOURCE));
    let opposite = match destination.storage.filter(|_| cx.ty(destination.element).is(NUMBER.or_vector())) {
        Some(StorageClass::Workgroup) => StorageClass::CrossWorkgroup,
        Some(StorageClass::CrossWorkgroup) => StorageClass::Workgroup,
        _ => {
            let needed = "a pointer to a numeric scalar or vector in `Workgroup` or `CrossWorkgroup`";
            return Err(cx.wrong_type(&ASYNC_COPY, inst, word::GroupAsyncCopy::DESTINATION, needed));
        }
    };
    let element = destination.element;
    if (source.element, source.storage) != (element, Some(opposite)) {
        return Err(cx.wrong_type(
            &ASYNC_COPY,
            inst,
            word::GroupAsyncCopy::SOURCE,
            format_args!("a pointer to {element} in `{opposite}`"),
        ));
    }
    Ok(())
}

fn wait_events(cx: &Context, inst: Inst) -> Check {
    cx.need(&ASYNC_COPY, inst, word::GroupWaitEvents::NUM_EVENTS, Is(INT32))?;
    let list = cx.type_of(inst.id(word::GroupWaitEvents::EVENTS_LIST));
    if list.op != Op::TypePointer || cx.op_of(list.element) != Op::TypeEvent {
        return Err(cx.wrong_type(
            &ASYNC_COPY,
            inst,
            word::GroupWaitEvents::EVENTS_LIST,
            "a pointer to an `OpTypeEvent`",
        ));
    }
    Ok(())
}

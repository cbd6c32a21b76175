//! The group and pipe instructions of OpenCL kernels.

use crate::prelude::*;

rules! {
    /// A group vote takes and returns a Boolean. A broadcast or reduction takes a scalar or vector of the kind that its
    /// opcode names, and returns the same type.
    GROUP_TYPE = "group.type", fix "Use the opcode for the type, or convert the operand.";
    /// An asynchronous copy moves numbers between `Workgroup` and `CrossWorkgroup` memory. Its count and stride are as
    /// wide as an address, and it is tracked by an `OpTypeEvent`, which `OpGroupWaitEvents` takes through a pointer.
    ASYNC_COPY = "group.async-copy", fix "Match the operands to those of `async_work_group_strided_copy`.";
    /// Pipe instructions count in 32-bit integers, name reservations by `OpTypeReserveId`, and move packets through
    /// `Generic` pointers.
    PIPE_TYPE = "pipe.type", fix "Convert the operand; `OpPtrCastToGeneric` makes a `Generic` pointer.";
    /// A pipe is read only if it is `ReadOnly`, and written only if it is `WriteOnly`. A query takes either.
    PIPE_ACCESS = "pipe.access", fix "Give the `OpTypePipe` the access qualifier for its direction.";
}

const COUNT: Need = Is(INT32);
const EVENT: Need = Declared(Op::TypeEvent);
const RESERVATION: Need = Declared(Op::TypeReserveId);
const PACKET: Need = Declared(Op::TypePointer);

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[
        (&[Op::GroupAny, Op::GroupAll], |cx, inst| cx.signature(&GROUP_TYPE, inst, Is(BOOL), 4, &[Is(BOOL)])),
        (&[Op::GroupBroadcast], |cx, inst| cx.signature(&GROUP_TYPE, inst, Is(SCALAR.or_vector()), 4, &[AS_RESULT])),
        (&[Op::GroupFAdd, Op::GroupFMin, Op::GroupFMax], |cx, inst| {
            cx.signature(&GROUP_TYPE, inst, Is(FLOAT.or_vector()), 5, &[AS_RESULT])
        }),
        (&[Op::GroupIAdd, Op::GroupUMin, Op::GroupSMin, Op::GroupUMax, Op::GroupSMax], |cx, inst| {
            cx.signature(&GROUP_TYPE, inst, Is(INT.or_vector()), 5, &[AS_RESULT])
        }),
        (&[Op::GroupAsyncCopy], async_copy),
        (&[Op::GroupWaitEvents], wait_events),
        (&[Op::ReadPipe, Op::WritePipe], |cx, inst| pipe(cx, inst, COUNT, 3, &[PACKET])),
        (&[Op::ReservedReadPipe, Op::ReservedWritePipe], |cx, inst| {
            pipe(cx, inst, COUNT, 3, &[RESERVATION, COUNT, PACKET])
        }),
        (&[Op::ReserveReadPipePackets, Op::ReserveWritePipePackets], |cx, inst| {
            pipe(cx, inst, RESERVATION, 3, &[COUNT])
        }),
        (&[Op::GroupReserveReadPipePackets, Op::GroupReserveWritePipePackets], |cx, inst| {
            pipe(cx, inst, RESERVATION, 4, &[COUNT])
        }),
        (&[Op::CommitReadPipe, Op::CommitWritePipe], |cx, inst| pipe(cx, inst, Any, 1, &[RESERVATION])),
        (&[Op::GroupCommitReadPipe, Op::GroupCommitWritePipe], |cx, inst| pipe(cx, inst, Any, 2, &[RESERVATION])),
        (&[Op::GetNumPipePackets, Op::GetMaxPipePackets], |cx, inst| pipe(cx, inst, COUNT, 3, &[])),
        (&[Op::IsValidReserveId], |cx, inst| cx.signature(&PIPE_TYPE, inst, Is(BOOL), 3, &[RESERVATION])),
        (&[Op::CreatePipeFromPipeStorage], |cx, inst| cx.signature(&PIPE_TYPE, inst, Declared(Op::TypePipe), 3, &[])),
        (&[Op::ConstantPipeStorage], |cx, inst| cx.signature(&PIPE_TYPE, inst, Declared(Op::TypePipeStorage), 3, &[])),
    ],
    ..Topic::EMPTY
};

fn async_copy(cx: &Context, inst: Inst) -> Check {
    let size = Is(INT.bits(if cx.addressing == AddressingModel::Physical64 { 64 } else { 32 }));
    cx.signature(&ASYNC_COPY, inst, EVENT, 6, &[size, size, EVENT])?;
    let (destination, source) = (cx.type_of(inst.id(4)), cx.type_of(inst.id(5)));
    let opposite = match destination.storage.filter(|_| cx.ty(destination.element).is(NUMBER.or_vector())) {
        Some(StorageClass::Workgroup) => StorageClass::CrossWorkgroup,
        Some(StorageClass::CrossWorkgroup) => StorageClass::Workgroup,
        _ => {
            let needed = "a pointer to a numeric scalar or vector in `Workgroup` or `CrossWorkgroup`";
            return Err(cx.wrong_type(&ASYNC_COPY, inst, 4, needed));
        }
    };
    let element = destination.element;
    if (source.element, source.storage) != (element, Some(opposite)) {
        return Err(cx.wrong_type(&ASYNC_COPY, inst, 5, format_args!("a pointer to {element} in `{opposite}`")));
    }
    Ok(())
}

fn wait_events(cx: &Context, inst: Inst) -> Check {
    cx.need(&ASYNC_COPY, inst, 2, COUNT)?;
    let list = cx.type_of(inst.id(3));
    if list.op != Op::TypePointer || cx.op_of(list.element) != Op::TypeEvent {
        return Err(cx.wrong_type(&ASYNC_COPY, inst, 3, "a pointer to an `OpTypeEvent`"));
    }
    Ok(())
}

/// Checks the pipe at `word`, the `operands` after it, and the packet size and alignment that come last.
fn pipe(cx: &Context, inst: Inst, result: Need, word: usize, operands: &[Need]) -> Check {
    cx.signature(&PIPE_TYPE, inst, result, word + 1, operands)?;
    let pipe = cx.def(cx.need(&PIPE_TYPE, inst, word, Declared(Op::TypePipe))?.id);
    let (op, access) = (inst.op(), AccessQualifier(pipe.word(2)));
    let allowed = directions(op);
    if !allowed.contains(&access) {
        let fault = fault!(PIPE_ACCESS, inst.at(word), "`{op}` needs a {} pipe, not a `{access}` one", one_of(allowed));
        return Err(fault.related(pipe.at(2), "the pipe's type is declared here"));
    }
    let last = word + operands.len();
    if matches!(operands, [.., Declared(Op::TypePointer)])
        && cx.type_of(inst.id(last)).storage != Some(StorageClass::Generic)
    {
        return Err(cx.wrong_type(&PIPE_TYPE, inst, last, "a pointer into `Generic`"));
    }
    cx.signature(&PIPE_TYPE, inst, Any, last + 1, &[COUNT; 2])
}

#[rustfmt::skip]
fn directions(op: Op) -> &'static [AccessQualifier] {
    match op {
        Op::GetNumPipePackets | Op::GetMaxPipePackets => &[AccessQualifier::ReadOnly, AccessQualifier::WriteOnly],
        Op::ReadPipe | Op::ReservedReadPipe | Op::ReserveReadPipePackets | Op::GroupReserveReadPipePackets
            | Op::CommitReadPipe | Op::GroupCommitReadPipe => &[AccessQualifier::ReadOnly],
        _ => &[AccessQualifier::WriteOnly],
    }
}

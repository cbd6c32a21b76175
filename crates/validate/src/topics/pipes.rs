//! The pipe instructions of OpenCL kernels.

use crate::prelude::*;

rules! {
    /// Pipe instructions count in 32-bit integers, name reservations by `OpTypeReserveId`, and move packets through
    /// `Generic` pointers.
    TYPE = "pipe.type", fix "Convert the operand; `OpPtrCastToGeneric` makes a `Generic` pointer.";
    /// A pipe is read only if it is `ReadOnly`, and written only if it is `WriteOnly`. A query takes either.
    ACCESS = "pipe.access", fix "Give the `OpTypePipe` the access qualifier for its direction.";
}

const COUNT: Need = Is(INT32);
const RESERVATION: Need = Declared(Op::TypeReserveId);
const PACKET: Need = Declared(Op::TypePointer);

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[
        (&[Op::ReadPipe, Op::WritePipe], |cx, inst| pipe(cx, inst, COUNT, FIRST_OPERAND, &[PACKET])),
        (&[Op::ReservedReadPipe, Op::ReservedWritePipe], |cx, inst| {
            pipe(cx, inst, COUNT, FIRST_OPERAND, &[RESERVATION, COUNT, PACKET])
        }),
        (&[Op::ReserveReadPipePackets, Op::ReserveWritePipePackets], |cx, inst| {
            pipe(cx, inst, RESERVATION, FIRST_OPERAND, &[COUNT])
        }),
        (&[Op::GroupReserveReadPipePackets, Op::GroupReserveWritePipePackets], |cx, inst| {
            pipe(cx, inst, RESERVATION, word::GroupReserveReadPipePackets::PIPE, &[COUNT])
        }),
        (&[Op::CommitReadPipe, Op::CommitWritePipe], |cx, inst| {
            pipe(cx, inst, Any, word::CommitReadPipe::PIPE, &[RESERVATION])
        }),
        (&[Op::GroupCommitReadPipe, Op::GroupCommitWritePipe], |cx, inst| {
            pipe(cx, inst, Any, word::GroupCommitReadPipe::PIPE, &[RESERVATION])
        }),
        (&[Op::GetNumPipePackets, Op::GetMaxPipePackets], |cx, inst| pipe(cx, inst, COUNT, FIRST_OPERAND, &[])),
        (&[Op::IsValidReserveId], |cx, inst| cx.signature(&TYPE, inst, Is(BOOL), FIRST_OPERAND, &[RESERVATION])),
        (&[Op::CreatePipeFromPipeStorage], |cx, inst| {
            cx.signature(&TYPE, inst, Declared(Op::TypePipe), FIRST_OPERAND, &[])
        }),
        (&[Op::ConstantPipeStorage], |cx, inst| {
            cx.signature(&TYPE, inst, Declared(Op::TypePipeStorage), FIRST_OPERAND, &[])
        }),
    ],
    ..Topic::EMPTY
};

/// Checks the pipe at `word`, the `operands` after it, and the packet size and alignment that come last.
fn pipe(cx: &Context, inst: Inst, result: Need, word: usize, operands: &[Need]) -> Check {
    cx.signature(&TYPE, inst, result, word + 1, operands)?;
    let pipe = cx.def(cx.need(&TYPE, inst, word, Declared(Op::TypePipe))?.id);
    let op = inst.op();
    let access = AccessQualifier(pipe.word(word::TypePipe::QUALIFIER));
    let allowed = directions(op);
    if !allowed.contains(&access) {
        let fault = fault!(ACCESS, inst.at(word), "`{op}` needs a {} pipe, not a `{access}` one", one_of(allowed));
        return Err(fault.related(pipe.at(word::TypePipe::QUALIFIER), "the pipe's type is declared here"));
    }
    let last = word + operands.len();
    if matches!(operands, [.., Declared(Op::TypePointer)]) {
        cx.pointer_into(&TYPE, inst, last, &[StorageClass::Generic])?;
    }
    cx.signature(&TYPE, inst, Any, last + 1, &[COUNT; 2])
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

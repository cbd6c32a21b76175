//! The non-uniform group operations, which work across a subgroup.

use super::barriers::execution_scope;
use crate::prelude::*;

rules! {
    /// Each subgroup operation has its own types: Boolean predicates, ballots of four unsigned integers, unsigned
    /// invocation numbers, and values of the result's type.
    TYPE = "subgroup.type", fix "Use the opcode for the type, or convert the operand.";
    /// A cluster size and the direction of a quad swap are constants. Before SPIR-V 1.5, so is the invocation that a
    /// broadcast reads.
    CONSTANT = "subgroup.constant", fix "Pass a constant. `OpGroupNonUniformShuffle` reads any invocation.";
    /// `ClusteredReduce` comes with a cluster size, and a partitioned operation with a ballot. In Vulkan, counting a
    /// ballot's bits is a plain reduction or scan.
    OPERATION = "subgroup.operation", fix "Add the operand, or use `Reduce`, `InclusiveScan` or `ExclusiveScan`.",
        vuids [4685];
    /// The cluster size of a rotation is a power of two.
    CLUSTER_SIZE = "subgroup.cluster-size", fix "Use 1, 2, 4 or another power of two up to the subgroup size.";
    /// A vote across a quad takes and returns a Boolean scalar.
    QUAD_VOTE = "subgroup.quad-vote", fix "Compare the value first, and vote on the outcome.", level Strict;
}

const VALUE: TypePattern = SCALAR.or_vector();
const BALLOT: TypePattern = UINT.vector_of(4);

#[rustfmt::skip]
pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[
        (&[Op::GroupNonUniformElect, Op::GroupNonUniformAll, Op::GroupNonUniformAny], |cx, inst| {
            scoped(cx, inst, BOOL, &[Is(BOOL)])
        }),
        (&[Op::GroupNonUniformAllEqual], |cx, inst| scoped(cx, inst, BOOL, &[Is(VALUE)])),
        (
            &[
                Op::GroupNonUniformBroadcast, Op::GroupNonUniformBroadcastFirst, Op::GroupNonUniformShuffle,
                Op::GroupNonUniformShuffleXor, Op::GroupNonUniformShuffleUp, Op::GroupNonUniformShuffleDown,
                Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap, Op::GroupNonUniformRotateKHR,
            ],
            exchange,
        ),
        (&[Op::GroupNonUniformBallot], |cx, inst| scoped(cx, inst, BALLOT, &[Is(BOOL)])),
        (&[Op::GroupNonUniformInverseBallot, Op::GroupNonUniformBallotBitExtract], |cx, inst| {
            scoped(cx, inst, BOOL, &[Is(BALLOT), Is(UINT)])
        }),
        (&[Op::GroupNonUniformBallotBitCount], bit_count),
        (&[Op::GroupNonUniformBallotFindLSB, Op::GroupNonUniformBallotFindMSB], |cx, inst| {
            scoped(cx, inst, UINT, &[Is(BALLOT)])
        }),
        (
            &[
                Op::GroupNonUniformIAdd, Op::GroupNonUniformIMul, Op::GroupNonUniformSMin, Op::GroupNonUniformSMax,
                Op::GroupNonUniformBitwiseAnd, Op::GroupNonUniformBitwiseOr, Op::GroupNonUniformBitwiseXor,
            ],
            |cx, inst| arithmetic(cx, inst, INT),
        ),
        (&[Op::GroupNonUniformUMin, Op::GroupNonUniformUMax], |cx, inst| arithmetic(cx, inst, UINT)),
        (
            &[Op::GroupNonUniformFAdd, Op::GroupNonUniformFMul, Op::GroupNonUniformFMin, Op::GroupNonUniformFMax],
            |cx, inst| arithmetic(cx, inst, FLOAT),
        ),
        (
            &[Op::GroupNonUniformLogicalAnd, Op::GroupNonUniformLogicalOr, Op::GroupNonUniformLogicalXor],
            |cx, inst| arithmetic(cx, inst, BOOL),
        ),
        (&[Op::GroupNonUniformQuadAllKHR, Op::GroupNonUniformQuadAnyKHR], |cx, inst| {
            cx.passes(cx.signature(&QUAD_VOTE, inst, Is(BOOL), FIRST_OPERAND, &[Is(BOOL)]));
            Ok(())
        }),
    ],
    ..Topic::EMPTY
};

/// Checks the execution scope, the result and the operands after the scope.
fn scoped(cx: &Context, inst: Inst, result: TypePattern, operands: &[Need]) -> Check {
    execution_scope(cx, inst, word::GroupNonUniformElect::EXECUTION)?;
    cx.signature(&TYPE, inst, Is(result), SECOND_OPERAND, operands)
}

/// An operation that reads the value of another invocation.
fn exchange(cx: &Context, inst: Inst) -> Check {
    scoped(cx, inst, VALUE, &[AS_RESULT, Is(UINT), Is(UINT)])?;
    match inst.op() {
        Op::GroupNonUniformQuadSwap => cx.constant(&CONSTANT, inst, word::GroupNonUniformQuadSwap::DIRECTION),
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast if cx.version < Version::V1_5 => {
            cx.constant(&CONSTANT, inst, word::GroupNonUniformBroadcast::INVOCATION_ID)
        }
        Op::GroupNonUniformRotateKHR if inst.word_count() > word::GroupNonUniformRotateKHR::CLUSTER_SIZE => {
            let size = cx.constant_u64(inst.id(word::GroupNonUniformRotateKHR::CLUSTER_SIZE)).unwrap_or(1);
            ensure!(
                size.is_power_of_two(),
                CLUSTER_SIZE,
                inst.at(word::GroupNonUniformRotateKHR::CLUSTER_SIZE),
                "the cluster size {size} is not a power of two"
            );
            cx.constant(&CONSTANT, inst, word::GroupNonUniformRotateKHR::CLUSTER_SIZE)
        }
        _ => Ok(()),
    }
}

fn bit_count(cx: &Context, inst: Inst) -> Check {
    scoped(cx, inst, UINT, &[Any, Is(BALLOT)])?;
    let operation = GroupOperation(inst.word(word::GroupNonUniformBallotBitCount::OPERATION));
    let is_allowed = operation <= GroupOperation::ExclusiveScan || !cx.is_vulkan();
    ensure!(is_allowed, OPERATION, inst.at(word::GroupNonUniformBallotBitCount::OPERATION), vuid 4685,
        "Vulkan cannot count a ballot's bits with `{operation}`");
    Ok(())
}

fn arithmetic(cx: &Context, inst: Inst, scalars: TypePattern) -> Check {
    scoped(cx, inst, scalars.or_vector(), &[Any, AS_RESULT])?;
    let operation = GroupOperation(inst.word(word::GroupNonUniformIAdd::OPERATION));
    let has_last = inst.word_count() > word::GroupNonUniformIAdd::CLUSTER_SIZE;
    if (GroupOperation::PartitionedReduceNV..=GroupOperation::PartitionedExclusiveScanNV).contains(&operation) {
        ensure!(
            has_last,
            OPERATION,
            inst.at(word::GroupNonUniformIAdd::OPERATION),
            "`{operation}` needs a ballot after the value"
        );
        cx.expect(&TYPE, inst, word::GroupNonUniformIAdd::CLUSTER_SIZE, INT.vector_of(4))?;
    } else if has_last || operation == GroupOperation::ClusteredReduce {
        ensure!(
            has_last,
            OPERATION,
            inst.at(word::GroupNonUniformIAdd::OPERATION),
            "`{operation}` needs a cluster size after the value"
        );
        cx.expect(&TYPE, inst, word::GroupNonUniformIAdd::CLUSTER_SIZE, UINT)?;
        cx.constant(&CONSTANT, inst, word::GroupNonUniformIAdd::CLUSTER_SIZE)?;
    }
    Ok(())
}

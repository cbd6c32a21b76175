//! The instructions by which geometry shaders put out primitives.

use crate::prelude::*;

rules! {
    /// Only geometry shaders emit vertices and end primitives.
    STAGE = "geometry.stage", fix "Call the function from geometry shaders alone.";
    /// A geometry stream is chosen by a scalar integer constant.
    STREAM = "geometry.stream", fix "Branch on the value, and name a constant stream in each branch.";
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    checks: &[(&[Op::EmitVertex, Op::EndPrimitive, Op::EmitStreamVertex, Op::EndStreamPrimitive], output)],
    ..Topic::EMPTY
};

fn output(cx: &Context, inst: Inst) -> Check {
    cx.only_in(&STAGE, inst, Stages::GEOMETRY);
    if inst.word_count() > word::EmitStreamVertex::STREAM {
        cx.expect(&STREAM, inst, word::EmitStreamVertex::STREAM, INT)?;
        cx.constant(&STREAM, inst, word::EmitStreamVertex::STREAM)?;
    }
    Ok(())
}

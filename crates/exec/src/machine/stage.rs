//! What a machine needs from the stage whose invocations it runs.

use crate::batch::{Mask, Register, Registers, Shape};
use spirvkit_core::grammar::BuiltIn;

/// A word that the [`Stage`] gives each lane before a batch starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// One component of a built-in.
    BuiltIn(BuiltIn, u32),
    /// Where the lane's workgroup starts in the workgroup region.
    WorkgroupOffset,
    /// Whether this is the invocation to trace.
    IsTraced,
    /// The column, the row or the layer of a fragment.
    Position(u32),
    /// A word of a vertex or fragment shader's inputs, by the order in which lowering has asked for them.
    Varying(u32),
    /// Whether it starts as a helper.
    IsHelper,
}

/// The invocations of one dispatch or draw, in batches of one shape.
pub(crate) trait Stage {
    fn shape(&self) -> Shape;

    /// Fills the registers of the `inputs` that are the same in every batch, once for each thread.
    fn begin(&self, inputs: &[(Input, Register)], registers: &Registers<'_>);

    /// Fills the registers of the other `inputs`, and returns the lanes that have an invocation.
    fn begin_batch(&self, batch: u64, inputs: &[(Input, Register)], registers: &Registers<'_>) -> Mask;

    /// Hears which lanes of a vertex or fragment shader have reached its end, and where its outputs then are.
    fn finish(&self, lanes: &Mask, outputs: &[Register]) {
        _ = (lanes, outputs);
    }

    /// The invocation in a lane of a batch, as in "invocation (7, 0, 0)".
    fn describe(&self, batch: u64, lane: usize) -> String;

    /// The id by which a trace would name that invocation.
    fn id(&self, batch: u64, lane: usize) -> [u32; 3];

    /// The one of `lanes` that a report tells of, and its rank among all the invocations. The lowest rank wins, so
    /// that reports do not depend on which thread runs a batch.
    fn lowest(&self, batch: u64, lanes: &Mask) -> Option<(usize, u128)>;
}

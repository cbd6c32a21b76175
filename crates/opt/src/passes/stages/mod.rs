//! Passes on the inputs and outputs of a stage.
//!
//! To trim a pipeline, find the [`LiveInputs`] of a stage, and give them to [`eliminate_dead_output_stores`] on the
//! stage before it. Then remove the dead code, the dead outputs and the dead components of both.

mod components;
mod liveness;
mod slots;
mod split;

pub use components::{Components, eliminate_dead_components, eliminate_dead_outputs};
pub use liveness::{LiveInputs, eliminate_dead_output_stores};
pub use split::split_interface_variables;

use spirvkit_core::Module;
use spirvkit_core::grammar::ExecutionModel;

/// The stage of every entry point, if they have the same.
fn only_stage(module: &Module<'_>) -> Option<ExecutionModel> {
    let (first, others) = module.entry_points().split_first()?;
    others.iter().all(|entry| entry.model == first.model).then_some(first.model)
}

/// Whether it is one of the stages that run, in this order, before the rasteriser.
fn is_before_rasteriser(stage: ExecutionModel) -> bool {
    use ExecutionModel as Stage;
    matches!(stage, Stage::Vertex | Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry)
}

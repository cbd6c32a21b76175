//! The rules, filed by topic.
//!
//! Five helpers of the commonest instructions are `#[inline(always)]`. As calls, they cost the benchmark about 3%.

pub(crate) mod annotations;
pub(crate) mod arithmetic;
pub(crate) mod atomics;
pub(crate) mod barriers;
pub(crate) mod block_layout;
pub(crate) mod builtins;
pub(crate) mod capabilities;
pub(crate) mod composites;
pub(crate) mod constants;
pub(crate) mod conversions;
pub(crate) mod debug;
pub(crate) mod decorations;
pub(crate) mod derivatives;
pub(crate) mod extended;
pub(crate) mod false_alarms;
pub(crate) mod feedback;
pub(crate) mod flow;
pub(crate) mod functions;
pub(crate) mod geometry;
pub(crate) mod graphs;
pub(crate) mod groups;
pub(crate) mod header;
pub(crate) mod images;
pub(crate) mod interfaces;
pub(crate) mod memory;
pub(crate) mod mesh;
pub(crate) mod misc;
pub(crate) mod modes;
pub(crate) mod pipes;
pub(crate) mod pointers;
pub(crate) mod rays;
pub(crate) mod subgroups;
pub(crate) mod tensors;
pub(crate) mod types;
pub(crate) mod vulkan_stages;

use crate::prelude::*;

/// Every topic. An instruction's checks, and the checks of the whole module, run in this order.
pub(crate) const ALL: &[Topic] = &[
    crate::engine::TOPIC,
    header::TOPIC,
    capabilities::TOPIC,
    debug::TOPIC,
    annotations::TOPIC,
    modes::TOPIC,
    types::TOPIC,
    constants::TOPIC,
    memory::TOPIC,
    memory::cooperative_vulkan::TOPIC,
    functions::TOPIC,
    images::TOPIC,
    conversions::TOPIC,
    composites::TOPIC,
    arithmetic::TOPIC,
    flow::TOPIC,
    derivatives::TOPIC,
    atomics::TOPIC,
    barriers::TOPIC,
    subgroups::TOPIC,
    groups::TOPIC,
    pipes::TOPIC,
    rays::TOPIC,
    rays::repacking::TOPIC,
    rays::constants::TOPIC,
    geometry::TOPIC,
    mesh::TOPIC,
    tensors::TOPIC,
    graphs::TOPIC,
    misc::TOPIC,
    extended::TOPIC,
    decorations::TOPIC,
    block_layout::TOPIC,
    interfaces::TOPIC,
    builtins::TOPIC,
    feedback::TOPIC,
    vulkan_stages::TOPIC,
    pointers::TOPIC,
    false_alarms::TOPIC,
];

/// A check of the use of an id, at a word of an instruction.
type Watcher = fn(&Context, Inst, usize) -> Check;

/// What each [`Watch`] runs. There can be seven.
pub(crate) const WATCHERS: &[Watcher] = &[
    types::function_type_use,
    images::sampled_image_use,
    functions::function_use,
    memory::storage_use,
    builtins::type_use,
];
const FUNCTION_TYPE_USE: Watch = Watch(0);
const SAMPLED_IMAGE_USE: Watch = Watch(1);
const FUNCTION_USE: Watch = Watch(2);
const STORAGE_USE: Watch = Watch(3);
const BUILT_IN_TYPE_USE: Watch = Watch(4);

/// What topics remember between instructions. Checks share the context, so each field is a cell of some kind.
#[derive(Default)]
pub(crate) struct State {
    annotations: annotations::Annotations,
    built_in_types: builtins::TypeUses,
    pub contents: std::cell::OnceCell<Vec<crate::contents::Contents>>,
    pub flow: flow::Flow,
    pub last_decoded: crate::wording::LastDecoded,
    last_parameter: functions::LastParameter,
    graphs: graphs::Graphs,
    variables: header::VariableCounts,
    types: types::Memo,
    memory: memory::Memory,
    entries: modes::SortedEntries,
    mesh_limits: mesh::OutputLimits,
    likenesses: composites::Likenesses,
    logical_matches: composites::LogicalMatches,
    sets: extended::Sets,
    tensor_shapes: tensors::Shapes,
}

//! Finds the inputs that a stage reads, and removes the stores to the others from the stage before it.

use super::slots::{Slot, Slots};
use super::{is_before_rasteriser, only_stage};
use crate::passes::keys;
use crate::passes::support::{Chain, describe, is_descriptive, retire, snapshot, variables_in};
use spirvkit_core::grammar::{BuiltIn, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirvkit_graph::{Error, Graph, Node, NodeKey, Use, View};
use std::collections::BTreeSet;

/// The locations that the analysis can report are those below this. Devices have at most a few hundred.
const MOST_LOCATIONS: u32 = 4096;

/// The built-ins that a stage may leave unread. It consumes the others whether its code reads them or not.
const OPTIONAL: [BuiltIn; 3] = [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// What a stage reads of the outputs of the stage before it.
///
/// ```
/// # use spirvkit_opt::passes::LiveInputs;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let fragment = spirvkit_graph::Graph::new(&spirvkit_core::Module::parse(&bytes)?)?;
/// let live = LiveInputs::of(&fragment)?;
/// assert_eq!(Vec::from_iter(live.locations), [0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveInputs {
    /// The locations of which it may read a component.
    pub locations: BTreeSet<u32>,
    /// Those of `PointSize`, `ClipDistance` and `CullDistance` that it needs. A fragment stage needs all three, for the
    /// rasteriser.
    pub built_ins: BTreeSet<BuiltIn>,
}

impl LiveInputs {
    /// Those of a tessellation, geometry or fragment shader. Dead code counts, so remove it first.
    ///
    /// # Errors
    ///
    /// If the module has another stage or several, or an input whose locations are not known.
    pub fn of(graph: &Graph) -> Result<Self, Error> {
        let module = snapshot(graph)?;
        let has_stage_before = |&it: &ExecutionModel| {
            it == ExecutionModel::Fragment || is_before_rasteriser(it) && it != ExecutionModel::Vertex
        };
        let stage = only_stage(&module).filter(has_stage_before).ok_or_else(|| {
            Error::Unsuitable("the entry points must be of one tessellation, geometry or fragment stage".into())
        })?;
        let mut live = Self::default();
        live.built_ins.extend(OPTIONAL.iter().filter(|_| stage == ExecutionModel::Fragment));
        let mut slots = Slots::new(&module, stage);
        let mut ranges = BTreeSet::new();
        for variable in variables_in(graph, &[StorageClass::Input]) {
            let mut is_known = true;
            slots.for_each_access(variable, |_, touched| {
                for slot in touched {
                    match slot {
                        Slot::Locations(range) if range.end <= MOST_LOCATIONS => {
                            _ = ranges.insert((range.start, range.end))
                        }
                        Slot::BuiltIn(built_in) => live.built_ins.extend(OPTIONAL.iter().filter(|&it| it == built_in)),
                        _ => is_known = false,
                    }
                }
            });
            if !is_known {
                let name = describe(variable);
                return Err(Error::Unsuitable(format!(
                    "the locations of {name} are not constants below {MOST_LOCATIONS}"
                )));
            }
        }
        let mut covered = 0;
        for (start, end) in ranges {
            live.locations.extend(start.max(covered)..end);
            covered = covered.max(end);
        }
        Ok(live)
    }

    fn needs(&self, slot: &Slot) -> bool {
        match slot {
            Slot::Locations(range) => self.locations.range(range.clone()).next().is_some(),
            Slot::BuiltIn(built_in) => !OPTIONAL.contains(built_in) || self.built_ins.contains(built_in),
            Slot::Unknown => true,
        }
    }
}

/// Removes the stores to outputs that the next stage, which has the inputs `live`, does not read. An output that the
/// module reads back keeps its stores, and so do all if transform feedback captures some.
///
/// # Errors
///
/// Unless the entry points are of one vertex, tessellation or geometry stage.
pub fn eliminate_dead_output_stores(graph: &mut Graph, live: &LiveInputs) -> Result<(), Error> {
    let module = snapshot(graph)?;
    let stage = only_stage(&module).filter(|&stage| is_before_rasteriser(stage)).ok_or_else(|| {
        Error::Unsuitable("the entry points must be of one vertex, tessellation or geometry stage".into())
    })?;
    if module.entry_points().iter().any(|entry| module.mode(entry.function, ExecutionMode::Xfb).is_some()) {
        return Ok(());
    }
    let is_store = |it: &Use<'_>| matches!(it.user.view(), View::Store { pointer, .. } if *pointer == it.def());
    let mut slots = Slots::new(&module, stage);
    let mut dead = Vec::new();
    for variable in variables_in(graph, &[StorageClass::Output]) {
        // What the module itself reads of this variable.
        let mut read = LiveInputs::default();
        let mut is_all_read = false;
        let mut stores = Vec::new();
        slots.for_each_access(variable, |uses, touched| {
            if !touched.iter().any(|slot| live.needs(slot)) {
                stores.push((keys(uses.iter().filter(|it| is_store(it)).map(|it| it.user)), touched.to_vec()));
            }
            for slot in touched.iter().filter(|_| !uses.iter().all(is_store)) {
                match slot {
                    Slot::BuiltIn(built_in) => _ = read.built_ins.insert(*built_in),
                    _ => is_all_read = true,
                }
            }
        });
        stores.retain(|(_, touched)| !is_all_read && !touched.iter().any(|slot| read.needs(slot)));
        dead.extend(stores.into_iter().flat_map(|(stores, _)| stores));
    }
    dead.into_iter().try_for_each(|store| remove_with_chains(graph, store))
}

/// Removes a store, and the access chains that only it needs.
fn remove_with_chains(graph: &mut Graph, store: NodeKey) -> Result<(), Error> {
    let mut pointer = graph.node(store).inputs().next().filter(|it| it.user.op() == Op::Store).map(|it| it.def().key());
    graph.remove(store)?;
    let is_unused = |node: &Node<'_>| node.uses().all(is_descriptive);
    while let Some(chain) = pointer.map(|key| graph.node(key)).filter(is_unused).and_then(Chain::plain) {
        pointer = Some(chain.base.key());
        retire(graph, vec![chain.node.key()])?;
    }
    Ok(())
}

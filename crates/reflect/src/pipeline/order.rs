//! Puts the graphics stages in the order in which they run.

use super::{Merger, Side, StageFlags};
use crate::rules;

const FROM_VERTICES: [StageFlags; 4] =
    [StageFlags::VERTEX, StageFlags::TESSELLATION_CONTROL, StageFlags::TESSELLATION_EVALUATION, StageFlags::GEOMETRY];
const FROM_MESHES: [StageFlags; 2] = [StageFlags::TASK, StageFlags::MESH];

impl Merger<'_, '_> {
    /// The positions of the graphics stages, unless they cannot be in one pipeline.
    pub(super) fn graphics_stages_in_order(&mut self) -> Option<Vec<usize>> {
        let order: Vec<StageFlags> = [&FROM_VERTICES[..], &FROM_MESHES, &[StageFlags::FRAGMENT]].concat();
        let mut chosen: Vec<(StageFlags, usize)> = Vec::new();
        for (index, stage) in self.stages.iter().enumerate() {
            let Some(flag) = StageFlags::of(stage.entry.stage) else {
                self.report(
                    &rules::STAGES,
                    Side::entry_point(index),
                    format!("{stage} cannot be in a Vulkan pipeline"),
                    None,
                );
                continue;
            };
            match chosen.iter().find(|&&(earlier, _)| are_rivals(flag, earlier)) {
                Some(&(_, rival)) => self.report_rivals(index, rival),
                None => chosen.extend(order.contains(&flag).then_some((flag, index))),
            }
        }
        let position_of = |wanted| chosen.iter().find(|&&(flag, _)| flag == wanted).map(|&(_, index)| index);
        match (position_of(StageFlags::TESSELLATION_CONTROL), position_of(StageFlags::TESSELLATION_EVALUATION)) {
            (Some(control), None) => self.report_unpaired(control, "TessellationEvaluation"),
            (None, Some(evaluation)) => self.report_unpaired(evaluation, "TessellationControl"),
            _ => {}
        }
        self.conflicts.is_empty().then(|| order.into_iter().filter_map(position_of).collect())
    }

    fn report_rivals(&mut self, index: usize, rival: usize) {
        let message = format!("{} cannot be in one pipeline with {}", self.stages[index], self.stages[rival]);
        self.report(
            &rules::STAGES,
            Side::entry_point(index),
            message,
            Some((Side::entry_point(rival), "the other stage".to_owned())),
        );
    }

    fn report_unpaired(&mut self, index: usize, missing: &str) {
        let message = format!("{} needs a `{missing}` stage in its pipeline", self.stages[index]);
        self.report(&rules::STAGES, Side::entry_point(index), message, None);
    }
}

/// Whether two graphics stages cannot be in one pipeline.
fn are_rivals(a: StageFlags, b: StageFlags) -> bool {
    let start_differently = |a, b| FROM_VERTICES.contains(&a) && FROM_MESHES.contains(&b);
    a == b || start_differently(a, b) || start_differently(b, a)
}

//! Several entry points as one pipeline: the layout that they share, and whether they fit together.

mod blocks;
mod flags;
mod layout;
mod matching;
mod needs;
mod order;
mod payloads;
mod shapes;

pub use flags::StageFlags;
pub use layout::{LayoutBinding, PushConstantRange, SetLayout, VertexAttribute};

use crate::{EntryPoint, Name, Reflection};
use shapes::{Layouts, Shapes};
use spirvkit_core::{Diagnostic, Id, Place, Quoted, Related, Rule, RuleLevel};
use std::fmt;

/// How many conflicts are kept, and how many warnings. Each stage can have one for each binding.
const MOST_CONFLICTS: usize = 1000;

/// What a `VkPipelineLayout` and the vertex input state need to hold for some stages. It displays as a table.
///
/// ```
/// use spirvkit_core::Module;
/// use spirvkit_reflect::{Pipeline, Reflect, StageFlags};
///
/// # let vertex = std::fs::read("shaders/fullscreen.vert.spv")?;
/// # let fragment = std::fs::read("shaders/blur.frag.spv")?;
/// let (vertex, fragment) = (Module::parse(&vertex)?, Module::parse(&fragment)?);
/// let (vertex, fragment) = (vertex.reflect()?, fragment.reflect()?);
/// let pipeline = Pipeline::new(vertex.stages().chain(fragment.stages()))?;
/// assert_eq!(pipeline.sets[0].bindings[1].stages, StageFlags::VERTEX);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Pipeline<'m> {
    /// The stages that it has.
    pub stages: StageFlags,
    /// The sets from which a stage uses a descriptor, in ascending order. Vulkan needs an empty layout for each gap.
    pub sets: Vec<SetLayout<'m>>,
    /// Its push constant ranges. No stage is in two.
    pub push_constants: Vec<PushConstantRange>,
    /// The attributes that its vertex stage takes, by location.
    pub vertex_attributes: Vec<VertexAttribute<'m>>,
    /// Where its stages disagree in ways that Vulkan allows, or that only the shader binding table can settle.
    pub warnings: Vec<StageConflict>,
}

/// An entry point, with the reflection of its module. From [`Reflection::stages`].
///
/// See the [example of `Pipeline`](crate::Pipeline).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stage<'a, 'm> {
    /// The reflection.
    pub reflection: &'a Reflection<'m>,
    /// The entry point.
    pub entry: &'a EntryPoint<'m>,
}

impl<'m> Reflection<'m> {
    /// Its entry points, as stages for a [`Pipeline`].
    pub fn stages(&self) -> impl Iterator<Item = Stage<'_, 'm>> {
        self.entry_points().iter().map(|entry| Stage { reflection: self, entry })
    }
}

impl Stage<'_, '_> {
    fn flags(&self) -> StageFlags {
        StageFlags::of(self.entry.stage).unwrap_or_default()
    }

    /// A number that is the same for exactly the stages of one reflection.
    fn module_key(&self) -> usize {
        std::ptr::from_ref(self.reflection).addr()
    }
}

impl fmt::Display for Stage<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the `{}` stage {}", self.entry.stage, Quoted(self.entry.name.as_bytes()))
    }
}

/// Why stages do not make a pipeline, or a warning about one. Stages are named by their position among those that were
/// given.
///
/// See the [example of `Conflicts`](crate::Conflicts).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct StageConflict {
    /// The stage whose module `diagnostic` is about.
    pub stage: usize,
    /// What is wrong.
    pub diagnostic: Diagnostic,
    /// The stage on the other side, and the place in its module.
    pub other: Option<(usize, Related)>,
}

/// The [`StageConflict`]s of a pipeline, or the first thousand. It prints as a line for each.
///
/// ```
/// # use spirvkit_core::Module;
/// # use spirvkit_reflect::{Pipeline, Reflect};
/// # let (blur, saxpy) = (std::fs::read("shaders/blur.frag.spv")?, std::fs::read("shaders/saxpy.comp.spv")?);
/// let (blur, saxpy) = (Module::parse(&blur)?, Module::parse(&saxpy)?);
/// // One has an image at binding 0, and the other a buffer.
/// let conflicts = Pipeline::new(blur.reflect()?.stages().chain(saxpy.reflect()?.stages())).unwrap_err();
/// assert_eq!(conflicts.0[0].diagnostic.rule.name, "pipeline.binding");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Conflicts(pub Vec<StageConflict>);

impl fmt::Display for Conflicts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(|conflict| conflict.diagnostic.to_string()).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Conflicts {}

impl<'m> Pipeline<'m> {
    /// Merges `stages`, which may come in any order. Compute and ray tracing stages may repeat, and share the layout.
    /// As in Vulkan, a stage uses the variables that its `OpEntryPoint` lists, as well as those that its code names.
    ///
    /// # Errors
    ///
    /// If the stages need different descriptors at one binding, the inputs of one are not among the outputs of the one
    /// before it, a task shader sends too small a payload, or they cannot be in one pipeline.
    pub fn new<'a>(stages: impl IntoIterator<Item = Stage<'a, 'm>>) -> Result<Self, Conflicts>
    where
        'm: 'a,
    {
        let stages = Vec::from_iter(stages);
        let mut merger = Merger {
            stages: &stages,
            needs: &needs::of_each(&stages),
            shapes: Shapes::new(Layouts::Ignored),
            conflicts: Vec::new(),
            warnings: Vec::new(),
        };
        if let Some(ordered) = merger.graphics_stages_in_order() {
            ordered.windows(2).for_each(|pair| merger.match_interfaces(pair[0], pair[1]));
            merger.match_task_payload();
        }
        merger.match_ray_payloads();
        merger.compare_shared_blocks();
        let pipeline = Self {
            stages: stages.iter().fold(StageFlags::default(), |flags, stage| flags | stage.flags()),
            sets: merger.sets(),
            push_constants: merger.push_constants(),
            vertex_attributes: merger.vertex_attributes(),
            warnings: merger.warnings,
        };
        if merger.conflicts.is_empty() { Ok(pipeline) } else { Err(Conflicts(merger.conflicts)) }
    }
}

/// The state of [`Pipeline::new`]. Each module beside this one adds its part of the work.
struct Merger<'a, 'm> {
    stages: &'a [Stage<'a, 'm>],
    needs: &'a [needs::Needs],
    shapes: Shapes,
    conflicts: Vec<StageConflict>,
    warnings: Vec<StageConflict>,
}

/// Where one side of a conflict is.
#[derive(Clone, Copy)]
struct Side {
    /// The stage's position.
    stage: usize,
    /// One of its variables, unless the entry point itself is meant.
    variable: Option<Id>,
}

impl Side {
    fn entry_point(stage: usize) -> Self {
        Self { stage, variable: None }
    }

    fn variable(stage: usize, variable: Id) -> Self {
        Self { stage, variable: Some(variable) }
    }
}

impl Merger<'_, '_> {
    /// Adds a conflict or a warning at `side`. `other` is what it conflicts with, and the label for that.
    fn report(&mut self, rule: &'static Rule, side: Side, message: String, other: Option<(Side, String)>) {
        let list = if rule.level == RuleLevel::Warning { &mut self.warnings } else { &mut self.conflicts };
        if list.len() == MOST_CONFLICTS {
            return;
        }
        let place = |Side { stage, variable }| {
            let (module, entry) = (self.stages[stage].reflection.module(), self.stages[stage].entry);
            let definition = variable.and_then(|id| module.definition(id));
            Place::from(definition.unwrap_or(module.inst(module.entry_points()[entry.index].inst)))
        };
        let other = other.map(|(side, message)| (side.stage, Related { place: place(side), message }));
        let diagnostic = Diagnostic::new(rule, Some(place(side)), message);
        list.push(StageConflict { stage: side.stage, diagnostic, other });
    }
}

/// A variable in a message. It goes by its name, since an id means nothing in the other module.
fn called(name: Name<'_>) -> String {
    if name.is_empty() { "an unnamed variable".to_owned() } else { Quoted(name.as_bytes()).to_string() }
}

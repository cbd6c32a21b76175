//! One thing that an optimiser is asked to do: a level, or a pass.

use crate::runner::Runner;
use crate::{Level, Preserve, catalogue};
use spirvkit_graph::Graph;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A function that edits a graph.
type GraphPass = dyn Fn(&mut Graph, Preserve) -> Result<(), spirvkit_graph::Error> + Send + Sync;

/// Work on one of the two forms that a module can have. The optimiser converts it only where the form changes.
#[derive(Clone)]
pub(crate) enum Action {
    /// Transforms of the optimiser's own IR.
    Code(fn(&mut Runner<'_, '_>)),
    /// A pass on the editable graph.
    Graph(fn(&mut Graph, Preserve) -> Result<(), spirvkit_graph::Error>),
    /// Such a pass with a value, or one of the user's own.
    Closure(Arc<GraphPass>),
}

/// A level or a pass, as one flag of `spirvkit opt` asks for it.
///
/// ```
/// use spirvkit_opt::{Level, Step};
///
/// assert_eq!(Step::from(Level::Size).flag(), "-Os");
/// assert_eq!(Step::named("merge-return").unwrap().flag(), "--merge-return");
/// let own = Step::on_graph("--count", |graph, _| Ok(println!("{} nodes", graph.nodes().count())));
/// ```
#[derive(Clone)]
pub struct Step {
    pub(crate) flag: Cow<'static, str>,
    pub(crate) actions: Cow<'static, [Action]>,
    pub(crate) summary: &'static str,
}

impl Step {
    /// Every level, and every pass that takes no value.
    pub fn all() -> &'static [Self] {
        catalogue::STEPS
    }

    /// The pass with this name, which is its flag without the leading dashes.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().iter().find(|step| step.flag.strip_prefix("--") == Some(name)).cloned()
    }

    /// A step that runs `pass` on the module's [`Graph`]. Messages call it `flag`.
    pub fn on_graph(
        flag: impl Into<Cow<'static, str>>,
        pass: impl Fn(&mut Graph, Preserve) -> Result<(), spirvkit_graph::Error> + Send + Sync + 'static,
    ) -> Self {
        Self { flag: flag.into(), actions: vec![Action::Closure(Arc::new(pass))].into(), summary: "" }
    }

    /// Its flag, such as `-O` or `--merge-blocks`.
    pub fn flag(&self) -> &str {
        &self.flag
    }

    /// What it does, in a line. It is empty for a step of your own.
    pub fn summary(&self) -> &'static str {
        self.summary
    }
}

impl From<Level> for Step {
    fn from(level: Level) -> Self {
        catalogue::STEPS[level as usize].clone()
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.flag)
    }
}

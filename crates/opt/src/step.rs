//! One thing that an optimiser is asked to do: a level, or a pass.

use crate::passes::BindingMove;
use crate::runner::Runner;
use crate::{Level, Preserve, catalogue};
use spirvkit_core::Module;
use spirvkit_graph::Graph;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A function that edits a graph.
type GraphPass = dyn Fn(&mut Graph, Preserve) -> Result<(), spirvkit_graph::Error> + Send + Sync;

type PlainPass = fn(&mut Graph, Preserve) -> Result<(), spirvkit_graph::Error>;

/// Work on one of the forms that a module can have. The optimiser converts it only where the form changes.
#[derive(Clone)]
pub(crate) enum Action {
    /// Transforms of the optimiser's own IR.
    Code(fn(&mut Runner<'_, '_>)),
    /// Such transforms with a value.
    TunedCode(Arc<dyn Fn(&mut Runner<'_, '_>) + Send + Sync>),
    /// A pass on the editable graph.
    Graph(PlainPass),
    /// Such a pass that many modules do not need. It is left out, and no graph is made for it, unless a quick look at the
    /// optimiser's input says that it may be needed, or a closure before it may have changed that.
    IfNeeded { may_be_needed: fn(&Module<'_>) -> bool, pass: PlainPass },
    /// Such a pass with a value, or one of the user's own.
    Closure(Arc<GraphPass>),
    /// A pass that is one sweep over the words, for which a graph would cost more than the work.
    Words(fn(&Module<'_>) -> Vec<u32>),
    /// The sweep that removes names, sources and lines. Before transforms, the IR is loaded without those instead.
    StripCoreDebug,
}

/// The forms that a module can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Words,
    Graph,
    Ir,
}

impl Action {
    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Code(_) | Self::TunedCode(_) => Form::Ir,
            Self::Graph(_) | Self::IfNeeded { .. } | Self::Closure(_) => Form::Graph,
            Self::Words(_) | Self::StripCoreDebug => Form::Words,
        }
    }

    pub(crate) fn may_be_needed(&self, input: &Module<'_>) -> bool {
        if let Self::IfNeeded { may_be_needed, .. } = self { may_be_needed(input) } else { true }
    }
}

/// What the value of a step names in a module.
#[derive(Clone)]
pub(crate) enum Subject {
    Nothing,
    Constants(Vec<u32>),
    Descriptors(Vec<BindingMove>),
}

/// How far a module behaves after a step as it did before, which says how the two can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sameness {
    /// It gives the same results for any inputs.
    Full,
    /// It does so while the specialisation constants have their defaults.
    WithDefaults,
    /// It does so, but prints no messages.
    WithoutMessages,
    /// The step is meant to change its results, or the entry points, bindings or outputs through which they are seen.
    None,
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
    pub(crate) subject: Subject,
    pub(crate) preserves_interface: bool,
}

impl Step {
    pub(crate) const fn listed(flag: &'static str, summary: &'static str, actions: &'static [Action]) -> Self {
        Self {
            flag: Cow::Borrowed(flag),
            actions: Cow::Borrowed(actions),
            summary,
            subject: Subject::Nothing,
            preserves_interface: false,
        }
    }

    /// A step with one action and no flag.
    pub(crate) fn of(action: Action) -> Self {
        Self { actions: vec![action].into(), ..Self::listed("", "", &[]) }
    }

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
        Self { flag: flag.into(), ..Self::of(Action::Closure(Arc::new(pass))) }
    }

    /// Its flag, such as `-O` or `--merge-blocks`.
    pub fn flag(&self) -> &str {
        &self.flag
    }

    /// What it does, in a line. It is empty for a step of your own.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Makes this one step work as under [`Preserve::interface`].
    #[must_use]
    pub fn preserving_interface(self) -> Self {
        Self { preserves_interface: true, ..self }
    }

    /// What this step preserves in an optimiser that preserves `general`.
    pub(crate) fn preserve(&self, general: Preserve) -> Preserve {
        Preserve { interface: general.interface || self.preserves_interface, ..general }
    }

    /// How far it keeps what a module does. A step of your own is taken to keep all of it.
    pub fn sameness(&self) -> Sameness {
        catalogue::sameness(&self.flag)
    }

    /// The `SpecId` of each constant that it sets.
    pub fn spec_ids(&self) -> &[u32] {
        if let Subject::Constants(ids) = &self.subject { ids } else { &[] }
    }

    /// The moves that it makes, if it remaps bindings.
    pub fn binding_moves(&self) -> &[BindingMove] {
        if let Subject::Descriptors(moves) = &self.subject { moves } else { &[] }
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

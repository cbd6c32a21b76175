//! Runs a list of steps on a module, converting it between words, the graph and the IR as they need.

use crate::ir::{Input, Ir, Unloadable};
use crate::revealed;
use crate::runner::Runner;
use crate::step::{Action, Form};
use crate::{Error, Level, Preserve, Step, passes};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Diagnostic, Diagnostics, Id, Inst, Module};
use spirvkit_graph::Graph;
use spirvkit_validate::Validate;
use std::borrow::Cow;

/// A list of steps, with the options that they share. One optimiser can serve many modules and many threads.
///
/// ```
/// use spirvkit_core::{Module, Target};
/// use spirvkit_opt::{Error, Level, Optimizer, Step};
///
/// let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// let module = Module::parse(&bytes)?;
/// let mut optimizer = Optimizer::new(Target::VULKAN_1_3);
/// optimizer.steps = vec![Step::named("strip-debug").unwrap(), Level::Size.into()];
/// optimizer.preserve.bindings = true;
/// assert!(optimizer.run(&module)?.len() < module.words().len());
///
/// optimizer.validation.target = Target::OPENCL_2_2;
/// assert!(matches!(optimizer.run(&module), Err(Error::Input(_))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimizer {
    /// What it does, in order. With no step, the result is the input.
    pub steps: Vec<Step>,
    /// What stays although nothing uses it.
    pub preserve: Preserve,
    /// The target and the rules by which the input and the result are validated.
    pub validation: spirvkit_validate::Options,
    /// Whether the input is validated. If it is not, only a fault that the steps cannot work around is an error.
    pub validates_input: bool,
    /// Whether the result is validated.
    pub validates_result: bool,
}

/// What an observer is told after each transform. See [`Optimizer::run_observed`].
#[non_exhaustive]
pub struct Progress<'a> {
    /// The flag of the step that is running.
    pub step: &'a str,
    /// The part of it that has just run, such as `inline` or `simplify`. A level has many; most passes have one.
    pub transform: &'a str,
    /// The function that it ran on, unless it ran on the whole module.
    pub function: Option<Id>,
    /// Whether it may have changed anything.
    pub has_changed: bool,
    pub(crate) words: &'a dyn Fn() -> Vec<u32>,
}

impl Progress<'_> {
    /// The module as it is now. This takes time in proportion to the whole module.
    pub fn words(&self) -> Vec<u32> {
        (self.words)()
    }
}

/// The first transform after which a check has failed. See [`Optimizer::find_culprit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Culprit<T> {
    /// The flag of its step.
    pub step: String,
    /// Its name within that step.
    pub transform: String,
    /// The function that it ran on, unless it ran on the whole module.
    pub function: Option<Id>,
    /// What the check has found.
    pub fault: T,
}

impl<T> std::fmt::Display for Culprit<T> {
    /// As in "the transform `inline` of -O, on the function %4".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.step.trim_start_matches('-') != self.transform {
            write!(f, "the transform `{}` of ", self.transform)?;
        }
        f.write_str(&self.step)?;
        self.function.map_or(Ok(()), |function| write!(f, ", on the function {function}"))
    }
}

pub(crate) type Observer<'a> = dyn FnMut(&Progress<'_>) + 'a;

/// One action of a step.
type Work<'a> = (&'a Step, &'a Action);

impl Optimizer {
    /// An optimiser with no steps, which validates its input and its result for a target or with these options.
    pub fn new(validation: impl Into<spirvkit_validate::Options>) -> Self {
        Self {
            steps: Vec::new(),
            preserve: Preserve::default(),
            validation: validation.into(),
            validates_input: true,
            validates_result: true,
        }
    }

    /// Adds a step, such as a [`Level`].
    #[must_use]
    pub fn then(mut self, step: impl Into<Step>) -> Self {
        self.steps.push(step.into());
        self
    }

    /// The words of the module after every step. The same input always gives the same words.
    ///
    /// # Errors
    ///
    /// If the input or the result is invalid, or a step fails.
    pub fn run(&self, module: &Module<'_>) -> Result<Vec<u32>, Error> {
        self.run_with(module, None)
    }

    /// As [`run`](Self::run), and calls `observer` after each transform.
    ///
    /// ```
    /// # use spirvkit_opt::{Level, Optimizer};
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// let optimizer = Optimizer::new(spirvkit_core::Target::VULKAN_1_3).then(Level::Performance);
    /// optimizer.run_observed(&module, |progress| {
    ///     if progress.has_changed {
    ///         println!("{} words after {}", progress.words().len(), progress.transform);
    ///     }
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_observed(
        &self,
        module: &Module<'_>,
        mut observer: impl FnMut(&Progress<'_>),
    ) -> Result<Vec<u32>, Error> {
        self.run_with(module, Some(&mut observer))
    }

    /// Runs the steps, and gives `check` the module after each transform that has changed it, until it finds a fault.
    /// A module need not be valid while it is being legalised, so that step is passed over.
    ///
    /// ```
    /// # use spirvkit_opt::{Level, Optimizer};
    /// # use spirvkit_core::{Module, grammar::Op};
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// # let module = Module::parse(&bytes)?;
    /// let optimizer = Optimizer::new(spirvkit_core::Target::VULKAN_1_3).then(Level::Performance);
    /// let lacks_calls = |words: &[u32]| (!Module::from_words(words).ok()?.has_op(Op::FunctionCall)).then_some("no calls");
    /// let culprit = optimizer.find_culprit(&module, lacks_calls).unwrap();
    /// assert_eq!((&culprit.step[..], &culprit.transform[..]), ("-O", "inline"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn find_culprit<T>(
        &self,
        module: &Module<'_>,
        mut check: impl FnMut(&[u32]) -> Option<T>,
    ) -> Option<Culprit<T>> {
        let legalisation = Step::from(Level::Legalize);
        let mut culprit = None;
        // An error of the run itself is the caller's to report.
        _ = self.run_observed(module, |progress| {
            if culprit.is_none() && progress.has_changed && progress.step != legalisation.flag() {
                let &Progress { step, transform, function, .. } = progress;
                culprit = check(&progress.words()).map(|fault| Culprit {
                    step: step.into(),
                    transform: transform.into(),
                    function,
                    fault,
                });
            }
        });
        culprit
    }

    /// Whether `spirv-val` would accept `module` in some environment.
    fn passes_for_valid(&self, module: &Module<'_>) -> bool {
        let mut options = self.validation;
        options.like_spirv_val = true;
        options.skip_block_layout = true;
        module.validate(options).is_ok()
    }

    fn legalises(&self) -> bool {
        let legalisation = Step::from(Level::Legalize);
        self.steps.iter().any(|step| step.flag() == legalisation.flag())
    }

    /// Whether the input is validated. It cannot be before it has been structured.
    fn checks_input(&self) -> bool {
        self.validates_input && !self.steps.iter().any(structures)
    }

    /// The actions of all the steps, without those that `input` is sure not to need.
    fn work_for(&self, input: &Module<'_>) -> Vec<Work<'_>> {
        let mut follows_closure = false;
        let is_needed = |&(_, action): &Work<'_>| {
            follows_closure |= matches!(action, Action::Closure(_));
            follows_closure || action.may_be_needed(input)
        };
        let all = self.steps.iter().flat_map(|step| step.actions.iter().map(move |action| (step, action)));
        all.filter(is_needed).collect()
    }

    fn run_with(&self, input: &Module<'_>, mut observer: Option<&mut Observer<'_>>) -> Result<Vec<u32>, Error> {
        if self.checks_input() {
            let mut options = self.validation;
            options.before_hlsl_legalization |= self.legalises();
            input.validate(options).map_err(Error::Input)?;
        }
        if let Some(first) = self.steps.first() {
            require_decoded(input).map_err(|error| failure(first, error))?;
        }
        let work = self.work_for(input);
        let mut module = Cow::Borrowed(input);
        let mut unresolved = None;
        let shares_form = |a: &Work<'_>, b: &Work<'_>| a.1.form() == b.1.form() && a.1.form() != Form::Words;
        let mut groups = work.chunk_by(|a, b| shares_form(a, b) && !structures(b.0)).peekable();
        while let Some(group) = groups.next() {
            let (step, first) = group[0];
            let is_input = matches!(module, Cow::Borrowed(_));
            let mut run_on_code = |group, strips_debug, observer| {
                let outcome = self.run_on_code(&module, group, Loading { is_input, strips_debug }, observer)?;
                unresolved = unresolved.take().or(outcome.unresolved);
                Ok::<_, Error>(outcome.words)
            };
            let words = match first {
                Action::Words(pass) => Some(run_on_words(&module, step, *pass, observer.as_deref_mut())),
                Action::StripCoreDebug => {
                    // An observer is to see the stripped module by itself.
                    let code = groups.next_if(|next| next[0].1.form() == Form::Ir && observer.is_none());
                    let transformed = code.map_or(Ok(None), |code| run_on_code(code, true, None))?;
                    let strip = || run_on_words(&module, step, passes::without_core_debug, observer.as_deref_mut());
                    Some(transformed.unwrap_or_else(strip))
                }
                _ if first.form() == Form::Ir => run_on_code(group, false, observer.as_deref_mut())?,
                _ => Some(self.run_on_graph(&module, group, observer.as_deref_mut())?),
            };
            let Some(words) = words else { continue };
            // The next module can have the memory of this one.
            drop(module);
            if groups.peek().is_none() {
                return self.finish(input, words, unresolved);
            }
            module = Cow::Owned(Module::from_words(words).map_err(|faults| failure(step, faults.into()))?);
        }
        self.finish(input, module.words().to_vec(), unresolved)
    }

    fn run_on_graph(
        &self,
        module: &Module<'_>,
        group: &[Work<'_>],
        mut observer: Option<&mut Observer<'_>>,
    ) -> Result<Vec<u32>, Error> {
        let mut graph = Graph::new(module).map_err(|error| failure(group[0].0, error))?;
        for &(step, action) in group {
            match action {
                Action::Graph(pass) | Action::IfNeeded { pass, .. } => pass(&mut graph, step.preserve(self.preserve)),
                Action::Closure(pass) => pass(&mut graph, step.preserve(self.preserve)),
                Action::Code(_) | Action::TunedCode(_) | Action::Words(_) | Action::StripCoreDebug => Ok(()),
            }
            .map_err(|error| failure(step, error))?;
            announce(observer.as_deref_mut(), step, &|| graph.to_words().unwrap_or_default());
        }
        graph.to_words().map_err(|error| failure(group[group.len() - 1].0, error))
    }

    fn run_on_code(
        &self,
        module: &Module<'_>,
        group: &[Work<'_>],
        Loading { mut is_input, strips_debug }: Loading,
        observer: Option<&mut Observer<'_>>,
    ) -> Result<Outcome, Error> {
        let flattened = without_groups(module).map_err(|error| failure(group[0].0, error))?;
        is_input &= flattened.is_none();
        let module = flattened.as_ref().unwrap_or(module);
        // A place in a module that earlier steps have made would mean nothing to the caller.
        let located = |mut diagnostic: Diagnostic| {
            diagnostic.place.take_if(|_| !is_input);
            diagnostic
        };
        // The optimiser's own passes keep a module valid, but the user's may not.
        let is_own = |step: &Step| !step.actions.iter().any(|action| matches!(action, Action::Closure(_)));
        let is_validated = self.checks_input() && (is_input || self.steps.iter().all(is_own));
        let input = match is_validated {
            _ if structures(group[0].0) => Input::Unstructured,
            true => Input::Validated,
            false => Input::Unchecked,
        };
        let is_stripped = strips_debug.then(|| passes::core_debug(module));
        let is_omitted = |inst: Inst<'_>| is_stripped.as_ref().is_some_and(|is_stripped| is_stripped(inst));
        let ir = match Ir::load(module, is_omitted).and_then(|mut ir| ir.verify(input).map(|()| ir)) {
            Ok(ir) => ir,
            Err(Unloadable::Unsupported) => return Ok(Outcome::default()),
            Err(Unloadable::Malformed(_)) if is_validated || self.passes_for_valid(module) => {
                return Ok(Outcome::default());
            }
            Err(Unloadable::Malformed(fault)) => return Err(Error::Input(located(*fault).into())),
        };
        let mut runner = Runner::new(ir, self.preserve, observer.map(|observer| observer as &mut Observer<'_>));
        runner.on_module("validate and load", |_| false);
        runner.cx.scratch.is_legalising = self.validation.before_hlsl_legalization;
        for &(step, action) in group {
            runner.step = step.flag();
            runner.preserve = step.preserve(self.preserve);
            match action {
                Action::Code(transforms) => transforms(&mut runner),
                Action::TunedCode(transforms) => transforms(&mut runner),
                _ => {}
            }
            if let Some(refusal) = runner.refusal.take() {
                return Err(Error::Input(refusal.into()));
            }
        }
        let unresolved =
            self.legalises().then(|| crate::legalize::unresolved_resource(&runner.cx.ir)).flatten().map(located);
        Ok(Outcome { unresolved, words: runner.has_changed.then(|| runner.finish()) })
    }

    /// Renumbers the result if its ids have outgrown the limit, and validates it.
    fn finish(
        &self,
        input: &Module<'_>,
        mut words: Vec<u32>,
        unresolved: Option<Diagnostic>,
    ) -> Result<Vec<u32>, Error> {
        const BOUND: usize = 3;
        let bound = words.get(BOUND).copied().unwrap_or(0);
        if bound > self.validation.limits.id_bound && bound > input.header().bound {
            words = compacted(&words).unwrap_or(words);
            let (needed, limit) = (words[BOUND], self.validation.limits.id_bound);
            if let Some(last) = self.steps.last().filter(|_| needed > limit) {
                let why =
                    format!("the result needs an id bound of {needed}, and the limit is {limit}; see --max-id-bound");
                return Err(failure(last, spirvkit_graph::Error::Unsuitable(why)));
            }
        }
        let is_known_valid = self.checks_input() && !self.legalises() && words == input.words();
        if unresolved.is_none() && (!self.validates_result || is_known_valid) {
            return Ok(words);
        }
        let verdict = Module::from_words(&words[..]).and_then(|module| module.validate(self.validation));
        match (verdict, unresolved) {
            (Ok(_warnings), _) => Ok(words),
            (Err(_), Some(unresolved)) => Err(Error::Input(unresolved.into())),
            (Err(diagnostics), None) => {
                self.without_revealed_faults(&words).ok_or(Error::Result { words, diagnostics })
            }
        }
    }

    /// The invalid result `words` made valid, if its only faults are [constants that transforms have revealed](revealed).
    fn without_revealed_faults(&self, words: &[u32]) -> Option<Vec<u32>> {
        let mut actions = self.steps.iter().flat_map(|step| step.actions.iter());
        actions.find(|action| action.form() == Form::Ir)?;
        let mut options = self.validation;
        options.max_diagnostics = usize::MAX;
        let mut module = Module::from_words(words.to_vec()).ok()?;
        for _ in 0..MOST_REVEALED_OPERANDS {
            let Err(diagnostics) = module.validate(options) else { return Some(module.words().to_vec()) };
            module = Module::from_words(revealed::with_blamed_constants_copied(&module, &diagnostics)?).ok()?;
        }
        None
    }
}

/// The validator blames one operand of an instruction at a time, so each takes a round of validation.
const MOST_REVEALED_OPERANDS: usize = 8;

/// How a module gets into the IR.
struct Loading {
    /// Whether it is the caller's module, in which a diagnostic can have a place.
    is_input: bool,
    /// Whether its names, sources and lines are left out.
    strips_debug: bool,
}

/// What steps on the IR have made of a module.
#[derive(Default)]
struct Outcome {
    /// The new words, unless nothing has changed.
    words: Option<Vec<u32>>,
    /// A resource that legalisation has left in a variable or a phi.
    unresolved: Option<Diagnostic>,
}

fn run_on_words(
    module: &Module<'_>,
    step: &Step,
    pass: fn(&Module<'_>) -> Vec<u32>,
    observer: Option<&mut Observer<'_>>,
) -> Vec<u32> {
    let words = pass(module);
    announce(observer, step, &|| words.clone());
    words
}

/// Tells the observer of a step that is one transform of the whole module.
fn announce(observer: Option<&mut Observer<'_>>, step: &Step, words: &dyn Fn() -> Vec<u32>) {
    if let Some(observer) = observer {
        let transform = step.flag().trim_start_matches('-');
        observer(&Progress { step: step.flag(), transform, function: None, has_changed: true, words });
    }
}

/// Refuses a module that was read leniently, since the ids of some of its instructions are not known.
fn require_decoded(module: &Module<'_>) -> Result<(), spirvkit_graph::Error> {
    if module.faults().is_empty() { Ok(()) } else { Err(Diagnostics::clone(module.faults()).into()) }
}

fn structures(step: &Step) -> bool {
    step.flag() == "--structurize"
}

fn failure(step: &Step, error: spirvkit_graph::Error) -> Error {
    Error::Step { step: step.flag().to_owned(), error }
}

/// `module` with its decoration groups written out, if it has any.
fn without_groups(module: &Module<'_>) -> Result<Option<Module<'static>>, spirvkit_graph::Error> {
    if !module.has_op(Op::DecorationGroup) {
        return Ok(None);
    }
    let mut graph = Graph::new(module)?;
    passes::flatten_decorations(&mut graph)?;
    Ok(Some(Module::from_words(graph.to_words()?)?))
}

fn compacted(words: &[u32]) -> Option<Vec<u32>> {
    let module = Module::from_words(words).ok()?;
    Some(module.renumbered(module.instructions()))
}

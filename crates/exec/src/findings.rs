//! What a run has found, as data, and which of it the user wants to hear.

use crate::{Error, RULES, Slot, rules};
use spirvkit_core::{Diagnostic, Diagnostics, Rule, Severity};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::str::FromStr;

/// An instruction that has broken a rule, however often.
///
/// See the [example of `Findings`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The breach by the lowest invocation.
    pub diagnostic: Diagnostic,
    /// How often an invocation has broken the rule there.
    pub count: u64,
    /// The variable that the instruction accesses, with its members down to the first array, if it has a name.
    pub variable: Option<String>,
    /// Where that is bound, if it is a resource.
    pub slot: Option<Slot>,
    /// The invocation that the diagnostic tells of, as [`Options::trace`](crate::Options::trace) takes it.
    pub invocation: Option<[u32; 3]>,
}

impl Finding {
    /// The diagnostic, with the count at the end of its message if that is more than one.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let mut diagnostic = self.diagnostic.clone();
        if self.count > 1 {
            diagnostic.message += &format!(" ({} times in all)", self.count);
        }
        diagnostic
    }

    /// Whether it is a limit that has stopped the run before its end.
    pub fn has_stopped_the_run(&self) -> bool {
        rules::ends_the_run(self.diagnostic.rule)
    }

    fn key(&self) -> Key {
        let Diagnostic { severity, rule, place, .. } = self.diagnostic;
        Key { severity, rule: rule.name, instruction: place.map(|place| place.instruction) }
    }

    /// For a race, the key of the same race as its other access would report it.
    fn mirrored_key(&self) -> Option<Key> {
        let is_race = [&rules::DATA_RACE, &rules::SAME_VALUE_RACE].contains(&self.diagnostic.rule);
        let other = self.diagnostic.related.first().filter(|_| is_race)?;
        Some(Key { instruction: Some(other.place.instruction), ..self.key() })
    }
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, count: 1, variable: None, slot: None, invocation: None }
    }
}

/// What makes two findings one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    severity: Severity,
    rule: &'static str,
    instruction: Option<u32>,
}

/// The findings in one module, with one for each rule and instruction, in the order of the code.
///
/// [`Observer::findings`](crate::Observer::findings) gets those of each run.
///
/// ```
/// # use spirvkit_exec::{Bindings, Execute, Findings, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let findings = std::sync::Mutex::new(Findings::default());
/// // `x` is shorter than `y`.
/// let (x, mut y) = ([1.0f32], [1.0f32; 3]);
/// let mut bindings = Bindings::new().read((0, 0), &x).write((0, 1), &mut y);
/// assert!(module.prepare(&Options::default())?.dispatch_with([1, 1, 1], &mut bindings, &findings).is_err());
///
/// let found = &findings.lock().unwrap()[0];
/// assert_eq!((found.diagnostic.rule.name, found.count), ("run.out-of-bounds", 2));
/// assert_eq!((found.slot, found.invocation), (Some((0, 0).into()), Some([1, 0, 0])));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Findings {
    list: Vec<Finding>,
    positions: BTreeMap<Key, usize>,
}

impl Findings {
    /// Adds a finding, and says whether its place is new. If not, only its count is added.
    pub fn add(&mut self, finding: Finding) -> bool {
        let mirror = finding.mirrored_key().and_then(|key| self.positions.get(&key)).copied();
        let mirror = mirror.filter(|&position| self.list[position].mirrored_key() == Some(finding.key()));
        match (self.positions.entry(finding.key()), mirror) {
            (Entry::Vacant(vacant), None) => {
                vacant.insert(self.list.len());
                self.list.push(finding);
                return true;
            }
            (Entry::Vacant(_), Some(position)) => self.list[position].count += finding.count,
            (Entry::Occupied(known), _) => self.list[*known.get()].count += finding.count,
        }
        false
    }

    /// Whether any of them is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|finding| finding.diagnostic.severity == Severity::Error)
    }

    /// Their diagnostics with the counts in the messages, errors first.
    pub fn to_diagnostics(&self) -> Diagnostics {
        let mut list: Vec<_> = self.iter().map(Finding::to_diagnostic).collect();
        list.sort_by_key(|diagnostic| diagnostic.severity);
        Diagnostics { list, omitted: 0 }
    }

    /// What a run with these findings returns.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], if any of them is an error.
    pub fn to_result(&self) -> Result<(), Error> {
        if self.has_errors() { Err(Error::Fault(self.to_diagnostics())) } else { Ok(()) }
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.list
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            self.add(finding);
        }
    }
}

/// Picks out the findings of one rule, for all variables or for one. It is written `RULE` or `RULE:VARIABLE`.
///
/// The rule's `run.` may be left out. The variable is a name in the shader, a path such as `lights.items`, or
/// `SET.BINDING`.
///
/// ```
/// let mut options = spirvkit_exec::Options::default();
/// options.allow.push("run.data-race:histogram".parse()?);
/// options.deny.push("same-value-race".parse()?);
/// # Ok::<(), spirvkit_exec::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleFilter {
    rule: &'static Rule,
    variable: Option<String>,
}

impl RuleFilter {
    pub(crate) fn matches(&self, finding: &Finding) -> bool {
        let is_named = |wanted: &str| finding.variable.as_ref().is_some_and(|path| has_part(path, wanted));
        let is_bound = |wanted: &str| matches!(finding.slot, Some(Slot::Descriptor { set, binding, .. }) if wanted == format!("{set}.{binding}"));
        self.rule == finding.diagnostic.rule && self.variable.as_ref().is_none_or(|it| is_named(it) || is_bound(it))
    }
}

/// Whether `part` is one or more consecutive names of the dotted `path`.
pub(crate) fn has_part(path: &str, part: &str) -> bool {
    format!(".{path}.").contains(&format!(".{part}."))
}

impl FromStr for RuleFilter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, variable) = text.split_once(':').map_or((text, None), |(name, variable)| (name, Some(variable)));
        let choices = || RULES.iter().copied().filter(|rule| !rules::ends_the_run(rule));
        let Some(rule) = choices().find(|rule| rule.name == name || rule.name.strip_prefix("run.") == Some(name))
        else {
            let names: Vec<_> = choices().map(|rule| rule.name).collect();
            return Err(Error::Request(format!("`{}` is none of {}", name.escape_debug(), names.join(", "))));
        };
        Ok(Self { rule, variable: variable.map(str::to_owned) })
    }
}

impl std::fmt::Display for RuleFilter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.rule.name)?;
        self.variable.as_ref().map_or(Ok(()), |variable| write!(f, ":{variable}"))
    }
}

//! One finding of the driver, with all that is needed to show it in another process.

use serde::{Deserialize, Serialize};
use spirvkit_core::{Diagnostic, Module, Place, Related, Rule, Severity, printable};
use spirvkit_report::{Report, Source};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The module that a finding is about.
///
/// See the [example of `Entry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    /// What the report calls it.
    pub name: String,
    /// Its words.
    pub words: Vec<u32>,
}

impl Shader {
    /// A hash of the words of a module, which is the same in every process.
    pub fn digest<T: Hash>(words: &[T]) -> u64 {
        hash_of(words)
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What makes two findings one: their rule and severity, and their place in equal modules.
///
/// See the [example of `Entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlaceKey(pub u64);

impl PlaceKey {
    /// The key of a diagnostic about the module with this [digest](Shader::digest), or about a call.
    pub fn of(diagnostic: &Diagnostic, module: Option<u64>) -> Self {
        let Diagnostic { severity, rule, place, related, message, .. } = diagnostic;
        if module.is_none() {
            // The numbers in the message of a call are sizes and handles, which differ from one time to the next.
            let words: Vec<_> =
                message.split(' ').filter(|word| !word.contains(|it: char| it.is_ascii_digit())).collect();
            return Self(hash_of((severity, rule.name, words)));
        }
        // Either access of a race may be the one that reports it.
        let other = related.first().filter(|_| rule.name.ends_with("-race")).map(|related| related.place);
        let instructions = place.iter().chain(&other).map(|place| place.instruction);
        let instruction = instructions.min().filter(|_| **rule != crate::rules::INVALID_MODULE);
        Self(hash_of((severity, rule.name, module, instruction)))
    }
}

/// A faulty place, as it was first met.
///
/// ```
/// use spirvkit_core::Diagnostic;
/// use spirvkit_journal::{Entry, rules};
///
/// let entry = |size: u64| Entry::new(Diagnostic::new(&rules::OUT_OF_MEMORY, None, format!("no {size} bytes")), None);
/// assert_eq!(entry(1 << 40).key, entry(1 << 41).key);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// What tells it from other places.
    pub key: PlaceKey,
    /// What is wrong.
    #[serde(with = "portable")]
    pub diagnostic: Diagnostic,
    /// How often that has happened.
    pub count: u64,
    /// The module that the diagnostic's places are in.
    pub shader: Option<Shader>,
    /// The debug name of the pipeline.
    pub pipeline: Option<String>,
    /// The call or the command, with its debug labels.
    pub command: Option<String>,
    /// Each resource that it concerns and that has a debug name, and that name.
    pub resources: Vec<(String, String)>,
    /// Those three as a phrase.
    pub context: Option<String>,
    /// The script that replays the dispatch.
    pub capture: Option<String>,
}

impl Entry {
    /// A diagnostic that has happened once, and of whose circumstances nothing is known.
    pub fn new(diagnostic: Diagnostic, shader: Option<Shader>) -> Self {
        Self {
            key: PlaceKey::of(&diagnostic, shader.as_ref().map(|shader| Shader::digest(&shader.words))),
            diagnostic,
            count: 1,
            shader,
            pipeline: None,
            command: None,
            resources: Vec::new(),
            context: None,
            capture: None,
        }
    }

    /// Its report, which has one finding.
    pub(crate) fn report(&self) -> Report {
        let diagnostics = self.diagnostic.clone().into();
        let name = self.shader.as_ref().map(|shader| &shader.name).or(self.command.as_ref()).map_or("", String::as_str);
        let module = self.shader.as_ref().and_then(|shader| Module::from_words_lenient(&shader.words[..]).ok());
        let mut report = match module {
            Some(module) => Source::new(name, module).report(&diagnostics),
            None => Report::of_diagnostics(name, &diagnostics),
        };
        let replay = self.capture.iter().map(|script| format!("captured in {}", printable(script)));
        report.findings[0].notes.extend(self.context.iter().cloned().chain(replay));
        report
    }
}

/// A diagnostic in a file, where its rule is a name.
mod portable {
    use super::*;
    use serde::de::Error;
    use serde::{Deserializer, Serializer};

    #[derive(Serialize, Deserialize)]
    struct PortablePlace {
        instruction: u32,
        offset: u32,
        word: Option<u16>,
    }

    #[derive(Serialize, Deserialize)]
    struct Portable {
        rule: String,
        is_error: bool,
        vuid: Option<String>,
        message: String,
        place: Option<PortablePlace>,
        related: Vec<(PortablePlace, String)>,
        help: Option<String>,
    }

    pub(super) fn serialize<S: Serializer>(diagnostic: &Diagnostic, serializer: S) -> Result<S::Ok, S::Error> {
        let convert = |Place { instruction, offset, word }| PortablePlace { instruction, offset, word };
        let Diagnostic { severity, rule, vuid, message, place, related, help, .. } = diagnostic.clone();
        let related = related.into_iter().map(|it| (convert(it.place), it.message)).collect();
        let is_error = severity == Severity::Error;
        Portable { rule: rule.name.into(), is_error, vuid, message, place: place.map(convert), related, help }
            .serialize(serializer)
    }

    pub(super) fn deserialize<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Diagnostic, D::Error> {
        let convert = |PortablePlace { instruction, offset, word }| Place { instruction, offset, word };
        let read = Portable::deserialize(deserializer)?;
        let rule = rule_named(&read.rule).ok_or_else(|| D::Error::custom(format!("there is no rule {}", read.rule)))?;
        let mut diagnostic = Diagnostic::new(rule, read.place.map(convert), read.message);
        diagnostic.severity = if read.is_error { Severity::Error } else { Severity::Warning };
        diagnostic.related =
            read.related.into_iter().map(|(at, message)| Related { place: convert(at), message }).collect();
        diagnostic.vuid = read.vuid;
        diagnostic.help = read.help;
        Ok(diagnostic)
    }

    fn rule_named(name: &str) -> Option<&'static Rule> {
        let lists = [crate::rules::RULES, spirvkit_exec::RULES, spirvkit_core::binary_rules::RULES];
        lists.into_iter().flatten().copied().chain(spirvkit_validate::rules()).find(|rule| rule.name == name)
    }
}

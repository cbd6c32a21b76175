//! The passes that take a value.

use super::spec_defaults::SpecDefaults;
use super::{Dialect, FlagError};
use crate::passes::{self, BindingMove, EntrySelector, LiveInputs};
use crate::step::{Action, Subject};
use crate::{Step, catalogue};
use spirvkit_core::grammar::BuiltIn;
use spirvkit_core::{Module, Quoted, Section};
use std::sync::Arc;

/// A pass that takes a value, for a program that lists them. [`Step::parse`] makes its step.
///
/// ```
/// for pass in spirvkit_opt::ValuedPass::all() {
///     println!("--{}={}: {}", pass.name, pass.value_name, pass.summary);
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ValuedPass {
    /// Its flag without the leading dashes. The value may be left out if [`Step::named`] knows the name too.
    pub name: &'static str,
    /// The form of its value.
    pub value_name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Gives a step without its flag and its summary, or says what is wrong with the value.
    read: fn(&str, Dialect) -> Result<Step, String>,
}

const ALL: &[ValuedPass] = &[
    ValuedPass {
        name: "set-spec-const-default-value",
        value_name: "ID:VALUE ...",
        summary: "Set the defaults of specialisation constants, as in \"0:64 1:true\"",
        read: spec_defaults,
    },
    ValuedPass {
        name: "keep-entry-point",
        value_name: "NAME[:STAGE]",
        summary: "Remove every other entry point, as in main or main:Fragment",
        read: |text, _| {
            let entry = EntrySelector::from(text);
            Ok(Step::on_graph("", move |graph, _| passes::keep_entry_point(graph, &entry)))
        },
    },
    ValuedPass {
        name: "rename-entry-point",
        value_name: "NAME[:STAGE]=NEW",
        summary: "Rename an entry point",
        read: renaming,
    },
    ValuedPass {
        name: "remap-bindings",
        value_name: "SET[.BINDING]=SET[.BINDING],...",
        summary: "Move descriptors and whole sets, all at once, as in 0.1=2.0,1=3",
        read: binding_moves,
    },
    ValuedPass {
        name: "convert-to-sampled-image",
        value_name: "SET:BINDING ...",
        summary: "Join the image and the sampler at each place into a combined image sampler",
        read: sampled_images,
    },
    ValuedPass {
        name: "eliminate-dead-output-stores",
        value_name: "LOCATION|BUILT-IN,...",
        summary: "Remove the stores to outputs but those that the next stage reads, as in 0,2,PointSize",
        read: live_inputs,
    },
    ValuedPass {
        name: "scalar-replacement",
        value_name: "N",
        summary: "Split local structs and arrays into a variable for each part; with N above 0, those of at most N parts",
        read: |text, _| {
            let most_parts: u32 = text.parse().map_err(|_| is_not(text, "a number of parts"))?;
            let most_parts = Some(most_parts).filter(|&limit| limit > 0);
            Ok(Step::of(Action::TunedCode(Arc::new(move |runner| catalogue::split_aggregates(runner, most_parts)))))
        },
    },
    ValuedPass {
        name: "reduce-load-size",
        value_name: "SHARE",
        summary: "Load only the parts of an aggregate that are used, if they are less than this share of it",
        read: |text, _| {
            let share =
                text.parse().ok().filter(|share| *share >= 0.0).ok_or_else(|| is_not(text, "a share, as in 0.9"))?;
            Ok(Step::of(Action::TunedCode(Arc::new(move |runner| catalogue::narrow_loads(runner, share)))))
        },
    },
];

impl ValuedPass {
    /// Every such pass.
    pub fn all() -> &'static [Self] {
        ALL
    }

    pub(super) fn step(&self, value: &str, dialect: Dialect) -> Result<Step, FlagError> {
        let flag = format!("--{}", self.name);
        let step = (self.read)(value, dialect).map_err(|why| FlagError(format!("{flag}: {why}")))?;
        Ok(Step { flag: flag.into(), summary: self.summary, ..step })
    }
}

fn is_not(text: &str, expected: &str) -> String {
    format!("{} is not {expected}", Quoted(text.as_bytes()))
}

fn spec_defaults(text: &str, dialect: Dialect) -> Result<Step, String> {
    let defaults = SpecDefaults::parse(text, dialect)?;
    let subject = Subject::Constants(defaults.texts.keys().copied().collect());
    let step = Step::on_graph("", move |graph, _| {
        let declarations = Module::from_words(graph.words_through(Section::Globals))?;
        passes::set_spec_defaults(graph, &defaults.values_for(&declarations))
    });
    Ok(Step { subject, ..step })
}

fn renaming(text: &str, _: Dialect) -> Result<Step, String> {
    let (old, new) = text.split_once('=').ok_or("give the old name and the new, as in main=shade")?;
    let (entry, name) = (EntrySelector::from(old), new.to_owned());
    Ok(Step::on_graph("", move |graph, _| passes::rename_entry_point(graph, &entry, &name)))
}

fn numbers(text: &str, separator: char) -> Option<Vec<u32>> {
    text.trim().split(separator).map(|number| number.parse().ok()).collect()
}

fn binding_moves(text: &str, _: Dialect) -> Result<Step, String> {
    let read = |item: &str| {
        let (from, to) = item.split_once('=')?;
        match (&numbers(from, '.')?[..], &numbers(to, '.')?[..]) {
            (&[from], &[to]) => Some(BindingMove::Set(from, to)),
            (&[set, binding], &[new_set, new]) => Some(BindingMove::Binding((set, binding), (new_set, new))),
            _ => None,
        }
    };
    let explain = |item: &str| format!("{} is neither SET=SET nor SET.BINDING=SET.BINDING", Quoted(item.as_bytes()));
    let moves: Vec<BindingMove> =
        text.split(',').map(|item| read(item).ok_or_else(|| explain(item))).collect::<Result<_, _>>()?;
    let subject = Subject::Descriptors(moves.clone());
    Ok(Step { subject, ..Step::on_graph("", move |graph, _| passes::remap_bindings(graph, &moves)) })
}

fn sampled_images(text: &str, _: Dialect) -> Result<Step, String> {
    let place = |item: &str| match numbers(item, ':').as_deref() {
        Some(&[set, binding]) => Ok((set, binding)),
        _ => Err(is_not(item, "SET:BINDING, as in 0:1")),
    };
    let places: Vec<(u32, u32)> = text.split_whitespace().map(place).collect::<Result<_, _>>()?;
    Ok(Step::on_graph("", move |graph, _| passes::convert_to_sampled_images(graph, &places)))
}

fn live_inputs(text: &str, _: Dialect) -> Result<Step, String> {
    let mut live = LiveInputs::default();
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        match (item.parse(), BuiltIn::from_name(item)) {
            (Ok(location), _) => live.locations.insert(location),
            (_, Some(built_in)) => live.built_ins.insert(built_in),
            _ => return Err(is_not(item, "a location or a built-in")),
        };
    }
    Ok(Step::on_graph("", move |graph, _| passes::eliminate_dead_output_stores(graph, &live)))
}

//! The passes of one call, read from its flags.

use super::spec_defaults::SpecDefaults;
use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches};
use spirvkit::graph::passes::{self, BindingMove, EntrySelector};
use spirvkit::opt::Step;
use spirvkit::{Module, Quoted};

/// A level or a pass, with its value if it takes one.
#[derive(Clone)]
pub(super) enum Pass {
    Plain(&'static Step),
    SetSpecDefaults(SpecDefaults),
    KeepEntryPoint(EntrySelector),
    RenameEntryPoint(EntrySelector, String),
    RemapBindings(Vec<BindingMove>),
}

impl Pass {
    /// The step that does it for `input`. `name` is that of its flag.
    pub(super) fn step(&self, name: &str, input: &Module<'_>) -> Step {
        let flag = format!("--{name}");
        match self.clone() {
            Self::Plain(step) => step.clone(),
            Self::SetSpecDefaults(defaults) => {
                let values = defaults.values_for(input);
                Step::on_graph(flag, move |graph, _| passes::set_spec_defaults(graph, &values))
            }
            Self::KeepEntryPoint(entry) => {
                Step::on_graph(flag, move |graph, _| passes::keep_entry_point(graph, &entry))
            }
            Self::RenameEntryPoint(entry, name) => {
                Step::on_graph(flag, move |graph, _| passes::rename_entry_point(graph, &entry, &name))
            }
            Self::RemapBindings(moves) => Step::on_graph(flag, move |graph, _| passes::remap_bindings(graph, &moves)),
        }
    }
}

/// The flag of a pass that takes a value.
struct ValuedFlag {
    name: &'static str,
    value_name: &'static str,
    help: &'static str,
    read: fn(&str) -> Result<Pass>,
}

const VALUED: &[ValuedFlag] = &[
    ValuedFlag {
        name: "set-spec-const-default-value",
        value_name: "ID:VALUE ...",
        help: "Set the defaults of specialisation constants, as in \"0:64 1:true\"",
        read: |text| SpecDefaults::parse(text).map(Pass::SetSpecDefaults),
    },
    ValuedFlag {
        name: "keep-entry-point",
        value_name: "NAME[:STAGE]",
        help: "Remove every other entry point, as in main or main:Fragment",
        read: |text| Ok(Pass::KeepEntryPoint(text.into())),
    },
    ValuedFlag {
        name: "rename-entry-point",
        value_name: "NAME[:STAGE]=NEW",
        help: "Rename an entry point",
        read: renaming,
    },
    ValuedFlag {
        name: "remap-bindings",
        value_name: "SET[.BINDING]=SET[.BINDING],...",
        help: "Move descriptors and whole sets, all at once, as in 0.1=2.0,1=3",
        read: binding_moves,
    },
];

fn renaming(text: &str) -> Result<Pass> {
    let (old, new) = text.split_once('=').context("give the old name and the new, as in main=shade")?;
    Ok(Pass::RenameEntryPoint(old.into(), new.to_owned()))
}

fn binding_moves(text: &str) -> Result<Pass> {
    let numbers = |place: &str| place.trim().split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>();
    let read = |item: &str| {
        let (from, to) = item.split_once('=')?;
        match (&numbers(from)?[..], &numbers(to)?[..]) {
            (&[from], &[to]) => Some(BindingMove::Set(from, to)),
            (&[set, binding], &[new_set, new]) => Some(BindingMove::Binding((set, binding), (new_set, new))),
            _ => None,
        }
    };
    let explain = |item: &str| format!("{} is neither SET=SET nor SET.BINDING=SET.BINDING", Quoted(item.as_bytes()));
    text.split(',')
        .map(|item| read(item).with_context(|| explain(item)))
        .collect::<Result<_>>()
        .map(Pass::RemapBindings)
}

fn name_of(step: &'static Step) -> &'static str {
    step.flag().trim_start_matches('-')
}

/// The passes with the names of their flags, in the order of the command line, which a derived parser would lose.
pub(super) struct Passes(pub Vec<(&'static str, Pass)>);

impl clap::Args for Passes {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name, help| Arg::new(name).help(help).help_heading("Passes").action(ArgAction::Append);
        let plain = |step: &'static Step| {
            let name = name_of(step);
            let arg = flag(name, step.summary()).num_args(0).default_missing_value("");
            // To the parser, `-Os` is `-O` and then `-s`.
            match name {
                "O" => arg.short('O').help("Optimise for speed; -Os optimises for size"),
                "Os" => arg.short('s').hide(true),
                _ => arg.long(name),
            }
        };
        let valued =
            |valued: &ValuedFlag| flag(valued.name, valued.help).long(valued.name).value_name(valued.value_name);
        command.args(Step::all().iter().map(plain)).args(VALUED.iter().map(valued))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let mut chosen: Vec<(usize, &str, Pass)> = Vec::new();
        for step in Step::all() {
            chosen.extend(positions(name_of(step)).map(|position| (position, name_of(step), Pass::Plain(step))));
        }
        for size in positions("Os") {
            let speed =
                chosen.iter().position(|&(position, name, _)| name == "O" && (position..position + 3).contains(&size));
            let refuse =
                || clap::Error::raw(clap::error::ErrorKind::UnknownArgument, "there is no -s; did you mean -Os?");
            chosen.remove(speed.ok_or_else(refuse)?);
        }
        for &ValuedFlag { name, read, .. } in VALUED {
            let refuse = |why| clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("--{name}: {why}"));
            for (value, position) in matches.get_many::<String>(name).into_iter().flatten().zip(positions(name)) {
                chosen.push((position, name, read(value).map_err(refuse)?));
            }
        }
        chosen.sort_by_key(|&(position, ..)| position);
        Ok(Self(chosen.into_iter().map(|(_, name, pass)| (name, pass)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|passes| *self = passes)
    }
}

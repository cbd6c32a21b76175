//! The passes of one call, read from its flags.

use super::spec_defaults::SpecDefaults;
use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches};
use spirvkit::graph::passes::{self, BindingMove, EntrySelector, Preserve};
use spirvkit::graph::{Error, Graph};
use spirvkit::{Module, Quoted};

/// A pass, with its value if it takes one.
pub(super) enum Pass {
    Plain(&'static passes::Pass),
    SetSpecDefaults(SpecDefaults),
    KeepEntryPoint(EntrySelector),
    RenameEntryPoint(EntrySelector, String),
    RemapBindings(Vec<BindingMove>),
}

impl Pass {
    /// Runs it on a `graph` that was loaded from `input`.
    pub(super) fn run(&self, graph: &mut Graph, input: &Module<'_>, preserve: Preserve) -> Result<(), Error> {
        match self {
            Self::Plain(pass) => (pass.run)(graph, preserve),
            Self::SetSpecDefaults(defaults) => passes::set_spec_defaults(graph, &defaults.values_for(input)),
            Self::KeepEntryPoint(entry) => passes::keep_entry_point(graph, entry),
            Self::RenameEntryPoint(entry, name) => passes::rename_entry_point(graph, entry, name),
            Self::RemapBindings(moves) => passes::remap_bindings(graph, moves),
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

/// The passes with the names of their flags, in the order of the command line, which a derived parser would lose.
pub(super) struct Passes(pub Vec<(&'static str, Pass)>);

impl clap::Args for Passes {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name, help| Arg::new(name).long(name).help(help).help_heading("Passes").action(ArgAction::Append);
        command
            .args(passes::ALL.iter().map(|pass| flag(pass.name, pass.summary).num_args(0).default_missing_value("")))
            .args(VALUED.iter().map(|valued| flag(valued.name, valued.help).value_name(valued.value_name)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Passes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let mut chosen: Vec<(usize, &str, Pass)> = Vec::new();
        for pass in passes::ALL {
            chosen.extend(positions(pass.name).map(|position| (position, pass.name, Pass::Plain(pass))));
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

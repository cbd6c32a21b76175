use super::Outcome;
use crate::{files, input};
use anyhow::{Result, bail};
use clap::ValueEnum;
use spirvkit::graph::pictures::Picture;
use spirvkit::text::Names;
use spirvkit::{Function, Module, Quoted, Target};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Graph {
    /// The module: a binary, a hex stream or assembly
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the picture
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// What to draw
    #[arg(long, value_enum, default_value_t = Subject::Control)]
    show: Subject,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Tree)]
    format: Format,
    /// The function, by entry point, name or id; by default that of the only entry point
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show only the label and the terminator of each block in the control flow
    #[arg(long)]
    outline: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// Blocks in their constructs, with branches, merge edges and continue edges
    Control,
    /// Values and their users
    Data,
    /// Every function and what it calls
    Calls,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// An indented tree, for the terminal
    Tree,
    /// A Graphviz graph
    Dot,
    /// A Mermaid flowchart
    Mermaid,
}

impl Graph {
    pub(crate) fn run(self) -> Result<Outcome> {
        input::with_module(&self.file, Target::default(), |source| {
            let (module, wanted) = (source.module(), self.function.as_deref());
            let picture = match self.show {
                Subject::Control => Picture::control_flow(module, find_function(module, wanted)?),
                Subject::Data => Picture::data_flow(module, find_function(module, wanted)?),
                Subject::Calls if wanted.is_some() => bail!("the call graph has every function: leave out --function"),
                Subject::Calls => Picture::calls(module),
            };
            let picture = if self.outline { picture.outline() } else { picture };
            let text = match self.format {
                Format::Tree => picture.tree(),
                Format::Dot => picture.dot(),
                Format::Mermaid => picture.mermaid(),
            };
            files::write(&self.output, |out| out.write_all(text.as_bytes()))?;
            Ok(Outcome::Success)
        })
    }
}

fn find_function<'m>(module: &'m Module<'_>, wanted: Option<&str>) -> Result<&'m Function> {
    const MOST_SHOWN: usize = 20;
    let (names, mut is_entry) = (Names::new(module), module.id_map::<bool>());
    let entries =
        module.entry_points().iter().filter(|it| wanted.is_none_or(|name| it.name(module) == name.as_bytes()));
    entries.for_each(|entry| is_entry[entry.function] = true);
    let bare = wanted.map(|name| name.strip_prefix('%').unwrap_or(name));
    // From the most exact reading to the least. glslang appends a function's signature to its name.
    let readings: [&dyn Fn(&Function) -> bool; 3] = [
        &|function| is_entry[function.id],
        &|function| bare.is_none_or(|name| names.get(function.id) == Some(name) || name.parse() == Ok(function.id.0)),
        &|function| {
            let name = module.name(function.id).unwrap_or_default();
            [Some(name), name.split(|&byte| byte == b'(').next()].contains(&wanted.map(str::as_bytes))
        },
    ];
    let matching = |reading: &&dyn Fn(&Function) -> bool| module.functions().iter().filter(|it| reading(it)).collect();
    let found: Vec<&Function> =
        readings.iter().map(matching).find(|list: &Vec<_>| !list.is_empty()).unwrap_or_default();
    let (problem, choices) = match (&found[..], wanted.map(|name| Quoted(name.as_bytes()))) {
        ([function], _) => return Ok(function),
        _ if module.functions().is_empty() => bail!("the module has no functions"),
        ([], Some(name)) => (format!("no function is called {name}"), module.functions().iter().collect()),
        (_, Some(name)) => (format!("several functions are called {name}"), found),
        (_, None) => ("the module has several functions".to_owned(), found),
    };
    let shown: Vec<&str> = choices.iter().take(MOST_SHOWN).filter_map(|function| names.get(function.id)).collect();
    let more = if choices.len() > MOST_SHOWN { " and more" } else { "" };
    bail!("{problem}; give --function one of: {}{more}", shown.join(", "))
}

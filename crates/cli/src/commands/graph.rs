use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use spirvkit::grammar::Op;
use spirvkit::graph::pictures::Picture;
use spirvkit::text::Names;
use spirvkit::{Function, Inst, Module, Quoted, Target};
use std::path::PathBuf;

/// The most words of code in one picture, which takes up to 250 bytes for each.
const MOST_WORDS: usize = 2_000_000;
/// Mermaid's defaults for `maxTextSize` and `maxEdges`, past which it draws nothing.
const MERMAID_CHARACTERS: usize = 50_000;
const MERMAID_ARROWS: usize = 500;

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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// An indented tree, for the terminal
    Tree,
    /// A Graphviz graph
    Dot,
    /// A Mermaid flowchart
    Mermaid,
    /// An image with the boxes in one column, which needs no other program
    Svg,
}

impl Graph {
    pub(crate) fn run(self) -> Result<Outcome> {
        input::with_module(&self.file, Target::default(), |source| {
            let (module, wanted) = (source.module(), self.function.as_deref());
            let picture = match self.show {
                Subject::Control => Picture::control_flow(module, drawable_function(module, wanted)?),
                Subject::Data => Picture::data_flow(module, drawable_function(module, wanted)?),
                Subject::Calls if wanted.is_some() => bail!("the call graph has every function: leave out --function"),
                Subject::Calls => {
                    let shown = [Op::EntryPoint, Op::Function, Op::FunctionCall];
                    check_size("the call graph", module.instructions().filter(|inst| shown.contains(&inst.op())))?;
                    Picture::calls(module)
                }
            };
            let picture = if self.outline { picture.outline() } else { picture };
            let text = match self.format {
                Format::Tree => picture.tree(),
                Format::Dot => picture.dot(),
                Format::Mermaid => picture.mermaid(),
                Format::Svg => picture.svg(),
            };
            files::write(&self.output, |out| out.write_all(text.as_bytes()))?;
            if self.format == Format::Mermaid
                && (text.len() > MERMAID_CHARACTERS || picture.arrow_count() > MERMAID_ARROWS)
            {
                input::show_warning(&format!(
                    "by default Mermaid draws at most {MERMAID_CHARACTERS} characters and {MERMAID_ARROWS} arrows, and \
                     this has {} and {}; try --outline or --format dot",
                    text.len(),
                    picture.arrow_count()
                ));
            }
            Ok(Outcome::Success)
        })
    }
}

fn check_size<'m>(subject: &str, code: impl Iterator<Item = Inst<'m>>) -> Result<()> {
    let words: usize = code.map(Inst::word_count).sum();
    ensure!(words <= MOST_WORDS, "{subject} has {words} words, and a picture shows at most {MOST_WORDS}");
    Ok(())
}

fn drawable_function<'m>(module: &'m Module<'_>, wanted: Option<&str>) -> Result<&'m Function> {
    let function = find_function(module, wanted)?;
    check_size("the function", module.instructions_in(function.insts.clone())).map(|()| function)
}

/// The function that `wanted` names as an entry point, by its name or by its id; or without that, the only one.
pub(super) fn find_function<'m>(module: &'m Module<'_>, wanted: Option<&str>) -> Result<&'m Function> {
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

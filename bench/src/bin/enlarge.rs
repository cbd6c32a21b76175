//! Makes a large module from a small one, by linking copies of it whose entry points are numbered.

use anyhow::{Context, Result};
use clap::Parser;
use spirvkit::Module;
use spirvkit::graph::{Graph, link, passes};
use std::path::PathBuf;

#[derive(Parser)]
struct Arguments {
    /// A module with one entry point
    input: PathBuf,
    /// How many copies to link
    copies: u32,
    output: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { input, copies, output } = Arguments::parse();
    let bytes = std::fs::read(input)?;
    let module = Module::parse(&bytes)?;
    let name = str::from_utf8(module.entry_points().first().context("there is no entry point")?.name(&module))?;
    let copy = |number| {
        let mut graph = Graph::new(&module)?;
        passes::rename_entry_point(&mut graph, &name.into(), &format!("{name}{number}"))?;
        Ok(Module::from_words(graph.to_words()?)?)
    };
    let modules = (0..copies).map(copy).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = modules.iter().map(|module| link::Input { name: "copy", module }).collect();
    let words = link::link(&inputs, &Default::default())?.to_words()?;
    Ok(std::fs::write(output, bytemuck::cast_slice(&words))?)
}

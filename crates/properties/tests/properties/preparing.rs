//! Prepares and runs every compute, vertex and fragment shader in a folder of real modules.

use crate::{files_below, real_modules};
use spirvkit::Module;
use spirvkit::exec::{Error, Execute, Options};
use spirvkit::grammar::ExecutionModel;
use spirvkit_properties::run_on_small_numbers;
use std::collections::BTreeMap;

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn nearly_all_of_a_folder_prepares() {
    let (mut prepared, mut refusals) = (0, BTreeMap::<String, usize>::new());
    for path in files_below(&real_modules()) {
        let bytes = std::fs::read(&path).unwrap();
        let Ok(module) = Module::parse(&bytes) else { continue };
        let stages = [ExecutionModel::GLCompute, ExecutionModel::Vertex, ExecutionModel::Fragment];
        let entries = module.entry_points().iter().filter(|entry| stages.contains(&entry.model));
        let programs = entries.flat_map(|entry| {
            [Options::default(), Options::fast()].map(|mut options| {
                options.entry = Some(String::from_utf8_lossy(entry.name(&module)).into_owned());
                options.limits.steps = 20_000;
                module.prepare(&options)
            })
        });
        match programs.collect::<Result<Vec<_>, _>>() {
            Ok(programs) => {
                prepared += usize::from(!programs.is_empty());
                let mut errors = programs.iter().filter_map(|program| run_on_small_numbers(program).err());
                if let Some(error) = errors.find(|error| !matches!(error, Error::Fault(_))) {
                    println!("{} did not run: {error}", path.display());
                }
            }
            Err(Error::Module(found)) if !found[0].rule.name.starts_with("run.") => {}
            Err(Error::Module(found)) => {
                let words = found[0].message.split(' ').map(|word| if word.contains('%') { "_" } else { word });
                *refusals.entry(words.collect::<Vec<_>>().join(" ")).or_default() += 1;
            }
            Err(error) => panic!("{}: {error}", path.display()),
        }
    }
    refusals.iter().for_each(|(message, count)| println!("{count:4} {message}"));
    let all = prepared + refusals.values().sum::<usize>();
    println!("{prepared} of {all} valid compute, vertex and fragment modules prepare");
    assert!(prepared > 0 && prepared * 100 >= all * 95);
}

//! Prepares and runs every compute, vertex and fragment shader in a folder of real modules.

use spirvkit_core::Module;
use spirvkit_core::grammar::{BuiltIn, ExecutionModel};
use spirvkit_exec::{Bindings, Error, Execute, Image, Observer, Options, Program, Sampler, Slot, TexelFormat};
use std::collections::BTreeMap;
use std::path::PathBuf;

const SIZE: [u32; 2] = [5, 3];

struct Quiet;

impl Observer for Quiet {
    fn print(&self, _: &str) {}
}

/// What to offer at a slot after this many other offers were turned down: a buffer, and then each kind of image.
fn offer(attempt: usize) -> Option<Image> {
    let index = attempt.checked_sub(1)?;
    let (size, layers) = [([4, 4, 1], 1), ([4, 4, 1], 6), ([4, 1, 1], 1)][index % 3];
    Some(Image::new(*TexelFormat::ALL.get(index / 3)?, size).with_layers(layers).with_all_levels())
}

/// Runs `program` on small numbers, binding whatever it asks for. A fault is an outcome like any other.
fn run(program: &Program) -> Result<(), Error> {
    let mut attempts = BTreeMap::from([(Slot::Output(0), 0), (Slot::BuiltInOutput(BuiltIn::Position), 0)]);
    let numbers: Vec<u32> = (0..1 << 15).map(|index| index % 5).collect();
    loop {
        let words =
            |slot| program.element_size(slot).map_or(numbers.len(), |bytes| bytes / 4 * (SIZE[0] * SIZE[1]) as usize);
        let mut data: Vec<_> = attempts.keys().map(|&slot| numbers[..words(slot)].to_vec()).collect();
        let mut bindings = attempts.iter().zip(&mut data).fold(Bindings::new(), |all, ((&slot, &attempt), words)| {
            match offer(attempt) {
                Some(image) => all.write_image(slot, image, words),
                None => all.write(slot, words),
            }
            .sampler(slot, Sampler::LINEAR)
        });
        let outcome = match program.stage() {
            ExecutionModel::GLCompute => program.dispatch_with([1; 3], &mut bindings, &Quiet),
            _ => program.draw_with(SIZE, &mut bindings, &Quiet),
        };
        match outcome {
            Err(Error::Binding { slot, .. }) if attempts.get(&slot).is_none_or(|&it| offer(it + 1).is_some()) => {
                attempts.entry(slot).and_modify(|attempt| *attempt += 1).or_insert(0);
            }
            Err(Error::Fault(_)) => return Ok(()),
            outcome => return outcome,
        }
    }
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn nearly_all_of_a_folder_prepares() {
    let mut pending = vec![PathBuf::from(std::env::var_os("SPIRVKIT_MODULES").expect("SPIRVKIT_MODULES is not set"))];
    let (mut prepared, mut refusals) = (0, BTreeMap::<String, usize>::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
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
                if let Err(error) = programs.iter().try_for_each(run) {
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

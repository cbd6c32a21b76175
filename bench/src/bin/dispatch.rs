//! Times one dispatch on one thread, without reading its files or preparing its program. `bench/kernels/run` calls it.

use anyhow::{Context, Result};
use clap::Parser;
use cpu_time::ProcessTime;
use spirvkit::Module;
use spirvkit::exec::{Bindings, Execute, Image, Options, Sampler, Slot, TexelFormat};
use std::num::NonZero;
use std::path::PathBuf;

/// The flags are those of `spirvkit run`, where it has them.
#[derive(Parser)]
struct Arguments {
    module: PathBuf,
    #[arg(long, value_delimiter = ',')]
    groups: Vec<u32>,
    #[arg(long, default_value_t = 8)]
    subgroup_size: u32,
    #[arg(long)]
    fast: bool,
    /// Sets the Boolean constant 0
    #[arg(long)]
    switch: bool,
    #[arg(long)]
    push: Option<PathBuf>,
    #[arg(long, value_parser = slot_and_path)]
    bind: Vec<(Slot, PathBuf)>,
    #[arg(long, value_parser = slot_and_path)]
    dump: Vec<(Slot, PathBuf)>,
    /// Binds the last file as a texture of 512 by 512 with so many levels
    #[arg(long)]
    levels: Option<u32>,
    /// How many times to dispatch, each time on fresh buffers
    #[arg(long, default_value_t = 1)]
    repeat: u32,
}

fn slot_and_path(text: &str) -> Result<(Slot, PathBuf)> {
    let (slot, path) = text.split_once('=').context("expected SET.BINDING=FILE")?;
    let (set, binding) = slot.split_once('.').context("expected SET.BINDING")?;
    Ok(((set.parse::<u32>()?, binding.parse::<u32>()?).into(), path.into()))
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut options = Options::default();
    options.checked = !arguments.fast;
    options.subgroup_size = arguments.subgroup_size;
    options.threads = NonZero::new(1);
    if arguments.switch {
        options.constants = options.constants.with(0, true);
    }
    let program = Module::parse(&std::fs::read(&arguments.module)?)?.prepare(&options)?;
    let groups = [0, 1, 2].map(|axis| arguments.groups.get(axis).copied().unwrap_or(1));

    let mut initial = Vec::<(Slot, Vec<u32>)>::new();
    for (slot, path) in arguments.push.map(|path| (Slot::PushConstants, path)).into_iter().chain(arguments.bind) {
        initial.push((slot, bytemuck::pod_collect_to_vec(&std::fs::read(path)?)));
    }
    let texture = arguments.levels.and_then(|levels| Some((levels, initial.pop()?)));
    let (mut buffers, mut best) = (initial.clone(), f64::INFINITY);
    for _ in 0..arguments.repeat {
        let mut bindings = Bindings::new();
        for ((slot, words), (_, initial)) in buffers.iter_mut().zip(&initial) {
            words.copy_from_slice(initial);
            bindings = bindings.write(*slot, words);
        }
        if let Some((levels, (slot, texels))) = &texture {
            let mut image = Image::new(TexelFormat::Rgba8Unorm, [512, 512, 1]);
            image.levels = *levels;
            bindings = bindings.read_image(*slot, image, texels).sampler(*slot, Sampler::LINEAR);
        }
        let start = ProcessTime::now();
        program.dispatch(groups, &mut bindings)?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    for (slot, path) in arguments.dump {
        let (_, words) = buffers.iter().find(|(bound, _)| *bound == slot).context("nothing is bound there")?;
        std::fs::write(path, bytemuck::cast_slice(words))?;
    }
    eprintln!(r#"{{"best_dispatch_cpu": {best}}}"#);
    Ok(())
}

//! Times frames of 1920x1080 on the `device` library and on a Vulkan driver, in turn, and compares their pictures.
//!
//! `VK_DRIVER_FILES` chooses the driver, which may be lavapipe or ours. glslang must be on the PATH.

mod library;
mod scenes;
mod vulkan;

use anyhow::{Result, ensure};
use clap::Parser;
use cpu_time::ProcessTime;
use scenes::{NAMES, Scene};
use spirvkit::exec::Options;
use std::num::NonZeroUsize;
use std::time::Instant;

/// How far a channel may be from the other renderer's, and the share of pixels that may be further.
const NEAR: u8 = 3;
const MOST_APART: f64 = 0.01;

/// Times whole scenes on spirvkit's device beside a Vulkan driver
#[derive(Parser)]
struct Flags {
    /// The scenes [default: all]
    #[arg(value_parser = NAMES)]
    scenes: Vec<String>,
    /// The library's threads. Give lavapipe as many with LP_NUM_THREADS, where 0 means only the calling one
    #[arg(short, long, default_value = "1")]
    jobs: NonZeroUsize,
    /// How many frames to take the fastest of
    #[arg(long, default_value_t = 10)]
    frames: u32,
    /// Count CPU time rather than the clock's, for one thread on a busy machine
    #[arg(long)]
    cpu_time: bool,
    /// Let the library look for undefined behaviour
    #[arg(long)]
    checked: bool,
    /// Time only the library, as for a profile
    #[arg(long)]
    alone: bool,
}

trait Renderer {
    /// Clears the targets and draws the scene.
    fn frame(&self) -> Result<()>;

    fn picture(&self) -> Result<Vec<u8>>;
}

impl Flags {
    /// The milliseconds of one frame.
    fn time(&self, renderer: &dyn Renderer) -> Result<f64> {
        let (clock, cpu) = (Instant::now(), ProcessTime::now());
        renderer.frame()?;
        Ok(if self.cpu_time { cpu.elapsed() } else { clock.elapsed() }.as_secs_f64() * 1e3)
    }
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    let gpu = (!flags.alone).then(vulkan::Gpu::new).transpose()?;
    let mut options = Options::default();
    (options.checked, options.threads) = (flags.checked, Some(flags.jobs));
    gpu.iter().for_each(|gpu| println!("beside {}", gpu.name));
    println!("{:<12} {:>10} {:>10} {:>7} {:>13}", "scene", "ours, ms", "Vulkan, ms", "ratio", "pixels apart");
    for name in NAMES.into_iter().filter(|name| flags.scenes.is_empty() || flags.scenes.iter().any(|it| it == name)) {
        let scene = Scene::named(name)?;
        let ours = library::Library::new(&scene, &options)?;
        let theirs = gpu.as_ref().map(|gpu| vulkan::Recorded::new(gpu, &scene)).transpose()?;
        let (mut our_time, mut their_time) = (f64::INFINITY, f64::INFINITY);
        // The first frame, in which a driver may still compile, is never the fastest.
        for _ in 0..=flags.frames {
            our_time = our_time.min(flags.time(&ours)?);
            their_time = their_time.min(theirs.as_ref().map_or(Ok(0.0), |theirs| flags.time(theirs))?);
        }
        let Some(theirs) = theirs else {
            println!("{name:<12} {our_time:>10.2}");
            continue;
        };
        let (own, other) = (ours.picture()?, theirs.picture()?);
        let pixels = own.chunks(4).zip(other.chunks(4));
        let apart = pixels.filter(|(own, other)| own.iter().zip(*other).any(|(a, b)| a.abs_diff(*b) > NEAR)).count();
        let share = apart as f64 / (own.len() / 4) as f64;
        println!(
            "{name:<12} {our_time:>10.2} {their_time:>10.2} {:>7.2} {:>12.3}%",
            their_time / our_time,
            100.0 * share
        );
        ensure!(share <= MOST_APART, "the two pictures of `{name}` differ");
    }
    Ok(())
}

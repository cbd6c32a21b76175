//! Runs a shader that nothing is known about, by binding whatever it asks for.

use spirvkit::exec::{Bindings, Error, Image, Observer, Program, Sampler, Slot, TexelFormat};
use spirvkit::grammar::{BuiltIn, ExecutionModel};
use std::collections::BTreeMap;

/// The words at each slot.
pub(crate) type Memory = BTreeMap<Slot, Vec<u32>>;

/// The pixels, or the vertices and instances, of a draw.
const SIZE: [u32; 2] = [5, 3];
const BUFFER_WORDS: usize = 1 << 13;

struct Quiet;

impl Observer for Quiet {
    fn findings(&self, _: &spirvkit::exec::Findings) {}

    fn print(&self, _: &str) {}
}

/// What to offer at a slot after this many other offers were turned down: a buffer, and then each kind of image.
fn offer(refusals: usize) -> Option<Image> {
    let index = refusals.checked_sub(1)?;
    let (size, layers) = [([4, 4, 1], 1), ([4, 4, 1], 6), ([4, 1, 1], 1)][index % 3];
    Some(Image::new(*TexelFormat::ALL.get(index / 3)?, size).with_layers(layers).with_all_levels())
}

/// Runs one workgroup or a small draw of `program`, and returns what it left at each slot that it changed.
///
/// # Errors
///
/// If it has a fault, or takes nothing that is offered for some slot.
pub fn run_on_small_numbers(program: &Program) -> Result<BTreeMap<Slot, Vec<u32>>, Error> {
    let filled = |slot| {
        let words = program.element_size(slot).map_or(BUFFER_WORDS, |bytes| bytes / 4 * (SIZE[0] * SIZE[1]) as usize);
        // Integers that serve as indices, and floats whose arithmetic shows.
        let mut numbers = [0, 1, 2, 3, 0.75f32.to_bits(), 1, (-2.5f32).to_bits()].repeat(words.div_ceil(7));
        numbers.truncate(words);
        numbers
    };
    let outputs = [Slot::Output(0), Slot::BuiltInOutput(BuiltIn::Position)];
    let mut memory = Memory::from(outputs.map(|slot| (slot, filled(slot))));
    let mut refusals = BTreeMap::from(outputs.map(|slot| (slot, 0)));
    loop {
        let mut bindings = memory.iter_mut().fold(Bindings::new(), |all, (&slot, words)| {
            match offer(refusals[&slot]) {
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
            Err(Error::Binding { slot, .. }) if refusals.get(&slot).is_none_or(|&it| offer(it + 1).is_some()) => {
                refusals.entry(slot).and_modify(|count| *count += 1).or_insert(0);
                memory.entry(slot).or_insert_with(|| filled(slot));
            }
            outcome => {
                memory.retain(|&slot, words| *words != filled(slot));
                return outcome.map(|()| memory);
            }
        }
    }
}

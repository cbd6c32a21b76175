//! Gives ids numbers that follow from what they stand for, so that similar modules share most of their words and
//! compress well together.
//!
//! Each result gets a hash that does not depend on the old numbers: of a declaration's name or contents, or of the
//! function and the opcodes around an instruction. The hash picks a number, and linear probing settles collisions.

use super::support::snapshot;
use hashbrown::HashMap;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Header, Id, IdMap, Inst, Module};
use spirvkit_graph::{Error, Graph};

/// The fewest numbers to choose from. It is the same for all modules of a usual size, so that their hashes agree.
const FEWEST_NUMBERS: usize = 1 << 14;

/// The most numbers to choose from, which keeps the bound within the universal limit.
const MOST_NUMBERS: usize = 1 << 21;

/// How many instructions on each side of one go into its hash.
const WINDOW: u32 = 2;

/// Renumbers the ids by their hashes. Names take part, so strip them afterwards and not before. A `NodeKey` from before
/// loses its meaning. A module with over a million ids gets compact ones.
pub fn canonicalize_ids(graph: &mut Graph) -> Result<(), Error> {
    let module = snapshot(graph)?;
    let hashes = hashes(&module);
    let range = (2 * hashes.len()).next_power_of_two().max(FEWEST_NUMBERS);
    if range > MOST_NUMBERS {
        graph.compact_ids();
        return Ok(());
    }
    let mut is_taken = vec![false; range];
    is_taken[0] = true;
    let mut numbers = module.id_map::<u32>();
    let mut bound = 1;
    for (id, hash) in hashes {
        let mut number = (hash >> u32::BITS) as usize % range;
        while std::mem::replace(&mut is_taken[number], true) {
            number = (number + 1) % range;
        }
        numbers[id] = number as u32;
        bound = bound.max(number as u32 + 1);
    }
    let mut words = Vec::from(Header { bound, ..*module.header() }.words());
    for inst in module.instructions() {
        words.extend(with_ids(&module, inst, |id| numbers[id]));
    }
    *graph = Graph::new(&Module::from_words(words)?)?;
    Ok(())
}

/// The words of `inst`, with what `replacement` gives for its result and for each id that it uses.
fn with_ids(module: &Module<'_>, inst: Inst<'_>, replacement: impl Fn(Id) -> u32) -> Vec<u32> {
    let mut words = inst.words().to_vec();
    module.for_each_use(inst, |word, id| words[word] = replacement(id));
    if let Some(word) = inst.result_word() {
        words[word] = replacement(inst.id(word));
    }
    words
}

/// Fibonacci hashing, word by word. The numbers must be the same on every machine and in every release, which the
/// standard hashers do not promise.
fn mix(hash: u64, words: impl IntoIterator<Item = u32>) -> u64 {
    words
        .into_iter()
        .fold(hash, |hash, word| (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Each result with its hash, in the order of the module.
fn hashes(module: &Module<'_>) -> Vec<(Id, u64)> {
    let mut known: IdMap<u32> = module.id_map();
    let mut repeats = HashMap::<u64, u32>::new();
    let mut function = None;
    let mut hashes = Vec::new();
    for inst in module.instructions() {
        let Some(id) = inst.result() else { continue };
        let name = module.name(id).filter(|name| !name.is_empty());
        let hash = match (function.filter(|_| inst.op() != Op::Function), name) {
            (seed, Some(name)) => mix(seed.unwrap_or(0), name.iter().map(|&byte| byte.into()).chain([inst.op().0])),
            (None, None) => mix(0, with_ids(module, inst, |id| known[id])),
            (Some(seed), None) => {
                let window =
                    inst.index().saturating_sub(WINDOW)..module.instruction_count().min(inst.index() + WINDOW + 1);
                let ty = inst.result_type().map_or(0, |ty| known[ty]);
                mix(seed, module.instructions_in(window).map(|near| near.op().0).chain([ty]))
            }
        };
        // Results that look alike are told apart by their order.
        let earlier = repeats.entry(hash).or_default();
        let hash = mix(hash, [*earlier]);
        *earlier += 1;
        if inst.op() == Op::Function {
            function = Some(hash);
        }
        known[id] = (hash >> u32::BITS) as u32;
        hashes.push((id, hash));
    }
    hashes
}

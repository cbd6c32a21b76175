//! Small changes to a module that keep it readable and often valid, so that they reach past the reader.

use crate::modules_in;
use fastrand::Rng;
use spirvkit::grammar::{Entry, Op, Table};
use spirvkit::{Header, Id, Inst, Module, Value};

const EDGES: &[u32] = &[0, 1, 2, 3, 4, 8, 16, 31, 32, 64, 0xffff, 1 << 24, 0x7fc0_0000, (1 << 31) - 1, 1 << 31, !0];

/// Changes one of the modules in `bytes` in one place, unless it cannot be read.
pub fn mutate(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut modules = modules_in(bytes);
    let chosen = random.choice(&mut modules)?;
    *chosen = mutant(&Module::from_words_lenient(chosen.clone()).ok()?, random)?;
    Some(bytemuck::cast_slice(&modules.concat()).to_vec())
}

fn mutant(module: &Module<'_>, random: &mut Rng) -> Option<Vec<u32>> {
    let (inst, other) = (random.choice(module.instructions())?, random.choice(module.instructions())?);
    let (mut header, mut words) = (*module.header(), inst.words().to_vec());
    let mut moved = Vec::new();
    match random.u8(..20) {
        0 => header.generator = random.u32(..),
        1 => words.clear(),
        2 => moved = std::mem::take(&mut words),
        3 => {
            let mut copy = words.clone();
            if let Some(word) = inst.result_word() {
                *copy.get_mut(word)? = header.bound;
                header.bound = header.bound.checked_add(1)?;
            }
            if random.bool() { moved = copy } else { words.extend(copy) }
        }
        4 => {
            if random.bool() || words.len() == 1 {
                words.push(*words.last()?)
            } else {
                _ = words.pop()
            }
            words[0] = u32::from(u16::try_from(words.len()).ok()?) << 16 | inst.op().0;
        }
        5..=7 => words[0] = words[0] & !0xffff | alike(inst.op().entry()?, random)?.value(),
        _ => {
            let word = random.choice(1..words.len())?;
            words[word] = replacement(module, inst, word, random)?;
        }
    }
    let mut all = module.words().to_vec();
    all[..Header::WORDS].copy_from_slice(&header.words());
    let (start, target) = (inst.offset() as usize / 4, other.offset() as usize / 4);
    let target = if target > start { target + words.len() - inst.word_count() } else { target };
    all.splice(start..start + inst.word_count(), words);
    all.splice(target..target, moved);
    Some(all)
}

/// Another value for a word of `inst`, mostly of the kind that it has.
fn replacement(module: &Module<'_>, inst: Inst<'_>, word: usize, random: &mut Rng) -> Option<u32> {
    match module.operands(inst).find(|operand| operand.word == word).map(|operand| operand.value) {
        Some(Value::Id(id)) if random.u8(..4) > 0 => {
            let is_alike = |other: &Id| match module.type_of(id).op {
                Op::Nop => module.op_of(*other) == module.op_of(id),
                _ => module.type_of(*other) == module.type_of(id),
            };
            // The nearest are the likeliest to be in scope.
            let earlier = module.instructions_in(0..inst.index() + u32::from(random.bool()) * 20);
            let results = earlier.rev().filter_map(Inst::result).filter(|other| *other != id && is_alike(other));
            results.take(random.usize(1..12)).last().map(|other| other.0)
        }
        Some(Value::Id(_)) => Some(random.u32(..=module.header().bound)),
        Some(Value::Named(entry)) => Some(alike(entry.entry(), random)?.value()),
        _ if random.bool() => random.choice(EDGES).copied(),
        _ => Some(inst.word(word) ^ 1 << random.u8(..32)),
    }
}

/// An opcode or enumerant that can stand where `entry` does.
fn alike(entry: &Entry, random: &mut Rng) -> Option<&'static Entry> {
    let kinds = |entry: &Entry| entry.operands().iter().map(|operand| operand.kind);
    let mut others: Vec<_> = entry.table().entries().iter().filter(|other| kinds(other).eq(kinds(entry))).collect();
    // Neighbours in the opcode table mostly take the same types.
    if entry.table() == Table::OPCODES && random.bool() {
        others.retain(|other| other.value().abs_diff(entry.value()) < 12);
    }
    random.choice(others)
}

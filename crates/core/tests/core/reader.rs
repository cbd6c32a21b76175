//! Reading words and bytes, good and bad.

use crate::module;
use spirvkit_core::grammar::{Capability, Category, Decoration, ImageOperands, Op, OperandKind, Quantifier, Table};
use spirvkit_core::{Id, Module, Value};

fn small() -> Vec<u32> {
    let name = u32::from_le_bytes(*b"int\0");
    module(3, &[(Op::Name, &[1, name]), (Op::TypeInt, &[1, 64, 1]), (Op::Constant, &[1, 2, !4, !0])])
}

fn first_fault(bytes: &[u8]) -> (&'static str, String) {
    let faults = Module::parse(bytes).unwrap_err();
    (faults[0].rule.name, faults[0].message.clone())
}

#[test]
fn either_byte_order_at_any_alignment_reads_alike() {
    for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        for padding in 0..4 {
            let bytes: Vec<u8> = vec![0; padding].into_iter().chain(small().into_iter().flat_map(to_bytes)).collect();
            let module = Module::parse(&bytes[padding..]).unwrap();
            assert_eq!(module.words(), small());
            assert_eq!(module.name(Id(1)), Some(&b"int"[..]));
            assert_eq!(module.constant_i128(Id(2)), Some(-5));
        }
    }
}

#[test]
fn aligned_input_is_borrowed() {
    let words = small();
    assert_eq!(Module::parse(bytemuck::cast_slice(&words)).unwrap().words().as_ptr(), words.as_ptr());
}

#[test]
fn bad_files_name_their_cause() {
    let good: Vec<u8> = bytemuck::cast_slice(&small()).to_vec();
    let with_word =
        |index: usize, word: u32| [&good[..index * 4], &word.to_le_bytes(), &good[index * 4 + 4..]].concat();
    let cases: &[(&[u8], &str, &str)] = &[
        (b"", "binary.size", "empty"),
        (&good[..2], "binary.size", "truncated"),
        (&good[..12], "binary.size", "truncated"),
        (&good[..good.len() - 1], "binary.size", "whole number of words"),
        (&good[..good.len() - 4], "binary.word-count", "truncated"),
        (&[&good[..], &[0; 8]].concat(), "binary.word-count", "8 bytes of padding"),
        (&with_word(0, 0x0723_0204), "binary.magic", "0x07230204"),
        (&with_word(1, 0x0001_0700), "binary.version", "1.7"),
        (&with_word(1, 1), "binary.version", "0x00000001"),
        (&with_word(5, Op::Name.0), "binary.word-count", "zero"),
        (b"DXBC\0\0\0\0", "binary.magic", "DXIL"),
        (b"// blur\r\n#version 450\r\n", "binary.magic", "GLSL"),
        (b"\xff\xfeO\0p\0", "binary.magic", "UTF-16"),
        (b"OpCapability Shader\n", "binary.magic", "text"),
    ];
    for (bytes, rule, cause) in cases {
        let (found, message) = first_fault(bytes);
        assert!(found == *rule && message.contains(cause), "{found}: {message} should be {rule}: {cause}");
    }
}

#[test]
fn huge_ids_need_no_huge_tables() {
    let (ty, value) = (u32::MAX - 2, u32::MAX - 1);
    let module =
        Module::from_words(module(u32::MAX, &[(Op::TypeInt, &[ty, 32, 0]), (Op::Constant, &[ty, value, 7])])).unwrap();
    assert_eq!(module.constant_u32(Id(value)), Some(7));
    assert!(module.definition(Id(ty - 1)).is_none());
}

#[test]
fn newer_opcodes_and_enumerants_can_be_walked() {
    let words = module(2, &[(Op(60_000), &[8, 9]), (Op::Capability, &[60_000]), (Op::TypeBool, &[1])]);
    assert_eq!(Module::from_words(&words).unwrap_err().len(), 2);
    let module = Module::from_words_lenient(&words).unwrap();
    let walked: Vec<_> =
        module.instructions().map(|inst| (inst.op(), inst.words_from(1), module.is_decoded(inst))).collect();
    assert_eq!(
        walked,
        [(Op(60_000), &[8, 9][..], false), (Op::Capability, &[60_000], false), (Op::TypeBool, &[1], true)]
    );
    assert_eq!(module.ty(Id(1)).op, Op::TypeBool);
}

#[test]
fn mask_parameters_follow_the_order_of_the_bits() {
    let mask = ImageOperands::Grad | ImageOperands::ConstOffset;
    let module =
        Module::from_words(module(9, &[(Op::ImageSampleExplicitLod, &[1, 2, 3, 4, mask.0, 5, 6, 7])])).unwrap();
    let kinds: Vec<_> = module.operands(module.inst(0)).map(|operand| operand.spec.kind).collect();
    assert_eq!(kinds[4..], [OperandKind::ImageOperands, OperandKind::IdRef, OperandKind::IdRef, OperandKind::IdRef]);
    assert_eq!(mask.to_string(), "Grad|ConstOffset");
}

#[test]
fn declared_capabilities_bring_those_they_imply() {
    let module = Module::from_words(module(1, &[(Op::Capability, &[Capability::Geometry.0])])).unwrap();
    assert_eq!(
        module.capabilities().iter().collect::<Vec<_>>(),
        [Capability::Matrix, Capability::Shader, Capability::Geometry]
    );
}

#[test]
fn groups_that_multiply_without_bound_are_refused() {
    let decorate = [1, Decoration::Flat.0];
    let targets = vec![1; 60_000];
    let mut instructions = vec![(Op::Decorate, &decorate[..]); 100];
    instructions.extend([(Op::DecorationGroup, &[1][..]), (Op::GroupDecorate, &targets)]);
    assert_eq!(first_fault(bytemuck::cast_slice(&module(2, &instructions))).0, "limit.group-decorations");
}

/// Words that are often, but not always, what the grammar asks of `op`.
fn plausible_operands(random: &mut fastrand::Rng, op: Op) -> Vec<u32> {
    let mut words = Vec::new();
    for spec in op.entry().unwrap().operands() {
        let times = match spec.quantifier {
            Quantifier::One => 1,
            Quantifier::Optional => random.usize(..2),
            Quantifier::Repeated => [0, 1, 2, 3, 40][random.usize(..5)],
        };
        for _ in 0..times {
            let named = random.choice(Table::of_kind(spec.kind).entries());
            words.push(match spec.kind {
                OperandKind::IdResult => 9,
                OperandKind::LiteralExtInstInteger => random.u32(..90),
                kind if kind.category() == Category::Id => random.u32(1..4),
                _ => named.map_or(random.u32(..5), |entry| entry.value()),
            });
            words.extend(named.into_iter().flat_map(|entry| entry.operands()).map(|_| random.u32(1..4)));
        }
    }
    match (random.u8(..8), words.len()) {
        (0, _) => words.push(random.u32(..3)),
        (1, _) => _ = words.pop(),
        (2, length @ 1..) => words[random.usize(..length)] = 0,
        _ => {}
    }
    words
}

/// The reader clears most instructions from masks, without decoding them. The operand iterator always decodes.
#[test]
fn the_reader_agrees_with_the_operand_decoder() {
    let set = [b"GLSL", b".std", b".450", b"\0\0\0\0"].map(|word| u32::from_le_bytes(*word));
    let import = [[3].as_slice(), &set].concat();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    let common = [Op::Decorate, Op::MemberDecorate, Op::ExtInst, Op::Load, Op::ExecutionMode, Op::Constant, Op::Switch];
    let ops = Op::table().entries().iter().map(|entry| Op(entry.value())).chain(common.repeat(60));
    for op in ops.flat_map(|op| [op; 12]) {
        let operands = plausible_operands(&mut random, op);
        let context = [(Op::TypeInt, &[1, 32, 0][..]), (Op::Undef, &[1, 2]), (Op::ExtInstImport, &import)];
        let module = Module::from_words_lenient(module(10, &[&context[..], &[(op, &operands)]].concat())).unwrap();
        let inst = module.inst(3);
        if !module.is_decoded(inst) {
            continue;
        }
        accepted += 1;
        let decoded: Vec<_> = module.operands(inst).collect();
        assert_eq!(decoded.iter().map(|operand| operand.words.len()).sum::<usize>(), operands.len(), "{inst:?}");
        let ids = decoded
            .iter()
            .filter(|operand| matches!(operand.value, Value::Id(_)) && operand.spec.kind != OperandKind::IdResult);
        let mut uses = Vec::new();
        module.for_each_use(inst, |word, _| uses.push(word));
        assert_eq!(uses, ids.map(|operand| operand.word).collect::<Vec<_>>(), "{inst:?}");
        for operand in decoded {
            operand.for_each_entry(|entry| assert!(module.entries_used().contains(entry), "{inst:?}"));
        }
    }
    assert!(accepted > 8000, "only {accepted} instructions were well formed");
}

#[test]
fn selected_instructions_come_in_order_across_batches() {
    let operands: Vec<[u32; 1]> = (1..=200).map(|id| [id]).collect();
    let types: Vec<_> = operands.iter().map(|id| (Op::TypeBool, &id[..])).collect();
    let module = Module::from_words(module(201, &types)).unwrap();
    let is_wanted = |op, head: &[u32; 4]| op == Op::TypeBool && [1, 2, 65, 66, 199, 200].contains(&head[1]);
    let found: Vec<_> = module.instructions_where(1..200, is_wanted).map(|inst| inst.word(1)).collect();
    assert_eq!(found, [2, 65, 66, 199, 200]);
}

#[test]
fn the_first_name_stays_whatever_its_length() {
    for length in 0..40 {
        let mut bytes = vec![b'a'; length];
        bytes.resize(length / 4 * 4 + 4, 0);
        let words = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        let operands: Vec<u32> = [1].into_iter().chain(words).collect();
        let names = [(Op::Name, &operands[..]), (Op::Name, &[1, u32::from(b'b')])];
        for count in 1..=2 {
            let module = Module::from_words(module(2, &names[..count])).unwrap();
            assert_eq!(module.name(Id(1)), Some(&bytes[..length]));
        }
    }
}

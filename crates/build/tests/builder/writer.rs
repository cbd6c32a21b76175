use spirvkit_build::*;
use std::io::ErrorKind;

const WORDS: [u32; 8] = [0x4_0015, 7, 8, 1, 0x4_002b, 7, 8, 0xffff_ffff];

fn write<S: Sink>(sink: S) -> Result<S, Error> {
    let mut w = Writer::new(sink);
    let byte = w.with_id(TypeId::new(7).unwrap()).type_int(8, 1);
    w.constant(byte, -1i8);
    assert_eq!(w.bound(), 9);
    w.finish()
}

#[test]
fn every_sink_gets_the_same_words() {
    assert_eq!(write(Vec::new()).unwrap(), WORDS);
    let mut existing = vec![1];
    write(&mut existing).unwrap();
    assert_eq!(existing[1..], WORDS);
    let mut calls = Vec::new();
    assert!(write(|words: &[u32]| calls.push(words.to_vec())).is_ok());
    assert_eq!(calls, [&WORDS[..4], &WORDS[4..]]);
    assert_eq!(write(Bytes(Vec::new())).unwrap().0, WORDS.map(u32::to_le_bytes).concat());
}

#[test]
fn a_full_sink_is_an_error() {
    let error = write(Bytes(&mut [0; 20][..])).unwrap_err();
    assert_eq!(error, Problem::Io(ErrorKind::WriteZero).at(Op::Constant));
}

#[test]
fn nothing_is_written_after_an_error() {
    let mut words = Vec::new();
    let mut w = Writer::new(&mut words);
    w.nop();
    w.string("a\0b");
    w.nop();
    assert_eq!(w.finish().unwrap_err(), Problem::Nul.at(Op::String));
    assert_eq!(words, [0x1_0000]);
}

#[test]
fn an_extended_instruction_needs_the_id_of_its_set() {
    let (ty, set, x) = (TypeId::new(1).unwrap(), SetId::new(2).unwrap(), ValueId::new(3).unwrap());
    let mut w = Writer::new(Vec::new());
    w.use_import(ExtSet::Glsl, set);
    w.with_id(ValueId::new(9).unwrap()).glsl().sqrt(ty, x);
    assert_eq!(w.clone().finish().unwrap(), [0x6_000c, 1, 9, 2, 31, 3]);
    w.opencl().sqrt(ty, x);
    assert_eq!(w.finish().unwrap_err(), Problem::NotImported(ExtSet::OpenCl).at(Op::ExtInst));
}

#[test]
fn the_last_id_leaves_no_room_for_a_bound() {
    let mut w = Writer::new(Vec::new());
    w.with_id(TypeId::new(u32::MAX).unwrap()).type_void();
    assert_eq!(w.finish().unwrap_err(), Problem::TooLarge.at(Op::TypeVoid));
}

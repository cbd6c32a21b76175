//! Calls every generated method, setter and variant, and checks that the reader finds the operands that were given.

#[rustfmt::skip]
mod generated;

use spirvkit_build::*;
use spirvkit_core::grammar::{OperandKind, Table, Version};
use spirvkit_core::{Header, Module, Value};
use std::collections::HashSet;

type TestWriter = Writer<Vec<u32>>;

/// Makes up operands, each unlike the others, and notes how each should read back.
#[derive(Default)]
struct Samples {
    /// Whether optional and repeated operands are given.
    is_full: bool,
    count: u32,
    /// For each instruction, its name and then its operands.
    expected: Vec<Vec<String>>,
}

trait Sample {
    fn draw(samples: &mut Samples) -> Self;
}

impl Samples {
    fn instruction(&mut self, name: &str) {
        self.expected.push(vec![name.to_owned()]);
    }

    fn extended(&mut self, set: ExtSet, name: &str) {
        self.instruction(&format!("{set:?} {name}"));
    }

    fn named(&mut self, text: &str) {
        self.expected.last_mut().unwrap().push(text.to_owned());
    }

    #[inline(never)]
    fn get<T: Sample>(&mut self) -> T {
        self.count += 1;
        T::draw(self)
    }

    #[inline(never)]
    fn list<T: Sample>(&mut self) -> Vec<T> {
        (0..if self.is_full { 3 } else { 0 }).map(|_| self.get()).collect()
    }

    #[inline(never)]
    fn carry<T: Carried>(&mut self, w: &mut TestWriter, value: fn(&mut Self) -> T) {
        T::carry(w, self, value);
    }
}

macro_rules! sample_ids {
    ($($name:ident),*) => {$(
        impl Sample for $name {
            fn draw(s: &mut Samples) -> Self {
                // Above the ids that earlier results took, which follow the highest so far.
                let id = Self::new(s.count * 1000).unwrap();
                s.named(&id.to_string());
                id
            }
        }
    )*};
}

sample_ids!(AnyId, TypeId, ValueId, LabelId, FunctionId, StringId);

macro_rules! sample_enums {
    ($name:ident) => {
        impl Sample for $name {
            fn draw(s: &mut Samples) -> Self {
                Self(s.enumerant(Self::table()))
            }
        }
    };
}

use sample_enums;

impl Samples {
    fn enumerant(&mut self, table: Table) -> u32 {
        let entry = &table.entries()[self.count as usize % table.entries().len()];
        self.named(entry.name());
        entry.value()
    }
}

impl Sample for u32 {
    fn draw(s: &mut Samples) -> Self {
        s.named(&s.count.to_string());
        s.count
    }
}

impl Sample for f32 {
    fn draw(s: &mut Samples) -> Self {
        s.named("-1.5");
        -1.5
    }
}

impl Sample for &str {
    fn draw(s: &mut Samples) -> Self {
        let text = &"abcdefghi"[..s.count as usize % 10];
        s.named(&format!("{text:?}"));
        text
    }
}

impl<T: Sample> Sample for Option<T> {
    fn draw(s: &mut Samples) -> Self {
        s.is_full.then(|| s.get())
    }
}

impl<A: Sample, B: Sample> Sample for (A, B) {
    fn draw(s: &mut Samples) -> Self {
        (s.get(), s.get())
    }
}

/// An operand with parameters, and an instruction that takes it.
trait Carried: Sized {
    fn carry(w: &mut TestWriter, s: &mut Samples, value: fn(&mut Samples) -> Self);
}

macro_rules! carried {
    ($($ty:ty => |$w:ident, $s:ident, $value:ident| $body:block)*) => {$(
        impl Carried for $ty {
            fn carry($w: &mut TestWriter, $s: &mut Samples, $value: fn(&mut Samples) -> Self) $body
        }
    )*};
}

carried! {
    ImageOperands => |w, s, value| {
        s.instruction("OpImageWrite");
        w.image_write(s.get(), s.get(), s.get(), Some(value(s)));
    }
    LoopControl => |w, s, value| {
        s.instruction("OpLoopMerge");
        w.loop_merge(s.get(), s.get(), value(s));
    }
    MemoryAccess => |w, s, value| {
        s.instruction("OpStore");
        w.store(s.get(), s.get(), Some(value(s)));
    }
    TensorOperands => |w, s, value| {
        s.instruction("OpTensorWriteARM");
        w.tensor_write_arm(s.get(), s.get(), s.get(), Some(value(s)));
    }
    TensorAddressingOperands => |w, s, value| {
        s.instruction("OpCooperativeMatrixStoreTensorNV");
        w.cooperative_matrix_store_tensor_nv(s.get(), s.get(), s.get(), s.get(), value(s));
    }
    ext::DebugInfoOperation => |w, s, value| {
        s.extended(ExtSet::DebugInfo, "DebugOperation");
        w.debug_info().debug_operation(s.get(), value(s), s.list());
    }
    ext::OpenClDebugInfoOperation => |w, s, value| {
        s.extended(ExtSet::OpenClDebugInfo, "DebugOperation");
        w.opencl_debug_info().debug_operation(s.get(), value(s), s.list());
    }
    ExecutionMode => |w, s, value| {
        s.instruction("");
        w.execution_mode(s.get(), value(s));
        s.name_by_parameters(2, ["OpExecutionMode", "OpExecutionModeId", "OpExecutionMode"]);
    }
    Decoration<'static> => |w, s, value| {
        s.instruction("");
        w.decorate(s.get::<AnyId>(), value(s));
        s.name_by_parameters(2, ["OpDecorate", "OpDecorateId", "OpDecorateString"]);
        s.instruction("");
        w.member_decorate(s.get(), s.get(), value(s));
        s.name_by_parameters(3, ["OpMemberDecorate", "OpMemberDecorateIdEXT", "OpMemberDecorateString"]);
    }
}

impl Samples {
    /// Names the last instruction by what follows its first `operands`.
    fn name_by_parameters(&mut self, operands: usize, [for_literals, for_ids, for_strings]: [&str; 3]) {
        let line = self.expected.last_mut().unwrap();
        let parameters = &line[1 + operands..];
        let all_start_with = |mark| !parameters.is_empty() && parameters.iter().all(|text| text.starts_with(mark));
        let for_others = if all_start_with('"') { for_strings } else { for_literals };
        line[0] = if all_start_with('%') { for_ids } else { for_others }.to_owned();
    }
}

/// The instructions whose operands depend on what earlier ones define.
fn write_dependent(w: &mut TestWriter, s: &mut Samples) {
    let mut expect = |line: String| s.expected.push(line.split(' ').map(str::to_owned).collect());
    for &set in ExtSet::ALL {
        let name = set.import_name().to_owned() + if set.import_name().ends_with('.') { "1" } else { "" };
        w.ext_inst_import(&name);
        expect(format!("OpExtInstImport {name:?}"));
    }
    let (set, long, label) = (w.ext_inst_import("NonSemantic.Own"), w.type_of::<i64>(), w.reserve());
    expect("OpExtInstImport \"NonSemantic.Own\"".to_owned());
    expect("OpTypeInt 64 1".to_owned());
    let (a, b) = (w.constant(long, -2i64), w.spec_constant(long, 1i64 << 32));
    expect(format!("OpConstant {long} fffffffe:ffffffff"));
    expect(format!("OpSpecConstant {long} 0:1"));
    w.spec_constant_op().vector_shuffle(long, a, b, [7, 8]);
    expect(format!("OpSpecConstantOp {long} OpVectorShuffle {a} {b} 7 8"));
    w.switch(a, label, [(5i64, label)]);
    expect(format!("OpSwitch {a} {label} 5:0 {label}"));
    w.ext_inst(long, set, 9, [a.into(), label.into()]);
    expect(format!("OpExtInst {long} {set} 9 {a} {label}"));
    w.ext_inst_with_forward_refs_khr(long, set, 9, [b.into()]);
    expect(format!("OpExtInstWithForwardRefsKHR {long} {set} 9 {b}"));
    s.instruction("OpSource");
    w.source(s.get(), s.get(), s.get(), s.get());
}

fn read_back(module: &Module) -> Vec<Vec<String>> {
    let lines = module.instructions().map(|inst| {
        let operands = module.operands(inst).filter(|operand| operand.spec.kind != OperandKind::IdResult);
        let texts = operands.map(|operand| match operand.value {
            Value::Id(id) => id.to_string(),
            Value::Integer(number) | Value::UnknownExtended(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::Number(_) => operand.words.iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(":"),
            Value::String(bytes) => format!("{:?}", str::from_utf8(bytes).unwrap()),
            Value::Named(entry) => entry.entry().name().to_owned(),
            Value::Mask(mask) => {
                let bits = Table::of_kind(operand.spec.kind).entries().iter();
                let exact = bits.clone().find(|bit| bit.value() == mask).map(|bit| vec![bit.name()]);
                exact
                    .unwrap_or_else(|| bits.filter(|bit| bit.value() & mask != 0).map(|b| b.name()).collect())
                    .join("|")
            }
        });
        let mut line: Vec<String> = [inst.op().to_string()].into_iter().chain(texts).collect();
        if let Some(set) = module.ext_set_of(inst).filter(|&set| set != ExtSet::OtherNonSemantic) {
            line[0] = format!("{set:?} {}", line.drain(2..4).next_back().unwrap());
        }
        line
    });
    lines.collect()
}

#[test]
fn every_method_writes_the_operands_that_it_is_given() {
    for is_full in [true, false] {
        let header = Header { version: Version::LATEST, generator: 0, bound: u32::MAX, schema: 0 };
        let (mut w, mut s) = (Writer::new(header.words().to_vec()), Samples { is_full, ..Samples::default() });
        write_dependent(&mut w, &mut s);
        generated::CALLS.iter().for_each(|calls| calls(&mut w, &mut s));
        let lines = read_back(&Module::from_words(w.finish().unwrap()).unwrap());
        lines.iter().zip(&s.expected).for_each(|(read, given)| assert_eq!(read, given));
        assert_eq!(lines.len(), s.expected.len());

        let written: HashSet<&str> = lines.iter().map(|line| line[0].as_str()).collect();
        let core = Op::table().entries().iter().map(|entry| entry.name().to_owned());
        let of_set = |&set| Table::of_set(set).entries().iter().map(move |entry| format!("{set:?} {}", entry.name()));
        let all = core.chain(ExtSet::ALL.iter().flat_map(of_set));
        assert_eq!(all.filter(|name| !written.contains(name.as_str())).collect::<Vec<_>>(), [""; 0]);
    }
}

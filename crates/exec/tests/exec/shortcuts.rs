//! Random programs that take the executor's fast paths, against plain definitions of what they do.

use crate::{Random, Shader, only};
use spirvkit_core::arithmetic::{Apply, Format, define, define_glsl};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_exec::{Bindings, Options};

const WORD: Format = Format::Int(32);
const LONG: Format = Format::Int(64);
const FLOAT: Format = Format::Float(32);
const EDGES: [u32; 12] = [0, 1, 3, 7, 31, 32, 1000, 1 << 31, u32::MAX, 0x3fc0_0000, 0x7f80_0000, 0x7fc0_0000];

#[derive(Clone, Copy)]
enum Function {
    Core(Op),
    Glsl(Glsl),
}

/// A function with the number and the format of its operands, and the format of its result.
#[derive(Clone, Copy)]
struct Signature(Function, usize, Format, Format);

fn signatures() -> Vec<Signature> {
    let core = |ops: &[Op], count, from, to| {
        Vec::from_iter(ops.iter().map(|&op| Signature(Function::Core(op), count, from, to)))
    };
    let glsl =
        |ops: &[Glsl], count, of| Vec::from_iter(ops.iter().map(|&op| Signature(Function::Glsl(op), count, of, of)));
    let integer = [
        Op::IAdd,
        Op::ISub,
        Op::IMul,
        Op::UDiv,
        Op::UMod,
        Op::BitwiseAnd,
        Op::BitwiseOr,
        Op::BitwiseXor,
        Op::ShiftLeftLogical,
        Op::ShiftRightLogical,
    ];
    let comparisons = Vec::from_iter((Op::IEqual.0..=Op::SLessThanEqual.0).map(Op));
    [
        core(&integer, 2, WORD, WORD),
        core(&integer, 2, LONG, LONG),
        core(&[Op::ShiftRightArithmetic], 2, WORD, WORD),
        core(&[Op::SNegate, Op::Not], 1, WORD, WORD),
        core(&[Op::BitFieldUExtract], 3, WORD, WORD),
        core(&comparisons, 2, WORD, Format::Bool),
        core(&Vec::from_iter((Op::FOrdEqual.0..=Op::FUnordGreaterThanEqual.0).map(Op)), 2, FLOAT, Format::Bool),
        core(&[Op::FAdd, Op::FAdd, Op::FAdd, Op::FSub, Op::FMul, Op::FMul, Op::FMul, Op::FDiv], 2, FLOAT, FLOAT),
        core(&[Op::FNegate], 1, FLOAT, FLOAT),
        core(&[Op::ConvertSToF, Op::ConvertUToF], 1, WORD, FLOAT),
        core(&[Op::ConvertFToS, Op::ConvertFToU], 1, FLOAT, WORD),
        glsl(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax], 2, WORD),
        glsl(&[Glsl::SAbs], 1, WORD),
        glsl(&[Glsl::FAbs, Glsl::Sqrt, Glsl::Floor, Glsl::Trunc], 1, FLOAT),
        glsl(&[Glsl::NMin, Glsl::NMax], 2, FLOAT),
        glsl(&[Glsl::Fma], 3, FLOAT),
    ]
    .concat()
}

/// Straight code, and what its values are in each lane. All are words, and a NaN that is computed counts as unknown.
struct Expressions {
    text: String,
    values: Vec<(String, Vec<Option<u32>>)>,
}

impl Expressions {
    /// A value that is mostly one of the latest.
    fn pick(&self, random: &mut Random) -> usize {
        let count = self.values.len() as u32;
        (if random.below(3) == 0 { random.below(count) } else { count - 1 - random.below(3) }) as usize
    }

    /// Adds a value. A long is made of two words, and a comparison selects one of two.
    fn add(&mut self, random: &mut Random, Signature(function, count, from, to): Signature) {
        let (name, picks) = (format!("%v{}", self.values.len()), [(); 6].map(|()| self.pick(random)));
        let [a, b, c, d, accept, reject] = picks.map(|pick| self.values[pick].0.clone());
        let ty = |format| {
            [(WORD, "%uint"), (LONG, "%long"), (FLOAT, "%float")]
                .iter()
                .find(|it| it.0 == format)
                .map_or("%bool", |it| it.1)
        };
        let mut operands = String::new();
        for (index, (low, high)) in [(&a, &c), (&b, &d), (&c, &d)].into_iter().take(count).enumerate() {
            let pair = format!("{name}p{index} = OpCompositeConstruct %uint2 {low} {high};");
            let source = if from == LONG { format!("{name}p{index}") } else { low.clone() };
            self.text += &format!("{pair} {name}o{index} = OpBitcast {} {source};", ty(from));
            operands += &format!(" {name}o{index}");
        }
        self.text += &match function {
            Function::Core(op) => format!("{name}r = {op} {}{operands};", ty(to)),
            Function::Glsl(op) => format!("{name}r = OpExtInst {} %glsl {op}{operands};", ty(to)),
        };
        self.text += &match to {
            Format::Bool => format!("{name} = OpSelect %uint {name}r {accept} {reject};"),
            LONG => format!(
                "{name}w = OpBitcast %uint2 {name}r; {name}l = OpCompositeExtract %uint {name}w 0
                {name}h = OpCompositeExtract %uint {name}w 1; {name} = OpISub %uint {name}l {name}h;"
            ),
            _ => format!("{name} = OpBitcast %uint {name}r;"),
        };
        let result = |lane: usize| {
            let word = |index: usize| self.values[picks[index]].1[lane].map(u64::from);
            let operand = |index| Some(word(index)? | if from == LONG { word(index + 2)? << 32 } else { 0 });
            let operands: Vec<u64> = (0..count).map(operand).collect::<Option<_>>()?;
            let bits = match function {
                Function::Core(op) => define(op, from, to, Apply(&operands)),
                Function::Glsl(op) => define_glsl(op, from, Apply(&operands)),
            };
            match (bits.flatten().unwrap(), to) {
                (bits, Format::Bool) => self.values[picks[5 - bits as usize]].1[lane],
                (bits, FLOAT) if f32::from_bits(bits as u32).is_nan() => None,
                (bits, _) => Some((bits as u32).wrapping_sub((bits >> 32) as u32)),
            }
        };
        let lanes = (0..self.values[0].1.len()).map(result).collect();
        self.values.push((name, lanes));
    }
}

#[test]
fn fused_arithmetic_follows_the_definition_of_each_operation() {
    let (mut random, signatures, mut compared) = (Random(1), signatures(), 0);
    for size in [1, 40, 64, 200, 333].repeat(12) {
        let word = |random: &mut Random| EDGES.get(random.below(24) as usize).copied().unwrap_or_else(|| random.word());
        let mut data = Vec::from_iter((0..9 * size).map(|_| word(&mut random)));
        let lanes = |word: &dyn Fn(usize) -> u32| Vec::from_iter((0..size as usize).map(|lane| Some(word(lane))));
        let mut values =
            vec![("%x".to_owned(), lanes(&|lane| data[lane])), ("%i".to_owned(), lanes(&|lane| lane as u32))];
        values.push(("%first".to_owned(), lanes(&|_| data[0])));
        values.extend(EDGES.map(|edge| (format!("%u{edge}"), lanes(&|_| edge))));
        values.rotate_left(3);
        let mut code = Expressions { text: String::new(), values };
        for _ in 0..60 {
            let signature = signatures[random.below(signatures.len() as u32) as usize];
            code.add(&mut random, signature);
        }
        let kept = [(); 8].map(|()| &code.values[code.values.len() - 1 - random.below(60) as usize]);
        let store = |((name, _), part): (&&(String, _), u32)| {
            format!(
                "%at{part} = OpIAdd %uint %i %u{}; %to{part} = OpAccessChain %in_buffer %data %u0 %at{part}; OpStore %to{part} {name};",
                part * size
            )
        };
        let stores: String = kept.iter().zip(1..).map(store).collect();
        // Some runs of lanes stay out, so that tiles have gaps.
        let gap = 1 << random.below(10);
        let body = format!(
            "%to = OpAccessChain %in_buffer %data %u0 %u0; %first = OpLoad %uint %to; %bit = OpBitwiseAnd %uint %i %u{gap}; {}",
            only("OpIEqual %bool %bit %u0", &(code.text.clone() + &stores))
        );
        let globals = "%long = OpTypeInt 64 0; %uint2 = OpTypeVector %uint 2";
        let shader = Shader { capabilities: "OpCapability Int64", globals, ..Shader::new(size, &body) };
        for options in [Options::fast(), Options::default()] {
            // What is undefined is reported, and has the same value all the same.
            let mut bindings = Bindings::new().write((0, 0), &mut data);
            shader.prepare(&options).unwrap().dispatch_from([0; 3], [1; 3], &mut bindings, &()).unwrap();
            for ((name, expected), results) in kept.iter().zip(data.chunks_mut(size as usize).skip(1)) {
                for lane in (0..size as usize).filter(|&lane| lane & gap == 0 && expected[lane].is_some()) {
                    assert_eq!(
                        Some(std::mem::take(&mut results[lane])),
                        expected[lane],
                        "{name} in lane {lane} of {body}"
                    );
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 30_000, "only {compared} values were compared");
}

/// Indices for 128 lanes that go by a stride, in runs that each start anew, with now and then a stray.
fn indices(random: &mut Random, length: u32) -> Vec<u32> {
    let (run, stride, strays) = (1 << random.below(8), [1, 1, 0, 2, 3][random.below(5) as usize], random.below(2));
    let starts = Vec::from_iter((0..128).map(|_| random.below(length)));
    let mut indices = Vec::from_iter((0..128).map(|lane| starts[(lane / run) as usize] + lane % run * stride));
    (0..strays).for_each(|_| indices[random.below(128) as usize] = random.word() >> random.below(32));
    indices
}

#[test]
fn loads_and_stores_of_each_width_reach_their_elements_in_any_pattern() {
    let capabilities = r#"OpCapability Int8; OpCapability Int16; OpCapability StorageBuffer16BitAccess
        OpCapability StorageBuffer8BitAccess; OpExtension "SPV_KHR_8bit_storage""#;
    let mut random = Random(2);
    for (bytes, takers) in [1, 2, 4].into_iter().flat_map(|bytes| [(bytes, 0), (bytes, 5), (bytes, 32)]) {
        let (ty, convert) = if bytes == 4 { ("%uint", "OpCopyObject") } else { ("%item", "OpUConvert") };
        let annotations = &format!(
            "OpDecorate %items ArrayStride {bytes}; OpDecorate %Items Block; OpMemberDecorate %Items 0 Offset {bytes}
            OpDecorate %from DescriptorSet 0; OpDecorate %from Binding 1; OpDecorate %to DescriptorSet 0; OpDecorate %to Binding 2"
        );
        let globals = &format!(
            "%item = OpTypeInt {} 0; %items = OpTypeRuntimeArray {ty}; %Items = OpTypeStruct %items
            %to_items = OpTypePointer StorageBuffer %Items; %to_item = OpTypePointer StorageBuffer {ty}
            %from = OpVariable %to_items StorageBuffer; %to = OpVariable %to_items StorageBuffer",
            8 * bytes.min(2)
        );
        let copy = format!(
            "%p = OpAccessChain %to_item %from %u0 %x; %got = OpLoad {ty} %p; %word = {convert} %uint %got
            OpStore %own %word; %q = OpAccessChain %to_item %to %u0 %x; OpStore %q %got"
        );
        let body = format!("%bits = OpBitwiseAnd %uint %i %u{takers}; {}", only("OpIEqual %bool %bits %u0", &copy));
        let shader = Shader { capabilities, annotations, globals, ..Shader::new(128, &body) };
        let program = shader.prepare(&Options::fast()).unwrap();
        for _ in 0..60 {
            let length = 1 + random.below(700);
            let source = Vec::from_iter((0..(length + 1) as usize * bytes).map(|_| random.word() as u8));
            let (mut data, mut target) = (indices(&mut random, length), vec![0u8; source.len()]);
            let (mut loaded, mut stored) = (data.clone(), target.clone());
            for (_, word) in loaded.iter_mut().enumerate().filter(|(lane, _)| lane & takers == 0) {
                let place = (*word as usize + 1) * bytes..(*word as usize + 2) * bytes;
                let item = source.get(place.clone()).unwrap_or_default();
                stored.get_mut(place).unwrap_or_default().copy_from_slice(item);
                *word = item.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
            }
            let mut bindings =
                Bindings::new().write((0, 0), &mut data).read((0, 1), &source).write((0, 2), &mut target);
            program.dispatch([1; 3], &mut bindings).unwrap();
            assert_eq!((data, target), (loaded, stored), "{bytes} bytes");
        }
    }
}

#[test]
fn workgroup_memory_races_just_where_two_invocations_share_a_written_word_between_barriers() {
    let (mut random, mut verdicts) = (Random(3), [0; 2]);
    for _ in 0..150 {
        let barrier = "OpControlBarrier %u2 %u2 %u264;";
        let mut body = format!("%mine = OpAccessChain %in_tile %tile %i; OpStore %mine %i; {barrier}");
        let (mut interval, mut races) = (Vec::new(), false);
        for step in 0..5 {
            let (writes, count) = (random.below(2) == 0, [64, 32, 8][random.below(3) as usize]);
            let (mask, flip) =
                ([63, 63, 63, 31, 0][random.below(5) as usize], [0, 0, 0, 32, 1][random.below(5) as usize]);
            let action =
                if writes { format!("OpStore %p{step} %k{step}") } else { format!("%g{step} = OpLoad %uint %p{step}") };
            body += &format!(
                "%m{step} = OpBitwiseAnd %uint %i %u{mask}; %n{step} = OpBitwiseXor %uint %m{step} %u{flip}
                %k{step} = OpIAdd %uint %i %u{}; %p{step} = OpAccessChain %in_tile %tile %n{step}; %j{step} = OpCopyObject %uint %i;",
                64 * (step + 1)
            );
            body += &only(&format!("OpULessThan %bool %j{step} %u{count}"), &action);
            for (lane, word) in (0..count).map(|lane| (lane, lane & mask ^ flip)) {
                races |= interval.iter().any(|&(other, at, wrote)| other != lane && at == word && (writes || wrote));
                interval.push((lane, word, writes));
            }
            if random.below(3) == 0 {
                body += barrier;
                interval.clear();
            }
        }
        let outcome = Shader::new(64, &body).run_with(&Options::default(), 1, vec![0; 64]);
        assert_eq!(outcome.is_err_and(|error| error.to_string().contains("run.data-race")), races, "{body}");
        verdicts[usize::from(races)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 15), "{verdicts:?}");
}

/// A loop that adds `term` to `sum` while `%k{name}` counts from 0 to `turns`.
fn counted_loop(name: &str, turns: u32, term: &str, sum: &str) -> String {
    format!(
        "OpStore %count %u0; OpBranch %h{name}; %h{name} = OpLabel; %k{name} = OpLoad %uint %count
        %go{name} = OpULessThan %bool %k{name} %u{turns}; OpLoopMerge %e{name} %b{name} None
        OpBranchConditional %go{name} %b{name} %e{name}; %b{name} = OpLabel; %t{name} = {term}; %o{name} = OpLoad %uint {sum}
        %s{name} = OpIAdd %uint %o{name} %t{name}; OpStore {sum} %s{name}; %n{name} = OpIAdd %uint %k{name} %u1
        OpStore %count %n{name}; OpBranch %h{name}; %e{name} = OpLabel;"
    )
}

#[test]
fn a_loop_gives_the_same_whether_or_not_it_is_short_enough_to_unroll() {
    for turns in [0, 1, 31, 32, 33, 100] {
        let body = counted_loop("a", turns, "OpIMul %uint %ka %i", "%own")
            + "%all = OpLoad %uint %own
            %last = OpIAdd %uint %all %ka; OpStore %own %last";
        let shader = Shader { variables: "%count = OpVariable %local Function", ..Shader::new(3, &body) };
        let expected = Vec::from_iter((0..3).map(|lane| 7 + lane * (0..turns).sum::<u32>() + turns));
        assert_eq!(shader.run(1, vec![7; 3]), expected, "{turns} turns");
    }
}

#[test]
fn many_loops_over_many_locals_take_linear_work_to_prepare() {
    const COUNT: u32 = 2000;
    let variables: String = (0..COUNT).map(|it| format!("%l{it} = OpVariable %local Function %u1;")).collect();
    let loops = (0..COUNT).map(|it| counted_loop(&it.to_string(), 40, "OpCopyObject %uint %x", &format!("%l{it}")));
    let sums = (0..COUNT).map(|it| format!("%r{it} = OpLoad %uint %l{it}; %a{} = OpIAdd %uint %a{it} %r{it};", it + 1));
    let body = format!("%a0 = OpCopyObject %uint %u0; {} OpStore %own %a{COUNT}", String::from_iter(loops.chain(sums)));
    let shader = Shader { variables: &(variables + "%count = OpVariable %local Function"), ..Shader::new(1, &body) };
    let mut options = Options::fast();
    options.limits.operations = 150 * u64::from(COUNT);
    assert_eq!(shader.run_with(&options, 1, vec![2]).unwrap(), [81 * COUNT]);
}

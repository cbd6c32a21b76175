//! Small modules whose diffs, slices and figures are known.

use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, Module};
use spirvkit_inspect::diff::{Diff, DiffOptions};
use spirvkit_inspect::reduce::{Admit, ReduceError, reduce};
use spirvkit_inspect::slice::backward_slice;
use spirvkit_inspect::stats::{Measure, ModuleStats};
use spirvkit_text::{Names, assemble};

/// `main` counts `%i` up to 9 in a loop, and adds `twice(i)` to `%sum` unless `i` is 4. It never reads `%other`.
const SHADER: &str = r#"OpCapability Shader  OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %tile %sum %other  OpExecutionMode %main LocalSize 1 1 1
    OpName %sum "sum"  OpName %other "other"  OpName %result "result"  OpName %twice "twice"  OpName %i "i"
    %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %uvec4 = OpTypeVector %uint 4
    %fn = OpTypeFunction %void  %unary = OpTypeFunction %uint %uint
    %0u = OpConstant %uint 0  %1u = OpConstant %uint 1  %4u = OpConstant %uint 4  %9u = OpConstant %uint 9
    %private = OpTypePointer Private %uint  %sum = OpVariable %private Private  %other = OpVariable %private Private
    %shared = OpTypePointer Workgroup %uvec4  %tile = OpVariable %shared Workgroup
    %twice = OpFunction %uint None %unary  %x = OpFunctionParameter %uint  %start = OpLabel
    %doubled = OpIAdd %uint %x %x  OpReturnValue %doubled  OpFunctionEnd
    %main = OpFunction %void None %fn  %entry = OpLabel  %four = OpLoad %uvec4 %tile  OpBranch %header
    %header = OpLabel  %i = OpPhi %uint %0u %entry %next %latch  %more = OpULessThan %bool %i %9u
    OpLoopMerge %after %latch None  OpBranchConditional %more %body %after
    %body = OpLabel  OpStore %other %i  OpStore %tile %four  %counts = OpINotEqual %bool %i %4u
    OpSelectionMerge %join None  OpBranchConditional %counts %then %join
    %then = OpLabel  %old = OpLoad %uint %sum  %term = OpFunctionCall %uint %twice %i  %new = OpIAdd %uint %old %term
    OpStore %sum %new  OpBranch %join
    %join = OpLabel  OpBranch %latch
    %latch = OpLabel  %next = OpIAdd %uint %i %1u  OpBranch %header
    %after = OpLabel  %result = OpLoad %uint %sum  OpReturn  OpFunctionEnd"#;

fn module(text: &str) -> Module<'static> {
    Module::from_words(assemble(text, &Default::default()).unwrap()).unwrap()
}

/// The changed lines between the shader and a version with these replacements.
fn changes(replacements: &[(&str, &str)], options: &DiffOptions) -> (bool, Vec<String>) {
    let edited = replacements.iter().fold(SHADER.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    let (first, second) = (module(SHADER), module(&edited));
    let diff = Diff::new(&first, &second, options);
    let text = diff.to_string();
    let lines = text.lines().filter(|line| line.starts_with(['-', '+']));
    (diff.is_same(), lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect())
}

#[test]
fn an_edit_shows_as_its_own_lines() {
    let lines = |replacements| changes(replacements, &DiffOptions::default()).1;
    assert_eq!(lines(&[("OpStore %other %i", "OpStore %sum %i")]), ["- OpStore %other %i", "+ OpStore %sum %i"]);
    assert_eq!(lines(&[("%i %1u", "%i %4u")]).len(), 2);
    assert_eq!(lines(&[("%new = OpIAdd", "%new = OpISub")]).len(), 2);
    assert_eq!(lines(&[("%9u = OpConstant %uint 9", "%9u = OpConstant %uint 8")]).len(), 4);
    assert_eq!(lines(&[("\"twice\"", "\"double\"")]), ["- OpName %twice \"twice\"", "+ OpName %twice \"double\""]);
    assert_eq!(lines(&[("OpReturnValue %doubled", "%y = OpNot %uint %doubled  OpReturnValue %y")]).len(), 3);
}

#[test]
fn order_and_debug_information_are_told_apart_from_changes() {
    let mut options = DiffOptions::default();
    let swapped = [("%void = OpTypeVoid  %bool = OpTypeBool", "%bool = OpTypeBool  %void = OpTypeVoid")];
    assert_eq!(changes(&swapped, &options), (false, vec![]));
    let renamed = [("OpName %sum \"sum\"", "%file = OpString \"a\""), ("%old =", "OpLine %file 1 1  %old =")];
    assert_eq!(changes(&renamed, &options).1.len(), 3);
    options.ignore_debug = true;
    assert_eq!(changes(&renamed, &options), (true, vec![]));
}

#[test]
fn a_slice_follows_memory_calls_and_branches() {
    let shader = module(SHADER);
    let names = Names::new(&shader);
    let named =
        |name| shader.instructions().filter_map(|it| it.result()).find(|&id| names.get(id) == Some(name)).unwrap();
    let slice = |id: Id| backward_slice(&shader, id).into_iter().map(|position| shader.inst(position));
    let count = |id, op| slice(id).filter(|inst| inst.op() == op).count();
    let [result, i] = ["result", "i"].map(named);
    assert_eq!([Op::Store, Op::ReturnValue, Op::BranchConditional, Op::IAdd].map(|op| count(result, op)), [1, 1, 2, 3]);
    assert!(slice(result).all(|inst| inst.result() != Some(named("other"))));
    assert_eq!([Op::Store, Op::FunctionCall, Op::BranchConditional, Op::IAdd].map(|op| count(i, op)), [0, 0, 1, 1]);
}

#[test]
fn figures_count_each_function_once() {
    use Measure::*;
    let stats = ModuleStats::new(&module(SHADER)).unwrap();
    let measures = &stats.entry_points[0].measures;
    let figures = [Functions, Blocks, Loops, LoopDepth, VariableScalars, WorkgroupBytes, Loads, Stores, Calls];
    assert_eq!(figures.map(|it| measures[it]), [2, 8, 1, 1, 2, 16, 3, 3, 1]);
    // During the call: the four that the loop keeps, `i`, `old`, and one inside.
    assert_eq!(measures[PeakLiveScalars], 7);
    assert_eq!(
        Measure::ALL.iter().filter(|it| it.is_in_mix()).map(|&it| measures[it]).sum::<u64>(),
        measures[Instructions]
    );
}

#[test]
fn reduction_reports_what_stops_it() {
    let (shader, admit) = (module(SHADER), Admit::default());
    assert!(matches!(reduce(&shader, &admit, |_| Ok::<_, ()>(false)), Err(ReduceError::NotInteresting)));
    assert!(matches!(reduce(&shader, &admit, |_| Err(7)), Err(ReduceError::Test(7))));
    let invalid = module(&SHADER.replace("OpIAdd %uint %x", "OpIAdd %bool %x"));
    assert!(matches!(reduce(&invalid, &admit, |_| Ok::<_, ()>(true)), Err(ReduceError::Invalid(_))));
    assert_eq!(reduce(&invalid, &Admit::Readable, |_| Ok::<_, ()>(true)).unwrap().len(), 5);
}

#[test]
fn edits_far_apart_in_a_long_function_stay_short() {
    let long = |edited: &[u32]| {
        let steps = (0..6000u32).map(|step| {
            let op = if edited.contains(&step) { "ISub" } else { ["IAdd", "IMul"][step.count_ones() as usize % 2] };
            format!("%v{} = Op{op} %uint %v{step} %1u\n", step + 1)
        });
        module(
            &SHADER.replace("%result = ", &format!("%v0 = OpLoad %uint %sum {} %result = ", steps.collect::<String>())),
        )
    };
    let (first, second) = (long(&[]), long(&[5, 3000, 5990]));
    let diff = Diff::new(&first, &second, &DiffOptions::default());
    assert_eq!((diff.removed(), diff.added()), (3, 3));
}

#[test]
fn a_function_whose_first_instruction_is_malformed_loses_no_line() {
    let whole = module(SHADER);
    let mut words = whole.words().to_vec();
    let control_word = whole.inst(whole.functions()[1].insts.start).offset() as usize / 4 + 3;
    words[control_word] = 1 << 5;
    let damaged = Module::from_words_lenient(words).unwrap();
    for [first, second] in [[&whole, &damaged], [&damaged, &whole]] {
        let diff = Diff::new(first, second, &DiffOptions::default());
        let same = diff.lines().len() - diff.removed() - diff.added();
        assert_eq!([same + diff.removed(), same + diff.added()], [whole.instruction_count() as usize; 2]);
    }
}

//! The linker.

use crate::valid_text;
use spirvkit_core::grammar::Op;
use spirvkit_core::{Module, Target};
use spirvkit_graph::Graph;
use spirvkit_graph::link::{Conflict, Input, LinkError, Options, link, link_to_words};
use spirvkit_text::{AssembleOptions, assemble};

const SHADER: &str = "OpCapability Shader  OpMemoryModel Logical GLSL450";
const LIBRARY: &str = "OpCapability Linkage  OpCapability Shader  OpMemoryModel Logical GLSL450";
const KERNELS: &str = r#"OpCapability Linkage  OpCapability Kernel  OpCapability Addresses  OpCapability WeakLinkageAMD
    OpExtension "SPV_KHR_linkonce_odr"  OpExtension "SPV_AMD_weak_linkage"  OpMemoryModel Physical32 OpenCL"#;
const TYPES: &str = "%void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %one = OpConstant %uint 1  %get = OpTypeFunction %uint";

fn module_for(target: Target, text: &str) -> Module<'static> {
    let options = AssembleOptions { target: Some(target), ..Default::default() };
    Module::from_words(assemble(text, &options).unwrap_or_else(|errors| panic!("{errors}"))).unwrap()
}

fn module(text: &str) -> Module<'static> {
    module_for(Target::SPV_1_5, text)
}

/// Links modules named a, b and so on, with the flags whose last words are in `flags`.
fn linked(modules: &[&Module<'_>], flags: &str) -> Result<Graph, LinkError> {
    let names = ["a", "b", "c", "d"].into_iter().cycle();
    let inputs: Vec<Input<'_>> = names.zip(modules).map(|(name, module)| Input { name, module }).collect();
    let mut options = Options::default();
    options.create_library = flags.contains("library");
    options.allow_partial_linkage = flags.contains("linkage");
    options.allow_pointer_mismatch = flags.contains("mismatch");
    options.use_highest_version = flags.contains("version");
    let graph = link(&inputs, &options);
    assert_eq!(link_to_words(&inputs, &options), graph.clone().and_then(|graph| Ok(graph.to_words()?)));
    graph
}

/// The result as one line, after checking that it is valid and has each of `parts` that many times.
#[track_caller]
fn assert_links(modules: &[&Module<'_>], flags: &str, parts: &[(&str, usize)]) -> String {
    let text = valid_text(&linked(modules, flags).unwrap_or_else(|error| panic!("{error}")));
    parts.iter().for_each(|&(part, count)| assert_eq!(text.matches(part).count(), count, "`{part}` in {text}"));
    text
}

#[track_caller]
fn conflicts(modules: &[&Module<'_>], flags: &str) -> Vec<Conflict> {
    match linked(modules, flags) {
        Err(LinkError::Conflicts(conflicts)) => conflicts,
        other => panic!("no conflict: {:?}", other.err()),
    }
}

#[track_caller]
fn assert_conflicts(modules: &[&Module<'_>], flags: &str, expected: &[&str]) {
    let line = |it: &Conflict| format!("{}: {}", it.diagnostic.rule.name, it.diagnostic.message);
    assert_eq!(conflicts(modules, flags).iter().map(line).collect::<Vec<_>>(), expected);
}

fn main_with(body: &str) -> String {
    format!("%main = OpFunction %void None %fn  %entry = OpLabel  {body}  OpReturn  OpFunctionEnd")
}

/// A kernel that calls the import "f".
fn caller() -> Module<'static> {
    module(&format!(
        r#"{KERNELS}  OpEntryPoint Kernel %main "main"  OpName %f "imported"  OpDecorate %f LinkageAttributes "f" Import
        {TYPES}  %f = OpFunction %uint None %get  OpFunctionEnd  {}"#,
        main_with("%got = OpFunctionCall %uint %f")
    ))
}

/// A definition of "f" that returns `value`.
fn definition(linkage: &str, value: u32) -> Module<'static> {
    module(&format!(
        r#"{KERNELS}  OpName %f "f{value}"  OpDecorate %f LinkageAttributes "f" {linkage}  {TYPES}
        %k = OpConstant %uint {value}  %f = OpFunction %uint None %get  %b = OpLabel  OpReturnValue %k  OpFunctionEnd"#
    ))
}

#[test]
fn an_import_becomes_its_export() {
    let (caller, library) = (caller(), definition("Export", 7));
    let parts = [("OpFunctionCall %uint %f7", 1), ("OpTypeInt", 1), ("inkage", 0), ("linkonce", 0), ("imported", 0)];
    assert_links(&[&caller, &library], "", &parts);
    assert_links(&[&library, &caller], "", &parts);
    assert_links(&[&caller, &library], "library", &[("\"f\" Export", 1), ("Import", 0)]);
    assert_links(&[&library], "", &[("Export", 0), ("OpCapability Linkage", 1)]);
}

#[test]
fn partial_linkage_keeps_each_import_once() {
    let other = module(&format!(
        r#"{KERNELS}  OpDecorate %f LinkageAttributes "f" Import  {TYPES}
        %f = OpFunction %uint None %get  OpFunctionEnd"#
    ));
    assert_conflicts(&[&caller()], "library", &[r#"link.unresolved: "a" imports "f", which no input exports"#]);
    let partial = linked(&[&caller(), &other], "linkage").unwrap();
    assert_eq!(valid_text(&partial).matches("\"f\" Import").count(), 1);
    let partial = Module::from_words(partial.to_words().unwrap()).unwrap();
    assert_links(&[&partial, &definition("Export", 7)], "", &[("OpFunctionCall %uint %f7", 1)]);
}

#[test]
fn the_first_of_the_strongest_definitions_stays() {
    for (first, second, kept) in [
        ("LinkOnceODR", "LinkOnceODR", Some("%f2")),
        ("WeakAMD", "LinkOnceODR", Some("%f2")),
        ("WeakAMD", "Export", Some("%f3")),
        ("Export", "WeakAMD", Some("%f2")),
        ("Export", "Export", None),
        ("Export", "LinkOnceODR", None),
        ("LinkOnceODR", "Export", None),
    ] {
        let modules = [&caller(), &definition(first, 2), &definition(second, 3)];
        if let Some(kept) = kept {
            let parts = [(&*format!("OpFunctionCall %uint {kept}"), 1), ("OpReturnValue", 1), ("LinkageAttributes", 1)];
            assert_links(&modules, "library", &parts);
        } else {
            let rules: Vec<&str> = conflicts(&modules, "").iter().map(|it| it.diagnostic.rule.name).collect();
            assert_eq!(rules, ["link.duplicate"]);
        }
    }
}

#[test]
fn every_conflict_is_found_with_both_of_its_places() {
    let side = |linkage: &str, model: &str, annotation: &str, ty: &str| {
        module(&format!(
            r#"OpCapability Linkage  OpCapability Shader  OpMemoryModel Logical {model}
            OpEntryPoint Vertex %main "main"
            OpDecorate %v LinkageAttributes "v" {linkage}  OpDecorate %w LinkageAttributes "w" {linkage}  {annotation}
            {TYPES}  %ours = OpTypePointer Private {ty}  %same = OpTypePointer Private %get
            %v = OpVariable %ours Private  %w = OpVariable %same Private  {}"#,
            main_with("")
        ))
    };
    let modules =
        [&side("Export", "GLSL450", "OpDecorate %w Volatile", "%uint"), &side("Import", "Simple", "", "%float")];
    let described = |conflict: &Conflict| {
        let (other, place) = (conflict.other.unwrap(), conflict.diagnostic.place.unwrap());
        let here = modules[conflict.input].inst(place.instruction).op();
        let there = modules[other].inst(conflict.related.as_ref().unwrap().place.instruction).op();
        assert!(["\"a\"", "\"b\""].iter().all(|name| conflict.diagnostic.message.contains(name)));
        assert_eq!((here, conflict.input), (there, 1 - other));
        (conflict.diagnostic.rule.name, conflict.symbol.clone().map(|name| String::from_utf8(name).unwrap()), here)
    };
    let expected = [
        ("link.decorations", Some("w".into()), Op::Decorate),
        ("link.model", None, Op::MemoryModel),
        ("link.entry-point", Some("main".into()), Op::EntryPoint),
        ("link.type", Some("v".into()), Op::Variable),
    ];
    assert_eq!(conflicts(&modules, "").iter().map(described).collect::<Vec<_>>(), expected);
}

#[test]
fn a_broken_input_is_named() {
    let mut words = module(SHADER).words().to_vec();
    words[4] = 1;
    let schema = Module::from_words(words).unwrap();
    let on_type = module(&format!(r#"{LIBRARY}  OpDecorate %uint LinkageAttributes "t" Export  {TYPES}"#));
    let expected = [
        r#"link.input: the header of "a" has schema 1, and only 0 is defined"#,
        r#"link.input: "b" must have one `OpMemoryModel`, after its imports"#,
        r#"link.input: "t" in "c" is neither a function nor a global variable"#,
    ];
    assert_conflicts(&[&schema, &module("OpCapability Shader"), &on_type], "", &expected);
    let undefined = module(&format!("{SHADER}  %array = OpTypeRuntimeArray %missing"));
    let found = conflicts(&[&caller(), &undefined], "");
    assert_eq!((found.len(), found[0].input, found[0].diagnostic.place.unwrap().word), (1, 1, Some(2)));
    assert_eq!(linked(&[], "").unwrap_err(), LinkError::NoInput);
}

#[test]
fn pointers_are_cast_only_on_request() {
    let side = |linkage: &str, pointer: &str, rest: &str| {
        module(&format!(
            r#"{KERNELS}  OpDecorate %f LinkageAttributes "f" {linkage}  {TYPES}  %pointer = OpTypePointer {pointer}
            %null = OpConstantNull %pointer  %pass = OpTypeFunction %pointer %uint %pointer
            %f = OpFunction %pointer None %pass  %n = OpFunctionParameter %uint  %p = OpFunctionParameter %pointer
            {rest}"#
        ))
    };
    let call = main_with("%got = OpFunctionCall %pointer %f %one %null  OpStore %got %one");
    let caller = side("Import", "CrossWorkgroup %uint", &format!("OpFunctionEnd {call}"));
    let library = |pointer| side("Export", pointer, "%b = OpLabel  OpReturnValue %p  OpFunctionEnd");
    let floats = library("CrossWorkgroup %float");
    assert!(conflicts(&[&caller, &floats], "")[0].diagnostic.help.as_ref().unwrap().contains("pointer-mismatch"));
    let casts = [("OpBitcast %_ptr_CrossWorkgroup_float", 1), ("OpBitcast %_ptr_CrossWorkgroup_uint", 1)];
    assert_links(&[&caller, &floats], "mismatch", &casts);
    assert_eq!(conflicts(&[&caller, &library("Workgroup %uint")], "mismatch")[0].diagnostic.rule.name, "link.type");
    let expected = r#"link.type: "f" differs between "a" and "b": here it has 2 parameters"#;
    assert_conflicts(&[&caller, &definition("Export", 2)], "mismatch", &[expected]);
}

#[test]
fn types_match_through_pointer_cycles() {
    let side = |linkage: &str| {
        module(&format!(
            r#"{KERNELS}  OpDecorate %head LinkageAttributes "head" {linkage}  {TYPES}
            OpTypeForwardPointer %next CrossWorkgroup  %cell = OpTypeStruct %uint %next
            %next = OpTypePointer CrossWorkgroup %cell  %head = OpVariable %next CrossWorkgroup"#
        ))
    };
    assert_links(&[&side("Import"), &side("Export")], "library", &[("OpTypeStruct", 1), ("OpVariable", 1)]);
}

#[test]
fn a_copy_between_merged_structs_stays_valid() {
    let body = main_with("%copy = OpCopyLogical %other %null");
    let types = "%pair = OpTypeStruct %uint  %other = OpTypeStruct %uint  %null = OpConstantNull %pair";
    assert_links(&[&module(&format!("{LIBRARY} {TYPES} {types} {body}"))], "", &[("OpCopyObject", 1)]);
}

#[test]
fn an_initialiser_comes_after_the_variable_that_it_imports() {
    let head = format!("{TYPES}  %p = OpTypePointer CrossWorkgroup %uint  %v = OpVariable %p CrossWorkgroup");
    let user = module(&format!(
        r#"{KERNELS}  OpDecorate %v LinkageAttributes "v" Import  {head}
        %box = OpTypeStruct %p  %q = OpTypePointer CrossWorkgroup %box
        %address = OpSpecConstantOp %p InBoundsPtrAccessChain %v %one
        %boxed = OpSpecConstantComposite %box %address  %w = OpVariable %q CrossWorkgroup %boxed"#
    ));
    let owner = module(&format!(r#"{KERNELS}  OpDecorate %v LinkageAttributes "v" Export  {head} %one"#));
    assert_links(&[&user, &owner], "library", &[("OpVariable", 2)]);
}

/// A stage with a buffer at `binding`, push constants, and an output at location 0.
fn stage(model: &str, binding: u32, decoration: &str) -> Module<'static> {
    let mode = if model == "Fragment" { "OpExecutionMode %main OriginUpperLeft" } else { "" };
    module(&format!(
        r#"{SHADER}  OpEntryPoint {model} %main "main" %buffer %push %out  {mode}  OpName %out "{model}"
        OpDecorate %out Location 0  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding {binding}  {decoration}  {TYPES}
        %block = OpTypeStruct %uint  %p = OpTypePointer StorageBuffer %block  %q = OpTypePointer PushConstant %block
        %r = OpTypePointer Output %uint  %buffer = OpVariable %p StorageBuffer  %push = OpVariable %q PushConstant
        %out = OpVariable %r Output  {}"#,
        main_with("%a = OpLoad %block %buffer  %b = OpLoad %block %push")
    ))
}

#[test]
fn stages_share_identical_resources_and_nothing_else() {
    let vertex = stage("Vertex", 0, "");
    for (fragment, buffers) in [
        (stage("Fragment", 0, ""), 1),
        (stage("Fragment", 1, ""), 2),
        (stage("Fragment", 0, "OpDecorate %buffer NonWritable"), 2),
    ] {
        let parts = [("Binding", buffers), ("OpVariable %_ptr_PushConstant", 1), ("Location", 2), ("OpEntryPoint", 2)];
        assert_links(&[&vertex, &fragment], "", &parts);
    }
}

/// A module with a buffer for each of `blocks`, which are a binding and the name of a struct inside its block.
fn with_blocks(head: &str, blocks: &[(u32, &str)]) -> Module<'static> {
    let each = |text: fn(u32, &str) -> String| String::from_iter(blocks.iter().map(|&(at, name)| text(at, name)));
    let names = each(|at, name| format!(r#" OpName %inner{at} "{name}"  OpMemberName %inner{at} 0 "{name}_field""#));
    let annotations = each(|at, _| {
        format!(
            " OpMemberDecorate %inner{at} 0 Offset 0  OpMemberDecorate %block{at} 0 Offset 0
            OpDecorate %block{at} Block  OpDecorate %buffer{at} DescriptorSet 0  OpDecorate %buffer{at} Binding {at}"
        )
    });
    let globals = each(|at, _| {
        format!(
            " %inner{at} = OpTypeStruct %uint  %block{at} = OpTypeStruct %inner{at}
            %p{at} = OpTypePointer Uniform %block{at}  %buffer{at} = OpVariable %p{at} Uniform"
        )
    });
    module(&format!("{head} {names} {annotations} {TYPES} {globals} {}", main_with("")))
}

#[test]
fn structs_that_only_look_alike_keep_their_names() {
    let stage = |name: &str, blocks| with_blocks(&format!(r#"{SHADER}  OpEntryPoint Vertex %main "{name}""#), blocks);
    let first = stage("first", &[(0, "camera"), (1, "light")]);
    let second = stage("second", &[(0, "view"), (1, "lamp"), (2, "material"), (3, "camera")]);
    let parts =
        [("camera_field", 1), ("light_field", 1), ("material_field", 1), ("view", 0), ("lamp", 0), ("OpVariable", 4)];
    assert_links(&[&first, &second], "", &parts);
}

#[test]
fn a_symbol_matches_whatever_its_structs_are_called() {
    let side = |linkage: &str| {
        module(&format!(
            r#"{KERNELS}  OpName %cell "{linkage}ed"  OpName %own "own{linkage}"
            OpDecorate %head LinkageAttributes "head" {linkage}  {TYPES}
            OpTypeForwardPointer %next CrossWorkgroup  %cell = OpTypeStruct %uint %next  %own = OpTypeStruct %uint %next
            %next = OpTypePointer CrossWorkgroup %cell  %head = OpVariable %next CrossWorkgroup"#
        ))
    };
    assert_links(&[&side("Import"), &side("Export")], "library", &[("OpTypeStruct", 3), ("OpVariable", 1)]);
}

#[test]
fn an_entry_point_lists_what_its_library_uses() {
    let side = |target, head: &str, linkage: &str, rest: &str| {
        let text = format!(
            r#"{LIBRARY}  {head}  OpDecorate %f LinkageAttributes "f" {linkage}  OpDecorate %index BuiltIn VertexIndex
            {TYPES}  %p = OpTypePointer Input %uint  %index = OpVariable %p Input  %q = OpTypePointer Private %uint
            %own = OpVariable %q Private  %f = OpFunction %uint None %get  {rest}"#
        );
        module_for(target, &text)
    };
    let body = "%b = OpLabel  OpStore %own %one  %i = OpLoad %uint %index  OpReturnValue %i  OpFunctionEnd";
    let library = |target| side(target, r#"OpName %own "state""#, "Export", body);
    let call = format!("OpFunctionEnd {}", main_with("%got = OpFunctionCall %uint %f"));
    let shader = side(Target::SPV_1_3, r#"OpEntryPoint Vertex %main "main" %index"#, "Import", &call);
    let parts = [("\"main\" %gl_VertexIndex OpName", 1), ("BuiltIn", 1)];
    assert_links(&[&shader, &library(Target::SPV_1_3)], "", &parts);
    let newer = library(Target::SPV_1_4);
    assert_conflicts(&[&shader, &newer], "", &[r#"link.version: "a" is SPIR-V 1.3, but "b" is SPIR-V 1.4"#]);
    assert_links(&[&shader, &newer], "version", &[("\"main\" %gl_VertexIndex %state OpName", 1)]);
}

#[test]
fn a_newer_version_must_have_what_the_inputs_use() {
    let text = format!("{LIBRARY}  OpDecorate %block BufferBlock  {TYPES}  %block = OpTypeStruct %uint");
    let expected = r#"link.version: "a" uses `BufferBlock`, which ends with SPIR-V 1.3, but "b" is SPIR-V 1.5"#;
    assert_conflicts(&[&module_for(Target::SPV_1_0, &text), &module(LIBRARY)], "version", &[expected]);
}

#[test]
fn each_entry_point_keeps_its_workgroup_size() {
    let compute = |target, name: &str, kind: &str, width: u32| {
        let text = format!(
            r#"{SHADER}  OpEntryPoint GLCompute %main "{name}"  OpExecutionMode %main LocalSize 1 1 1
            OpName %main "{name}"  OpName %x "x{width}"  OpDecorate %size BuiltIn WorkgroupSize
            {TYPES}  %v3 = OpTypeVector %uint 3  %x = Op{kind} %uint {width}  %size = Op{kind}Composite %v3 %x %one %one
            {}"#,
            main_with("")
        );
        module_for(target, &text)
    };
    let (old, new) = (Target::SPV_1_5, Target::SPV_1_6);
    let fixed = |target| compute(target, "p", "Constant", 8);
    let parts = [("%p LocalSize 8 1 1", 1), ("%q LocalSize 64 1 1", 1), ("OpExecutionMode", 2), ("BuiltIn", 0)];
    assert_links(&[&fixed(old), &compute(old, "q", "Constant", 64)], "", &parts);
    let open = |target, name| compute(target, name, "SpecConstant", 32);
    assert_links(&[&open(old, "p"), &open(old, "q")], "", &[("BuiltIn WorkgroupSize", 1)]);
    assert_links(&[&fixed(new), &open(new, "q")], "", &[("%q LocalSizeId %x32 %uint_1 %uint_1", 1), ("BuiltIn", 0)]);
    let expected = r#"link.workgroup-size: the specialisable `WorkgroupSize` of "b" would also apply to "p" of "a""#;
    assert_conflicts(&[&fixed(old), &open(old, "q")], "", &[expected]);
}

#[test]
fn no_size_in_a_library_resizes_its_caller() {
    let size = |width| {
        format!("%x{width} = OpConstant %uint {width}  %s{width} = OpConstantComposite %v3 %x{width} %one %one")
    };
    let library = module(&format!(
        "{LIBRARY}  OpDecorate %s8 BuiltIn WorkgroupSize  OpDecorate %s16 BuiltIn WorkgroupSize
        {TYPES}  %v3 = OpTypeVector %uint 3  {}  {}",
        size(8),
        size(16)
    ));
    let head = r#"OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 2 2 1"#;
    let shader = module(&format!("{SHADER} {head} {TYPES} {}", main_with("")));
    assert_links(&[&shader, &library], "", &[("BuiltIn", 0), ("LocalSize 2 2 1", 1)]);
}

#[test]
fn a_line_stays_with_its_function() {
    let first = module(&format!(r#"{LIBRARY}  %file = OpString "a"  {TYPES}  OpLine %file 4 2  {}"#, main_with("")));
    let graph = linked(&[&first, &module(&format!("{LIBRARY}  %bool = OpTypeBool"))], "").unwrap();
    assert_eq!(graph.functions().next().unwrap().previous().map(|node| node.op()), Some(Op::Line));
}

#[test]
fn a_long_chain_of_inputs_links_on_a_small_stack() {
    const COUNT: usize = 2000;
    let step = |number: usize| {
        let entry = if number == 0 { r#"OpEntryPoint Vertex %main "main""# } else { "" };
        module(&format!(
            r#"{LIBRARY}  {entry}  OpDecorate %f LinkageAttributes "f{number}" Export
            OpDecorate %next LinkageAttributes "f{}" Import  {TYPES}  %p = OpTypePointer Private %uint
            %own = OpVariable %p Private  %next = OpFunction %void None %fn  OpFunctionEnd
            %f = OpFunction %void None %fn  %b = OpLabel  OpStore %own %one  %r = OpFunctionCall %void %next
            OpReturn  OpFunctionEnd  {}"#,
            number + 1,
            main_with("%s = OpFunctionCall %void %f")
        ))
    };
    let modules: Vec<Module<'_>> = (0..COUNT).map(step).collect();
    let job = move || linked(&Vec::from_iter(&modules), "linkage").unwrap();
    let graph = std::thread::Builder::new().stack_size(256 << 10).spawn(job).unwrap().join().unwrap();
    assert_eq!(graph.nodes().find(|node| node.op() == Op::EntryPoint).unwrap().inputs().len(), 1 + COUNT);
    assert_eq!(valid_text(&graph).matches("Import").count(), 1);
}

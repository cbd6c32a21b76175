//! Modules that are too large to keep as text. Each repeats one thing so often that a quadratic walk would stall.

use libtest_mimic::Trial;
use spirvkit::profile::{ApiVersion, Requirements};
use spirvkit::specialization::Specialization;
use spirvkit::text::{AssembleOptions, assemble};
use spirvkit::validate::{Options, Validate};
use spirvkit::{Module, Target};
use std::collections::BTreeSet;

/// Nearly as many operands as an instruction can have.
const MANY: usize = 60_000;
/// The most members that a struct can have by default.
const WIDEST: usize = 16_383;

/// What a shape adds to each section of a small vertex shader.
#[derive(Default)]
struct Parts {
    capabilities: &'static str,
    entries: String,
    annotations: String,
    globals: String,
    body: String,
}

/// A shape's name, its module, and the rule that it breaks with how often, if it breaks one.
type Shape = (&'static str, fn() -> Parts, Option<(&'static str, usize)>);

const SHAPES: &[Shape] = &[
    ("repeated_decorations", || semantics(""), None),
    ("a_fault_among_repeats", || semantics("OpDecorate %in Location 0"), Some(("decoration.repeated", 1))),
    ("repeated_modes", || modes(""), None),
    ("a_mode_twice_among_many", || modes("OpExecutionMode %main DenormPreserve 999"), Some(("mode.repeated", 1))),
    ("shared_tensor_shape", tensors, Some(("tensor.in-shader", 2))),
    ("deep_matrix_array", || matrices(16), None),
    ("deep_matrix_array_too_tight", || matrices(8), Some(("block.stride", 1))),
    ("shared_wide_block", || wide_block(30), None),
    ("wide_block_past_the_limit", || wide_block(10_000), Some(("limit.interface-members", 1))),
    ("shared_source_text", sources, None),
    ("tangled_logical_copy", || tangled_structs("%copy = OpCopyLogical %held %value"), None),
    ("tangled_relaxed_store", || tangled_structs("OpStore %local %value"), Some(("limit.type-comparisons", 1))),
    ("chain_of_initialisers", initialisers, Some(("interface.unlisted", 1_000))),
    ("view_index_passed_back", || view_index_passed_back(100), Some(("mesh.view-dependent", 1))),
    ("view_index_passed_back_too_far", || view_index_passed_back(1_500), Some(("limit.view-dependence", 1))),
    ("independent_errors", independent_errors, Some(("arithmetic.integer", 100_000))),
    ("errors_in_one_instruction", types_as_constituents, Some(("id.kind", MANY))),
];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    SHAPES.iter().map(|&(name, parts, broken)| {
        Trial::test(format!("shapes/{name}"), move || {
            let module = Module::from_words(assemble(text(parts()), &AssembleOptions::default())?)?;
            let mut options = Options::from(Target::VULKAN_1_3);
            (options.relax_logical_pointer, options.relax_struct_store) = (true, true);
            let (Ok(found) | Err(found)) = module.validate(options);
            let rules = BTreeSet::from_iter(found.iter().map(|diagnostic| diagnostic.rule.name));
            assert_eq!(rules, broken.iter().map(|broken| broken.0).collect(), "{found}");
            assert_eq!(found.len() + found.omitted, broken.map_or(0, |broken| broken.1));
            let needed = Requirements::of([&Specialization::defaults(&module)]);
            assert_eq!(needed.api_version, ApiVersion::V1_3);
            Ok(())
        })
    })
}

pub(crate) fn rules_broken() -> impl Iterator<Item = String> {
    SHAPES.iter().filter_map(|(.., broken)| Some(broken.as_ref()?.0.to_owned()))
}

fn text(Parts { capabilities, entries, annotations, globals, body }: Parts) -> String {
    let entries = if entries.is_empty() { r#"OpEntryPoint Vertex %main "main""# } else { &entries };
    format!(
        "OpCapability Shader {capabilities} OpMemoryModel Logical GLSL450 {entries} {annotations}
        %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        %one = OpConstant %uint 1 %many = OpConstant %uint {MANY} {globals}
        %main = OpFunction %void None %action %start = OpLabel {body} OpReturn OpFunctionEnd"
    )
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn entry_points(count: usize, interface: &str) -> String {
    each(count, |i| format!(r#"OpEntryPoint Vertex %main "e{i}" {interface}"#))
}

fn semantics(among: &str) -> Parts {
    let half = each(MANY / 2, |i| format!(r#"OpDecorateString %in UserSemantic "s{i}""#));
    Parts {
        entries: entry_points(MANY / 4, "%in"),
        annotations: format!("{half} OpDecorate %in Location 0 {among} {half}"),
        globals: "%input = OpTypePointer Input %float %in = OpVariable %input Input".to_owned(),
        ..Parts::default()
    }
}

fn modes(last: &str) -> Parts {
    let modes = each(MANY, |width| format!("OpExecutionMode %main DenormPreserve {width}"));
    let entries = format!("{} {modes} {last}", entry_points(MANY / 4, ""));
    Parts { capabilities: "OpCapability DenormPreserve", entries, ..Parts::default() }
}

/// A mesh shader whose count of vertices comes from `ViewIndex` through a chain of copies, in the reverse of their order.
fn view_index_passed_back(copies: usize) -> Parts {
    let entries = r#"OpEntryPoint MeshEXT %main "main" %view OpExecutionMode %main LocalSize 1 1 1
        OpExecutionMode %main OutputVertices 1 OpExecutionMode %main OutputPrimitivesEXT 1
        OpExecutionMode %main OutputPoints"#;
    let variables = each(copies + 1, |i| format!("%v{i} = OpVariable %local Function"));
    let chain = each(copies, |i| format!("%x{i} = OpLoad %uint %v{} OpStore %v{i} %x{i}", i + 1));
    Parts {
        capabilities: r#"OpCapability MeshShadingEXT OpCapability MultiView OpExtension "SPV_EXT_mesh_shader""#,
        entries: entries.to_owned(),
        annotations: "OpDecorate %view BuiltIn ViewIndex".to_owned(),
        globals: "%local = OpTypePointer Function %uint %input = OpTypePointer Input %uint
            %view = OpVariable %input Input %bool = OpTypeBool %again = OpUndef %bool"
            .to_owned(),
        body: format!(
            "{variables} OpBranch %loop %loop = OpLabel {chain} OpCopyMemory %v{copies} %view
            OpLoopMerge %end %loop None OpBranchConditional %again %loop %end
            %end = OpLabel %count = OpLoad %uint %v0 OpSetMeshOutputsEXT %count %one"
        ),
    }
}

fn tensors() -> Parts {
    let tensor = |name: &str, rank, sizes: String| {
        format!(
            "%{name}_rank = OpConstant %uint {rank} %{name}_sizes = OpTypeArray %uint %{name}_rank
            %{name}_shape = OpConstantComposite %{name}_sizes {sizes}
            %{name} = OpTypeTensorARM %uint %{name}_rank %{name}_shape"
        )
    };
    let ones = "%one ".repeat(MANY);
    let (inner, outer) = (tensor("inner", MANY, ones.clone()), tensor("outer", MANY + 1, format!("%many {ones}")));
    let slices = "%slice ".repeat(MANY);
    Parts {
        capabilities: r#"OpCapability TensorsARM OpExtension "SPV_ARM_tensors""#,
        globals: format!("{inner} {outer} %slice = OpConstantNull %inner %all = OpConstantComposite %outer {slices}"),
        ..Parts::default()
    }
}

/// Every member of a block is the same array of 16-byte matrices, whose innermost dimension has `stride`.
fn matrices(stride: u32) -> Parts {
    let member = |i: usize| {
        let on = format!("OpMemberDecorate %block {i}");
        format!("{on} Offset {} {on} ColMajor {on} MatrixStride 8", i * 16)
    };
    let strides = each(MANY, |i| format!("OpDecorate %d{} ArrayStride {}", i + 1, if i == 0 { stride } else { 16 }));
    let arrays = each(MANY, |i| format!("%d{} = OpTypeArray %d{i} %one", i + 1));
    Parts {
        annotations: format!("OpDecorate %block Block {strides} {}", each(WIDEST, member)),
        globals: format!(
            "%vec2 = OpTypeVector %float 2 %d0 = OpTypeMatrix %vec2 2 {arrays} %block = OpTypeStruct {}
            %pointer = OpTypePointer PushConstant %block %data = OpVariable %pointer PushConstant",
            format!("%d{MANY} ").repeat(WIDEST)
        ),
        ..Parts::default()
    }
}

fn wide_block(entries: usize) -> Parts {
    let locations = each(WIDEST, |i| format!("OpMemberDecorate %block {i} Location {i}"));
    let members = "%float ".repeat(WIDEST);
    Parts {
        entries: entry_points(entries, "%out"),
        annotations: format!("OpDecorate %block Block {locations}"),
        globals: format!(
            "%block = OpTypeStruct {members} %output = OpTypePointer Output %block %out = OpVariable %output Output"
        ),
        ..Parts::default()
    }
}

fn sources() -> Parts {
    let source = |i| {
        format!(
            "%s{i} = OpExtInst %void %debug DebugSource %text %text
            %c{i} = OpExtInst %void %debug DebugSourceContinued %text"
        )
    };
    Parts {
        capabilities: r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#,
        annotations: format!(r#"%text = OpString "{}x""#, "\n".repeat(MANY)),
        globals: each(MANY / 4, source) + &format!("%last = OpConstant %uint {}", MANY * 2 + 1),
        body: "%line = OpExtInst %void %debug DebugLine %s7 %one %last %one %one".to_owned(),
        ..Parts::default()
    }
}

/// Two towers of alike structs, in which each struct of one comes to be paired with each of the other.
fn tangled_structs(meeting: &str) -> Parts {
    const WIDTH: usize = 2_000;
    const LEVELS: usize = 12;
    let mut random = fastrand::Rng::with_seed(1);
    let mut globals = each(WIDTH, |i| format!("%t0_{i} = OpTypeStruct %uint"));
    for (level, i) in (1..=LEVELS).flat_map(|level| (0..WIDTH).map(move |i| (level, i))) {
        let members = [(); 8].map(|()| format!("%t{}_{}", level - 1, random.usize(..WIDTH)));
        globals += &format!("%t{level}_{i} = OpTypeStruct {}\n", members.join(" "));
    }
    globals += &format!("%held = OpTypeStruct %t{LEVELS}_0 %given = OpTypeStruct %t{LEVELS}_1\n");
    globals += "%pointer = OpTypePointer Function %held %value = OpUndef %given";
    let body = format!("%local = OpVariable %pointer Function {meeting}");
    Parts { globals, body, ..Parts::default() }
}

/// Each entry point lists only the last of a chain of variables, of which each is initialised with the one before.
fn initialisers() -> Parts {
    let link = |i: usize| format!("%p{0} = OpTypePointer Private %p{i} %v{0} = OpVariable %p{0} Private %v{i}", i + 1);
    Parts {
        entries: entry_points(1_000, &format!("%v{MANY}")),
        globals: format!("%p0 = OpTypePointer Private %uint %v0 = OpVariable %p0 Private {}", each(MANY, link)),
        body: format!("%copy = OpCopyObject %p{MANY} %v{MANY}"),
        ..Parts::default()
    }
}

fn independent_errors() -> Parts {
    Parts { body: each(100_000, |i| format!("%sum{i} = OpIAdd %float %one %one")), ..Parts::default() }
}

fn types_as_constituents() -> Parts {
    let body = format!("%all = OpCompositeConstruct %array {}", "%uint ".repeat(MANY));
    Parts { globals: "%array = OpTypeArray %uint %many".to_owned(), body, ..Parts::default() }
}

use crate::{bound, function, module, variable};
use spirvkit_reflect::*;

/// What each entry point does, as in "a:rw b:". The module has the buffers `%a` and `%b`, and the images `%x` and `%y`.
fn accesses(entries: &[&str], declarations: &str, functions: &str) -> Vec<String> {
    let listed: String = entries.iter().map(|name| format!("OpEntryPoint GLCompute %{name} \"{name}\"\n")).collect();
    let buffers = bound("a", 0, "ssbo", "StorageBuffer") + &bound("b", 1, "ssbo", "StorageBuffer");
    let images = bound("x", 2, "texture", "UniformConstant") + &bound("y", 3, "texture", "UniformConstant");
    let module = module(&[&listed, &buffers, &images, declarations, functions].concat());
    let reflection = module.reflect().unwrap();
    let describe = |name: Name, access: Access| {
        let letters = [(access.read, "r"), (access.write, "w"), (access.atomic, "a")];
        let letters: String = letters.into_iter().filter(|letter| letter.0).map(|letter| letter.1).collect();
        format!("{name}:{letters}")
    };
    let lists = reflection.entry_points().iter().map(|entry| {
        let bindings = entry.bindings.iter().map(|used| describe(reflection.bindings()[used.index].name, used.access));
        let others = entry.variables.iter().map(|used| describe(reflection.variables()[used.index].name, used.access));
        Vec::from_iter(bindings.chain(others))
    });
    lists.map(|list| list.join(" ")).collect()
}

fn in_main(declarations: &str, body: &str) -> String {
    accesses(&["main"], declarations, &function("main", body)).remove(0)
}

#[test]
fn each_caller_answers_for_its_own_arguments() {
    let functions = [
        function("first", "%c1 = OpFunctionCall %void %copy %a %b"),
        function("second", "%c2 = OpFunctionCall %void %copy %b %b"),
        function("third", ""),
        "%copy = OpFunction %void None %binary\n%to = OpFunctionParameter %ssbo\n%from = OpFunctionParameter %ssbo
         %start = OpLabel\nOpCopyMemory %to %from\nOpReturn\nOpFunctionEnd"
            .to_owned(),
    ];
    let found =
        accesses(&["first", "second", "third"], "%binary = OpTypeFunction %void %ssbo %ssbo", &functions.concat());
    assert_eq!(found, ["a:w b:r", "b:rw", ""]);
}

#[test]
fn accesses_pass_through_selects_phis_and_returns() {
    let selected = "%p = OpSelect %ssbo %true %a %b\n%q = OpAccessChain %stored %p %zero
        %old = OpAtomicIAdd %uint %q %one %zero %one";
    assert_eq!(in_main("", selected), "a:rwa b:rwa");

    let looped = "OpBranch %head\n%head = OpLabel\n%p = OpPhi %ssbo %a %main_start %next %head
        %value = OpLoad %block %p\n%next = OpCopyObject %ssbo %b\nOpBranchConditional %true %head %end\n%end = OpLabel";
    assert_eq!(in_main("", looped), "a:r b:r");

    let getter = "%get = OpFunction %stored None %getter\n%start = OpLabel\n%word = OpAccessChain %stored %b %zero
        OpReturnValue %word\nOpFunctionEnd";
    let main = function("main", "%p = OpFunctionCall %stored %get\nOpStore %p %one");
    assert_eq!(accesses(&["main"], "%getter = OpTypeFunction %stored", &(main + getter)), ["b:w"]);
}

#[test]
fn accesses_pass_through_variables_that_hold_pointers_and_handles() {
    let types = "%pair = OpTypeArray %image %two\n%pair_p = OpTypePointer Function %pair
        %image_p = OpTypePointer Function %image\n%held = OpTypePointer Private %ssbo
        %p = OpVariable %held Private %b";
    let body = "%local = OpVariable %pair_p Function
        %loaded = OpLoad %image %x
        %here = OpAccessChain %image_p %local %one
        OpStore %here %loaded
        %there = OpAccessChain %image_p %local %one
        %again = OpLoad %image %there
        OpImageWrite %again %zero %zero
        %buffer = OpLoad %ssbo %p
        %value = OpLoad %block %buffer";
    assert_eq!(in_main(types, body), "b:r x:w");
}

#[test]
fn sizes_and_handles_are_uses_without_access() {
    let body = "%length = OpArrayLength %uint %a 0\n%handle = OpLoad %image %x\n%size = OpImageQuerySize %uint %handle
        %same = OpPtrEqual %bool %b %b";
    assert_eq!(in_main("", body), "a: b: x:");
}

#[test]
fn less_common_instructions_count() {
    let texel = "%p = OpImageTexelPointer %texel %y %zero %zero\nOpAtomicStore %p %one %zero %one";
    assert_eq!(in_main("%texel = OpTypePointer Image %uint", texel), "y:wa");
    let split = "%p = OpAccessChain %stored %a %zero\n%part = OpExtInst %float %glsl Frexp %one %p";
    assert_eq!(in_main("%glsl = OpExtInstImport \"GLSL.std.450\"", split), "a:w");
}

#[test]
fn a_function_that_a_matrix_calls_is_in_the_call_tree() {
    let functions = function("main", "%m = OpUndef %matrix\n%n = OpCooperativeMatrixPerElementOpNV %matrix %m %each")
        + &function("each", "%p = OpAccessChain %stored %a %zero\nOpStore %p %one");
    let matrix = "%matrix = OpTypeCooperativeMatrixKHR %float %three %two %two %two";
    assert_eq!(accesses(&["main"], matrix, &functions), ["a:w"]);
}

#[test]
fn copying_from_a_buffer_into_a_local_only_reads() {
    assert_eq!(in_main(&variable("own", "Private", "block", ""), "OpCopyMemory %own %a"), "a:r");
}

#[test]
fn what_one_function_does_is_not_taken_as_known_in_the_next() {
    let body = |name: &str, last: &str| {
        let pointer = |number| format!("%{name}{number} = OpAccessChain %stored %a %zero\n");
        let load = |number| format!("{}%{name}_v{number} = OpLoad %uint %{name}{number}\n", pointer(number));
        function(name, &(load(0) + &load(1) + &pointer(2) + last))
    };
    let functions = [body("f", "OpStore %f2 %one"), body("g", ""), body("h", "OpStore %h0 %one")];
    assert_eq!(accesses(&["f", "g", "h"], "", &functions.concat()), ["a:rw", "a:r", "a:rw"]);
}

#[test]
fn ids_far_apart_are_followed() {
    let text = format!(
        "OpEntryPoint GLCompute %main \"main\"\n{}{}{}",
        crate::PRELUDE,
        bound("4000000", 0, "ssbo", "StorageBuffer"),
        function(
            "main",
            "%3000000 = OpAccessChain %stored %4000000 %zero\n%p = OpCopyObject %stored %3000000
            %q = OpAccessChain %stored %4000000 %zero\n%2000000 = OpCopyObject %stored %q
            OpStore %p %one\n%v = OpLoad %uint %2000000"
        ),
    );
    let options = spirvkit_text::AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    let module = spirvkit_core::Module::from_words(spirvkit_text::assemble(&text, &options).unwrap()).unwrap();
    assert!(module.header().bound > 4_000_000);
    let access = module.reflect().unwrap().entry_points()[0].bindings[0].access;
    assert_eq!(access, Access { read: true, write: true, atomic: false });
}

#[test]
fn taking_a_number_out_of_a_struct_does_not_read_the_image_beside_it() {
    let body = "%handle = OpLoad %image %x\n%both = OpCompositeConstruct %pair %handle %one
        %number = OpCompositeExtract %uint %both 1\n%p = OpAccessChain %stored %a %zero
        %old = OpAtomicIAdd %uint %p %one %zero %number";
    assert_eq!(in_main("%pair = OpTypeStruct %image %uint", body), "a:rwa x:");
}

#[test]
fn invoking_a_shader_can_change_the_payload() {
    let data = variable("data", "CallableDataKHR", "uint", "");
    assert_eq!(in_main(&data, "OpExecuteCallableKHR %zero %data"), "data:rw");
}

#[test]
fn workgroup_memory_that_holds_pointers_is_accessed_like_any_other() {
    let shared = variable("shared", "Workgroup", "stored", "");
    assert_eq!(in_main(&shared, "%p = OpAccessChain %stored %a %zero\nOpStore %shared %p"), "a: shared:w");
}

#[test]
fn a_constant_address_leads_to_its_variable() {
    let declarations = format!(
        "OpCapability Addresses\n{}%word = OpTypePointer Workgroup %uint
         %address = OpSpecConstantOp %word InBoundsPtrAccessChain %local %zero %zero",
        variable("local", "Workgroup", "block", "")
    );
    let functions = function("f", "OpStore %address %one") + &function("g", "OpStore %address %two");
    assert_eq!(accesses(&["f", "g"], &declarations, &functions), ["local:w", "local:w"]);
}

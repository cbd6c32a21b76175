use crate::{Shader, assert_breaks, only};
use spirvkit_exec::{Bindings, Error, Options, Slot};

const BARRIER: &str = "OpControlBarrier %u2 %u2 %u328";
const VARIABLE: &str = "%v = OpVariable %local Function";

/// Checks `groups` workgroups of 8, where `data[i]` is `i`. Without checks the same must run to its end.
fn check(groups: u32, body: &str) -> Result<Vec<u32>, Error> {
    let shader = Shader { variables: VARIABLE, annotations: r#"OpName %v "total""#, ..Shader::new(8, body) };
    let data: Vec<u32> = (0..8 * groups).collect();
    shader.run_with(&Options::fast(), groups, data.clone()).unwrap();
    shader.run_with(&Options::default(), groups, data)
}

#[test]
fn an_undefined_value_is_a_fault_in_a_buffer_a_branch_or_an_address() {
    let sources = [
        ("%three = OpBitwiseXor %uint %i %u3; %bad = OpUDiv %uint %u9 %three", "divides by zero, given 9 and 0"),
        ("%far = OpIAdd %uint %i %u29; %bad = OpShiftLeftLogical %uint %u1 %far", "given 1 and 32"),
        (&(only("OpINotEqual %bool %i %u3", "OpStore %v %i") + "%bad = OpLoad %uint %v"), r#"reads "total" before"#),
        ("%none = OpUndef %uint; %is = OpIEqual %bool %i %u3; %bad = OpSelect %uint %is %none %i", "`OpUndef`"),
        ("%bad = OpVectorExtractDynamic %uint %id %i", "index 3 for a length of 3"),
    ];
    let sinks = [
        ("OpStore %own %worse", r#"writes to "data""#),
        (&only("OpIEqual %bool %worse %u0", ""), "branches on"),
        ("%far_off = OpAccessChain %in_tile %tile %worse; OpStore %far_off %u1", "at an address that depends on"),
    ];
    for ((source, cause), (sink, effect)) in sources.into_iter().flat_map(|source| sinks.map(|sink| (source, sink))) {
        let outcome = check(1, &format!("{source}; %worse = OpBitwiseAnd %uint %bad %u7; {sink}"));
        assert_breaks(outcome, "run.undefined-value", &["invocation (3, 0, 0)", cause, effect]);
    }
}

#[test]
fn an_undefined_value_may_be_discarded() {
    let made = "%bad = OpUDiv %uint %u8 %i; %is_zero = OpIEqual %bool %i %u0";
    let results = check(1, &format!("{made}; %good = OpSelect %uint %is_zero %u0 %bad; OpStore %own %good"));
    assert_eq!(results.unwrap(), [0, 8, 4, 2, 2, 1, 1, 1]);
    let guarded = "%big = OpUGreaterThan %bool %bad %u3; %either = OpLogicalOr %bool %is_zero %big";
    check(1, &format!("{made}; {guarded}; {}", only("OpLogicalNot %bool %either", "OpStore %own %bad"))).unwrap();
    check(1, &format!("{made}; %cell = OpAccessChain %in_tile %tile %i; OpStore %cell %bad")).unwrap();
    check(1, "%unused = OpAccessChain %in_tile %tile %u64; OpStore %own %i").unwrap();
}

#[test]
fn a_variable_may_be_filled_field_by_field() {
    let store = |steps: &str| check(1, &format!("%none = OpLoad %uint %v; {steps}; OpStore %own %r"));
    let low = "%low = OpBitFieldInsert %uint %none %i %u0 %u8";
    let masked = "%kept = OpBitwiseAnd %uint %low %u255; %r = OpBitwiseOr %uint %kept %u256";
    for rest in [masked, "%r = OpBitFieldInsert %uint %low %u1 %u8 %u24"] {
        assert_eq!(store(&format!("{low}; {rest}")).unwrap(), Vec::from_iter(256..264), "{rest}");
    }
    let shifted = "%far = OpBitwiseOr %uint %i %u24; %r = OpShiftLeftLogical %uint %low %far";
    assert_eq!(store(&format!("{low}; {shifted}")).unwrap()[1], 1 << 25);
    for rest in [
        "%r = OpBitFieldInsert %uint %low %u1 %u8 %u23",
        "%r = OpBitFieldUExtract %uint %low %u1 %u8",
        "%part = OpBitwiseAnd %uint %none %u1; %sum = OpIAdd %uint %part %i; %r = OpBitwiseAnd %uint %sum %u2",
        "%count = OpBitwiseAnd %uint %none %u1; %moved = OpShiftLeftLogical %uint %u1 %count
        %r = OpBitwiseAnd %uint %moved %u2",
    ] {
        assert_breaks(store(&format!("{low}; {rest}")), "run.undefined-value", &[r#"reads "total" before"#]);
    }
}

#[test]
fn an_undefined_value_keeps_its_origin_through_workgroup_memory() {
    let copy = "%cell = OpAccessChain %in_tile %tile %i; %word = OpLoad %uint %cell";
    assert_breaks(check(1, &format!("{copy}; OpStore %own %word")), "run.undefined-value", &[r#"element 0 of "tile""#]);
    let body = format!(
        "%bad = OpUMod %uint %u8 %i; %to = OpAccessChain %in_tile %tile %i; OpStore %to %bad; {BARRIER}
        %mirror = OpISub %uint %u7 %i; %from = OpAccessChain %in_tile %tile %mirror; %word = OpLoad %uint %from
        OpStore %own %word"
    );
    assert_breaks(
        check(1, &body),
        "run.undefined-value",
        &["invocation (7, 0, 0) writes", "`OpUMod` in invocation (0, 0, 0)"],
    );
}

#[test]
fn an_access_out_of_bounds_names_the_element() {
    let next = |array| format!("%n = OpIAdd %uint %i {array} %n; OpStore %p %i");
    let outcome = check(1, &next("%u1; %p = OpAccessChain %in_buffer %data %u0"));
    assert_breaks(outcome, "run.out-of-bounds", &[r#"invocation (7, 0, 0) writes element 8 of "data""#, "8 elements"]);
    assert_breaks(
        check(1, &next("%u60; %p = OpAccessChain %in_tile %tile")),
        "run.out-of-bounds",
        &["index 64", "tile"],
    );
    let outcome = check(1, &next("%u4294967295; %p = OpAccessChain %in_tile %tile"));
    assert_breaks(outcome, "run.out-of-bounds", &["index -1"]);
}

#[test]
fn a_barrier_orders_its_own_workgroup_only() {
    let exchange = |distance, between| {
        format!(
            "OpStore %own %i; {between}; %n = OpBitwiseXor %uint %i %u{distance}
            %other = OpAccessChain %in_buffer %data %u0 %n; %seen = OpLoad %uint %other"
        )
    };
    check(2, &exchange(1, BARRIER)).unwrap();
    check(2, &exchange(1, "OpControlBarrier %u3 %u3 %u72")).unwrap();
    assert_breaks(check(2, &exchange(1, "")), "run.data-race", &["(0, 0, 0) of", "reads element 1", "(1, 0, 0) of"]);
    assert_breaks(check(2, &exchange(8, BARRIER)), "run.data-race", &["workgroup (0, 0, 0)", "workgroup (1, 0, 0)"]);
    let far_apart = "%n = OpUMod %uint %i %u4000; %p = OpAccessChain %in_buffer %data %u0 %n; OpStore %p %i";
    assert_breaks(check(501, far_apart), "run.data-race", &["invocation (4000, 0, 0)", "invocation (0, 0, 0)"]);
}

#[test]
fn a_write_races_with_every_earlier_reader() {
    for (pointer, writer) in ["%in_buffer %data %u0", "%in_tile %tile"].into_iter().flat_map(|it| [(it, 0), (it, 7)]) {
        let write = only(&format!("OpIEqual %bool %i %u{writer}"), "OpStore %p %i");
        let body = |between| format!("%p = OpAccessChain {pointer} %u0; %seen = OpLoad %uint %p; {between}; {write}");
        assert_breaks(check(1, &body("")), "run.data-race", &["writes element 0", "reads with no barrier"]);
        check(1, &body(BARRIER)).unwrap();
    }
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    let add = "%p = OpAccessChain %in_buffer %data %u0 %u0; %old = OpAtomicIAdd %uint %p %u1 %u0 %u1";
    assert_eq!(check(4, add).unwrap()[0], 32);
    let outcome = check(1, &format!("{add}; {}", only("OpIEqual %bool %i %u7", "%seen = OpLoad %uint %p")));
    assert_breaks(outcome, "run.data-race", &["invocation (7, 0, 0) reads"]);
}

#[test]
fn a_barrier_needs_all_of_a_workgroup_or_none() {
    check(2, &only("OpULessThan %bool %i %u8", BARRIER)).unwrap();
    let outcome = check(2, &only("OpULessThan %bool %i %u11", BARRIER));
    assert_breaks(outcome, "run.divergent-barrier", &["only 3 of the 8", "invocation (11, 0, 0)"]);
}

#[test]
fn reaching_the_unreachable_is_a_fault() {
    let body = "%is = OpIEqual %bool %i %u2; OpSelectionMerge %end None; OpBranchConditional %is %never %end
        %never = OpLabel; OpUnreachable; %end = OpLabel";
    assert_breaks(check(1, body), "run.unreachable", &["invocation (2, 0, 0)"]);
}

/// Races in a large buffer are found from one record for each run of cells, and in a small one from one for each cell.
#[test]
fn the_size_of_a_buffer_does_not_change_what_races() {
    let (mut random, mut races) = (crate::Random(1), 0);
    for _ in 0..150 {
        let (stride, start) = (1 + random.below(2), random.below(3));
        let access = |step| {
            let (partner, offset) = ([0, 0, 0, 0, 1, 32, 1024][random.below(7) as usize], start + random.below(stride));
            let verb = [format!("%v{step} = OpLoad %uint %p{step}"), format!("OpStore %p{step} %i")];
            format!(
                "%a{step} = OpBitwiseXor %uint %i %u{partner}; %b{step} = OpIMul %uint %a{step} %u{stride}
                %c{step} = OpIAdd %uint %b{step} %u{offset}; %d{step} = OpUMod %uint %c{step} %u4032
                %p{step} = OpAccessChain %in_buffer %data %u0 %d{step}; {}; {};",
                verb[random.below(2) as usize],
                ["", BARRIER][random.below(2) as usize],
            )
        };
        let body: String = (0..3).map(access).collect();
        let [small, large] = [4032, 40_000].map(|cells| {
            let outcome = Shader::new(64, &body).run_with(&Options::default(), 31, vec![0; cells]);
            outcome.map(drop).map_err(|error| error.to_string())
        });
        assert_eq!(small, large, "{body}");
        races += usize::from(small.is_err());
    }
    assert!((30..120).contains(&races), "{races} of the shaders have a race");
}

#[test]
fn a_function_outside_its_domain_is_undefined_only_where_that_is_used() {
    let made = "%f = OpConvertUToF %float %i; %three = OpConvertUToF %float %u3; %base = OpFSub %float %f %three
        %power = OpExtInst %float %glsl Pow %base %three; %bits = OpBitcast %uint %power";
    let words = ["`Pow` in invocation (0, 0, 0)", "given -3.0 and 3.0", "(3 times in all)"];
    assert_breaks(check(1, &format!("{made}; OpStore %own %bits")), "run.undefined-value", &words);
    let guarded = "%is_fine = OpUGreaterThan %bool %i %u2; %r = OpSelect %uint %is_fine %bits %u0; OpStore %own %r";
    assert_eq!(check(1, &format!("{made}; {guarded}")).unwrap()[5], 8f32.to_bits());
}

#[test]
fn a_remainder_with_a_negative_operand_is_a_warning() {
    let run = |less: u32| {
        let body = format!("%n = OpISub %uint %i %u{less}; %r = OpSMod %uint %n %u4; OpStore %own %r");
        let mut options = Options::default();
        options.deny.push("negative-remainder".parse().unwrap());
        Shader::new(8, &body).run_with(&options, 1, vec![0; 8])
    };
    run(0).unwrap();
    assert_breaks(run(2), "run.negative-remainder", &["given -2 and 4", "(2 times in all)"]);
}

#[test]
fn a_cluster_larger_than_the_subgroup_is_a_fault_only_where_it_runs() {
    let run = |test: &str| {
        let body = only(test, "%sum = OpGroupNonUniformIAdd %uint %u3 ClusteredReduce %i %u64; OpStore %own %sum");
        let shader = Shader { capabilities: "OpCapability GroupNonUniformClustered", ..Shader::new(4, &body) };
        shader.run_with(&Options::default(), 1, vec![0; 4])
    };
    run("OpIEqual %bool %i %u9").unwrap();
    assert_breaks(run("OpIEqual %bool %i %u1"), "run.undefined-value", &["larger than the subgroup, given 64 and 32"]);
}

#[test]
fn a_descriptor_index_that_differs_in_a_subgroup_needs_non_uniform() {
    let run = |divisor: u32, decorated: &str| {
        let globals = "%Many = OpTypeArray %Data %u2; %to_many = OpTypePointer StorageBuffer %Many
            %many = OpVariable %to_many StorageBuffer";
        let annotations = &format!("OpDecorate %many DescriptorSet 0; OpDecorate %many Binding 1; {decorated}");
        let capabilities = r#"OpCapability ShaderNonUniform; OpExtension "SPV_EXT_descriptor_indexing""#;
        let body = format!(
            "%n = OpUDiv %uint %i %u{divisor}; %block = OpAccessChain %to_data %many %n
            %p = OpAccessChain %in_buffer %block %u0 %u0; %v = OpLoad %uint %p; OpStore %own %v"
        );
        let program =
            Shader { capabilities, annotations, globals, ..Shader::new(64, &body) }.prepare(&Options::default())?;
        let mut data = [0u32; 64];
        program.dispatch(
            [1; 3],
            &mut Bindings::new().write((0, 0), &mut data).read((0, 1, 0), &[5u32]).read((0, 1, 1), &[6u32]),
        )
    };
    run(32, "").unwrap();
    run(40, "OpDecorate %p NonUniform").unwrap();
    run(40, "OpDecorate %marked NonUniform; %marked = OpDecorationGroup; OpGroupDecorate %marked %p").unwrap();
    assert_breaks(run(40, ""), "run.non-uniform", &["(40, 0, 0) takes descriptor 1", "(32, 0, 0) takes descriptor 0"]);
}

#[test]
fn an_address_must_have_the_alignment_that_is_declared() {
    let run = |offset: u32, alignment: u32| {
        let capabilities =
            r#"OpCapability PhysicalStorageBufferAddresses; OpExtension "SPV_KHR_physical_storage_buffer""#;
        let globals = "%uint2 = OpTypeVector %uint 2; %far = OpTypePointer PhysicalStorageBuffer %uint4";
        let body = format!(
            "%address = OpCompositeConstruct %uint2 %u{offset} %u1; %p = OpBitcast %far %address
            %v = OpLoad %uint4 %p Aligned {alignment}"
        );
        let program = Shader { capabilities, globals, ..Shader::new(1, &body) }.prepare(&Options::default())?;
        program.dispatch([1; 3], &mut Bindings::new().read((0, 0), &[0u32]).read(Slot::Memory(0), &[0u32; 16]))
    };
    run(4, 4).and(run(16, 16)).unwrap();
    assert_breaks(run(4, 16), "run.misaligned", &["byte 4 is not a multiple of the alignment, 16"]);
}

#[test]
fn on_request_the_place_that_makes_a_nan_is_reported_and_not_those_that_pass_it_on() {
    let body = "%f = OpConvertUToF %float %i; %ratio = OpFDiv %float %f %f; %twice = OpFAdd %float %ratio %ratio
        %bits = OpBitcast %uint %twice; OpStore %own %bits";
    let mut options = Options::default();
    Shader::new(4, body).run_with(&options, 1, vec![0; 4]).unwrap();
    options.nan = true;
    let error = Shader::new(4, body).run_with(&options, 1, vec![0; 4]).unwrap_err();
    assert_eq!(error.diagnostics().unwrap().len(), 1);
    assert_breaks::<()>(Err(error), "run.nan", &["(0, 0, 0) makes a NaN in `OpFDiv`, given 0.0 and 0.0"]);
}

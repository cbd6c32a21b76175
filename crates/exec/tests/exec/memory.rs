use crate::{Shader, assert_breaks};
use spirvkit_exec::{Bindings, Error, Options, Slot};

#[test]
fn without_checks_reads_outside_give_zero_and_writes_are_dropped() {
    // An index of 2³⁰ would come round to element 0 if offsets wrapped.
    let body = "%far = OpAccessChain %in_buffer %data %u0 %x; %seen = OpLoad %uint %far; %next = OpIAdd %uint %seen %u1
        OpStore %far %u9; OpStore %own %next";
    let data = vec![4, 1 << 30, u32::MAX, 1 << 31];
    assert_eq!(Shader::new(4, body).run_with(&Options::fast(), 1, data).unwrap(), [1; 4]);
    let copy = Shader::new(64, "%next = OpIAdd %uint %x %u1; OpStore %own %next");
    assert_eq!(copy.run_with(&Options::fast(), 1, vec![1; 43]).unwrap(), [2; 43]);
}

#[test]
fn a_slice_may_be_misaligned_and_end_within_a_word() {
    let program = Shader::new(2, "%next = OpIAdd %uint %x %u1; OpStore %own %next").prepare(&Options::fast()).unwrap();
    let mut words = [0u32; 3];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    program.dispatch([1; 3], &mut Bindings::new().write((0, 0), &mut bytes[1..8])).unwrap();
    assert_eq!(words, [0x100, 0, 0]);
}

#[test]
fn atomics_from_all_threads_count() {
    let globals = "%long = OpTypeInt 64 0; %Total = OpTypeStruct %long; %to_total = OpTypePointer StorageBuffer %Total
        %total = OpVariable %to_total StorageBuffer; %to_long = OpTypePointer StorageBuffer %long
        %step = OpConstant %long 4294967295";
    let annotations = "OpDecorate %Total Block; OpMemberDecorate %Total 0 Offset 8
        OpDecorate %total DescriptorSet 0; OpDecorate %total Binding 0";
    let body = "%first = OpAccessChain %in_buffer %data %u0 %u0; %a = OpAtomicIIncrement %uint %first %u1 %u0
        %wide = OpAccessChain %to_long %total %u0; %b = OpAtomicIAdd %long %wide %u1 %u0 %step";
    let capabilities = "OpCapability Int64; OpCapability Int64Atomics";
    let shader = Shader { capabilities, annotations, globals, ..Shader::new(50, body) };
    assert_eq!(shader.run(1000, vec![0; 4]), [50_000, 0, 50_000u32.wrapping_neg(), 49_999]);
}

#[test]
fn each_invocation_may_pick_its_own_descriptor() {
    let globals = "%Many = OpTypeArray %Data %u3; %to_many = OpTypePointer StorageBuffer %Many
        %many = OpVariable %to_many StorageBuffer";
    let body = "%from = OpAccessChain %in_buffer %many %x %u0 %u0; %word = OpLoad %uint %from; OpStore %own %word";
    let annotations = "OpDecorate %many DescriptorSet 1; OpDecorate %many Binding 2; OpDecorate %from NonUniform";
    let shader = Shader {
        capabilities: "OpCapability ShaderNonUniform; OpExtension \"SPV_EXT_descriptor_indexing\"",
        annotations,
        globals,
        ..Shader::new(3, body)
    };
    let program = shader.prepare(&Options::default()).unwrap();
    let run = |mut data: [u32; 3]| {
        let mut bindings = Bindings::new().write((0, 0), &mut data).read((1, 2), &[10u32]).read((1, 2, 2), &[30u32]);
        program.dispatch([1; 3], &mut bindings).map(|()| data)
    };
    assert_eq!(run([2, 0, 2]).unwrap(), [30, 10, 30]);
    assert_breaks(run([0, 1, 0]), "run.out-of-bounds", &["invocation (1, 0, 0)", "no buffer is bound"]);
    assert_breaks(run([0, 0, 3]), "run.out-of-bounds", &["index 3"]);
}

#[test]
fn a_variable_pointer_goes_where_each_invocation_chose() {
    let body = "%a = OpAccessChain %in_buffer %data %u0 %u2; %b = OpAccessChain %in_buffer %data %u0 %u4
        %is_first = OpIEqual %bool %i %u0; %chosen = OpSelect %in_buffer %is_first %a %b
        %next = OpPtrAccessChain %in_buffer %chosen %u1; OpStore %next %x";
    let (capabilities, annotations) = ("OpCapability VariablePointers", "OpDecorate %in_buffer ArrayStride 4");
    let shader = Shader { capabilities, annotations, ..Shader::new(2, body) };
    assert_eq!(shader.run(1, vec![7, 8, 0, 0, 0, 0]), [7, 8, 0, 7, 0, 8]);
}

#[test]
fn device_addresses_lead_through_a_linked_list() {
    let capabilities = r#"OpCapability Int64; OpCapability PhysicalStorageBufferAddresses
        OpExtension "SPV_KHR_physical_storage_buffer""#;
    let annotations = "OpMemberDecorate %Node 0 Offset 0; OpMemberDecorate %Node 1 Offset 8";
    let globals = "%long = OpTypeInt 64 0; OpTypeForwardPointer %to_node PhysicalStorageBuffer
        %Node = OpTypeStruct %to_node %uint; %to_node = OpTypePointer PhysicalStorageBuffer %Node
        %to_next = OpTypePointer PhysicalStorageBuffer %to_node; %to_word = OpTypePointer PhysicalStorageBuffer %uint
        %base = OpConstant %long 4294967296";
    let body = "%offset = OpUConvert %long %x; %address = OpIAdd %long %base %offset
        %head = OpConvertUToPtr %to_node %address
        %link = OpAccessChain %to_next %head %u0; %next = OpLoad %to_node %link Aligned 8
        %field = OpAccessChain %to_word %next %u1; %word = OpLoad %uint %field Aligned 4; OpStore %own %word";
    let program =
        Shader { capabilities, annotations, globals, ..Shader::new(2, body) }.prepare(&Options::default()).unwrap();
    let (near, far) = ([Slot::address(5), 11, Slot::address(0), 22, 0, 33], [0u64, 44]);
    let run = |mut data: [u32; 2]| {
        let mut bindings =
            Bindings::new().write((0, 0), &mut data).read(Slot::Memory(0), &near).read(Slot::Memory(5), &far);
        program.dispatch([1; 3], &mut bindings).map(|()| data)
    };
    assert_eq!(run([0, 16]).unwrap(), [44, 11]);
    assert_breaks(run([0, 32]), "run.out-of-bounds", &["the address 0x8", "no buffer"]);
    assert_breaks(run([48, 0]), "run.out-of-bounds", &["the address 0x100000030", "48 bytes"]);
    assert_breaks(run([2, 0]), "run.misaligned", &["0x100000002"]);
}

#[test]
fn bindings_that_do_not_suit_are_refused_by_name() {
    let annotations = r#"OpName %push "settings"; OpDecorate %Push Block; OpMemberDecorate %Push 0 Offset 4"#;
    let globals = "%Push = OpTypeStruct %uint; %to_push = OpTypePointer PushConstant %Push
        %push = OpVariable %to_push PushConstant";
    let body = "%block = OpLoad %Push %push; %word = OpCompositeExtract %uint %block 0; OpStore %own %word";
    let program = Shader { annotations, globals, ..Shader::new(1, body) }.prepare(&Options::fast()).unwrap();
    let refusal = |mut bindings: Bindings<'_>| match program.dispatch([1; 3], &mut bindings) {
        Err(Error::Binding { message, .. }) => message,
        other => panic!("{other:?}"),
    };
    let pushed = |words| Bindings::new().read::<u32>(Slot::PushConstants, words);
    assert!(refusal(pushed(&[0, 0])).contains(r#"binding 0.0 ("data"), but nothing is bound"#));
    assert!(refusal(pushed(&[0, 0]).read((0, 0), &[0u32])).contains("only for reading"));
    assert!(
        refusal(pushed(&[0]).write((0, 0), &mut [0u32])).contains(r#"8 bytes for the push constants ("settings")"#)
    );
}

#[test]
fn workgroup_memory_with_an_initialiser_starts_as_zero_in_every_workgroup() {
    let globals = "%zero = OpConstantNull %uint; %count = OpVariable %in_tile Workgroup %zero";
    let body = "%ticket = OpAtomicIIncrement %uint %count %u2 %u0; OpStore %own %ticket";
    assert_eq!(Shader { globals, ..Shader::new(3, body) }.run(1000, vec![9; 3000]), [0, 1, 2].repeat(1000));
}

#[test]
fn an_untyped_pointer_takes_its_type_from_each_use() {
    let capabilities = r#"OpCapability UntypedPointersKHR; OpExtension "SPV_KHR_untyped_pointers""#;
    let globals = "%any = OpTypeUntypedPointerKHR StorageBuffer; %raw = OpUntypedVariableKHR %any StorageBuffer %Data";
    let body = "%place = OpUntypedAccessChainKHR %any %Data %raw %u0 %u1; %three = OpLoad %uint3 %place
        %last = OpCompositeExtract %uint %three 2; %count = OpUntypedArrayLengthKHR %uint %Data %raw 0
        %sum = OpIAdd %uint %last %count; OpStore %own %sum";
    let annotations = "OpDecorate %raw DescriptorSet 0; OpDecorate %raw Binding 0";
    let shader = Shader { capabilities, annotations, globals, ..Shader::new(1, body) };
    assert_eq!(shader.run(1, vec![0, 10, 20, 30]), [34, 10, 20, 30]);
}

#[test]
fn pointers_without_a_stride_differ_by_elements_of_their_array() {
    let body = "%far = OpAccessChain %in_buffer %data %u0 %u3; %gap = OpPtrDiff %uint %far %own; OpStore %own %gap";
    let shader = Shader { capabilities: "OpCapability VariablePointers", ..Shader::new(2, body) };
    assert_eq!(shader.run(1, vec![0; 4]), [3, 2, 0, 0]);
}

#[test]
fn halves_of_words_are_read_up_to_the_last_whole_one() {
    let shader = Shader {
        capabilities: "OpCapability Int16; OpCapability StorageBuffer16BitAccess",
        annotations: "OpDecorate %shorts ArrayStride 2; OpDecorate %Shorts Block; OpMemberDecorate %Shorts 0 Offset 2
            OpDecorate %narrow DescriptorSet 0; OpDecorate %narrow Binding 1",
        globals: "%short = OpTypeInt 16 0; %shorts = OpTypeRuntimeArray %short; %Shorts = OpTypeStruct %shorts
            %to_shorts = OpTypePointer StorageBuffer %Shorts; %to_short = OpTypePointer StorageBuffer %short
            %narrow = OpVariable %to_shorts StorageBuffer",
        ..Shader::new(
            5,
            "%p = OpAccessChain %to_short %narrow %u0 %x; %s = OpLoad %short %p; %r = OpUConvert %uint %s
            OpStore %own %r",
        )
    };
    let mut data = [1, 0, 2, 3, u32::MAX];
    let mut bindings = Bindings::new().write((0, 0), &mut data).read((0, 1), &[1u8, 2, 3, 4, 5, 6, 7]);
    shader.prepare(&Options::fast()).unwrap().dispatch([1; 3], &mut bindings).unwrap();
    assert_eq!(data, [0x0605, 0x0403, 0, 0, 0]);
}

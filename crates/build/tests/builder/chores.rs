use crate::{builder, finish, operands_of, outline, procedure};
use spirvkit_build::*;
use spirvkit_core::Module;

#[test]
fn instructions_are_filed_whatever_the_order_of_the_calls() {
    let mut b = Builder::new(Target::VULKAN_1_1).generator(77);
    let (float, file) = (b.type_of::<f32>(), b.string("a.glsl"));
    let main = procedure(&mut b, |b| {
        let one = b.constant_of(1f32);
        let root = b.glsl().sqrt(float, one);
        b.decorate(root, Decoration::RelaxedPrecision);
        b.module_processed("test");
        b.name(root, "root");
        let local = b.variable_of(float, StorageClass::Function);
        b.store(local, root, None);
        b.variable_of(float, StorageClass::Private);
    });
    let ty = b.type_function(float, []);
    b.line(file, 1, 1);
    b.function(float, FunctionControl::None, ty);
    b.function_end();
    b.execution_mode(main, ExecutionMode::LocalSize(1, 1, 1));
    b.entry_point(ExecutionModel::GLCompute, main, "main", []);
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    b.extension("SPV_KHR_variable_pointers");
    b.capability(Capability::Shader);
    let next = b.clone().reserve::<AnyId>();
    let module = finish(&mut b);
    assert_eq!(module.words()[1..5], [0x1_0300, 77, next.get(), 0]);
    assert_eq!(
        outline(&module, Op::Capability),
        "Capability Extension ExtInstImport MemoryModel EntryPoint ExecutionMode String Name ModuleProcessed Decorate \
         TypeFloat TypeVoid TypeFunction Constant TypePointer TypePointer Variable TypeFunction \
         Line Function FunctionEnd Function Label Variable ExtInst Store Return FunctionEnd"
    );
}

#[test]
fn debug_information_and_graphs_find_their_places() {
    let mut b = builder(Target::VULKAN_1_3);
    let (void, file, zero) = (b.type_void(), b.string("a"), b.constant_of(0u32));
    let graph_type = b.type_graph_arm(0, [void]);
    b.graph_arm(graph_type);
    let output = b.tosa().abs(void, zero);
    b.graph_set_output_arm(output, zero, []);
    b.graph_end_arm();
    procedure(&mut b, |b| {
        let source = b.debug_source_text(file, "text");
        b.shader_debug_info().debug_line(void, source, zero, zero, zero, zero);
        b.debug_printf().debug_printf(void, file, [zero]);
    });
    assert_eq!(
        outline(&finish(&mut b), Op::TypeFunction),
        "TypeFunction ExtInst Function Label ExtInst ExtInst Return FunctionEnd \
         GraphARM ExtInst GraphSetOutputARM GraphEndARM"
    );
}

#[test]
fn equal_declarations_are_made_once() {
    let declare = |b: &mut Builder| {
        b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        b.capability(Capability::Shader);
        b.extension("SPV_KHR_variable_pointers");
        let (set, vector, length) = (b.ext_inst_import("GLSL.std.450"), b.vector_of::<f32>(4), b.constant_of(3u32));
        b.decorate(length, Decoration::RelaxedPrecision);
        let many: Vec<ValueId> = (0..1000u64).map(|value| b.constant_of(value << 31)).collect();
        (set, b.type_array(vector, length), b.constant_null(vector), b.shared().type_struct([vector]), many)
    };
    let mut b = Builder::new(Target::VULKAN_1_3);
    let (first, once) = (declare(&mut b), b.clone().finish());
    assert_eq!(declare(&mut b), first);
    assert_eq!(b.import(ExtSet::Glsl), first.0);
    assert_eq!(b.finish(), once);
}

#[test]
fn what_only_looks_alike_stays_distinct() {
    let mut b = builder(Target::VULKAN_1_3);
    let (float, int) = (b.type_of::<f32>(), b.type_of::<i32>());
    assert_ne!(b.constant_of(0f32), b.constant_of(-0f32));
    assert_ne!(b.constant_of(0i32), b.constant_of(0u32));
    assert_eq!(b.constant_of(f32::NAN), b.constant_of(f32::NAN));
    assert_ne!(b.spec_constant(int, 1), b.spec_constant(int, 1));
    assert_ne!(b.type_struct([float]), b.type_struct([float]));
    assert_ne!(b.type_runtime_array(int), b.distinct().type_runtime_array(int));

    let arrays = [4, 16].map(|stride| {
        let array = b.type_runtime_array(float);
        b.decorate(array, Decoration::ArrayStride(stride));
        array
    });
    let plain = b.type_runtime_array(float);
    assert_eq!(b.type_runtime_array(float), plain);
    let module = finish(&mut b);
    let strides = [arrays[0], arrays[1], plain].map(|array| module.array_stride(array.into()).bytes());
    assert_eq!(strides, [Some(4), Some(16), None]);
}

#[test]
fn a_change_applies_to_a_shorthand_and_not_to_the_types_that_it_needs() {
    let mut b = builder(Target::VULKAN_1_3);
    let (int, variable) = (b.type_of::<i32>(), b.reserve());
    assert_ne!(b.constant_of(1), b.distinct().constant_of(1));
    assert_eq!(b.with_id(variable).variable_of(int, StorageClass::Private), variable);
    assert_eq!(outline(&finish(&mut b), Op::TypeInt), "TypeInt Constant Constant TypePointer Variable");
}

#[test]
fn long_source_text_is_continued_between_characters() {
    let text = "€".repeat(200_000);
    let mut b = builder(Target::VULKAN_1_3);
    let file = b.string("");
    b.source(SourceLanguage::GLSL, 450, Some(file), Some(&text));
    b.debug_source_text(file, &text);
    let module = finish(&mut b);
    let piece = |inst: spirvkit_core::Inst<'_>| match inst.op() {
        Op::Source => inst.string(4).to_vec(),
        Op::SourceContinued => inst.string(1).to_vec(),
        Op::ExtInst => module.definition(inst.ids_from(5).next_back().unwrap()).unwrap().string(2).to_vec(),
        _ => Vec::new(),
    };
    let joined: String = module.instructions().map(|inst| String::from_utf8(piece(inst)).unwrap()).collect();
    assert!(joined == text.repeat(2));
    assert_eq!(operands_of(&module, Op::SourceContinued).len(), 2);
}

#[test]
fn interfaces_list_what_each_call_tree_uses() {
    for (target, lists_private) in [(Target::SPV_1_3, false), (Target::SPV_1_4, true)] {
        let mut b = builder(target).fill_interfaces();
        let (void, int) = (b.type_void(), b.type_of::<i32>());
        let [input, output, unused] =
            [StorageClass::Input, StorageClass::Output, StorageClass::Input].map(|class| b.variable_of(int, class));
        let (pointee, pointer) =
            (b.variable_of(int, StorageClass::Private), b.type_pointer(StorageClass::Private, int));
        let pointer_pointer = b.type_pointer(StorageClass::Private, pointer);
        let private = b.variable(pointer_pointer, StorageClass::Private, Some(pointee));
        let callee = procedure(&mut b, |b| {
            let local = b.variable_of(int, StorageClass::Function);
            b.copy_memory(local, input, None, None);
        });
        let caller = procedure(&mut b, |b| {
            b.function_call(void, callee, []);
            b.copy_memory(output, input, None, None);
            b.load(pointer, private, None);
        });
        b.entry_point(ExecutionModel::Vertex, caller, "caller", []);
        b.entry_point(ExecutionModel::Vertex, callee, "callee", [unused, input]);
        let module = finish(&mut b);
        let list = |index: usize| module.entry_points()[index].interface(&module).collect::<Vec<_>>();
        assert_eq!(list(0), [input, output, pointee, private].map(Into::into)[..if lists_private { 4 } else { 2 }]);
        assert_eq!(list(1), [unused, input].map(Into::into));
    }
}

#[test]
fn a_reused_builder_allocates_nothing() {
    let build = |b: &mut Builder, words: &mut Vec<u32>| {
        b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let (int, start, end) = (b.type_of::<i32>(), b.constant_of(0), b.constant_of(9));
        let array = b.array_in(Standard::Std140, int, 4);
        b.struct_in(Standard::Std140, [int, array]);
        let main = procedure(b, |b| {
            for value in 0..500 {
                b.for_range::<i32>(LoopControl::new(), start..end, |b, counter, _| {
                    let (local, value) = (b.variable_of(int, StorageClass::Function), b.constant_of(value));
                    let least = b.glsl().s_min(int, counter, value);
                    b.name(least, "least");
                    b.switch_cases(least, &[&[1, 2]], |b, _, _| b.store(local, least, None));
                });
            }
        });
        b.entry_point(ExecutionModel::GLCompute, main, "main", []);
        b.finish_into(words).unwrap();
    };
    let (mut b, mut words) = (Builder::new(Target::VULKAN_1_3), Vec::new());
    assert_ne!(allocation_counter::measure(|| build(&mut b, &mut words)).count_total, 0);
    let first = words.clone();
    assert_eq!(allocation_counter::measure(|| build(&mut b, &mut words)).count_total, 0);
    assert_eq!(Module::from_words(words).unwrap().words(), first);
}

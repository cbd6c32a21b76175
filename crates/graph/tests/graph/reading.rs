use crate::{Shader, load, named, names};
use spirvkit_core::grammar::{Decoration, MemoryAccess, Op};
use spirvkit_core::{Id, Module};
use spirvkit_graph::{Error, Graph, View};
use spirvkit_text::assemble;

#[test]
fn writes_back_the_same_words_whatever_their_order() {
    let disordered = r#"%void = OpTypeVoid  OpCapability Shader  %file = OpString "a"  %fn = OpTypeFunction %void
        OpLine %file 1 1  %f = OpFunction %void None %fn  %a = OpLabel  OpReturn  OpNoLine  %b = OpLabel  OpNop
        %g = OpFunction %void None %fn  OpFunctionEnd  OpFunctionEnd  %stray = OpLabel  OpName %f "f""#;
    let ordinary = Shader { body: "%x = OpIAdd %uint %one %one", ..Default::default() }.words();
    for words in [assemble(disordered, &Default::default()).unwrap(), ordinary] {
        assert_eq!(Graph::new(&Module::from_words(&words[..]).unwrap()).unwrap().to_words().unwrap(), words);
    }
}

#[test]
fn refuses_an_undefined_id() {
    assert_eq!(load("%1 = OpTypeVector %2 4").err(), Some(Error::Undefined { id: Id(2), user: Op::TypeVector }));
}

#[test]
fn views_name_operands_of_every_shape() {
    let graph = Shader {
        requirements: "OpCapability Int64",
        interface: "%p %q",
        globals: "%ptr = OpTypePointer Private %uint  %p = OpVariable %ptr Private  %q = OpVariable %ptr Private %one
            %long = OpTypeInt 64 0  %big = OpConstant %long 0x100000002  %binary = OpTypeFunction %void %uint %uint",
        body: "%call = OpFunctionCall %void %callee %one %zero  OpCopyMemory %p %q Volatile|Aligned 4 Nontemporal
            OpSelectionMerge %end None  OpSwitch %big %end 0x300000004 %case  %case = OpLabel  OpBranch %end
            %end = OpLabel  %phi = OpPhi %uint %one %entry %zero %case",
        functions: "%callee = OpFunction %void None %binary  %a = OpFunctionParameter %uint
            %b = OpFunctionParameter %uint  %start = OpLabel  OpReturn  OpFunctionEnd",
        ..Default::default()
    }
    .graph();
    let seen = graph.nodes().filter_map(|node| match node.view() {
        View::EntryPoint { entry_point, name: b"main", interface, .. } => {
            Some(names([*entry_point].into_iter().chain(interface.map(|def| *def))))
        }
        View::FunctionCall { function, arguments, .. } => {
            Some(names(function.parameters().chain(arguments.map(|def| *def))))
        }
        View::Variable { initializer: Some(value), storage_class, .. } => {
            Some(format!("{storage_class} {}", names([*value])))
        }
        View::CopyMemory { target_access: Some(target), source_access: Some(source), .. } => {
            assert_eq!(source.value, MemoryAccess::Nontemporal);
            Some(format!("{} {:?}", target.value, target.parameters.words()))
        }
        View::Switch { selector, mut targets, .. } => {
            let (value, label) = targets.next()?;
            Some(format!("{:x} {value:x} {}", selector.constant_bits()?, names([*label])))
        }
        View::Phi { incoming, .. } => Some(names(incoming.flat_map(|(value, block)| [*value, *block]))),
        _ => None,
    });
    let expected = [
        "main p q",
        "Private one",
        "a b one zero",
        "Volatile|Aligned [4]",
        "100000002 300000004 case",
        "one entry zero case",
    ];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_eq!(names(named(&graph, "entry").successors()), "end case");
    assert_eq!(names(named(&graph, "end").predecessors()), "entry case");
    assert_eq!(names(named(&graph, "one").users()), "q call phi");
    assert_eq!(names(named(&graph, "phi").ancestors()), "phi end main");
}

#[test]
fn resolves_groups_members_and_cycles() {
    let graph = load(
        r#"OpName %node "node"  OpMemberName %node 1 "next"  OpDecorate %group Offset 8  %group = OpDecorationGroup
        OpGroupMemberDecorate %group %node 1  OpDecorate %node Block  OpTypeForwardPointer %link PhysicalStorageBuffer
        %int = OpTypeInt 32 0  %node = OpTypeStruct %int %link  %link = OpTypePointer PhysicalStorageBuffer %node"#,
    )
    .unwrap();
    let node = named(&graph, "node");
    assert_eq!(node.input(3).input(3), node);
    assert_eq!(node.member_name(1), Some(&b"next"[..]));
    assert_eq!(node.member_decoration(1, Decoration::Offset).map(|offset| offset.value()), Some(8));
    assert!(node.decoration(Decoration::Block).is_some() && node.decoration(Decoration::Offset).is_none());
}

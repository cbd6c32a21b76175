use crate::{Shader, key, named, names, valid_text};
use spirvkit_core::Section;
use spirvkit_graph::{Copier, Graph};

fn library() -> Graph {
    Shader {
        requirements: "OpCapability Int64  %glsl = OpExtInstImport \"GLSL.std.450\"",
        annotations: "OpDecorate %g RelaxedPrecision  %g = OpDecorationGroup  OpGroupDecorate %g %other %least",
        globals: "%long = OpTypeInt 64 0  %wide = OpConstant %long 7  %other = OpConstant %uint 9",
        functions: "%outer = OpFunction %void None %fn  %a = OpLabel  %call = OpFunctionCall %void %inner
            %least = OpExtInst %uint %glsl UMin %one %zero  OpReturn  OpFunctionEnd
            %inner = OpFunction %void None %fn  %b = OpLabel  %not = OpNot %long %wide  OpReturn  OpFunctionEnd",
        ..Default::default()
    }
    .graph()
}

#[test]
fn a_function_brings_what_it_needs_once() {
    let (library, mut shader) = (library(), Shader::default().graph());
    let mut copier = Copier::new(&library);
    copier.copy(&mut shader, [key(&library, "outer")]).unwrap();
    copier.copy(&mut shader, [key(&library, "inner")]).unwrap();
    assert!(valid_text(&shader).contains("OpGroupDecorate %g %least %void"));
    assert_eq!(names(shader.section(Section::Globals)), "void fn bool uint true false zero one long wide");
    assert_eq!(names(shader.functions()), "main outer inner");
    assert_eq!(shader.def(copier.copy_of(named(&library, "one").id()).unwrap()), named(&shader, "one"));
}

#[test]
fn a_bound_function_is_not_copied() {
    let functions = "%own = OpFunction %void None %fn  %start = OpLabel  OpReturn  OpFunctionEnd";
    let (library, mut shader) = (library(), Shader { functions, ..Default::default() }.graph());
    let mut copier = Copier::new(&library);
    copier.bind(named(&library, "inner").id(), named(&shader, "own").id());
    copier.copy(&mut shader, [key(&library, "outer")]).unwrap();
    assert!(valid_text(&shader).contains("%call = OpFunctionCall %void %own"));
    assert_eq!(names(shader.functions()), "main own outer");
}

#[test]
fn a_copy_of_everything_is_the_same_module() {
    let mut library = library();
    let mut copy = Graph::empty(library.header().version);
    Copier::new(&library).copy_all(&mut copy);
    copy.compact_ids();
    library.compact_ids();
    assert_eq!(copy.to_words(), library.to_words());
}

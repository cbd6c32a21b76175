use crate::Folder;

const SHADER: &str = r#"OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main"
OpDecorate %step LinkageAttributes "step" Import
%void = OpTypeVoid
%action = OpTypeFunction %void
%step = OpFunction %void None %action
OpFunctionEnd
%main = OpFunction %void None %action
%start = OpLabel
%done = OpFunctionCall %void %step
OpReturn
OpFunctionEnd
"#;

const LIBRARY: &str = r#"OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %work LinkageAttributes "step" Export
%void = OpTypeVoid
%action = OpTypeFunction %void
%work = OpFunction %void None %action
%start = OpLabel
OpReturn
OpFunctionEnd
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("shader.spvasm", SHADER).write("library.spvasm", LIBRARY);
    folder
}

#[test]
fn links_assembly_and_binaries_for_vulkan() {
    let folder = folder();
    folder.run("link --target-env vulkan1.2 --create-library library.spvasm -o library.spv").ends(0, &[]);
    let run = folder.pipe("link --target-env=vulkan1.2 --verify-ids - library.spv", SHADER);
    assert_eq!(run.ends(0, &[]).stderr, "");
    folder.run("validate --target-env vulkan1.2 out.spv").ends(0, &[]);
    assert_eq!(folder.read("out.spv")[8..12], [0; 4]);
    folder.run("link library.spv").ends(0, &["warning", "--create-library"]);
}

#[test]
fn shows_both_sides_of_each_conflict() {
    let folder = folder();
    folder.write("other.spvasm", LIBRARY.replace("GLSL450", "Simple"));
    let sides = ["link.model", "other.spvasm:3:23", "library.spvasm:3:23", "link.duplicate", "library.spvasm:4:36"];
    folder.run("link library.spvasm other.spvasm").ends(1, &sides);
    folder.run("link library.spvasm other.spvasm --max-diagnostics 1").ends(1, &["1 more not shown"]);
    folder.run("link shader.spvasm").ends(1, &["link.unresolved", "shader.spvasm:5:36"]);
    assert!(!folder.path("out.spv").exists());
    folder.run("link shader.spvasm --allow-partial-linkage").ends(0, &[]);
}

#[test]
fn writes_an_invalid_result_only_on_request() {
    let folder = folder();
    folder.write("discards.spvasm", LIBRARY.replace("OpReturn", "OpKill"));
    for target in ["spv1.6", "vulkan1.3"] {
        let run = folder.run(&format!("link --target-env {target} shader.spvasm discards.spvasm"));
        run.ends(1, &["OpKill", "was not written"]);
        assert!(!folder.path("out.spv").exists());
    }
    folder.run("link --skip-validation shader.spvasm discards.spvasm").ends(0, &[]);
    folder.write("broken.spvasm", LIBRARY.replace("OpReturn", "OpBranch %start"));
    folder.run("link shader.spvasm broken.spvasm -o new.spv").ends(1, &["broken.spvasm:9:", "was not written"]);
    assert!(!folder.path("new.spv").exists());
}

#[test]
fn refuses_a_wrong_call() {
    let folder = folder();
    for flag in ["--fnvar-targets a.csv", "--fnvar-architectures a.csv", "--fnvar-capabilities"] {
        folder.run(&format!("link {flag} library.spvasm")).ends(2, &[flag.split(' ').next().unwrap(), "not supported"]);
    }
    folder.run("link").ends(2, &["FILE"]);
    folder.run("link library.spvasm missing.spv").ends(2, &["missing.spv"]);
}

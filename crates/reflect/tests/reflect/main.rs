//! Tests of `spirvkit-reflect` through its public interface.

mod cases;
mod constants;
mod interfaces;
mod limits;
mod pipeline;
mod resources;
mod robustness;
mod rust;
mod usage;
mod workgroup;

use spirvkit_core::Module;
use spirvkit_text::{AssembleOptions, assemble};

/// Types and constants that most tests need. `%ubo`, `%ssbo` and `%texture` are pointers for a descriptor each.
const PRELUDE: &str = "
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %double = OpTypeFloat 64
    %vec2 = OpTypeVector %float 2
    %vec3 = OpTypeVector %float 3
    %vec4 = OpTypeVector %float 4
    %true = OpConstantTrue %bool
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %two = OpConstant %uint 2
    %three = OpConstant %uint 3
    %block = OpTypeStruct %uint
    %ubo = OpTypePointer Uniform %block
    %ssbo = OpTypePointer StorageBuffer %block
    %stored = OpTypePointer StorageBuffer %uint
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %texture = OpTypePointer UniformConstant %image
";

fn assembled(text: &str) -> Module<'static> {
    Module::from_words(assemble(text, &AssembleOptions::default()).unwrap()).unwrap()
}

/// The prelude and `text`, in which each variable is named as it is spelled. Reflection does not mind the order of
/// sections, so tests keep decorations beside their targets.
fn module(text: &str) -> Module<'static> {
    let variables = text.lines().filter_map(|line| line.trim().strip_prefix('%')?.split_once(" = Op"));
    let named = variables.filter(|(_, rest)| rest.starts_with("Variable") || rest.starts_with("UntypedVariable"));
    let names: String = named.map(|(name, _)| format!("OpName %{name} \"{name}\"\n")).collect();
    assembled(&format!("{names}{PRELUDE}{text}"))
}

/// A function without parameters.
fn function(name: &str, body: &str) -> String {
    format!("\n%{name} = OpFunction %void None %fn\n%{name}_start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n")
}

/// A variable in set 0.
fn bound(name: &str, binding: u32, pointer: &str, storage: &str) -> String {
    format!(
        "OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}\n\
         %{name} = OpVariable %{pointer} {storage}\n"
    )
}

/// A variable with its pointer type and its decorations, which are separated by commas.
fn variable(name: &str, storage: &str, ty: &str, decorations: &str) -> String {
    let listed = decorations.split(',').filter(|decoration| !decoration.is_empty());
    let decorations: String = listed.map(|decoration| format!("OpDecorate %{name} {decoration}\n")).collect();
    format!("{decorations}%{name}_p = OpTypePointer {storage} %{ty}\n%{name} = OpVariable %{name}_p {storage}\n")
}

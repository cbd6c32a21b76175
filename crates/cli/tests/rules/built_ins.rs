//! Declares each vendor's built-in correctly, and then in a wrong stage, storage class and type.

use libtest_mimic::{Failed, Trial};
use spirvkit::grammar::{BuiltIn, Capability, Entry};
use spirvkit::validate::{Options, Validate};
use spirvkit::{Module, Target};

pub(crate) const RULE: &str = "builtin.vendor";

/// A built-in, a stage and storage class that have it, its type, and the VUIDs for its stage, storage class and type.
type Row = (&'static str, &'static str, &'static str, &'static str, [u32; 3]);

const ROWS: &[Row] = &[
    ("BaryCoordNoPerspAMD", "Fragment", "Input", "vec2", [4157, 4158, 4159]),
    ("BaryCoordNoPerspCentroidAMD", "Fragment", "Input", "vec2", [4163, 4164, 4165]),
    ("BaryCoordNoPerspCentroidAMD", "Fragment", "Input", "vec3", [4163, 4164, 4165]),
    ("BaryCoordNoPerspSampleAMD", "Fragment", "Input", "vec2", [4166, 4167, 4168]),
    ("BaryCoordPullModelAMD", "Fragment", "Input", "vec3", [4169, 4170, 4171]),
    ("BaryCoordSmoothAMD", "Fragment", "Input", "vec2", [4172, 4173, 4174]),
    ("BaryCoordSmoothCentroidAMD", "Fragment", "Input", "vec2", [4175, 4176, 4177]),
    ("BaryCoordSmoothSampleAMD", "Fragment", "Input", "vec2", [4178, 4179, 4180]),
    ("ShaderIndexAMDX", "GLCompute", "Input", "uint", [0, 9175, 9176]),
    ("ClipDistancePerViewNV", "MeshNV", "Output", "float_arrays", [4192, 4193, 4195]),
    ("CullDistancePerViewNV", "MeshNV", "Output", "float_arrays", [4201, 4202, 4204]),
    ("LayerPerViewNV", "MeshNV", "Output", "uints", [4277, 4278, 4280]),
    ("PositionPerViewNV", "Vertex", "Output", "vec4s", [4322, 4323, 4325]),
    ("ViewportMaskNV", "Vertex", "Output", "uints", [4409, 4410, 4411]),
    ("ViewportMaskPerViewNV", "Vertex", "Output", "uints", [4412, 4413, 4414]),
    ("MeshViewCountNV", "TaskNV", "Input", "uint", [4287, 4288, 4289]),
    ("MeshViewIndicesNV", "MeshNV", "Input", "uints", [4290, 4291, 4292]),
    ("PrimitiveCountNV", "MeshNV", "Output", "uint", [4327, 4328, 4329]),
    ("PrimitiveIndicesNV", "MeshNV", "Output", "uints", [4338, 4339, 4340]),
    ("TaskCountNV", "TaskNV", "Output", "uint", [4384, 4385, 4386]),
    ("CurrentRayTimeNV", "MissKHR", "Input", "float", [4942, 4943, 4944]),
    ("HitIsSphereNV", "AnyHitKHR", "Input", "bool", [10513, 10514, 10515]),
    ("HitIsLSSNV", "ClosestHitKHR", "Input", "bool", [10516, 10517, 10518]),
    ("HitSpherePositionNV", "AnyHitKHR", "Input", "vec3", [10519, 10520, 10521]),
    ("HitSphereRadiusNV", "AnyHitKHR", "Input", "float", [10522, 10523, 10524]),
    ("HitLSSPositionsNV", "AnyHitKHR", "Input", "vec3s", [10525, 10526, 10527]),
    ("HitLSSRadiiNV", "AnyHitKHR", "Input", "floats", [10528, 10529, 10530]),
    ("ClusterIDNV", "ClosestHitKHR", "Input", "uint", [10531, 10532, 10533]),
    ("CoreCountARM", "Vertex", "Input", "uint", [0, 7595, 7596]),
    ("CoreMaxIDARM", "Vertex", "Input", "uint", [0, 7597, 7598]),
    ("CoreIDARM", "Vertex", "Input", "uint", [0, 7599, 7600]),
    ("WarpMaxIDARM", "Vertex", "Input", "uint", [0, 7601, 7602]),
    ("WarpIDARM", "Vertex", "Input", "uint", [0, 7603, 7604]),
    ("SMCountNV", "Vertex", "Input", "uint", [0, 4363, 4364]),
    ("SMIDNV", "Vertex", "Input", "uint", [0, 4365, 4366]),
    ("WarpsPerSMNV", "Vertex", "Input", "uint", [0, 4418, 4419]),
    ("WarpIDNV", "Vertex", "Input", "uint", [0, 4420, 4421]),
];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    ROWS.iter().map(|row| Trial::test(format!("built_ins::{}::{}", row.0, row.3), || check(row)))
}

fn check(&(name, stage, storage, ty, [stage_vuid, storage_vuid, type_vuid]): &Row) -> Result<(), Failed> {
    assert_eq!(cited(&module(name, stage, storage, ty))?, [0u32; 0]);
    if stage_vuid != 0 {
        let other = if stage == "Fragment" { "Vertex" } else { "Fragment" };
        assert!(cited(&module(name, other, storage, ty))?.contains(&stage_vuid));
    }
    let opposite = if storage == "Input" { "Output" } else { "Input" };
    assert!(cited(&module(name, stage, opposite, ty))?.contains(&storage_vuid));
    assert_eq!(cited(&module(name, stage, storage, "vec4"))?, [type_vuid]);
    Ok(())
}

/// The VUID numbers of the module's diagnostics, with zero for one that has none.
fn cited(text: &str) -> Result<Vec<u32>, Failed> {
    let words = spirvkit::text::assemble(text, &Default::default())?;
    let found = Module::from_words(words)?.validate(Options::from(Target::VULKAN_1_3)).unwrap_or_else(|errors| errors);
    let number = |vuid: &str| vuid.rsplit('-').next().unwrap().parse().unwrap();
    Ok(found.iter().map(|diagnostic| diagnostic.vuid.as_deref().map_or(0, number)).collect())
}

fn module(name: &str, stage: &str, storage: &str, ty: &str) -> String {
    let built_in = BuiltIn::from_name(name).and_then(BuiltIn::entry).unwrap();
    let for_stage = match stage {
        "MeshNV" | "TaskNV" => Capability::MeshShadingNV,
        "AnyHitKHR" | "ClosestHitKHR" | "MissKHR" => Capability::RayTracingKHR,
        _ => Capability::Shader,
    };
    let for_views = if name.contains("PerView") { Capability::MeshShadingNV } else { Capability::Shader };
    let capabilities = [for_stage, for_views].into_iter().chain(built_in.capabilities().first().copied());
    let entries: Vec<&Entry> = capabilities.filter_map(Capability::entry).collect();
    let mut text: String = entries.iter().map(|entry| format!("OpCapability {}\n", entry.name())).collect();
    for extension in entries.iter().chain([&built_in]).filter_map(|entry| entry.extensions().first()) {
        text += &format!("OpExtension \"{extension}\"\n");
    }
    let modes: &[&str] = match stage {
        "Fragment" => &["OriginUpperLeft"],
        "MeshNV" => &["LocalSize 1 1 1", "OutputVertices 2", "OutputPrimitivesEXT 2", "OutputPoints"],
        "TaskNV" | "GLCompute" => &["LocalSize 1 1 1"],
        _ => &[],
    };
    text += &format!("OpMemoryModel Logical GLSL450\nOpEntryPoint {stage} %main \"main\" %variable\n");
    text.extend(modes.iter().map(|mode| format!("OpExecutionMode %main {mode}\n")));
    if name.contains("PerView") {
        text += "OpDecorate %variable PerViewNV\n";
    }
    text + &format!(
        "OpDecorate %variable BuiltIn {name}
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %vec3 = OpTypeVector %float 3
        %vec4 = OpTypeVector %float 4
        %two = OpConstant %uint 2
        %uints = OpTypeArray %uint %two
        %floats = OpTypeArray %float %two
        %float_arrays = OpTypeArray %floats %two
        %vec3s = OpTypeArray %vec3 %two
        %vec4s = OpTypeArray %vec4 %two
        %pointer = OpTypePointer {storage} %{ty}
        %variable = OpVariable %pointer {storage}
        %main = OpFunction %void None %action
        %start = OpLabel
        %value = OpLoad %{ty} %variable
        OpReturn
        OpFunctionEnd"
    )
}

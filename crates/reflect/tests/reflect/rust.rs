//! The generated Rust and C compile, and so their assertions on offsets and sizes hold.

use crate::{assembled, cases, module, variable};
use spirvkit_core::{Module, Target};
use spirvkit_reflect::{HostLanguage, HostOptions, Reflect, host_code};
use spirvkit_validate::{Options, Validate};
use std::path::{Path, PathBuf};
use std::process::Command;

fn source(modules: &[(String, Module)], configure: impl FnOnce(&mut HostOptions)) -> String {
    let reflections = Vec::from_iter(modules.iter().map(|(_, module)| module.reflect().unwrap()));
    let mut options = HostOptions::default();
    configure(&mut options);
    host_code(&Vec::from_iter(modules.iter().map(|(name, _)| name.as_str()).zip(&reflections)), &options).unwrap()
}

/// Checks the source for the named modules, with warnings as errors. C needs a compiler that takes GCC's flags, as the
/// linker's driver does on Unix.
fn compile(name: &str, modules: &[(String, Module)]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let check = |command: &mut Command, extension: &str, text: String| {
        let path = folder.join(name).with_extension(extension);
        std::fs::write(&path, text).unwrap();
        let output = command.arg(path).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "--out-dir"]).arg(folder);
    check(&mut rustc, "rs", source(modules, |_| {}));
    std::fs::write(folder.join(name).with_extension("h"), source(modules, |it| it.language = HostLanguage::C)).unwrap();
    for (compiler, extension, standard) in [("cc", "c", "-std=c11"), ("c++", "cpp", "-std=c++11")] {
        if cfg!(unix) && (compiler == "cc" || Command::new(compiler).arg("--version").output().is_ok()) {
            let flags = [standard, "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"];
            check(Command::new(compiler).args(flags), extension, format!("#include \"{name}.h\"\n"));
        }
    }
}

fn rust(module: &Module) -> String {
    module.reflect().unwrap().to_rust().unwrap()
}

/// A storage buffer of a struct with these members, each a type and its decorations.
fn buffer(name: &str, members: &[(&str, &str)]) -> String {
    let decorations = members.iter().enumerate().flat_map(|(index, (_, decorations))| {
        decorations.split(',').map(move |decoration| format!("OpMemberDecorate %{name} {index} {decoration}\n"))
    });
    let types: String = members.iter().map(|(ty, _)| format!(" %{ty}")).collect();
    let variable = variable(&format!("{name}_v"), "StorageBuffer", name, "");
    format!("{}%{name} = OpTypeStruct{types}\n{variable}", decorations.collect::<String>())
}

const AWKWARD: &[&str] = &[
    "",
    "",
    "_",
    "type",
    "type",
    "type_2",
    "Self",
    "self",
    "gen",
    "9 lives",
    "a b",
    "a_b",
    "aB",
    "a__b",
    "_pad4",
    "größe",
    "猫",
    "*/ }\n//",
    "\\\"",
    "\u{202e}",
    "Padded",
    "Unaligned",
    "core",
    "u8",
    "Copy",
    "Debug",
    "T",
    "member1",
    "r#fn",
    "type.ConstantBuffer.Foo<3>",
    "x2",
    "x",
    "x",
    "X",
    "Struct30",
    "Default",
    "default",
    "int",
    "uint8_t",
    "class",
    "near",
    "NULL",
];

#[test]
fn awkward_names_and_layouts_compile() {
    let offsets: Vec<String> = (0..AWKWARD.len()).map(|index| format!("Offset {}", 8 * index)).collect();
    let mut names = buffer("all", &Vec::from_iter(offsets.iter().map(|offset| ("float", offset.as_str()))));
    for (index, name) in AWKWARD.iter().enumerate() {
        names += &format!("OpMemberName %all {index} \"{name}\"\nOpName %s{index} \"{name}\"\n");
        names += &buffer(&format!("s{index}"), &[("float", "Offset 0")]);
    }
    let layouts = [
        "%half = OpTypeFloat 16\n%mat2x3 = OpTypeMatrix %vec3 2\n",
        &buffer("odd", &[("double", "Offset 0"), ("half", "Offset 8")]),
        "OpDecorate %odds ArrayStride 13\nOpDecorate %spaced ArrayStride 16\nOpDecorate %rest ArrayStride 48
         %odds = OpTypeArray %odd %three\n%spaced = OpTypeArray %float %two\n%rest = OpTypeRuntimeArray %spaced\n",
        &buffer(
            "mixed",
            &[
                ("mat2x3", "Offset 100,MatrixStride 16,ColMajor"),
                ("mat2x3", "Offset 132,MatrixStride 10,RowMajor"),
                ("odd", "Offset 0"),
                ("half", "Offset 10"),
                ("double", "Offset 12"),
                ("odds", "Offset 20"),
                ("rest", "Offset 176"),
            ],
        ),
        &buffer("inner", &[("vec2", "Offset 0"), ("spaced", "Offset 16")]),
        &buffer("hlsl", &[("inner", "Offset 0"), ("float", "Offset 36")]),
    ];
    let mut modules = vec![("core".to_owned(), module(&names)), ("self".to_owned(), module(&layouts.concat()))];
    let (names, layouts) = (rust(&modules[0].1), rust(&modules[1].1));
    assert!(names.contains("pub type_: f32") && names.contains("pub struct TypeConstantBufferFoo3 {"), "{names}");
    assert!(layouts.contains("member0: [[f32; 4]; 2]") && layouts.contains("[Padded<[Padded<f32, 12>; 2], 16>; 0]"));
    assert!(
        layouts.contains("member0_member1: [Padded<f32, 12>; 1],\n    pub member0_member1_last: f32,"),
        "{layouts}"
    );

    modules.extend(cases::all().iter().map(|(_, text)| (String::new(), assembled(text))));
    modules.extend(modules.clone());
    compile("awkward", &modules);
}

/// The source for two stages. `BLESS=1` writes it again.
#[allow(dead_code, unreachable_pub, reason = "the test uses only a part of it")]
mod stages {
    include!("stages.rs.in");
}

#[test]
fn stages_share_their_blocks_and_derive_bytemuck() {
    let stage = |block: &str, own: &str| {
        let text = [
            "OpDecorate %spaced ArrayStride 16\n%forty = OpConstant %uint 40\n%spaced = OpTypeArray %float %forty\n",
            &format!("OpName %camera \"{block}\"\nOpMemberName %camera 0 \"eye\"\nOpName %own \"Own\"\n"),
            "OpDecorate %camera_v DescriptorSet 1\nOpDecorate %camera_v Binding 2\n",
            "OpName %count \"lightCount\"\nOpDecorate %count SpecId 7\n%count = OpSpecConstant %uint 1\n",
            &buffer("camera", &[("vec3", "Offset 0"), ("spaced", "Offset 16")]),
            &buffer("own", &[(own, "Offset 0")]),
        ];
        module(&text.concat())
    };
    let modules = [("vert".to_owned(), stage("Camera", "float")), ("frag".to_owned(), stage("View", "uint"))];
    let text = source(&modules, |options| options.bytemuck = true);
    if std::env::var_os("BLESS").is_some() {
        std::fs::write("tests/reflect/stages.rs.in", &text).unwrap();
    }
    assert_eq!(text, include_str!("stages.rs.in"));

    let mut camera: stages::frag::View = stages::vert::Camera::default();
    camera.member1[1].value = 1.0;
    assert_eq!(bytemuck::cast_slice::<u8, u32>(bytemuck::bytes_of(&camera))[8], 1f32.to_bits());
    assert_eq!(
        [stages::frag::CAMERA_V_SET, stages::vert::CAMERA_V_BINDING, stages::vert::LIGHT_COUNT_SPEC_ID],
        [1, 2, 7]
    );
    let header = source(&modules, |options| (options.language, options.prefix) = (HostLanguage::C, "sky".to_owned()));
    assert_eq!(header.matches("typedef struct Sky").count(), 3, "{header}");
    assert!(header.contains("#define SKY_LIGHT_COUNT_SPEC_ID 7u") && header.contains("} SkyFragOwn;"), "{header}");
}

#[test]
fn layouts_that_rust_cannot_express_are_refused() {
    for members in [&[("vec2", "Offset 0"), ("float", "Offset 4")][..], &[("float", "Flat")], &[("bool", "Offset 0")]] {
        let errors = module(&buffer("s", members)).reflect().unwrap().to_rust().unwrap_err();
        assert_eq!(errors[0].rule.name, "reflect.rust-layout");
    }
}

/// With every block layout that Vulkan has.
fn is_valid_for_vulkan(module: &Module) -> bool {
    let mut options = Options::from(Target::VULKAN_1_4);
    options.scalar_block_layout = true;
    module.validate(options).is_ok()
}

#[test]
#[ignore = "needs SPIRVKIT_MODULES, a folder of .spv files"]
fn a_folder_of_modules_compiles() {
    let mut pending = vec![PathBuf::from(std::env::var_os("SPIRVKIT_MODULES").expect("SPIRVKIT_MODULES is not set"))];
    let (mut sources, mut invalid) = (Vec::new(), 0);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "spv") {
            let bytes = std::fs::read(&path).unwrap();
            match Module::parse(&bytes).and_then(|module| module.reflect()?.to_rust()) {
                Ok(_) => {
                    let words = Module::parse(&bytes).unwrap().words().to_vec();
                    sources.push((
                        path.file_stem().unwrap().to_string_lossy().into_owned(),
                        Module::from_words(words).unwrap(),
                    ));
                }
                Err(errors) => {
                    let is_valid = Module::parse(&bytes).is_ok_and(|module| is_valid_for_vulkan(&module));
                    assert!(!is_valid, "{}: {errors}", path.display());
                    invalid += 1;
                }
            }
        }
    }
    assert!(!sources.is_empty(), "no module gave any Rust");
    compile("folder", &sources);
    println!("{} modules compile, and {invalid} invalid ones are refused", sources.len());
}

//! The generated Rust compiles, and so its assertions on offsets and sizes hold.

use crate::{assembled, cases, module, variable};
use spirvkit_core::{Module, Target};
use spirvkit_reflect::{Reflect, rust_modules};
use spirvkit_validate::{Options, Validate};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Checks the named `sources` in one run of `rustc`, with warnings as errors.
fn compile(crate_name: &str, sources: &[(String, String)]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let path = folder.join(crate_name).with_extension("rs");
    std::fs::write(&path, rust_modules(sources.iter().map(|(name, text)| (name.as_str(), text.as_str())))).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "--out-dir"]);
    let output = rustc.arg(folder).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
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
    let (names, layouts) = (rust(&module(&names)), rust(&module(&layouts.concat())));
    assert!(names.contains("pub type_: f32") && names.contains("pub struct TypeConstantBufferFoo3 {"), "{names}");
    assert!(layouts.contains("member0: [[f32; 4]; 2]") && layouts.contains("[Padded<[Padded<f32, 12>; 2], 16>; 0]"));
    assert!(
        layouts.contains("member0_member1: [Padded<f32, 12>; 1],\n    pub member0_member1_last: f32,"),
        "{layouts}"
    );

    let mut sources = vec![("core".to_owned(), names), ("self".to_owned(), layouts)];
    sources.extend(cases::all().iter().map(|(_, text)| (String::new(), rust(&assembled(text)))));
    compile("awkward", &sources);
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
                Ok(text) => sources.push((path.file_stem().unwrap().to_string_lossy().into_owned(), text)),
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

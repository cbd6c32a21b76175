//! Validates each module in `shaders`, and writes the structs of its blocks to `$OUT_DIR/NAME.rs`.

use spirvkit::prelude::*;
use spirvkit::report::Source;
use std::{env, fs, path::Path};

const TARGET: Target = Target::VULKAN_1_3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out = env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?;
    for file in fs::read_dir("shaders")? {
        let file = file?;
        let path = file.path();
        if path.extension().is_none_or(|extension| extension != "spv") {
            continue;
        }
        let bytes = fs::read(&path)?;
        let source = Source::load(&path.to_string_lossy(), &bytes, TARGET)?;
        let explain = |diagnostics| source.report(&diagnostics);

        for warning in source.module().validate(TARGET).map_err(explain)?.iter() {
            println!("cargo::warning={}: {warning}", source.name());
        }
        let structs = source.module().reflect().and_then(|reflection| reflection.to_rust()).map_err(explain)?;
        fs::write(Path::new(&out).join(file.file_name()).with_extension("rs"), structs)?;
    }
    Ok(())
}

//! Writes random programs to a folder, as `SEED.spv`, to try other tools on them.
//!
//! ```text
//! cargo run -p spirvkit-properties --example programs -- FOLDER FIRST_SEED COUNT [STATEMENTS] [lines|shader]
//! ```

use spirvkit_properties::programs::{DebugInfo, Options, generate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, first, count, rest @ ..] = &arguments[..] else {
        return Err("usage: programs FOLDER FIRST_SEED COUNT [STATEMENTS] [lines|shader]".into());
    };
    let mut options = Options::default();
    for argument in rest {
        match argument.as_str() {
            "lines" => options.debug_info = DebugInfo::Lines,
            "shader" => options.debug_info = DebugInfo::Shader,
            statements => options.statements = statements.parse()?,
        }
    }
    std::fs::create_dir_all(folder)?;
    for seed in (first.parse()?..).take(count.parse()?) {
        std::fs::write(format!("{folder}/{seed}.spv"), bytemuck::cast_slice(&generate(seed, &options)))?;
    }
    Ok(())
}

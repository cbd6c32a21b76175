//! Unit tests for a compute shader, with no GPU and no driver: `cargo test --features exec --example test_shader`.
//!
//! The shader is `examples/saxpy.comp`, which adds `A * x[i]` to each `y[i]`.

use spirvkit::Module;
use spirvkit::exec::{Bindings, Error, Execute, Options};

const SHADER: &[u8] = include_bytes!("../shaders/saxpy.comp.spv");

/// Runs the shader over the caller's slices, looking for undefined behaviour.
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) -> Result<(), Error> {
    let mut options = Options::default();
    options.constants = options.constants.with(0, a);
    let program = Module::parse(SHADER).map_err(Error::Module)?.prepare(&options)?;
    let groups = (y.len() as u32).div_ceil(program.workgroup_size()[0]);
    program.dispatch([groups, 1, 1], &mut Bindings::new().read((0, 0), x).write((0, 1), y))
}

fn main() -> Result<(), Error> {
    let mut y = [10.0; 3];
    saxpy(0.5, &[2.0, 4.0, 6.0], &mut y)?;
    println!("{y:?}");
    Ok(())
}

#[test]
fn the_last_workgroup_may_be_partial() -> Result<(), Error> {
    let (x, mut y): (Vec<f32>, _) = ((0..100u8).map(f32::from).collect(), [1.0; 100]);
    saxpy(3.0, &x, &mut y)?;
    assert_eq!((y[0], y[99]), (1.0, 298.0));
    Ok(())
}

#[test]
fn a_short_input_is_caught() {
    let error = saxpy(3.0, &[1.0; 4], &mut [0.0; 5]).unwrap_err();
    assert!(error.to_string().contains(r#"invocation (4, 0, 0) reads element 4 of "x""#), "{error}");
}

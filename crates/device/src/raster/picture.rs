//! Draws one triangle over a whole picture, for a fragment shader whose resources are the executor's own bindings.

use super::plan::Plan;
use super::schedule::{Failure, Pass};
use super::surface::Planes;
use crate::limits::MAX_EXTENT;
use crate::state::DrawState;
use crate::{Draw, DrawCall, Outcome, Pipeline, ShaderModule, Targets};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_exec::{Bindings, Error, Finding, Findings, Observer, Options, Program, Slot};
use std::sync::LazyLock;

/// The vertex shader of every picture.
static COVER: LazyLock<Pipeline> = LazyLock::new(|| {
    let module = ShaderModule::parse(include_bytes!("../../shaders/cover.vert.spv")).expect("the module is valid");
    let mut options = Options::default();
    options.checked = false;
    Pipeline::graphics((&module, &options), None).expect("the module is a vertex shader")
});

/// Rasterises a triangle that covers a picture of this `size`, and shades it with a fragment `program`.
///
/// Inputs and outputs are bound as for [`Program::draw_with`], and faults are reported in the same way. Unless it is
/// bound, input 0 is interpolated from (0, 0) at the top left to (1, 1) at the bottom right.
///
/// ```
/// use spirvkit_core::Module;
/// use spirvkit_exec::{Bindings, Execute, Options, Slot};
///
/// let bytes = std::fs::read("shaders/gradient.frag.spv")?;
/// let program = Module::parse(&bytes)?.prepare(&Options::default())?;
/// let mut colours = [[0.0f32; 4]; 4 * 2];
/// spirvkit_device::draw_picture(&program, [4, 2], &mut Bindings::new().write(Slot::Output(0), &mut colours), &())?;
/// assert_eq!(colours[7], [0.875, 0.75, 0.0, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If it is no fragment shader, `bindings` do not suit it, the picture is past a limit, or the shader has a fault.
pub fn draw_picture(
    program: &Program,
    size: [u32; 2],
    bindings: &mut Bindings<'_>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    admit(program, size, bindings).map_err(Error::Request)?;
    let state = DrawState::covering(size);
    let targets = Targets::new(size);
    let calls = &[DrawCall::of(3)];
    let draw = Draw::new(&COVER, &state, &targets);
    let plan = Plan::new(&draw, Some(program), calls).map_err(|error| Error::Request(error.to_string()))?;
    let pass = Pass { plan: &plan, calls, indices: None, buffers: Vec::new(), observer };
    let mut planes = Planes::new(&plan, &mut std::iter::empty());
    let mut findings = <[Findings; 2]>::default();
    let ended = pass.run(&mut Bindings::new(), Some(bindings), &mut planes, &mut Outcome::default(), &mut findings);
    let [_, mut findings] = findings;
    match ended {
        Ok(()) => {}
        Err(Failure::Fragment(Error::Fault(limits))) => findings.extend(limits.list.into_iter().map(Finding::from)),
        Err(Failure::Vertex(error) | Failure::Fragment(error)) => return Err(error),
    }
    findings.conclude(observer)
}

/// Says why the picture cannot be drawn, if so.
fn admit(program: &Program, [width, height]: [u32; 2], bindings: &Bindings<'_>) -> Result<(), String> {
    let pixels = u64::from(width) * u64::from(height);
    let limit = program.options().limits.invocations;
    if program.stage() != ExecutionModel::Fragment {
        return Err(format!("a picture needs a `Fragment` shader, not a `{}` one", program.stage()));
    } else if width.max(height) > MAX_EXTENT {
        return Err(format!("a picture has at most {MAX_EXTENT} pixels each way, not {width}x{height}"));
    } else if pixels > limit {
        return Err(format!("the draw has {pixels} invocations, and the limit is {limit}"));
    }
    let unbound = program.unbound(bindings).find(|(slot, _)| *slot != Slot::Input(0));
    unbound.map_or(Ok(()), |(slot, name)| Err(format!("nothing is bound to {slot} ({name})")))
}

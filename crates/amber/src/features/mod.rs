//! The features, properties and extensions that a script may ask for.

mod generated;

use crate::problem::{Problem, Result, quoted, suggestion};
use crate::tokens::Token;
use spirvkit_device::FEATURES;
use spirvkit_profile::Feature;

/// What a script may ask for besides the device's features: three that the driver does not offer, and Amber's names for
/// the operations and the stages of subgroups. Of a dotted name only the last part is listed.
const OTHER_FEATURES: &str = "
    shaderResourceResidency depthClampZeroOne longVector
    basic vote arithmetic ballot shuffle shuffleRelative clustered quad vertex fragment compute";

/// Amber's names for the stages that the device lacks.
const ABSENT_STAGES: &str = "tessellationControl tessellationEvaluation geometry";

/// The modes of floats, each of which is a property for each width. A shader's own execution modes say what it gets.
const FLOAT_CONTROLS: [&str; 5] =
    ["SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"];

/// The extensions that a script may use besides the driver's.
const OTHER_EXTENSIONS: &str = "
    VK_EXT_buffer_device_address VK_EXT_depth_clamp_zero_one VK_EXT_shader_long_vector VK_KHR_depth_clamp_zero_one
    VK_KHR_shader_quad_control";

fn last_part<'t>(name: &Token<'t>) -> &'t str {
    name.text.rsplit('.').next().unwrap_or_default()
}

fn unknown<S: AsRef<str>>(name: &Token<'_>, what: &str, known: impl Iterator<Item = S>) -> Box<Problem> {
    let problem = Problem::syntax(name.span.clone(), format!("{} is no {what}", quoted(name.text)));
    problem.with_help(suggestion(last_part(name), known))
}

pub(crate) fn require_feature(name: &Token<'_>) -> Result<()> {
    let present = || FEATURES.iter().map(|feature| feature.name()).chain(OTHER_FEATURES.split_whitespace());
    let known = || present().chain(Feature::all().map(Feature::name)).chain(ABSENT_STAGES.split_whitespace());
    if present().any(|feature| feature == last_part(name)) {
        Ok(())
    } else if known().any(|feature| feature == last_part(name)) {
        Err(Problem::unsupported(name.span.clone(), format_args!("the feature {}", quoted(name.text))))
    } else {
        Err(unknown(name, "feature", known()))
    }
}

pub(crate) fn require_property(name: &Token<'_>) -> Result<()> {
    let known = || FLOAT_CONTROLS.iter().flat_map(|mode| [16, 32, 64].map(|width| format!("shader{mode}Float{width}")));
    if known().any(|property| property == last_part(name)) { Ok(()) } else { Err(unknown(name, "property", known())) }
}

pub(crate) fn require_extension(name: &Token<'_>) -> Result<()> {
    let mut offered = generated::DRIVER_EXTENSIONS.iter().copied().chain(OTHER_EXTENSIONS.split_whitespace());
    if offered.any(|extension| extension == name.text) {
        return Ok(());
    }
    Err(Problem::unsupported(name.span.clone(), format_args!("the extension {}", quoted(name.text))))
}

//! The lines of a pipeline that set fixed-function state.

use crate::problem::{Problem, Result};
use crate::script::FixedState;
use crate::tokens::{Token, Tokens};
use spirvkit_device::state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColourTarget, DepthBias, DrawState, PolygonMode, Rect, StencilFace,
    StencilOp, Viewport,
};
use spirvkit_exec::CompareOp;

pub(super) const LINES: [&str; 7] =
    ["FRAMEBUFFER_SIZE", "VIEWPORT", "POLYGON_MODE", "DEPTH", "STENCIL", "BLEND", "PATCH_CONTROL_POINTS"];
const DEFAULT_SIZE: [u32; 2] = [250, 250];

/// The operations that need `VK_EXT_blend_operation_advanced`.
const ADVANCED_BLEND_OPS: &str = "
    zero src dst src_over dst_over src_in dst_in src_out dst_out src_atop dst_atop xor multiply screen overlay darken
    lighten color_dodge color_burn hard_light soft_light difference exclusion invert invert_rgb linear_dodge linear_burn
    vivid_light linear_light pin_light hard_mix hsl_hue hsl_saturation hsl_color hsl_luminosity plus plus_clamped
    plus_clamped_alpha plus_darker minus minus_clamped contrast invert_org red green blue";

pub(super) fn compare_op(tokens: &mut Tokens<'_>) -> Result<CompareOp> {
    use CompareOp::*;
    tokens.variant(&[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always], str::to_lowercase)
}

fn blend_op(tokens: &mut Tokens<'_>) -> Result<BlendOp> {
    match tokens.peek() {
        Some(op) if ADVANCED_BLEND_OPS.split_whitespace().any(|advanced| advanced == op.text) => {
            Err(Problem::unsupported(op.span, format_args!("the advanced blend operation `{}`", op.text)))
        }
        // These two are Amber's own spellings.
        _ if tokens.accept("substract") => Ok(BlendOp::Subtract),
        _ if tokens.accept("reverse_substract") => Ok(BlendOp::ReverseSubtract),
        _ => tokens.variant(BlendOp::ALL, str::to_lowercase),
    }
}

/// Takes each of `names` with the number after it.
fn named_floats<const N: usize>(tokens: &mut Tokens<'_>, names: [&str; N]) -> Result<[f32; N]> {
    let mut values = [0.0; N];
    for (value, name) in values.iter_mut().zip(names) {
        tokens.keyword(&[name])?;
        *value = tokens.float(&format!("`{name}`"))?;
    }
    Ok(values)
}

impl FixedState {
    pub(super) fn new() -> Self {
        let mut rest = DrawState::covering(DEFAULT_SIZE);
        rest.stencil_test = Some([StencilFace::default(); 2]);
        let (size, depth_compare) = (DEFAULT_SIZE, CompareOp::Always);
        Self { size, viewport: None, tests_depth: false, depth_compare, tests_stencil: false, blend: None, rest }
    }

    /// The state of a draw to so many colour `targets`, without its attributes and its topology.
    pub(crate) fn draw_state(&self, targets: usize) -> DrawState {
        let mut state = self.rest.clone();
        state.viewport = self.viewport.unwrap_or(DrawState::covering(self.size).viewport);
        state.scissor = Rect::of_size(self.size);
        state.depth_test = self.tests_depth.then_some(self.depth_compare);
        state.stencil_test = state.stencil_test.filter(|_| self.tests_stencil);
        state.colours = vec![ColourTarget { blend: self.blend, ..ColourTarget::default() }; targets];
        state
    }

    /// Takes what follows one of [`LINES`].
    pub(super) fn parse(&mut self, keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<()> {
        match keyword.text {
            "FRAMEBUFFER_SIZE" => self.size = [tokens.count("the width")?, tokens.count("the height")?],
            "VIEWPORT" => self.viewport = Some(viewport(tokens)?),
            "POLYGON_MODE" => self.rest.polygon_mode = tokens.variant(PolygonMode::ALL, str::to_lowercase)?,
            "DEPTH" => self.depth(keyword, tokens)?,
            "STENCIL" => self.stencil(keyword, tokens)?,
            "BLEND" => self.blending(keyword, tokens)?,
            _ => return Err(Problem::unsupported(keyword.span.clone(), "tessellation")),
        }
        Ok(())
    }

    fn depth(&mut self, keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<()> {
        while let Some(word) = tokens.in_block(keyword, &["TEST", "WRITE", "COMPARE_OP", "CLAMP", "BOUNDS", "BIAS"])? {
            match word.text {
                "TEST" => self.tests_depth = tokens.switch()?,
                "WRITE" => self.rest.depth_write = tokens.switch()?,
                "COMPARE_OP" => self.depth_compare = compare_op(tokens)?,
                "CLAMP" => {
                    self.rest.depth_clamp = tokens.switch()?;
                    self.rest.depth_clip = !self.rest.depth_clamp;
                }
                // AmberScript gives the bounds, but has no way to turn their test on.
                "BOUNDS" => _ = named_floats(tokens, ["min", "max"])?,
                _ => {
                    let [constant, clamp, slope] = named_floats(tokens, ["constant", "clamp", "slope"])?;
                    self.rest.depth_bias = Some(DepthBias { constant, clamp, slope });
                }
            }
        }
        Ok(())
    }

    fn stencil(&mut self, keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<()> {
        const WORDS: [&str; 8] =
            ["TEST", "FAIL_OP", "PASS_OP", "DEPTH_FAIL_OP", "COMPARE_OP", "COMPARE_MASK", "WRITE_MASK", "REFERENCE"];
        let (first, last) = tokens.choice(&[("front", (0, 0)), ("back", (1, 1)), ("front_and_back", (0, 1))])?;
        let faces = &mut self.rest.stencil_test.get_or_insert_default()[first..=last];
        while let Some(word) = tokens.in_block(keyword, &WORDS)? {
            match word.text {
                "TEST" => self.tests_stencil = tokens.switch()?,
                "COMPARE_OP" => compare_op(tokens).map(|op| faces.iter_mut().for_each(|face| face.compare = op))?,
                "FAIL_OP" | "PASS_OP" | "DEPTH_FAIL_OP" => {
                    let op = tokens.variant(StencilOp::ALL, str::to_lowercase)?;
                    faces.iter_mut().for_each(|face| match word.text {
                        "FAIL_OP" => face.fail = op,
                        "PASS_OP" => face.pass = op,
                        _ => face.depth_fail = op,
                    });
                }
                _ => {
                    let bits = tokens.integer::<u32>("the stencil's bits")? as u8;
                    faces.iter_mut().for_each(|face| match word.text {
                        "COMPARE_MASK" => face.compare_mask = bits,
                        "WRITE_MASK" => face.write_mask = bits,
                        _ => face.reference = bits,
                    });
                }
            }
        }
        Ok(())
    }

    fn blending(&mut self, keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<()> {
        const WORDS: [&str; 6] =
            ["SRC_COLOR_FACTOR", "DST_COLOR_FACTOR", "COLOR_OP", "SRC_ALPHA_FACTOR", "DST_ALPHA_FACTOR", "ALPHA_OP"];
        let replace = BlendEquation { source: BlendFactor::One, destination: BlendFactor::Zero, op: BlendOp::Add };
        let blend = self.blend.get_or_insert(Blend { colour: replace, alpha: replace });
        while let Some(word) = tokens.in_block(keyword, &WORDS)? {
            let equation = if word.text.contains("ALPHA") { &mut blend.alpha } else { &mut blend.colour };
            match &word.text[..3] {
                "SRC" => equation.source = tokens.variant(BlendFactor::ALL, str::to_lowercase)?,
                "DST" => equation.destination = tokens.variant(BlendFactor::ALL, str::to_lowercase)?,
                _ => equation.op = blend_op(tokens)?,
            }
        }
        Ok(())
    }
}

fn viewport(tokens: &mut Tokens<'_>) -> Result<Viewport> {
    let offset = [tokens.float("x")?, tokens.float("y")?];
    tokens.keyword(&["SIZE"])?;
    let mut viewport =
        Viewport { offset, size: [tokens.float("the width")?, tokens.float("the height")?], depth: [0.0, 1.0] };
    while tokens.peek().is_some() {
        let end = tokens.choice(&[("MIN_DEPTH", 0), ("MAX_DEPTH", 1)])?;
        viewport.depth[end] = tokens.float("the depth")?;
    }
    Ok(viewport)
}

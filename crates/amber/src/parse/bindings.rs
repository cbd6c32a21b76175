//! `SAMPLER`, and a pipeline's `BIND`.

use super::fixed::compare_op;
use super::{Names, Parser};
use crate::problem::{Problem, Result, quoted};
use crate::script::{Attachment, Binding, Bound, Bytes, Pipeline};
use crate::tokens::{Token, Tokens};
use spirvkit_device::limits::MAX_COLOUR_TARGETS;
use spirvkit_exec::{AddressMode, CompareOp, Filter, Sampler};

const ROLES: [&str; 13] = [
    "color",
    "depth_stencil",
    "resolve",
    "push_constant",
    "uniform",
    "storage",
    "uniform_dynamic",
    "storage_dynamic",
    "uniform_texel_buffer",
    "storage_texel_buffer",
    "storage_image",
    "sampled_image",
    "combined_image_sampler",
];

const SAMPLER_WORDS: [&str; 15] = [
    "MAG_FILTER",
    "MIN_FILTER",
    "MIP_FILTER",
    "LOD_BIAS",
    "MAX_ANISOTROPY",
    "ADDRESS_MODE_U",
    "ADDRESS_MODE_V",
    "ADDRESS_MODE_W",
    "BORDER_COLOR",
    "MIN_LOD",
    "MAX_LOD",
    "NORMALIZED_COORDS",
    "UNNORMALIZED_COORDS",
    "COMPARE",
    "COMPARE_OP",
];

pub(crate) const BORDERS: [(&str, [f32; 4]); 6] = [
    ("float_transparent_black", [0.0; 4]),
    ("int_transparent_black", [0.0; 4]),
    ("float_opaque_black", [0.0, 0.0, 0.0, 1.0]),
    ("int_opaque_black", [0.0, 0.0, 0.0, 1.0]),
    ("float_opaque_white", [1.0; 4]),
    ("int_opaque_white", [1.0; 4]),
];

fn address_mode(tokens: &mut Tokens<'_>) -> Result<AddressMode> {
    use AddressMode::*;
    // Amber's manual spells this one so, and its parser the other way.
    if tokens.accept("mirrored_clamp_to_edge") {
        return Ok(MirrorClampToEdge);
    }
    tokens.variant(&[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge], str::to_lowercase)
}

/// Takes one of `names`, or if it `is_array` as many as there are.
fn elements<T: Clone>(tokens: &mut Tokens<'_>, names: &Names<T>, is_array: bool) -> Result<Vec<T>> {
    let mut all = vec![names.take(tokens)?];
    while is_array && tokens.peek().is_some_and(|word| !matches!(word.text, "AS" | "DESCRIPTOR_SET")) {
        all.push(names.take(tokens)?);
    }
    Ok(all)
}

fn set_and_binding(tokens: &mut Tokens<'_>) -> Result<(u32, u32)> {
    tokens.keyword(&["DESCRIPTOR_SET"])?;
    let set = tokens.integer("the set")?;
    tokens.keyword(&["BINDING"])?;
    Ok((set, tokens.integer("the binding")?))
}

impl Parser<'_> {
    pub(super) fn sampler(&mut self) -> Result<()> {
        let (name, tokens, mut sampler) =
            (self.tokens.word("a name for the sampler")?, &mut self.tokens, Sampler::NEAREST);
        (sampler.max_lod, sampler.compare) = (1.0, CompareOp::Never);
        let filter = |tokens: &mut Tokens<'_>| tokens.variant(&[Filter::Nearest, Filter::Linear], str::to_lowercase);
        while tokens.peek().is_some() {
            match tokens.keyword(&SAMPLER_WORDS)?.text {
                "MAG_FILTER" => sampler.mag_filter = filter(tokens)?,
                "MIN_FILTER" => sampler.min_filter = filter(tokens)?,
                "MIP_FILTER" => sampler.mip_filter = filter(tokens)?,
                "LOD_BIAS" => sampler.lod_bias = tokens.float("the bias")?,
                "MAX_ANISOTROPY" => sampler.max_anisotropy = tokens.float("the number of samples")?,
                "ADDRESS_MODE_U" => sampler.address[0] = address_mode(tokens)?,
                "ADDRESS_MODE_V" => sampler.address[1] = address_mode(tokens)?,
                "ADDRESS_MODE_W" => sampler.address[2] = address_mode(tokens)?,
                "BORDER_COLOR" => sampler.border = tokens.choice(&BORDERS)?,
                "MIN_LOD" => sampler.min_lod = tokens.float("the level of detail")?,
                "MAX_LOD" => sampler.max_lod = tokens.float("the level of detail")?,
                "NORMALIZED_COORDS" => sampler.unnormalized = false,
                "UNNORMALIZED_COORDS" => (sampler.unnormalized, sampler.min_lod, sampler.max_lod) = (true, 0.0, 0.0),
                // The shader's instruction says whether there is a comparison.
                "COMPARE" => _ = tokens.switch()?,
                _ => sampler.compare = compare_op(tokens)?,
            }
        }
        self.samplers.declare(&name, sampler)
    }

    pub(super) fn bind(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let what = self.tokens.keyword(&["BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"])?.text;
        let (slot, bound) = if what.starts_with("SAMPLER") {
            let samplers = elements(&mut self.tokens, &self.samplers, what.ends_with("ARRAY"))?;
            (set_and_binding(&mut self.tokens)?, samplers.into_iter().map(Bound::Sampler).collect())
        } else {
            let buffers = elements(&mut self.tokens, &self.buffers, what.ends_with("ARRAY"))?;
            self.tokens.keyword(&["AS"])?;
            let role = self.tokens.keyword(&ROLES)?;
            if ROLES[..4].contains(&role.text) {
                return self.bind_without_descriptor(&role, &buffers, pipeline);
            }
            self.descriptors(role.text, &buffers)?
        };
        pipeline.bindings.insert(
            (slot.0, slot.1, 0),
            Binding { span: self.tokens.span_from(&keyword.span), elements: bound.into() },
        );
        Ok(())
    }

    fn bind_without_descriptor(&mut self, role: &Token<'_>, buffers: &[usize], pipeline: &mut Pipeline) -> Result<()> {
        let &[buffer] = buffers else {
            return Err(Problem::syntax(role.span.clone(), format!("only one buffer can be bound as `{}`", role.text)));
        };
        match role.text {
            "color" => {
                let word = self.tokens.keyword(&["LOCATION"])?;
                let location = self.tokens.integer("the location")?;
                if location as usize >= MAX_COLOUR_TARGETS {
                    let what = format_args!("more than {MAX_COLOUR_TARGETS} colour targets");
                    return Err(Problem::unsupported(self.tokens.span_from(&word.span), what));
                }
                pipeline.colours.insert(location, Attachment { buffer, level: self.base_level(buffers)? });
            }
            "depth_stencil" => pipeline.depth_stencil = Some(buffer),
            "resolve" => pipeline.resolves.push(buffer),
            _ => pipeline.push_constants = Some(buffer),
        }
        Ok(())
    }

    /// Takes a `BASE_MIP_LEVEL` for `buffers`, if there is one.
    fn base_level(&mut self, buffers: &[usize]) -> Result<u32> {
        if self.tokens.peek().is_none() {
            return Ok(0);
        }
        let (word, level) = (self.tokens.keyword(&["BASE_MIP_LEVEL"])?, self.tokens.integer("the level")?);
        match buffers.iter().map(|&buffer| &self.script.buffers[buffer]).find(|buffer| level >= buffer.levels) {
            Some(buffer) => {
                let problem = Problem::syntax(
                    self.tokens.span_from(&word.span),
                    format!("{} has no level {level}", quoted(&buffer.name)),
                );
                Err(problem.with_help(Some("give it more with `MIP_LEVELS`".to_owned())))
            }
            None => Ok(level),
        }
    }

    /// Takes the rest of a line that binds `buffers` as descriptors in this `role`.
    fn descriptors(&mut self, role: &str, buffers: &[usize]) -> Result<((u32, u32), Vec<Bound>)> {
        let mut sampler = None;
        if role == "combined_image_sampler" {
            self.tokens.keyword(&["SAMPLER"])?;
            sampler = Some(self.samplers.take(&mut self.tokens)?);
        }
        let slot = set_and_binding(&mut self.tokens)?;
        if role.contains("image") {
            let level = self.base_level(buffers)?;
            return Ok((slot, buffers.iter().map(|&buffer| Bound::Image { buffer, level, sampler }).collect()));
        } else if role.contains("texel") {
            let whole = |&buffer: &usize| Bound::TexelBuffer(Bytes { buffer, offset: 0, size: u64::MAX }, None);
            return Ok((slot, buffers.iter().map(whole).collect()));
        }
        let mut ranges = vec![(0u64, u64::MAX); buffers.len()];
        let words = &["OFFSET", "DESCRIPTOR_OFFSET", "DESCRIPTOR_RANGE"][usize::from(!role.ends_with("dynamic"))..];
        while self.tokens.peek().is_some() {
            let word = self.tokens.keyword(words)?;
            for (offset, size) in &mut ranges {
                match word.text {
                    "DESCRIPTOR_RANGE" if self.tokens.accept("-1") => *size = u64::MAX,
                    "DESCRIPTOR_RANGE" => *size = self.tokens.integer("the range of each buffer")?,
                    _ => *offset = offset.saturating_add(self.tokens.integer("the offset of each buffer")?),
                }
            }
        }
        Ok((
            slot,
            buffers
                .iter()
                .zip(ranges)
                .map(|(&buffer, (offset, size))| Bound::Buffer(Bytes { buffer, offset, size }))
                .collect(),
        ))
    }
}

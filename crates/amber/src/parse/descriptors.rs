//! `DESCRIPTOR` and `ADDRESS`, which Amber itself lacks. They say exactly what a Vulkan program has bound.

use super::Parser;
use crate::problem::{Problem, Result, quoted};
use crate::script::{Binding, Bound, Bytes, Pipeline};
use crate::tokens::{Token, Tokens};
use spirvkit_exec::{Image, Swizzle, TexelFormat};

fn format(tokens: &mut Tokens<'_>) -> Result<TexelFormat> {
    tokens.keyword(&["FORMAT"])?;
    let name = tokens.word("a format")?;
    TexelFormat::from_name(name.text)
        .ok_or_else(|| Problem::syntax(name.span, format!("{} is no format", quoted(name.text))))
}

/// Takes `keyword` and a count.
fn count_after(tokens: &mut Tokens<'_>, keyword: &str) -> Result<u32> {
    tokens.keyword(&[keyword])?;
    tokens.count("a count")
}

impl Parser<'_> {
    /// Takes `NAME OFFSET n RANGE n`.
    fn bytes_of_buffer(&mut self) -> Result<Bytes> {
        let buffer = self.buffers.take(&mut self.tokens)?;
        self.tokens.keyword(&["OFFSET"])?;
        let offset = self.tokens.integer("the offset")?;
        self.tokens.keyword(&["RANGE"])?;
        Ok(Bytes { buffer, offset, size: self.tokens.integer("the range")? })
    }

    fn texels(&mut self) -> Result<Bound> {
        use Swizzle::*;
        let (buffer, tokens) = (self.buffers.take(&mut self.tokens)?, &mut self.tokens);
        let format = format(tokens)?;
        let size = [count_after(tokens, "SIZE")?, tokens.count("the height")?, tokens.count("the depth")?];
        let mut image = Image::new(format, size).with_layers(count_after(tokens, "LAYERS")?);
        image.levels = count_after(tokens, "MIP_LEVELS")?;
        image.samples = count_after(tokens, "SAMPLES")?;
        let mut swizzle = Swizzle::IDENTITY;
        if tokens.accept("SWIZZLE") {
            for channel in &mut swizzle {
                *channel = tokens.variant(&[Red, Green, Blue, Alpha, Zero, One], str::to_lowercase)?;
            }
        }
        let sampler = tokens.accept("SAMPLER").then(|| self.samplers.take(tokens)).transpose()?;
        Ok(Bound::Texels { buffer, image, swizzle, sampler })
    }

    pub(super) fn descriptor(&mut self, keyword: &Token<'_>, pipeline: &mut Pipeline) -> Result<()> {
        let place =
            (self.tokens.integer("the set")?, self.tokens.integer("the binding")?, self.tokens.integer("the element")?);
        let bound = match self.tokens.keyword(&["BUFFER", "TEXEL_BUFFER", "TEXELS", "SAMPLER", "NULL"])?.text {
            "BUFFER" => Bound::Buffer(self.bytes_of_buffer()?),
            "TEXEL_BUFFER" => Bound::TexelBuffer(self.bytes_of_buffer()?, Some(format(&mut self.tokens)?)),
            "TEXELS" => self.texels()?,
            "SAMPLER" => Bound::Sampler(self.samplers.take(&mut self.tokens)?),
            _ => Bound::Null,
        };
        pipeline
            .bindings
            .insert(place, Binding { span: self.tokens.span_from(&keyword.span), elements: [bound].into() });
        Ok(())
    }

    pub(super) fn address(&mut self, keyword: &Token<'_>) -> Result<()> {
        let address = self.tokens.integer("the address")?;
        self.tokens.keyword(&["BUFFER"])?;
        let bytes = self.bytes_of_buffer()?;
        self.script.addresses.push((self.tokens.span_from(&keyword.span), address, bytes));
        Ok(())
    }
}

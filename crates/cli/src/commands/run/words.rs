//! The words in which flags describe images and samplers.

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirvkit::exec::{AddressMode, CompareOp, Filter, Image, Sampler, TexelFormat};

/// Up to three extents with an `x` between them. Those that are left out are 1.
fn extents(text: &str) -> Result<[u32; 3]> {
    let numbers = text.split('x').map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    ensure!(numbers.len() <= 3 && !numbers.contains(&0), "expected up to three extents, none of them zero");
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

pub(super) fn picture_size(text: &str) -> Result<[u32; 2]> {
    let [width, height, 1] = extents(text)? else { bail!("a picture has no depth") };
    Ok([width, height])
}

/// The one of `choices` that is called `word`, whatever its case and underscores.
fn named<T: Copy + std::fmt::Debug>(word: &str, choices: &[T]) -> Result<T> {
    let found = choices.iter().find(|choice| format!("{choice:?}").eq_ignore_ascii_case(&word.replace('_', "")));
    found.copied().with_context(|| format!("`{word}` is none of {choices:?}"))
}

fn format(word: &str) -> Result<TexelFormat> {
    let format = TexelFormat::from_name(word);
    let format = format.with_context(|| format!("`{word}` is no format, such as rgba8_unorm or R8G8B8A8_UNORM"))?;
    ensure!(format.is_bindable(), "an image of the format {} cannot be bound as it is", format.name());
    Ok(format)
}

/// What `--image` has said. The rest comes from a PNG or a default.
#[derive(Clone, Copy, Default)]
pub(super) struct ImageWords {
    pub format: Option<TexelFormat>,
    pub size: Option<[u32; 3]>,
    pub layers: Option<u32>,
    pub levels: Option<u32>,
    pub samples: Option<u32>,
}

impl ImageWords {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut words = Self::default();
        for word in text.split(',').map(str::trim) {
            match word.split_once('=') {
                Some(("layers", count)) => words.layers = Some(count.parse()?),
                Some(("levels", count)) => words.levels = Some(count.parse()?),
                Some(("samples", count)) => words.samples = Some(count.parse()?),
                Some((key, _)) => bail!("`{key}` is none of layers, levels and samples"),
                None if word.starts_with(|it: char| it.is_ascii_digit()) => words.size = Some(extents(word)?),
                None => words.format = Some(format(word)?),
            }
        }
        Ok(words)
    }

    pub(super) fn image(self, size: [u32; 3]) -> Image {
        let mut image = Image::new(self.format.unwrap_or(TexelFormat::Rgba8Unorm), self.size.unwrap_or(size));
        [image.layers, image.levels, image.samples] =
            [self.layers, self.levels, self.samples].map(|it| it.unwrap_or(1));
        image
    }
}

pub(super) fn sampler(text: &str) -> Result<Sampler> {
    use {AddressMode::*, CompareOp::*};
    let filter = |word| named(word, &[Filter::Nearest, Filter::Linear]);
    let mode = |word| named(word, &[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge]);
    let mut it = Sampler::default();
    for word in text.split(',').map(str::trim) {
        match word.split_once('=') {
            Some(("mag", word)) => it.mag_filter = filter(word)?,
            Some(("min", word)) => it.min_filter = filter(word)?,
            Some(("mip", word)) => it.mip_filter = filter(word)?,
            Some(("u", word)) => it.address[0] = mode(word)?,
            Some(("v", word)) => it.address[1] = mode(word)?,
            Some(("w", word)) => it.address[2] = mode(word)?,
            Some(("bias", number)) => it.lod_bias = number.parse()?,
            Some(("min_lod", number)) => it.min_lod = number.parse()?,
            Some(("max_lod", number)) => it.max_lod = number.parse()?,
            Some(("anisotropy", number)) => it.max_anisotropy = number.parse()?,
            Some(("compare", word)) => {
                it.compare =
                    named(word, &[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always])?;
            }
            Some(("border", numbers)) => {
                let numbers = numbers.split(':').map(str::parse).collect::<Result<Vec<f32>, _>>()?;
                it.border = numbers.try_into().ok().context("expected border=R:G:B:A")?;
            }
            Some((key, _)) => {
                bail!(
                    "`{key}` is none of mag, min, mip, u, v, w, bias, min_lod, max_lod, anisotropy, compare and border"
                )
            }
            None => match (word, filter(word)) {
                ("unnormalized", _) => it.unnormalized = true,
                (_, Ok(filter)) => [it.mag_filter, it.min_filter, it.mip_filter] = [filter; 3],
                _ => it.address = [mode(word).map_err(|error| anyhow!("{error}, nor a filter"))?; 3],
            },
        }
    }
    Ok(it)
}

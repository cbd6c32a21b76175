//! The part of `run` that deals in images, samplers, pictures and draws.

use crate::commands::{Buffers, slot_and};
use crate::files;
use anyhow::{Context, Result, bail, ensure};
use spirvkit::exec::{AddressMode, Bindings, CompareOp, Filter, Image, Program, Sampler, Slot, TexelFormat};
use spirvkit::grammar::ExecutionModel;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Cursor;
use std::path::{Path, PathBuf};

/// The most that is allocated for one image or output.
const MAX_BYTES: u64 = 1 << 30;
/// What `--output` shows.
const COLOUR: Slot = Slot::Output(0);

#[derive(clap::Args)]
#[command(next_help_heading = "Images, vertices and fragments")]
pub(crate) struct GraphicsFlags {
    /// Run a fragment shader for each of these pixels. Unless bound, input 0 goes from (0, 0) to (1, 1) across them
    #[arg(long, value_name = "WxH", value_parser = picture_size, conflicts_with_all = ["groups", "vertices"])]
    size: Option<[u32; 2]>,
    /// Write a fragment shader's output 0 as a PNG
    #[arg(short, long, value_name = "FILE", requires = "size")]
    output: Option<PathBuf>,
    /// Run a vertex shader for this many vertices
    #[arg(long, value_name = "N", conflicts_with = "groups")]
    vertices: Option<u32>,
    /// How many instances of them there are
    #[arg(long, value_name = "N", default_value_t = 1, requires = "vertices")]
    instances: u32,
    /// Say what image is at a slot, as in 0.1=rgba16_float,64x64,layers=6,levels=7. If nothing is bound, it is zeros
    #[arg(long, value_name = "SLOT=WORDS", value_parser = |text: &str| slot_and(text, ImageWords::parse))]
    image: Vec<(Slot, ImageWords)>,
    /// Bind a sampler, as in 0.2=nearest,clamp_to_edge,compare=less [default beside an image: linear,repeat]
    #[arg(long, value_name = "SLOT=WORDS", value_parser = |text: &str| slot_and(text, sampler))]
    sampler: Vec<(Slot, Sampler)>,
}

/// Up to three extents with an `x` between them. Those that are left out are 1.
fn extents(text: &str) -> Result<[u32; 3]> {
    let numbers = text.split('x').map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    ensure!(numbers.len() <= 3 && !numbers.contains(&0), "expected up to three extents, none of them zero");
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

fn picture_size(text: &str) -> Result<[u32; 2]> {
    let [width, height, 1] = extents(text)? else { bail!("a picture has no depth") };
    Ok([width, height])
}

/// The one of `choices` that is called `word`, whatever its case and underscores.
fn named<T: Copy + std::fmt::Debug>(word: &str, choices: &[T]) -> Result<T> {
    let found = choices.iter().find(|choice| format!("{choice:?}").eq_ignore_ascii_case(&word.replace('_', "")));
    found.copied().with_context(|| format!("`{word}` is none of {choices:?}"))
}

/// What `--image` has said. The rest comes from a PNG or a default.
#[derive(Clone, Copy, Default)]
struct ImageWords {
    format: Option<TexelFormat>,
    size: Option<[u32; 3]>,
    layers: Option<u32>,
    levels: Option<u32>,
    samples: Option<u32>,
}

impl ImageWords {
    fn parse(text: &str) -> Result<Self> {
        let mut words = Self::default();
        for word in text.split(',').map(str::trim) {
            match word.split_once('=') {
                Some(("layers", count)) => words.layers = Some(count.parse()?),
                Some(("levels", count)) => words.levels = Some(count.parse()?),
                Some(("samples", count)) => words.samples = Some(count.parse()?),
                Some((key, _)) => bail!("`{key}` is none of layers, levels and samples"),
                None if word.starts_with(|it: char| it.is_ascii_digit()) => words.size = Some(extents(word)?),
                None => words.format = Some(named(word, TexelFormat::ALL)?),
            }
        }
        Ok(words)
    }

    fn image(self, size: [u32; 3]) -> Image {
        let mut image = Image::new(self.format.unwrap_or(TexelFormat::Rgba8Unorm), self.size.unwrap_or(size));
        [image.layers, image.levels, image.samples] =
            [self.layers, self.levels, self.samples].map(|it| it.unwrap_or(1));
        image
    }
}

fn sampler(text: &str) -> Result<Sampler> {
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
            Some(("compare", word)) => {
                it.compare =
                    named(word, &[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always])?;
            }
            Some(("border", numbers)) => {
                let numbers = numbers.split(':').map(str::parse).collect::<Result<Vec<f32>, _>>()?;
                it.border = numbers.try_into().ok().context("expected border=R:G:B:A")?;
            }
            Some((key, _)) => {
                bail!("`{key}` is none of mag, min, mip, u, v, w, bias, min_lod, max_lod, compare and border")
            }
            None => match (word, filter(word)) {
                ("unnormalized", _) => it.unnormalized = true,
                (_, Ok(filter)) => [it.mag_filter, it.min_filter, it.mip_filter] = [filter; 3],
                _ => it.address = [mode(word).context("expected nearest, linear, unnormalized or an address mode")?; 3],
            },
        }
    }
    Ok(it)
}

fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

fn zeros(bytes: u64, slot: Slot) -> Result<Vec<u8>> {
    ensure!(bytes <= MAX_BYTES, "{slot} would take {bytes} bytes, and the limit is 1 GiB");
    Ok(vec![0; bytes as usize])
}

/// The image that `words` make of a PNG, and its texels. Unless they say otherwise, it has all its levels.
fn decode(png: &[u8], words: ImageWords, slot: Slot) -> Result<(Image, Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(png));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut pixels = zeros(reader.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64), slot)?;
    let frame = reader.next_frame(&mut pixels)?;
    if frame.color_type == png::ColorType::GrayscaleAlpha {
        pixels = pixels.chunks_exact(2).flat_map(|pixel| [pixel[0], pixel[0], pixel[0], pixel[1]]).collect();
    }
    let mut image = words.image([frame.width, frame.height / words.layers.unwrap_or(1).max(1), 1]);
    image.levels = words.levels.unwrap_or(image.with_all_levels().levels);
    let (count, mut texels) = (pixels.len() as u64 / 4, zeros(image.bytes(), slot)?);
    let fits = image.levels > 0 && image.level_bytes(0) == count * u64::from(image.format.bytes());
    ensure!(fits, "its {}x{} pixels do not make a {image}", frame.width, frame.height);
    let first = image.format.as_rgba8().convert(&pixels, image.format);
    texels[..first.len()].copy_from_slice(&first);
    image.fill_levels(&mut texels);
    Ok((image, texels))
}

/// Writes the first level, with its slices and layers one below another.
fn encode(image: &Image, texels: &[u8], path: &Path) -> Result<()> {
    let first = usize::try_from(image.level_bytes(0)).ok().and_then(|bytes| texels.get(..bytes));
    let first = first.filter(|it| !it.is_empty()).with_context(|| format!("what is bound makes no {image}"))?;
    let (pixels, width) = (image.format.convert(first, image.format.as_rgba8()), image.size[0] * image.samples);
    files::write(path, |out| {
        let mut encoder = png::Encoder::new(out, width, (pixels.len() / 4 / width as usize) as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    })
}

/// The slots that hold images, and the size of the draw if there is one.
pub(crate) struct Graphics<'a> {
    flags: &'a GraphicsFlags,
    images: BTreeMap<Slot, Image>,
    pub draw: Option<[u32; 2]>,
}

impl GraphicsFlags {
    /// Decodes the PNGs among the files that are `bound`, and adds what is only described or `dumped` to `buffers`.
    pub(crate) fn prepare(
        &self,
        program: &Program,
        bound: &[(Slot, PathBuf)],
        dumped: &[(Slot, PathBuf)],
        buffers: &mut Buffers,
    ) -> Result<Graphics<'_>> {
        let draw = match (program.stage(), self.size, self.vertices) {
            (ExecutionModel::Fragment, size, _) => Some(size.context("a fragment shader needs --size")?),
            (ExecutionModel::Vertex, _, count) => {
                Some([count.context("a vertex shader needs --vertices")?, self.instances])
            }
            (_, None, None) => None,
            _ => bail!("a compute shader takes --groups, not --size or --vertices"),
        };
        let ([width, height], mut images) = (draw.unwrap_or_default(), BTreeMap::new());
        let mut described: BTreeMap<_, _> = self.image.iter().copied().collect();
        let pictures = dumped.iter().filter(|(_, path)| is_png(path)).map(|dump| dump.0);
        for slot in
            pictures.chain(self.output.as_ref().map(|_| COLOUR)).filter(|&it| program.element_size(it).is_some())
        {
            described.entry(slot).or_default();
        }
        let last_bound: BTreeMap<_, _> = bound.iter().map(|(slot, path)| (*slot, path)).collect();
        for (slot, path) in last_bound.into_iter().filter(|(_, path)| is_png(path)) {
            let decoded = decode(&buffers[&slot], described.remove(&slot).unwrap_or_default(), slot);
            let (image, texels) = decoded.with_context(|| format!("cannot use {}", path.display()))?;
            images.insert(slot, image);
            buffers.insert(slot, texels.into());
        }
        for (slot, words) in described {
            ensure!(words.size.is_some() || draw.is_some(), "the image at {slot} needs a size, as in 64x64");
            let image = *images.entry(slot).or_insert(words.image([width, height, 1]));
            if let Entry::Vacant(vacant) = buffers.entry(slot) {
                vacant.insert(zeros(image.bytes(), slot)?.into());
            }
        }
        let invocations = u64::from(width) * u64::from(height);
        for &(slot, _) in dumped.iter().filter(|(slot, _)| matches!(slot, Slot::Output(_) | Slot::BuiltInOutput(_))) {
            let size = program.element_size(slot).with_context(|| format!("the shader has no {slot}"))?;
            if let Entry::Vacant(vacant) = buffers.entry(slot) {
                vacant.insert(zeros(invocations.saturating_mul(size as u64), slot)?.into());
            }
        }
        ensure!(self.output.is_none() || program.element_size(COLOUR).is_some(), "the shader has no {COLOUR} to draw");
        if let Some((slot, _)) = dumped.iter().find(|(slot, path)| is_png(path) && !images.contains_key(slot)) {
            bail!("cannot dump {slot} as a PNG, since it is not an image");
        }
        let uv = Slot::Input(0);
        if self.size.is_some() && program.element_size(uv).is_some() && !buffers.contains_key(&uv) {
            let image = Image::new(TexelFormat::Rg32Float, [width, height, 1]);
            let mut bytes = zeros(image.bytes(), uv)?;
            let centres = |count: u32| (0..count).map(move |index| (index as f32 + 0.5) / count as f32);
            let points = centres(height).flat_map(|v| centres(width).map(move |u| [u, v]));
            bytes.chunks_exact_mut(8).zip(points).for_each(|(out, it)| out.copy_from_slice(bytemuck::bytes_of(&it)));
            images.insert(uv, image);
            buffers.insert(uv, bytes.into());
        }
        Ok(Graphics { flags: self, images, draw })
    }
}

impl Graphics<'_> {
    pub(crate) fn bind<'b>(&self, buffers: &'b mut Buffers) -> Bindings<'b> {
        let bindings = buffers.iter_mut().fold(Bindings::new(), |all, (&slot, bytes)| match self.images.get(&slot) {
            Some(&image) => all.write_image(slot, image, &mut bytes[..]).sampler(slot, Sampler::default()),
            None => all.write(slot, &mut bytes[..]),
        });
        self.flags.sampler.iter().fold(bindings, |all, &(slot, sampler)| all.sampler(slot, sampler))
    }

    /// Writes the picture, and each of `dumps` as bytes or as a PNG.
    pub(crate) fn save(&self, dumps: &[(Slot, PathBuf)], buffers: &Buffers) -> Result<()> {
        let dumps = dumps.iter().map(|(slot, path)| (slot, path, is_png(path)));
        dumps.chain(self.flags.output.iter().map(|path| (&COLOUR, path, true))).try_for_each(|(slot, path, is_png)| {
            match is_png {
                true => encode(&self.images[slot], &buffers[slot], path),
                false => files::write(path, |out| out.write_all(&buffers[slot])),
            }
        })
    }
}

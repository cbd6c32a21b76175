//! The flags of `run` for images, samplers and draws.

use super::buffers::Buffers;
use super::pictures::{decode, encode, is_png, zeros};
use super::slots::slot_and;
use super::words::{ImageWords, picture_size, sampler};
use crate::files;
use anyhow::{Context, Result, bail, ensure};
use spirvkit::device::limits::MAX_EXTENT;
use spirvkit::exec::{Bindings, Image, Program, Sampler, Slot, TexelFormat};
use spirvkit::grammar::ExecutionModel;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

/// What `--output` shows.
const COLOUR: Slot = Slot::Output(0);
/// The input that goes from (0, 0) to (1, 1) across a picture, unless it is bound.
const UV: Slot = Slot::Input(0);

#[derive(clap::Args)]
#[command(next_help_heading = "Images, vertices and fragments")]
pub(super) struct GraphicsFlags {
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

/// The slots that hold images, and the size of the draw if there is one.
pub(super) struct Graphics<'a> {
    flags: &'a GraphicsFlags,
    images: BTreeMap<Slot, Image>,
    pub draw: Option<[u32; 2]>,
    /// Whether that is a picture which the device can draw. A longer side makes it a plain grid of invocations.
    pub is_rasterised: bool,
}

impl GraphicsFlags {
    /// Decodes the PNGs among the files that are `bound`, and adds what is only described or `dumped` to `buffers`.
    pub(super) fn prepare(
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
        let is_rasterised = self.size.is_some() && width.max(height) <= MAX_EXTENT;
        if self.size.is_some() && !is_rasterised && program.element_size(UV).is_some() && !buffers.contains_key(&UV) {
            let image = Image::new(TexelFormat::Rg32Float, [width, height, 1]);
            let mut bytes = zeros(image.bytes(), UV)?;
            let centres = |count: u32| (0..count).map(move |index| (index as f32 + 0.5) / count as f32);
            let points = centres(height).flat_map(|v| centres(width).map(move |u| [u, v]));
            bytes.chunks_exact_mut(8).zip(points).for_each(|(out, it)| out.copy_from_slice(bytemuck::bytes_of(&it)));
            images.insert(UV, image);
            buffers.insert(UV, bytes.into());
        }
        Ok(Graphics { flags: self, images, draw, is_rasterised })
    }
}

impl Graphics<'_> {
    pub(super) fn is_image(&self, slot: Slot) -> bool {
        self.images.contains_key(&slot)
    }

    /// Whether the rasteriser gives the input at `slot`, if that is not bound.
    pub(super) fn interpolates(&self, slot: Slot) -> bool {
        self.is_rasterised && slot == UV
    }

    pub(super) fn bind<'b>(&self, buffers: &'b mut Buffers) -> Bindings<'b> {
        let bindings = buffers.iter_mut().fold(Bindings::new(), |all, (&slot, bytes)| match self.images.get(&slot) {
            Some(&image) => all.write_image(slot, image, &mut bytes[..]).sampler(slot, Sampler::default()),
            None => all.write(slot, &mut bytes[..]),
        });
        self.flags.sampler.iter().fold(bindings, |all, &(slot, sampler)| all.sampler(slot, sampler))
    }

    /// Writes the picture, and each of `dumps` as bytes or as a PNG.
    pub(super) fn save(&self, dumps: &[(Slot, PathBuf)], buffers: &Buffers) -> Result<()> {
        let dumps = dumps.iter().map(|(slot, path)| (slot, path, is_png(path)));
        dumps.chain(self.flags.output.iter().map(|path| (&COLOUR, path, true))).try_for_each(|(slot, path, is_png)| {
            match is_png {
                true => encode(&self.images[slot], &buffers[slot], path),
                false => files::write_binary(path, &buffers[slot]),
            }
        })
    }
}

//! The scenes, as data that both renderers draw.

use anyhow::{Context, Result, ensure};
use spirvkit::exec::{Image, TexelFormat};
use std::path::Path;
use std::process::Command;

pub const SIZE: [u32; 2] = [1920, 1080];
pub const BACKGROUND: [f32; 4] = [0.1, 0.2, 0.3, 1.0];
/// The bytes at which a vertex has its position, its normal and its texture coordinates.
pub const ATTRIBUTES: [(u32, TexelFormat); 3] =
    [(0, TexelFormat::Rgb32Float), (12, TexelFormat::Rgb32Float), (24, TexelFormat::Rg32Float)];
pub const NAMES: [&str; 8] =
    ["shading", "fill", "triangles", "trilinear", "procedural", "blending", "samples", "draws"];

pub type Vertex = [f32; 8];

const IDENTITY: [f32; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];
/// Looks down at the ground from (0, 3, 0), so that it fills the picture.
const PERSPECTIVE: [f32; 16] = [1.2, 0., 0., 0., 0., -1.5, -0.72, -0.7, 0., -1.5, 0.72, 0.7, 0., 4.5, 2.0, 2.1];

pub struct Scene {
    pub vertex_shader: Vec<u8>,
    pub fragment_shader: Vec<u8>,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// How many equal draws the indices are cut into.
    pub draws: u32,
    pub to_clip: [f32; 16],
    pub texture: Image,
    pub texels: Vec<u8>,
    pub lights: Vec<[f32; 4]>,
    pub tests_depth: bool,
    pub blends: bool,
    pub samples: u32,
}

fn compile(name: &str) -> Result<Vec<u8>> {
    let (source, output) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(name), tempfile::NamedTempFile::new()?);
    let status = Command::new("glslang").args(["-V", "--quiet", "-o"]).args([output.path(), &source]).status();
    ensure!(status.context("glslang must be on the PATH")?.success(), "{name} does not compile");
    Ok(std::fs::read(output.path())?)
}

/// A number from 0 to 1 that looks random.
fn noise(seed: u32) -> f32 {
    let mixed = seed.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    ((mixed >> ((mixed >> 28) + 4) ^ mixed).wrapping_mul(277_803_737) >> 8) as f32 / (1 << 24) as f32
}

impl Scene {
    pub fn named(name: &str) -> Result<Self> {
        let fragment_shader = match name {
            "shading" => "shaders/lights.frag",
            "procedural" => "../../examples/dusk.frag",
            "triangles" | "samples" | "draws" => "shaders/diffuse.frag",
            _ => "shaders/textured.frag",
        };
        let texture = Image::new(TexelFormat::Rgba8Unorm, [1024, 1024, 1]);
        let texture = if matches!(name, "shading" | "trilinear") { texture.with_all_levels() } else { texture };
        let mut texels = vec![0; texture.bytes() as usize];
        for (texel, index) in texels.as_chunks_mut().0.iter_mut().zip(0..1024 * 1024u32) {
            let cell = index % 1024 / 16 + index / 1024 / 16 * 64;
            *texel = [0, 1, 2, 3].map(|channel| (200.0 * noise(4 * cell + channel) + 40.0 * noise(index)) as u8);
        }
        texture.fill_levels(&mut texels);
        let light = |at: u32| {
            [[8.0 * noise(at) - 4.0, 1.5, 9.0 * noise(at + 50), 1.0], [0, 1, 2, 3].map(|it| 4.0 * noise(9 * at + it))]
        };
        let mut scene = Self {
            vertex_shader: compile("shaders/scene.vert")?,
            fragment_shader: compile(fragment_shader)?,
            vertices: Vec::new(),
            indices: Vec::new(),
            draws: if name == "draws" { 2000 } else { 1 },
            to_clip: IDENTITY,
            texture,
            texels,
            lights: (0..24).flat_map(light).collect(),
            tests_depth: matches!(name, "shading" | "triangles" | "samples" | "draws"),
            blends: name == "blending",
            samples: if name == "samples" { 4 } else { 1 },
        };
        match name {
            "fill" => scene.add_grid([1, 1], |[u, v]| [2.0 * u - 1.0, 2.0 * v - 1.0, 0.5, 0.0, 0.0, 1.0, u, v]),
            "procedural" => scene.add_grid([1, 1], |[u, v]| [u, v, 0.5, 0.0, 0.0, 1.0, u, v]),
            "shading" | "trilinear" => scene.add_ground([64, 64]),
            "triangles" => scene.add_sheet([1000, 500]),
            "samples" => scene.add_sheet([100, 50]),
            "blending" => scene.add_sprites(2000, 0.12),
            _ => scene.add_sprites(2000, 0.03),
        }
        if name == "procedural" {
            (scene.to_clip[0], scene.to_clip[5], scene.to_clip[12], scene.to_clip[13]) = (2.0, 2.0, -1.0, -1.0);
        }
        Ok(scene)
    }

    /// Adds so many columns and rows of pairs of triangles, whose corners are `vertex` of a point in the unit square.
    fn add_grid(&mut self, [columns, rows]: [u32; 2], vertex: impl Fn([f32; 2]) -> Vertex) {
        let (first, pitch) = (self.vertices.len() as u32, columns + 1);
        let points =
            (0..=rows).flat_map(|y| (0..=columns).map(move |x| [x as f32 / columns as f32, y as f32 / rows as f32]));
        self.vertices.extend(points.map(vertex));
        let cells = (0..rows).flat_map(|y| (0..columns).map(move |x| first + y * pitch + x));
        self.indices.extend(cells.flat_map(|at| [at, at + 1, at + pitch, at + pitch, at + 1, at + pitch + 1]));
    }

    /// Gentle hills, seen in perspective.
    fn add_ground(&mut self, cells: [u32; 2]) {
        self.to_clip = PERSPECTIVE;
        self.add_grid(cells, |[u, v]| {
            let (x, z) = (16.0 * u - 8.0, 12.0 * v);
            let (height, slopes) = (
                0.1 * (2.0 * x).sin() * (2.0 * z).sin(),
                [(2.0 * x).cos() * (2.0 * z).sin(), (2.0 * x).sin() * (2.0 * z).cos()],
            );
            [x, height, z, -0.2 * slopes[0], 1.0, -0.2 * slopes[1], 4.0 * u, 3.0 * v]
        });
    }

    /// A rippled sheet that fills the picture, so that all its triangles are about as small.
    fn add_sheet(&mut self, cells: [u32; 2]) {
        self.add_grid(cells, |[u, v]| {
            let (across, down) = ((40.0 * u).sin(), (25.0 * v).sin());
            [
                2.02 * u - 1.01 + 0.01 * down,
                2.02 * v - 1.01 + 0.01 * across,
                0.5 + 0.2 * across * down,
                across,
                0.7,
                down,
                u,
                v,
            ]
        });
    }

    /// Squares all over the picture, whose side is `side` of its half width.
    fn add_sprites(&mut self, count: u32, side: f32) {
        for sprite in 0..count {
            let [x, y, z, tint] = [0, 1, 2, 3].map(|it| noise(4 * sprite + it));
            self.add_grid([1, 1], |[u, v]| {
                [
                    2.0 * x - 1.0 + side * (u - 0.5),
                    2.0 * y - 1.0 + side * 1.78 * (v - 0.5),
                    z,
                    tint,
                    u,
                    v,
                    tint + u / 9.0,
                    z + v / 9.0,
                ]
            });
        }
    }
}

//! The fixed-function state of a draw. Each name means what it does in Vulkan.
//!
//! ```
//! use spirvkit_device::state::{Attribute, Blend, ColourTarget, CullMode, DrawState};
//! use spirvkit_exec::{CompareOp, TexelFormat};
//!
//! let mut state = DrawState::covering([640, 480]);
//! state.attributes = vec![Attribute { location: 0, binding: 0, format: TexelFormat::Rgb32Float, offset: 0 }];
//! state.cull_mode = CullMode::Back;
//! (state.depth_test, state.depth_write) = (Some(CompareOp::Less), true);
//! state.colours = vec![ColourTarget { blend: Some(Blend::ALPHA), ..ColourTarget::default() }];
//! ```

use spirvkit_exec::{CompareOp, TexelFormat};

/// Declares an enumeration whose variants stand in the order of Vulkan's numbers. The first is the default.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident $vulkan:literal { $first:ident $(, $variant:ident)* }) => {
        $(#[$doc])*
        #[doc = concat!("It is Vulkan's `", $vulkan, "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            #[doc = concat!("`", stringify!($first), "`, which has the number 0.")]
            #[default]
            $first,
            $(#[doc = concat!("`", stringify!($variant), "`")] $variant,)*
        }

        impl $name {
            /// All of them, each at the position of its number in Vulkan.
            pub const ALL: &[Self] = &[Self::$first $(, Self::$variant)*];
        }
    };
}

numbered! {
    /// How vertices make primitives. Adjacent vertices are passed over.
    Topology "VkPrimitiveTopology" {
        PointList, LineList, LineStrip, TriangleList, TriangleStrip, TriangleFan, LineListWithAdjacency,
        LineStripWithAdjacency, TriangleListWithAdjacency, TriangleStripWithAdjacency
    }
}

numbered! {
    /// Whether the inside, the edges or the corners of a triangle are drawn.
    PolygonMode "VkPolygonMode" { Fill, Line, Point }
}

numbered! {
    /// Which triangles are dropped.
    CullMode "VkCullModeFlags" { None, Front, Back, FrontAndBack }
}

numbered! {
    /// Which way the corners of a front face run.
    FrontFace "VkFrontFace" { CounterClockwise, Clockwise }
}

numbered! {
    /// What becomes of a stencil value.
    StencilOp "VkStencilOp" {
        Keep, Zero, Replace, IncrementAndClamp, DecrementAndClamp, Invert, IncrementAndWrap, DecrementAndWrap
    }
}

numbered! {
    /// What the source or the destination is multiplied by.
    BlendFactor "VkBlendFactor" {
        Zero, One, SrcColor, OneMinusSrcColor, DstColor, OneMinusDstColor, SrcAlpha, OneMinusSrcAlpha, DstAlpha,
        OneMinusDstAlpha, ConstantColor, OneMinusConstantColor, ConstantAlpha, OneMinusConstantAlpha, SrcAlphaSaturate,
        Src1Color, OneMinusSrc1Color, Src1Alpha, OneMinusSrc1Alpha
    }
}

numbered! {
    /// How the two products are combined.
    BlendOp "VkBlendOp" { Add, Subtract, ReverseSubtract, Min, Max }
}

numbered! {
    /// How the bits of the source and the destination are combined.
    LogicOp "VkLogicOp" {
        Clear, And, AndReverse, Copy, AndInverted, NoOp, Xor, Or, Nor, Equivalent, Invert, OrReverse, CopyInverted,
        OrInverted, Nand, Set
    }
}

/// Where an input of the vertex shader comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// The input's `Location`.
    pub location: u32,
    /// The position of its buffer in [`Draw::vertex_buffers`](crate::Draw::vertex_buffers).
    pub binding: u32,
    /// Its format there.
    pub format: TexelFormat,
    /// Its first byte in each element of that buffer.
    pub offset: u32,
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// Its left column and its top row.
    pub offset: [i32; 2],
    /// Its width and its height.
    pub size: [u32; 2],
}

impl Rect {
    /// The rectangle of this `size` at the origin.
    pub const fn of_size(size: [u32; 2]) -> Self {
        Self { offset: [0; 2], size }
    }
}

/// Where clip space lies on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The pixel coordinates of its corner at (-1, -1).
    pub offset: [f32; 2],
    /// Its width and its height. A negative height turns the picture over.
    pub size: [f32; 2],
    /// The depths of the near and the far plane.
    pub depth: [f32; 2],
}

/// What is added to the depth of a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    /// A multiple of the least difference that the depth format can hold.
    pub constant: f32,
    /// The bound of the sum, unless it is zero.
    pub clamp: f32,
    /// A multiple of the triangle's greatest slope.
    pub slope: f32,
}

/// The stencil test of front or of back faces. The default passes and changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StencilFace {
    /// For a sample that fails the stencil test.
    pub fail: StencilOp,
    /// For one that passes both tests.
    pub pass: StencilOp,
    /// For one that fails only the depth test.
    pub depth_fail: StencilOp,
    /// When the reference passes against the stored value.
    pub compare: CompareOp,
    /// The bits that are compared.
    pub compare_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
    /// The reference.
    pub reference: u8,
}

impl Default for StencilFace {
    fn default() -> Self {
        let (fail, pass, depth_fail) = Default::default();
        Self { fail, pass, depth_fail, compare: CompareOp::Always, compare_mask: 0xff, write_mask: 0xff, reference: 0 }
    }
}

/// How some channels of a fragment are blended with what is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlendEquation {
    /// The factor of the fragment.
    pub source: BlendFactor,
    /// The factor of what is there.
    pub destination: BlendFactor,
    /// How the two are combined.
    pub op: BlendOp,
}

/// How a fragment is blended with what is there. Integers are never blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend {
    /// For red, green and blue.
    pub colour: BlendEquation,
    /// For alpha.
    pub alpha: BlendEquation,
}

impl Blend {
    /// The fragment over what is there, by its alpha.
    pub const ALPHA: Self = {
        let (destination, op) = (BlendFactor::OneMinusSrcAlpha, BlendOp::Add);
        Self {
            colour: BlendEquation { source: BlendFactor::SrcAlpha, destination, op },
            alpha: BlendEquation { source: BlendFactor::One, destination, op },
        }
    };
}

/// How one colour target is written. The default replaces all its channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColourTarget {
    /// The blending, if there is any.
    pub blend: Option<Blend>,
    /// Whether red, green, blue and alpha are written.
    pub write_mask: [bool; 4],
}

impl Default for ColourTarget {
    fn default() -> Self {
        Self { blend: None, write_mask: [true; 4] }
    }
}

/// All the fixed-function state of a draw.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawState {
    /// The inputs of the vertex shader.
    pub attributes: Vec<Attribute>,
    /// How vertices make primitives. The first of each is the provoking one.
    pub topology: Topology,
    /// Whether the greatest index starts the topology anew.
    pub primitive_restart: bool,
    /// Whether only the vertex shader runs.
    pub rasterizer_discard: bool,
    /// The viewport.
    pub viewport: Viewport,
    /// The pixels that may be drawn to.
    pub scissor: Rect,
    /// Whether primitives are clipped at the near and the far plane. Vulkan's default is so unless depth is clamped.
    pub depth_clip: bool,
    /// Whether depth is clamped to the viewport's.
    pub depth_clamp: bool,
    /// How triangles are drawn.
    pub polygon_mode: PolygonMode,
    /// Which of them are dropped.
    pub cull_mode: CullMode,
    /// Which of them are front faces.
    pub front_face: FrontFace,
    /// What is added to their depth.
    pub depth_bias: Option<DepthBias>,
    /// The width of lines, which are rectangles.
    pub line_width: f32,
    /// The samples of each pixel if there is no target. Otherwise they are those of the targets.
    pub samples: u32,
    /// A bit for each sample that may be drawn to.
    pub sample_mask: u32,
    /// Whether the fragment shader runs for each sample, even if it does not ask for that.
    pub sample_shading: bool,
    /// Whether the alpha of output 0 says how many samples are covered.
    pub alpha_to_coverage: bool,
    /// Whether every alpha is then replaced by one.
    pub alpha_to_one: bool,
    /// The depth test, if there is one.
    pub depth_test: Option<CompareOp>,
    /// Whether a sample that passes it stores its depth. Without a test nothing is stored.
    pub depth_write: bool,
    /// The least and the greatest stored depth that may be drawn over.
    pub depth_bounds: Option<[f32; 2]>,
    /// The stencil tests of front and of back faces, if there are any.
    pub stencil_test: Option<[StencilFace; 2]>,
    /// How each colour target is written. Those that are left out have the default.
    pub colours: Vec<ColourTarget>,
    /// The constant colour of blend factors.
    pub blend_constants: [f32; 4],
    /// What takes the place of all blending. It leaves floats and sRGB as they come.
    pub logic_op: Option<LogicOp>,
}

impl DrawState {
    /// A list of filled triangles in a viewport of this `size`, with no attributes, culling, tests or blending.
    pub fn covering(size: [u32; 2]) -> Self {
        Self {
            attributes: Vec::new(),
            topology: Topology::TriangleList,
            primitive_restart: false,
            rasterizer_discard: false,
            viewport: Viewport { offset: [0.0; 2], size: size.map(|extent| extent as f32), depth: [0.0, 1.0] },
            scissor: Rect::of_size(size),
            depth_clip: true,
            depth_clamp: false,
            polygon_mode: PolygonMode::Fill,
            cull_mode: CullMode::None,
            front_face: FrontFace::CounterClockwise,
            depth_bias: None,
            line_width: 1.0,
            samples: 1,
            sample_mask: u32::MAX,
            sample_shading: false,
            alpha_to_coverage: false,
            alpha_to_one: false,
            depth_test: None,
            depth_write: false,
            depth_bounds: None,
            stencil_test: None,
            colours: Vec::new(),
            blend_constants: [0.0; 4],
            logic_op: None,
        }
    }
}

//! An entry point's execution modes.

use crate::context::{Context, Result, reserve_first};
use spirvkit_core::Id;
use spirvkit_core::grammar::{ExecutionMode, Op, word};
use std::fmt;

/// The execution modes of an entry point, with a typed answer for those that a pipeline depends on.
///
/// ```
/// # use spirvkit_reflect::{Origin, Reflect};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let modes = &reflection.entry_points()[0].modes;
/// assert_eq!((modes.origin(), modes.depth_bound()), (Some(Origin::UpperLeft), None));
/// // These belong to other stages than the fragment stage.
/// assert_eq!((modes.input_primitive(), modes.output_primitive()), (None, None));
/// assert_eq!((modes.spacing(), modes.vertex_order()), (None, None));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
pub struct Modes(Vec<Mode>);

/// One execution mode. It displays as in assembly.
///
/// ```
/// # use spirvkit_reflect::{ModeOperand, Reflect};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let local_size = &reflection.entry_points()[0].modes.all()[0];
/// assert_eq!(local_size.operands, [64, 1, 1].map(ModeOperand::Value));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Mode {
    /// Which mode it is.
    pub mode: ExecutionMode,
    /// Its operands.
    pub operands: Vec<ModeOperand>,
}

/// An operand of a [`Mode`].
///
/// See the [example of `Mode`](crate::Mode).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum ModeOperand {
    /// A literal, or the value of a constant after specialisation.
    Value(u64),
    /// An id that has no scalar value, such as a type.
    Id(Id),
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.mode)?;
        self.operands.iter().try_for_each(|operand| match operand {
            ModeOperand::Value(value) => write!(f, " {value}"),
            ModeOperand::Id(id) => write!(f, " {id}"),
        })
    }
}

/// Declares enums whose variants each stand for a mode, with a method that finds the variant for one.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $mode:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize))]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($mode), "`.")] $variant,)*
        }

        impl $name {
            fn of(mode: &Mode) -> Option<Self> {
                match mode.mode {
                    $(ExecutionMode::$mode => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}

choices! {
    /// How the depth that a fragment shader writes relates to the interpolated one.
    ///
    /// See the [example of `Modes`](crate::Modes).
    DepthBound { Greater = DepthGreater, Less = DepthLess, Unchanged = DepthUnchanged, }
    /// The corner from which fragment coordinates count.
    ///
    /// See the [example of `Modes`](crate::Modes).
    Origin { UpperLeft = OriginUpperLeft, LowerLeft = OriginLowerLeft, }
    /// How the tessellator divides edges.
    ///
    /// See the [example of `Modes`](crate::Modes).
    Spacing { Equal = SpacingEqual, FractionalEven = SpacingFractionalEven, FractionalOdd = SpacingFractionalOdd, }
    /// The winding of the triangles that the tessellator makes.
    ///
    /// See the [example of `Modes`](crate::Modes).
    VertexOrder { Clockwise = VertexOrderCw, CounterClockwise = VertexOrderCcw, }
    /// What a geometry shader takes in, or the domain that the tessellator divides.
    ///
    /// See the [example of `Modes`](crate::Modes).
    InputPrimitive {
        Points = InputPoints, Lines = InputLines, LinesAdjacency = InputLinesAdjacency, Triangles = Triangles,
        TrianglesAdjacency = InputTrianglesAdjacency, Quads = Quads, Isolines = Isolines,
    }
    /// What a geometry or mesh shader gives out.
    ///
    /// See the [example of `Modes`](crate::Modes).
    OutputPrimitive {
        Points = OutputPoints, Lines = OutputLinesEXT, LineStrip = OutputLineStrip, Triangles = OutputTrianglesEXT,
        TriangleStrip = OutputTriangleStrip,
    }
}

impl Modes {
    pub(crate) fn read(cx: &Context<'_, '_>, function: Id) -> Result<Self> {
        let mut modes = Vec::new();
        for inst in cx.module.modes(function) {
            cx.spend(1, function)?;
            let has_literals = inst.op() == Op::ExecutionMode;
            let operands = inst.words_from(word::ExecutionMode::PARAMETERS).iter().map(|&word| match has_literals {
                true => ModeOperand::Value(word.into()),
                false => cx.constants.bits(Id(word)).map_or(ModeOperand::Id(Id(word)), ModeOperand::Value),
            });
            reserve_first(&mut modes);
            modes
                .push(Mode { mode: ExecutionMode(inst.word(word::ExecutionMode::MODE)), operands: operands.collect() });
        }
        Ok(Self(modes))
    }

    /// All of them, in the module's order.
    pub fn all(&self) -> &[Mode] {
        &self.0
    }

    /// The first that is `mode`.
    pub fn get(&self, mode: ExecutionMode) -> Option<&Mode> {
        self.0.iter().find(|found| found.mode == mode)
    }

    /// Whether one of them is `mode`.
    pub fn has(&self, mode: ExecutionMode) -> bool {
        self.get(mode).is_some()
    }

    /// The first operand of `mode`.
    pub fn value(&self, mode: ExecutionMode) -> Option<u32> {
        let ModeOperand::Value(value) = self.get(mode)?.operands.first()? else { return None };
        u32::try_from(*value).ok()
    }

    /// Whether the depth and stencil tests run before the fragment shader.
    pub fn early_fragment_tests(&self) -> bool {
        self.has(ExecutionMode::EarlyFragmentTests)
    }

    /// Whether the fragment shader writes its own depth.
    pub fn depth_replacing(&self) -> bool {
        self.has(ExecutionMode::DepthReplacing)
    }

    /// What the fragment shader promises of that depth.
    pub fn depth_bound(&self) -> Option<DepthBound> {
        self.0.iter().find_map(DepthBound::of)
    }

    /// The origin of fragment coordinates.
    pub fn origin(&self) -> Option<Origin> {
        self.0.iter().find_map(Origin::of)
    }

    /// The tessellator's spacing. Either tessellation stage may give it.
    pub fn spacing(&self) -> Option<Spacing> {
        self.0.iter().find_map(Spacing::of)
    }

    /// The tessellator's winding. Either tessellation stage may give it.
    pub fn vertex_order(&self) -> Option<VertexOrder> {
        self.0.iter().find_map(VertexOrder::of)
    }

    /// Whether the tessellator makes points.
    pub fn point_mode(&self) -> bool {
        self.has(ExecutionMode::PointMode)
    }

    /// A geometry shader's input, or the tessellator's domain.
    pub fn input_primitive(&self) -> Option<InputPrimitive> {
        self.0.iter().find_map(InputPrimitive::of)
    }

    /// A geometry or mesh shader's output.
    pub fn output_primitive(&self) -> Option<OutputPrimitive> {
        self.0.iter().find_map(OutputPrimitive::of)
    }

    /// The vertices of a tessellation patch, or the most that a geometry or mesh shader gives out.
    pub fn output_vertices(&self) -> Option<u32> {
        self.value(ExecutionMode::OutputVertices)
    }

    /// The most primitives that a mesh shader gives out.
    pub fn output_primitives(&self) -> Option<u32> {
        self.value(ExecutionMode::OutputPrimitivesEXT)
    }

    /// How many times a geometry shader runs for each primitive.
    pub fn invocations(&self) -> Option<u32> {
        self.value(ExecutionMode::Invocations)
    }
}

//! Any fixed-function state.

use super::choices::Choices;
use spirvkit::device::state::{
    Attribute, Blend, BlendEquation, BlendFactor, BlendOp, ColourTarget, CullMode, DepthBias, DrawState, FrontFace,
    LogicOp, PolygonMode, Rect, StencilFace, StencilOp, Topology,
};
use spirvkit::exec::{CompareOp, TexelFormat};

impl Choices<'_> {
    /// The state of a draw to targets of this `size`.
    pub(super) fn state(&mut self, size: [u32; 2]) -> DrawState {
        let mut state = DrawState::covering(size);
        let attribute = |location| Attribute {
            location: self.near(location),
            binding: self.near(0),
            format: self.format_near(TexelFormat::Rgba32Float),
            offset: self.near(16 * location),
        };
        state.attributes = [0, 1].map(attribute).to_vec();
        state.topology = self.sometimes(2, |it| it.any(Topology::ALL)).unwrap_or(Topology::TriangleList);
        state.primitive_restart = self.one_in(2);
        state.rasterizer_discard = self.one_in(32);
        state.viewport.offset = size.map(|extent| self.float_near(0.0) * extent as f32);
        state.viewport.size = size.map(|extent| self.float_near(1.0) * extent as f32);
        state.viewport.depth = [0.0, 1.0].map(|depth| self.float_near(depth));
        state.scissor = self.rect(size);
        state.depth_clip = !self.one_in(2);
        state.depth_clamp = self.one_in(2);
        state.polygon_mode = self.sometimes(4, |it| it.any(PolygonMode::ALL)).unwrap_or_default();
        state.cull_mode = self.sometimes(4, |it| it.any(CullMode::ALL)).unwrap_or_default();
        state.front_face = self.any(FrontFace::ALL);
        state.depth_bias =
            self.sometimes(4, |it| DepthBias { constant: it.float(), clamp: it.float(), slope: it.float() });
        state.line_width = self.float_near(1.0);
        state.samples = self.near(1);
        state.sample_mask = self.near(u32::MAX);
        state.sample_shading = self.one_in(4);
        state.alpha_to_coverage = self.one_in(4);
        state.alpha_to_one = self.one_in(4);
        state.depth_test = self.sometimes(2, Self::compare_op);
        state.depth_write = self.one_in(2);
        state.depth_bounds = self.sometimes(8, |it| it.several(Self::float));
        state.stencil_test = self.sometimes(4, |it| it.several(Self::stencil_face));
        state.colours = (0..self.below(3)).map(|_| self.colour_target()).collect();
        state.blend_constants = self.several(Self::float);
        state.logic_op = self.sometimes(8, |it| it.any(LogicOp::ALL));
        state
    }

    pub(super) fn format_near(&mut self, usual: TexelFormat) -> TexelFormat {
        self.rarely(|it| it.any(TexelFormat::ALL)).unwrap_or(usual)
    }

    /// Mostly the rectangle of this `size` at the origin.
    pub(super) fn rect(&mut self, size: [u32; 2]) -> Rect {
        Rect { offset: self.several(|it| it.near(0) as i32), size: size.map(|extent| self.near(extent)) }
    }

    fn compare_op(&mut self) -> CompareOp {
        use CompareOp::{Always, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Never, NotEqual};
        self.any(&[Less, Always, Equal, Greater, GreaterOrEqual, LessOrEqual, Never, NotEqual])
    }

    fn stencil_face(&mut self) -> StencilFace {
        let [fail, pass, depth_fail] = self.several(|it| it.any(StencilOp::ALL));
        let [compare_mask, write_mask, reference] = self.several(Self::byte);
        StencilFace { fail, pass, depth_fail, compare: self.compare_op(), compare_mask, write_mask, reference }
    }

    fn colour_target(&mut self) -> ColourTarget {
        let equation = |it: &mut Self| BlendEquation {
            source: it.any(BlendFactor::ALL),
            destination: it.any(BlendFactor::ALL),
            op: it.any(BlendOp::ALL),
        };
        let blend = self.sometimes(2, |it| Blend { colour: equation(it), alpha: equation(it) });
        ColourTarget { blend, write_mask: self.several(|it| !it.one_in(8)) }
    }
}

//! The vertex and fragment stages: a grid of invocations, each with its own element of the caller's slices.

use crate::code::Input;
use crate::dispatch::Stage;
use crate::machine::{Mask, Register, Registers, Shape};
use crate::{Bindings, Error, Observer, Program, Slot};
use spirvkit_core::grammar::ExecutionModel;

/// A location or a built-in that passes between the caller and a vertex or fragment shader.
#[derive(Clone, Copy)]
pub(crate) struct Varying {
    /// Its words for each invocation.
    pub words: u32,
    pub is_integer: bool,
    /// Whether it is an output, or an input with a default.
    pub is_optional: bool,
}

impl Program {
    /// Its stage.
    pub fn stage(&self) -> ExecutionModel {
        self.stage
    }

    /// The bytes for each invocation in a plain slice at `slot`, if that is an output or an input that it uses.
    pub fn element_size(&self, slot: Slot) -> Option<usize> {
        let resource = self.needs.resources.iter().find(|resource| resource.slot == slot)?;
        Some(4 * resource.expected.varying?.words as usize)
    }

    /// Runs a fragment shader for each pixel of a width and a height, or a vertex shader for a number of vertices and
    /// of instances.
    ///
    /// An input or an output has an element for each invocation, row after row or instance after instance. An input
    /// may instead have one row for all rows, or one element for all invocations. Outputs that are not bound are
    /// dropped, and a discarded fragment leaves its elements as they were.
    ///
    /// ```
    /// use spirvkit_core::{Module, grammar::BuiltIn};
    /// use spirvkit_exec::{Bindings, Execute, Options, Slot};
    ///
    /// let module = Module::parse(include_bytes!("../shaders/fullscreen.vert.spv"))?;
    /// let (view, mut corners) = ([1.0f32, 1.0, 0.0, 0.0], [[0.0f32; 4]; 3]);
    /// let position = Slot::BuiltInOutput(BuiltIn::Position);
    /// let mut bindings = Bindings::new().read((0, 1), &view).write(position, &mut corners);
    /// module.prepare(&Options::default())?.draw([3, 1], &mut bindings)?;
    /// assert_eq!(corners[2], [3.0, -1.0, 0.0, 1.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is a compute shader, `bindings` do not suit it, the draw is past a limit, or the shader has a fault.
    pub fn draw(&self, size: [u32; 2], bindings: &mut Bindings<'_>) -> Result<(), Error> {
        self.draw_with(size, bindings, &())
    }

    /// As [`draw`](Self::draw), telling `observer` of messages, traces and progress.
    pub fn draw_with(&self, size: [u32; 2], bindings: &mut Bindings<'_>, observer: &dyn Observer) -> Result<(), Error> {
        if self.stage == ExecutionModel::GLCompute {
            return Err(Error::Request("a compute shader is dispatched in workgroups, not drawn".to_owned()));
        }
        let draw = Draw::new(self, size)?;
        draw.admit(bindings)?;
        self.run(&draw, bindings, observer)
    }
}

/// Each workgroup of its shape is one subgroup.
struct Draw<'a> {
    program: &'a Program,
    size: [u32; 2],
    is_fragment: bool,
    /// The lanes of all batches, with those that only fill up a quad.
    lanes: u64,
    shape: Shape,
}

impl<'a> Draw<'a> {
    fn new(program: &'a Program, size: [u32; 2]) -> Result<Self, Error> {
        let ([width, height], limit) = (size.map(u64::from), program.options.limits.invocations.min(u32::MAX.into()));
        if width * height > limit {
            let message = format!("the draw has {} invocations, and the limit is {limit}", width * height);
            return Err(Error::Request(message));
        }
        let is_fragment = program.stage == ExecutionModel::Fragment;
        let lanes = if is_fragment { width.next_multiple_of(2) * height.next_multiple_of(2) } else { width * height };
        let groups = lanes.div_ceil(program.options.subgroup_size.into()).min(program.groups_in_batch() as u64);
        Ok(Self { program, size, is_fragment, lanes, shape: program.shape(groups.max(1) as usize) })
    }

    /// Fails unless each varying that is bound has a fitting number of elements.
    fn admit(&self, bindings: &Bindings<'_>) -> Result<(), Error> {
        let [width, height] = self.size.map(u128::from);
        for resource in &self.program.needs.resources {
            let (slot, name, all) = (resource.slot, &resource.name, width * height);
            let (Some(varying), Some((length, image))) = (resource.expected.varying, bindings.extent(slot)) else {
                continue;
            };
            let (size, bound, unit) = match image {
                Some(image) => (1, image.size.into_iter().map(u128::from).product(), "texels"),
                None => (4 * u128::from(varying.words), length as u128, "bytes"),
            };
            if bound != all * size && (resource.is_written || bound != size && bound != width * size) {
                let message = format!(
                    "{all} invocations need {} {unit} for {slot} ({name}), {size} each, but {bound} are bound",
                    all * size
                );
                return Err(Error::Binding { slot, message });
            }
        }
        Ok(())
    }

    /// The column and the row of each lane of a batch. Fragments go quad by quad, and may be one beyond an edge.
    fn positions(&self, batch: u64) -> impl Iterator<Item = [u32; 2]> + use<> {
        let first = batch * self.shape.lanes() as u64;
        let (shift, count) = (u32::from(self.is_fragment), (self.lanes - first).min(self.shape.lanes() as u64) as u32);
        let (columns, cell) = (self.size[0].div_ceil(1 << shift), first >> (2 * shift));
        let (mut column, mut row) = ((cell % u64::from(columns)) as u32, (cell / u64::from(columns)) as u32);
        (0..count).map(move |lane| {
            let corner = lane & (3 * shift);
            if corner == 0 && lane != 0 {
                (column, row) = if column + 1 == columns { (0, row + 1) } else { (column + 1, row) };
            }
            [column << shift | corner & 1, row << shift | corner >> 1]
        })
    }

    fn is_inside(&self, [x, y]: [u32; 2]) -> bool {
        x < self.size[0] && y < self.size[1]
    }

    /// The element of a position; or for one beyond an edge, of the position that is `steps` back.
    fn element(&self, position: [u32; 2], steps: u32) -> u32 {
        let back = |axis: usize| if position[axis] < self.size[axis] { 0 } else { steps };
        position[1].saturating_sub(back(1)) * self.size[0] + position[0].saturating_sub(back(0))
    }
}

impl Stage for Draw<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn batches(&self) -> u64 {
        self.lanes.div_ceil(self.shape.lanes() as u64)
    }

    /// The only built-in that lowering asks this stage for is the index in the subgroup.
    fn begin(&self, inputs: &[(Input, Register)], registers: &Registers<'_>) {
        for &(_, register) in inputs.iter().filter(|(input, _)| matches!(input, Input::BuiltIn(..))) {
            let row = registers.output(register, false);
            (0..self.shape.lanes()).for_each(|lane| row.set(lane, (lane % self.shape.subgroup_size) as u32));
        }
    }

    fn begin_batch(&self, batch: u64, inputs: &[(Input, Register)], registers: &Registers<'_>) -> Mask {
        let positions: Vec<_> = self.positions(batch).collect();
        let traced = self.program.options.trace.filter(|id| id[2] == 0).map(|[x, y, _]| [x, y]);
        for &(input, register) in inputs {
            let word = |position: [u32; 2]| match input {
                Input::Position(axis) => Some(position[axis as usize]),
                Input::Element => Some(self.element(position, 1)),
                Input::ElementBehind => Some(self.element(position, 2)),
                Input::IsHelper => Some((!self.is_inside(position)).into()),
                Input::IsTraced => Some((Some(position) == traced).into()),
                _ => None,
            };
            let Some(first) = word(positions[0]) else { continue };
            if positions.iter().all(|&position| word(position) == Some(first)) {
                registers.fill(register, first);
            } else {
                let row = registers.output(register, false);
                positions.iter().enumerate().for_each(|(lane, &position)| row.set(lane, word(position).unwrap_or(0)));
            }
        }
        // Helpers run only where another invocation can tell.
        let has_helpers = self.program.needs.uses_subgroups;
        (0..positions.len()).filter(|&lane| has_helpers || self.is_inside(positions[lane])).collect()
    }

    fn describe(&self, batch: u64, lane: usize) -> String {
        let position @ [x, y] = self.positions(batch).nth(lane).unwrap_or_default();
        match (self.is_fragment, self.is_inside(position)) {
            (true, true) => format!("the invocation for pixel ({x}, {y})"),
            (true, false) => format!("the helper invocation for pixel ({x}, {y})"),
            (false, _) if self.size[1] == 1 => format!("the invocation for vertex {x}"),
            (false, _) => format!("the invocation for vertex {x} of instance {y}"),
        }
    }
}

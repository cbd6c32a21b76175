//! Runs the vertex shader on the distinct vertices of a job, and makes a packet of its primitives.

use super::assembly::{Assembly, Job, Pattern};
use super::clip::Shaded;
use super::packet::Packet;
use super::schedule::Pass;
use super::setup::Setup;
use fearless_simd::{Level, dispatch};
use spirvkit_core::grammar::BuiltIn;
use spirvkit_exec::shading::{CHUNK_LANES, Invocation, LaneSet, Shader};
use spirvkit_exec::{Error, Slot};

/// One thread's state for the vertex stage.
pub(super) struct Vertices<'s, 'a> {
    pass: &'s Pass<'s>,
    shader: &'s mut Shader<'a>,
    assembly: Assembly,
    shaded: Shaded,
    /// The words of one location, or of one output, in each lane.
    rows: [Vec<[u32; CHUNK_LANES]>; 4],
}

impl<'s, 'a> Vertices<'s, 'a> {
    pub(super) fn new(pass: &'s Pass<'s>, shader: &'s mut Shader<'a>) -> Self {
        let rows = std::array::from_fn(|_| vec![[0; CHUNK_LANES]; shader.lanes() / CHUNK_LANES]);
        Self { pass, shader, assembly: Assembly::new(), shaded: Shaded::default(), rows }
    }

    pub(super) fn run(&mut self, job: &Job, packet: &mut Packet) -> Result<(), Error> {
        let (plan, lanes) = (self.pass.plan, self.shader.lanes());
        let pattern = Pattern::of(plan.state.topology);
        self.assembly.assemble(job, pattern, self.pass.indices);
        let count = self.assembly.vertices.len();
        self.shaded.resize(&plan.clipper, count);
        packet.begin(plan, job.view, count);
        for first in (0..count).step_by(lanes) {
            let end = count.min(first + lanes);
            self.run_batch(job, first, end)?;
            self.keep_outputs(first, end, packet)?;
        }
        if !plan.bounds.is_empty() {
            dispatch!(Level::new(), _simd => self.shaded.project(&plan.clipper, &mut packet.corners));
            Setup { plan, shaded: &self.shaded, packet }.add_all(&self.assembly.primitives, pattern.corners);
        }
        packet.sort(plan);
        Ok(())
    }

    /// Runs the shader on the vertices from `first` to `end`.
    fn run_batch(&mut self, job: &Job, first: usize, end: usize) -> Result<(), Error> {
        let vertices = &self.assembly.vertices[first..end];
        let Pass { plan, buffers, indices, .. } = self.pass;
        let chunks = vertices.len().div_ceil(CHUNK_LANES);
        let first_instance = job.call.first_instance;
        let mut strays = Vec::new();
        for (fetch, bytes) in plan.fetches.iter().zip(buffers) {
            dispatch!(Level::new(), _simd => for (chunk, own) in vertices.chunks(CHUNK_LANES).enumerate() {
                let (words, outside) = fetch.read(bytes, own, first_instance);
                for (row, words) in self.rows.iter_mut().zip(&words) {
                    row[chunk] = *words;
                }
                if outside != 0 {
                    strays.push((fetch, bytes.len(), chunk * CHUNK_LANES + outside.trailing_zeros() as usize));
                }
            });
            for &(word, input) in &fetch.inputs {
                self.shader.set_input(input, self.rows[word][..chunks].as_flattened());
            }
        }
        for (index, input) in plan.vertex.program.interface().inputs.iter().enumerate() {
            let Slot::BuiltInInput(built_in) = input.slot else { continue };
            let word = match built_in {
                BuiltIn::InstanceIndex | BuiltIn::InstanceId if job.call.instances == 1 => first_instance,
                BuiltIn::VertexIndex | BuiltIn::VertexId | BuiltIn::InstanceIndex | BuiltIn::InstanceId => {
                    let axis = usize::from(matches!(built_in, BuiltIn::InstanceIndex | BuiltIn::InstanceId));
                    let row = self.rows[0][..chunks].as_flattened_mut();
                    row.iter_mut().zip(vertices).for_each(|(word, vertex)| *word = vertex[axis]);
                    self.shader.set_input(index, row);
                    continue;
                }
                BuiltIn::BaseVertex if indices.is_some() => job.call.vertex_offset as u32,
                BuiltIn::BaseVertex => job.call.first,
                BuiltIn::BaseInstance => first_instance,
                BuiltIn::DrawIndex => job.draw_index,
                BuiltIn::ViewIndex => job.view,
                _ => 0,
            };
            self.shader.fill_input(index, word);
        }
        self.shader.run(&LaneSet::first(vertices.len()), &|lane| Invocation::at(vertices[lane]))?;

        if let Some(((vertex, position), indices)) =
            self.assembly.stray.zip(*indices).filter(|it| (first..end).contains(&it.0.0))
        {
            let problem = format!("takes its number from index {position} of a buffer of {} indices", indices.count());
            self.shader.report_out_of_bounds(None, vertex - first, &problem);
        }
        for (fetch, length, lane) in strays {
            let problem = fetch.problem(vertices[lane], first_instance, length);
            self.shader.report_out_of_bounds(Some(fetch.inputs[0].1), lane, &problem);
        }
        Ok(())
    }

    /// Takes the outputs of the batch that has run the vertices from `first` to `end`.
    fn keep_outputs(&mut self, first: usize, end: usize, packet: &mut Packet) -> Result<(), Error> {
        let (plan, all) = (self.pass.plan, LaneSet::first(end - first));
        if plan.state.rasterizer_discard {
            return Ok(());
        }
        let padded = (end - first).next_multiple_of(CHUNK_LANES);
        for (wanted, row) in plan.clipper.wanted.iter().zip(&mut self.shaded.rows) {
            let Some(output) = wanted.output else { continue };
            self.shader.read_output(output, &mut row[first..first + padded]);
            if wanted.is_required {
                self.shader.require_output(output, &all);
            }
        }
        let row = &mut self.rows[0].as_flattened_mut()[..padded];
        let stride = packet.stride;
        for (word, carried) in plan.linkage.carried.iter().enumerate() {
            let Some(output) = carried.output else { continue };
            self.shader.read_output(output, row);
            let vertices = packet.words[first * stride..end * stride].chunks_exact_mut(stride);
            vertices.zip(&*row).for_each(|(vertex, &value)| vertex[word] = value);
            if self.shader.is_checked() {
                self.shader
                    .undefined_lanes(output, &all)
                    .lanes()
                    .for_each(|lane| packet.leave_undefined(first + lane, word));
            }
        }
        Ok(())
    }
}

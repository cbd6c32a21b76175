//! The inputs and outputs of vertex and fragment shaders. Each variable is a local, which is filled from the caller's
//! slices at the start or copied to them at the end.

use super::layout::Layout;
use super::numbers::{FLOAT, WORD, word_count};
use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering, Number};
use crate::Slot;
use crate::bindings::Resource;
use crate::code::{Effect, Input, Source, Value};
use crate::draw::Varying;
use crate::image::Expected;
use crate::machine::FIRST_RESOURCE_REGION;
use crate::operations::{Elements, ReadVarying, WriteVarying};
use hashbrown::HashMap;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{BuiltIn, ExecutionModel, Op};
use spirvkit_core::{EntryPoint, Id, Inst, Scalar, Type};
use spirvkit_reflect::{InterfaceVariable, Reflection};
use std::collections::BTreeMap;

/// Consecutive scalars of a variable that lie in one slot.
#[derive(Clone, Copy)]
struct Piece {
    slot: Slot,
    first_word: u32,
    first_scalar: usize,
    scalars: usize,
    is_flat: bool,
}

/// Where reflection says that the entry point's inputs and outputs lie.
#[derive(Default)]
pub(super) struct Varyings {
    pieces: HashMap<Id, Vec<Piece>>,
    outputs: Vec<Id>,
    /// The words of each slot, and its resource once it has one.
    slots: HashMap<Slot, (u32, Option<u32>)>,
}

/// The words that a scalar takes in a slot. One of 16 bits is widened, and a pointer has no width.
fn words_of(scalar: &Type) -> u32 {
    if scalar.width == 64 || scalar.is_pointer() { 2 } else { 1 }
}

impl<'m> Lowering<'m> {
    /// Starts on a vertex or fragment shader.
    pub(super) fn begin_draw(&mut self, entry: &EntryPoint) -> Lowered {
        self.workgroup_size = [self.options.subgroup_size, 1, 1];
        if entry.model == ExecutionModel::Fragment {
            self.begin_fragment();
        }
        let reflection = Reflection::new(self.constants).map_err(|found| Box::new(found[0].clone()))?;
        let mut entries = reflection.entry_points().iter().zip(self.module.entry_points());
        let Some((entry, _)) = entries.find(|(_, declared)| declared.inst == entry.inst) else { return Ok(()) };
        entry.inputs.iter().try_for_each(|input| self.add_pieces(input, Slot::Input, Slot::BuiltInInput))?;
        entry.outputs.iter().try_for_each(|output| self.add_pieces(output, Slot::Output, Slot::BuiltInOutput))?;
        self.varyings.outputs = entry.outputs.iter().map(|output| output.variable).collect();
        self.varyings.outputs.dedup();
        Ok(())
    }

    fn add_pieces(
        &mut self,
        it: &InterfaceVariable<'_>,
        located: fn(u32) -> Slot,
        built_in: fn(BuiltIn) -> Slot,
    ) -> Lowered {
        if it.per_vertex.is_some() {
            return self.unsupported("inputs that are `PerVertexKHR`");
        }
        let whole =
            it.builtin.map(|which| Lowered::Ok((built_in(which), self.words_of_type(it.ty)? as u32))).transpose()?;
        let whole = whole.map(|(slot, words)| (slot, 0..words, it.first_scalar, it.scalars, true));
        let parts = it.slots.iter().map(|part| {
            // Blending from two sources allows only one attachment, so the next location is free for the second.
            let slot = located(part.location.saturating_add(it.index.unwrap_or(0)));
            (slot, part.components(), part.first_scalar, part.count.into(), part.interpolation.flat)
        });
        for (slot, words, first_scalar, scalars, is_flat) in whole.into_iter().chain(parts) {
            let (total, _) = self.varyings.slots.entry(slot).or_default();
            *total = words.end.max(*total);
            let (first_scalar, scalars) = (first_scalar as usize, scalars as usize);
            let piece = Piece { slot, first_word: words.start, first_scalar, scalars, is_flat };
            self.varyings.pieces.entry(it.variable).or_default().push(piece);
        }
        Ok(())
    }

    /// The pieces of the variable at `pointer`, each with the type of its scalars and the pointer to the first.
    fn pieces(&mut self, pointer: &Pointer) -> Lowered<Vec<(Piece, &'m Type, Pointer)>> {
        let Some(pieces) = self.varyings.pieces.get(&pointer.target.id).cloned() else {
            return self
                .unsupported(format_args!("{}, which has no location and is no built-in", pointer.target.name()));
        };
        let scalars = self.placed_leaves(pointer.ty, Layout::Packed)?;
        let place = |piece: Piece| {
            let &(ty, offset) = scalars.get(piece.first_scalar)?;
            Some((piece, ty, Pointer { displacement: offset as u32, ..pointer.clone() }))
        };
        Ok(pieces.into_iter().filter_map(place).collect())
    }

    /// The slice of `slot`, whose first use is by the variable at `pointer`.
    fn elements(&mut self, slot: Slot, pointer: &Pointer, scalar: &Type, is_optional: bool) -> Elements {
        let (words, resource) = self.varyings.slots.entry(slot).or_default();
        let index = *resource.get_or_insert_with(|| {
            let varying = Varying { words: *words, is_integer: scalar.scalar != Scalar::Float, is_optional };
            self.needs.resources.push(Resource {
                slot,
                name: pointer.target.name(),
                is_array: false,
                least_bytes: 0,
                is_written: matches!(slot, Slot::Output(_) | Slot::BuiltInOutput(_)),
                escapes: false,
                expected: Expected { varying: Some(varying), ..Expected::default() },
            });
            self.needs.resources.len() as u32 - 1
        });
        Elements { region: FIRST_RESOURCE_REGION + index, words: *words }
    }

    /// An `Input` variable, filled from its slots.
    pub(super) fn varying_input(&mut self, variable: Inst<'m>) -> Lowered<Pointer> {
        let mut pointer = self.local_variable(variable)?;
        for (piece, ty, mut place) in self.pieces(&pointer)? {
            let words = match piece.slot {
                // The variable is the local itself, and so follows a demotion.
                Slot::BuiltInInput(BuiltIn::HelperInvocation) if ty.id == pointer.ty => {
                    pointer.space = self.helper.map_or(pointer.space, Space::Local);
                    continue;
                }
                Slot::BuiltInInput(built_in) if is_of_subgroups(built_in) => {
                    let component = |index| self.built_in(built_in, index).map(Number::low);
                    (0..piece.scalars.min(4) as u32).map(component).collect::<Lowered<_>>()?
                }
                _ => self.read_piece(piece, ty, &pointer),
            };
            for scalar in words.chunks_exact(words_of(ty) as usize) {
                let narrowed = Format::of(ty).filter(|it| word_count(*it) == 1).map(|it| self.in_format(scalar[0], it));
                self.store(&place, ty.id, narrowed.as_ref().map_or(scalar, Number::words))?;
                place.displacement += 4 * words_of(ty);
            }
        }
        Ok(pointer)
    }

    fn read_piece(&mut self, piece: Piece, scalar: &Type, pointer: &Pointer) -> Vec<Value> {
        let count = piece.scalars * words_of(scalar) as usize;
        let defaults = if let Slot::BuiltInInput(built_in) = piece.slot { self.defaults(built_in) } else { Vec::new() };
        let elements = self.elements(piece.slot, pointer, scalar, !defaults.is_empty());
        let is_smooth = !piece.is_flat && scalar.scalar == Scalar::Float && scalar.width <= 32
            || piece.slot == Slot::BuiltInInput(BuiltIn::FragCoord);
        let mut inputs = [Input::Element, Input::ElementBehind].map(|it| self.code.given(Source::Input(it))).to_vec();
        inputs.extend(Number::flatten(defaults));
        self.operation(ReadVarying { elements, first: piece.first_word, is_smooth }, Effect::Reads, &inputs, count)
    }

    /// What a built-in input is if the caller does not bind it, or nothing if the caller must.
    fn defaults(&mut self, built_in: BuiltIn) -> Vec<Number> {
        let [x, y] = [0, 1].map(|axis| Number::word(self.code.given(Source::Input(Input::Position(axis)))));
        let ([zero, one], half) = ([0, 1].map(|bits| self.integer(WORD, bits)), self.float(FLOAT, 0.5));
        match built_in {
            BuiltIn::FragCoord => {
                let corner = [x, y].map(|it| self.convert(Op::ConvertUToF, it, FLOAT));
                let [x, y] = corner.map(|it| self.apply(Op::FAdd, &[it, half]));
                vec![x, y, zero, self.float(FLOAT, 1.0)]
            }
            BuiltIn::VertexIndex | BuiltIn::VertexId => vec![x],
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => vec![y],
            BuiltIn::FrontFacing | BuiltIn::SampleMask | BuiltIn::FullyCoveredEXT | BuiltIn::FragInvocationCountEXT => {
                vec![one]
            }
            BuiltIn::FragSizeEXT => vec![one, one],
            BuiltIn::SamplePosition => vec![half, half],
            BuiltIn::BaseVertex
            | BuiltIn::BaseInstance
            | BuiltIn::DrawIndex
            | BuiltIn::DeviceIndex
            | BuiltIn::ViewIndex
            | BuiltIn::PrimitiveId
            | BuiltIn::Layer
            | BuiltIn::ViewportIndex
            | BuiltIn::SampleId
            | BuiltIn::ShadingRateKHR => vec![zero],
            _ => Vec::new(),
        }
    }

    /// Ends the entry point by copying its `Output` variables to their slots.
    pub(super) fn write_outputs(&mut self) -> Lowered {
        let mut slots = BTreeMap::new();
        for id in std::mem::take(&mut self.varyings.outputs) {
            let (pointer, zero) = (self.pointer(id)?, self.code.constant(0));
            self.begin(self.module.definition(id).unwrap_or(self.inst));
            for (piece, ty, mut place) in self.pieces(&pointer)? {
                let elements = self.elements(piece.slot, &pointer, ty, true);
                let mut words = Vec::new();
                for _ in 0..piece.scalars {
                    let scalar = self.load(&place, ty.id)?;
                    match Format::of(ty).filter(|format| matches!(format.width(), 8 | 16)) {
                        Some(format) => words.push(self.as_word(Number::new(format, &scalar), ty).low()),
                        None => words.extend(scalar),
                    }
                    place.displacement += 4 * words_of(ty);
                }
                let blank = || (elements, self.code.site, vec![zero; elements.words as usize]);
                let (_, _, all) = slots.entry(piece.slot).or_insert_with(blank);
                all.iter_mut().skip(piece.first_word as usize).zip(words).for_each(|(own, word)| *own = word);
            }
        }
        if slots.is_empty() {
            return Ok(());
        }
        self.unless_helper(|this| {
            for (elements, site, mut words) in slots.into_values() {
                this.code.site = site;
                words.insert(0, this.code.given(Source::Input(Input::Element)));
                this.operation(WriteVarying(elements), Effect::Acts, &words, 0);
            }
            Ok(())
        })
    }
}

fn is_of_subgroups(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId)
        || (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in)
}

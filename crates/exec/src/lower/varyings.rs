//! The inputs and outputs of vertex and fragment shaders. Each variable is a local, which is filled at the start from
//! words that the stage gives, or is handed to the stage at the end.

use super::layout::Layout;
use super::numbers::word_count;
use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering, Number};
use crate::Slot;
use crate::batch::Register;
use crate::code::{Effect, Kind, Local, Schedule, Source, Value};
use crate::image::{Expected, Varying};
use crate::interface::{InputWord, OutputWord, Part};
use crate::machine::Input;
use crate::needs::Resource;
use crate::operations::Finish;
use hashbrown::{HashMap, HashSet};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::{BuiltIn, ExecutionMode, ExecutionModel, ExtSet, Op};
use spirvkit_core::{EntryInst, Id, Inst, Scalar, Type};
use spirvkit_reflect::{InterfaceVariable, Interpolation, Reflection};

/// How many words a shader's inputs and outputs may have in all. Devices allow about 128 in each direction.
const MAX_WORDS: usize = 2048;

/// Consecutive scalars of a variable that lie in one slot.
#[derive(Clone, Copy)]
struct Piece {
    slot: Slot,
    first_word: u32,
    first_scalar: usize,
    scalars: usize,
    /// How a fragment gets it, unless it is a built-in.
    interpolation: Option<Interpolation>,
}

/// Where reflection says that the entry point's inputs and outputs lie.
#[derive(Default)]
pub(super) struct Varyings {
    pieces: HashMap<Id, Vec<Piece>>,
    outputs: Vec<Id>,
    /// The words of each slot.
    slots: HashMap<Slot, u32>,
    /// The words of all pieces together.
    words: usize,
    /// The slots that have a resource, by which a slice can be bound to them.
    declared: HashSet<Slot>,
    /// The copies of input variables that hold another part than the one that they declare.
    copies: HashMap<(Id, Part), Local>,
    /// Whether what is being lowered is in the critical section of an interlock.
    pub is_interlocked: bool,
}

/// The words that a scalar takes in a slot. One of 16 bits is widened, and a pointer has no width.
fn words_of(scalar: &Type) -> u32 {
    if scalar.width == 64 || scalar.is_pointer() { 2 } else { 1 }
}

impl<'m> Lowering<'m> {
    /// Starts on a vertex or fragment shader.
    pub(super) fn begin_draw(&mut self, entry: &EntryInst) -> Lowered {
        self.workgroup_size = [self.options.subgroup_size, 1, 1];
        self.needs.interface.entry_site = self.code.site;
        if entry.model == ExecutionModel::Fragment {
            self.begin_fragment();
            let discards = |op| matches!(op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
            self.needs.interface.can_discard = self.module.instructions().any(|inst| discards(inst.op()));
            self.needs.interface.tests_early =
                self.module.mode(entry.function, ExecutionMode::EarlyFragmentTests).is_some();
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

    /// Completes what the caller of the finished `code` must know of it.
    pub(super) fn finish_interface(&mut self, code: &Schedule) {
        let needs = &mut self.needs;
        let is_written = |resource: &Resource| resource.is_written && resource.expected.varying.is_none();
        let prints = || self.module.instructions().any(|it| self.module.ext_set_of(it) == Some(ExtSet::DebugPrintf));
        if self.stage != ExecutionModel::GLCompute {
            let is_handed_on = |resource: &Resource| resource.escapes && resource.expected.images.is_empty();
            let writes = needs.resources.iter().any(|resource| is_written(resource) || is_handed_on(resource));
            needs.interface.has_side_effects |= writes || needs.writes_addresses || prints();
            needs.interface.needs_helpers = needs.uses_subgroups;
            needs.interface.keep_inputs_of(code);
        }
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
        let whole = whole.map(|(slot, words)| (slot, 0..words, it.first_scalar, it.scalars, None));
        let parts = it.slots.iter().map(|part| {
            // Blending from two sources allows only one attachment, so the next location is free for the second.
            let slot = located(part.location.saturating_add(it.index.unwrap_or(0)));
            (slot, part.components(), part.first_scalar, part.count.into(), Some(part.interpolation))
        });
        for (slot, words, first_scalar, scalars, interpolation) in whole.into_iter().chain(parts) {
            let total = self.varyings.slots.entry(slot).or_default();
            *total = words.end.max(*total);
            let (first_scalar, scalars) = (first_scalar as usize, scalars as usize);
            let piece = Piece { slot, first_word: words.start, first_scalar, scalars, interpolation };
            self.varyings.pieces.entry(it.variable).or_default().push(piece);
            self.varyings.words += words.len();
            if self.varyings.words > MAX_WORDS {
                let message = format!("the inputs and outputs have more than {MAX_WORDS} components");
                return Err(self.refusal(&crate::rules::SIZE_LIMIT, message));
            }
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

    /// Gives `slot` its resource, if the variable at `pointer` is the first to use it.
    fn declare(&mut self, slot: Slot, pointer: &Pointer, scalar: &Type) {
        if self.varyings.declared.insert(slot) {
            let varying = Varying { words: self.varyings.slots[&slot], is_integer: scalar.scalar != Scalar::Float };
            self.needs.resources.push(Resource {
                slot,
                name: pointer.target.name(),
                is_array: false,
                least_bytes: 0,
                is_written: matches!(slot, Slot::Output(_) | Slot::BuiltInOutput(_)),
                escapes: false,
                expected: Expected { varying: Some(varying), ..Expected::default() },
            });
        }
    }

    /// An `Input` variable, filled from its slots.
    pub(super) fn varying_input(&mut self, variable: Inst<'m>) -> Lowered<Pointer> {
        let mut pointer = self.local_variable(variable)?;
        let is_helper = |piece: &Piece| piece.slot == Slot::BuiltInInput(BuiltIn::HelperInvocation);
        if matches!(&self.pieces(&pointer)?[..], [(piece, ty, _)] if is_helper(piece) && ty.id == pointer.ty) {
            // The variable is the local itself, and so follows a demotion.
            pointer.space = self.helper.map_or(pointer.space, Space::Local);
        } else {
            self.fill_input(&pointer, None)?;
        }
        Ok(pointer)
    }

    /// As `pointer`, which points into an input variable, but into a copy that holds this `part` of each word.
    pub(super) fn part_of_input(&mut self, pointer: &Pointer, part: Part) -> Lowered<Pointer> {
        let id = pointer.target.id;
        if !self.varyings.pieces.contains_key(&id) {
            return self.unsupported("interpolating what is not an input");
        }
        if !self.varyings.copies.contains_key(&(id, part)) {
            let whole = self.pointer(id)?;
            let words = self.words_of_type(whole.ty)?;
            let local = self.in_prologue(id, |this, _| {
                let (local, zero) = (this.code.local(words as u32), this.code.constant(0));
                this.aim(Some(whole.target.clone()));
                this.code.add(Kind::Reset(local), &[zero], 0);
                this.fill_input(&Pointer { space: Space::Local(local), ..(*whole).clone() }, Some(part))?;
                Ok(local)
            })?;
            self.varyings.copies.insert((id, part), local);
        }
        Ok(Pointer { space: Space::Local(self.varyings.copies[&(id, part)]), ..pointer.clone() })
    }

    /// Fills the input variable at `pointer` with a `part` of each word, or else with the one that it declares.
    fn fill_input(&mut self, pointer: &Pointer, part: Option<Part>) -> Lowered {
        let site = self.code.site;
        for (piece, ty, mut place) in self.pieces(pointer)? {
            self.code.site = site;
            let words = match piece.slot {
                Slot::BuiltInInput(built_in) if is_of_subgroups(built_in) => {
                    let component = |index| self.built_in(built_in, index).map(Number::low);
                    (0..piece.scalars.min(4) as u32).map(component).collect::<Lowered<_>>()?
                }
                _ => self.read_piece(piece, ty, pointer, part)?,
            };
            for scalar in words.chunks_exact(words_of(ty) as usize) {
                let narrowed = Format::of(ty).filter(|it| word_count(*it) == 1).map(|it| self.in_format(scalar[0], it));
                self.store(&place, ty.id, narrowed.as_ref().map_or(scalar, Number::words))?;
                place.displacement += 4 * words_of(ty);
            }
        }
        Ok(())
    }

    fn read_piece(
        &mut self,
        piece: Piece,
        scalar: &Type,
        pointer: &Pointer,
        part: Option<Part>,
    ) -> Lowered<Vec<Value>> {
        self.declare(piece.slot, pointer, scalar);
        let count = piece.scalars as u32 * words_of(scalar);
        self.spend(count.into())?;
        let can_vary = self.stage == ExecutionModel::Fragment && scalar.scalar == Scalar::Float && scalar.width <= 32;
        let smooth = match piece.slot {
            Slot::BuiltInInput(BuiltIn::ClipDistance | BuiltIn::CullDistance) => Some(Interpolation::default()),
            _ => piece.interpolation.filter(|how| !how.flat),
        };
        let is_of_samples = matches!(piece.slot, Slot::BuiltInInput(BuiltIn::SampleId | BuiltIn::SamplePosition));
        self.needs.interface.is_per_sample |= is_of_samples || piece.interpolation.is_some_and(|how| how.sample);
        let part = match (smooth.filter(|_| can_vary), part) {
            (None, Some(Part::Slope(_) | Part::Perspective(_))) => {
                return Ok(vec![self.code.constant(0); count as usize]);
            }
            (None, _) => Part::Flat,
            (Some(_), Some(part)) => part,
            (Some(how), None) if how.sample => Part::Sample,
            (Some(how), None) if how.centroid => Part::Centroid,
            (Some(_), None) => Part::Centre,
        };
        let is_linear = smooth.is_some_and(|how| how.no_perspective);
        let words = piece.first_word..piece.first_word + count;
        Ok(words.map(|word| self.input_word(piece.slot, word, part, is_linear)).collect())
    }

    /// A word that the stage gives.
    pub(super) fn input_word(&mut self, slot: Slot, word: u32, part: Part, is_linear: bool) -> Value {
        let (inputs, site) = (&mut self.needs.interface.inputs, self.code.site);
        inputs.push(InputWord { slot, word, part, is_linear, site, register: Register(0) });
        self.code.given(Source::Input(Input::Varying(inputs.len() as u32 - 1)))
    }

    /// Ends a vertex or fragment shader by handing its `Output` variables to the stage.
    pub(super) fn write_outputs(&mut self) -> Lowered {
        if self.stage == ExecutionModel::GLCompute {
            return Ok(());
        }
        let mut all = Vec::new();
        for id in std::mem::take(&mut self.varyings.outputs) {
            let pointer = self.pointer(id)?;
            self.begin(self.module.definition(id).unwrap_or(self.inst));
            for (piece, ty, mut place) in self.pieces(&pointer)? {
                self.declare(piece.slot, &pointer, ty);
                let first = all.len();
                for _ in 0..piece.scalars {
                    let scalar = self.load(&place, ty.id)?;
                    match Format::of(ty).filter(|format| matches!(format.width(), 8 | 16)) {
                        Some(format) => all.push(self.as_word(Number::new(format, &scalar), ty).low()),
                        None => all.extend(scalar),
                    }
                    place.displacement += 4 * words_of(ty);
                }
                let (slot, site) = (piece.slot, self.code.site);
                let words = (piece.first_word..).take(all.len() - first);
                self.needs.interface.outputs.extend(words.map(|word| OutputWord { slot, word, site }));
            }
        }
        self.unless_helper(|this| {
            this.operation(Finish, Effect::Acts, &all, 0);
            Ok(())
        })
    }
}

fn is_of_subgroups(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId)
        || (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in)
}

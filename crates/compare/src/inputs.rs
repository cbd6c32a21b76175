//! Everything that is bound for one run, and the run itself.

use crate::contents::{Component, Shape};
use crate::images::sampler;
use crate::layout::{Root, write_bits};
use crate::recipe::Recipe;
use spirvkit_core::grammar::{BuiltIn, ExecutionModel};
use spirvkit_core::{Id, Scalar};
use spirvkit_exec::{Bindings, Error, Image, Observer, Program, Sampler, Slot, TexelFormat};
use spirvkit_reflect::{Binding, DescriptorKind, EntryPoint, InterfaceVariable, Reflection, TypeKind};
use std::collections::BTreeMap;

/// The most bytes that the inputs of one run may take.
const MAX_BYTES: u64 = 32 << 20;
/// How many descriptors of a run-time array are bound, and the most of any other.
const RUN_TIME_DESCRIPTORS: u32 = 16;
const MAX_DESCRIPTORS: u32 = 128;
/// The pixels of a draw, or its vertices and instances.
pub(crate) const DRAW_SIZE: [u32; 2] = [6, 4];
const DRAWN: usize = (DRAW_SIZE[0] * DRAW_SIZE[1]) as usize;
/// Each byte of an output before the draw, which a discarded fragment leaves there.
const UNWRITTEN: u8 = 0xcd;

/// The bytes at each slot.
pub(crate) type Memory = BTreeMap<Slot, Vec<u8>>;

/// A buffer, an image, an input or an output, as it is before a run.
#[derive(Clone)]
pub(crate) struct Resource {
    pub name: String,
    pub shape: Shape,
    pub bytes: Vec<u8>,
}

impl Resource {
    pub(crate) fn new(name: String, shape: Shape, bytes: Vec<u8>) -> Self {
        Self { name, shape, bytes }
    }

    /// An output of 32-bit floats with one component less. It is bound as an image, which drops the others.
    pub(crate) fn without_last_component(&self) -> Option<Self> {
        const FORMATS: [TexelFormat; 3] = [TexelFormat::R32Float, TexelFormat::Rg32Float, TexelFormat::Rgb32Float];
        let Shape::Varying { components, .. } = &self.shape else { return None };
        let (_, kept) = components.split_last()?;
        let is_plain =
            |(word, it): (u32, &Component)| it.word == word && it.scalar.kind == Scalar::Float && it.scalar.width == 32;
        let format = *FORMATS.get(kept.len().checked_sub(1)?).filter(|_| (0..).zip(components).all(is_plain))?;
        let (image, element_bytes) = (Image::new(format, [DRAW_SIZE[0], DRAW_SIZE[1], 1]), 4 * kept.len());
        let shape = Shape::Varying { components: kept.to_vec(), element_bytes, image: Some(image) };
        Some(Self::new(self.name.clone(), shape, resize_elements(&self.bytes, element_bytes)))
    }
}

/// What is bound for one run.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub recipe: Recipe,
    /// How many invocations there are along each axis.
    pub extent: [u32; 3],
    pub resources: BTreeMap<Slot, Resource>,
    samplers: BTreeMap<Slot, Sampler>,
}

/// The state of making [`Inputs`].
pub(crate) struct Maker<'r> {
    pub reflection: &'r Reflection<'r>,
    pub recipe: Recipe,
    /// How many invocations there are along each axis.
    pub extent: [u32; 3],
    pub resources: BTreeMap<Slot, Resource>,
    /// The type of the pointers that lead to each `Slot::Memory`.
    pub pointers: Vec<Option<Id>>,
    samplers: BTreeMap<Slot, Sampler>,
    allocated: u64,
}

impl Inputs {
    /// Makes up what `entry` uses, or says why that cannot be done.
    pub(crate) fn new(reflection: &Reflection<'_>, entry: &EntryPoint<'_>, recipe: Recipe) -> Result<Self, String> {
        let extent = match entry.workgroup_size {
            Some(size) => [0, 1, 2].map(|axis| size[axis].min(1 << 12) * recipe.groups[axis]),
            None => [DRAW_SIZE[0], DRAW_SIZE[1], 1],
        };
        let (resources, samplers) = Default::default();
        let mut maker = Maker { reflection, recipe, extent, resources, pointers: Vec::new(), samplers, allocated: 0 };
        maker.add_descriptors(entry)?;
        if let Some(used) = entry.push_constant_blocks.first() {
            let pushed = &reflection.push_constants()[used.index];
            let name = if pushed.name.is_empty() { "push_constants".into() } else { pushed.name.to_string() };
            let root = pushed.block.map(|block| Root { ty: block.ty, stride: None });
            maker.add_buffer(Slot::PushConstants, name, Vec::from_iter(root))?;
        }
        maker.add_pointees()?;
        if entry.stage != ExecutionModel::GLCompute {
            maker.add_varyings(entry)?;
        }
        Ok(Self { recipe, extent, resources: maker.resources, samplers: maker.samplers })
    }

    /// Adds what only `other` has.
    pub(crate) fn extend(&mut self, other: Self) {
        for (slot, mut resource) in other.resources.into_iter().filter(|(slot, _)| !is_output(*slot)) {
            // Its types belong to another module.
            if let Shape::Buffer(roots) = &mut resource.shape {
                roots.clear();
            }
            self.resources.entry(slot).or_insert(resource);
        }
        for (slot, sampler) in other.samplers {
            self.samplers.entry(slot).or_insert(sampler);
        }
    }

    /// Runs `program`, and returns the contents of each slot that it changed.
    pub(crate) fn run(&self, program: &Program, observer: &dyn Observer) -> Result<Memory, Error> {
        // An input or output has as many components as this program's variables take, which may be fewer or more.
        let mut copies = Memory::new();
        for (&slot, resource) in &self.resources {
            if let Some(element_bytes) = program.element_size(slot).filter(|_| resource.shape.image().is_none()) {
                copies.insert(slot, resize_elements(&resource.bytes, element_bytes));
            } else if program.writes(slot) {
                copies.insert(slot, resource.bytes.clone());
            }
        }
        let mut bindings = Bindings::new();
        for (&slot, resource) in self.resources.iter().filter(|(slot, _)| !copies.contains_key(slot)) {
            bindings = match resource.shape.image() {
                Some(image) => bindings.read_image(slot, image, &resource.bytes),
                None => bindings.read(slot, &resource.bytes),
            };
        }
        for (&slot, bytes) in &mut copies {
            bindings = match self.resources[&slot].shape.image() {
                Some(image) => bindings.write_image(slot, image, bytes),
                None => bindings.write(slot, bytes),
            };
        }
        for (&slot, &sampler) in &self.samplers {
            bindings = bindings.sampler(slot, sampler);
        }
        match program.stage() {
            ExecutionModel::GLCompute => program.dispatch_with(self.recipe.groups, &mut bindings, observer)?,
            _ => program.draw_with(DRAW_SIZE, &mut bindings, observer)?,
        }
        copies.retain(|&slot, bytes| {
            let before = &self.resources[&slot].bytes;
            if is_output(slot) {
                *bytes = resize_elements(bytes, before.len() / DRAWN);
            }
            !matches!(slot, Slot::Input(_) | Slot::BuiltInInput(_)) && bytes != before
        });
        Ok(copies)
    }
}

pub(crate) fn is_output(slot: Slot) -> bool {
    matches!(slot, Slot::Output(_) | Slot::BuiltInOutput(_))
}

/// Cuts or pads the element of each invocation of a draw.
fn resize_elements(bytes: &[u8], element_bytes: usize) -> Vec<u8> {
    let elements = bytes.chunks_exact((bytes.len() / DRAWN).max(1));
    elements
        .flat_map(|element| element.iter().copied().chain(std::iter::repeat(UNWRITTEN)).take(element_bytes))
        .collect()
}

impl Maker<'_> {
    /// Zeroed bytes for the resource called `name`, within the limit for a run.
    pub(crate) fn allocate(&mut self, length: u64, name: &str) -> Result<Vec<u8>, String> {
        self.allocated = self.allocated.saturating_add(length);
        if self.allocated > MAX_BYTES {
            return Err(format!("with `{name}` they take more than {} MiB", MAX_BYTES >> 20));
        }
        Ok(vec![0; length as usize])
    }

    fn add_descriptors(&mut self, entry: &EntryPoint<'_>) -> Result<(), String> {
        let mut by_place: BTreeMap<(u32, u32), Vec<&Binding<'_>>> = BTreeMap::new();
        for binding in entry.bindings.iter().map(|used| &self.reflection.bindings()[used.index]) {
            let number = binding.binding.ok_or_else(|| format!("{} has no binding", binding.variable))?;
            by_place.entry((binding.set.unwrap_or(0), number)).or_default().push(binding);
        }
        for ((set, number), aliases) in by_place {
            let count = aliases.iter().map(|binding| binding.count.unwrap_or(RUN_TIME_DESCRIPTORS)).max().unwrap_or(1);
            let label = aliases.iter().map(|binding| binding.label()).find(|label| !label.is_empty());
            let label = label.map_or_else(|| format!("set{set}_binding{number}"), |label| label.to_string());
            for element in 0..count.min(MAX_DESCRIPTORS) {
                let name = if count == 1 { label.clone() } else { format!("{label}[{element}]") };
                self.add_descriptor((set, number, element).into(), name, &aliases)?;
            }
        }
        Ok(())
    }

    /// Binds one descriptor for all the variables that share it.
    fn add_descriptor(&mut self, slot: Slot, name: String, aliases: &[&Binding<'_>]) -> Result<(), String> {
        use DescriptorKind::{CombinedImageSampler, Sampler, StorageBuffer, UniformBuffer};
        if aliases.iter().any(|binding| matches!(binding.kind, Sampler | CombinedImageSampler)) {
            self.samplers.insert(slot, sampler(&mut self.recipe.values(slot).rng));
        }
        if let Some(image) = aliases.iter().find_map(|binding| binding.image) {
            self.add_image(slot, name, image)
        } else if aliases.iter().any(|binding| matches!(binding.kind, StorageBuffer | UniformBuffer)) {
            let blocks = aliases.iter().filter_map(|binding| binding.block);
            self.add_buffer(slot, name, blocks.map(|block| Root { ty: block.ty, stride: None }).collect())
        } else {
            Ok(())
        }
    }

    /// Binds the inputs and outputs of a vertex or fragment shader.
    fn add_varyings(&mut self, entry: &EntryPoint<'_>) -> Result<(), String> {
        let mut slots: BTreeMap<Slot, Vec<Component>> = BTreeMap::new();
        for input in entry.inputs.iter().filter(|input| !input.builtin.is_some_and(follows_from_position)) {
            self.list_components(input, Slot::Input, Slot::BuiltInInput, &mut slots);
        }
        for output in &entry.outputs {
            self.list_components(output, Slot::Output, Slot::BuiltInOutput, &mut slots);
        }
        for (slot, components) in slots {
            let element_bytes = components.iter().map(|component| component.bytes().end).max().unwrap_or(4);
            let name = slot.to_string();
            let mut bytes = self.allocate((DRAWN * element_bytes) as u64, &name)?;
            let mut values = self.recipe.values(slot);
            for element in bytes.chunks_exact_mut(element_bytes) {
                if is_output(slot) {
                    element.fill(UNWRITTEN);
                    continue;
                }
                for component in &components {
                    write_bits(&mut element[component.bytes()], values.next(component.scalar));
                }
            }
            self.resources
                .insert(slot, Resource::new(name, Shape::Varying { components, element_bytes, image: None }, bytes));
        }
        Ok(())
    }

    /// Adds each scalar of `variable` to the slot that it lies in.
    fn list_components(
        &self,
        variable: &InterfaceVariable<'_>,
        located: fn(u32) -> Slot,
        built_in: fn(BuiltIn) -> Slot,
        slots: &mut BTreeMap<Slot, Vec<Component>>,
    ) {
        /// No built-in of these stages has more scalars on any device.
        const MAX_SCALARS: u64 = 256;
        let mut add = |slot,
                       mut scalar: spirvkit_reflect::ScalarType,
                       first_word: u32,
                       scalars: std::ops::Range<u64>| {
            // The executor widens narrow numbers, and holds a Boolean in a word.
            scalar.width = scalar.width.max(32);
            let words = (first_word..).step_by(scalar.width as usize / 32);
            slots.entry(slot).or_default().extend(scalars.zip(words).map(|(index, word)| {
                let name =
                    if variable.name.is_empty() { variable.variable.to_string() } else { variable.name.to_string() };
                let name = if variable.scalars == 1 { name } else { format!("{name}[{index}]") };
                Component { name, scalar, word }
            }));
        };
        let innermost = &self.reflection.ty(self.reflection.ty(variable.ty).innermost).kind;
        if let (Some(which), &(TypeKind::Scalar(scalar) | TypeKind::Vector { scalar, .. })) =
            (variable.builtin, innermost)
            && scalar.kind != Scalar::None
        {
            add(built_in(which), scalar, 0, 0..variable.scalars.min(MAX_SCALARS));
        }
        for part in &variable.slots {
            let first = part.first_scalar.saturating_sub(variable.first_scalar);
            let slot = located(part.location.saturating_add(variable.index.unwrap_or(0)));
            add(slot, part.scalar, part.component, first..first + u64::from(part.count));
        }
    }
}

/// Whether the executor derives this input from the invocation's place in the draw, which is better than making it up.
fn follows_from_position(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::FragCoord | BuiltIn::VertexIndex | BuiltIn::VertexId | BuiltIn::InstanceIndex)
}

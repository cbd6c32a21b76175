//! Entry points, with what their call trees use.

use crate::context::{Context, Result, fault, reserve_first};
use crate::global::Global;
use crate::resources::Resources;
use crate::usage::GlobalAccess;
use crate::workgroup::WorkgroupMemory;
use crate::{Access, InterfaceSlot, InterfaceVariable, Modes, Name, interface, rules, usage};
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, word};
use spirvkit_core::{self as core, Id, Inst, Place, Quoted};

/// An entry point.
///
/// ```
/// # use spirvkit_reflect::Reflect;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let main = reflection.entry_point("main").unwrap();
/// assert_eq!(main.workgroup_size, Some([64, 1, 1]));
/// let written = main.bindings.iter().find(|used| used.access.write).unwrap();
/// assert_eq!(reflection.bindings()[written.index].binding, Some(1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct EntryPoint<'m> {
    /// Its name.
    pub name: Name<'m>,
    /// Its stage.
    pub stage: ExecutionModel,
    /// The function that it starts in.
    pub function: Id,
    /// Its execution modes.
    pub modes: Modes,
    /// The size of its workgroups after specialisation, if its stage has them and it gives one.
    pub workgroup_size: Option<[u32; 3]>,
    /// The `SpecId` that sets each dimension of that size, where one does directly.
    pub workgroup_size_spec_ids: [Option<u32>; 3],
    /// The bytes of workgroup memory that its call tree uses, unless the length of an array there has no value.
    ///
    /// Explicitly laid out blocks share their memory. Other variables follow one another as in a storage buffer, with
    /// four bytes for a Boolean, in the order that takes the most room. That is Vulkan's bound on what they count
    /// against `maxComputeSharedMemorySize`.
    pub workgroup_memory: Option<u64>,
    /// Its inputs, in the order of its interface.
    pub inputs: Vec<InterfaceVariable<'m>>,
    /// Its outputs, in the order of its interface.
    pub outputs: Vec<InterfaceVariable<'m>>,
    /// Those of [`Reflection::bindings`](crate::Reflection::bindings) that its call tree uses.
    pub bindings: Vec<VariableUse>,
    /// Those of [`Reflection::push_constants`](crate::Reflection::push_constants) that its call tree uses.
    pub push_constant_blocks: Vec<VariableUse>,
    /// The bytes of push constants that those blocks cover.
    pub push_constants: Option<Range>,
    /// Those of [`Reflection::variables`](crate::Reflection::variables) that its call tree uses.
    pub variables: Vec<VariableUse>,
    /// Its position among the module's.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) index: usize,
}

/// A variable that an entry point uses.
///
/// See the [example of `EntryPoint`](crate::EntryPoint).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct VariableUse {
    /// Its position in the reflection's list of its kind.
    pub index: usize,
    /// What the entry point does to its contents.
    pub access: Access,
}

/// A run of bytes.
///
/// See the [example of `PushConstants`](crate::PushConstants).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Range {
    /// Where it starts.
    pub offset: u32,
    /// How many it has.
    pub size: u64,
}

impl Range {
    /// Where it ends.
    pub fn end(self) -> u64 {
        self.size.saturating_add(self.offset.into())
    }

    /// The shortest that covers both.
    pub(crate) fn union(self, other: Self) -> Self {
        let offset = self.offset.min(other.offset);
        Self { offset, size: self.end().max(other.end()) - u64::from(offset) }
    }
}

impl<'m> EntryPoint<'m> {
    /// The slots of all its inputs.
    pub fn input_slots(&self) -> impl Iterator<Item = (&InterfaceVariable<'m>, &InterfaceSlot)> {
        slots(&self.inputs)
    }

    /// The slots of all its outputs.
    pub fn output_slots(&self) -> impl Iterator<Item = (&InterfaceVariable<'m>, &InterfaceSlot)> {
        slots(&self.outputs)
    }

    /// The input that is `builtin`.
    pub fn input(&self, builtin: BuiltIn) -> Option<&InterfaceVariable<'m>> {
        self.inputs.iter().find(|input| input.builtin == Some(builtin))
    }

    /// The output that is `builtin`.
    pub fn output(&self, builtin: BuiltIn) -> Option<&InterfaceVariable<'m>> {
        self.outputs.iter().find(|output| output.builtin == Some(builtin))
    }
}

fn slots<'a, 'm>(
    list: &'a [InterfaceVariable<'m>],
) -> impl Iterator<Item = (&'a InterfaceVariable<'m>, &'a InterfaceSlot)> {
    list.iter().flat_map(|variable| variable.slots.iter().map(move |slot| (variable, slot)))
}

pub(crate) fn read_all<'m>(cx: &Context<'_, 'm>, resources: &Resources<'m>) -> Result<Vec<EntryPoint<'m>>> {
    let mut entries = Vec::with_capacity(cx.module.entry_points().len());
    for (index, entry) in cx.module.entry_points().iter().enumerate() {
        entries.push(read(cx, index, entry)?);
    }
    let uses = usage::function_uses(cx, resources)?;
    if uses.is_empty() {
        return Ok(entries);
    }
    if entries.len() > 1 {
        // Each 64 distinct uses take one pass over the call graph, and a global can be used in eight ways.
        const STEPS_PER_ITEM: usize = 256;
        let passes = uses.len().min(8 * resources.ids().count()) / 64;
        let steps = passes.saturating_mul(entries.len() + cx.module.functions().len());
        cx.spend(steps / STEPS_PER_ITEM, entries[0].function)?;
    }
    let mut spent = Ok(());
    cx.module.for_each_entry_use(uses, |index, used| {
        if spent.is_ok() {
            let entry = &mut entries[index];
            let count = used.map(|used| add_use(entry, resources, used)).count();
            spent = cx.spend(count, entry.function);
        }
    });
    spent?;
    let memory = WorkgroupMemory::new(cx.types);
    for entry in &mut entries {
        let ranges = entry.push_constant_blocks.iter().filter_map(|used| resources.push_constants[used.index].range);
        entry.push_constants = ranges.reduce(Range::union);
        let variables = entry.variables.iter().map(|used| &resources.variables[used.index]);
        entry.workgroup_memory =
            memory.of(variables.filter(|it| it.storage == StorageClass::Workgroup).map(|it| it.ty));
    }
    Ok(entries)
}

fn read<'m>(cx: &Context<'_, 'm>, index: usize, entry: &core::EntryInst) -> Result<EntryPoint<'m>> {
    let module = cx.module;
    let function = entry.function;
    let name = entry.name(module);
    let broken = |word, message| fault(&rules::ENTRY_POINT, module.inst(entry.inst).at(word), message);
    if module.function_index(function).is_none() {
        let function_word = entry.name_word - 1;
        return Err(broken(function_word, format!("{} starts in {function}, which is not a function", Quoted(name))));
    }
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for (position, id) in entry.interface(module).enumerate() {
        let Some(variable) = module.definition(id).and_then(Global::of) else {
            return Err(broken(
                entry.interface_word + position,
                format!("{} lists {id}, which is not a variable", Quoted(name)),
            ));
        };
        let list = match variable.storage {
            StorageClass::Input => &mut inputs,
            StorageClass::Output => &mut outputs,
            _ => continue,
        };
        interface::describe(cx, entry.model, variable, list)?;
    }
    let modes = Modes::read(cx, function)?;
    let workgroup_size = cx.constants.workgroup_size(entry);
    let mut workgroup_size_spec_ids = [None; 3];
    if let Some(inst) = workgroup_size_source(cx, entry) {
        if workgroup_size.is_none() {
            let message = format!("the workgroup size of {} is negative or has no value", Quoted(name));
            return Err(fault(&rules::SIZE, Place::from(inst), message));
        }
        if matches!(inst.op(), Op::SpecConstantComposite | Op::ExecutionModeId) {
            const _: () = assert!(word::SpecConstantComposite::CONSTITUENTS == word::ExecutionModeId::PARAMETERS);
            let dimensions = inst.ids_from(word::ExecutionModeId::PARAMETERS);
            for (spec_id, dimension) in workgroup_size_spec_ids.iter_mut().zip(dimensions) {
                let decorations = module.decorations(dimension);
                cx.spend_on(decorations, function)?;
                *spec_id = decorations.value(Decoration::SpecId);
            }
        }
    }
    Ok(EntryPoint {
        name: Name(name),
        stage: entry.model,
        function,
        modes,
        workgroup_size,
        workgroup_size_spec_ids,
        workgroup_memory: Some(0),
        inputs,
        outputs,
        bindings: Vec::new(),
        push_constant_blocks: Vec::new(),
        push_constants: None,
        variables: Vec::new(),
        index,
    })
}

/// The `WorkgroupSize` built-in or the `LocalSizeId` mode, if the entry point takes its workgroup size from constants.
fn workgroup_size_source<'m>(cx: &Context<'_, 'm>, entry: &core::EntryInst) -> Option<Inst<'m>> {
    if !entry.model.has_workgroups() {
        return None;
    }
    match cx.constants.workgroup_size_constant() {
        Some(id) => cx.module.definition(id),
        None => cx.module.mode(entry.function, ExecutionMode::LocalSizeId),
    }
}

/// Adds a use to the list of its kind. The uses of one global come one after another, and are merged.
fn add_use(entry: &mut EntryPoint<'_>, resources: &Resources<'_>, GlobalAccess { global, access }: GlobalAccess) {
    let position = global as usize;
    let (bindings, push_constants) = (resources.bindings.len(), resources.push_constants.len());
    let (list, index) = match position.checked_sub(bindings) {
        None => (&mut entry.bindings, position),
        Some(index) if index < push_constants => (&mut entry.push_constant_blocks, index),
        Some(index) => (&mut entry.variables, index - push_constants),
    };
    reserve_first(list);
    match list.last_mut().filter(|last| last.index == index) {
        Some(last) => last.access |= access,
        None => list.push(VariableUse { index, access }),
    }
}

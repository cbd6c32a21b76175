use super::decorations::WideStructs;
use super::findings::Findings;
use super::ids::IdState;
use super::stages::StageIndex;
use super::uses::Uses;
use crate::Options;
use crate::prelude::*;
use crate::topics::State;
use spirvkit_core::{IdMap, Module};

/// The module under validation and what is known about it. It dereferences to the [`Module`].
///
/// No look-up fails: a missing definition is [`Inst::MISSING`], a missing type [`Type::NONE`] and a missing word zero.
pub(crate) struct Context<'m> {
    /// The module, [thinned](Module::thinned) so that a search of one id's decorations or modes is short.
    pub module: &'m Module<'m>,
    /// The module with every repeat, for the rules that visit each decoration or mode once.
    pub unthinned: &'m Module<'m>,
    pub options: Options,
    /// The module's own version, which may be below the target's.
    pub version: Version,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    /// The function being walked, as an index into `Module::functions`.
    pub function: Option<usize>,
    /// The block being walked, as an index into `Module::blocks`.
    pub block: Option<usize>,
    /// What topics remember between instructions.
    pub state: State,
    /// The position up to which a result of the instruction being walked is sure to be available.
    pub(super) local_until: u32,
    pub(super) ids: IdMap<IdState>,
    pub(super) bound_is_reported: bool,
    pub(super) uses: Uses,
    pub(super) wide_structs: WideStructs,
    pub(super) stages: StageIndex,
    pub(super) findings: Findings,
}

impl<'m> std::ops::Deref for Context<'m> {
    type Target = Module<'m>;

    #[inline]
    fn deref(&self) -> &Module<'m> {
        self.module
    }
}

impl<'m> Context<'m> {
    pub(super) fn new(module: &'m Module<'m>, unthinned: &'m Module<'m>, options: &Options) -> Self {
        let (addressing, memory_model) = module.models();
        let relax_logical_pointer = options.relax_logical_pointer || options.before_hlsl_legalization;
        Self {
            module,
            unthinned,
            options: Options { relax_logical_pointer, ..*options },
            version: module.header().version,
            addressing,
            memory_model,
            function: None,
            block: None,
            state: State::default(),
            local_until: 0,
            ids: module.id_map(),
            bound_is_reported: false,
            uses: Uses::new(),
            wide_structs: WideStructs::default(),
            stages: StageIndex::new(module),
            findings: Findings::new(options),
        }
    }

    /// The instruction that defines `id`, or [`Inst::MISSING`].
    #[inline]
    pub(crate) fn def(&self, id: Id) -> Inst<'m> {
        self.module.definition(id).unwrap_or(Inst::MISSING)
    }

    /// Whether the module declares or implies `capability`.
    #[inline]
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities().contains(capability)
    }

    #[inline]
    pub(crate) fn has_any(&self, capabilities: &[Capability]) -> bool {
        self.capabilities().contains_any(capabilities)
    }

    #[inline]
    pub(crate) fn has_extension(&self, extension: Extension) -> bool {
        self.extensions().contains(extension)
    }

    #[inline]
    pub(crate) fn is_vulkan(&self) -> bool {
        self.options.target.is_vulkan()
    }

    #[inline]
    pub(crate) fn is_opencl(&self) -> bool {
        self.options.target.is_opencl()
    }

    /// Whether pointers, other than those into `PhysicalStorageBuffer`, are abstract.
    #[inline]
    pub(crate) fn has_logical_pointers(&self) -> bool {
        matches!(self.addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64)
    }

    /// Whether the module has either capability for variable pointers, of which the wider implies this one.
    #[inline]
    pub(crate) fn has_variable_pointers(&self) -> bool {
        self.has(Capability::VariablePointersStorageBuffer)
    }

    /// Whether `inst` is from a `NonSemantic.` set.
    #[inline]
    pub(crate) fn is_non_semantic(&self, inst: Inst) -> bool {
        self.ext_set_of(inst).is_some_and(ExtSet::is_non_semantic)
    }

    /// Whether `inst` is from one of the debug information sets.
    #[inline]
    pub(crate) fn is_debug_info(&self, inst: Inst) -> bool {
        self.ext_set_of(inst).is_some_and(ExtSet::is_debug_info)
    }
}

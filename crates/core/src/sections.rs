//! The sections of a module, and the one that each opcode belongs to.

use crate::grammar::Op;

/// A part of a module. They compare in the order in which they must come.
///
/// See the [example of `Placement`](crate::Placement).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    #[default]
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpSamplerImageAddressingModeNV`.
    AddressingMode,
    /// `OpEntryPoint`.
    EntryPoints,
    /// Execution modes.
    Modes,
    /// Strings and source text.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations.
    Annotations,
    /// Types, constants and global variables.
    Globals,
    /// Functions without a body.
    Declarations,
    /// Functions with a body.
    Definitions,
    /// The graphs of `SPV_ARM_graph`, and their entry points.
    Graphs,
}

impl Section {
    /// Every section, in order.
    #[rustfmt::skip]
    pub const ALL: [Self; Self::Graphs as usize + 1] = [
        Self::Capabilities, Self::Extensions, Self::Imports, Self::MemoryModel, Self::AddressingMode, Self::EntryPoints,
        Self::Modes, Self::Sources, Self::Names, Self::Processes, Self::Annotations, Self::Globals, Self::Declarations,
        Self::Definitions, Self::Graphs,
    ];

    /// What it holds, as in "belongs with the capabilities".
    pub fn name(self) -> &'static str {
        match self {
            Self::Capabilities => "capabilities",
            Self::Extensions => "extensions",
            Self::Imports => "imports",
            Self::MemoryModel => "memory model",
            Self::AddressingMode => "sampler addressing mode",
            Self::EntryPoints => "entry points",
            Self::Modes => "execution modes",
            Self::Sources => "strings and sources",
            Self::Names => "names",
            Self::Processes => "`OpModuleProcessed` instructions",
            Self::Annotations => "annotations",
            Self::Globals => "types, constants and global variables",
            Self::Declarations => "function declarations",
            Self::Definitions => "function definitions",
            Self::Graphs => "graphs",
        }
    }
}

/// Where an opcode may stand.
///
/// ```
/// # use spirvkit_core::{Placement, Section, grammar::Op};
/// assert!(matches!(Placement::of(Op::Decorate), Placement::In(Section::Annotations)));
/// assert!(matches!(Placement::of(Op::Return), Placement::Terminator));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In this section, outside any function.
    In(Section),
    /// In a block.
    Block,
    /// In a block, which it ends.
    Terminator,
    /// Among the globals, or in a block.
    GlobalOrBlock,
    /// Decided by the opcode itself: the frames of functions and blocks, lines and extended instructions.
    Special,
}

impl Placement {
    /// Where `op` may stand.
    #[inline]
    pub const fn of(op: Op) -> Self {
        Self::In(match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::SamplerImageAddressingModeNV => Section::AddressingMode,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::Modes,
            Op::Source | Op::SourceContinued | Op::SourceExtension | Op::String => Section::Sources,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processes,
            Op::DecorationGroup | Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                Section::Annotations
            }
            _ if op.is_decoration() => Section::Annotations,
            _ if op.is_type() || op.is_constant() => Section::Globals,
            Op::TypeForwardPointer => Section::Globals,
            Op::GraphEntryPointARM | Op::GraphARM | Op::GraphInputARM | Op::GraphSetOutputARM | Op::GraphEndARM => {
                Section::Graphs
            }
            Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR => return Self::GlobalOrBlock,
            Op::MemoryModel
            | Op::Function
            | Op::FunctionParameter
            | Op::FunctionEnd
            | Op::Label
            | Op::Line
            | Op::NoLine => {
                return Self::Special;
            }
            _ if op.is_extended() => return Self::Special,
            _ if op.is_terminator() => return Self::Terminator,
            _ => return Self::Block,
        })
    }
}

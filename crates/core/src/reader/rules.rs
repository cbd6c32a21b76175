//! The rules that a binary must follow to be read at all.

crate::rules! {
    /// A module starts with the magic number 0x07230203, in either byte order.
    MAGIC = "binary.magic",
        fix "Give the compiler's SPIR-V output, not its input or another format. Save assembly as UTF-8, not UTF-16.";
    /// A module is a whole number of 32-bit words: at least the five of the header, and at most 1 GiB.
    SIZE = "binary.size",
        fix "Write and copy the file in binary mode, and give its length in bytes rather than in words.";
    /// The header's version is one from 1.0 to 1.6.
    VERSION = "binary.version",
        fix "Write the version as 0x00MMmm00, with the major and minor numbers in the middle bytes.";
    /// An instruction's word count is at least one, and does not run past the end of the module.
    WORD_COUNT = "binary.word-count",
        fix "Look for a truncated file, trailing padding, or a wrong count on the instruction before.";
    /// Opcodes, enumerants, mask bits and extended instructions are ones that the grammar has.
    UNKNOWN = "binary.unknown",
        fix "If the module uses a newer extension, update spirvkit; otherwise the value is corrupt.";
    /// `OpExtInstImport` names a known set or one under `NonSemantic.`, and `OpExtInst` refers to an earlier import.
    IMPORT = "binary.import", fix "Check the spelling of the set's name, and import it before it is used.";
    /// An instruction has the operands that the grammar gives it, and its enumerants have their parameters.
    OPERANDS = "binary.operands",
        fix "Check the word count, and the parameters that each enumerant or mask bit brings.";
    /// A literal that takes its width from a type has an earlier integer or float type to take it from.
    LITERAL_TYPE = "binary.literal-type",
        fix "Give `OpConstant` a scalar numeric type, and `OpSwitch` a scalar integer selector.";
    /// No id is zero.
    ZERO_ID = "id.zero", fix "Number ids from 1. A zero is often an id that the producer never assigned.";
    /// Each id is defined once.
    DUPLICATE_ID = "id.duplicate", fix "Give each result a new id.";
    /// Decoration groups expand to at most a million decorations more than the module has words.
    GROUP_EXPANSION = "limit.group-decorations", fix "Apply fewer decorations through groups.";
}

//! The rules that assembly and hex streams must follow.

spirvkit_core::rules! {
    /// The input is SPIR-V assembly, in the syntax that `spirvkit dis` prints.
    NOT_ASSEMBLY = "text.not-assembly", fix "Give SPIR-V assembly, saved as UTF-8. Compile shader source first.";
    /// An instruction is an opcode and its operands, after `%name =` if it has a result. Blanks separate them all.
    SYNTAX = "text.syntax", fix "Write `%name = OpName operands`, and start comments with `;`.";
    /// An opcode is one that the grammar has, and that the target's version of SPIR-V can use.
    OPCODE = "text.opcode", fix "Check the spelling and the target environment. `OpUnknown` writes any opcode.";
    /// An instruction starts with `%name =` exactly when its opcode has a result.
    RESULT = "text.result", fix "Add or remove the `%name =` before the opcode.";
    /// An instruction has the operands that the grammar gives it, and its enumerants have their parameters.
    OPERANDS = "text.operands", fix "Compare the operands with the instruction's entry in the specification.";
    /// An id is `%` followed by ASCII letters, digits and underscores.
    ID = "text.id", fix "Write `%name`. A number that stands for an id needs an `OpConstant` of its own.";
    /// Enumerants, mask bits and extended instructions are written by a name that the grammar has.
    NAME = "text.name", fix "Check the spelling. `!` before a number writes it as it is.";
    /// A number is well formed, and fits its type.
    NUMBER = "text.number",
        fix "Write a value in the type's range: an integer as 42 or 0x2a, a float as 1.5 or 0x1.8p+0.";
    /// A string is in double quotes. A backslash takes the next character as it is.
    STRING = "text.string", fix "Put quotes around it, and a backslash before each quote or backslash in it.";
    /// A literal that takes its width from a type has an earlier integer or float type to take it from.
    LITERAL_TYPE = "text.literal-type",
        fix "Give `OpConstant` a scalar numeric type, and `OpSwitch` a scalar integer selector.";
    /// A type is declared once, and a float's width is that of its encoding.
    TYPE = "text.type", fix "Give each type a name of its own, and each encoding its own width.";
    /// `OpExtInstImport` names a known set or one under `NonSemantic.`, and `OpExtInst` refers to an earlier import.
    IMPORT = "text.import", fix "Check the spelling of the set's name, and import it once before it is used.";
    /// An instruction has at most 65,535 words, and a text at most 1 GiB.
    SIZE = "text.size", fix "Split a long string or composite with its `Continued` instruction.";
    /// A hex stream starts with the magic number, and goes on in the same form: words, bytes or bare digits.
    HEX = "text.hex", fix "Write every word as 0x07230203 is written, with only blanks and commas between them.";
}

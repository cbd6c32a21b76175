//! The SPIR-V assembler and disassembler.

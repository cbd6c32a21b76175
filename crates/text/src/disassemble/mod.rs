//! The disassembler: from a module to lines of text.

mod blocks;
mod comments;
mod form;
mod namer;
mod names;
mod printer;
mod short_string;
mod snippet;

pub use names::Names;
pub use snippet::Snippet;

use crate::append::Append;
use blocks::Block;
use comments::Comments;
use printer::{OPCODE_COLUMN, Printer};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Inst, Module};
use std::convert::Infallible;
use std::io;

/// How to disassemble. The default is the style of `spirv-dis` writing to a file.
///
/// Later versions may add fields, so end a struct literal with `..Default::default()`.
///
/// ```
/// # use spirvkit_text::{DisassembleOptions, assemble, disassemble};
/// let module = spirvkit_core::Module::from_words(assemble("%b = OpTypeBool", &Default::default())?)?;
/// let options = DisassembleOptions { header: false, indent: false, friendly_names: false, ..Default::default() };
/// assert_eq!(disassemble(&module, &options), b"%1 = OpTypeBool\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DisassembleOptions {
    /// Whether to start with the header, as comments.
    pub header: bool,
    /// Whether to line the opcodes up.
    pub indent: bool,
    /// Whether ids go by their [`Names`] rather than by their numbers.
    pub friendly_names: bool,
    /// Whether to give each instruction's offset in bytes.
    pub offsets: bool,
    /// Whether to title sections and functions, and repeat each id's decorations beside it.
    pub comments: bool,
    /// Whether to indent blocks by the constructs that they are in.
    pub nested_indent: bool,
    /// Whether to print blocks in the order of the control flow rather than of the module.
    pub reorder_blocks: bool,
    /// Whether to colour with ANSI escape sequences.
    pub color: bool,
    /// Whether to spell out the control characters in strings, other than tabs and line ends, so that a terminal does
    /// not act on them. Such a string does not assemble to the same bytes.
    pub escape_controls: bool,
    /// Whether to print every constant as `spirv-dis` does, even where that loses its value, as it does over 64 bits.
    /// Otherwise such a constant is printed as raw words, which assemble again.
    pub like_spirv_dis: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            header: true,
            indent: true,
            friendly_names: true,
            offsets: false,
            comments: false,
            nested_indent: false,
            reorder_blocks: false,
            color: false,
            escape_controls: false,
            like_spirv_dis: false,
        }
    }
}

/// The text of `module`. It is UTF-8 if the module's strings are.
///
/// An instruction that a lenient read could not decode comes out as `OpUnknown` with its words.
pub fn disassemble(module: &Module<'_>, options: &DisassembleOptions) -> Vec<u8> {
    let out = Vec::with_capacity(module.words().len() * BYTES_PER_WORD + 256);
    let Ok(text) = run::<Infallible>(module, None, options, out, usize::MAX, &mut |_| Ok(()));
    text
}

/// As [`disassemble`], writing the text in pieces of about 32 KiB instead of holding all of it.
///
/// # Errors
///
/// If `writer` fails.
pub fn disassemble_to(module: &Module<'_>, options: &DisassembleOptions, writer: &mut dyn io::Write) -> io::Result<()> {
    write_in_pieces(module, None, options, writer)
}

/// As [`disassemble_to`], for only the instructions at `positions`, which are in ascending order. There is no header.
///
/// # Errors
///
/// If `writer` fails.
pub fn disassemble_part_to(
    module: &Module<'_>,
    positions: &[u32],
    options: &DisassembleOptions,
    writer: &mut dyn io::Write,
) -> io::Result<()> {
    write_in_pieces(module, Some(positions), &DisassembleOptions { header: false, ..*options }, writer)
}

fn write_in_pieces(
    module: &Module<'_>,
    part: Option<&[u32]>,
    options: &DisassembleOptions,
    writer: &mut dyn io::Write,
) -> io::Result<()> {
    const PIECE: usize = 1 << 15;
    let rest =
        run(module, part, options, Vec::with_capacity(PIECE + 1024), PIECE, &mut |piece| writer.write_all(piece))?;
    writer.write_all(&rest)
}

/// More than the text of most modules takes.
const BYTES_PER_WORD: usize = 16;

struct Disassembler<'a, E> {
    printer: Printer<'a>,
    /// The positions of the instructions to print, unless that is all of them.
    part: Option<&'a [u32]>,
    options: DisassembleOptions,
    comments: Comments,
    out: Vec<u8>,
    /// `out` goes to `flush` when it is this long.
    piece: usize,
    flush: &'a mut dyn FnMut(&[u8]) -> Result<(), E>,
}

/// Returns the text that has not gone to `flush`.
fn run<E>(
    module: &Module<'_>,
    part: Option<&[u32]>,
    options: &DisassembleOptions,
    mut out: Vec<u8>,
    piece: usize,
    flush: &mut dyn FnMut(&[u8]) -> Result<(), E>,
) -> Result<Vec<u8>, E> {
    let names = options.friendly_names.then(|| Names::new(module));
    let DisassembleOptions { indent, color, escape_controls, like_spirv_dis, .. } = *options;
    let printer = Printer { module, names: names.as_ref(), indent, color, escape_controls, like_spirv_dis };
    if options.header {
        comments::header(module.header(), &mut out);
    }
    let comments = Comments::new(options.offsets, options.comments);
    let mut disassembler = Disassembler { printer, part, options: *options, comments, out, piece, flush };
    disassembler.instructions()?;
    Ok(disassembler.out)
}

impl<E> Disassembler<'_, E> {
    fn instructions(&mut self) -> Result<(), E> {
        let by_blocks = self.options.nested_indent || self.options.reorder_blocks;
        // A function's blocks wait here until its end, since their places depend on all of them.
        let mut blocks: Vec<Block> = Vec::new();
        for inst in self.printer.module.instructions() {
            if self.options.comments && self.shows(inst) {
                self.comments.title(&self.printer, inst, self.options.nested_indent, &mut self.out);
            }
            if by_blocks {
                match inst.op() {
                    Op::Label => blocks.push(Block { insts: inst.index()..inst.index(), level: None }),
                    Op::FunctionEnd => self.blocks(&mut blocks)?,
                    _ => {}
                }
                if let Some(block) = blocks.last_mut() {
                    block.insts.end += 1;
                    continue;
                }
            }
            self.line(inst, 0)?;
        }
        self.blocks(&mut blocks)
    }

    #[inline(never)]
    fn blocks(&mut self, blocks: &mut Vec<Block>) -> Result<(), E> {
        if blocks.is_empty() {
            return Ok(());
        }
        let module = self.printer.module;
        for (position, arranged) in blocks::arrange(module, blocks).into_iter().enumerate() {
            let block = &blocks[if self.options.reorder_blocks { arranged } else { position }];
            // How many spaces the label and the other instructions are indented by.
            let (mut label, mut body) = (0, 0);
            if self.options.nested_indent {
                self.out.extend(self.shows(module.inst(block.insts.start)).then_some(b'\n'));
                label = 2 * block.level.unwrap_or(0);
                body = label + 2;
            }
            for inst in module.instructions_in(block.insts.clone()) {
                self.line(inst, if inst.index() == block.insts.start { label } else { body })?;
            }
        }
        blocks.clear();
        Ok(())
    }

    #[inline]
    fn shows(&self, inst: Inst<'_>) -> bool {
        self.part.is_none_or(|part| part.binary_search(&inst.index()).is_ok())
    }

    #[inline(always)]
    fn line(&mut self, inst: Inst<'_>, nesting: usize) -> Result<(), E> {
        if !self.shows(inst) {
            return Ok(());
        }
        if self.printer.module.is_decoded(inst) {
            let start = self.out.len();
            self.printer.instruction(inst, nesting, &mut self.out);
            if self.comments.offsets || self.comments.notes {
                self.comments.trail(&self.printer, inst, start, &mut self.out);
            }
        } else {
            self.unknown(inst);
        }
        self.out.push(b'\n');
        if self.out.len() >= self.piece {
            // Whole pieces keep each write on page boundaries, which is cheaper for the file system.
            let whole = self.out.len() / self.piece * self.piece;
            (self.flush)(&self.out[..whole])?;
            self.out.drain(..whole);
        }
        Ok(())
    }

    #[cold]
    fn unknown(&mut self, inst: Inst<'_>) {
        self.out.put_spaces(if self.options.indent { OPCODE_COLUMN } else { 0 });
        self.out.put(&unknown_opcode(inst.words()[0]));
        for &word in inst.words_from(word::AFTER_OPCODE) {
            self.out.push(b' ');
            self.out.put_decimal(word.into());
        }
        self.out.put("  ; note: ID bound may be incorrect after reassembly");
        self.comments.column = 0;
    }
}

fn unknown_opcode(first_word: u32) -> String {
    format!("OpUnknown({}, {})", word::opcode(first_word).0, word::count(first_word))
}

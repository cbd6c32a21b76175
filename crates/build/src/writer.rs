//! The low level: each instruction goes straight to a sink.

use crate::emit::or_placeholder;
use crate::imports::Imports;
use crate::{AnyId, Emit, Error, ExtSet, Instruction, Op, Operands, Problem, SetId};
use std::io;

/// Takes words: a `Vec<u32>` or a reference to one, a closure over `&[u32]`, or a writer wrapped in [`Bytes`].
///
/// ```
/// # use spirvkit_build::*;
/// let mut w = Writer::new(Bytes(Vec::<u8>::new()));
/// w.capability(Capability::Shader);
/// assert_eq!(w.finish()?.0, [17, 0, 2, 0, 1, 0, 0, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Sink {
    /// Takes the words of one instruction.
    fn put(&mut self, words: &[u32]) -> io::Result<()>;
}

impl Sink for Vec<u32> {
    #[inline]
    fn put(&mut self, words: &[u32]) -> io::Result<()> {
        self.extend_from_slice(words);
        Ok(())
    }
}

impl Sink for &mut Vec<u32> {
    #[inline]
    fn put(&mut self, words: &[u32]) -> io::Result<()> {
        Vec::put(self, words)
    }
}

impl<F: FnMut(&[u32])> Sink for F {
    #[inline]
    fn put(&mut self, words: &[u32]) -> io::Result<()> {
        self(words);
        Ok(())
    }
}

/// A sink that sends words to a writer as little-endian bytes, in one write for each instruction.
///
/// See the [example of `Sink`](crate::Sink).
#[derive(Clone, Debug)]
pub struct Bytes<W>(pub W);

impl<W: io::Write> Sink for Bytes<W> {
    fn put(&mut self, words: &[u32]) -> io::Result<()> {
        self.0.write_all(bytemuck::cast_slice(words))
    }
}

/// Writes instructions to a [`Sink`] in the order of the calls. It writes no header, and neither moves nor merges
/// anything. After an error it writes nothing more.
///
/// A result has the id that [`with_id`](crate::Shorthands::with_id) chose, or else the one after the highest so far.
///
/// ```
/// use spirvkit_build::*;
///
/// let (int, a, sum) = (TypeId::new(1).unwrap(), ValueId::new(5).unwrap(), ValueId::new(9).unwrap());
/// let mut w = Writer::new(Vec::new());
/// w.with_id(sum).i_add(int, a, a);
/// assert_eq!(w.finish()?, [0x5_0080, 1, 9, 5, 5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Writer<S> {
    sink: S,
    /// The instruction being encoded, whose length must be known before its first word is sent.
    words: Vec<u32>,
    next_id: AnyId,
    imports: Imports,
    error: Option<Error>,
}

impl<S: Sink> Writer<S> {
    /// A writer whose first id is 1.
    pub fn new(sink: S) -> Self {
        Self { sink, words: Vec::new(), next_id: AnyId::FIRST, imports: Imports::default(), error: None }
    }

    /// Tells it the id of a set whose `OpExtInstImport` was written elsewhere.
    pub fn use_import(&mut self, set: ExtSet, id: SetId) {
        self.imports.add(set, id);
    }

    /// A number above every id that it has defined, reserved or used, as a header needs.
    pub fn bound(&self) -> u32 {
        self.next_id.get()
    }

    /// Gives the sink back.
    ///
    /// # Errors
    ///
    /// The first instruction that could not be encoded or written.
    pub fn finish(self) -> Result<S, Error> {
        self.error.map_or(Ok(self.sink), Err)
    }

    /// Passes on the instruction that has been encoded, in which `highest_id` is the highest.
    fn send(&mut self, op: Op, highest_id: u32) -> Result<(), Error> {
        let bound = AnyId::new(highest_id.wrapping_add(1)).ok_or(Problem::TooLarge.at(op))?;
        self.next_id = self.next_id.max(bound);
        if op == Op::ExtInstImport {
            self.imports.add_instruction(&self.words);
        }
        match self.error {
            None => self.sink.put(&self.words).map_err(|error| Problem::Io(error.kind()).at(op)),
            Some(_) => Ok(()),
        }
    }
}

impl<S: Sink> Emit for Writer<S> {
    fn emit(&mut self, instruction: Instruction<impl Operands>) -> Option<AnyId> {
        let (op, id) = (instruction.op(), instruction.chosen_id().unwrap_or(self.next_id));
        let result = instruction.result_word().map(|_| id);
        self.words.clear();
        let encoded = instruction.encode(id, &mut self.words);
        if let Err(error) = encoded.and_then(|used| self.send(op, used.max(result.map_or(0, AnyId::get)))) {
            self.fail(error);
        }
        result
    }

    fn new_id(&mut self) -> AnyId {
        let id = self.next_id;
        self.next_id = id.after(1);
        id
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    fn import(&mut self, set: ExtSet) -> SetId {
        self.imports.id_of(set).unwrap_or_else(|| {
            self.fail(Problem::NotImported(set).at(Op::ExtInst));
            or_placeholder(None)
        })
    }
}

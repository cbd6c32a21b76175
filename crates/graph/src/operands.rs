//! Splits a node's words into operands, as the grammar dictates.

use crate::{Graph, Node};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Category, Op, OperandCursor, OperandKind, OperandSpec, Quantifier, Table, word};

/// One operand of a node. An enumerant's parameters are operands of their own.
///
/// See the [example of `Node`](crate::Node).
#[derive(Clone, Copy, Debug)]
pub struct NodeOperand<'g> {
    /// Its kind and name.
    pub spec: OperandSpec,
    /// The index of its first word in the instruction.
    pub word: usize,
    /// Its words.
    pub words: &'g [u32],
}

/// The operands of an instruction. It stops early at one that does not fit the grammar.
#[derive(Clone, Debug)]
pub(crate) struct Operands<'g> {
    graph: &'g Graph,
    words: &'g [u32],
    cursor: OperandCursor,
    word: usize,
}

impl<'g> Operands<'g> {
    pub(crate) fn new(graph: &'g Graph, words: &'g [u32]) -> Option<Self> {
        Some(Self { graph, words, cursor: OperandCursor::new(word::opcode(words[0]).entry()?.operands()), word: 1 })
    }

    /// Whether the operands so far are all the words, and no more are required.
    pub(crate) fn ends_properly(mut self) -> bool {
        self.word == self.words.len() && self.cursor.next().is_none_or(|spec| spec.quantifier != Quantifier::One)
    }

    /// How many words the operand at the start of `rest` takes. The cursor is told what depends on its value.
    fn enter(&mut self, kind: OperandKind, rest: &[u32]) -> Option<usize> {
        let first = rest[0];
        let input = |word: usize| self.graph.def(Id(self.words[word]));
        match (kind.category(), kind) {
            (Category::Id, _) if first == 0 => return None,
            (Category::ValueEnum, _) => self.cursor.enter_enumerant(Table::of_kind(kind).by_value(first)?),
            (Category::BitEnum, _) => self.cursor.enter_mask(kind, first),
            (_, OperandKind::LiteralString) => {
                return Some(rest.iter().position(|word| word.to_le_bytes().contains(&0))? + 1);
            }
            (_, OperandKind::LiteralContextDependentNumber) => {
                let ty = match word::opcode(self.words[0]) {
                    Op::Switch => input(word::Switch::SELECTOR).result_type()?,
                    _ => input(word::RESULT_TYPE),
                };
                let is_number = matches!(ty.op(), Op::TypeInt | Op::TypeFloat);
                return is_number.then(|| ty.word(word::TypeInt::WIDTH).div_ceil(32).max(1) as usize);
            }
            (_, OperandKind::LiteralExtInstInteger) => {
                let set = input(word::ExtInst::SET).imported_set()?;
                self.cursor.enter_extended(set, Table::of_set(set).by_value(first));
            }
            (_, OperandKind::LiteralSpecConstantOpInteger) => self.cursor.enter_spec_constant_op(Op(first).entry()?),
            _ => {}
        }
        Some(1)
    }
}

impl<'g> Iterator for Operands<'g> {
    type Item = NodeOperand<'g>;

    fn next(&mut self) -> Option<NodeOperand<'g>> {
        let word = self.word;
        let rest = self.words.get(word..).filter(|rest| !rest.is_empty())?;
        let spec = self.cursor.next()?;
        let words = rest.get(..self.enter(spec.kind, rest)?)?;
        self.word += words.len();
        Some(NodeOperand { spec, word, words })
    }
}

impl<'g> Node<'g> {
    /// Its operands with their kinds and names, result included, for code that treats every opcode alike.
    pub fn operands(self) -> impl Iterator<Item = NodeOperand<'g>> + Clone {
        Operands::new(self.graph, self.words()).into_iter().flatten()
    }
}

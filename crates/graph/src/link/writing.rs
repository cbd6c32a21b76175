//! Writes a graph of linked outlines, with each stub replaced by the body that it stands for.

use super::conflict::Origins;
use super::outline::{Body, LIST_START};
use crate::{Graph, Node};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Header, Id, IdMap, Inst, Module};

/// The words of the linked module. Its ids are numbered as they first appear.
pub(super) fn write(graph: &Graph, origins: &Origins<'_>) -> Vec<u32> {
    let most_words = origins.inputs.iter().map(|input| input.module.words().len()).sum();
    let mut writer = Writer { words: Vec::with_capacity(most_words), numbers: graph.id_map(), bound: 1 };
    writer.words.resize(Header::WORDS, 0);
    let mut input_ids: Vec<Option<IdMap<BodyId>>> = origins.inputs.iter().map(|_| None).collect();
    for outermost in graph.outermost() {
        let origin = (outermost.op() == Op::Function).then(|| origins.of(outermost));
        match origin.and_then(|origin| Some((origin, origins.outlines[origin.input].body_of(origin.inst)?))) {
            Some((origin, body)) => {
                let ids = input_ids[origin.input].get_or_insert_with(|| origin.module.id_map());
                writer.function(outermost, origin.module, body, ids);
            }
            None => outermost.subtree().for_each(|node| writer.node(node)),
        }
    }
    let mut header = *graph.header();
    header.bound = writer.bound;
    writer.words[..Header::WORDS].copy_from_slice(&header.words());
    writer.words
}

/// What an id of an input's body stands for.
#[derive(Clone, Copy, Default)]
enum BodyId {
    /// Something of the body's own, which has not appeared yet.
    #[default]
    Unnumbered,
    /// Something of the body's own, with this number in the result.
    Numbered(u32),
    /// This id of the linked graph.
    InGraph(Id),
}

struct Writer {
    words: Vec<u32>,
    /// The number in the result of each id of the graph, or zero before it appears.
    numbers: IdMap<u32>,
    bound: u32,
}

impl Writer {
    /// Writes `function` with the `body` from its input `module` in place of its stub.
    fn function(&mut self, function: Node<'_>, module: &Module<'_>, body: &Body, ids: &mut IdMap<BodyId>) {
        let nodes: Vec<Node<'_>> = function.subtree().collect();
        let (signature, rest) = nodes.split_at((body.insts.start - body.function) as usize);
        let [stub @ .., end] = rest else { unreachable!("an outlined function has its `OpFunctionEnd`") };
        signature.iter().for_each(|&node| self.node(node));
        let linked_ids = stub.iter().flat_map(|node| match node.op() {
            Op::Label => node.words_from(word::RESULT_WITHOUT_TYPE),
            _ => node.words_from(LIST_START),
        });
        for (&id, &linked) in body.stub_ids.iter().zip(linked_ids) {
            ids[id] = BodyId::InGraph(Id(linked));
        }
        for inst in module.instructions_in(body.insts.clone()) {
            self.body_instruction(module, inst, ids);
        }
        self.node(*end);
    }

    fn node(&mut self, node: Node<'_>) {
        let start = self.words.len();
        self.words.extend_from_slice(node.words());
        let result_word = node.result_word();
        let operands = node.inputs().map(|input| input.word).filter(|&word| word > result_word);
        for word in (1..=result_word).chain(operands) {
            self.words[start + word] = self.number(Id(node.word(word)));
        }
    }

    fn body_instruction(&mut self, module: &Module<'_>, inst: Inst<'_>, ids: &mut IdMap<BodyId>) {
        let start = self.words.len();
        self.words.extend_from_slice(inst.words());
        let mut renumber = |word: usize| {
            let id = &mut ids[inst.id(word)];
            self.words[start + word] = match *id {
                BodyId::InGraph(id) => self.number(id),
                BodyId::Numbered(number) => number,
                BodyId::Unnumbered => {
                    let number = self.next_number();
                    *id = BodyId::Numbered(number);
                    number
                }
            };
        };
        let result_word = inst.result_word().unwrap_or(0);
        (1..=result_word).for_each(&mut renumber);
        module.for_each_use(inst, |word, _| {
            if word > result_word {
                renumber(word);
            }
        });
    }

    fn number(&mut self, id: Id) -> u32 {
        if self.numbers[id] == 0 {
            self.numbers[id] = self.next_number();
        }
        self.numbers[id]
    }

    fn next_number(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }
}

//! Turns constant arrays into look-up tables that all lanes share.
//!
//! To index a constant array, a compiler copies it into a local variable. A local that is filled with constants before
//! it is read, and never changes, is recognised here, and its reads become look-ups.

use super::{Code, Kind, Nesting};
use crate::operations::Lookup;
use std::sync::Arc;

/// What is known of a local that may be a table.
#[derive(Default)]
struct Candidate {
    words: Vec<u32>,
    /// The last block that wrote it.
    writer: u32,
}

impl Code {
    pub(super) fn make_tables(&mut self, nesting: &Nesting) {
        let mut candidates: Vec<_> = self.locals.iter().map(|_| Some(Candidate::default())).collect();
        for (block, index) in self.blocks.iter().zip(0..) {
            for node in &block.nodes {
                let (Kind::Read(local, word) | Kind::Write(local, word)) = node.kind else { continue };
                let slot = &mut candidates[local.0 as usize];
                let Some(Candidate { words, writer }) = slot else { continue };
                let fits = if let Kind::Read(..) = node.kind {
                    words.len() == self.locals[local.0 as usize] as usize
                        && nesting.dominators.dominates(*writer, index)
                } else {
                    let constant = self.as_constant(node.inputs[0]).filter(|_| node.inputs.len() == 1);
                    words.extend(constant.filter(|_| word as usize == words.len()));
                    *writer = index;
                    constant.is_some() && words.get(word as usize) == constant.as_ref()
                };
                slot.take_if(|_| !fits);
            }
        }
        let tables: Vec<Option<Arc<[u32]>>> = candidates.into_iter().map(|it| Some(it?.words.into())).collect();
        let zero = self.constant(0);
        for block in &mut self.blocks {
            block.nodes.retain_mut(|node| match node.kind {
                Kind::Write(local, _) | Kind::Reset(local) => tables[local.0 as usize].is_none(),
                Kind::Read(local, word) => {
                    if let Some(table) = tables[local.0 as usize].clone() {
                        node.kind = Kind::Lookup(Lookup { table, word });
                        node.inputs.resize(1, zero);
                    }
                    true
                }
                _ => true,
            });
        }
    }
}

//! Moves the constant parts of offsets into the displacements of loads and stores.
//!
//! After unrolling, many accesses differ only in a constant index. They then share one offset, which is computed once,
//! and whose pattern across the lanes is found once.

use super::{Code, Kind, Node, Source, Value};
use crate::operations::Function;
use hashbrown::HashMap;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;

/// The most indices of an access chain that are looked at.
const MAX_DEPTH: usize = 8;
const SUM: Function = Function::Core(Op::IAdd, Format::Int(32), Format::Int(32));

/// The function and the two operands that give each offset and each sum.
type Definitions = HashMap<Value, (Function, [Value; 2])>;

impl Code {
    pub(super) fn displace_accesses(&mut self) {
        let mut definitions = Definitions::new();
        for block in 0..self.blocks.len() {
            let mut nodes = Vec::new();
            for mut node in std::mem::take(&mut self.blocks[block].nodes) {
                let access = match (&mut node.kind, &node.inputs[..]) {
                    (&mut Kind::Pure(function @ (Function::Index { .. } | SUM)), &[a, b]) => {
                        definitions.insert(node.outputs[0], (function, [a, b]));
                        None
                    }
                    (Kind::Load(load, _), _) => Some(&mut load.access),
                    (Kind::Store(store), _) => Some(&mut store.0),
                    _ => None,
                };
                if let Some(access) = access
                    && let Chain { start, indices, constant: constant @ 1.. } = self.chain(&definitions, node.inputs[0])
                {
                    access.displacement = access.displacement.saturating_add(constant);
                    node.inputs[0] = indices.into_iter().rfold(start, |offset, (function, index)| {
                        let inputs = vec![offset, index];
                        let output = self.value(Source::Block(block as u32));
                        nodes.push(Node { kind: Kind::Pure(function), inputs, outputs: vec![output], site: node.site });
                        output
                    });
                }
                nodes.push(node);
            }
            self.blocks[block].nodes = nodes;
        }
    }

    /// Takes `offset` apart. The sums in it saturate, so they can be made in any order.
    fn chain(&self, definitions: &Definitions, offset: Value) -> Chain {
        let mut chain = Chain { start: offset, indices: Vec::new(), constant: 0 };
        for _ in 0..MAX_DEPTH {
            let Some(&(function @ Function::Index { stride, length }, [start, index])) = definitions.get(&chain.start)
            else {
                break;
            };
            let (variable, constant) = match (self.as_constant(index), definitions.get(&index)) {
                _ if self.bound(index) >= length => (Some(index), 0),
                (Some(constant), _) => (None, constant),
                (_, Some(&(SUM, [a, b]))) => {
                    self.as_constant(b).map_or((Some(index), 0), |constant| (Some(a), constant))
                }
                _ => (Some(index), 0),
            };
            chain.indices.extend(variable.map(|index| (function, index)));
            chain.constant = chain.constant.saturating_add(constant.saturating_mul(stride));
            chain.start = start;
        }
        chain
    }
}

/// An offset taken apart into a start, its variable indices from the last to the first, and a constant number of bytes.
struct Chain {
    start: Value,
    indices: Vec<(Function, Value)>,
    constant: u32,
}

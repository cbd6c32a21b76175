//! Compiles a group of nodes for the accumulator machine of a [`Fused`](crate::operations::Fused) step.
//!
//! It generates each result as an expression tree, depth first, so that most values are used straight from the
//! accumulator. A value with several uses is stored when it is made. Where both operands of a node must be computed,
//! one waits in a temporary.

use super::{Kind, Node, Value};
use crate::operations::{Ending, Instruction, Primitive};
use hashbrown::HashMap;
use std::ops::Range;

/// A position among the inputs of the step, its results, and then its temporaries.
type Place = usize;

/// How a value is computed.
#[derive(Clone)]
struct Definition {
    primitive: Primitive,
    /// Its operands, in order.
    inputs: Vec<Value>,
}

#[derive(Default)]
struct Generator {
    definitions: HashMap<Value, Definition>,
    /// The value that each output of a check passes on.
    aliases: HashMap<Value, Value>,
    /// How many of the nodes that are still to come use each value.
    users: HashMap<Value, usize>,
    /// The registers that each value must reach.
    results: HashMap<Value, Vec<Place>>,
    /// Where the inputs are, and the values that have been stored.
    places: HashMap<Value, Place>,
    accumulated: Option<Value>,
    /// The temporaries so far, and those of them that are not in use.
    temporaries: Range<Place>,
    free: Vec<Place>,
    code: Vec<Instruction<Place>>,
}

/// The fields of a [`Fused`](crate::operations::Fused) step that has no registers yet.
pub(super) struct Compiled {
    pub code: Vec<Instruction<Place>>,
    pub dependencies: Vec<u64>,
    pub temporaries: usize,
}

impl Compiled {
    /// The code that computes the values `made` by `members` from those that they are `given`.
    pub(super) fn new(members: &[Node], given: &[Value], made: &[Value]) -> Self {
        let places = given.iter().copied().zip(0..).collect();
        let end = given.len() + made.len();
        let mut this = Generator { places, temporaries: end..end, ..Generator::default() };
        let mut dependencies: HashMap<Value, u64> =
            given.iter().zip(0..).map(|(&it, bit)| (it, 1 << bit.min(63))).collect();
        // The results in their order, and the conditions under which a check has something to say.
        let mut roots = Vec::new();
        for member in members {
            let mut inputs: Vec<_> = member.inputs.iter().map(|&input| this.original(input)).collect();
            match member.kind {
                Kind::Pure(function) => {
                    let (primitive, is_reversed) = Primitive::of(function).expect("only primitives are fused");
                    if is_reversed {
                        inputs.reverse();
                    }
                    dependencies
                        .insert(member.outputs[0], inputs.iter().fold(0, |all, input| all | dependencies[input]));
                    this.definitions.insert(member.outputs[0], Definition { primitive, inputs });
                }
                Kind::Condition => _ = this.aliases.insert(member.outputs[0], inputs[0]),
                _ => {
                    this.aliases.extend(member.outputs.iter().copied().zip(inputs[1..].iter().copied()));
                    roots.push((inputs[0], true));
                }
            }
            for (&result, place) in made.iter().zip(given.len()..).filter(|it| member.outputs.contains(it.0)) {
                let value = this.original(result);
                this.results.entry(value).or_default().push(place);
                roots.push((value, false));
            }
        }
        roots.iter().for_each(|&(root, _)| this.count_use(root));
        for (root, is_guard) in roots {
            if is_guard || this.results.contains_key(&root) {
                this.accumulate(root);
                this.store_results(root);
            }
            if is_guard {
                this.end_with(Ending::Guard);
            }
            this.end_use(root);
        }
        let dependencies = made.iter().map(|&result| dependencies[&this.original(result)]).collect();
        Self { code: this.code, dependencies, temporaries: this.temporaries.len() }
    }
}

/// `values` without repeats.
fn distinct(values: &[Value]) -> impl Iterator<Item = Value> {
    values.iter().enumerate().filter(|(index, value)| !values[..*index].contains(value)).map(|(_, &value)| value)
}

impl Generator {
    fn original(&self, value: Value) -> Value {
        self.aliases.get(&value).copied().unwrap_or(value)
    }

    /// The last instruction if it `has_room`, or else a new one that does nothing yet.
    fn last(&mut self, has_room: impl Fn(&Instruction<Place>) -> bool) -> &mut Instruction<Place> {
        if !self.code.last().is_some_and(|last| last.ending == Ending::Keep && has_room(last)) {
            let (primitive, ending) = (Primitive::Identity, Ending::Keep);
            self.code.push(Instruction { load: None, primitive, operands: [0; 2], is_swapped: false, ending });
        }
        self.code.last_mut().expect("there is one now")
    }

    fn end_with(&mut self, ending: Ending<Place>) {
        self.last(|_| true).ending = ending;
    }

    fn store(&mut self, value: Value, place: Place) {
        self.end_with(Ending::Store(place));
        self.places.entry(value).or_insert(place);
    }

    fn count_use(&mut self, value: Value) {
        let users = self.users.entry(value).or_default();
        *users += 1;
        if let (1, Some(definition)) = (*users, self.definitions.get(&value).cloned()) {
            distinct(&definition.inputs).for_each(|input| self.count_use(input));
        }
    }

    fn end_use(&mut self, value: Value) {
        let users = self.users.entry(value).or_default();
        *users -= 1;
        if *users == 0 {
            self.free.extend(self.places.get(&value).filter(|place| self.temporaries.contains(place)));
        }
    }

    fn is_stored(&self, value: Value) -> bool {
        self.places.contains_key(&value)
    }

    /// Stores `value`, which is in the accumulator, in the registers of the results that it is.
    fn store_results(&mut self, value: Value) {
        for place in self.results.remove(&value).unwrap_or_default() {
            self.store(value, place);
        }
    }

    /// Where `value` is, after it has been computed and stored if it was not.
    fn place(&mut self, value: Value) -> Place {
        if !self.is_stored(value) {
            self.accumulate(value);
        }
        if !self.is_stored(value) {
            let temporary = self.free.pop().unwrap_or(self.temporaries.end);
            self.temporaries.end = self.temporaries.end.max(temporary + 1);
            self.store(value, temporary);
        }
        self.places[&value]
    }

    /// Brings `value` into the accumulator.
    fn accumulate(&mut self, value: Value) {
        if self.accumulated == Some(value) {
            return;
        }
        if let Some(&place) = self.places.get(&value) {
            self.accumulated = Some(value);
            self.last(|_| false).load = Some(place);
            return;
        }
        let Definition { mut primitive, mut inputs } = self.definitions[&value].clone();
        let mut used: Vec<_> = distinct(&inputs).collect();
        if let Some((other, [a, b])) = self.sum_with_product(primitive, &inputs) {
            (primitive, inputs, used) = (Primitive::FloatAddProduct, vec![other, a, b], vec![other]);
            used.extend(distinct(&[a, b]));
        } else if primitive == Primitive::FloatMultiply && inputs[0] == inputs[1] {
            (primitive, inputs) = (Primitive::FloatSquare, vec![inputs[0]]);
        }
        let is_swapped = match inputs[..] {
            [a, b] if self.is_stored(a) => !self.is_stored(b) || self.accumulated == Some(b),
            _ => false,
        };
        if is_swapped {
            inputs.reverse();
        }
        let mut operands = [0; 2];
        operands.iter_mut().zip(&inputs[1..]).for_each(|(place, &operand)| *place = self.place(operand));
        self.accumulate(inputs[0]);
        let instruction = self.last(|last| last.primitive == Primitive::Identity);
        (instruction.primitive, instruction.operands, instruction.is_swapped) = (primitive, operands, is_swapped);
        used.into_iter().for_each(|input| self.end_use(input));
        self.accumulated = Some(value);
        self.store_results(value);
        if self.users[&value] > 1 {
            self.place(value);
        }
    }

    /// The other term and the factors, if this adds a product of stored values that nothing else needs.
    fn sum_with_product(&self, primitive: Primitive, inputs: &[Value]) -> Option<(Value, [Value; 2])> {
        let (Primitive::FloatAdd, &[a, b]) = (primitive, inputs) else { return None };
        let is_only_here =
            |value| a != b && self.users[&value] == 1 && !self.is_stored(value) && !self.results.contains_key(&value);
        [(a, b), (b, a)].into_iter().find_map(|(other, product)| match self.definitions.get(&product)? {
            Definition { primitive: Primitive::FloatMultiply, inputs }
                if !self.is_stored(other) && is_only_here(product) && inputs.iter().all(|&it| self.is_stored(it)) =>
            {
                Some((other, [inputs[0], inputs[1]]))
            }
            _ => None,
        })
    }
}

//! Simplifies one node at a time: folds constants, reduces strength, and drops the checks that cannot fail.
//!
//! Beside constants it knows an upper bound for each word, which is enough to see that most indices into workgroup
//! memory and tables are within their arrays.

use super::{Code, Kind, Node, Source, Value};
use crate::operations::Function;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

impl Code {
    /// The greatest word that `value` can be in an active lane.
    pub(super) fn bound(&self, value: Value) -> u32 {
        self.as_constant(value).or_else(|| self.bounds.get(&value).copied()).unwrap_or(u32::MAX)
    }

    /// Notes that `value` is never more than `bound`.
    pub(crate) fn set_bound(&mut self, value: Value, bound: u32) {
        self.bounds.insert(value, bound);
    }

    /// `node` or a cheaper one, with its inputs resolved. If its outputs are known without it, they are replaced.
    pub(super) fn simplified(&mut self, mut node: Node) -> Option<Node> {
        node.inputs.iter_mut().for_each(|input| *input = self.resolve(*input));
        if let Some(known) = self.simplify(&mut node) {
            node.outputs.iter().zip(known).for_each(|(&output, value)| self.replace(output, value));
            return None;
        }
        if let (Some(bound), &[output]) = (self.bound_of_result(&node), &node.outputs[..]) {
            self.set_bound(output, bound);
        }
        Some(node)
    }

    /// The outputs of `node`, if they are known without it. Otherwise it may become a cheaper one.
    fn simplify(&mut self, node: &mut Node) -> Option<Vec<Value>> {
        let first = node.inputs.first().and_then(|&input| self.as_constant(input));
        match node.kind {
            Kind::Pure(function) => self.fold(function, &node.inputs).or_else(|| self.reduce(function, node)),
            Kind::Mark(_) if first == Some(0) => Some(node.inputs[1..].to_vec()),
            Kind::Alarm(_) if first == Some(0) => Some(Vec::new()),
            Kind::Condition => Some(vec![self.constant(first?)]),
            Kind::Lookup(ref lookup) => Some(vec![self.constant(lookup.word_at(first?))]),
            Kind::Read(..) | Kind::Write(..) => {
                self.fold_local_offset(node);
                None
            }
            _ => None,
        }
    }

    fn fold(&mut self, function: Function, inputs: &[Value]) -> Option<Vec<Value>> {
        let words = inputs.iter().map(|&input| self.as_constant(input)).collect::<Option<Vec<_>>>()?;
        let bits = function.kernel()?.apply_to_words(&words);
        Some([bits as u32, (bits >> 32) as u32].map(|word| self.constant(word)).into())
    }

    fn reduce(&mut self, function: Function, node: &mut Node) -> Option<Vec<Value>> {
        if let (Function::Core(op, Format::Int(..=32), _), [a, b]) = (function, &mut node.inputs[..])
            && matches!(op, Op::IAdd | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor)
            && self.as_constant(*a).is_some()
        {
            std::mem::swap(a, b);
        }
        let (op, operand) = match (function, &node.inputs[..]) {
            (Function::Select, &[_, accept, reject]) if accept == reject => return Some(vec![accept]),
            (Function::Select, &[condition, accept, reject]) => {
                return Some(vec![if self.as_constant(condition)? != 0 { accept } else { reject }]);
            }
            (Function::Core(Op::UConvert | Op::SConvert, Format::Int(64), Format::Int(32)), &[low, _]) => {
                return Some(vec![low]);
            }
            (Function::Core(Op::UConvert, Format::Int(from @ ..=32), Format::Int(to)), &[low]) if from <= to => {
                return Some(vec![low, self.constant(0)]);
            }
            (Function::Core(Op::UConvert | Op::SConvert, Format::Int(32), Format::Int(to @ ..32)), _) => {
                (Op::BitwiseAnd, (1 << to) - 1)
            }
            (Function::Core(op, Format::Int(width @ ..=32), _), &[a, b]) => match (op, self.as_constant(b)?) {
                (Op::IAdd | Op::ISub | Op::BitwiseOr | Op::BitwiseXor, 0) | (Op::IMul | Op::UDiv, 1) => {
                    return Some(vec![a]);
                }
                (Op::ShiftLeftLogical | Op::ShiftRightLogical, 0) => return Some(vec![a]),
                (Op::IMul | Op::BitwiseAnd, 0) => return Some(vec![b]),
                (Op::UGreaterThanEqual, length) if self.bound(a) < length => {
                    return Some(vec![self.constant(0)]);
                }
                (Op::UDiv, power) if power.is_power_of_two() => (Op::ShiftRightLogical, power.ilog2()),
                (Op::UMod | Op::SMod, power) if power.is_power_of_two() && power.ilog2() + 1 < width => {
                    (Op::BitwiseAnd, power - 1)
                }
                _ => return None,
            },
            (Function::HighProductOfWords, &[a, b]) if self.bound(a).checked_mul(self.bound(b)).is_some() => {
                return Some(vec![self.constant(0)]);
            }
            (Function::IsUndefined(op, Format::Int(width @ ..=32), _), &[_, second]) => {
                let is_defined = match op {
                    Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                        self.bound(second) < width
                    }
                    _ => (1..1 << (width - 1)).contains(&self.as_constant(second)?),
                };
                return is_defined.then(|| vec![self.constant(0)]);
            }
            _ => return None,
        };
        node.kind = Kind::Pure(Function::Core(op, Format::Int(32), Format::Int(32)));
        node.inputs = vec![node.inputs[0], self.constant(operand)];
        None
    }

    /// Turns an access to a local at a constant offset into a plain one.
    fn fold_local_offset(&mut self, node: &mut Node) {
        let position = usize::from(matches!(node.kind, Kind::Write(..)));
        let offset = node.inputs.get(position).and_then(|&offset| self.as_constant(offset));
        if let (Kind::Read(local, word) | Kind::Write(local, word), Some(offset)) = (&mut node.kind, offset)
            && word.saturating_add(offset / 4) < self.locals[local.0 as usize]
        {
            *word += offset / 4;
            node.inputs.pop();
            self.may_promote = true;
        }
    }

    fn bound_of_result(&self, node: &Node) -> Option<u32> {
        let bound = |position: usize| self.bound(node.inputs[position]);
        let constant = |position: usize| self.as_constant(node.inputs[position]);
        match node.kind {
            Kind::Pure(Function::Select) => Some(bound(1).max(bound(2))),
            Kind::Pure(Function::Core(op, Format::Int(32), Format::Int(32))) => match op {
                Op::IAdd => bound(0).checked_add(bound(1)),
                Op::IMul => bound(0).checked_mul(bound(1)),
                Op::BitwiseAnd => Some(bound(0).min(bound(1))),
                Op::BitwiseOr | Op::BitwiseXor => u32::MAX.checked_shr((bound(0) | bound(1)).leading_zeros()),
                Op::ShiftLeftLogical => bound(0).checked_mul(1u32.checked_shl(bound(1))?),
                Op::ShiftRightLogical => bound(0).checked_shr(constant(1).unwrap_or(0)),
                Op::UDiv => bound(0).checked_div(constant(1)?),
                Op::UMod => constant(1)?.checked_sub(1),
                _ => None,
            },
            Kind::Pure(Function::Glsl(Glsl::UMin, Format::Int(32))) => Some(bound(0).min(bound(1))),
            Kind::Mark(_) => Some(bound(1)),
            Kind::Load(load, _) if load.access.bytes < 4 => Some((1 << (8 * load.access.bytes)) - 1),
            _ => None,
        }
    }

    /// Whether checked mode knows `value` to be undefined in every lane.
    pub(super) fn is_undefined(&self, value: Value) -> bool {
        matches!(self.source(value), Source::Undefined(_))
    }
}

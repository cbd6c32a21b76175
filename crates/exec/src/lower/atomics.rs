//! Atomic instructions.

use super::pointers::Pointer;
use super::{Lowered, Lowering, Number};
use crate::code::Kind;
use crate::memory_model::{Class, Manner, Semantics};
use crate::operations::{Atomic, Change, Combine, Function};
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{Op, word};

impl<'m> Lowering<'m> {
    pub(super) fn atomic(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        match inst.op() {
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst),
            op if op.is_atomic() => self.atomic_access(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn atomic_access(&mut self, inst: Inst<'m>) -> Lowered {
        let (op, is_store) = (inst.op(), inst.op() == Op::AtomicStore);
        let (pointer, scope, semantics, value) = match op {
            Op::AtomicStore => {
                use word::AtomicStore::{MEMORY, POINTER, SEMANTICS, VALUE};
                (inst.id(POINTER), inst.id(MEMORY), inst.id(SEMANTICS), inst.id(VALUE))
            }
            _ => {
                use word::AtomicExchange::{MEMORY, POINTER, SEMANTICS, VALUE};
                (inst.id(POINTER), inst.id(MEMORY), inst.id(SEMANTICS), inst.id(VALUE))
            }
        };
        let ty = if is_store { self.module.type_of(value) } else { self.module.ty(inst.id(word::RESULT_TYPE)) };
        if !matches!(ty.op, Op::TypeInt | Op::TypeFloat) {
            return self.unsupported(format_args!("`{op}` on {ty}"));
        }
        let pointer = self.pointer(pointer)?;
        let format = self.format(ty.id)?;
        let class = pointer.sharing.class;
        let core = |op| Function::Core(op, format, format);
        let glsl = |op| Function::Glsl(op, format);
        let function = match op {
            Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicIDecrement => Some(core(Op::IAdd)),
            Op::AtomicISub => Some(core(Op::ISub)),
            Op::AtomicAnd => Some(core(Op::BitwiseAnd)),
            Op::AtomicOr => Some(core(Op::BitwiseOr)),
            Op::AtomicXor => Some(core(Op::BitwiseXor)),
            Op::AtomicFAddEXT => Some(core(Op::FAdd)),
            Op::AtomicSMin => Some(glsl(Glsl::SMin)),
            Op::AtomicUMin => Some(glsl(Glsl::UMin)),
            Op::AtomicSMax => Some(glsl(Glsl::SMax)),
            Op::AtomicUMax => Some(glsl(Glsl::UMax)),
            Op::AtomicFMinEXT => Some(glsl(Glsl::FMin)),
            Op::AtomicFMaxEXT => Some(glsl(Glsl::FMax)),
            _ => None,
        };
        let (change, operands) = match (op, function.and_then(|it| Combine::of(it, self.float_controls))) {
            (Op::AtomicLoad, _) => (Change::None, vec![]),
            (Op::AtomicStore | Op::AtomicExchange, _) => (Change::Set, vec![self.number(value)?]),
            (Op::AtomicCompareExchange, _) => {
                use word::AtomicCompareExchange::{COMPARATOR, UNEQUAL, VALUE};
                let unequal = self.atomic_semantics(scope, inst.id(UNEQUAL), class);
                self.aim_atomic(&pointer, unequal, Op::AtomicLoad);
                let change = Change::SetIfEqual { unequal_site: self.code.site, unequal };
                (change, vec![self.number(inst.id(VALUE))?, self.number(inst.id(COMPARATOR))?])
            }
            (Op::AtomicIIncrement, Some(sum)) => (Change::Combine(sum), vec![self.integer(format, 1)]),
            (Op::AtomicIDecrement, Some(sum)) => (Change::Combine(sum), vec![self.integer(format, u64::MAX)]),
            (_, Some(combine)) => (Change::Combine(combine), vec![self.number(value)?]),
            (_, None) => return self.unsupported(format_args!("`{op}` on {ty}")),
        };
        let semantics = self.atomic_semantics(scope, semantics, class);
        let is_used = !is_store && self.is_used(inst.id(word::RESULT));
        self.ordering.note_atomic(semantics, is_used);
        if class != Class::Workgroup {
            // The order of other changes shows in their results, or in the rounding of their sum.
            let commutes = matches!(change, Change::None | Change::Combine(_)) && ty.op == Op::TypeInt;
            self.needs.is_sequential |= is_used || !commutes;
            self.needs.may_wait |= is_used && self.loop_depth > 0;
        }
        self.aim_atomic(&pointer, semantics, op);
        let bytes = self.leaf_bytes(ty, pointer.layout)?;
        if op != Op::AtomicLoad {
            self.note_write(&pointer);
            self.note_granule(&pointer, bytes);
        }
        let (access, mut inputs) = self.access(&pointer, 0, bytes)?;
        inputs.extend(Number::flatten(operands));
        let outputs = if is_store { 0 } else { bytes.div_ceil(4) as usize };
        let old = self.code.add(Kind::Atomic(Atomic { access, change, semantics }), &inputs, outputs).to_vec();
        if is_store { Ok(()) } else { self.define(old) }
    }

    /// Starts a site that accesses `pointer` as the atomic instruction `op` does.
    fn aim_atomic(&mut self, pointer: &Pointer, semantics: Semantics, op: Op) {
        self.aim(Some(pointer.target.clone()));
        self.site().manner = Some(Manner {
            class: pointer.sharing.class,
            reads: op != Op::AtomicStore,
            writes: op != Op::AtomicLoad,
            atomic: Some(semantics.reach),
            coherence: Some(semantics.reach),
        });
    }
}

//! Atomic instructions and barriers.

use super::{Lowered, Lowering, Number};
use crate::code::Effect;
use crate::operations::{Atomic, Barrier, Change, Combine, Function};
use spirvkit_core::arithmetic::Calculator;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{MemorySemantics as Semantics, Op, Scope, StorageClass};
use spirvkit_core::{Id, Inst};

impl<'m> Lowering<'m> {
    pub(super) fn atomic(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        match inst.op() {
            Op::ControlBarrier => {
                let scope = Scope(self.constants.bits(inst.id(1)).map_or(Scope::Workgroup.0, |bits| bits as u32));
                self.needs.uses_subgroups |= scope == Scope::Subgroup;
                self.barrier(Some(scope).filter(|&scope| scope != Scope::Invocation), self.semantics(inst.id(3)));
            }
            Op::MemoryBarrier => self.barrier(None, self.semantics(inst.id(2))),
            op if op.is_atomic() => self.atomic_access(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Semantics that are not constant may be the strongest.
    fn semantics(&self, id: Id) -> Semantics {
        Semantics(self.constants.bits(id).map_or(u32::MAX, |bits| bits as u32))
    }

    fn barrier(&mut self, meeting: Option<Scope>, semantics: Semantics) {
        let orders_buffers = semantics.intersects(Semantics::UniformMemory | Semantics::ImageMemory);
        let orders_workgroup_memory = semantics.intersects(Semantics::WorkgroupMemory);
        if self.options.checked || orders_buffers {
            self.operation(Barrier { meeting, orders_buffers, orders_workgroup_memory }, Effect::Acts, &[], 0);
        }
    }

    fn atomic_access(&mut self, inst: Inst<'m>) -> Lowered {
        let (op, is_store) = (inst.op(), inst.op() == Op::AtomicStore);
        let first = if is_store { 1 } else { 3 };
        let ty = if is_store { self.module.type_of(inst.id(4)) } else { self.module.ty(inst.id(1)) };
        if !matches!(ty.op, Op::TypeInt | Op::TypeFloat) {
            return self.unsupported(format_args!("`{op}` on {ty}"));
        }
        let (pointer, format) = (self.pointer(inst.id(first))?, self.format(ty.id)?);
        let (core, glsl) = (|op| Function::Core(op, format, format), |op| Function::Glsl(op, format));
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
        let (change, operands) = match (op, function.and_then(Combine::of)) {
            (Op::AtomicLoad, _) => (Change::None, vec![]),
            (Op::AtomicStore | Op::AtomicExchange, _) => (Change::Set, vec![self.number(inst.id(first + 3))?]),
            (Op::AtomicCompareExchange, _) => {
                (Change::SetIfEqual, vec![self.number(inst.id(7))?, self.number(inst.id(8))?])
            }
            (Op::AtomicIIncrement, Some(sum)) => (Change::Combine(sum), vec![self.integer(format, 1)]),
            (Op::AtomicIDecrement, Some(sum)) => (Change::Combine(sum), vec![self.integer(format, u64::MAX)]),
            (_, Some(combine)) => (Change::Combine(combine), vec![self.number(inst.id(6))?]),
            (_, None) => return self.unsupported(format_args!("`{op}` on {ty}")),
        };
        let releases = Semantics::Release | Semantics::AcquireRelease | Semantics::SequentiallyConsistent;
        if self.semantics(inst.id(first + 2)).intersects(releases) {
            self.barrier(None, Semantics::UniformMemory | Semantics::WorkgroupMemory);
        }
        let is_workgroup = self.module.type_of(inst.id(first)).storage == Some(StorageClass::Workgroup);
        self.needs.may_wait |= self.loop_depth > 0 && !is_store && !is_workgroup;
        if op != Op::AtomicLoad {
            self.note_write(&pointer);
        }
        self.aim(Some(pointer.target.clone()));
        let bytes = self.leaf_bytes(ty, pointer.layout)?;
        let (access, mut inputs) = self.access(&pointer, 0, bytes)?;
        inputs.extend(Number::flatten(operands));
        let outputs = if is_store { 0 } else { bytes.div_ceil(4) as usize };
        let old = self.operation(Atomic { access, change }, Effect::Acts, &inputs, outputs);
        if is_store { Ok(()) } else { self.define(old) }
    }
}

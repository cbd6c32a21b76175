//! Gives pointers the types that follow from where they now point.
//!
//! A chain's type must change when its variable moves to another storage class, or when it is turned to the memory
//! that a local was a copy of. HLSL front ends also pass any pointer as one to `Function` storage.

use super::Context;
use super::budget::Expansion;
use crate::ir::{Class, Flags, Ir, Space, Value, Values};
use spirvkit_core::grammar::{Op, StorageClass, word};

/// How deeply an aggregate is rebuilt as another type.
const MOST_LEVELS: u32 = 16;

/// Corrects the types of the function's pointers, and converts what is loaded and stored through them to suit.
pub(crate) fn retype_pointers(cx: &mut Context<'_>) -> bool {
    let Context { ir, function, scratch, .. } = cx;
    let mut has_changed = false;
    for block in &mut function.blocks {
        for &phi in &block.phis {
            has_changed |= retype(ir, phi, ir.first_arg(phi), &[]);
        }
        for inst in std::mem::take(&mut block.body) {
            let args = Values::from_slice(ir.args(inst));
            let mut converter =
                Converter { ir, body: &mut block.body, source: inst, expansion: &mut scratch.expansion };
            has_changed |= match (converter.ir.op(inst), &args[..]) {
                (Op::Load, &[pointer, ..]) if converter.differs(inst, pointer) => converter.load(pointer),
                (Op::Store, &[pointer, object, ..]) if converter.differs(object, pointer) => {
                    converter.store(pointer, object)
                }
                (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..])
                | (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [base, _, indices @ ..]) => {
                    retype(ir, inst, *base, indices)
                }
                (Op::ImageTexelPointer, &[image, ..]) if converter.ir[image].class == Class::Undef => {
                    function.variables.push(converter.point_to_nothing(image));
                    true
                }
                (Op::ImageTexelPointer, &[image, ..]) if scratch.is_legalising => converter.load_local_image(image),
                (Op::CopyObject, &[source]) | (Op::Select, &[_, source, _]) => retype(ir, inst, source, &[]),
                _ => false,
            };
            block.body.push(inst);
        }
    }
    has_changed
}

/// Makes `pointer` have the type that `indices` lead to from `base`.
fn retype(ir: &mut Ir<'_>, pointer: Value, base: Value, indices: &[Value]) -> bool {
    let (Some(storage), Some(stated)) = (ir.type_of(base).storage, ir.type_of(pointer).storage) else { return false };
    let pointee =
        indices.iter().try_fold(ir.pointee(base), |ty, &index| ir.indexed_type(ty, index)).and_then(Value::some);
    match pointee {
        Some(pointee) if (storage, pointee) != (stated, ir.pointee(pointer)) && ir[base].class != Class::Undef => {
            ir[pointer].ty = ir.pointer_type(storage, pointee);
            true
        }
        _ => false,
    }
}

/// Converts between aggregates that differ only in their layout.
struct Converter<'a, 'm> {
    ir: &'a mut Ir<'m>,
    body: &'a mut Vec<Value>,
    /// The load or store that is being mended.
    source: Value,
    expansion: &'a mut Expansion,
}

impl Converter<'_, '_> {
    fn differs(&self, object: Value, pointer: Value) -> bool {
        let (stated, real) = (self.ir[object].ty, self.ir.pointee(pointer));
        stated != real && self.ir.ty(stated).is_aggregate() && self.ir.ty(real).is_aggregate()
    }

    /// Puts a load of the real type first, and makes the old load its conversion.
    fn load(&mut self, pointer: Value) -> bool {
        let real = self.ir.duplicate(self.source);
        self.ir[real].ty = self.ir.pointee(pointer);
        self.body.push(real);
        let Some(converted) = self.convert(real, self.ir[self.source].ty, 0) else { return false };
        self.ir.rewrite(self.source, Op::CopyObject, &[converted], &[]);
        true
    }

    /// Makes a texel pointer take the value of a local image, so that the variable can be promoted. The simplifier
    /// turns that value back into the pointer that it came from.
    fn load_local_image(&mut self, pointer: Value) -> bool {
        let is_local = self.ir.space(pointer) == Space::Local && !self.ir[pointer].flags.contains(Flags::FIXED);
        if is_local {
            self.ir.args_mut(self.source)[0] = self.emit(Op::Load, self.ir.pointee(pointer), &[pointer], &[]);
        }
        is_local
    }

    /// Gives a texel pointer whose image was never set a variable that is never set, and returns that.
    fn point_to_nothing(&mut self, undefined: Value) -> Value {
        let ty = self.ir.pointer_type(StorageClass::Function, self.ir[undefined].ty);
        let variable = self.ir.add(Op::Variable, ty, &[], &[StorageClass::Function.0]);
        self.ir[variable].flags |= Flags::FIXED;
        self.ir.args_mut(self.source)[0] = variable;
        variable
    }

    fn store(&mut self, pointer: Value, object: Value) -> bool {
        let Some(converted) = self.convert(object, self.ir.pointee(pointer), 0) else { return false };
        self.ir.args_mut(self.source)[1] = converted;
        true
    }

    fn emit(&mut self, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Value {
        let inst = self.ir.derive(self.source, op, ty, args, literals);
        self.body.push(inst);
        inst
    }

    fn convert(&mut self, value: Value, ty: Value, level: u32) -> Option<Value> {
        let (from, to) = (*self.ir.type_of(value), *self.ir.ty(ty));
        if self.ir[value].ty == ty {
            return Some(value);
        }
        let is_alike = to.is_aggregate() && (from.op, from.count) == (to.op, to.count);
        let can_be_constructed = to.count as usize <= word::MAX_COUNT - word::FIRST_OPERAND;
        if !is_alike || !can_be_constructed || level == MOST_LEVELS || !self.expansion.admit(to.count.into()) {
            return None;
        }
        let convert_part = |index| {
            let part =
                self.emit(Op::CompositeExtract, self.ir.part_type(self.ir[value].ty, index)?, &[value], &[index]);
            self.convert(part, self.ir.part_type(ty, index)?, level + 1)
        };
        let parts: Values = (0..to.count).map(convert_part).collect::<Option<_>>()?;
        Some(self.emit(Op::CompositeConstruct, ty, &parts, &[]))
    }
}

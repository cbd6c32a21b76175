//! Simplifies calls and the functions that they call.

use super::edit::{Edit, Fate, New, Word, has_zero};
use super::passes::Step;
use spirvkit_core::grammar::{Op, StorageClass, word};
use spirvkit_core::{Function, Id, IdMap, Inst, Module};

#[derive(Clone, Copy)]
pub(super) enum CallChange {
    /// Moves the one block of the function at this index to its one call, at this position.
    Inline(usize, u32),
    /// Takes from the function at this index its parameters and its result.
    MakeVoid(usize),
    /// Makes the entry point at this position start in another function, and removes its own.
    MoveEntryPoint(u32, Id),
}

/// The positions of the calls of each function.
fn calls_by_callee(module: &Module<'_>) -> IdMap<Vec<u32>> {
    let mut calls = module.id_map::<Vec<u32>>();
    module.functions().iter().flat_map(|it| module.calls(it)).for_each(|call| calls[call.callee].push(call.inst));
    calls
}

fn is_void(module: &Module<'_>, function: &Function) -> bool {
    let result = module.inst(function.insts.start).result_type().unwrap_or(Id::NONE);
    module.ty(result).op == Op::TypeVoid && module.parameters(function).next().is_none()
}

pub(super) fn inline(module: &Module<'_>) -> Vec<Step> {
    let calls = calls_by_callee(module);
    let small =
        module.functions().iter().enumerate().filter(|(_, it)| it.blocks.len() == 1 && module.calls(it).is_empty());
    let once =
        small.filter_map(|(index, it)| Some((index, *calls[it.id].first().filter(|_| calls[it.id].len() == 1)?)));
    once.map(|(index, call)| Step::Call(CallChange::Inline(index, call))).collect()
}

pub(super) fn simplify_signatures(module: &Module<'_>) -> Vec<Step> {
    let functions =
        module.functions().iter().enumerate().filter(|(_, it)| !is_void(module, it) && !it.blocks.is_empty());
    functions.map(|(index, _)| Step::Call(CallChange::MakeVoid(index))).collect()
}

pub(super) fn move_entry_points(module: &Module<'_>) -> Vec<Step> {
    let [entry] = module.entry_points() else { return Vec::new() };
    let others = module.functions().iter().filter(|it| it.id != entry.function && is_void(module, it));
    others.map(|function| Step::Call(CallChange::MoveEntryPoint(entry.inst, function.id))).collect()
}

impl<'m> Edit<'m> {
    pub(super) fn change_call(&mut self, change: CallChange) {
        let module = self.module;
        match change {
            CallChange::Inline(callee, call) => self.inline(&module.functions()[callee], module.inst(call)),
            CallChange::MakeVoid(function) => self.make_void(&module.functions()[function]),
            CallChange::MoveEntryPoint(position, function) => {
                let old = module.entry_points().iter().find(|entry| entry.inst == position).map(|entry| entry.function);
                if let Some(old) = old.and_then(|old| module.definition(old)).filter(|old| !self.is_gone(old.index())) {
                    self.remove(old.index());
                    self.replace(old, function);
                }
            }
        }
    }

    /// The position of the first label of a function, after which its variables go.
    fn entry_label(&self, function: &Function) -> Option<u32> {
        self.module
            .blocks()
            .get(function.blocks.start as usize)
            .filter(|_| !function.blocks.is_empty())
            .map(|it| it.insts.start)
    }

    fn inline(&mut self, callee: &Function, call: Inst<'m>) {
        let module = self.module;
        let caller = module.function_containing(call.index()).map(|index| &module.functions()[index]);
        let Some(entry) = caller.and_then(|caller| self.entry_label(caller)) else { return };
        let mut arguments = call.ids_from(word::FunctionCall::ARGUMENTS);
        self.remove(call.index());
        for inst in module.instructions_in(callee.insts.clone()) {
            match inst.op() {
                Op::FunctionParameter => self.replace(inst, arguments.next().unwrap_or(Id::NONE)),
                Op::Variable => self.followers.entry(entry).or_default().push(inst.index()),
                op if op.is_terminator() || matches!(op, Op::Function | Op::Label | Op::FunctionEnd) => {
                    self.fates[inst.index() as usize] = Fate::Removed;
                    if op == Op::ReturnValue {
                        self.replace(call, inst.id(word::ReturnValue::VALUE));
                    }
                }
                _ => self.followers.entry(call.index()).or_default().push(inst.index()),
            }
        }
    }

    /// A parameter becomes a zero, or a local variable if it is a pointer to one. The result becomes a zero too.
    fn make_void(&mut self, function: &Function) {
        let module = self.module;
        let (Some(entry), Some((void, function_type))) = (self.entry_label(function), void_function_type(module))
        else {
            return;
        };
        for inst in module.instructions_in(function.insts.clone()) {
            match (inst.op(), inst.result_type(), inst.result()) {
                (Op::Function, ..) if inst.word_count() > word::Function::FUNCTION_TYPE => {
                    self.change(inst.index(), |new| {
                        new.operands[word::RESULT_TYPE - 1] = Word::Use(void);
                        new.operands[word::Function::FUNCTION_TYPE - 1] = Word::Use(function_type);
                    })
                }
                (Op::FunctionParameter, Some(ty), Some(id))
                    if module.ty(ty).storage == Some(StorageClass::Function) =>
                {
                    let operands = vec![Word::Use(ty), Word::Literal(id.0), Word::Literal(StorageClass::Function.0)];
                    self.rewrite(inst.index(), New { op: Op::Variable, operands });
                    self.followers.entry(entry).or_default().push(inst.index());
                }
                (Op::FunctionParameter, ..) => self.remove(inst.index()),
                (Op::ReturnValue, ..) => self.rewrite(inst.index(), New { op: Op::Return, operands: Vec::new() }),
                _ => {}
            }
        }
        let calls = std::mem::take(&mut self.calls.get_or_insert_with(|| calls_by_callee(module))[function.id]);
        for call in calls.into_iter().map(|position| module.inst(position)) {
            if let Some(ty) = call.result_type().filter(|&ty| has_zero(module, ty)) {
                let zero = self.constant(ty, 0);
                self.replace(call, zero);
                self.fates[call.index() as usize] = Fate::Kept;
            }
            let operands =
                vec![Word::Use(void), Word::Literal(call.result().map_or(0, |id| id.0)), Word::Use(function.id)];
            self.rewrite(call.index(), New { op: Op::FunctionCall, operands });
        }
    }
}

/// The void type, and the type of a function with neither result nor parameters, which any shader has.
fn void_function_type(module: &Module<'_>) -> Option<(Id, Id)> {
    let mut declarations =
        module.types().iter().filter(|ty| ty.op == Op::TypeFunction).filter_map(|ty| module.definition(ty.id));
    declarations.find_map(|inst| match *inst.words() {
        [_, id, result] if module.ty(Id(result)).op == Op::TypeVoid => Some((Id(result), Id(id))),
        _ => None,
    })
}

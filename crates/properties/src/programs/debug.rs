//! Debug information. Every program is written with both kinds, and what was not asked for is then removed. So it can
//! change neither the code nor its ids.

use super::scope::Home;
use super::types::Ty;
use super::{DebugInfo, Generator};
use spirvkit::build::*;
use spirvkit::{Inst, Module, Scalar};
use std::collections::HashMap;

pub(super) struct Debug {
    file: StringId,
    source: ValueId,
    unit: ValueId,
    empty_expression: ValueId,
    /// The open function, and the lexical blocks that are open in it.
    scopes: Vec<ValueId>,
    line: u32,
    types: HashMap<Ty, ValueId>,
}

impl Debug {
    pub(super) fn new(b: &mut Builder) -> Self {
        let (void, file) = (b.type_void(), b.string("random.comp"));
        let [version, dwarf_version, glsl] = [100u32, 4, 2].map(|number| b.constant_of(number));
        let source = b.shader_debug_info().debug_source(void, file, None);
        let unit = b.shader_debug_info().debug_compilation_unit(void, version, dwarf_version, source, glsl);
        let empty_expression = b.shader_debug_info().debug_expression(void, []);
        Self { file, source, unit, empty_expression, scopes: Vec::new(), line: 1, types: HashMap::new() }
    }

    fn scope(&self) -> ValueId {
        self.scopes.last().copied().unwrap_or(self.unit)
    }
}

impl Generator {
    /// The void type, the current line, and a zero for columns and flags.
    fn debug_operands(&mut self) -> (TypeId, ValueId, ValueId) {
        (self.b.type_void(), self.uint(self.debug.line), self.uint(0))
    }

    fn debug_type(&mut self, ty: Ty) -> ValueId {
        if let Some(&known) = self.debug.types.get(&ty) {
            return known;
        }
        let parts: Vec<ValueId> = self.types.parts(ty).into_iter().map(|part| self.debug_type(part)).collect();
        let ((void, line, zero), count) = (self.debug_operands(), self.uint(parts.len() as u32));
        let Debug { source, unit, .. } = self.debug;
        let name = self.b.string(&format!("T{}", self.debug.types.len()));
        let described = match ty {
            Ty::Numbers(number, 1) => {
                let encoding = match number.kind {
                    Scalar::Bool => 2,
                    Scalar::Float => 3,
                    Scalar::Signed => 4,
                    _ => 6,
                };
                let [size, encoding] = [number.width.max(8), encoding].map(|number| self.uint(number));
                self.b.shader_debug_info().debug_type_basic(void, name, size, encoding, zero, None)
            }
            Ty::Numbers(..) => self.b.shader_debug_info().debug_type_vector(void, parts[0], count),
            Ty::Matrix { .. } => {
                let is_column_major = self.b.constant_bool(true);
                self.b.shader_debug_info().debug_type_matrix(void, parts[0], count, is_column_major)
            }
            _ if self.types.is_struct(ty) => {
                let (structure, mut set) = (self.b.constant_of(1u32), self.b.shader_debug_info());
                let member =
                    |part| set.debug_type_member(void, name, part, source, line, zero, zero, zero, zero, None).into();
                let members: Vec<AnyId> = parts.into_iter().map(member).collect();
                set.debug_type_composite(void, name, structure, source, line, zero, unit, name, zero, zero, members)
            }
            _ => self.b.shader_debug_info().debug_type_array(void, parts[0], [count.into()]),
        };
        self.debug.types.insert(ty, described);
        described
    }

    /// Describes the function whose first block has just begun.
    pub(super) fn debug_function(&mut self, function: FunctionId, result: Option<Ty>, parameters: &[Ty]) {
        let ((void, line, zero), Debug { source, unit, .. }) = (self.debug_operands(), &self.debug);
        let (source, unit) = (*source, *unit);
        let result = result.map_or(void.into(), |ty| AnyId::from(self.debug_type(ty)));
        let parameters: Vec<AnyId> = parameters.iter().map(|&ty| self.debug_type(ty).into()).collect();
        let name = self.b.string(&format!("f{}", self.functions.len()));
        let mut set = self.b.shader_debug_info();
        let ty = set.debug_type_function(void, zero, result, parameters);
        let described = set.debug_function(void, name, ty, source, line, zero, unit, name, zero, line, None);
        self.debug.scopes = vec![described];
        self.debug_block();
        self.b.shader_debug_info().debug_function_definition(void, described, function);
    }

    /// Describes the variable at this position in the scope, which is a parameter if it has a number.
    pub(super) fn debug_variable(&mut self, index: usize, parameter: Option<u32>) {
        let variable = self.scope.variables[index];
        let ((void, line, zero), ty) = (self.debug_operands(), self.debug_type(variable.ty));
        let name = self.b.string(&format!("v{}", variable.key));
        let number = parameter.map(|number| self.uint(number).into());
        let (source, scope) = (self.debug.source, self.debug.scope());
        let described =
            self.b.shader_debug_info().debug_local_variable(void, name, ty, source, line, zero, scope, zero, number);
        self.scope.variables[index].debug = Some(described);
        match variable.home {
            Home::Memory(memory) => {
                _ = self.b.shader_debug_info().debug_declare(
                    void,
                    described,
                    memory.pointer,
                    self.debug.empty_expression,
                    [],
                )
            }
            Home::Register(_) if parameter.is_some() => self.debug_value(index),
            Home::Register(_) => {}
        }
    }

    pub(super) fn debug_global(&mut self, index: usize) {
        let variable = self.scope.variables[index];
        let Home::Memory(memory) = variable.home else { return };
        let ((void, line, zero), ty) = (self.debug_operands(), self.debug_type(variable.ty));
        let (name, Debug { source, unit, .. }) = (self.b.string(&format!("v{}", variable.key)), &self.debug);
        self.b.shader_debug_info().debug_global_variable(
            void,
            name,
            ty,
            *source,
            line,
            zero,
            *unit,
            name,
            memory.pointer,
            zero,
            None,
        );
    }

    /// Says what value the register at this position in the scope has from here on.
    pub(super) fn debug_value(&mut self, index: usize) {
        let variable = self.scope.variables[index];
        if let (Some(described), Home::Register(value)) = (variable.debug, variable.home) {
            let void = self.b.type_void();
            self.b.shader_debug_info().debug_value(void, described, value, self.debug.empty_expression, []);
        }
    }

    /// Restates the scope and the line, which end with each block.
    pub(super) fn debug_block(&mut self) {
        let void = self.b.type_void();
        self.b.shader_debug_info().debug_scope(void, self.debug.scope(), None);
        self.debug_line();
    }

    /// Moves on to the next line. A few statements have none.
    pub(super) fn debug_line(&mut self) {
        self.debug.line += 1;
        let (void, line, zero) = self.debug_operands();
        if self.debug.line.is_multiple_of(19) {
            self.b.no_line();
            self.b.shader_debug_info().debug_no_line(void);
        } else {
            self.b.line(self.debug.file, self.debug.line, 0);
            self.b.shader_debug_info().debug_line(void, self.debug.source, line, line, zero, zero);
        }
    }

    pub(super) fn debug_enter(&mut self) {
        let ((void, line, zero), parent) = (self.debug_operands(), self.debug.scope());
        let block = self.b.shader_debug_info().debug_lexical_block(void, self.debug.source, line, zero, parent, None);
        self.debug.scopes.push(block);
        if self.is_open() {
            self.debug_block();
        }
    }

    pub(super) fn debug_leave(&mut self) {
        self.debug.scopes.pop();
    }
}

/// The module with only the `wanted` debug information, and no constant that only the rest used. Its functions are
/// put in the opposite order if `is_main_first`.
pub(super) fn keep_only(wanted: DebugInfo, words: &[u32], is_main_first: bool) -> Vec<u32> {
    let module = Module::from_words(words).expect("the builder writes a module that can be read");
    let is_wanted = |inst: Inst<'_>| match inst.op() {
        Op::Line | Op::NoLine => wanted == DebugInfo::Lines,
        Op::ExtInst if module.ext_set_of(inst) != Some(ExtSet::Glsl) => wanted == DebugInfo::Shader,
        Op::Extension if inst.string(1) == b"SPV_KHR_non_semantic_info" => wanted == DebugInfo::Shader,
        _ => true,
    };
    // Going backwards meets each use of a global before its definition.
    let mut is_used = module.id_map::<bool>();
    let mut kept = Vec::new();
    for inst in module.instructions().rev().filter(|&inst| is_wanted(inst)) {
        let may_go = matches!(inst.op(), Op::String | Op::ExtInstImport | Op::Constant | Op::ConstantTrue | Op::Undef);
        if !may_go || inst.result().is_some_and(|id| is_used[id]) {
            module.for_each_use(inst, |_, id| is_used[id] = true);
            kept.push(inst);
        }
    }
    kept.reverse();
    let (globals, code) = kept.split_at(kept.iter().position(|inst| inst.op() == Op::Function).unwrap_or(kept.len()));
    let mut functions: Vec<&[Inst<'_>]> = code.split_inclusive(|inst| inst.op() == Op::FunctionEnd).collect();
    if is_main_first {
        functions.reverse();
    }
    let instructions = globals.iter().chain(functions.into_iter().flatten());
    module.header().words().into_iter().chain(instructions.flat_map(|inst| inst.words().iter().copied())).collect()
}

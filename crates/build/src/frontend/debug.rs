//! Names, source locations and `NonSemantic.Shader.DebugInfo.100`, all from the descriptions that the code needs anyway.

use super::functions::Signature;
use super::{Frontend, Func, Mistake, MistakeKind, Ty, TyKind, Val};
use crate::{AnyId, Instructions, Shorthands, SourceLanguage, StringId, TypeId, ValueId};
use hashbrown::HashMap;
use spirvkit_core::grammar::ext::shader_debug_info::{
    DebugBaseTypeAttributeEncoding as Encoding, DebugCompositeType, DebugInfoFlags,
};
use spirvkit_core::{Scalar, SourceLocation};

/// The versions of the debug information and of DWARF that a compilation unit states.
const VERSIONS: [u32; 2] = [100, 4];

/// How much a module says about its source. No level changes the code.
///
/// ```
/// # use spirvkit_build::{*, frontend::*};
/// let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::Full);
/// let file = f.add_file("blur.fx", SourceLanguage::Unknown, Some("fn main() {}"));
/// f.set_location(file, 1, 4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugLevel {
    /// Nothing.
    None,
    /// The names of types, members, functions and variables in memory.
    Names,
    /// Those, the source text, and `OpLine`.
    Lines,
    /// The names, and what a source-level debugger needs: text, lines, types, functions, scopes and variables.
    Full,
}

/// A source file. See the [example of `DebugLevel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Position {
    file: SourceFile,
    line: u32,
    column: u32,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    /// Its name for `OpLine`, or its `DebugSource`.
    string: Option<StringId>,
    source: Option<ValueId>,
}

#[derive(Clone, Debug)]
pub(super) struct DebugState {
    pub level: DebugLevel,
    files: Vec<File>,
    position: Option<Position>,
    unit: Option<ValueId>,
    empty_expression: Option<ValueId>,
    /// The open function, and the lexical blocks that are open in it. Each has a description only at the full level.
    scopes: Vec<Option<ValueId>>,
    /// The position and the scope that the open block has stated last.
    stated_position: Option<Position>,
    stated_scope: Option<ValueId>,
    types: HashMap<Ty, ValueId>,
    /// Where each struct was declared.
    declarations: HashMap<Ty, Position>,
}

/// The operands by which a description says where it is in the source.
#[derive(Clone, Copy)]
struct Site {
    source: ValueId,
    line: ValueId,
    column: ValueId,
    unit: ValueId,
}

impl DebugState {
    pub(super) fn new(level: DebugLevel) -> Self {
        Self {
            level,
            files: Vec::new(),
            position: None,
            unit: None,
            empty_expression: None,
            scopes: Vec::new(),
            stated_position: None,
            stated_scope: None,
            types: HashMap::new(),
            declarations: HashMap::new(),
        }
    }

    pub(super) fn position(&self) -> Option<SourceLocation> {
        let Position { file, line, column } = self.position?;
        Some(SourceLocation { file: self.files.get(file.0)?.name.clone(), line, column, text: None })
    }

    /// Lines and scopes end with their block.
    pub(super) fn begin_block(&mut self) {
        self.stated_position = None;
        self.stated_scope = None;
    }

    pub(super) fn note_declaration(&mut self, ty: Ty) {
        self.declarations.extend(self.position.map(|position| (ty, position)));
    }

    fn scope(&self) -> Option<ValueId> {
        self.scopes.last().copied().flatten()
    }
}

impl Frontend {
    /// Adds a source file, with its text if the module is to carry that.
    pub fn add_file(&mut self, name: &str, language: SourceLanguage, text: Option<&str>) -> SourceFile {
        let string = (self.debug.level >= DebugLevel::Lines).then(|| self.b.string(name));
        let mut source = None;
        match (string, self.debug.level) {
            (Some(string), DebugLevel::Full) => {
                let void = self.b.type_void();
                let described = match text {
                    Some(text) => self.b.debug_source_text(string, text),
                    None => self.b.shader_debug_info().debug_source(void, string, None),
                };
                if self.debug.unit.is_none() {
                    let [version, dwarf, language] =
                        [VERSIONS[0], VERSIONS[1], language.0].map(|it| self.b.constant_of(it));
                    let unit =
                        self.b.shader_debug_info().debug_compilation_unit(void, version, dwarf, described, language);
                    self.debug.unit = Some(unit);
                }
                source = Some(described);
            }
            (Some(_), _) => self.b.source(language, 0, string, text),
            (None, _) => {}
        }
        self.debug.files.push(File { name: name.to_owned(), string, source });
        SourceFile(self.debug.files.len() - 1)
    }

    /// Says where the code and the declarations that follow are in the source, until it is called again. Lines and
    /// columns count from 1, and a column of 0 is none.
    pub fn set_location(&mut self, file: SourceFile, line: u32, column: u32) {
        self.debug.position = (file.0 < self.debug.files.len()).then_some(Position { file, line, column });
    }

    /// Says that the code which follows has no place in the source.
    pub fn clear_location(&mut self) {
        self.debug.position = None;
    }

    /// Begins a lexical block, in which a debugger sees the variables that are declared next.
    #[track_caller]
    pub fn begin_scope(&mut self) -> Result<(), Mistake> {
        self.checked("begin_scope", |f| {
            f.body()?;
            let block = f.debug.scope().map(|parent| {
                let (void, site) = (f.b.type_void(), f.site(f.debug.position));
                f.b.shader_debug_info().debug_lexical_block(void, site.source, site.line, site.column, parent, None)
            });
            f.debug.scopes.push(block);
            Ok(())
        })
    }

    /// Ends the innermost lexical block.
    #[track_caller]
    pub fn end_scope(&mut self) -> Result<(), Mistake> {
        self.checked("end_scope", |f| {
            if f.body.is_none() || f.debug.scopes.len() < 2 {
                return Err(MistakeKind::Nesting("no lexical block is open"));
            }
            f.debug.scopes.pop();
            Ok(())
        })
    }

    pub(super) fn name(&mut self, id: AnyId, name: &str) {
        if self.debug.level >= DebugLevel::Names && !name.is_empty() {
            self.b.name(id, name);
        }
    }

    pub(super) fn name_struct(&mut self, id: TypeId, name: &str, members: &[(String, Ty)]) {
        self.name(id.into(), name);
        if self.debug.level >= DebugLevel::Names {
            (0..).zip(members).for_each(|(index, (name, _))| self.b.member_name(id, index, name));
        }
    }

    /// States the scope and the position in the open block, if they have changed.
    pub(super) fn mark_location(&mut self) {
        if self.debug.level < DebugLevel::Lines {
            return;
        }
        if let Some(scope) = self.debug.scope().filter(|&scope| self.debug.stated_scope != Some(scope)) {
            let void = self.b.type_void();
            self.b.shader_debug_info().debug_scope(void, scope, None);
            self.debug.stated_scope = Some(scope);
        }
        let position = self.debug.position;
        if std::mem::replace(&mut self.debug.stated_position, position) == position {
            return;
        }
        if self.debug.level == DebugLevel::Lines {
            return match position.and_then(|it| Some((self.debug.files[it.file.0].string?, it))) {
                Some((file, position)) => self.b.line(file, position.line, position.column),
                None => self.b.no_line(),
            };
        }
        let (void, site) = (self.b.type_void(), position.map(|position| self.site(Some(position))));
        match site {
            Some(Site { source, line, column, .. }) => {
                self.b.shader_debug_info().debug_line(void, source, line, line, column, column)
            }
            None => self.b.shader_debug_info().debug_no_line(void),
        };
    }

    /// The operands for a position. What has none is put at line 0 of the first file.
    fn site(&mut self, position: Option<Position>) -> Site {
        if self.debug.files.is_empty() {
            self.add_file("", SourceLanguage::Unknown, None);
        }
        let Position { file, line, column } = position.unwrap_or(Position { file: SourceFile(0), line: 0, column: 0 });
        let [line, column] = [line, column].map(|number| self.b.constant_of(number));
        let [source, unit] = [self.debug.files[file.0].source, self.debug.unit]
            .map(|id| crate::emit::or_placeholder(id.map(AnyId::from)));
        Site { source, line, column, unit }
    }

    fn is_full(&self) -> bool {
        self.debug.level == DebugLevel::Full
    }

    fn debug_type(&mut self, ty: Ty) -> ValueId {
        if let Some(&known) = self.debug.types.get(&ty) {
            return known;
        }
        let (void, none) = (self.b.type_void(), self.b.constant_of(0u32));
        let described = match self.kind(ty).clone() {
            TyKind::Void => self.b.shader_debug_info().debug_info_none(void),
            TyKind::Scalar { kind, width } => {
                let (encoding, width) = match kind {
                    Scalar::Float => (Encoding::Float, width),
                    Scalar::Signed => (Encoding::Signed, width),
                    Scalar::Unsigned => (Encoding::Unsigned, width),
                    _ => (Encoding::Boolean, 32),
                };
                let name = self.b.string(&self.type_name(ty));
                let [size, encoding] = [width, encoding.0].map(|number| self.b.constant_of(number));
                self.b.shader_debug_info().debug_type_basic(void, name, size, encoding, none, None)
            }
            TyKind::Vector { component, count } => {
                let (component, count) = (self.debug_type(component), self.b.constant_of(count));
                self.b.shader_debug_info().debug_type_vector(void, component, count)
            }
            TyKind::Matrix { column, count } => {
                let (column, count, is_column_major) =
                    (self.debug_type(column), self.b.constant_of(count), self.b.constant_bool(true));
                self.b.shader_debug_info().debug_type_matrix(void, column, count, is_column_major)
            }
            TyKind::Array { element, length } => {
                let (element, length) = (self.debug_type(element), self.b.constant_of(length.unwrap_or(0)));
                self.b.shader_debug_info().debug_type_array(void, element, [length.into()])
            }
            TyKind::Struct { name, members } => self.debug_struct(ty, &name, &members),
            TyKind::Opaque { name, .. } => self.debug_struct(ty, &format!("@{name}"), &[]),
            TyKind::Pointer { pointee, .. } => self.debug_type(pointee),
        };
        self.debug.types.insert(ty, described);
        described
    }

    /// Offsets and sizes are left at zero, as glslang leaves them, since the struct has one for each layout.
    fn debug_struct(&mut self, ty: Ty, name: &str, members: &[(String, Ty)]) -> ValueId {
        let (void, zero) = (self.b.type_void(), self.b.constant_of(0u32));
        let Site { source, line, column, unit } = self.site(self.debug.declarations.get(&ty).copied());
        let [tag, flags] =
            [DebugCompositeType::Structure.0, DebugInfoFlags::FlagIsPublic.0].map(|it| self.b.constant_of(it));
        let mut described = Vec::new();
        for (name, member) in members {
            let (name, member) = (self.b.string(name), self.debug_type(*member));
            described.push(
                self.b
                    .shader_debug_info()
                    .debug_type_member(void, name, member, source, line, column, zero, zero, flags, None)
                    .into(),
            );
        }
        let name = self.b.string(name);
        self.b
            .shader_debug_info()
            .debug_type_composite(void, name, tag, source, line, column, unit, name, zero, flags, described)
    }

    /// Describes the function whose first block has just begun, and its parameters.
    pub(super) fn describe_function(&mut self, function: Func, signature: &Signature, parameters: &[Val]) {
        self.debug.begin_block();
        self.debug.scopes = vec![None];
        if !self.is_full() {
            return;
        }
        let (void, flags) = (self.b.type_void(), self.b.constant_of(DebugInfoFlags::FlagIsPublic.0));
        let result: AnyId = if *self.kind(signature.result) == TyKind::Void {
            void.into()
        } else {
            self.debug_type(signature.result).into()
        };
        let types: Vec<AnyId> = parameters.iter().map(|parameter| self.debug_type(parameter.ty).into()).collect();
        let (name, Site { source, line, column, unit }) =
            (self.b.string(&signature.name), self.site(self.debug.position));
        let mut set = self.b.shader_debug_info();
        let ty = set.debug_type_function(void, flags, result, types);
        let described = set.debug_function(void, name, ty, source, line, column, unit, name, flags, line, None);
        self.debug.scopes = vec![Some(described)];
        self.mark_location();
        self.b.shader_debug_info().debug_function_definition(void, described, function.id());
        for (number, (&value, (name, _))) in (1..).zip(parameters.iter().zip(&signature.parameters)) {
            if matches!(self.kind(value.ty), TyKind::Pointer { .. }) {
                self.describe_local(name, value, Some(number));
            } else {
                let description = self.describe_variable(name, value.ty, Some(number));
                self.describe_value(description, value);
            }
        }
    }

    /// The `DebugLocalVariable` for a variable in the innermost scope, or for the parameter with this number.
    pub(super) fn describe_variable(&mut self, name: &str, ty: Ty, parameter: Option<u32>) -> Option<ValueId> {
        let scope = self.debug.scope().filter(|_| !name.is_empty())?;
        let (void, name, ty) = (self.b.type_void(), self.b.string(name), self.debug_type(ty));
        let Site { source, line, column, .. } = self.site(self.debug.position);
        let flags = self.b.constant_of(DebugInfoFlags::FlagIsLocal.0);
        let number = parameter.map(|number| self.b.constant_of(number).into());
        Some(
            self.b.shader_debug_info().debug_local_variable(void, name, ty, source, line, column, scope, flags, number),
        )
    }

    /// Describes a variable that is in the memory at `pointer`.
    pub(super) fn describe_local(&mut self, name: &str, pointer: Val, parameter: Option<u32>) {
        if let Some(description) = self.describe_variable(name, pointer.ty, parameter).filter(|_| self.is_reachable()) {
            let (void, expression) = (self.b.type_void(), self.empty_expression());
            self.mark_location();
            self.b.shader_debug_info().debug_declare(void, description, pointer, expression, []);
        }
    }

    /// Says in the open block that a described variable now has `value`.
    pub(super) fn describe_value(&mut self, description: Option<ValueId>, value: Val) {
        if let Some(description) = description {
            let (void, expression) = (self.b.type_void(), self.empty_expression());
            self.mark_location();
            self.b.shader_debug_info().debug_value(void, description, value, expression, []);
        }
    }

    fn empty_expression(&mut self) -> ValueId {
        let void = self.b.type_void();
        *self.debug.empty_expression.get_or_insert_with(|| self.b.shader_debug_info().debug_expression(void, []))
    }

    pub(super) fn describe_global(&mut self, name: &str, pointer: Val, pointee: Ty) {
        if self.is_full() {
            let (void, name, ty) = (self.b.type_void(), self.b.string(name), self.debug_type(pointee));
            let Site { source, line, column, unit } = self.site(self.debug.position);
            let flags = self.b.constant_of(DebugInfoFlags::FlagIsDefinition.0);
            self.b
                .shader_debug_info()
                .debug_global_variable(void, name, ty, source, line, column, unit, name, pointer, flags, None);
        }
    }
}

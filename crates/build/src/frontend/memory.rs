//! Variables in memory, and pointers into them.
//!
//! SPIR-V declares an array or struct anew for each layout. Here a pointer remembers its layout, and loads and stores
//! convert to and from the one type that values have.

use super::{Checked, Frontend, Mistake, MistakeKind, Ty, TyKind, Val};
use crate::{BuiltIn, Decoration, Instructions, Layout, Shorthands, Standard, StorageClass, TypeId, ValueId};
use spirvkit_core::grammar::Version;

/// The most scalars that are copied one by one between layouts, as they must be before SPIR-V 1.4.
const MAX_COPIED_SCALARS: u64 = 1 << 16;

/// What a pointer's type says.
#[derive(Clone, Copy)]
struct Pointer {
    class: StorageClass,
    pointee: Ty,
    layout: Option<Layout>,
    declaration: TypeId,
}

impl Frontend {
    /// A pointer to a new variable of the open function, with no value yet. It can be indexed dynamically and passed
    /// to a function, unlike one from [`declare_variable`](Self::declare_variable).
    #[track_caller]
    pub fn local(&mut self, name: &str, ty: Ty) -> Result<Val, Mistake> {
        self.checked("local", |f| {
            f.body()?;
            let pointer = f.variable(name, StorageClass::Function, ty, None)?;
            f.describe_local(name, pointer, None);
            Ok(pointer)
        })
    }

    /// A pointer to a new variable outside any buffer: in `Private` or `Workgroup` storage, or an image or sampler in
    /// `UniformConstant`. Any initialiser is a constant.
    #[track_caller]
    pub fn global(
        &mut self,
        name: &str,
        class: StorageClass,
        ty: Ty,
        initialiser: Option<Val>,
    ) -> Result<Val, Mistake> {
        self.checked("global", |f| f.global_variable(name, class, ty, initialiser))
    }

    /// A pointer to the stage's input at a location.
    #[track_caller]
    pub fn input(&mut self, name: &str, ty: Ty, location: u32) -> Result<Val, Mistake> {
        self.checked("input", |f| f.interface(name, StorageClass::Input, ty, Decoration::Location(location)))
    }

    /// A pointer to the stage's output at a location.
    #[track_caller]
    pub fn output(&mut self, name: &str, ty: Ty, location: u32) -> Result<Val, Mistake> {
        self.checked("output", |f| f.interface(name, StorageClass::Output, ty, Decoration::Location(location)))
    }

    /// A pointer to a built-in, in `Input` or `Output` storage.
    #[track_caller]
    pub fn built_in(&mut self, built_in: BuiltIn, class: StorageClass, ty: Ty) -> Result<Val, Mistake> {
        self.checked("built_in", |f| f.interface(&built_in.to_string(), class, ty, Decoration::BuiltIn(built_in)))
    }

    /// A pointer to a storage buffer that holds the struct `ty` in the std430 layout, at a set and a binding.
    #[track_caller]
    pub fn storage_buffer(&mut self, name: &str, ty: Ty, set: u32, binding: u32) -> Result<Val, Mistake> {
        let buffer = self.block(name, StorageClass::StorageBuffer, ty, Standard::Std430)?;
        Ok(self.bind(buffer, set, binding))
    }

    /// A pointer to a uniform buffer that holds the struct `ty` in the std140 layout, at a set and a binding.
    #[track_caller]
    pub fn uniform_buffer(&mut self, name: &str, ty: Ty, set: u32, binding: u32) -> Result<Val, Mistake> {
        let buffer = self.block(name, StorageClass::Uniform, ty, Standard::Std140)?;
        Ok(self.bind(buffer, set, binding))
    }

    /// A pointer to a block that holds the struct `ty` in any storage class and layout, such as push constants.
    #[track_caller]
    pub fn block(
        &mut self,
        name: &str,
        class: StorageClass,
        ty: Ty,
        layout: impl Into<Layout>,
    ) -> Result<Val, Mistake> {
        let layout = Some(layout.into());
        self.checked("block", |f| {
            f.require(matches!(f.kind(ty), TyKind::Struct { .. }), "a struct", ty)?;
            let declaration = f.declare_type(ty, layout);
            f.b.decorate(declaration, Decoration::Block);
            let pointer_type = f.types.intern(TyKind::Pointer { class, pointee: ty, layout, declaration });
            let pointer = Val::new(f.b.variable_of(declaration, class), pointer_type);
            f.name(pointer.into(), name);
            f.describe_global(name, pointer, ty);
            Ok(pointer)
        })
    }

    /// Gives a buffer, an image or a sampler its set and binding, and returns it.
    pub fn bind(&mut self, variable: Val, set: u32, binding: u32) -> Val {
        self.b.decorate(variable, Decoration::DescriptorSet(set));
        self.b.decorate(variable, Decoration::Binding(binding));
        variable
    }

    /// A pointer to the member, element, column or component at a constant index.
    #[track_caller]
    pub fn member(&mut self, pointer: Val, index: u32) -> Result<Val, Mistake> {
        self.checked("member", |f| {
            let whole = f.pointer(pointer)?;
            let (part, index) = (f.part_type(whole.pointee, index)?, f.b.constant_of(index));
            f.chain(pointer, whole, part, index)
        })
    }

    /// A pointer to the element, column or component at any index.
    #[track_caller]
    pub fn element(&mut self, pointer: Val, index: Val) -> Result<Val, Mistake> {
        self.checked("element", |f| {
            let whole = f.pointer(pointer)?;
            f.require(
                !matches!(f.kind(whole.pointee), TyKind::Struct { .. }),
                "an array, a matrix or a vector",
                whole.pointee,
            )?;
            f.require_integer(index.ty)?;
            f.chain(pointer, whole, f.part_type(whole.pointee, 0)?, index.id)
        })
    }

    /// The length of the run-time array that ends a buffer, as a `u32`.
    #[track_caller]
    pub fn array_length(&mut self, buffer: Val) -> Result<Val, Mistake> {
        self.checked("array_length", |f| {
            let block = f.pointer(buffer)?.pointee;
            let members = if let TyKind::Struct { members, .. } = f.kind(block) { &members[..] } else { &[] };
            let has_one =
                members.last().is_some_and(|last| matches!(f.kind(last.1), TyKind::Array { length: None, .. }));
            f.require(has_one, "a struct that ends with a run-time array", block)?;
            let (last, uint) = (members.len() as u32 - 1, f.scalar_type::<u32>());
            f.value(uint, |b, ty| b.array_length(ty, buffer.id, last))
        })
    }

    /// The value that a pointer leads to.
    #[track_caller]
    pub fn load(&mut self, pointer: Val) -> Result<Val, Mistake> {
        self.checked("load", |f| {
            let Pointer { pointee, layout, declaration, .. } = f.copyable(pointer)?;
            let mut loaded = f.value(pointee, |b, _| b.load(declaration, pointer.id, None))?;
            if layout.is_some() && f.is_reachable() {
                let plain = f.id_of(pointee, None);
                loaded.id = f.relayout(loaded.id, pointee, [layout, None], plain)?;
            }
            Ok(loaded)
        })
    }

    /// Writes a value through a pointer.
    #[track_caller]
    pub fn store(&mut self, pointer: Val, mut value: Val) -> Result<(), Mistake> {
        self.checked("store", |f| {
            let Pointer { class, pointee, layout, declaration } = f.copyable(pointer)?;
            f.require_type(value, pointee)?;
            let read_only =
                [StorageClass::Input, StorageClass::Uniform, StorageClass::UniformConstant, StorageClass::PushConstant];
            f.require(!read_only.contains(&class), "a pointer that may be written through", pointer.ty)?;
            if layout.is_some() && f.is_reachable() {
                f.mark_location();
                value.id = f.relayout(value.id, pointee, [None, layout], declaration)?;
            }
            f.effect(|b| b.store(pointer.id, value.id, None))
        })
    }

    fn pointer(&self, value: Val) -> Checked<Pointer> {
        match *self.kind(value.ty) {
            TyKind::Pointer { class, pointee, layout, declaration } => {
                Ok(Pointer { class, pointee, layout, declaration })
            }
            _ => Err(self.mismatch("a pointer", value.ty)),
        }
    }

    /// A pointer whose pointee can be loaded and stored whole.
    fn copyable(&self, value: Val) -> Checked<Pointer> {
        let pointer = self.pointer(value)?;
        let Some(_) = pointer.layout else { return Ok(pointer) };
        match self.types.scalars(pointer.pointee) {
            None => Err(self.mismatch("a pointer to data of a fixed size", value.ty)),
            Some(scalars) if scalars > MAX_COPIED_SCALARS && !self.can_copy_logically() => Err(MistakeKind::Range(
                format!("before SPIR-V 1.4, at most {MAX_COPIED_SCALARS} scalars are copied at once"),
            )),
            Some(_) => Ok(pointer),
        }
    }

    fn can_copy_logically(&self) -> bool {
        self.target().spirv_version() >= Version::V1_4
    }

    fn chain(&mut self, base: Val, whole: Pointer, part: Ty, index: ValueId) -> Checked<Val> {
        let ty = self.pointer_in(whole.class, part, whole.layout);
        self.value(ty, |b, ty| b.access_chain(ty, base.id, [index]))
    }

    /// Copies an array or struct from the first of two layouts to the second, in which it is declared as `result`.
    fn relayout(
        &mut self,
        value: ValueId,
        ty: Ty,
        [from, to]: [Option<Layout>; 2],
        result: TypeId,
    ) -> Checked<ValueId> {
        if !self.is_aggregate(ty) {
            return Ok(value);
        } else if self.can_copy_logically() {
            return Ok(self.b.copy_logical(result, value));
        }
        let mut parts = Vec::new();
        for index in 0..self.types.part_count(ty).unwrap_or(0) {
            let part = self.part_type(ty, index)?;
            let [old, new] = [from, to].map(|layout| self.id_of(part, layout));
            let extracted = self.b.composite_extract(old, value, [index]);
            parts.push(self.relayout(extracted, part, [from, to], new)?);
        }
        Ok(self.b.composite_construct(result, parts))
    }

    fn variable(&mut self, name: &str, class: StorageClass, ty: Ty, initialiser: Option<Val>) -> Checked<Val> {
        self.require(!matches!(self.kind(ty), TyKind::Void | TyKind::Pointer { .. }), "a type of data", ty)?;
        let pointer_type = self.pointer_in(class, ty, None);
        let type_id = self.id_of(pointer_type, None);
        let id = self.b.variable(type_id, class, initialiser.map(Val::id));
        self.name(id.into(), name);
        Ok(Val::new(id, pointer_type))
    }

    fn global_variable(&mut self, name: &str, class: StorageClass, ty: Ty, initialiser: Option<Val>) -> Checked<Val> {
        if class == StorageClass::Function {
            return Err(MistakeKind::Nesting("a variable in `Function` storage comes from `local`"));
        }
        if let Some(initialiser) = initialiser {
            self.require_type(initialiser, ty)?;
            self.require(initialiser.is_constant, "a constant", ty)?;
        }
        let pointer = self.variable(name, class, ty, initialiser)?;
        self.describe_global(name, pointer, ty);
        Ok(pointer)
    }

    fn interface(&mut self, name: &str, class: StorageClass, ty: Ty, decoration: Decoration<'_>) -> Checked<Val> {
        let pointer = self.global_variable(name, class, ty, None)?;
        self.b.decorate(pointer, decoration);
        Ok(pointer)
    }
}

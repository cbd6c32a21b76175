//! A layer over the [`Builder`] for compilers: typed values, control flow without closures, variables that become SSA,
//! and debug information.
//!
//! ```
//! use spirvkit_build::frontend::*;
//! use spirvkit_build::{ExecutionMode, ExecutionModel, LoopControl, Target};
//!
//! let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::Names);
//! let (void, float) = (f.void_type(), f.scalar_type::<f32>());
//! let (input, output) = (f.input("x", float, 0)?, f.output("y", float, 0)?);
//! let main = f.declare_function("main", void, &[])?;
//! f.begin_function(main)?;
//!
//! // while (x > 1.0) x *= 0.5;
//! let (start, one, half) = (f.load(input)?, f.constant_of(1.0f32), f.constant_of(0.5f32));
//! let x = f.declare_variable("x", start)?;
//! let halving = f.begin_loop(LoopControl::new())?;
//! let value = f.get(x)?;
//! let is_large = f.compare(Comparison::Greater, value, one)?;
//! f.break_unless(is_large, halving)?;
//! let smaller = f.mul(value, half)?;
//! f.set(x, smaller)?;
//! f.end_loop()?;
//!
//! let result = f.get(x)?;
//! f.store(output, result)?;
//! f.end_function()?;
//! f.entry_point(ExecutionModel::Fragment, main, &[ExecutionMode::OriginUpperLeft])?;
//! let words: Vec<u32> = f.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod composites;
mod constants;
mod debug;
mod exits;
mod flow;
mod functions;
mod memory;
mod mistake;
mod ssa;
mod types;

pub use arithmetic::{BinaryOp, Comparison};
pub use debug::{DebugLevel, SourceFile};
pub use flow::Breakable;
pub use functions::Func;
pub use mistake::{Mistake, MistakeKind};
pub use spirvkit_core::grammar::ext::glsl::Op as Math;
pub use ssa::Var;
pub use types::{Ty, TyKind};

use crate::encode::Each;
use crate::instruction::Head;
use crate::{AddressingModel, AnyId, Builder, Emit, Error, IdKind, Instruction, Instructions, MemoryModel, Op};
use crate::{Operands, Target, TypeId, ValueId};
use hashbrown::HashMap;
use std::panic::Location;

/// The result of a method's own work, before it is given the caller's place.
type Checked<T> = Result<T, MistakeKind>;

/// A value with its type. A pointer is one too.
///
/// See the [module's example](self).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Val {
    id: ValueId,
    ty: Ty,
    is_constant: bool,
}

impl Val {
    /// A value that the [builder](Frontend::builder) made, on the caller's word that it has this type.
    pub fn new(id: ValueId, ty: Ty) -> Self {
        Self { id, ty, is_constant: false }
    }

    /// Its id, for the builder's methods.
    pub fn id(self) -> ValueId {
        self.id
    }

    /// Its type.
    pub fn ty(self) -> Ty {
        self.ty
    }
}

impl From<Val> for AnyId {
    fn from(value: Val) -> Self {
        value.id.into()
    }
}

/// Builds a shader from typed operations and structured control flow. See the [module's example](self).
///
/// Each method checks its operands, and returns a [`Mistake`] that names the line of Rust which called it. Code that
/// nothing can reach, such as that after a `return`, is checked and then left out.
#[derive(Clone, Debug)]
pub struct Frontend {
    b: Builder,
    types: types::Types,
    functions: Vec<functions::Signature>,
    /// The function that is open.
    body: Option<ssa::Body>,
    /// The constructs that are open in it, innermost last.
    constructs: Vec<flow::Construct>,
    /// How many loops and switches have begun.
    breakables: u32,
    /// The phis that turned out to have only one incoming value, each with that value.
    trivial_phis: HashMap<ValueId, ValueId>,
    debug: debug::DebugState,
}

impl Frontend {
    /// A front end for a shader with logical addressing. It declares the module's capabilities, extensions and
    /// interfaces itself.
    pub fn new(target: Target, debug: DebugLevel) -> Self {
        let mut builder = Builder::new(target).declare_requirements().fill_interfaces();
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        Self::with_builder(builder, debug)
    }

    /// A front end that adds to `builder`, which has the options and the memory model that the caller gave it.
    pub fn with_builder(builder: Builder, debug: DebugLevel) -> Self {
        Self {
            b: builder,
            types: Default::default(),
            functions: Vec::new(),
            body: None,
            constructs: Vec::new(),
            breakables: 0,
            trivial_phis: HashMap::new(),
            debug: debug::DebugState::new(debug),
        }
    }

    /// The builder underneath, for decorations, capabilities and other declarations. Code goes through
    /// [`raw`](Self::raw) and [`raw_effect`](Self::raw_effect).
    pub fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }

    /// The environment that the module is for.
    pub fn target(&self) -> Target {
        self.b.target()
    }

    /// Writes any instructions that give a value of the type `ty`, whose id `write` is handed. They must not end the
    /// block.
    ///
    /// ```
    /// # use spirvkit_build::{*, frontend::*};
    /// # let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::None);
    /// # let void = f.void_type();
    /// # let main = f.declare_function("main", void, &[])?;
    /// # f.begin_function(main)?;
    /// let x = f.constant_of(0.5f32);
    /// let slope = f.raw(x.ty(), |b, ty| b.fwidth(ty, x.id()))?;
    /// # Ok::<(), Mistake>(())
    /// ```
    #[track_caller]
    pub fn raw(&mut self, ty: Ty, write: impl FnOnce(&mut Builder, TypeId) -> ValueId) -> Result<Val, Mistake> {
        self.checked("raw", |f| f.value(ty, write))
    }

    /// As [`raw`](Self::raw), for instructions without a result, such as barriers.
    #[track_caller]
    pub fn raw_effect(&mut self, write: impl FnOnce(&mut Builder)) -> Result<(), Mistake> {
        self.checked("raw_effect", |f| f.effect(write))
    }

    /// The module's words. The front end then starts afresh, with the memory model of [`new`](Self::new).
    ///
    /// # Errors
    ///
    /// If a function is open or was never begun, or the builder was misused.
    pub fn finish(&mut self) -> Result<Vec<u32>, Error> {
        let mut finished = std::mem::replace(self, Self::new(self.target(), self.debug.level));
        ssa::remove_phis(finished.b.finish()?, &finished.trivial_phis)
    }

    /// Does the work of the public method `operation`, and says where it was called if that goes wrong.
    #[track_caller]
    fn checked<T>(
        &mut self,
        operation: &'static str,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Result<T, Mistake> {
        let caller = Location::caller();
        let outcome = work(self).and_then(|done| self.b.error().map_or(Ok(done), |it| Err(MistakeKind::Builder(it))));
        outcome.map_err(|kind| Mistake::new(operation, kind, caller, self.debug.position()))
    }

    /// Writes code with no result at the current source location, unless nothing can reach it.
    fn effect(&mut self, write: impl FnOnce(&mut Builder)) -> Checked<()> {
        if self.body()?.current.is_some() {
            self.mark_location();
            write(&mut self.b);
        }
        Ok(())
    }

    /// Writes code that gives a `ty`. Where nothing can reach it, an undefined value stands in.
    fn value(&mut self, ty: Ty, write: impl FnOnce(&mut Builder, TypeId) -> ValueId) -> Checked<Val> {
        let type_id = self.id_of(ty, None);
        let mut id = None;
        self.effect(|b| id = Some(write(b, type_id)))?;
        Ok(Val::new(id.unwrap_or_else(|| self.stand_in(type_id, ty)), ty))
    }

    /// An id for a value in code that is left out. Only plain data may be undefined, but any id will do.
    fn stand_in(&mut self, type_id: TypeId, ty: Ty) -> ValueId {
        let type_id = if self.types.is_plain_data(ty) { type_id } else { self.b.type_bool() };
        self.b.undef(type_id)
    }

    /// Writes an instruction whose operands are all values.
    fn instruction(&mut self, op: Op, ty: Ty, operands: &[Val]) -> Checked<Val> {
        self.value(ty, |b, type_id| emit(b, op, type_id, Each(operands.iter().map(|operand| operand.id))))
    }
}

/// Writes an instruction whose opcode is chosen at run time.
fn emit(b: &mut Builder, op: Op, result_type: TypeId, operands: impl Operands) -> ValueId {
    let head = Head::of(op, Some(IdKind::Value), true);
    crate::emit::or_placeholder(b.emit(Instruction { head, result_type: Some(result_type), operands }))
}

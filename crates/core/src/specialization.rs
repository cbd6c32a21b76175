//! The value of every constant, once the specialisation constants have theirs.
//!
//! Each `OpSpecConstantOp` is evaluated once, in the order of the module. Other constants are read from their
//! instructions when they are asked for.
//!
//! ```
//! use spirvkit_core::specialization::{SpecValues, Specialization};
//! use spirvkit_core::{Id, Module};
//!
//! let module = Module::from_words(vec![
//!     0x0723_0203, 0x0001_0000, 0, 4, 0,
//!     0x0004_0047, 2, 1, 7,         //      OpDecorate %2 SpecId 7
//!     0x0004_0015, 1, 32, 0,        // %1 = OpTypeInt 32 0
//!     0x0004_0032, 1, 2, 3,         // %2 = OpSpecConstant %1 3
//!     0x0006_0034, 1, 3, 132, 2, 2, // %3 = OpSpecConstantOp %1 IMul %2 %2
//! ])?;
//! assert_eq!(Specialization::defaults(&module).bits(Id(3)), Some(9));
//! assert_eq!(Specialization::new(&module, &SpecValues::new().with(7, 5))?.bits(Id(3)), Some(25));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fold;
mod values;

pub use values::{Assignment, SpecError, SpecValue, SpecValues};

use crate::constants::literal_bits;
use crate::grammar::{BuiltIn, Decoration, ExecutionMode, Op, word};
use crate::{Decorations, EntryInst, Id, IdMap, Inst, Module, Scalar};
use std::collections::BTreeMap;

/// The value of a constant. A composite is a handle, so that a huge one costs no more than its instruction.
///
/// ```
/// # use spirvkit_core::specialization::{Constant, Specialization};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let constants = Specialization::defaults(&module);
/// let workgroup_size = module.instructions().filter_map(|inst| inst.result()).map(|id| constants.value(id))
///     .find(|value| matches!(value, Constant::Composite(_)));
/// assert_eq!(constants.part(workgroup_size.unwrap(), 0).bits(), Some(64));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constant {
    /// A number's bits, with zeros above its width; or 0 or 1 for a Boolean.
    Scalar(u64),
    /// A null composite or pointer. Its parts are `Null` too, whatever their types.
    Null,
    /// Any other composite. [`Specialization::part`] opens it.
    Composite(Composite),
    /// `OpUndef`, or the result of an operation that has none, such as a division by zero.
    Undefined,
    /// Not a constant, or one that only a device can evaluate, such as `OpConstantSizeOfEXT` or an address.
    #[default]
    Unknown,
}

impl Constant {
    /// Its bits, if it is a scalar or null.
    #[inline]
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Scalar(bits) => Some(bits),
            Self::Null => Some(0),
            _ => None,
        }
    }
}

/// A composite value of one [`Specialization`]. Equal handles have equal parts, but so may different ones.
///
/// See the [example of `Constant`](crate::specialization::Constant).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Composite(Parts);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Parts {
    /// The operands of the instruction at this position.
    Declared(u32),
    /// A run of `Specialization::parts`.
    Computed { start: u32, count: u32 },
    /// The tree at `root` in `Specialization::patches`, over the unpatched value at `base` in `parts`.
    Patched { base: u32, root: u32 },
}

/// One part that `OpCompositeInsert` replaced. The patches of a composite form a digital search tree, which branches on
/// the bits of `index` from the lowest up. The tree is persistent, so an insertion copies one path and not the
/// composite.
#[derive(Clone, Copy, Debug)]
struct Patch {
    index: u32,
    value: Constant,
    children: [Option<u32>; 2],
}

/// A module's constants, evaluated. It costs nothing for a module that has no specialisation constants.
///
/// See the [example of `specialization`](crate::specialization).
#[derive(Clone, Debug)]
pub struct Specialization<'m> {
    module: &'m Module<'m>,
    /// The values that the host gave, and those of each `OpSpecConstantOp`.
    evaluated: IdMap<Constant>,
    parts: Vec<Constant>,
    patches: Vec<Patch>,
    /// The constant that is decorated as the `WorkgroupSize` built-in.
    workgroup_size: Option<Id>,
}

impl<'m> Specialization<'m> {
    /// With every specialisation constant at its default.
    pub fn defaults(module: &'m Module<'m>) -> Self {
        Self::evaluate(module, &BTreeMap::new())
    }

    /// With `values` in place of the defaults.
    ///
    /// # Errors
    ///
    /// If the module has no constant with one of the ids, or a value does not fit its constant's type.
    pub fn new(module: &'m Module<'m>, values: &SpecValues) -> Result<Self, SpecError> {
        Ok(Self::evaluate(module, &values.resolve(module)?))
    }

    fn evaluate(module: &'m Module<'m>, given: &BTreeMap<Id, u64>) -> Self {
        let workgroup_size = workgroup_size_constant(module);
        let mut this = Self { module, evaluated: IdMap::default(), parts: vec![], patches: vec![], workgroup_size };
        if !given.is_empty() || module.has_op(Op::SpecConstantOp) {
            this.evaluated = module.id_map();
            given.iter().for_each(|(&id, &bits)| this.evaluated[id] = Constant::Scalar(bits));
            for inst in module.instructions_where(0..module.code().start, |op, _| op == Op::SpecConstantOp) {
                this.evaluated[inst.id(word::RESULT)] = this.fold(inst);
            }
        }
        this
    }

    /// The module.
    #[inline]
    pub fn module(&self) -> &'m Module<'m> {
        self.module
    }

    /// The value of `id`.
    #[inline]
    pub fn value(&self, id: Id) -> Constant {
        match self.evaluated[id] {
            Constant::Unknown => self.declared_value(id),
            value => value,
        }
    }

    /// What the instruction that defines `id` states, which for a specialisation constant is its default.
    pub fn declared_value(&self, id: Id) -> Constant {
        let inst = self.module.definition(id).unwrap_or(Inst::MISSING);
        let ty = self.module.type_of(id);
        let is_scalar = matches!(ty.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat) && ty.width <= 64;
        match inst.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => Constant::Scalar(1),
            Op::ConstantFalse | Op::SpecConstantFalse => Constant::Scalar(0),
            Op::Constant | Op::SpecConstant if is_scalar => Constant::Scalar(truncate(literal_bits(inst), ty.width)),
            Op::ConstantNull if is_scalar => Constant::Scalar(0),
            Op::ConstantNull => Constant::Null,
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => Constant::Composite(Composite(Parts::Declared(inst.index()))),
            Op::Undef | Op::PoisonKHR => Constant::Undefined,
            _ => Constant::Unknown,
        }
    }

    /// The component, column, element or member at `index` of `value`. The type says how many there are.
    pub fn part(&self, mut value: Constant, index: u32) -> Constant {
        loop {
            let found = match value {
                Constant::Scalar(_) => None,
                Constant::Null | Constant::Undefined | Constant::Unknown => Some(value),
                Constant::Composite(Composite(Parts::Declared(inst))) => {
                    self.constituent(inst, index).map(|id| self.value(id))
                }
                Constant::Composite(Composite(Parts::Computed { start, count })) => {
                    (index < count).then(|| self.parts[(start + index) as usize])
                }
                Constant::Composite(Composite(Parts::Patched { base, root })) => {
                    let Some(patch) = self.path(Some(root), index).find(|patch| patch.index == index) else {
                        value = self.parts[base as usize];
                        continue;
                    };
                    Some(patch.value)
                }
            };
            return found.unwrap_or_default();
        }
    }

    /// The path from `root` that the bits of `index` choose. If there is a patch for `index`, it is on this path.
    fn path(&self, mut root: Option<u32>, mut index: u32) -> impl Iterator<Item = Patch> {
        std::iter::from_fn(move || {
            let patch = self.patches[root? as usize];
            (root, index) = (patch.children[index as usize & 1], index >> 1);
            Some(patch)
        })
    }

    /// The id of part `index` of the composite constant at `position`.
    fn constituent(&self, position: u32, index: u32) -> Option<Id> {
        let inst = self.module.inst(position);
        if matches!(inst.op(), Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT) {
            return Some(inst.id(word::ConstantCompositeReplicateEXT::VALUE));
        }
        let continues = |inst: &Inst| {
            matches!(inst.op(), Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL)
        };
        let continued =
            self.module.instructions_in(position + 1..self.module.instruction_count()).take_while(continues);
        let later = continued.flat_map(|inst| inst.words_from(word::ConstantCompositeContinuedINTEL::CONSTITUENTS));
        let mut constituents = inst.words_from(word::ConstantComposite::CONSTITUENTS).iter().chain(later);
        constituents.nth(index as usize).map(|&word| Id(word))
    }

    /// The bits of the scalar constant `id`, with zeros above its width.
    #[inline]
    pub fn bits(&self, id: Id) -> Option<u64> {
        self.value(id).bits()
    }

    /// The value of the integer constant `id`, unless it is negative: a length, a count or an offset.
    pub fn size(&self, id: Id) -> Option<u64> {
        let ty = self.module.type_of(id);
        let is_negative = |bits: u64| ty.scalar == Scalar::Signed && bits >> (ty.width.clamp(1, 64) - 1) != 0;
        self.bits(id).filter(|&bits| ty.op == Op::TypeInt && !is_negative(bits))
    }

    /// How many components, columns, elements or members the type `id` has, unless only a device or the run can tell.
    pub fn length(&self, id: Id) -> Option<u64> {
        let ty = self.module.ty(id);
        match ty.op {
            Op::TypeArray | Op::TypeVectorIdEXT => self.size(self.module.definition(id)?.id(word::TypeArray::LENGTH)),
            Op::TypeVector | Op::TypeMatrix | Op::TypeStruct => Some(ty.count.into()),
            _ => None,
        }
    }

    /// The size of the workgroups of `entry`, from the `WorkgroupSize` built-in or else from its modes. There is none
    /// if its stage has no workgroups, it leaves the size to the host, or the size cannot be evaluated.
    pub fn workgroup_size(&self, entry: &EntryInst) -> Option<[u32; 3]> {
        if !entry.model.has_workgroups() {
            return None;
        }
        let size = if let Some(id) = self.workgroup_size {
            [0, 1, 2].map(|axis| self.part(self.value(id), axis).bits())
        } else if let Some(mode) = self.module.mode(entry.function, ExecutionMode::LocalSizeId) {
            [0, 1, 2].map(|axis| self.size(mode.id(word::ExecutionModeId::PARAMETERS + axis)))
        } else {
            let mode = self.module.mode(entry.function, ExecutionMode::LocalSize)?;
            [0, 1, 2].map(|axis| Some(mode.word(word::ExecutionMode::PARAMETERS + axis).into()))
        };
        let [x, y, z] = size.map(|extent| u32::try_from(extent?).ok());
        Some([x?, y?, z?])
    }

    /// The constant that is decorated as the `WorkgroupSize` built-in, which overrides the modes of every entry point.
    pub fn workgroup_size_constant(&self) -> Option<Id> {
        self.workgroup_size
    }
}

impl Module<'_> {
    /// Each specialisation constant that a host can set, after its `SpecId`. Several may have the same.
    pub fn spec_ids(&self) -> impl Iterator<Item = (u32, Id)> + Clone {
        let has_any = self.mentions(Decoration::table(), Decoration::SpecId.0);
        let decorations = if has_any { self.all_decorations() } else { Decorations::default() };
        let ids = decorations.into_iter().filter(|decorated| decorated.kind == Decoration::SpecId);
        ids.filter(|decorated| self.op_of(decorated.target).is_spec_constant())
            .map(|decorated| (decorated.value, decorated.target))
    }
}

/// The last constant that is decorated as the `WorkgroupSize` built-in.
fn workgroup_size_constant(module: &Module<'_>) -> Option<Id> {
    if !module.mentions(BuiltIn::table(), BuiltIn::WorkgroupSize.0) {
        return None;
    }
    let built_ins = module.all_decorations().into_iter().filter(|decorated| decorated.kind == Decoration::BuiltIn);
    let sizes = built_ins.filter(|decorated| BuiltIn(decorated.value) == BuiltIn::WorkgroupSize);
    sizes.map(|decorated| decorated.target).rfind(|&id| module.op_of(id).is_constant())
}

/// The low `width` bits.
fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width.clamp(1, 64))
}

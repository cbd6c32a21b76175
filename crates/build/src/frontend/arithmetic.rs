//! Operators, whose opcode follows from the types of their operands.

use super::types::{INTEGERS, require_count};
use super::{Checked, Frontend, Math, Mistake, MistakeKind, Ty, TyKind, Val};
use crate::{Emit, ExtSet, Instructions, Op};
use spirvkit_core::Scalar;
use spirvkit_core::grammar::Version;

const NUMBERS: [Scalar; 3] = [Scalar::Float, Scalar::Signed, Scalar::Unsigned];

/// An operator on two scalars or vectors of one type.
///
/// See the [example of `binary`](Frontend::binary).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`, which also multiplies matrices, and a vector or matrix of floats by a scalar.
    Mul,
    /// `/`
    Div,
    /// The remainder, which has the sign of the dividend.
    Rem,
    /// `&`, on integers or Booleans.
    And,
    /// `|`, on integers or Booleans.
    Or,
    /// `^`, on integers or Booleans.
    Xor,
    /// `<<`. The amount may be another type of integer.
    ShiftLeft,
    /// `>>`, which keeps the sign of a signed integer. The amount may be another type of integer.
    ShiftRight,
}

/// A comparison of two scalars or vectors of one type. As in Rust, a NaN passes only `NotEqual`.
///
/// See the [module's example](super).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// The opcode for floats, signed integers, unsigned integers and Booleans, or `NONE`.
type Opcodes = [Op; 4];
const NONE: Op = Op::Nop;

impl BinaryOp {
    fn opcodes(self) -> Opcodes {
        match self {
            Self::Add => [Op::FAdd, Op::IAdd, Op::IAdd, NONE],
            Self::Sub => [Op::FSub, Op::ISub, Op::ISub, NONE],
            Self::Mul => [Op::FMul, Op::IMul, Op::IMul, NONE],
            Self::Div => [Op::FDiv, Op::SDiv, Op::UDiv, NONE],
            Self::Rem => [Op::FRem, Op::SRem, Op::UMod, NONE],
            Self::And => [NONE, Op::BitwiseAnd, Op::BitwiseAnd, Op::LogicalAnd],
            Self::Or => [NONE, Op::BitwiseOr, Op::BitwiseOr, Op::LogicalOr],
            Self::Xor => [NONE, Op::BitwiseXor, Op::BitwiseXor, Op::LogicalNotEqual],
            Self::ShiftLeft => [NONE, Op::ShiftLeftLogical, Op::ShiftLeftLogical, NONE],
            Self::ShiftRight => [NONE, Op::ShiftRightArithmetic, Op::ShiftRightLogical, NONE],
        }
    }
}

impl Comparison {
    fn opcodes(self) -> Opcodes {
        match self {
            Self::Equal => [Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual],
            Self::NotEqual => [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual, Op::LogicalNotEqual],
            Self::Less => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, NONE],
            Self::LessOrEqual => [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual, NONE],
            Self::Greater => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan, NONE],
            Self::GreaterOrEqual => [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual, NONE],
        }
    }
}

macro_rules! operators {
    ($($name:ident: $op:ident;)*) => {$(
        #[doc = concat!("Short for [`binary`](Self::binary) with [`BinaryOp::", stringify!($op), "`].")]
        #[track_caller]
        pub fn $name(&mut self, left: Val, right: Val) -> Result<Val, Mistake> {
            self.checked(stringify!($name), |f| f.apply(BinaryOp::$op, left, right))
        }
    )*};
}

impl Frontend {
    /// Applies an operator.
    ///
    /// ```
    /// # use spirvkit_build::{*, frontend::*};
    /// # let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::None);
    /// # let void = f.void_type();
    /// # let main = f.declare_function("main", void, &[])?;
    /// # f.begin_function(main)?;
    /// let (value, amount) = (f.constant_of(-8i32), f.constant_of(1u32));
    /// assert_eq!(f.binary(BinaryOp::ShiftRight, value, amount)?.ty(), value.ty());
    /// # Ok::<(), Mistake>(())
    /// ```
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Val, right: Val) -> Result<Val, Mistake> {
        self.checked("binary", |f| f.apply(op, left, right))
    }

    operators! {
        add: Add;
        sub: Sub;
        mul: Mul;
        div: Div;
    }

    /// Compares two values, and gives a Boolean for each component.
    #[track_caller]
    pub fn compare(&mut self, comparison: Comparison, left: Val, right: Val) -> Result<Val, Mistake> {
        self.checked("compare", |f| f.comparison(comparison, left, right))
    }

    /// Negates floats or signed integers.
    #[track_caller]
    pub fn negate(&mut self, value: Val) -> Result<Val, Mistake> {
        self.checked("negate", |f| {
            f.instruction(f.opcode([Op::FNegate, Op::SNegate, NONE, NONE], value.ty)?, value.ty, &[value])
        })
    }

    /// Inverts Booleans, or the bits of integers.
    #[track_caller]
    pub fn not(&mut self, value: Val) -> Result<Val, Mistake> {
        self.checked("not", |f| {
            f.instruction(f.opcode([NONE, Op::Not, Op::Not, Op::LogicalNot], value.ty)?, value.ty, &[value])
        })
    }

    /// Whether any component of a vector of Booleans is true.
    #[track_caller]
    pub fn any(&mut self, booleans: Val) -> Result<Val, Mistake> {
        self.checked("any", |f| f.reduce(Op::Any, booleans))
    }

    /// Whether every component of a vector of Booleans is true.
    #[track_caller]
    pub fn all(&mut self, booleans: Val) -> Result<Val, Mistake> {
        self.checked("all", |f| f.reduce(Op::All, booleans))
    }

    /// The dot product of two vectors of floats.
    #[track_caller]
    pub fn dot(&mut self, left: Val, right: Val) -> Result<Val, Mistake> {
        self.checked("dot", |f| {
            let numbers = f.require_numbers(left.ty, &[Scalar::Float], "floats")?;
            f.require_type(right, left.ty)?;
            f.instruction(if numbers.count == 1 { Op::FMul } else { Op::Dot }, numbers.component, &[left, right])
        })
    }

    /// One of two scalars or vectors. The condition is one Boolean, or one for each component.
    #[track_caller]
    pub fn select(&mut self, condition: Val, if_true: Val, if_false: Val) -> Result<Val, Mistake> {
        self.checked("select", |f| f.choose(condition, if_true, if_false))
    }

    /// Converts scalars or vectors by value, as a cast does in C. A Boolean is 0 or 1, and all else but zero is true.
    #[track_caller]
    pub fn convert(&mut self, value: Val, ty: Ty) -> Result<Val, Mistake> {
        self.checked("convert", |f| f.conversion(value, ty))
    }

    /// The same bits as another type of numbers with as many.
    #[track_caller]
    pub fn bitcast(&mut self, value: Val, ty: Ty) -> Result<Val, Mistake> {
        self.checked("bitcast", |f| {
            let (from, to) =
                (f.require_numbers(value.ty, &NUMBERS, "numbers")?, f.require_numbers(ty, &NUMBERS, "numbers")?);
            let bits = to.width * to.count;
            f.require(from.width * from.count == bits, &format!("{bits} bits"), value.ty)?;
            if value.ty == ty { Ok(value) } else { f.instruction(Op::Bitcast, ty, &[value]) }
        })
    }

    /// A function of `GLSL.std.450` whose operands all have one type: `Sin`, `Pow`, `FClamp`, `SMax`, `Length`, `Cross`
    /// and the like. The others, such as `Ldexp` and the packing functions, go through [`raw`](Self::raw).
    #[track_caller]
    pub fn math(&mut self, function: Math, operands: &[Val]) -> Result<Val, Mistake> {
        self.checked("math", |f| {
            let unsupported = || MistakeKind::Range(format!("the type of `{function}` is not inferred, so use `raw`"));
            let (count, takes_floats) = signature(function).ok_or_else(unsupported)?;
            require_count(operands.len(), count)?;
            let ty = operands[0].ty;
            let numbers = match takes_floats {
                true => f.require_numbers(ty, &[Scalar::Float], "floats")?,
                false => f.require_numbers(ty, &INTEGERS, "integers")?,
            };
            operands.iter().try_for_each(|&operand| f.require_type(operand, ty))?;
            f.require(function != Math::Cross || numbers.count == 3, "vectors of three", ty)?;
            let is_elementary = (Math::Radians.0..=Math::Log2.0).contains(&function.0);
            f.require(!is_elementary || numbers.width <= 32, "floats of 16 or 32 bits", ty)?;
            let is_bit_scan = matches!(function, Math::FindILsb | Math::FindSMsb | Math::FindUMsb);
            f.require(!is_bit_scan || numbers.width == 32, "integers of 32 bits", ty)?;
            let result = if matches!(function, Math::Length | Math::Distance) { numbers.component } else { ty };
            f.value(result, |b, result| {
                let set = b.import(ExtSet::Glsl);
                b.ext_inst(result, set, function.0, operands.iter().map(|&operand| operand.into()))
            })
        })
    }

    /// The one of `opcodes` that suits the type.
    fn opcode(&self, opcodes: Opcodes, ty: Ty) -> Checked<Op> {
        let kinds = [Scalar::Float, Scalar::Signed, Scalar::Unsigned, Scalar::Bool].into_iter().zip(opcodes);
        let kind = self.types.numbers(ty).map(|numbers| numbers.kind);
        kinds.clone().find(|&(own, op)| Some(own) == kind && op != NONE).map(|(_, op)| op).ok_or_else(|| {
            let names = ["floats", "signed integers", "unsigned integers", "Booleans"].into_iter().zip(opcodes);
            let suitable: Vec<&str> = names.filter(|&(_, op)| op != NONE).map(|(name, _)| name).collect();
            self.mismatch(&suitable.join(" or "), ty)
        })
    }

    fn apply(&mut self, op: BinaryOp, left: Val, right: Val) -> Checked<Val> {
        if let Some((op, ty, operands)) = self.linear_product(left, right).filter(|_| op == BinaryOp::Mul) {
            return self.instruction(op, ty, &operands);
        }
        let opcode = self.opcode(op.opcodes(), left.ty)?;
        let count_of =
            |value: Val| self.types.numbers(value.ty).filter(|it| INTEGERS.contains(&it.kind)).map(|it| it.count);
        if !matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) || count_of(left) != count_of(right) {
            self.require_type(right, left.ty)?;
        }
        self.instruction(opcode, left.ty, &[left, right])
    }

    /// The opcode, type and operands of a product that has a matrix or scales a vector, if this is one.
    fn linear_product(&mut self, left: Val, right: Val) -> Option<(Op, Ty, [Val; 2])> {
        let floats = |ty: Ty| self.types.numbers(ty).filter(|numbers| numbers.kind == Scalar::Float);
        let matrix = |ty: Ty| match *self.kind(ty) {
            TyKind::Matrix { column, count } => Some((column, floats(column)?, count)),
            _ => None,
        };
        let scaling = |whole: Val, scalar: Val| match (floats(whole.ty), matrix(whole.ty)) {
            (Some(vector), _) if vector.count > 1 && vector.component == scalar.ty => Some(Op::VectorTimesScalar),
            (_, Some((_, column, _))) if column.component == scalar.ty => Some(Op::MatrixTimesScalar),
            _ => None,
        };
        let mut orders = [[left, right], [right, left]].into_iter();
        if let Some(scaled) =
            orders.find_map(|[whole, scalar]| Some((scaling(whole, scalar)?, whole.ty, [whole, scalar])))
        {
            return Some(scaled);
        }
        let (op, kind) = match (matrix(left.ty), matrix(right.ty)) {
            (Some((column, numbers, columns)), other) => {
                let inner = other.map_or(floats(right.ty), |(_, column, _)| Some(column));
                inner.filter(|inner| inner.component == numbers.component && inner.count == columns)?;
                match other {
                    Some((_, _, count)) => (Op::MatrixTimesMatrix, TyKind::Matrix { column, count }),
                    None => (Op::MatrixTimesVector, self.kind(column).clone()),
                }
            }
            (None, Some((column, numbers, count))) if column == left.ty => {
                (Op::VectorTimesMatrix, TyKind::Vector { component: numbers.component, count })
            }
            (None, _) => return None,
        };
        Some((op, self.types.intern(kind), [left, right]))
    }

    fn comparison(&mut self, comparison: Comparison, left: Val, right: Val) -> Checked<Val> {
        let op = self.opcode(comparison.opcodes(), left.ty)?;
        self.require_type(right, left.ty)?;
        let (boolean, count) = (self.bool_type(), self.types.numbers(left.ty).map_or(1, |numbers| numbers.count));
        let ty = self.types.with_count(boolean, count);
        self.instruction(op, ty, &[left, right])
    }

    fn reduce(&mut self, op: Op, booleans: Val) -> Checked<Val> {
        let numbers = self.require_numbers(booleans.ty, &[Scalar::Bool], "Booleans")?;
        if numbers.count == 1 { Ok(booleans) } else { self.instruction(op, numbers.component, &[booleans]) }
    }

    fn choose(&mut self, mut condition: Val, if_true: Val, if_false: Val) -> Checked<Val> {
        let values = self.types.numbers(if_true.ty).ok_or_else(|| self.mismatch("a scalar or a vector", if_true.ty))?;
        self.require_type(if_false, if_true.ty)?;
        let boolean = self.bool_type();
        let booleans = self.types.with_count(boolean, values.count);
        if condition.ty != boolean {
            self.require_type(condition, booleans)?;
        } else if values.count > 1 && self.target().spirv_version() < Version::V1_4 {
            condition = self.instruction(Op::CompositeConstruct, booleans, &vec![condition; values.count as usize])?;
        }
        self.instruction(Op::Select, if_true.ty, &[condition, if_true, if_false])
    }

    fn conversion(&mut self, value: Val, ty: Ty) -> Checked<Val> {
        let to = self.types.numbers(ty).ok_or_else(|| self.mismatch("a scalar or vector type", ty))?;
        let from = self.types.numbers(value.ty).filter(|from| from.count == to.count);
        let from =
            from.ok_or_else(|| self.mismatch(&format!("as many components as {}", self.type_name(ty)), value.ty))?;
        let op = match (from.kind, to.kind) {
            _ if value.ty == ty => return Ok(value),
            (Scalar::Bool, _) => {
                let (one, zero) = (self.number(ty, 1.0)?, self.number(ty, 0.0)?);
                return self.choose(value, one, zero);
            }
            (_, Scalar::Bool) => {
                let zero = self.number(value.ty, 0.0)?;
                return self.comparison(Comparison::NotEqual, value, zero);
            }
            (Scalar::Float, Scalar::Float) => Op::FConvert,
            (Scalar::Float, Scalar::Signed) => Op::ConvertFToS,
            (Scalar::Float, _) => Op::ConvertFToU,
            (Scalar::Signed, Scalar::Float) => Op::ConvertSToF,
            (_, Scalar::Float) => Op::ConvertUToF,
            _ if from.width == to.width => Op::Bitcast,
            (Scalar::Signed, _) => Op::SConvert,
            (_, Scalar::Signed) => {
                // `OpUConvert` must have an unsigned result.
                let unsigned = self.types.intern(TyKind::Scalar { kind: Scalar::Unsigned, width: to.width });
                let unsigned = self.types.with_count(unsigned, to.count);
                let resized = self.instruction(Op::UConvert, unsigned, &[value])?;
                return self.instruction(Op::Bitcast, ty, &[resized]);
            }
            _ => Op::UConvert,
        };
        self.instruction(op, ty, &[value])
    }
}

/// How many operands a function has and whether they are floats, if they all have one type.
fn signature(function: Math) -> Option<(usize, bool)> {
    Some(match function {
        Math::SAbs | Math::SSign | Math::FindILsb | Math::FindSMsb | Math::FindUMsb => (1, false),
        Math::UMin | Math::SMin | Math::UMax | Math::SMax => (2, false),
        Math::UClamp | Math::SClamp => (3, false),
        Math::Atan2 | Math::Pow | Math::FMin | Math::FMax | Math::NMin | Math::NMax | Math::Step => (2, true),
        Math::Distance | Math::Cross | Math::Reflect => (2, true),
        Math::FClamp | Math::NClamp | Math::FMix | Math::SmoothStep | Math::Fma | Math::FaceForward => (3, true),
        Math::Length | Math::Normalize => (1, true),
        _ if (Math::Round.0..=Math::InverseSqrt.0).contains(&function.0) => (1, true),
        _ => return None,
    })
}

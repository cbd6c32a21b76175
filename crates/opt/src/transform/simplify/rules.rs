//! The algebraic identities, by the instruction at their root.
//!
//! A row is `[operands] => result`. `x`, `y` and `z` are any values, and `a` and `b` any constants. A result is one
//! value or one instruction, so no rule makes the code longer. A rule on floats gives the same bits, NaNs aside,
//! unless its guard asks for liberties that the module grants through its fast-math flags.

use super::algebra::{CONSTANT_HOLES, Guard, Number, Pattern, Rule};
use crate::ir::{FastMath, glsl};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

/// An opcode, or in brackets an instruction of `GLSL.std.450`.
macro_rules! opcode {
    ([$function:ident]) => {
        glsl(Glsl::$function)
    };
    ($op:ident) => {
        Op::$op
    };
}

macro_rules! pattern {
    (x) => { Pattern::Any(0) };
    (y) => { Pattern::Any(1) };
    (z) => { Pattern::Any(2) };
    (a) => { Pattern::Constant(CONSTANT_HOLES[0]) };
    (b) => { Pattern::Constant(CONSTANT_HOLES[1]) };
    (0) => { Pattern::Is(Number::Zero) };
    (1) => { Pattern::Is(Number::One) };
    (false) => { Pattern::Is(Number::Zero) };
    (true) => { Pattern::Is(Number::One) };
    (minus_0) => { Pattern::Is(Number::MinusZero) };
    (minus_1) => { Pattern::Is(Number::MinusOne) };
    (($op:tt $($operand:tt)+)) => { Pattern::Apply(opcode!($op), &[$(pattern!($operand)),+]) };
}

macro_rules! rules {
    (@guard) => { Guard::Always };
    (@guard $guard:expr) => { $guard };
    ($($($op:tt)|+ { $([$($operand:tt)+] => $result:tt $(if $guard:expr)?;)+ })+) => {
        /// The rules whose root is `op`, in the order in which they are tried.
        pub(super) fn rules_for(op: Op) -> &'static [Rule] {
            $(if $(op == opcode!($op))||+ {
                const RULES: &[Rule] = &[$(
                    Rule { operands: &[$(pattern!($operand)),+], result: pattern!($result), guard: rules!(@guard $($guard)?) }
                ),+];
                return RULES;
            })+
            &[]
        }
    };
}

const SAME_TYPE: Guard = Guard::SameType;
const NOT_PRECISE: Guard = Guard::NotPrecise;
const NO_SIGNED_ZERO: Guard = Guard::Grants(&[FastMath::NO_SIGNED_ZERO]);
const FINITE: Guard = Guard::Grants(&[FastMath::FINITE, FastMath::NO_SIGNED_ZERO]);
const REASSOCIATE: Guard = Guard::Grants(&[FastMath::REASSOCIATE, FastMath::NO_SIGNED_ZERO]);

rules! {
    IAdd {
        [x 0] => x;
        [(IAdd x a) b] => (IAdd x (IAdd a b));
        [(ISub x a) b] => (IAdd x (ISub b a));
        [(ISub a x) b] => (ISub (IAdd a b) x);
        [(ISub x y) y] => x;
        [x (SNegate y)] => (ISub x y);
    }
    ISub {
        [x 0] => x;
        [x x] => 0;
        [0 x] => (SNegate x);
        [(IAdd x y) y] => x;
        [(IAdd x y) x] => y;
        [(IAdd x a) b] => (IAdd x (ISub a b));
        [(ISub x a) b] => (ISub x (IAdd a b));
        [(ISub a x) b] => (ISub (ISub a b) x);
        [b (IAdd x a)] => (ISub (ISub b a) x);
        [x (ISub x y)] => y;
        [x (SNegate y)] => (IAdd x y);
    }
    IMul {
        [x 0] => 0;
        [x 1] => x;
        [x minus_1] => (SNegate x);
        [(IMul x a) b] => (IMul x (IMul a b));
        [(SNegate x) a] => (IMul x (SNegate a));
    }
    SNegate {
        [(SNegate x)] => x;
        [(ISub x y)] => (ISub y x);
        [(IMul x a)] => (IMul x (SNegate a));
    }
    UDiv | SDiv { [x 1] => x; }
    UMod | SMod | SRem { [x 1] => 0; }
    BitwiseAnd {
        [x 0] => 0;
        [x minus_1] => x;
        [x x] => x;
        [(BitwiseAnd x a) b] => (BitwiseAnd x (BitwiseAnd a b));
    }
    BitwiseOr {
        [x 0] => x;
        [x minus_1] => minus_1;
        [x x] => x;
        [(BitwiseOr x a) b] => (BitwiseOr x (BitwiseOr a b));
    }
    BitwiseXor {
        [x 0] => x;
        [x x] => 0;
        [x minus_1] => (Not x);
        [(BitwiseXor x a) b] => (BitwiseXor x (BitwiseXor a b));
        [(BitwiseXor x y) y] => x;
    }
    Not { [(Not x)] => x; }
    ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic {
        [x 0] => x;
        [0 x] => 0;
    }
    IEqual {
        [x x] => true;
        [(Select x 1 0) 1] => x if SAME_TYPE;
        [(Select x 1 0) 0] => (LogicalNot x) if SAME_TYPE;
    }
    INotEqual {
        [x x] => false;
        [(Select x 1 0) 0] => x if SAME_TYPE;
        [(Select x 0 1) 0] => (LogicalNot x) if SAME_TYPE;
    }
    SLessThan | SGreaterThan { [x x] => false; }
    SLessThanEqual | SGreaterThanEqual { [x x] => true; }
    ULessThan { [x x] => false; [x 0] => false; }
    UGreaterThan { [x x] => false; [0 x] => false; }
    ULessThanEqual { [x x] => true; [0 x] => true; }
    UGreaterThanEqual { [x x] => true; [x 0] => true; }
    LogicalAnd {
        [x true] => x;
        [x false] => false;
        [x x] => x;
    }
    LogicalOr {
        [x false] => x;
        [x true] => true;
        [x x] => x;
    }
    LogicalEqual {
        [x true] => x;
        [x false] => (LogicalNot x);
        [x x] => true;
    }
    LogicalNotEqual {
        [x false] => x;
        [x true] => (LogicalNot x);
        [x x] => false;
    }
    LogicalNot {
        [(LogicalNot x)] => x;
        [(LogicalEqual x y)] => (LogicalNotEqual x y);
        [(LogicalNotEqual x y)] => (LogicalEqual x y);
        [(IEqual x y)] => (INotEqual x y);
        [(INotEqual x y)] => (IEqual x y);
        [(SLessThan x y)] => (SGreaterThanEqual x y);
        [(SLessThanEqual x y)] => (SGreaterThan x y);
        [(SGreaterThan x y)] => (SLessThanEqual x y);
        [(SGreaterThanEqual x y)] => (SLessThan x y);
        [(ULessThan x y)] => (UGreaterThanEqual x y);
        [(ULessThanEqual x y)] => (UGreaterThan x y);
        [(UGreaterThan x y)] => (ULessThanEqual x y);
        [(UGreaterThanEqual x y)] => (ULessThan x y);
        [(FOrdEqual x y)] => (FUnordNotEqual x y);
        [(FUnordNotEqual x y)] => (FOrdEqual x y);
        [(FOrdLessThan x y)] => (FUnordGreaterThanEqual x y);
        [(FOrdLessThanEqual x y)] => (FUnordGreaterThan x y);
        [(FOrdGreaterThan x y)] => (FUnordLessThanEqual x y);
        [(FOrdGreaterThanEqual x y)] => (FUnordLessThan x y);
    }
    Select {
        [true x y] => x;
        [false x y] => y;
        [z x x] => x;
        [(LogicalNot z) x y] => (Select z y x);
        [z (Select z x y) y] => (Select z x y);
        [z true false] => z if SAME_TYPE;
        [z false true] => (LogicalNot z) if SAME_TYPE;
        // These do not become `OpLogicalAnd` and `OpLogicalOr`, which pass on an undefined `x` that a select discards.
        [z x z] => (Select z x false);
        [z z x] => (Select z true x);
    }
    FNegate {
        [(FNegate x)] => x;
        [(FMul x a)] => (FMul x (FNegate a));
        [(FDiv x a)] => (FDiv x (FNegate a));
        [(FDiv a x)] => (FDiv (FNegate a) x);
        [(VectorTimesScalar x a)] => (VectorTimesScalar x (FNegate a));
        [(FSub x y)] => (FSub y x) if NO_SIGNED_ZERO;
    }
    FAdd {
        [x (FNegate y)] => (FSub x y);
        [x minus_0] => x;
        [(FAdd x 0) 0] => (FAdd x 0);
        [x 0] => x if NO_SIGNED_ZERO;
        [(FAdd x a) b] => (FAdd x (FAdd a b)) if REASSOCIATE;
    }
    FSub {
        [x 0] => x;
        [minus_0 x] => (FNegate x);
        [x (FNegate y)] => (FAdd x y);
        [(FNegate x) a] => (FSub (FNegate a) x);
        [x ([Floor] x)] => ([Fract] x) if NOT_PRECISE;
        [0 x] => (FNegate x) if NO_SIGNED_ZERO;
        [x x] => 0 if FINITE;
    }
    FMul {
        [x 1] => x;
        [x minus_1] => (FNegate x);
        [(FNegate x) (FNegate y)] => (FMul x y);
        [(FNegate x) a] => (FMul x (FNegate a));
        [x 0] => 0 if FINITE;
        [(FMul x a) b] => (FMul x (FMul a b)) if REASSOCIATE;
    }
    FDiv {
        [x 1] => x;
        [x minus_1] => (FNegate x);
        [(FNegate x) (FNegate y)] => (FDiv x y);
        [(FNegate x) a] => (FDiv x (FNegate a));
        [a (FNegate x)] => (FDiv (FNegate a) x);
    }
    VectorTimesScalar {
        [x 1] => x;
        [x minus_1] => (FNegate x);
        [(FNegate x) a] => (VectorTimesScalar x (FNegate a));
    }
    MatrixTimesScalar { [x 1] => x; }
    Transpose { [(Transpose x)] => x; }
    MatrixTimesVector { [(Transpose x) y] => (VectorTimesMatrix y x); }
    VectorTimesMatrix { [y (Transpose x)] => (MatrixTimesVector x y); }
    Image { [(SampledImage x y)] => x; }
    [FAbs] {
        [([FAbs] x)] => ([FAbs] x);
        [(FNegate x)] => ([FAbs] x);
    }
    [Length] { [(FSub x y)] => ([Distance] x y) if NOT_PRECISE; }
    [Sqrt] { [(Dot x x)] => ([Length] x) if NOT_PRECISE; }
    [FMin] {
        [x x] => x;
        [([FMax] x a) b] => ([FClamp] x a b) if Guard::Ordered(Op::FOrdLessThanEqual);
    }
    [SMin] {
        [x x] => x;
        [([SMax] x a) b] => ([SClamp] x a b) if Guard::Ordered(Op::SLessThanEqual);
    }
    [UMin] {
        [x x] => x;
        [([UMax] x a) b] => ([UClamp] x a b) if Guard::Ordered(Op::ULessThanEqual);
    }
    [FMax] | [SMax] | [UMax] | [NMin] | [NMax] { [x x] => x; }
    [FClamp] { [([FClamp] x a b) a b] => ([FClamp] x a b); }
    [FMix] {
        [x y 0] => x if FINITE;
        [x y 1] => y if FINITE;
    }
}

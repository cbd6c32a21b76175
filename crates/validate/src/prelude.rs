//! What nearly every topic needs.

pub(crate) use crate::contents::Part;
pub(crate) use crate::engine::{Context, EntryDemand, Stages, Topic, Watch};
pub(crate) use crate::fault::{Check, Fault, one_of};
pub(crate) use crate::signature::{AS_RESULT, Need, Need::*};
pub(crate) use spirvkit_core::grammar::word::{FIRST_OPERAND, RESULT_TYPE, SECOND_OPERAND};
pub(crate) use spirvkit_core::grammar::*;
pub(crate) use spirvkit_core::{
    Contains, Decorated, Decorations, EntryInst, Id, Inst, Place, Quoted, Rule, Scalar, Type, TypePattern, needs, rules,
};

pub(crate) const BOOL: TypePattern = TypePattern::BOOL;
pub(crate) const INT: TypePattern = TypePattern::INT;
pub(crate) const UINT: TypePattern = TypePattern::UINT;
pub(crate) const FLOAT: TypePattern = TypePattern::FLOAT;
pub(crate) const NUMBER: TypePattern = TypePattern::NUMBER;
pub(crate) const SCALAR: TypePattern = TypePattern::SCALAR;
pub(crate) const INT32: TypePattern = INT.bits(32);
pub(crate) const UINT32: TypePattern = UINT.bits(32);
pub(crate) const FLOAT32: TypePattern = FLOAT.bits(32);

//! The opcodes that make up nine tenths of real modules.

/// Evaluates `$body` with `$name` bound to the opcode `$op`, in a copy of its own for each common opcode.
///
/// With the body inlined, everything that depends on the opcode alone is folded away, and a loop over instructions
/// makes one unpredictable jump for each instead of a chain of unpredictable branches.
#[doc(hidden)]
#[macro_export]
macro_rules! specialize_for_opcode {
    ($op:expr, |$name:ident| $body:expr) => {
        $crate::specialize_for_opcode!(@ $op, $name, $body,
            Name MemberName Decorate MemberDecorate TypeVector TypePointer Constant Variable Label Branch Load Store
            AccessChain InBoundsPtrAccessChain CompositeExtract CompositeConstruct IAdd IMul FAdd FMul ExtInst
            Capability TypeInt TypeFloat TypeStruct Function FunctionEnd Return EntryPoint
            BranchConditional SelectionMerge)
    };
    (@ $op:expr, $name:ident, $body:expr, $($common:ident)*) => {
        match $op {
            $($crate::grammar::Op::$common => {
                let $name = $crate::grammar::Op::$common;
                $body
            })*
            $name => $body,
        }
    };
}

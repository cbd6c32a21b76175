//! Result codes, and the one that SPIRV-Tools gives for a breach of each of our rules.

use crate::{Diagnostic, Inst, Module};

/// `spv_result_t`. A callback may return any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ResultCode(pub i32);

impl ResultCode {
    /// `SPV_SUCCESS`
    pub const SUCCESS: Self = Self(0);
    /// `SPV_UNSUPPORTED`
    pub const UNSUPPORTED: Self = Self(1);
    /// `SPV_WARNING`
    pub const WARNING: Self = Self(3);
    /// `SPV_ERROR_INTERNAL`
    pub const INTERNAL: Self = Self(-1);
    /// `SPV_ERROR_INVALID_POINTER`
    pub const INVALID_POINTER: Self = Self(-3);
    /// `SPV_ERROR_INVALID_BINARY`
    pub const INVALID_BINARY: Self = Self(-4);
    /// `SPV_ERROR_INVALID_TEXT`
    pub const INVALID_TEXT: Self = Self(-5);
    /// `SPV_ERROR_INVALID_VALUE`
    pub const INVALID_VALUE: Self = Self(-7);
    /// `SPV_ERROR_INVALID_DIAGNOSTIC`
    pub const INVALID_DIAGNOSTIC: Self = Self(-8);
    /// `SPV_ERROR_INVALID_ID`
    pub const INVALID_ID: Self = Self(-10);
    /// `SPV_ERROR_INVALID_CFG`
    pub const INVALID_CFG: Self = Self(-11);
    /// `SPV_ERROR_INVALID_LAYOUT`
    pub const INVALID_LAYOUT: Self = Self(-12);
    /// `SPV_ERROR_INVALID_CAPABILITY`
    pub const INVALID_CAPABILITY: Self = Self(-13);
    /// `SPV_ERROR_INVALID_DATA`
    pub const INVALID_DATA: Self = Self(-14);
    /// `SPV_ERROR_MISSING_EXTENSION`
    pub const MISSING_EXTENSION: Self = Self(-15);
    /// `SPV_ERROR_WRONG_VERSION`
    pub const WRONG_VERSION: Self = Self(-16);

    /// The code for `fault`: that of its rule, or else of its rule's area, or else `INVALID_DATA`.
    pub(super) fn of(module: &Module<'_>, fault: &Diagnostic) -> Self {
        let inst = fault.place.map_or(Inst::MISSING, |place| module.inst(place.instruction));
        let listed = |name| CODES.iter().find(|(_, names)| names.split_whitespace().any(|listed| listed == name));
        match fault.rule.name {
            "binary.import" if inst.op().is_extended() => Self::INVALID_ID,
            "version.unavailable" if !has_extension(module, inst, fault) => Self::WRONG_VERSION,
            name => listed(name).or_else(|| listed(area(name))).map_or(Self::INVALID_DATA, |&(code, _)| code),
        }
    }
}

/// Whether an extension provides the opcode or enumerant that `fault` blames.
fn has_extension(module: &Module<'_>, inst: Inst<'_>, fault: &Diagnostic) -> bool {
    let Some(word) = fault.place.and_then(|place| place.word) else {
        return inst.op().entry().is_some_and(|entry| !entry.extensions().is_empty());
    };
    let mut found = false;
    for operand in module.operands(inst).filter(|operand| operand.word == usize::from(word)) {
        operand.for_each_entry(|id| found |= !id.entry().extensions().is_empty());
    }
    found
}

fn area(rule: &str) -> &str {
    rule.split_once('.').map_or(rule, |(area, _)| area)
}

/// Rules and whole areas. SPIRV-Tools picks a code at each place that reports an error, so one of our rules can cover
/// several; it stands here under the one that its tests expect most often.
const CODES: &[(ResultCode, &str)] = &[
    (
        ResultCode::INVALID_ID,
        "access-chain block clspv constant cooperative debug decoration entry-point function heap id interface memory \
         resource storage tensor type variable \
         barrier.stage composite.copy-logical composite.shuffle derivative.group derivative.stage flow.condition \
         flow.dominance flow.foreign-id flow.phi-parents flow.phi-type flow.return flow.same-targets flow.target \
         flow.terminator-stage geometry.stage image.sampled-image-use image.stage limit.access-chain-indexes \
         limit.function-args mesh.count mesh.stage metadata.set-version misc.fragment-only misc.interlock-mode \
         misc.type mode.fast-math-default mode.repeated mode.target ray.stage scope.stage",
    ),
    (
        ResultCode::INVALID_DATA,
        "access-chain.element access-chain.element-storage access-chain.raw cooperative.multiply-add \
         cooperative.reduce decoration.fast-math entry-point.name flow.lifetime flow.loop-control flow.merge-position \
         flow.phi-position flow.variable-position interface.single-variable memory.copy-masks \
         resource.heap-storage-class resource.tile-image-location tensor.access tensor.operands type.capability \
         type.duplicate type.encoded-float type.matrix-columns type.vector-length type.width variable.tile",
    ),
    (
        ResultCode::INVALID_BINARY,
        "binary limit linkage entry-point.builtin-block entry-point.none function.called-entry-point \
         function.recursion id.bound type.signedness",
    ),
    (ResultCode::INVALID_CFG, "flow limit.control-flow-depth"),
    (
        ResultCode::INVALID_LAYOUT,
        "layout debug.source-continued entry-point.mixed-mesh misc.bindless-width variable.storage-class",
    ),
    (ResultCode::INVALID_CAPABILITY, "capability ray.capability"),
    (ResultCode::WRONG_VERSION, "extension.version header.version version.removed"),
    (ResultCode::MISSING_EXTENSION, "version.unavailable"),
    (ResultCode::INVALID_VALUE, "constant.literal-bits"),
    (ResultCode::WARNING, "subgroup.cluster-size"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_names_each_rule_or_area_once() {
        let names: Vec<&str> = CODES.iter().flat_map(|(_, names)| names.split_whitespace()).collect();
        for (position, name) in names.iter().enumerate() {
            let exists = crate::rules().any(|rule| [rule.name, area(rule.name)].contains(name));
            assert!(exists, "`{name}` is neither a rule nor an area");
            assert!(!names[..position].contains(name), "`{name}` is listed twice");
        }
    }
}

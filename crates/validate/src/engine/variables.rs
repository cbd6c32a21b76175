//! The global variables, and what a variable holds.

use crate::prelude::*;

impl<'m> Context<'m> {
    /// The global variables that have been walked and are not poisoned, in order.
    #[inline]
    pub(crate) fn global_variables(&self) -> impl Iterator<Item = Inst<'m>> + Clone {
        self.uses.variables.iter().map(|&position| self.module.inst(position))
    }

    /// The type that a variable holds; [`Type::NONE`] for an untyped one that gives none.
    #[inline]
    pub(crate) fn data_type(&self, variable: Inst) -> &'m Type {
        let id = if variable.op() == Op::Variable {
            self.ty(variable.id(RESULT_TYPE)).element
        } else {
            variable.id(word::UntypedVariableKHR::DATA_TYPE)
        };
        self.module.ty(id)
    }

    /// The type of each descriptor in a resource that holds `data`: its element if it is an array.
    #[inline]
    pub(crate) fn descriptor_type<'a>(&'a self, data: &'a Type) -> &'a Type {
        if data.is_array() { self.ty(data.element) } else { data }
    }

    /// Which descriptor heap `inst` is the variable of, if any.
    #[inline]
    pub(crate) fn heap_of(&self, inst: Inst) -> Option<BuiltIn> {
        if inst.op() != Op::UntypedVariableKHR || !self.has(Capability::DescriptorHeapEXT) {
            return None;
        }
        let built_in = BuiltIn(self.decorations(inst.id(word::RESULT)).value(Decoration::BuiltIn)?);
        matches!(built_in, BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT).then_some(built_in)
    }
}

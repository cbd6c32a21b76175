//! One pass over what comes before a module's functions.

use crate::Name;
use crate::types::Types;
use spirvkit_core::grammar::{Capability, Op};
use spirvkit_core::{Id, IdMap, Inst, Module};

pub(crate) struct Declarations<'m> {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<Name<'m>>,
    pub variables: Vec<Inst<'m>>,
    pub names: Names<'m>,
}

/// The first `OpName` of each id. `Module::name` would sort them, and search for each that is asked for.
pub(crate) struct Names<'m> {
    module: &'m Module<'m>,
    /// One more than the position of the instruction.
    positions: IdMap<u32>,
}

impl<'m> Names<'m> {
    pub(crate) fn of(&self, id: Id) -> Name<'m> {
        Name::debug(self.module.inst(self.positions[id].wrapping_sub(1)).string(2))
    }
}

impl<'m> Declarations<'m> {
    /// Also names the structs of `types`, and their members.
    pub(crate) fn read(types: &mut Types<'m>) -> Self {
        let module = types.module;
        let (mut capabilities, mut extensions, mut variables) = (Vec::new(), Vec::new(), Vec::with_capacity(32));
        let mut positions = module.id_map();
        let end = module.functions().first().map_or(module.instruction_count(), |function| function.insts.start);
        // Backwards, so that the first of several names stays.
        for inst in module.instructions_in(0..end).rev() {
            match inst.op() {
                Op::Variable | Op::UntypedVariableKHR => variables.push(inst),
                Op::Name => positions[inst.id(1)] = inst.index() + 1,
                Op::MemberName => types.name_member(inst.id(1), inst.word(2), Name::debug(inst.string(3))),
                Op::Capability => capabilities.push(Capability(inst.word(1))),
                Op::Extension => extensions.push(Name(inst.string(1))),
                _ => {}
            }
        }
        capabilities.reverse();
        extensions.reverse();
        variables.reverse();
        let names = Names { module, positions };
        types.name_structs(&names);
        Self { capabilities, extensions, variables, names }
    }
}

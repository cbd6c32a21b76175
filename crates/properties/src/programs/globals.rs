//! Buffers, built-ins, specialisation constants, and variables in private and workgroup memory.

use super::scope::{Access, Home, Memory, Route};
use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::build::*;

/// The length of the array of words that each buffer has. A program's constant indices meet often in so few.
pub(super) const WORDS: u32 = 4;

pub(super) struct Globals {
    /// How many invocations a workgroup has.
    pub invocations: u32,
    pub has_volatile: bool,
    pub spec_constants: Vec<(ValueId, Ty)>,
    /// The positions in every scope of the variables that statements refer to by their role.
    pub push_constants: usize,
    pub record: usize,
    pub checksum: usize,
    pub slot: usize,
    pub broadcast: usize,
    /// The checksum in its buffer. If `checksum` is a private variable, `main` copies that here before it returns.
    pub stored_checksum: usize,
    /// The variables that `main` must write before anything reads them.
    pub uninitialised: Vec<usize>,
    /// The buffer that all invocations change atomically.
    pub counters: Option<Memory>,
    local_index: ValueId,
    /// A private variable with the invocation's position in the dispatch.
    record_index: ValueId,
}

impl Globals {
    pub(super) fn new(b: &mut Builder) -> Self {
        let uint = b.type_of::<u32>();
        let local_index = b.variable_of(uint, StorageClass::Input);
        b.decorate(local_index, Decoration::BuiltIn(BuiltIn::LocalInvocationIndex));
        Self {
            invocations: 1,
            has_volatile: false,
            spec_constants: Vec::new(),
            push_constants: 0,
            record: 0,
            checksum: 0,
            slot: 0,
            broadcast: 0,
            stored_checksum: 0,
            uninitialised: Vec::new(),
            counters: None,
            local_index,
            record_index: b.variable_of(uint, StorageClass::Private),
        }
    }
}

impl Generator {
    pub(super) fn declare_globals(&mut self) {
        let is_parallel = self.has(Feature::Barriers) || self.has(Feature::Subgroups);
        self.globals.invocations = if is_parallel { self.pick(&[4, 12, 16]) } else { self.pick(&[1, 4, 8]) };
        self.globals.has_volatile = self.chance(10);
        if self.has(Feature::SpecConstants) {
            self.declare_spec_constants();
        }
        self.declare_buffers();
        self.declare_workgroup_variables();
        self.declare_private_variables();
        let local_index =
            Memory { pointer: self.globals.local_index, class: StorageClass::Input, layout: None, route: Route::Chain };
        let index = self.add_variable(Ty::UINT, Home::Memory(local_index), Access::Read);
        self.scope.variables[index].bound = Some(self.globals.invocations);
    }

    fn declare_spec_constants(&mut self) {
        let (boolean, uint, int) = (self.id(Ty::BOOL), self.id(Ty::UINT), self.id(Ty::INT));
        let flag =
            if self.chance(50) { self.b.spec_constant_true(boolean) } else { self.b.spec_constant_false(boolean) };
        let count = self.b.spec_constant(uint, self.rng.u32(..4));
        let offset = self.b.spec_constant(int, self.rng.i32(-1..=2));
        let mut constants = vec![(flag, Ty::BOOL), (count, Ty::UINT), (offset, Ty::INT)];
        if self.has(Feature::Floats) {
            let (float, default) = (self.id(Ty::FLOAT), self.pick(&[0.0f32, 1.0, 2.0]));
            constants.push((self.b.spec_constant(float, default), Ty::FLOAT));
        }
        for (spec_id, &(constant, _)) in (0..).zip(&constants) {
            self.b.decorate(constant, Decoration::SpecId(spec_id));
        }
        let (one, three) = (self.uint(1), self.uint(3));
        let masked = self.b.spec_constant_op().bitwise_and(uint, count, three);
        let length = self.b.spec_constant_op().i_add(uint, masked, one);
        let pair = self.id(Number::UINT.times(2));
        constants.extend([
            (length, Ty::UINT),
            (self.b.spec_constant_op().logical_not(boolean, flag), Ty::BOOL),
            (self.b.spec_constant_op().u_less_than(boolean, count, three), Ty::BOOL),
            (self.b.spec_constant_op().select(uint, flag, count, one), Ty::UINT),
            (self.b.spec_constant_composite(pair, [count, one]), Number::UINT.times(2)),
        ]);
        self.globals.spec_constants = constants;

        let element = self.any_type();
        let element_id = self.id(element);
        let array = self.b.type_array(element_id, length);
        let (pointer, zeros) = (self.b.type_pointer(StorageClass::Private, array), self.b.constant_null(array));
        let pointer = self.b.variable(pointer, StorageClass::Private, Some(zeros));
        let memory = Memory { pointer, class: StorageClass::Private, layout: None, route: Route::AnyElement(length) };
        self.add_variable(element, Home::Memory(memory), Access::Write);
    }

    /// A struct of a word, an array of words, and up to `more` of the program's types.
    fn buffer_contents(&mut self, more: u32) -> Ty {
        let mut members = vec![Ty::UINT, self.types.array(Ty::UINT, WORDS)];
        for _ in 0..more {
            let ty = self.any_type();
            members.extend(self.types.suits_buffer(ty).then_some(ty));
        }
        self.types.structure(members)
    }

    fn block(&mut self, block: TypeId, class: StorageClass, layout: Layout, binding: Option<u32>) -> Memory {
        self.b.decorate(block, Decoration::Block);
        let pointer = self.b.variable_of(block, class);
        if let Some(binding) = binding {
            self.b.decorate(pointer, Decoration::DescriptorSet(0));
            self.b.decorate(pointer, Decoration::Binding(binding));
        }
        Memory { pointer, class, layout: Some(layout), route: Route::Declared }
    }

    fn declare_buffers(&mut self) {
        let major = if self.habit([20, 80, 50, 20]) { Major::Row } else { Major::Column };
        let layout = Layout { standard: Standard::Std430, major };

        let (class, standard) =
            self.pick(&[(StorageClass::Uniform, Standard::Std140), (StorageClass::StorageBuffer, Standard::Std430)]);
        let (inputs, input_layout) = (self.buffer_contents(6), Layout { standard, major });
        let block = self.id_in(inputs, Some(input_layout));
        let memory = self.block(block, class, input_layout, Some(0));
        if class == StorageClass::StorageBuffer && self.chance(50) {
            self.b.decorate(memory.pointer, Decoration::NonWritable);
        }
        self.add_variable(inputs, Home::Memory(memory), Access::Read);

        let pushed = self.buffer_contents(0);
        let block = self.id_in(pushed, Some(layout));
        let memory = self.block(block, StorageClass::PushConstant, layout, None);
        self.globals.push_constants = self.add_variable(pushed, Home::Memory(memory), Access::Read);

        if self.has(Feature::Atomics) {
            let counters = self.buffer_contents(0);
            let block = self.id_in(counters, Some(layout));
            self.globals.counters = Some(self.block(block, StorageClass::StorageBuffer, layout, Some(2)));
        }

        let record = self.buffer_contents(4);
        let (block, is_coherent) = (self.records_of(record, layout), self.has(Feature::Barriers) || self.chance(10));
        for _ in 0..if self.has(Feature::Aliases) { 2 } else { 1 } {
            let memory =
                Memory { route: Route::OwnRecord, ..self.block(block, StorageClass::StorageBuffer, layout, Some(1)) };
            if self.has(Feature::Aliases) {
                self.b.decorate(memory.pointer, Decoration::Aliased);
            }
            if is_coherent {
                self.b.decorate(memory.pointer, Decoration::Coherent);
            }
            self.globals.record = self.add_variable(record, Home::Memory(memory), Access::Write);
        }

        let block = self.records_of(Ty::UINT, layout);
        let memory =
            Memory { route: Route::OwnRecord, ..self.block(block, StorageClass::StorageBuffer, layout, Some(3)) };
        self.b.name(memory.pointer, "checksums");
        self.globals.checksum = self.add_variable(Ty::UINT, Home::Memory(memory), Access::Hidden);
        self.globals.stored_checksum = self.globals.checksum;
        if self.chance(50) {
            let seed = self.uint(1);
            let memory = self.memory(Ty::UINT, StorageClass::Private, Some(seed));
            self.globals.checksum = self.add_variable(Ty::UINT, Home::Memory(memory), Access::Hidden);
        }
    }

    /// A block with a run-time array of `element`.
    fn records_of(&mut self, element: Ty, layout: Layout) -> TypeId {
        let element = self.id_in(element, Some(layout));
        let array = self.b.runtime_array_in(layout, element);
        self.b.struct_in(layout, [array])
    }

    fn declare_workgroup_variables(&mut self) {
        if !self.has(Feature::Barriers) && self.chance(60) {
            return;
        }
        let (element, shared) = (self.any_type(), self.any_type());
        let slots = self.types.array(element, self.globals.invocations);
        let memory = Memory { route: Route::OwnSlot, ..self.workgroup_memory(slots) };
        self.globals.slot = self.add_variable(element, Home::Memory(memory), Access::Write);
        let is_alone = self.globals.invocations == 1;
        if is_alone || self.has(Feature::Barriers) {
            let (memory, access) = (self.workgroup_memory(shared), if is_alone { Access::Write } else { Access::Read });
            self.globals.broadcast = self.add_variable(shared, Home::Memory(memory), access);
        }
    }

    /// Memory for the variable that is added next.
    fn workgroup_memory(&mut self, ty: Ty) -> Memory {
        let (id, is_zeroed) = (self.id(ty), self.b.target() == Target::VULKAN_1_3 && self.chance(40));
        let zeros = is_zeroed.then(|| self.b.constant_null(id));
        self.globals.uninitialised.extend((!is_zeroed).then_some(self.scope.variables.len()));
        self.memory(ty, StorageClass::Workgroup, zeros)
    }

    fn declare_private_variables(&mut self) {
        for _ in 0..self.rng.u8(1..=4) {
            let ty = self.any_type();
            let initialiser = self.habit([30, 10, 40, 70]).then(|| self.constant(ty));
            let memory = self.memory(ty, StorageClass::Private, initialiser);
            if self.has(Feature::Aliases) {
                self.b.decorate(memory.pointer, Decoration::Aliased);
            }
            // One that is never written is a table of constants.
            let access = if self.chance(20) { Access::Read } else { Access::Write };
            let index = self.add_variable(ty, Home::Memory(memory), access);
            self.globals.uninitialised.extend(initialiser.is_none().then_some(index));
            self.debug_global(index);
        }
    }

    /// Works out the invocation's position in the dispatch, at the start of `main`.
    pub(super) fn store_record_index(&mut self) {
        let (uint, triple) = (self.id(Ty::UINT), self.id(Number::UINT.times(3)));
        let [group, groups] = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups].map(|built_in| {
            let variable = self.b.variable_of(triple, StorageClass::Input);
            self.b.decorate(variable, Decoration::BuiltIn(built_in));
            self.b.load(triple, variable, None)
        });
        let [x, y, width] =
            [(group, 0), (group, 1), (groups, 0)].map(|(of, axis)| self.b.composite_extract(uint, of, [axis]));
        let (size, local) = (self.uint(self.globals.invocations), self.local_index());
        let row = self.b.i_mul(uint, y, width);
        let group = self.b.i_add(uint, row, x);
        let first = self.b.i_mul(uint, group, size);
        let index = self.b.i_add(uint, first, local);
        self.b.store(self.globals.record_index, index, None);
    }

    pub(super) fn record_index(&mut self) -> ValueId {
        let uint = self.id(Ty::UINT);
        self.b.load(uint, self.globals.record_index, None)
    }

    pub(super) fn local_index(&mut self) -> ValueId {
        let uint = self.id(Ty::UINT);
        self.b.load(uint, self.globals.local_index, None)
    }
}

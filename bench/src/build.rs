//! Building a module as far as its final words.

use crate::Bench;
use crate::timing::{Contender, succeeded};
use anyhow::{Result, ensure};
use rspirv::binary::Assemble;
use rspirv::{dr, spirv};
use spirvkit::build::*;
use std::cell::RefCell;

/// Distinct integer constants, array types, and one function of groups. A group asks again for one of the array
/// types, and then loads, adds a constant, multiplies, subtracts and stores.
///
/// Each array type directly follows its length. That favours rspirv, which searches the globals from the start.
#[derive(Clone, Copy)]
struct Workload {
    constants: usize,
    arrays: usize,
    groups: usize,
}

const LARGE: Workload = Workload { constants: 2000, arrays: 200, groups: 40_000 };
const SMALL: Workload = Workload { constants: 22, arrays: 10, groups: 51 };

pub fn run(bench: &Bench) -> Result<()> {
    for (name, workload, copies) in [("large", LARGE, 5), ("small", SMALL, 3000)] {
        let fresh = |workload: &Workload| {
            let mut b = Builder::new(Target::SPV_1_3);
            workload.with_spirvkit(&mut b);
            b.finish()
        };
        let words = fresh(&workload)?;
        ensure!(words[3..] == workload.with_rspirv()?[3..], "the builders disagree on the {name} module");
        let instructions = spirvkit::Module::from_words(words)?.instruction_count().into();

        let kept = RefCell::new((Builder::new(Target::SPV_1_3), Vec::new()));
        let reused = |workload: &Workload| {
            let (b, words) = &mut *kept.borrow_mut();
            workload.with_spirvkit(b);
            succeeded(b.finish_into(words))
        };
        let rspirv = |workload: &Workload| succeeded(workload.with_rspirv());
        let ways: [Contender<Workload>; 2] = [("new", &|w| succeeded(fresh(w))), ("reused", &reused)];
        for (way, ours) in ways {
            let job = format!("build, {name} module, {way} builder");
            bench.compare(&job, &vec![workload; copies], |_| instructions, &[("spirvkit", ours), ("rspirv", &rspirv)]);
        }
    }
    Ok(())
}

impl Workload {
    fn with_spirvkit(&self, b: &mut Builder) {
        b.capability(Capability::Shader);
        b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let (void, int) = (b.type_void(), b.type_int(32, 0));
        let mut constants = Vec::with_capacity(self.constants);
        for index in 0..self.constants {
            constants.push(b.constant(int, index as u32 + 1));
            if index < self.arrays {
                b.type_array(int, constants[index]);
            }
        }
        let lengths = &constants[..self.arrays];
        let (pointer, signature) = (b.type_pointer(StorageClass::Function, int), b.type_function(void, []));
        let main = b.function(void, FunctionControl::None, signature);
        b.label();
        let variable = b.variable(pointer, StorageClass::Function, None);
        for (&length, &constant) in lengths.iter().cycle().zip(constants.iter().cycle()).take(self.groups) {
            b.type_array(int, length);
            let loaded = b.load(int, variable, None);
            let sum = b.i_add(int, loaded, constant);
            let product = b.i_mul(int, sum, loaded);
            let difference = b.i_sub(int, product, sum);
            b.store(variable, difference, None);
        }
        b.return_void();
        b.function_end();
        b.entry_point(ExecutionModel::GLCompute, main, "main", []);
    }

    fn with_rspirv(&self) -> Result<Vec<u32>, dr::Error> {
        let mut b = dr::Builder::new();
        b.capability(spirv::Capability::Shader);
        b.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let (void, int) = (b.type_void(), b.type_int(32, 0));
        let mut constants = Vec::with_capacity(self.constants);
        for index in 0..self.constants {
            constants.push(b.constant_bit32(int, index as u32 + 1));
            if index < self.arrays {
                b.type_array(int, constants[index]);
            }
        }
        let lengths = &constants[..self.arrays];
        let (pointer, signature) =
            (b.type_pointer(None, spirv::StorageClass::Function, int), b.type_function(void, []));
        let main = b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
        b.begin_block(None)?;
        let variable = b.variable(pointer, None, spirv::StorageClass::Function, None);
        for (&length, &constant) in lengths.iter().cycle().zip(constants.iter().cycle()).take(self.groups) {
            b.type_array(int, length);
            let loaded = b.load(int, None, variable, None, [])?;
            let sum = b.i_add(int, None, loaded, constant)?;
            let product = b.i_mul(int, None, sum, loaded)?;
            let difference = b.i_sub(int, None, product, sum)?;
            b.store(variable, difference, None, [])?;
        }
        b.ret()?;
        b.end_function()?;
        b.entry_point(spirv::ExecutionModel::GLCompute, main, "main", []);
        Ok(b.module().assemble())
    }
}

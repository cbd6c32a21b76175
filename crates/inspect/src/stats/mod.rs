//! How large and how demanding each entry point of a module is.
//!
//! ```
//! use spirvkit_inspect::stats::{Measure, ModuleStats};
//!
//! # let bytes = std::fs::read("../exec/shaders/saxpy.comp.spv")?;
//! # let module = spirvkit_core::Module::parse(&bytes)?;
//! let stats = ModuleStats::new(&module)?;
//! assert_eq!(stats.entry_points[0].name, "main");
//! assert_eq!(stats.entry_points[0].measures[Measure::Loops], 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod measure;
mod pressure;

pub use measure::{Measure, Measures};

use crate::debug_info::{is_debug, only_for_debugging};
use spirvkit_core::grammar::{ExecutionModel, Op, StorageClass};
use spirvkit_core::{Diagnostics, Id, Module};
use spirvkit_reflect::{Reflect, Reflection};
use std::fmt;

/// How many functions, calls and variables all entry points may reach together.
const MOST_VISITS: u64 = 50_000_000;

/// The figures of one module.
///
/// See the [module's example](self).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleStats {
    /// Its size.
    pub bytes: u64,
    /// How much of that is debug information, and constants that no code uses.
    pub debug_bytes: u64,
    /// Its entry points, in order.
    pub entry_points: Vec<EntryStats>,
}

/// The figures of an entry point and the functions that it reaches, each counted once however often it is called.
///
/// See the [module's example](self).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryStats {
    /// Its name.
    pub name: String,
    /// Its stage.
    pub stage: ExecutionModel,
    /// Its figures.
    pub measures: Measures,
}

/// Why a module has no figures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StatsError {
    /// It cannot be reflected.
    Reflection(Diagnostics),
    /// Its entry points together reach more than 50 million functions, calls and variables.
    TooLarge,
}

impl fmt::Display for StatsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reflection(diagnostics) => diagnostics.fmt(f),
            Self::TooLarge => {
                f.write_str("the entry points together reach over 50 million functions, calls and variables")
            }
        }
    }
}

impl std::error::Error for StatsError {}

/// What one function adds to each entry point that reaches it.
#[derive(Clone, Default)]
struct FunctionStats {
    /// Its own counts. Its peak and its depth of loops include its callees'.
    measures: Measures,
    private_variables: Vec<Id>,
}

impl ModuleStats {
    /// Measures a module, with every specialisation constant at its default.
    ///
    /// # Errors
    ///
    /// If it cannot be reflected, or is past a limit.
    pub fn new(module: &Module<'_>) -> Result<Self, StatsError> {
        let reflection = module.reflect().map_err(StatsError::Reflection)?;
        let mut functions = vec![FunctionStats::default(); module.functions().len()];
        let mut analysis = pressure::Analysis::new(module);
        module.for_each_call_group(|group| {
            for &index in group {
                let mut stats = count(&reflection, index);
                let of_callee = |callee| module.function_index(callee).map(|callee| &functions[callee].measures);
                analysis.measure(&reflection, &module.functions()[index], of_callee, &mut stats.measures);
                functions[index] = stats;
            }
        });

        let mut entry_points = Vec::new();
        let mut last_visitor = module.id_map::<usize>();
        let mut visits = 0;
        for (visitor, entry) in (1..).zip(reflection.entry_points()) {
            let mut is_new = |id: Id| {
                visits += 1;
                std::mem::replace(&mut last_visitor[id], visitor) != visitor
            };
            let mut measures = Measures::default();
            let mut pending = vec![entry.function];
            while let Some(function) = pending.pop() {
                let Some(index) = module.function_index(function).filter(|_| is_new(function)) else { continue };
                measures.include(&functions[index].measures);
                for &variable in functions[index].private_variables.iter().filter(|&&variable| is_new(variable)) {
                    measures.add(Measure::VariableScalars, pointee_scalars(&reflection, variable));
                }
                pending.extend(module.calls(&module.functions()[index]).iter().map(|call| call.callee));
            }
            if visits > MOST_VISITS {
                return Err(StatsError::TooLarge);
            }
            measures.add(Measure::WorkgroupBytes, entry.workgroup_memory.unwrap_or(0));
            entry_points.push(EntryStats { name: entry.name.to_str().into_owned(), stage: entry.stage, measures });
        }
        let debug = module.instructions().zip(only_for_debugging(module)).filter(|&(_, is_debug)| is_debug);
        let debug_bytes = debug.map(|(inst, _)| 4 * inst.word_count() as u64).sum();
        Ok(Self { bytes: 4 * module.words().len() as u64, debug_bytes, entry_points })
    }
}

/// The counts of the function at `index`.
fn count(reflection: &Reflection<'_>, index: usize) -> FunctionStats {
    let module = reflection.module();
    let mut stats = FunctionStats::default();
    for inst in module.instructions_in(module.functions()[index].insts.clone()).filter(|&it| !is_debug(module, it)) {
        let measures = &mut stats.measures;
        measures.add(Measure::CodeBytes, 4 * inst.word_count() as u64);
        match inst.op() {
            Op::Function => measures.add(Measure::Functions, 1),
            Op::Label => measures.add(Measure::Blocks, 1),
            Op::FunctionParameter | Op::FunctionEnd | Op::SelectionMerge | Op::LoopMerge => {}
            op if op.is_variable() => {
                measures.add(Measure::VariableScalars, pointee_scalars(reflection, inst.result().unwrap_or(Id::NONE)));
            }
            _ => {
                measures.add(Measure::Instructions, 1);
                measures.add(Measure::kind_of(module, inst), 1);
            }
        }
        module.for_each_use(inst, |_, id| {
            if module.op_of(id).is_variable() && module.type_of(id).storage == Some(StorageClass::Private) {
                stats.private_variables.push(id);
            }
        });
    }
    stats.private_variables.sort_unstable();
    stats.private_variables.dedup();
    stats
}

fn pointee_scalars(reflection: &Reflection<'_>, variable: Id) -> u64 {
    reflection.ty(reflection.module().type_of(variable).element).scalars
}

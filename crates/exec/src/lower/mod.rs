//! Lowering: turns an entry point into [`Code`]. The module has passed validation.
//!
//! Every call is inlined, and every value is taken apart into 32-bit words, so a vector addition becomes an addition
//! for each component. Each file here is a topic, such as images. Its method is offered each instruction, and returns
//! whether that was one of its own. Refusals name what is unsupported, and all work counts against the limit on
//! operations.

mod alarms;
mod arithmetic;
mod atomics;
mod built_ins;
mod composites;
mod cooperative;
mod debug;
mod float_controls;
mod flow;
mod fragments;
mod glsl;
mod images;
mod integers;
mod layout;
mod matrices;
mod numbers;
mod ordering;
mod pointers;
mod rays;
mod subgroups;
mod trace;
mod variables;
mod varyings;

use crate::batch::MAX_LANES;
use crate::code::{Code, Effect, Kind, Local, Schedule, Source, TooLarge, Value};
use crate::monitor::Watch;
use crate::needs::Needs;
use crate::operations::Operation;
use crate::site::{Fault, MAX_SITES, Site, SiteId, Target};
use crate::{Options, rules};
use hashbrown::HashSet;
use numbers::Number;
use ordering::Ordering;
use pointers::Pointer;
use spirvkit_core::arithmetic::FloatControls;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{ExecutionMode, ExecutionModel, ExtSet, Op, word};
use spirvkit_core::layout::DeclaredSizes;
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostic, EntryInst, Id, IdMap, Inst, Module, Rule};
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use trace::Tracing;
use varyings::Varyings;

type Lowered<T = ()> = Result<T, Fault>;

/// What an id stands for. A function's ids are defined anew each time that it is inlined.
#[derive(Clone)]
enum Meaning {
    /// The words of its scalars, in order. A 64-bit scalar has its low word first.
    Words(Rc<[Value]>),
    Pointer(Rc<Pointer>),
}

struct Lowering<'m> {
    module: &'m Module<'m>,
    constants: &'m Specialization<'m>,
    options: &'m Options,
    stage: ExecutionModel,
    workgroup_size: [u32; 3],
    code: Code,
    sites: Vec<Site>,
    needs: Needs,
    /// The instruction that is being lowered.
    inst: Inst<'m>,
    /// How many loops hold it.
    loop_depth: usize,
    /// Whether it has asked for a function that does not exist for its types.
    lacks_function: bool,
    meanings: IdMap<Option<Meaning>>,
    /// The local of each function variable, phi and function result.
    locals: IdMap<Option<Local>>,
    /// By [`Module::type_index`], the words of each type that can be a value.
    type_words: Vec<Option<u64>>,
    sizes: DeclaredSizes<'m>,
    /// Where the workgroup blocks, which all overlap, start.
    workgroup_blocks: Option<u32>,
    /// The bytes of each workgroup variable that has a number of its own, which is one more than its position here.
    workgroup_variables: Vec<Range<u32>>,
    float_controls: FloatControls,
    /// What counts as decorated `NonUniform`, once that has been asked.
    non_uniform: Option<HashSet<Id>>,
    tracing: Tracing,
    ordering: Ordering,
    varyings: Varyings,
    /// Whether each four lanes are a quad, with derivatives.
    has_quads: bool,
    /// In a fragment shader, the local that says whether an invocation is a helper.
    helper: Option<Local>,
    /// Whether the instruction is in a branch that helpers pass by.
    is_past_helpers: bool,
}

/// All that lowering makes of an entry point.
pub(crate) struct LoweredEntry {
    pub code: Schedule,
    pub needs: Needs,
    pub sites: Vec<Site>,
    pub workgroup_size: [u32; 3],
}

pub(crate) fn lower(constants: &Specialization<'_>, entry: &EntryInst, options: &Options) -> Lowered<LoweredEntry> {
    let module = constants.module();
    let needs = Needs {
        resources: vec![],
        watch: Watch {
            workgroup_bytes: 0,
            zeroed: Vec::new(),
            granule: 4,
            workgroup_granule: 4,
            has_loose_order: false,
            is_robust: options.robust,
            has_robust_images: options.robust_images,
        },
        entry: module.entry_points().iter().position(|it| it.inst == entry.inst).unwrap_or(0),
        is_sequential: false,
        counted: Vec::new(),
        has_trace: false,
        uses_subgroups: false,
        may_wait: false,
        reads_addresses: false,
        writes_addresses: false,
        interface: Default::default(),
    };
    let mut this = Lowering {
        module,
        constants,
        options,
        stage: entry.model,
        workgroup_size: [1; 3],
        code: Code::new(options.limits.operations, options.checked),
        sites: Vec::new(),
        needs,
        inst: Inst::MISSING,
        loop_depth: 0,
        lacks_function: false,
        meanings: module.id_map(),
        locals: module.id_map(),
        type_words: layout::type_words(constants, options.subgroup_size),
        sizes: module.declared_sizes(|length| constants.size(length).unwrap_or(0)),
        workgroup_blocks: None,
        workgroup_variables: Vec::new(),
        float_controls: FloatControls::default(),
        non_uniform: None,
        tracing: Tracing::new(module, options),
        ordering: Ordering::new(module),
        varyings: Varyings::default(),
        has_quads: module.mode(entry.function, ExecutionMode::DerivativeGroupLinearKHR).is_some(),
        helper: None,
        is_past_helpers: false,
    };
    this.read_modes(entry)?;
    this.inline(entry.function)?;
    this.begin(module.inst(entry.inst));
    if this.sites.len() > MAX_SITES {
        return Err(this.too_large());
    }
    let code = std::mem::replace(&mut this.code, Code::new(0, false)).finish().map_err(|TooLarge| this.too_large())?;
    this.finish_interface(&code);
    this.needs.has_trace = this.tracing.has_lines;
    this.needs.watch.has_loose_order = this.ordering.is_loose();
    let Lowering { sites, needs, workgroup_size, .. } = this;
    Ok(LoweredEntry { code, needs, sites, workgroup_size })
}

impl<'m> Lowering<'m> {
    fn read_modes(&mut self, entry: &EntryInst) -> Lowered {
        for inst in self.module.modes(entry.function) {
            self.begin(inst);
            let mode = ExecutionMode(inst.word(word::ExecutionMode::MODE));
            self.float_controls.add(mode, inst.word(word::ExecutionMode::PARAMETERS));
            if let ExecutionMode::OriginLowerLeft | ExecutionMode::PixelCenterInteger = mode {
                return self.unsupported(format_args!("the execution mode `{mode}`"));
            }
        }
        self.begin(self.module.inst(entry.inst));
        match entry.model {
            ExecutionModel::GLCompute => {}
            ExecutionModel::Vertex | ExecutionModel::Fragment => return self.begin_draw(entry),
            model => return self.unsupported(format_args!("the `{model}` execution model")),
        }
        let Some(size @ [x, y, z]) = self.constants.workgroup_size(entry) else {
            return self.unsupported("a compute shader without a workgroup size");
        };
        if !(1..=MAX_LANES as u128).contains(&size.iter().map(|&extent| u128::from(extent)).product()) {
            let message =
                format!("the workgroup is {x} by {y} by {z}, but must have from 1 to {MAX_LANES} invocations");
            return Err(self.refusal(&rules::UNSUPPORTED, message));
        }
        self.workgroup_size = size;
        Ok(())
    }

    /// Lowers an instruction that is not part of the control flow.
    fn instruction(&mut self, inst: Inst<'m>) -> Lowered {
        let topics = [
            Self::memory,
            Self::composite,
            Self::arithmetic,
            Self::matrix,
            Self::atomic,
            Self::subgroup,
            Self::image,
            Self::fragment,
            Self::cooperative,
            Self::ray_query,
        ];
        match (inst.op(), self.module.ext_set_of(inst)) {
            (Op::Nop | Op::Line | Op::NoLine | Op::AssumeTrueKHR, _) => {}
            (_, Some(ExtSet::Glsl)) => self.glsl(inst)?,
            (_, Some(ExtSet::DebugPrintf)) => self.printf(inst)?,
            (_, Some(set)) if set.is_non_semantic() || set.is_debug_info() => {}
            (_, Some(set)) => return self.unsupported(format_args!("the instruction set `{}`", set.import_name())),
            (op, None) => {
                let mut outcomes = topics.iter().map(|topic| topic(self, inst));
                let is_known = outcomes.find(|outcome| !matches!(outcome, Ok(false))).transpose()?.is_some();
                if !is_known {
                    return self.unsupported(feature_of(op));
                }
            }
        }
        if self.lacks_function {
            return self.unsupported(format_args!("`{}` on these types", inst.op()));
        }
        self.trace(inst)
    }

    /// Makes `inst` the instruction that nodes and refusals come from.
    fn begin(&mut self, inst: Inst<'m>) {
        self.inst = inst;
        self.aim(None);
    }

    /// Starts a new site for the current instruction, with the variable that its next nodes access, for reports.
    fn aim(&mut self, target: Option<Arc<Target>>) {
        self.code.site = SiteId(self.sites.len() as u32);
        let (inst, place) = (self.inst, self.inst.into());
        let extended =
            (self.module.ext_set_of(inst) == Some(ExtSet::Glsl)).then(|| Glsl(inst.word(word::ExtInst::INSTRUCTION)));
        let is_interlocked = self.varyings.is_interlocked;
        self.sites.push(Site {
            place,
            op: inst.op(),
            extended,
            target,
            manner: None,
            is_indexing: false,
            is_interlocked,
        });
    }

    /// The site that the next nodes come from.
    fn site(&mut self) -> &mut Site {
        &mut self.sites[self.code.site.0 as usize]
    }

    #[cold]
    fn refusal(&self, rule: &'static Rule, message: String) -> Fault {
        Box::new(Diagnostic::new(rule, Some(self.inst.into()), message))
    }

    fn unsupported<T>(&self, what: impl Display) -> Lowered<T> {
        Err(self.refusal(&rules::UNSUPPORTED, format!("the executor does not support {what}")))
    }

    fn too_large(&self) -> Fault {
        let limit = self.options.limits.operations;
        self.refusal(
            &rules::SIZE_LIMIT,
            format!("with its calls inlined, the shader is past the limit of {limit} operations"),
        )
    }

    /// Accounts for `work`, before it is done.
    fn spend(&mut self, work: u64) -> Lowered {
        self.code.spend(work).map_err(|TooLarge| self.too_large())
    }

    /// As [`Code::spend_lightly`].
    fn spend_lightly(&mut self, items: usize) -> Lowered {
        self.code.spend_lightly(items).map_err(|TooLarge| self.too_large())
    }

    /// Adds an operation, and returns its `outputs` words.
    fn operation(
        &mut self,
        operation: impl Operation + 'static,
        effect: Effect,
        inputs: &[Value],
        outputs: usize,
    ) -> Vec<Value> {
        self.code.add(Kind::Other(Arc::new(operation), effect), inputs, outputs).to_vec()
    }

    /// A word that the current instruction leaves undefined.
    fn undefined(&mut self) -> Value {
        self.code.given(if self.options.checked { Source::Undefined(self.code.site) } else { Source::Constant(0) })
    }

    /// Runs `job` as if the instruction that declares `id` stood at the start of the program.
    fn in_prologue<T>(&mut self, id: Id, job: impl FnOnce(&mut Self, Inst<'m>) -> Lowered<T>) -> Lowered<T> {
        let Some(declaration) = self.module.definition(id) else {
            return self.unsupported(format_args!("the use of {id}"));
        };
        let outer = (self.inst, self.code.site, self.code.current);
        self.begin(declaration);
        self.code.current = Code::PROLOGUE;
        let result = job(self, declaration)?;
        (self.inst, self.code.site, self.code.current) = outer;
        Ok(result)
    }

    fn meaning(&mut self, id: Id) -> Lowered<Meaning> {
        if let Some(meaning) = &self.meanings[id] {
            return Ok(meaning.clone());
        }
        let meaning = self.in_prologue(id, |this, inst| match inst.op().is_variable() {
            true => this.global_variable(inst).map(|pointer| Meaning::Pointer(Rc::new(pointer))),
            false => this.constant(id).map(|words| Meaning::Words(words.into())),
        })?;
        Ok(self.meanings[id].insert(meaning).clone())
    }

    /// The words of the value `id`.
    fn words(&mut self, id: Id) -> Lowered<Rc<[Value]>> {
        match self.meaning(id)? {
            Meaning::Words(words) => Ok(words),
            Meaning::Pointer(pointer) => self.pointer_words(&pointer).map(Rc::from),
        }
    }

    /// Gives the current instruction its result.
    fn define(&mut self, words: Vec<Value>) -> Lowered {
        if self.words_of_type(self.inst.id(word::RESULT_TYPE))? != words.len() {
            return self.unsupported(format_args!("`{}` with this result type", self.inst.op()));
        }
        self.spend_lightly(words.len())?;
        self.meanings[self.inst.id(word::RESULT)] = Some(Meaning::Words(words.into()));
        Ok(())
    }

    fn define_numbers(&mut self, numbers: impl IntoIterator<Item = Number>) -> Lowered {
        self.define(Number::flatten(numbers))
    }
}

/// An opcode, with the capability that brings it if there is one.
fn feature_of(op: Op) -> String {
    match op.entry().and_then(|entry| entry.capabilities().first()) {
        Some(capability) => format!("`{op}`, of the capability `{capability}`"),
        None => format!("`{op}`"),
    }
}

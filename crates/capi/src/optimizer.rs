//! The optimiser and its options.

use crate::boundary::{Out, bytes_of, call, items_of, required, string_at};
use crate::consumer::{Consumer, PlainCallback};
use crate::context::target_of;
use crate::options::ValidatorOptions;
use crate::text::Binary;
use crate::validate::ConstBinary;
use spirvkit::compatibility::{self, Failure, ResultCode, read};
use spirvkit::grammar::BuiltIn;
use spirvkit::opt::passes::{self, LiveInputs};
use spirvkit::opt::{self, Dialect, Level, Step};
use spirvkit::validate::{Limits, Validate};
use spirvkit::{Module, Target, graph};
use std::ffi::{c_char, c_void};

/// `spv_optimizer_options_t`
struct OptimizerOptions {
    runs_validator: bool,
    validator: ValidatorOptions,
    max_id_bound: Option<u32>,
    preserves_bindings: bool,
    preserves_spec_constants: bool,
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerOptionsCreate() -> Box<OptimizerOptions> {
    Box::new(OptimizerOptions {
        runs_validator: true,
        validator: ValidatorOptions::default(),
        max_id_bound: None,
        preserves_bindings: false,
        preserves_spec_constants: false,
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerOptionsDestroy(_: Option<Box<OptimizerOptions>>) {}

macro_rules! setters {
    ($($function:ident($value:ident: $ty:ty) => $field:ident = $new:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $function(this: Option<&mut OptimizerOptions>, $value: $ty) {
            if let Some(this) = this {
                this.$field = $new;
            }
        }
    )*};
}

setters! {
    spvOptimizerOptionsSetRunValidator(on: bool) => runs_validator = on;
    spvOptimizerOptionsSetValidatorOptions(given: Option<&ValidatorOptions>) => validator = given.copied().unwrap_or_default();
    spvOptimizerOptionsSetMaxIdBound(bound: u32) => max_id_bound = Some(bound);
    spvOptimizerOptionsSetPreserveBindings(on: bool) => preserves_bindings = on;
    spvOptimizerOptionsSetPreserveSpecConstants(on: bool) => preserves_spec_constants = on;
}

/// `spv_optimizer_t`
struct Optimizer {
    /// It has none if the environment is unknown, which each run then reports.
    target: Option<Target>,
    /// The steps, and the options that flags have set.
    registered: opt::Optimizer,
    consumer: Consumer,
    listings: Consumer,
    times: Consumer,
    validates_after_all: bool,
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerCreate(env: u32) -> Box<Optimizer> {
    Box::new(Optimizer {
        target: target_of(env),
        registered: opt::Optimizer::new(Target::default()),
        consumer: Consumer::NONE,
        listings: Consumer::NONE,
        times: Consumer::NONE,
        validates_after_all: false,
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerDestroy(_: Option<Box<Optimizer>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerSetMessageConsumer(this: Option<&mut Optimizer>, callback: Option<PlainCallback>) {
    spirvkitOptimizerSetConsumer(this, callback.map_or(Consumer::NONE, Consumer::of));
}

#[unsafe(no_mangle)]
extern "C" fn spirvkitOptimizerSetConsumer(this: Option<&mut Optimizer>, consumer: Consumer) {
    if let Some(this) = this {
        this.consumer = consumer;
    }
}

#[unsafe(no_mangle)]
extern "C" fn spirvkitOptimizerInspect(
    this: Option<&mut Optimizer>,
    listings: Consumer,
    times: Consumer,
    validates: bool,
) {
    if let Some(this) = this {
        this.listings = listings;
        this.times = times;
        this.validates_after_all = validates;
    }
}

/// Returns whether there is an optimiser to add the step to.
fn add(this: Option<&mut Optimizer>, step: impl Into<Step>) -> bool {
    this.map(|this| this.registered.steps.push(step.into())).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterLegalizationPasses(this: Option<&mut Optimizer>) {
    add(this, Level::Legalize);
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterPerformancePasses(this: Option<&mut Optimizer>) {
    add(this, Level::Performance);
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerRegisterSizePasses(this: Option<&mut Optimizer>) {
    add(this, Level::Size);
}

/// # Safety
///
/// Each of `flags` is a string or null.
unsafe fn add_flags(this: Option<&mut Optimizer>, flags: &[*const c_char], preserves_interface: bool) -> bool {
    let Some(Optimizer { registered, consumer, .. }) = this else { return false };
    let first_new = registered.steps.len();
    let code = call(Some(consumer), None, || {
        flags.iter().try_for_each(|&flag| {
            // SAFETY: the caller's promise.
            let flag = String::from_utf8_lossy(unsafe { string_at(flag) });
            let added = registered.add_flag(&flag, Dialect::SpirvOpt);
            added.map_err(|refusal| Failure::new(ResultCode::INVALID_VALUE, refusal.to_string()))
        })
    });
    for step in registered.steps[first_new..].iter_mut().filter(|_| preserves_interface) {
        *step = step.clone().preserving_interface();
    }
    code == ResultCode::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassFromFlag(this: Option<&mut Optimizer>, flag: *const c_char) -> bool {
    // SAFETY: the header asks for a string or null.
    unsafe { add_flags(this, &[flag], false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassesFromFlags(
    this: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: the header asks for that many strings.
    (count == 0 || !flags.is_null()) && unsafe { add_flags(this, items_of(flags, count), false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    this: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: the header asks for that many strings.
    (count == 0 || !flags.is_null()) && unsafe { add_flags(this, items_of(flags, count), true) }
}

/// `spirvkit_spec_default`
#[repr(C)]
struct SpecDefault {
    id: u32,
    bits: ConstBinary,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkitOptimizerAddSpecDefaults(
    this: Option<&mut Optimizer>,
    defaults: *const SpecDefault,
    count: usize,
) -> bool {
    // SAFETY: the bridge asks for that many defaults, each with its words.
    let words = unsafe { items_of(defaults, count).iter().map(|it| (it.id, it.bits.words().to_vec())).collect() };
    add(
        this,
        Step::on_graph("--set-spec-const-default-value", move |graph, _| passes::set_spec_default_words(graph, &words)),
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkitOptimizerAddDeadOutputStores(
    this: Option<&mut Optimizer>,
    locations: ConstBinary,
    built_ins: ConstBinary,
) -> bool {
    // SAFETY: the bridge asks for that many numbers.
    let (locations, built_ins) = unsafe { (locations.words(), built_ins.words()) };
    let mut live = LiveInputs::default();
    live.locations.extend(locations);
    live.built_ins.extend(built_ins.iter().copied().map(BuiltIn));
    add(
        this,
        Step::on_graph("--eliminate-dead-output-stores", move |graph, _| {
            passes::eliminate_dead_output_stores(graph, &live)
        }),
    )
}

#[unsafe(no_mangle)]
extern "C" fn spirvkitOptimizerAddLiveInputAnalysis(
    this: Option<&mut Optimizer>,
    insert: extern "C" fn(*mut c_void, u32) -> bool,
    locations: *mut c_void,
    built_ins: *mut c_void,
) -> bool {
    // A step must be `Sync`, which a pointer is not. It runs on the thread that calls the optimiser.
    let [locations, built_ins] = [locations, built_ins].map(<*mut c_void>::expose_provenance);
    let add_to = move |set: usize, number: u32| set != 0 && insert(std::ptr::with_exposed_provenance_mut(set), number);
    let analysis = Step::on_graph("the analysis of live inputs", move |graph, _| {
        let live = LiveInputs::of(graph)?;
        let is_stored = live.locations.iter().all(|&location| add_to(locations, location))
            && live.built_ins.iter().all(|built_in| add_to(built_ins, built_in.0));
        if is_stored { Ok(()) } else { Err(graph::Error::Unsuitable("the result cannot be stored".into())) }
    });
    add(this, analysis)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRun(
    this: Option<&Optimizer>,
    words: *const u32,
    word_count: usize,
    optimized: Out<'_, Option<Box<Binary>>>,
    options: Option<&OptimizerOptions>,
) -> ResultCode {
    call(this.map(|this| &this.consumer), None, || {
        let optimized = required(optimized, "optimized")?.write(None);
        let this = required(this, "optimizer")?;
        // SAFETY: the header asks for that many words, or null.
        let input = unsafe { bytes_of(words, word_count, ResultCode::INVALID_BINARY) }.and_then(read);
        let result = this.run(input.map_err(as_internal)?, options.unwrap_or(&spvOptimizerOptionsCreate()))?;
        *optimized = Some(Binary::of(result));
        Ok(())
    })
}

/// SPIRV-Tools has one code for every failure of a run.
fn as_internal(mut failure: Failure) -> Failure {
    failure.code = ResultCode::INTERNAL;
    failure
}

impl Optimizer {
    fn configured(&self, options: &OptimizerOptions) -> Result<opt::Optimizer, Failure> {
        let mut validation = options.validator.options;
        validation.target = self.target.ok_or(Failure::new(ResultCode::INTERNAL, "the environment is unknown"))?;
        let by_flag = Some(self.registered.validation.limits.id_bound).filter(|&it| it != Limits::default().id_bound);
        validation.limits.id_bound = by_flag.or(options.max_id_bound).unwrap_or(validation.limits.id_bound);
        let mut optimizer = compatibility::optimizer(validation, options.runs_validator);
        optimizer.steps.clone_from(&self.registered.steps);
        optimizer.preserve = self.registered.preserve;
        optimizer.preserve.bindings |= options.preserves_bindings;
        optimizer.preserve.spec_constants |= options.preserves_spec_constants;
        Ok(optimizer)
    }

    fn run(&self, input: Module<'_>, options: &OptimizerOptions) -> Result<Vec<u32>, Failure> {
        let optimizer = self.configured(options)?;
        let result = if self.listings.is_listening() || self.times.is_listening() {
            let (result, timings) = optimizer.run_timed(&input, |progress| {
                if progress.has_changed && self.listings.is_listening() {
                    self.listings.inform(&progress.listing());
                }
            });
            self.times.inform(&timings.to_string());
            result
        } else {
            optimizer.run(&input)
        };
        let fault_in = |words: &[u32]| Module::from_words(words).and_then(|it| it.validate(optimizer.validation)).err();
        if self.validates_after_all
            && let Some(culprit) = optimizer.find_culprit(&input, fault_in)
        {
            let message = format!("the module is not valid after {culprit}: {}", culprit.fault);
            return Err(Failure::new(ResultCode::INTERNAL, message));
        }
        result.map_err(|error| Failure::of_optimizer(input, &error, options.validator.detail()))
    }
}

//! A prepared entry point. `dispatch`, `draw` and `shading` add the methods that run it.

use crate::batch::{Registers, Shape};
use crate::code::Schedule;
use crate::lower::{LoweredEntry, lower};
use crate::machine::Access;
use crate::needs::{Needs, Resource};
use crate::site::Site;
use crate::{Error, Finding, Options, Slot, TraceFilter, rules};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostic, EntryInst, Module, Quoted};
use spirvkit_validate::Validate;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

/// An entry point that is ready to run, any number of times and from any thread. It does not borrow its module.
///
/// ```
/// # use spirvkit_exec::{Bindings, Execute, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// // y += 2 * x
/// let program = module.prepare(&Options::default())?;
/// let mut y = [10.0f32; 2];
/// for x in [[1.0f32, 2.0], [3.0, 4.0]] {
///     program.dispatch([1, 1, 1], &mut Bindings::new().read((0, 0), &x).write((0, 1), &mut y))?;
/// }
/// assert_eq!(y, [18.0, 22.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Program {
    pub(crate) options: Options,
    pub(crate) code: Schedule,
    pub(crate) needs: Needs,
    pub(crate) sites: Vec<Site>,
    pub(crate) stage: ExecutionModel,
    pub(crate) workgroup_size: [u32; 3],
    /// The nanoseconds that each workgroup of the last dispatch took, or zero.
    pub(crate) last_workgroup_time: AtomicU64,
}

/// A descriptor, or an array of them, that a program uses.
///
/// ```
/// # use spirvkit_exec::{Execute, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let program = spirvkit_core::Module::parse(&bytes)?.prepare(&Options::default())?;
/// let written: Vec<_> = program.resources().filter(|it| it.is_written).map(|it| it.binding).collect();
/// assert_eq!(written, [1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceUse {
    /// Its `DescriptorSet`.
    pub set: u32,
    /// Its `Binding`.
    pub binding: u32,
    /// Whether it is an array.
    pub is_array: bool,
    /// Whether the program may write to it.
    pub is_written: bool,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("options", &self.options).finish_non_exhaustive()
    }
}

impl Program {
    pub(crate) fn new(module: &Module<'_>, options: &Options) -> Result<Self, Error> {
        let size = options.subgroup_size;
        if !size.is_power_of_two() || !(4..=128).contains(&size) {
            return Err(Error::Request(format!("the subgroup size must be a power of two from 4 to 128, not {size}")));
        }
        let mut layouts = spirvkit_validate::Options::default();
        layouts.scalar_block_layout = true;
        layouts.workgroup_scalar_block_layout = true;
        layouts.like_spirv_val = true;
        module.validate(layouts).map_err(Error::Module)?;
        let entry = find_entry(module, options)?;
        let constants = Specialization::new(module, &options.constants).map_err(Error::Constant)?;
        let LoweredEntry { code, needs, sites, workgroup_size } =
            lower(&constants, entry, options).map_err(|refusal| Error::Module((*refusal).into()))?;
        let program = Self {
            options: options.clone(),
            code,
            needs,
            sites,
            stage: entry.model,
            workgroup_size,
            last_workgroup_time: 0.into(),
        };
        if options.trace.is_some() && options.trace_filter != TraceFilter::default() && !program.needs.has_trace {
            return Err(Error::Request("nothing in the shader passes the filters of the trace".to_owned()));
        }
        let (needed, limit) = (program.memory(&program.shape(1)), options.limits.memory);
        if needed > limit {
            let message = format!("one workgroup needs {needed} bytes of memory, and the limit is {limit}");
            let place = Some(module.inst(entry.inst).into());
            return Err(Error::Module(Diagnostic::new(&rules::SIZE_LIMIT, place, message).into()));
        }
        Ok(program)
    }

    /// The options that it was prepared with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The size of its workgroups, after specialisation. Vertices and fragments run in groups of one subgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// The descriptors that it uses.
    pub fn resources(&self) -> impl Iterator<Item = ResourceUse> {
        self.needs.resources.iter().filter_map(|resource| {
            let Slot::Descriptor { set, binding, .. } = resource.slot else { return None };
            Some(ResourceUse { set, binding, is_array: resource.is_array, is_written: resource.may_be_written() })
        })
    }

    /// Whether it may reach a buffer through a device address.
    pub fn uses_addresses(&self) -> bool {
        self.needs.reads_addresses
    }

    /// Whether it may write through a device address.
    pub fn writes_through_addresses(&self) -> bool {
        self.needs.writes_addresses
    }

    /// Whether it has an instruction that may write to what is bound at `slot`.
    pub fn writes(&self, slot: Slot) -> bool {
        let first = if let Slot::Descriptor { set, binding, .. } = slot { (set, binding).into() } else { slot };
        let is_written = |resource: &Resource| resource.slot == first && resource.may_be_written();
        matches!(slot, Slot::Memory(_)) || self.needs.resources.iter().any(is_written)
    }

    /// The finding for these `bytes` of the push constants, which a message calls `name`, if nobody has set them. There
    /// is none if the shader does not read them, or the options allow it.
    pub fn unset_push_constant(&self, bytes: Range<usize>, name: &str) -> Option<Finding> {
        let overlaps = |access: &Access| {
            (access.displacement as usize) < bytes.end
                && bytes.start < access.displacement as usize + access.bytes as usize
        };
        let reads = self.code.loads.iter().filter(|(_, access)| overlaps(access));
        let mut sites = reads.map(|&(site, _)| &self.sites[site.0 as usize]);
        let site = sites.find(|site| site.target.as_ref().is_some_and(|it| it.slot == Some(Slot::PushConstants)))?;
        let message = format!("the shader reads the push constant {}, which nothing has set", Quoted(name.as_bytes()));
        let finding = Finding::from(site.diagnostic(&rules::UNSET_PUSH_CONSTANT, message));
        self.options.judge(Finding { variable: Some(name.to_owned()), slot: Some(Slot::PushConstants), ..finding })
    }

    /// The shape of a batch of `groups` workgroups.
    pub(crate) fn shape(&self, groups: usize) -> Shape {
        let group_size = self.workgroup_size.iter().product::<u32>() as usize;
        let subgroup_size = self.options.subgroup_size as usize;
        let group_stride = group_size.next_multiple_of(if self.needs.uses_subgroups { subgroup_size } else { 1 });
        Shape { groups, group_size, group_stride, subgroup_size }
    }

    /// The bytes that one thread needs for batches of `shape`.
    pub(crate) fn memory(&self, shape: &Shape) -> u64 {
        let registers = 4 * Registers::words(self.code.register_counts(), shape);
        let workgroup = u64::from(self.needs.watch.workgroup_bytes) * shape.groups as u64;
        // The monitor has an origin for each word of a register, and an origin, an owner and three stamps for each granule.
        let monitor = registers + workgroup / u64::from(self.needs.watch.workgroup_granule) * 32;
        registers + workgroup + if self.options.checked { monitor } else { 0 }
    }
}

fn find_entry<'m>(module: &'m Module<'_>, options: &Options) -> Result<&'m EntryInst, Error> {
    let (name, all) = (options.entry.as_deref(), module.entry_points());
    let of_stage: Vec<_> = all.iter().filter(|entry| Some(entry.model) == options.stage).collect();
    let entries = &if of_stage.is_empty() { all.iter().collect() } else { of_stage }[..];
    let names = || {
        let names: Vec<String> = entries.iter().take(20).map(|entry| Quoted(entry.name(module)).to_string()).collect();
        names.join(", ")
    };
    match (name, entries) {
        (_, []) => Err(Error::Module(
            Diagnostic::new(&rules::UNSUPPORTED, None, "the module has no entry point".into()).into(),
        )),
        (None, [only]) => Ok(only),
        (None, _) => Err(Error::Request(format!("the module has several entry points, so name one: {}", names()))),
        (Some(name), _) => {
            entries.iter().copied().find(|entry| entry.name(module) == name.as_bytes()).ok_or_else(|| {
                Error::Request(format!("the module has no entry point {}, only {}", Quoted(name.as_bytes()), names()))
            })
        }
    }
}

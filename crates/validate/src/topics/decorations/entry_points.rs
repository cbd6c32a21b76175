//! The variables that an entry point lists, and the decorations that they need together.

use crate::prelude::*;
use Decoration as D;
use StorageClass as S;
use spirvkit_core::IdMap;

rules! {
    /// An entry point's interface lists variables. Before SPIR-V 1.4 they are its inputs and outputs; from 1.4 they
    /// are global variables of any storage class, each listed once.
    LIST = "entry-point.interface-list", fix "Remove the id from the `OpEntryPoint`.";
    /// An entry point has at most one `TaskPayloadWorkgroupEXT` variable.
    TASK_PAYLOAD = "entry-point.task-payloads", fix "Put the whole payload in one struct.";
    /// In Vulkan, an entry point has each built-in at most once among its inputs, and once among its outputs.
    REPEATED_BUILT_IN = "entry-point.repeated-builtin", fix "Use one variable for the built-in.", vuids [9658, 9659];
    /// In Vulkan, a built-in variable has no `Location` or `Component`.
    LOCATED_BUILT_IN = "entry-point.located-builtin", fix "Remove the decoration.", vuids [4915];
    /// A struct of built-ins is a `Block`, and an entry point has at most one as input and one as output.
    BUILT_IN_BLOCK = "entry-point.builtin-block", fix "Gather the built-ins in one struct, decorated `Block`.",
        vuids [4919];
    /// In Vulkan, nothing is interpolated on the way into the vertex stage or out of the fragment stage, so those
    /// variables have no `Flat`, `NoPerspective`, `Sample` or `Centroid`.
    INTERPOLATION = "entry-point.interpolation", fix "Remove the decoration.", vuids [6201, 6202];
    /// In Vulkan, an integer or 64-bit float input of the fragment stage is `Flat`, since it cannot be interpolated.
    FLAT = "entry-point.flat", fix "Decorate it `Flat`: `flat` in GLSL, `nointerpolation` in HLSL.", vuids [4744];
    /// `Workgroup` variables can be blocks only with `WorkgroupMemoryExplicitLayoutKHR`. Then, without untyped
    /// pointers, all or none of an entry point's are, and several blocks are all `Aliased`, since they share their
    /// memory. An untyped `Workgroup` variable of a shader is always a block.
    WORKGROUP = "entry-point.workgroup-blocks",
        fix "Declare the capability and make every `Workgroup` variable an `Aliased` block, or make none a block.";
    /// The struct of an input has no `Offset` on its members, and that of an output has them only with
    /// `TransformFeedback`. Modules with `MeshShadingNV` are exempt.
    OFFSET = "entry-point.member-offset",
        fix "Declare a second struct without offsets, rather than sharing a buffer's type.", vuids [4716, 12509];
}

/// Checks the entry points of one function at a time. Like `spirv-val`, it counts their variables together.
struct Interfaces<'c> {
    cx: &'c Context<'c>,
    /// Whether the current entry point lists each variable.
    is_listed: IdMap<bool>,
    built_ins: Vec<(StorageClass, BuiltIn, Id)>,
    function: Tally,
}

/// What the entry points of one function list.
#[derive(Default)]
struct Tally {
    stages: Stages,
    task_payload: Option<Id>,
    input_block: Option<Id>,
    output_block: Option<Id>,
    workgroup_blocks: usize,
    workgroup_block: Option<Id>,
    plain_workgroup: Option<Id>,
    unaliased_workgroup: Option<Id>,
}

/// One id in an entry point's list.
#[derive(Clone, Copy)]
struct Listed<'c> {
    entry: &'c EntryInst,
    place: Place,
    id: Id,
    storage: StorageClass,
    data: &'c Type,
}

pub(super) fn check(cx: &Context) {
    let mut checker = Interfaces { cx, is_listed: cx.id_map(), built_ins: Vec::new(), function: Tally::default() };
    let mut entries = std::borrow::Cow::Borrowed(cx.entry_points());
    if !entries.is_sorted_by_key(|entry| entry.function) {
        entries.to_mut().sort_by_key(|entry| entry.function);
    }
    for entries in entries.chunk_by(|one, other| one.function == other.function) {
        let stages = entries.iter().fold(Stages::NONE, |stages, entry| stages.or(Stages::of(entry.model)));
        checker.function = Tally { stages, ..Tally::default() };
        entries.iter().for_each(|entry| checker.entry_point(entry));
        cx.passes(checker.workgroup_blocks(&entries[0]));
    }
}

impl Interfaces<'_> {
    fn entry_point(&mut self, entry: &EntryInst) {
        let (cx, inst) = (self.cx, self.cx.inst(entry.inst));
        for (id, word) in entry.interface(cx).zip(entry.interface_word..).filter(|&(id, _)| !cx.is_poisoned(id)) {
            let variable = cx.def(id);
            let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
            let data = cx.data_type(variable);
            cx.passes(self.variable(variable, Listed { entry, place: inst.at(word), id, storage, data }));
        }
        entry.interface(cx).for_each(|id| self.is_listed[id] = false);
        self.built_ins.clear();
    }

    fn variable(&mut self, variable: Inst, listed: Listed) -> Check {
        let Listed { place, id, storage, data, .. } = listed;
        let (cx, op) = (self.cx, variable.op());
        ensure!(op.is_variable(), LIST, place, "an entry point can list only variables, but {id} is an `{op}`");
        let is_input_or_output = matches!(storage, S::Input | S::Output);
        let is_repeated = std::mem::replace(&mut self.is_listed[id], true);
        if cx.version < Version::V1_4 {
            ensure!(
                is_input_or_output,
                LIST,
                place,
                "before SPIR-V 1.4 an entry point lists only inputs and outputs, but {id} is in `{storage}`"
            );
        } else {
            ensure!(storage != S::Function, LIST, place, "an entry point cannot list {id}, which is a local variable");
            ensure!(!is_repeated, LIST, place, "from SPIR-V 1.4 an entry point cannot list {id} twice");
        }
        if data.op == Op::Nop {
            return Ok(());
        }
        let [has_built_in, has_offset] = match data.op {
            Op::TypeStruct => [D::BuiltIn, D::Offset].map(|kind| cx.on_whole_or_member(data.id, kind).is_some()),
            _ => [cx.decorations(id).has(D::BuiltIn), false],
        };
        if has_built_in {
            self.built_in(listed)?;
        }
        if has_offset && is_input_or_output {
            cx.passes(member_offset(cx, listed));
        }
        match storage {
            S::TaskPayloadWorkgroupEXT => match self.function.task_payload.replace(id) {
                Some(first) => Err(fault!(TASK_PAYLOAD, place, "{id} is a second task payload, after {first}")),
                None => Ok(()),
            },
            S::Workgroup => self.workgroup(listed, op),
            _ if is_input_or_output && cx.is_vulkan() => self.interpolation(listed),
            _ => Ok(()),
        }
    }

    fn built_in(&mut self, listed: Listed) -> Check {
        let Listed { entry, place, id, storage, data } = listed;
        let cx = self.cx;
        let is_struct = data.op == Op::TypeStruct;
        if cx.is_vulkan() {
            if matches!(storage, S::Input | S::Output) {
                let decorations = cx.decorations_with_members(if is_struct { data.id } else { id });
                let mut built_ins = decorations.into_iter().filter(|decorated| decorated.kind == D::BuiltIn);
                built_ins.try_for_each(|decorated| self.claim(listed, decorated))?;
            }
            let mut own = cx.decorations(id).into_iter();
            if let Some(located) = own.find(|decorated| matches!(decorated.kind, D::Location | D::Component)) {
                let message = format_args!("{id} is a built-in, so it cannot have a `{}`", located.kind);
                return Err(super::misapplied(cx, &LOCATED_BUILT_IN, located, message).vuid(4915));
            }
        }
        if !is_struct {
            return Ok(());
        }
        let ty = data.id;
        let is_block = cx.on_whole_or_member(data.id, D::Block).is_some();
        ensure!(is_block, BUILT_IN_BLOCK, cx.def(ty), vuid 4919, "{ty} has built-in members, so it must be a `Block`");
        let first = match storage {
            S::Input => self.function.input_block.replace(id),
            S::Output => self.function.output_block.replace(id),
            _ => None,
        };
        first.map_or(Ok(()), |first| {
            let fault = fault!(BUILT_IN_BLOCK, place, "{id} is a second `{storage}` block of built-ins, after {first}");
            Err(fault.related(cx.def(entry.function), "counting all the entry points of this function"))
        })
    }

    fn claim(&mut self, Listed { place, id, storage, .. }: Listed, decorated: &Decorated) -> Check {
        let built_in = BuiltIn(decorated.value);
        let vuid = if storage == S::Input { 9658 } else { 9659 };
        if let Some(&(.., first)) = self.built_ins.iter().find(|seen| (seen.0, seen.1) == (storage, built_in)) {
            let fault = fault!(
                REPEATED_BUILT_IN, place, vuid vuid,
                "{id} has the `{storage}` built-in `{built_in}`, which the entry point already has in {first}"
            );
            return Err(fault.related(self.cx.inst(decorated.inst), "decorated here"));
        }
        self.built_ins.push((storage, built_in, id));
        Ok(())
    }

    fn interpolation(&self, Listed { entry, place, id, storage, data }: Listed) -> Check {
        let (cx, stages) = (self.cx, self.function.stages);
        let decorations = cx.decorations(id);
        let (edge, vuid) = if storage == S::Input { (Stages::VERTEX, 6202) } else { (Stages::FRAGMENT, 6201) };
        let is_shared = stages != Stages::of(entry.model);
        let interpolates = |it: &&Decorated| matches!(it.kind, D::Flat | D::NoPerspective | D::Sample | D::Centroid);
        if (is_shared || stages == edge)
            && let Some(decorated) = decorations.into_iter().find(interpolates)
        {
            let kind = decorated.kind;
            let fault =
                fault!(INTERPOLATION, place, vuid vuid, "{id} cannot be `{kind}` as an `{storage}` of {stages}");
            return Err(fault.related(cx.inst(decorated.inst), "decorated here"));
        }
        let needs_flat = storage == S::Input
            && stages.intersects(Stages::FRAGMENT)
            && (data.is(INT.or_vector()) || data.is(FLOAT.bits(64)));
        let holds = !needs_flat || decorations.has(D::Flat);
        ensure!(holds, FLAT, place, vuid 4744, "the fragment input {id} is {data}, so it must be `Flat`");
        Ok(())
    }

    fn workgroup(&mut self, Listed { place, id, data, .. }: Listed, op: Op) -> Check {
        let (cx, tally) = (self.cx, &mut self.function);
        if data.op == Op::TypeStruct && super::is_or_nests(cx, data.id, D::Block) {
            tally.workgroup_blocks += 1;
            tally.workgroup_block = Some(id);
            if !cx.decorations(id).has(D::Aliased) {
                tally.unaliased_workgroup = Some(id);
            }
            return Ok(());
        }
        tally.plain_workgroup = Some(id);
        // Vulkan has this rule for every such variable, listed or not.
        let holds = op == Op::Variable || !cx.has(Capability::Shader) || cx.is_vulkan();
        ensure!(holds, WORKGROUP, place, "the untyped `Workgroup` variable {id} must hold a `Block`, not {data}");
        Ok(())
    }

    fn workgroup_blocks(&self, entry: &EntryInst) -> Check {
        let (cx, tally) = (self.cx, &self.function);
        let Some(block) = tally.workgroup_block else { return Ok(()) };
        let (id, problem) = match (tally.plain_workgroup, tally.unaliased_workgroup) {
            _ if !cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => {
                (block, "is a `Block`, which needs the capability `WorkgroupMemoryExplicitLayoutKHR`")
            }
            _ if cx.has(Capability::UntypedPointersKHR) => return Ok(()),
            (Some(plain), _) => (plain, "must be a `Block`, since another of its entry point's is"),
            (_, Some(unaliased)) if tally.workgroup_blocks > 1 => {
                (unaliased, "must be `Aliased`, since its entry point has several blocks")
            }
            _ => return Ok(()),
        };
        let fault = fault!(WORKGROUP, cx.def(id), "the `Workgroup` variable {id} {problem}");
        Err(fault.related(cx.def(entry.function), format_args!("in the entry point {}", Quoted(entry.name(cx)))))
    }
}

#[cold]
fn member_offset(cx: &Context, Listed { id, storage, data, .. }: Listed) -> Check {
    let is_input = storage == S::Input;
    if cx.has(Capability::MeshShadingNV) || (!is_input && cx.has(Capability::TransformFeedback)) {
        return Ok(());
    }
    let (vuid, unless) = if is_input { (12509, "") } else { (4716, " without the capability `TransformFeedback`") };
    let offset = cx.on_whole_or_member(data.id, D::Offset).map_or(Inst::MISSING, |it| cx.inst(it.inst));
    let fault = fault!(
        OFFSET, cx.def(id), vuid vuid,
        "{}, which the `{storage}` variable {id} holds, cannot have an `Offset`{unless}", data.id
    );
    Err(fault.related(offset, "decorated here").related(cx.def(data.id), "the struct is declared here"))
}

//! The capabilities, extensions and versions that the grammar demands for each opcode and enumerant.

use crate::prelude::*;

rules! {
    /// The module declares a capability that enables each instruction and enumerant that it uses.
    CAPABILITY = "capability.missing",
        fix "Add an `OpCapability` for one of those listed, and the extension that provides it.";
    /// Each instruction and enumerant is in the module's version of SPIR-V, or comes from a declared extension.
    UNAVAILABLE = "version.unavailable", fix "Add the `OpExtension`, or raise the version in the header.";
    /// The module uses nothing that its version of SPIR-V has removed, and no reserved instruction.
    REMOVED = "version.removed",
        fix "Use its replacement: for `BufferBlock`, that is `Block` in the `StorageBuffer` class.";
}

/// Each of these lets 16-bit values be stored, and so lets a rounding mode be given.
const STORAGE_16_BIT: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

#[derive(PartialEq)]
enum Lack {
    Capability(&'static [Capability]),
    Version(Option<Version>, &'static [Extension]),
    RemovedAfter(Version),
    Reserved,
}

/// Judges each distinct opcode and enumerant once, and looks for its uses only if one fails.
pub(super) fn all_declared(cx: &Context) {
    let mut doubtful = cx.entries_used().conditional();
    // The grammar asks nothing for this decoration, but Vulkan does.
    const ROUNDING: EntryId = Decoration::table().id_by_value(Decoration::FPRoundingMode.0).unwrap();
    if cx.entries_used().contains(ROUNDING) {
        doubtful.insert(ROUNDING);
    }
    if doubtful.iter().all(|id| lack(cx, id.entry()).is_none()) {
        return;
    }
    // Everything that lacks the same thing has the same fix, so only the first is reported.
    let mut reported = Vec::new();
    let mut judge = |place: Place, entry: &'static Entry| {
        if let Some(lack) = lack(cx, entry).filter(|lack| !reported.contains(lack)) {
            cx.report(describe(cx, place, entry, &lack));
            reported.push(lack);
        }
    };
    for inst in cx.instructions() {
        inst.op().entry().into_iter().for_each(|entry| judge(inst.into(), entry));
        for operand in cx.operands(inst).filter(|operand| operand.spec.kind.category() != Category::Literal) {
            operand.for_each_entry(|id| judge(inst.at(operand.word), id.entry()));
        }
    }
}

#[inline]
fn lack(cx: &Context, entry: &'static Entry) -> Option<Lack> {
    let (table, value) = (entry.table(), entry.value());
    let is_universal = entry.capabilities().is_empty() && entry.is_core_in(cx.version);
    let is_rounding = table == Decoration::table() && Decoration(value) == Decoration::FPRoundingMode;
    if is_universal && !is_rounding {
        return None;
    }
    if table == Op::table() {
        return opcode_lack(cx, entry);
    }
    let needed = if table == Capability::table() {
        &[]
    } else if is_rounding {
        if cx.is_vulkan() { STORAGE_16_BIT } else { &[] }
    } else if is_exempt(cx, entry) {
        return None;
    } else {
        entry.capabilities()
    };
    capability_lack(cx, needed).or_else(|| version_lack(cx, entry))
}

/// Whether an enumerant may be used without the capability that the grammar lists.
fn is_exempt(cx: &Context, entry: &Entry) -> bool {
    let is_amd_scan = entry.table() == GroupOperation::table()
        && entry.value() <= GroupOperation::ExclusiveScan.0
        && cx.has_extension(Extension::SPV_AMD_shader_ballot);
    is_amd_scan || needs::is_free_to_declare(entry)
}

fn opcode_lack(cx: &Context, entry: &'static Entry) -> Option<Lack> {
    let op = Op(entry.value());
    if (Op::ImageSparseSampleProjImplicitLod..=Op::ImageSparseSampleProjDrefExplicitLod).contains(&op) {
        return Some(Lack::Reserved);
    }
    if (Op::GroupIAddNonUniformAMD..=Op::GroupSMaxNonUniformAMD).contains(&op)
        && cx.has_extension(Extension::SPV_AMD_shader_ballot)
    {
        return None;
    }
    // An opcode with a capability needs no version check, since declaring the capability had one. The exception is
    // `OpTerminateInvocation`, which is newer than its capability, `Shader`.
    let is_vouched_for = !entry.capabilities().is_empty() && op != Op::TerminateInvocation;
    capability_lack(cx, entry.capabilities())
        .or_else(|| version_lack(cx, entry).filter(|lack| !is_vouched_for || matches!(lack, Lack::RemovedAfter(_))))
}

fn capability_lack(cx: &Context, needed: &'static [Capability]) -> Option<Lack> {
    let target_has = |entry: &Entry| entry.is_possible_in(cx.options.target.spirv_version());
    let could_be_declared = || needed.iter().filter_map(|capability| capability.entry()).any(target_has);
    (!cx.has_any(needed) && could_be_declared()).then_some(Lack::Capability(needed))
}

fn version_lack(cx: &Context, entry: &Entry) -> Option<Lack> {
    let extensions = entry.extensions();
    match (entry.first_version(), entry.last_version()) {
        (_, Some(last)) if last < cx.version => Some(Lack::RemovedAfter(last)),
        (Some(first), _) if first <= cx.version => None,
        (None, _) if extensions.is_empty() => (entry.table() == Op::table()).then_some(Lack::Reserved),
        (first, _) => (!cx.extensions().contains_any(extensions)).then_some(Lack::Version(first, extensions)),
    }
}

#[cold]
fn describe(cx: &Context, place: Place, entry: &Entry, lack: &Lack) -> Fault {
    let (name, version) = (entry.name(), cx.version);
    match *lack {
        Lack::Capability(needed) => {
            fault!(CAPABILITY, place, "`{name}` needs the capability {}, which is not declared", one_of(needed))
                .help(format_args!("add `OpCapability {}`", needed[0]))
        }
        Lack::Version(first, extensions) => {
            let core = first.map(|first| format!("SPIR-V {first} (the module is {version})"));
            let extension = (!extensions.is_empty()).then(|| format!("the extension {}", one_of(extensions)));
            let ways: Vec<String> = core.into_iter().chain(extension).collect();
            let fault = fault!(UNAVAILABLE, place, "`{name}` needs {}", ways.join(" or "));
            match extensions.first() {
                Some(extension) => fault.help(format_args!("add `OpExtension \"{extension}\"`")),
                None => fault,
            }
        }
        Lack::RemovedAfter(last) => {
            fault!(REMOVED, place, "`{name}` was removed after SPIR-V {last}, and the module is {version}")
        }
        Lack::Reserved => fault!(REMOVED, place, "`{name}` is reserved, and no version or extension provides it"),
    }
}

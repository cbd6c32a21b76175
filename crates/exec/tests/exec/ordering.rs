//! Litmus tests of the memory model. Each that is in order has twins that lack one ingredient, and race.

use crate::{Shader, only};
use spirvkit_exec::{Bindings, Findings, Options};
use std::sync::Mutex;

const VULKAN: &str = r#"OpCapability VulkanMemoryModel; OpCapability VulkanMemoryModelDeviceScope
    OpExtension "SPV_KHR_vulkan_memory_model""#;
const COHERENT: &str = "OpMemberDecorate %Data 0 Coherent";

const DEVICE: u32 = 1;
const WORKGROUP: u32 = 2;
const SUBGROUP: u32 = 3;
const ACQUIRE: u32 = 2;
const RELEASE: u32 = 4;
const BOTH: u32 = 8;
const BUFFERS: u32 = 64;
const SHARED: u32 = 256;
const IMAGES: u32 = 2048;
const AVAILABLE: u32 = 8192;
const VISIBLE: u32 = 16384;

/// Three words of the buffer, and two of workgroup memory.
const PLACES: &str = "%payload = OpAccessChain %in_buffer %data %u0 %u0; %flag = OpAccessChain %in_buffer %data %u0 %u1
    %other = OpAccessChain %in_buffer %data %u0 %u2; %cell = OpAccessChain %in_tile %tile %u0
    %signal = OpAccessChain %in_tile %tile %u1";

fn fence(scope: u32, semantics: u32) -> String {
    format!("OpMemoryBarrier %u{scope} %u{semantics};")
}

fn barrier(meeting: u32, semantics: u32) -> String {
    format!("OpControlBarrier %u{meeting} %u{meeting} %u{semantics};")
}

fn by(invocation: u32, body: &str) -> String {
    only(&format!("OpIEqual %bool %i %u{invocation}"), body)
}

/// A dispatch, in the `GLSL450` model with a coherent buffer unless it says otherwise.
#[derive(Clone, Copy)]
struct Litmus {
    size: u32,
    groups: u32,
    capabilities: &'static str,
    annotations: &'static str,
}

const ONE_GROUP: Litmus = Litmus { size: 64, groups: 1, capabilities: "", annotations: COHERENT };
const TWO_GROUPS: Litmus = Litmus { groups: 2, ..ONE_GROUP };

impl Litmus {
    fn vulkan(self) -> Self {
        Self { capabilities: VULKAN, annotations: "", ..self }
    }

    /// The messages of the races that `body` has, which are the same on one thread and on three.
    fn races(self, body: &str) -> Vec<String> {
        let body = format!("{PLACES}; {body}");
        let shader =
            Shader { capabilities: self.capabilities, annotations: self.annotations, ..Shader::new(self.size, &body) };
        let [alone, together] = [1, 3].map(|threads| {
            let (mut options, findings) = (Options::default(), Mutex::new(Findings::default()));
            options.threads = threads.try_into().ok();
            let (program, mut data) = (shader.prepare(&options).unwrap(), [0u32; 4]);
            _ = program.dispatch_with([self.groups, 1, 1], &mut Bindings::new().write((0, 0), &mut data), &findings);
            findings.into_inner().unwrap().to_diagnostics()
        });
        assert_eq!(alone, together);
        assert!(alone.iter().all(|found| found.rule.name == "run.data-race"), "{alone}");
        alone.iter().map(|found| found.message.clone()).collect()
    }

    #[track_caller]
    fn assert_ordered(self, body: &str) {
        assert_eq!(self.races(body), [""; 0], "{body}");
    }

    #[track_caller]
    fn assert_races(self, body: &str, words: &str) {
        let races = self.races(body);
        assert!(races.iter().any(|race| race.contains(words)), "no `{words}` in {races:?} for {body}");
    }
}

/// Invocation 1 writes the payload, all run `between`, and `reader` reads it.
fn handover(between: &str, reader: u32, [store, load]: [&str; 2]) -> String {
    let (write, read) = (format!("OpStore %payload %u7 {store}"), format!("%got = OpLoad %uint %payload {load}"));
    format!("{} {between} {}", by(1, &write), by(reader, &read))
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_names() {
    let plain = |between: &str| handover(between, 40, ["", ""]);
    let glsl_barrier = barrier(WORKGROUP, BOTH | SHARED);
    ONE_GROUP.assert_ordered(&plain(&barrier(WORKGROUP, BOTH | BUFFERS)));
    ONE_GROUP.assert_ordered(&plain(&(fence(DEVICE, BOTH | BUFFERS) + &glsl_barrier)));
    Litmus { annotations: "", ..ONE_GROUP }.assert_ordered(&plain(&barrier(WORKGROUP, BOTH | BUFFERS)));
    for between in [
        glsl_barrier.clone(),
        barrier(WORKGROUP, BOTH | IMAGES),
        fence(DEVICE, BOTH | BUFFERS),
        glsl_barrier.clone() + &fence(DEVICE, BOTH | BUFFERS),
        fence(SUBGROUP, BOTH | BUFFERS) + &glsl_barrier,
    ] {
        ONE_GROUP.assert_races(&plain(&between), "`UniformMemory`");
    }
    let shared = |semantics| plain(&barrier(WORKGROUP, semantics)).replace("%payload", "%cell");
    ONE_GROUP.assert_ordered(&shared(BOTH | SHARED));
    ONE_GROUP.assert_races(&shared(BOTH | BUFFERS), "no barrier");
}

#[test]
fn a_fence_works_with_a_later_barrier_only_for_the_invocation_that_runs_it() {
    let body = |fencer| {
        let fence = only(&format!("OpIEqual %bool %u{fencer} %i"), &fence(DEVICE, BOTH | BUFFERS));
        handover(&(fence + &barrier(WORKGROUP, BOTH | SHARED)), 40, ["", ""])
    };
    ONE_GROUP.assert_ordered(&body(1));
    ONE_GROUP.assert_races(&body(2), "no barrier");
}

#[test]
fn a_barrier_orders_only_the_invocations_that_meet() {
    let body = |meeting, reader| handover(&barrier(meeting, BOTH | BUFFERS), reader, ["", ""]);
    ONE_GROUP.assert_ordered(&body(SUBGROUP, 31));
    ONE_GROUP.assert_races(&body(SUBGROUP, 32), "no barrier");
    TWO_GROUPS.assert_races(&body(WORKGROUP, 64), "no release and acquire");
}

/// Invocation 1 writes the payload and raises a flag, and the `reader` reads both.
#[derive(Clone)]
struct Message {
    reader: u32,
    release: String,
    raise: String,
    poll: String,
    acquire: String,
    operands: [&'static str; 2],
}

impl Message {
    fn with_fences(reader: u32) -> Self {
        Self {
            reader,
            release: fence(DEVICE, RELEASE | BUFFERS),
            raise: format!("%flag %u{DEVICE} %u0"),
            poll: format!("%flag %u{DEVICE} %u0"),
            acquire: fence(DEVICE, ACQUIRE | BUFFERS),
            operands: ["", ""],
        }
    }

    fn body(&self) -> String {
        let Self { reader, release, raise, poll, acquire, operands: [store, load] } = self;
        by(1, &format!("OpStore %payload %u7 {store}; {release} OpAtomicStore {raise} %u1"))
            + &by(
                *reader,
                &format!(
                    "%up = OpAtomicLoad %uint {poll}; %used = OpCopyObject %uint %up; {acquire} %got = OpLoad %uint %payload {load}"
                ),
            )
    }
}

#[test]
fn a_message_needs_a_release_and_an_acquire_through_one_location() {
    for size in [2, 512, 1024] {
        let (litmus, good) = (Litmus { size, ..TWO_GROUPS }, Message::with_fences(size + 1));
        litmus.assert_ordered(&good.body());
        let (raise, poll) =
            (format!("%flag %u1 %u{}", RELEASE | BUFFERS), format!("%flag %u1 %u{}", ACQUIRE | BUFFERS));
        litmus.assert_ordered(&Message { release: String::new(), raise: raise.clone(), ..good.clone() }.body());
        litmus.assert_ordered(&Message { acquire: String::new(), poll, ..good.clone() }.body());
        for bad in [
            Message { release: String::new(), ..good.clone() },
            Message { acquire: String::new(), ..good.clone() },
            Message { poll: "%other %u1 %u0".into(), ..good.clone() },
            Message { release: fence(WORKGROUP, RELEASE | BUFFERS), ..good.clone() },
            Message { acquire: fence(WORKGROUP, ACQUIRE | BUFFERS), ..good.clone() },
            Message { release: fence(DEVICE, RELEASE | SHARED), ..good.clone() },
            Message { acquire: fence(DEVICE, ACQUIRE | IMAGES), ..good.clone() },
            Message { release: fence(DEVICE, ACQUIRE | BUFFERS), ..good.clone() },
            Message { release: "OpAtomicStore %flag %u1 %u68 %u1;".into(), ..good.clone() },
        ] {
            litmus.assert_races(&bad.body(), "no release and acquire");
        }
        Litmus { annotations: "", ..litmus }.assert_races(&good.body(), "not coherent across the device");
    }
}

#[test]
fn a_plain_store_to_the_flag_ends_its_release() {
    let good = Message::with_fences(65);
    let overwritten = Message { raise: format!("{} %u1; OpStore %flag", good.raise), ..good };
    TWO_GROUPS.assert_races(&overwritten.body(), "reads element 0");
}

#[test]
fn a_compare_exchange_that_fails_only_reads() {
    for place in ["%flag", "%signal"] {
        let exchange = |expected: u32| {
            let swap = format!("%old = OpAtomicCompareExchange %uint {place} %u{DEVICE} %u0 %u0 %u6 %u{expected}");
            let start = by(0, &format!("OpStore {place} %u0")) + &barrier(WORKGROUP, BOTH | BUFFERS | SHARED);
            start + &by(1, &swap) + &by(40, &format!("%got = OpLoad %uint {place}"))
        };
        ONE_GROUP.assert_ordered(&exchange(5));
        ONE_GROUP.assert_races(&exchange(0), "writes");
    }
    // The first of many lanes succeeds, and a failure releases nothing.
    let all = format!("%old = OpAtomicCompareExchange %uint %flag %u{DEVICE} %u0 %u0 %u6 %u0;");
    ONE_GROUP.assert_races(&(all + &by(40, "%got = OpLoad %uint %flag")), "invocation (0, 0, 0)");
    let raised_if = |expected: u32| {
        let swap = format!("%old = OpAtomicCompareExchange %uint %flag %u{DEVICE} %u0 %u0 %u1 %u{expected}");
        Message::with_fences(65).body().replace(&format!("OpAtomicStore %flag %u{DEVICE} %u0 %u1"), &swap)
    };
    TWO_GROUPS.assert_ordered(&raised_if(0));
    TWO_GROUPS.assert_races(&raised_if(5), "no release and acquire");
}

#[test]
fn a_narrow_scope_serves_only_within_its_instance() {
    let narrow = |reader| Message {
        release: fence(WORKGROUP, RELEASE | BUFFERS),
        raise: format!("%flag %u{WORKGROUP} %u0"),
        poll: format!("%flag %u{WORKGROUP} %u0"),
        acquire: fence(WORKGROUP, ACQUIRE | BUFFERS),
        ..Message::with_fences(reader)
    };
    TWO_GROUPS.assert_ordered(&narrow(63).body());
    TWO_GROUPS.assert_races(&narrow(64).body(), "an atomic of workgroup scope");
    TWO_GROUPS.assert_races(&narrow(64).body(), "no release and acquire");
    let add = |scope| format!("%old = OpAtomicIAdd %uint %flag %u{scope} %u0 %u1");
    ONE_GROUP.assert_ordered(&add(WORKGROUP));
    ONE_GROUP.assert_races(&add(SUBGROUP), "subgroup scope");
    Litmus { groups: 300, ..ONE_GROUP }.assert_ordered(&add(DEVICE));
    Litmus { groups: 300, ..ONE_GROUP }.assert_races(&add(WORKGROUP), "workgroup scope");
}

#[test]
fn the_vulkan_model_needs_writes_made_available_and_visible() {
    let own = ["NonPrivatePointer|MakePointerAvailable %u1", "NonPrivatePointer|MakePointerVisible %u1"];
    let bare = ["NonPrivatePointer"; 2];
    let (litmus, message) = (TWO_GROUPS.vulkan(), Message::with_fences(64));
    let release = fence(DEVICE, RELEASE | BUFFERS | AVAILABLE);
    let acquire = fence(DEVICE, ACQUIRE | BUFFERS | VISIBLE);
    let by_fences = Message { release, acquire, operands: bare, ..message.clone() };
    litmus.assert_ordered(&Message { operands: own, ..message.clone() }.body());
    litmus.assert_ordered(&by_fences.body());
    litmus.assert_ordered(
        &Message { acquire: message.acquire.clone(), operands: [bare[0], own[1]], ..by_fences.clone() }.body(),
    );
    litmus.assert_races(&Message { operands: ["", own[1]], ..by_fences.clone() }.body(), "`NonPrivate`");
    litmus.assert_races(&Message { acquire: message.acquire.clone(), ..by_fences.clone() }.body(), "not coherent");
    litmus.assert_races(&Message { release: message.release.clone(), ..by_fences }.body(), "not coherent");
    let too_narrow = ["NonPrivatePointer|MakePointerAvailable %u2", own[1]];
    litmus.assert_races(&Message { operands: too_narrow, ..message }.body(), "not coherent");

    let across = |semantics, operands| handover(&barrier(WORKGROUP, semantics), 40, operands);
    litmus.assert_ordered(&across(BOTH | BUFFERS, own));
    litmus.assert_ordered(&across(BOTH | BUFFERS | AVAILABLE | VISIBLE, bare));
    litmus.assert_races(&across(BOTH | BUFFERS | AVAILABLE, bare), "not coherent across the workgroup");
    litmus.assert_races(&across(RELEASE | BUFFERS, own), "no barrier");
    let split =
        barrier(WORKGROUP, RELEASE | BUFFERS) + "%idle = OpIAdd %uint %i %i;" + &fence(WORKGROUP, ACQUIRE | BUFFERS);
    litmus.assert_ordered(&handover(&split, 40, own));
}

#[test]
fn order_passes_on_through_barriers_on_both_sides() {
    // Invocation 1 writes, 0 raises the flag, 64 sees it, and 65 reads.
    let body = |first: &str, second: &str| {
        let all = fence(DEVICE, BOTH | BUFFERS);
        let raise = by(0, &format!("{all} OpAtomicStore %flag %u1 %u0 %u1"));
        let poll = by(64, &format!("%up = OpAtomicLoad %uint %flag %u1 %u0; %used = OpCopyObject %uint %up; {all}"));
        handover(&format!("{first} {raise} {poll} {second}"), 65, ["", ""])
    };
    let (ordering, idle) = (barrier(WORKGROUP, BOTH | BUFFERS), barrier(WORKGROUP, BOTH | SHARED));
    TWO_GROUPS.assert_ordered(&body(&ordering, &ordering));
    TWO_GROUPS.assert_races(&body(&idle, &ordering), "no release and acquire");
    TWO_GROUPS.assert_races(&body(&ordering, ""), "no release and acquire");
}

#[test]
fn whoever_takes_the_last_ticket_may_read_everything_and_reset_the_counter() {
    let body = |fence: &str, ticket| {
        let last =
            only(&format!("OpIEqual %bool %ticket %u{ticket}"), "%got = OpLoad %uint %payload; OpStore %flag %u0");
        by(1, "OpStore %payload %u7")
            + &format!("{fence} %ticket = OpAtomicIIncrement %uint %flag %u1 %u0; {fence} {last}")
    };
    let (litmus, all) = (Litmus { size: 8, groups: 300, ..ONE_GROUP }, fence(DEVICE, BOTH | BUFFERS));
    litmus.assert_ordered(&body(&all, 2399));
    litmus.assert_races(&body(&all, 2398), "writes element 1");
    litmus.assert_races(&body("", 2399), "reads element 0");
}

#[test]
fn a_long_chain_of_workgroups_may_each_wait_for_the_one_before() {
    let body = "OpBranch %head; %head = OpLabel; %now = OpAtomicLoad %uint %flag %u1 %u66
        %waits = OpULessThan %bool %now %i; OpLoopMerge %end %head None; OpBranchConditional %waits %head %end
        %end = OpLabel; %old = OpLoad %uint %payload; %new = OpIAdd %uint %old %i; OpStore %payload %new
        %after = OpIAdd %uint %i %u1; OpAtomicStore %flag %u1 %u68 %after";
    let body = format!("{PLACES}; {body}");
    let shader = Shader { annotations: COHERENT, ..Shader::new(1, &body) };
    assert_eq!(shader.run(5000, vec![0; 3]), [4999 * 2500, 5000, 0]);
}

#[test]
fn a_plain_write_races_with_later_atomics_even_after_the_writers_own() {
    for place in ["%flag", "%signal"] {
        let body = |between: &str| {
            by(0, &format!("OpStore {place} %u0")) + between + &format!("%old = OpAtomicIAdd %uint {place} %u1 %u0 %u1")
        };
        ONE_GROUP.assert_races(&body(""), "which invocation (0, 0, 0) writes");
        ONE_GROUP.assert_ordered(&body(&barrier(WORKGROUP, BOTH | BUFFERS | SHARED)));
    }
}

#[test]
fn a_write_races_with_a_reader_that_later_ones_have_followed() {
    // All read, and the last invocation writes after a barrier that only its own subgroup or workgroup shares.
    for (litmus, meeting) in
        [(ONE_GROUP, SUBGROUP), (TWO_GROUPS, WORKGROUP), (Litmus { groups: 40, ..ONE_GROUP }, WORKGROUP)]
    {
        let write = by(litmus.groups * 64 - 1, "OpStore %payload %i");
        let body = format!("%got = OpLoad %uint %payload; {} {write}", barrier(meeting, BOTH | BUFFERS));
        litmus.assert_races(&body, "reads with no");
    }
}

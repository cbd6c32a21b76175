//! The order that passes from a release to an acquire, through an atomic or a control barrier.
//!
//! This is the vector-clock algorithm of ThreadSanitizer, with the scopes and storage classes of the Vulkan memory
//! model. Each invocation, or *agent*, has [`Knowledge`] of the accesses that happen before its own. A release fence
//! takes a snapshot of that, and a later atomic write leaves the snapshot at its location, for each scope that both
//! take in. An atomic read sees what is there, and an acquire makes what has been seen known.
//!
//! Only a program with such fences or atomics pays for this. The [`Timeline`] alone covers plain barriers.

use super::clock::Clock;
use super::stamp::Stamp;
use super::timeline::{MEETINGS, Met, Needs, Timeline};
use crate::batch::Mask;
use crate::memory_model::{Barrier, Class, Manner, Reach, Semantics};
use hashbrown::HashMap;

/// The scopes that order can pass within.
const REACHES: [Reach; 3] = [Reach::Subgroup, Reach::Workgroup, Reach::Device];

/// A cell, with the number of its piece of memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub piece: u32,
    pub cell: u32,
}

impl Location {
    /// The key in a clock for all the atomic accesses to it. They count as released along with what they carry. So when
    /// invocations count themselves off on an atomic counter, the last may reset it with a plain write.
    fn key(self) -> u64 {
        (u64::from(self.piece) << 32 | u64::from(self.cell)) << 2 | Reach::Device as u64
    }
}

/// The key in a clock for all the accesses by an instance of a scope, in the batch that began at a tick. That of the
/// device is in no clock.
fn instance_key(timeline: &Timeline, batch_start: u32, reach: Reach, lane: usize) -> u64 {
    let batch = if reach == Reach::Device { 0 } else { Stamp::time_of(batch_start) };
    (batch + timeline.instance(reach, lane) as u64) << 2 | reach as u64
}

/// For each [`Class`], the accesses that happen before some point, and those of them that have been made available.
#[derive(Clone, Default)]
struct Knowledge([[Clock; 2]; 3]);

impl Knowledge {
    fn is_empty(&self) -> bool {
        self.0.iter().all(|[ordered, _]| ordered.is_empty())
    }

    fn join(&mut self, other: &Self, classes: impl IntoIterator<Item = Class>) {
        for class in classes.into_iter().map(|class| class as usize) {
            self.0[class].iter_mut().zip(&other.0[class]).for_each(|(own, other)| own.join(other));
        }
    }
}

/// What an agent knew at a release.
struct Release {
    semantics: Semantics,
    tick: u32,
    known: Knowledge,
    /// The latest barriers of its subgroup and of its workgroup.
    met: [Met; 2],
}

impl Release {
    /// Adds what it passes on about `class` to `message`. Without a `lane`, that leaves out the accesses of the agent
    /// itself and of those that it has met.
    fn publish(&self, message: &mut Knowledge, class: Class, timeline: &Timeline, lane: Option<usize>) {
        let makes_available = self.semantics.makes_available;
        for (is_available, clock) in [false, true].into_iter().zip(&mut message.0[class as usize]) {
            let source = usize::from(is_available && !makes_available);
            clock.join(&self.known.0[class as usize][source]);
            let Some(lane) = lane else { continue };
            let own = (Reach::Invocation, if source == 0 { self.tick } else { 0 });
            let met = MEETINGS.into_iter().zip(self.met.map(|met| met[class as usize][source][0]));
            for (reach, tick) in met.chain([own]).filter(|&(_, tick)| tick > timeline.batch_start) {
                clock.raise(instance_key(timeline, timeline.batch_start, reach, lane), Stamp::time_of(tick));
            }
        }
    }
}

/// What an agent will know after an acquire whose scope is at least `reach`.
struct Seen {
    reach: Reach,
    /// The memory of the atomic that it has come through, or none for a control barrier.
    carrier: Option<Class>,
    knowledge: Knowledge,
}

#[derive(Default)]
struct Agent {
    known: Knowledge,
    /// What it knew at its latest acquire with `MakeVisible`, and for each [`Class`] the tick of that.
    visible: Knowledge,
    visible_at: [u32; 3],
    seen: Vec<Seen>,
    /// Its latest release fence with each of the semantics that it has used.
    fences: Vec<Release>,
}

impl Agent {
    fn release(&self, semantics: Semantics, timeline: &Timeline, lane: usize) -> Release {
        let met = MEETINGS.map(|reach| *timeline.met(reach, lane));
        Release { semantics, tick: timeline.tick, known: self.known.clone(), met }
    }

    fn see(&mut self, reach: Reach, carrier: Option<Class>, knowledge: &Knowledge) {
        match self.seen.iter_mut().find(|seen| seen.reach == reach && seen.carrier == carrier) {
            Some(seen) => seen.knowledge.join(knowledge, Class::ALL),
            None => self.seen.push(Seen { reach, carrier, knowledge: knowledge.clone() }),
        }
    }

    fn acquire_by_fence(&mut self, semantics: Semantics, tick: u32) {
        let is_carried = |seen: &&Seen| seen.carrier.is_none_or(|class| semantics.carriers[class as usize]);
        for seen in self.seen.iter().filter(|seen| seen.reach <= semantics.reach).filter(is_carried) {
            self.known.join(&seen.knowledge, semantics.classes());
        }
        self.make_visible(semantics, tick);
    }

    fn make_visible(&mut self, semantics: Semantics, tick: u32) {
        if semantics.makes_visible {
            self.visible.join(&self.known, semantics.classes());
            semantics.classes().for_each(|class| self.visible_at[class as usize] = tick);
        }
    }
}

/// What the release sequence at a location carries to one instance of a scope.
#[derive(Default)]
struct Message {
    instance: u64,
    knowledge: Knowledge,
}

/// The releases that an atomic read of one location would see.
#[derive(Default)]
struct Sequence {
    /// One for each of the [`REACHES`].
    messages: [Message; 3],
    /// The tick of the latest release.
    tick: u32,
}

pub(super) struct Agents {
    /// By lane.
    agents: Vec<Agent>,
    /// The locations that a release has been left at.
    locations: HashMap<Location, Sequence>,
    /// How often a release has been left at a location, which bounds the memory of all this.
    pub published: usize,
}

impl Agents {
    pub(super) fn new(lanes: usize) -> Self {
        Self { agents: (0..lanes).map(|_| Agent::default()).collect(), locations: HashMap::new(), published: 0 }
    }

    pub(super) fn begin_batch(&mut self) {
        for agent in &mut self.agents {
            agent.known = Knowledge::default();
            agent.visible = Knowledge::default();
            agent.seen.clear();
            agent.fences.clear();
        }
    }

    /// Whether the agent in `lane` knows of the access `old`, which is to `location`, in the way that it `needs`.
    pub(super) fn knows(
        &self,
        timeline: &Timeline,
        lane: usize,
        (old, manner): (Stamp, Manner),
        location: Location,
        needs: Needs,
    ) -> bool {
        let (agent, class) = (&self.agents[lane], manner.class as usize);
        let ordered = Needs { visibility: false, ..needs };
        let met = timeline.met_at(timeline.distance(old, lane), lane, manner.class, ordered);
        if old.tick() < met && met <= agent.visible_at[class] {
            return true;
        }
        let clock = &if needs.visibility { &agent.visible } else { &agent.known }.0[class][needs.availability as usize];
        if clock.is_empty() {
            return false;
        }
        let batch_start = timeline.batch_of(old).0;
        let makers = [Reach::Invocation, Reach::Subgroup, Reach::Workgroup];
        let keys = makers.map(|reach| instance_key(timeline, batch_start, reach, old.lane()));
        keys.into_iter().chain(manner.atomic.map(|_| location.key())).any(|key| old.time() < clock.time(key))
    }

    /// Follows the `lanes` through a barrier, before the timeline has noted their meeting.
    pub(super) fn barrier(&mut self, timeline: &Timeline, lanes: &Mask, barrier: &Barrier) {
        let semantics = barrier.semantics;
        for lane in lanes.lanes() {
            let agent = &mut self.agents[lane];
            // What a fence acquires, it also releases.
            if semantics.acquires {
                agent.acquire_by_fence(semantics, timeline.tick);
            }
            if semantics.releases {
                agent.fences.retain(|fence| fence.semantics != semantics);
                agent.fences.push(agent.release(semantics, timeline, lane));
            }
        }
        let lanes: Vec<usize> = lanes.lanes().collect();
        for reach in MEETINGS.into_iter().filter(|&reach| reach <= barrier.meeting) {
            for instance in lanes.chunk_by(|&a, &b| timeline.instance(reach, a) == timeline.instance(reach, b)) {
                self.exchange(timeline, instance, reach, barrier);
            }
        }
        if semantics.acquires && barrier.meeting > Reach::Invocation {
            lanes.iter().for_each(|&lane| self.agents[lane].acquire_by_fence(semantics, timeline.tick));
        }
    }

    /// Lets each of `lanes`, which meet in one instance of the scope `reach`, see what the others have released.
    fn exchange(&mut self, timeline: &Timeline, lanes: &[usize], reach: Reach, barrier: &Barrier) {
        let mut message = Knowledge::default();
        for &lane in lanes {
            // A fence with a wider scope is left to the wider meeting.
            let is_for_here =
                |fence: &&Release| fence.semantics.reach.min(barrier.meeting).min(Reach::Workgroup) == reach;
            for fence in self.agents[lane].fences.iter().filter(is_for_here) {
                let needs = Needs { availability: fence.semantics.makes_available, visibility: false };
                for class in fence.semantics.classes() {
                    let joint = barrier.joint[class as usize];
                    let is_in_timeline = joint.reach >= reach && joint.makes_available >= needs.availability
                        || fence.tick <= timeline.met_at(reach, lane, class, needs);
                    fence.publish(&mut message, class, timeline, Some(lane).filter(|_| !is_in_timeline));
                }
            }
        }
        for &lane in lanes.iter().filter(|_| !message.is_empty()) {
            match barrier.acquires_all {
                true => self.agents[lane].known.join(&message, Class::ALL),
                false => self.agents[lane].see(reach, None, &message),
            }
        }
    }

    /// Drops the releases at `location` if its `last_write`, a plain one, has come after them.
    pub(super) fn end_overwritten_sequence(&mut self, location: Location, last_write: impl FnOnce() -> Stamp) {
        let is_overwritten = |sequence: &Sequence| {
            let write = last_write();
            write.is_some() && write.tick() >= sequence.tick
        };
        if self.locations.get(&location).is_some_and(is_overwritten) {
            self.locations.remove(&location);
        }
    }

    /// Follows one lane's atomic access.
    pub(super) fn atomic(
        &mut self,
        timeline: &Timeline,
        lane: usize,
        location: Location,
        manner: Manner,
        semantics: Semantics,
    ) {
        let agent = &mut self.agents[lane];
        let instance = |reach| instance_key(timeline, timeline.batch_start, reach, lane);
        if !manner.reads {
            // A store ends the release sequences before it, which a read-modify-write continues.
            self.locations.remove(&location);
        } else if let Some(Sequence { messages, .. }) = self.locations.get(&location) {
            for (reach, message) in REACHES.into_iter().zip(messages) {
                if reach <= semantics.reach && message.instance == instance(reach) {
                    agent.see(reach, Some(manner.class), &message.knowledge);
                    agent.known.join(&message.knowledge, semantics.classes().filter(|_| semantics.acquires));
                }
            }
        }
        agent.make_visible(semantics, timeline.tick);
        if !manner.writes {
            return;
        }
        let own = semantics.releases.then(|| agent.release(semantics, timeline, lane));
        let fences = agent.fences.iter().filter(|fence| fence.semantics.carriers[manner.class as usize]);
        for release in fences.chain(&own) {
            let mut knowledge = Knowledge::default();
            release.semantics.classes().for_each(|class| release.publish(&mut knowledge, class, timeline, Some(lane)));
            if release.semantics.orders[manner.class as usize] {
                let time = Stamp::time_of(timeline.tick) + lane as u64 + 1;
                knowledge.0[manner.class as usize].iter_mut().for_each(|clock| clock.raise(location.key(), time));
            }
            self.published += 1;
            let sequence = self.locations.entry(location).or_default();
            sequence.tick = timeline.tick;
            let messages = REACHES.into_iter().zip(&mut sequence.messages);
            for (reach, message) in messages.filter(|&(reach, _)| reach <= semantics.reach.min(release.semantics.reach))
            {
                if message.instance != instance(reach) {
                    *message = Message { instance: instance(reach), knowledge: Knowledge::default() };
                }
                message.knowledge.join(&knowledge, Class::ALL);
            }
        }
    }
}

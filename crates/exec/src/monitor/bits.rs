//! Words of which only some bits are undefined, as when a variable is filled field by field.
//!
//! Such a word has a *partial* origin, which stands for an ordinary origin and a mask of the undefined bits. To find
//! the mask of a bitwise result, the function is evaluated again with the undefined bits of its operands inverted: the
//! bits of the result that change are undefined.

use super::Monitor;
use super::origins::MAX_NOTES;
use crate::machine::{Machine, Step};
use hashbrown::HashMap;

/// An origin with this as its highest bit is an index into the list of [`Parts`].
const PARTIAL: u32 = 1 << 30;

/// The partial origins of a batch. Each is a whole origin and the bits that it leaves undefined.
#[derive(Default)]
pub(super) struct Parts {
    all: Vec<(u32, u32)>,
    known: HashMap<(u32, u32), u32>,
}

impl Parts {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.known.clear();
    }

    /// The whole origin of `origin`, and its undefined bits.
    #[inline]
    pub(super) fn split(&self, origin: u32) -> (u32, u32) {
        let part = self.all.get((origin ^ PARTIAL) as usize).copied();
        part.unwrap_or((origin, if origin == 0 { 0 } else { u32::MAX }))
    }

    /// The inverse of [`split`](Self::split), as long as there is room.
    fn join(&mut self, whole: u32, bits: u32) -> u32 {
        match bits {
            0 => 0,
            _ if bits == u32::MAX || self.all.len() == MAX_NOTES => whole,
            _ => *self.known.entry((whole, bits)).or_insert_with(|| {
                self.all.push((whole, bits));
                PARTIAL | (self.all.len() as u32 - 1)
            }),
        }
    }
}

impl Monitor<'_> {
    /// As [`propagate`](Self::propagate), for a `function` of words of `width` bits that only moves, picks or combines
    /// single bits of its first `sources` inputs. Its other inputs say which.
    pub(crate) fn propagate_bits(
        &mut self,
        machine: &Machine<'_>,
        step: &Step,
        (sources, width): (usize, u32),
        function: &dyn Fn(&[u64; 4]) -> u64,
    ) {
        self.spend_on_lanes(machine);
        let output = self.origins.output(step.outputs[0], false);
        for lane in machine.active.lanes() {
            let (mut words, mut unknown, mut origin) = ([0; 4], [0; 4], 0);
            for (index, &input) in step.inputs.iter().enumerate() {
                let (whole, bits) = self.parts.split(self.origins.row(input).get(lane));
                words[index] = u64::from(machine.registers.row(input).get(lane));
                (unknown[index], origin) = (u64::from(bits & u32::MAX >> (32 - width)), origin.max(whole));
            }
            if origin != 0 && unknown[sources..].iter().all(|&bits| bits == 0) {
                // A bit is undefined if it changes when the undefined bits of one source or of both do.
                let inverted = |[a, b]: [u64; 2]| function(&[words[0] ^ a, words[1] ^ b, words[2], words[3]]);
                let changes = [[unknown[0], 0], [0, unknown[1]], [unknown[0], unknown[1]]].map(inverted);
                let result = function(&words);
                origin = self.parts.join(origin, changes.iter().fold(0, |all, changed| all | changed ^ result) as u32);
            }
            output.set(lane, origin);
        }
        self.settle(machine, step.outputs[0]);
    }
}

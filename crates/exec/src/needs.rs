//! What a program needs of its caller and of the executor. Lowering finds it out, and binding and running rely on it.

use crate::Slot;
use crate::image::Expected;
use crate::interface::Interface;
use crate::monitor::Watch;
use spirvkit_core::Place;

/// What lowering has found that a program needs.
pub(crate) struct Needs {
    pub resources: Vec<Resource>,
    /// The position of the entry point among the module's.
    #[cfg_attr(not(feature = "json"), expect(dead_code, reason = "only the names of varyings need it"))]
    pub entry: usize,
    pub watch: Watch,
    /// Whether checked mode must run the workgroups in order, since they print or talk to each other through atomics.
    pub is_sequential: bool,
    pub uses_subgroups: bool,
    /// The instructions that each counter of a profile is for.
    pub counted: Vec<Vec<Place>>,
    /// Whether a trace has any line that passes its filters.
    pub has_trace: bool,
    /// Whether a loop reads a buffer atomically, as one does that waits for another workgroup.
    pub may_wait: bool,
    /// Whether it may read, and whether it may write, through a device address.
    pub reads_addresses: bool,
    pub writes_addresses: bool,
    pub interface: Interface,
}

/// A descriptor, an array of them, the push constants or a varying that a program uses.
pub(crate) struct Resource {
    /// Where it is bound. For an array, that is the slot of element 0.
    pub slot: Slot,
    pub name: String,
    pub is_array: bool,
    /// The size of its block without any run-time array.
    pub least_bytes: u64,
    pub is_written: bool,
    /// Whether there is a variable pointer into it, through which it may be written.
    pub escapes: bool,
    pub expected: Expected,
}

impl Resource {
    pub(crate) fn may_be_written(&self) -> bool {
        self.is_written || self.escapes
    }
}

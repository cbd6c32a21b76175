//! A Vulkan 1.3 driver that runs shaders on the checked executor. The Vulkan loader loads it as a shared library.
//!
//! It only translates: `spirvkit-device` dispatches, draws and copies. It is a tool for testing, and is not a
//! conformant implementation of Vulkan.
//!
//! # How it works
//!
//! | Modules | Job |
//! |---|---|
//! | `generated` | From `vk.xml`: the entry points, safe methods for the pointers in structs, and tables |
//! | `ffi` | The rest of the C interface. Only it and `generated` have unsafe code |
//! | `objects` | Handles are keys of one table, so a stale one is reported and never followed |
//! | `instance`, `physical`, `device` | What is offered, and what the program has enabled |
//! | `memory`, `buffer`, `image`, `sampler`, `descriptors`, `pipeline`, `render_pass`, `rays` | The objects |
//! | `commands` | A command buffer is a list of closures, which a `Player` carries out |
//! | `queue`, `sync`, `queries`, `swapchain` | Submission. Work runs on the thread that submits or unblocks it |
//! | `failure`, `reports`, `debug` | What goes wrong, how it reaches the journal, and the names that it shows |
//!
//! To offer an extension, list it in `xtask/src/vulkan/driver/offer.rs` and run `cargo xtask generate`. The compiler
//! then names each function that is missing. Its features and limits go in `physical/offer.rs`, except that a feature
//! which the device implements goes in `spirvkit_device::FEATURES`.

mod buffer;
mod capture;
mod commands;
mod convert;
mod debug;
mod descriptors;
mod device;
mod failure;
#[allow(unsafe_code)]
mod ffi;
mod files;
mod image;
mod instance;
mod memory;
mod objects;
mod physical;
mod pipeline;
mod queries;
mod queue;
mod rays;
mod render_pass;
mod reports;
mod sampler;
mod swapchain;
mod sync;

#[rustfmt::skip]
mod generated {
    mod accessors;
    pub(crate) mod commands;
    pub(crate) mod tables;
}

/// The function for each command of Vulkan, which its generated entry point calls.
mod api {
    pub(crate) use crate::commands::{binding::*, buffers::*, rendering::*, state::*, transfers::*, work::*};
    pub(crate) use crate::descriptors::{layouts::*, sets::*, templates::*};
    pub(crate) use crate::ffi::{loader::*, untyped::*};
    pub(crate) use crate::physical::{formats::*, properties::*};
    pub(crate) use crate::pipeline::{graphics::*, shaders::*, *};
    pub(crate) use crate::rays::{copies::*, *};
    pub(crate) use crate::{buffer::*, debug::*, device::*, image::*, instance::*, memory::*, queries::*, queue::*};
    pub(crate) use crate::{render_pass::*, sampler::*, swapchain::*, sync::*};
}

//! A GPU in safe Rust, for testing shaders: memory, buffers, textures, pipelines, and commands that run at once.
//!
//! It follows Vulkan's rules and knows nothing of its C interface. Shaders run on the executor, so by default their
//! undefined behaviour is reported.
//!
//! ```
//! use spirvkit_device::{Buffer, DescriptorSet, Device, Dispatch, Pipeline, ShaderModule};
//! use spirvkit_exec::Options;
//!
//! let module = ShaderModule::parse(include_bytes!("../shaders/saxpy.comp.spv"))?;
//! let pipeline = Pipeline::compute(&module, &Options::default())?;
//! let (x, y) = (Buffer::with_data(&[1.0f32, 2.0])?, Buffer::with_data(&[10.0f32, 10.0])?);
//! let set = DescriptorSet::new().with(0, &x).with(1, &y);
//!
//! let mut dispatch = Dispatch::new(&pipeline, [1, 1, 1]);
//! dispatch.resources.sets = vec![(0, &set)];
//! Device::new().dispatch(&dispatch)?.into_result()?;
//! assert_eq!(y.to_vec::<f32>(), [12.0, 14.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every resource is a cheap handle that can be cloned and shared between threads. A command locks the memory that it
//! uses, so commands on several threads behave as if one came after another.
//!
//! # How it works
//!
//! | Module | Job |
//! |---|---|
//! | `memory`, `buffer`, `texture` | Resources, which are ranges of memory that may overlap |
//! | `lending` | Locks the memory of a command, and divides it into slices that Rust lets threads use |
//! | `descriptors`, `binding` | What a shader finds at each slot, and how that reaches the executor |
//! | `transfer` | Copies, clears, blits and resolves |
//! | `state`, `draw` | What a draw is asked to do |
//! | `raster` | How it is done |

mod binding;
mod buffer;
mod compressed;
mod descriptors;
mod device;
mod draw;
mod error;
mod features;
mod incident;
mod lending;
pub mod limits;
mod memory;
mod name;
mod pipeline;
mod raster;
pub mod state;
mod texture;
mod transfer;
mod uses;

pub use buffer::{Buffer, BufferRange};
pub use descriptors::{Descriptor, DescriptorSet, Resources};
pub use device::{Device, Dispatch};
pub use draw::{Draw, DrawCall, IndexBuffer, IndexType, InputRate, Targets, VertexBuffer};
pub use error::DeviceError;
pub use features::FEATURES;
pub use incident::{Incident, Outcome};
pub use memory::Memory;
pub use name::DebugName;
pub use pipeline::{Pipeline, ShaderModule};
pub use raster::draw_picture;
pub use texture::{Aspect, SubresourceLayout, Texture, TextureView, ViewOptions};
pub use transfer::{BufferPitch, ClearValue, ResolveMode, TexelBox};
pub use uses::Reached;

/// The outcome of what a device is asked to do.
pub type Result<T, E = DeviceError> = std::result::Result<T, E>;

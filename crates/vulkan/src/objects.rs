//! The table of all objects, by handle.
//!
//! A handle is a number that is never used again, and looking it up gives a counted reference. So a command buffer
//! keeps what it uses alive, and a handle that is stale or is garbage gets a report. The loader writes through a
//! dispatchable handle, so each of those is the address of a word of its own. Other handles are odd numbers, which no
//! such address is.

use crate::failure::{Failure, Result};
use ash::vk::{self, Handle};
use hashbrown::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock};
use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

/// What the loader expects to find at a dispatchable handle.
const LOADER_MAGIC: usize = 0x01cd_c0de;

pub(crate) trait Object: Any + Send + Sync {
    /// Gives it the debug name that reports show.
    fn rename(&self, _name: &str) {}
}

/// An object that is nothing but a handle.
pub(crate) struct Placeholder;

impl Object for Placeholder {}

struct Row {
    object: Arc<dyn Object>,
    _loader_word: Option<Box<AtomicUsize>>,
    /// The value that the program has stored for each private data slot.
    private_data: Vec<(vk::PrivateDataSlot, u64)>,
}

static TABLE: LazyLock<RwLock<HashMap<u64, Row>>> = LazyLock::new(RwLock::default);
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(0x5001);

/// A type of handle, and the type of the objects that it names.
pub(crate) trait Resolve: Handle + Copy {
    type Object: Object;

    fn get(self) -> Result<Arc<Self::Object>> {
        let object: Option<Arc<dyn Any + Send + Sync>> =
            TABLE.read().get(&self.as_raw()).map(|row| row.object.clone() as _);
        object.and_then(|object| object.downcast().ok()).ok_or_else(|| unknown(Self::TYPE, self.as_raw()))
    }

    /// As [`get`](Self::get), where the handle may be null.
    fn get_optional(self) -> Result<Option<Arc<Self::Object>>> {
        if self.is_null() { Ok(None) } else { self.get().map(Some) }
    }
}

macro_rules! handles {
    ($($($handle:ident)|+ => $object:ty,)*) => {
        $($(impl Resolve for vk::$handle {
            type Object = $object;
        })+)*
    };
}

handles! {
    AccelerationStructureKHR => crate::rays::Structure,
    Buffer => crate::buffer::Buffer,
    BufferView => crate::buffer::BufferView,
    CommandBuffer => crate::commands::CommandBuffer,
    CommandPool => Pool<vk::CommandBuffer>,
    DescriptorPool => Pool<vk::DescriptorSet>,
    DescriptorSet => crate::descriptors::sets::Set,
    DescriptorSetLayout => crate::descriptors::layouts::SetLayout,
    DescriptorUpdateTemplate => crate::descriptors::templates::Template,
    Device | Queue => crate::device::Device,
    DeviceMemory => crate::memory::Allocation,
    Event | Fence => crate::sync::Flag,
    Framebuffer => crate::render_pass::Framebuffer,
    Image => crate::image::Image,
    ImageView => crate::image::ImageView,
    Instance => crate::instance::Instance,
    PhysicalDevice => crate::physical::PhysicalDevice,
    Pipeline => crate::pipeline::Pipeline,
    PipelineLayout => crate::descriptors::layouts::PipelineLayout,
    QueryPool => crate::queries::QueryPool,
    RenderPass => crate::render_pass::RenderPass,
    Sampler => spirvkit_exec::Sampler,
    Semaphore => crate::sync::Semaphore,
    ShaderModule => crate::pipeline::shaders::ShaderModule,
    SwapchainKHR => crate::swapchain::Swapchain,
    DebugUtilsMessengerEXT | DeferredOperationKHR | PipelineCache | PrivateDataSlot => Placeholder,
    SamplerYcbcrConversion | SurfaceKHR => Placeholder,
}

fn unknown(ty: vk::ObjectType, handle: u64) -> Failure {
    let kind = format!("{ty:?}").to_lowercase().replace('_', " ");
    match handle {
        0 => Failure::invalid(format_args!("the handle of the {kind} is null")),
        _ => Failure::invalid(format_args!("the {kind} {handle:#x} has been destroyed, or was never created")),
    }
}

/// Gives a handle to `object`, which is a value or an `Arc` of one.
pub(crate) fn create<H: Resolve>(object: impl Into<Arc<H::Object>>) -> H {
    use vk::ObjectType as T;
    let is_dispatchable =
        matches!(H::TYPE, T::INSTANCE | T::PHYSICAL_DEVICE | T::DEVICE | T::QUEUE | T::COMMAND_BUFFER);
    let word = is_dispatchable.then(|| Box::new(AtomicUsize::new(LOADER_MAGIC)));
    let handle = match &word {
        Some(word) => word.as_ptr().expose_provenance() as u64,
        None => NEXT_HANDLE.fetch_add(2, Ordering::Relaxed),
    };
    TABLE.write().insert(handle, Row { object: object.into(), _loader_word: word, private_data: Vec::new() });
    H::from_raw(handle)
}

/// Ends a handle, unless it is null. The object goes when nothing uses it any more.
pub(crate) fn destroy(handle: impl Resolve) -> Result {
    handle.get_optional()?;
    forget(handle);
    Ok(())
}

/// Ends a handle that an object owns.
pub(crate) fn forget(handle: impl Resolve) {
    let row = TABLE.write().remove(&handle.as_raw());
    // The table is unlocked by now, so dropping the object may end other handles.
    drop(row);
}

/// The object of a handle whose type is known only at run time.
pub(crate) fn find(handle: u64) -> Option<Arc<dyn Object>> {
    TABLE.read().get(&handle).map(|row| row.object.clone())
}

/// Runs `job` on the value that the program has stored with an object, which is zero at first.
pub(crate) fn with_private_data<R>(
    (ty, handle): (vk::ObjectType, u64),
    slot: vk::PrivateDataSlot,
    job: impl FnOnce(&mut u64) -> R,
) -> Result<R> {
    let mut table = TABLE.write();
    let values = &mut table.get_mut(&handle).ok_or_else(|| unknown(ty, handle))?.private_data;
    let position = values.iter().position(|(own, _)| *own == slot).unwrap_or_else(|| {
        values.push((slot, 0));
        values.len() - 1
    });
    Ok(job(&mut values[position].1))
}

/// A pool of command buffers or of descriptor sets. It has no capacity, and only ends their handles along with its own.
pub(crate) struct Pool<H: Resolve>(Mutex<HashSet<u64>>, PhantomData<fn(H)>);

impl<H: Resolve + 'static> Object for Pool<H> {}

impl<H: Resolve> Pool<H> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default(), PhantomData)
    }

    pub(crate) fn allocate(&self, object: H::Object) -> H {
        let handle: H = create(object);
        self.0.lock().insert(handle.as_raw());
        handle
    }

    pub(crate) fn free(&self, handles: &[H]) -> Result {
        for &handle in handles {
            self.0.lock().remove(&handle.as_raw());
            destroy(handle)?;
        }
        Ok(())
    }

    pub(crate) fn free_all(&self) {
        self.0.lock().drain().for_each(|handle| forget(H::from_raw(handle)));
    }

    pub(crate) fn handles(&self) -> Vec<H> {
        self.0.lock().iter().map(|&handle| H::from_raw(handle)).collect()
    }
}

impl<H: Resolve> Drop for Pool<H> {
    fn drop(&mut self) {
        self.free_all();
    }
}

//! The limits of the device. What is past one is refused before anything is allocated.

/// The bytes of one [`Memory`](crate::Memory).
pub const MAX_MEMORY_BYTES: u64 = 1 << 34;
/// The bytes of one texture, and of the part of a buffer that one descriptor or device address covers.
pub const MAX_RESOURCE_BYTES: u64 = (1 << 32) - 256;
/// What the host address of a [`Memory`](crate::Memory) is a multiple of.
pub const MEMORY_ALIGNMENT: u64 = 256;
/// What the offset of a texture in its memory must be a multiple of.
pub const TEXTURE_ALIGNMENT: u64 = 16;
/// What the offset of a buffer descriptor in its memory must be a multiple of.
pub const DESCRIPTOR_ALIGNMENT: u64 = 4;
/// The buffers that have a device address at one time.
pub const MAX_ADDRESSES: usize = 1 << 16;
/// The width, the height or the depth of a texture, and the width or the height of what is drawn to.
pub const MAX_EXTENT: u32 = 1 << 14;
/// The layers of a texture.
pub const MAX_LAYERS: u32 = 2048;
/// The numbers of samples that a draw can have.
pub const SAMPLE_COUNTS: [u32; 2] = [1, 4];
/// The colour targets of a draw.
pub const MAX_COLOUR_TARGETS: usize = 8;
/// The bits after the point in the coordinates of a vertex on the screen.
pub const SUBPIXEL_BITS: u32 = 8;
/// The size of a point and the width of a line.
pub const MAX_POINT_SIZE: f32 = 256.0;

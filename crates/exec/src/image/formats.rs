//! The list of formats. All that is known of one is read from its name in Vulkan; see [`Row::of`].

use super::format::Row;
use spirvkit_core::grammar::ImageFormat;

macro_rules! formats {
    ($($variant:ident $name:ident $number:literal,)*) => {
        /// How the texels of an image, or the attributes of vertices, are stored: a `VkFormat`.
        ///
        /// See the [example of `Image`](crate::Image).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum TexelFormat {
            $(#[doc = concat!("`VK_FORMAT_", stringify!($name), "`")] $variant,)*
        }

        impl TexelFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The format that has this number as a `VkFormat`.
            pub fn from_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// Its name in Vulkan without `VK_FORMAT_`, such as `R8G8B8A8_UNORM`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }

            #[inline]
            pub(super) fn row(self) -> &'static Row {
                static ROWS: [Row; TexelFormat::ALL.len()] = [$(Row::of(stringify!($name), $number)),*];
                &ROWS[self as usize]
            }
        }
    };
}

formats! {
    Rg4Unorm R4G4_UNORM_PACK8 1,
    Rgba4Unorm R4G4B4A4_UNORM_PACK16 2,
    Bgra4Unorm B4G4R4A4_UNORM_PACK16 3,
    R5G6B5Unorm R5G6B5_UNORM_PACK16 4,
    B5G6R5Unorm B5G6R5_UNORM_PACK16 5,
    R5G5B5A1Unorm R5G5B5A1_UNORM_PACK16 6,
    B5G5R5A1Unorm B5G5R5A1_UNORM_PACK16 7,
    A1R5G5B5Unorm A1R5G5B5_UNORM_PACK16 8,
    R8Unorm R8_UNORM 9,
    R8Snorm R8_SNORM 10,
    R8Uscaled R8_USCALED 11,
    R8Sscaled R8_SSCALED 12,
    R8Uint R8_UINT 13,
    R8Sint R8_SINT 14,
    R8Srgb R8_SRGB 15,
    Rg8Unorm R8G8_UNORM 16,
    Rg8Snorm R8G8_SNORM 17,
    Rg8Uscaled R8G8_USCALED 18,
    Rg8Sscaled R8G8_SSCALED 19,
    Rg8Uint R8G8_UINT 20,
    Rg8Sint R8G8_SINT 21,
    Rg8Srgb R8G8_SRGB 22,
    Rgb8Unorm R8G8B8_UNORM 23,
    Rgb8Snorm R8G8B8_SNORM 24,
    Rgb8Uscaled R8G8B8_USCALED 25,
    Rgb8Sscaled R8G8B8_SSCALED 26,
    Rgb8Uint R8G8B8_UINT 27,
    Rgb8Sint R8G8B8_SINT 28,
    Rgb8Srgb R8G8B8_SRGB 29,
    Bgr8Unorm B8G8R8_UNORM 30,
    Bgr8Snorm B8G8R8_SNORM 31,
    Bgr8Uscaled B8G8R8_USCALED 32,
    Bgr8Sscaled B8G8R8_SSCALED 33,
    Bgr8Uint B8G8R8_UINT 34,
    Bgr8Sint B8G8R8_SINT 35,
    Bgr8Srgb B8G8R8_SRGB 36,
    Rgba8Unorm R8G8B8A8_UNORM 37,
    Rgba8Snorm R8G8B8A8_SNORM 38,
    Rgba8Uscaled R8G8B8A8_USCALED 39,
    Rgba8Sscaled R8G8B8A8_SSCALED 40,
    Rgba8Uint R8G8B8A8_UINT 41,
    Rgba8Sint R8G8B8A8_SINT 42,
    Rgba8Srgb R8G8B8A8_SRGB 43,
    Bgra8Unorm B8G8R8A8_UNORM 44,
    Bgra8Snorm B8G8R8A8_SNORM 45,
    Bgra8Uscaled B8G8R8A8_USCALED 46,
    Bgra8Sscaled B8G8R8A8_SSCALED 47,
    Bgra8Uint B8G8R8A8_UINT 48,
    Bgra8Sint B8G8R8A8_SINT 49,
    Bgra8Srgb B8G8R8A8_SRGB 50,
    Abgr8UnormPack32 A8B8G8R8_UNORM_PACK32 51,
    Abgr8SnormPack32 A8B8G8R8_SNORM_PACK32 52,
    Abgr8UscaledPack32 A8B8G8R8_USCALED_PACK32 53,
    Abgr8SscaledPack32 A8B8G8R8_SSCALED_PACK32 54,
    Abgr8UintPack32 A8B8G8R8_UINT_PACK32 55,
    Abgr8SintPack32 A8B8G8R8_SINT_PACK32 56,
    Abgr8SrgbPack32 A8B8G8R8_SRGB_PACK32 57,
    Bgr10A2Unorm A2R10G10B10_UNORM_PACK32 58,
    Bgr10A2Snorm A2R10G10B10_SNORM_PACK32 59,
    Bgr10A2Uscaled A2R10G10B10_USCALED_PACK32 60,
    Bgr10A2Sscaled A2R10G10B10_SSCALED_PACK32 61,
    Bgr10A2Uint A2R10G10B10_UINT_PACK32 62,
    Bgr10A2Sint A2R10G10B10_SINT_PACK32 63,
    Rgb10A2Unorm A2B10G10R10_UNORM_PACK32 64,
    Rgb10A2Snorm A2B10G10R10_SNORM_PACK32 65,
    Rgb10A2Uscaled A2B10G10R10_USCALED_PACK32 66,
    Rgb10A2Sscaled A2B10G10R10_SSCALED_PACK32 67,
    Rgb10A2Uint A2B10G10R10_UINT_PACK32 68,
    Rgb10A2Sint A2B10G10R10_SINT_PACK32 69,
    R16Unorm R16_UNORM 70,
    R16Snorm R16_SNORM 71,
    R16Uscaled R16_USCALED 72,
    R16Sscaled R16_SSCALED 73,
    R16Uint R16_UINT 74,
    R16Sint R16_SINT 75,
    R16Float R16_SFLOAT 76,
    Rg16Unorm R16G16_UNORM 77,
    Rg16Snorm R16G16_SNORM 78,
    Rg16Uscaled R16G16_USCALED 79,
    Rg16Sscaled R16G16_SSCALED 80,
    Rg16Uint R16G16_UINT 81,
    Rg16Sint R16G16_SINT 82,
    Rg16Float R16G16_SFLOAT 83,
    Rgb16Unorm R16G16B16_UNORM 84,
    Rgb16Snorm R16G16B16_SNORM 85,
    Rgb16Uscaled R16G16B16_USCALED 86,
    Rgb16Sscaled R16G16B16_SSCALED 87,
    Rgb16Uint R16G16B16_UINT 88,
    Rgb16Sint R16G16B16_SINT 89,
    Rgb16Float R16G16B16_SFLOAT 90,
    Rgba16Unorm R16G16B16A16_UNORM 91,
    Rgba16Snorm R16G16B16A16_SNORM 92,
    Rgba16Uscaled R16G16B16A16_USCALED 93,
    Rgba16Sscaled R16G16B16A16_SSCALED 94,
    Rgba16Uint R16G16B16A16_UINT 95,
    Rgba16Sint R16G16B16A16_SINT 96,
    Rgba16Float R16G16B16A16_SFLOAT 97,
    R32Uint R32_UINT 98,
    R32Sint R32_SINT 99,
    R32Float R32_SFLOAT 100,
    Rg32Uint R32G32_UINT 101,
    Rg32Sint R32G32_SINT 102,
    Rg32Float R32G32_SFLOAT 103,
    Rgb32Uint R32G32B32_UINT 104,
    Rgb32Sint R32G32B32_SINT 105,
    Rgb32Float R32G32B32_SFLOAT 106,
    Rgba32Uint R32G32B32A32_UINT 107,
    Rgba32Sint R32G32B32A32_SINT 108,
    Rgba32Float R32G32B32A32_SFLOAT 109,
    R64Uint R64_UINT 110,
    R64Sint R64_SINT 111,
    R64Float R64_SFLOAT 112,
    Rg64Uint R64G64_UINT 113,
    Rg64Sint R64G64_SINT 114,
    Rg64Float R64G64_SFLOAT 115,
    Rgb64Uint R64G64B64_UINT 116,
    Rgb64Sint R64G64B64_SINT 117,
    Rgb64Float R64G64B64_SFLOAT 118,
    Rgba64Uint R64G64B64A64_UINT 119,
    Rgba64Sint R64G64B64A64_SINT 120,
    Rgba64Float R64G64B64A64_SFLOAT 121,
    Rg11B10Float B10G11R11_UFLOAT_PACK32 122,
    Rgb9E5Float E5B9G9R9_UFLOAT_PACK32 123,
    D16Unorm D16_UNORM 124,
    X8D24Unorm X8_D24_UNORM_PACK32 125,
    D32Float D32_SFLOAT 126,
    S8Uint S8_UINT 127,
    D16UnormS8Uint D16_UNORM_S8_UINT 128,
    D24UnormS8Uint D24_UNORM_S8_UINT 129,
    D32FloatS8Uint D32_SFLOAT_S8_UINT 130,
    Bc1RgbUnorm BC1_RGB_UNORM_BLOCK 131,
    Bc1RgbSrgb BC1_RGB_SRGB_BLOCK 132,
    Bc1RgbaUnorm BC1_RGBA_UNORM_BLOCK 133,
    Bc1RgbaSrgb BC1_RGBA_SRGB_BLOCK 134,
    Bc2Unorm BC2_UNORM_BLOCK 135,
    Bc2Srgb BC2_SRGB_BLOCK 136,
    Bc3Unorm BC3_UNORM_BLOCK 137,
    Bc3Srgb BC3_SRGB_BLOCK 138,
    Bc4Unorm BC4_UNORM_BLOCK 139,
    Bc4Snorm BC4_SNORM_BLOCK 140,
    Bc5Unorm BC5_UNORM_BLOCK 141,
    Bc5Snorm BC5_SNORM_BLOCK 142,
    Bc6hUfloat BC6H_UFLOAT_BLOCK 143,
    Bc6hFloat BC6H_SFLOAT_BLOCK 144,
    Bc7Unorm BC7_UNORM_BLOCK 145,
    Bc7Srgb BC7_SRGB_BLOCK 146,
    Argb4Unorm A4R4G4B4_UNORM_PACK16 1000340000,
    Abgr4Unorm A4B4G4R4_UNORM_PACK16 1000340001,
}

impl TexelFormat {
    /// The format that a storage image declares, unless that is `Unknown`.
    pub fn declared_as(declared: ImageFormat) -> Option<Self> {
        Some(match declared {
            ImageFormat::R8 => Self::R8Unorm,
            ImageFormat::R8Snorm => Self::R8Snorm,
            ImageFormat::R8ui => Self::R8Uint,
            ImageFormat::R8i => Self::R8Sint,
            ImageFormat::Rg8 => Self::Rg8Unorm,
            ImageFormat::Rg8Snorm => Self::Rg8Snorm,
            ImageFormat::Rg8ui => Self::Rg8Uint,
            ImageFormat::Rg8i => Self::Rg8Sint,
            ImageFormat::Rgba8 => Self::Rgba8Unorm,
            ImageFormat::Rgba8Snorm => Self::Rgba8Snorm,
            ImageFormat::Rgba8ui => Self::Rgba8Uint,
            ImageFormat::Rgba8i => Self::Rgba8Sint,
            ImageFormat::Rgb10A2 => Self::Rgb10A2Unorm,
            ImageFormat::Rgb10a2ui => Self::Rgb10A2Uint,
            ImageFormat::R11fG11fB10f => Self::Rg11B10Float,
            ImageFormat::R16 => Self::R16Unorm,
            ImageFormat::R16Snorm => Self::R16Snorm,
            ImageFormat::R16ui => Self::R16Uint,
            ImageFormat::R16i => Self::R16Sint,
            ImageFormat::R16f => Self::R16Float,
            ImageFormat::Rg16 => Self::Rg16Unorm,
            ImageFormat::Rg16Snorm => Self::Rg16Snorm,
            ImageFormat::Rg16ui => Self::Rg16Uint,
            ImageFormat::Rg16i => Self::Rg16Sint,
            ImageFormat::Rg16f => Self::Rg16Float,
            ImageFormat::Rgba16 => Self::Rgba16Unorm,
            ImageFormat::Rgba16Snorm => Self::Rgba16Snorm,
            ImageFormat::Rgba16ui => Self::Rgba16Uint,
            ImageFormat::Rgba16i => Self::Rgba16Sint,
            ImageFormat::Rgba16f => Self::Rgba16Float,
            ImageFormat::R32ui => Self::R32Uint,
            ImageFormat::R32i => Self::R32Sint,
            ImageFormat::R32f => Self::R32Float,
            ImageFormat::Rg32ui => Self::Rg32Uint,
            ImageFormat::Rg32i => Self::Rg32Sint,
            ImageFormat::Rg32f => Self::Rg32Float,
            ImageFormat::Rgba32ui => Self::Rgba32Uint,
            ImageFormat::Rgba32i => Self::Rgba32Sint,
            ImageFormat::Rgba32f => Self::Rgba32Float,
            ImageFormat::R64ui => Self::R64Uint,
            ImageFormat::R64i => Self::R64Sint,
            _ => return None,
        })
    }
}

//! What a format's name says of its texels, and the conversions between whole texels and a shader's words.

use super::TexelFormat;
use super::channel::{Channel, Encoding, share_exponent};
use super::words::{join_bytes, join_words, split_bytes, split_words};
use crate::batch::{Chunk, MemoryWord, Ones, Region, Vectors, WIDTH, each, with_words};

/// Red, green, blue and alpha as a shader has them: floats or 32-bit integers. A 64-bit red takes the first two.
pub(crate) type Texel = [u32; 4];

/// Each channel of a [`Texel`] for each lane of a chunk.
pub(crate) type Texels = [Chunk; 4];

/// The width and the height of a block of a compressed format.
const BLOCK_SIDE: u32 = 4;

/// All that is known of a format. It holds no pointer, so the table of them needs no relocation when a program starts.
pub(super) struct Row {
    number: u32,
    encoding: Encoding,
    /// The bytes of a texel, or of a block.
    bytes: u32,
    is_wide: bool,
    is_compressed: bool,
    /// The first `count` are its channels, from the least significant bits on. A compressed format has none.
    channels: [Channel; 4],
    count: usize,
}

const fn contains(name: &str, part: &str) -> bool {
    let (name, part) = (name.as_bytes(), part.as_bytes());
    let (mut start, mut matched) = (0, 0);
    while matched < part.len() && start + part.len() <= name.len() {
        (start, matched) = if name[start + matched] == part[matched] { (start, matched + 1) } else { (start + 1, 0) };
    }
    matched == part.len()
}

const fn encoding_in(name: &str) -> Encoding {
    const SUFFIXES: [(&str, Encoding); 8] = [
        ("E5B9", Encoding::SharedExponent),
        ("UNORM", Encoding::Unorm),
        ("SNORM", Encoding::Snorm),
        ("SRGB", Encoding::Srgb),
        ("USCALED", Encoding::Uscaled),
        ("SSCALED", Encoding::Sscaled),
        ("FLOAT", Encoding::Float),
        ("SINT", Encoding::Sint),
    ];
    let mut index = 0;
    while index < SUFFIXES.len() && !contains(name, SUFFIXES[index].0) {
        index += 1;
    }
    if index < SUFFIXES.len() { SUFFIXES[index].1 } else { Encoding::Uint }
}

/// Each letter of `name` that a number follows, with that number; and how many there are.
const fn fields_in(name: &str) -> ([(u8, u32); 4], usize) {
    let name = name.as_bytes();
    let mut fields = [(0, 0); 4];
    let mut count = 0;
    let mut at = 1;
    // The K of a suffix such as `PACK32` ends the fields.
    while at < name.len() && name[at] != b'K' {
        if name[at].is_ascii_digit() {
            if !name[at - 1].is_ascii_digit() {
                fields[count].0 = name[at - 1];
                count += 1;
            }
            fields[count - 1].1 = fields[count - 1].1 * 10 + (name[at] - b'0') as u32;
        }
        at += 1;
    }
    (fields, count)
}

impl Row {
    /// Reads a name such as `R8G8_UNORM`. Its fields are in the order of memory, unless it ends in `PACK` and a number:
    /// then they start at the most significant bit.
    pub(super) const fn of(name: &str, number: u32) -> Self {
        let encoding = encoding_in(name);
        let channels = [Channel { index: 0, encoding, word: 0, shift: 0, width: 32 }; 4];
        let (is_wide, is_compressed) = (contains(name, "R64"), contains(name, "BLOCK"));
        let mut row = Self { number, encoding, bytes: 0, is_wide, is_compressed, channels, count: 0 };
        if is_compressed {
            row.bytes = if contains(name, "BC1") || contains(name, "BC4") { 8 } else { 16 };
            return row;
        }
        let (fields, count) = fields_in(name);
        let mut position = 0;
        let mut bit = 0;
        while position < count {
            let (letter, width) = fields[if contains(name, "PACK") { count - 1 - position } else { position }];
            match letter {
                // The shader has the words of a 64-bit channel as they are.
                _ if is_wide => {
                    row.push(bit / 32, Encoding::Uint, bit, 32);
                    row.push(bit / 32 + 1, Encoding::Uint, bit + 32, 32);
                }
                b'R' | b'D' => row.push(0, encoding, bit, width),
                b'S' if position == 0 => row.push(0, encoding, bit, width),
                b'G' => row.push(1, encoding, bit, width),
                b'B' => row.push(2, encoding, bit, width),
                b'A' if matches!(encoding, Encoding::Srgb) => row.push(3, Encoding::Unorm, bit, width),
                b'A' => row.push(3, encoding, bit, width),
                _ => {}
            }
            // Depth of 24 bits takes a word, also beside stencil.
            bit += if contains(name, "D24_UNORM_S8") && letter == b'D' { 32 } else { width };
            position += 1;
        }
        row.bytes = bit / 8;
        row
    }

    const fn push(&mut self, index: u32, encoding: Encoding, bit: u32, width: u32) {
        if self.count < self.channels.len() {
            // A whole word is what the shader has.
            let encoding = if width == 32 { Encoding::Uint } else { encoding };
            let (index, word) = (index as usize, bit as usize / 32);
            self.channels[self.count] = Channel { index, encoding, word, shift: bit % 32, width };
            self.count += 1;
        }
    }
}

impl TexelFormat {
    /// Its number as a `VkFormat`.
    pub fn number(self) -> u32 {
        self.row().number
    }

    /// The format that Vulkan calls `name`, with or without `VK_FORMAT_`, or that is called so here. Case and
    /// underscores make no difference.
    pub fn from_name(name: &str) -> Option<Self> {
        let plain = |name: &str| name.replace('_', "").to_ascii_uppercase();
        let wanted = plain(name);
        let wanted = wanted.strip_prefix("VKFORMAT").unwrap_or(&wanted);
        let named = |name: fn(Self) -> String| Self::ALL.iter().copied().find(|&it| plain(&name(it)) == wanted);
        named(|format| format.name().to_owned()).or_else(|| named(|format| format!("{format:?}")))
    }

    /// The bytes of one texel, or of one block if it is compressed. Depth and stencil are counted as two planes.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.row().bytes
    }

    /// The width and the height of what takes [`bytes`](Self::bytes): 4 if it is compressed, and otherwise 1.
    #[inline]
    pub fn block_side(self) -> u32 {
        if self.is_compressed() { BLOCK_SIDE } else { 1 }
    }

    /// What the bits of its colours or its depth mean.
    #[inline]
    pub fn encoding(self) -> Encoding {
        self.row().encoding
    }

    /// Whether it is one of BC1 to BC7.
    #[inline]
    pub fn is_compressed(self) -> bool {
        self.row().is_compressed
    }

    /// Whether a shader sees integers in it.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.encoding(), Encoding::Uint | Encoding::Sint)
    }

    /// Whether its channels have 64 bits.
    #[inline]
    pub fn is_wide(self) -> bool {
        self.row().is_wide
    }

    /// The format of its depth alone, if it has depth.
    pub fn depth(self) -> Option<Self> {
        match self {
            Self::D16Unorm | Self::D16UnormS8Uint => Some(Self::D16Unorm),
            Self::X8D24Unorm | Self::D24UnormS8Uint => Some(Self::X8D24Unorm),
            Self::D32Float | Self::D32FloatS8Uint => Some(Self::D32Float),
            _ => None,
        }
    }

    /// The format of its stencil alone, if it has stencil.
    pub fn stencil(self) -> Option<Self> {
        let has_stencil =
            matches!(self, Self::S8Uint | Self::D16UnormS8Uint | Self::D24UnormS8Uint | Self::D32FloatS8Uint);
        has_stencil.then_some(Self::S8Uint)
    }

    /// Whether an image of it can be bound to a shader as it is. The others are compressed, have both depth and
    /// stencil, or have 64-bit channels and are only for vertices.
    pub fn is_bindable(self) -> bool {
        let has_two_planes = self.depth().is_some() && self.stencil().is_some();
        !has_two_planes && !self.is_compressed() && (!self.is_wide() || matches!(self, Self::R64Uint | Self::R64Sint))
    }

    /// The format with four channels of eight bits that means the same by them, or `Rgba8Unorm` for floats.
    pub fn as_rgba8(self) -> Self {
        match self.encoding() {
            Encoding::Srgb => Self::Rgba8Srgb,
            Encoding::Uint => Self::Rgba8Uint,
            Encoding::Sint => Self::Rgba8Sint,
            _ => Self::Rgba8Unorm,
        }
    }

    /// `texels` as a shader would write them to the format `to` after reading them in this one.
    ///
    /// Only the first sixteen bytes of a texel count, and a compressed format has no channels.
    pub fn convert(self, texels: &[u8], to: Self) -> Vec<u8> {
        let (from_bytes, to_bytes) = (self.bytes() as usize, to.bytes() as usize);
        let texels = &texels[..texels.len() - texels.len() % from_bytes];
        if self == to {
            return texels.to_vec();
        }
        let mut converted = vec![0; texels.len() / from_bytes * to_bytes];
        for (from, out) in texels.chunks(WIDTH * from_bytes).zip(converted.chunks_mut(WIDTH * to_bytes)) {
            let mut channels = self.read::<WIDTH>(from);
            if self.is_wide() != to.is_wide() {
                channels[1] = [0; WIDTH];
            }
            to.write(&channels, out);
        }
        converted
    }

    /// Whether it has four `Unorm` channels of eight bits.
    #[inline]
    pub(super) fn is_four_bytes_of_fractions(self) -> bool {
        matches!(self, Self::Rgba8Unorm | Self::Bgra8Unorm | Self::Abgr8UnormPack32)
    }

    /// How many of red, green, blue and alpha it stores, counted from red. A 64-bit channel counts twice.
    #[inline]
    pub fn channel_count(self) -> usize {
        self.row().count
    }

    /// What stands for the channels that it lacks: zeros, and an alpha of one.
    #[inline]
    pub fn blank(self) -> [u32; 4] {
        [0, 0, 0, if self.is_integer() { 1 } else { 1f32.to_bits() }]
    }

    /// Its channels, in their order in memory.
    #[inline(always)]
    pub(super) fn channels(self) -> &'static [Channel] {
        let row = self.row();
        &row.channels[..row.count]
    }

    /// The bits of each word of a texel that hold the `chosen` ones of red, green, blue and alpha.
    pub fn channel_bits(self, chosen: [bool; 4]) -> [u32; 4] {
        let mut words = [0; 4];
        for channel in self.channels().iter().filter(|channel| chosen[channel.index]) {
            words[channel.word] |= channel.mask();
        }
        words
    }

    /// The four words in memory of `N` texels, from their red, green, blue and alpha as a shader has them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn encode<const N: usize>(self, channels: &[[u32; N]; 4]) -> [[u32; N]; 4] {
        let mut words = [[0; N]; 4];
        if self.encoding() == Encoding::SharedExponent {
            words[0] = each(|lane| share_exponent([channels[0][lane], channels[1][lane], channels[2][lane]]));
            return words;
        }
        for channel in self.channels() {
            let bits = channel.encode(&channels[channel.index % 4]);
            let word = &mut words[channel.word % 4];
            *word = each(|lane| word[lane] | bits[lane]);
        }
        words
    }

    /// The inverse of [`encode`](Self::encode).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn decode<const N: usize>(self, words: &[[u32; N]; 4]) -> [[u32; N]; 4] {
        let mut channels = [[0; N], [0; N], [0; N], [self.blank()[3]; N]];
        for channel in self.channels() {
            channels[channel.index % 4] = channel.decode(&words[channel.word % 4]);
        }
        channels
    }

    /// The red, green, blue and alpha of the first `N` texels in `bytes`. Texels that are not there have no bit set.
    #[inline(always)]
    pub fn read<const N: usize>(self, bytes: &[u8]) -> [[u32; N]; 4] {
        let mut words = [[0; N]; 4];
        match self.bytes() {
            4 => split_words::<N, 1>(bytes, &mut words),
            8 => split_words::<N, 2>(bytes, &mut words),
            16 => split_words::<N, 4>(bytes, &mut words),
            size => split_bytes(size as usize, bytes, &mut words),
        }
        self.decode(&words)
    }

    /// The inverse of [`read`](Self::read), for as many texels as `bytes` has room for.
    #[inline(always)]
    pub fn write<const N: usize>(self, channels: &[[u32; N]; 4], bytes: &mut [u8]) {
        let words = self.encode(channels);
        match self.bytes() {
            4 => join_words::<N, 1>(&words, bytes),
            8 => join_words::<N, 2>(&words, bytes),
            16 => join_words::<N, 4>(&words, bytes),
            size => join_bytes(size as usize, &words, bytes),
        }
    }

    /// Reads the `words` that hold `channel` of the texels at `offsets`. Those outside `region` are zero.
    #[inline(always)]
    pub(super) fn fetch(self, region: &Region<'_>, offsets: &[Chunk], channel: Channel, words: &mut [Chunk]) {
        region.gather(offsets, channel.word, words);
        if !self.bytes().is_multiple_of(4) {
            for (words, offsets) in words.iter_mut().zip(offsets) {
                *words = each(|lane| words[lane] >> (offsets[lane] % 4 * 8));
                if self.straddles_words() {
                    add_next_word(region, offsets, channel.word + 1, words);
                }
            }
        }
    }

    /// Whether its texels have three or six bytes, so that some of their words begin in one word and end in the next.
    #[inline(always)]
    fn straddles_words(self) -> bool {
        self.bytes() > 2 && !self.bytes().is_multiple_of(4)
    }

    /// Writes the texels of `lanes` at their `offsets`, except any that are outside `region`.
    #[inline(never)]
    pub(crate) fn store(self, vectors: Vectors, region: &Region<'_>, (offsets, lanes): (&Chunk, u32), texels: &Texels) {
        let (bytes, mut words) = (self.bytes(), Texels::default());
        vectors.run(
            #[inline(always)]
            || words = self.encode(texels),
        );
        if self.straddles_words() {
            for (lane, byte) in Ones(lanes).flat_map(|lane| (0..bytes).map(move |byte| (lane, byte))) {
                region.store(offsets[lane].saturating_add(byte), 1, words[byte as usize / 4][lane] >> (byte % 4 * 8));
            }
            return;
        } else if bytes < 4 {
            return Ones(lanes).for_each(|lane| region.store(offsets[lane], bytes, words[0][lane]));
        }
        with_words!(region, all => for (index, words) in words.iter().enumerate().take(bytes as usize / 4) {
            for lane in Ones(lanes) {
                all.get(offsets[lane] as usize / 4 + index).inspect(|word| word.write(words[lane]));
            }
        });
    }
}

/// Completes `words`, which hold the bytes from `offsets` to the end of a word, from the word that is `skipped` later.
#[inline(never)]
fn add_next_word(region: &Region<'_>, offsets: &Chunk, skipped: usize, words: &mut Chunk) {
    let mut next = [[0; WIDTH]];
    region.gather(&[*offsets], skipped, &mut next);
    *words = each(|lane| words[lane] | next[0][lane].unbounded_shl(32 - offsets[lane] % 4 * 8));
}

//! Reads bytes as a series of choices, so that a fuzzer which changes one byte changes one thing about a draw.

/// The choices that are left. After the last byte every choice is the first, which is the ordinary one.
pub(super) struct Choices<'b> {
    bytes: std::slice::Iter<'b, u8>,
    /// One in so many values is unusual. Many make the device refuse a draw, and few let it be compared.
    rarity: u32,
}

impl<'b> Choices<'b> {
    pub(super) fn new(bytes: &'b [u8]) -> Self {
        let mut choices = Self { bytes: bytes.iter(), rarity: 0 };
        choices.rarity = choices.any(&[128, 64, 32, 8]);
        choices
    }

    pub(super) fn byte(&mut self) -> u8 {
        self.bytes.next().copied().unwrap_or(0)
    }

    pub(super) fn word(&mut self) -> u32 {
        u32::from_le_bytes(self.several(Self::byte))
    }

    pub(super) fn below(&mut self, count: u32) -> u32 {
        u32::from(self.byte()) % count
    }

    /// True for one in `count` bytes.
    pub(super) fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == count - 1
    }

    /// Something for one in `count` bytes.
    pub(super) fn sometimes<T>(&mut self, count: u32, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(count).then(|| make(self))
    }

    /// Something unusual, now and then.
    pub(super) fn rarely<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.sometimes(self.rarity, make)
    }

    pub(super) fn any<T: Copy>(&mut self, all: &[T]) -> T {
        all[usize::from(self.byte()) % all.len()]
    }

    pub(super) fn several<T, const N: usize>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> [T; N] {
        std::array::from_fn(|_| make(self))
    }

    /// Mostly `usual`, and otherwise a small number or one at the edge of a type.
    pub(super) fn near(&mut self, usual: u32) -> u32 {
        const EDGES: [u32; 10] = [0, 255, 2048, 16384, 32768, 65536, (1 << 31) - 1, 1 << 31, !1, !0];
        self.rarely(|it| if it.one_in(2) { it.any(&EDGES) } else { it.below(40) }).unwrap_or(usual)
    }

    /// Mostly a number from -2 to 2, and otherwise one at the edge of the floats, or any bits.
    pub(super) fn float(&mut self) -> f32 {
        const EDGES: [f32; 10] = [0.0, 1e-45, 1e-38, 1e-7, 1.0, 256.0, 32768.0, 1e9, f32::MAX, f32::INFINITY];
        match self.byte() {
            step @ ..=240 => (f32::from(step) - 120.0) / 60.0,
            241..254 => self.any(&EDGES) * self.any(&[1.0, -1.0]),
            254 => f32::NAN,
            255 => f32::from_bits(self.word()),
        }
    }

    /// Mostly `usual`, and otherwise any [`float`](Self::float).
    pub(super) fn float_near(&mut self, usual: f32) -> f32 {
        self.sometimes(8, Self::float).unwrap_or(usual)
    }
}

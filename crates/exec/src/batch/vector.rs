//! Runs code with the widest vector instructions that this processor has.
//!
//! The crate is compiled for the baseline processor. [`Vectors::run`] and `with_simd!` enter a function that is
//! compiled with more target features, such as AVX2, and only code that is inlined into that function inherits them. So
//! each function and closure that a vector loop calls is `#[inline(always)]`. One that is not inlined is compiled for
//! the baseline, and each vector operation in it becomes a call.

use super::{Chunk, HALF, each};
use fearless_simd::prelude::*;
use fearless_simd::{Level, mask32x16, u32x16};

/// The vector instructions of this processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vectors(pub Level);

impl Vectors {
    pub(crate) fn detect() -> Self {
        Self(Level::new())
    }

    /// Runs `job`, compiled for them. It and all that it calls must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn run(self, job: impl FnOnce()) {
        self.run_or(job, apart);
    }

    /// As [`run`](Self::run), but an x86 processor without AVX2 runs `fallback`. Each copy of `job` takes build time.
    #[inline(always)]
    pub(crate) fn run_or<Job: FnOnce()>(self, job: Job, fallback: impl FnOnce(Job)) {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(simd) => fearless_simd::Simd::vectorize(simd, job),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(simd) => fearless_simd::Simd::vectorize(simd, job),
            _ => {
                if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
                    fallback(job)
                } else {
                    job()
                }
            }
        }
    }
}

/// Evaluates `$body`, compiled for `$vectors`, with `$simd` as their token. All that it calls must be `#[inline(always)]`.
///
/// Each copy takes build time, so all x86 processors without AVX2 share the one for SSE2.
macro_rules! with_simd {
    ($vectors:expr, $simd:ident => $body:expr) => {
        match $vectors.0 {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
            #[cfg(target_arch = "x86_64")]
            level => {
                let $simd = level.as_sse2().expect("x86-64 has SSE2");
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
        }
    };
}
pub(crate) use with_simd;

/// Runs one of many alternative loops. A debug build gives it a frame of its own, since it would not let their
/// variables share room on the stack.
#[inline(always)]
pub(crate) fn alternative<S: Simd>(simd: S, job: impl FnOnce()) {
    #[cfg(debug_assertions)]
    simd.vectorize(job);
    #[cfg(not(debug_assertions))]
    {
        _ = simd;
        job();
    }
}

/// Keeps `job` out of its caller, whose frame then stays small.
#[inline(never)]
fn apart(job: impl FnOnce()) {
    job();
}

/// A chunk as two vectors.
#[derive(Clone, Copy)]
pub(crate) struct Halves<S: Simd>(pub [u32x16<S>; 2]);

impl<S: Simd> Halves<S> {
    #[inline(always)]
    pub(crate) fn of(simd: S, chunk: Chunk) -> Self {
        Self([u32x16::from_slice(simd, &chunk[..HALF]), u32x16::from_slice(simd, &chunk[HALF..])])
    }

    #[inline(always)]
    pub(crate) fn splat(simd: S, word: u32) -> Self {
        Self([u32x16::splat(simd, word); 2])
    }

    #[inline(always)]
    pub(crate) fn lane_numbers(simd: S) -> Self {
        Self::of(simd, each(|lane| lane as u32))
    }

    #[inline(always)]
    pub(crate) fn map(self, function: impl Fn(u32x16<S>) -> u32x16<S>) -> Self {
        Self([function(self.0[0]), function(self.0[1])])
    }

    #[inline(always)]
    pub(crate) fn zip(self, other: Self, function: impl Fn(u32x16<S>, u32x16<S>) -> u32x16<S>) -> Self {
        Self([function(self.0[0], other.0[0]), function(self.0[1], other.0[1])])
    }

    /// A bit for each lane that passes `test`.
    #[inline(always)]
    pub(crate) fn lanes_where(self, test: impl Fn(u32x16<S>) -> mask32x16<S>) -> u32 {
        (test(self.0[0]).to_bitmask() | test(self.0[1]).to_bitmask() << HALF) as u32
    }

    #[inline(always)]
    pub(crate) fn nonzero_lanes(self) -> u32 {
        self.lanes_where(
            #[inline(always)]
            |words| words.simd_ne(0),
        )
    }

    /// Its own words in the lanes that have a bit in `lanes`, and those of `other` in the rest.
    #[inline(always)]
    pub(crate) fn only_in(self, lanes: u32, other: Self) -> Self {
        let simd = self.0[0].simd;
        let low = mask32x16::from_bitmask(simd, lanes.into()).select(self.0[0], other.0[0]);
        Self([low, mask32x16::from_bitmask(simd, (lanes >> HALF).into()).select(self.0[1], other.0[1])])
    }

    /// The four bytes from each of `offsets` on. Those past the chunk are arbitrary.
    #[inline(always)]
    pub(crate) fn bytes_at(self, offsets: u32x16<S>) -> u32x16<S> {
        let (simd, indices) = (offsets.simd, offsets * 0x0101_0101 + 0x0302_0100);
        simd.concat_swizzle_dyn_u8x64(self.0[0].bitcast(), self.0[1].bitcast(), indices.bitcast()).bitcast()
    }

    /// The word of each of `lanes`, which is arbitrary if there is no such lane.
    #[inline(always)]
    pub(crate) fn shuffled(self, lanes: Self) -> Self {
        Self([self.bytes_at(lanes.0[0] << 2), self.bytes_at(lanes.0[1] << 2)])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),+) => {$(
        impl<S: Simd> std::ops::$name for Halves<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self([self.0[0].$method(other.0[0]), self.0[1].$method(other.0[1])])
            }
        }
    )+};
}
operators!(Sub sub, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<S: Simd> From<Halves<S>> for Chunk {
    #[inline(always)]
    fn from(Halves([low, high]): Halves<S>) -> Self {
        bytemuck::cast([<[u32; HALF]>::from(low), high.into()])
    }
}

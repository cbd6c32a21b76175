//! Runs code with the widest vector instructions that this processor has.

use fearless_simd::Level;

/// The vector instructions of this processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vectors(pub Level);

impl Vectors {
    pub(crate) fn detect() -> Self {
        Self(Level::new())
    }

    /// Runs `job`, compiled for them. It and all that it calls must be `#[inline(always)]`.
    ///
    /// Every use is compiled once for each case here, so the levels that gain little over the baseline have none.
    #[inline(always)]
    pub(crate) fn run<R>(self, job: impl FnOnce() -> R) -> R {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(simd) => fearless_simd::Simd::vectorize(simd, job),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(simd) => fearless_simd::Simd::vectorize(simd, job),
            _ => baseline(job),
        }
    }
}

/// Apart from its caller, whose frame then stays small.
#[inline(never)]
fn baseline<R>(job: impl FnOnce() -> R) -> R {
    job()
}

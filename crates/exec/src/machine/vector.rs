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

/// Keeps `job` out of its caller, whose frame then stays small.
#[inline(never)]
fn apart(job: impl FnOnce()) {
    job();
}

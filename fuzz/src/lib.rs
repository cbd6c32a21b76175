//! What the targets that take binary modules share.

/// Mostly changes a module as a module, and otherwise as bytes. The arguments and result are libFuzzer's.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let tries = if random.u8(..8) == 0 { 0 } else { 4 };
    let mutant = (0..tries).find_map(|_| spirvkit_properties::mutate(&data[..size], &mut random));
    match mutant.filter(|mutant| mutant.len() <= max_size) {
        Some(mutant) => {
            data[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Makes a binary the fuzz target for a property of modules.
#[macro_export]
macro_rules! module_target {
    ($property:ident) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            spirvkit_properties::$property(bytes);
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });
    };
}

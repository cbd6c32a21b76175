//! What the targets share: mutators that know the form of their input.

/// Makes a mutant of a file, if it can.
pub type Mutator = fn(&[u8], &mut fastrand::Rng) -> Option<Vec<u8>>;

/// Changes a file with `mutator` in `eighths` of eight cases, and otherwise as bytes. The other arguments and the
/// result are libFuzzer's.
pub fn mutate(mutator: Mutator, eighths: u8, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let tries = if random.u8(..8) < eighths { 4 } else { 0 };
    let mutant = (0..tries).find_map(|_| mutator(&data[..size], &mut random));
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
            $crate::mutate(spirvkit_properties::mutate, 7, data, size, max_size, seed)
        });
    };
}

/// Makes a binary the fuzz target for properties of texts.
#[macro_export]
macro_rules! text_target {
    (|$text:ident| $properties:expr) => {
        libfuzzer_sys::fuzz_target!(|$text: &[u8]| {
            $properties;
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(spirvkit_properties::mutate_text, 5, data, size, max_size, seed)
        });
    };
}

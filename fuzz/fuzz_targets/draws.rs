#![no_main]
libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    spirvkit_properties::draw(choices);
    spirvkit_properties::transfer(choices);
});

#![no_main]
libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    spirvkit_properties::assembler(text);
});

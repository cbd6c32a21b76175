#![no_main]
spirvkit_fuzz::text_target!(|script| spirvkit_properties::amber(script, ".".as_ref()));

#![no_main]
spirvkit_fuzz::module_target!(diff);

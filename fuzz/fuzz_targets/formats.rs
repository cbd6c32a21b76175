#![no_main]
use spirvkit_properties::{array, hex, profile};

spirvkit_fuzz::text_target!(|file| [array(file), hex(file), profile(file)]);

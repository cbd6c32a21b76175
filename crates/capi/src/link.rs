//! The linker, which only the C++ interface offers.

use crate::boundary::{Out, call, items_of, required, string_at};
use crate::context::Context;
use crate::text::Binary;
use crate::validate::ConstBinary;
use spirvkit::compatibility::{Detail, Failure, ResultCode, read};
use spirvkit::graph::link::{self, Input, LinkError};
use std::ffi::c_char;

/// `spirvkit_link_input`
#[repr(C)]
struct LinkInput {
    name: *const c_char,
    binary: ConstBinary,
}

/// `spirvkit_link_options`
#[repr(C)]
struct LinkOptions {
    create_library: bool,
    allow_partial_linkage: bool,
    allow_pointer_mismatch: bool,
    use_highest_version: bool,
    has_function_variants: bool,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spirvkitLink(
    context: Option<&Context>,
    inputs: *const LinkInput,
    count: usize,
    switches: LinkOptions,
    linked: Out<'_, Box<Binary>>,
) -> ResultCode {
    call(Context::consumer(context), None, || {
        required(context, "context")?;
        let linked = required(linked, "linked")?;
        if switches.has_function_variants {
            return Err(Failure::new(ResultCode::UNSUPPORTED, "spirvkit does not link function variants"));
        }
        let mut named = Vec::new();
        // SAFETY: the bridge asks for that many inputs.
        for (input, number) in unsafe { items_of(inputs, count) }.iter().zip(1..) {
            // SAFETY: the bridge asks for a string or null, and for that many words.
            let (name, bytes) = unsafe { (string_at(input.name), input.binary.bytes()?) };
            let name = if name.is_empty() { format!("input {number}") } else { String::from_utf8_lossy(name).into() };
            let module = read(bytes).map_err(|failure| about(&name, failure))?;
            named.push((name, module));
        }
        let mut options = link::Options::default();
        options.create_library = switches.create_library;
        options.allow_partial_linkage = switches.allow_partial_linkage;
        options.allow_pointer_mismatch = switches.allow_pointer_mismatch;
        options.use_highest_version = switches.use_highest_version;
        let inputs: Vec<Input<'_>> = named.iter().map(|(name, module)| Input { name, module }).collect();
        let words = link::link_to_words(&inputs, &options).map_err(|error| match error {
            LinkError::Conflicts(conflicts) => {
                let Input { name, module } = inputs[conflicts[0].input];
                let mut failure = Failure::in_module(module.clone(), &conflicts[0].diagnostic, Detail::Names);
                failure.code = ResultCode::INVALID_BINARY;
                about(name, failure)
            }
            error => Failure::new(ResultCode::INVALID_BINARY, error.to_string()),
        })?;
        linked.write(Binary::of(words));
        Ok(())
    })
}

fn about(input: &str, mut failure: Failure) -> Failure {
    failure.message.insert_str(0, &format!("{}: ", spirvkit::printable(input)));
    failure
}

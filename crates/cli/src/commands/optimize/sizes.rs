//! The line on a terminal that says how much smaller the modules have become.

use spirvkit::Module;
use std::io::IsTerminal;
use std::sync::Mutex;

/// The size of one or more modules.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    instructions: usize,
}

impl Size {
    fn add(&mut self, module: &Module<'_>) {
        self.bytes += size_of_val(module.words());
        self.instructions += module.instruction_count() as usize;
    }
}

/// The sizes of the inputs and of the results, summed.
#[derive(Default)]
pub(super) struct Sizes(Mutex<[Size; 2]>);

impl Sizes {
    pub(super) fn add(&self, input: &Module<'_>, result: &[u32]) {
        if std::io::stderr().is_terminal()
            && let Ok(result) = Module::from_words(result)
            && let Ok([before, after]) = self.0.lock().as_deref_mut()
        {
            before.add(input);
            after.add(&result);
        }
    }

    pub(super) fn show(self) {
        let Ok([before, after]) = self.0.into_inner() else { return };
        if before.bytes > 0 {
            let change = 100.0 * (after.bytes as f64 / before.bytes as f64 - 1.0);
            crate::input::show_note(format_args!(
                "{} instructions in {} bytes became {} in {} ({change:+.1}%)",
                before.instructions, before.bytes, after.instructions, after.bytes
            ));
        }
    }
}

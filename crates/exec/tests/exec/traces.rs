use crate::compiled;
use spirvkit_core::Place;
use spirvkit_exec::{Bindings, Executed, Observer, Options, Slot, TraceFilter};
use std::sync::Mutex;

#[derive(Default)]
struct Log {
    lines: Mutex<Vec<String>>,
    profile: Mutex<Vec<Executed>>,
}

impl Observer for Log {
    fn trace(&self, _: Place, line: &str) {
        self.lines.lock().unwrap().push(line.to_owned());
    }

    fn profile(&self, instructions: &[Executed]) {
        self.profile.lock().unwrap().extend(instructions);
    }
}

/// Runs a softmax over two numbers.
fn run(name: &str, options: &Options) -> Log {
    let (log, push, mut data) = (Log::default(), [2, 1f32.to_bits()], [1f32, 3.0]);
    let mut bindings = Bindings::new().read(Slot::PushConstants, &push).write((0, 0), &mut data);
    compiled(name, options).unwrap().dispatch_with([1; 3], &mut bindings, &log).unwrap();
    log
}

/// The trace of invocation 1, with `|` between its lines.
fn trace(name: &str, narrow: impl FnOnce(&mut TraceFilter)) -> String {
    let mut options = Options::default();
    options.trace = Some([1, 0, 0]);
    narrow(&mut options.trace_filter);
    run(name, &options).lines.into_inner().unwrap().join("|")
}

const END: &str = "vals[1] = 8.0|barrier|sum = 0.0|k = 0|loop goes on|sum = 2.0|k = 1|loop goes on|sum = 10.0|k = 2|\
                   loop ends|if: true|data[1] = 0.8";

#[test]
fn a_trace_is_in_the_terms_of_the_source() {
    assert_eq!(trace("softmax.comp", |_| {}), format!("i = 1|if: true|weight(x = 3.0)|  return 8.0|{END}"));
}

#[test]
fn an_optimised_module_is_traced_through_its_debug_information() {
    assert_eq!(trace("softmax.optimised", |_| {}), format!("i = 1|if: true|in weight:|  x = 3.0|{END}"));
}

#[test]
fn a_trace_is_filtered_by_variable_line_and_function() {
    let reads = "vals[1] = 8.0|read vals[0]: 2.0|read vals[1]: 8.0|read vals[1]: 8.0";
    assert_eq!(trace("softmax.comp", |filter| filter.variables.push("vals".into())), reads);
    assert_eq!(trace("softmax.comp", |filter| filter.lines.push(17..=18)), "sum = 2.0|sum = 10.0|if: true");
    assert_eq!(trace("softmax.comp", |filter| filter.functions.push("weight".into())), "  return 8.0");
    assert_eq!(trace("softmax.optimised", |filter| filter.functions.push("weight".into())), "  x = 3.0");
}

#[test]
fn a_profile_counts_invocations_and_idle_lanes() {
    for mut options in [Options::default(), Options::fast()] {
        options.profile = true;
        let profile = run("softmax.comp", &options).profile.into_inner().unwrap();
        let counts = std::collections::BTreeSet::from_iter(profile.iter().map(|it| (it.invocations, it.lanes)));
        // Branches that half take, straight code, the loop's body, and its test.
        assert_eq!(Vec::from_iter(counts), [(2, 4), (4, 4), (8, 8), (12, 12)]);
    }
}

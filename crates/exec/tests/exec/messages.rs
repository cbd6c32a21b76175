use crate::Shader;
use spirvkit_core::Place;
use spirvkit_exec::{Bindings, Observer, Options};
use std::sync::Mutex;

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn print(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }

    fn trace(&self, _: Place, value: &str) {
        self.print(value);
    }
}

fn log_of(shader: &Shader<'_>, options: &Options, groups: u32) -> Vec<String> {
    let (log, mut data) = (Log::default(), [5u32; 8]);
    let mut bindings = Bindings::new().write((0, 0), &mut data);
    shader.prepare(options).unwrap().dispatch_with([groups, 1, 1], &mut bindings, &log).unwrap();
    log.0.into_inner().unwrap()
}

#[test]
fn printf_formats_as_c_does() {
    let shader = Shader {
        capabilities: r#"OpExtension "SPV_KHR_non_semantic_info"; %printf = OpExtInstImport "NonSemantic.DebugPrintf""#,
        strings: r#"%format = OpString "%v3u%% %04X %-3d| %8.2f %e %g %a""#,
        globals: "%f = OpConstant %float -1234.5",
        ..Shader::new(2, "%none = OpExtInst %void %printf 1 %format %id %u171 %u4294967295 %f %f %f %f")
    };
    let expected = |id| format!("{id}, 0, 0% 00AB -1 | -1234.50 -1.234500e+03 -1234.5 -0x1.34ap+10");
    assert_eq!(log_of(&shader, &Options::fast(), 1), [0, 1].map(expected));
}

#[test]
fn a_trace_has_the_values_of_one_invocation() {
    let body =
        "%half = OpConvertUToF %float %i; %zero = OpISub %uint %i %u6; %bad = OpUDiv %uint %x %zero; OpStore %own %i";
    let mut options = Options::default();
    (options.trace, options.trace_filter.every_value) = (Some([6, 0, 0]), true);
    assert_eq!(log_of(&Shader::new(4, body), &options, 2), ["[6, 0, 0]", "6", "5", "6.0", "0", "undefined", "6"]);
}

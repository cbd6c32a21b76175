//! Where this crate must differ from `spirv-tools`, it says so.

use spirv_tools::assembler::{self, Assembler};
use spirv_tools::error::Message;
use spirv_tools::opt::{self, Optimizer, Passes};
use spirv_tools::{SpirvResult, TargetEnv};

const LIBRARY: &str = "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450";

#[test]
fn an_absent_pass_fails_the_run_by_name() {
    let binary = assembler::create(None).assemble(LIBRARY, Default::default()).unwrap();
    let mut heard = Vec::new();
    let mut optimizer = opt::create(None);
    let mut listen = |message: Message| heard.push(message.message);
    assert!(optimizer.register_pass(Passes::Null).optimize(&binary, &mut listen, None).is_ok());
    let error = optimizer.register_pass(Passes::LoopPeeling).optimize(&binary, &mut listen, None).unwrap_err();
    assert_eq!(error.inner, SpirvResult::Unsupported);
    assert!(heard.len() == 1 && heard[0].contains("--loop-peeling"), "{heard:?}");
}

#[test]
fn every_environment_but_webgpu_is_known() {
    for target in spirvkit::Target::ALL {
        let env: TargetEnv = target.name().parse().unwrap();
        assert!(assembler::create(Some(env)).assemble(LIBRARY, Default::default()).is_ok(), "{env}");
    }
    let error = assembler::create(Some(TargetEnv::WebGPU_0_DEPRECATED)).assemble(LIBRARY, Default::default());
    assert_eq!(error.unwrap_err().inner, SpirvResult::Unsupported);
}

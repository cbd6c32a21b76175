//! Versions, target environments and contexts.

use crate::boundary::{Out, c_string, string_at};
use crate::consumer::Consumer;
use crate::tables::{ENVIRONMENTS, value_of};
use spirvkit::{SPIRV_TOOLS_VERSION, Target};
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionString() -> *const c_char {
    static VERSION: LazyLock<CString> = LazyLock::new(|| c_string(format!("v{SPIRV_TOOLS_VERSION}")));
    VERSION.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    static DETAILS: LazyLock<CString> = LazyLock::new(|| c_string(spirvkit::spirv_tools_banner()));
    DETAILS.as_ptr()
}

fn row_of(env: u32) -> Option<usize> {
    ENVIRONMENTS.iter().position(|&(.., value)| value == env)
}

#[unsafe(no_mangle)]
extern "C" fn spvTargetEnvDescription(env: u32) -> *const c_char {
    static DESCRIPTIONS: LazyLock<Vec<CString>> =
        LazyLock::new(|| ENVIRONMENTS.iter().map(|(target, ..)| c_string(target.description())).collect());
    row_of(env).map_or(c"".as_ptr(), |row| DESCRIPTIONS[row].as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvParseTargetEnv(name: *const c_char, env: Out<'_, u32>) -> bool {
    // SAFETY: the header asks for a string or null.
    let target = Target::at_start_of(&String::from_utf8_lossy(unsafe { string_at(name) }));
    give(target.unwrap_or(Target::SPV_1_0), env);
    target.is_some()
}

#[unsafe(no_mangle)]
extern "C" fn spvParseVulkanEnv(vulkan_version: u32, spirv_version: u32, env: Out<'_, u32>) -> bool {
    let has_both = |target: &&Target| {
        let (major, minor) = target.client_version();
        target.is_vulkan()
            && (u32::from(major) << 22 | u32::from(minor) << 12) >= vulkan_version
            && target.spirv_version().word() >= spirv_version
    };
    Target::ALL.iter().find(has_both).map(|&target| give(target, env)).is_some()
}

fn give(target: Target, env: Out<'_, u32>) {
    if let Some(env) = env {
        env.write(value_of(ENVIRONMENTS, target));
    }
}

pub(crate) fn target_of(env: u32) -> Option<Target> {
    row_of(env).map(|row| ENVIRONMENTS[row].0)
}

/// `spv_context_t`
pub(crate) struct Context {
    pub target: Target,
    consumer: Consumer,
}

impl Context {
    pub(crate) fn consumer(this: Option<&Self>) -> Option<&Consumer> {
        this.map(|this| &this.consumer)
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvContextCreate(env: u32) -> Option<Box<Context>> {
    target_of(env).map(|target| Box::new(Context { target, consumer: Consumer::NONE }))
}

#[unsafe(no_mangle)]
extern "C" fn spirvkitContextSetConsumer(this: Option<&mut Context>, consumer: Consumer) {
    if let Some(this) = this {
        this.consumer = consumer;
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_installed_files_give_the_same_version() {
        let line = format!("Version: {}.", spirvkit::SPIRV_TOOLS_VERSION);
        assert!(include_str!("../install/SPIRV-Tools.pc.in").contains(&line));
        let changes = format!("v{} $", spirvkit::SPIRV_TOOLS_VERSION);
        assert!(include_str!("../install/InPlaceOfSource.cmake").contains(&changes));
    }
}

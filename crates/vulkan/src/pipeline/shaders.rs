//! Shader modules, and the stages that pipelines make of them.

use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::Given;
use crate::objects::{self, Object, Resolve};
use crate::reports;
use ash::vk::{self, Handle};
use spirvkit_core::specialization::{SpecValue, SpecValues, Specialization};
use spirvkit_core::{Diagnostic, Diagnostics, Severity};
use spirvkit_device::DeviceError;
use spirvkit_exec::Options;
use spirvkit_journal::{Shader, rules};
use spirvkit_validate::Validate;
use std::sync::Arc;

pub(crate) struct ShaderModule {
    pub module: spirvkit_device::ShaderModule,
    pub digest: u64,
}

impl Object for ShaderModule {
    fn rename(&self, name: &str) {
        self.module.name().set(name);
    }
}

/// Reports why `command` cannot run a module, and gives the failure for that.
pub(crate) fn refusal(command: &str, error: DeviceError) -> Failure {
    let DeviceError::Module(module, diagnostics) = error else { return error.into() };
    for diagnostic in diagnostics.list.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error) {
        reports::call(command, diagnostic, module.as_ref().map(reports::shader));
    }
    vk::Result::ERROR_UNKNOWN.into()
}

impl ShaderModule {
    fn new(info: &Given<vk::ShaderModuleCreateInfo>) -> Result<Self> {
        let module =
            spirvkit_device::ShaderModule::parse(info.code()).map_err(|it| refusal("vkCreateShaderModule", it))?;
        Ok(Self { digest: Shader::digest(module.module().words()), module })
    }
}

pub(crate) fn create_shader_module(_: &Device, info: &Given<vk::ShaderModuleCreateInfo>) -> Result<vk::ShaderModule> {
    Ok(objects::create(ShaderModule::new(info)?))
}

/// One shader of a pipeline.
pub(crate) struct Stage {
    pub shader: Arc<ShaderModule>,
    pub options: Options,
}

fn constants(info: &Given<vk::SpecializationInfo>) -> Result<SpecValues> {
    info.map_entries().iter().try_fold(SpecValues::new(), |values, entry| {
        let bytes = info.data().get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
        require!(bytes.is_some(), "the specialisation constant {} is outside its data", entry.constant_id);
        let bits = bytes.unwrap_or_default().iter().take(8).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Ok(values.with(entry.constant_id, SpecValue::Bits(bits)))
    })
}

impl Stage {
    pub(super) fn new(device: &Device, info: &Given<vk::PipelineShaderStageCreateInfo>) -> Result<Self> {
        let shader = match info.next::<vk::ShaderModuleCreateInfo>() {
            Some(code) if info.module.is_null() => Arc::new(ShaderModule::new(code)?),
            _ => info.module.get()?,
        };
        let mut options = device.options.clone();
        options.entry = Some(info.name().to_string_lossy().into_owned());
        if let Some(given) = info.specialization_info() {
            options.constants = constants(given)?.known_to(shader.module.module());
        }
        if let Some(required) = info.next::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>() {
            options.subgroup_size = required.required_subgroup_size;
        }
        Ok(Self { shader, options })
    }

    /// Warns if the module, which can be run, breaks a rule of Vulkan or needs what the program has not enabled.
    pub(super) fn check(&self, device: &Device, command: &str) {
        let module = &self.shader.module;
        let Ok(constants) = Specialization::new(module.module(), &self.options.constants) else { return };
        let verdict =
            constants.validate_for(std::slice::from_ref(&device.enabled), spirvkit_validate::Options::default());
        if let Err(diagnostics) = verdict {
            reports::call(command, as_one_warning(&diagnostics), Some(reports::shader(module)));
        }
    }
}

fn as_one_warning(diagnostics: &Diagnostics) -> Diagnostic {
    let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error).count() + diagnostics.omitted;
    let first = diagnostics[0].clone();
    let others =
        if errors > 1 { format!(", and `spirvkit validate` finds {} more", errors - 1) } else { String::new() };
    let mut warning = Diagnostic::new(
        &rules::INVALID_MODULE,
        first.place,
        format!("{} ({}{others})", first.message, first.rule.name),
    );
    warning.vuid = first.vuid;
    warning.related = first.related;
    warning
}

//! Templates, which say where the descriptors lie in a struct of the program's own. `ffi::untyped` reads those.

use crate::device::Device;
use crate::failure::Result;
use crate::ffi::Given;
use crate::objects::{self, Object};
use ash::vk;

pub(crate) struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where it pushes descriptors, if it is for that.
    pub bind_point: vk::PipelineBindPoint,
}

impl Object for Template {}

pub(crate) fn create_descriptor_update_template(
    _: &Device,
    info: &Given<vk::DescriptorUpdateTemplateCreateInfo>,
) -> Result<vk::DescriptorUpdateTemplate> {
    Ok(objects::create(Template {
        entries: info.descriptor_update_entries().to_vec(),
        bind_point: info.pipeline_bind_point,
    }))
}

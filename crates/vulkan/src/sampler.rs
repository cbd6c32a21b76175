//! Samplers.

use crate::convert::{compare_op, nth};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::Given;
use crate::objects::{self, Object};
use ash::vk;
use spirvkit_exec::{AddressMode, Filter, Sampler};

impl Object for Sampler {}

const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];

pub(crate) fn filter(filter: vk::Filter) -> Result<Filter> {
    nth(&FILTERS, filter.as_raw(), filter)
}

fn address_mode(mode: vk::SamplerAddressMode) -> Result<AddressMode> {
    use AddressMode::*;
    nth(&[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge], mode.as_raw(), mode)
}

pub(crate) fn create_sampler(_: &Device, info: &Given<vk::SamplerCreateInfo>) -> Result<vk::Sampler> {
    let reduction = info.next::<vk::SamplerReductionModeCreateInfo>().map(|it| it.reduction_mode);
    if reduction.is_some_and(|mode| mode != vk::SamplerReductionMode::WEIGHTED_AVERAGE) {
        return Err(Failure::lacking("samplerFilterMinmax"));
    }
    let mut sampler = Sampler::NEAREST;
    sampler.mag_filter = filter(info.mag_filter)?;
    sampler.min_filter = filter(info.min_filter)?;
    sampler.mip_filter = nth(&FILTERS, info.mipmap_mode.as_raw(), info.mipmap_mode)?;
    sampler.address =
        [address_mode(info.address_mode_u)?, address_mode(info.address_mode_v)?, address_mode(info.address_mode_w)?];
    sampler.lod_bias = info.mip_lod_bias;
    sampler.min_lod = info.min_lod;
    sampler.max_lod = info.max_lod;
    sampler.unnormalized = info.unnormalized_coordinates != vk::FALSE;
    if info.anisotropy_enable != vk::FALSE {
        sampler.max_anisotropy = info.max_anisotropy;
    }
    if info.compare_enable != vk::FALSE {
        sampler.compare = compare_op(info.compare_op)?;
    }
    if sampler.address.contains(&AddressMode::ClampToBorder) {
        // Each colour has one number for floats and the next for integers.
        let colours = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0; 4]];
        sampler.border = nth(&colours, info.border_color.as_raw() / 2, info.border_color)?;
    }
    Ok(objects::create(sampler))
}

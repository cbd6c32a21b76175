//! The global variables that the host provides for or sizes: descriptors, push constants and the rest.

use crate::context::{Context, Result, reserve_first};
use crate::global::Global;
use crate::types::Types;
use crate::{Length, Name, Range, TypeInfo, TypeKind, rules};
use spirvkit_core::grammar::{BuiltIn, Decoration, Dim, StorageClass};
use spirvkit_core::{Decorations, Id, ImageType};
use std::fmt;

/// A variable that is bound through a descriptor set.
///
/// See the [example of `Reflection`](crate::Reflection).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Binding<'m> {
    /// Its result id.
    pub variable: Id,
    /// Its name, which is empty for a block without an instance name.
    pub name: Name<'m>,
    /// Its `DescriptorSet`.
    pub set: Option<u32>,
    /// Its `Binding`.
    pub binding: Option<u32>,
    /// The kind of descriptor that it needs.
    pub kind: DescriptorKind,
    /// How many it needs, unless it is a run-time array.
    pub count: Option<u32>,
    /// Its type, with any array levels, unless it is untyped.
    pub ty: Option<Id>,
    /// Its contents, if it is a typed buffer.
    pub block: Option<Block<'m>>,
    /// Its properties, if it is an image or a texel buffer.
    pub image: Option<ImageType>,
    /// Its `InputAttachmentIndex`.
    pub input_attachment_index: Option<u32>,
    /// Whether it, or every member of its block, is declared `NonWritable`.
    pub non_writable: bool,
    /// Whether it, or every member of its block, is declared `NonReadable`.
    pub non_readable: bool,
    /// Whether another variable has the same set and binding.
    pub aliased: bool,
}

impl<'m> Binding<'m> {
    /// What the shader's author calls it: its name, or else that of its block.
    pub fn label(&self) -> Name<'m> {
        self.block.filter(|_| self.name.is_empty()).map_or(self.name, |block| block.name)
    }
}

/// A `VkDescriptorType`, to whose value it casts. It displays in lower case, without prefix or vendor.
///
/// See the [example of `Reflection`](crate::Reflection).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[repr(i32)]
pub enum DescriptorKind {
    /// `VK_DESCRIPTOR_TYPE_SAMPLER`.
    Sampler = 0,
    /// `VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER`.
    CombinedImageSampler = 1,
    /// `VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE`.
    SampledImage = 2,
    /// `VK_DESCRIPTOR_TYPE_STORAGE_IMAGE`.
    StorageImage = 3,
    /// `VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER`.
    UniformTexelBuffer = 4,
    /// `VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER`.
    StorageTexelBuffer = 5,
    /// `VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER`. A shader cannot tell it from the dynamic and inline kinds.
    UniformBuffer = 6,
    /// `VK_DESCRIPTOR_TYPE_STORAGE_BUFFER`. A shader cannot tell it from the dynamic kind.
    StorageBuffer = 7,
    /// `VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT`.
    InputAttachment = 10,
    /// `VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR`.
    AccelerationStructure = 1_000_150_000,
    /// `VK_DESCRIPTOR_TYPE_SAMPLE_WEIGHT_IMAGE_QCOM`.
    SampleWeightImage = 1_000_440_000,
    /// `VK_DESCRIPTOR_TYPE_BLOCK_MATCH_IMAGE_QCOM`.
    BlockMatchImage = 1_000_440_001,
    /// `VK_DESCRIPTOR_TYPE_TENSOR_ARM`.
    Tensor = 1_000_460_000,
}

impl fmt::Display for DescriptorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::SampledImage => "sampled_image",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::SampleWeightImage => "sample_weight_image",
            Self::BlockMatchImage => "block_match_image",
            Self::Tensor => "tensor",
        })
    }
}

/// The contents of a buffer or of push constants.
///
/// See the [example of `PushConstants`](crate::PushConstants).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Block<'m> {
    /// Its struct, which has the members.
    pub ty: Id,
    /// That struct's name.
    pub name: Name<'m>,
    /// Where its farthest member ends, with no element of a run-time array.
    pub size: u64,
}

/// A variable in the `PushConstant` storage class.
///
/// ```
/// # use spirvkit_reflect::Reflect;
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let pushed = &reflection.push_constants()[0];
/// assert_eq!(pushed.range.unwrap().end(), 12);
/// let level = &reflection.ty(pushed.block.unwrap().ty).members()[1];
/// assert_eq!((&*level.name.to_str(), level.offset), ("level", Some(8)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct PushConstants<'m> {
    /// Its result id.
    pub variable: Id,
    /// Its name.
    pub name: Name<'m>,
    /// Its contents, unless it is untyped.
    pub block: Option<Block<'m>>,
    /// The bytes from its lowest member to its farthest end.
    pub range: Option<Range>,
}

/// A shared variable that is neither a descriptor, push constants, an input nor an output.
///
/// ```
/// # use spirvkit_core::grammar::StorageClass;
/// # use spirvkit_reflect::Reflect;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// for shared in module.reflect()?.variables().iter().filter(|it| it.storage == StorageClass::Workgroup) {
///     println!("{} is in workgroup memory", shared.name);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Variable<'m> {
    /// Its result id.
    pub variable: Id,
    /// Its name.
    pub name: Name<'m>,
    /// Where it is held.
    pub storage: StorageClass,
    /// Its type, unless it is untyped.
    pub ty: Option<Id>,
    /// Its `Location`, which a ray payload, a tile image or an OpenGL uniform may have.
    pub location: Option<u32>,
    /// Its `Binding`, which an OpenGL atomic counter has.
    pub binding: Option<u32>,
    /// `ResourceHeapEXT` or `SamplerHeapEXT`, if it is a descriptor heap.
    pub builtin: Option<BuiltIn>,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub(crate) struct Resources<'m> {
    pub bindings: Vec<Binding<'m>>,
    pub push_constants: Vec<PushConstants<'m>>,
    pub variables: Vec<Variable<'m>>,
}

impl<'m> Resources<'m> {
    pub(crate) fn add(&mut self, cx: &Context<'_, 'm>, global: Global<'m>) -> Result<()> {
        let Global { id: variable, storage, .. } = global;
        if matches!(storage, StorageClass::Input | StorageClass::Output | StorageClass::Private) {
            return Ok(());
        }
        let data = global.data_type(cx)?;
        let ty = data.map(|data| data.id);
        let whole = data.unwrap_or(Types::NOT_A_TYPE);
        let innermost = cx.types.innermost(whole);
        let name = cx.name(variable);
        let decorations = Stated::of(cx.module.decorations(variable));
        let Stated { set, binding, builtin, location, input_attachment_index, .. } = decorations;
        let block = || ty.map(|_| block(cx, variable, innermost)).transpose();
        if storage == StorageClass::PushConstant {
            let block = block()?;
            let offset = innermost.traits.lowest_offset;
            let range = block.map(|block| Range { offset, size: block.size.saturating_sub(offset.into()) });
            self.push_constants.push(PushConstants { variable, name, block, range });
        } else if let Some(kind) =
            descriptor_kind(storage, innermost, decorations.image_kind).filter(|_| builtin.is_none())
        {
            let is_buffer = matches!(kind, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer);
            reserve_first(&mut self.bindings);
            self.bindings.push(Binding {
                variable,
                name,
                set,
                binding,
                kind,
                count: descriptor_count(cx, variable, whole)?,
                ty,
                block: if is_buffer { block()? } else { None },
                image: match innermost.kind {
                    TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
                    _ => None,
                },
                input_attachment_index,
                non_writable: innermost.traits.non_writable || decorations.non_writable,
                non_readable: innermost.traits.non_readable || decorations.non_readable,
                aliased: false,
            });
        } else {
            self.variables.push(Variable { variable, name, storage, ty, location, binding, builtin });
        }
        Ok(())
    }

    /// Sorts the bindings, and marks those that share a set and a binding.
    pub(crate) fn finish(&mut self) {
        self.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        for group in self.bindings.chunk_by_mut(|a, b| (a.set, a.binding) == (b.set, b.binding)) {
            let aliased = group.len() > 1 && group[0].binding.is_some();
            group.iter_mut().for_each(|binding| binding.aliased = aliased);
        }
    }

    /// The ids of the bindings, then the push constants, then the other variables.
    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> {
        let bindings = self.bindings.iter().map(|binding| binding.variable);
        let push_constants = self.push_constants.iter().map(|constants| constants.variable);
        bindings.chain(push_constants).chain(self.variables.iter().map(|variable| variable.variable))
    }
}

/// What the decorations of a variable say.
#[derive(Clone, Copy, Default)]
struct Stated {
    set: Option<u32>,
    binding: Option<u32>,
    location: Option<u32>,
    input_attachment_index: Option<u32>,
    builtin: Option<BuiltIn>,
    image_kind: Option<DescriptorKind>,
    non_writable: bool,
    non_readable: bool,
}

impl Stated {
    fn of(decorations: Decorations<'_>) -> Self {
        let mut stated = Self::default();
        // Backwards, so that the first of a kind wins.
        for decorated in decorations.into_iter().rev() {
            let value = Some(decorated.value);
            match decorated.kind {
                Decoration::DescriptorSet => stated.set = value,
                Decoration::Binding => stated.binding = value,
                Decoration::Location => stated.location = value,
                Decoration::InputAttachmentIndex => stated.input_attachment_index = value,
                Decoration::BuiltIn => stated.builtin = value.map(BuiltIn),
                Decoration::WeightTextureQCOM => stated.image_kind = Some(DescriptorKind::SampleWeightImage),
                Decoration::BlockMatchTextureQCOM => stated.image_kind = Some(DescriptorKind::BlockMatchImage),
                Decoration::NonWritable => stated.non_writable = true,
                Decoration::NonReadable => stated.non_readable = true,
                _ => {}
            }
        }
        stated
    }
}

fn block<'m>(cx: &Context<'_, 'm>, variable: Id, ty: &TypeInfo<'m>) -> Result<Block<'m>> {
    let message = || format!("the size of {variable} depends on a constant that is negative or has no value");
    let size = ty.size.ok_or_else(|| cx.fault(&rules::SIZE, variable, message()))?;
    Ok(Block { ty: ty.id, name: ty.name, size })
}

fn descriptor_count(cx: &Context<'_, '_>, variable: Id, ty: &TypeInfo<'_>) -> Result<Option<u32>> {
    let message = match ty.elements {
        Length::Runtime => return Ok(None),
        Length::Fixed(count) => match count.try_into() {
            Ok(count) => return Ok(Some(count)),
            Err(_) => format!("{variable} has more descriptors than 32 bits can count"),
        },
        Length::Unknown => format!("the length of {variable} is negative or has no value"),
    };
    Err(cx.fault(&rules::SIZE, variable, message))
}

fn descriptor_kind(
    storage: StorageClass,
    ty: &TypeInfo<'_>,
    image_kind: Option<DescriptorKind>,
) -> Option<DescriptorKind> {
    use DescriptorKind as K;
    Some(match (storage, &ty.kind) {
        (StorageClass::StorageBuffer, _) => K::StorageBuffer,
        (StorageClass::Uniform, _) if ty.traits.is_buffer_block => K::StorageBuffer,
        (StorageClass::Uniform, _) => K::UniformBuffer,
        (StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM, kind) => match kind {
            TypeKind::Sampler => K::Sampler,
            TypeKind::AccelerationStructure => K::AccelerationStructure,
            TypeKind::Tensor { .. } => K::Tensor,
            TypeKind::SampledImage(image) if image.dim == Dim::Buffer => K::UniformTexelBuffer,
            TypeKind::SampledImage(_) => K::CombinedImageSampler,
            TypeKind::Image(_) if image_kind.is_some() => return image_kind,
            TypeKind::Image(image) => match (image.dim, image.sampled == Some(true)) {
                (Dim::SubpassData, _) => K::InputAttachment,
                (Dim::Buffer, true) => K::UniformTexelBuffer,
                (Dim::Buffer, false) => K::StorageTexelBuffer,
                (_, true) => K::SampledImage,
                (_, false) => K::StorageImage,
            },
            _ => return None,
        },
        _ => return None,
    })
}

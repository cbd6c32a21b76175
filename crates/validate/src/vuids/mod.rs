//! Vulkan's valid usage ids about shaders, and what spirvkit does about each. Rules cite them by their final number,
//! which is unique.

#[rustfmt::skip]
mod generated;
mod unchecked;

use crate::Rule;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The ids that rules cite and the generated list lacks: those of later versions of Vulkan, and those for creating a
/// shader module, a pipeline or its layout.
const FURTHER_NAMES: &str = "\
VUID-StandaloneSpirv-Base-12469
VUID-StandaloneSpirv-MemorySemantics-13551
VUID-StandaloneSpirv-MemorySemantics-13556
VUID-StandaloneSpirv-MemorySemantics-13557
VUID-StandaloneSpirv-Offset-12509
VUID-StandaloneSpirv-OpControlBarrierArriveEXT-13553
VUID-StandaloneSpirv-OpConvertFToU-12465
VUID-StandaloneSpirv-OpFConvert-12466
VUID-StandaloneSpirv-OpFConvert-12467
VUID-StandaloneSpirv-Result-12468
VUID-StandaloneSpirv-SplitBarrierEXT-13552
VUID-VkPipelineLayoutCreateInfo-setLayoutCount-00286
VUID-VkPipelineShaderStageCreateInfo-maxClipDistances-00708
VUID-VkPipelineShaderStageCreateInfo-maxCombinedClipAndCullDistances-00710
VUID-VkPipelineShaderStageCreateInfo-maxCullDistances-00709
VUID-VkPipelineShaderStageCreateInfo-stage-00713
VUID-VkPipelineShaderStageCreateInfo-stage-00714
VUID-VkPipelineShaderStageCreateInfo-stage-00715
VUID-VkPipelineShaderStageCreateInfo-stage-02091
VUID-VkPipelineShaderStageCreateInfo-stage-02092
VUID-VkPushConstantRange-size-00298
VUID-VkShaderModuleCreateInfo-pCode-08739
VUID-VkShaderModuleCreateInfo-pCode-08740
VUID-VkShaderModuleCreateInfo-pCode-08741
VUID-VkShaderModuleCreateInfo-pCode-08742
";

/// The ids that `spirv-val`, and so a diagnostic, names differently from the generated list.
const RENAMED: [&str; 2] = ["VUID-StandaloneSpirv-None-12295", "VUID-StandaloneSpirv-Type-12297"];

/// Ids that say the same as another, which is the one that diagnostics cite. Most are for a built-in or a mode that has
/// two names.
const SYNONYMS: &[(u32, u32)] = &[
    (4226, 4220),
    (4227, 4221),
    (4228, 4222),
    (4260, 4217),
    (4261, 4218),
    (4262, 4219),
    (4684, 10151),
    (4778, 10152),
    (10874, 13551),
];

/// The whole id, such as `VUID-StandaloneSpirv-None-04633`, for a number that a [`Rule`] lists.
pub fn vuid_name(number: u32) -> Option<String> {
    let renamed = RENAMED.into_iter().map(Vuid::of).find(|vuid| vuid.number == number);
    renamed.or_else(|| Vuid::from_number(number)).map(|vuid| vuid.name.to_owned())
}

/// One of Vulkan's valid usage ids about shaders.
///
/// ```
/// # use spirvkit_validate::{Coverage, Vuid};
/// let vuid = Vuid::from_number(4696).unwrap();
/// assert_eq!(vuid.name, "VUID-StandaloneSpirv-XfbBuffer-04696");
/// assert_eq!(vuid.coverage(), Coverage::Module);
/// assert_eq!(vuid.rules().next().unwrap().name, "feedback.overlap");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vuid {
    /// The whole id.
    pub name: &'static str,
    /// Its final number.
    pub number: u32,
}

/// How a [`Vuid`] is checked, or why it is not.
///
/// See the [example of `Vuid`](crate::Vuid).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// Validation for Vulkan checks it. Where it is about values, that is for those that are constants.
    Module,
    /// Validation checks it when it is given a device.
    Device,
    /// It needs the state of the pipeline: its flags, its other stages, or the objects that are bound to it.
    Pipeline,
    /// It depends on values at run time. This is the rule of the executor that checks it, if one is written.
    RunTime(Option<&'static str>),
    /// It is about something that SPIR-V does not have, so no module that can be read breaks it.
    NotInSpirv,
    /// A module and a device would decide it, but its check is not written.
    NotWritten,
}

impl Vuid {
    fn of(name: &'static str) -> Self {
        Self { name, number: name.rsplit('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0) }
    }

    /// The ids of the specification's rules for SPIR-V modules and for built-ins, sorted by name.
    pub fn all() -> impl Iterator<Item = Self> {
        generated::NAMES.lines().map(Self::of)
    }

    /// The id with this number, among [`all`](Self::all) and the others that rules cite.
    pub fn from_number(number: u32) -> Option<Self> {
        static BY_NUMBER: LazyLock<BTreeMap<u32, Vuid>> = LazyLock::new(|| {
            Vuid::all().chain(FURTHER_NAMES.lines().map(Vuid::of)).map(|vuid| (vuid.number, vuid)).collect()
        });
        BY_NUMBER.get(&number).copied()
    }

    /// The id that diagnostics cite in its place, if the two say the same.
    pub fn synonym(self) -> Option<Self> {
        SYNONYMS.iter().find(|(own, _)| *own == self.number).and_then(|&(_, other)| Self::from_number(other))
    }

    /// The rules of the validator that check it.
    pub fn rules(self) -> impl Iterator<Item = &'static Rule> {
        let number = self.synonym().unwrap_or(self).number;
        crate::rules().filter(move |rule| rule.vuids.contains(&number))
    }

    /// How it is checked, or why it is not.
    pub fn coverage(self) -> Coverage {
        match self.rules().map(crate::device::is_device_rule).min() {
            Some(false) => Coverage::Module,
            Some(true) => Coverage::Device,
            None => unchecked::find(self.number).map_or(Coverage::NotWritten, |group| group.coverage),
        }
    }

    /// What it demands, in a sentence, if no rule of the validator checks it.
    pub fn summary(self) -> Option<&'static str> {
        unchecked::find(self.number).map(|group| group.summary)
    }
}

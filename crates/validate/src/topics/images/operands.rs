//! The optional image operands: which instructions and images take each, and what follows it.

use super::declarations::{FORMAT, format_scalar};
use super::{MIPMAPPED, Subject};
use crate::prelude::*;
use crate::topics::barriers;
use ImageOperands as Mask;

rules! {
    /// In Vulkan, only an image for sampling takes `Offset`, `ConstOffset` or `ConstOffsets`.
    STORAGE_OFFSET = "image.storage-offset", fix "Add the offset to the coordinate.", vuids [4865], level Strict;
    /// Each image operand is for certain instructions and images: `Bias` for implicit levels of detail, `Lod` and
    /// `Grad` for explicit ones, `Sample` for multisampled images, and no offset for cubes. In Vulkan, `Offset` is for
    /// gathers unless `maintenance8` is enabled.
    MISPLACED = "image.operand-misplaced",
        fix "Remove the operand, or use the instruction that takes it.", vuids [10213];
    /// A multisampled image needs `Sample`, and `MakeTexelAvailable` and `MakeTexelVisible` need `NonPrivateTexel`.
    /// `Lod` excludes `Grad`, and each kind of offset excludes the others.
    COMBINATION = "image.operand-combination", fix "Add the missing operand, or keep only one of those that conflict.";
    /// An `ExplicitLod` instruction has `Lod` or `Grad`.
    NO_LEVEL = "image.no-level", fix "Add `Lod` with a zero for the base level.", level Strict;
    /// `Bias`, `MinLod` and the `Lod` of a sample are 32-bit floats. The `Lod` of a fetch, a read or a write is a
    /// 32-bit integer.
    LOD_TYPE = "image.lod-type", fix "Convert it with `OpConvertSToF` or `OpConvertFToS`.";
    /// Gradients are 32-bit floats and offsets 32-bit integers, with a component for each dimension but none for the
    /// layer. `ConstOffsets` is an array of four pairs, and it and `ConstOffset` are constants. `Sample` is a 32-bit
    /// integer.
    PARAMETER = "image.operand-type", fix "Check that the parameters follow in the order of their bits.";
    /// `SignExtend` is for integer texels, and `ZeroExtend` for unsigned ones.
    EXTENSION = "image.texel-extension", fix "Remove the operand, or correct the result type.";
}

/// A set of ways to access an image.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Accesses(u8);

impl Accesses {
    pub(super) const IMPLICIT_LOD: Self = Self(1);
    pub(super) const EXPLICIT_LOD: Self = Self(1 << 1);
    /// `OpImageGather` and its sparse form.
    pub(super) const PLAIN_GATHER: Self = Self(1 << 2);
    pub(super) const OTHER_GATHER: Self = Self(1 << 3);
    pub(super) const FETCH: Self = Self(1 << 4);
    pub(super) const READ: Self = Self(1 << 5);
    pub(super) const WRITE: Self = Self(1 << 6);

    const ALL: Self = Self(u8::MAX);
    const GATHER: Self = Self::PLAIN_GATHER.or(Self::OTHER_GATHER);
    const STORAGE: Self = Self::READ.or(Self::WRITE);
    const WITHOUT_SAMPLER: Self = Self::STORAGE.or(Self::FETCH);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn has(self, access: Self) -> bool {
        self.0 & access.0 != 0
    }
}

/// The images that an operand is for.
#[derive(Clone, Copy)]
enum Images {
    All,
    Mipmapped,
    NotCubes,
    Multisampled,
}

/// What follows an operand's bit.
#[derive(Clone, Copy)]
enum Parameter {
    Level,
    Gradients,
    FixedOffset,
    Offset,
    FourOffsets,
    Index,
    Scope,
}

/// The operands that have rules of their own, in the order of their bits, which are the lowest.
#[rustfmt::skip]
const OPERANDS: [(Mask, Accesses, Images, Parameter); 10] = {
    use Accesses as A;
    [
        (Mask::Bias,               A::IMPLICIT_LOD,                     Images::Mipmapped,    Parameter::Level),
        (Mask::Lod,                A::EXPLICIT_LOD.or(A::FETCH),        Images::Mipmapped,    Parameter::Level),
        (Mask::Grad,               A::EXPLICIT_LOD,                     Images::All,          Parameter::Gradients),
        (Mask::ConstOffset,        A::ALL,                              Images::NotCubes,     Parameter::FixedOffset),
        (Mask::Offset,             A::ALL,                              Images::NotCubes,     Parameter::Offset),
        (Mask::ConstOffsets,       A::GATHER,                           Images::NotCubes,     Parameter::FourOffsets),
        (Mask::Sample,             A::WITHOUT_SAMPLER,                  Images::Multisampled, Parameter::Index),
        (Mask::MinLod,             A::IMPLICIT_LOD.or(A::EXPLICIT_LOD), Images::Mipmapped,    Parameter::Level),
        (Mask::MakeTexelAvailable, A::WRITE,                            Images::All,          Parameter::Scope),
        (Mask::MakeTexelVisible,   A::READ,                             Images::All,          Parameter::Scope),
    ]
};

/// The capabilities that open some operands to further accesses.
const WIDENINGS: [(Capability, Mask, Accesses); 2] = [
    (Capability::ImageGatherBiasLodAMD, Mask::Bias.union(Mask::Lod), Accesses::PLAIN_GATHER),
    (Capability::ImageReadWriteLodAMD, Mask::Lod, Accesses::STORAGE),
];

/// Sets of operands of which an instruction has at most one.
const EXCLUSIVE: [Mask; 2] =
    [Mask::Lod.union(Mask::Grad), Mask::ConstOffset.union(Mask::Offset).union(Mask::ConstOffsets).union(Mask::Offsets)];

/// Checks the mask that may be at `mask_word`, and its parameters.
pub(super) fn check(image: &Subject, access: Accesses, mask_word: usize) -> Check {
    let (cx, inst) = (image.cx, image.inst);
    let mask = Mask(inst.word(mask_word));
    let place = inst.at(mask_word);
    if image.multisampled && !mask.contains(Mask::Sample) {
        return Err(image.explain(fault!(COMBINATION, place, "a multisampled image needs the `Sample` operand")));
    }
    if image.format != ImageFormat::Unknown && cx.is_vulkan() {
        agrees_in_sign(image, mask)?;
    }
    if inst.get(mask_word).is_none() {
        return Ok(());
    }
    combination(image, access, mask, place)?;
    if cx.is_vulkan()
        && image.sampled == Some(false)
        && mask.intersects(Mask::Offset | Mask::ConstOffset | Mask::ConstOffsets)
    {
        cx.report(image.explain(fault!(STORAGE_OFFSET, place, vuid 4865, "a storage image takes no offset in Vulkan")));
    }
    let mut word = mask_word + 1;
    for &(operand, accesses, images, parameter) in OPERANDS.iter().filter(|row| mask.contains(row.0)) {
        let is_widened = |&(capability, operands, further): &(_, Mask, Accesses)| {
            operands.contains(operand) && further.has(access) && cx.has(capability)
        };
        let is_taken = accesses.has(access) || WIDENINGS.iter().any(is_widened);
        ensure!(is_taken, MISPLACED, place, "`{}` does not take the `{operand}` operand", inst.op());
        images.include(image, operand, place)?;
        word += parameter.check(image, access, word)?;
    }
    if access == Accesses::EXPLICIT_LOD && !mask.intersects(Mask::Lod | Mask::Grad) {
        cx.report(fault!(NO_LEVEL, place, "`{}` has neither `Lod` nor `Grad`", inst.op()));
    }
    if mask.intersects(Mask::SignExtend | Mask::ZeroExtend) && access != Accesses::WRITE {
        let texels = if mask.contains(Mask::ZeroExtend) { UINT } else { INT };
        if cx.op_of(inst.id(RESULT_TYPE)) != Op::TypeStruct {
            cx.expect(&EXTENSION, inst, RESULT_TYPE, texels.or_vector())?;
        }
    }
    Ok(())
}

fn combination(image: &Subject, access: Accesses, mask: Mask, place: Place) -> Check {
    for given in EXCLUSIVE.map(|set| set & mask) {
        ensure!(given.0.count_ones() < 2, COMBINATION, place, "the operands `{given}` exclude one another");
    }
    ensure!(
        access != Accesses::EXPLICIT_LOD || !mask.contains(Mask::MinLod) || mask.contains(Mask::Grad),
        COMBINATION,
        place,
        "with an explicit level of detail, `MinLod` needs `Grad`"
    );
    let scoped = mask & (Mask::MakeTexelAvailable | Mask::MakeTexelVisible);
    let is_shared = mask.contains(Mask::NonPrivateTexel);
    ensure!(scoped == Mask::None || is_shared, COMBINATION, place, "`{scoped}` needs `NonPrivateTexel` as well");
    if image.cx.is_opencl() {
        let op = image.inst.op();
        ensure!(access != Accesses::WRITE, MISPLACED, place, "in OpenCL, `{op}` takes no image operands");
        let is_refused =
            mask.contains(Mask::ConstOffset) && (access == Accesses::READ || op == Op::ImageSampleExplicitLod);
        ensure!(!is_refused, MISPLACED, place, "in OpenCL, `{op}` does not take `ConstOffset`");
    }
    Ok(())
}

fn agrees_in_sign(image: &Subject, mask: Mask) -> Check {
    let (scalar, source) = match image.cx.ty(image.sampled_type).scalar {
        Scalar::Float => return Ok(()),
        _ if mask.contains(Mask::SignExtend) => (Scalar::Signed, "`SignExtend`"),
        _ if mask.contains(Mask::ZeroExtend) => (Scalar::Unsigned, "`ZeroExtend`"),
        declared => (declared, "its `Sampled Type`"),
    };
    if format_scalar(image.format).is_none_or(|(stored, _)| stored == scalar) {
        return Ok(());
    }
    let format = image.format;
    let sign = if scalar == Scalar::Signed { "signed" } else { "unsigned" };
    let place = image.inst.at(image.word);
    Err(image
        .explain(fault!(FORMAT, place, vuid 4965, "the image is `{format}`, but {source} makes the access {sign}")))
}

impl Images {
    fn include(self, image: &Subject, operand: Mask, place: Place) -> Check {
        let needed = match self {
            Self::Mipmapped if image.multisampled => "a single-sampled image",
            Self::Mipmapped if !MIPMAPPED.contains(&image.dim) => "a `1D`, `2D`, `3D` or `Cube` image",
            Self::NotCubes if image.dim == Dim::Cube => "an image that is not a `Cube`",
            Self::Multisampled if !image.multisampled => "a multisampled image",
            _ => return Ok(()),
        };
        Err(image.explain(fault!(MISPLACED, place, "the `{operand}` operand needs {needed}")))
    }
}

impl Parameter {
    /// Checks the parameters from `word` on, and says how many there are.
    fn check(self, image: &Subject, access: Accesses, word: usize) -> Check<usize> {
        let (cx, inst) = (image.cx, image.inst);
        let in_plane = |word, scalars: TypePattern| {
            let ty = cx.type_of(inst.id(word));
            let size = image.plane_size();
            if ty.is(scalars.or_vector()) && ty.count == size {
                return Ok(());
            }
            let needed = if size == 1 { scalars } else { scalars.vector_of(size) };
            Err(image.explain(cx.wrong_type(&PARAMETER, inst, word, needed)))
        };
        match self {
            Self::Level => {
                cx.expect(&LOD_TYPE, inst, word, if Accesses::WITHOUT_SAMPLER.has(access) { INT32 } else { FLOAT32 })?;
            }
            Self::Gradients => {
                in_plane(word, FLOAT32)?;
                return in_plane(word + 1, FLOAT32).map(|()| 2);
            }
            Self::FixedOffset => {
                in_plane(word, INT32)?;
                cx.constant(&PARAMETER, inst, word)?;
            }
            Self::Offset => {
                in_plane(word, INT32)?;
                let is_waived = cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
                if cx.is_vulkan() && !Accesses::GATHER.has(access) && !is_waived {
                    let fault = fault!(MISPLACED, inst.at(word), vuid 10213, "in Vulkan, only gathers take `Offset`");
                    return Err(
                        fault.help("use `ConstOffset`, or with `maintenance8` pass `--allow-offset-texture-operand`")
                    );
                }
            }
            Self::FourOffsets => {
                const PAIR: TypePattern = INT32.vector_of(2);
                let array = cx.type_of(inst.id(word));
                if array.op != Op::TypeArray || array.count != 4 || !cx.ty(array.element).is(PAIR) {
                    return Err(cx.wrong_type(&PARAMETER, inst, word, format_args!("an array of four, each {PAIR}")));
                }
                cx.constant(&PARAMETER, inst, word)?;
            }
            Self::Index => _ = cx.expect(&PARAMETER, inst, word, INT32)?,
            Self::Scope => barriers::memory_scope(cx, inst, word)?,
        }
        Ok(1)
    }
}

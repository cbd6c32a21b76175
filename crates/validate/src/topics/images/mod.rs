//! Image types, and the instructions that sample, read, write and query images.

mod access;
mod declarations;
mod operands;
mod processing;
mod queries;
mod sampled;
mod texel_pointers;

pub(super) use sampled::consumer as sampled_image_use;

use crate::prelude::*;
use spirvkit_core::ImageType;
use std::fmt::Display;

pub(super) const TOPIC: Topic = Topic {
    rules: &[
        RULES,
        access::RULES,
        declarations::RULES,
        operands::RULES,
        processing::RULES,
        sampled::RULES,
        texel_pointers::RULES,
    ],
    start: None,
    checks: &[
        (&[Op::TypeImage], declarations::image),
        (&[Op::TypeSampledImage], declarations::sampled_image),
        (&[Op::SampledImage], sampled::combine),
        (&[Op::Image], sampled::separate),
        (&[Op::ImageTexelPointer, Op::UntypedImageTexelPointerEXT], texel_pointers::pointer),
        (access::SAMPLES, access::sample),
        (access::GATHERS, access::gather),
        (&[Op::ImageFetch, Op::ImageSparseFetch], access::fetch),
        (&[Op::ImageRead, Op::ImageSparseRead], access::read),
        (&[Op::ImageWrite], access::write),
        (&[Op::ColorAttachmentReadEXT, Op::DepthAttachmentReadEXT, Op::StencilAttachmentReadEXT], access::attachment),
        (&[Op::ImageQuerySize, Op::ImageQuerySizeLod], queries::size),
        (&[Op::ImageQueryLevels, Op::ImageQuerySamples, Op::ImageQueryFormat, Op::ImageQueryOrder], queries::property),
        (&[Op::ImageQueryLod], queries::level_of_detail),
        (&[Op::ImageSparseTexelsResident], |cx, inst| {
            cx.signature(&ARGUMENT, inst, Is(BOOL), FIRST_OPERAND, &[Is(INT)])
        }),
        (&[Op::ImageSampleWeightedQCOM], processing::weighted),
        (processing::BLOCK_MATCHES, processing::block_match),
    ],
    finish: None,
};

rules! {
    /// Sampling, gathering and `OpImageQueryLod` take a sampled image. Fetching, reading, writing and the other
    /// queries take a plain image.
    IMAGE = "image.operand",
        fix "Load the variable first. `OpSampledImage` adds a sampler to an image, and `OpImage` takes it away.";
    /// Each instruction works on only some dimensionalities, and only some work on multisampled, arrayed, sampled or
    /// storage images.
    UNSUITED = "image.unsuited", fix "Use the instruction for that kind of image, or correct its `OpTypeImage`.",
        vuids [4659, 4777, 6671];
    /// The result and the other operands of an image instruction have the types that the specification gives them.
    ARGUMENT = "image.argument-type", fix "Convert the value, or correct the result type.";
    /// A texel has the shape that its instruction gives it, usually four components, each of the image's
    /// `Sampled Type`. A sparse instruction returns it after an integer residency code, in a struct.
    TEXEL = "image.texel-type", fix "Use the whole texel in the image's own type, and extract or convert afterwards.",
        vuids [4780];
    /// A coordinate has a 32-bit component for each dimension, one for the layer of an array and one for a projection.
    /// They are floats for sampling and integers for fetching. For a subpass input it is a constant (0, 0).
    COORDINATE = "image.coordinate", fix "Convert the coordinate, or add the missing component.", vuids [4660];
    /// Some kinds of storage image can be declared or accessed only with a further capability.
    CAPABILITY = "image.capability", fix "Declare the capability, and enable the device feature behind it.";
}

/// The dimensionalities that have levels of detail.
const MIPMAPPED: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];

/// The image that an instruction works on.
#[derive(Clone, Copy)]
struct Subject<'c> {
    cx: &'c Context<'c>,
    inst: Inst<'c>,
    /// The word that names it.
    word: usize,
    /// Its image or sampled image type.
    ty: &'c Type,
    image: ImageType,
}

impl std::ops::Deref for Subject<'_> {
    type Target = ImageType;

    fn deref(&self) -> &ImageType {
        &self.image
    }
}

impl<'c> Subject<'c> {
    /// The value at `word`, whose type `declared_by` must declare.
    #[inline]
    fn at(cx: &'c Context<'c>, inst: Inst<'c>, word: usize, declared_by: Op) -> Check<Self> {
        processing::is_unreserved(cx, inst, word)?;
        Self::of_type(cx, inst, word, cx.type_of(inst.id(word)), declared_by).ok_or_else(|| {
            let needed = if declared_by == Op::TypeImage { "an image" } else { "a sampled image" };
            cx.wrong_type(&IMAGE, inst, word, needed)
        })
    }

    #[inline]
    fn of_type(cx: &'c Context<'c>, inst: Inst<'c>, word: usize, ty: &'c Type, declared_by: Op) -> Option<Self> {
        cx.image(ty.id).filter(|_| ty.op == declared_by).map(|image| Self { cx, inst, word, ty, image })
    }

    /// Points out the image's `OpTypeImage` in `fault`.
    #[cold]
    fn explain(&self, fault: Fault) -> Fault {
        let id = if self.ty.op == Op::TypeImage { self.ty.id } else { self.ty.element };
        fault.related(self.cx.def(id), "the image has this type")
    }

    /// Checks that the image `suits` the instruction, which needs what `needed` describes.
    #[inline]
    fn must_be(&self, suits: bool, needed: impl Display) -> Check {
        if suits { Ok(()) } else { Err(self.unsuited(&needed)) }
    }

    #[cold]
    fn unsuited(&self, needed: &dyn Display) -> Fault {
        let op = self.inst.op();
        let id = self.inst.id(self.word);
        self.explain(fault!(UNSUITED, self.inst.at(self.word), "`{op}` needs {needed}, which {id} is not"))
    }

    #[inline]
    fn has_dim(&self, allowed: &[Dim]) -> Check {
        if allowed.contains(&self.dim) {
            return Ok(());
        }
        Err(self.unsuited(&format_args!("a {} image", one_of(allowed))))
    }

    #[inline]
    fn lacks_dim(&self, refused: &[Dim]) -> Check {
        if !refused.contains(&self.dim) {
            return Ok(());
        }
        let (op, dim) = (self.inst.op(), self.dim);
        Err(self.explain(fault!(UNSUITED, self.inst.at(self.word), "`{op}` cannot be used on a `{dim}` image")))
    }

    #[inline]
    fn is_single_sampled(&self) -> Check {
        self.must_be(!self.multisampled, "a single-sampled image")
    }

    #[inline]
    fn is_for_sampling(&self) -> Check {
        self.must_be(self.sampled == Some(true), "an image declared with `Sampled` 1")
    }

    /// Checks that the components of `texel`, which is at `word`, are the image's, unless it leaves them open.
    #[inline]
    fn has_texel(&self, word: usize, texel: &Type) -> Check {
        if self.cx.op_of(self.sampled_type) == Op::TypeVoid { Ok(()) } else { self.has_exact_texel(word, texel) }
    }

    #[inline]
    fn has_exact_texel(&self, word: usize, texel: &Type) -> Check {
        if texel.component == self.sampled_type {
            return Ok(());
        }
        let own = self.cx.ty(self.sampled_type);
        Err(self.explain(fault!(
            TEXEL,
            self.inst.at(word),
            "the texel is {texel}, but the image's `Sampled Type` is {own}"
        )))
    }

    /// Checks the coordinate, which follows the image, for at least `size` of these scalars.
    #[inline]
    fn coordinate(&self, scalars: TypePattern, size: u32) -> Check<&'c Type> {
        let cx = self.cx;
        let inst = self.inst;
        let word = self.word + 1;
        let ty = cx.expect(&COORDINATE, inst, word, scalars.bits(32).or_vector())?;
        if ty.count < size {
            let needed = format_args!("a vector of at least {size} components");
            return Err(self.explain(cx.wrong_type(&COORDINATE, inst, word, needed)));
        }
        ensure!(
            self.dim != Dim::SubpassData || is_origin(cx, cx.def(inst.id(word))),
            COORDINATE, inst.at(word), vuid 4660, "the coordinate of a subpass input must be a constant (0, 0)"
        );
        Ok(ty)
    }

    /// Checks that the module has `capability`, which `what` needs.
    #[inline]
    fn needs(&self, capability: Capability, what: &str) -> Check {
        if self.cx.has(capability) {
            return Ok(());
        }
        let fault = fault!(CAPABILITY, self.inst.at(self.word), "{what} needs the capability `{capability}`");
        Err(self.explain(fault).help(format_args!("add `OpCapability {capability}`")))
    }
}

fn is_origin(cx: &Context, constant: Inst) -> bool {
    match (constant.op(), constant.words_from(FIRST_OPERAND)) {
        (Op::ConstantComposite, &[x, y]) => [x, y].iter().all(|&part| cx.constant_u64(Id(part)) == Some(0)),
        (op, _) => op == Op::ConstantNull,
    }
}

//! Image instructions. Every image is resident, so a sparse instruction is the plain one with a code of zero.

use super::layout::Layout;
use super::numbers::{FLOAT, LONG, WORD};
use super::pointers::{Pointer, Space};
use super::{Lowered, Lowering, Meaning, Number};
use crate::TexelFormat;
use crate::batch::Ones;
use crate::code::{Effect, Source, Value};
use crate::image::ExpectedImage;
use crate::machine::Input;
use crate::memory_model::{Class, Manner, Reach};
use crate::monitor::Cause;
use crate::operations::{Locate, Measure, ReadTexel, Sample, Sampled, WriteTexel};
use crate::shown::Shown;
use crate::site::Target;
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::{Dim, ImageOperands, Op, StorageClass, word};
use spirvkit_core::{Id, ImageType, Inst, Scalar, Type};
use std::rc::Rc;
use std::sync::Arc;

/// The plain instruction that a sparse one stands for.
fn plain(op: Op) -> Op {
    match op {
        Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseFetch => Op::ImageFetch,
        Op::ImageSparseGather => Op::ImageGather,
        Op::ImageSparseDrefGather => Op::ImageDrefGather,
        Op::ImageSparseRead => Op::ImageRead,
        _ => op,
    }
}

fn is_storage(image: &ImageType) -> bool {
    image.sampled != Some(true) && image.dim != Dim::SubpassData
}

/// The components of an instruction's optional operands. Those that it lacks have none.
#[derive(Default)]
struct Optional {
    bias: Vec<Number>,
    level: Vec<Number>,
    /// Along x and then along y.
    gradients: Vec<Vec<Number>>,
    offset: Vec<Number>,
    /// A pair for each texel of a gather.
    offsets: Vec<Number>,
    sample: Vec<Number>,
    min_lod: Vec<Number>,
    /// As [`Manner::coherence`], in the Vulkan memory model.
    coherence: Option<Reach>,
}

impl<'m> Lowering<'m> {
    pub(super) fn image(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let op = plain(inst.op());
        let texel = match op {
            Op::SampledImage => {
                use word::SampledImage::{IMAGE, SAMPLER};
                let handles = vec![self.words(inst.id(IMAGE))?[0], self.words(inst.id(SAMPLER))?[0]];
                return self.define(handles).map(|()| true);
            }
            Op::Image => {
                let handles = self.words(inst.id(word::Image::SAMPLED_IMAGE))?;
                return self.define(vec![handles[0]]).map(|()| true);
            }
            Op::ImageSparseTexelsResident => {
                let yes = self.code.constant(1);
                return self.define(vec![yes]).map(|()| true);
            }
            Op::ImageWrite => return self.unless_helper(|this| this.write_texel(inst)).map(|()| true),
            Op::ImageTexelPointer => return self.texel_pointer(inst).map(|()| true),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                return self.measure(inst).map(|()| true);
            }
            Op::ImageFetch | Op::ImageRead => self.read_texel(inst)?,
            Op::ImageGather | Op::ImageDrefGather | Op::ImageQueryLod => self.sample(inst, op)?,
            _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => {
                self.sample(inst, op)?
            }
            _ => return Ok(false),
        };
        self.define_texel(&texel, op != inst.op()).map(|()| true)
    }

    /// Notes that resource `index` has variables of the type `ty`, which may be a handle.
    pub(super) fn expect_handle(&mut self, index: usize, ty: &Type) -> Lowered {
        let image = self.module.image(ty.id);
        if let Some(ImageType { dim, .. }) = image.filter(|it| it.dim == Dim::Rect || it.dim > Dim::SubpassData) {
            return self.unsupported(format_args!("images of the dimensionality `{dim}`"));
        }
        self.spend_lightly(self.needs.resources[index].expected.images.len())?;
        let resource = &mut self.needs.resources[index];
        let can_filter = image.is_some_and(|image| image.dim != Dim::Buffer && !image.multisampled);
        resource.expected.needs_sampler |= ty.op == Op::TypeSampler || ty.op == Op::TypeSampledImage && can_filter;
        if let Some(image) = image {
            let expected = ExpectedImage::new(self.module, &image);
            let images = &mut resource.expected.images;
            images.extend((!images.contains(&expected)).then_some(expected));
            // A handle may reach a write by ways that `handles` does not follow.
            resource.escapes |= is_storage(&image);
        }
        Ok(())
    }

    /// The type and the handles of the image or sampled image `id`. Reports name the variable that it was loaded from.
    fn handles(&mut self, id: Id) -> Lowered<(ImageType, Rc<[Value]>)> {
        const MOST_STEPS: usize = 8;
        let Some(image) = self.module.image(self.module.type_of(id).id) else {
            return self.unsupported(format_args!("{id} as an image"));
        };
        let passes_on = |inst: &Inst<'_>| matches!(inst.op(), Op::Image | Op::SampledImage | Op::CopyObject);
        let before = |inst: &Inst<'m>| self.module.definition(inst.id(word::FIRST_OPERAND)).filter(|_| passes_on(inst));
        let source = std::iter::successors(self.module.definition(id), before).take(MOST_STEPS).last();
        let load = source.filter(|it| it.op() == Op::Load);
        let pointer = load.map(|load| self.pointer(load.id(word::Load::POINTER))).transpose()?;
        let handles = self.words(id)?;
        let unnamed = || Arc::new(Target::unnamed(id));
        self.aim(Some(pointer.as_ref().map_or_else(unnamed, |pointer| pointer.target.clone())));
        let writes = self.inst.op() == Op::ImageWrite;
        let sharing = pointer.as_ref().map_or_else(|| self.sharing_in(StorageClass::Image), |pointer| pointer.sharing);
        let manner = Manner { class: Class::Image, reads: !writes, writes, atomic: None, coherence: sharing.coherence };
        self.site().manner = Some(manner);
        pointer.filter(|_| writes).inspect(|pointer| self.note_write(pointer));
        Ok((image, handles))
    }

    /// The components of `id` as floats or integers of 32 bits.
    fn operand(&mut self, id: Id) -> Lowered<Vec<Number>> {
        let fit = |this: &mut Self, number: Number| match number.format {
            Format::Float(_) => this.convert(Op::FConvert, number, FLOAT),
            _ => this.convert(Op::SConvert, number, WORD),
        };
        Ok(self.numbers(id)?.into_iter().map(|number| fit(self, number)).collect())
    }

    /// The first `N` of `numbers` as words, with zeros for those that are missing.
    fn padded<const N: usize>(&mut self, numbers: &[Number]) -> [Value; N] {
        std::array::from_fn(|index| numbers.get(index).map_or_else(|| self.code.constant(0), |number| number.low()))
    }

    /// The operands that the mask at `position` introduces.
    fn optional(&mut self, inst: Inst<'m>, position: usize) -> Lowered<Optional> {
        use ImageOperands as Mask;
        let mask = inst.get(position).unwrap_or(0);
        let mut ids = inst.ids_from(position + 1);
        let mut found = Optional::default();
        let mut next = || ids.next().unwrap_or(Id::NONE);
        for bit in Ones(mask).map(|bit| Mask(1 << bit)) {
            match bit {
                Mask::Bias => found.bias = self.operand(next())?,
                Mask::Lod => found.level = self.operand(next())?,
                Mask::Grad => found.gradients = vec![self.operand(next())?, self.operand(next())?],
                Mask::ConstOffset | Mask::Offset => found.offset = self.operand(next())?,
                Mask::ConstOffsets | Mask::Offsets => {
                    let offsets = next();
                    let pair = self.module.ty(self.module.type_of(offsets).element);
                    if pair.width != 32 {
                        return self.unsupported(format_args!("{pair} as the offsets of a gather"));
                    }
                    found.offsets = self.words(offsets)?.iter().copied().map(Number::word).collect();
                }
                Mask::Sample => found.sample = self.operand(next())?,
                Mask::MinLod => found.min_lod = self.operand(next())?,
                Mask::MakeTexelAvailable | Mask::MakeTexelVisible => found.coherence = Some(self.reach(next())),
                Mask::NonPrivateTexel => found.coherence = found.coherence.max(Some(Reach::Invocation)),
                // The format says whether integers are signed, and every access goes straight to memory.
                Mask::VolatileTexel | Mask::Nontemporal => {}
                Mask::SignExtend | Mask::ZeroExtend => {}
                _ => return self.unsupported(format_args!("the image operand `{bit}`")),
            }
        }
        Ok(found)
    }

    /// The offset of the texel at `coordinates` in the image `handle`.
    fn locate(
        &mut self,
        (image, handle): (&ImageType, Value),
        coordinates: Id,
        optional: &Optional,
        action: Option<&'static str>,
    ) -> Lowered<Value> {
        let axes = if image.dim == Dim::Cube { 2 } else { image.plane_size() as usize };
        let mut point = self.operand(coordinates)?;
        point.truncate(image.texel_coordinate_size() as usize);
        let mut layer = point.split_off(axes.min(point.len()));
        let pixel = [0, 1, 2].map(|axis| Number::word(self.code.given(Source::Input(Input::Position(axis)))));
        if image.dim == Dim::SubpassData {
            layer = vec![pixel[2]];
        }
        let shifts = if image.dim == Dim::SubpassData { &pixel[..] } else { &optional.offset };
        point.iter_mut().zip(shifts).for_each(|(it, &shift)| *it = self.apply(Op::IAdd, &[*it, shift]));
        if let Some(manner) = &mut self.site().manner {
            manner.coherence = manner.coherence.max(optional.coherence);
        }
        if is_storage(image) {
            let bytes = TexelFormat::declared_as(image.format).map_or(1, TexelFormat::bytes);
            self.needs.watch.granule = self.needs.watch.granule.min(bytes);
        }
        // A helper beyond the edge of the picture is often beyond that of an image of the same size.
        let may_be_outside = if is_storage(image) { self.code.constant(0) } else { self.is_helper() };
        let ([x, y, z], [layer]) = (self.padded(&point), self.padded(&layer));
        let ([sample], [level]) = (self.padded(&optional.sample), self.padded(&optional.level));
        let effect = if self.options.checked { Effect::Acts } else { Effect::None };
        let inputs = [handle, x, y, z, layer, sample, level, may_be_outside];
        Ok(self.operation(Locate { action, axes }, effect, &inputs, 1)[0])
    }

    fn read_texel(&mut self, inst: Inst<'m>) -> Lowered<Vec<Value>> {
        use word::ImageFetch::{COORDINATE, IMAGE, IMAGE_OPERANDS};
        let optional = self.optional(inst, IMAGE_OPERANDS)?;
        let (image, handles) = self.handles(inst.id(IMAGE))?;
        let offset = self.locate((&image, handles[0]), inst.id(COORDINATE), &optional, Some("reads"))?;
        let is_storage = is_storage(&image);
        let effect = if self.options.checked && is_storage { Effect::Acts } else { Effect::Reads };
        Ok(self.operation(ReadTexel { is_storage }, effect, &[offset, handles[0]], 4))
    }

    fn write_texel(&mut self, inst: Inst<'m>) -> Lowered {
        use word::ImageWrite::{COORDINATE, IMAGE, IMAGE_OPERANDS, TEXEL};
        let optional = self.optional(inst, IMAGE_OPERANDS)?;
        let (image, handles) = self.handles(inst.id(IMAGE))?;
        let offset = self.locate((&image, handles[0]), inst.id(COORDINATE), &optional, Some("writes"))?;
        self.needs.interface.has_side_effects = true;
        let ty = self.module.type_of(inst.id(TEXEL));
        let mut texel = Vec::new();
        for number in self.numbers(inst.id(TEXEL))? {
            texel.extend_from_slice(if number.format == LONG { number } else { self.as_word(number, ty) }.words());
        }
        texel.resize(4, self.undefined());
        self.operation(WriteTexel, Effect::Acts, &[&[offset, handles[0]], &texel[..]].concat(), 0);
        Ok(())
    }

    /// A component of the type `ty` as a float or an integer of 32 bits.
    pub(super) fn as_word(&mut self, number: Number, ty: &Type) -> Number {
        match ty.scalar {
            Scalar::Float => self.convert(Op::FConvert, number, FLOAT),
            Scalar::Signed => self.convert(Op::SConvert, number, WORD),
            _ => self.convert(Op::UConvert, number, WORD),
        }
    }

    /// A float or an integer of 32 bits in `format`.
    pub(super) fn in_format(&mut self, word: Value, format: Format) -> Number {
        match format {
            Format::Float(_) => self.convert(Op::FConvert, Number::new(FLOAT, &[word]), format),
            Format::Bool => self.compare_constant(Op::INotEqual, Number::word(word), 0),
            Format::Int(_) => self.convert(Op::UConvert, Number::word(word), format),
        }
    }

    fn texel_pointer(&mut self, inst: Inst<'m>) -> Lowered {
        use word::ImageTexelPointer::{COORDINATE, IMAGE, SAMPLE};
        let variable = self.pointer(inst.id(IMAGE))?;
        let Some(image) = self.module.image(variable.ty) else { return self.unsupported("this texel pointer") };
        let handle = self.load(&variable, variable.ty)?[0];
        self.aim(Some(variable.target.clone()));
        self.site().is_indexing = true;
        let optional = Optional { sample: self.operand(inst.id(SAMPLE))?, ..Optional::default() };
        let offset = Some(self.locate((&image, handle), inst.id(COORDINATE), &optional, None)?);
        let resource = if let Space::Region(_, resource) = variable.space { resource } else { None };
        let space = Space::Region(handle, resource);
        let ty = self.module.ty(inst.id(word::RESULT_TYPE)).element;
        let pointer = Pointer { space, ty, layout: Layout::Packed, offset, displacement: 0, ..(*variable).clone() };
        self.meanings[inst.id(word::RESULT)] = Some(Meaning::Pointer(Rc::new(pointer)));
        Ok(())
    }

    fn measure(&mut self, inst: Inst<'m>) -> Lowered {
        let (image, handles) = self.handles(inst.id(word::ImageQuerySize::IMAGE))?;
        let level = if inst.op() == Op::ImageQuerySizeLod {
            self.operand(inst.id(word::ImageQuerySizeLod::LEVEL_OF_DETAIL))?[0]
        } else {
            self.integer(WORD, 0)
        };
        let limits = self.operation(Measure, Effect::Reads, &[handles[0], level.low()], 6);
        let [layers, samples, levels] = [3, 4, 5].map(|index| Number::word(limits[index]));
        let mut results = match inst.op() {
            Op::ImageQueryLevels => vec![levels],
            Op::ImageQuerySamples => vec![samples],
            _ => {
                let axes = image.size_components() - u32::from(image.arrayed);
                let layers = if image.dim == Dim::Cube { self.apply_constant(Op::UDiv, layers, 6) } else { layers };
                limits[..axes as usize]
                    .iter()
                    .copied()
                    .map(Number::word)
                    .chain(image.arrayed.then_some(layers))
                    .collect()
            }
        };
        if self.options.checked && inst.op() == Op::ImageQuerySizeLod {
            let is_missing = self.compare(Op::UGreaterThanEqual, level, levels);
            let cause =
                Cause::Arithmetic("asks for a level that the image lacks", Shown { format: WORD, is_signed: true });
            results.iter_mut().for_each(|result| *result = self.mark(*result, is_missing, cause, &[level]));
        }
        let format = self.format(inst.id(word::RESULT_TYPE))?;
        results.iter_mut().for_each(|result| *result = self.convert(Op::UConvert, *result, format));
        self.define_numbers(results)
    }

    /// The four words that the plain instruction `op` gets through a sampler.
    fn sample(&mut self, inst: Inst<'m>, op: Op) -> Lowered<Vec<Value>> {
        // The eight sampling opcodes are consecutive, and each bit of the distance from the first is one property.
        let variant = (op.0 as usize).checked_sub(Op::ImageSampleImplicitLod.0 as usize).filter(|&it| it < 8);
        let [is_explicit, has_reference, projects] = [1, 2, 4].map(|bit| variant.is_some_and(|it| it & bit != 0));
        let compares = has_reference || op == Op::ImageDrefGather;
        let result = match op {
            Op::ImageQueryLod => Sampled::Detail,
            Op::ImageDrefGather => Sampled::Gathered(0),
            Op::ImageGather => match self.constants.bits(inst.id(word::ImageGather::COMPONENT)) {
                Some(channel @ ..4) => Sampled::Gathered(channel as usize),
                _ => return self.unsupported("a gather whose component is not a constant below four"),
            },
            _ => Sampled::Filtered,
        };
        let is_gather = matches!(result, Sampled::Gathered(_));
        // A reference or a component comes between the coordinate and the mask.
        let mask = if compares || is_gather {
            word::ImageGather::IMAGE_OPERANDS
        } else {
            word::ImageSampleImplicitLod::IMAGE_OPERANDS
        };
        let mut optional = self.optional(inst, mask)?;
        if is_gather && optional.level.len() + optional.bias.len() > 0 {
            return self.unsupported("a gather with a level of detail");
        }
        let (image, handles) = self.handles(inst.id(word::ImageSampleImplicitLod::SAMPLED_IMAGE))?;
        let mut point = self.operand(inst.id(word::ImageSampleImplicitLod::COORDINATE))?;
        let axes = image.plane_size() as usize;
        if point[0].format != FLOAT || handles.len() != 2 || self.module.ty(image.sampled_type).width == 64 {
            return self.unsupported(format_args!("`{}` on these types", inst.op()));
        }
        let mut reference =
            if compares { self.operand(inst.id(word::ImageSampleDrefImplicitLod::DREF))? } else { Vec::new() };
        let beyond = point.split_off(axes.min(point.len()));
        if let Some(&divisor) = beyond.first().filter(|_| projects) {
            point.iter_mut().chain(&mut reference).for_each(|it| *it = self.apply(Op::FDiv, &[*it, divisor]));
        }
        if !is_explicit && !is_gather {
            for axis in 0..2 {
                let gradient = point.iter().map(|&it| self.derivative(it, axis, false)).collect::<Lowered<_>>()?;
                optional.gradients.push(gradient);
            }
        }
        let has_gradients = !optional.gradients.is_empty();
        optional.gradients.resize(2, Vec::new());
        let is_cube = image.dim == Dim::Cube;
        let sample = Sample { result, axes: axes - usize::from(is_cube), is_cube, compares, has_gradients };
        let layer = if image.arrayed && op != Op::ImageQueryLod { &beyond[..] } else { &[] };
        let level = if has_gradients { &optional.bias } else { &optional.level };
        let before = [&handles[..], &self.padded::<3>(&point), &self.padded::<1>(layer)].concat();
        let mut after = [&reference, &optional.min_lod, level].map(|it| self.padded::<1>(it)[0]).to_vec();
        optional.gradients.iter().for_each(|gradient| after.extend(self.padded::<3>(gradient)));
        let mut at = |offset: &[Number]| {
            let inputs = [&before[..], &self.padded::<3>(offset), &after].concat();
            self.operation(sample, Effect::Reads, &inputs, 4)
        };
        // With an offset for each texel, each is the last of a gather of its own.
        Ok(if optional.offsets.is_empty() {
            at(&optional.offset)
        } else {
            optional.offsets.chunks(2).map(|it| at(it)[3]).collect()
        })
    }

    /// Gives the current instruction as many channels of `texel` as its type has.
    fn define_texel(&mut self, texel: &[Value], is_sparse: bool) -> Lowered {
        let whole = self.inst.id(word::RESULT_TYPE);
        let ty = self.module.ty(self.module.members(whole).nth(1).filter(|_| is_sparse).unwrap_or(whole));
        let format = self.format(ty.id)?;
        let mut results: Vec<_> = match texel {
            [low, high, ..] if format == LONG => {
                let others = [0, 0, 1].map(|value| self.integer(LONG, value));
                std::iter::once(Number::new(LONG, &[*low, *high])).chain(others).collect()
            }
            _ => texel.iter().map(|&word| self.in_format(word, format)).collect(),
        };
        results.truncate(ty.count as usize);
        if is_sparse {
            results.insert(0, self.integer(WORD, 0));
        }
        self.define_numbers(results)
    }
}

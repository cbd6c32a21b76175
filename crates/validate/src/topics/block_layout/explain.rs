//! Descends into a block whose layout is wrong, to find the member at fault and say what is wrong with it.

use crate::prelude::*;
use Decoration as D;
use spirvkit_core::layout::MatrixLayout;
use spirvkit_core::layout::blocks::{Allowed, Descriptors, Layouts, Memory, Packing, Problem, distinct_elements};

rules! {
    /// In Vulkan, a buffer's types say where everything in it lies: each member has an `Offset`, each array an
    /// `ArrayStride`, and each member that is a matrix or an array of them a `MatrixStride` and a majorness.
    UNDECORATED = "block.missing-layout", fix "Add the decoration; nested structs and arrays need theirs too.",
        vuids [11346];
    /// A member's offset is a multiple of its alignment. A scalar aligns to its size, and a vector to two or four
    /// scalars, or to one under the relaxed and scalar layouts. Arrays, matrices and structs align like their most
    /// aligned part, rounded up to 16 bytes under std140, which uniform buffers follow by default.
    ALIGNMENT = "block.alignment", fix "Move the member to the next multiple of its alignment.",
        vuids [11476, 11477, 11478, 11479];
    /// Members do not overlap. Except under the scalar layout, an array or a struct also owns the padding up to the
    /// next multiple of its alignment.
    OVERLAP = "block.overlap", fix "Move the member past the end of the one before it.";
    /// Except under the scalar layout, a member does not lie in the padding after a row-major matrix. DXC puts one
    /// there when it is asked for that layout.
    HIDDEN_OVERLAP = "block.hidden-overlap", fix "Move the member past the end of the one before it.", level Warning;
    /// A member does not lie inside one that reaches past 4 GiB, where the sums of `spirv-val` wrap around.
    WRAPPED_OVERLAP = "block.wrapped-overlap", fix "Shorten the member before it.", level Strict;
    /// An `ArrayStride` or `MatrixStride` is a multiple of the alignment of its array or matrix, is not zero, and
    /// leaves room for a whole element, column or row.
    STRIDE = "block.stride", fix "Use the element's size, rounded up to the alignment.";
    /// Under the relaxed layout, a vector of up to 16 bytes does not cross a multiple of 16 bytes, and a larger one
    /// starts at one. Its offset is counted from the start of the block.
    STRADDLE = "block.straddle", fix "Move the vector, or the struct that holds it, to the next multiple of 16.";
    /// A run-time array has the largest offset in its struct, since it takes the rest of the buffer.
    RUNTIME_ARRAY = "block.runtime-array-offset", fix "Put the other members before it.", vuids [4680];
    /// A tensor descriptor's offset is a multiple of the alignment that `--tensor-descriptor-layout` gives.
    TENSOR_ALIGNMENT = "block.tensor-alignment", fix "Move the member to the next multiple of that alignment.",
        vuids [11480], level Strict;
}

/// Judges each piece of laid out memory, and reports each faulty type once.
pub(super) struct Judge<'c> {
    cx: &'c Context<'c>,
    allowed: Allowed,
    layouts: Layouts<'c>,
    /// By type index, whether a fault in the type has been reported. It is empty until one has.
    reported: Vec<bool>,
}

impl<'c> Judge<'c> {
    pub(super) fn new(cx: &'c Context<'c>, allowed: Allowed, descriptors: Descriptors) -> Self {
        Self { cx, allowed, layouts: Layouts::new(cx.module, descriptors), reported: Vec::new() }
    }

    #[inline]
    pub(super) fn check(&mut self, memory: Memory) -> Check {
        let cx = self.cx;
        let packing = memory.packing(cx, self.allowed);
        let fails = self.layouts.measure(memory.data, packing).fails_at(0);
        for (holder, index, problem) in self.layouts.missed.drain(..).filter(|_| !fails) {
            let mut spot = Spot::root(cx.ty(holder));
            spot.enter_member(cx, index, 0);
            let is_wrapped = matches!(problem, Problem::Overlap { padded_end, .. } if padded_end > u32::MAX.into());
            let rule = if is_wrapped { &WRAPPED_OVERLAP } else { &HIDDEN_OVERLAP };
            cx.report(in_context(spot.fault(cx, problem, rule), memory, packing));
        }
        if !fails {
            return Ok(());
        }
        let fault = locate(self, memory).map(|fault| self.with_remedy(in_context(fault, memory, packing), memory));
        self.layouts.missed.clear();
        fault.map_or(Ok(()), Err)
    }

    /// Names the mildest optional layout that would allow `memory`, if there is one.
    #[cold]
    fn with_remedy(&mut self, fault: Fault, memory: Memory) -> Fault {
        let allowed = self.allowed;
        let remedies = [
            (Allowed { relaxed: true, ..allowed }, "--relax-block-layout", "VK_KHR_relaxed_block_layout"),
            (
                Allowed { uniform_standard: true, ..allowed },
                "--uniform-buffer-standard-layout",
                "uniformBufferStandardLayout",
            ),
            (Allowed { scalar: true, ..allowed }, "--scalar-block-layout", "scalarBlockLayout"),
            (
                Allowed { workgroup_scalar: true, ..allowed },
                "--workgroup-scalar-block-layout",
                "workgroupMemoryExplicitLayoutScalarBlockLayout",
            ),
        ];
        for (looser, flag, feature) in remedies {
            if !self.layouts.measure(memory.data, memory.packing(self.cx, looser)).fails_at(0) {
                return fault.help(format_args!("`{flag}` allows this, on devices with `{feature}`"));
            }
        }
        fault
    }
}

#[cold]
fn in_context(mut fault: Fault, Memory { inst, storage, data, .. }: Memory, packing: Packing) -> Fault {
    let relaxed = if packing.is_relaxed { "relaxed " } else { "" };
    if inst.op() == Op::BufferPointerEXT && fault.0.rule == &UNDECORATED {
        fault = fault.vuid(11346);
    }
    fault.0.message += &format!(" ({relaxed}{} layout)", packing.standard);
    fault.related(inst, format_args!("{} is put in `{storage}` memory here", data.id))
}

/// Descends to the first fault, unless it leads through a type in which one has been reported.
#[cold]
fn locate(judge: &mut Judge, memory: Memory) -> Option<Fault> {
    let (cx, layouts) = (judge.cx, &mut judge.layouts);
    judge.reported.resize(cx.types().len(), false);
    let mut spot = Spot::root(cx.ty(memory.data.id));
    loop {
        let Spot { ty, matrix, start, .. } = spot;
        // A struct or an array is reported once. The exception is an array of matrices, whose layout comes from the
        // member that holds it; but a nested one is searched only once, which keeps the time linear.
        let is_own_fault =
            ty.op == Op::TypeStruct || (ty.is_array() && (matrix.stride.is_none() || cx.ty(ty.element).is_array()));
        if is_own_fault && std::mem::replace(&mut judge.reported[cx.type_index(ty.id)?], true) {
            return None;
        }
        if let Some((member, problem)) = layouts.judge(ty, matrix).problem {
            member.into_iter().for_each(|index| spot.enter_member(cx, index, 0));
            return Some(spot.fault(cx, problem, &OVERLAP));
        }
        if ty.op == Op::TypeStruct {
            let (offset, index) = cx.member_layouts(ty.id).find_map(|member| {
                let offset = layouts.bytes(member.offset)?;
                let shape = layouts.member_shape(cx.ty(member.ty), member.matrix);
                shape.fails_at(start + u64::from(offset)).then_some((offset, member.index))
            })?;
            spot.enter_member(cx, index, offset);
        } else if ty.is_array() {
            let stride = u64::from(layouts.bytes(cx.array_stride(ty.id))?);
            let element = layouts.shape(cx.ty(ty.element), matrix);
            let mut indexes = distinct_elements(layouts.length(ty)).map(u64::from);
            let index = indexes.find(|index| element.fails_at(start + index * stride))?;
            spot.path.push(format!("[{index}]"));
            (spot.ty, spot.start) = (cx.ty(ty.element), start + index * stride);
        } else {
            let end = start + layouts.shape(ty, matrix).size;
            let name = spot.name();
            let boundary = (start + 1).next_multiple_of(16);
            let message = format!("{name} takes bytes {start} to {}, and so straddles byte {boundary}", end - 1);
            return Some(spot.at_member(cx, &STRADDLE, D::Offset, message));
        }
    }
}

/// A part of a block.
struct Spot<'c> {
    root: Id,
    path: Vec<String>,
    ty: &'c Type,
    /// Its offset from the start of the block.
    start: u64,
    /// The innermost struct and member that it is in.
    member: Option<(Id, u32)>,
    matrix: MatrixLayout,
}

impl<'c> Spot<'c> {
    fn root(ty: &'c Type) -> Self {
        Self { root: ty.id, path: Vec::new(), ty, start: 0, member: None, matrix: MatrixLayout::default() }
    }

    fn enter_member(&mut self, cx: &'c Context, index: u32, offset: u32) {
        let Some(member) = cx.member_layout(self.ty.id, index) else { return };
        self.path.push(format!(".{}", member_name(cx, self.ty.id, index)));
        self.member = Some((self.ty.id, index));
        (self.ty, self.matrix, self.start) = (cx.ty(member.ty), member.matrix, self.start + u64::from(offset));
    }

    /// As "member `lights[1].colour` of %7". A long path loses its middle.
    fn name(&self) -> String {
        const SHOWN: usize = 8;
        let path = match self.path.len() {
            0 => return self.root.to_string(),
            steps if steps <= 2 * SHOWN => self.path.concat(),
            steps => format!("{} ... {}", self.path[..SHOWN].concat(), self.path[steps - SHOWN..].concat()),
        };
        format!("member `{}` of {}", path.trim_start_matches('.'), self.root)
    }

    fn fault(&self, cx: &Context, problem: Problem, overlap_rule: &'static Rule) -> Fault {
        let (name, ty) = (self.name(), self.ty);
        let (kind, part) = match ty.op {
            Op::TypeMatrix => (D::MatrixStride, "each of its vectors"),
            _ => (D::ArrayStride, "an element"),
        };
        let at_offset = |rule, message| self.at_member(cx, rule, D::Offset, message);
        let at_stride = |rule, message| match kind {
            D::MatrixStride => self.at_member(cx, rule, kind, message).related(cx.def(ty.id), "the matrix type"),
            _ => at_decoration(cx, rule, ty.id, cx.decorations(ty.id).find(kind), message),
        };
        match problem {
            Problem::NoStride => at_stride(&UNDECORATED, format!("{name} is an array with no `ArrayStride`")),
            Problem::Undecorated(missing) => {
                let (holder, index) = self.member.unwrap_or_default();
                fault!(UNDECORATED, cx.def(holder).at(index as usize + 2), "{name} has no {missing}")
            }
            Problem::Misaligned { offset, alignment } => {
                let rule = if ty.op == Op::TypeTensorARM { &TENSOR_ALIGNMENT } else { &ALIGNMENT };
                at_offset(rule, format!("{name} is at offset {offset}, but {ty} aligns to {alignment} bytes"))
                    .vuid(descriptor_alignment_vuid(ty.op))
            }
            Problem::Overlap { offset, previous, end, padded_end } => {
                let previous = member_name(cx, self.member.unwrap_or_default().0, previous);
                let (what, end) = if u64::from(offset) < end { ("", end) } else { ("the padding of ", padded_end) };
                at_offset(
                    overlap_rule,
                    format!("{name} is at offset {offset}, in {what}member `{previous}`, which ends at {end}"),
                )
            }
            Problem::AfterRuntimeArray { offset } => {
                let message =
                    format!("{name} is a run-time array at offset {offset}, but another member lies after it");
                at_offset(&RUNTIME_ARRAY, message).vuid(4680)
            }
            Problem::MisalignedStride { stride, alignment } => {
                at_stride(&STRIDE, format!("the `{kind}` of {name} is {stride}, but it aligns to {alignment} bytes"))
            }
            Problem::ShortStride { stride, size } => {
                at_stride(&STRIDE, format!("the `{kind}` of {name} is {stride}, but {part} takes {size} bytes"))
            }
        }
    }

    fn at_member(&self, cx: &Context, rule: &'static Rule, kind: Decoration, message: String) -> Fault {
        let (holder, index) = self.member.unwrap_or_default();
        at_decoration(cx, rule, holder, cx.member_decorations(holder, index).find(kind), message)
    }
}

fn descriptor_alignment_vuid(op: Op) -> Option<u32> {
    match op {
        Op::TypeSampler => Some(11476),
        Op::TypeImage | Op::TypeSampledImage => Some(11477),
        Op::TypeBufferEXT => Some(11478),
        Op::TypeAccelerationStructureKHR => Some(11479),
        Op::TypeTensorARM => Some(11480),
        _ => None,
    }
}

/// A fault at the value of a decoration on the type `id`, or at the type if it has none.
fn at_decoration(cx: &Context, rule: &'static Rule, id: Id, decorated: Option<&Decorated>, message: String) -> Fault {
    match decorated.map(|decorated| cx.inst(decorated.inst)) {
        Some(inst) => fault!(rule, inst.at(inst.word_count() - 1), "{message}")
            .related(cx.def(id), format_args!("{id} is defined here")),
        None => fault!(rule, cx.def(id), "{message}"),
    }
}

/// A member's name, in quotes unless it is an identifier, or else its index.
fn member_name(cx: &Context, holder: Id, index: u32) -> String {
    let is_plain = |name: &[u8]| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match cx.member_name(holder, index) {
        None | Some([]) => index.to_string(),
        Some(name) if is_plain(name) => Quoted(name).to_string().trim_matches('"').to_owned(),
        Some(name) => Quoted(name).to_string(),
    }
}

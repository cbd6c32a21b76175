//! The outputs that have transform feedback decorations, with what members inherit from their variable resolved.

use crate::grammar::{Capability, Decoration, ExecutionModel, Op, StorageClass};
use crate::{Decorations, EntryInst, Id, Module};

/// How many members are listed over all entry points, beyond one for each word of the module.
const ALLOWANCE: usize = 500_000;

/// An output variable, or a member of one, and where transform feedback puts it.
///
/// ```
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let mut outputs = module.feedback_outputs().flatten();
/// assert!(outputs.all(|output| output.offset.is_none()), "nothing is captured");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FeedbackOutput {
    /// The variable.
    pub variable: Id,
    /// The member of its block, if members are captured one by one.
    pub member: Option<u32>,
    /// The type of the variable's value or of the member.
    pub ty: Id,
    /// Its `Offset`, without which it is not captured.
    pub offset: Option<u32>,
    /// Its `XfbBuffer`.
    pub buffer: Option<u32>,
    /// Its `XfbStride`.
    pub stride: Option<u32>,
    /// Its `Stream`, or zero.
    pub stream: u32,
}

impl Module<'_> {
    /// Whether [`feedback_outputs`](Self::feedback_outputs) can give an output with a buffer or an offset. It is quick.
    pub fn may_have_feedback(&self) -> bool {
        let has_offset = |variable: Id| self.decorations(variable).has(Decoration::Offset);
        self.capabilities().contains(Capability::TransformFeedback)
            || self.entry_points().iter().any(|entry| can_capture(entry) && entry.interface(self).any(has_offset))
    }

    /// The outputs of each entry point whose stage has transform feedback, in the order of its interface.
    pub fn feedback_outputs(&self) -> impl Iterator<Item = Vec<FeedbackOutput>> {
        let mut budget = ALLOWANCE + self.words().len();
        self.entry_points().iter().filter(|entry| can_capture(entry)).map(move |entry| {
            let mut listed = std::collections::BTreeSet::new();
            let is_output = |&id: &Id| self.type_of(id).storage == Some(StorageClass::Output) && listed.insert(id);
            let mut outputs = Vec::new();
            for variable in entry.interface(self).filter(is_output) {
                self.add_feedback_outputs(entry, variable, &mut budget, &mut outputs);
            }
            outputs
        })
    }

    fn add_feedback_outputs(
        &self,
        entry: &EntryInst,
        variable: Id,
        budget: &mut usize,
        outputs: &mut Vec<FeedbackOutput>,
    ) {
        let inherited = self.decorations(variable);
        let output = |member: Option<u32>, ty: Id, own: Decorations| {
            let value = |kind| own.value(kind).or(inherited.value(kind));
            FeedbackOutput {
                variable,
                member,
                ty,
                offset: own.value(Decoration::Offset),
                buffer: value(Decoration::XfbBuffer),
                stride: value(Decoration::XfbStride),
                stream: value(Decoration::Stream).unwrap_or(0),
            }
        };
        let data = self.interface_type(entry.model, variable);
        // Each element of an array of blocks goes to the next buffer, laid out like the first.
        let block = if data.is_array() { self.ty(data.element) } else { data };
        let all = self.decorations_with_members(block.id);
        let cost = all.as_slice().len() + block.count as usize;
        let is_by_member = block.op == Op::TypeStruct && cost <= *budget && {
            *budget -= cost;
            !inherited.has(Decoration::Offset) || (all.has(Decoration::Block) && all.has(Decoration::Offset))
        };
        if is_by_member {
            let members = self.members(block.id).zip(0..);
            outputs
                .extend(members.map(|(ty, index)| output(Some(index), ty, self.member_decorations(block.id, index))));
        } else {
            outputs.push(output(None, data.id, inherited));
        }
    }
}

fn can_capture(entry: &EntryInst) -> bool {
    use ExecutionModel as Model;
    matches!(entry.model, Model::Vertex | Model::TessellationControl | Model::TessellationEvaluation | Model::Geometry)
}

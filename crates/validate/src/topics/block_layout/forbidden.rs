//! Memory whose layout is the implementation's business, and whose types must not declare one.

use super::Memory;
use crate::prelude::*;
use Decoration as D;

rules! {
    /// In Vulkan, only memory that the host can see, and `Workgroup` blocks, have an explicit layout. The types of
    /// `UniformConstant` and other `Workgroup` variables, and from SPIR-V 1.5 of `Private` and `Function` ones, have no
    /// `Offset`, stride, majorness or block decoration. An array of descriptors has no stride.
    FORBIDDEN = "block.forbidden-layout",
        fix "Declare a second type without the decorations, and convert between the two with `OpCopyLogical`.",
        vuids [10684];
    /// In Vulkan, an untyped `Workgroup` variable holds a struct decorated `Block`.
    UNTYPED_WORKGROUP = "block.untyped-workgroup", fix "Wrap the data in a `Block` with explicit offsets.",
        vuids [10684];
}

/// Whether no variable of this storage class can have an explicit layout.
pub(super) fn forbids_layout(cx: &Context, storage: StorageClass) -> bool {
    storage == StorageClass::UniformConstant
        || (matches!(storage, StorageClass::Function | StorageClass::Private) && cx.version > Version::V1_4)
}

pub(super) fn untyped_workgroup(cx: &Context, Memory { inst, storage, data, .. }: Memory) -> Check {
    let applies = inst.op() == Op::UntypedVariableKHR && storage == StorageClass::Workgroup;
    ensure!(
        !applies || cx.decorations(data.id).has(D::Block), UNTYPED_WORKGROUP,
            inst.at(word::UntypedVariableKHR::DATA_TYPE), vuid 10684,
        "the untyped `Workgroup` variable {} must hold a `Block`, not {data}", inst.id(word::RESULT)
    );
    Ok(())
}

/// Searches types for layout decorations. Each type is searched, and so reported, once.
pub(super) struct Undecorated<'c> {
    cx: &'c Context<'c>,
    /// By type index; empty until it is needed.
    searched: Vec<bool>,
    pending: Vec<Id>,
}

impl<'c> Undecorated<'c> {
    pub(super) fn new(cx: &'c Context<'c>) -> Self {
        Self { cx, searched: Vec::new(), pending: Vec::new() }
    }

    pub(super) fn check(&mut self, memory: Memory) -> Check {
        let Some(decorated) = self.find(memory.data.id) else { return Ok(()) };
        let Decorated { target, kind, .. } = *decorated;
        let id = memory.inst.id(word::RESULT);
        let storage = memory.storage;
        let fault = fault!(
            FORBIDDEN, memory.inst, vuid 10684,
            "the `{storage}` variable {id} cannot have an explicit layout, but {target} in its type has `{kind}`"
        );
        Err(fault.related(self.cx.inst(decorated.inst), "decorated here"))
    }

    #[inline]
    pub(super) fn descriptor_array(&self, memory: Memory) -> Check {
        let Some(array) = memory.descriptor_array else { return Ok(()) };
        let Some(stride) = self.cx.stride_decoration(array) else { return Ok(()) };
        let kind = stride.kind;
        let fault = fault!(FORBIDDEN, memory.inst, vuid 10684, "the descriptor array {array} cannot have `{kind}`");
        Err(fault.related(self.cx.inst(stride.inst), "decorated here").help("remove the decoration"))
    }

    /// A layout decoration on the type `root` or on a part of it that has not been searched before.
    pub(super) fn find(&mut self, root: Id) -> Option<&'c Decorated> {
        let cx = self.cx;
        let mut next = Some(root);
        while let Some(id) = next {
            let ty = cx.ty(id);
            let has_parts = ty.op == Op::TypeStruct || ty.is_array() || ty.op == Op::TypePointer;
            let leads_elsewhere = ty.op == Op::TypePointer && !ty.storage.is_some_and(|to| forbids_layout(cx, to));
            if !leads_elsewhere && (!has_parts || self.is_first_visit(id)) {
                if let Some(decorated) = self.own_layout(id) {
                    self.pending.clear();
                    return Some(decorated);
                }
                match ty.op {
                    Op::TypeStruct => self.pending.extend(cx.members(id)),
                    _ if has_parts => self.pending.push(ty.element),
                    _ => {}
                }
            }
            next = self.pending.pop();
        }
        None
    }

    fn is_first_visit(&mut self, id: Id) -> bool {
        self.searched.resize(self.cx.types().len(), false);
        self.cx.type_index(id).is_some_and(|index| !std::mem::replace(&mut self.searched[index], true))
    }

    #[rustfmt::skip]
    fn own_layout(&self, id: Id) -> Option<&'c Decorated> {
        self.cx.decorations_with_members(id).into_iter().find(|decorated| matches!(
            decorated.kind,
            D::Block | D::BufferBlock | D::Offset | D::OffsetIdEXT | D::ArrayStride | D::ArrayStrideIdEXT
                | D::MatrixStride | D::RowMajor | D::ColMajor
        ))
    }
}

//! The optional layouts that blocks need: for each, the mildest under which its offsets and strides are valid.

use super::{Scan, feature};
use crate::{ApiVersion, DeviceExtension, Enable, Feature as F, Need};
use spirvkit_core::grammar::StorageClass;
use spirvkit_core::layout::blocks::{Allowed, Descriptors, Layouts, Memory};

const RELAXED: Need =
    Need::AnyOf(&[Enable::Version(ApiVersion::V1_1), Enable::Extension(DeviceExtension::VK_KHR_relaxed_block_layout)]);
const STANDARD: Need =
    Need::AnyOf(&[Enable::Feature(F::uniformBufferStandardLayout), Enable::Feature(F::scalarBlockLayout)]);

pub(super) fn scan(scan: &mut Scan) {
    let module = scan.module;
    let mut layouts = Layouts::new(module, Descriptors::default());
    let mut judge = |inst| {
        if let Some(memory) = Memory::of(module, inst).filter(|memory| memory.is_laid_out(module)) {
            require_layout(scan, &mut layouts, memory);
        }
    };
    if Memory::may_lack_variable(module) {
        module.instructions().for_each(judge)
    } else {
        module.global_variables().for_each(&mut judge)
    }
}

fn require_layout(scan: &mut Scan, layouts: &mut Layouts, memory: Memory) {
    let (module, inst) = (scan.module, memory.inst);
    let mut fits = |allowed| !layouts.measure(memory.data, memory.packing(module, allowed)).fails_at(0);
    let mildest_first = [(false, false), (true, false), (false, true), (true, true)];
    let mut vector_aligned = mildest_first.into_iter().map(|(relaxed, uniform_standard)| Allowed {
        relaxed,
        uniform_standard,
        ..Allowed::default()
    });
    if let Some(allowed) = vector_aligned.find(|&allowed| fits(allowed)) {
        if allowed.relaxed {
            scan.require(RELAXED, None, inst, "a block with the relaxed layout");
        }
        if allowed.uniform_standard {
            scan.require(STANDARD, None, inst, "a uniform buffer with the std430 layout");
        }
    } else if fits(Allowed { scalar: true, workgroup_scalar: true, ..Allowed::default() }) {
        let is_shared = memory.storage == StorageClass::Workgroup;
        let scalar = if is_shared { F::workgroupMemoryExplicitLayoutScalarBlockLayout } else { F::scalarBlockLayout };
        scan.require(feature(scalar), None, inst, "a block with the scalar layout");
    }
}

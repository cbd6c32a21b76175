//! Compares the payloads that task, ray tracing and callable shaders hand to one another.

use super::shapes::{Shape, contrasted, describe};
use super::{Merger, Side, Stage, StageFlags, called};
use crate::workgroup::WorkgroupMemory;
use crate::{Name, rules};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Decoration, ExecutionModel, StorageClass};
use std::collections::HashSet;

/// A variable through which a stage sends or receives data.
#[derive(Clone, Copy)]
struct Payload<'m> {
    /// The stage's position.
    stage: usize,
    variable: Id,
    name: Name<'m>,
    ty: Id,
}

/// The storage classes in which a shader sends data to one that it calls, and in which that receives it.
const CALLS: [(StorageClass, StorageClass); 2] = [
    (StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR),
    (StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR),
];

impl<'m> Merger<'_, 'm> {
    /// A mesh shader's payload must be within what its task shader sends.
    pub(super) fn match_task_payload(&mut self) {
        let position = |flag| self.stages.iter().position(|stage| stage.flags() == flag);
        let task = position(StageFlags::TASK);
        let Some(received) = position(StageFlags::MESH).and_then(|mesh| self.task_payload(mesh)) else { return };
        let mesh = self.stages[received.stage];
        let name = called(received.name);
        let side = received.side();
        let Some(task) = task else {
            let message = format!("{mesh} uses the payload {name}, but there is no task stage to send it");
            return self.report(&rules::PAYLOAD, side, message, None);
        };
        let Some(sent) = self.task_payload(task) else {
            let message = format!("{mesh} uses the payload {name}, but {} sends none", self.stages[task]);
            let other = (Side::entry_point(task), "the stage before it".to_owned());
            return self.report(&rules::TASK_PAYLOAD, side, message, Some(other));
        };
        match self.size_of(received).zip(self.size_of(sent)) {
            Some((needed, given)) if needed > given => {
                let task = self.stages[task];
                let message = format!("{mesh} takes {needed} bytes in the payload {name}, but {task} sends {given}");
                self.report(&rules::TASK_PAYLOAD, side, message, Some((sent.side(), format!("{given} bytes here"))));
            }
            _ if self.payload_shape(received) != self.payload_shape(sent) => self.report_difference(received, sent),
            _ => {}
        }
    }

    /// Warns about each receiver whose payload no stage sends.
    ///
    /// Only the shader binding table says which shader calls which, so each receiver is content with any sender.
    pub(super) fn match_ray_payloads(&mut self) {
        // Without the stage that starts the calls, the sender may simply not have been given.
        if !self.stages.iter().any(|stage| stage.flags() == StageFlags::RAYGEN) {
            return;
        }
        for (outgoing, incoming) in CALLS {
            let all = |storage| Vec::from_iter((0..self.stages.len()).flat_map(|stage| self.used(stage, storage)));
            let (senders, receivers) = (all(outgoing), all(incoming));
            let Some(&first_sender) = senders.first() else { continue };
            let sent: HashSet<Shape> = senders.into_iter().map(|sender| self.payload_shape(sender)).collect();
            for receiver in receivers {
                if !sent.contains(&self.payload_shape(receiver)) {
                    self.report_difference(receiver, first_sender);
                }
            }
        }
    }

    fn report_difference(&mut self, received: Payload<'m>, sent: Payload<'m>) {
        let (to, from) = (self.stages[received.stage], self.stages[sent.stage]);
        let taken = describe(to, received.ty);
        let given = contrasted(&taken, describe(from, sent.ty));
        let message = format!(
            "{to} takes the payload {} as {taken}, which no stage sends; {from} sends {given}",
            called(received.name)
        );
        self.report(&rules::PAYLOAD, received.side(), message, Some((sent.side(), "sent here".to_owned())));
    }

    fn used(&self, index: usize, storage: StorageClass) -> impl Iterator<Item = Payload<'m>> {
        let Stage { reflection, entry } = self.stages[index];
        let variables = entry.variables.iter().map(move |used| &reflection.variables()[used.index]);
        variables
            .filter(move |it| it.storage == storage)
            .filter_map(move |it| Some(Payload { stage: index, variable: it.variable, name: it.name, ty: it.ty? }))
    }

    /// The payload that a task stage sends or a mesh stage receives.
    ///
    /// `SPV_NV_mesh_shader` has no storage class for it, and passes it as an input or output that is `PerTaskNV`.
    fn task_payload(&self, index: usize) -> Option<Payload<'m>> {
        let Stage { reflection, entry } = self.stages[index];
        let elements = match entry.stage {
            ExecutionModel::TaskNV => &entry.outputs,
            ExecutionModel::MeshNV => &entry.inputs,
            _ => return self.used(index, StorageClass::TaskPayloadWorkgroupEXT).next(),
        };
        let module = reflection.module();
        elements.iter().filter(|element| element.member.is_none_or(|member| member == 0)).find_map(|element| {
            let ty = module.type_of(element.variable).element;
            let decorations = [module.decorations(element.variable), module.member_decorations(ty, 0)];
            let payload = Payload { stage: index, variable: element.variable, name: element.variable_name, ty };
            decorations.iter().any(|it| it.has(Decoration::PerTaskNV)).then_some(payload)
        })
    }

    fn size_of(&self, payload: Payload<'m>) -> Option<u64> {
        WorkgroupMemory::new(&self.stages[payload.stage].reflection.types).end_of(payload.ty)
    }

    /// A struct of one member is that member, since HLSL must wrap in a struct what GLSL can send bare.
    fn payload_shape(&mut self, payload: Payload<'m>) -> Shape {
        let stage = self.stages[payload.stage];
        let ty = if let [only] = stage.reflection.ty(payload.ty).members() { only.ty } else { payload.ty };
        self.shapes.of(stage, ty)
    }
}

impl Payload<'_> {
    fn side(self) -> Side {
        Side::variable(self.stage, self.variable)
    }
}

//! The rows for the vendors' built-ins that `spirv-val` has no rules for.

use super::table::Shape::*;
use super::table::Storage::*;
use super::table::{FIRST, FRAGMENT, Form, HIT, LAST, Row, TRAVERSAL, VEC2, VEC3, VEC4, VERTEX};
use super::table::{anywhere, input, row};
use crate::prelude::*;
use BuiltIn as B;

const MESH_NV: Stages = Stages::MESH_NV;
const MESH_OR_TASK_NV: Stages = MESH_NV.or(Stages::TASK_NV);
/// The stages that write a value for each view.
const PER_VIEW: Stages = VERTEX.or(MESH_NV).or(Stages::TESSELLATION).or(Stages::GEOMETRY);

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    // AMD's barycentrics. For one of them Vulkan's text says three components, and the extension and compilers two.
    input(B::BaryCoordNoPerspAMD, FRAGMENT, One(VEC2), 4157),
    input(B::BaryCoordNoPerspCentroidAMD, FRAGMENT, One(VEC2.or(VEC3)), 4163),
    input(B::BaryCoordNoPerspSampleAMD, FRAGMENT, One(VEC2), 4166),
    input(B::BaryCoordPullModelAMD, FRAGMENT, One(VEC3), 4169),
    input(B::BaryCoordSmoothAMD, FRAGMENT, One(VEC2), 4172),
    input(B::BaryCoordSmoothCentroidAMD, FRAGMENT, One(VEC2), 4175),
    input(B::BaryCoordSmoothSampleAMD, FRAGMENT, One(VEC2), 4178),
    anywhere(B::ShaderIndexAMDX, One(INT32), 9175),
    // Views and viewports.
    row(B::ClipDistancePerViewNV, MESH_NV, Out, ArrayOfArrays(FLOAT32), [4192, 4193, 4195]).form(Form::PerVertex),
    row(B::CullDistancePerViewNV, MESH_NV, Out, ArrayOfArrays(FLOAT32), [4201, 4202, 4204]).form(Form::PerVertex),
    row(B::LayerPerViewNV, MESH_NV, Out, Array(INT32), [4277, 4278, 4280]).form(Form::PerVertex),
    row(B::PositionPerViewNV, PER_VIEW, InOut, Array(VEC4), [4322, 4324, 4325])
        .form(Form::PerVertex).no_input(FIRST, 4323),
    row(B::ViewportMaskNV, LAST.without(Stages::MESH_EXT), Out, Array(INT32), [4409, 4410, 4411]).form(Form::PerVertex),
    row(B::ViewportMaskPerViewNV, PER_VIEW, Out, Array(INT32), [4412, 4413, 4414]).form(Form::PerVertex),
    // NVIDIA's meshes.
    input(B::MeshViewCountNV, MESH_OR_TASK_NV, One(INT32), 4287),
    input(B::MeshViewIndicesNV, MESH_OR_TASK_NV, Array(INT32), 4290),
    row(B::PrimitiveCountNV, MESH_NV, Out, One(INT32), [4327, 4328, 4329]),
    row(B::PrimitiveIndicesNV, MESH_NV, Out, Array(INT32), [4338, 4339, 4340]),
    row(B::TaskCountNV, Stages::TASK_NV, Out, One(INT32), [4384, 4385, 4386]),
    // NVIDIA's rays.
    input(B::CurrentRayTimeNV, TRAVERSAL, One(FLOAT32), 4942),
    input(B::HitIsSphereNV, HIT, One(BOOL), 10513),
    input(B::HitIsLSSNV, HIT, One(BOOL), 10516),
    input(B::HitSpherePositionNV, HIT, One(VEC3), 10519),
    input(B::HitSphereRadiusNV, HIT, One(FLOAT32), 10522),
    input(B::HitLSSPositionsNV, HIT, ArrayOf(2, VEC3), 10525),
    input(B::HitLSSRadiiNV, HIT, ArrayOf(2, FLOAT32), 10528),
    input(B::ClusterIDNV, HIT, One(INT32), 10531),
];

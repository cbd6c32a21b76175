//! What Vulkan demands of each built-in: its stages, storage classes and type, with their valid usage ids.

use super::vendors;
use crate::prelude::*;
use BuiltIn as B;
use Shape::*;
use Storage::*;
use std::fmt;

/// The type that a built-in has.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Unchecked,
    One(TypePattern),
    Array(TypePattern),
    ArrayOf(u32, TypePattern),
    ArrayOfArrays(TypePattern),
    /// Four columns of three 32-bit floats.
    Transform,
}

impl Shape {
    pub(super) fn admits(self, cx: &Context, ty: &Type) -> bool {
        match self {
            Unchecked => true,
            One(pattern) => ty.is(pattern),
            Array(pattern) => ty.op == Op::TypeArray && cx.ty(ty.element).is(pattern),
            ArrayOf(length, pattern) => ty.count == length && Array(pattern).admits(cx, ty),
            ArrayOfArrays(pattern) => ty.op == Op::TypeArray && Array(pattern).admits(cx, cx.ty(ty.element)),
            Transform => ty.op == Op::TypeMatrix && ty.count == 4 && cx.ty(ty.element).is(VEC3),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unchecked => f.write_str("of any type"),
            One(pattern) => pattern.fmt(f),
            Array(pattern) => write!(f, "an array whose elements are each {pattern}"),
            ArrayOf(length, pattern) => write!(f, "an array of {length} elements, each {pattern}"),
            ArrayOfArrays(pattern) => write!(f, "an array of arrays whose elements are each {pattern}"),
            Transform => write!(f, "a matrix of 4 columns, each {VEC3}"),
        }
    }
}

/// Where a built-in may be.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    In,
    Out,
    InOut,
    Anywhere,
}

impl Storage {
    /// The storage classes that are allowed, unless all are.
    pub(super) fn classes(self) -> Option<&'static [StorageClass]> {
        match self {
            In => Some(&[StorageClass::Input]),
            Out => Some(&[StorageClass::Output]),
            InOut => Some(&[StorageClass::Input, StorageClass::Output]),
            Anywhere => None,
        }
    }
}

/// How a built-in may be declared, beyond its shape.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// As a variable or a member.
    Plain,
    /// Only as a variable.
    Whole,
    /// With an array level for each vertex in the stages that have one, so its type is judged where it is used.
    PerVertex,
    /// With an array level for each primitive in a mesh shader, so its type is judged where it is used.
    PerPrimitive,
    /// As the vertex indexes of the primitives that this mode chooses.
    Indexes(ExecutionMode),
}

/// The rules that a row gives a valid usage id for.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Stage,
    Storage,
    Type,
    NoInput,
    NoOutput,
    /// The type in a `MeshEXT` shader.
    MeshType,
    /// The array's length in a mesh shader.
    MeshLength,
    /// The same, for a member of a block.
    MeshBlockLength,
    /// The decoration or mode that it needs in a mesh shader.
    MeshNeeds,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub built_in: BuiltIn,
    pub stages: Stages,
    pub storage: Storage,
    pub shape: Shape,
    pub form: Form,
    /// The stages in which it cannot be an input.
    pub no_input: Stages,
    /// The stages in which it cannot be an output.
    pub no_output: Stages,
    /// By [`Column`]; zero where there is none.
    vuids: [u32; 9],
}

/// A row with its ids for stage, storage class and type.
pub(super) const fn row(built_in: BuiltIn, stages: Stages, storage: Storage, shape: Shape, ids: [u32; 3]) -> Row {
    let vuids = [ids[0], ids[1], ids[2], 0, 0, 0, 0, 0, 0];
    Row { built_in, stages, storage, shape, form: Form::Plain, no_input: Stages::NONE, no_output: Stages::NONE, vuids }
}

/// A row for an input whose three ids are consecutive.
pub(super) const fn input(built_in: BuiltIn, stages: Stages, shape: Shape, first: u32) -> Row {
    row(built_in, stages, In, shape, [first, first + 1, first + 2])
}

/// A row for an input of every stage, whose ids for storage class and type are consecutive.
pub(super) const fn anywhere(built_in: BuiltIn, shape: Shape, first: u32) -> Row {
    row(built_in, Stages::ALL, In, shape, [0, first, first + 1])
}

impl Row {
    /// The row of `built_in`, and whether it is one that `spirv-val` lacks.
    pub(super) fn of(built_in: BuiltIn) -> Option<(&'static Self, bool)> {
        let find = |rows: &'static [Self]| rows.iter().find(|row| row.built_in == built_in);
        find(ROWS).map(|row| (row, false)).or_else(|| find(vendors::ROWS).map(|row| (row, true)))
    }

    pub(super) fn vuid(&self, column: Column) -> Option<u32> {
        Some(self.vuids[column as usize]).filter(|&vuid| vuid != 0)
    }

    const fn with(mut self, column: Column, vuid: u32) -> Self {
        self.vuids[column as usize] = vuid;
        self
    }

    pub(super) const fn form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub(super) const fn no_input(self, no_input: Stages, vuid: u32) -> Self {
        Self { no_input, ..self }.with(Column::NoInput, vuid)
    }

    const fn no_output(self, no_output: Stages, vuid: u32) -> Self {
        Self { no_output, ..self }.with(Column::NoOutput, vuid)
    }

    const fn per_primitive(self, ty: u32, length: u32, decoration: u32) -> Self {
        let row = self.form(Form::PerPrimitive).with(Column::MeshType, ty).with(Column::MeshNeeds, decoration);
        row.with(Column::MeshLength, length).with(Column::MeshBlockLength, length + 1)
    }

    const fn indexes(self, mode: ExecutionMode, mode_vuid: u32, length: u32) -> Self {
        let row = self.form(Form::Indexes(mode)).with(Column::MeshNeeds, mode_vuid);
        row.with(Column::MeshLength, length).with(Column::MeshBlockLength, length)
    }
}

/// The valid usage ids of a rule, gathered from the rows when the crate is compiled.
pub(super) struct Vuids {
    numbers: [u32; 3 * (ROWS.len() + vendors::ROWS.len())],
    count: usize,
}

impl Vuids {
    const NONE: Self = Self { numbers: [0; _], count: 0 };

    /// Those in `columns` of the rows that `spirv-val` has too.
    pub(super) const fn of(columns: &[Column]) -> Self {
        Self::NONE.and_columns(ROWS, columns)
    }

    /// Those in `columns` of the rows that `spirv-val` lacks.
    pub(super) const fn of_vendors(columns: &[Column]) -> Self {
        Self::NONE.and_columns(vendors::ROWS, columns)
    }

    /// Those in `columns` of every row.
    pub(super) const fn of_all(columns: &[Column]) -> Self {
        Self::of(columns).and_columns(vendors::ROWS, columns)
    }

    const fn and_columns(mut self, all_rows: &[Row], mut columns: &[Column]) -> Self {
        while let [column, later_columns @ ..] = columns {
            let mut rows = all_rows;
            while let [row, later_rows @ ..] = rows {
                self = self.and(row.vuids[*column as usize]);
                rows = later_rows;
            }
            columns = later_columns;
        }
        self
    }

    const fn and(mut self, vuid: u32) -> Self {
        let mut known = 0;
        while known < self.count && self.numbers[known] != vuid {
            known += 1;
        }
        if vuid != 0 && known == self.count {
            self.numbers[known] = vuid;
            self.count += 1;
        }
        self
    }

    pub(super) const fn list(&self) -> &[u32] {
        self.numbers.split_at(self.count).0
    }
}

pub(super) const VEC2: TypePattern = FLOAT32.vector_of(2);
pub(super) const VEC3: TypePattern = FLOAT32.vector_of(3);
pub(super) const VEC4: TypePattern = FLOAT32.vector_of(4);
const IVEC2: TypePattern = INT32.vector_of(2);
const IVEC3: TypePattern = INT32.vector_of(3);
const IVEC4: TypePattern = INT32.vector_of(4);

pub(super) const VERTEX: Stages = Stages::VERTEX;
pub(super) const FRAGMENT: Stages = Stages::FRAGMENT;
const WORKGROUP: Stages = Stages::WORKGROUP;
const MESH_EXT: Stages = Stages::MESH_EXT;
/// The stages that make vertices without being given any.
pub(super) const FIRST: Stages = VERTEX.or(Stages::MESH);
/// The stages that can come last before rasterisation.
pub(super) const LAST: Stages = FIRST.or(Stages::TESS_EVALUATION).or(Stages::GEOMETRY);
const VERTICES: Stages = LAST.or(Stages::TESS_CONTROL);
pub(super) const HIT: Stages = Stages::HIT;
/// The stages that run for an object that a ray meets.
const OBJECT: Stages = HIT.or(Stages::INTERSECTION);
pub(super) const TRAVERSAL: Stages = OBJECT.or(Stages::MISS);
const TILE: Stages = FRAGMENT.or(Stages::COMPUTE);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    // Vertices and primitives.
    row(B::Position, VERTICES, InOut, One(VEC4), [4318, 4320, 4321]).form(Form::PerVertex).no_input(FIRST, 4319),
    row(B::PointSize, VERTICES, InOut, One(FLOAT32), [4314, 4316, 4317]).form(Form::PerVertex).no_input(VERTEX, 4315),
    row(B::ClipDistance, VERTICES.or(FRAGMENT), InOut, Array(FLOAT32), [4187, 4190, 4191])
        .form(Form::PerVertex).no_input(FIRST, 4188).no_output(FRAGMENT, 4189),
    row(B::CullDistance, VERTICES.or(FRAGMENT), InOut, Array(FLOAT32), [4196, 4199, 4200])
        .form(Form::PerVertex).no_input(FIRST, 4197).no_output(FRAGMENT, 4198),
    input(B::VertexIndex, VERTEX, One(INT32), 4398),
    input(B::InstanceIndex, VERTEX, One(INT32), 4263),
    input(B::BaseInstance, VERTEX, One(INT32), 4181),
    input(B::BaseVertex, VERTEX, One(INT32), 4184),
    input(B::DrawIndex, FIRST.or(Stages::TASK), One(INT32), 4207),
    row(B::PrimitiveId, VERTICES.without(VERTEX).or(FRAGMENT).or(OBJECT), InOut, One(INT32), [4330, 4335, 4337])
        .no_input(Stages::NONE, 4336).no_output(Stages::TESSELLATION.or(FRAGMENT).or(OBJECT), 4334)
        .per_primitive(10595, 10596, 7040),
    row(B::Layer, LAST.or(FRAGMENT), InOut, One(INT32), [4272, 0, 4276])
        .no_input(LAST, 4274).no_output(FRAGMENT, 4275).per_primitive(10592, 10593, 7039),
    row(B::ViewportIndex, LAST.or(FRAGMENT), InOut, One(INT32), [4404, 0, 4408])
        .no_input(LAST, 4406).no_output(FRAGMENT, 4407).per_primitive(10601, 10602, 7060),
    row(B::PrimitiveShadingRateKHR, FIRST.or(Stages::GEOMETRY), Out, One(INT32), [4484, 4485, 4486])
        .per_primitive(10598, 10599, 7059),
    // Workgroups.
    input(B::GlobalInvocationId, WORKGROUP, One(IVEC3), 4236),
    input(B::LocalInvocationId, WORKGROUP, One(IVEC3), 4281),
    input(B::LocalInvocationIndex, WORKGROUP, One(INT32), 4284),
    input(B::WorkgroupId, WORKGROUP, One(IVEC3), 4422),
    input(B::NumWorkgroups, WORKGROUP, One(IVEC3), 4296),
    row(B::WorkgroupSize, WORKGROUP, Anywhere, One(IVEC3), [4425, 0, 4427]),
    // Fragments.
    input(B::FragCoord, FRAGMENT, One(VEC4), 4210),
    row(B::FragDepth, FRAGMENT, Out, One(FLOAT32), [4213, 4214, 4215]),
    input(B::FrontFacing, FRAGMENT, One(BOOL), 4229),
    input(B::HelperInvocation, FRAGMENT, One(BOOL), 4239),
    input(B::PointCoord, FRAGMENT, One(VEC2), 4311),
    input(B::SampleId, FRAGMENT, One(INT32), 4354),
    row(B::SampleMask, FRAGMENT, InOut, Array(INT32), [4357, 4358, 4359]),
    input(B::SamplePosition, FRAGMENT, One(VEC2), 4360),
    input(B::BaryCoordKHR, FRAGMENT, One(VEC3), 4154),
    input(B::BaryCoordNoPerspKHR, FRAGMENT, One(VEC3), 4160),
    input(B::FragInvocationCountEXT, FRAGMENT, One(INT32), 4217),
    input(B::FragSizeEXT, FRAGMENT, One(IVEC2), 4220),
    row(B::FragStencilRefEXT, FRAGMENT, Out, One(INT), [4223, 4224, 4225]),
    input(B::FullyCoveredEXT, FRAGMENT, One(BOOL), 4232),
    input(B::ShadingRateKHR, FRAGMENT, One(INT32), 4490),
    // Tessellation.
    input(B::InvocationId, Stages::TESS_CONTROL.or(Stages::GEOMETRY), One(INT32), 4257),
    input(B::PatchVertices, Stages::TESSELLATION, One(INT32), 4308),
    input(B::TessCoord, Stages::TESS_EVALUATION, One(VEC3), 4387),
    row(B::TessLevelOuter, Stages::TESSELLATION, InOut, ArrayOf(4, FLOAT32), [4390, 0, 4393])
        .no_input(Stages::TESS_CONTROL, 4391).no_output(Stages::TESS_EVALUATION, 4392),
    row(B::TessLevelInner, Stages::TESSELLATION, InOut, ArrayOf(2, FLOAT32), [4394, 0, 4397])
        .no_input(Stages::TESS_CONTROL, 4395).no_output(Stages::TESS_EVALUATION, 4396),
    // Subgroups.
    input(B::NumSubgroups, WORKGROUP, One(INT32), 4293).form(Form::Whole),
    input(B::SubgroupId, WORKGROUP, One(INT32), 4367).form(Form::Whole),
    anywhere(B::SubgroupEqMask, One(IVEC4), 4370).form(Form::Whole),
    anywhere(B::SubgroupGeMask, One(IVEC4), 4372).form(Form::Whole),
    anywhere(B::SubgroupGtMask, One(IVEC4), 4374).form(Form::Whole),
    anywhere(B::SubgroupLeMask, One(IVEC4), 4376).form(Form::Whole),
    anywhere(B::SubgroupLtMask, One(IVEC4), 4378).form(Form::Whole),
    anywhere(B::SubgroupLocalInvocationId, One(INT32), 4380).form(Form::Whole),
    anywhere(B::SubgroupSize, One(INT32), 4382).form(Form::Whole),
    // Meshes.
    row(B::CullPrimitiveEXT, MESH_EXT, Out, One(BOOL), [7034, 7035, 0]).per_primitive(7036, 10589, 7038),
    row(B::PrimitivePointIndicesEXT, MESH_EXT, Out, Array(INT32), [7041, 7043, 7044])
        .indexes(ExecutionMode::OutputPoints, 7042, 7046),
    row(B::PrimitiveLineIndicesEXT, MESH_EXT, Out, Array(IVEC2), [7047, 7049, 7050])
        .indexes(ExecutionMode::OutputLinesEXT, 7048, 7052),
    row(B::PrimitiveTriangleIndicesEXT, MESH_EXT, Out, Array(IVEC3), [7053, 7055, 7056])
        .indexes(ExecutionMode::OutputTrianglesEXT, 7054, 7058),
    // Rays.
    input(B::LaunchIdKHR, Stages::RAY, One(IVEC3), 4266),
    input(B::LaunchSizeKHR, Stages::RAY, One(IVEC3), 4269),
    input(B::IncomingRayFlagsKHR, TRAVERSAL, One(INT32), 4248),
    input(B::CullMaskKHR, TRAVERSAL, One(INT32), 6735),
    input(B::RayTminKHR, TRAVERSAL, One(FLOAT32), 4351),
    input(B::RayTmaxKHR, TRAVERSAL, One(FLOAT32), 4348),
    input(B::WorldRayDirectionKHR, TRAVERSAL, One(VEC3), 4428),
    input(B::WorldRayOriginKHR, TRAVERSAL, One(VEC3), 4431),
    input(B::InstanceCustomIndexKHR, OBJECT, One(INT32), 4251),
    input(B::InstanceId, OBJECT, One(INT32), 4254),
    input(B::RayGeometryIndexKHR, OBJECT, One(INT32), 4345),
    input(B::ObjectRayDirectionKHR, OBJECT, One(VEC3), 4299),
    input(B::ObjectRayOriginKHR, OBJECT, One(VEC3), 4302),
    input(B::ObjectToWorldKHR, OBJECT, Transform, 4305),
    input(B::WorldToObjectKHR, OBJECT, Transform, 4434),
    input(B::HitKindKHR, HIT, One(INT32), 4242),
    input(B::HitTNV, HIT, One(FLOAT32), 4245),
    input(B::HitTriangleVertexPositionsKHR, HIT, ArrayOf(3, VEC3), 8747),
    // Views, devices, tiles and heaps.
    input(B::ViewIndex, Stages::ALL.without(Stages::COMPUTE), One(INT32), 4401),
    anywhere(B::DeviceIndex, One(INT32), 4205),
    input(B::TileOffsetQCOM, TILE, One(UINT32.vector_of(2)), 10626),
    input(B::TileDimensionQCOM, TILE, One(UINT32.vector_of(3)), 10629),
    input(B::TileApronSizeQCOM, TILE, One(UINT32.vector_of(2)), 10632),
    row(B::SamplerHeapEXT, Stages::ALL, Anywhere, Unchecked, [0; 3]).form(Form::Whole),
    row(B::ResourceHeapEXT, Stages::ALL, Anywhere, Unchecked, [0; 3]).form(Form::Whole),
    // Cores and warps.
    anywhere(B::CoreCountARM, One(INT32), 7595),
    anywhere(B::CoreMaxIDARM, One(INT32), 7597),
    anywhere(B::CoreIDARM, One(INT32), 7599),
    anywhere(B::WarpMaxIDARM, One(INT32), 7601),
    anywhere(B::WarpIDARM, One(INT32), 7603),
    anywhere(B::SMCountNV, One(INT32), 4363),
    anywhere(B::SMIDNV, One(INT32), 4365),
    anywhere(B::WarpsPerSMNV, One(INT32), 4418),
    anywhere(B::WarpIDNV, One(INT32), 4420),
];

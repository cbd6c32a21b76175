//! The valid usage ids that validation does not check, each with the reason and what it demands.

use super::Coverage::{self, NotInSpirv, Pipeline, RunTime};

/// Ids that demand the same kind of thing.
pub(super) struct Group {
    pub coverage: Coverage,
    pub numbers: &'static [u32],
    pub summary: &'static str,
}

pub(super) fn find(number: u32) -> Option<&'static Group> {
    GROUPS.iter().find(|group| group.numbers.contains(&number))
}

const fn group(coverage: Coverage, numbers: &'static [u32], summary: &'static str) -> Group {
    Group { coverage, numbers, summary }
}

/// The executor has no rule for it.
const RUN_TIME: Coverage = RunTime(None);

#[rustfmt::skip]
static GROUPS: &[Group] = &[
    // The other stages of the pipeline.
    group(Pipeline, &[6817, 7754, 8743, 8746],
        "The inputs of a stage match the outputs of the stage before it. `spirvkit reflect` compares them when it is \
         given both."),
    group(Pipeline, &[4331, 4332],
        "If a fragment shader reads `PrimitiveId`, the geometry or mesh shader before it writes that on every path."),
    group(Pipeline, &[10883], "A mesh shader's payload matches the one that the task shader before it passes."),
    group(Pipeline, &[11855], "Every shader that a ray can invoke declares the payload with which it was traced."),
    // Its flags and fixed state.
    group(Pipeline, &[4416], "`ViewportMaskPerViewNV` has an element for each view of the subpass."),
    group(Pipeline, &[6344, 6345, 6346, 6347],
        "The offset of `InterpolateAtOffset` is within the device's range, times the size of a fragment, which the \
         shading rate decides."),
    group(Pipeline, &[6378], "A subpass that shades a whole fragment region has no `SampleRateShading`."),
    group(Pipeline, &[8731, 8732],
        "With sample shading, a shader that reads tile attachments shades every sample, and reads only its own."),
    group(Pipeline, &[10770, 10771],
        "Before SPIR-V 1.6, a shader with cooperative matrices is created with the flag for full subgroups."),
    group(Pipeline, &[11475, 11807, 11808, 11809],
        "Lengths, sizes and offsets have 32 bits, unless a flag of the pipeline or a mode asks for 64-bit indexing."),
    group(Pipeline, &[6553, 6554, 7715, 7716, 11886, 11887],
        "A ray does not skip triangles in a pipeline that skips boxes, nor boxes in one that skips triangles."),
    group(Pipeline, &[6360, 6367, 7704, 7711, 11875, 11877],
        "Rays with motion, and rays into a structure with motion, need a pipeline that was created to allow it."),
    group(Pipeline, &[10700, 10701, 10704, 10705],
        "A shader with `TileShadingQCOM` runs inside a tile shading pass, at a rate that suits the depth of \
         its tiles."),
    group(Pipeline, &[9919, 9920, 9921, 9922, 9923],
        "A module with graphs is used only for a data graph pipeline, whose tensors have shapes and match the \
         constants and resources that it is created with."),
    group(Pipeline, &[11385, 11387, 11388],
        "A resource that the pipeline maps to push data, an address or a record is chosen by constants, and \
         no variable \
         pointer mixes resources that are mapped differently."),
    // The objects that are bound.
    group(Pipeline, &[6287], "Float atomics on a sparse image need the features for sparse images."),
    group(Pipeline, &[8725, 8726], "An image type is multisampled exactly if the image that is bound to it is."),
    group(Pipeline, &[8727], "Each aspect of an input attachment is read through at most one variable."),
    group(Pipeline, &[9645],
        "A protected buffer is not accessed by address, unless the device has `protectedNoFault`."),
    group(Pipeline, &[11819], "An address points into a buffer that was created for use by address."),
    group(Pipeline, &[6352, 6354, 6359, 6365, 7709, 11876],
        "A ray is traced into a top-level acceleration structure, which was built for motion if the instruction needs \
         that, and not if it forbids it."),
    group(Pipeline, &[8751, 8761],
        "The positions of a triangle's vertices are read only from a structure that was built to allow it."),
    group(Pipeline, &[6985, 6986, 6987, 9222, 9223, 9224, 9226],
        "Both images of a block match have the same sampler, with unnormalised coordinates and any window that the \
         instruction needs."),
    group(Pipeline, &[10707, 10708, 10709, 10710, 10711],
        "A tile attachment views a colour, depth, stencil, input or sampled attachment only with the feature \
         for that."),
    group(Pipeline, &[10718, 12203, 12204, 12205, 12206, 12207, 12208],
        "An image with a Y'CbCr conversion is bound together with its sampler, chosen by constants, and only sampled \
         without offsets or asked for its size."),
    group(Pipeline, &[11340, 11341, 11342, 11343, 11345, 11379, 11380, 11382],
        "What a shader takes from a descriptor heap has the kind, the format and the shape of the descriptor that \
         is there."),
    // Values at run time.
    group(RunTime(Some("run.misaligned")), &[6315],
        "An address is as aligned as the `Aligned` operand of its access says."),
    group(RUN_TIME, &[11166], "An access through an untyped pointer is aligned as a member of its type would be."),
    group(RUN_TIME, &[10134, 10135, 10136, 10137, 10138, 10139, 10140, 10141, 10142, 10143, 10144, 10145, 10146, 10147],
        "Invocations that run together choose the same descriptor, unless the module has the \
         `...ArrayNonUniformIndexing` capability for its kind."),
    group(RunTime(Some("run.non-uniform")), &[10149],
        "Where the invocations of a subgroup choose different descriptors, the operand is decorated `NonUniform`."),
    group(RUN_TIME, &[10148],
        "With subgroups of one, a descriptor that differs within a draw or a workgroup is decorated `NonUniform`."),
    group(RUN_TIME, &[4745], "Invocations that run together use the same index into an array of push constants."),
    group(RUN_TIME, &[10834],
        "An index into a buffer does not wrap around 32 bits, unless the shader has 64-bit indexing."),
    group(RUN_TIME, &[11348, 11349, 11350, 11383, 11384, 11481],
        "A descriptor is taken from a heap at a multiple of the device's alignment for its kind."),
    group(RUN_TIME, &[7117, 7118],
        "All invocations of a task shader emit mesh tasks together and once, and those of a mesh shader set its counts \
         together and at most once."),
    group(RUN_TIME, &[9190, 9218, 10934],
        "A shader that writes `PointSize` does so on every path and for every vertex. Without `maintenance5`, a mesh \
         shader writes it for each point that it puts out."),
    group(RunTime(Some("run.ray-query")), &[6353],
        "A hit that a ray query generates lies between the start of the ray and the closest hit so far."),
    group(RUN_TIME, &[8750], "`HitTriangleVertexPositionsKHR` is read only when the hit is on a triangle."),
    group(RUN_TIME, &[6979, 6982, 6990, 9219],
        "The images and sizes of an image processing instruction are the same for all invocations of a quad."),
    group(RUN_TIME, &[10713, 10714], "A coordinate into a tile attachment stays within the current tile."),
    // What SPIR-V does not have.
    group(NotInSpirv,
        &[7797, 7798, 7799, 7800, 7801, 7802, 7803, 7804, 7805, 7806, 7807, 7808, 7809, 7810, 7811, 7812, 9448, 9449],
        "The built-ins of Huawei's cluster culling stage are 32-bit integers, and only for that stage."),
    group(NotInSpirv, &[9172, 9173, 9174],
        "`CoalescedInputCountAMDX`, of an early version of its extension, is a 32-bit integer input of a \
         coalescing node."),
    group(NotInSpirv, &[9194, 9195, 9196, 9197],
        "The `NodeOutputPayloadAMDX` variables of an early version of their extension stay within the \
         device's limits."),
];

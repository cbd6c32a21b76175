#version 460
#extension GL_EXT_multiview : require
// A point for each vertex and instance, which says which it is.
layout(location = 1) in vec4 value;
layout(location = 1) flat out vec4 provoking;

void main() {
    gl_Position = vec4((vec2(gl_VertexIndex, gl_InstanceIndex) + 0.5) / 4 - 1, 0, 1);
    gl_PointSize = 1;
    provoking = vec4(value.x, gl_BaseVertex + 10 * gl_BaseInstance, gl_DrawID, 1 + gl_ViewIndex);
}

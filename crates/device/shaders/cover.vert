#version 450
// One triangle that covers the viewport, across which `uv` goes from (0, 0) to (1, 1).
// `glslang -V -g0 cover.vert -o cover.vert.spv` makes the module.
layout(location = 0) out vec4 uv;

void main() {
    uv = vec4(gl_VertexIndex & 2, gl_VertexIndex << 1 & 2, 0, 1);
    gl_Position = vec4(2 * uv.xy - 1, 0, 1);
}

#version 450

layout(set = 0, binding = 1) uniform View { vec2 scale; vec2 origin; } view;

layout(location = 0) out vec2 uv;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2);
    uv = view.origin + view.scale * corner;
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
}

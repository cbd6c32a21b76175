#version 450
#extension GL_ARB_shader_viewport_layer_array : require
// Takes its clip distance, its cull distance and its layer from `value`.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) out vec4 smoothed;

void main() {
    gl_Position = position;
    gl_ClipDistance[0] = value.x;
    gl_CullDistance[0] = value.y;
    gl_Layer = int(value.z);
    smoothed = value;
}

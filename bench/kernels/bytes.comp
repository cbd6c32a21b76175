#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint8_t src[]; };
layout(binding = 1) writeonly buffer Out { uint8_t dst[]; };
void main() {
    uint sum = 0;
    for (uint k = 0; k < 16; k++) sum += uint(src[gl_GlobalInvocationID.x + k]) * (k + 1);
    dst[gl_GlobalInvocationID.x] = uint8_t(sum / 136);
}

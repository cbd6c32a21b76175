#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint64_t state = values[gl_GlobalInvocationID.x];
    uint sum = 0;
    for (int k = 0; k < 256; k++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        uint bits = uint(((state >> 18) ^ state) >> 27), turn = uint(state >> 59);
        sum += ((bits >> turn) | (bits << ((32 - turn) & 31))) % 1000;
    }
    values[gl_GlobalInvocationID.x] = sum;
}

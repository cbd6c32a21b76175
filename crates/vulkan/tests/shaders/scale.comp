#version 460
layout(local_size_x = 4) in;
layout(constant_id = 3) const uint FACTOR = 1;
layout(push_constant) uniform Push { uint addend; };
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Result { uint result[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    result[i] = source[i] * FACTOR + addend;
}

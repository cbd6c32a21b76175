#version 460
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer In { float src[]; };
layout(binding = 1) writeonly buffer Out { float dst[]; };
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy), size = ivec2(gl_NumWorkGroups.xy * 16);
    float sum = 0.0;
    for (int dy = -2; dy <= 2; dy++) for (int dx = -2; dx <= 2; dx++) {
        ivec2 q = clamp(p + ivec2(dx, dy), ivec2(0), size - 1);
        sum += src[q.y * size.x + q.x] / float(1 + dx * dx + dy * dy);
    }
    dst[p.y * size.x + p.x] = sum;
}

#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Out { vec4 colours[]; };
layout(binding = 1) uniform sampler2D picture;
void main() {
    vec2 p = (vec2(gl_GlobalInvocationID.xy) + 0.3) / 512.0;
    vec4 sum = vec4(0);
    for (int k = 0; k < 128; k++) sum += textureLod(picture, p + vec2(k % 16 - 8, k / 16 - 4) * 0.0031, 0.1 + 2 * p.x);
    colours[gl_GlobalInvocationID.y * 512 + gl_GlobalInvocationID.x] = sum / 128;
}

#version 450
// Turns each instance of the knot, and puts it before the camera.
layout(location = 0) in vec4 position_and_u;
layout(location = 1) in vec4 normal_and_v;
layout(location = 2) in vec4 tint_and_turn;

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
layout(location = 3) flat out vec3 tint;

void main() {
    float c = cos(tint_and_turn.w), s = sin(tint_and_turn.w);
    mat3 turn = mat3(c, 0, s, 0, 1, 0, -s, 0, c) * mat3(c, s, 0, -s, c, 0, 0, 0, 1);
    position = turn * position_and_u.xyz + vec3(7.2 * (gl_InstanceIndex - 1), 0.2, -24);
    normal = turn * normal_and_v.xyz;
    uv = vec2(position_and_u.w, normal_and_v.w);
    tint = tint_and_turn.rgb;
    gl_Position = vec4(position.xy * vec2(360.0 / 880.0, -1) * 5.2, -position.z - 10, -position.z);
}

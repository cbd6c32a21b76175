#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Out { vec4 forces[]; };
shared vec4 tile[256];
void main() {
    vec3 p = bodies[gl_GlobalInvocationID.x].xyz, f = vec3(0);
    for (uint t = 0; t < gl_NumWorkGroups.x; t++) {
        tile[gl_LocalInvocationIndex] = bodies[t * 256 + gl_LocalInvocationIndex];
        barrier();
        for (uint k = 0; k < 256; k++) {
            vec3 d = tile[k].xyz - p;
            float r = inversesqrt(dot(d, d) + 0.01);
            f += d * (tile[k].w * r * r * r);
        }
        barrier();
    }
    forces[gl_GlobalInvocationID.x] = vec4(f, 0);
}

#version 460
layout(local_size_x = 128) in;
struct Particle { vec4 position, velocity; };
layout(binding = 0) buffer Particles { Particle particles[]; };
void main() {
    Particle p = particles[gl_GlobalInvocationID.x];
    for (int k = 0; k < 16; k++) {
        vec3 to = vec3(0.5, 2.0, 0.25) - p.position.xyz;
        vec3 pull = to * inversesqrt(dot(to, to) + 0.1);
        p.velocity.xyz += 0.01 * (pull + vec3(sin(p.position.y), -1.0, cos(p.position.x)));
        p.position.xyz += 0.01 * p.velocity.xyz;
        if (p.position.y < -1.0) p.velocity.y = abs(p.velocity.y) * 0.8;
    }
    particles[gl_GlobalInvocationID.x] = p;
}

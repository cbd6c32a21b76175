#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint n = values[gl_GlobalInvocationID.x] % 100000 + 1, steps = 0;
    while (n != 1) { if (n % 2 == 0) n /= 2; else n = 3 * n + 1; steps++; }
    values[gl_GlobalInvocationID.x] = steps;
}

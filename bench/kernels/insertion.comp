#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint a[16], base = gl_GlobalInvocationID.x * 16;
    for (int i = 0; i < 16; i++) {
        uint v = values[base + i]; int j = i;
        while (j > 0 && a[j - 1] > v) { a[j] = a[j - 1]; j--; }
        a[j] = v;
    }
    for (int i = 0; i < 16; i++) values[base + i] = a[i];
}

#version 460
layout(local_size_x = 256) in;
layout(binding = 0) buffer Keys { uint keys[]; };
shared uint tile[512];
void main() {
    uint local = gl_LocalInvocationIndex, base = gl_WorkGroupID.x * 512;
    tile[local] = keys[base + local]; tile[local + 256] = keys[base + local + 256];
    for (uint size = 2; size <= 512; size <<= 1)
        for (uint stride = size >> 1; stride > 0; stride >>= 1) {
            barrier();
            uint low = 2 * local - (local & (stride - 1)), high = low + stride;
            uint a = tile[low], b = tile[high];
            if ((a > b) == ((low & size) == 0)) { tile[low] = b; tile[high] = a; }
        }
    barrier();
    keys[base + local] = tile[local]; keys[base + local + 256] = tile[local + 256];
}

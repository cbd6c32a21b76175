#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
shared uint table[256];
void main() {
    for (uint i = gl_LocalInvocationIndex; i < 256; i += 64) {
        uint c = i;
        for (int k = 0; k < 8; k++) c = (c & 1) != 0 ? 0xedb88320u ^ (c >> 1) : c >> 1;
        table[i] = c;
    }
    barrier();
    uint c = ~0u, base = gl_GlobalInvocationID.x * 64;
    for (uint i = 0; i < 512; i++) {
        uint word = values[base + i % 64];
        for (int b = 0; b < 32; b += 8) c = table[(c ^ (word >> b)) & 255] ^ (c >> 8);
    }
    values[base] = c;
}

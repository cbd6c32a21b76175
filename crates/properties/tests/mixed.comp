// What the passes must get right at once.
// mixed.comp.spv is what glslang makes of it for Vulkan 1.1 with -gV, less the name of the working folder.
#version 460
#extension GL_EXT_debug_printf : enable
layout(local_size_x_id = 3, local_size_x = 8) in;
layout(constant_id = 0) const int MODE = 2;
layout(constant_id = 1) const bool FAST = false;
layout(constant_id = 2) const uint HALF = 3;
const uint COUNT = HALF * 2 + 1;
const ivec2 STEPS = ivec2(MODE, HALF) * 2;
const bool EARLY = FAST || MODE > 1;

layout(binding = 0) buffer Results { uint total; uint results[]; };
shared uint tile[8];
shared uint unread[8];
uint state = 7;

uint rare(uint x) { state = x; return x * 3; }

uint pick(uint i) {
    switch (MODE) {
    case 0: return rare(i);
    case 1: i += 1;
    case 2: if (i > 3) break; i *= 5;
    case 3: i += STEPS.y; break;
    default: i = 0;
    }
    return i;
}

void main() {
    uint i = gl_LocalInvocationID.x, row[COUNT], junk[4];
    for (uint k = 0; k < COUNT; k++) {
        row[k] = k * i;
        junk[k & 3] = k;
        if (FAST) continue;
        if (k == COUNT - 2 && EARLY) { row[COUNT - 1] = 1; break; }
    }
    tile[i] = unread[i] = pick(i);
    barrier();
    float whole, fraction = modf(1.5 * i, whole);
    uint r = tile[(i + 1) % gl_WorkGroupSize.x] + row[i % COUNT] + uint(whole) + state;
    do { r++; if (!EARLY) break; } while (FAST && r % 8 != 0);
    uint before = atomicAdd(total, i);
    if (i == 1) debugPrintfEXT("%u", r);
    results[gl_GlobalInvocationID.x] = FAST ? rare(r) : r + STEPS.x;
}

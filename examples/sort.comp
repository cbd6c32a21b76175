#version 450
// The passes of a stable radix sort, four bits at a time. sort.amber runs them.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint PASS = 0;

layout(binding = 0) buffer Keys { uint keys[]; };
layout(binding = 1) buffer Moved { uint moved[]; };
// For each digit and then each workgroup: how many keys it has, and after the scan where they go.
layout(binding = 2) buffer Places { uint places[]; };
layout(binding = 3) buffer Round { uint shift; };

const uint DIGITS = 16, GROUP = 64;
shared uint tile[GROUP];

void main() {
    uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x, group = gl_WorkGroupID.x;
    uint groups = keys.length() / GROUP;
    if (PASS == 0) {
        // Shuffle: an odd multiplier visits each key once.
        keys[id] = (id * 2654435761u + 12345u) % keys.length();
    } else if (PASS == 1) {
        // Count the digits of each workgroup.
        tile[lane] = 0;
        barrier();
        atomicAdd(tile[(keys[id] >> shift) % DIGITS], 1);
        barrier();
        if (lane < DIGITS) places[lane * groups + group] = tile[lane];
    } else if (PASS == 2) {
        // Scan the counts in one workgroup, whose invocations each take a run of them.
        uint run = DIGITS * groups / GROUP, sum = 0, start = 0;
        for (uint i = 0; i < run; i++) sum += places[lane * run + i];
        tile[lane] = sum;
        barrier();
        for (uint i = 0; i < lane; i++) start += tile[i];
        for (uint i = 0; i < run; i++) {
            uint count = places[lane * run + i];
            places[lane * run + i] = start;
            start += count;
        }
    } else if (PASS == 3) {
        // Scatter: a key goes after the earlier ones of its workgroup that have its digit.
        uint digit = (keys[id] >> shift) % DIGITS, rank = 0;
        tile[lane] = digit;
        barrier();
        for (uint i = 0; i < lane; i++) rank += uint(tile[i] == digit);
        moved[places[digit * groups + group] + rank] = keys[id];
    } else if (id == 0) {
        // Go on to the next digit.
        shift += 4;
    }
}

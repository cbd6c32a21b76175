#version 460
// Not a kernel to time: it makes their inputs, which are words, or floats from -1 to 1.
layout(local_size_x = 64) in;
layout(constant_id = 0) const bool FLOATS = false;
layout(binding = 0) writeonly buffer Values { uint values[]; };
void main() {
    uint word = gl_GlobalInvocationID.x + 1;
    for (int k = 0; k < 3; k++) word = (word ^ word >> 15) * 0x2c1b3c6du;
    values[gl_GlobalInvocationID.x] = FLOATS ? floatBitsToUint(int(word) / 2147483648.0) : word;
}

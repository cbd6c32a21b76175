#version 460
layout(local_size_x = 4) in;
layout(push_constant) uniform Push { uint count; float scale; } push;
layout(binding = 0) buffer Data { float data[]; };
shared float vals[4];

float weight(float x) {
    return exp2(x * push.scale);
}

void main() {
    uint i = gl_LocalInvocationIndex;
    vals[i] = i < push.count ? weight(data[i]) : 0.0;
    barrier();
    float sum = 0.0;
    for (uint k = 0; k < push.count; k++)
        sum += vals[k];
    if (i < push.count)
        data[i] = vals[i] / sum;
}

#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint v = values[gl_GlobalInvocationID.x];
    for (int k = 0; k < 8; k++)
        v = subgroupAdd(v) ^ subgroupExclusiveAdd(v) ^ subgroupShuffleXor(v, 1) ^ subgroupMax(v);
    values[gl_GlobalInvocationID.x] = v;
}

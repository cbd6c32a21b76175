#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint M = 16;
layout(constant_id = 2) const uint K = 16;
layout(constant_id = 3) const uint N = 16;
layout(constant_id = 4) const uint CASE = 0;
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) buffer C { uint c[]; };
shared float16_t tile[M * K];

#define LEFT(type) coopmat<type, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define RIGHT(type) coopmat<type, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define SUM(type) coopmat<type, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

void main() {
    if (CASE == 1) {
        // Bytes, with a sum that saturates.
        LEFT(int8_t) left; RIGHT(uint8_t) right; SUM(int) sum;
        coopMatLoad(left, a, 0, K / 4, ROWS);
        coopMatLoad(right, b, 0, K / 4, COLUMNS);
        coopMatLoad(sum, c, 0, N, ROWS);
        coopMatStore(coopMatMulAdd(left, right, sum, gl_MatrixOperandsSaturatingAccumulation), c, 0, N, ROWS);
        return;
    }
    // C = 2 * (A * B + C) + 1, where A passes through workgroup memory. Cases 2 to 4 each have a fault.
    LEFT(float16_t) left; RIGHT(float16_t) right; SUM(float) sum;
    coopMatLoad(left, a, 0, K / 2, ROWS);
    coopMatStore(left, tile, 0, M, COLUMNS);
    if (CASE != 2) barrier();
    if (CASE == 5) {
        // Plain loads see what the matrix has stored.
        c[gl_LocalInvocationIndex] = uint(tile[gl_LocalInvocationIndex]);
        return;
    }
    coopMatLoad(left, tile, CASE == 3 ? 1 : 0, CASE == 2 ? 0 : M, COLUMNS);
    coopMatLoad(right, b, 0, K / 2, COLUMNS);
    if (CASE != 4) coopMatLoad(sum, c, 0, N, ROWS);
    sum = coopMatMulAdd(left, right, sum) * 2.0;
    for (int i = 0; i < sum.length(); i++) sum[i] += 1.0;
    coopMatStore(sum, c, 0, N, ROWS);
}

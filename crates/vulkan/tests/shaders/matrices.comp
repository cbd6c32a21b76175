#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
// Squares an 8 by 8 matrix.
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Result { float result[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> a;
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> b;
    coopMatLoad(a, source, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, source, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> zero = coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(0.0);
    coopMatStore(coopMatMulAdd(a, b, zero), result, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}

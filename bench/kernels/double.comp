#version 460
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };
void main() {
    double x = abs(values[gl_GlobalInvocationID.x]), sum = 0.0;
    for (int k = 0; k < 128; k++) { x = 2.9lf * x * (1.0lf - x); sum += x; }
    values[gl_GlobalInvocationID.x] = float(sum);
}

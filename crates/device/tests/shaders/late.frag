#version 450
// Discards where x is negative, and takes its depth from y and its sample mask from z.
layout(location = 0) in vec4 smoothed;
layout(location = 0) out vec4 colour;

void main() {
    if (smoothed.x < 0) discard;
    gl_FragDepth = smoothed.y;
    gl_SampleMask[0] = int(smoothed.z);
    colour = smoothed;
}

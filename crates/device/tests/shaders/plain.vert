#version 450
// Hands `value` on in every way that it can be interpolated.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 value;
layout(location = 0) out vec4 smoothed;
layout(location = 1) flat out vec4 provoking;
layout(location = 2) noperspective out vec4 linear;
layout(location = 3) out vec4 covered;
layout(location = 4) out vec4 sampled;
layout(location = 5) out float on_the_left;

void main() {
    gl_Position = position;
    gl_PointSize = value.w;
    smoothed = provoking = linear = covered = sampled = value;
    if (position.x < 0) on_the_left = 1;
}

#version 450
// Discards where x is negative.
layout(location = 0) in vec4 smoothed;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 second;

void main() {
    if (smoothed.x < 0) discard;
    colour = smoothed;
    second = smoothed.wzyx;
}

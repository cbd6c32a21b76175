#version 450
#extension GL_ARB_fragment_shader_interlock : require
// Appends the number of its primitive to the digits of its pixel.
layout(pixel_interlock_ordered) in;
layout(binding = 1) coherent buffer Words { uint words[]; };

void main() {
    int pixel = int(gl_FragCoord.x) + 8 * int(gl_FragCoord.y);
    beginInvocationInterlockARB();
    words[pixel] = 10 * words[pixel] + gl_PrimitiveID + 1;
    endInvocationInterlockARB();
}

#version 450
// Gives the input that WHAT names; see `Pick` in the tests.
layout(constant_id = 0) const int WHAT = 0;
layout(location = 0) in vec4 smoothed;
layout(location = 1) flat in vec4 provoking;
layout(location = 2) noperspective in vec4 linear;
layout(location = 3) centroid in vec4 covered;
layout(location = 4) sample in vec4 sampled;
layout(location = 5) in float on_the_left;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 2, input_attachment_index = 0) uniform subpassInput behind;

void main() {
    switch (WHAT) {
    case 0: colour = smoothed; break;
    case 1: colour = provoking; break;
    case 2: colour = linear; break;
    case 3: colour = covered; break;
    case 4: colour = sampled; break;
    case 5: colour = vec4(on_the_left); break;
    case 6: colour = gl_FragCoord; break;
    case 7: colour = vec4(gl_PointCoord, gl_FrontFacing, gl_PrimitiveID); break;
    case 8: colour = interpolateAtOffset(smoothed, vec2(0.25, -0.375)); break;
    case 9: colour = interpolateAtSample(smoothed, 1); break;
    case 10: colour = texture(picture, smoothed.xy); break;
    case 11: colour = vec4(words[int(gl_FragCoord.x) + 8 * int(gl_FragCoord.y)] = gl_PrimitiveID); break;
    case 12: colour = vec4(atomicAdd(words[0], 1)); break;
    case 13: colour = subpassLoad(behind) + smoothed; break;
    case 14: colour = vec4(1); break;
    }
}

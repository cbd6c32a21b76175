#version 450

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Blur { vec2 step; float level; } blur;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

vec4 tap(float offset) {
    return textureLod(picture, uv + offset * blur.step, blur.level);
}

void main() {
    colour = 0.25 * tap(-1.0) + 0.5 * tap(0.0) + 0.25 * tap(1.0);
}

#version 450
// `glslang -V gradient.frag -o gradient.frag.spv` makes the module.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(uv, 0, 1);
}

#version 450
layout(location = 1) in vec3 facing;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(vec3(0.9, 0.7, 0.5) * (0.2 + max(dot(facing, vec3(0.48, 0.8, 0.36)), 0)), 1);
}

#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 2) in vec2 coordinates;
layout(location = 0) out vec4 colour;

void main() {
    colour = texture(picture, coordinates);
}

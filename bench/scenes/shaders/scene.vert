#version 450
layout(push_constant) uniform Camera { mat4 to_clip; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 world;
layout(location = 1) out vec3 facing;
layout(location = 2) out vec2 coordinates;

void main() {
    world = position;
    facing = normal;
    coordinates = uv;
    gl_Position = to_clip * vec4(position, 1);
}

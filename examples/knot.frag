#version 450
// Lights a textured surface with a sun, the sky and a highlight.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in vec3 tint;
layout(binding = 0) uniform sampler2D scales;

layout(location = 0) out vec4 colour;

void main() {
    vec3 n = normalize(normal), eye = normalize(-position), sun = normalize(vec3(-0.5, 0.7, 0.6));
    vec3 texel = texture(scales, uv).rgb;
    vec3 light = max(dot(n, sun), 0) * vec3(1.1, 1, 0.9) + (0.6 + 0.4 * n.y) * vec3(0.08, 0.1, 0.16);
    float highlight = pow(max(dot(n, normalize(sun + eye)), 1e-3), 60);
    colour = vec4(sqrt(texel * texel * (tint * light + 0.7 * highlight)), 1);
}

#version 450
// A textured surface under point lights, with the usual microfacet model.
const int LIGHTS = 24;
const float PI = 3.14159265;
struct Light { vec4 position, colour; };
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform Lights { Light lights[LIGHTS]; };
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 facing;
layout(location = 2) in vec2 coordinates;
layout(location = 0) out vec4 colour;

void main() {
    vec4 texel = texture(picture, coordinates);
    vec3 albedo = texel.rgb, normal = normalize(facing), view = normalize(vec3(0, 3, 0) - world);
    float roughness = 0.2 + 0.5 * texel.a, alpha2 = roughness * roughness * roughness * roughness;
    float k = (roughness + 1) * (roughness + 1) / 8, n_v = max(dot(normal, view), 0.001);
    vec3 f0 = mix(vec3(0.04), albedo, 0.3), total = 0.03 * albedo;
    for (int i = 0; i < LIGHTS; i++) {
        vec3 to_light = lights[i].position.xyz - world;
        vec3 light = normalize(to_light), halfway = normalize(view + light);
        float n_l = max(dot(normal, light), 0), n_h = max(dot(normal, halfway), 0);
        float d = n_h * n_h * (alpha2 - 1) + 1;
        float distribution = alpha2 / (PI * d * d);
        float geometry = n_v / (n_v * (1 - k) + k) * n_l / (n_l * (1 - k) + k);
        vec3 fresnel = f0 + (1 - f0) * pow(clamp(1 - dot(halfway, view), 0.0001, 1), 5);
        vec3 specular = distribution * geometry * fresnel / (4 * n_v * n_l + 0.0001);
        total += ((1 - fresnel) * albedo / PI + specular) * lights[i].colour.rgb * n_l / dot(to_light, to_light);
    }
    colour = vec4(pow(total / (total + 1), vec3(1 / 2.2)), 1);
}

#version 450
// Mountains over a lake. `fwidth` keeps every edge one pixel soft, whatever the size of the picture.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const float SHORE = 0.3;
const int RIDGES = 5;

float random(int a, int b) {
    uint bits = uint(a) * 0x9e3779b9u ^ uint(b) * 0x85ebca6bu;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return float((bits ^ bits >> 13) * 0x297a2d39u >> 8) / 16777216.0;
}

// Straight slopes between random heights, in five octaves.
float peaks(float x, int seed) {
    float sum = 0.0, weight = 0.5;
    for (int octave = 0; octave < 5; octave++, x *= 2.3, weight *= 0.42) {
        int cell = int(floor(x));
        sum += weight * mix(random(cell, seed + octave), random(cell + 1, seed + octave), fract(x));
    }
    return sum;
}

// How much of the pixel lies where `depth` is positive.
float inside(float depth) {
    return clamp(depth / max(fwidth(depth), 1e-6) + 0.5, 0.0, 1.0);
}

// What is seen at `p`, whose y is the height above the shore.
vec3 land(vec2 p) {
    vec3 seen = mix(vec3(1.0, 0.76, 0.45), vec3(0.9, 0.38, 0.45), smoothstep(0.12, 0.45, p.y));
    seen = mix(seen, vec3(0.2, 0.16, 0.42), smoothstep(0.3, 0.78, p.y));
    float fromSun = distance(p, vec2(0.3, 0.33));
    for (int ring = 3; ring >= 0; ring--) {
        seen = mix(seen, vec3(1.0, 0.95, 0.78), (ring == 0 ? 1.0 : 0.11) * inside(0.085 + 0.04 * ring - fromSun));
    }
    for (int ridge = 0; ridge < RIDGES; ridge++) {
        float near = float(ridge) / (RIDGES - 1);
        float valley = 0.45 + min(abs(p.x - 0.3), 1.0) * (0.4 + 0.7 * near);
        float height = mix(0.3, 0.17, near) * peaks(p.x * 3.2 + 40.0, 9 * ridge);
        float top = mix(0.18, -0.018, sqrt(near)) + valley * height;
        vec3 rock = mix(vec3(0.78, 0.4, 0.52), vec3(0.09, 0.08, 0.23), pow(near, 0.75));
        vec3 mist = mix(vec3(1.0, 0.66, 0.52), rock, 0.25 + 0.7 * near);
        seen = mix(seen, mix(mist, rock, smoothstep(0.0, 0.3 - 0.15 * near, p.y)), inside(top - p.y));
    }
    return seen;
}

void main() {
    float aspect = dFdy(uv.y) / dFdx(uv.x);
    vec2 p = vec2((uv.x - 0.5) * aspect, 1.0 - uv.y - SHORE);
    float depth = max(-p.y, 0.0), ripple = sin(22.0 / (depth + 0.22)) + 0.6 * sin(61.0 / (depth + 0.3));
    vec3 seen = land(vec2(p.x + 0.045 * depth * ripple, max(p.y, 1.5 * depth)));
    colour = vec4(mix(seen, seen * vec3(0.88, 0.76, 0.76) + vec3(0.0, 0.0, 0.05), inside(-p.y)), 1.0);
}

#version 450
// Puts the image at binding 1 through the instructions for its kind, at scattered points.

layout(local_size_x = 4) in;
layout(constant_id = 0) const int KIND = 0;
layout(binding = 0) buffer Results { vec4 results[]; };

layout(binding = 1) uniform sampler1DArray rows;
layout(binding = 1) uniform sampler2D plane;
layout(binding = 1) uniform sampler2DArray planes;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 1) uniform samplerCube cube;
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 1) uniform sampler2DShadow depths;
layout(binding = 1) uniform samplerCubeShadow cubeOfDepths;
layout(binding = 1) uniform isampler2D signedPlane;
layout(binding = 1) uniform usampler2D unsignedPlane;

uint state = gl_GlobalInvocationID.x * 0x9e3779b9u + 1u, count = 0u;

float random(float low, float high) {
    state = state * 747796405u + 2891336453u;
    return mix(low, high, float((state ^ state >> 15) * 0x2c1b3c6du >> 16) / 65536.0);
}

vec3 scattered(float low, float high) {
    float x = random(low, high), y = random(low, high), z = random(low, high);
    return vec3(x, y, z);
}

void put(vec4 result) {
    results[6u * gl_GlobalInvocationID.x + count++] = result;
}

void main() {
    vec3 p = scattered(-1.5, 2.5), direction = scattered(-1.0, 1.0), inside = scattered(0.0, 1.0);
    vec3 dx = scattered(-0.4, 0.4), dy = scattered(-0.2, 0.2);
    float lod = random(-1.0, 3.5), layer = random(-1.0, 3.0), q = random(0.5, 2.0), reference = random(-0.1, 1.1);
    int level = int(random(0.0, 2.0));
    const ivec2 OFFSETS[4] = {{-2, 0}, {1, 3}, {0, -1}, {2, 2}};
    switch (KIND) {
    case 0:
        put(textureLod(plane, p.xy, lod));
        put(textureGradOffset(plane, inside.xy, dx.xy, dy.xy, ivec2(2, -1)));
        put(textureProjLod(plane, vec3(inside.xy, q), lod));
        put(textureGather(plane, p.xy, 1));
        put(textureGatherOffsets(plane, inside.xy, OFFSETS, 0));
        put(texelFetch(plane, ivec2(inside.xy * textureSize(plane, level)), level));
        break;
    case 1:
        put(textureLodOffset(rows, vec2(p.x, layer), lod, -3));
        put(textureGrad(rows, vec2(p.x, layer), dx.x, dy.x));
        put(texelFetch(rows, ivec2(inside.xy * textureSize(rows, level)), level));
        break;
    case 2:
        put(textureLod(planes, vec3(p.xy, layer), lod));
        put(textureGatherOffset(planes, vec3(p.xy, layer), ivec2(p.yz), 2));
        put(texelFetch(planes, ivec3(inside * textureSize(planes, level)), level));
        put(vec4(textureSize(planes, level), textureQueryLevels(planes)));
        break;
    case 3:
        put(textureLodOffset(volume, p, lod, ivec3(1, -2, 1)));
        put(textureGrad(volume, inside, dx, dy));
        put(texelFetch(volume, ivec3(inside * textureSize(volume, level)), level));
        break;
    case 4:
        put(textureLod(cube, direction, lod));
        put(textureGrad(cube, direction, dx, dy));
        put(textureGather(cube, direction, 3));
        break;
    case 5:
        put(textureLod(cubes, vec4(direction, layer), lod));
        put(vec4(textureSize(cubes, level), textureQueryLevels(cubes)));
        break;
    case 6:
        put(vec4(textureLod(depths, vec3(p.xy, reference), lod)));
        put(vec4(textureProjLod(depths, vec4(inside.xy, reference, q), lod)));
        put(textureGather(depths, p.xy, reference));
        break;
    case 7:
        put(textureGather(cubeOfDepths, direction, reference));
        break;
    case 8:
        put(vec4(textureLod(signedPlane, p.xy, lod)));
        put(vec4(textureGather(signedPlane, p.xy, 0)));
        break;
    case 9:
        put(vec4(textureLod(unsignedPlane, p.xy, lod)));
        put(vec4(textureGather(unsignedPlane, p.xy, 0)));
        break;
    }
}

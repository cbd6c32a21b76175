#version 450
// Builds the mesh of a trefoil knot: a grid of vertices that is rolled into a tube. knot.amber runs it.
layout(local_size_x = 25) in;

struct Vertex { vec4 position_and_u; vec4 normal_and_v; };
layout(binding = 0) writeonly buffer Vertices { Vertex vertices[]; };
layout(binding = 1) writeonly buffer Indices { uint indices[]; };

const float TURN = 6.2831853;

vec3 curve(float t) {
    return vec3(sin(t) + 2 * sin(2 * t), cos(t) - 2 * cos(2 * t), -1.2 * sin(3 * t));
}

void main() {
    uint ring = gl_WorkGroupID.x, side = gl_LocalInvocationID.x;
    uint rings = gl_NumWorkGroups.x - 1, sides = gl_WorkGroupSize.x - 1;
    float t = TURN * (ring % rings) / rings, angle = TURN * (side % sides) / sides;
    vec3 along = normalize(curve(t + 0.01) - curve(t - 0.01));
    vec3 across = normalize(cross(along, vec3(0, 0, 1)));
    vec3 normal = cos(angle) * across + sin(angle) * cross(along, across);

    uint first = ring * (sides + 1) + side, next = first + sides + 1;
    vertices[first] = Vertex(vec4(curve(t) + 0.62 * normal, 54.0 * ring / rings), vec4(normal, 8.0 * side / sides));
    if (ring < rings && side < sides) {
        uint corners[6] = {first, first + 1, next, next, first + 1, next + 1};
        for (uint i = 0; i < 6; i++) indices[6 * (ring * sides + side) + i] = corners[i];
    }
}

#version 460
#extension GL_EXT_ray_query : require
// Looks along z from (x, 0.25, 0), and writes the distance and the custom index of what it hits.
layout(local_size_x = 4) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Result { vec2 result[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(float(i) + 0.25, 0.25, 0.0), 0.0, vec3(0.0, 0.0, 1.0), 100.0);
    while (rayQueryProceedEXT(query)) {}
    result[i] = vec2(-1.0);
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT)
        result[i] = vec2(rayQueryGetIntersectionTEXT(query, true), rayQueryGetIntersectionInstanceCustomIndexEXT(query, true));
}

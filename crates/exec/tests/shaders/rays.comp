#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 64) in;
struct Ray { vec3 origin; uint flags; vec3 direction; uint mask; };
struct Hit { uint type; float t; uint instance, custom, geometry, primitive, front, candidates; vec2 uv; vec2 local; };
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) readonly buffer Rays { Ray rays[]; };
layout(binding = 2) writeonly buffer Hits { Hit hits[]; };
layout(constant_id = 0) const bool CARELESS = false;

// It confirms the triangles that have an even index, and hits each box at a distance of 7.
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= rays.length()) return;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, rays[i].flags, rays[i].mask, rays[i].origin, 0.0, rays[i].direction, 100.0);
    Hit hit = Hit(0, 0, 0, 0, 0, 0, 0, 0, vec2(0), vec2(0));
    while (rayQueryProceedEXT(query)) {
        hit.candidates++;
        if (CARELESS || rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionTriangleEXT) {
            if (rayQueryGetIntersectionPrimitiveIndexEXT(query, false) % 2 == 0) rayQueryConfirmIntersectionEXT(query);
        } else if (rayQueryGetIntersectionTEXT(query, true) >= 7.0) {
            rayQueryGenerateIntersectionEXT(query, 7.0);
        }
    }
    hit.type = rayQueryGetIntersectionTypeEXT(query, true);
    if (CARELESS || hit.type != gl_RayQueryCommittedIntersectionNoneEXT) {
        hit.t = rayQueryGetIntersectionTEXT(query, true);
        hit.instance = rayQueryGetIntersectionInstanceIdEXT(query, true);
        hit.custom = rayQueryGetIntersectionInstanceCustomIndexEXT(query, true);
        hit.geometry = rayQueryGetIntersectionGeometryIndexEXT(query, true);
        hit.primitive = rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
        hit.local = rayQueryGetIntersectionObjectRayOriginEXT(query, true).xy;
    }
    if (hit.type == gl_RayQueryCommittedIntersectionTriangleEXT) {
        hit.front = uint(rayQueryGetIntersectionFrontFaceEXT(query, true));
        hit.uv = rayQueryGetIntersectionBarycentricsEXT(query, true);
    }
    hits[i] = hit;
}

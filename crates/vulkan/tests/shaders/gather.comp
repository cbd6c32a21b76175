#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
// Takes one number from each kind of descriptor, and from a device address. The last picks the element to write.
layout(local_size_x = 1) in;
layout(buffer_reference) readonly buffer Far { uint number; };
layout(push_constant) uniform Push { Far far; };
layout(binding = 0) buffer Result { uint result[]; };
layout(binding = 1) uniform Inline { uint unused; uint inlined; };
layout(binding = 2) uniform utextureBuffer texels;
layout(binding = 3) uniform usampler2DArray layers;
layout(binding = 4) readonly buffer Element { uint number; } elements[];

void main() {
    result[0] = inlined;
    result[1] = texelFetch(texels, 1).r;
    result[2] = textureLod(layers, vec3(0.5, 0.5, 1.0), 1.0).g;
    result[3] = elements[2].number;
    result[result[0] + result[1] + result[2] + result[3] + far.number] = 99;
}

#version 450
#extension GL_EXT_buffer_reference : require
// Adds one to each word on its way from a buffer to another, or between two device addresses.
layout(constant_id = 0) const bool BY_ADDRESS = false;
layout(binding = 0) readonly buffer From { uint words[]; } from[2];
layout(binding = 1) writeonly buffer To { uint words[]; } to;
layout(buffer_reference) buffer Words { uint words[]; };
layout(push_constant) uniform Addresses { Words source, destination; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (BY_ADDRESS) destination.words[index] = source.words[index] + 1;
    else to.words[index] = from[1].words[index] + 1;
}

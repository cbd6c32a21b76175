#version 460
#extension GL_EXT_multiview : require
// The pushed colour, whose blue counts the views.
layout(push_constant) uniform Push { vec4 tint; };
layout(location = 0) out vec4 colour;

void main() {
    colour = tint + vec4(0.0, 0.0, float(gl_ViewIndex) / 255.0, 0.0);
}

#version 460
layout(local_size_x = 1) in;
layout(binding = 1) buffer Result { float small; double wide; };

void main() {
    small *= 0.5;
    wide *= 0.5;
}

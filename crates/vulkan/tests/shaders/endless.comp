#version 460
layout(local_size_x = 1) in;
layout(binding = 1) buffer Result { uint result[]; };

void main() {
    while (result[0] == 0) result[1]++;
}

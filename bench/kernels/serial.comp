#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Values { uint values[]; };
void main() {
    uint sum = 0;
    for (int i = 0; i < values.length(); i++) values[i] = sum = sum * 31 + values[i];
}

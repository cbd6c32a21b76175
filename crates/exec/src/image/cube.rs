//! The faces of a cube.

/// For each face, the axis and the sign of a direction that give its s, its t and its major axis.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that `direction` points at. Of equal axes, the last wins.
pub(super) fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// `vector` along the s, the t and the major axis of `face`.
pub(super) fn onto_face(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| sign * vector[axis])
}

/// The x, the y and the face of the texel at `index` on `face`, which may be beyond one of its edges.
pub(super) fn across_edge(face: usize, [i, j]: [i64; 2], size: i64) -> [u32; 3] {
    // Its centre, in halves of a texel from the centre of the cube, says which face has it.
    let mut direction = [0.0; 3];
    for ((axis, sign), length) in FACES[face].into_iter().zip([2 * i + 1 - size, 2 * j + 1 - size, size]) {
        direction[axis] = sign * length as f32;
    }
    let face = face_of(direction);
    let [x, y, _] = onto_face(face, direction).map(|it| ((it as i64 + size - 1) / 2).clamp(0, size - 1) as u32);
    [x, y, face as u32]
}

//! The faces of a cube. Choices are selections rather than tables, so that they vectorise.

use crate::batch::each;

/// The face that `direction` points at. Of equal axes, the last wins.
#[inline(always)]
pub(super) fn face_of([x, y, z]: [f32; 3]) -> u32 {
    let (axis, major) = if y.abs() >= x.abs() { (1, y) } else { (0, x) };
    let (axis, major) = if z.abs() >= major.abs() { (2, z) } else { (axis, major) };
    2 * axis + u32::from(major < 0.0)
}

/// A vector along the s, the t and the major axis of `face`.
#[inline(always)]
pub(super) fn onto_face(face: u32, [x, y, z]: [f32; 3]) -> [f32; 3] {
    let is_x = face / 2 == 0;
    let is_y = face / 2 == 1;
    let sign = if face & 1 == 0 { 1.0 } else { -1.0 };
    let (s, t, major) = if is_y { (x, sign * z, y) } else { (sign * x, -y, z) };
    let (s, major) = if is_x { (-sign * z, x) } else { (s, major) };
    [s, t, sign * major]
}

/// The x, the y and the face of the texel at `index` on `face`, which may be beyond one of its edges.
pub(super) fn across_edge(face: u32, [i, j]: [i64; 2], size: i64) -> [u32; 3] {
    // Its centre, in halves of a texel from the centre of the cube, says which face has it.
    let centre = [2 * i + 1 - size, 2 * j + 1 - size, size].map(|length| length as f32);
    let direction = each(|axis| {
        let [s, t, major] = onto_face(face, each(|other| f32::from(other == axis)));
        s * centre[0] + t * centre[1] + major * centre[2]
    });
    let face = face_of(direction);
    let [x, y, _] = onto_face(face, direction).map(|it| ((it as i64 + size - 1) / 2).clamp(0, size - 1) as u32);
    [x, y, face]
}

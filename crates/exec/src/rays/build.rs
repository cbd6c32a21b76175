//! Builds a bounding volume hierarchy from the top down, by splitting the leaves at their median along the axis on
//! which they lie farthest apart.

use super::{instance, node};
use hashbrown::HashMap;
use std::sync::Arc;

type Point = [f32; 3];

/// The shapes of a [`Geometry`]. One whose first coordinate is a NaN is inactive, and is never hit.
///
/// See the [example of `AccelerationStructure`].
#[derive(Clone, Copy, Debug)]
pub enum Primitives<'a> {
    /// The three vertices of each triangle.
    Triangles(&'a [[Point; 3]]),
    /// The least and the greatest corner of each box. The shader decides whether and where a ray hits what is inside.
    Boxes(&'a [[Point; 2]]),
}

/// Primitives that share a geometry index.
///
/// See the [example of `AccelerationStructure`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Geometry<'a> {
    /// Its triangles or boxes, in the order of their primitive indices.
    pub primitives: Primitives<'a>,
    /// Whether a hit on one of its triangles is committed without asking the shader.
    pub is_opaque: bool,
}

impl<'a> Geometry<'a> {
    /// An opaque geometry.
    pub fn new(primitives: Primitives<'a>) -> Self {
        Self { primitives, is_opaque: true }
    }
}

/// A bottom-level acceleration structure. A clone shares its words.
///
/// See the [example of `AccelerationStructure`].
#[derive(Clone, Debug)]
pub struct BottomLevel(Arc<[u32]>);

impl BottomLevel {
    /// The structure of these geometries, in the order of their indices.
    pub fn new(geometries: &[Geometry<'_>]) -> Self {
        let mut leaves = Vec::new();
        for (geometry, number) in geometries.iter().zip(0..) {
            let (kind, shapes) = match geometry.primitives {
                Primitives::Triangles(triangles) => (node::TRIANGLE, triangles.as_flattened().chunks(3)),
                Primitives::Boxes(boxes) => (node::AABB, boxes.as_flattened().chunks(2)),
            };
            for (points, index) in shapes.zip(0..).filter(|(points, _)| points.iter().all(|point| !point[0].is_nan())) {
                let mut words = vec![index, number, geometry.is_opaque.into()];
                words.extend(points.as_flattened().iter().filter(|_| kind == node::TRIANGLE).map(|it| it.to_bits()));
                leaves.push(Leaf { bounds: bounds_of(points.iter().copied()), kind, words });
            }
        }
        Self(level(&mut leaves).into())
    }

    /// The box around all its primitives, if it has any.
    fn bounds(&self) -> Option<[Point; 2]> {
        let first = 1 + node::BOX as usize;
        bytemuck::cast_slice(self.0.get(first..first + 6)?).first().copied()
    }
}

/// A bottom level at a place in the world, as `VkAccelerationStructureInstanceKHR` describes it.
///
/// See the [example of `AccelerationStructure`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// What it shows. Without that it is inactive, and only takes up an instance id.
    pub bottom: Option<BottomLevel>,
    /// The three rows of the matrix from its own space to the world's.
    pub transform: [[f32; 4]; 3],
    /// What the shader gets as its custom index.
    pub custom_index: u32,
    /// A ray sees it only if this has a bit in common with the ray's cull mask.
    pub mask: u8,
    /// What the shader gets as its offset in the shader binding table.
    pub record_offset: u32,
    /// The bits of `VkGeometryInstanceFlagsKHR`.
    pub flags: u8,
}

impl Instance {
    /// An instance that is not transformed, and that every ray sees.
    pub fn new(bottom: &BottomLevel) -> Self {
        Self { bottom: Some(bottom.clone()), ..Self::default() }
    }

    /// Its leaf, where its bottom level starts this many words after the top level's end.
    fn leaf(&self, id: u32, bounds: [Point; 2], bottom: u32) -> Leaf {
        let rows = self.transform.map(|row| row.map(f64::from));
        let corner = |corner: usize| {
            let point = [0, 1, 2].map(|axis| f64::from(bounds[corner >> axis & 1][axis]));
            rows.map(|row| (row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]) as f32)
        };
        // The corners were rounded, so the box grows by one unit in the last place.
        let [least, greatest] = bounds_of((0..8).map(corner));
        let mut words = vec![id, self.custom_index, self.mask.into(), self.record_offset, self.flags.into()];
        for matrix in [rows, inverse(rows)] {
            words.extend((0..4).flat_map(|column| matrix.map(|row| (row[column] as f32).to_bits())));
        }
        words.push(bottom);
        Leaf { bounds: [least.map(f32::next_down), greatest.map(f32::next_up)], kind: node::INSTANCE, words }
    }
}

/// An inactive instance.
impl Default for Instance {
    fn default() -> Self {
        let transform = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        Self { bottom: None, transform, custom_index: 0, mask: u8::MAX, record_offset: 0, flags: 0 }
    }
}

/// A top-level acceleration structure, for ray queries. Bind its [`words`](Self::words) as a buffer: at a descriptor,
/// or at a device address for `OpConvertUToAccelerationStructureKHR`.
///
/// ```
/// use spirvkit_exec::Bindings;
/// use spirvkit_exec::rays::{AccelerationStructure, BottomLevel, Geometry, Instance, Primitives};
///
/// let triangle = [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]];
/// let bottom = BottomLevel::new(&[Geometry::new(Primitives::Triangles(&[triangle]))]);
/// let mut behind = Instance::new(&bottom);
/// behind.transform[2][3] = 5.0;
/// let scene = AccelerationStructure::new(&[Instance::new(&bottom), behind]);
/// let bindings = Bindings::new().read((0, 0), scene.words());
/// ```
#[derive(Clone, Debug)]
pub struct AccelerationStructure(Vec<u32>);

impl AccelerationStructure {
    /// The structure of these instances, in the order of their ids. It has its own copy of each bottom level.
    pub fn new(instances: &[Instance]) -> Self {
        let mut leaves = Vec::new();
        let mut bottoms = Vec::new();
        let mut starts = HashMap::new();
        for (instance, id) in instances.iter().zip(0..) {
            let Some((bottom, Some(bounds))) = instance.bottom.as_ref().map(|it| (it, it.bounds())) else { continue };
            let start = *starts.entry(bottom.0.as_ptr()).or_insert_with(|| {
                bottoms.extend_from_slice(&bottom.0);
                (bottoms.len() - bottom.0.len()) as u32
            });
            leaves.push(instance.leaf(id, bounds, start));
        }
        let top_words =
            1 + leaves.len() as u32 * (instance::BOTTOM + 1) + leaves.len().saturating_sub(1) as u32 * node::WORDS;
        leaves.iter_mut().for_each(|leaf| leaf.words[(instance::BOTTOM - node::WORDS) as usize] += top_words);
        let mut words = level(&mut leaves);
        debug_assert_eq!(words.len(), top_words as usize);
        words.extend(bottoms);
        Self(words)
    }

    /// What to bind. The layout may change from one version to the next.
    pub fn words(&self) -> &[u32] {
        &self.0
    }
}

struct Leaf {
    bounds: [Point; 2],
    kind: u32,
    /// What follows its node.
    words: Vec<u32>,
}

impl Leaf {
    /// Twice the centre of its box.
    fn centre(&self) -> Point {
        [0, 1, 2].map(|axis| self.bounds[0][axis] + self.bounds[1][axis])
    }
}

fn bounds_of(points: impl Iterator<Item = Point>) -> [Point; 2] {
    points.fold([[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]], |[least, greatest], point| {
        [[0, 1, 2].map(|axis| least[axis].min(point[axis])), [0, 1, 2].map(|axis| greatest[axis].max(point[axis]))]
    })
}

fn level(leaves: &mut [Leaf]) -> Vec<u32> {
    let mut words = vec![0];
    if !leaves.is_empty() {
        add_subtree(&mut words, leaves);
    }
    words[0] = words.len() as u32;
    words
}

/// Each call halves the leaves, so the recursion is shallow.
fn add_subtree(words: &mut Vec<u32>, leaves: &mut [Leaf]) {
    let start = words.len();
    words.extend(bounds_of(leaves.iter().flat_map(|leaf| leaf.bounds)).as_flattened().iter().map(|it| it.to_bits()));
    if let [only] = leaves {
        words.extend([0, only.kind].iter().chain(&only.words));
    } else {
        words.extend([0, node::INTERIOR]);
        let [least, greatest] = bounds_of(leaves.iter().map(Leaf::centre));
        let extent = |axis: &usize| greatest[*axis] - least[*axis];
        let axis = (0..3).max_by(|a, b| extent(a).total_cmp(&extent(b))).unwrap_or(0);
        let middle = leaves.len() / 2;
        leaves.select_nth_unstable_by(middle, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
        let (left, right) = leaves.split_at_mut(middle);
        add_subtree(words, left);
        add_subtree(words, right);
    }
    words[start + node::NEXT as usize] = words.len() as u32;
}

/// The inverse of an affine transform, by Cramer's rule.
fn inverse(rows: [[f64; 4]; 3]) -> [[f64; 4]; 3] {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, across: usize| rows[(row + down) % 3][(column + across) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant: f64 = (0..3).map(|column| rows[0][column] * cofactor(0, column)).sum();
    [0, 1, 2].map(|row| {
        let [x, y, z] = [0, 1, 2].map(|column| cofactor(column, row) / determinant);
        [x, y, z, -(x * rows[0][3] + y * rows[1][3] + z * rows[2][3])]
    })
}

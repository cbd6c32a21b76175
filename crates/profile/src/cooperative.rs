//! The shapes and component types of the cooperative matrices and vectors that a device supports.

use crate::registry::name_of_constant;
use crate::{Feature, Profile};
use spirvkit_core::grammar::{CooperativeMatrixUse, FPEncoding, Scope};
use spirvkit_core::{Scalar, Type};
use std::fmt;

/// A `VkComponentTypeKHR`, by its number. It prints as `FLOAT16`.
///
/// See the [example of `MatrixProduct`](crate::MatrixProduct).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentKind(pub u32);

impl ComponentKind {
    /// `VK_COMPONENT_TYPE_FLOAT16_KHR`. The 32- and 64-bit floats follow it.
    pub const FLOAT16: Self = Self(0);
    /// `VK_COMPONENT_TYPE_SINT8_KHR`. The wider signed integers follow it.
    pub const SINT8: Self = Self(3);
    /// `VK_COMPONENT_TYPE_UINT8_KHR`. The wider unsigned integers follow it.
    pub const UINT8: Self = Self(7);
    const BFLOAT16: Self = Self(1_000_141_000);
    const FLOAT8_E4M3: Self = Self(1_000_491_002);
    const FLOAT8_E5M2: Self = Self(1_000_491_003);

    /// The kind of the scalars of `ty`. Integers count as signed if `is_signed`, whatever their type says.
    pub(crate) fn of(ty: &Type, is_signed: bool) -> Option<Self> {
        let doublings_from = |least: u32| {
            (ty.width.is_power_of_two() && (least..=64).contains(&ty.width)).then(|| (ty.width / least).ilog2())
        };
        match (ty.scalar, ty.encoding) {
            (Scalar::Float, None) => Some(Self(Self::FLOAT16.0 + doublings_from(16)?)),
            (Scalar::Float, Some(FPEncoding::BFloat16KHR)) => Some(Self::BFLOAT16),
            (Scalar::Float, Some(FPEncoding::Float8E4M3EXT)) => Some(Self::FLOAT8_E4M3),
            (Scalar::Float, Some(FPEncoding::Float8E5M2EXT)) => Some(Self::FLOAT8_E5M2),
            (Scalar::Signed | Scalar::Unsigned, _) => {
                Some(Self(if is_signed { Self::SINT8.0 } else { Self::UINT8.0 } + doublings_from(8)?))
            }
            _ => None,
        }
    }

    /// The same kind, but unsigned if it is a signed integer. A SPIR-V type does not decide the sign.
    fn without_sign(self) -> Self {
        if (Self::SINT8..Self::UINT8).contains(&self) { Self(self.0 + Self::UINT8.0 - Self::SINT8.0) } else { self }
    }
}

impl fmt::Display for ComponentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PREFIX: &str = "VK_COMPONENT_TYPE_";
        let name = name_of_constant(PREFIX, self.0.into()).and_then(|name| name[PREFIX.len()..].rsplit_once('_'));
        match name {
            Some((name, _vendor)) => f.write_str(name),
            None => write!(f, "component type {}", self.0),
        }
    }
}

/// Which of a device's lists a [`MatrixProduct`] is in.
///
/// See the [example of `MatrixProduct`](crate::MatrixProduct).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ProductKind {
    /// `VkCooperativeMatrixPropertiesKHR`.
    Khr,
    /// `VkCooperativeMatrixPropertiesNV`.
    Nv,
    /// `VkCooperativeMatrixFlexibleDimensionsPropertiesNV`: any multiples of the sizes.
    Flexible,
}

/// The product `A * B + C` of an M by K and a K by N cooperative matrix.
///
/// ```
/// # use spirvkit_profile::{ComponentKind, MatrixProduct, ProductKind};
/// let halves = MatrixProduct::new(ProductKind::Khr, [16, 8, 16], [ComponentKind::FLOAT16; 4]);
/// assert_eq!(halves.to_string(), "the 16x8x16 product FLOAT16 * FLOAT16 + FLOAT16 = FLOAT16 in `Subgroup` scope");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct MatrixProduct {
    /// The list that it is in.
    pub kind: ProductKind,
    /// M, N and K.
    pub sizes: [u32; 3],
    /// The components of A, B, C and the result.
    pub components: [ComponentKind; 4],
    /// Whether the sum saturates.
    pub saturates: bool,
    /// The invocations that share the matrices.
    pub scope: Scope,
    /// In `Workgroup` scope, how many invocations the workgroup has. Zero is for any number.
    pub workgroup_invocations: u32,
}

/// A cooperative matrix type.
///
/// See the [example of `MatrixProduct`](crate::MatrixProduct).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct MatrixUse {
    /// Its part in a product. An `OpTypeCooperativeMatrixNV` does not say.
    pub role: Option<CooperativeMatrixUse>,
    /// Its rows.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// Its component, whose sign does not matter.
    pub component: ComponentKind,
    /// The invocations that share it.
    pub scope: Scope,
    /// As in [`MatrixProduct`].
    pub workgroup_invocations: u32,
}

/// The product of a matrix and a cooperative vector, as in `VkCooperativeVectorPropertiesNV`.
///
/// See the [example of `MatrixProduct`](crate::MatrixProduct).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VectorProduct {
    /// The component of the vector.
    pub input: ComponentKind,
    /// What the vector is converted to.
    pub input_interpretation: ComponentKind,
    /// The component of the matrix.
    pub matrix_interpretation: ComponentKind,
    /// The component of the bias, if there is one.
    pub bias_interpretation: Option<ComponentKind>,
    /// The component of the result.
    pub result: ComponentKind,
    /// Whether the matrix is, or for a device can be, transposed.
    pub transposes: bool,
}

impl Profile {
    pub(crate) fn can_use(&self, product: &MatrixProduct) -> bool {
        product.kind != ProductKind::Flexible || self.has_feature(Feature::cooperativeMatrixFlexibleDimensions)
    }
}

impl MatrixProduct {
    /// A product in `Subgroup` scope that does not saturate.
    pub fn new(kind: ProductKind, sizes: [u32; 3], components: [ComponentKind; 4]) -> Self {
        Self { kind, sizes, components, saturates: false, scope: Scope::Subgroup, workgroup_invocations: 0 }
    }

    fn allows_size(&self, supported: u32, wanted: u32) -> bool {
        if self.kind == ProductKind::Flexible { wanted.is_multiple_of(supported) } else { wanted == supported }
    }

    fn allows_group(&self, is_nv: bool, scope: Scope, invocations: u32) -> bool {
        let suits_workgroup = [0, invocations].contains(&self.workgroup_invocations) || invocations == 0;
        (self.kind == ProductKind::Nv) == is_nv && self.scope == scope && suits_workgroup
    }

    /// Whether `matrix` can be one of the operands or the result of this supported product.
    pub(crate) fn takes(&self, matrix: &MatrixUse) -> bool {
        use CooperativeMatrixUse as Role;
        let ([m, n, k], [a, b, c, result]) = (self.sizes, self.components);
        let parts = [
            (Role::MatrixAKHR, m, k, a),
            (Role::MatrixBKHR, k, n, b),
            (Role::MatrixAccumulatorKHR, m, n, c),
            (Role::MatrixAccumulatorKHR, m, n, result),
        ];
        self.allows_group(matrix.role.is_none(), matrix.scope, matrix.workgroup_invocations)
            && parts.into_iter().any(|(role, rows, columns, component)| {
                matrix.role.is_none_or(|wanted| wanted == role)
                    && self.allows_size(rows, matrix.rows)
                    && self.allows_size(columns, matrix.columns)
                    && component.without_sign() == matrix.component.without_sign()
            })
    }

    /// Whether this supported product allows the one that a module wants.
    pub(crate) fn covers(&self, wanted: &Self) -> bool {
        self.allows_group(wanted.kind == ProductKind::Nv, wanted.scope, wanted.workgroup_invocations)
            && self.sizes.into_iter().zip(wanted.sizes).all(|(supported, size)| self.allows_size(supported, size))
            && self.components == wanted.components
            && self.saturates == wanted.saturates
    }
}

impl VectorProduct {
    pub(crate) fn has_component(&self, wanted: ComponentKind) -> bool {
        let all = [self.input, self.input_interpretation, self.matrix_interpretation, self.result];
        all.into_iter()
            .chain(self.bias_interpretation)
            .any(|component| component.without_sign() == wanted.without_sign())
    }

    /// Whether this supported product allows the one that a module wants.
    pub(crate) fn covers(&self, wanted: &Self) -> bool {
        let bias_interpretation = wanted.bias_interpretation.or(self.bias_interpretation);
        *self == Self { bias_interpretation, transposes: wanted.transposes || self.transposes, ..*wanted }
    }
}

impl fmt::Display for MatrixProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([m, n, k], [a, b, c, result]) = (self.sizes, self.components);
        let saturating = if self.saturates { "saturating " } else { "" };
        write!(f, "the {saturating}{m}x{n}x{k} product {a} * {b} + {c} = {result} in `{}` scope", self.scope)
    }
}

impl fmt::Display for MatrixUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, columns, component, scope, .. } = self;
        let role = self.role.map_or(String::new(), |role| format!(" as `{role}`"));
        write!(f, "{rows}x{columns} matrices of {component}{role} in `{scope}` scope")
    }
}

impl fmt::Display for VectorProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input, input_interpretation, matrix_interpretation, result, .. } = self;
        let transposed = if self.transposes { "transposed " } else { "" };
        let bias = self.bias_interpretation.map_or(String::new(), |bias| format!(" + {bias}"));
        write!(
            f,
            "the vector product {transposed}{matrix_interpretation} * ({input} as \
             {input_interpretation}){bias} = {result}"
        )
    }
}

//! The readable form of requirements, and what it shares with their JSON.

use super::page::Page;
use spirvkit_profile::{Enable, Need, Request, Requirements};
use std::fmt::{self, Display};

/// A request as one row.
pub(super) struct Row {
    /// `version`, `extension`, `feature`, `property`, `limit`, `shape` or `unknown`.
    pub kind: &'static str,
    pub name: String,
    /// What the limit or the property must be, as in "at least 256".
    pub value: Option<String>,
}

impl Row {
    pub(super) fn of(need: Need) -> Self {
        let (kind, name, value) = match need {
            Need::One(Enable::Version(version)) => ("version", version.to_string(), None),
            Need::One(Enable::Extension(extension)) => ("extension", extension.to_string(), None),
            Need::One(Enable::Feature(feature)) => ("feature", feature.to_string(), None),
            Need::One(Enable::Flags(property, bits)) => {
                ("property", property.to_string(), Some(property.describe(bits.into())))
            }
            Need::One(Enable::OtherThan(property, value)) => {
                ("property", property.to_string(), Some(format!("not {}", property.describe(value.into()))))
            }
            Need::AtLeast(limit, value) => ("limit", limit.to_string(), Some(format!("at least {value}"))),
            Need::AtMost(limit, value) => ("limit", limit.to_string(), Some(format!("at most {value}"))),
            Need::Matrix(matrix) => ("shape", matrix.to_string(), None),
            Need::MatrixProduct(product) => ("shape", product.to_string(), None),
            Need::Vector(component) => ("shape", format!("cooperative vectors of {component}"), None),
            Need::VectorProduct(product) => ("shape", product.to_string(), None),
            _ => ("unknown", String::new(), None),
        };
        Self { kind, name, value }
    }
}

/// The reason of `request`, without the comma that leads on to "needs".
pub(super) fn reason(request: &Request) -> &str {
    request.reason.trim_end_matches(',')
}

/// Writes what is beyond Vulkan's guarantees.
pub(super) fn write(page: &mut Page, requirements: &Requirements) -> fmt::Result {
    let version = requirements.api_version;
    let mut beyond = requirements.requests.iter().filter(|request| !request.is_guaranteed(version)).peekable();
    let title = format!("needs Vulkan {version}");
    if beyond.peek().is_none() {
        return page.facts(title, &[(true, "features", &"none")]);
    }
    page.table(title, "kind name value or reason", |add| {
        beyond.clone().try_for_each(|request| {
            let Row { kind, name, value } = Row::of(request.need);
            let others: Vec<String> =
                request.alternatives.iter().map(|&other| Row::of(Need::One(other)).name).collect();
            add(&[&kind, &name, &value.unwrap_or_default(), &others.join(", "), &reason(request)])
        })
    })
}

/// `requirements` as the table that `spirvkit reflect` prints, without the limits that every device meets.
///
/// See the [example of `Reflection::requirements`](crate::Reflection::requirements).
pub fn requirements_table(requirements: &Requirements) -> impl Display {
    struct Table<'a>(&'a Requirements);

    impl Display for Table<'_> {
        fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            write(&mut Page::new(out), self.0)
        }
    }

    Table(requirements)
}

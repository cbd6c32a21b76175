//! Rules, and the macro that declares each with its explanation.

/// Something that a module or a text must satisfy, with its documentation.
///
/// ```
/// # use spirvkit_core::{RuleLevel, Module};
/// let rule = Module::parse(b"#version 450 core\n\n\n").unwrap_err()[0].rule;
/// assert_eq!((rule.name, rule.level), ("binary.magic", RuleLevel::Error));
/// println!("{} {}", rule.explanation(), rule.fix);
/// ```
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// The stable name, such as `image.lod-type`.
    pub name: &'static str,
    /// How a breach is usually fixed.
    pub fix: &'static str,
    /// The numbers of the Vulkan valid usage ids that it enforces.
    pub vuids: &'static [u32],
    /// What a breach means for the verdict.
    pub level: RuleLevel,
    #[doc(hidden)]
    pub doc_comment: &'static str,
}

impl Rule {
    /// What the rule demands, as one paragraph of Markdown.
    pub fn explanation(&self) -> &'static str {
        self.doc_comment.trim_start()
    }
}

/// As its name.
#[cfg(feature = "serde")]
impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// What breaking a rule means for the verdict.
///
/// See the [example of `Rule`](crate::Rule).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleLevel {
    /// An error.
    Error,
    /// An error by the specification that `spirv-val` misses. It is a warning where its verdicts are asked for.
    Strict,
    /// A warning.
    Warning,
}

/// Declares a static [`Rule`] for each row, and `RULES`, which lists them. A row's doc comment is its explanation.
#[doc(hidden)]
#[macro_export]
macro_rules! rules {
    (@level) => { $crate::RuleLevel::Error };
    (@level $level:ident) => { $crate::RuleLevel::$level };
    (@vuids) => { &[] };
    (@vuids $vuids:expr) => { &$vuids };
    ($(
        $(#[doc = $doc:literal])+
        $item:ident = $name:literal, fix $fix:literal $(, vuids $vuids:expr)? $(, level $level:ident)?;
    )*) => {
        $(
            $(#[doc = $doc])+
            #[allow(unreachable_pub)]
            pub static $item: $crate::Rule = $crate::Rule {
                name: $name,
                fix: $fix,
                vuids: $crate::rules!(@vuids $($vuids)?),
                level: $crate::rules!(@level $($level)?),
                doc_comment: concat!($($doc),+),
            };
        )*

        /// Every rule of this topic.
        #[allow(unreachable_pub)]
        pub static RULES: &[&$crate::Rule] = &[$(&$item),*];
    };
}

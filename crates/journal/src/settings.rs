//! The driver's settings, and the environment variables that carry them.

use crate::rules;
use spirvkit_core::{Rule, RuleLevel};
use spirvkit_exec::{Options, RuleFilter};
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;

/// How the findings are written at the end.
///
/// See the [example of `Settings`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReportFormat {
    /// Annotated snippets.
    #[default]
    Human,
    /// A line of JSON.
    Json,
    /// A SARIF 2.1.0 log.
    Sarif,
}

impl Display for ReportFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for ReportFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut formats = [Self::Human, Self::Json, Self::Sarif].into_iter();
        formats.find(|it| text.eq_ignore_ascii_case(&it.to_string())).ok_or("it is human, json or sarif".to_owned())
    }
}

/// Picks out findings to allow or to deny.
///
/// See the [example of `Settings`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// Faults of shaders.
    Shader(RuleFilter),
    /// One of the driver's own warnings.
    Driver(&'static Rule),
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shader(filter) => filter.fmt(f),
            Self::Driver(rule) => f.write_str(rule.name),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let own = || rules::RULES.iter().copied().filter(|rule| rule.level == RuleLevel::Warning);
        if let Some(rule) = own().find(|rule| rule.name == text || rule.name.strip_prefix("driver.") == Some(text)) {
            return Ok(Self::Driver(rule));
        }
        let with_own = |error| own().fold(format!("{error}"), |message, rule| format!("{message}, {}", rule.name));
        text.parse().map(Self::Shader).map_err(with_own)
    }
}

/// How the driver behaves. Each field is an environment variable: `max_steps` is `SPIRVKIT_MAX_STEPS`.
///
/// ```
/// use spirvkit_journal::{ReportFormat, Settings};
///
/// let mut settings = Settings::default();
/// settings.deny = vec!["out-of-bounds".parse()?, "driver.invalid-module".parse()?];
/// settings.format = ReportFormat::Sarif;
/// let variables = settings.variables();
/// let read = Settings::read(|name| variables.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone()))?;
/// assert_eq!(read, settings);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether shaders run without the checks.
    pub fast: bool,
    /// Whether accesses out of bounds are warnings, even if the program has not turned robustness on.
    pub robust: bool,
    /// Whether each instruction that makes a NaN or an infinity is reported.
    pub nan: bool,
    /// The findings to drop.
    pub allow: Vec<Selector>,
    /// The warnings to make errors.
    pub deny: Vec<Selector>,
    /// The only subgroup size that the device has.
    pub subgroup_size: Option<u32>,
    /// The most threads to use.
    pub jobs: Option<NonZero<usize>>,
    /// The limit that stops an endless loop.
    pub max_steps: Option<u64>,
    /// The Vulkan profile of a smaller device to pose as: `FILE`, or `FILE:NAME`.
    pub device: Option<PathBuf>,
    /// The folder for the scripts that replay faulty dispatches.
    pub capture: Option<PathBuf>,
    /// The folder for the frames that are presented.
    pub frames: Option<PathBuf>,
    /// How the findings are written at the end.
    pub format: ReportFormat,
    /// The file for that, in place of standard output.
    pub report: Option<PathBuf>,
    /// The file that the command follows.
    pub journal: Option<PathBuf>,
}

/// A setting's value as the text of a variable. The default is the empty text.
trait Variable: Sized {
    fn read(text: OsString) -> Result<Self, String>;
    fn write(&self) -> OsString;
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|error| format!("{error}"))
}

impl Variable for bool {
    fn read(text: OsString) -> Result<Self, String> {
        match text.to_string_lossy().trim().to_lowercase().as_str() {
            "1" | "true" => Ok(true),
            "0" | "false" => Ok(false),
            _ => Err("it is 1 or 0".to_owned()),
        }
    }

    fn write(&self) -> OsString {
        if *self { "1" } else { "" }.into()
    }
}

impl Variable for Vec<Selector> {
    fn read(text: OsString) -> Result<Self, String> {
        text.to_string_lossy().split(',').map(parse).collect()
    }

    fn write(&self) -> OsString {
        self.iter().map(Selector::to_string).collect::<Vec<_>>().join(",").into()
    }
}

impl Variable for ReportFormat {
    fn read(text: OsString) -> Result<Self, String> {
        parse(&text.to_string_lossy())
    }

    fn write(&self) -> OsString {
        self.to_string().into()
    }
}

/// A path is made absolute, since the program may change its folder.
impl Variable for Option<PathBuf> {
    fn read(text: OsString) -> Result<Self, String> {
        std::path::absolute(text).map(Some).map_err(|error| error.to_string())
    }

    fn write(&self) -> OsString {
        self.as_ref().map(|path| std::path::absolute(path).unwrap_or_else(|_| path.clone())).unwrap_or_default().into()
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Variable for Option<$number> {
            fn read(text: OsString) -> Result<Self, String> {
                parse(&text.to_string_lossy()).map(Some)
            }

            fn write(&self) -> OsString {
                self.map(|number| number.to_string()).unwrap_or_default().into()
            }
        }
    )*};
}
numbers!(u32, u64, NonZero<usize>);

fn variable_name(field: &str) -> String {
    format!("SPIRVKIT_{}", field.to_uppercase())
}

macro_rules! variables {
    ($($field:ident),*) => {
        impl Settings {
            /// The settings in the variables that `find` gives, such as those of [`std::env::var_os`].
            ///
            /// # Errors
            ///
            /// With a message that names the variable, if one has a value that it cannot have.
            pub fn read(find: impl Fn(&str) -> Option<OsString>) -> Result<Self, String> {
                let mut settings = Self::default();
                $(
                    let name = variable_name(stringify!($field));
                    if let Some(text) = find(&name).filter(|text| !text.is_empty()) {
                        settings.$field = Variable::read(text).map_err(|error| format!("{name} is wrong: {error}"))?;
                    }
                )*
                settings.check().map(|()| settings)
            }

            /// The name and the value of every variable.
            pub fn variables(&self) -> Vec<(String, OsString)> {
                let Self { $($field),* } = self;
                vec![$((variable_name(stringify!($field)), $field.write())),*]
            }
        }
    };
}
variables!(
    fast,
    robust,
    nan,
    allow,
    deny,
    subgroup_size,
    jobs,
    max_steps,
    device,
    capture,
    frames,
    format,
    report,
    journal
);

impl Settings {
    /// Whether the settings are possible together.
    ///
    /// # Errors
    ///
    /// With the reason, if they are not.
    pub fn check(&self) -> Result<(), String> {
        if let Some(size) = self.subgroup_size.filter(|size| !size.is_power_of_two() || !(4..=128).contains(size)) {
            return Err(format!("the subgroup size must be a power of two from 4 to 128, not {size}"));
        } else if self.fast && self.nan {
            return Err("looking for NaNs needs the checks, which fast mode drops".to_owned());
        }
        Ok(())
    }

    /// How shaders run, as far as the settings decide it.
    pub fn shader_options(&self) -> Options {
        let filters = |selectors: &[Selector]| {
            let of_shaders =
                |it: &Selector| if let Selector::Shader(filter) = it { Some(filter.clone()) } else { None };
            selectors.iter().filter_map(of_shaders).collect()
        };
        let mut options = Options::default();
        options.checked = !self.fast;
        options.robust = self.robust;
        options.nan = self.nan;
        options.allow = filters(&self.allow);
        options.deny = filters(&self.deny);
        options.threads = self.jobs;
        options.limits.steps = self.max_steps.unwrap_or(options.limits.steps);
        options
    }
}

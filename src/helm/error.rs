//! Why Helm gave no output. This is the one file that interprets the wording of Helm's errors, so
//! that other code can choose by [`Cause`].

use super::actions::BUILT_IN_OBJECTS;
use crate::build::BuildError;
use crate::catalog::KubeVersion;
use crate::failure::Failure;
use crate::finding::FailureCause;
use crate::program::Fault;

/// A render that failed.
#[derive(Clone)]
pub struct HelmError {
    pub cause: Cause,
    /// What the user is told.
    pub failure: Failure,
    /// Whether the cache has it, since the same inputs would fail so again.
    pub is_kept: bool,
}

/// The kind of failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The values break a `values.schema.json`.
    SchemaViolation,
    /// A template stopped the render through `required` or `fail`.
    StoppedByTemplate,
    /// A template rendered text that is no YAML.
    BrokenYaml {
        /// Whether a value starts with a character that none can start with, such as `%`.
        has_stray_character: bool,
    },
    /// The text that a template gave to `tpl` failed.
    FailedInTpl,
    /// A template gives a function too few arguments or too many.
    WrongCall,
    /// A template includes a helper that nothing defines.
    MissingHelper,
    /// A template looked for a built-in object, such as `Values`, in a scope that lacks it.
    OutOfScope,
    /// Helm refused the chart for another reason, such as a syntax error or a missing dependency.
    ChartRefused,
    /// Helm did not judge the chart: it is not installed, it timed out, or kcheck itself failed.
    NoVerdict,
}

impl HelmError {
    /// The error for a run of Helm that failed. `job` says what was attempted, such as "render web
    /// for Kubernetes 1.33".
    pub fn new(fault: Fault, job: &str) -> Self {
        let output = match &fault {
            Fault::Failed(output) => Some(output.as_str()),
            Fault::NotInstalled | Fault::Other(_) => None,
        };
        let cause = output.map_or(Cause::NoVerdict, cause_of);
        let lacks_dependency = output.is_some_and(|text| text.contains("missing in charts"));

        let mut failure = fault.explain("helm", job);
        if failure.help.is_none() {
            failure = failure.help(advice(lacks_dependency));
        }

        Self {
            cause,
            failure,
            is_kept: false,
        }
    }

    /// Whether Helm ran to its end, and refused the chart or its values.
    pub fn is_refusal(&self) -> bool {
        self.cause != Cause::NoVerdict
    }

    /// Whether the chart might render if it were given more values.
    pub fn asks_for_values(&self) -> bool {
        matches!(
            self.cause,
            Cause::SchemaViolation | Cause::StoppedByTemplate
        )
    }

    /// Whether a template parsed and then failed as it ran, which it might not with other values.
    pub fn depends_on_values(&self) -> bool {
        self.asks_for_values() || self.is_refusal() && self.failure.message.contains("executing \"")
    }

    /// Whether a function wanted a string, and got a value that is not set.
    pub fn lacks_string(&self) -> bool {
        let reason = self.reason();
        reason.ends_with("invalid value; expected string")
            || reason.ends_with("expected string; got interface {}")
    }

    /// What went wrong, on one line: the innermost expression that failed and why, or the fault in the YAML.
    pub fn reason(&self) -> String {
        reason_in(&self.failure.message)
    }
}

impl From<Failure> for HelmError {
    fn from(failure: Failure) -> Self {
        Self {
            is_kept: false,
            cause: Cause::NoVerdict,
            failure,
        }
    }
}

impl From<HelmError> for BuildError {
    fn from(error: HelmError) -> Self {
        let cause = if error.is_refusal() {
            FailureCause::Files
        } else {
            FailureCause::Machine
        };

        Self {
            failure: error.failure,
            cause,
        }
    }
}

fn cause_of(output: &str) -> Cause {
    let reason = reason_in(output);

    if output.contains("specifications of the schema") {
        Cause::SchemaViolation
    } else if output.contains("execution error") {
        Cause::StoppedByTemplate
    } else if output.contains("YAML parse error on")
        && output.contains("error converting YAML to JSON")
    {
        Cause::BrokenYaml {
            has_stray_character: reason.contains("cannot start any token"),
        }
    } else if output.contains("error calling tpl") {
        Cause::FailedInTpl
    } else if output.contains("wrong number of args for") {
        Cause::WrongCall
    } else if reason.contains("no template \"") || reason.ends_with("\" not defined") {
        Cause::MissingHelper
    } else if is_out_of_scope(&reason) {
        Cause::OutOfScope
    } else {
        Cause::ChartRefused
    }
}

fn is_out_of_scope(reason: &str) -> bool {
    let Some((expression, problem)) = reason.split_once(": ") else {
        return false;
    };
    let keys: Vec<&str> = expression.split('.').collect();

    match keys[..] {
        [_, object, ..] if !BUILT_IN_OBJECTS.contains(&object) => false,
        [_, object, ..] if problem.starts_with(&format!("can't evaluate field {object} ")) => true,
        [_, _, key, ref deeper @ ..] => {
            problem == format!("nil pointer evaluating interface {{}}.{key}")
                && !deeper.contains(&key)
        }
        _ => false,
    }
}

fn reason_in(message: &str) -> String {
    let message = message.split("Use --debug").next().unwrap_or(message);

    let reason = if let Some((_, fault)) = message.rsplit_once("yaml: ") {
        // The line is one of the output, which the user does not see.
        let without_line = fault
            .strip_prefix("line ")
            .and_then(|it| it.split_once(": "));
        without_line.map_or(fault, |(_, rest)| rest).to_owned()
    } else if let Some((_, failed)) = message.rsplit_once(" at <") {
        failed.replacen(">:", ":", 1)
    } else {
        message.to_owned()
    };
    reason.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn advice(lacks_dependency: bool) -> &'static str {
    if lacks_dependency {
        "run `kcheck fetch` or `helm dependency build` first, or skip it with --offline"
    } else {
        "give the values that it needs with --values, or mend the chart"
    }
}

/// If Helm refused a chart for its `kubeVersion`, the patch releases of `version` that its message
/// names. For `>=1.30.2-0` and version 1.30 they include 2.
pub fn patch_releases_named(fault: &Fault, version: KubeVersion) -> Vec<u32> {
    let Fault::Failed(output) = fault else {
        return Vec::new();
    };
    let Some((_, constraint)) = output.split_once("requires kubeVersion") else {
        return Vec::new();
    };

    let mut patches = Vec::new();
    for after_minor in constraint.split(&format!("{version}.")).skip(1) {
        let digits = after_minor.split(|c: char| !c.is_ascii_digit()).next();
        if let Some(Ok(patch)) = digits.map(str::parse) {
            patches.push(patch);
        }
    }

    patches
}

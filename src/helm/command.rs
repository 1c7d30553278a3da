//! Runs `helm template` on a release (a chart with its values, name and namespace), for one
//! Kubernetes version.
//!
//! Helm reads the chart's own folder where it can, and a temporary copy where the chart comes from
//! git or had to be changed. Helm's error messages are cleared of temporary paths and secret
//! values.

use std::path::PathBuf;
use std::sync::Arc;

use super::capabilities;
use super::error::{self, HelmError};
use super::inputs::{Assignment, Inputs};
use super::kept_work;
use super::release::{RenderOptions, STAND_IN_NAME};
use super::unknown_values;
use crate::build;
use crate::catalog::KubeVersion;
use crate::failure::Failure;
use crate::files::{self, Mirror};
use crate::paths;
use crate::program::{self, Fault};
use crate::text::File;

/// One argument may only be so long, so `--api-versions` is repeated.
const APIS_PER_ARGUMENT: usize = 200;

/// A `helm template` that is ready to be run, any number of times.
pub struct TemplateCommand<'a> {
    inputs: &'a Inputs<'a>,
    version: KubeVersion,
    /// `None` if Helm reads the chart's own folder.
    chart_copy: Option<Mirror>,
}

impl<'a> TemplateCommand<'a> {
    pub fn new(inputs: &'a Inputs<'a>, version: KubeVersion) -> Result<Self, Failure> {
        let checks = capabilities::checks_for_absent_apis(inputs, version);
        let lookup = capabilities::lookup_for_computed_checks(inputs, version);
        let can_use_folder = checks.is_empty()
            && lookup.is_none()
            && inputs.view.is_as_on_disk()
            && !inputs.files.differs_from_folder;

        let mut chart_copy = None;
        if !can_use_folder {
            let rewrite =
                |file: &File| capabilities::with_checks_failing(file, &checks, lookup.as_deref());
            chart_copy = Some(inputs.files.mirror(inputs.chart_dir(), rewrite)?);
        }

        Ok(Self {
            inputs,
            version,
            chart_copy,
        })
    }

    pub fn reads_copy(&self) -> bool {
        self.chart_copy.is_some()
    }

    /// The manifests that Helm prints, with `stand_in` for each hole in the values.
    pub fn run(&self, stand_in: &str) -> Result<String, Fault> {
        match self.run_for_any_patch_release(stand_in) {
            Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
            Err(fault) => Err(fault.reworded(|it| Mirror::tidy(self.chart_copy.as_ref(), it))),
        }
    }

    /// Runs Helm for patch release 0 first. A version such as 1.30 means any of its patch releases,
    /// so if the chart's `kubeVersion` refuses 1.30.0, the patch releases that Helm's error names
    /// are tried next.
    fn run_for_any_patch_release(&self, stand_in: &str) -> Result<Vec<u8>, Fault> {
        let fault = match self.run_for_patch_release(0, stand_in) {
            Ok(output) => return Ok(output),
            Err(fault) => fault,
        };

        for named in error::patch_releases_named(&fault, self.version) {
            // The constraint may be `>=` or `>`.
            for patch in [named, named.saturating_add(1)] {
                if patch == 0 {
                    continue;
                }

                match self.run_for_patch_release(patch, stand_in) {
                    Err(refusal) if build::is_lasting(&refusal) => {}
                    result => return result,
                }
            }
        }

        Err(fault)
    }

    /// Runs Helm once. With version 1.30 and `patch` 2, it is told `--kube-version=1.30.2`.
    fn run_for_patch_release(&self, patch: u32, stand_in: &str) -> Result<Vec<u8>, Fault> {
        let inputs = self.inputs;
        let name = inputs.release.name.as_deref().unwrap_or(STAND_IN_NAME);
        let namespace = inputs.release.namespace.as_deref().unwrap_or("default");

        let mut command = program::builder("helm");
        command.arg("template");
        command.args(flags_of(&inputs.release.options));
        command.arg(format!("--kube-version={}.{patch}", self.version));
        command.arg(format!("--namespace={namespace}"));

        let apis = capabilities::api_versions(inputs, self.version);
        for some_apis in apis.chunks(APIS_PER_ARGUMENT) {
            command.arg(format!("--api-versions={}", some_apis.join(",")));
        }

        let values_copy = Mirror::new().map_err(Fault::Other)?;
        for file in &inputs.values_files {
            let argument = values_argument(file, stand_in, &values_copy).map_err(Fault::Other)?;
            command.arg(argument);
        }
        for (index, assignment) in inputs.assignments.iter().enumerate() {
            let argument = set_argument(assignment, index, &values_copy).map_err(Fault::Other)?;
            command.arg(argument);
        }

        let chart_dir = match &self.chart_copy {
            Some(copy) => copy.path(inputs.chart_dir()),
            None => paths::as_argument(inputs.chart_dir()),
        };
        command.arg("--").arg(name).arg(chart_dir);

        let no_input = &[];
        let output = program::run(&mut command, no_input, inputs.settings.timeout);
        output.map_err(|fault| fault.reworded(|message| Mirror::tidy(Some(&values_copy), message)))
    }
}

/// The error to report for a run of Helm that failed.
pub fn explain(fault: Fault, inputs: &Inputs<'_>, version: KubeVersion) -> HelmError {
    let chart_name = paths::display_name(inputs.chart_dir());
    let job = format!("render {chart_name} for Kubernetes {version}");

    let chart_files = inputs.files.texts().map(|(_, file)| file);
    let all_files: Vec<Arc<File>> = chart_files.chain(&inputs.values_files).cloned().collect();

    // Helm's message may quote secret values.
    let fault = fault.reworded(|message| kept_work::redacted(message, &all_files, inputs));
    HelmError::new(fault, &job)
}

fn flags_of(options: &RenderOptions) -> Vec<&'static str> {
    let mut flags = Vec::new();
    if !options.skips_crds {
        flags.push("--include-crds");
    }
    if options.skips_tests {
        flags.push("--skip-tests");
    }
    if options.skips_schemas {
        flags.push("--skip-schema-validation");
    }
    flags
}

/// The argument for a release's assignment number `index`. A file's text is written into `copy`.
fn set_argument(
    assignment: &Assignment<'_>,
    index: usize,
    copy: &Mirror,
) -> Result<String, Failure> {
    match assignment {
        Assignment::Typed(assignment) => Ok(format!("--set={assignment}")),
        Assignment::String(assignment) => Ok(format!("--set-string={assignment}")),
        Assignment::Text(key, text) => {
            let path = PathBuf::from(format!("set-file-{index}"));
            copy.write(&path, text.as_bytes())?;

            // With these signs, a key could name another file for Helm to read.
            let key = key.replace(['=', ','], "_");
            let written = copy.path(&path).to_string_lossy().into_owned();
            let escaped = written.replace('\\', r"\\").replace(',', r"\,");
            Ok(format!("--set-file={key}={escaped}"))
        }
    }
}

/// Writes a values file into `copy`, and returns the argument that names it there.
fn values_argument(file: &File, stand_in: &str, copy: &Mirror) -> Result<String, Failure> {
    let path = files::path_of(&file.name);
    let text = unknown_values::filled(&file.text, stand_in);
    copy.write(&path, text.as_bytes())?;

    // Helm reads this flag as comma-separated values, so the path is quoted as in CSV.
    let escaped = copy.path(&path).to_string_lossy().replace('"', "\"\"");
    Ok(format!("--values=\"{escaped}\""))
}

//! Runs the programs that build manifests, and traces their output back to its sources.

mod chart_files;
mod helm;
mod kustomize;
mod origin;
mod volatile;

use std::path::PathBuf;

use crate::failure::{Failure, Result};
use crate::files::View;
use crate::finding::{Finding, rule};
use crate::load::Contents;
use crate::project::Build;
use crate::settings::Settings;
use crate::text::{File, Place};

rule!(pub BUILD_FAILED = "build-failed", Error, is_failure: true);

trait Renderer {
    /// The file that a failure is reported at.
    fn home(&self) -> PathBuf;

    fn render(&self, view: &View, settings: &Settings) -> Result<Contents>;
}

/// A build that fails holds no object, and a finding that says why.
pub fn render(build: &Build, view: &View, settings: &Settings) -> Contents {
    let renderer: &dyn Renderer = match build {
        Build::Kustomization(kustomization) => kustomization,
        Build::Chart(chart) => chart,
    };
    renderer.render(view, settings).unwrap_or_else(|Failure { message, help }| {
        let home = renderer.home();
        let file = view.text(&home).unwrap_or_else(|_| File::new(view.name(&home), String::new(), Default::default()));
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let finding = Finding { help, ..Finding::new(BUILD_FAILED, Place::new(&file, 0..0), message) };
        let mut contents = Contents { files: 1, has_gaps: true, findings: vec![finding], ..Contents::default() };
        contents.read_from(&[file]);
        contents
    })
}

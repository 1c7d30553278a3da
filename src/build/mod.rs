//! Runs the programs that build manifests, and traces their output back to its sources.

mod culprit;
pub mod private_files;

use std::path::PathBuf;
use std::sync::Arc;

use crate::cache::{self, Digest, Slot};
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::finding::{Finding, rule};
use crate::load::Contents;
use crate::model::Skipped;
use crate::project::Build;
use crate::settings::Settings;
use crate::text::{File, Place};

rule!(pub BUILD_FAILED = "build-failed", Error, is_failure: true);

rule!(pub BUILD_SKIPPED = "build-skipped", Warning);

pub trait Renderer {
    /// The file that a failure is reported at.
    fn home(&self) -> PathBuf;

    fn render(&self, view: &View, settings: &Settings) -> Result<Contents>;
}

/// For a build that needs the network. `what` says what is left out.
pub fn skip(home: &Arc<File>, what: &str, contents: &mut Contents) {
    let mut finding = Finding::new(
        BUILD_SKIPPED,
        Place::new(home, 0..0),
        format!("{what} needs the network, and was not checked"),
    );
    finding.help("run without --offline, or keep a copy of it in the repository");
    contents.findings.push(finding);
    contents.skipped.push(Skipped {
        file: home.name.clone(),
        reason: format!("{what} needs the network"),
    });
    (contents.has_gaps, contents.files) = (true, contents.files.max(1));
}

/// The cache's place for what a program makes of these inputs. Each program comes with the arguments that ask for its
/// version, and the first that is installed counts.
pub fn cache_slot(
    programs: &[(&str, &[&str])],
    inputs: &Digest,
    view: &View,
    settings: &Settings,
) -> Option<Slot> {
    let fingerprint = || {
        let (name, arguments) = programs
            .iter()
            .find(|(name, _)| which::which(name).is_ok())?;
        cache::fingerprint(name, arguments, settings.timeout)
    };
    let once = || {
        view.once(cache::digest([programs[0].0]), || {
            Ok(fingerprint().unwrap_or_default())
        })
        .ok()
    };
    let program = || {
        once()
            .filter(|known| !known.is_empty())
            .map(|known| known.to_string())
    };
    settings.uses_cache.then(|| Slot::new(program, inputs))?
}

/// A build that fails holds no object, and a finding that says why.
pub fn render(build: &Build, view: &View, settings: &Settings) -> Contents {
    let renderer: &dyn Renderer = match build {
        Build::Kustomization(kustomization) => kustomization,
        Build::Chart(chart) => chart,
    };
    renderer
        .render(view, settings)
        .unwrap_or_else(|Failure { message, help }| {
            let home = renderer.home();
            let file = view
                .text(&home)
                .unwrap_or_else(|_| File::new(view.name(&home), String::new(), Default::default()));
            let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
            let culprit = culprit::find(build, view, &message);
            let mut finding = Finding {
                help,
                ..Finding::new(BUILD_FAILED, Place::new(&file, 0..0), message)
            };
            culprit
                .into_iter()
                .for_each(|place| _ = finding.related(place, "the build stopped in this file"));
            let mut contents = Contents {
                files: 1,
                has_gaps: true,
                findings: vec![finding],
                ..Contents::default()
            };
            contents.read_from(&[file]);
            contents
        })
}

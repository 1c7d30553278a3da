//! The jobs that the commands ask for. Nothing here prints or exits.

mod compare;
mod lint;
mod spec;

pub use compare::compare;
pub use lint::lint;
pub use spec::with_specs;

use crate::failure::{Failure, Result};
use crate::model::Bundle;
use crate::settings::Settings;
use crate::source::{self, Loaded};
use crate::text::{count, list};

/// Reads paths that must hold a manifest: a gate that read nothing must not pass.
pub fn load(paths: &[String], settings: &Settings) -> Result<Loaded> {
    let loaded = source::load(paths, settings)?;
    if loaded.bundle.files > 0 {
        return Ok(loaded);
    }
    let failure = Failure::new(format!("no Kubernetes manifest in {}", list(paths, "or")));
    let skipped = &loaded.bundle.skipped;
    let reasons: Vec<String> = skipped.iter().map(|skip| format!("{} ({})", skip.file, skip.reason)).collect();
    Err(match skipped.len() {
        0 => failure,
        files => failure.help(format!("skipped {}: {}", count(files, "file"), list(&reasons, "and"))),
    })
}

/// The CRDs that `--crds` names.
fn extra_crds(settings: &Settings) -> Result<Bundle> {
    if settings.crds.is_empty() {
        return Ok(Bundle::default());
    }
    let loaded = load(&settings.crds, settings)?;
    // A CRD that went unread would quietly leave its resources unchecked.
    match loaded.findings.iter().find(|finding| finding.rule == "syntax-error") {
        Some(finding) => Err(Failure::new(format!("{}: {}", finding.place, finding.message))),
        None => Ok(loaded.bundle),
    }
}

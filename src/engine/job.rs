//! One bundle to check, and what to hold it against.

use std::slice;

use foldhash::HashSet;

use super::{compare, fix, lint, since};
use crate::failure::{Failure, Result};
use crate::model::{Bundle, Crds};
use crate::outcome::Outcome;
use crate::rules::{self, Inputs};
use crate::settings::Settings;
use crate::source::{self, Loaded};
use crate::spec;
use crate::text::{count, list};

#[derive(Clone, Default)]
pub struct Job {
    /// The pair's name in the config file.
    pub name: Option<String>,
    pub ours: Vec<String>,
    pub upstream: Option<String>,
    pub base: Option<String>,
    pub specs: Vec<String>,
    /// Only the specs are wanted.
    pub skips_rules: bool,
    /// A commit of our own to find regressions against.
    pub since: Option<String>,
    /// The files to report on. The rest of the bundle is their context.
    pub focus: Option<HashSet<String>>,
    /// The user did not name `ours`, so it is no fault if it holds nothing.
    pub may_be_empty: bool,
    pub settings: Settings,
}

/// Everything that a job reads.
pub struct Sides {
    pub ours: Loaded,
    pub upstream: Option<Loaded>,
    pub base: Option<Loaded>,
    pub crds: Bundle,
}

impl Job {
    /// The bundles are never freed: the program ends soon after, and that would only cost time.
    pub fn read(&self) -> Result<&'static Sides> {
        let settings = &self.settings;
        let other = |path: &Option<String>| path.as_ref().map(|path| load(slice::from_ref(path), settings)).transpose();
        let ours = || {
            if self.may_be_empty {
                source::load_present(&self.ours, settings)
            } else {
                source::load(&self.ours, settings)
            }
        };
        let (ours, (upstream, base)) =
            rayon::join(ours, || rayon::join(|| other(&self.upstream), || other(&self.base)));
        let mut sides = Sides { upstream: upstream?, ours: ours?, base: base?, crds: extra_crds(settings)? };
        sides.ours.adopt_custom_resources(&sides.crds);
        if !self.may_be_empty {
            require_manifests(&sides.ours, &self.ours)?;
        }
        Ok(Box::leak(Box::new(sides)))
    }

    pub fn check(&self, sides: &Sides) -> Result<Outcome> {
        let crds = Crds::new(&[&sides.ours.bundle, &sides.crds]);
        let inputs = Inputs::new(&sides.ours.bundle, &crds, &self.settings);
        let lint = || if self.skips_rules { lint::reading(&sides.ours) } else { lint::check(&sides.ours, &inputs) };
        let (mut outcome, compared) = rayon::join(lint, || compare::check(sides, &inputs));
        if self.upstream.is_some() {
            rules::drop_creation_findings(&mut outcome.findings, &compared.drift);
        }
        outcome.extend(compared);
        // `fix` restores our own earlier text, never upstream's.
        outcome.findings.iter_mut().filter(|finding| finding.is_regression()).for_each(|finding| finding.remedy = None);
        for path in &self.specs {
            outcome.extend(spec::check(&source::read_file(path, &self.settings)?, &inputs)?);
        }
        let earlier = since::load(self, &mut outcome)?;
        if let Some(files) = &self.focus {
            since::focus(files, earlier.as_ref(), sides, &self.settings, &mut outcome);
        }
        if let Some(earlier) = &earlier {
            since::add_regressions(earlier, &inputs, &mut outcome);
        }
        fix::mark_fixable(self, &sides.ours.bundle, &mut outcome.findings);
        Ok(outcome)
    }
}

/// Reads paths that must hold a manifest.
pub fn load(paths: &[String], settings: &Settings) -> Result<Loaded> {
    let loaded = source::load(paths, settings)?;
    require_manifests(&loaded, paths).map(|()| loaded)
}

/// A gate that read nothing must not pass.
fn require_manifests(loaded: &Loaded, paths: &[String]) -> Result<()> {
    if loaded.bundle.files > 0 {
        return Ok(());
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
    let loaded = load(&settings.crds, &Settings { skips_builds: false, ..settings.clone() })?;
    // A CRD that went unread would quietly leave its resources unchecked.
    match loaded.findings.iter().find(|finding| finding.rule == crate::load::SYNTAX_ERROR) {
        Some(finding) => Err(Failure::new(format!("{}: {}", finding.place, finding.message))),
        None => Ok(loaded.bundle),
    }
}

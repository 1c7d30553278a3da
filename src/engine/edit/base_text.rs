//! Makes the text in which one release of upstream is kept as a base, and checks that the text reads back as the same
//! objects. The next sync finds upstream's changes by comparing the new release with that base.

use super::sources;
use crate::base::{self, KeptBase};
use crate::diff;
use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::engine::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::model::Crds;
use crate::read::{Loaded, Manifests};
use crate::settings::{Mapping, Settings};
use crate::template::Vars;
use crate::text::File;

/// One release of upstream, as it was read.
#[derive(Clone, Copy)]
pub struct UpstreamRelease<'a> {
    /// The path that it was read from.
    pub root: &'a str,
    pub objects: &'a Loaded,
}

/// The text for the kept base at `path`. `old` is the base that it replaces, and the salt for hashing secret values is
/// taken from `old`. `revision` has the edits of the sync, after which ours may have upstream's layout.
pub fn text_of(
    workspace: &Workspace,
    job: &Job,
    release: UpstreamRelease<'_>,
    path: &str,
    old: Option<&KeptBase>,
    revision: &Revision,
) -> Result<String> {
    let settings = Settings {
        mapping: Mapping::default(),
        ..job.ours.settings.clone()
    };

    let sources = sources::tree_to_keep(job, release.root, revision);
    let text = if settings.vars.is_empty() {
        base::text_of(&release.objects.bundle, release.root, &sources, old)
    } else {
        // A variable's value may be secret, and may change while upstream does not.
        let unfilled = read_without_vars(workspace, job, release, &settings)?;
        base::text_of(&unfilled.bundle, release.root, &sources, old)
    };

    let kept = KeptBase::parse(File::new(path, text.clone(), Default::default()))?;
    require_same_objects(&kept, release, &settings)?;
    Ok(text)
}

fn read_without_vars(
    workspace: &Workspace,
    job: &Job,
    release: UpstreamRelease<'_>,
    settings: &Settings,
) -> Result<Loaded> {
    let settings = Settings {
        vars: Vars::default(),
        ..settings.clone()
    };
    let mut unfilled =
        Manifests::new(&job.ours.view, vec![release.root.to_owned()], settings).load()?;

    unfilled.list_unread();
    unfilled.adopt_custom_resources(&[&release.objects.bundle, &workspace.definitions.named]);
    Ok(unfilled)
}

fn require_same_objects(
    kept: &KeptBase,
    release: UpstreamRelease<'_>,
    settings: &Settings,
) -> Result<()> {
    let original = &release.objects.bundle;
    let read_back = kept.load([original; 2], settings)?.bundle;

    let crds = Crds::default();
    let context = diff::Context::new(&read_back, original, &crds, settings);
    let drift = diff::compare(&read_back, original, &context).drift();

    match drift.first() {
        None => Ok(()),
        Some(lost) => {
            let failure = Failure::new(format!(
                "cannot keep {} of {} as a base",
                lost.object, release.root
            ));
            Err(failure
                .help("keep a copy of this release, and name it as the pair's base in kcheck.toml"))
        }
    }
}

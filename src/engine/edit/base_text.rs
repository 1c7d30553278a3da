//! The text in which one release of upstream is kept as a pair's base.

use crate::base::{self, KeptBase};
use crate::diff;
use crate::engine::plan::Job;
use crate::engine::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::model::Crds;
use crate::read::{Loaded, Manifests};
use crate::settings::{Mapping, Settings};
use crate::text::File;

/// The text for one side, once it is known to read back as that side.
pub fn text_of(
    workspace: &Workspace,
    job: &Job,
    (root, side): (&String, &Loaded),
    path: &str,
    old: Option<&KeptBase>,
) -> Result<String> {
    let settings = Settings {
        mapping: Mapping::default(),
        ..job.ours.settings.clone()
    };
    let text = if settings.vars.is_empty() {
        base::text_of(&side.bundle, root, old)
    } else {
        // A variable's value may be secret, and may change while upstream does not.
        let unfilled = Settings {
            vars: Default::default(),
            ..settings.clone()
        };
        let mut unfilled = Manifests::new(&job.ours.view, vec![root.clone()], unfilled).load()?;
        unfilled.list_unread();
        unfilled.adopt_custom_resources(&[&side.bundle, &workspace.definitions.named]);
        base::text_of(&unfilled.bundle, root, old)
    };
    let kept = KeptBase::parse(File::new(path, text.clone(), Default::default()))?;
    let (kept, crds) = (
        kept.load([&side.bundle; 2], &settings)?.bundle,
        Crds::default(),
    );
    let context = diff::Context::new(&kept, &side.bundle, &crds, &settings);
    match diff::compare(&kept, &side.bundle, &context).drift().first() {
        None => Ok(text),
        Some(lost) => Err(
            Failure::new(format!("cannot keep {} of {root} as a base", lost.object))
                .help("keep a copy of this release, and name it as the pair's base in kcheck.toml"),
        ),
    }
}

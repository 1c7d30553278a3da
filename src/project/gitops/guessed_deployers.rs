//! A chart that nothing deploys may make deployers from values that it leaves to its user, such as the name of an
//! environment. Whoever installs it gives those, so what fails for lack of them is no fault.

use foldhash::HashSet;

use crate::files::View;
use crate::helm;
use crate::model::Object;
use crate::project::source::{Build, Source};
use crate::settings::Settings;

/// The deployers that are made from such a value, by the names of their templates.
#[derive(Default)]
pub struct GuessedDeployers(HashSet<String>);

impl GuessedDeployers {
    /// Adds those of a source that is applied by hand.
    pub fn add(&mut self, start: &Source, view: &View, settings: &Settings) {
        if let Source::Build(Build::Chart(release)) = start
            && release.values.is_empty()
        {
            self.0
                .extend(helm::templates_lacking_values(release, view, settings));
        }
    }

    /// Whether a deployer that is applied by hand is one of them.
    pub fn contains(&self, deployer: &Object) -> bool {
        self.0.contains(&deployer.document.provenance.file().name)
    }
}

/// Keeps the sources that such a deployer names from failing. What is not rendered is still listed as such.
pub fn excuse_failures(sources: &mut Vec<Source>) {
    sources.retain(|source| !matches!(source, Source::Refused(_)));

    for source in sources {
        if let Source::Build(Build::Chart(release)) = source {
            release.has_unseen_values = true;
        }
    }
}

//! Renders each remote chart of a build by itself, as a release.
//!
//! kustomize's output does not say which chart made an object, or which value made a field. A release does, so its objects
//! are what the output is traced to. Its findings about the user's values are those of the build too.

use std::sync::Arc;

use super::charts::ChartEntry;
use crate::files::View;
use crate::finding::Finding;
use crate::helm::{self, UNREAD_VALUE, VALUES_SCHEMA};
use crate::model::Object;
use crate::settings::Settings;
use crate::text::{File, Place};

/// What Helm alone makes of one chart.
#[derive(Default)]
pub struct ChartRelease {
    pub objects: Vec<Object>,
    /// The keys that the chart does not read, and the breaches of its schema.
    pub findings: Vec<Finding>,
    /// The values files that have a comment for kcheck.
    pub values_files: Vec<Arc<File>>,
    /// The place to blame, if Helm failed.
    pub failed_at: Option<Place>,
}

impl ChartRelease {
    /// `all` are the charts of the same build.
    pub fn render(
        entry: &ChartEntry,
        all: &[ChartEntry],
        view: &View,
        settings: &Settings,
    ) -> Self {
        let mut release = entry.release();
        release.shared_values = values_shared_with_others(entry, all, view);

        // kustomize renders a chart once, and knows nothing of `--values`.
        let mut settings = settings.clone();
        settings.values.clear();
        if let Some(newest) = settings.versions.last() {
            settings.versions = newest.into();
        }

        let contents = helm::render(&release, view, &settings);
        let mut rendered = Self {
            values_files: contents.commented.into_iter().collect(),
            ..Self::default()
        };
        for forms in contents.families {
            rendered.objects.extend(forms.into_iter().next());
        }

        // kustomize itself reports any other fault, if its own run of Helm has it too.
        for finding in contents.findings {
            if finding.rule == UNREAD_VALUE || finding.rule == VALUES_SCHEMA {
                rendered.findings.push(finding);
            } else if finding.rule.is_failure {
                rendered.failed_at = Some(finding.place);
            }
        }
        rendered
    }

    pub fn breaks_schema(&self) -> bool {
        self.findings.iter().any(|it| it.rule == VALUES_SCHEMA)
    }

    /// Whether Helm is known to print the same each time.
    pub fn is_steady(&self) -> bool {
        !self.objects.is_empty() && !self.objects.iter().any(|it| it.document.has_holes)
    }
}

/// The start of each values file that a chart of another name gets too. Neither chart need read all of such a file.
fn values_shared_with_others(
    entry: &ChartEntry,
    all: &[ChartEntry],
    view: &View,
) -> Vec<(String, usize)> {
    let mut shared = Vec::new();

    for location in entry.values_files() {
        let path = entry.folder.join(location);
        let real = view.real(&path);

        for other in all {
            let mut files = other.values_files();
            if other.fields().name != entry.fields().name
                && files.any(|it| view.real(&other.folder.join(it)) == real)
            {
                shared.push((view.name(&path), 0));
            }
        }
    }
    shared
}

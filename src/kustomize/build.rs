//! Turns a kustomization into objects, each of which knows the files that it was built from.
//!
//! kustomize's output is parsed like any other YAML, and then checked for patches and images that did nothing. If
//! kustomize read private files (ones that are kept out of git), it is run a second time with made-up values
//! (stand-ins) in those files. The fields that differ between the two outputs are marked as private, so that no report
//! shows them.

use std::path::Path;
use std::sync::Arc;

use super::kustomization::{Kustomization, Role};
use super::origins::Origins;
use super::sources::Sources;
use super::stored::RemoteParts;
use super::supplies::Supplies;
use super::{culprit, ineffective_edits, private_files, run};
use crate::build::{BuildError, Subject};
use crate::failure::Failure;
use crate::files::View;
use crate::load::{self, Contents, StandIns, documents};
use crate::model::{Object, Obstacle, Provenance, Renderable, Unrendered};
use crate::settings::Settings;
use crate::text::{File, Place};
use crate::{paths, redact};

/// The objects of a kustomization. If the build fails, the result has no objects, and a finding that says why.
pub fn render(kustomization: &Kustomization, view: &View, settings: &Settings) -> Contents {
    for path in kustomization.paths() {
        view.note_input(path);
    }

    let mut parts = RemoteParts::find(kustomization, view, settings);
    let failed = |error: BuildError, fallback: Option<Place>| {
        let find_culprit = |message: &str| culprit::find(kustomization, view, message).or(fallback);
        subject(kustomization, view).failed(error, find_culprit)
    };

    if let Some(refusal) = parts.refusal.take() {
        return failed(refusal.into(), None);
    }
    if let Some(contents) = skipped(kustomization, &parts, view, settings) {
        return contents;
    }

    let supplies = match Supplies::prepare(parts, view, settings) {
        Ok(supplies) => supplies,
        Err(failure) => return failed(failure.into(), None),
    };

    let mut contents = match try_render(kustomization, &supplies, view, settings) {
        Ok(contents) => contents,
        Err(error) => {
            let mut releases = supplies.releases.iter();
            failed(error, releases.find_map(|it| it.failed_at.clone()))
        }
    };

    for release in supplies.releases {
        contents.note_comments(release.values_files.iter());
        contents.findings.extend(release.findings);
    }
    contents
}

pub(super) fn subject(kustomization: &Kustomization, view: &View) -> Subject {
    let folder = paths::display_name(&kustomization.folder);
    Subject {
        what: Renderable::Build,
        name: format!("kustomization {folder}"),
        root_file: Subject::file_at(kustomization.root_file(), view),
        namespace: None,
    }
}

fn try_render(
    kustomization: &Kustomization,
    supplies: &Supplies,
    view: &View,
    settings: &Settings,
) -> Result<Contents, BuildError> {
    let root_file = view.text(kustomization.root_file())?;

    let mut stand_ins = StandIns::default();
    let build = Build {
        kustomization,
        supplies,
        view,
        settings,
        stand_in_files: private_files::stand_in_files(kustomization, view, &mut stand_ins),
    };

    let output = build.output(view)?;
    let origins = Arc::new(Origins {
        build_name: view.name(&kustomization.folder),
        root_file,
        sources: build.sources(),
    });
    let mut contents = build.parse(&output, &origins)?;
    record_sources(&origins.sources, &mut contents);

    // An empty file is a placeholder for objects that a tool will write. The patches may be meant for those objects, so
    // they are not judged.
    if contents.unreadable.is_empty() {
        let objects = contents.families.iter().flatten();
        let built: Vec<&Object> = objects.chain(&contents.configurations).collect();
        let findings = ineffective_edits::find(kustomization, &origins.sources, &built);
        contents.findings.extend(findings);
    }

    if !build.stand_in_files.is_empty() {
        let second = build.with_stand_ins(&origins).unwrap_or_default();
        load::private::mark(&mut contents.families, &second.families, &stand_ins);
    }
    Ok(contents)
}

/// The contents of a build that is not run, because a chart is not at hand or `--offline` forbids a download. `None` for
/// any other build.
fn skipped(
    kustomization: &Kustomization,
    parts: &RemoteParts,
    view: &View,
    settings: &Settings,
) -> Option<Contents> {
    let mut contents = Contents::default();

    if !parts.missing_charts.is_empty() {
        let subject = subject(kustomization, view);
        let reasons: Vec<&str> = parts.missing_charts.iter().map(|it| &*it.reason).collect();
        subject.record_unrendered(
            Obstacle::RemoteChart,
            &reasons.join(", and "),
            &mut contents,
        );

        // A chart that a base names is listed at that base too, where the user would look for it.
        for chart in &parts.missing_charts {
            if let Some(file) = chart
                .file
                .clone()
                .filter(|it| *it != subject.root_file.name)
            {
                contents.unrendered.push(Unrendered {
                    what: Renderable::Release,
                    name: format!("chart {}", chart.name),
                    file,
                    namespace: subject.namespace.clone(),
                    obstacle: Obstacle::RemoteChart,
                    reason: chart.reason.clone(),
                });
            }
        }
        return Some(contents);
    }

    if !settings.offline {
        return None;
    }

    let address = redact::without_credentials(parts.first_download()?);
    let subject = subject(kustomization, view);
    subject.skip(
        address,
        &subject.root_file,
        Obstacle::RemoteSource,
        &mut contents,
    );
    Some(contents)
}

/// Notes which files the objects were read from. An empty file counts as unreadable.
fn record_sources(sources: &Sources, contents: &mut Contents) {
    let files: Vec<Arc<File>> = sources.texts().cloned().collect();
    contents.read_from(&files);

    for file in &files {
        if file.text.trim().is_empty() {
            contents.unreadable.push(file.name.clone());
        }
    }
}

/// What the first and the second run of a build share.
struct Build<'a> {
    kustomization: &'a Kustomization,
    supplies: &'a Supplies,
    view: &'a View,
    settings: &'a Settings,
    /// For each private file, a file of the same name with stand-ins for its values.
    stand_in_files: Vec<Arc<File>>,
}

impl Build<'_> {
    /// What kustomize prints for the files as `view` has them.
    fn output(&self, view: &View) -> Result<Arc<String>, BuildError> {
        let read = |path: &Path| self.read(path);
        run::output(
            self.kustomization,
            self.supplies,
            view,
            self.settings,
            &read,
        )
    }

    /// The real text of one of the build's files, marked as private if it is.
    fn read(&self, path: &Path) -> Option<Arc<File>> {
        let file = self.view.text(path).ok()?;

        let mut stand_ins = self.stand_in_files.iter();
        if stand_ins.any(|stand_in| stand_in.name == paths::display_name(path)) {
            return Some(redact::as_private(&file));
        }
        Some(file)
    }

    /// The files and the remote parts that the output can be traced to.
    fn sources(&self) -> Sources {
        let mut sources = Sources::new(self.supplies.sources(), self.has_unseen_local_sources());

        for (path, role) in &self.kustomization.files {
            let extension = path.extension().and_then(|it| it.to_str());

            if *role != Role::Other {
                if let Some(file) = self.read(path) {
                    sources.add(file, *role);
                }
            } else if matches!(extension, Some("yaml" | "yml" | "json")) {
                sources.data_files.extend(self.read(path));
            }
        }
        sources
    }

    /// Whether a local chart or a plugin may make objects.
    fn has_unseen_local_sources(&self) -> bool {
        let kustomization = self.kustomization;
        let charts = self.supplies.parts.charts.iter();
        let stored_count = charts.filter(|chart| chart.is_named_by_user).count();

        kustomization.charts.len() > stored_count || kustomization.has_hidden_inputs
    }

    fn parse(&self, output: &Arc<String>, origins: &Arc<Origins>) -> Result<Contents, BuildError> {
        let provenance = Provenance::Built(origins.clone());
        let chunks = documents::chunks(output, &provenance);
        let contents = documents::from_chunks(&origins.root_file, &chunks, self.settings);
        Ok(contents.map_err(Failure::from)?)
    }

    /// Builds again, with the stand-ins in place of the private files.
    fn with_stand_ins(&self, origins: &Arc<Origins>) -> Result<Contents, BuildError> {
        let view = self.view.with_edits(self.stand_in_files.iter().cloned());
        let output = self.output(&view)?;
        self.parse(&output, origins)
    }
}

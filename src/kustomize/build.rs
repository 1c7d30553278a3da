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
use super::{culprit, ineffective_edits, private_files, run};
use crate::build::{BuildError, Subject};
use crate::failure::Failure;
use crate::files::View;
use crate::load::{self, Contents, StandIns, documents};
use crate::model::{Object, Obstacle, Provenance, Renderable};
use crate::settings::Settings;
use crate::text::File;
use crate::{paths, redact};

/// The objects of a kustomization. If the build fails, the result has no objects, and a finding that says why.
pub fn render(kustomization: &Kustomization, view: &View, settings: &Settings) -> Contents {
    match try_render(kustomization, view, settings) {
        Ok(contents) => contents,
        Err(error) => {
            let find_culprit = |message: &str| culprit::find(kustomization, view, message);
            subject(kustomization, view).failed(error, find_culprit)
        }
    }
}

fn subject(kustomization: &Kustomization, view: &View) -> Subject {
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
    view: &View,
    settings: &Settings,
) -> Result<Contents, BuildError> {
    for path in kustomization.paths() {
        view.note_input(path);
    }

    let root_file = view.text(kustomization.root_file())?;
    if settings.offline
        && let Some(remote) = kustomization.remotes.first()
    {
        return Ok(skipped(&subject(kustomization, view), remote));
    }

    let mut stand_ins = StandIns::default();
    let build = Build {
        kustomization,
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

/// The contents of a build that is not run under `--offline`, because it needs this address.
fn skipped(subject: &Subject, remote: &str) -> Contents {
    let remote = redact::without_credentials(remote);

    let mut contents = Contents::default();
    subject.skip(
        remote,
        &subject.root_file,
        Obstacle::RemoteSource,
        &mut contents,
    );
    contents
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
    view: &'a View,
    settings: &'a Settings,
    /// For each private file, a file of the same name with stand-ins for its values.
    stand_in_files: Vec<Arc<File>>,
}

impl Build<'_> {
    /// What kustomize prints for the files as `view` has them.
    fn output(&self, view: &View) -> Result<Arc<String>, BuildError> {
        let read = |path: &Path| self.read(path);
        run::output(self.kustomization, view, self.settings, &read)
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

    /// The files that the output can be traced to. A remote resource is no file, so its objects point at the
    /// kustomization.
    fn sources(&self) -> Sources {
        let mut sources = Sources::default();

        for (path, role) in &self.kustomization.files {
            if *role != Role::Other
                && let Some(file) = self.read(path)
            {
                sources.add(file, *role);
            }
        }
        sources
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

//! A kustomization's objects, each traced to the files that it was built from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::trace::Origins;
use super::{culprit, ineffective_edits, private_files, run};
use crate::failure::Result;
use crate::files::View;
use crate::kustomize::{Kustomization, Role};
use crate::load::{self, Contents, StandIns, documents};
use crate::model::{Object, Provenance};
use crate::settings::Settings;
use crate::text::File;
use crate::{paths, redact};

/// The objects of a kustomization. A build that fails holds no object, and a finding that says why.
pub fn render(kustomization: &Kustomization, view: &View, settings: &Settings) -> Contents {
    match kustomization.contents(view, settings) {
        Ok(contents) => contents,
        Err(failure) => {
            let find_culprit = |message: &str| culprit::find(kustomization, view, message);
            crate::build::failed(failure, &kustomization.home(), view, find_culprit)
        }
    }
}

impl Kustomization {
    fn home(&self) -> PathBuf {
        self.files[0].0.clone()
    }

    fn contents(&self, view: &View, settings: &Settings) -> Result<Contents> {
        self.files
            .iter()
            .for_each(|(path, _)| view.note_input(path));
        let home = view.text(&self.home())?;
        if let Some(remote) = self.remotes.first().filter(|_| settings.offline) {
            let mut contents = Contents::default();
            crate::build::skip(
                &home,
                &format!("the build, for {},", redact::without_credentials(remote)),
                &mut contents,
            );
            return Ok(contents);
        }
        let mut stand_ins = StandIns::default();
        let twin_files = private_files::of_kustomization(self, view, &mut stand_ins);
        let read = |path: &Path| {
            let file = view.text(path).ok()?;
            let is_private = twin_files
                .iter()
                .any(|twin| twin.name == paths::display_name(path));
            Some(if is_private {
                redact::as_private(&file)
            } else {
                file
            })
        };
        let text = run::output(self, view, settings, &read)?;

        // A remote resource is no file, and its objects point at the kustomization.
        let sources = self.files.iter().filter(|(_, role)| *role != Role::Other);
        let sources: Vec<(Arc<File>, Role)> = sources
            .filter_map(|(path, role)| Some((read(path)?, *role)))
            .collect();
        let files: Vec<Arc<File>> = sources.iter().map(|(file, _)| Arc::clone(file)).collect();
        let origins = Arc::new(Origins::new(
            view.name(&self.folder),
            Arc::clone(&home),
            sources,
        ));
        let provenance = Provenance::Built(origins.clone());
        let mut contents =
            documents::from_chunks(&home, &documents::chunks(&text, &provenance), settings)?;
        contents.read_from(&files);
        let empty = files.iter().filter(|file| file.text.trim().is_empty());
        contents
            .unreadable
            .extend(empty.map(|file| file.name.clone()));
        // An empty file is a placeholder for what a tool will write, which the edits may be meant for.
        if contents.unreadable.is_empty() {
            let built: Vec<&Object> = contents
                .families
                .iter()
                .flatten()
                .chain(&contents.configurations)
                .collect();
            let dead = ineffective_edits::find(self, &origins, &built);
            contents.findings.extend(dead);
        }

        if !twin_files.is_empty() {
            let twin_text = run::output(
                self,
                &view.with_edits(twin_files.iter().cloned()),
                settings,
                &read,
            );
            let twins = twin_text.and_then(|text| {
                documents::from_chunks(&home, &documents::chunks(&text, &provenance), settings)
            });
            load::private::mark(
                &mut contents.families,
                &twins.unwrap_or_default().families,
                &stand_ins,
            );
        }
        Ok(contents)
    }
}

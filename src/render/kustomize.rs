//! Builds a kustomization with the real program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Renderer;
use super::origin::Origins;
use crate::failure::{Failure, Result};
use crate::files::{Mirror, View};
use crate::load::{Contents, documents};
use crate::model::Provenance;
use crate::program::{self, Fault};
use crate::project::{Kustomization, Role};
use crate::settings::Settings;
use crate::text::File;
use crate::{paths, redact};

impl Renderer for Kustomization {
    fn home(&self) -> PathBuf {
        self.files[0].0.clone()
    }

    fn render(&self, view: &View, settings: &Settings) -> Result<Contents> {
        self.files.iter().for_each(|(path, _)| view.note_input(path));
        let mirror = mirror(self, view)?;
        let target = mirror.as_ref().map_or_else(|| paths::as_argument(&self.folder), |it| it.path(&self.folder));
        let texts = |is_wanted: fn(Role) -> bool| -> Vec<(Arc<File>, Role)> {
            let wanted = self.files.iter().filter(|(_, role)| is_wanted(*role));
            wanted.filter_map(|(path, role)| Some((view.text(path).ok()?, *role))).collect()
        };
        let output = build(&target, settings).map_err(|fault| {
            let read: Vec<Arc<File>> = texts(|_| true).into_iter().map(|(file, _)| file).collect();
            let fault =
                fault.reworded(|message| redact::program_message(&Mirror::tidy(mirror.as_ref(), message), &read));
            advise(fault.explain("kustomize", &format!("build {}", paths::display_name(&self.folder))))
        })?;

        // A remote resource is no file, and its objects point at the kustomization.
        let sources = texts(|role| role != Role::Other);
        let files: Vec<Arc<File>> = sources.iter().map(|(file, _)| Arc::clone(file)).collect();
        let home = files.first().cloned().map_or_else(|| view.text(&self.home()), Ok)?;
        let provenance = Provenance::Built(Arc::new(Origins::new(view.name(&self.folder), Arc::clone(&home), sources)));
        let text = Arc::new(String::from_utf8_lossy(&output).into_owned());
        let mut contents = documents::from_chunks(&home, &documents::chunks(&text, &provenance), settings)?;
        contents.read_from(&files);
        contents
            .unreadable
            .extend(files.iter().filter(|file| file.text.trim().is_empty()).map(|file| file.name.clone()));
        Ok(contents)
    }
}

/// A copy of all that the build reads, unless the work tree will do.
fn mirror(kustomization: &Kustomization, view: &View) -> Result<Option<Mirror>> {
    if view.is_as_on_disk() {
        return Ok(None);
    }
    let in_trees = kustomization.trees.iter().map(|tree| view.all_below(tree)).collect::<Result<Vec<_>>>()?;
    let files = kustomization.files.iter().map(|(path, _)| path).chain(in_trees.iter().flatten());
    view.mirror(&files.chain(&kustomization.bases).map(PathBuf::as_path).collect::<Vec<_>>()).map(Some)
}

fn build(folder: &Path, settings: &Settings) -> std::result::Result<Vec<u8>, Fault> {
    let run = |program, verb| {
        let mut command = program::outside_repository(program);
        program::run(command.arg(verb).args(&settings.kustomize_args).arg(folder), &[], settings.timeout)
    };
    match run("kustomize", "build") {
        Err(Fault::NotInstalled) => run("kubectl", "kustomize"),
        other => other,
    }
}

fn advise(failure: Failure) -> Failure {
    match failure.help {
        None if failure.message.contains("--enable-") => {
            failure.help("if you trust it, pass that flag with --kustomize-arg")
        }
        None if failure.message.contains("is not in or below") => {
            failure.help("if that is intended, pass --kustomize-arg=--load-restrictor=LoadRestrictionsNone")
        }
        None => failure.help("mend the kustomization, or leave it out with exclude in kcheck.toml"),
        Some(_) => failure,
    }
}

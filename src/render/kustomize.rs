//! Builds a kustomization with the real program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::origin::Origins;
use super::{Renderer, dead_edits};
use crate::failure::{Failure, Result};
use crate::files::{Mirror, View};
use crate::load::{Contents, documents};
use crate::model::{Object, Provenance};
use crate::program::{self, Fault};
use crate::project::{Kustomization, Role};
use crate::settings::Settings;
use crate::text::File;
use crate::text::atomic::repository_of;
use crate::{paths, redact};

impl Renderer for Kustomization {
    fn home(&self) -> PathBuf {
        self.files[0].0.clone()
    }

    fn render(&self, view: &View, settings: &Settings) -> Result<Contents> {
        self.files.iter().for_each(|(path, _)| view.note_input(path));
        let home = view.text(&self.home())?;
        if let Some(remote) = self.remotes.first().filter(|_| settings.offline) {
            let mut contents = Contents::default();
            super::skip(&home, &format!("the build, for {},", redact::without_credentials(remote)), &mut contents);
            return Ok(contents);
        }
        let texts = |is_wanted: fn(Role) -> bool| -> Vec<(Arc<File>, Role)> {
            let wanted = self.files.iter().filter(|(_, role)| is_wanted(*role));
            wanted.filter_map(|(path, role)| Some((view.text(path).ok()?, *role))).collect()
        };
        let as_built = view.with_edits(self.rewritten.clone());
        let (inputs, arguments) = (inputs(self, &as_built)?, arguments(self, settings));
        view.prepare(inputs.iter().map(PathBuf::as_path));
        let contents = inputs.iter().flat_map(|path| {
            [paths::with_slashes(&as_built.real(path)).into_bytes(), as_built.bytes(path).unwrap_or_default()]
        });
        let named = arguments.iter().cloned().chain([paths::display_name(&self.folder)]).map(String::into_bytes);
        let text = view.once(super::digest(named.chain(contents)), || {
            let mirror = (!as_built.is_as_on_disk())
                .then(|| as_built.mirror(&inputs.iter().map(PathBuf::as_path).collect::<Vec<_>>()))
                .transpose()?;
            let target = mirror.as_ref().map_or_else(|| paths::as_argument(&self.folder), |it| it.path(&self.folder));
            let output = build(&target, &arguments, settings).map_err(|fault| {
                let read: Vec<Arc<File>> = texts(|_| true).into_iter().map(|(file, _)| file).collect();
                let fault =
                    fault.reworded(|message| redact::program_message(&Mirror::tidy(mirror.as_ref(), message), &read));
                advise(self, fault.explain("kustomize", &format!("build {}", paths::display_name(&self.folder))))
            })?;
            Ok(String::from_utf8_lossy(&output).into_owned())
        })?;

        // A remote resource is no file, and its objects point at the kustomization.
        let sources = texts(|role| role != Role::Other);
        let files: Vec<Arc<File>> = sources.iter().map(|(file, _)| Arc::clone(file)).collect();
        let origins = Arc::new(Origins::new(view.name(&self.folder), Arc::clone(&home), sources));
        let provenance = Provenance::Built(origins.clone());
        let mut contents = documents::from_chunks(&home, &documents::chunks(&text, &provenance), settings)?;
        contents.read_from(&files);
        let empty = files.iter().filter(|file| file.text.trim().is_empty());
        contents.unreadable.extend(empty.map(|file| file.name.clone()));
        // An empty file is a placeholder for what a tool will write, which the edits may be meant for.
        if contents.unreadable.is_empty() {
            let built: Vec<&Object> = contents.families.iter().flatten().chain(&contents.configurations).collect();
            let dead = dead_edits::find(self, &origins, &built);
            contents.findings.extend(dead);
        }
        Ok(contents)
    }
}

/// The files that the build reads, and the folders that it needs.
fn inputs(kustomization: &Kustomization, view: &View) -> Result<Vec<PathBuf>> {
    let in_trees = kustomization.trees.iter().map(|tree| view.all_below(tree)).collect::<Result<Vec<_>>>()?;
    let files = kustomization.files.iter().map(|(path, _)| path).chain(in_trees.iter().flatten());
    Ok(files.chain(&kustomization.bases).cloned().collect())
}

/// A build that kcheck found by itself gets the flags that it plainly needs, where they reach nothing outside the tree.
fn arguments(kustomization: &Kustomization, settings: &Settings) -> Vec<String> {
    let mut arguments = settings.kustomize_args.clone();
    let is_given = |flag: &str| settings.kustomize_args.iter().any(|own| own.starts_with(flag));
    let here = paths::absolute(&kustomization.folder);
    let top = repository_of(&here).map_or_else(|| paths::absolute("."), Path::to_owned);
    let is_inside = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| paths::absolute(path)).starts_with(&top);
    if settings.is_found && kustomization.remotes.is_empty() {
        let mut paths = kustomization.files.iter().map(|(path, _)| path).chain(&kustomization.trees);
        let is_contained = !is_given("--load") && paths.all(is_inside);
        arguments.extend(is_contained.then(|| "--load-restrictor=LoadRestrictionsNone".to_owned()));
        arguments.extend((kustomization.has_charts && !is_given("--enable-helm")).then(|| "--enable-helm".to_owned()));
    }
    arguments
}

fn build(folder: &Path, arguments: &[String], settings: &Settings) -> std::result::Result<Vec<u8>, Fault> {
    let run = |program, verb| {
        let mut command = program::outside_repository(program);
        program::run(command.arg(verb).args(arguments).arg(folder), &[], settings.timeout)
    };
    match run("kustomize", "build") {
        Err(Fault::NotInstalled) => run("kubectl", "kustomize"),
        other => other,
    }
}

fn advise(kustomization: &Kustomization, failure: Failure) -> Failure {
    match failure.help {
        None if failure.message.contains("--enable-") => {
            failure.help("if you trust it, pass that flag with --kustomize-arg")
        }
        None if failure.message.contains("is not in or below") => {
            failure.help("if that is intended, pass --kustomize-arg=--load-restrictor=LoadRestrictionsNone")
        }
        None if !kustomization.remotes.is_empty() => {
            failure.help("if the network is at fault, --offline skips the builds that need it")
        }
        None => failure.help("mend the kustomization, or leave it out with exclude in kcheck.toml"),
        Some(_) => failure,
    }
}

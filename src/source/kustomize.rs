//! Builds a kustomization with the real program.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::contents::Contents;
use super::kustomization::Graph;
use super::origin::{Origins, Role};
use super::program::{self, Fault};
use super::site::{self, Site};
use super::{documents, read};
use crate::failure::Result;
use crate::model::Provenance;
use crate::settings::Settings;
use crate::text::File;

pub fn build(folder: &Path, site: &Site, settings: &Settings) -> Result<Contents> {
    let name = site.name(folder);
    let run = |program, verb| {
        let mut command = Command::new(program);
        program::run(
            command.arg(verb).args(&settings.kustomize_args).arg(site::as_argument(folder)),
            &[],
            settings.timeout,
        )
    };
    let output = match run("kustomize", "build") {
        Err(Fault::NotInstalled) => run("kubectl", "kustomize"),
        other => other,
    };
    let output = output.map_err(|fault| {
        let failure = fault.explain("kustomize", &format!("build {name}"));
        match failure.help {
            None if failure.message.contains("--enable-") => {
                failure.help("if you trust it, pass that flag with --kustomize-arg")
            }
            None => failure.help("mend the kustomization, or leave it out with exclude in kcheck.toml"),
            Some(_) => failure,
        }
    })?;

    let files = Graph::of(folder).files.into_iter().filter(|(_, role)| *role != Role::Other);
    // A remote resource is no file, and its objects point at the kustomization.
    let sources: Vec<_> =
        files.filter_map(|(path, role)| Some((read::read_text(&path, &site.name(&path)).ok()?, role))).collect();
    let home = sources
        .first()
        .map_or_else(|| File::new(&name, String::new(), Default::default()), |(file, _)| Arc::clone(file));
    let files: Vec<Arc<File>> = sources.iter().map(|(file, _)| Arc::clone(file)).collect();
    let provenance = Provenance::Built(Arc::new(Origins::new(name, Arc::clone(&home), sources)));
    let text = Arc::new(String::from_utf8_lossy(&output).into_owned());
    let mut contents = documents::from_chunks(&home, &documents::chunks(&text, &provenance), settings)?;
    contents.read_from(&files);
    Ok(contents)
}

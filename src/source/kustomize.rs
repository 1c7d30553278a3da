//! Builds a kustomization with the real program.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::kustomization::Graph;
use super::program::{self, Fault};
use super::read;
use super::site::Site;
use crate::failure::{Failure, Result};
use crate::load::Contents;
use crate::load::documents;
use crate::model::Provenance;
use crate::paths;
use crate::render::origin::{Origins, Role};
use crate::settings::Settings;
use crate::text::File;

pub fn build(folder: &Path, site: &Site, settings: &Settings) -> Result<Contents> {
    let name = site.name(folder);
    let graph = Graph::of(folder);
    let copy = overlaid_copy(&graph, site, settings).map_err(|error| Failure::io("copy", &name, &error))?;
    let target = copy.as_ref().map_or_else(|| paths::as_argument(folder), |copy| mirror(copy.path(), folder));
    let run = |program, verb| {
        let mut command = Command::new(program);
        program::run(command.arg(verb).args(&settings.kustomize_args).arg(&target), &[], settings.timeout)
    };
    let output = match run("kustomize", "build") {
        Err(Fault::NotInstalled) => run("kubectl", "kustomize"),
        other => other,
    };
    let output = output.map_err(|fault| {
        let read = graph.files.iter().filter_map(|(path, _)| read::source_text(path, &site.name(path), settings));
        let failure = fault.redacted(&read.collect::<Vec<_>>()).explain("kustomize", &format!("build {name}"));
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
    })?;

    let files = graph.files.into_iter().filter(|(_, role)| *role != Role::Other);
    // A remote resource is no file, and its objects point at the kustomization.
    let sources: Vec<_> =
        files.filter_map(|(path, role)| Some((read::source_text(&path, &site.name(&path), settings)?, role))).collect();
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

/// The build's files in a temporary folder, when some of them are to be read as edited.
fn overlaid_copy(graph: &Graph, site: &Site, settings: &Settings) -> std::io::Result<Option<tempfile::TempDir>> {
    let edited = |path: &Path| settings.overlay.get(&site.name(path));
    if graph.files.iter().all(|(path, _)| edited(path).is_none()) {
        return Ok(None);
    }
    let copy = tempfile::tempdir()?;
    for (path, _) in graph.files.iter().filter(|(path, _)| path.is_file()) {
        let target = mirror(copy.path(), path);
        target.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(
            target,
            edited(path).map_or_else(|| std::fs::read(path), |file| Ok(file.text.as_bytes().into()))?,
        )?;
    }
    Ok(Some(copy))
}

fn mirror(copy: &Path, path: &Path) -> PathBuf {
    copy.join(
        paths::absolute(path).components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>(),
    )
}

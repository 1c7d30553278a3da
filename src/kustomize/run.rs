//! Gets what kustomize prints for a kustomization, from the cache or from the real program.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cache::{self, Digest};
use crate::failure::{Failure, Result};
use crate::files::{Mirror, View};
use crate::kustomize::Kustomization;
use crate::program::{self, Fault};
use crate::settings::Settings;
use crate::text::File;
use crate::text::atomic::repository_of;
use crate::{paths, redact};

const PROGRAMS: [(&str, &[&str]); 2] = [
    ("kustomize", &["version"]),
    ("kubectl", &["version", "--client"]),
];

/// A file with its bytes. A folder has none, and neither has a file that cannot be read.
type Input = (PathBuf, Option<Vec<u8>>);

/// `read` gives the files whose secret and private values are cut from a failure's message.
pub fn output(
    kustomization: &Kustomization,
    view: &View,
    settings: &Settings,
    read: &dyn Fn(&Path) -> Option<Arc<File>>,
) -> Result<Arc<String>> {
    let (folder, view) = (
        &kustomization.folder,
        &view.with_edits(kustomization.rewritten.clone()),
    );
    let (inputs, arguments) = (
        inputs(kustomization, view)?,
        arguments(kustomization, settings),
    );
    let digest = digest(folder, &inputs, &arguments, view);
    let run = |mirror: Option<&Mirror>| {
        let target = mirror.map_or_else(|| paths::as_argument(folder), |it| it.path(folder));
        let output = build(&target, &arguments, settings);
        let output =
            output.map_err(|fault| fault.reworded(|message| Mirror::tidy(mirror, message)))?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    };
    // A failure names the folder.
    view.once(
        cache::digest([&digest, folder.as_os_str().as_encoded_bytes()]),
        || {
            let is_known = |(path, bytes): &Input| bytes.is_some() || view.is_folder(path);
            let is_fingerprinted =
                kustomization.reads_only_its_files() && inputs.iter().all(is_known);
            let slot = is_fingerprinted
                .then(|| crate::build::cache_slot(&PROGRAMS, &digest, view, settings))
                .flatten();
            if let Some(text) = slot.as_ref().and_then(cache::Slot::read) {
                return Ok(text);
            }
            // What is kept is built from just the bytes in its digest, so no edit meanwhile and no other file has a part.
            let mirror = match view.is_as_on_disk() {
                true => slot.as_ref().and_then(|_| view.mirror(&inputs).ok()),
                false => Some(view.mirror(&inputs)?),
            };
            let built = match (run(mirror.as_ref()), slot.filter(|_| mirror.is_some())) {
                (Ok(text), Some(slot)) => Ok(text).inspect(|text| slot.write(text)),
                (Err(Fault::Failed(_)), Some(_)) if view.is_as_on_disk() => run(None),
                (built, _) => built,
            };
            built.map_err(|fault: Fault| {
                let read: Vec<Arc<File>> = kustomization
                    .files
                    .iter()
                    .filter_map(|(it, _)| read(it))
                    .collect();
                let fault = fault.reworded(|message| redact::program_message(message, &read));
                advise(
                    kustomization,
                    fault.explain(
                        "kustomize",
                        &format!("build {}", paths::display_name(folder)),
                    ),
                )
            })
        },
    )
}

/// The files that the build reads, and the folders that it needs.
fn inputs(kustomization: &Kustomization, view: &View) -> Result<Vec<Input>> {
    let in_trees = kustomization
        .trees
        .iter()
        .map(|tree| view.all_below(tree))
        .collect::<Result<Vec<_>>>()?;
    let mut paths: Vec<PathBuf> = kustomization
        .files
        .iter()
        .map(|(path, _)| path.clone())
        .collect();
    // kustomize refuses a folder with two kustomization files.
    let rivals = kustomization
        .markers()
        .filter(|marker| !paths.contains(marker) && view.is_file(marker));
    paths.extend(
        rivals
            .collect::<Vec<_>>()
            .into_iter()
            .chain(in_trees.into_iter().flatten()),
    );
    view.prepare(paths.iter().map(PathBuf::as_path));
    let files = paths
        .into_iter()
        .map(|path| (view.bytes(&path).ok(), path))
        .map(|(bytes, path)| (path, bytes));
    Ok(files
        .chain(kustomization.bases.iter().map(|base| (base.clone(), None)))
        .collect())
}

/// A digest of a build's inputs and arguments, which is the same wherever the repository is checked out.
fn digest(folder: &Path, inputs: &[Input], arguments: &[String], view: &View) -> Digest {
    let folder = view.real(folder);
    let layout = inputs
        .iter()
        .map(|(path, bytes)| (paths::relative(&folder, &view.real(path)), bytes.is_some()));
    let layout = format!("{arguments:?} {:?}", layout.collect::<Vec<_>>());
    cache::digest(
        inputs
            .iter()
            .filter_map(|(_, bytes)| bytes.as_deref())
            .chain([layout.as_bytes()]),
    )
}

/// A build that kcheck found by itself gets the flags that it plainly needs, where they reach nothing outside the tree.
fn arguments(kustomization: &Kustomization, settings: &Settings) -> Vec<String> {
    let mut arguments = settings.kustomize_args.clone();
    let is_given = |flag: &str| {
        settings
            .kustomize_args
            .iter()
            .any(|own| own.starts_with(flag))
    };
    let here = paths::absolute(&kustomization.folder);
    let top = repository_of(&here).map_or_else(|| paths::absolute("."), Path::to_owned);
    let is_inside = |path: &PathBuf| {
        path.canonicalize()
            .unwrap_or_else(|_| paths::absolute(path))
            .starts_with(&top)
    };
    if settings.is_found && kustomization.remotes.is_empty() {
        let mut paths = kustomization
            .files
            .iter()
            .map(|(path, _)| path)
            .chain(&kustomization.trees);
        let is_contained = !is_given("--load") && paths.all(is_inside);
        arguments.extend(is_contained.then(|| "--load-restrictor=LoadRestrictionsNone".to_owned()));
        arguments.extend(
            (kustomization.has_charts && !is_given("--enable-helm"))
                .then(|| "--enable-helm".to_owned()),
        );
    }
    arguments
}

fn build(
    folder: &Path,
    arguments: &[String],
    settings: &Settings,
) -> std::result::Result<Vec<u8>, Fault> {
    let run = |program, verb| {
        let mut command = program::outside_repository(program);
        program::run(
            command.arg(verb).args(arguments).arg(folder),
            &[],
            settings.timeout,
        )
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
        None if failure.message.contains("is not in or below") => failure.help(
            "if that is intended, pass --kustomize-arg=--load-restrictor=LoadRestrictionsNone",
        ),
        None if !kustomization.remotes.is_empty() => {
            failure.help("if the network is at fault, --offline skips the builds that need it")
        }
        None => failure.help("mend the kustomization, or leave it out with exclude in kcheck.toml"),
        Some(_) => failure,
    }
}

//! From the paths that a user names to a bundle of objects.

pub mod git;
mod helm;
mod kustomization;
mod kustomize;
pub mod layout;
mod program;
mod read;
mod roots;
mod site;
pub mod vars;
mod walk;

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::failure::{Failure, Result};
use crate::finding::Finding;
use crate::load::{Contents, manifest};
use crate::model::{Bundle, Crds, Object, Skipped};
use crate::progress;
use crate::settings::Settings;
use crate::text::File;
pub use read::{STDIN_NAME, parse_data, read_text};
use site::Site;
pub use site::name_from;
use walk::Entry;

/// A bundle, and what was wrong with the text that it came from.
#[derive(Default)]
pub struct Loaded {
    pub bundle: Bundle,
    pub findings: Vec<Finding>,
    /// The files that may hold a comment for kcheck.
    pub commented: Vec<Arc<File>>,
    configurations: Vec<Object>,
}

impl Loaded {
    /// What was skipped as a tool's configuration is an object after all if a CRD defines its kind.
    pub fn adopt_custom_resources(&mut self, extra_crds: &Bundle) {
        let mut adopted = std::mem::take(&mut self.configurations);
        if !adopted.is_empty() {
            let crds = Crds::new(&[&self.bundle, extra_crds]);
            adopted.retain(|object| crds.defining(object).is_some());
        }
        for object in adopted {
            let (file, reason) = (&object.document.provenance.file().name, manifest::configuration_reason(&object));
            self.bundle.files +=
                usize::from(self.bundle.skipped.contains(&Skipped { file: file.clone(), reason: reason.clone() }));
            self.bundle.skipped.retain(|skipped| skipped.file != *file || !skipped.reason.ends_with(&reason));
            self.bundle.push([object]);
        }
    }

    fn add(&mut self, contents: Contents) {
        self.bundle.files += contents.files;
        self.bundle.has_gaps |= contents.has_gaps;
        self.bundle.skipped.extend(contents.skipped);
        self.findings.extend(contents.findings);
        self.commented.extend(contents.commented);
        self.configurations.extend(contents.configurations);
        contents.families.into_iter().for_each(|family| self.bundle.push(family));
    }
}

/// Reads every path as part of one bundle, which may turn out empty.
pub fn load(paths: &[String], settings: &Settings) -> Result<Loaded> {
    load_sites(&paths.iter().map(|path| require(path, settings)).collect::<Result<Vec<_>>>()?, settings)
}

/// The same, leaving out the paths that git does not have.
pub fn load_present(paths: &[String], settings: &Settings) -> Result<Loaded> {
    let sites = paths.iter().filter_map(|path| Site::find(path, settings).transpose());
    load_sites(&sites.collect::<Result<Vec<_>>>()?, settings)
}

/// Reads a file that must be text, such as a file of variables, from the work tree or from git.
pub fn read_file(path: &str, settings: &Settings) -> Result<Arc<File>> {
    let site = require(path, settings)?;
    read_text(&site.path, &site.name(&site.path))
}

fn require(path: &str, settings: &Settings) -> Result<Site> {
    Site::find(path, settings)?.ok_or_else(|| Failure::new(format!("cannot read {path}: git has no such path there")))
}

fn load_sites(sites: &[Site], settings: &Settings) -> Result<Loaded> {
    let mut entries = Vec::new();
    for site in sites {
        entries.extend(walk::entries(site, settings)?.into_iter().map(|entry| (entry, site)));
    }
    if sites.len() > 1 {
        let mut seen = HashSet::default();
        entries.retain(|(entry, _)| match (entry, entry.path()) {
            (Entry::Stdin, _) => seen.insert("-".into()),
            (_, path) => path.is_none_or(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()))),
        });
    }
    progress::plan(entries.iter().filter(|(entry, _)| !matches!(entry, Entry::Stdin)).count());
    let read = entries.par_iter().with_max_len(64).map(|(entry, site)| load_entry(entry, site, settings));
    let read: Vec<Result<Contents>> = read.inspect(|_| progress::step()).collect();
    let mut loaded = Loaded::default();
    for contents in read {
        loaded.add(contents?);
    }
    Ok(loaded)
}

fn load_entry(entry: &Entry, site: &Site, settings: &Settings) -> Result<Contents> {
    match entry {
        Entry::File(path) => {
            let name = site.name(path);
            match settings.overlay.get(&name) {
                Some(file) => read::manifests_in(file, settings),
                None => read::manifests(read::bytes(path, &name)?, &name, settings),
            }
        }
        Entry::Kustomization(folder) => kustomize::build(folder, site, settings),
        Entry::Chart(folder) => helm::render(folder, site, settings),
        Entry::Stdin => read::manifests(read::stdin()?, read::STDIN_NAME, settings),
        Entry::Skipped(Skipped { file, reason }) => Ok(Contents::skipped(file, reason)),
    }
}

//! From the paths that a user names to a bundle of objects.

mod contents;
mod documents;
mod holes;
mod manifest;
mod read;
pub mod vars;
mod walk;

use rayon::prelude::*;

use crate::failure::Result;
use crate::finding::Finding;
use crate::model::{Bundle, Skipped};
use crate::settings::Settings;
use contents::Contents;
pub use read::{parse_data, read_data, read_text};

/// A bundle, and what was wrong with the text that it came from.
#[derive(Default)]
pub struct Loaded {
    pub bundle: Bundle,
    pub findings: Vec<Finding>,
}

impl Loaded {
    fn add(&mut self, contents: Contents) {
        self.bundle.files += contents.files;
        self.bundle.has_gaps |= contents.has_gaps;
        self.bundle.skipped.extend(contents.skipped);
        self.findings.extend(contents.findings);
        contents.families.into_iter().for_each(|family| self.bundle.push(family));
    }
}

/// Reads every path as part of one bundle, which may turn out empty.
pub fn load(paths: &[String], settings: &Settings) -> Result<Loaded> {
    let entries = walk::entries(paths)?;
    let read: Vec<Result<Contents>> = entries.par_iter().map(|entry| load_entry(entry, settings)).collect();
    let mut loaded = Loaded::default();
    for contents in read {
        loaded.add(contents?);
    }
    Ok(loaded)
}

fn load_entry(entry: &walk::Entry, settings: &Settings) -> Result<Contents> {
    match entry {
        walk::Entry::File { path, name } => read::manifests(read::bytes(path, name)?, name, settings),
        walk::Entry::Stdin => read::manifests(read::stdin()?, read::STDIN_NAME, settings),
        walk::Entry::Skipped(Skipped { file, reason }) => Ok(Contents::skipped(file, reason)),
    }
}

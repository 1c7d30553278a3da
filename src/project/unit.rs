//! The sets of objects that are applied together.

use std::path::Path;

use foldhash::HashSet;

use super::{Changes, Source, in_tree};
use crate::failure::Result;
use crate::files::View;
use crate::paths;
use crate::settings::Excludes;

#[derive(Clone)]
pub struct Unit {
    /// The same at every commit: a build's folder. Empty for the files outside every build.
    pub name: String,
    pub sources: Vec<Source>,
}

/// Each build of a tree, and last the files outside them.
pub fn units(view: &View, top: &Path, excludes: Option<&Excludes>) -> Result<Vec<Unit>> {
    let (mut units, mut loose) = (Vec::new(), Vec::new());
    for source in in_tree(view, top, excludes)? {
        match &source {
            Source::Build(build) => {
                units.push(Unit { name: paths::display_name(build.folder()), sources: vec![source] })
            }
            _ => loose.push(source),
        }
    }
    units.push(Unit { name: String::new(), sources: loose });
    Ok(units)
}

impl Unit {
    pub fn is_loose(&self) -> bool {
        self.name.is_empty()
    }

    /// What it was at an earlier commit: the unit of its name, or else the one that is gone and shares most files with
    /// it, or else those of its files that were loose then.
    pub fn earlier(&self, view: &View, names_now: &[String], then: &[Self], earlier_view: &View) -> Self {
        if let Some(namesake) = then.iter().find(|unit| unit.name == self.name) {
            return namesake.clone();
        }
        let own = self.contents(view);
        let gone = then.iter().filter(|unit| !names_now.contains(&unit.name));
        let mut scores: Vec<(usize, &Self)> =
            gone.map(|unit| (unit.contents(earlier_view).intersection(&own).count(), unit)).collect();
        scores.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
        match scores[..] {
            [(best @ 1.., unit), ref rest @ ..] if rest.iter().all(|(shared, _)| *shared < best) => unit.clone(),
            _ => {
                let reads: Changes =
                    self.sources.iter().flat_map(|source| source.reads(view)).map(paths::absolute).collect();
                let loose = then.iter().filter(|unit| unit.is_loose()).flat_map(|unit| &unit.sources);
                Self {
                    name: String::new(),
                    sources: loose.filter(|it| it.is_affected(earlier_view, &reads)).cloned().collect(),
                }
            }
        }
    }

    /// The bytes of each file that it reads.
    fn contents(&self, view: &View) -> HashSet<Vec<u8>> {
        self.sources.iter().flat_map(|source| source.contents(view)).collect()
    }
}

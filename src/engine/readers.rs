//! The other builds of a repository that read a file which is being edited. They must change only as planned too.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::plan::Job;
use crate::diff::{self, Comparison, Difference};
use crate::edit::{Damage, Refusal, Revision, Splice, SpliceIndex};
use crate::files::path_of;
use crate::model::{Crds, Object, Path, Skipped};
use crate::paths;
use crate::project::{self, Changes, Unit};
use crate::read::{Loaded, Manifests};
use crate::settings::Settings;
use crate::text::atomic::repository_of;

const SHARED: Refusal = Refusal("another build reads that file, and would change in other ways");

pub struct Readers<'a> {
    job: &'a Job,
    ours: &'a Loaded,
    /// Carries the settings with which the other units are read.
    template: &'a Manifests,
    /// Found when a file is first edited.
    units: Option<Vec<Manifests>>,
    /// The builds by position in `units`, with the edits that have been proven so far.
    built: HashMap<usize, Arc<Loaded>>,
    pub skipped: Vec<Skipped>,
}

/// The file and offset of the text that an object's kind comes from, which is the same in every build that has it.
pub type Origin = (PathBuf, u32);

pub fn origin(object: &Object) -> Origin {
    let place = object.at("kind").place();
    (path_of(&place.file.name), place.span.start)
}

fn build(unit: &Manifests, revision: &Revision) -> Loaded {
    Manifests { view: unit.view.with_edits(revision.texts()), ..unit.clone() }.load().unwrap_or_default()
}

impl<'a> Readers<'a> {
    pub fn new(job: &'a Job, ours: &'a Loaded, template: &'a Manifests) -> Self {
        Self { job, ours, template, units: None, built: HashMap::default(), skipped: Vec::new() }
    }

    fn find_units(&mut self) -> Vec<Manifests> {
        let (here, own) = (paths::absolute("."), paths::absolute(&self.job.ours.paths[0]));
        let outside = if own.starts_with(&here) { &here } else { own.parent().unwrap_or(&own) };
        let top = paths::from_here(repository_of(&own).unwrap_or(outside));
        let Manifests { view, settings, .. } = self.template;
        let units = project::units(view, &top, settings.excludes.as_ref(), &|_| false).unwrap_or_else(|failure| {
            let reason = format!("not searched for builds that read the edited files: {}", failure.message);
            self.skipped.push(Skipped { file: paths::display_name(&top), reason });
            Vec::new()
        });
        let others = units.into_iter().filter(|unit| {
            unit.sources.iter().any(|it| it.is_build() && !it.path().is_some_and(|folder| self.ours.has_build(folder)))
        });
        // Each build stands alone, so that only those that read an edited file are built.
        let builds = others.flat_map(|unit| {
            let builds: Vec<_> = unit.sources.iter().filter(|it| it.is_build()).cloned().collect();
            builds.into_iter().map(move |build| Unit { sources: vec![build], ..unit.clone() })
        });
        builds.map(|unit| Manifests { unit: Some(unit), ..self.template.clone() }).collect()
    }

    /// The builds that read any of these files, each with its position, as they are at this revision.
    pub fn of<'f>(&mut self, files: impl Iterator<Item = &'f str>, revision: &Revision) -> Vec<(usize, Arc<Loaded>)> {
        let units = self.units.take().unwrap_or_else(|| self.find_units());
        let files: HashSet<&str> = files.collect();
        let changes: Changes = files.into_iter().map(|name| self.template.view.real(name.as_ref())).collect();
        let reading = units.par_iter().enumerate().filter(|(_, unit)| unit.is_affected(&changes));
        let loaded =
            |(index, unit)| (index, self.built.get(&index).cloned().unwrap_or_else(|| Arc::new(build(unit, revision))));
        let found: Vec<_> = reading.map(loaded).collect();
        self.built.extend(found.iter().cloned());
        self.units = Some(units);
        found
    }

    /// What the splices that lead from one revision to the next do to those builds, beyond what they do to ours.
    pub fn damage(&mut self, splices: &[Splice], revisions: [&Revision; 2], ours: [&Loaded; 2]) -> Vec<Damage> {
        let readers = self.of(splices.iter().map(|splice| &splice.file.name[..]), revisions[0]);
        if readers.is_empty() {
            return Vec::new();
        }
        let (crds, settings) = (Crds::default(), Settings::default());
        let compare = |[old, new]: [&'_ Loaded; 2], then: &mut dyn FnMut(&Comparison<'_>)| {
            then(&diff::compare(
                &old.bundle,
                &new.bundle,
                &diff::Context::new(&old.bundle, &new.bundle, &crds, &settings),
            ));
        };
        let mut planned = Footprint::default();
        compare(ours, &mut |made| planned = Footprint::of(made));
        let (units, index) = (self.units.as_deref().unwrap_or_default(), SpliceIndex::new(splices));
        let rebuilt: Vec<Loaded> =
            readers.par_iter().map(|(position, _)| build(&units[*position], revisions[1])).collect();
        let mut blamed = Vec::new();
        for ((_, old), new) in readers.iter().zip(&rebuilt) {
            if let Some(failure) = old.failed_builds().next() {
                let reason = format!("it reads an edited file, and was not checked: {}", failure.message);
                self.skipped.push(Skipped { file: failure.place.file.name.clone(), reason });
            } else if new.failed_builds().next().is_some() {
                blamed.push(Vec::new());
            } else {
                compare([old, new], &mut |made| blamed.extend(planned.strays(made, &index)));
            }
        }
        if blamed.is_empty() {
            self.built.extend(readers.iter().map(|(position, _)| *position).zip(rebuilt.into_iter().map(Arc::new)));
        }
        blamed.into_iter().map(|edits| Damage { edits, why: Some(SHARED) }).collect()
    }
}

/// What edits do to our own objects, by the origin of each. An object that comes or goes has the empty path.
#[derive(Default)]
struct Footprint(HashMap<Origin, Vec<Path>>);

impl Footprint {
    fn of(made: &Comparison<'_>) -> Self {
        let changed = made.pairs.iter().filter(|pair| !pair.differences.is_empty());
        let changed = changed
            .map(|pair| (origin(&pair.upstream[0]), pair.differences.iter().map(|it| it.path.clone()).collect()));
        let whole = made.added.iter().chain(&made.removed).map(|family| (origin(&family[0]), vec![Path::default()]));
        Self(changed.chain(whole).collect())
    }

    /// For each change that is not one of these, the edits that may have caused it.
    fn strays(&self, made: &Comparison<'_>, splices: &SpliceIndex<'_>) -> Vec<Vec<usize>> {
        let near = |object: &Object| {
            let place = object.at("kind").place();
            let own = splices.edits_in(object.root());
            if own.is_empty() { splices.edits_at(&place.file.name, &(0..usize::MAX)) } else { own }
        };
        let mut blamed = Vec::new();
        for pair in made.pairs.iter().filter(|pair| !pair.differences.is_empty()) {
            let paths = self.0.get(&origin(&pair.upstream[0])).map_or(&[][..], Vec::as_slice);
            // A patch may give a list's items other names and places.
            let is_planned =
                |it: &&Difference<'_>| paths.iter().any(|path| path.keys().zip(it.path.keys()).all(|(a, b)| a == b));
            for stray in pair.differences.iter().filter(|it| !is_planned(it)) {
                let own = if stray.upstream.is_written() { splices.edits_in(stray.upstream) } else { Vec::new() };
                blamed.push(if own.is_empty() { near(&pair.upstream[0]) } else { own });
            }
        }
        let whole = made.added.iter().chain(&made.removed).map(|family| &family[0]);
        blamed.extend(whole.filter(|object| !self.0.contains_key(&origin(object))).map(near));
        blamed
    }
}

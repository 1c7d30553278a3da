//! Everything that one job reads.

use std::sync::Arc;

use rayon::prelude::*;

use super::definitions::Definitions;
use super::first_base;
use crate::base::KeptBase;
use crate::engine::plan::Job;
use crate::failure::{Failure, Result};
use crate::finding::Unchecked;
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::policy::CONFIG_NAME;
use crate::read::Loaded;
use crate::settings::ObjectName;
use crate::text::File;

const UNTRACKED: Unchecked = Unchecked {
    noun: "upstream object",
    why: "that the pair does not track",
};
const UNMATCHED: Unchecked = Unchecked {
    noun: "stated match",
    why: "with no such object",
};

/// Where a base comes from.
pub enum Origin {
    /// The user's path.
    Named(String),
    /// The file that kcheck keeps, if there is a base at all.
    Kept,
    /// The file that kcheck kept for the pair under a former name.
    Renamed(String),
    /// For a first sync, upstream's path at the commit that ours is taken to follow.
    Committed(String),
    /// For a first sync, upstream itself.
    Upstream,
}

pub struct Sides {
    pub ours: Loaded,
    pub upstream: Option<Loaded>,
    pub base: Option<Loaded>,
    pub base_origin: Origin,
    /// One for each of the job's earlier commits. A commit that mends what was unreadable must not be stopped by it.
    pub earlier: Vec<Result<Loaded>>,
    pub specs: Vec<Arc<File>>,
}

impl Sides {
    pub fn read(job: &Job) -> Result<Self> {
        Self::read_around(job, || job.ours.load())
    }

    /// Reads a job's sides in parallel, taking ours from `load`.
    pub fn read_around(job: &Job, load: impl FnOnce() -> Result<Loaded> + Send) -> Result<Self> {
        let other = |path: &Option<String>| {
            let manifests = path.as_ref().map(|path| job.ours.beside(path));
            manifests
                .map(|it| {
                    it.load()
                        .and_then(|loaded| loaded.require_manifests(&it.paths).map(|()| loaded))
                })
                .transpose()
        };
        let ((ours, earlier), (upstream, base)) = rayon::join(
            || {
                rayon::join(load, || {
                    job.earlier.par_iter().map(|then| then.load()).collect()
                })
            },
            || rayon::join(|| other(&job.upstream), || other(&job.base)),
        );
        let specs = job
            .specs
            .iter()
            .map(|path| job.ours.view.input(path))
            .collect::<Result<_>>();
        let base_origin = job.base.clone().map_or(Origin::Kept, Origin::Named);
        let mut sides = Self {
            upstream: upstream?,
            ours: ours?,
            base: base?,
            base_origin,
            earlier,
            specs: specs?,
        };
        sides.require_tracked(job)?;
        if sides.base.is_none() {
            sides.recall_base(job)?;
        }
        Ok(sides)
    }

    /// Reads the base that kcheck keeps, or finds what stands for it in a first sync.
    fn recall_base(&mut self, job: &Job) -> Result<()> {
        let (Some(upstream), Some(named), Some(path)) =
            (&self.upstream, &job.upstream, &job.kept_base)
        else {
            return Ok(());
        };
        if let Some(kept) = KeptBase::read(&job.ours.view, path)? {
            self.base = Some(kept.load([&upstream.bundle, &self.ours.bundle], &job.ours.settings)?);
        } else if let Some((file, base)) =
            first_base::under_former_name(job, &upstream.bundle, &self.ours.bundle)?
        {
            self.base = Some(base);
            self.base_origin = Origin::Renamed(file);
        } else if job.starts_base {
            (self.base, self.base_origin) = match first_base::from_history(job, named) {
                Some((committed, release)) => (Some(release), Origin::Committed(committed)),
                None => (Some(job.ours.beside(named).load()?), Origin::Upstream),
            };
        }
        Ok(())
    }

    /// A comparison of nothing must not pass.
    fn require_tracked(&self, job: &Job) -> Result<()> {
        let tracked = &job.ours.settings.mapping.tracked;
        let objects = self
            .upstream
            .iter()
            .filter(|it| it.unread().next().is_none())
            .flat_map(|it| it.bundle.objects());
        if objects.clone().next().is_none()
            || objects
                .clone()
                .any(|object| tracked.includes(&object.identity))
        {
            return Ok(());
        }
        let pair = job.name.as_deref().unwrap_or_default();
        Err(
            Failure::new(format!("the pair {pair} tracks none of upstream's objects"))
                .help("each entry of track is a kind, a name or Kind/name, with * for any text"),
        )
    }

    /// Counts what the pair's `track` leaves out, and lists its matches that pair nothing.
    pub fn count_left_out(&self, job: &Job, outcome: &mut Outcome) {
        let (Some(upstream), mapping) = (&self.upstream, &job.ours.settings.mapping) else {
            return;
        };
        let untracked = upstream
            .bundle
            .families()
            .filter(|family| !mapping.tracked.includes(&family[0].identity));
        untracked.for_each(|_| *outcome.unchecked.entry(UNTRACKED).or_default() += 1);
        let has = |side: &Loaded, name: &ObjectName| {
            side.bundle
                .objects()
                .iter()
                .any(|it| name.names(&it.identity))
        };
        for [theirs, ours] in &mapping.matches {
            let lacking = match (has(upstream, theirs), has(&self.ours, ours)) {
                (true, true) => continue,
                (false, _) => format!("upstream has no {theirs}"),
                (true, false) => format!("ours has no {ours}"),
            };
            *outcome.unchecked.entry(UNMATCHED).or_default() += 1;
            outcome.skipped.push(Skipped {
                file: CONFIG_NAME.into(),
                reason: format!("a match: {lacking}"),
            });
        }
    }

    /// Every side is read alike, or a file would differ from itself.
    pub fn adopt_custom_resources(&mut self, definitions: &Definitions) {
        let others = self
            .upstream
            .iter_mut()
            .chain(&mut self.base)
            .chain(self.earlier.iter_mut().flatten());
        let mut sides: Vec<&mut Loaded> = others.chain([&mut self.ours]).collect();
        for index in 0..sides.len() {
            let (before, rest) = sides.split_at_mut(index);
            let Some((side, after)) = rest.split_first_mut() else {
                break;
            };
            let bundles = before.iter().chain(&*after).map(|other| &other.bundle);
            side.adopt_custom_resources(
                &bundles
                    .chain([&definitions.named, &definitions.in_tree])
                    .collect::<Vec<_>>(),
            );
        }
    }
}

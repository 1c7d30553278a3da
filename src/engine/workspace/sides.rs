//! Reads everything that one job needs: ours, upstream, the base, ours at earlier commits, and the specs.
//!
//! *Ours* is the user's manifests, and the *base* is the release of upstream that ours last followed. A *pair* is an
//! upstream and ours, named in the config file. The sides are read in parallel, each into a `Loaded`: its objects and
//! any faults in their text. If the user names no base, the base that kcheck keeps for the pair is read afterwards.

use std::sync::Arc;

use rayon::prelude::*;

use super::definitions::Definitions;
use super::first_base;
use crate::base::KeptBase;
use crate::engine::plan::Job;
use crate::failure::{Failure, Result};
use crate::model::Bundle;
use crate::read::{Loaded, Manifests, ValueKeys};
use crate::text::File;

/// Where a base comes from.
pub enum BaseOrigin {
    /// The path that the user names.
    Named(String),
    /// The file that kcheck keeps, if there is a base at all.
    Kept,
    /// The file that kcheck kept for the pair under a former name.
    Renamed(String),
    /// For the first `kcheck sync`, upstream's path at the commit that ours is taken to follow.
    Committed(String),
    /// For a first sync, upstream itself.
    Upstream,
}

/// What one job has read.
pub struct Sides {
    pub ours: Loaded,
    pub upstream: Option<Loaded>,
    /// The release of upstream that ours last followed.
    pub base: Option<Loaded>,
    pub base_origin: BaseOrigin,
    /// Ours at each of the job's earlier commits. A failure is kept and does not end the run, because a commit that
    /// mends what was unreadable must not be stopped by it.
    pub earlier: Vec<Result<Loaded>>,
    /// The files of the component specs that ours must meet.
    pub specs: Vec<Arc<File>>,
}

impl Sides {
    pub fn read(job: &Job) -> Result<Self> {
        Self::read_with(job, || job.ours.load())
    }

    /// Like `read`, but takes ours from `load_ours`.
    pub fn read_with(job: &Job, load_ours: impl FnOnce() -> Result<Loaded> + Send) -> Result<Self> {
        let load_earlier = || job.earlier.par_iter().map(Manifests::load).collect();
        let load_upstream = || load_release(job.upstream_manifests());
        let load_base = || load_release(job.base.as_ref().map(|path| job.ours.at_path(path)));
        let ((ours, earlier), (upstream, base)) = rayon::join(
            || rayon::join(load_ours, load_earlier),
            || rayon::join(load_upstream, load_base),
        );
        let specs = read_specs(job);

        let base_origin = match &job.base {
            Some(path) => BaseOrigin::Named(path.clone()),
            None => BaseOrigin::Kept,
        };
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
            sides.read_kept_base(job)?;
        }
        sides.share_secret_keys();
        Ok(sides)
    }

    /// Hides on every side the values that reach a Secret on any, since only one may have its chart at hand.
    fn share_secret_keys(&mut self) {
        let mut sides = self.all_mut();

        let mut keys = ValueKeys::new();
        for side in &sides {
            keys.extend(side.secret_value_keys.iter().cloned());
        }
        for side in &mut sides {
            if side.secret_value_keys != keys {
                side.hide_secret_values(&keys);
            }
        }
    }

    fn all_mut(&mut self) -> Vec<&mut Loaded> {
        let mut sides: Vec<&mut Loaded> = Vec::new();
        sides.extend(&mut self.upstream);
        sides.extend(&mut self.base);
        sides.extend(self.earlier.iter_mut().flatten());
        sides.push(&mut self.ours);
        sides
    }

    /// Ours at those of the earlier commits that could be read.
    pub fn readable_earlier(&self) -> impl Iterator<Item = &Loaded> {
        self.earlier.iter().flatten()
    }

    /// Reads the base that kcheck keeps, or finds a release to use as the base in a first sync.
    fn read_kept_base(&mut self, job: &Job) -> Result<()> {
        let Some(upstream) = &self.upstream else {
            return Ok(());
        };
        let Some(upstream_path) = &job.upstream else {
            return Ok(());
        };
        let Some(kept_path) = &job.kept_base else {
            return Ok(());
        };
        let upstream = &upstream.bundle;
        let ours = &self.ours.bundle;

        if let Some(kept) = KeptBase::read(&job.ours.view, kept_path)? {
            self.base = Some(kept.load([upstream, ours], &job.ours.settings)?);
            return Ok(());
        }

        if let Some(found) = first_base::under_former_name(job, upstream, ours)? {
            self.base = Some(found.base);
            self.base_origin = BaseOrigin::Renamed(found.path);
            return Ok(());
        }

        if !job.starts_base {
            return Ok(());
        }

        if let Some(found) = first_base::from_history(job, upstream_path) {
            self.base = Some(found.base);
            self.base_origin = BaseOrigin::Committed(found.path);
        } else {
            self.base = Some(job.ours.at_path(upstream_path).load()?);
            self.base_origin = BaseOrigin::Upstream;
        }
        Ok(())
    }

    /// Fails if the pair's `track` leaves out all of upstream, since a comparison of nothing must not pass.
    fn require_tracked(&self, job: &Job) -> Result<()> {
        let Some(upstream) = &self.upstream else {
            return Ok(());
        };

        // The tracked objects may be among those that could not be read.
        let objects = upstream.bundle.objects();
        if upstream.unread().next().is_some() || objects.is_empty() {
            return Ok(());
        }

        let tracked = &job.ours.settings.mapping.tracked;
        for object in objects {
            if tracked.includes(&object.identity) {
                return Ok(());
            }
        }

        let pair = job.name.as_deref().unwrap_or_default();
        let message = format!("the pair {pair} tracks none of upstream's objects");
        let help = "each entry of track is a kind, a name or Kind/name, with * for any text";
        Err(Failure::new(message).help(help))
    }

    /// Turns each document that was skipped as some tool's configuration into an object, if a CRD defines its kind.
    ///
    /// Each side is shown the CRDs of all the others. Otherwise one file could read differently on two sides.
    pub fn adopt_custom_resources(&mut self, definitions: &Definitions) {
        let mut sides = self.all_mut();

        for index in 0..sides.len() {
            // The side is taken out, so that it can change while the others are read.
            let side = sides.remove(index);

            let mut others: Vec<&Bundle> = sides.iter().map(|other| &other.bundle).collect();
            others.push(&definitions.named);
            others.push(&definitions.in_tree);
            side.adopt_custom_resources(&others);

            sides.insert(index, side);
        }
    }
}

/// Reads upstream or the base, if the job has a path for it. It must hold manifests.
fn load_release(manifests: Option<Manifests>) -> Result<Option<Loaded>> {
    let Some(manifests) = manifests else {
        return Ok(None);
    };

    let release = manifests.load()?;

    // A unit whose releases are all listed as not rendered is accounted for.
    if manifests.unit.is_none() || release.bundle.unrendered.is_empty() {
        release.require_manifests(&manifests.paths)?;
    }
    Ok(Some(release))
}

fn read_specs(job: &Job) -> Result<Vec<Arc<File>>> {
    let view = &job.ours.view;
    job.specs.iter().map(|path| view.input(path)).collect()
}

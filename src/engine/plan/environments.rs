//! Decides what the two names after `kcheck compare` stand for: paths, or units as `kcheck show --units` names them.
//!
//! An *environment* is a unit that a plain read of a path does not give: a cluster, what helmfile installs, or a chart
//! with a values file. Two environments run side by side, so neither is judged as an update of the other.

use std::path::Path;

use super::job::{Job, is_under};
use super::setup::Setup;
use crate::failure::{Failure, Result};
use crate::helm::{CHART, Release, Values};
use crate::project::{Build, Source, Unit};
use crate::text::closest;
use crate::{files, paths};

/// Text that some file of a cluster or a helmfile has.
const DEPLOYER_WORDS: [&str; 3] = ["toolkit.fluxcd.io", "argoproj.io", "releases:"];

impl Setup {
    /// The job that compares two environments, or else two paths.
    pub fn job_to_compare(&self, upstream: &str, ours: &str) -> Result<Job> {
        let mut job = self.job_of_sides(upstream, ours)?;
        let names = [upstream, ours];
        let is_elsewhere = |name: &&str| *name == "-" || files::split_revision(name).is_some();
        let is_remote = job.remote.upstream.is_some() || job.remote.ours.is_some();
        if job.name.is_some() || is_remote || names.iter().any(is_elsewhere) {
            return Ok(job);
        }

        let units = self.units_to_choose_from(names)?;
        let upstream_unit = self.unit_named(upstream, &units)?;
        let our_unit = self.unit_named(ours, &units)?;

        let sides = [(upstream, &upstream_unit), (ours, &our_unit)];
        let both_are = |test: fn(&Unit) -> bool| {
            let mut units = sides.iter().map(|(_, unit)| unit.as_ref());
            units.all(|unit| unit.is_some_and(test))
        };
        let is_only_a_unit = |(name, unit): &(&str, &Option<Unit>)| match unit {
            Some(unit) => !self.view.is_folder(Path::new(name)) && !is_written_in(unit, name),
            None => false,
        };

        job.compares_environments = both_are(is_deployed) || sides.iter().any(is_only_a_unit);
        if !job.compares_environments && !both_are(has_release) {
            return Ok(job);
        }

        job.ours.settings.is_found = job.compares_environments;
        if let Some(unit) = &our_unit {
            job.ours.settings.finishing = unit.finishing;
        }
        job.ours.unit = our_unit;
        job.upstream_unit = upstream_unit;
        Ok(job)
    }

    /// The units of the tree. Finding them may run builds, so there are none where both names can only be plain paths.
    fn units_to_choose_from(&self, names: [&str; 2]) -> Result<Vec<Unit>> {
        let top = self.config.path(".");
        let words = DEPLOYER_WORDS.map(str::to_owned);
        let tree = self.manifests(Vec::new())?;

        let may_deploy = |name: &&str| {
            is_under(name, &top)
                && (name.contains("helmfile") || tree.at_path(name).mentions(&words))
        };
        let are_paths = names.iter().all(|name| is_path(name));
        if are_paths && !names.iter().any(may_deploy) {
            return Ok(Vec::new());
        }

        // A fault elsewhere in the tree is no reason not to compare two paths.
        let mut units = self.units(&top).unwrap_or_default();
        units.retain(|unit| !unit.is_loose());
        Ok(units)
    }

    /// The unit that a name stands for. It is `None` for any other path.
    fn unit_named(&self, name: &str, units: &[Unit]) -> Result<Option<Unit>> {
        let wanted = paths::absolute(name);
        if let Some(unit) = units.iter().find(|it| paths::absolute(&it.name) == wanted) {
            return Ok(Some(unit.clone()));
        }
        if is_path(name) {
            return Ok(self.chart_with_values(name));
        }

        let Some(nearest) = nearest_unit(name, units) else {
            // Reading it will say that there is no such path.
            return Ok(None);
        };
        let failure = Failure::new(format!("cannot read {name}: it is no path and no unit"));
        Err(failure.help(format!(
            "the nearest unit is `{nearest}`, and `kcheck show --units` lists them all"
        )))
    }

    /// The chart that a values file lies in, with that file.
    fn chart_with_values(&self, name: &str) -> Option<Unit> {
        let file = Path::new(name);
        if !self.view.is_file(file) {
            return None;
        }

        let absolute = paths::absolute(file);
        let mut folders = absolute.ancestors().skip(1);
        let folder = folders.find(|folder| self.view.is_file_as_spelled(&folder.join(CHART)))?;

        let inside = absolute.strip_prefix(folder).ok()?;
        let is_manifest = inside.starts_with("templates") || inside.starts_with("crds");
        if is_manifest || !inside.to_string_lossy().contains("values") {
            return None;
        }

        let folder = paths::from_here(folder);
        let release = Release {
            values: vec![Values::File(file.to_owned())],
            ..Release::of_chart_at(&folder)
        };
        Some(Unit {
            name: paths::display_name(file),
            sources: vec![Source::Build(Build::Chart(release))],
            ..Unit::empty(&self.view, &folder)
        })
    }
}

fn is_path(name: &str) -> bool {
    Path::new(name).symlink_metadata().is_ok()
}

/// Whether a unit is a cluster or a helmfile's, and no single kustomization or chart.
fn is_deployed(unit: &Unit) -> bool {
    let is_placed = |source: &Source| matches!(source, Source::Placed(..));
    let is_own_build = |source: &Source| match source {
        Source::Build(build) => paths::absolute(build.folder()) == paths::absolute(&unit.name),
        _ => false,
    };

    let sources = &unit.sources;
    unit.is_cluster() || (sources.iter().any(is_placed) && !sources.iter().any(is_own_build))
}

/// Whether a deployer among a unit's objects installs a chart.
fn has_release(unit: &Unit) -> bool {
    unit.sources.iter().any(|source| match source {
        Source::Placed(inner, _) => matches!(**inner, Source::Build(Build::Chart(_))),
        _ => false,
    })
}

/// Whether a name is that of a file whose own objects are in the unit, as an Application's are.
fn is_written_in(unit: &Unit, name: &str) -> bool {
    let file = paths::absolute(name);
    unit.sources.iter().any(|source| match source.unplaced() {
        Source::File(path) => paths::absolute(path) == file,
        _ => false,
    })
}

/// The unit whose name is most like this one.
fn nearest_unit<'a>(name: &str, units: &'a [Unit]) -> Option<&'a str> {
    let names = units.iter().map(|unit| unit.name.as_str());
    let misspelt = closest(name, names.clone());
    misspelt.or_else(|| names.min_by_key(|it| (!it.contains(name), strsim::osa_distance(name, it))))
}

//! Compares two units that may each hold releases, such as the clusters for staging and for production.
//!
//! Their objects pair although the names tell the environments or the releases apart. What one side did not render is
//! left out of the comparison, so that it does not seem to be added or removed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::diff::{Aliases, Comparison};
use crate::engine::plan::Job;
use crate::helm::Release;
use crate::model::{Deployer, Object, without_hash_suffix};
use crate::read::{Loaded, UnseenParts};

/// For each object, its name without the words that name its environment, its release and its chart.
pub fn aliases(job: &Job, upstream: &Loaded, ours: &Loaded) -> Aliases {
    let upstream_name = job.upstream.clone().unwrap_or_default();
    let our_name = job.ours.paths.join(" ");
    let upstream_words: HashSet<&str> = words(&upstream_name).collect();
    let our_words: HashSet<&str> = words(&our_name).collect();
    let of_environments: Vec<&str> = upstream_words
        .symmetric_difference(&our_words)
        .copied()
        .collect();

    let mut shared_charts = HashSet::default();
    for side in [upstream, ours] {
        let mut seen = HashSet::default();
        for (release, _) in side.releases() {
            if !seen.insert(chart_name(release)) {
                shared_charts.insert(chart_name(release));
            }
        }
    }

    let mut aliases = Aliases::default();
    for side in [upstream, ours] {
        for object in side.bundle.objects() {
            let alias = without(object.name(), &of_environments);
            aliases.insert(Arc::clone(&object.identity), alias);
        }

        for (release, objects) in side.releases() {
            let chart = chart_name(release);
            let release_name = release.name.as_deref().unwrap_or_default();
            let mut left_out = of_environments.clone();
            left_out.extend(words(release_name).chain(words(&chart)));

            for object in objects {
                // Where one chart serves several applications, only the deployer tells which this is.
                let mut application = String::new();
                if let Some(deployer) = &object.deployer
                    && shared_charts.contains(&chart)
                {
                    application = without(short_name(&deployer.name), &of_environments);
                }

                let rest = without(object.name(), &left_out);
                let alias = format!("{chart}/{application}/{rest}");
                aliases.insert(Arc::clone(&object.identity), alias);
            }
        }
    }
    aliases
}

fn chart_name(release: &Release) -> String {
    if let Some(remote) = &release.remote {
        return remote.chart.name.clone();
    }
    let folder = release.chart.folder.file_name().unwrap_or_default();
    folder.to_string_lossy().into_owned()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '_', '.', ':', '/', ' '])
        .filter(|word| !word.is_empty())
}

fn without(name: &str, left_out: &[&str]) -> String {
    let kept = words(without_hash_suffix(name)).filter(|word| !left_out.contains(word));
    kept.collect::<Vec<_>>().join("-")
}

/// A deployer's name without its kind and namespace.
fn short_name(name: &str) -> &str {
    name.rsplit([' ', '/']).next().unwrap_or(name)
}

/// Drops the objects whose release or build the other side did not render. Returns how many those are.
pub fn drop_unseen(comparison: &mut Comparison<'_>, upstream: &Loaded, ours: &Loaded) -> usize {
    let mut in_ours = OtherSide::new(upstream, ours);
    let mut in_upstream = OtherSide::new(ours, upstream);
    for pair in &comparison.pairs {
        let old = pair.old[0].identity.to_string();
        let new = pair.new[0].identity.to_string();
        in_ours.names.insert(old.clone(), new.clone());
        in_upstream.names.insert(new, old);
    }

    // An object whose true counterpart was not rendered may have paired with one of another release.
    for pair in std::mem::take(&mut comparison.pairs) {
        let (old, new) = (&pair.old[0], &pair.new[0]);
        let is_mistaken = old.identity != new.identity
            && in_ours.lacks_deployer_of(old) != in_upstream.lacks_deployer_of(new);

        if is_mistaken {
            comparison.removed.push(pair.old);
            comparison.added.push(pair.new);
        } else {
            comparison.pairs.push(pair);
        }
    }

    let count_before = comparison.added.len() + comparison.removed.len();
    comparison.removed.retain(|it| !in_ours.may_hold(&it[0]));
    comparison.added.retain(|it| !in_upstream.may_hold(&it[0]));
    count_before - comparison.added.len() - comparison.removed.len()
}

/// One side, as it is seen from the side that has an object.
struct OtherSide<'a> {
    own: &'a Loaded,
    other: &'a Loaded,
    /// What the other side calls each object that both have. Deployers are among them.
    names: HashMap<String, String>,
}

impl<'a> OtherSide<'a> {
    fn new(own: &'a Loaded, other: &'a Loaded) -> Self {
        Self {
            own,
            other,
            names: HashMap::default(),
        }
    }

    /// Whether it may have this object in a part that was not rendered or not read.
    fn may_hold(&self, object: &Object) -> bool {
        let parts = UnseenParts {
            earlier: Some(self.own),
            now: self.other,
        };
        let has_failed = self.other.failed_builds().next().is_some();

        self.lacks_deployer_of(object)
            || parts.may_hold(object)
            || (has_failed && object.deployer.is_none())
    }

    /// Whether it did not render its counterpart of the object's deployer, or of a deployer above that one.
    fn lacks_deployer_of(&self, object: &Object) -> bool {
        let mut deployers = std::iter::successors(object.deployer.as_ref(), |it| it.parent());
        deployers.any(|deployer| self.did_not_render(deployer))
    }

    fn did_not_render(&self, deployer: &Deployer) -> bool {
        let name = self.names.get(&deployer.name).unwrap_or(&deployer.name);
        let mut unrendered = self.other.bundle.unrendered.iter();

        if deployer.definition.is_some() || self.other.bundle.deployers.contains_key(name) {
            return unrendered.any(|record| record.name == *name);
        }

        // A helmfile's release has no object to pair, so it may be any that this side does not have by name.
        unrendered.any(|record| !self.own.bundle.deployers.contains_key(&record.name))
    }
}

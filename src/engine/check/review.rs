//! Chooses what the review of an upstream and ours (the user's copy) covers. A review says in words what the
//! differences do, and `crate::review` writes it.
//!
//! Without a base (the release of upstream that ours last followed), the review covers all that differs between
//! upstream and ours. With a base, it covers what upstream has changed since the base, but not in the objects that we
//! have left out of our copy.

use foldhash::HashSet;

use crate::diff::{self, Comparison, Pair, ThreeWay};
use crate::engine::plan::Job;
use crate::files::View;
use crate::finding::{Change, Drift, Review};
use crate::model::{Bundle, Family, Object};
use crate::review::{self, Transition};
use crate::text::shorten;

/// The review from upstream to ours, for a job with no base.
pub fn of_sides(job: &Job, comparison: &Comparison<'_>, ours: &Bundle) -> Review {
    let covered = Covered::all(comparison);

    Review {
        pair: job.name.clone(),
        units: Vec::new(),
        from: job.upstream_name().unwrap_or_default(),
        to: job.ours.paths.join(" "),
        lines: review::lines(covered.transitions(), ours, &job.ours.settings),
        since_base: None,
        left_out: 0,
    }
}

/// The review of one unit, from its earlier commit to now.
pub fn of_change(job: &Job, comparison: &Comparison<'_>, now: &Bundle, unit: String) -> Review {
    let name_of = |view: &View| match view.revision() {
        _ if view.is_work_tree() => "the work tree".to_owned(),
        Some(revision) if !revision.is_empty() => revision.to_owned(),
        _ => "the change".to_owned(),
    };
    let earlier = job.earlier.first();

    Review {
        pair: None,
        units: vec![unit],
        from: earlier.map(|it| name_of(&it.view)).unwrap_or_default(),
        to: name_of(&job.ours.view),
        lines: review::lines(
            Covered::all(comparison).transitions(),
            now,
            &job.ours.settings,
        ),
        since_base: None,
        left_out: 0,
    }
}

/// The review from the base to upstream, without the objects that we do not have.
pub fn of_upgrade(
    job: &Job,
    base_to_upstream: &Comparison<'_>,
    upstream_to_ours: &Comparison<'_>,
    three_way: &ThreeWay<'_>,
    upstream: &Bundle,
) -> Review {
    let followed = followed_objects(upstream_to_ours, three_way);
    let is_followed = |family: Family<'_>| followed.contains(&family.as_ptr());

    let mut covered = Covered::all(base_to_upstream);
    let all_objects = covered.object_count();
    covered.changed.retain(|pair| is_followed(pair.new));
    covered.removed.retain(|family| is_followed(family));

    let since_base = covered.drift();
    Review {
        pair: job.name.clone(),
        units: Vec::new(),
        from: job.base_name().unwrap_or_else(|| "base".to_owned()),
        to: job.upstream_name().unwrap_or_default(),
        lines: review::lines(covered.transitions(), upstream, &job.ours.settings),
        since_base: Some(since_base),
        left_out: all_objects - covered.object_count(),
    }
}

/// The objects of upstream and of the base that ours has a copy of, or is to get. Each is identified by its address in
/// memory.
fn followed_objects(
    upstream_to_ours: &Comparison<'_>,
    three_way: &ThreeWay<'_>,
) -> HashSet<*const Object> {
    let mut followed = HashSet::default();
    for pair in &upstream_to_ours.pairs {
        followed.insert(pair.old.as_ptr());
    }
    for new in &three_way.new_objects {
        followed.insert(new.upstream.as_ptr());
    }
    for removed in &three_way.removed_objects {
        followed.insert(removed.base.as_ptr());
    }
    followed
}

/// The objects that a review covers.
struct Covered<'a> {
    changed: Vec<&'a Pair<'a>>,
    added: &'a [Family<'a>],
    removed: Vec<Family<'a>>,
}

impl<'a> Covered<'a> {
    /// Every object that differs in a comparison.
    fn all(comparison: &'a Comparison<'a>) -> Self {
        let pairs = comparison.pairs.iter();
        Self {
            changed: pairs.filter(|pair| !pair.differences.is_empty()).collect(),
            added: &comparison.added,
            removed: comparison.removed.clone(),
        }
    }

    fn object_count(&self) -> usize {
        self.changed.len() + self.added.len() + self.removed.len()
    }

    /// The objects, as the writer of the review takes them.
    fn transitions(&self) -> Vec<Transition<'a>> {
        let mut transitions = Vec::with_capacity(self.object_count());
        for pair in &self.changed {
            transitions.push(Transition::changed(pair));
        }
        for family in self.added {
            transitions.push(Transition::added(&family[0]));
        }
        for family in &self.removed {
            transitions.push(Transition::removed(&family[0]));
        }
        transitions
    }

    /// Each changed field, and each object that is added or removed, for the reports that list them all.
    fn drift(&self) -> Vec<Drift> {
        let mut all = Vec::new();
        for pair in &self.changed {
            for difference in &pair.differences {
                let drift = difference.to_drift(&pair.new[0]);
                all.push(without_huge_texts(drift));
            }
        }
        for family in self.added {
            all.push(diff::whole_object(Change::Added, &family[0]));
        }
        for family in &self.removed {
            all.push(diff::whole_object(Change::Removed, &family[0]));
        }
        all
    }
}

/// Cuts huge strings short. Nobody reads them, and each copy of the report would hold them again.
fn without_huge_texts(mut drift: Drift) -> Drift {
    const MOST_CHARACTERS: usize = 1 << 20;

    for side in drift.upstream.iter_mut().chain(&mut drift.ours) {
        if let Some(text) = side.value.as_str()
            && text.len() > MOST_CHARACTERS
        {
            side.value = shorten(text, MOST_CHARACTERS).into_owned().into();
        }
    }
    drift
}

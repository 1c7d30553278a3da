//! Tells the user what a pair's settings kept out of its comparison, so that nothing is passed over silently. A pair is
//! an upstream and ours, the user's copy of it.
//!
//! Two things are reported: upstream's objects that the pair's `track` setting leaves out, and each match in the config
//! file (an upstream object and its name in ours) that names a missing object.

use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::Unchecked;
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::policy::CONFIG_NAME;
use crate::read::Loaded;
use crate::settings::ObjectName;

const UNTRACKED: Unchecked = Unchecked {
    noun: "upstream object",
    why: "that the pair does not track",
};
const UNMATCHED: Unchecked = Unchecked {
    noun: "stated match",
    why: "with no such object",
};

impl Sides {
    /// Counts what the pair's `track` leaves out, and lists its matches that name a missing object.
    pub fn count_left_out(&self, job: &Job, outcome: &mut Outcome) {
        let Some(upstream) = &self.upstream else {
            return;
        };
        let mapping = &job.ours.settings.mapping;

        for family in upstream.bundle.families() {
            if !mapping.tracked.includes(&family[0].identity) {
                *outcome.unchecked.entry(UNTRACKED).or_default() += 1;
            }
        }

        for [upstream_name, our_name] in &mapping.matches {
            let lacking = if !has_object(upstream, upstream_name) {
                format!("upstream has no {upstream_name}")
            } else if !has_object(&self.ours, our_name) {
                format!("ours has no {our_name}")
            } else {
                continue;
            };

            *outcome.unchecked.entry(UNMATCHED).or_default() += 1;
            outcome.skipped.push(Skipped {
                file: CONFIG_NAME.into(),
                reason: format!("a match: {lacking}"),
            });
        }
    }
}

fn has_object(side: &Loaded, name: &ObjectName) -> bool {
    let mut objects = side.bundle.objects().iter();
    objects.any(|object| name.names(&object.identity))
}

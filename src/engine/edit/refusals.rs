//! Finds the objects that the API server would take before an edit, and refuse after it.
//!
//! Half of a change can be worse than no change, as when a variable gains `valueFrom` and keeps its `value`.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::diff::{Comparison, Pair};
use crate::edit::Refusal;
use crate::finding::{Finding, Rule, Severity};
use crate::model::{Bundle, Crds, Object, Path};
use crate::rules::{self, Inputs};
use crate::settings::Settings;
use crate::validate::{DUPLICATE_ENTRY, INVALID_VALUE, MISSING_FIELD, UNKNOWN_FIELD, WRONG_TYPE};

pub const REFUSED: Refusal = Refusal(
    "the API server would refuse it together with the rest of our object, which must change too",
);

pub struct Server<'a> {
    pub settings: &'a Settings,
    pub crds: &'a Crds<'a>,
    /// A fault that upstream has too does not stop the edit, and is reported once the edits are made.
    pub upstream: Option<&'a Bundle>,
}

/// Identifies a fault by its rule and the keys of its path. List positions are left out, since an edit may change them.
type Fault = (&'static Rule, Vec<String>);

impl Server<'_> {
    /// Each object as it was, with the path of a new fault. `result` compares the two `bundles`, which hold the objects
    /// before and after the edit.
    pub fn new_refusals<'c>(
        &self,
        result: &Comparison<'c>,
        bundles: [&Bundle; 2],
    ) -> Vec<(&'c Object, Path)> {
        let [old, new] = bundles;
        let old_inputs = Inputs::new(old, self.crds, self.settings);
        let new_inputs = Inputs::new(new, self.crds, self.settings);

        let check = |pair: &Pair<'c>| {
            let object = &pair.old[0];
            let paths = self.new_faults(pair, &old_inputs, &new_inputs);
            paths.into_iter().map(move |path| (object, path))
        };
        result.pairs.par_iter().flat_map_iter(check).collect()
    }

    fn new_faults(
        &self,
        pair: &Pair<'_>,
        old_inputs: &Inputs<'_>,
        new_inputs: &Inputs<'_>,
    ) -> Vec<Path> {
        // A custom resource is judged by a CRD, whose own edit may be waiting for a later round of edits.
        if pair.differences.is_empty() || pair.new[0].api.is_none() {
            return Vec::new();
        }

        let mut refusals = refusals_of(pair.new, new_inputs);
        if refusals.is_empty() {
            return Vec::new();
        }

        let mut known = refusals_of(pair.old, old_inputs);
        // A value of the wrong type keeps the rest of its object from being judged.
        if known.iter().any(|finding| finding.rule == WRONG_TYPE) {
            return Vec::new();
        }

        if let Some(upstream) = self.upstream {
            let inputs = Inputs::new(upstream, self.crds, self.settings);
            known.extend(refusals_of(
                upstream.of_kind(pair.new[0].group(), pair.new[0].kind()),
                &inputs,
            ));
        }

        let known: HashSet<Fault> = known.iter().map(fault_of).collect();
        refusals.retain(|finding| !known.contains(&fault_of(finding)));
        refusals.into_iter().map(|finding| finding.path).collect()
    }
}

fn fault_of(finding: &Finding) -> Fault {
    (
        finding.rule,
        finding.path.keys().map(str::to_owned).collect(),
    )
}

fn refusals_of<'o>(
    objects: impl IntoIterator<Item = &'o Object>,
    inputs: &Inputs<'_>,
) -> Vec<Finding> {
    let server_rules = [
        UNKNOWN_FIELD,
        WRONG_TYPE,
        MISSING_FIELD,
        INVALID_VALUE,
        DUPLICATE_ENTRY,
    ];
    let mut refusals = Vec::new();

    for object in objects {
        for finding in rules::check_object(object, inputs).found {
            if finding.severity == Severity::Error && server_rules.contains(&finding.rule) {
                refusals.push(finding);
            }
        }
    }
    refusals
}

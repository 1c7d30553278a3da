//! Puts each difference between two renders at the line that caused it.

use crate::diff::{self, Comparison, Difference};
use crate::finding::{Change, Drift};
use crate::model::{Node, Object, Provenance};

/// The drift of a comparison, each entry at its cause.
pub fn drift(comparison: &Comparison<'_>) -> Vec<Drift> {
    let mut all = Vec::new();
    for pair in &comparison.pairs {
        for difference in &pair.differences {
            all.push(at_its_cause(difference, &pair.new[0]));
        }
    }
    for family in &comparison.added {
        all.push(diff::whole_object(Change::Added, &family[0]));
    }
    for family in &comparison.removed {
        all.push(diff::whole_object(Change::Removed, &family[0]));
    }

    all
}

/// A difference whose sides are at the user's values, where a template only copies those.
fn at_its_cause(difference: &Difference<'_>, object: &Object) -> Drift {
    let mut drift = difference.to_drift(object);

    let sides = [
        (&mut drift.upstream, difference.old),
        (&mut drift.ours, difference.new),
    ];
    for (side, node) in sides {
        if let Some(side) = side
            && let Some(value) = value_behind(node)
        {
            side.place = value.place();
        }
    }
    drift
}

fn value_behind(node: Node<'_>) -> Option<Node<'_>> {
    match &node.document().provenance {
        Provenance::Built(tracer) if !node.is_secret() => tracer.value_behind(node),
        _ => None,
    }
}

//! Properties of `compare` on generated bundles. Seeds are fixed, and a failure names its own.

use fastrand::Rng;
use serde_json::Value;

use crate::generate::{SEEDS, as_json, bundle, changed, leaves, reorder, restyled};
use crate::support::compare;

fn never_drifts(rewrite: impl Fn(Vec<Value>, &mut Rng) -> String) {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let bundle = bundle(rng);
        let (upstream, objects) = (as_json(&bundle), bundle.len());
        let ours = rewrite(bundle, rng);
        let report = compare(&upstream, &ours);
        let holds = report.drift.is_empty()
            && report.errors().is_empty()
            && report.summary["objects"] == objects;
        assert!(holds, "seed {seed}: {report}\n{ours}");
    }
}

#[test]
fn a_bundle_equals_itself() {
    never_drifts(|bundle, _| as_json(&bundle));
}

#[test]
fn reordering_is_not_drift() {
    never_drifts(|mut bundle, rng| {
        rng.shuffle(&mut bundle);
        bundle.iter_mut().for_each(|object| reorder(object, rng));
        as_json(&bundle)
    });
}

#[test]
fn restyling_is_not_drift() {
    never_drifts(|bundle, rng| restyled(&bundle, rng));
}

#[test]
fn any_one_changed_value_is_found_in_its_object() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let upstream = bundle(rng);
        for (index, object) in upstream.iter().enumerate() {
            let pointer = rng.choice(leaves(object, "")).unwrap();
            let mut ours = upstream.clone();
            let leaf = ours[index].pointer_mut(&pointer).unwrap();
            *leaf = changed(leaf);
            let names = [object, &ours[index]].map(|object| object["metadata"]["name"].as_str());
            let report = compare(&as_json(&upstream), &restyled(&ours, rng));
            let is_confined = report
                .drift
                .iter()
                .all(|drift| names.contains(&drift.object.name.as_deref()));
            // A changed key or identity may show as one removal and one addition.
            let is_found = matches!(report.drift.len(), 1 | 2);
            assert!(
                is_found && is_confined,
                "seed {seed}, object {index}, {pointer}: {report}"
            );
        }
    }
}

//! What holds for `kcheck sync` whatever upstream changes and however our files are laid out.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::generate::{SEEDS, as_json, bundle, changed, leaves, object, restyled, text, word};
use crate::support::Workspace;

const SYNC: &str = "sync new.yaml ours.yaml --base base.yaml --write";

/// Changes, removes, adds or moves something.
fn mutate(bundle: &mut Vec<Value>, rng: &mut Rng) {
    let index = rng.usize(..bundle.len());
    let is_free = |pointer: &String| {
        pointer.matches('/').count() > 1
            && !["/metadata/name", "/metadata/namespace"].contains(&&pointer[..])
    };
    let Some(pointer) = rng.choice(
        leaves(&bundle[index], "")
            .into_iter()
            .filter(is_free)
            .collect::<Vec<_>>(),
    ) else {
        return;
    };
    let mut parents = pointer
        .rmatch_indices('/')
        .map(|(at, _)| &pointer[..at])
        .filter(|parent| !["", "/metadata"].contains(parent));
    let parent = parents.nth(rng.usize(..2)).unwrap_or(&pointer).to_owned();
    match (rng.u8(..10), bundle[index].pointer_mut(&parent).unwrap()) {
        (0..=1, Value::Object(map)) => {
            _ = map.shift_remove(&rng.choice(map.keys().cloned().collect::<Vec<_>>()).unwrap())
        }
        (0..=1, Value::Array(items)) => _ = items.remove(rng.usize(..items.len())),
        (2..=3, Value::Object(map)) => {
            _ = map.shift_insert(rng.usize(..=map.len()), word(rng), json!(text(rng)))
        }
        (2..=3, Value::Array(items)) => {
            let new = if items[0].is_object() {
                json!({"name": word(rng), "list": [text(rng)]})
            } else {
                json!(text(rng))
            };
            items.insert(rng.usize(..=items.len()), new);
        }
        (4, Value::Array(items)) => items.reverse(),
        (5, _) => bundle.push(object(rng)),
        (6, _) if index > 0 => _ = bundle.remove(index),
        _ => bundle[index]
            .pointer_mut(&pointer)
            .map(|value| *value = changed(value))
            .unwrap(),
    }
}

fn saved(bundle: &[Value], rng: &mut Rng) -> String {
    let yaml = || {
        bundle
            .iter()
            .map(|object| {
                format!(
                    "---\n{}",
                    serde_yaml::to_string(object)
                        .unwrap()
                        .replace(" yes\n", " 'yes'\n")
                        .replace(" on:", " 'on':")
                )
            })
            .collect()
    };
    let text: String = match rng.u8(..4) {
        0 => as_json(bundle),
        1 => yaml(),
        _ => restyled(bundle, rng),
    };
    let text = if rng.bool() {
        text.trim_end().to_owned()
    } else {
        text
    };
    if rng.bool() {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

#[test]
fn with_no_upstream_change_nothing_changes() {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let base = bundle(rng);
        let mut own = base.clone();
        (0..3).for_each(|_| mutate(&mut own, rng));
        let (workspace, ours) = (Workspace::new(), saved(&own, rng));
        workspace
            .write("base.yaml", as_json(&base))
            .write("new.yaml", restyled(&base, rng))
            .write("ours.yaml", &ours);
        workspace.kcheck(SYNC).exits(0).says("Nothing to change");
        assert_eq!(workspace.read("ours.yaml"), ours, "seed {seed}");
    }
}

#[test]
fn an_untouched_copy_becomes_the_new_upstream() {
    for seed in 0..std::env::var("KCHECK_SEEDS").map_or(SEEDS.end, |count| count.parse().unwrap()) {
        let rng = &mut Rng::with_seed(seed);
        let base = bundle(rng);
        let mut new = base.clone();
        (0..rng.usize(1..10)).for_each(|_| mutate(&mut new, rng));
        let (workspace, ours) = (Workspace::new(), saved(&base, rng));
        workspace
            .write("base.yaml", as_json(&base))
            .write("new.yaml", as_json(&new))
            .write("ours.yaml", &ours);
        let synced = workspace.report(SYNC);
        let text = workspace.read("ours.yaml");
        let left = workspace
            .kcheck("compare new.yaml ours.yaml --format short")
            .stdout;
        assert!(
            !left.contains("[drift]"),
            "seed {seed}: {left}\n{:?}",
            synced
                .findings
                .iter()
                .map(|f| (&f.message, &f.help))
                .collect::<Vec<_>>()
        );
        assert_eq!(
            text.replace("\r\n", "").contains('\n'),
            !ours.contains('\r'),
            "seed {seed}"
        );
        workspace.kcheck(SYNC).says("Nothing to change");
    }
}

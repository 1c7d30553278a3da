//! The laws of a sync, on seeded releases with roles, webhooks and keyed lists.
//!
//! The result is judged here, without kcheck: a role by asking it every request of a small world, and the rest as JSON.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::generate::{SEEDS, as_json, restyled, word};
use crate::support::Workspace;

const GROUPS: [&str; 2] = ["widgets.example.com", "gadgets.example.com"];
const RESOURCES: [&str; 4] = ["widgets", "widgets/status", "gadgets", "gizmos"];
const NAMES: [&str; 2] = ["first", "second"];
const VERBS: [&str; 5] = ["get", "list", "update", "patch", "delete"];

const ROLE: usize = 0;
const WEBHOOKS: usize = 1;
const DEPLOYMENT: usize = 2;
const POD: &str = "/spec/template/spec";

type Release = Vec<Value>;

fn seeds() -> std::ops::Range<u64> {
    match std::env::var("KCHECK_SEEDS") {
        Ok(count) => 0..count.parse().unwrap(),
        Err(_) => SEEDS,
    }
}

/// A wildcard, or some of the words.
fn some_of(words: &[&str], rng: &mut Rng) -> Value {
    if rng.u8(..5) == 0 {
        return json!(["*"]);
    }

    let count = rng.usize(1..=words.len().min(3));
    json!(rng.choose_multiple(words.iter().copied(), count))
}

fn rule(rng: &mut Rng) -> Value {
    let mut rule = json!({
        "apiGroups": some_of(&GROUPS, rng),
        "resources": some_of(&RESOURCES, rng),
        "verbs": some_of(&VERBS, rng),
    });

    if rng.u8(..4) == 0 {
        rule["resourceNames"] = json!([rng.choice(NAMES)]);
    }
    rule
}

fn webhook(rng: &mut Rng) -> Value {
    let name = word(rng);

    json!({
        "name": format!("{name}.example.com"),
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "hooks", "namespace": "shop", "path": format!("/{name}")}},
        "rules": [{"apiGroups": [GROUPS[0]], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [name]}],
    })
}

fn variable(rng: &mut Rng) -> Value {
    json!({"name": word(rng).to_uppercase(), "value": word(rng)})
}

fn container(name: &str, rng: &mut Rng) -> Value {
    json!({
        "name": name,
        "image": format!("example.com/{name}:1"),
        "env": [variable(rng), variable(rng)],
        "ports": [{"name": word(rng), "containerPort": rng.u16(1024..)}],
    })
}

fn release(rng: &mut Rng) -> Release {
    let rules: Vec<Value> = (0..rng.usize(2..5)).map(|_| rule(rng)).collect();
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "manager"},
        "rules": rules,
    });

    let webhooks = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "hooks"},
        "webhooks": [webhook(rng), webhook(rng), webhook(rng)],
    });

    let pod = json!({"containers": [container("manager", rng), container("proxy", rng)]});
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "manager", "namespace": "shop"},
        "spec": {
            "selector": {"matchLabels": {"app": "manager"}},
            "template": {"metadata": {"labels": {"app": "manager"}}, "spec": pod},
        },
    });
    vec![role, webhooks, deployment]
}

fn list<'a>(object: &'a mut Value, pointer: &str) -> &'a mut Vec<Value> {
    object.pointer_mut(pointer).unwrap().as_array_mut().unwrap()
}

fn change_role(role: &mut Value, rng: &mut Rng) {
    let rules = list(role, "/rules");
    let position = rng.usize(..rules.len());

    match rng.u8(..8) {
        0 => rules[position]["verbs"] = some_of(&VERBS, rng),
        1 => rules[position]["resources"] = some_of(&RESOURCES, rng),
        2 => rules[position]["apiGroups"] = some_of(&GROUPS, rng),
        3 => rules[position]["resourceNames"] = json!([rng.choice(NAMES)]),
        4 => {
            _ = rules[position]
                .as_object_mut()
                .unwrap()
                .shift_remove("resourceNames")
        }
        5 if rules.len() > 1 => _ = rules.remove(position),
        6 => {
            // The same grants, regrouped as one rule for each verb.
            let whole = rules.remove(position);
            for verb in whole["verbs"].as_array().unwrap() {
                let mut part = whole.clone();
                part["verbs"] = json!([verb]);
                rules.push(part);
            }
        }
        _ => rules.insert(position, rule(rng)),
    }
}

/// Adds, removes or moves an item. The list keeps at least one.
fn change_list(items: &mut Vec<Value>, new_item: Value, rng: &mut Rng) {
    match rng.u8(..3) {
        0 if items.len() > 1 => _ = items.remove(rng.usize(..items.len())),
        1 => rng.shuffle(items),
        _ => items.insert(rng.usize(..=items.len()), new_item),
    }
}

fn change_webhooks(configuration: &mut Value, rng: &mut Rng) {
    let webhooks = list(configuration, "/webhooks");
    let position = rng.usize(..webhooks.len());

    match rng.u8(..4) {
        0 => webhooks[position]["timeoutSeconds"] = json!(rng.u8(11..30)),
        1 => webhooks[position]["rules"][0]["operations"] = json!(["CREATE", "UPDATE"]),
        _ => change_list(webhooks, webhook(rng), rng),
    }
}

fn change_pod(deployment: &mut Value, rng: &mut Rng) {
    let containers = list(deployment, &format!("{POD}/containers"));
    let position = rng.usize(..containers.len());
    let chosen = &mut containers[position];

    match rng.u8(..6) {
        0 => {
            chosen["image"] = json!(format!(
                "example.com/{}:{}",
                chosen["name"].as_str().unwrap(),
                rng.u8(2..)
            ))
        }
        1 => chosen["ports"][0]["containerPort"] = json!(rng.u16(1024..)),
        2 => {
            let source = json!({"fieldRef": {"fieldPath": "metadata.name"}});
            chosen["env"][0] = json!({"name": chosen["env"][0]["name"], "valueFrom": source});
        }
        3 => containers.insert(0, container(&word(rng), rng)),
        _ => change_list(list(chosen, "/env"), variable(rng), rng),
    }
}

fn next_release(base: &Release, rng: &mut Rng) -> Release {
    let mut release = base.clone();

    for _ in 0..rng.usize(2..9) {
        match rng.u8(..4) {
            0 => change_webhooks(&mut release[WEBHOOKS], rng),
            1 => change_pod(&mut release[DEPLOYMENT], rng),
            _ => change_role(&mut release[ROLE], rng),
        }
    }
    release
}

/// Edits of our own, which upstream's changes never touch.
fn with_our_edits(release: &Release) -> Release {
    let mut edited = release.clone();

    list(&mut edited[ROLE], "/rules").push(json!({"nonResourceURLs": ["/ours"], "verbs": ["get"]}));
    edited[ROLE]["metadata"]["labels"] = json!({"team": "ours"});

    let mut own_webhook = webhook(&mut Rng::with_seed(u64::MAX));
    own_webhook["clientConfig"] = json!({"url": "https://hooks.example.com"});
    list(&mut edited[WEBHOOKS], "/webhooks").push(own_webhook);

    let containers = list(&mut edited[DEPLOYMENT], &format!("{POD}/containers"));
    let manager = containers
        .iter_mut()
        .find(|container| container["name"] == "manager")
        .unwrap();
    list(manager, "/env").push(json!({"name": "OURS", "value": "kept"}));
    manager["resources"] = json!({"limits": {"memory": "1Gi"}});

    edited
}

fn names(rule: &Value, key: &str, word: &str) -> bool {
    let words = rule[key].as_array().map_or(&[][..], Vec::as_slice);
    words.iter().any(|own| own == word || own == "*")
}

/// Each request that a role allows. The word `other` stands for all that only a wildcard grants.
fn allowed_requests(role: &Value) -> BTreeSet<String> {
    let mut allowed = BTreeSet::new();

    for rule in role["rules"].as_array().unwrap() {
        for verb in VERBS
            .into_iter()
            .chain(["other"])
            .filter(|verb| names(rule, "verbs", verb))
        {
            if names(rule, "nonResourceURLs", "/ours") {
                allowed.insert(format!("{verb} /ours"));
            }

            for group in GROUPS.into_iter().chain(["other"]) {
                for resource in RESOURCES.into_iter().chain(["other"]) {
                    for name in NAMES.into_iter().chain(["other"]) {
                        let is_named =
                            rule["resourceNames"].is_null() || names(rule, "resourceNames", name);

                        if is_named
                            && names(rule, "apiGroups", group)
                            && names(rule, "resources", resource)
                        {
                            allowed.insert(format!("{verb} {group} {resource} {name}"));
                        }
                    }
                }
            }
        }
    }
    allowed
}

/// The order of no list in these releases has a meaning.
fn sort_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(sort_lists);
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Object(fields) => {
            fields.sort_keys();
            fields.values_mut().for_each(sort_lists);
        }
        _ => {}
    }
}

fn meaning(release: &Release) -> Release {
    let mut meaning = release.clone();

    meaning[ROLE]["rules"] = json!(allowed_requests(&release[ROLE]));
    meaning.iter_mut().for_each(sort_lists);
    meaning
}

fn parse(text: &str) -> Release {
    serde_yaml::Deserializer::from_str(text)
        .map(|document| Value::deserialize(document).unwrap())
        .collect()
}

/// Syncs a file twice, and returns it. The first run must leave nothing open, and the second must change nothing.
#[track_caller]
fn synced(name: &str, ours: &str, base: &Release, new: &Release, seed: u64) -> String {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", as_json(base))
        .write("new.yaml", as_json(new))
        .write(name, ours);

    let command = format!("sync new.yaml {name} --base base.yaml --write");
    let run = workspace.kcheck(&command);
    assert_eq!(run.code, 0, "seed {seed}: {}", run.stdout);
    let result = workspace.read(name);

    let second = workspace.kcheck(&command);
    assert_eq!(second.code, 0, "seed {seed}: {}", second.stdout);
    assert_eq!(
        workspace.read(name),
        result,
        "seed {seed}: a second sync changed the file"
    );

    result
}

#[test]
fn an_untouched_copy_comes_to_mean_the_same_as_the_new_release() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let base = release(rng);
        let new = next_release(&base, rng);

        let result = synced("ours.yaml", &restyled(&base, rng), &base, &new, seed);
        assert_eq!(meaning(&parse(&result)), meaning(&new), "seed {seed}");
    }
}

#[test]
fn an_edited_copy_becomes_the_new_release_with_those_edits() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed + 1000);
        let base = release(rng);
        let new = next_release(&base, rng);
        let ours = restyled(&with_our_edits(&base), rng);

        let result = synced("ours.yaml", &ours, &base, &new, seed);
        assert_eq!(
            meaning(&parse(&result)),
            meaning(&with_our_edits(&new)),
            "seed {seed}"
        );
    }
}

#[test]
fn a_template_renders_as_the_new_release_and_keeps_its_variable() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed + 2000);
        let base = release(rng);
        let new = next_release(&base, rng);

        let documents: Vec<String> = base
            .iter()
            .map(|object| serde_yaml::to_string(object).unwrap())
            .collect();
        let template = documents
            .join("---\n")
            .replace("namespace: shop", "namespace: {{ namespace }}");

        let result = synced("ours.yaml.j2", &template, &base, &new, seed);
        assert!(!result.contains("shop"), "seed {seed}: {result}");

        let rendered = result.replace("{{ namespace }}", "shop");
        assert_eq!(meaning(&parse(&rendered)), meaning(&new), "seed {seed}");
    }
}

//! Random templates take random upgrades, and real Jinja2 says what that did under every setting of their conditions.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::server::succeed;
use crate::support::Workspace;

const CONDITIONS: usize = 3;
const RENDER: &str = "import itertools, json, sys, jinja2, yaml
def renders(text, values):
    template = jinja2.Template(text, trim_blocks=True, undefined=jinja2.StrictUndefined)
    for setting in itertools.product([True, False], repeat=3):
        own = dict(zip(['c0', 'c1', 'c2'], setting), more=['loop-a', 'loop-b'] if setting[0] else [])
        yield [d for d in yaml.safe_load_all(template.render(**values, **own)) if d]
print(json.dumps([[list(renders(*state)) for state in case] for case in json.load(open('cases.json'))]))";

/// A line of upstream's. One with a slot is something that a release may change, at that object and path.
#[derive(Clone)]
struct Line {
    lead: &'static str,
    key: String,
    value: String,
    slot: Option<(&'static str, String)>,
}

impl Line {
    fn fixed(text: &'static str) -> Self {
        Self {
            lead: text,
            key: String::new(),
            value: String::new(),
            slot: None,
        }
    }

    fn with(&self, value: &str) -> String {
        format!("{}{}{value}\n", self.lead, self.key)
    }

    /// Another of its sort, which no other line has.
    fn sibling(&self, name: &str) -> Self {
        let own = self
            .key
            .trim_start_matches('-')
            .split([':', '=', ' '])
            .next()
            .unwrap_or_default();
        let rename = |text: &str| {
            if own.is_empty() {
                text.to_owned()
            } else {
                text.replace(own, name)
            }
        };
        let slot = self
            .slot
            .as_ref()
            .map(|(object, path)| (*object, rename(path)));
        Self {
            lead: self.lead,
            key: rename(&self.key),
            value: format!("{name}-value"),
            slot,
        }
    }
}

fn base() -> Vec<Line> {
    let some = |lead, key: &str, object, path: &str| {
        let line = |name: &str| Line {
            lead,
            key: key.replace('@', name),
            value: format!("{name}-{object}{}", lead.len()),
            slot: Some((object, path.replace('@', name))),
        };
        ["one", "two", "three"].map(line)
    };
    let mut lines = vec![Line::fixed(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  fixed: x",
    )];
    lines.extend(some("  ", "@: ", "settings", "data.@"));
    lines.push(Line::fixed("  text: |\n    first line"));
    lines.extend(some("    ", "@ ", "settings", "data.text"));
    lines.push(Line::fixed(
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: pod\nspec:\n  containers:\n  - name: app",
    ));
    lines.push(Line::fixed("    image: app\n    args:\n    - --fixed"));
    lines.extend(some(
        "    - ",
        "--@=",
        "pod",
        "spec.containers[name=app].args",
    ));
    lines.push(Line::fixed("    env:\n    - name: FIXED"));
    lines.extend(
        some(
            "    - name: ",
            "@\n      value: ",
            "pod",
            "spec.containers[name=app].env[name=@]",
        )
        .map(|line| Line {
            key: line.key.replace('\n', " \n"),
            ..line
        }),
    );
    lines.push(Line::fixed(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: role\nrules:",
    ));
    lines.push(Line::fixed(
        "- verbs: [get]\n  apiGroups: [example.com]\n  resources:\n  - fixed",
    ));
    lines.extend(some("  - ", "", "role", "rules"));
    lines
}

fn plain(lines: &[Line]) -> String {
    lines.iter().map(|line| line.with(&line.value)).collect()
}

/// Our copy, with the values that make it the base when every condition holds, our own lines aside.
fn template(lines: &[Line], rng: &mut Rng) -> (String, serde_json::Map<String, Value>) {
    let (mut text, mut values) = (String::new(), serde_json::Map::new());
    for (index, line) in lines.iter().enumerate() {
        let (plain, own) = (line.with(&line.value), line.sibling(&format!("own{index}")));
        let condition = format!("{{% if c{} %}}\n", rng.usize(..CONDITIONS));
        text += &match rng.u8(..14) {
            _ if line.slot.is_none() => plain,
            0 | 1 => {
                values.insert(format!("v{index}"), json!(line.value));
                line.with(&format!("{{{{ v{index} }}}}"))
            }
            2 => format!("{condition}{plain}{{% endif %}}\n"),
            3 => format!("{plain}{condition}{}{{% endif %}}\n", own.with(&own.value)),
            4 => format!(
                "{condition}{plain}{{% else %}}\n{}{{% endif %}}\n",
                line.with(&format!("else{index}"))
            ),
            5 if line.key.starts_with("--") => {
                format!(
                    "{{% for it in more %}}\n{}{{{{ it }}}}\n{{% endfor %}}\n{plain}",
                    line.lead
                )
            }
            6 => format!("{plain}{{% set s{index} = 1 %}}\n"),
            7 => format!("{}{plain}", own.with(&own.value)),
            8 => line.with(&format!("edited{index}")),
            _ => plain,
        };
    }
    (text, values)
}

/// Where upstream changed something, and the words of what it took out and put in.
struct Upgrade {
    slot: (&'static str, String),
    words: Vec<String>,
    added: Option<String>,
}

fn release(lines: &mut Vec<Line>, rng: &mut Rng) -> Vec<Upgrade> {
    let mut upgrades: Vec<Upgrade> = Vec::new();
    for round in 0..rng.usize(1..8) {
        let at = rng.usize(..lines.len());
        let (line, name) = (lines[at].clone(), format!("new{round}"));
        let Some(slot) = line
            .slot
            .clone()
            .filter(|slot| upgrades.iter().all(|it| it.slot != *slot))
        else {
            continue;
        };
        let key = line
            .key
            .split([':', '=', ' '])
            .next()
            .unwrap_or_default()
            .to_owned();
        let old = match key {
            _ if key.is_empty() => line.value.clone(),
            _ if slot.1.contains(&key) => slot.1.clone(),
            _ => format!("{}={key}", slot.1),
        };
        upgrades.push(match rng.u8(..3) {
            0 if !line.key.is_empty() => {
                lines[at].value.clone_from(&name);
                Upgrade {
                    slot,
                    words: vec![old],
                    added: Some(name),
                }
            }
            1 => {
                lines.remove(at);
                Upgrade {
                    slot,
                    words: vec![old],
                    added: None,
                }
            }
            _ => {
                lines.insert(at + rng.usize(..2), line.sibling(&name));
                Upgrade {
                    slot: line.sibling(&name).slot.unwrap(),
                    words: vec![name.clone()],
                    added: Some(name),
                }
            }
        });
    }
    upgrades
}

/// Each scalar, and each line of a text, after its path. A role's are its resources.
fn facts(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(key, it)| {
            facts(it, format!("{path}.{key}").trim_start_matches('.'), found)
        }),
        Value::Array(items) => items.iter().for_each(|item| match item["name"].as_str() {
            Some(name) => facts(item, &format!("{path}[name={name}]"), found),
            None => facts(item, path, found),
        }),
        Value::String(text) => found.extend(text.lines().map(|line| format!("{path}={line}"))),
        other => _ = found.insert(format!("{path}={other}")),
    }
}

#[test]
#[ignore = "extra: needs Jinja2"]
fn renders_differ_by_what_was_taken_and_the_account_has_every_change() {
    let (mut cases, mut accounts) = (Vec::new(), Vec::new());
    for seed in 0..std::env::var("KCHECK_SEEDS").map_or(150, |count| count.parse().unwrap()) {
        let (rng, workspace, mut lines) = (&mut Rng::with_seed(seed), Workspace::new(), base());
        let (ours, values) = template(&lines, rng);
        workspace
            .write("base.yaml", plain(&lines))
            .write("ours.yaml.j2", &ours);
        let upgrades = release(&mut lines, rng);
        let mut known = values.clone();
        known.insert("c0".to_owned(), json!(rng.bool()));
        workspace
            .write("new.yaml", plain(&lines))
            .write("vars.json", Value::from(known).to_string());
        let flags = if rng.u8(..3) == 0 {
            "--vars vars.json"
        } else {
            ""
        };
        let run = workspace.kcheck(&format!(
            "sync new.yaml ours.yaml.j2 --base base.yaml --write --format json {flags}"
        ));
        let synced = workspace.read("ours.yaml.j2");
        let story = format!(
            "seed {seed} {flags}\n{ours}\nbecame\n{synced}\nfor\n{}\n{run}",
            plain(&lines)
        );
        let account = run.json()["account"]
            .as_array()
            .unwrap_or_else(|| panic!("{story}"))
            .clone();
        let is_open = account
            .iter()
            .any(|entry| entry["outcome"] == "conflict" || entry["outcome"] == "manual");
        assert_eq!(
            (account.len(), run.code),
            (upgrades.len(), i32::from(is_open)),
            "{story}"
        );
        let tags = |text: &str| text.matches("{{").count() + text.matches("{%").count();
        let is_removal =
            |entry: &&Value| entry["change"] == "removed" || entry["path"] == "data.text";
        let removals = account
            .iter()
            .filter(is_removal)
            .filter(|entry| entry["outcome"] == "taken")
            .count();
        assert!(
            (tags(&synced)..=tags(&synced) + removals).contains(&tags(&ours)),
            "{story}"
        );
        // The file of variables follows upstream too.
        let mut followed: Value = serde_json::from_str(&workspace.read("vars.json")).unwrap();
        followed.as_object_mut().unwrap().remove("c0");
        cases.push(json!([[ours, values], [synced, followed]]));
        accounts.push((upgrades, account, story));
    }
    let workspace = Workspace::new();
    workspace.write("cases.json", Value::from(cases).to_string());
    let renders: Vec<[Vec<Value>; 2]> =
        serde_json::from_str(&succeed(workspace.command("python3").args(["-c", RENDER]))).unwrap();
    let mut taken_in_all = 0;
    for ((upgrades, account, story), [before, after]) in accounts.iter().zip(renders) {
        let outcome = |Upgrade {
                           slot: (object, path),
                           ..
                       }: &Upgrade| {
            let is_it = |entry: &&Value| {
                entry["object"]["name"] == *object
                    && entry["path"].as_str().unwrap().starts_with(path)
            };
            account
                .iter()
                .find(is_it)
                .unwrap_or_else(|| panic!("no entry for {path}: {story}"))["outcome"]
                .as_str()
                .unwrap()
        };
        let taken: Vec<&Upgrade> = upgrades
            .iter()
            .filter(|it| outcome(it) == "taken")
            .collect();
        taken_in_all += taken.len();
        let [before, after] = [before, after].map(|renders| {
            let of = |render: &Value| {
                let mut found = BTreeSet::new();
                facts(render, "", &mut found);
                found
            };
            renders.iter().map(of).collect::<Vec<_>>()
        });
        for fact in before
            .iter()
            .zip(&after)
            .flat_map(|(before, after)| before.symmetric_difference(after))
        {
            assert!(
                taken
                    .iter()
                    .flat_map(|it| &it.words)
                    .any(|word| fact.contains(word)),
                "{fact} changed: {story}"
            );
        }
        for upgrade in upgrades
            .iter()
            .filter(|it| matches!(outcome(it), "taken" | "already"))
        {
            let has =
                |facts: &BTreeSet<String>, word: &str| facts.iter().any(|fact| fact.contains(word));
            let is_in = match &upgrade.added {
                // What upstream adds is under no switch of ours.
                Some(word) if upgrade.words.contains(word) => {
                    after.iter().all(|facts| has(facts, word))
                }
                Some(word) => after.iter().any(|facts| has(facts, word)),
                None => after.iter().any(|facts| !has(facts, &upgrade.words[0])) || before == after,
            };
            assert!(is_in, "{:?} is not in: {story}", upgrade.slot);
        }
    }
    assert!(
        taken_in_all > accounts.len(),
        "only {taken_in_all} changes were taken"
    );
}

//! Laws that hold for seeded random edits of a manifest.

use fastrand::Rng;

use super::*;

#[derive(Clone)]
enum Value {
    Scalar(u32),
    Mapping(Vec<(String, Value)>),
    /// Items with a name and one field.
    List(Vec<(String, Value)>),
}

fn random_value(random: &mut Rng, depth: u32) -> Value {
    if depth == 0 || (depth < 3 && random.u8(..3) == 0) {
        // Few values, so that many lines are alike.
        return Value::Scalar(random.u32(..2));
    }

    let names = (0..random.usize(2..5)).map(|index| format!("k{index}"));
    let members = names
        .map(|name| (name, random_value(random, depth - 1)))
        .collect();
    if depth < 3 && random.bool() {
        Value::List(members)
    } else {
        Value::Mapping(members)
    }
}

fn render(value: &Value, column: usize) -> String {
    let margin = " ".repeat(column);
    let member = |(name, inner): &(String, Value)| match value {
        Value::List(_) => format!(
            "{margin}- name: {name}\n{margin}  value:{}",
            render(inner, column + 4)
        ),
        _ => format!("{margin}{name}:{}", render(inner, column + 2)),
    };

    match value {
        Value::Scalar(number) => format!(" {number}\n"),
        Value::Mapping(members) | Value::List(members) => {
            format!("\n{}", members.iter().map(member).collect::<String>())
        }
    }
}

/// Edits what `side` owns: it adds members of its own name, and changes or removes the scalars with its numbers.
fn edit(value: &mut Value, side: usize, seed: u64) {
    let (Value::Mapping(members) | Value::List(members)) = value else {
        return;
    };
    let seed_of = |number: usize| Rng::with_seed(seed ^ number as u64).u64(..);

    members.retain_mut(|(name, inner)| {
        let Ok(number) = name[1..].parse::<usize>() else {
            return true;
        };
        let choice = seed_of(number + 1) % 6;
        match inner {
            Value::Scalar(_) if number % 2 != side => {}
            Value::Scalar(_) if choice == 0 && number >= 2 => return false,
            Value::Scalar(old) if choice < 3 => *old = 1 - *old,
            _ => edit(inner, side, seed_of(number + 1)),
        }
        true
    });

    let mut random = Rng::with_seed(seed_of(100 + side));
    if random.u8(..4) == 0 {
        let added = (format!("by-{side}"), random_value(&mut random, 1));
        members.insert(random.usize(..20) % (members.len() + 1), added);
    }
}

/// Each scalar with its path, in no regard to order.
fn facts(text: &str) -> Vec<String> {
    fn collect(value: &serde_yaml::Value, path: &str, facts: &mut Vec<String>) {
        if let Some(mapping) = value.as_mapping() {
            for (key, inner) in mapping {
                collect(inner, &format!("{path}.{}", key.as_str().unwrap()), facts);
            }
        } else if let Some(items) = value.as_sequence() {
            for item in items {
                collect(
                    &item["value"],
                    &format!("{path}[{:?}]", item["name"]),
                    facts,
                );
            }
        } else {
            facts.push(format!("{path}={value:?}"));
        }
    }

    let mut facts = Vec::new();
    collect(&serde_yaml::from_str(text).unwrap(), "", &mut facts);
    facts.sort();
    facts
}

/// The base, upstream, ours, and the base with the edits of both.
fn versions(seed: u64) -> [String; 4] {
    let base = random_value(&mut Rng::with_seed(seed), 3);

    [&[][..], &[0], &[1], &[0, 1]].map(|sides| {
        let mut value = base.clone();
        for &side in sides {
            edit(&mut value, side, seed);
        }
        format!("top:{}", render(&value, 2))
    })
}

#[test]
fn a_side_that_did_not_change_gives_the_other() {
    for seed in 0..100 {
        let [base, upstream, ours, _] = versions(seed);
        assert_merges("v.yaml", [&base, &upstream, &base], &upstream);
        assert_merges("v.yaml", [&base, &base, &ours], &ours);
    }
}

#[test]
fn disjoint_edits_both_arrive_once() {
    for seed in 0..500 {
        let [base, upstream, ours, both] = versions(seed);
        let (merged, conflicts) = merge_file("v.yaml", [&base, &upstream, &ours], None);

        assert_eq!(conflicts, [], "seed {seed}");
        assert_eq!(facts(&merged), facts(&both), "seed {seed}");
        assert_eq!(
            merge_file("v.yaml", [&base, &upstream, &merged], None).0,
            merged,
            "seed {seed}"
        );
    }
}

#[test]
fn a_conflict_names_our_lines_in_any_text() {
    const LINES: [&str; 18] = [
        "a: 1\n",
        "a: é\n",
        "b:\n",
        "  c: [x]\n",
        "  - name: x\n",
        "    d: |\n",
        "- e\n",
        "-\n",
        "---\n",
        "\n",
        "# note\n",
        "{{- if .a }}\n",
        "{{- else }}\n",
        "{{- end }}\n",
        "  {{ toYaml . | indent 2 }}\n",
        "{{/*\n",
        "*/}}\n",
        "\t\"f\": {\n",
    ];

    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let base: Vec<_> = (0..10)
            .map(|_| LINES[random.usize(..LINES.len())])
            .collect();
        let [upstream, ours] = [(); 2].map(|()| {
            let mut lines = base.clone();
            for _ in 0..2 {
                let at = random.usize(..lines.len());
                lines.splice(
                    at..at + random.usize(..2),
                    [LINES[random.usize(..LINES.len())]],
                );
            }
            lines.concat()
        });

        let (merged, conflicts) = merge_file("t.yaml", [&base.concat(), &upstream, &ours], None);
        for conflict in conflicts {
            for (text, lines) in [
                (&ours, &conflict.lines_before),
                (&merged, &conflict.lines_after),
            ] {
                let found: String = text
                    .split_inclusive('\n')
                    .skip(lines.start - 1)
                    .take(lines.len())
                    .collect();
                let words = |text: &str| text.replace(|letter: char| !letter.is_alphabetic(), "");
                assert_eq!(
                    words(&found),
                    words(&conflict.ours),
                    "seed {seed}\n{ours}\n{merged}\n{conflict:?}"
                );
            }
        }
    }
}

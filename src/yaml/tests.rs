use serde_json::{Value, json};

use super::*;

fn read(source: &str) -> Parsed {
    let mut all = Parsed::default();
    for chunk in split(source) {
        let parsed = parse(source, chunk);
        all.trees.extend(parsed.trees);
        all.problems.extend(parsed.problems);
    }
    all
}

fn to_json(tree: &Tree, id: Id, source: &str) -> Value {
    match tree.kind(id) {
        Kind::Null => Value::Null,
        Kind::Bool => json!(tree.as_bool(id, source).unwrap()),
        Kind::Int | Kind::Float => {
            tree.as_i64(id, source).map_or_else(|| json!(tree.as_f64(id, source).unwrap()), Value::from)
        }
        Kind::String => json!(tree.text(id, source)),
        Kind::List => tree.items(id).map(|item| to_json(tree, item, source)).collect(),
        Kind::Map => {
            tree.entries(id).map(|(key, value)| (tree.text(key, source), to_json(tree, value, source))).collect()
        }
    }
}

//UNIT
mod extra {
    use super::*;

    const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

    /// JSON does not tell 1 from 1.0.
    fn same(ours: &Value, theirs: &Value) -> bool {
        match (ours, theirs) {
            (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
            (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
            }
            _ => ours == theirs,
        }
    }

    #[test]
    #[ignore = "extra set: needs ../shared"]
    fn agrees_with_kubectl_on_the_yaml_test_suite() {
        let cases = std::fs::read_to_string(format!("{SHARED}/yaml-suite/cases.jsonl")).unwrap();
        let (mut agreed, mut total) = (0, 0);
        for line in cases.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let source = case["yaml"].as_str().unwrap();
            let parsed = read(source);
            let accepted = parsed.problems.iter().all(|problem| problem.kind == ProblemKind::LostDocument);
            let value = parsed.trees.first().map_or(Value::Null, |tree| to_json(tree, 0, source));
            total += 1;
            if case["accepted"] == accepted && (!accepted || same(&value, &case["json"])) {
                agreed += 1;
            } else {
                println!("{case}\n  we read {value} with {:?}", parsed.problems);
            }
        }
        println!("agreed on {agreed} of {total}");
        assert!(total > 0 && agreed * 100 >= total * 98);
    }

    #[test]
    #[ignore = "extra set: needs ../shared"]
    fn agrees_with_serde_yaml_on_a_real_bundle() {
        let mut compared = 0;
        for file in std::fs::read_dir(format!("{SHARED}/cases/real/kubeflow-large/new")).unwrap() {
            let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
            for chunk in split(&source) {
                let parsed = parse(&source, chunk.clone());
                assert_eq!(parsed.problems, []);
                let theirs: Value = serde_yaml::from_str(&source[chunk.clone()]).unwrap();
                let ours = parsed.trees.first().map_or(Value::Null, |tree| to_json(tree, 0, &source));
                assert!(same(&ours, &theirs), "the document at {chunk:?} differs");
                compared += 1;
            }
        }
        assert!(compared > 0);
    }
}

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
        Kind::Int | Kind::Float => tree
            .as_i64(id, source)
            .map_or_else(|| json!(tree.as_f64(id, source).unwrap()), Value::from),
        Kind::String => json!(tree.text(id, source)),
        Kind::List => tree
            .items(id)
            .map(|item| to_json(tree, item, source))
            .collect(),
        Kind::Map => tree
            .entries(id)
            .map(|(key, value)| (tree.text(key, source), to_json(tree, value, source)))
            .collect(),
    }
}

#[track_caller]
fn tree(source: &str) -> Tree {
    let mut parsed = read(source);
    assert_eq!(
        (parsed.trees.len(), &parsed.problems[..]),
        (1, &[][..]),
        "{source:?}"
    );
    parsed.trees.remove(0)
}

#[track_caller]
fn value(source: &str) -> Value {
    to_json(&tree(source), 0, source)
}

fn written(source: &str, span: Span) -> &str {
    &source[span.start as usize..span.end as usize]
}

fn line(source: &str, span: Span) -> usize {
    source[..span.start as usize].matches('\n').count() + 1
}

fn kinds(source: &str) -> Vec<ProblemKind> {
    read(source)
        .problems
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

const SAMPLE: &str = "\
# head
base: &base {a: 1, 'b''': [x, \"y\\t\\u00e9\", k: v], c}
list:
- one
  two # note
- - !!str 3
  -
- <<: *base
  a: >-
    folded
    text

     kept
? explicit
: |+
  é

last: \"two
  lines\\
  !\"
";

#[test]
fn reads_every_style_with_either_line_ending() {
    let b = json!(["x", "y\té", {"k": "v"}]);
    let expected = json!({
        "base": {"a": 1, "b'": b, "c": null},
        "list": ["one two", ["3", null], {"a": "folded text\n\n kept", "b'": b, "c": null}],
        "explicit": "é\n\n",
        "last": "two lines!",
    });
    assert_eq!(value(SAMPLE), expected);
    assert_eq!(value(&SAMPLE.replace('\n', "\r\n")), expected);
    assert_eq!(value(&format!("\u{feff}{SAMPLE}")), expected);
}

#[test]
fn resolves_yaml_1_1_scalars() {
    assert_eq!(
        value(
            "[0400, 089, 1e3, 0x1F, 0o777, -0b11, 1_000, .5, yes, Off, n, ~, 12:30, 2001-01-02, 1e999, -inf, 1.2.3]"
        ),
        json!([
            256,
            89.0,
            1000.0,
            31,
            511,
            -3,
            1000,
            0.5,
            true,
            false,
            false,
            null,
            "12:30",
            "2001-01-02",
            "1e999",
            "-inf",
            "1.2.3"
        ])
    );
    assert_eq!(
        [".inf", "", "nULL", "0x", "\u{fdd0}"].map(plain_kind),
        [
            Kind::Float,
            Kind::Null,
            Kind::String,
            Kind::String,
            Kind::String
        ]
    );
    assert_eq!(value("[.1_0, .1_]"), json!([0.1, ".1_"]));
    assert_eq!(
        value("[!!int '7', !!str no, !!binary aGk=, !own 1, !!float 2]"),
        json!([7, "no", "hi", "1", 2.0])
    );
}

#[test]
fn keys_become_strings() {
    assert_eq!(
        value("on: a\n0x10: b\n1.50: c\n1e7: d\n'no': e\nFALSE: f\n"),
        json!({"true": "a", "16": "b", "1.5": "c", "1e+07": "d", "no": "e", "false": "f"})
    );
}

#[test]
fn spans_are_exact() {
    let source = "a: &x !!str 'q' # c\nb:   # c\nc: |\n  t\n\nd:\n  - e  \n  -\n\n# c\nf: [ g ] \nh:\n  i: j\n   k\n";
    let tree = tree(source);
    let values: Vec<_> = tree
        .entries(0)
        .map(|(_, value)| written(source, tree.span(value)))
        .collect();
    assert_eq!(
        values,
        ["'q'", "", "|\n  t", "- e  \n  -", "[ g ]", "i: j\n   k"]
    );
    assert!(source[..tree.span(tree.get(0, "b", source).unwrap()).start as usize].ends_with("b:"));
    assert_eq!(written(source, tree.span(0)), source.trim_end());
}

#[test]
fn nodes_are_small_and_editable() {
    assert_eq!(size_of::<tree::Node>(), 24);
    let source = "a: [1]\n";
    let mut tree = tree(source);
    assert_eq!(
        (
            tree.key_of(2),
            tree.key_of(3),
            tree.parent(3),
            tree.parent(0)
        ),
        (Some(1), None, Some(2), None)
    );
    tree.set_text(3, "hole");
    tree.mark_open(2);
    assert_eq!(to_json(&tree, 0, source), json!({"a": ["hole"]}));
    assert!(tree.is_open(2) && !tree.is_open(0));
}

#[test]
fn merges_apply_in_order() {
    assert_eq!(
        value("a: 0\n<<: [{a: 1, b: 1}, {b: 2, c: 2}]\nc: 3\n"),
        json!({"a": 1, "b": 1, "c": 3})
    );
    assert_eq!(value("'<<': {a: 1}"), json!({"<<": {"a": 1}}));
    let source = "a: &a {k: v}\nb:\n  <<: *a\n  own: 1\n";
    let tree = tree(source);
    let b = tree.get(0, "b", source).unwrap();
    let merged = tree.get(b, "k", source).unwrap();
    assert!(
        tree.is_alias(merged)
            && !tree.is_alias(b)
            && !tree.is_alias(tree.get(b, "own", source).unwrap())
    );
    assert_eq!(line(source, tree.span(merged)), 1);
}

#[test]
fn a_duplicate_key_keeps_the_last_value() {
    let source = "x: [1]\nx: 2\nm:\n  k: 1\n  'k': 2\n";
    let Parsed { trees, problems } = read(source);
    assert_eq!(
        to_json(&trees[0], 0, source),
        json!({"x": 2, "m": {"k": 2}})
    );
    let ProblemKind::DuplicateKey {
        first,
        map,
        tree: 0,
    } = problems[1].kind
    else {
        panic!("{problems:?}")
    };
    assert_eq!(
        (line(source, first), line(source, problems[1].span)),
        (4, 5)
    );
    assert_eq!(Some(map), trees[0].get(0, "m", source));

    let wide: String = (0..5000)
        .chain([4000])
        .map(|n| format!("k{n}: 1\n"))
        .collect();
    assert_eq!(kinds(&wide).len(), 1);
}

#[test]
fn reads_json() {
    assert_eq!(
        value("{\n\t\"a\":\"\\/\\ud83d\\ude00\",\n\t\"b\": [1.5,null]\n}\n\t"),
        json!({"a": "/😀", "b": [1.5, null]})
    );
    let parsed = read("{\"a\":1}{\"a\":2}\n{\"a\":3}");
    assert_eq!((parsed.trees.len(), parsed.problems.len()), (3, 0));
}

#[test]
fn splits_at_markers() {
    let source = "---\na: 1\n--- # c\r\nb: |\n  ---\n--- {c: 1}\n...\n%YAML 1.1\n---\nd: 1\n---";
    let chunks: Vec<_> = split(source)
        .into_iter()
        .map(|chunk| &source[chunk])
        .collect();
    assert_eq!(
        chunks,
        [
            "a: 1\n",
            "b: |\n  ---\n",
            "--- {c: 1}\n...\n",
            "%YAML 1.1\n---\nd: 1\n"
        ]
    );
    assert_eq!((read(source).trees.len(), kinds(source)), (4, vec![]));
    assert!(read("# only\n---\n\n").trees.is_empty());
}

#[test]
fn reports_what_kubectl_would_lose() {
    for source in ["a: 1\n...\nb: 2\n", "  a: 1\n\nb: 2\n"] {
        let Parsed { trees, problems } = read(source);
        assert_eq!(
            (trees.len(), kinds(source)),
            (2, vec![ProblemKind::LostDocument])
        );
        assert_eq!(line(source, problems[0].span), 3);
    }
}

#[test]
fn errors_name_the_cause_and_the_line() {
    for (source, at, cause) in [
        ("a:\n\tb: secret\n", 2, "tab"),
        (
            "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n",
            2,
            "merge conflict",
        ),
        ("a:\n\u{a0}\u{a0}b: secret\n", 2, "non-breaking space"),
        ("a:\n  b:\u{a0}secret\n", 2, "non-breaking space"),
        ("a: 1\nb:\u{200b} secret\n", 2, "invisible"),
        ("a: \"secret\nb: 1\n", 1, "unclosed quote"),
        ("a: \"secret\nb: \"x\"\n", 1, "unclosed quote"),
        ("a: [secret, x\nb: 1\n", 1, "unclosed bracket"),
        ("a: {b: secret\nc: 1\n", 1, "unclosed bracket"),
        ("{\n \"a\": 1\n \"b\": 2\n}", 2, "expected `,`"),
        ("{\n \"a\": \"secret\"\n \"b\": 2\n}", 2, "expected `,`"),
        ("a:\n    b: 1\n  c: secret\n", 3, "indentation"),
        ("a: 1\n  b: secret\n", 2, "indentation"),
        ("a:\n  b:secret\n  c: 1\n", 2, "colon"),
        ("a: secret: x\n", 1, "`: `"),
        ("a: ! <<\n! <<: secret\n", 2, "merge"),
        ("a: {{ secret }}\n", 1, "`{{`"),
        ("a: *secret\n", 1, "unknown alias"),
        ("a: &a [*a]\n", 1, "contains it"),
        ("a: \"\\secret\"\n", 1, "escape"),
        ("a: 1\nb: \x1bsecret\n", 2, "control"),
    ] {
        let Parsed { trees, problems } = read(source);
        let [
            Problem {
                kind: ProblemKind::Syntax,
                span,
                message,
            },
        ] = &problems[..]
        else {
            panic!("{source:?}: {problems:?}")
        };
        assert!(
            trees.is_empty() && message.contains(cause) && !message.contains("secret"),
            "{source:?}: {message}"
        );
        assert_eq!(line(source, *span), at, "{source:?}: {message}");
    }
}

#[test]
fn runaway_input_hits_a_limit() {
    let check = || {
        let nested = |open: &str, close: &str, depth| {
            format!("{}x{}", open.repeat(depth), close.repeat(depth))
        };
        for (open, close) in [("[", "]"), ("{a: ", "}"), ("{<<: {}, a: ", "}"), ("- ", "")] {
            assert_eq!(kinds(&nested(open, close, MAX_DEPTH - 1)), []);
            assert_eq!(
                kinds(&nested(open, close, MAX_DEPTH + 1)),
                [ProblemKind::Limit]
            );
        }
        let indented: String = (0..=MAX_DEPTH)
            .map(|depth| format!("{:depth$}a:\n", ""))
            .collect();
        let bomb: String = (0..40)
            .map(|n| format!("- &{} [*{n}, *{n}]\n", n + 1))
            .collect();
        let deep = nested("[", "]", 300);
        for source in [
            indented,
            nested("? ", "", MAX_DEPTH + 1),
            format!("- &0 x\n{bomb}"),
            format!("- &a {deep}\n- {}", deep.replace('x', "*a")),
            format!("- &a {}\n- [{}]", "x".repeat(1 << 20), "*a,".repeat(1000)),
        ] {
            assert_eq!(kinds(&source), [ProblemKind::Limit]);
        }
    };
    let stack = if cfg!(debug_assertions) {
        8 << 20
    } else {
        2 << 20
    };
    std::thread::Builder::new()
        .stack_size(stack)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn mutations_never_panic_or_break_the_tape() {
    let pieces: Vec<_> =
        "\n/\r/\t/ /: /- /? /#/\"/'/\\/[/]/{/}/,/&a /*a/!/|/>/<<: /\n---/\n...\n/é/\u{a0}/\\u"
            .split('/')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut source = SAMPLE.to_owned();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=source.len());
            let cut = if random.u8(..8) == 0 {
                start..source.len()
            } else {
                start..start + random.usize(..3)
            };
            if source.get(cut.clone()).is_some() {
                source.replace_range(cut, random.choice(&pieces).unwrap());
            }
        }
        let parsed = read(&source);
        for problem in &parsed.problems {
            written(&source, problem.span);
        }
        for tree in &parsed.trees {
            to_json(tree, 0, &source);
            for id in 0..tree.end(0) {
                written(&source, tree.span(id));
                let mut children = tree
                    .items(id)
                    .chain(tree.entries(id).flat_map(<[Id; 2]>::from));
                assert!(
                    children
                        .all(|child| tree.parent(child) == Some(id)
                            && tree.end(child) <= tree.end(id))
                );
            }
        }
    }
}

mod extra {
    use super::*;

    const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

    /// JSON does not tell 1 from 1.0.
    fn same(ours: &Value, theirs: &Value) -> bool {
        match (ours, theirs) {
            (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len()
                    && a.iter()
                        .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
            }
            _ => ours == theirs,
        }
    }

    #[test]
    #[ignore = "extra: needs the reference data"]
    fn reference_data_of_the_yaml_test_suite_reads_as_in_kubectl() {
        let cases = std::fs::read_to_string(format!("{SHARED}/yaml-suite/cases.jsonl")).unwrap();
        let (mut agreed, mut total) = (0, 0);
        for line in cases.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let source = case["yaml"].as_str().unwrap();
            let parsed = read(source);
            let accepted = parsed
                .problems
                .iter()
                .all(|problem| problem.kind == ProblemKind::LostDocument);
            let value = parsed
                .trees
                .first()
                .map_or(Value::Null, |tree| to_json(tree, 0, source));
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
    #[ignore = "extra: needs the reference data"]
    fn reference_data_of_a_real_bundle_reads_as_in_serde_yaml() {
        let mut compared = 0;
        for file in std::fs::read_dir(format!("{SHARED}/cases/real/kubeflow-large/new")).unwrap() {
            let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
            for chunk in split(&source) {
                let parsed = parse(&source, chunk.clone());
                assert_eq!(parsed.problems, []);
                let theirs: Value = serde_yaml::from_str(&source[chunk.clone()]).unwrap();
                let ours = parsed
                    .trees
                    .first()
                    .map_or(Value::Null, |tree| to_json(tree, 0, &source));
                assert!(same(&ours, &theirs), "the document at {chunk:?} differs");
                compared += 1;
            }
        }
        assert!(compared > 0);
    }
}

#[test]
fn a_key_is_found_however_it_came_into_its_map() {
    let source =
        "base: &base {merged: 1}\nmap: {<<: *base, 0x10: 2}\ncopy: *base\npair: [single: 3]\n";
    let mut tree = tree(source);
    let get = |tree: &Tree, id, key: &str| tree.get(id, key, source).unwrap();

    let map = get(&tree, 0, "map");
    assert_eq!(tree.text(get(&tree, map, "merged"), source), "1");
    assert_eq!(tree.text(get(&tree, map, "16"), source), "2");
    assert_eq!(tree.get(map, "<<", source), None);

    let (copy, pair) = (get(&tree, 0, "copy"), get(&tree, 0, "pair") + 1);
    assert_eq!(tree.text(get(&tree, copy, "merged"), source), "1");
    assert_eq!(tree.text(get(&tree, pair, "single"), source), "3");

    let source = "name: 4";
    for length in 1..20 {
        tree = self::tree(source);
        let name = "x".repeat(length);
        tree.set_text(1, &name);
        assert_eq!(tree.get(0, &name, source), Some(2));
    }
}

#[test]
fn keys_with_one_hash_are_told_apart() {
    let source = "{cat: 1, cot: 2}";
    let tree = tree(source);

    assert_eq!(tree.get(0, "cat", source), Some(2));
    assert_eq!(tree.get(0, "cot", source), Some(4));
    assert_eq!(tree.get(0, "cut", source), None);
    assert_eq!(tree.get(1, "cat", source), None);
    assert_eq!(Vec::from_iter(tree.keys_named(0, "cot", source)), [3]);
}

#[test]
fn a_huge_document_gets_no_more_room_ahead_than_a_large_one() {
    let room = |size| {
        let tree = super::tree::Tree::scratch(size);
        (tree.nodes.capacity(), tree.owned.capacity())
    };
    assert_eq!(room(200 << 20), room(8 << 20));
}

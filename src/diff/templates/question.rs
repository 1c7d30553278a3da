//! Reads what the tag of a Jinja or Go conditional asks, in one spelling, so that two versions of it can be compared.
//!
//! Only what cannot change the answer is evened out: spaces, the kind of quotes, brackets around the whole, and the
//! order of the operands of `and` or `or`. A negation is taken off only where it spans the whole test.

use std::sync::LazyLock;

use regex::Regex;

/// What a tag asks, and whether its arm is for the answer no. `None` for a tag that is no test and no loop.
pub fn question(tag: &str) -> Option<(String, bool)> {
    let tokens = tokens(tag);
    let words: Vec<&str> = tokens.iter().map(String::as_str).collect();
    match &words[..] {
        ["else", "if" | "with", test @ ..] | ["if" | "elif" | "with", test @ ..] => {
            Some(without_negation(test))
        }
        ["for" | "range", ..] => Some((words.join(" "), false)),
        _ => None,
    }
}

/// Template code as words, operators and whole string literals.
pub fn tokens(code: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[=!<>:]=|[\w.$]+|\S"#)
            .expect("it is valid")
    });

    let mut tokens = Vec::new();
    for found in TOKEN.find_iter(code).map(|found| found.as_str()) {
        if let Some(text) = found
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
        {
            tokens.push(format!("\"{text}\""));
        } else if let Some(field) = found.strip_prefix("$.") {
            tokens.push(format!(".{field}"));
        } else {
            tokens.push(found.to_owned());
        }
    }
    tokens
}

fn without_negation(test: &[&str]) -> (String, bool) {
    let outer = outside_brackets(test);
    let positions = |words: &[&str]| -> Vec<usize> {
        outer
            .iter()
            .copied()
            .filter(|&position| words.contains(&test[position]))
            .collect()
    };
    if let ["(", inner @ .., ")"] = test
        && outer.len() == 1
    {
        return without_negation(inner);
    }
    if !positions(&["if"]).is_empty() {
        return (test.join(" "), false);
    }

    // `or` binds less tightly than `and`. At the start of a test, either is a function of Go's.
    for operator in ["or", "and"] {
        let joints = positions(&[operator]);
        if joints.first().is_some_and(|&first| first > 0) {
            return (sorted_operands(test, &joints, operator), false);
        }
    }

    let is_piped = !positions(&["|"]).is_empty();
    let is_go_pipeline = is_piped && test.iter().any(|word| word.starts_with(['.', '$']));
    let negated = |test: &[&str]| {
        let (question, is_negated) = without_negation(test);
        (question, !is_negated)
    };
    match test {
        [operand @ .., "|", "not"] => return negated(operand),
        ["not", operand @ ..] if !is_go_pipeline => return negated(operand),
        ["ne", operands @ ..] if !is_piped => return (format!("eq {}", operands.join(" ")), true),
        _ => {}
    }

    let mut words = test.to_vec();
    let comparisons = positions(&["==", "!=", "<", "<=", ">", ">=", "in", "is"]);
    match (&comparisons[..], &positions(&["not"])[..]) {
        (&[operator], []) if test[operator] == "!=" => words[operator] = "==",
        // Jinja's `is not` and `not in`.
        (&[operator], &[not]) if operator.abs_diff(not) == 1 => _ = words.remove(not),
        _ => return (words.join(" "), false),
    }
    (words.join(" "), true)
}

fn sorted_operands(test: &[&str], joints: &[usize], operator: &str) -> String {
    let mut operands = Vec::new();
    let mut start = 0;
    for &end in joints.iter().chain([&test.len()]) {
        let (question, is_negated) = without_negation(&test[start..end]);
        operands.push(if is_negated {
            format!("not ({question})")
        } else {
            format!("({question})")
        });
        start = end + 1;
    }
    operands.sort_unstable();
    operands.join(&format!(" {operator} "))
}

/// The positions of the words that are in no brackets, and of each outermost opening bracket.
fn outside_brackets(words: &[&str]) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut depth = 0_usize;
    for (position, word) in words.iter().enumerate() {
        if depth == 0 {
            positions.push(position);
        }
        match *word {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    positions
}

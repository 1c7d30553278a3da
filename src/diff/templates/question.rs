//! Reads what the tag of a Jinja or Go conditional, such as `{% if a %}`, asks. The question is put in a normal
//! spelling, so that two versions of it can be compared.
//!
//! Only what cannot change the answer is normalized: spaces, the kind of quotes, brackets around the whole, and the
//! order of the operands of `and` or `or`. A negation is taken off only where it spans the whole test. So
//! `if not (a == 'x')` and `if a != "x"` both ask `a == "x"`, negated.

use std::sync::LazyLock;

use regex::Regex;

const COMPARISONS: [&str; 8] = ["==", "!=", "<", "<=", ">", ">=", "in", "is"];

/// A string in any kind of quotes, an operator that ends in `=`, a word, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[=!<>:]=|[\w.$]+|\S"#)
        .expect("it is valid")
});

/// What a tag asks.
#[derive(Default)]
pub struct Question {
    pub text: String,
    /// The tag's arm is for the answer no.
    pub is_negated: bool,
}

impl Question {
    /// Reads the code of a tag. Returns `None` for a tag that is no test and no loop.
    pub fn of_tag(tag: &str) -> Option<Self> {
        let tokens = tokens(tag);
        let words: Vec<&str> = tokens.iter().map(String::as_str).collect();

        match &words[..] {
            ["else", "if" | "with", test @ ..] => Some(read_test(test)),
            ["if" | "elif" | "with", test @ ..] => Some(read_test(test)),
            ["for" | "range", ..] => Some(Self::verbatim(&words)),
            _ => None,
        }
    }

    fn new(text: String) -> Self {
        Self {
            text,
            is_negated: false,
        }
    }

    fn verbatim(words: &[&str]) -> Self {
        Self::new(words.join(" "))
    }

    fn negated(self) -> Self {
        Self {
            text: self.text,
            is_negated: !self.is_negated,
        }
    }
}

/// Splits template code into words, operators and whole string literals. Single quotes become
/// double ones, and Go's `$.Values` becomes `.Values`.
pub fn tokens(code: &str) -> Vec<String> {
    TOKEN
        .find_iter(code)
        .map(|found| normalized_token(found.as_str()))
        .collect()
}

fn normalized_token(token: &str) -> String {
    if let Some(rest) = token.strip_prefix('\'')
        && let Some(text) = rest.strip_suffix('\'')
    {
        return format!("\"{text}\"");
    }

    match token.strip_prefix("$.") {
        Some(field) => format!(".{field}"),
        None => token.to_owned(),
    }
}

/// The words of a test, with those marked that are in no brackets.
struct Test<'a> {
    words: &'a [&'a str],
    /// The positions of the words that are in no brackets, and of each outermost opening bracket.
    top_level: Vec<usize>,
}

impl<'a> Test<'a> {
    fn new(words: &'a [&'a str]) -> Self {
        let mut top_level = Vec::new();
        let mut depth = 0_usize;

        for (position, word) in words.iter().enumerate() {
            if depth == 0 {
                top_level.push(position);
            }
            match *word {
                "(" | "[" => depth += 1,
                ")" | "]" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        Self { words, top_level }
    }

    /// Where any of these operators stands outside brackets.
    fn positions_of(&self, operators: &[&str]) -> Vec<usize> {
        self.top_level
            .iter()
            .copied()
            .filter(|&position| operators.contains(&self.words[position]))
            .collect()
    }

    fn has(&self, operator: &str) -> bool {
        !self.positions_of(&[operator]).is_empty()
    }
}

/// Reads a test, from the operator that binds least tightly to the one that binds most.
fn read_test(words: &[&str]) -> Question {
    let test = Test::new(words);

    if let ["(", inner @ .., ")"] = words
        && test.top_level.len() == 1
    {
        return read_test(inner);
    }

    // Nothing in Jinja's `a if c else b` spans the whole test.
    if test.has("if") {
        return Question::verbatim(words);
    }

    // `or` binds less tightly than `and`. At the start of a test, either is a function of Go's.
    for operator in ["or", "and"] {
        let positions = test.positions_of(&[operator]);
        if positions.first().is_some_and(|&first| first > 0) {
            return Question::new(with_sorted_operands(words, &positions, operator));
        }
    }

    // In Go's `not .a | f`, the `not` is only the first stage of the pipeline.
    let is_piped = test.has("|");
    let is_go_pipeline = is_piped && words.iter().any(|word| word.starts_with(['.', '$']));

    match words {
        [operand @ .., "|", "not"] => read_test(operand).negated(),
        ["not", operand @ ..] if !is_go_pipeline => read_test(operand).negated(),
        ["ne", operands @ ..] if !is_piped => {
            Question::new(format!("eq {}", operands.join(" "))).negated()
        }
        _ => read_comparison(&test),
    }
}

/// Takes the negation out of a lone `!=`, or out of Jinja's `is not` or `not in`.
fn read_comparison(test: &Test<'_>) -> Question {
    let [operator] = test.positions_of(&COMPARISONS)[..] else {
        return Question::verbatim(test.words);
    };

    let mut words = test.words.to_vec();
    match test.positions_of(&["not"])[..] {
        [] if words[operator] == "!=" => {
            words[operator] = "==";
            Question::verbatim(&words).negated()
        }
        [not] if operator.abs_diff(not) == 1 => {
            words.remove(not);
            Question::verbatim(&words).negated()
        }
        _ => Question::verbatim(&words),
    }
}

/// Spells `b and not a` as `(b) and not (a)`, whatever the order of its operands. `positions` are
/// those of the operator.
fn with_sorted_operands(words: &[&str], positions: &[usize], operator: &str) -> String {
    let mut operands = Vec::new();
    let mut start = 0;

    for &end in positions.iter().chain([&words.len()]) {
        let operand = read_test(&words[start..end]);
        if operand.is_negated {
            operands.push(format!("not ({})", operand.text));
        } else {
            operands.push(format!("({})", operand.text));
        }
        start = end + 1;
    }

    operands.sort_unstable();
    operands.join(&format!(" {operator} "))
}

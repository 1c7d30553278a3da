//! Finds the first fault of a YAML or JSON text that holds however its placeholders are filled.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::yaml::{self, Problem, ProblemKind, Span};

pub struct Fault {
    /// It counts from 0.
    pub line: usize,
    /// The rest of a sentence about the text. It quotes nothing from it.
    pub description: String,
}

/// What a program or a start-up script commonly replaces, such as `${A}`, `{{ a }}`, `{a}`, `%A%` and `__A__`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\$\{[^{}\n]*\}",
        r"\$\([^()\n]*\)",
        r"\$[A-Za-z_][A-Za-z0-9_]*",
        r"\{\{[^{}\n]*\}\}",
        r"\{[A-Za-z_][A-Za-z0-9_.]*\}",
        r"%+[A-Za-z_][A-Za-z0-9_]*%+",
        r"@+[A-Za-z_][A-Za-z0-9_.]*@+",
        r"__[A-Z][A-Z0-9_]*__",
        r"<[A-Za-z][A-Za-z0-9_ -]*>",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// A template's statement, which may leave out or repeat any part of the text.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{%|<%|%\{|\{\{[- ]*(?:end|else|/)").expect("the pattern is valid")
});

pub fn in_yaml(text: &str) -> Option<Fault> {
    if yaml_problems(text).is_empty() {
        return None;
    }

    let filled = with_placeholders_filled(text)?;
    let problems = yaml_problems(&filled);
    let Some(problem) = problems.iter().find(|it| it.kind == ProblemKind::Syntax) else {
        return repeated_key(text, &problems);
    };

    // kubectl's dialect refuses some YAML that other programs take, such as a list as a key.
    let mut documents = serde_yaml::Deserializer::from_str(&filled);
    if documents.all(|document| IgnoredAny::deserialize(document).is_ok()) {
        return None;
    }

    Some(Fault {
        line: line_at(text, problem.span),
        description: format!("is not valid YAML: {}", problem.message),
    })
}

pub fn in_json(text: &str) -> Option<Fault> {
    if json_error(text).is_none() {
        return repeated_key(text, &yaml_problems(text));
    }

    let error = json_error(&with_placeholders_filled(text)?)?;
    let line = error.line().saturating_sub(1);

    // Whoever writes a comment in JSON has a program that takes more than JSON.
    let faulty_line = text.lines().nth(line).unwrap_or_default();
    let at_fault = faulty_line.get(error.column().saturating_sub(1)..);
    if at_fault.is_some_and(|rest| rest.starts_with(['/', '#'])) {
        return None;
    }

    // A word in capitals that stands for a value is one more form of placeholder.
    let is_capital = |it: char| it.is_ascii_uppercase() || it == '_';
    if at_fault.is_some_and(|rest| rest.chars().take(2).filter(|it| is_capital(*it)).count() == 2) {
        return None;
    }

    let message = error.to_string();
    let reason = match message.split_once(" at line ") {
        _ if error.is_eof() => "it ends before all its brackets and quotes are closed",
        Some((reason, _)) => reason,
        None => &message,
    };
    Some(Fault {
        line: line.min(text.lines().count().saturating_sub(1)),
        description: format!("is not valid JSON: {reason}"),
    })
}

/// Several values in a row are no error, since many programs read such a stream.
fn json_error(text: &str) -> Option<serde_json::Error> {
    let text = text.trim_start_matches('\u{feff}');
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.find_map(Result::err)
}

fn yaml_problems(text: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    for chunk in yaml::split(text) {
        problems.extend(yaml::parse(text, chunk).problems);
    }
    problems
}

fn repeated_key(text: &str, problems: &[Problem]) -> Option<Fault> {
    let written = |span: Span| text.get(span.start as usize..span.end as usize);

    for problem in problems {
        let ProblemKind::DuplicateKey { first, .. } = problem.kind else {
            continue;
        };

        // Only some readers take `on` and `yes` for one key, and many take several merge keys.
        let key = written(problem.span);
        if key == written(first) && key != Some("<<") {
            return Some(Fault {
                line: line_at(text, problem.span),
                description: "has a key twice, so its reader refuses it or drops one value".into(),
            });
        }
    }
    None
}

/// The text with digits in place of each placeholder, which are valid in a string and outside one. Every byte keeps its
/// offset. `None` if the text is a template that may have any shape.
fn with_placeholders_filled(text: &str) -> Option<String> {
    if STATEMENT.is_match(text) {
        return None;
    }

    let mut filled = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // A sample shows with dots where its reader may add more.
        if line.trim() == "..." && line.starts_with(' ') {
            return None;
        }

        let mut copied = 0;
        for placeholder in PLACEHOLDER.find_iter(line) {
            // One that has a line to itself may stand for many.
            if placeholder.as_str() == line.trim() {
                return None;
            }
            filled += &line[copied..placeholder.start()];
            filled += &"1".repeat(placeholder.len());
            copied = placeholder.end();
        }
        filled += &line[copied..];
    }

    // What is left of these is a placeholder that is nested, or that takes several lines.
    if filled.contains("{{") || filled.contains("${") {
        return None;
    }
    Some(filled)
}

fn line_at(text: &str, span: Span) -> usize {
    let before = text.bytes().take(span.start as usize);
    before.filter(|byte| *byte == b'\n').count()
}

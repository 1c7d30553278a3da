//! Parses the inside of a Go tag.

use minijinja::Value;

use crate::template::tree::{is_word, split_word, string_end};

const MAX_PARENTHESES: usize = 32;

pub enum Operand<'a> {
    /// With its spelling.
    Constant(Value, &'a str),
    Function(&'a str),
    /// A variable or `.`, then a path such as `.a.b`.
    Variable(&'a str, &'a str),
    /// A pipeline in parentheses, then a path.
    Group(Vec<Command<'a>>, &'a str),
}

/// A function and its arguments, or one operand. Never empty.
pub type Command<'a> = Vec<Operand<'a>>;

pub struct Pipeline<'a> {
    /// Those before `:=` or `=`.
    pub variables: Vec<&'a str>,
    pub declares: bool,
    /// Empty if the code could not be parsed.
    pub commands: Vec<Command<'a>>,
}

pub fn parse(code: &str) -> Pipeline<'_> {
    let is_variable = |name: &str| {
        name.strip_prefix('$')
            .is_some_and(|name| name.chars().all(is_word))
    };
    let assignment = code.split_once('=').and_then(|(left, right)| {
        let variables: Vec<_> = left
            .trim_end_matches(':')
            .split(',')
            .map(str::trim)
            .collect();
        variables.iter().all(|name| is_variable(name)).then_some((
            variables,
            left.ends_with(':'),
            right,
        ))
    });
    let (variables, declares, mut rest) = assignment.unwrap_or((Vec::new(), false, code));
    let commands = commands(&mut rest, 0)
        .filter(|_| rest.is_empty())
        .unwrap_or_default();
    Pipeline {
        variables,
        declares,
        commands,
    }
}

fn commands<'a>(rest: &mut &'a str, depth: usize) -> Option<Vec<Command<'a>>> {
    let mut commands = vec![Command::new()];
    loop {
        *rest = rest.trim_start();
        if rest.is_empty() || rest.starts_with(')') {
            return commands
                .iter()
                .all(|command| !command.is_empty())
                .then_some(commands);
        } else if let Some(after) = rest.strip_prefix('|') {
            *rest = after;
            commands.push(Command::new());
        } else {
            commands.last_mut()?.push(operand(rest, depth)?);
        }
    }
}

fn operand<'a>(rest: &mut &'a str, depth: usize) -> Option<Operand<'a>> {
    let code = *rest;
    Some(match code.as_bytes().first()? {
        b'(' if depth < MAX_PARENTHESES => {
            *rest = &code[1..];
            let inner = commands(rest, depth + 1)?;
            *rest = rest.strip_prefix(')')?;
            Operand::Group(inner, path(rest))
        }
        quote @ (b'"' | b'`') => {
            let literal = take(rest, string_end(code, 0)?);
            let text = match quote {
                b'`' => literal[1..literal.len() - 1].replace('\r', ""),
                _ => serde_json::from_str(literal).ok()?,
            };
            Operand::Constant(text.into(), literal)
        }
        b'.' => Operand::Variable(".", path(rest)),
        b'$' => Operand::Variable(take(rest, 1 + split_word(&code[1..]).0.len()), path(rest)),
        b'0'..=b'9' | b'-' => {
            let literal = take(
                rest,
                code.find(|c| !is_word(c) && c != '.' && c != '-')
                    .unwrap_or(code.len()),
            );
            let integer = match literal.strip_prefix('0') {
                Some(octal) if !octal.is_empty() => i64::from_str_radix(octal, 8),
                _ => literal.parse(),
            };
            Operand::Constant(
                integer
                    .map(Value::from)
                    .or_else(|_| literal.parse::<f64>().map(Value::from))
                    .ok()?,
                literal,
            )
        }
        _ => match take(rest, split_word(code).0.len()) {
            "" => return None,
            word @ ("true" | "false") => Operand::Constant((word == "true").into(), word),
            "nil" => Operand::Constant(().into(), "nil"),
            name => Operand::Function(name),
        },
    })
}

fn path<'a>(rest: &mut &'a str) -> &'a str {
    let length = if rest.starts_with('.') {
        rest.find(|c| !is_word(c) && c != '.').unwrap_or(rest.len())
    } else {
        0
    };
    take(rest, length)
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let (taken, after) = rest.split_at(length);
    *rest = after;
    taken
}

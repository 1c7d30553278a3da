//! Reads Jinja, Go and Terraform templates as they are, into YAML text with holes that maps back to the template.
//!
//! A dialect's scanner builds a `tree`. `render` walks it once, through every branch it cannot decide, into an
//! `outline`. `variants` picks the combinations of branches, and `emit` writes the text of each.

pub mod chart;
mod condition;
mod context;
mod convert;
mod detect;
mod emit;
mod emptiness;
mod go;
pub mod go_syntax;
pub mod helmfile;
pub mod hole;
mod jinja;
mod layout;
mod outline;
mod render;
mod source_map;
mod tags;
mod terraform;
#[cfg(test)]
mod tests;
mod tree;
mod variants;

use std::borrow::Cow;
use std::ops::Range;

use crate::yaml;
use context::Context;

pub use detect::{dialect, has_tags_outside_strings, has_template_extension, makes_script_or_page};
pub use go::{
    ChartText, Mention, Reads, Step, ValuePath, execute as execute_go, mentions as chart_mentions,
    normalize_name, reads as chart_reads,
};
pub use jinja::{stray_in_loop, unindented_blocks};
pub use source_map::{Located, SourceMap};
pub use tags::{Purpose, Tags, indent_filter};

/// A template language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Jinja,
    Go,
    /// What Terraform's `templatefile` renders.
    Terraform,
}

/// The values that the user gave. Go's `.Values.a.b` looks up `Values.a.b`, then `a.b`.
pub type Vars = serde_json::Map<String, serde_json::Value>;

/// A syntax error in a template, or a limit passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub limit: bool,
    pub span: Range<usize>,
    pub message: String,
}

impl Error {
    fn syntax(span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            limit: false,
            span,
            message: message.into(),
        }
    }

    fn limit(span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            limit: true,
            span,
            message: message.into(),
        }
    }
}

/// What a template can produce.
#[derive(Clone, Debug)]
pub struct Expansion {
    /// Between 1 and 32. In the first, every undecided test holds.
    pub variants: Vec<Variant>,
    /// Every arm of each undecided conditional. An implicit `else` is an empty range at the end tag.
    pub branches: Vec<Branch>,
    pub tags: Tags,
}

/// One arm of a conditional that the given values do not decide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub source: Range<usize>,
    /// Bit `i` is set if variant `i` takes this arm.
    pub variants: u32,
    /// The choice depends on the cluster's version or APIs.
    pub by_capability: bool,
    /// The implicit `else` of a conditional that only asks whether the value that it writes was given.
    pub lacks_value: bool,
}

/// The text for one choice of branches.
#[derive(Clone, Debug)]
pub struct Variant {
    pub text: String,
    pub map: SourceMap,
}

/// Expands a template, leaving a hole for whatever `vars` does not settle.
pub fn expand(text: &str, dialect: Dialect, vars: &Vars) -> Result<Expansion, Error> {
    if dialect == Dialect::Go {
        return expand_nodes(text, &go::parse(text)?, dialect, Context::new(vars));
    }
    if dialect == Dialect::Terraform {
        return expand_nodes(text, &terraform::parse(text)?, dialect, Context::new(vars));
    }
    let mut syntax = jinja::Syntax::of(text)?;
    let parsed = jinja::parse(text, &syntax)?;
    let trimmed = expand_nodes(text, &parsed.nodes, dialect, Context::new(vars))?;
    let problems = if parsed.has_guessed {
        trimmed.problems()
    } else {
        0
    };
    if problems == 0 {
        return Ok(trimmed);
    }
    // Ansible drops the line break after a statement. Jinja by itself keeps it, and this template may be meant for that.
    syntax.spacing = jinja::Spacing::Guessed(false);
    let untrimmed = expand_nodes(
        text,
        &jinja::parse(text, &syntax)?.nodes,
        dialect,
        Context::new(vars),
    )?;
    Ok(if untrimmed.problems() <= problems {
        untrimmed
    } else {
        trimmed
    })
}

/// A template's tags, without expanding it.
pub fn tags(text: &str, dialect: Dialect) -> Result<Tags, Error> {
    Ok(Tags::of(&match dialect {
        Dialect::Go => go::parse(text)?,
        Dialect::Terraform => terraform::parse(text)?,
        Dialect::Jinja => jinja::parse(text, &jinja::Syntax::of(text)?)?.nodes,
    }))
}

fn expand_nodes<'a>(
    text: &'a str,
    nodes: &'a [tree::Node<'a>],
    dialect: Dialect,
    context: Context<'a>,
) -> Result<Expansion, Error> {
    let outline = render::render(text, nodes, dialect, context)?;
    let plan = variants::plan(&outline.choices);
    let (mut variants, mut bytes) = (Vec::new(), 0);
    for index in 0..plan.count {
        let variant = emit::emit(text, &outline, &plan.taken, index)?;
        // All variants are held at once, so what they add to the template shares one limit.
        bytes += variant.text.len().saturating_sub(text.len());
        outline.check_size(bytes, &(0..0))?;
        variants.push(variant);
    }
    Ok(Expansion {
        variants,
        branches: outline.branches(&plan.taken),
        tags: Tags::of(nodes),
    })
}

impl Expansion {
    /// How many faults a YAML reader finds in all the variants.
    fn problems(&self) -> usize {
        let count = |text: &str| -> usize {
            yaml::split(text)
                .into_iter()
                .map(|chunk| yaml::parse(text, chunk).problems.len())
                .sum()
        };
        self.variants
            .iter()
            .map(|variant| count(&variant.text))
            .sum()
    }
}

/// Template text that renders to `text`.
pub fn escape(text: &str, dialect: Dialect) -> Cow<'_, str> {
    let (openers, quote): (&[&str], _) = match dialect {
        Dialect::Jinja => (&["{{", "{%", "{#"], '\''),
        Dialect::Go => (&["{{"], '"'),
        Dialect::Terraform => return terraform::escape(text),
    };
    let mut escaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'{', text.as_bytes()) {
        if at >= copied
            && let Some(opener) = openers
                .iter()
                .find(|opener| text[at..].starts_with(**opener))
        {
            escaped += &text[copied..at];
            escaped += &format!("{{{{ {quote}{opener}{quote} }}}}");
            copied = at + 2;
        }
    }
    if copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(escaped + &text[copied..])
    }
}

/// Template text for a text with holes, in which each hole is its expression.
pub fn with_expressions(text: &str, dialect: Dialect) -> String {
    let escaped = escape(text, dialect);
    if dialect != Dialect::Terraform {
        return hole::display(&escaped).into_owned();
    }

    let mut written = String::new();
    for piece in hole::pieces(&escaped) {
        match piece {
            hole::Piece::Literal(literal) => written += literal,
            hole::Piece::Hole(encoded) => written += &format!("${{{}}}", hole::decode(encoded)),
        }
    }
    written
}

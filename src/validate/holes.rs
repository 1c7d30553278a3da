//! The faults that a value with holes has whatever fills them.

use super::format::{self, TextFormat};
use crate::catalog::Type;
use crate::model::{Node, pattern, variable};
use crate::template::hole::{self, Piece};
use crate::yaml::Style;

/// The text of a scalar that has holes, unless they stand for whole lines.
pub fn pattern_of(node: Node<'_>) -> Option<&str> {
    Some(node.text())
        .filter(|text| node.is_unknown() && !text.is_empty() && !text.contains(hole::SPLICE))
}

/// The characters around the holes, white space aside: YAML drops it at either end of a plain scalar.
pub fn written(text: &str) -> impl Iterator<Item = char> {
    let literal = |piece| {
        if let Piece::Literal(literal) = piece {
            literal
        } else {
            ""
        }
    };
    hole::pieces(text)
        .into_iter()
        .flat_map(move |piece| literal(piece).chars())
        .filter(|c| !c.is_whitespace())
}

/// Whether something in the holes could make it this text.
pub fn may_read(node: Node<'_>, text: &str) -> bool {
    pattern_of(node)
        .is_none_or(|own| pattern::may_equal(&own.replace(' ', ""), &text.replace(' ', "")))
}

pub fn may_have_type(node: Node<'_>, ty: Type) -> bool {
    let Some(text) = pattern_of(node) else {
        return true;
    };
    let has_only = |allowed: fn(char) -> bool| written(text).all(allowed);
    // kustomize drops the quotes around a lone `${NAME}` before Flux fills it. A template keeps its quotes.
    let is_rendered = || {
        node.located().is_some()
            && pattern::expressions(text)
                .iter()
                .any(|name| !variable::is_expression(name))
    };
    match ty {
        Type::String | Type::IntOrString | Type::Time | Type::Any => true,
        Type::Quantity => has_only(|c| c.is_ascii_digit() || "+-._eEinumkKMGTP".contains(c)),
        Type::Bytes => has_only(|c| c.is_ascii_alphanumeric() || "+/=".contains(c)),
        _ if node.style() != Style::Plain && is_rendered() => false,
        Type::Int32 | Type::Int64 | Type::Number => {
            has_only(|c| c.is_ascii_hexdigit() || "+-._xo".contains(c))
        }
        Type::Bool => {
            ["true", "false", "yes", "no", "on", "off"]
                .iter()
                .any(|word| may_read(node, word))
                || has_only(|c| "TRUEFALSYNO".contains(c.to_ascii_uppercase()))
        }
        Type::List(_) | Type::Map(_) | Type::Struct(_) => match node.style() {
            Style::Plain => text.starts_with(hole::OPEN),
            _ => has_only(|_| false) || text.starts_with(['[', '{']),
        },
    }
}

/// A name's characters and length are the only faults that can be told from a few fillings.
pub fn name_fault(node: Node<'_>, format: TextFormat) -> Option<String> {
    // Between them they mend an edge, a length, a wildcard and a key's prefix.
    const FILLINGS: [&str; 6] = ["a", "", "0", ".a", "/a", "a/"];
    let pieces = hole::pieces(pattern_of(node)?);
    let is_hole = |piece: &Piece<'_>| matches!(piece, Piece::Hole(_));
    let (first, last) = (
        pieces.iter().position(is_hole)?,
        pieces.iter().rposition(is_hole)?,
    );
    let fault = |[start, middle, end]: [&str; 3]| {
        let parts = pieces
            .iter()
            .enumerate()
            .map(|(position, piece)| match piece {
                Piece::Literal(literal) => *literal,
                Piece::Hole(_) if position == first => start,
                Piece::Hole(_) if position == last => end,
                Piece::Hole(_) => middle,
            });
        let filled: String = parts.collect();
        format(if node.style() == Style::Plain {
            filled.trim()
        } else {
            &filled
        })
        .filter(|fault| format::is_name_fault(fault))
    };
    let usual = fault(["a"; 3])?;
    let usual = if format::is_length_fault(&usual) {
        "is too long".to_owned()
    } else {
        usual
    };
    let is_sure = FILLINGS.iter().all(|start| {
        FILLINGS.iter().all(|middle| {
            FILLINGS
                .iter()
                .all(|end| fault([start, middle, end]).is_some())
        })
    });
    is_sure.then(|| format!("{usual}, whatever fills it"))
}

//! Matching text that has holes.

use crate::template::hole::{self, Piece};

/// What each hole must be for `pattern` to read as `text`, or `None` when nothing would do. A hole takes as little
/// as it can.
pub fn bind<'p, 't>(pattern: &'p str, text: &'t str) -> Option<Vec<(&'p str, &'t str)>> {
    let pieces = hole::pieces(pattern);
    let mut bindings = Vec::new();
    let (mut rest, mut pending) = (text, None);
    for (position, piece) in pieces.iter().enumerate() {
        match *piece {
            // What falls between two adjacent holes belongs to neither for certain.
            Piece::Hole(expression) => {
                pending = Some(if pending.is_some() { "" } else { expression })
            }
            Piece::Literal(literal) => {
                let literal = literal.trim_end_matches(['#', hole::SPLICE]);
                let Some(expression) = pending.take() else {
                    rest = rest.strip_prefix(literal)?;
                    continue;
                };
                let is_last = position + 1 == pieces.len();
                let at = if is_last {
                    rest.strip_suffix(literal)?.len()
                } else {
                    rest.find(literal)?
                };
                bindings.push((expression, &rest[..at]));
                rest = &rest[at + literal.len()..];
            }
        }
    }
    match pending {
        Some(expression) => bindings.push((expression, rest)),
        None if !rest.is_empty() => return None,
        None => {}
    }
    bindings.retain(|(expression, _)| !expression.is_empty());
    Some(bindings)
}

/// Whether some values for the holes on either side make the two equal.
pub fn may_equal(a: &str, b: &str) -> bool {
    a == b
        || match (hole::has_holes(a), hole::has_holes(b)) {
            (false, false) => false,
            (true, false) => bind(a, b).is_some(),
            (false, true) => bind(b, a).is_some(),
            (true, true) => {
                let ((a_start, a_end), (b_start, b_end)) = (ends(a), ends(b));
                (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                    && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
            }
        }
}

/// Like [`may_equal`] for two versions of one text, in which an expression that both have keeps its value.
pub fn may_stay(before: &str, after: &str) -> bool {
    // Characters, and whole holes.
    fn units(text: &str) -> Vec<&str> {
        let (mut units, mut rest) = (Vec::new(), text);
        while let Some(first) = rest.chars().next() {
            let close = (first == hole::OPEN)
                .then(|| rest.find(hole::CLOSE))
                .flatten();
            let (unit, after) =
                rest.split_at(close.map_or(first.len_utf8(), |at| at + hole::CLOSE.len_utf8()));
            units.push(unit);
            rest = after;
        }
        units
    }
    let (a, b, anonymous) = (units(before), units(after), hole::marker(""));
    let is_shared = |(a, b): &(&&str, &&str)| a == b && **a != anonymous;
    let start = a.iter().zip(&b).take_while(is_shared).count();
    let end = a[start..]
        .iter()
        .rev()
        .zip(b[start..].iter().rev())
        .take_while(is_shared)
        .count();
    may_equal(
        &a[start..a.len() - end].concat(),
        &b[start..b.len() - end].concat(),
    )
}

/// The literal text before the first hole and after the last.
fn ends(text: &str) -> (&str, &str) {
    let start = text
        .split(hole::OPEN)
        .next()
        .unwrap_or_default()
        .trim_end_matches(['#', hole::SPLICE]);
    (start, text.rsplit(hole::CLOSE).next().unwrap_or_default())
}

/// The expressions of the holes, as written.
pub fn expressions(text: &str) -> Vec<String> {
    let named = |piece| {
        if let Piece::Hole(expression) = piece {
            Some(hole::decode(expression))
        } else {
            None
        }
    };
    hole::pieces(text)
        .into_iter()
        .filter_map(named)
        .filter(|expression| !expression.is_empty())
        .collect()
}

pub fn literal_length(text: &str) -> usize {
    hole::pieces(text)
        .iter()
        .map(|piece| {
            if let Piece::Literal(literal) = piece {
                literal.len()
            } else {
                0
            }
        })
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holed(text: &str) -> String {
        text.replace('*', &hole::marker("x"))
    }

    #[test]
    fn a_hole_binds_what_the_literals_leave() {
        assert_eq!(
            bind(&holed("*-webhook"), "a-webhook-webhook"),
            Some(vec![("x", "a-webhook")])
        );
        assert_eq!(bind(&holed("*-webhook"), "a-hook"), None);
        assert_eq!(bind(&holed("ab*ba"), "aba"), None);
    }

    #[test]
    fn two_patterns_agree_unless_their_ends_differ() {
        assert!(may_equal(&holed("a*"), &holed("*z")));
        assert!(!may_equal(&holed("*-a"), &holed("*-b")));
    }
}

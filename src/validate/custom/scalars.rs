//! The keywords for strings and numbers.

use std::cmp::Ordering;

use super::walk::SchemaWalk;
use super::{formats, pattern};
use crate::finding::Unchecked;
use crate::model::Node;
use crate::text::{count, shorten};

impl SchemaWalk<'_, '_, '_> {
    pub fn string(&mut self, node: Node<'_>, schema: Node<'_>) {
        let text = node.text();
        self.size(
            node,
            text.chars().count(),
            "character",
            schema.get("minLength"),
            schema.get("maxLength"),
        );
        if let Some(form) = schema.get("pattern").str() {
            match pattern::is_match(form, text) {
                Some(true) => {}
                Some(false) => self.invalid(node, format!("must match {}", shorten(form, 120))),
                None => {
                    self.doubt();
                    let why = "with a pattern that kcheck cannot compile";
                    self.check
                        .findings
                        .unchecked
                        .push(Unchecked { noun: "value", why });
                }
            }
        }
        let format = schema
            .get("format")
            .str()
            .and_then(|name| formats::named(name, self.check));
        if let Some((_, wanted)) = format.filter(|(is_valid, _)| !is_valid(text)) {
            self.invalid(node, format!("must be {wanted}"));
        }
    }

    pub fn size(
        &mut self,
        node: Node<'_>,
        size: usize,
        noun: &str,
        least: Node<'_>,
        most: Node<'_>,
    ) {
        let limit = |limit: Node<'_>| limit.int().and_then(|limit| usize::try_from(limit).ok());
        // A hole can add to a collection, and takes nothing from it.
        if let Some(least) = limit(least).filter(|least| size < *least && !node.is_open()) {
            self.invalid(node, format!("must have at least {}", count(least, noun)));
        } else if let Some(most) = limit(most).filter(|most| size > *most) {
            self.invalid(
                node,
                format!("has {}, and may have {most}", count(size, noun)),
            );
        }
    }

    pub fn number(&mut self, node: Node<'_>, schema: Node<'_>) {
        let Some(number) = node.float() else { return };
        let bounds = [
            (
                "minimum",
                "exclusiveMinimum",
                Ordering::Less,
                "at least",
                "more than",
            ),
            (
                "maximum",
                "exclusiveMaximum",
                Ordering::Greater,
                "at most",
                "less than",
            ),
        ];
        for (keyword, flag, beyond, inclusive, exclusive) in bounds {
            let Some(bound) = schema.get(keyword).float() else {
                continue;
            };
            let is_exclusive = schema.get(flag).is_true();
            // For a whole number, the server drops the fraction of a bound or a factor.
            let order = match node.int() {
                Some(whole) if bound.abs() < 9e18 => whole.cmp(&(bound as i64)),
                _ => number.partial_cmp(&bound).unwrap_or(beyond),
            };
            if order == beyond || is_exclusive && order.is_eq() {
                self.invalid(
                    node,
                    format!(
                        "must be {} {bound}",
                        if is_exclusive { exclusive } else { inclusive }
                    ),
                );
            }
        }
        if let Some(factor) = schema.get("multipleOf").float() {
            let times = number / factor;
            match node.int().map(|whole| whole.checked_rem(factor as i64)) {
                Some(Some(0)) if factor > 0.0 => {}
                None if factor > 0.0 && (times - times.round()).abs() <= 2e-9 * times.abs() => {}
                Some(None) => self.invalid(
                    node,
                    format!("is whole, so the server cuts multipleOf {factor} to 0"),
                ),
                _ => self.invalid(node, format!("must be a multiple of {factor}")),
            }
        }
    }
}

//! Checks of one field that several kinds share.

use super::check::Check;
use super::format::TextFormat;
use crate::model::Node;

pub fn require_one_of(node: Node<'_>, choices: &[&str], check: &mut Check<'_, '_>) {
    check.require(node);
    check.one_of(node, choices);
}

pub fn optional_one_of(node: Node<'_>, choices: &[&str], check: &mut Check<'_, '_>) {
    if node.exists() {
        require_one_of(node, choices, check);
    }
}

pub fn require_format(node: Node<'_>, format: TextFormat, check: &mut Check<'_, '_>) {
    if check.require(node) {
        check.format(node, format);
    }
}

pub fn optional_format(node: Node<'_>, format: TextFormat, check: &mut Check<'_, '_>) {
    if node.exists() {
        require_format(node, format, check);
    }
}

/// A number whose absence reads as 0, which is out of its range.
pub fn required_range(
    node: Node<'_>,
    range: std::ops::RangeInclusive<i64>,
    check: &mut Check<'_, '_>,
) {
    check.require(node);
    check.range(node, range);
}

/// The items that are surely there, whatever their value: a hole for whole lines may yield none.
pub fn sure_items(list: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    list.items().filter(|item| !item.is_splice())
}

pub fn at_most(list: Node<'_>, most: usize, check: &mut Check<'_, '_>) {
    if sure_items(list).count() > most {
        check.invalid(list, format!("may hold at most {most} items"));
    }
}

//! Fields that must be set, or that may be left out and not left empty.

use super::check::Check;
use super::format::Format;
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

pub fn require_format(node: Node<'_>, format: Format, check: &mut Check<'_, '_>) {
    if check.require(node) {
        check.format(node, format);
    }
}

pub fn optional_format(node: Node<'_>, format: Format, check: &mut Check<'_, '_>) {
    if node.exists() {
        require_format(node, format, check);
    }
}

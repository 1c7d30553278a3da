//! Removes from the user's files a field or list item that upstream has dropped, and decides whether template
//! expressions go with it.

use crate::edit::{Editor, Refusal};
use crate::model::Node;

/// Removes a field or an item. A mapping, a list or an item takes the expressions in it along. A scalar field, or
/// anything in a file that Helm or kustomize builds from, is removed only if it is all literal text.
pub fn remove_entry<'a>(node: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    // With other Helm values, an expression in a chart may write what upstream never had.
    let is_built = node.document().provenance.build().is_some();
    let is_scalar_field = node.key().is_some() && node.len() == 0;

    if is_built || is_scalar_field {
        editor.remove(node)
    } else {
        editor.remove_with_tags(node)
    }
}

/// Removes a field or an item together with the `if` blocks and loops inside it, where they lie wholly inside.
pub fn remove_entry_with_blocks<'a>(
    node: Node<'a>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let is_in_template = node.document().provenance.template().is_some();

    if is_in_template && node.len() > 0 && editor.remove_with_blocks(node).is_ok() {
        return Ok(());
    }
    remove_entry_or_its_fields(node, editor)
}

/// Removes a field or an item, or failing that, each field inside it.
/// So where an `if` of ours adds to a mapping, the mapping's key stays, and only what upstream had in it goes.
pub fn remove_entry_or_its_fields<'a>(
    node: Node<'a>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let Err(refusal) = editor.attempt(|editor| remove_entry(node, editor)) else {
        return Ok(());
    };

    let is_field_with_fields = node.key().is_some() && node.is_map() && node.len() > 0;
    if !is_field_with_fields {
        return Err(refusal);
    }

    for (_, value) in node.entries() {
        remove_entry_or_its_fields(value, editor)?;
    }
    Ok(())
}

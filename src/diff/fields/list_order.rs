//! Finds out whether a list's items changed places, and whether that has an effect.
//!
//! Order counts unless the schema makes the list a map or a set. Two such lists are exceptions:
//! init containers run one after another, and an environment variable can use only earlier ones.

use foldhash::HashMap;

use super::item_matching::{Items, Matches, fingerprints};
use crate::model::Node;

/// Whether two lists have the same items in another order.
pub fn is_permutation(items: &Items<'_>) -> bool {
    if items.old.len() != items.new.len() {
        return false;
    }

    let mut old = fingerprints(&items.old);
    let mut new = fingerprints(&items.new);
    if old == new {
        return false;
    }

    old.sort_unstable();
    new.sort_unstable();
    old == new
}

/// Whether matched items changed places in a way that has an effect. `is_unordered` is what the
/// schema says about the list.
pub fn order_differs(
    items: &Items<'_>,
    matches: &Matches,
    list_name: &str,
    is_unordered: bool,
) -> bool {
    if matches.iter().flatten().is_sorted() {
        return false;
    }

    match list_name {
        "initContainers" => true,
        "env" => expansion_differs(items, matches),
        _ => !is_unordered,
    }
}

/// Whether a variable changed places with a variable that it uses. `$(NAME)` expands only when `NAME` comes earlier.
fn expansion_differs(variables: &Items<'_>, matches: &Matches) -> bool {
    let old_positions: HashMap<&str, usize> = variables
        .old
        .iter()
        .enumerate()
        .map(|(index, variable)| (variable.get("name").text(), index))
        .collect();

    for (old_user, &variable) in variables.old.iter().enumerate() {
        let Some(new_user) = matches[old_user] else {
            continue;
        };

        for name in used_names(variable).chain(used_names(variables.new[new_user])) {
            if let Some(&old_used) = old_positions.get(name)
                && let Some(new_used) = matches[old_used]
                && (old_used < old_user) != (new_used < new_user)
            {
                return true;
            }
        }
    }
    false
}

/// The `NAME` of each `$(NAME)` in a variable's value.
fn used_names(variable: Node<'_>) -> impl Iterator<Item = &str> {
    let after_openers = variable.get("value").text().split("$(").skip(1);
    after_openers.filter_map(|rest| rest.split_once(')').map(|(name, _)| name))
}

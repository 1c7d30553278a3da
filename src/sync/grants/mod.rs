//! Takes upstream's change to what a Role or ClusterRole grants, with the smallest edit of our rules, those in the
//! user's copy of the role.
//!
//! A grant is one combination of an API group, a resource, a resource name and a verb. A rule grants every combination
//! of the values in its lists, so two roles can grant the same with quite different rules. An edit therefore first
//! works out the grants that a rule should come to have. If they are all the combinations of some lists, the rule's own
//! lists are edited. Otherwise further rules are added.
//!
//! - `add` gives our role the grants that upstream added.
//! - `revoke` takes away those that upstream removed.
//! - `rule_lists` converts between grants and the lists of a rule, for both.

mod add;
mod revoke;
mod rule_lists;

pub use add::{RuleGrowth, grant, require_unedited_rule};
pub use revoke::revoke;

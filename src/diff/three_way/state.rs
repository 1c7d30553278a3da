//! The ways in which a change of upstream's can be missing from ours. A change that ours has taken
//! has no state.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeState {
    /// Upstream changed it, and ours is still as the base was.
    Missed,
    /// Both changed it, differently.
    Conflict,
    /// Upstream changed what is a template expression in ours.
    Expression,
}

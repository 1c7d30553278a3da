//! What the search for ineffective edits knows of a build: its two ends, and nothing in between.

use crate::kustomize::sources::Sources;
use crate::model::Object;

/// The two ends of a build: the files that went in, and the objects that came out.
pub struct BuildEnds<'a> {
    pub sources: &'a Sources,
    pub built: &'a [&'a Object],
    /// Whether a chart, a plugin or a remote base gave objects, which are known only as they came out.
    pub has_unseen_sources: bool,
}

//! What the search for ineffective edits knows of a kustomize build: its input files and its output, but no step in
//! between.

use crate::kustomize::sources::Sources;
use crate::model::Object;

/// The two ends of a build: the files that went in, and the objects that came out.
pub struct BuildEnds<'a> {
    pub sources: &'a Sources,
    pub built: &'a [&'a Object],
    /// Whether a chart, a plugin or a remote base supplied objects. kcheck sees those only in the output.
    pub has_unseen_sources: bool,
}

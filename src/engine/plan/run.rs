//! What a run is to read and check.

use super::job::Job;
use crate::model::Skipped;
use crate::policy::Policy;
use crate::read::Manifests;

pub struct Plan {
    pub jobs: Vec<Job>,
    pub policy: Policy,
    pub crds: CrdSources,
    /// Set when the CRDs of the earlier commit are not the same.
    pub earlier_crds: Option<CrdSources>,
    /// The files that the user named and that no job reads.
    pub skipped: Vec<Skipped>,
}

/// Where the CRDs are that a bundle does not have itself.
#[derive(Clone)]
pub struct CrdSources {
    pub named: Manifests,
    /// The folder whose own CRDs apply everywhere in it.
    pub tree: Option<String>,
}

//! What the user has said about the inputs and the cluster.

use crate::catalog::VersionSet;
use crate::template::Vars;

#[derive(Clone, Default)]
pub struct Settings {
    pub versions: VersionSet,
    /// The inputs are part of a bundle, so absence proves nothing.
    pub partial: bool,
    /// Where objects that name no namespace go.
    pub namespace: Option<String>,
    pub vars: Vars,
    /// Sources of CRDs that are used and not checked.
    pub crds: Vec<String>,
}

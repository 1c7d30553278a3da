//! The place of a new object in a ClusterServiceVersion, which lists an operator's Deployments and rules.

use crate::diff::rbac::Grant;
use crate::model::{Node, Object};

/// Where in our ClusterServiceVersion a new object goes.
pub struct BundlePlace<'a> {
    pub holder: &'a Object,
    pub entries: Vec<BundleEntry<'a>>,
}

/// One thing to add to a `list` of the ClusterServiceVersion, which may not be written yet.
pub enum BundleEntry<'a> {
    Deployment {
        list: Node<'a>,
    },
    /// Grants for an account that has rules already.
    Rules {
        list: Node<'a>,
        grants: Vec<Grant<'a>>,
    },
    /// The first rules of an account.
    Account {
        list: Node<'a>,
        name: &'a str,
        grants: Vec<Grant<'a>>,
    },
}

impl<'a> BundleEntry<'a> {
    pub fn list(&self) -> Node<'a> {
        match self {
            Self::Deployment { list } | Self::Rules { list, .. } | Self::Account { list, .. } => {
                *list
            }
        }
    }
}

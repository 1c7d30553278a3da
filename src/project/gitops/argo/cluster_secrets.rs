//! The clusters that the repository declares to Argo CD, each in a Secret with a certain label.
//!
//! Of such a Secret's values, only `name`, `server` and `project` are read. Its credentials are in `config`.

use super::checkout::Checkout;
use crate::model::{Object, decode_base64};

/// What Argo CD calls the cluster that it runs in.
pub const LOCAL_NAME: &str = "in-cluster";

#[derive(Clone, Copy)]
pub struct ClusterSecret<'a>(pub &'a Object);

pub fn is_cluster_secret(object: &Object) -> bool {
    if !object.is("", "Secret") {
        return false;
    }

    let labels = object.at("metadata.labels");
    labels.get("argocd.argoproj.io/secret-type").is("cluster")
}

pub fn all_in(checkout: Checkout<'_>) -> Vec<ClusterSecret<'_>> {
    let objects = checkout.repository.objects.iter();
    let secrets = objects.filter(|object| is_cluster_secret(object));
    secrets.map(ClusterSecret).collect()
}

/// Whether a cluster's name or address means the one that Argo CD runs in.
pub fn is_local(cluster: &str) -> bool {
    cluster == LOCAL_NAME || cluster.contains("kubernetes.default")
}

impl ClusterSecret<'_> {
    /// A value, which is empty if it is absent. `None` if it is encrypted or otherwise unknown.
    pub fn value(self, key: &str) -> Option<String> {
        let plain = self.0.at("stringData").get(key);
        if plain.exists() {
            return plain.str().map(str::to_owned);
        }

        let encoded = self.0.at("data").get(key).str_or("")?;
        String::from_utf8(decode_base64(encoded)?).ok()
    }

    pub fn is_local(self) -> bool {
        self.value("server").is_some_and(|server| is_local(&server))
    }
}

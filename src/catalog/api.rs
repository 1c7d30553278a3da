//! The top-level kinds, and the versions of Kubernetes that serve them.

use std::sync::LazyLock;

use super::{KubeVersion, Struct, VersionSet};

const TABLE: &str = include_str!("../../schemas/kubernetes/apis.txt");

/// One built-in group, version and kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Api {
    /// Empty for the core group.
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    /// Where a server can serve it, given the right flags. Empty if it was gone by [`KubeVersion::OLDEST`].
    pub served: VersionSet,
    pub on_by_default: VersionSet,
    pub deprecated_in: Option<KubeVersion>,
    /// `--runtime-config` alone does not turn it on.
    pub needs_feature_gate: bool,
    schema: Struct,
}

impl Api {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.to_owned()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    pub fn schema(&self) -> Struct {
        self.schema
    }

    /// The first version that no longer serves it.
    pub fn removed_in(&self) -> Option<KubeVersion> {
        match self.served.last() {
            None => Some(KubeVersion::OLDEST),
            Some(KubeVersion::NEWEST) => None,
            Some(last) => Some(KubeVersion::new(last.minor() + 1)),
        }
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let kind = words.next()?;
        let api_version = words.next()?;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Some(Self {
            group,
            version,
            kind,
            plural: words.next()?,
            namespaced: words.next()? == "namespaced",
            schema: Struct::named(words.next()?),
            served: VersionSet::from_table(words.next()?)?,
            on_by_default: VersionSet::from_table(words.next()?)?,
            deprecated_in: words.next()?.parse().ok().map(KubeVersion::new),
            needs_feature_gate: words.next() == Some("gated"),
        })
    }
}

/// Every built-in API, sorted by kind.
pub fn apis() -> &'static [Api] {
    static APIS: LazyLock<Vec<Api>> = LazyLock::new(|| {
        let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
        lines
            .map(|line| Api::parse(line).unwrap_or_else(|| panic!("bad line in apis.txt: {line}")))
            .collect()
    });
    &APIS
}

pub fn api(group: &str, version: &str, kind: &str) -> Option<&'static Api> {
    apis_of_kind(kind).find(|api| api.group == group && api.version == version)
}

/// The APIs with this kind, in every group and version.
pub fn apis_of_kind(kind: &str) -> impl Iterator<Item = &'static Api> + use<> {
    static BY_KIND: LazyLock<foldhash::HashMap<&str, &[Api]>> = LazyLock::new(|| {
        apis()
            .chunk_by(|a, b| a.kind == b.kind)
            .map(|all| (all[0].kind, all))
            .collect()
    });
    BY_KIND.get(kind).copied().unwrap_or_default().iter()
}

pub fn is_builtin_group(group: &str) -> bool {
    static GROUPS: LazyLock<foldhash::HashSet<&str>> =
        LazyLock::new(|| apis().iter().map(|api| api.group).collect());
    GROUPS.contains(group)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io";

    #[test]
    fn every_api_can_be_looked_up() {
        for entry in apis() {
            assert_eq!(api(entry.group, entry.version, entry.kind), Some(entry));
            assert!(entry.served.covers(entry.on_by_default), "{entry:?}");
            assert!(
                entry.deprecated_in <= entry.removed_in().or(Some(KubeVersion::NEWEST)),
                "{entry:?}"
            );
        }
    }

    #[test]
    fn the_table_reaches_the_newest_version() {
        assert!(
            apis()
                .iter()
                .any(|api| api.served.first() == Some(KubeVersion::NEWEST))
        );
    }

    #[test]
    fn flow_schema_changed_version_between_1_19_and_1_21() {
        let alpha = api(FLOW_CONTROL, "v1alpha1", "FlowSchema").unwrap();
        assert_eq!(alpha.served.to_string(), "1.18..1.20");
        assert_eq!(alpha.removed_in(), Some(KubeVersion::new(21)));
        assert!(alpha.on_by_default.is_empty());

        let beta = api(FLOW_CONTROL, "v1beta1", "FlowSchema").unwrap();
        assert_eq!(beta.on_by_default.to_string(), "1.20..1.25");
        assert_eq!(beta.deprecated_in, Some(KubeVersion::new(23)));
    }

    #[test]
    fn later_betas_are_off_unless_they_follow_an_older_beta() {
        let policy = api(
            "admissionregistration.k8s.io",
            "v1beta1",
            "ValidatingAdmissionPolicy",
        )
        .unwrap();
        assert!(policy.on_by_default.is_empty());
        assert_eq!(
            api(FLOW_CONTROL, "v1beta3", "FlowSchema")
                .unwrap()
                .on_by_default
                .to_string(),
            "1.26..1.31"
        );
    }

    #[test]
    fn old_deployments_are_known_and_removed() {
        let removed: Vec<_> = apis_of_kind("Deployment")
            .filter(|api| api.removed_in() == Some(KubeVersion::new(16)))
            .map(Api::api_version)
            .collect();
        assert_eq!(
            removed,
            ["apps/v1beta1", "apps/v1beta2", "extensions/v1beta1"]
        );
        assert_eq!(api("apps", "v1", "Deployment").unwrap().removed_in(), None);
    }

    #[test]
    fn knows_names_and_scopes() {
        let endpoints = api("", "v1", "Endpoints").unwrap();
        assert_eq!(
            (
                endpoints.api_version().as_str(),
                endpoints.plural,
                endpoints.namespaced
            ),
            ("v1", "endpoints", true)
        );
        let class = api("storage.k8s.io", "v1", "StorageClass").unwrap();
        assert_eq!((class.plural, class.namespaced), ("storageclasses", false));
        assert!(is_builtin_group("") && is_builtin_group("apiregistration.k8s.io"));
        assert!(!is_builtin_group("gateway.networking.k8s.io"));
        assert_eq!(apis_of_kind("Scale").count(), 0);
    }
}

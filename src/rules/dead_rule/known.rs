//! The resources that kcheck knows, by API group.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::catalog::{self, VersionSet};
use crate::model::Crds;

pub struct Resource<'a> {
    pub group: &'a str,
    pub plural: &'a str,
    pub kind: &'a str,
    /// Each version, and where it is served. `None` when the cluster may have others.
    pub versions: Option<Vec<(&'a str, VersionSet)>>,
}

impl Resource<'_> {
    pub fn is_served(&self, range: VersionSet) -> bool {
        self.versions.is_none() || !self.versions_in(range).is_empty()
    }

    pub fn versions_in(&self, range: VersionSet) -> Vec<&str> {
        let served = self
            .versions
            .iter()
            .flatten()
            .filter(|(_, served)| !served.intersection(range).is_empty());
        served.map(|(version, _)| *version).collect()
    }
}

#[derive(Default)]
pub struct Resources<'a> {
    all: Vec<Resource<'a>>,
    by_group: HashMap<&'a str, Vec<usize>>,
    by_plural: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Resources<'a> {
    pub fn builtin() -> &'static Resources<'static> {
        static BUILTIN: LazyLock<Resources<'static>> = LazyLock::new(|| {
            let mut resources = Resources::default();
            for api in catalog::apis() {
                let versions = Some(vec![(api.version, api.served)]);
                resources.add(Resource {
                    group: api.group,
                    plural: api.plural,
                    kind: api.kind,
                    versions,
                });
            }
            resources
        });
        &BUILTIN
    }

    /// The resources of the CRDs at hand, and of the catalog's popular kinds.
    pub fn custom(crds: &Crds<'a>) -> Self {
        let (mut resources, always) = (
            Self::default(),
            VersionSet::since(catalog::KubeVersion::OLDEST),
        );
        for crd in crds.all() {
            let [group, plural, kind] = ["spec.group", "spec.names.plural", "spec.names.kind"]
                .map(|it| crd.object.at(it).text());
            let versions = crd
                .versions()
                .into_iter()
                .map(|version| (version.name.text(), always));
            let versions = (!crd.has_unknown_versions()).then(|| versions.collect());
            resources.add(Resource {
                group,
                plural,
                kind,
                versions,
            });
        }
        for kind in catalog::popular_kinds() {
            if resources.find(kind.group, kind.plural).is_none() {
                resources.add(Resource {
                    group: kind.group,
                    plural: kind.plural,
                    kind: kind.kind,
                    versions: None,
                });
            }
        }
        resources
    }

    fn add(&mut self, resource: Resource<'a>) {
        let mut namesakes = self.by_plural.get(resource.plural).into_iter().flatten();
        match namesakes.find(|position| self.all[**position].group == resource.group) {
            Some(position) => {
                let versions = &mut self.all[*position].versions;
                *versions = versions
                    .take()
                    .zip(resource.versions)
                    .map(|(mut own, more)| {
                        more.into_iter().for_each(|version| {
                            own.extend((!own.contains(&version)).then_some(version))
                        });
                        own
                    });
            }
            None => {
                self.by_group
                    .entry(resource.group)
                    .or_default()
                    .push(self.all.len());
                self.by_plural
                    .entry(resource.plural)
                    .or_default()
                    .push(self.all.len());
                self.all.push(resource);
            }
        }
    }

    fn at(&self, positions: Option<&Vec<usize>>) -> Vec<&Resource<'a>> {
        /// Enough to find what was meant, and it keeps the work linear.
        const MOST: usize = 256;
        positions
            .into_iter()
            .flatten()
            .take(MOST)
            .map(|position| &self.all[*position])
            .collect()
    }

    pub fn in_group(&self, group: &str) -> Vec<&Resource<'a>> {
        self.at(self.by_group.get(group))
    }

    pub fn named(&self, plural: &str) -> Vec<&Resource<'a>> {
        self.at(self.by_plural.get(plural))
    }

    pub fn find(&self, group: &str, plural: &str) -> Option<&Resource<'a>> {
        let namesakes = self
            .by_plural
            .get(plural)?
            .iter()
            .map(|position| &self.all[*position]);
        namesakes
            .into_iter()
            .find(|resource| resource.group == group)
    }
}

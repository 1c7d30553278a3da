//! A Helm chart, and the dependencies that it asks for.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::load;
use crate::model::{Document, Node};

pub const CHART: &str = "Chart.yaml";

#[derive(Clone)]
pub struct Chart {
    pub folder: PathBuf,
}

#[derive(PartialEq)]
pub struct Dependency {
    pub name: String,
    /// As the lock file has it, or else the constraint.
    pub version: String,
    /// Its folder, when its repository is `file://`.
    pub folder: Option<PathBuf>,
    /// Whether it comes over the network.
    pub is_remote: bool,
}

impl Chart {
    pub fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
        }
    }

    /// Helm will say what is wrong with a file that cannot be read.
    fn data(&self, view: &View, name: &str) -> Option<Document> {
        load::parse_data(&view.text(&self.folder.join(name)).ok()?).ok()?
    }

    pub fn dependencies(&self, view: &View) -> Vec<Dependency> {
        let read = |names: [&str; 2]| names.map(|name| self.data(view, name));
        let (asked, locked) = (
            read([CHART, "requirements.yaml"]),
            read(["Chart.lock", "requirements.lock"]),
        );
        let dependency = |item: Node<'_>| {
            let name = item.get("name").text();
            let version = listed(&locked)
                .find(|lock| lock.get("name").is(name))
                .unwrap_or(item)
                .get("version");
            let folder = item
                .get("repository")
                .text()
                .strip_prefix("file://")
                .map(|path| self.folder.join(path));
            let is_remote = folder.is_none() && !item.get("repository").is_empty();
            Dependency {
                name: name.to_owned(),
                version: version.text().to_owned(),
                folder,
                is_remote,
            }
        };
        listed(&asked).map(dependency).collect()
    }

    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        let (mut reads, mut pending) = (Vec::new(), vec![self.clone()]);
        while let Some(chart) = pending.pop() {
            if !reads.contains(&view.real(&chart.folder)) {
                reads.extend(view.reach(&chart.folder));
                reads.push(view.real(&chart.folder));
                pending.extend(
                    chart
                        .dependencies(view)
                        .iter()
                        .filter_map(|it| it.folder.as_deref())
                        .map(Self::at),
                );
            }
        }
        reads
    }
}

fn listed(documents: &[Option<Document>]) -> impl Iterator<Item = Node<'_>> {
    documents
        .iter()
        .flatten()
        .flat_map(|document| document.root().get("dependencies").items())
}

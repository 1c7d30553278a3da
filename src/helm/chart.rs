//! A Helm chart's folder, and the dependencies that its `Chart.yaml` and lock file ask for.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::load;
use crate::model::{Document, Node};
use crate::remote::RemoteChart;

/// The file that makes a folder a chart.
pub const CHART: &str = "Chart.yaml";

/// The file with a chart's default values.
pub const DEFAULT_VALUES: &str = "values.yaml";

/// The file that says which values a chart allows.
pub const SCHEMA: &str = "values.schema.json";

/// The files that list a chart's dependencies. Charts made for Helm 2 use the second.
pub const DEPENDENCY_FILES: [&str; 2] = [CHART, "requirements.yaml"];

/// The files that pin the versions of those dependencies.
const LOCK_FILES: [&str; 2] = ["Chart.lock", "requirements.lock"];

/// A folder with a `Chart.yaml`.
#[derive(Clone)]
pub struct Chart {
    pub folder: PathBuf,
}

/// One entry in a chart's `dependencies`.
#[derive(PartialEq)]
pub struct Dependency {
    pub name: String,
    /// The version in the lock file, or else the constraint that the chart declares.
    pub version: String,
    /// Its folder, when its repository is `file://`.
    pub folder: Option<PathBuf>,
    /// Whether it comes over the network.
    pub is_remote: bool,
    /// The address of its repository, which may hold a password.
    pub repository: String,
}

impl Dependency {
    pub fn as_remote(&self) -> Option<RemoteChart> {
        self.is_remote.then(|| RemoteChart {
            repository: self.repository.clone(),
            name: self.name.clone(),
            version: self.version.clone(),
            ..RemoteChart::default()
        })
    }
}

impl Chart {
    pub fn at(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
        }
    }

    /// The dependencies that the chart declares, with the versions that its lock file pins.
    pub fn dependencies(&self, view: &View) -> Vec<Dependency> {
        let declarations = self.documents(view, &DEPENDENCY_FILES);
        let locks = self.documents(view, &LOCK_FILES);

        dependency_entries(&declarations)
            .map(|entry| self.dependency(entry, &locks))
            .collect()
    }

    fn dependency(&self, entry: Node<'_>, locks: &[Document]) -> Dependency {
        let name = entry.get("name").text();
        let locked = dependency_entries(locks).find(|lock| lock.get("name").is(name));

        // A bump of an exact version counts at once, although the lock file may lag behind.
        let declared = entry.get("version").text();
        let is_exact = declared.split('.').count() > 2
            && !declared.contains(['^', '~', '<', '>', '*', 'x', 'X', ' ']);
        let version = match locked {
            Some(locked) if !is_exact => locked.get("version").text(),
            _ => declared,
        };

        let repository = entry.get("repository");
        let local_path = repository.text().strip_prefix("file://");

        Dependency {
            name: name.to_owned(),
            version: version.to_owned(),
            folder: local_path.map(|path| self.folder.join(path)),
            is_remote: local_path.is_none() && !repository.is_empty(),
            repository: repository.text().to_owned(),
        }
    }

    /// Parses those of these files that the chart has. Helm will say what is wrong with a file that
    /// cannot be read.
    pub(super) fn documents(&self, view: &View, names: &[&str]) -> Vec<Document> {
        let mut documents = Vec::new();
        for name in names {
            if let Ok(file) = view.text(&self.folder.join(name))
                && let Ok(Some(document)) = load::parse_data(&file)
            {
                documents.push(document);
            }
        }

        documents
    }

    /// The paths that the chart is read from: its folder with what links in it lead to, and the
    /// same for its `file://` dependencies at any depth.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        let folder = format!("{:?}", self.folder);
        view.remember("paths of a chart", &folder, || self.find_reads(view))
    }

    fn find_reads(&self, view: &View) -> Vec<PathBuf> {
        let mut reads = Vec::new();
        let mut pending = vec![self.clone()];

        while let Some(chart) = pending.pop() {
            let real_folder = view.real(&chart.folder);
            if reads.contains(&real_folder) {
                continue;
            }
            reads.extend(view.reach(&chart.folder));
            reads.push(real_folder);

            for dependency in chart.dependencies(view) {
                if let Some(folder) = dependency.folder {
                    pending.push(Self { folder });
                }
            }
        }

        reads
    }
}

/// The items under `dependencies` in each of these documents.
pub fn dependency_entries(documents: &[Document]) -> impl Iterator<Item = Node<'_>> {
    documents
        .iter()
        .flat_map(|document| document.root().get("dependencies").items())
}

//! Reads sources for the search for deployers, and tells from their bytes which need not be read. To read a source may
//! mean to run Helm or kustomize.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashMap;
use memchr::memmem;

use super::objects;
use crate::build::largest_first;
use crate::files::View;
use crate::helm::{Release, Values};
use crate::load::Contents;
use crate::model::{Node, Object};
use crate::progress;
use crate::project::source::{Build, Source};
use crate::settings::Settings;

/// How to read one source as it will be read to be checked.
#[derive(Clone, Copy)]
pub struct ReadSource<'a> {
    pub read: &'a (dyn Fn(&Source) -> Contents + Sync),
    pub settings: &'a Settings,
}

pub struct Reader<'a> {
    view: &'a View,
    read_source: ReadSource<'a>,
    /// For each file or folder so far, whether it may hold a deployer. Many builds share their files.
    verdicts: Mutex<HashMap<PathBuf, bool>>,
}

impl<'a> Reader<'a> {
    pub fn new(view: &'a View, read_source: ReadSource<'a>) -> Self {
        Self {
            view,
            read_source,
            verdicts: Mutex::default(),
        }
    }

    pub fn settings(&self) -> &'a Settings {
        self.read_source.settings
    }

    /// The objects of each source. Of an object that has several forms, it is the first.
    pub fn objects_of<'s>(&self, sources: impl Iterator<Item = &'s Source>) -> Vec<Vec<Object>> {
        let sources: Vec<&Source> = sources.collect();
        progress::plan(sources.len());

        let read = |source: &Source| {
            let families = (self.read_source.read)(source).families.into_iter();
            let objects = families.filter_map(|forms| forms.into_iter().next());
            progress::step();
            objects.collect()
        };
        let size = |source: &&Source| source.build_size(self.view, self.read_source.settings);
        largest_first(sources, size, read)
    }

    /// Whether a source may yield a Flux or Argo CD object that deploys something, or the source of one.
    pub fn may_hold_deployers(&self, source: &Source) -> bool {
        if let Source::Build(Build::Chart(release)) = source.unplaced()
            && self.gives_source_to_remote_chart(release)
        {
            return true;
        }

        if source.path().is_none() {
            return false;
        }
        let reads = source.own_reads(self.view);
        reads.iter().any(|path| self.path_may_hold_deployers(path))
    }

    /// A remote chart that makes Applications or Kustomizations is known by its values, which name what to deploy.
    fn gives_source_to_remote_chart(&self, release: &Release) -> bool {
        let mut values = release.values.clone();
        if release.remote.is_none() {
            values.push(Values::File(release.chart.folder.join("values.yaml")));
        }

        values.iter().any(|values| self.names_source(values))
            && !release.remote_charts(self.view).is_empty()
    }

    fn names_source(&self, values: &Values) -> bool {
        const KEYS: [&str; 2] = ["repoURL", "sourceRef"];

        match values {
            Values::File(path) => {
                let file = self.view.text(path);
                file.is_ok_and(|file| KEYS.iter().any(|key| file.text.contains(key)))
            }
            Values::Inline(document, id) => {
                let mut nodes = Node::new(document, *id).descendants();
                nodes.any(|node| node.is_key() && KEYS.contains(&node.text()))
            }
            _ => false,
        }
    }

    fn path_may_hold_deployers(&self, path: &Path) -> bool {
        let verdicts = || self.verdicts.lock().unwrap_or_else(|it| it.into_inner());
        if let Some(verdict) = verdicts().get(path) {
            return *verdict;
        }

        let as_source = Source::File(path.to_owned());
        let mut files = as_source.contents(self.view);
        let verdict = files.any(|bytes| objects::may_be_deployer(&bytes));

        verdicts().insert(path.to_owned(), verdict);
        verdict
    }

    /// Whether a source may yield a ConfigMap or a Secret with one of these names.
    pub fn may_hold_data(&self, source: &Source, names: &[String]) -> bool {
        let holds = |bytes: &[u8], word: &str| memmem::find(bytes, word.as_bytes()).is_some();
        let kinds = [
            "ConfigMap",
            "configMapGenerator",
            "Secret",
            "secretGenerator",
        ];

        source.unplaced().contents(self.view).any(|bytes| {
            kinds.iter().any(|kind| holds(&bytes, kind))
                && names.iter().any(|name| holds(&bytes, name))
        })
    }
}

//! Holds every file of a chart and of its subcharts in memory. The files are read through a `View`,
//! which shows the work tree, git's index or a commit.
//!
//! Packages are unpacked and `file://` dependencies are put under `charts/`, so that other code
//! sees one tree. Where that tree differs from the folder on disk, it can be written to a temporary
//! folder for Helm to read.
//!
//! This file also drops remote dependencies that are not at hand, finds the file that one of Helm's
//! `# Source:` comments names, and recognizes the paths of templates and CRDs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chart::{CHART, Chart, DEPENDENCY_FILES, Dependency, dependency_entries};
use super::helmignore::HelmIgnore;
use super::{package, subcharts};
use crate::cache::SharedBytes;
use crate::failure::{Failure, Result};
use crate::files::{Mirror, View};
use crate::load;
use crate::model::Document;
use crate::settings::Settings;
use crate::text::{File, to_yaml};

/// How many levels of subcharts are read. The limit ends the recursion when charts depend on each
/// other in a cycle.
const MAX_DEPTH: usize = 8;

/// One file of a chart.
#[derive(Clone)]
pub struct ChartFile {
    /// What Helm is given. This may be changed for a render, while `file` keeps the user's text.
    pub bytes: SharedBytes,
    /// `None` if it is not text.
    pub file: Option<Arc<File>>,
    /// Whether it is inside a package, where the user cannot edit it.
    pub is_packed: bool,
}

impl ChartFile {
    /// Puts another text in the place of this file's, under the same name. A file that is no text stays as it is.
    pub fn replace_text(&mut self, text: String) {
        let Some(file) = &self.file else {
            return;
        };

        self.bytes = text.clone().into();
        self.file = Some(File::new(&file.name, text, Default::default()));
    }
}

/// The files of a chart and of its subcharts.
#[derive(Clone, Default)]
pub struct ChartFiles {
    /// By their paths from the chart's folder. The files of `charts/redis-1.2.3.tgz` are under
    /// `charts/redis-1.2.3/`.
    pub by_path: BTreeMap<PathBuf, ChartFile>,
    /// Whether kcheck has added, changed or dropped files in `by_path`. If so, the chart's folder
    /// no longer matches, and Helm must read a temporary copy.
    pub differs_from_folder: bool,
    /// Whether a file could not be read, and so is missing from `by_path`. Helm's output is then
    /// not cached.
    pub has_unreadable_files: bool,
}

impl ChartFiles {
    /// Reads the files of a chart and of its subcharts.
    pub fn read(chart: &Chart, view: &View, settings: &Settings) -> Result<Self> {
        let mut files = Self::default();
        let no_prefix = Path::new("");
        files.add_chart(chart, view, settings, no_prefix)?;
        Ok(files)
    }

    /// The files of a packaged chart. `name` is that of the package in messages.
    pub fn of_package(bytes: &[u8], name: &str) -> Result<Self> {
        let Some(packed_files) = package::unpack(bytes, name) else {
            return Err(Failure::new(format!(
                "{name} is not a packaged chart, or is too large"
            )));
        };

        let mut files = Self {
            differs_from_folder: true,
            ..Self::default()
        };
        for packed in packed_files {
            let is_packed = true;
            files.add(packed.path, name, packed.bytes, is_packed);
        }
        Ok(files)
    }

    /// Adds a chart's files under `prefix`, which is empty for the top chart.
    fn add_chart(
        &mut self,
        chart: &Chart,
        view: &View,
        settings: &Settings,
        prefix: &Path,
    ) -> Result<()> {
        let mut paths = view.all_below(&chart.folder)?;

        // This also removes from `paths` the packages that are of the wrong version.
        let subcharts = subcharts::resolve(chart, view, settings, &mut paths)?;

        let ignore = HelmIgnore::of_chart(&chart.folder, view);
        let mut wanted = Vec::new();
        for path in &paths {
            let path_in_chart = path.strip_prefix(&chart.folder).unwrap_or(path);
            if is_named_as_helm_input(path_in_chart) {
                // kcheck refuses to write a report over a file that is noted as an input.
                view.note_input(path);
            }

            // `subcharts` counts on the packages, so it is left to Helm to say that one is ignored.
            if !ignore.covers(path_in_chart) || package::is_package(path_in_chart) {
                wanted.push((path.as_path(), path_in_chart));
            }
        }

        // If the files come from git, this fetches them all in one call.
        view.prepare(wanted.iter().map(|(path, _)| *path));

        for (path, path_in_chart) in wanted {
            let is_packed = false;
            match view.fresh_bytes(path) {
                Ok(bytes) => self.add(
                    prefix.join(path_in_chart),
                    &view.name(path),
                    bytes,
                    is_packed,
                ),
                // This is no failure yet: Helm reports an error if it needs the file.
                Err(_) => self.has_unreadable_files = true,
            }
        }

        if is_too_deep(prefix) {
            return Ok(());
        }
        for (name, package) in subcharts.packages {
            self.differs_from_folder = true;
            let file_name = format!("{name}-{}.tgz", package.version).replace(['/', '\\'], "-");
            let is_packed = true;
            self.add(
                prefix.join("charts").join(&file_name),
                &file_name,
                package.bytes,
                is_packed,
            );
        }
        for subchart in subcharts.local {
            self.differs_from_folder = true;
            let subchart_prefix = prefix.join("charts").join(&subchart.name);
            self.add_chart(&subchart.chart, view, settings, &subchart_prefix)?;
        }

        Ok(())
    }

    /// Adds one file, or all the files in it if it is a package. `name` is the file's name in
    /// reports, and `is_packed` says whether the file itself came out of a package.
    fn add(&mut self, path: PathBuf, name: &str, bytes: Vec<u8>, is_packed: bool) {
        if package::is_package(&path)
            && !is_too_deep(&path)
            && let Some(packed_files) = package::unpack(&bytes, name)
        {
            let folder = path.with_extension("");
            for packed in packed_files {
                let is_from_package = true;
                self.add(
                    folder.join(packed.path),
                    name,
                    packed.bytes,
                    is_from_package,
                );
            }
            return;
        }

        let file = File::decode(name, bytes.clone()).ok();
        let chart_file = ChartFile {
            bytes: bytes.into(),
            file,
            is_packed,
        };
        self.by_path.insert(path, chart_file);
    }

    /// How many bytes the files have.
    pub fn size(&self) -> usize {
        self.by_path.values().map(|file| file.bytes.len()).sum()
    }

    /// The files that are text, each with its path in the chart.
    pub fn texts(&self) -> impl Iterator<Item = (&Path, &Arc<File>)> {
        self.by_path
            .iter()
            .filter_map(|(path, entry)| Some((path.as_path(), entry.file.as_ref()?)))
    }

    /// The YAML file at this path, if it is there and can be parsed.
    pub fn document(&self, path: &Path) -> Option<Document> {
        let file = self.by_path.get(path)?.file.as_ref()?;
        load::parse_data(file).ok()?
    }

    /// Whether the top chart's `charts/` holds the chart with this name or alias.
    pub fn has_subchart(&self, name: &str) -> bool {
        self.subchart_folder(Path::new("charts"), name).is_some()
    }

    /// Lets the chart render without the dependencies that would have to be fetched, and returns
    /// their names.
    pub fn drop_absent_dependencies(&mut self, dependencies: &[Dependency]) -> Vec<String> {
        let mut absent = Vec::new();
        for dependency in dependencies {
            // One chart may be listed twice, under two aliases.
            let is_new = !absent.contains(&dependency.name);
            if is_new && dependency.is_remote && !self.has_subchart(&dependency.name) {
                absent.push(dependency.name.clone());
            }
        }

        if !absent.is_empty() {
            for name in DEPENDENCY_FILES {
                self.remove_dependencies_from(Path::new(name), &absent);
            }
        }

        absent
    }

    /// Removes the entries with these names from the `dependencies` of the file at `path`.
    fn remove_dependencies_from(&mut self, path: &Path, names: &[String]) {
        let Some(document) = self.document(path) else {
            return;
        };
        let mut data = document.root().to_plain_json();
        let Some(serde_json::Value::Array(entries)) = data.get_mut("dependencies") else {
            return;
        };

        entries.retain(|entry| names.iter().all(|name| entry["name"] != **name));
        if let Some(chart_file) = self.by_path.get_mut(path) {
            chart_file.bytes = to_yaml(&data).into();
        }
        self.differs_from_folder = true;
    }

    /// Writes the files to a temporary folder, in which `Mirror::path(folder)` is the chart.
    /// `rewrite` returns the new text for a file, or `None` to leave the file as it is.
    pub fn mirror(
        &self,
        folder: &Path,
        rewrite: impl Fn(&File) -> Option<String>,
    ) -> Result<Mirror> {
        let mirror = Mirror::new()?;

        for (path, chart_file) in &self.by_path {
            let rewritten = chart_file.file.as_deref().and_then(&rewrite);
            let bytes = match &rewritten {
                Some(text) => text.as_bytes(),
                None => &chart_file.bytes,
            };
            mirror.write(&folder.join(path), bytes)?;
        }

        Ok(mirror)
    }

    /// The file that Helm names in a `# Source:` comment, such as
    /// `web/charts/cache/templates/service.yaml`. There a chart goes by its name or its alias,
    /// which need not be the name of its folder.
    pub fn named_in_source_comment(&self, helm_path: &str) -> Option<&ChartFile> {
        let mut path = PathBuf::new();

        // The first component is the top chart's name.
        for component in helm_path.trim().split('/').skip(1) {
            if path.ends_with("charts")
                && let Some(folder) = self.subchart_folder(&path, component)
            {
                path = folder;
            } else {
                path.push(component);
            }
        }

        self.by_path.get(&path)
    }

    /// The folder directly in `charts_dir` that holds the chart with this name or alias.
    pub fn subchart_folder(&self, charts_dir: &Path, name_or_alias: &str) -> Option<PathBuf> {
        // The parent chart declares its aliases in the files beside its `charts/` folder.
        let parent_dir = charts_dir.parent().unwrap_or(Path::new(""));
        let declarations: Vec<Document> = DEPENDENCY_FILES
            .iter()
            .filter_map(|name| self.document(&parent_dir.join(name)))
            .collect();
        let aliased =
            dependency_entries(&declarations).find(|entry| entry.get("alias").is(name_or_alias));
        let name = match aliased {
            Some(entry) => entry.get("name").text(),
            None => name_or_alias,
        };

        for path in self.by_path.keys() {
            // A subchart's `Chart.yaml` is at `CHARTS_DIR/FOLDER/Chart.yaml`.
            if path.ends_with(CHART)
                && path.parent().and_then(Path::parent) == Some(charts_dir)
                && let Some(chart_yaml) = self.document(path)
                && chart_yaml.root().get("name").is(name)
            {
                return path.parent().map(Path::to_owned);
            }
        }

        None
    }
}

/// Whether a path in a chart is that of a template, in the top chart or in a subchart.
pub fn is_template(path: &Path) -> bool {
    path.iter().any(|component| component == "templates")
}

/// Whether a path in a chart is in the `crds` folder of that chart or of a subchart, whose files Helm installs as they
/// are. A folder of that name anywhere else is data, which a template may give to `tpl`.
pub fn is_crd(path: &Path) -> bool {
    let mut parts = path.iter();

    while let Some(part) = parts.next() {
        if part != "charts" {
            return part == "crds" && !is_template(path);
        }
        let _subchart = parts.next();
    }
    false
}

/// Whether a path in a chart starts like one of Helm's own files or folders, such as `templates/`
/// or `values.yaml`. Other files do not count as inputs of the run: one of them may be the report
/// of an earlier run, which the user wants overwritten.
fn is_named_as_helm_input(path_in_chart: &Path) -> bool {
    const PREFIXES: [&str; 6] = [
        "templates",
        "crds",
        "charts",
        "Chart.",
        "values",
        "requirements.",
    ];

    let first = path_in_chart.iter().next().unwrap_or_default();
    let first = first.to_string_lossy();
    PREFIXES.iter().any(|prefix| first.starts_with(prefix))
}

fn is_too_deep(path: &Path) -> bool {
    // Each level of subcharts adds two components: `charts/NAME`.
    path.components().count() >= 2 * MAX_DEPTH
}

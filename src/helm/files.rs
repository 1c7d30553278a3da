//! Every file of a chart and of its subcharts, packed or not, as a view has them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use flate2::read::GzDecoder;

use crate::failure::{Failure, Result};
use crate::files::{Mirror, View};
use crate::helm::{CHART, Chart, Dependency};
use crate::model::Document;
use crate::text::{File, MAX_FILE_MB, read_bounded, to_yaml};
use crate::{load, paths};

/// Deeper than this, dependencies must lead in a circle.
const MOST_DEPTH: usize = 8;

pub struct Part {
    pub bytes: Vec<u8>,
    /// `None` when it is no text.
    pub file: Option<Arc<File>>,
    /// It is inside a package, where the user cannot edit it.
    pub is_packed: bool,
}

/// By their paths from the chart's folder, with each package unpacked into a folder of its own name.
#[derive(Default)]
pub struct ChartFiles {
    pub parts: BTreeMap<PathBuf, Part>,
    /// The folder on disk lacks some of these.
    pub is_assembled: bool,
    pub has_unread_parts: bool,
}

impl ChartFiles {
    pub fn read(chart: &Chart, view: &View) -> Result<Self> {
        let mut files = Self::default();
        files.add_chart(chart, view, Path::new(""))?;
        Ok(files)
    }

    fn add_chart(&mut self, chart: &Chart, view: &View, home: &Path) -> Result<()> {
        let mut paths = view.all_below(&chart.folder)?;
        let assembled = settle_dependencies(chart, view, &mut paths)?;
        view.prepare(paths.iter().map(PathBuf::as_path));
        for path in &paths {
            let inner = path.strip_prefix(&chart.folder).unwrap_or(path);
            if is_always_read(inner) {
                view.note_input(path);
            }
            // Helm says so if it needs a file that cannot be read, and .helmignore may well leave it out.
            match view.bytes(path) {
                Ok(bytes) => self.add(home.join(inner), &view.name(path), bytes, false)?,
                Err(_) => self.has_unread_parts = true,
            }
        }
        for (name, folder) in assembled
            .iter()
            .filter(|_| home.components().count() < 2 * MOST_DEPTH)
        {
            self.is_assembled = true;
            self.add_chart(&Chart::at(folder), view, &home.join("charts").join(name))?;
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf, name: &str, bytes: Vec<u8>, is_packed: bool) -> Result<()> {
        if is_package(&path)
            && path.components().count() < 2 * MOST_DEPTH
            && let Some(files) = unpack(&bytes, name)
        {
            let home = path.with_extension("");
            return files
                .into_iter()
                .try_for_each(|(inner, bytes)| self.add(home.join(inner), name, bytes, true));
        }
        let file = File::decode(name, bytes.clone()).ok();
        self.parts.insert(
            path,
            Part {
                bytes,
                file,
                is_packed,
            },
        );
        Ok(())
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Path, &Arc<File>)> {
        self.parts
            .iter()
            .filter_map(|(path, part)| Some((path.as_path(), part.file.as_ref()?)))
    }

    pub fn data(&self, path: &Path) -> Option<Document> {
        load::parse_data(self.parts.get(path)?.file.as_ref()?).ok()?
    }

    pub fn has_subchart(&self, name: &str) -> bool {
        self.subchart(Path::new("charts"), name).is_some()
    }

    /// Lets the chart render without the dependencies that would have to be fetched, and names them.
    pub fn drop_absent_dependencies(&mut self, dependencies: &[Dependency]) -> Vec<String> {
        let absent = dependencies
            .iter()
            .filter(|it| it.is_remote && !self.has_subchart(&it.name));
        let absent: Vec<String> = absent.map(|it| it.name.clone()).collect();
        for path in [CHART, "requirements.yaml"]
            .map(Path::new)
            .into_iter()
            .filter(|_| !absent.is_empty())
        {
            let Some(mut data) = self.data(path).map(|it| it.root().to_plain_json()) else {
                continue;
            };
            let Some(listed) = data
                .get_mut("dependencies")
                .and_then(|it| it.as_array_mut())
            else {
                continue;
            };
            listed.retain(|it| absent.iter().all(|name| it["name"] != **name));
            self.parts
                .entry(path.to_owned())
                .and_modify(|part| part.bytes = to_yaml(&data).into_bytes());
            self.is_assembled = true;
        }
        absent
    }

    /// A copy that stands where `folder` would. `rewrite` gives the new text of each file that is to differ.
    pub fn mirror(
        &self,
        folder: &Path,
        rewrite: impl Fn(&File) -> Option<String>,
    ) -> Result<Mirror> {
        let mirror = Mirror::new()?;
        for (path, part) in &self.parts {
            let text = part.file.as_deref().and_then(&rewrite);
            mirror.write(
                &folder.join(path),
                text.as_ref().map_or(&part.bytes, |text| text.as_bytes()),
            )?;
        }
        Ok(mirror)
    }

    /// The file that Helm names in a `# Source:` comment, where each chart goes by its name or its alias.
    pub fn source(&self, named: &str) -> Option<&Part> {
        let mut path = PathBuf::new();
        for part in named.trim().split('/').skip(1) {
            let subchart = path
                .ends_with("charts")
                .then(|| self.subchart(&path, part))
                .flatten();
            path = subchart.unwrap_or_else(|| path.join(part));
        }
        self.parts.get(&path)
    }

    fn subchart(&self, charts: &Path, alias: &str) -> Option<PathBuf> {
        let parents =
            [CHART, "requirements.yaml"].map(|name| self.data(&charts.with_file_name(name)));
        let mut dependencies = parents
            .iter()
            .flatten()
            .flat_map(|parent| parent.root().get("dependencies").items());
        let name = dependencies
            .find(|it| it.get("alias").is(alias))
            .map_or(alias, |it| it.get("name").text());
        let homes = self
            .parts
            .keys()
            .filter(|path| path.ends_with(CHART) && path.ancestors().nth(2) == Some(charts));
        let is_it = |home: &&PathBuf| {
            self.data(home)
                .is_some_and(|chart| chart.root().get("name").is(name))
        };
        homes.into_iter().find(is_it)?.parent().map(Path::to_owned)
    }
}

/// Any other file is read only if a template asks for it, and may be an earlier report.
fn is_always_read(inner: &Path) -> bool {
    let first = inner
        .components()
        .next()
        .map(|part| part.as_os_str().to_string_lossy())
        .unwrap_or_default();
    [
        "templates",
        "crds",
        "charts",
        "Chart.",
        "values",
        "requirements.",
    ]
    .iter()
    .any(|start| first.starts_with(start))
}

fn is_package(path: &Path) -> bool {
    path.extension() == Some("tgz".as_ref())
        && path
            .parent()
            .is_some_and(|folder| folder.ends_with("charts"))
}

/// The files of a package, without its top folder. Helm says what is wrong with one that cannot be read.
fn unpack(package: &[u8], name: &str) -> Option<Vec<(PathBuf, Vec<u8>)>> {
    let archive = read_bounded(GzDecoder::new(package), 0, name).ok()?;
    let mut files = Vec::new();
    for entry in tar::Archive::new(&archive[..]).entries().ok()? {
        let entry = entry
            .ok()
            .filter(|entry| entry.size() <= MAX_FILE_MB << 20)?;
        let path: PathBuf = entry.path().ok()?.components().skip(1).collect();
        if entry.header().entry_type().is_file()
            && path
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
        {
            files.push((path, read_bounded(entry, 0, name).ok()?));
        }
    }
    Some(files)
}

/// Packages are seldom committed, so a chart from git borrows the work tree's, but only those that it asked for. Drops
/// the others from `paths`, and gives the names and folders of the dependencies to take from the view instead.
fn settle_dependencies(
    chart: &Chart,
    view: &View,
    paths: &mut Vec<PathBuf>,
) -> Result<Vec<(String, PathBuf)>> {
    let charts = chart.folder.join("charts");
    let mut assembled = Vec::new();
    for dependency in chart.dependencies(view) {
        let version_of = |path: &Path| {
            let rest = path
                .strip_prefix(&charts)
                .ok()?
                .to_str()?
                .strip_prefix(&dependency.name)?
                .strip_prefix('-')?;
            let version = rest.strip_suffix(".tgz")?.trim_start_matches('v');
            version
                .starts_with(|c: char| c.is_ascii_digit())
                .then(|| version.to_owned())
        };
        let is_wanted = |version: &String| {
            version == dependency.version.trim_start_matches(['v', '='])
                || chart.dependencies(&view.on_disk()).contains(&dependency)
        };
        let is_stale = |path: &PathBuf| {
            version_of(path).is_some_and(|it| view.borrows(path) && !is_wanted(&it))
        };
        let stale = paths.iter().find(|path| is_stale(path)).cloned();
        paths.retain(|path| !is_stale(path));
        let is_unpacked = paths
            .iter()
            .any(|path| path.starts_with(charts.join(&dependency.name)));
        if is_unpacked || paths.iter().any(|path| version_of(path).is_some()) {
            continue;
        }
        match (
            dependency
                .folder
                .filter(|folder| view.is_file(&folder.join(CHART))),
            stale,
        ) {
            (Some(folder), _) => assembled.push((dependency.name, folder)),
            (None, Some(stale)) => {
                let (name, stale) = (view.name(&chart.folder), paths::display_name(&stale));
                let asked = format!("{} {}", dependency.name, dependency.version);
                let failure = Failure::new(format!(
                    "{name} asks for {asked}, and only {stale} is at hand"
                ));
                return Err(failure.help("put that package in charts/ too, or commit the packages"));
            }
            (None, None) => {}
        }
    }
    Ok(assembled)
}

pub fn is_template(path: &Path) -> bool {
    path.iter().any(|part| part == "templates")
}

pub fn is_crd(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "crds") && !is_template(path)
}

//! Renders a chart with the real program, for each Kubernetes version that can make a difference.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rayon::prelude::*;

use super::site::Site;
use super::{program, read};
use crate::catalog::{self, KubeVersion, VersionSet};
use crate::failure::{Failure, Result};
use crate::load::Contents;
use crate::load::documents::{self, Chunk};
use crate::model::Provenance;
use crate::paths;
use crate::render::origin::{Origins, Role};
use crate::render::volatile;
use crate::settings::Settings;
use crate::text::File;

pub const CHART: &str = "Chart.yaml";

struct Chart<'a> {
    folder: &'a Path,
    name: String,
    /// Its own files and those of unpacked subcharts, from its folder. One that is no text has `None`.
    files: BTreeMap<PathBuf, Option<Arc<File>>>,
    values: Vec<Site>,
    settings: &'a Settings,
}

pub fn render(folder: &Path, site: &Site, settings: &Settings) -> Result<Contents> {
    let chart = Chart::open(folder, site, settings)?;
    let home = read::read_text(&folder.join(CHART), &site.name(&folder.join(CHART)))?;
    if field(&home, "type").as_deref() == Some("library") {
        return Ok(Contents::skipped(&home.name, "a library chart"));
    }
    let depends_on_version = chart.may_mention(&["Capabilities", "kubeVersion"]);
    let versions: Vec<KubeVersion> =
        settings.versions.iter().rev().take(if depends_on_version { 32 } else { 1 }).collect();
    let texts: Vec<Result<String>> = versions.par_iter().map(|version| chart.steady_text(*version)).collect();

    let mut origins = BTreeMap::<String, Provenance>::new();
    let mut chunks = Vec::new();
    for (index, text) in texts.into_iter().enumerate() {
        let text = Arc::new(text?);
        let mut source = "";
        for range in crate::yaml::split(&text) {
            // Of a file of CRDs, only the first document says where it is from.
            source =
                text[range.clone()].lines().take(3).find_map(|line| line.strip_prefix("# Source: ")).unwrap_or(source);
            let provenance =
                origins.entry(source.to_owned()).or_insert_with(|| chart.provenance(source, &home)).clone();
            chunks.push(Chunk { text: Arc::clone(&text), range, provenance, variants: 1 << index });
        }
    }
    let mut contents = documents::from_chunks(&home, &documents::merge_equal(chunks), settings)?;
    for form in contents.families.iter_mut().flatten().filter(|_| depends_on_version) {
        let taken = versions.iter().enumerate().filter(|(index, _)| form.variants & 1 << index != 0);
        form.rendered_for = Some(taken.map(|(_, version)| *version).collect::<VersionSet>());
    }
    contents.read_from(&origins.values().map(|provenance| Arc::clone(provenance.file())).collect::<Vec<_>>());
    Ok(contents)
}

fn field(file: &Arc<File>, key: &str) -> Option<String> {
    Some(read::parse_data(file).ok()??.root().find(key)?.text().to_owned())
}

impl<'a> Chart<'a> {
    fn open(folder: &'a Path, site: &Site, settings: &'a Settings) -> Result<Self> {
        let walk = ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .follow_links(true)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let paths = walk
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .map(ignore::DirEntry::into_path);
        let read = |path: PathBuf| {
            Some((path.strip_prefix(folder).ok()?.to_owned(), read::source_text(&path, &site.name(&path), settings)))
        };
        let values = settings.values.iter().map(|path| super::require(path, settings)).collect::<Result<_>>()?;
        Ok(Self { folder, name: site.name(folder), files: paths.filter_map(read).collect(), values, settings })
    }

    /// A packed subchart may say anything.
    fn may_mention(&self, words: &[&str]) -> bool {
        self.files.iter().any(|(path, file)| match file {
            Some(_) if path.components().any(|part| part.as_os_str() == "crds") => false,
            Some(file) => words.iter().any(|word| file.text.contains(word)),
            None => path.extension().is_some_and(|extension| extension == "tgz"),
        })
    }

    /// The rendered text, with a hole for whatever would be different next time.
    fn steady_text(&self, version: KubeVersion) -> Result<String> {
        let copy = self.copy_for(version).map_err(|error| Failure::io("copy", &self.name, &error))?;
        let render = || self.template(copy.as_ref().map_or(self.folder, |copy| copy.path()), version);
        if !self.may_mention(volatile::FUNCTIONS) {
            return render();
        }
        let (first, second) = rayon::join(render, render);
        let templates = self.files.values().flatten().map(|file| file.text.as_str());
        Ok(volatile::mask(&first?, &second?, &volatile::clock_keys(templates)))
    }

    /// Helm claims every group version that its own client knows, whatever it is told. Where the chart asks for one
    /// that this Kubernetes lacks, a copy is rendered in which it asks for one that nobody has. Edited files need a copy too.
    fn copy_for(&self, version: KubeVersion) -> std::io::Result<Option<tempfile::TempDir>> {
        let served: Vec<String> = served(version).map(|api| api.api_version()).collect();
        let absent = catalog::apis().iter().map(|api| api.api_version()).filter(|name| !served.contains(name));
        let mut tests: Vec<String> = absent.map(|name| format!("APIVersions.Has \"{name}\"")).collect();
        let asking: Vec<&Arc<File>> =
            self.files.values().flatten().filter(|file| file.text.contains("APIVersions.Has")).collect();
        tests.retain(|test| asking.iter().any(|file| file.text.contains(test)));
        let is_edited = |file: &Arc<File>| self.settings.overlay.contains_key(&file.name);
        if tests.is_empty() && !self.files.values().flatten().any(is_edited) {
            return Ok(None);
        }
        let copy = tempfile::tempdir()?;
        for (path, file) in &self.files {
            let target = copy.path().join(path);
            target.parent().map(std::fs::create_dir_all).transpose()?;
            match file.as_ref().filter(|file| is_edited(file) || file.text.contains("APIVersions.Has")) {
                Some(file) => {
                    let answer = |text: String, test: &String| text.replace(test, "APIVersions.Has \"absent\"");
                    std::fs::write(target, tests.iter().fold(file.text.to_string(), answer))?;
                }
                None => _ = std::fs::copy(self.folder.join(path), target)?,
            }
        }
        Ok(Some(copy))
    }

    fn template(&self, folder: &Path, version: KubeVersion) -> Result<String> {
        let settings = self.settings;
        let apis = served(version).flat_map(|api| [api.api_version(), format!("{}/{}", api.api_version(), api.kind)]);
        let mut command = Command::new("helm");
        command.args(["template", "--include-crds"]).arg(format!("--kube-version={version}.0"));
        command.arg(format!("--namespace={}", settings.namespace.as_deref().unwrap_or("default")));
        command.arg(format!("--api-versions={}", apis.collect::<Vec<_>>().join(",")));
        for values in &self.values {
            // Helm reads this flag as comma-separated values.
            let path = paths::as_argument(&values.path).to_string_lossy().replace('"', "\"\"");
            command.arg(format!("--values=\"{path}\""));
        }
        command
            .arg("--")
            .arg(settings.release_name.as_deref().unwrap_or("release-name"))
            .arg(paths::as_argument(folder));
        let output = program::run(&mut command, &[], settings.timeout).map_err(|fault| {
            let values =
                self.values.iter().filter_map(|site| read::source_text(&site.path, &site.name(&site.path), settings));
            let read: Vec<_> = self.files.values().flatten().cloned().chain(values).collect();
            let failure =
                fault.redacted(&read).explain("helm", &format!("render {} for Kubernetes {version}", self.name));
            match failure.help {
                None if failure.message.contains("missing in charts") => {
                    failure.help("run `helm dependency build` first: kcheck fetches nothing")
                }
                None => failure.help("give the values that it needs with --values, or mend the chart"),
                Some(_) => failure,
            }
        })?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// `source` is as Helm gives it, with each chart's name in place of its folder.
    fn provenance(&self, source: &str, home: &Arc<File>) -> Provenance {
        let mut path = PathBuf::new();
        for part in source.trim().split('/').skip(1) {
            let is_it = |(chart, file): &(&PathBuf, &Option<Arc<File>>)| {
                chart.ends_with(CHART)
                    && chart.parent().and_then(Path::parent) == Some(&path)
                    && file.as_ref().and_then(|file| field(file, "name")).as_deref() == Some(part)
            };
            let subchart = path.ends_with("charts").then(|| self.files.iter().find(is_it)?.0.parent()).flatten();
            path = subchart.map_or_else(|| path.join(part), Path::to_owned);
        }
        let template = self.files.get(&path).cloned().flatten();
        let sources = template.iter().map(|file| (Arc::clone(file), Role::Resource)).collect();
        Provenance::Built(Arc::new(Origins::new(
            self.name.clone(),
            template.unwrap_or_else(|| Arc::clone(home)),
            sources,
        )))
    }
}

fn served(version: KubeVersion) -> impl Iterator<Item = &'static catalog::Api> {
    catalog::apis().iter().filter(move |api| api.on_by_default.contains(version))
}

/// Fetched dependencies are seldom committed, so a copy of a chart from git takes the work tree's.
pub fn borrow_dependencies(from_chart: &Path, to_chart: &Path) -> std::io::Result<()> {
    let (Ok(entries), false) = (std::fs::read_dir(from_chart.join("charts")), to_chart.join("charts").exists()) else {
        return Ok(());
    };
    for entry in entries.flatten().filter(|entry| entry.path().extension().is_some_and(|extension| extension == "tgz"))
    {
        std::fs::create_dir_all(to_chart.join("charts"))?;
        std::fs::copy(entry.path(), to_chart.join("charts").join(entry.file_name()))?;
    }
    Ok(())
}

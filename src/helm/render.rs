//! Renders a chart with the real program, for each Kubernetes version that can make a difference.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::files::{ChartFiles, is_crd, is_template};
use super::sources::ChartSources;
use super::trace::Tracer;
use super::values::{Layer, Layers};
use super::values_schema::{self, SCHEMA};
use super::{culprit, private_files, unread_values, volatile};
use crate::build::private_files::values_stand_in;
use crate::cache;
use crate::catalog::{self, KubeVersion, VersionSet};
use crate::failure::{Failure, Result};
use crate::files::{self, Mirror, Stamp, View};
use crate::helm::{CHART, Release, Values};
use crate::load::documents::{self, Chunk};
use crate::load::{self, Contents, StandIns};
use crate::model::{Crd, Node, Provenance};
use crate::program::{self, Fault};
use crate::redact::Redacted;
use crate::settings::Settings;
use crate::text::{File, Place, list};
use crate::{paths, redact};

const ASKS: &str = "APIVersions.Has";
const SCHEMA_FAULT: &str = "specifications of the schema";

/// A chart with what it is rendered with.
struct Inputs<'a> {
    release: &'a Release,
    folder: &'a Path,
    view: &'a View,
    files: ChartFiles,
    /// The folder's stamp from before it was read, when Helm reads the folder too.
    stamp: Option<Stamp>,
    /// The values files, as Helm is given them.
    values: Vec<Arc<File>>,
    assignments: Vec<&'a str>,
    layers: Arc<Layers>,
    custom_apis: BTreeSet<String>,
    settings: &'a Settings,
}

/// The objects of a release. One that does not render holds no object, and a finding that says why.
pub fn render(release: &Release, view: &View, settings: &Settings) -> Contents {
    match release.contents(view, settings) {
        Ok(contents) => contents,
        Err(failure) => {
            let find_culprit = |message: &str| culprit::find(release, view, message);
            crate::build::failed(failure, &culprit::reported_at(release), view, find_culprit)
        }
    }
}

impl Release {
    fn contents(&self, view: &View, settings: &Settings) -> Result<Contents> {
        let home = view.text(&self.chart.folder.join(CHART))?;
        let mut release = Inputs::new(self, view, settings)?;
        if release
            .files
            .data(Path::new(CHART))
            .is_some_and(|chart| chart.root().get("type").is("library"))
        {
            return Ok(Contents::skipped(&home.name, "a library chart"));
        }
        let unread = unread_values::find(&release.files, &release.layers);
        let absent = if settings.offline {
            release
                .files
                .drop_absent_dependencies(&self.chart.dependencies(view))
        } else {
            Vec::new()
        };
        let mut contents = match release.contents_despite_schema(&home) {
            // Its own templates may need a helper of a chart that is absent.
            Err(failure) if !absent.is_empty() && failure.message.starts_with("helm could not") => {
                Contents::default()
            }
            Err(failure) if self.has_environments && asks_for_values(&failure) => {
                return Ok(Contents::skipped(
                    &home.name,
                    "it needs more values, so it is checked with its values files only",
                ));
            }
            rendered => rendered?,
        };
        if !absent.is_empty() {
            let what = format!("the dependency {}", list(&absent, "and"));
            crate::build::skip(
                &home,
                &if contents.files == 0 {
                    format!("the chart, for {what},")
                } else {
                    what
                },
                &mut contents,
            );
        }
        contents.findings.extend(unread);
        release.mark_private_values(&home, &mut contents);
        Ok(contents)
    }
}

/// Whether a render failed for want of values: through `required`, `fail` or the chart's schema.
fn asks_for_values(failure: &Failure) -> bool {
    ["execution error", SCHEMA_FAULT]
        .iter()
        .any(|words| failure.message.contains(words))
}

impl<'a> Inputs<'a> {
    /// Where the values break the chart's schema, that is reported at their lines, and the rest is still checked.
    fn contents_despite_schema(&mut self, home: &Arc<File>) -> Result<Contents> {
        let failure = match self.contents(home) {
            Err(failure)
                if failure.message.contains(SCHEMA_FAULT) && self.assignments.is_empty() =>
            {
                failure
            }
            other => return other,
        };
        let schema = self
            .files
            .parts
            .remove(Path::new(SCHEMA))
            .and_then(|part| part.file);
        let breaches = schema
            .map(|it| values_schema::breaches(&it, &self.layers, &Place::new(home, 0..0)))
            .unwrap_or_default();
        if breaches.is_empty()
            || self.values.is_empty() && breaches.iter().all(|it| it.place.file.name == home.name)
        {
            return Err(failure);
        }
        self.files.is_assembled = true;
        let mut contents = self.contents(home).unwrap_or_else(|_| Contents {
            files: 1,
            has_gaps: true,
            ..Contents::default()
        });
        contents.findings.extend(breaches);
        Ok(contents)
    }

    /// Renders the chart again with stand-ins for its private files, if it has any, and marks what differs.
    fn mark_private_values(mut self, home: &Arc<File>, contents: &mut Contents) {
        let is_private = |file: &Arc<File>| Redacted::new(file).is_private();
        if contents.families.is_empty() || !self.templates().any(is_private) {
            return;
        }

        // A word that a template compares with chooses a branch, and the twin must take the same one.
        let templates = self.files.texts().filter(|(path, _)| is_template(path));
        let compared: BTreeSet<String> = templates
            .flat_map(|(_, file)| compared_words(&file.text))
            .collect();
        let keeps = |_: &str, text: &str| compared.contains(text);

        let mut stand_ins = StandIns::default();
        for file in self.values.iter_mut().filter(|file| is_private(file)) {
            let text = values_stand_in(file, &mut stand_ins, &keeps);
            *file = File::new(&file.name, text, Default::default());
        }
        for (path, part) in &mut self.files.parts {
            let Some(file) = part.file.as_ref().filter(|file| is_private(file)) else {
                continue;
            };
            let text = if path
                .extension()
                .is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
            {
                values_stand_in(file, &mut stand_ins, &keeps)
            } else {
                stand_ins.text(&paths::display_name(path), &file.text)
            };
            part.bytes = text.into_bytes();
            self.files.is_assembled = true;
        }

        // A schema would refuse the stand-ins.
        let part_count = self.files.parts.len();
        self.files.parts.retain(|path, _| !path.ends_with(SCHEMA));
        self.files.is_assembled |= self.files.parts.len() < part_count;

        let twins = self.contents(home).unwrap_or_default();
        load::private::mark(&mut contents.families, &twins.families, &stand_ins);
    }

    fn contents(&self, home: &Arc<File>) -> Result<Contents> {
        let settings = self.settings;
        let depends_on_version = self.may_mention(&["Capabilities", "kubeVersion"]);
        let versions: Vec<KubeVersion> = settings
            .versions
            .iter()
            .rev()
            .take(if depends_on_version { 32 } else { 1 })
            .collect();
        let texts: Vec<Result<Arc<String>>> = versions
            .par_iter()
            .map(|version| self.steady_text(*version))
            .collect();

        let mut origins = BTreeMap::<String, Provenance>::new();
        let (mut chunks, chart) = (
            Vec::new(),
            Arc::new(ChartSources::new(&self.files, &self.layers)),
        );
        for (index, text) in texts.into_iter().enumerate() {
            let text = text?;
            let mut source = "";
            for range in crate::yaml::split(&text) {
                // Of a file of CRDs, only the first document says where it is from.
                source = text[range.clone()]
                    .lines()
                    .take(3)
                    .find_map(|line| line.strip_prefix("# Source: "))
                    .unwrap_or(source);
                let provenance = origins
                    .entry(source.to_owned())
                    .or_insert_with(|| self.provenance(source, home, &chart))
                    .clone();
                chunks.push(Chunk {
                    text: Arc::clone(&text),
                    range,
                    provenance,
                    variants: 1 << index,
                });
            }
        }
        let mut contents = documents::from_chunks(home, &documents::merge_equal(chunks), settings)?;
        for form in contents
            .families
            .iter_mut()
            .flatten()
            .filter(|_| depends_on_version)
        {
            let taken = versions
                .iter()
                .enumerate()
                .filter(|(index, _)| form.variants & 1 << index != 0);
            form.rendered_for = Some(taken.map(|(_, version)| *version).collect::<VersionSet>());
        }
        contents.read_from(
            &origins
                .values()
                .map(|provenance| Arc::clone(provenance.file()))
                .collect::<Vec<_>>(),
        );
        contents.note_comments(
            self.layers
                .0
                .iter()
                .map(|layer| layer.document.provenance.file()),
        );
        Ok(contents)
    }

    fn new(release: &'a Release, view: &'a View, settings: &'a Settings) -> Result<Self> {
        let chart = &release.chart;
        let stamp = (settings.uses_cache && view.is_as_on_disk())
            .then(|| Stamp::of(&chart.folder))
            .flatten();
        let mut files = ChartFiles::read(chart, view)?;
        private_files::mark_in_chart(&mut files, &chart.folder, view);
        let (mut values, mut assignments) = (Vec::new(), Vec::new());
        let layer = |document, is_default| Layer {
            document: Arc::new(document),
            root: 0,
            is_default,
        };
        let mut layers: Vec<Layer> = files
            .data(Path::new("values.yaml"))
            .map(|it| layer(it, true))
            .into_iter()
            .collect();
        let named = settings
            .values
            .iter()
            .map(|named| Values::File(named.into()));
        let (named, own): (Vec<Values>, _) = (named.collect(), &release.values);
        assignments.extend(own.iter().filter_map(|it| {
            if let Values::Assignment(text) = it {
                Some(&text[..])
            } else {
                None
            }
        }));
        for given in named.iter().chain(own) {
            match given {
                Values::File(path) => {
                    let name = path.to_string_lossy();
                    let mut file = view.input(&name)?;
                    if view.is_private_input(&name) {
                        file = redact::as_private(&file);
                    }
                    // Helm says what is wrong with one that cannot be read.
                    layers.extend(
                        load::parse_data(&file)
                            .ok()
                            .flatten()
                            .map(|it| layer(it, false)),
                    );
                    values.push(file);
                }
                Values::Inline(document, root) => {
                    let (name, text) = (
                        format!("{}.{}.json", document.provenance.file().name, values.len()),
                        Node::new(document, *root).to_plain_json(),
                    );
                    values.push(File::new(name, text.to_string(), Default::default()));
                    layers.push(Layer {
                        document: Arc::clone(document),
                        root: *root,
                        is_default: false,
                    });
                }
                Values::Assignment(_) => {}
            }
        }
        let layers = Arc::new(Layers(layers));
        let custom_apis = settings.custom_apis.iter().cloned().collect();
        let mut release = Self {
            release,
            folder: &chart.folder,
            view,
            files,
            stamp,
            values,
            assignments,
            layers,
            custom_apis,
            settings,
        };
        if release.may_mention(&["APIVersions"]) {
            // Helm installs these first, so every later render finds them.
            let crds = release.files.texts().filter(|(path, _)| is_crd(path));
            let crds: Vec<_> = crds
                .flat_map(|(_, file)| documents::objects_in(file, settings))
                .collect();
            release
                .custom_apis
                .extend(crds.iter().filter_map(Crd::of).flat_map(Crd::served_apis));
        }
        Ok(release)
    }

    fn templates(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files
            .texts()
            .filter(|(path, _)| !is_crd(path))
            .map(|(_, file)| file)
            .chain(&self.values)
    }

    fn may_mention(&self, words: &[&str]) -> bool {
        self.templates()
            .any(|file| words.iter().any(|word| file.text.contains(word)))
    }

    /// The rendered text, with a hole for whatever would be different next time.
    fn steady_text(&self, version: KubeVersion) -> Result<Arc<String>> {
        let Release {
            namespace,
            name: release_name,
            ..
        } = self.release;
        // In a copy, packages are unpacked, and the chart's .helmignore then covers their files.
        let is_packed =
            self.view.is_as_on_disk() && self.files.parts.values().any(|part| part.is_packed);
        let apis = (version.to_string(), &self.custom_apis);
        let asked = format!(
            "{:?}",
            (
                apis,
                namespace,
                release_name,
                &self.assignments,
                self.values.len(),
                is_packed
            )
        );
        let files = self
            .files
            .parts
            .iter()
            .flat_map(|(path, part)| [path.as_os_str().as_encoded_bytes(), &part.bytes]);
        let digest = cache::digest(
            files
                .chain(self.values.iter().map(|file| file.text.as_bytes()))
                .chain([asked.as_bytes()]),
        );
        // A failure names the folder.
        self.view.once(
            cache::digest([&digest, self.folder.as_os_str().as_encoded_bytes()]),
            || {
                let slot = || {
                    crate::build::cache_slot(
                        &[("helm", &["version"])],
                        &digest,
                        self.view,
                        self.settings,
                    )
                };
                let Some(slot) = self.reads_only_its_files().then(slot).flatten() else {
                    return self.render_twice(version);
                };
                let is_unchanged =
                    |_: &&String| self.stamp.is_none() || self.stamp == Stamp::of(self.folder);
                let keep = |text: &String| {
                    Some(text)
                        .filter(is_unchanged)
                        .into_iter()
                        .for_each(|text| slot.write(text))
                };
                slot.read()
                    .map_or_else(|| self.render_twice(version).inspect(keep), Ok)
            },
        )
    }

    /// Whether the chart's files decide its output. They do not if one could not be read, a template reads the clock,
    /// or the schema of values refers to another.
    fn reads_only_its_files(&self) -> bool {
        let mut schemas = self
            .files
            .texts()
            .filter(|(path, _)| path.ends_with(SCHEMA));
        (self.stamp.is_some() || !self.view.is_as_on_disk())
            && !self.files.has_unread_parts
            && !self
                .templates()
                .any(|file| volatile::tells_time(&file.text))
            && !schemas.any(|(_, schema)| values_schema::refers_outside(schema))
    }

    fn render_twice(&self, version: KubeVersion) -> Result<String> {
        let copy = self.copy_for(version)?;
        let render = || self.template(copy.as_ref(), version);
        if !self.may_mention(volatile::FUNCTIONS) {
            return render();
        }
        // Other builds wait for this one, so its thread must not take up their work meanwhile.
        let (first, second) = std::thread::scope(|scope| {
            let second = scope.spawn(render);
            (
                render(),
                second
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        Ok(volatile::mask(
            &first?,
            &second?,
            &volatile::clock_keys(self.templates().map(|file| file.text.as_str())),
        ))
    }

    /// Helm claims every group version that its own client knows, whatever it is told. Where the chart asks for one
    /// that this Kubernetes lacks, a copy is rendered in which it asks for one that nobody has.
    fn copy_for(&self, version: KubeVersion) -> Result<Option<Mirror>> {
        let served: Vec<String> = served(version).map(|api| api.api_version()).collect();
        let absent = catalog::apis()
            .iter()
            .map(|api| api.api_version())
            .filter(|name| !served.contains(name));
        let mut tests: Vec<String> = absent.map(|name| format!("{ASKS} \"{name}\"")).collect();
        let asking: Vec<&Arc<File>> = self
            .templates()
            .filter(|file| file.text.contains(ASKS))
            .collect();
        tests.retain(|test| asking.iter().any(|file| file.text.contains(test)));
        if tests.is_empty() && self.view.is_as_on_disk() && !self.files.is_assembled {
            return Ok(None);
        }
        let answer =
            |text: String, test: &String| text.replace(test, &format!("{ASKS} \"absent\""));
        let rewrite = |file: &File| {
            file.text
                .contains(ASKS)
                .then(|| tests.iter().fold(file.text.to_string(), answer))
        };
        self.files.mirror(self.folder, rewrite).map(Some)
    }

    /// A version stands for all of its patch releases, so a chart that asks for a later one gets it.
    fn template(&self, copy: Option<&Mirror>, version: KubeVersion) -> Result<String> {
        let mut output = self.run(copy, version, 0);
        if let Err(Fault::Failed(message)) = &output
            && let Some((_, constraint)) = message.split_once("requires kubeVersion")
        {
            let after = constraint
                .split(&format!("{version}."))
                .skip(1)
                .map(str::to_owned)
                .collect::<Vec<_>>();
            let named = after.iter().filter_map(|rest| {
                rest.split(|c: char| !c.is_ascii_digit())
                    .next()?
                    .parse()
                    .ok()
            });
            let mut patches = named
                .flat_map(|patch: u32| [patch, patch.saturating_add(1)])
                .filter(|patch| *patch > 0);
            output = patches
                .find_map(|patch| self.run(copy, version, patch).ok())
                .map_or(output, Ok);
        }
        let output = output.map_err(|fault| {
            let read: Vec<Arc<File>> = self
                .files
                .texts()
                .map(|(_, file)| file)
                .chain(&self.values)
                .cloned()
                .collect();
            let fault = fault
                .reworded(|message| redact::program_message(&Mirror::tidy(copy, message), &read));
            advise(fault.explain(
                "helm",
                &format!(
                    "render {} for Kubernetes {version}",
                    paths::display_name(self.folder)
                ),
            ))
        })?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn run(
        &self,
        copy: Option<&Mirror>,
        version: KubeVersion,
        patch: u32,
    ) -> std::result::Result<Vec<u8>, Fault> {
        let settings = self.settings;
        let apis = served(version).flat_map(|api| {
            [
                api.api_version(),
                format!("{}/{}", api.api_version(), api.kind),
            ]
        });
        let apis: Vec<String> = apis.chain(self.custom_apis.iter().cloned()).collect();
        let mut command = program::outside_repository("helm");
        command
            .args(["template", "--include-crds"])
            .arg(format!("--kube-version={version}.{patch}"));
        command.arg(format!(
            "--namespace={}",
            self.release.namespace.as_deref().unwrap_or("default")
        ));
        // One argument may only be so long.
        command.args(
            apis.chunks(200)
                .map(|some| format!("--api-versions={}", some.join(","))),
        );
        let values = Mirror::new().map_err(Fault::Other)?;
        for file in &self.values {
            let path = files::path_of(&file.name);
            values
                .write(&path, file.text.as_bytes())
                .map_err(Fault::Other)?;
            // Helm reads this flag as comma-separated values.
            command.arg(format!(
                "--values=\"{}\"",
                values.path(&path).to_string_lossy().replace('"', "\"\"")
            ));
        }
        command.args(
            self.assignments
                .iter()
                .map(|assignment| format!("--set={assignment}")),
        );
        let folder = copy.map_or_else(
            || paths::as_argument(self.folder),
            |copy| copy.path(self.folder),
        );
        command
            .arg("--")
            .arg(self.release.name.as_deref().unwrap_or("release-name"))
            .arg(folder);
        let output = program::run(&mut command, &[], settings.timeout);
        output.map_err(|fault| fault.reworded(|message| Mirror::tidy(Some(&values), message)))
    }

    fn provenance(&self, source: &str, home: &Arc<File>, chart: &Arc<ChartSources>) -> Provenance {
        let name = self.view.name(self.folder);
        Provenance::Built(Arc::new(Tracer::new(
            source,
            name,
            home,
            &self.files,
            chart,
        )))
    }
}

/// The strings in the actions that compare values, such as `ha` in `{{ if eq .Values.mode "ha" }}`.
fn compared_words(template: &str) -> Vec<String> {
    let mut words = Vec::new();
    for action in template
        .split("{{")
        .skip(1)
        .filter_map(|rest| rest.split("}}").next())
    {
        if action
            .split([' ', '('])
            .any(|word| matches!(word, "eq" | "ne" | "has"))
        {
            words.extend(action.split('"').skip(1).step_by(2).map(str::to_owned));
        }
    }
    words
}

fn served(version: KubeVersion) -> impl Iterator<Item = &'static catalog::Api> {
    catalog::apis()
        .iter()
        .filter(move |api| api.on_by_default.contains(version))
}

fn advise(failure: Failure) -> Failure {
    match failure.help {
        None if failure.message.contains("missing in charts") => {
            failure.help("run `helm dependency build` first, since kcheck fetches nothing, or skip it with --offline")
        }
        None => failure.help("give the values that it needs with --values, or mend the chart"),
        Some(_) => failure,
    }
}

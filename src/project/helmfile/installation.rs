//! Gathers what one run of helmfile installs: the releases of some helmfiles, and of those that they include, in one
//! environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::chart::{self, non_empty};
use super::chart_values::{chart_values, lacks_secrets};
use super::obstruction::Obstruction;
use super::reader::Reader;
use super::release::HelmfileRelease;
use super::state::State;
use super::state_values::{DEFAULT_ENVIRONMENT, Environment};
use super::value::Value;
use crate::files::View;
use crate::model::{Deployer, Obstacle, Renderable, Tool, Unrendered};
use crate::paths;
use crate::project::shared_values::ValuesReaders;
use crate::project::source::{Placement, Source};
use crate::template::hole;
use crate::text::Place;

/// Bounds the work for helmfiles that include one another many times over.
const MOST_HELMFILES: usize = 2000;

/// What one run of helmfile installs.
#[derive(Default)]
pub struct Installation {
    environment: String,
    /// The environments of the helmfiles that it starts from.
    pub declared: Vec<String>,
    /// The sources by the `kubeContext` that their releases name.
    pub clusters: BTreeMap<String, Vec<Source>>,
    /// The helmfiles, values files and patches.
    pub own_files: HashSet<PathBuf>,
    /// The folders of this repository that releases install, and that could not be rendered for them.
    pub unrendered_folders: Vec<PathBuf>,
    /// Whether helmfile would fail, as for want of a file.
    pub is_incomplete: bool,
    /// The helmfile that is being added, after those that include it.
    including: Vec<PathBuf>,
    helmfile_count: usize,
    values_readers: ValuesReaders,
}

impl Installation {
    pub fn of(view: &View, top: &Path, helmfiles: &[PathBuf], environment: &str) -> Self {
        let mut installation = Self {
            environment: environment.to_owned(),
            ..Self::default()
        };

        for path in helmfiles {
            let Ok(file) = view.text(path) else {
                continue;
            };
            let environment = Environment::named(environment, &Place::new(&file, 0..0));
            installation.add_helmfile(path, environment, None, &[], Reader::new(view, top, path));
        }

        for source in installation.clusters.values_mut().flatten() {
            installation.values_readers.mark(source);
        }
        installation
    }

    /// `entry` is that of `helmfiles` by which another helmfile includes this one.
    fn add_helmfile(
        &mut self,
        path: &Path,
        environment: Environment,
        entry: Option<&Value>,
        selectors: &[Value],
        reader: Reader<'_>,
    ) {
        self.helmfile_count += 1;
        if self.including.iter().any(|outer| outer == path) || self.helmfile_count > MOST_HELMFILES
        {
            let obstruction = Obstruction::failed("its helmfiles include one another without end");
            return self.add_unread_helmfile(path, obstruction, &reader);
        }

        let state = match State::load(path, environment, &reader) {
            Ok(state) => state,
            Err(obstruction) => return self.add_unread_helmfile(path, obstruction, &reader),
        };
        self.own_files.extend(reader.reads());
        self.values_readers
            .add_helmfile(&reader.reads(), reader.view);

        let declared = state.environment_names();
        if entry.is_none() {
            for name in &declared {
                if !self.declared.iter().any(|known| known == name) {
                    self.declared.push((*name).to_owned());
                }
            }
        }

        // helmfile passes over a file that lacks the environment, unless it has none at all and is given values.
        let is_given_values = entry.is_some_and(|entry| !entry.items_at("values").is_empty());
        let has_environment = self.environment == DEFAULT_ENVIRONMENT
            || declared.contains(&self.environment.as_str())
            || (declared.is_empty() && is_given_values);
        if !has_environment {
            return;
        }

        if state.fields.is_open() {
            self.add_unread_helmfile(path, Obstruction::unknown("a part of it"), &reader);
        }

        self.including.push(path.to_owned());
        for nested in state.fields.items_at("helmfiles") {
            if let Err(obstruction) = self.add_nested(nested, &state, selectors, &reader) {
                self.add_unread_helmfile(path, obstruction, &reader);
            }
        }
        self.including.pop();

        for written in state.fields.items_at("releases") {
            let reader = reader.fork();
            let release = HelmfileRelease::new(written, &state, &reader);
            if release.is_selected(selectors) {
                self.add_release(&release, path, &reader);
            }
        }
    }

    fn add_nested(
        &mut self,
        entry: &Value,
        parent: &State,
        inherited_selectors: &[Value],
        reader: &Reader<'_>,
    ) -> Result<(), Obstruction> {
        let reader = reader.fork();
        let named = entry.get("path").unwrap_or(entry).text();
        let handler = parent.fields.text_at("missingFileHandler");
        let environment = parent
            .environment
            .for_nested(entry, &parent.folder, &reader);
        let selectors = entry
            .get("selectors")
            .map_or(inherited_selectors, Value::items);

        // Each file is noted for its own releases, when it is read.
        for matched in reader.fork().existing(&parent.folder, named, handler)? {
            let mut files = vec![matched.clone()];
            if reader.view.is_folder(&matched) {
                files = reader.fork().matches(&matched, "*")?;
                files.retain(|file| has_helmfile_extension(&file.to_string_lossy()));
            }

            for file in files {
                self.add_helmfile(
                    &file,
                    environment.clone(),
                    Some(entry),
                    selectors,
                    reader.fork(),
                );
            }
        }
        Ok(())
    }

    fn add_release(&mut self, release: &HelmfileRelease<'_>, helmfile: &Path, reader: &Reader<'_>) {
        let sources = match release.is_installed(reader) {
            Ok(false) => return,
            Ok(true) => {
                let values = chart_values(release, reader);
                let given = values.as_deref().unwrap_or_default();
                self.values_readers
                    .add_chart(chart::chart_named(release), given, reader.view);
                chart::sources(release, values, reader)
            }
            Err(obstruction) => Err(obstruction),
        };

        let namespace = non_empty(release.namespace());
        let name = match &namespace {
            Some(namespace) => format!("release {namespace}/{}", hole::display(release.name())),
            None => format!("release {}", hole::display(release.name())),
        };
        let mut placement = placement(name, namespace, helmfile, reader);
        placement.lacks_values = lacks_secrets(release, reader);

        let sources = sources.unwrap_or_else(|obstruction| {
            if let Some(folder) = chart::local_folder(release, reader) {
                placement.looked_at.push(folder.clone());
                self.unrendered_folders.push(folder);
            }

            let cause = obstruction.or_cause(release.state.environment.obstruction.as_ref());
            self.obstructed(cause, &placement, reader.view)
        });
        self.add(release.kube_context(), sources, placement);
    }

    fn add_unread_helmfile(&mut self, path: &Path, obstruction: Obstruction, reader: &Reader<'_>) {
        let name = format!("the releases of {}", paths::display_name(path));
        let placement = placement(name, None, path, reader);

        let sources = self.obstructed(obstruction, &placement, reader.view);
        self.add("", sources, placement);
    }

    fn obstructed(
        &mut self,
        obstruction: Obstruction,
        placement: &Placement,
        view: &View,
    ) -> Vec<Source> {
        self.is_incomplete |= obstruction.obstacle == Obstacle::Failed;

        let mut sources = vec![Source::Unrendered(Unrendered {
            what: Renderable::Release,
            name: placement.deployer.name.clone(),
            file: view.name(&placement.file),
            namespace: placement.namespace.clone(),
            obstacle: obstruction.obstacle,
            reason: obstruction.reason,
        })];
        sources.extend(obstruction.finding.map(Source::Refused));
        sources
    }

    fn add(&mut self, kube_context: &str, sources: Vec<Source>, placement: Placement) {
        self.own_files.extend(placement.looked_at.iter().cloned());

        let placement = Arc::new(placement);
        let context = hole::display(kube_context).into_owned();
        let cluster = self.clusters.entry(context).or_default();
        for source in sources {
            cluster.push(Source::Placed(Box::new(source), Arc::clone(&placement)));
        }
    }

    /// One unit, or one for each cluster if the releases name several.
    pub fn units(&self, root: &Path) -> Vec<(String, Vec<Source>)> {
        let mut units = Vec::new();

        for (context, sources) in &self.clusters {
            let mut name = paths::display_name(root);
            if self.environment != DEFAULT_ENVIRONMENT {
                name += &format!(" for {}", self.environment);
            }
            if self.clusters.len() > 1 && !context.is_empty() {
                name += &format!(" in {context}");
            }
            units.push((name, sources.clone()));
        }
        units
    }
}

fn placement(
    name: String,
    namespace: Option<String>,
    helmfile: &Path,
    reader: &Reader<'_>,
) -> Placement {
    let deployer = Deployer {
        tool: Tool::HelmfileRelease,
        name,
        definition: None,
        is_switched_off: false,
    };

    Placement {
        looked_at: reader.reads(),
        namespace,
        ..Placement::new(deployer, helmfile.to_owned())
    }
}

pub fn has_helmfile_extension(name: &str) -> bool {
    let name = name.strip_suffix(".gotmpl").unwrap_or(name);
    name.ends_with(".yaml") || name.ends_with(".yml")
}

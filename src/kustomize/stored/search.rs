//! Looks up the remote bases, files and charts of a build among those at hand. It never uses the network.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::confinement::{Confinement, has_unseen_plugins, lifts_load_restrictions};
use super::local_copy::LocalCopy;
use super::parts::{MissingChart, RemoteParts, StoredAddress, StoredChart};
use crate::failure::Failure;
use crate::files::View;
use crate::helm::CHART;
use crate::kustomize::address::{self, GitAddress};
use crate::kustomize::charts::{self, ChartEntry};
use crate::kustomize::inputs::Inputs;
use crate::kustomize::kustomization::{Kustomization, Role};
use crate::kustomize::kustomization_file::KustomizationFile;
use crate::kustomize::references;
use crate::model::Node;
use crate::remote::{self, RemoteInput};
use crate::settings::Settings;
use crate::text::File;
use crate::{cache, load, paths, redact};

/// The folder of the mirror, beside a kustomization file, that holds the remote files which it names.
const FILES_FOLDER: &str = ".remote";

impl Kustomization {
    /// What the build needs from the network, as far as the bases that are at hand show it.
    pub fn remote_inputs(&self, view: &View, settings: &Settings) -> Vec<RemoteInput> {
        let mut wanted = RemoteParts::find(self, view, settings).wanted;
        wanted.sort();
        wanted.dedup();
        wanted
    }
}

impl RemoteParts {
    pub fn find(kustomization: &Kustomization, view: &View, settings: &Settings) -> Self {
        let mut search = Search {
            settings,
            parts: Self::default(),
            bases: HashMap::default(),
            resources: Vec::new(),
        };
        search.visit(kustomization, view, Author::User);
        search.parts
    }
}

/// Who wrote a kustomization.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    User,
    /// It is in another git repository on this machine.
    Neighbor,
    Stranger,
}

/// What an address is listed as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Resource,
    Component,
    Plugin,
    /// A patch, or any other file that holds no objects.
    Data,
}

struct Search<'a> {
    settings: &'a Settings,
    parts: RemoteParts,
    /// The files of resources of each stored base so far, by its folder. A base may be named twice, or in a circle.
    bases: HashMap<PathBuf, Vec<Arc<File>>>,
    /// The files of resources that the user's current address has led to.
    resources: Vec<Arc<File>>,
}

impl Search<'_> {
    fn visit(&mut self, kustomization: &Kustomization, view: &View, author: Author) {
        self.parts.has_hidden_inputs |= kustomization.has_hidden_inputs;
        if author != Author::User && !kustomization.charts.is_empty() {
            self.parts.has_charts_in_bases = true;
        }

        for entry in charts::in_build(kustomization, view) {
            self.add_chart(entry, view, author);
        }
        if kustomization.remotes.is_empty() && author == Author::User {
            return;
        }

        let view = view.with_edits(kustomization.rewritten.clone());
        for path in kustomization.paths_of(Role::Kustomization) {
            let text = view.text(path).ok();
            if let Some(file) = text.as_ref().and_then(KustomizationFile::parse) {
                self.visit_file(&file, path, &view, author);
            }
        }
    }

    /// Follows the addresses of one kustomization file, and gives the mirror a copy of it that has paths for them.
    fn visit_file(&mut self, file: &KustomizationFile, path: &Path, view: &View, author: Author) {
        let folder = view.real(path.parent().unwrap_or(path));
        if author != Author::User && has_unseen_plugins(file, &folder, view) {
            self.parts.has_unseen_content = true;
        }

        let mut copy = LocalCopy::of(file);
        for (string, location, usage) in locations_in(file) {
            if !address::is_remote(location) || view.kind(&folder.join(location)).is_some() {
                continue;
            }

            match self.add_address(location, usage, &folder, view, author) {
                // The string of a generator's file may begin with a key.
                Some(local) => copy.replace(string, string.text().replacen(location, &local, 1)),
                None => self.parts.missing_addresses.push(location.to_owned()),
            }
        }

        // An absolute path would lead out of the mirror.
        if let Some(home) = file.chart_home_node()
            && Path::new(home.text()).is_absolute()
        {
            let way = paths::relative(&folder, &view.real(Path::new(home.text())));
            copy.replace(home, paths::display_name(&way));
        }

        if let Some(bytes) = copy.into_bytes() {
            self.parts.files.put(path.to_owned(), bytes);
        }
    }

    /// Adds what an address leads to, and returns its path from `folder`. `None` if kustomize has to fetch it.
    fn add_address(
        &mut self,
        location: &str,
        usage: Usage,
        folder: &Path,
        view: &View,
        author: Author,
    ) -> Option<String> {
        let git = match usage {
            Usage::Data => None,
            Usage::Component => GitAddress::parse(location),
            Usage::Resource | Usage::Plugin if address::looks_like_file(location) => None,
            Usage::Resource | Usage::Plugin => GitAddress::parse(location),
        };

        let local = match &git {
            Some(git) => self.add_base(git, folder, view, author),
            None => self.add_file(location, usage, folder),
        };

        if usage == Usage::Plugin {
            self.parts.has_hidden_inputs = true;
        }
        let is_download = local.is_none() && !address::is_on_this_machine(location);
        if usage == Usage::Plugin || (git.is_some() && is_download) {
            self.parts.has_unseen_content = true;
        }

        if let Some(local) = &local {
            self.parts.has_stored_kustomizations |= git.is_some() || usage == Usage::Plugin;

            let shown = redact::without_credentials(location).to_owned();
            self.parts.aliases.push((local.clone(), shown));
        }
        if author == Author::User {
            self.parts.addresses.push(StoredAddress {
                address: location.to_owned(),
                resources: std::mem::take(&mut self.resources),
                may_make_others: git.is_some() || (usage == Usage::Resource && local.is_none()),
            });
        }
        local
    }

    fn add_file(&mut self, url: &str, usage: Usage, folder: &Path) -> Option<String> {
        if !address::is_http(url) {
            return None;
        }
        self.parts.wanted.push(RemoteInput::File(url.to_owned()));
        let bytes = remote::file(url)?;

        if usage == Usage::Resource {
            let name = redact::without_credentials(url);
            self.resources
                .extend(File::decode(name, bytes.clone()).ok());
        }

        // A generator takes the last part of the address for its key, so the copy has the same name.
        let digest = cache::digest([url]);
        let subfolder: String = digest[..8]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let name = Path::new(redact::without_credentials(url))
            .file_name()
            .unwrap_or("file".as_ref());
        let local = Path::new(FILES_FOLDER).join(subfolder).join(name);

        self.parts.files.put(folder.join(&local), bytes);
        Some(paths::display_name(&local))
    }

    fn add_base(
        &mut self,
        git: &GitAddress,
        folder: &Path,
        view: &View,
        author: Author,
    ) -> Option<String> {
        let shown = redact::without_credentials(&git.url);
        let is_on_this_machine = address::is_on_this_machine(&git.url);
        if is_on_this_machine && author == Author::Stranger {
            self.refuse(format!(
                "a remote base names {shown}, which is on this machine"
            ));
            return None;
        }

        self.parts.wanted.push(git.as_input());
        let tree = remote::git_tree(&git.url, &git.revision)?;

        let view = view.on_disk();
        let tree = view.real(&tree);
        let base_folder = tree.join(&git.folder);
        self.parts
            .aliases
            .push((paths::display_name(&tree), shown.to_owned()));

        if let Some(resources) = self.bases.get(&base_folder) {
            self.resources.extend_from_slice(resources);
        } else {
            let author = if is_on_this_machine {
                Author::Neighbor
            } else {
                Author::Stranger
            };
            self.add_stored_base(&base_folder, &tree, shown, &view, author)?;
        }

        let way = paths::relative(folder, &paths::tidy(&base_folder));
        Some(paths::display_name(&way))
    }

    /// Adds the files of the base in a folder of `tree`. `None` if the stored copy cannot be used.
    fn add_stored_base(
        &mut self,
        folder: &Path,
        tree: &Path,
        shown: &str,
        view: &View,
        author: Author,
    ) -> Option<()> {
        // kustomize will say what is wrong with a folder that has no kustomization.
        let mut base = Kustomization::in_folder(view, folder).unwrap_or_default();
        base.folder = folder.to_owned();
        base.bases.push(folder.to_owned());

        let confinement = Confinement {
            base: &base,
            tree,
            view,
            is_unrestricted: lifts_load_restrictions(self.settings),
        };
        let mut inputs = Inputs::default();
        if !confinement.is_broken() {
            inputs = Inputs::read(&base, view).ok()?;
        }
        if confinement.is_broken()
            || inputs
                .paths()
                .any(|it| it.starts_with(tree) && !confinement.holds(it))
        {
            self.refuse(format!(
                "the remote base {shown} names a path outside its repository"
            ));
            return None;
        }
        inputs.retain(|path| confinement.holds(path));

        // The store may lack the files of a submodule, which kustomize would fetch.
        let may_lack_files = view.is_file(&tree.join(".gitmodules")) && !inputs.are_complete(view);
        if may_lack_files || !confinement.is_certain() {
            return None;
        }
        self.parts.files.add(inputs);

        let first = self.resources.len();
        for path in base.paths_of(Role::Resource) {
            self.resources.extend(view.text(path).ok());
        }

        self.bases.insert(folder.to_owned(), Vec::new());
        self.visit(&base, view, author);
        self.bases
            .insert(folder.to_owned(), self.resources[first..].to_vec());
        Some(())
    }

    fn add_chart(&mut self, entry: ChartEntry, view: &View, author: Author) {
        let fields = entry.fields();
        if !fields.needs_pull(&entry.home, view) {
            self.parts.has_hidden_inputs = true;
            return;
        }

        // Before version 5.3, kustomize kept a chart in a folder with no version in its name.
        let folder = fields.folder_in(&entry.home);
        let older_folder = entry.home.join(fields.name);
        if has_version(&older_folder, fields.version, view) {
            self.copy_folder(&older_folder, &folder, view);
            self.parts.has_hidden_inputs = true;
            return;
        }

        let chart = entry.remote_chart();
        let label = chart.label();
        let missing = |reason| MissingChart {
            name: fields.name.to_owned(),
            file: matches!(author, Author::User).then(|| fields.node.place().file.name.clone()),
            reason,
        };

        let home = fields.node.get("chartHome").text();
        if entry.is_plugin() && Path::new(home).is_absolute() {
            let reason = format!("the chart {label} would be unpacked at an absolute path");
            self.parts.missing_charts.push(missing(reason));
            return;
        }

        let package = remote::package(&chart, self.settings);
        self.parts.wanted.push(RemoteInput::Chart(chart));
        let Some(package) = package else {
            let reason = format!("the chart {label} is not at hand; `kcheck fetch` gets it");
            self.parts.missing_charts.push(missing(reason));
            return;
        };

        let mut folders = Vec::new();
        for candidate in [folder, older_folder] {
            let real = view.real(&candidate);
            let mut others = self.parts.charts.iter();
            let is_taken = others.any(|other| other.folders.contains(&real));
            if !is_taken && !folders.contains(&real) && !view.is_folder(&real) {
                folders.push(real);
            }
        }

        self.parts.charts.push(StoredChart {
            entry,
            package: package.bytes,
            folders,
            is_named_by_user: author == Author::User,
        });
    }

    fn copy_folder(&mut self, from: &Path, to: &Path, view: &View) {
        for path in view.all_below(from).unwrap_or_default() {
            if let Ok(below) = path.strip_prefix(from)
                && let Ok(bytes) = view.bytes(&path)
            {
                self.parts.files.put(to.join(below), bytes);
            }
        }
    }

    fn refuse(&mut self, message: String) {
        let failure = Failure::new(message).help("a remote base may read only its own repository");
        self.parts.refusal.get_or_insert(failure);
    }
}

/// Each string of a kustomization file that names a file, a folder or an address, with that location and its use.
fn locations_in(file: &KustomizationFile) -> Vec<(Node<'_>, &str, Usage)> {
    let mut locations = Vec::new();

    for reference in references::in_file(file) {
        let list = reference.node.parent().map_or("", Node::name);
        let usage = match reference.role {
            Role::Resource if list == "components" => Usage::Component,
            Role::Resource => Usage::Resource,
            _ => Usage::Data,
        };
        locations.push((reference.node, reference.location, usage));
    }

    for plugin in file.plugins() {
        if !plugin.text().contains('\n') {
            locations.push((plugin, plugin.text(), Usage::Plugin));
        }
    }
    locations
}

/// Whether a folder holds a chart of this version.
fn has_version(folder: &Path, version: &str, view: &View) -> bool {
    let Ok(file) = view.text(&folder.join(CHART)) else {
        return false;
    };
    let Ok(Some(chart_yaml)) = load::parse_data(&file) else {
        return false;
    };

    let own = chart_yaml.root().get("version").text();
    own.trim_start_matches('v') == version.trim_start_matches('v')
}

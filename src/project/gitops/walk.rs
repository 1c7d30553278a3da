//! Follows the deployers of one cluster to the end.
//!
//! A *deployer* is a Flux Kustomization or HelmRelease, or an Argo CD Application or ApplicationSet. The walk starts
//! with some sources (files, charts and kustomizations) that are applied by hand. In each round it reads the sources that
//! may hold deployers, and follows each deployer to more sources. So a deployer is seen as the cluster gets it, after
//! every patch and variable of those above it.
//!
//! A source that can hold no deployer is read only if a deployer wants a ConfigMap or a Secret that it may hold.

use std::path::PathBuf;

use foldhash::HashSet;
use rayon::prelude::*;

use super::applied::AppliedObjects;
use super::deployed::{DeployedSources, Destination, GitOpsContext, file_of};
use super::guessed_deployers::{GuessedDeployers, excuse_failures};
use super::reader::Reader;
use super::{argo, flux, objects};
use crate::load::Substitution;
use crate::model::{Object, Obstacle, Renderable};
use crate::paths;
use crate::project::source::Source;

/// The most deployers that may stand above one another. Past that, one most likely deploys itself under new names.
const MAX_DEPTH: usize = 16;

/// The most deployers that are followed in one cluster.
const MAX_DEPLOYERS: usize = 20_000;

/// A source that a deployer applies.
#[derive(Clone)]
pub struct Reached {
    /// It has the placement that the deployer gives it.
    pub source: Source,
    pub destination: Destination,
    /// The position, among the walk's starts, of the one that leads to it.
    pub start: usize,
}

/// A deployer that is still to be followed.
struct Pending {
    object: Object,
    /// The cluster that the object itself is in.
    cluster: Destination,
    start: usize,
}

pub struct Walk<'a> {
    context: GitOpsContext<'a>,
    reader: &'a Reader<'a>,
    /// Whether nothing is known to apply the starts, so that a parent which gives them variables may be missing.
    lacks_parent: bool,
    /// The sources that are applied by hand.
    pub starts: Vec<Source>,
    pub reached: Vec<Reached>,
    /// The absolute paths of all that is deployed.
    pub deployed_paths: HashSet<PathBuf>,
    /// The sources that were read, and so decide what is reached.
    pub read: Vec<Source>,
    unread: Vec<Reached>,
    pending: Vec<Pending>,
    /// The cluster and the identity of each deployer that was met.
    met: HashSet<(Destination, String)>,
    applied: AppliedObjects,
    guessed: GuessedDeployers,
    /// The names of the ConfigMaps and Secrets that the unread sources were searched for, since the last was added.
    searched_names: HashSet<String>,
}

impl<'a> Walk<'a> {
    pub fn new(context: GitOpsContext<'a>, reader: &'a Reader<'a>, lacks_parent: bool) -> Self {
        Self {
            context,
            reader,
            lacks_parent,
            starts: Vec::new(),
            reached: Vec::new(),
            deployed_paths: HashSet::default(),
            read: Vec::new(),
            unread: Vec::new(),
            pending: Vec::new(),
            met: HashSet::default(),
            applied: AppliedObjects::default(),
            guessed: GuessedDeployers::default(),
            searched_names: HashSet::default(),
        }
    }

    /// Follows all that these sources lead to. `neighbours` hold no deployer, and are applied along with them.
    pub fn start_at(&mut self, sources: Vec<Source>, neighbours: Vec<Source>) {
        let mut by_hand = Vec::new();
        for source in sources {
            self.guessed
                .add(&source, self.context.view, self.reader.settings());
            by_hand.push(self.applied_by_hand(source.clone()));
            self.starts.push(source);
        }
        for source in neighbours {
            self.unread.push(self.applied_by_hand(source));
        }

        self.read_all(by_hand);
        self.follow_bootstraps();

        while !self.pending.is_empty() {
            let ready = self.take_ready();
            let reached = self.follow(&ready);
            self.add(reached);
        }
    }

    fn applied_by_hand(&self, source: Source) -> Reached {
        Reached {
            source,
            destination: Destination::InCluster,
            start: self.starts.len(),
        }
    }

    /// A deployer that deploys its own source, as Flux's `flux-system` does, is the real parent of the other deployers
    /// there. So it goes first, and those are followed as it applies them.
    fn follow_bootstraps(&mut self) {
        let (view, repository) = (self.context.view, self.context.repository);
        let deploys_its_start = |pending: &mut Pending| {
            let start = self.starts[pending.start].path().map(paths::absolute);
            let folders = objects::named_folders(repository, view, &pending.object);
            start.is_some_and(|start| folders.iter().any(|folder| start.starts_with(folder)))
        };
        let bootstraps: Vec<Pending> = self.pending.extract_if(.., deploys_its_start).collect();

        let reached = self.follow(&bootstraps);
        let deployed = self.paths_of(&reached);

        let is_deployed =
            |pending: &mut Pending| deployed.contains(&paths::absolute(file_of(&pending.object)));
        for again in self.pending.extract_if(.., is_deployed) {
            self.met.remove(&key(&again.cluster, &again.object));
        }
        self.add(reached);
    }

    /// Takes the deployers to follow next. One that wants a ConfigMap or a Secret waits while another may bring it.
    fn take_ready(&mut self) -> Vec<Pending> {
        self.read_sources_of_wanted_data();

        let applied = &self.applied;
        let has_its_data = |pending: &mut Pending| {
            let mut references = flux::data_sources(&pending.object).into_iter();
            references.all(|reference| applied.named_by(reference, &pending.object).is_some())
        };
        let ready: Vec<Pending> = self.pending.extract_if(.., has_its_data).collect();
        if !ready.is_empty() {
            return ready;
        }

        let is_kustomization = |pending: &mut Pending| pending.object.kind() == "Kustomization";
        let kustomizations: Vec<Pending> = self.pending.extract_if(.., is_kustomization).collect();
        if !kustomizations.is_empty() {
            return kustomizations;
        }
        std::mem::take(&mut self.pending)
    }

    fn read_sources_of_wanted_data(&mut self) {
        let mut names = Vec::new();
        for pending in &self.pending {
            for reference in flux::data_sources(&pending.object) {
                let name = reference.get("name").text();
                if self.applied.named_by(reference, &pending.object).is_none()
                    && self.searched_names.insert(name.to_owned())
                {
                    names.push(name.to_owned());
                }
            }
        }
        if names.is_empty() {
            return;
        }

        let reader = self.reader;
        let (wanted, others) = std::mem::take(&mut self.unread)
            .into_par_iter()
            .partition(|unread| reader.may_hold_data(&unread.source, &names));
        self.unread = others;
        self.read_all(wanted);
    }

    fn follow(&self, deployers: &[Pending]) -> Vec<Reached> {
        deployers
            .par_iter()
            .flat_map_iter(|pending| self.reached_from(pending))
            .collect()
    }

    fn reached_from(&self, pending: &Pending) -> Vec<Reached> {
        let mut reached = Vec::new();

        let topmost = ancestors(&pending.object).last();
        let is_guessed = self.guessed.contains(topmost.unwrap_or(&pending.object));

        for mut deployed in self.deployed_by(&pending.object) {
            if is_guessed {
                excuse_failures(&mut deployed.sources);
            }
            if self.lacks_parent && pending.object.kind() == "Kustomization" {
                let own = deployed.placement.substitution.take().unwrap_or_default();
                deployed.placement.substitution = Some(Substitution {
                    has_unknown_source: true,
                    ..own
                });
            }

            let destination = match &deployed.destination {
                Destination::InCluster => pending.cluster.clone(),
                remote => remote.clone(),
            };
            for source in deployed.into_placed_sources() {
                reached.push(Reached {
                    source,
                    destination: destination.clone(),
                    start: pending.start,
                });
            }
        }
        reached
    }

    fn deployed_by(&self, object: &Object) -> Vec<DeployedSources> {
        if ancestors(object).count() > MAX_DEPTH || self.met.len() > MAX_DEPLOYERS {
            let reason = format!(
                "it is past the limit of {MAX_DEPTH} deployers above one another, or {MAX_DEPLOYERS} in a cluster"
            );
            let (what, obstacle) = (Renderable::Build, Obstacle::Failed);
            return vec![DeployedSources::unrendered(
                object, what, None, obstacle, reason,
            )];
        }

        let mut deployed = argo::deployed_by(object, self.context);
        deployed.extend(flux::deployed_by(object, &self.applied, self.context));
        deployed
    }

    /// Records what deployers apply, and reads those of the sources that may hold more deployers.
    fn add(&mut self, reached: Vec<Reached>) {
        self.deployed_paths.extend(self.paths_of(&reached));
        self.reached.extend_from_slice(&reached);

        let reader = self.reader;
        let (to_read, others): (Vec<Reached>, Vec<Reached>) = reached
            .into_par_iter()
            .partition(|reached| reader.may_hold_deployers(&reached.source));

        if !others.is_empty() {
            self.searched_names.clear();
        }
        self.unread.extend(others);
        self.read_all(to_read);
    }

    fn paths_of(&self, reached: &[Reached]) -> HashSet<PathBuf> {
        let view = self.context.view;
        reached
            .par_iter()
            .flat_map_iter(|reached| reached.source.applied_paths(view))
            .collect()
    }

    fn read_all(&mut self, sources: Vec<Reached>) {
        let objects_of_each = self.reader.objects_of(sources.iter().map(|it| &it.source));

        for (reached, objects) in sources.into_iter().zip(objects_of_each) {
            for object in objects {
                self.applied.add(&object, &reached.source);

                if objects::is_deployer(&object) && self.is_new(&object, &reached.destination) {
                    self.pending.push(Pending {
                        object,
                        cluster: reached.destination.clone(),
                        start: reached.start,
                    });
                }
            }
            self.read.push(reached.source);
        }
    }

    /// Whether a deployer is yet to be followed. Files that are applied by hand may be alternatives to each other, so
    /// each of those is followed even if they share a name.
    fn is_new(&mut self, object: &Object, cluster: &Destination) -> bool {
        let is_first = self.met.insert(key(cluster, object));
        if object.deployer.is_none() {
            return true;
        }

        // What was first applied by hand may have named no namespace.
        let is_itself = |above: &Object| {
            above.namespace().is_empty()
                && (above.kind(), above.name()) == (object.kind(), object.name())
        };
        is_first && !ancestors(object).any(is_itself)
    }
}

fn key(cluster: &Destination, deployer: &Object) -> (Destination, String) {
    (cluster.clone(), deployer.identity.to_string())
}

/// The object that deploys an object, the one that deploys that, and so on.
fn ancestors(object: &Object) -> impl Iterator<Item = &Object> {
    let chain = std::iter::successors(Some(object), |below| {
        below.deployer.as_ref()?.definition.as_ref()
    });
    chain.skip(1)
}

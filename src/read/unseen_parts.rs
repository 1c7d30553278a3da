//! Tells whether an object of an earlier commit, which seems to be gone, may be in a source that was not read in full.
//!
//! A damaged file may hold anything. A build that failed or was skipped excuses only what it could have made: what it
//! made before, what has come into its local files, and anything at all if it has a new part that is not at hand.

use super::loaded::Loaded;
use super::yields::Yield;
use crate::files::path_of;
use crate::model::{Object, Standing, variable};
use crate::paths;
use crate::project::{Build, PathSet, Source};

/// The sources of a bundle that were not read in full, with the same bundle at an earlier commit.
#[derive(Clone, Copy)]
pub struct UnseenParts<'a> {
    pub earlier: Option<&'a Loaded>,
    pub now: &'a Loaded,
}

impl<'a> UnseenParts<'a> {
    /// Whether a source that is no build was not read in full.
    pub fn has_damaged_file(self) -> bool {
        self.parts().any(|part| !part.source.is_build())
    }

    /// Whether an old object may still be there. If it has a deployer, only that one's sources count.
    pub fn may_hold(self, old: &Object) -> bool {
        let deployer = old.deployer.as_ref().map(|deployer| deployer.name.as_str());
        if self.is_of_unrendered_remote_chart(old) {
            return true;
        }

        for part in self.parts() {
            let is_of_its_deployer = part.deployer_name() == deployer;
            if deployer.is_some() && !is_of_its_deployer {
                continue;
            }

            let may_hold = match part.source.unplaced() {
                Source::Build(Build::Chart(_)) if deployer.is_some() => true,
                Source::Build(_) => self.build_may_make(part, old),
                // Flux applies nothing of the folder, and what else the cluster gets is not in doubt.
                Source::Refused(_) if !part.unrendered.is_empty() => is_of_its_deployer,
                _ => true,
            };
            if may_hold {
                return true;
            }
        }
        false
    }

    /// Whether a remote chart made an old object, and its deployer now has a release that was not rendered.
    fn is_of_unrendered_remote_chart(self, old: &Object) -> bool {
        let (Some(earlier), Some(deployer)) = (self.earlier, &old.deployer) else {
            return false;
        };
        let is_its_own = |one: &&Yield| one.deployer_name() == Some(&deployer.name);

        let mut now = self.now.yields.iter().filter(is_its_own);
        if !now.any(|one| one.source.path().is_none() && !one.unrendered.is_empty()) {
            return false;
        }

        let before = earlier.yields.iter().filter(is_its_own);
        before
            .filter(|one| one.source.path().is_none())
            .flat_map(|one| earlier.objects_of(one))
            .any(|object| object.identity == old.identity)
    }

    fn parts(self) -> impl Iterator<Item = &'a Yield> {
        self.now.yields.iter().filter(|one| one.has_gaps)
    }

    fn build_may_make(self, build: &Yield, old: &Object) -> bool {
        if is_made_by(old, build) || self.has_gained_namesake(build, old) {
            return true;
        }

        let mut earlier_yields = self.earlier.iter().flat_map(|earlier| &earlier.yields);
        let before = earlier_yields.find(|one| {
            one.source.is_build()
                && one.source.path() == build.source.path()
                && one.deployer_name() == build.deployer_name()
        });

        match before {
            Some(before) => is_made_by(old, before) || has_new_remote(build, before),
            // A deployer's new build takes the place of what it applied.
            None => old.deployer.is_some() || !has_only_local_files(build),
        }
    }

    /// Whether an object that may be the old one is new to the local files of a build.
    fn has_gained_namesake(self, build: &Yield, old: &Object) -> bool {
        let file_of = |object: &Object| path_of(&object.place().file.name);

        for new in local_namesakes(self.now, old) {
            let mut earlier = self.earlier.iter().flat_map(|it| local_namesakes(it, old));
            let was_there =
                earlier.any(|it| it.name() == new.name() && file_of(it) == file_of(new));

            if !was_there && is_made_by(new, build) {
                return true;
            }
        }
        false
    }
}

/// The objects in the files of unbuilt builds that may come out with the old one's kind and name.
fn local_namesakes<'a>(loaded: &'a Loaded, old: &Object) -> Vec<&'a Object> {
    let mut namesakes = Vec::new();

    for apart in &loaded.apart {
        if matches!(apart.standing, Standing::Unlisted(_)) {
            continue;
        }

        for object in &apart.family {
            // A build may add a prefix or a suffix.
            let name_fits = old.name().contains(object.name())
                || variable::may_equal(object.name(), old.name());
            if object.kind() == old.kind() && name_fits {
                namesakes.push(object);
            }
        }
    }
    namesakes
}

/// Whether a build reads the file that an object comes from, which for a built object is its kustomization or template.
fn is_made_by(object: &Object, build: &Yield) -> bool {
    let file = path_of(&object.document.provenance.file().name);
    let file = PathSet::from_iter([paths::absolute(file)]);

    // A deployer's file stands for the kustomization that it adds fields to. What is written beside it is not built.
    if object.is_built() && object.deployer.is_some() {
        return build.reads_any(&file);
    }

    let reads = build.source.own_reads(&build.view);
    reads
        .iter()
        .any(|path| file.touches(&paths::absolute(path)))
}

fn has_new_remote(build: &Yield, before: &Yield) -> bool {
    let known = remotes_of(before);
    remotes_of(build).iter().any(|it| !known.contains(it))
}

fn remotes_of(build: &Yield) -> &[String] {
    match build.source.unplaced() {
        Source::Build(Build::Kustomization(kustomization)) => &kustomization.remotes,
        _ => &[],
    }
}

fn has_only_local_files(build: &Yield) -> bool {
    match build.source.unplaced() {
        Source::Build(Build::Kustomization(kustomization)) => kustomization.reads_only_its_files(),
        _ => false,
    }
}

//! Everything that one job reads.

use std::sync::Arc;

use rayon::prelude::*;

use super::definitions::Definitions;
use super::plan::Job;
use crate::failure::Result;
use crate::read::Loaded;
use crate::text::File;

pub struct Sides {
    pub ours: Loaded,
    pub upstream: Option<Loaded>,
    pub base: Option<Loaded>,
    /// One for each of the job's earlier commits. A commit that mends what was unreadable must not be stopped by it.
    pub earlier: Vec<Result<Loaded>>,
    pub specs: Vec<Arc<File>>,
}

impl Sides {
    pub fn read(job: &Job) -> Result<Self> {
        let other = |path: &Option<String>| {
            let manifests = path.as_ref().map(|path| job.ours.beside(path));
            manifests
                .map(|it| it.load().and_then(|loaded| loaded.require_manifests(&it.paths).map(|()| loaded)))
                .transpose()
        };
        let ((ours, earlier), (upstream, base)) = rayon::join(
            || rayon::join(|| job.ours.load(), || job.earlier.par_iter().map(|then| then.load()).collect()),
            || rayon::join(|| other(&job.upstream), || other(&job.base)),
        );
        let specs = job.specs.iter().map(|path| job.ours.view.input(path)).collect::<Result<_>>();
        Ok(Self { upstream: upstream?, ours: ours?, base: base?, earlier, specs: specs? })
    }

    /// Every side is read alike, or a file would differ from itself.
    pub fn adopt_custom_resources(&mut self, definitions: &Definitions) {
        let others = self.upstream.iter_mut().chain(&mut self.base).chain(self.earlier.iter_mut().flatten());
        let mut sides: Vec<&mut Loaded> = others.chain([&mut self.ours]).collect();
        for index in 0..sides.len() {
            let (before, rest) = sides.split_at_mut(index);
            let Some((side, after)) = rest.split_first_mut() else { break };
            let bundles = before.iter().chain(&*after).map(|other| &other.bundle);
            side.adopt_custom_resources(&bundles.chain([&definitions.named, &definitions.in_tree]).collect::<Vec<_>>());
        }
    }
}

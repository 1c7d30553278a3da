//! Notices changes on disk by looking now and then, since many editors do not report them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::files::Stamp;

pub struct Watch {
    /// The files and folders to watch. A folder stands for all that it holds.
    paths: BTreeSet<PathBuf>,
    /// The folders around `paths`, in which a new file may appear.
    folders: BTreeSet<PathBuf>,
    seen: Seen,
    pub next_look: Instant,
}

type Seen = (Vec<Option<Stamp>>, Vec<Option<SystemTime>>);

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// The pause is this many times as long as a look took, which keeps a large unit from keeping a core busy.
const IDLE_SHARE: u32 = 100;

impl Watch {
    /// Folders outside `top` are left alone, and so are git's own, which change at every `git status`.
    pub fn new(paths: Vec<PathBuf>, top: &Path) -> Self {
        let above = paths.iter().flat_map(|path| {
            path.ancestors()
                .skip(1)
                .take_while(|folder| folder.starts_with(top))
        });
        let folders = above
            .filter(|folder| folder.iter().all(|part| part != ".git"))
            .map(Path::to_owned)
            .collect();
        let mut watch = Self {
            paths: paths.into_iter().collect(),
            folders,
            seen: Seen::default(),
            next_look: Instant::now(),
        };
        watch.look();
        watch
    }

    /// Whether anything has changed since the last look.
    pub fn look(&mut self) -> bool {
        let start = Instant::now();
        let times = self
            .folders
            .iter()
            .map(|folder| folder.metadata().and_then(|it| it.modified()).ok());
        let seen = (
            self.paths.iter().map(|path| Stamp::of(path)).collect(),
            times.collect(),
        );
        self.next_look = Instant::now() + SHORTEST_PAUSE.max(start.elapsed() * IDLE_SHARE);
        std::mem::replace(&mut self.seen, seen) != self.seen
    }
}

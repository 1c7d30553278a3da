//! Lists the kept bases that a renamed or removed pair has left behind. A pair is an upstream and the user's copy of
//! it, and its base is the release of upstream that the copy last followed.
//!
//! kcheck keeps each pair's base in a file that is named after the pair. So a pair that was renamed in `kcheck.toml`
//! has no file under its new name, and its old file belongs to no pair. This module only lists such files. Which of
//! them fits the pair is decided once upstream has been read.

use std::path::Path;

use foldhash::HashSet;

use crate::failure::Result;
use crate::files::View;
use crate::paths;
use crate::policy::Config;

/// The kept bases that are named after no pair of the config file.
#[derive(Clone, Default)]
pub struct UnownedBases {
    pub files: Vec<String>,
    /// The pairs that have no base, and so may be the ones that were renamed.
    pub claimants: Vec<String>,
}

impl UnownedBases {
    /// The files that may be this pair's base. There are none for a pair that has its base.
    pub fn for_pair(pair: &str, config: &Config, view: &View) -> Result<Self> {
        if !lacks_base(pair, config, view) {
            return Ok(Self::default());
        }

        let mut owned = HashSet::default();
        for name in config.pairs.keys() {
            owned.insert(paths::absolute(config.kept_base(name)));
        }

        let own_file = config.kept_base(pair);
        let own_file = Path::new(&own_file);
        let folder = own_file.parent().unwrap_or(own_file);

        let mut files = Vec::new();
        for file in view.all_below(folder)? {
            let is_base = file.extension() == own_file.extension();
            if is_base && !owned.contains(&paths::absolute(&file)) {
                files.push(paths::display_name(&file));
            }
        }

        let mut claimants = Vec::new();
        for name in config.pairs.keys() {
            if lacks_base(name, config, view) {
                claimants.push(name.clone());
            }
        }
        Ok(Self { files, claimants })
    }
}

/// Whether the pair of this name neither names a base nor has a kept one.
fn lacks_base(name: &str, config: &Config, view: &View) -> bool {
    let Some(pair) = config.pairs.get(name) else {
        return false;
    };
    pair.base.is_none() && !view.is_file(Path::new(&config.kept_base(name)))
}

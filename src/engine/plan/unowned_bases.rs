//! Lists the kept bases that a renamed or removed pair has left behind.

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
    /// Empty for a pair that has its base.
    pub fn for_pair(pair: &str, config: &Config, view: &View) -> Result<Self> {
        let lacks_base = |name: &str| {
            let names_none = config
                .pairs
                .get(name)
                .is_some_and(|pair| pair.base.is_none());
            names_none && !view.is_file(Path::new(&config.kept_base(name)))
        };
        if !lacks_base(pair) {
            return Ok(Self::default());
        }

        let own_file = config.kept_base(pair);
        let own_file = Path::new(&own_file);
        let owned: HashSet<_> = config
            .pairs
            .keys()
            .map(|name| paths::absolute(config.kept_base(name)))
            .collect();
        let mut files = Vec::new();
        for file in view.all_below(own_file.parent().unwrap_or(own_file))? {
            if file.extension() == own_file.extension() && !owned.contains(&paths::absolute(&file))
            {
                files.push(paths::display_name(&file));
            }
        }

        let claimants = config
            .pairs
            .keys()
            .filter(|name| lacks_base(name))
            .cloned()
            .collect();
        Ok(Self { files, claimants })
    }
}

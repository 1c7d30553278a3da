//! Tells whether the pre-commit framework chose the files for this run.
//!
//! kcheck's hook runs for every commit, to see deleted files. When the hook is given no file, pre-commit's `exclude`
//! may have left out every changed file, or `pass_filenames: false` may leave the choice to kcheck. Only pre-commit's
//! config file says which, so this reads the hook's entries there.

use std::path::Path;

use crate::files::View;
use crate::load;

const CONFIG: &str = ".pre-commit-config.yaml";
const HOOK_IDS: [&str; 2] = ["kcheck", "kcheck-system"];

/// Whether pre-commit started this run, and passes the names of the changed files to each of kcheck's hooks.
pub fn pre_commit_passes_names(work_tree: &View) -> bool {
    if std::env::var_os("PRE_COMMIT").is_none() {
        return false;
    }

    let Ok(file) = work_tree.text(Path::new(CONFIG)) else {
        return false;
    };
    let Ok(Some(config)) = load::parse_data(&file) else {
        return false;
    };

    let mut has_hook = false;
    for repository in config.root().get("repos").items() {
        for hook in repository.get("hooks").items() {
            let is_kcheck = HOOK_IDS.iter().any(|id| hook.get("id").is(id));
            if !is_kcheck {
                continue;
            }

            // A local hook is the user's own definition, which need not choose files as the published hook does.
            let is_local = repository.get("repo").is("local");
            if is_local || hook.get("pass_filenames").to_plain_json() == false {
                return false;
            }
            has_hook = true;
        }
    }
    has_hook
}

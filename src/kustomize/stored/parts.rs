//! The remote parts of one build: those that are at hand, and those that are not.

use std::path::PathBuf;
use std::sync::Arc;

use crate::failure::Failure;
use crate::kustomize::address;
use crate::kustomize::charts::ChartEntry;
use crate::kustomize::inputs::Inputs;
use crate::remote::RemoteInput;
use crate::text::File;

#[derive(Default)]
pub struct RemoteParts {
    /// All that the build needs from the network, whether or not it is at hand.
    pub wanted: Vec<RemoteInput>,
    /// The addresses in the user's own files.
    pub addresses: Vec<StoredAddress>,
    /// The charts that are at hand.
    pub charts: Vec<StoredChart>,
    /// The addresses that are left for kustomize to fetch.
    pub missing_addresses: Vec<String>,
    pub missing_charts: Vec<MissingChart>,
    /// What the mirror gets in addition to the build's own files, or in their place. Charts are not among them.
    pub files: Inputs,
    /// Each path that a message of kustomize's may have, with the address that it stands for.
    pub aliases: Vec<(String, String)>,
    /// Why the build must not be run.
    pub refusal: Option<Failure>,
    /// Whether a stored base or a stored configuration of a plugin can name files to read.
    pub has_stored_kustomizations: bool,
    /// Whether a stored base has charts, of either origin.
    pub has_charts_in_bases: bool,
    /// Whether something remote may name files that the search has not seen.
    pub has_unseen_content: bool,
    /// Whether the output depends on more than the files and charts, or a chart is a local one.
    pub has_hidden_inputs: bool,
}

/// A remote base or file that the user names.
pub struct StoredAddress {
    pub address: String,
    /// Its files of resources, with those of what it names in turn. Empty if it is not at hand.
    pub resources: Vec<Arc<File>>,
    /// Whether it may make objects that are in none of those files.
    pub may_make_others: bool,
}

/// A remote chart that cannot be rendered.
pub struct MissingChart {
    pub name: String,
    /// The user's file that names it. `None` if a remote base does.
    pub file: Option<String>,
    pub reason: String,
}

/// A remote chart that is at hand.
pub struct StoredChart {
    pub entry: ChartEntry,
    pub package: Vec<u8>,
    /// Where the mirror must have it unpacked.
    pub folders: Vec<PathBuf>,
    /// Whether the user names it, and not a remote base.
    pub is_named_by_user: bool,
}

impl RemoteParts {
    /// The first address that kustomize would have to fetch over the network.
    pub fn first_download(&self) -> Option<&str> {
        let mut missing = self.missing_addresses.iter().map(String::as_str);
        missing.find(|it| !address::is_on_this_machine(it))
    }

    /// Whether the build works only in a mirror.
    pub fn needs_mirror(&self) -> bool {
        !self.files.is_empty() || !self.charts.is_empty()
    }

    /// A message of kustomize's, with addresses in place of the paths that stood for them.
    pub fn with_addresses(&self, message: &str) -> String {
        let mut aliases: Vec<_> = self.aliases.iter().collect();

        // One path may be a part of another.
        aliases.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));

        let mut message = message.to_owned();
        for (path, address) in aliases {
            message = message.replace(path, address);
        }
        message
    }
}

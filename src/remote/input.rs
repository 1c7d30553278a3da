//! The things that a repository can name by an address.

/// A chart of a chart repository or of an OCI registry.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RemoteChart {
    /// The address of the repository, without the chart's name. It may hold a password, so it must never be printed. It
    /// is empty if the files do not give it.
    pub repository: String,
    pub name: String,
    /// A version or a range. Empty for the latest.
    pub version: String,
    /// The digest of an OCI manifest, which wins over the version.
    pub digest: Option<String>,
    /// Whether the registry is reached without TLS.
    pub is_plain_http: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RemoteInput {
    Chart(RemoteChart),
    /// A file, by its HTTP address.
    File(String),
    /// The files of a git repository at a branch, a tag or a commit. An empty revision is the default branch.
    Git {
        url: String,
        revision: String,
    },
}

impl RemoteChart {
    /// The chart at an address that ends in its name, as `oci://example.com/charts/web` does.
    pub fn at_address(address: &str, version: &str) -> Self {
        let address = address.trim_end_matches('/');
        let (repository, name) = address.rsplit_once('/').unwrap_or(("", address));

        Self {
            repository: repository.to_owned(),
            name: name.to_owned(),
            version: version.to_owned(),
            ..Self::default()
        }
    }

    /// Its name and version, for a message.
    pub fn label(&self) -> String {
        let label = format!("{} {}", self.name, self.version);
        label.trim_end().to_owned()
    }
}

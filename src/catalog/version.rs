//! Kubernetes minor versions, and sets of them.

use std::fmt;
use std::str::FromStr;

/// A minor version of Kubernetes 1. It can be older than [`Self::OLDEST`] where it dates a deprecation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion(u8);

impl KubeVersion {
    pub const OLDEST: Self = Self(16);
    pub const NEWEST: Self = Self(37);

    pub const fn new(minor: u8) -> Self {
        Self(minor)
    }

    pub const fn minor(self) -> u8 {
        self.0
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl FromStr for KubeVersion {
    type Err = String;

    /// Takes what clusters report, too: `v1.34.2`, `1.34.2-gke.100`, `1.34+`.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let bare = text.strip_prefix('v').unwrap_or(text);
        let release = bare
            .split_once(['-', '+'])
            .map_or(bare, |(release, _)| release);
        let numbers: Option<Vec<u32>> = release.split('.').map(|part| part.parse().ok()).collect();
        // Read as a version with a suffix, `1.19-1.21` would quietly check 1.19 alone.
        let is_range = bare[release.len()..]
            .trim_start_matches(['-', 'v'])
            .starts_with("1.");
        let (major, minor) = match numbers.as_deref() {
            Some(&[major, minor] | &[major, minor, _]) if !is_range => (major, minor),
            _ => {
                return Err(format!(
                    "`{text}` is not a Kubernetes version such as 1.34, or a range such as 1.30..1.34"
                ));
            }
        };
        u8::try_from(minor)
            .ok()
            .map(Self)
            .filter(|version| major == 1 && (Self::OLDEST..=Self::NEWEST).contains(version))
            .ok_or_else(|| {
                format!(
                    "kcheck knows Kubernetes {} to {}, not {major}.{minor}",
                    Self::OLDEST,
                    Self::NEWEST
                )
            })
    }
}

/// A set of known versions. Bit `n` stands for 1.`n`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VersionSet(u64);

impl VersionSet {
    /// The known versions from `first` to `last`, inclusive.
    fn between(first: KubeVersion, last: KubeVersion) -> Self {
        let (first, last) = (
            first.max(KubeVersion::OLDEST),
            last.min(KubeVersion::NEWEST),
        );
        Self(if first > last {
            0
        } else {
            (2 << last.0) - (1 << first.0)
        })
    }

    pub fn since(first: KubeVersion) -> Self {
        Self::between(first, KubeVersion::NEWEST)
    }

    pub fn contains(self, version: KubeVersion) -> bool {
        self.0
            .checked_shr(version.0.into())
            .is_some_and(|bits| bits & 1 == 1)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn first(self) -> Option<KubeVersion> {
        self.iter().next()
    }

    pub fn last(self) -> Option<KubeVersion> {
        self.iter().next_back()
    }

    /// Oldest first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = KubeVersion> + Clone {
        (KubeVersion::OLDEST.0..=KubeVersion::NEWEST.0)
            .map(KubeVersion)
            .filter(move |&version| self.contains(version))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether every version in `other` is in this set.
    pub fn covers(self, other: Self) -> bool {
        other.without(self).is_empty()
    }

    /// Reads the tables' notation: `*`, `-`, or runs such as `16-18,20,25-`.
    pub(super) fn from_table(text: &str) -> Option<Self> {
        let minor = |text: &str| text.parse().ok().map(KubeVersion);
        match text {
            "*" => Some(Self::since(KubeVersion::OLDEST)),
            "-" => Some(Self(0)),
            _ => text.split(',').try_fold(Self(0), |set, run| {
                let (first, last) = run.split_once('-').unwrap_or((run, run));
                let last = if last.is_empty() {
                    KubeVersion::NEWEST
                } else {
                    minor(last)?
                };
                Some(Self(set.0 | Self::between(minor(first)?, last).0))
            }),
        }
    }
}

impl Default for VersionSet {
    fn default() -> Self {
        KubeVersion::NEWEST.into()
    }
}

impl From<KubeVersion> for VersionSet {
    fn from(version: KubeVersion) -> Self {
        Self::between(version, version)
    }
}

impl FromIterator<KubeVersion> for VersionSet {
    fn from_iter<I: IntoIterator<Item = KubeVersion>>(versions: I) -> Self {
        Self(
            versions
                .into_iter()
                .fold(0, |set, version| set | Self::from(version).0),
        )
    }
}

impl FromStr for VersionSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((first, last)) = text.split_once("..") else {
            return text.parse::<KubeVersion>().map(Self::from);
        };
        if first.is_empty() || last.is_empty() {
            return Err(format!(
                "the range `{text}` needs both ends, as in 1.30..1.34"
            ));
        }
        let (first, last): (KubeVersion, KubeVersion) = (first.parse()?, last.parse()?);
        if first > last {
            return Err(format!(
                "the range `{text}` runs backwards: write {last}..{first}"
            ));
        }
        Ok(Self::between(first, last))
    }
}

impl fmt::Display for VersionSet {
    /// `1.34` or `1.19..1.21`. A set with gaps is its runs, joined by commas.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("none");
        }
        let (mut rest, mut separator) = (*self, "");
        while let Some(first) = rest.first() {
            let last = KubeVersion(first.0 + (rest.0 >> first.0).trailing_ones() as u8 - 1);
            write!(f, "{separator}{first}")?;
            if last != first {
                write!(f, "..{last}")?;
            }
            (rest, separator) = (rest.without(Self::between(first, last)), ", ");
        }
        Ok(())
    }
}

impl fmt::Debug for VersionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> VersionSet {
        text.parse().unwrap()
    }

    #[test]
    fn reads_versions_as_clusters_report_them() {
        for text in [
            "1.34",
            "v1.34",
            "v1.34.2",
            "1.34.2-gke.100",
            "v1.34.1+k3s1",
            "1.34+",
        ] {
            assert_eq!(text.parse(), Ok(KubeVersion::new(34)), "{text}");
        }
    }

    #[test]
    fn refuses_bad_versions_and_ranges_with_the_reason() {
        for (reason, texts) in [
            (
                "is not a Kubernetes version",
                &[
                    "",
                    "1",
                    "latest",
                    "1.x",
                    "1.34.1.2",
                    "1.19-1.21",
                    "1.19...1.21",
                ][..],
            ),
            (
                "knows Kubernetes 1.16 to",
                &["1.15", "1.99", "1.290", "2.20", "1.10..1.20"],
            ),
            ("needs both ends", &["1.19..", "..1.19"]),
            ("write 1.19..1.21", &["1.21..1.19"]),
        ] {
            for text in texts {
                let message = text.parse::<VersionSet>().unwrap_err();
                assert!(message.contains(reason), "{text}: {message}");
            }
        }
    }

    #[test]
    fn ranges_include_both_ends() {
        let range = set("1.19..1.21");
        assert_eq!(
            range.iter().map(KubeVersion::minor).collect::<Vec<_>>(),
            [19, 20, 21]
        );
        assert_eq!(
            (range.first(), range.last()),
            (Some(KubeVersion::new(19)), Some(KubeVersion::new(21)))
        );
        assert!(range.covers(set("1.20..1.21")) && !range.covers(set("1.21..1.22")));
        assert_eq!(
            range.intersection(VersionSet::since(KubeVersion::new(21))),
            set("1.21")
        );
    }

    #[test]
    fn unknown_versions_are_in_no_set() {
        let all = VersionSet::since(KubeVersion::new(8));
        assert_eq!(all.first(), Some(KubeVersion::OLDEST));
        assert!(!all.contains(KubeVersion::new(8)) && !all.contains(KubeVersion::new(200)));
        assert!(VersionSet::since(KubeVersion::new(200)).is_empty());
    }

    #[test]
    fn prints_runs() {
        assert_eq!(set("1.19..1.21").to_string(), "1.19..1.21");
        assert_eq!(
            set("1.19..1.23").without(set("1.20")).to_string(),
            "1.19, 1.21..1.23"
        );
        assert_eq!(
            VersionSet::default().to_string(),
            KubeVersion::NEWEST.to_string()
        );
        assert_eq!(
            VersionSet::from_table("16-18,20").unwrap().to_string(),
            "1.16..1.18, 1.20"
        );
    }
}

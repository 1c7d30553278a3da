//! The version of an API group, such as `v1` or `v2beta1`.

/// Ordered as a project releases them: `v1alpha1`, `v1beta1`, `v1`, `v2alpha1`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiVersion {
    major: u32,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Alpha(u32),
    Beta(u32),
    Stable,
}

impl ApiVersion {
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.strip_prefix('v')?;
        let (major, stage) = if let Some((major, number)) = name.split_once("alpha") {
            (major, Stage::Alpha(number.parse().ok()?))
        } else if let Some((major, number)) = name.split_once("beta") {
            (major, Stage::Beta(number.parse().ok()?))
        } else {
            (name, Stage::Stable)
        };

        let major = major.parse().ok()?;
        Some(Self { major, stage })
    }

    /// Whether a later release of a project that has the `known` versions may well add this one.
    /// A major version matures, and the next one starts as an alpha or a beta.
    pub fn may_follow(self, known: &[Self]) -> bool {
        let same_major = known.iter().filter(|version| version.major == self.major);
        if let Some(newest) = same_major.max() {
            return self > *newest;
        }

        let newest_major = known.iter().map(|version| version.major).max();
        self.stage != Stage::Stable && newest_major.is_some_and(|major| major + 1 == self.major)
    }
}

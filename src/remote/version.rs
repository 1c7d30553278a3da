//! Versions and ranges of charts, with the meaning that Helm and Flux give them.
//!
//! Both use the Go library Masterminds/semver. Its ranges differ from Cargo's and npm's: `1.2` means `1.2.x`, there is
//! `!=`, and a range that names any pre-release admits them all. So only the versions are left to the `semver` crate.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use semver::{Prerelease, Version};

/// Alternatives, each with the conditions that must all hold.
pub struct Range(Vec<Vec<Condition>>);

/// An operator and a version, as in `>=1.2`.
struct Condition {
    operator: String,
    /// With zero for each number that is left open.
    version: Version,
    /// How many of the three numbers are written.
    written: usize,
}

impl Range {
    /// The empty text means any release. `None` if the text is no range.
    pub fn parse(text: &str) -> Option<Self> {
        static FROM_TO: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"([^\s|,]+)\s+-\s+([^\s|,]+)").unwrap());
        static OPERATOR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([=<>~^])\s+").unwrap());

        let text = if text.trim().is_empty() { "*" } else { text };
        let text = FROM_TO.replace_all(text, ">=$1 <=$2");
        let text = OPERATOR.replace_all(&text, "$1").replace(',', " ");

        let mut alternatives = Vec::new();
        for alternative in text.split("||") {
            let mut conditions = Vec::new();
            for word in alternative.split_whitespace() {
                conditions.push(Condition::parse(word)?);
            }
            if conditions.is_empty() {
                return None;
            }
            alternatives.push(conditions);
        }
        Some(Self(alternatives))
    }

    fn admits(&self, version: &Version) -> bool {
        self.0.iter().any(|conditions| {
            let admits_prereleases = conditions.iter().any(|it| !it.version.pre.is_empty());
            (version.pre.is_empty() || admits_prereleases)
                && conditions.iter().all(|it| it.holds_for(version))
        })
    }
}

impl Condition {
    fn parse(word: &str) -> Option<Self> {
        const OPERATORS: [&str; 12] = [
            "", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^",
        ];

        let rest = word.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        let operator = &word[..word.len() - rest.len()];
        if !OPERATORS.contains(&operator) {
            return None;
        }

        let (version, written) = parse_partial(rest)?;
        Some(Self {
            operator: operator.to_owned(),
            version,
            written,
        })
    }

    fn holds_for(&self, version: &Version) -> bool {
        let own = [self.version.major, self.version.minor, self.version.patch];
        let other = [version.major, version.minor, version.patch];
        let shares = |count: usize| own[..count] == other[..count];

        let order = version.cmp(&self.version);
        let is_named = match self.written {
            3 => order == Ordering::Equal,
            written => shares(written),
        };

        match self.operator.as_str() {
            "!=" => !is_named,
            ">" => order.is_gt() && (self.written == 0 || !is_named),
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => order.is_le() || is_named,
            "~" | "~>" if own == [0; 3] && self.written == 3 => order.is_ge(),
            "~" | "~>" => order.is_ge() && shares(self.written.min(2)),
            "^" => {
                let leading_zeros = own.iter().take_while(|number| **number == 0).count();
                order.is_ge() && shares(self.written.min(leading_zeros + 1))
            }
            _ => order.is_ge() && is_named,
        }
    }
}

/// A version in which numbers may be left out or be `x`, and how many are written. Build metadata is dropped.
pub fn parse_partial(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);

    // An OCI tag cannot hold a `+`, so Helm writes `_` there.
    let text = text.split(['+', '_']).next()?;
    let (numbers_text, prerelease) = text.split_once('-').unwrap_or((text, ""));

    let mut numbers = [0; 3];
    let mut written = 0;
    for (index, part) in numbers_text.split('.').enumerate() {
        let number = numbers.get_mut(index)?;
        if matches!(part, "x" | "X" | "*") {
            continue;
        }

        let value = part.parse().ok()?;
        if written == index {
            *number = value;
            written += 1;
        }
    }

    let mut version = Version::new(numbers[0], numbers[1], numbers[2]);
    version.pre = Prerelease::new(prerelease).ok()?;
    Some((version, written))
}

/// Whether the text names one version, and so always means the same chart.
pub fn is_exact(text: &str) -> bool {
    let has_one_word = !text.contains([' ', ',', '|']);
    has_one_word && parse_partial(text).is_some_and(|(_, written)| written == 3)
}

/// The one of `versions` that Helm would take for `wanted`: the one that is spelled so, or else the highest that fits.
pub fn best<'a>(wanted: &str, versions: &[&'a str]) -> Option<&'a str> {
    if let Some(same) = versions.iter().find(|version| **version == wanted) {
        return Some(same);
    }

    let range = Range::parse(wanted)?;
    let mut fitting = Vec::new();
    for text in versions {
        if let Some((version, 1..)) = parse_partial(text)
            && range.admits(&version)
        {
            fitting.push((version, *text));
        }
    }
    fitting.into_iter().max().map(|(_, text)| text)
}

pub fn fits(wanted: &str, version: &str) -> bool {
    best(wanted, &[version]).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_the_highest_version_that_fits() {
        let versions = [
            "0.0.3",
            "0.0.4",
            "0.2.3",
            "0.3.0",
            "1.2.0",
            "v1.2.9",
            "1.10.0+build",
            "1.11.0-rc.1",
            "2.0.0",
        ];
        let cases = [
            ("", Some("2.0.0")),
            ("*", Some("2.0.0")),
            ("1.2.9", Some("v1.2.9")),
            ("v1.10.0", Some("1.10.0+build")),
            ("1.2", Some("v1.2.9")),
            ("1.x", Some("1.10.0+build")),
            ("~1.2.0", Some("v1.2.9")),
            ("~> 1", Some("1.10.0+build")),
            ("^1.2", Some("1.10.0+build")),
            ("^0.2", Some("0.2.3")),
            ("^0.0.3", Some("0.0.3")),
            ("^0", Some("0.3.0")),
            (">= 1.0.0, < 2", Some("1.10.0+build")),
            (">=1.0.0-0 <2.0.0", Some("1.11.0-rc.1")),
            ("1.x !=1.10.0", Some("v1.2.9")),
            ("0.1 - 1.2", Some("v1.2.9")),
            ("<=1.2", Some("v1.2.9")),
            ("0.2.x || 0.3.x", Some("0.3.0")),
            (">1 <2", None),
            ("1.2.1", None),
            ("latest", None),
        ];
        for (wanted, expected) in cases {
            assert_eq!(best(wanted, &versions), expected, "{wanted}");
        }
    }
}

//! Recognises a file under another path, by its lines and by the objects that it holds.

use foldhash::{HashMap, HashSet};

use super::identity::objects;
use super::pairing::{Source, split_path};

/// A line that more of the new files have says nothing about which one it is, and is not looked up.
const MAX_HOLDERS: usize = 200;

/// Pairs the old paths in `gone` with files in `arrived`. `all` is the whole old tree.
pub fn find_moves<'a>(
    all: &[Source<'a>],
    gone: &[Source<'a>],
    arrived: &[Source<'a>],
) -> Vec<(&'a str, Source<'a>)> {
    if gone.is_empty() || arrived.is_empty() {
        return Vec::new();
    }

    // Small manifests are mostly the same few lines, so a line counts for less the more files have it.
    let mut uses: HashMap<&str, usize> = HashMap::default();
    for line in all.iter().flat_map(lines_of) {
        *uses.entry(line).or_default() += 1;
    }
    let weight = |line: &str| 1.0 / uses.get(line).copied().unwrap_or(1) as f64;

    let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, source) in arrived.iter().enumerate() {
        for line in lines_of(source) {
            holders.entry(line).or_default().push(index);
        }
    }

    let new: Vec<_> = arrived
        .iter()
        .map(|source| Summary::of(source, weight))
        .collect();
    let mut candidates = Vec::new();
    for (from, source) in gone.iter().enumerate() {
        let old = Summary::of(source, weight);
        let mut shared: HashMap<usize, f64> = HashMap::default();
        for line in lines_of(source) {
            for &to in holders
                .get(line)
                .filter(|files| files.len() <= MAX_HOLDERS)
                .into_iter()
                .flatten()
            {
                *shared.entry(to).or_default() += weight(line);
            }
        }

        for (to, weight) in shared {
            if let Some(score) = old.score(&new[to], weight) {
                candidates.push((std::cmp::Reverse(score), from, to));
            }
        }
    }

    candidates.sort_unstable();
    let mut is_old_paired = vec![false; gone.len()];
    let mut is_new_paired = vec![false; arrived.len()];
    let mut moves = Vec::new();
    for (_, from, to) in candidates {
        if !is_old_paired[from] && !is_new_paired[to] {
            is_old_paired[from] = true;
            is_new_paired[to] = true;
            moves.push((gone[from].path, arrived[to]));
        }
    }
    moves
}

fn lines_of<'a>(source: &Source<'a>) -> HashSet<&'a str> {
    source
        .file
        .text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect()
}

struct Summary<'a> {
    path: &'a str,
    objects: HashSet<String>,
    weight: f64,
}

impl<'a> Summary<'a> {
    fn of(source: &Source<'a>, weight: impl Fn(&str) -> f64) -> Self {
        Self {
            path: source.path,
            objects: objects(&source.file.text).into_iter().collect(),
            weight: lines_of(source).into_iter().map(weight).sum(),
        }
    }

    /// How sure it is, in percent and above, that the two are one file. `shared` is the weight of their common lines.
    fn score(&self, other: &Self, shared: f64) -> Option<usize> {
        let likeness = (200.0 * shared / (self.weight + other.weight)).round() as usize;
        let has_same_name = split_path(self.path).1 == split_path(other.path).1;
        let common_objects = self.objects.intersection(&other.objects).count();
        let has_same_objects = common_objects * 2 > self.objects.len().max(other.objects.len());
        let has_other_objects =
            common_objects == 0 && !self.objects.is_empty() && !other.objects.is_empty();

        // A patch names the same object as the file that it patches, so objects alone are not enough.
        let needed = if has_same_objects && has_same_name {
            20
        } else if has_same_objects {
            40
        } else if has_other_objects && !has_same_name {
            75
        } else {
            50
        };

        let steps = self.path.rsplit('/').zip(other.path.rsplit('/'));
        let common_steps = steps.take_while(|(old, new)| old == new).count();
        (likeness >= needed)
            .then_some(likeness + 10 * common_steps + 20 * usize::from(has_same_objects))
    }
}

mod laws;
mod templates;
mod trees;
mod yaml;

use super::{Action, Conflict, FileMerge, Side, SourceTree, merge_trees};
use crate::text::{Encoding, File};

fn tree(files: &[(&str, &str)]) -> SourceTree {
    let file = |&(path, text): &(&str, &str)| {
        (
            path.to_owned(),
            File::new(path, text.to_owned(), Encoding::Utf8),
        )
    };
    files.iter().map(file).collect()
}

/// The texts are the base's, upstream's and ours.
fn merge_file(path: &str, texts: [&str; 3], winner: Option<Side>) -> (String, Vec<Conflict>) {
    let [base, upstream, ours] = texts.map(|text| tree(&[(path, text)]));

    match merge_trees(&base, &upstream, &ours, winner).pop() {
        Some(FileMerge {
            action: Action::Write { text, .. },
            conflicts,
            ..
        }) => (text, conflicts),
        Some(merge) => (texts[2].to_owned(), merge.conflicts),
        None => (texts[2].to_owned(), Vec::new()),
    }
}

/// Also checks that a second merge changes nothing.
#[track_caller]
fn assert_merges(path: &str, texts: [&str; 3], expected: &str) {
    let wanted = (expected.to_owned(), Vec::new());
    assert_eq!(merge_file(path, texts, None), wanted);
    assert_eq!(
        merge_file(path, [texts[0], texts[1], expected], None).0,
        expected
    );
}

/// Checks that there is one conflict and that ours stays as it is.
#[track_caller]
fn assert_conflicts(path: &str, texts: [&str; 3]) -> Conflict {
    let (text, mut conflicts) = merge_file(path, texts, None);
    assert_eq!((text.as_str(), conflicts.len()), (texts[2], 1));
    conflicts.remove(0)
}

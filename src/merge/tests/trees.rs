//! Files that come, go and move.

use super::*;
use crate::merge::ConflictKind;

const SERVICE: &str =
    "kind: Service\nmetadata:\n  name: web\nspec:\n  type: ClusterIP\n  port: 80\n";

fn actions(trees: [&[(&str, &str)]; 3], winner: Option<Side>) -> Vec<Action> {
    let [base, upstream, ours] = trees.map(tree);
    let merges = merge_trees(&base, &upstream, &ours, winner);
    merges.into_iter().map(|merge| merge.action).collect()
}

fn write(path: &str, text: &str) -> Action {
    Action::Write {
        path: path.into(),
        text: text.into(),
        encoding: Encoding::Utf8,
    }
}

#[test]
fn our_edit_follows_upstreams_move() {
    let edited = SERVICE.replace("80", "81");
    let found = actions(
        [
            &[("a.yaml", SERVICE)],
            &[("web/b.yaml", SERVICE)],
            &[("a.yaml", &edited)],
        ],
        None,
    );

    let moved = Action::Move {
        from: "a.yaml".into(),
        to: "web/b.yaml".into(),
        text: edited,
        encoding: Encoding::Utf8,
    };
    assert_eq!(found, [moved]);
}

#[test]
fn changes_and_new_files_follow_our_move() {
    let changed = SERVICE.replace("80", "81");
    let upstream = [("t/a.yaml", changed.as_str()), ("t/new.yaml", "a: 1\n")];
    let found = actions(
        [
            &[("t/a.yaml", SERVICE)],
            &upstream,
            &[("t/up/web.yaml", SERVICE)],
        ],
        None,
    );

    assert_eq!(
        found,
        [
            write("t/up/web.yaml", &changed),
            write("t/up/new.yaml", "a: 1\n")
        ]
    );
}

#[test]
fn a_similar_file_of_ours_is_not_the_one_that_we_dropped() {
    let own = SERVICE.replace("web", "cache");
    let base = [
        ("a.yaml", SERVICE),
        ("b.yaml", &SERVICE.replace("web", "db")),
    ];
    let upstream = [("a.yaml", &*SERVICE.replace("80", "81")), base[1]];

    assert_eq!(
        actions([&base, &upstream, &[base[1], ("own.yaml", &own)]], None),
        [Action::Dropped]
    );
}

#[test]
fn a_file_that_we_edited_goes_only_if_upstream_wins() {
    let edited = SERVICE.replace("80", "81");
    let trees: [&[_]; 3] = [&[("a.yaml", SERVICE)], &[], &[("a.yaml", &edited)]];
    let [base, upstream, ours] = trees.map(tree);

    assert_eq!(
        merge_trees(&base, &upstream, &ours, None)[0].conflicts[0].kind,
        ConflictKind::RemovedFile
    );
    assert_eq!(actions(trees, None), [Action::Nothing]);
    assert_eq!(
        actions(trees, Some(Side::Upstream)),
        [Action::Remove {
            path: "a.yaml".into()
        }]
    );
}

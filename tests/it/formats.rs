//! The formats for CI.

use serde_json::{Value, json};

use crate::server::succeed;
use crate::support::{Workspace, read, repository};

const BAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndta: {}\n";
const GOOD: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {mode: fast}\n";
const HOSTILE: &str = r#""<img src=x> ` ``` @team [a](http://example.com) ]]> &\n::error::no\r\e[31m\0\uFFFF%0A</details>""#;
const COMPARE: &str = "compare old.yaml new.yaml --fail-on drift --format";

fn hostile() -> Workspace {
    let secret = |value| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\ndata: {{a: {value}!}}\nstringData: {{b: {value}}}\n"
        )
    };
    let fence = "`".repeat(100);
    let odd = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {HOSTILE}}}\n{HOSTILE}: 1\na{fence}<img>: 1\n"
    );
    let workspace = Workspace::new();
    workspace.write("old.yaml", [GOOD, &secret("hunter1")].join("---\n"));
    workspace.write(
        "new.yaml",
        [GOOD.replace("fast", HOSTILE), secret("hunter2"), odd].join("---\n"),
    );
    workspace
}

#[test]
fn text_stays_text_and_secrets_stay_hidden() {
    let workspace = hostile();
    for format in [
        "human", "short", "json", "html", "sarif", "github", "gitlab", "junit", "markdown",
    ] {
        let run = workspace.kcheck(&format!("{COMPARE} {format}"));
        run.exits(1).says("@team");
        for raw in ["hunter", "\x1b", "\r", "\0"] {
            run.never_says(raw);
        }
        run.never_says("\n::error::no");
    }
    workspace.kcheck(&format!("{COMPARE} github")).says("%250A");
    workspace
        .kcheck(&format!("{COMPARE} junit"))
        .never_says("<img")
        .never_says("\u{FFFF}");
    workspace
        .kcheck(&format!("{COMPARE} sarif"))
        .never_says("[a](");
    workspace
        .kcheck("lint new.yaml --write-baseline known.yaml")
        .exits(0);
    workspace
        .kcheck("lint new.yaml --baseline known.yaml")
        .exits(0);
    assert!(!workspace.read("known.yaml").contains("hunter"));
}

#[test]
fn paths_start_from_the_repository_root() {
    let workspace = Workspace::new();
    workspace
        .write(".git/HEAD", "")
        .write("deploy/a, b.yaml", BAD);
    for (format, place) in [
        ("sarif", r#""uri": "deploy/a%2C%20b.yaml""#),
        (
            "github",
            "::error file=deploy/a%2C b.yaml,line=4,col=1,title=kcheck unknown-field::ConfigMap",
        ),
        ("gitlab", r#""path": "deploy/a, b.yaml""#),
        ("junit", r#"file="deploy/a, b.yaml""#),
        ("markdown", "`deploy/a, b.yaml:4`"),
    ] {
        workspace
            .kcheck_in("deploy", &format!("lint --format {format}"))
            .exits(1)
            .says(place);
    }
    workspace
        .kcheck_with_stdin("lint - --format github", BAD)
        .says("(at <stdin>:4)")
        .never_says("file=");
}

#[test]
fn fingerprints_are_distinct_and_never_change() {
    let workspace = Workspace::new();
    for padding in ["", "# moved\n\n"] {
        workspace.write("app.yaml", format!("{padding}{BAD}---\n{BAD}"));
        let issues = workspace.kcheck("lint app.yaml --format gitlab").json();
        let issues = issues
            .as_array()
            .unwrap()
            .iter()
            .filter(|issue| issue["check_name"] == "unknown-field");
        let prints: Value = issues.map(|issue| issue["fingerprint"].clone()).collect();
        assert_eq!(
            prints,
            json!([
                "04d835ee2bca43f4a6f3487dcecde7ad",
                "04d835ee28ca43f4a6f3487dcecde3fc"
            ])
        );
    }
}

#[test]
fn drift_shows_when_it_fails_the_run() {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", GOOD)
        .write("new.yaml", GOOD.replace("fast", "slow"));
    for format in ["sarif", "github", "gitlab", "junit"] {
        workspace
            .kcheck(&format!("{COMPARE} {format}"))
            .exits(1)
            .says("data.mode changed: fast → slow");
        workspace
            .kcheck(&format!("compare old.yaml new.yaml --format {format}"))
            .exits(0)
            .never_says("slow");
    }
}

#[test]
fn markdown_fits_a_comment_and_counts_what_it_cut() {
    let keys: String = (0..2000)
        .map(|number| format!("  key{number}: value\n"))
        .collect();
    let workspace = Workspace::new();
    workspace.write("old.yaml", GOOD).write(
        "new.yaml",
        GOOD.replace(" {mode: fast}", &format!("\n  mode: fast\n{keys}")),
    );
    let run = workspace.kcheck(&format!("{COMPARE} markdown"));
    let shown = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("- `ConfigMap settings data."))
        .count();
    run.says(&format!("</details>\n\n**{} items cut**", 2000 - shown));
    assert!(run.stdout.len() < 65_536);
}

#[test]
#[ignore = "extra: needs the SARIF schema that .ci/run puts in .tools"]
fn sarif_satisfies_its_schema() {
    // The published pattern for a language, which kcheck never writes, has a stray bracket.
    let schema = read(repository().join(".tools/sarif-schema.json")).replace("{2}]?$", "{2}$");
    let schema = serde_json::from_str(&schema).unwrap();
    for command in [COMPARE, "compare old.yaml old.yaml --format"] {
        jsonschema::validate(
            &schema,
            &hostile().kcheck(&format!("{command} sarif")).json(),
        )
        .unwrap();
    }
}

#[test]
#[ignore = "extra: needs python3 with junitparser and cmarkgfm"]
fn real_parsers_read_junit_and_markdown() {
    let workspace = hostile();
    let parse = |arguments: &str, script: &str| {
        workspace.write("report", workspace.kcheck(arguments).stdout);
        succeed(
            workspace
                .command("python3")
                .args(["-X", "utf8", "-c", script]),
        )
    };
    let junit = "import junitparser\n[suite] = junitparser.JUnitXml.fromfile('report')\n\
        assert suite.tests == len({case.name for case in suite}) > 0\n\
        assert suite.failures == sum(case.is_failure for case in suite)\nprint(suite.failures > 0)";
    assert_eq!(parse(&format!("{COMPARE} junit"), junit).trim(), "True");
    workspace.write("good.yaml", GOOD);
    assert_eq!(
        parse("lint good.yaml --format junit", junit).trim(),
        "False"
    );

    let markdown = "import cmarkgfm, re\n\
        html = cmarkgfm.github_flavored_markdown_to_html(open('report').read(), cmarkgfm.Options.CMARK_OPT_UNSAFE)\n\
        print(re.sub('<code>[^<]*</code>', '', html))";
    let outside_code = parse(&format!("{COMPARE} markdown"), markdown);
    assert_eq!(
        outside_code.matches("</details>").count(),
        1,
        "{outside_code}"
    );
    assert!(
        ["img", "@team", "example.com", "`"]
            .iter()
            .all(|text| !outside_code.contains(text)),
        "{outside_code}"
    );
}

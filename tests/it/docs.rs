//! The manual stays true: its examples run, its links lead somewhere, and its lists are whole.

use std::fs;
use std::path::{Path, PathBuf};

use crate::server::succeed;
use crate::support::{Workspace, kcheck, read, repository};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_under(&repository().join("docs")).into_iter();
    let paths = paths.chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)));
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .map(|path| (path.clone(), read(path)))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// The commands of a page run in one shell, in a folder with the repository's samples. Each is followed by what it prints.
fn transcript(page: &str) -> String {
    const DIVIDER: char = '\u{1e}';
    let commands = |block| str::lines(block).filter_map(|line| line.strip_prefix("$ "));
    let examples = blocks(page, "console");
    let script: String = examples
        .iter()
        .flat_map(|block| commands(block))
        .map(|it| format!("{it}\nprintf {DIVIDER}\n"))
        .collect();
    let (workspace, bin) = (
        Workspace::new(),
        Path::new(env!("CARGO_BIN_EXE_kcheck")).parent().unwrap(),
    );
    workspace.write("kcheck/.git/HEAD", "");
    let samples = ["examples", "fixtures", "hooks"].map(|folder| repository().join(folder));
    succeed(
        workspace
            .command("cp")
            .arg("-R")
            .args(samples)
            .arg("kcheck"),
    );
    let mut shell = workspace.command("sh");
    shell.env(
        "PATH",
        format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()),
    );
    if serves_charts(page) || page.contains("git = 'file://") {
        // The page starts with nothing fetched.
        shell.env("XDG_CACHE_HOME", workspace.path().join("cache"));
        shell.env("no_proxy", "127.0.0.1");
        shell.env_remove("KCHECK_OFFLINE");
    }
    let printed = succeed(
        shell
            .arg("-c")
            .arg(format!("exec 2>&1\ncd kcheck\n{script}")),
    );
    let folder = workspace.path().canonicalize().unwrap();
    let printed = printed.replace(&format!("file://{}", folder.display()), "file:///…");
    let (mut outputs, mut page) = (printed.split(DIVIDER), page.to_owned());
    let mut start = 0;
    for example in examples {
        let real: String = commands(example)
            .map(|command| format!("$ {command}\n{}", outputs.next().unwrap()))
            .collect();
        start += page[start..].find(example).unwrap();
        page.replace_range(start..start + example.len(), &real);
        start += real.len();
    }
    page
}

#[cfg(unix)]
#[test]
fn console_examples_and_tutorials_print_what_they_show() {
    let mut pages = pages();
    pages.retain(|(_, page)| !blocks(page, "console").is_empty() && !serves_charts(page));
    assert!(pages.len() > 3);
    check_transcripts(pages);
}

#[cfg(unix)]
#[test]
#[ignore = "extra: needs helm, curl and python3"]
fn console_examples_with_charts_print_what_they_show() {
    let mut pages = pages();
    pages.retain(|(_, page)| serves_charts(page));
    assert!(!pages.is_empty());
    check_transcripts(pages);
}

fn serves_charts(page: &str) -> bool {
    page.contains("$ . examples/charts/serve.sh")
}

/// With `KCHECK_UPDATE_DOCS=1`, the pages are rewritten instead.
fn check_transcripts(pages: Vec<(PathBuf, String)>) {
    for (path, page) in pages {
        let real = transcript(&page);
        match std::env::var_os("KCHECK_UPDATE_DOCS") {
            Some(_) => fs::write(path, real).unwrap(),
            None => assert!(
                real == page,
                "{}\n{}",
                path.display(),
                similar::TextDiff::from_lines(&page, &real).unified_diff()
            ),
        }
    }
}

#[test]
fn the_spec_shown_holds_for_its_example() {
    let (page, workspace) = (read(repository().join("docs/specs.md")), Workspace::new());
    workspace
        .write("spec.yaml", blocks(&page, "yaml")[0])
        .copy("examples/widgets/deploy", "deploy");
    workspace
        .kcheck("spec check spec.yaml deploy --fail-on warning,drift")
        .exits(0);
}

#[test]
fn every_command_shown_is_one_that_kcheck_takes() {
    for (path, page) in pages() {
        for command in page
            .lines()
            .filter_map(|line| line.strip_prefix("    kcheck "))
        {
            let command = command
                .split([';', '#', '|', '>', '&'])
                .next()
                .unwrap_or_default();
            // A quoted argument becomes one word.
            let words: String = command
                .split(['"', '\''])
                .enumerate()
                .map(|(index, part)| if index % 2 == 0 { part } else { "x" })
                .collect();
            let run = Workspace::new().kcheck(&words);
            assert!(
                !run.stderr.contains("try '--help'"),
                "{}: {command}: {}",
                path.display(),
                run.stderr
            );
        }
    }
}

#[test]
fn the_config_and_ledger_shown_are_read() {
    let page = read(repository().join("docs/configuration.md"));
    let ledger = blocks(&page, "yaml")
        .into_iter()
        .find(|block| block.contains("accepted:"))
        .unwrap();
    let workspace = Workspace::new();
    workspace
        .write("kcheck.toml", blocks(&page, "toml")[0])
        .write("kcheck-drift.yaml", ledger);
    workspace
        .copy("fixtures/upstream", "vendor/crds")
        .kcheck("compare vendor/crds vendor/crds")
        .exits(0);
}

#[test]
fn links_lead_to_files_and_headings() {
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let is_heading = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace('`', "")
                    == anchor
            };
            assert!(
                target.exists() && (anchor.is_empty() || read(&target).lines().any(is_heading)),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn the_list_of_rules_is_the_generated_one() {
    let list = read(repository().join("docs/rules.md"));
    let generated = kcheck("explain --format markdown").stdout;
    assert!(
        list == generated,
        "run `cargo run -- explain --format markdown -o docs/rules.md`"
    );
}

//! Runs the examples in `rules/<id>.md`.
//!
//! A fenced block's info string is `LANGUAGE [bad|good|before] [FLAG…] [needs=PROGRAM] [file=NAME] [run="COMMAND"]`.
//!
//! - `bad` must give a finding of the page's rule. `good` must give none, and no error of any rule.
//! - They run as `lint NAME`, or after a `before` block as `compare before/NAME NAME`, unless `run` gives the command.
//! - With `--since`, a `before` block is the committed file instead.
//! - One that `needs` kustomize or Helm is in the extra set.
//! - A block with `file` and no role is written beside the examples that follow it. Other blocks are only prose.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Workspace, kcheck, read, repository};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Bad,
    Good,
    Before,
}

#[derive(Debug, Default)]
struct Block {
    line: usize,
    role: Option<Role>,
    flags: Vec<String>,
    needs_program: bool,
    file: Option<String>,
    command: Option<String>,
    text: String,
}

impl Block {
    fn from_info(info: &str, line: usize) -> Self {
        let mut block = Self {
            line,
            ..Self::default()
        };
        let mut words = info.to_owned();
        if let Some((head, rest)) = info.split_once("run=\"") {
            let (command, tail) = rest.split_once('"').expect("run=\"…\" has a closing quote");
            block.command = Some(command.to_owned());
            words = format!("{head}{tail}");
        }
        for word in words.split_whitespace().skip(1) {
            match (word, word.strip_prefix("file=")) {
                ("bad", _) => block.role = Some(Role::Bad),
                ("good", _) => block.role = Some(Role::Good),
                ("before", _) => block.role = Some(Role::Before),
                _ if word.starts_with("needs=") => block.needs_program = true,
                (_, Some(name)) => block.file = Some(name.to_owned()),
                (flag, None) => block.flags.push(flag.to_owned()),
            }
        }
        assert!(
            block.role.is_some() || block.flags.is_empty(),
            "line {line}: no role in {info:?}"
        );
        block
    }

    fn file(&self) -> &str {
        self.file.as_deref().unwrap_or("example.yaml")
    }
}

fn blocks(page: &str) -> Vec<Block> {
    let mut found = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        if let Some(info) = line.strip_prefix("```") {
            let body = lines
                .by_ref()
                .map(|(line, _)| line)
                .take_while(|line| *line != "```");
            found.push(Block {
                text: body.flat_map(|line| [line, "\n"]).collect(),
                ..Block::from_info(info, number)
            });
        }
    }
    found
}

/// Each page's text, by rule id.
fn pages() -> BTreeMap<String, String> {
    let paths = fs::read_dir(repository().join("rules"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .map(|path| {
            (
                path.file_stem().unwrap().to_string_lossy().into_owned(),
                read(&path),
            )
        })
        .collect()
}

/// What is wrong with kcheck's answer to an example, if anything.
fn fault(rule: &str, example: &Block, earlier: &[Block]) -> Option<String> {
    let workspace = Workspace::new();
    let mut command = format!("lint {}", example.file());
    for block in earlier {
        if block.role == Some(Role::Before) && example.flags.iter().any(|flag| flag == "--since") {
            workspace.write(block.file(), &block.text).commit();
        } else if block.role == Some(Role::Before) {
            workspace.write(&format!("before/{}", block.file()), &block.text);
            command = format!("compare before/{} {}", block.file(), example.file());
        } else if block.role.is_none() && block.file.is_some() {
            workspace.write(block.file(), &block.text);
        }
    }
    let command = example.command.as_ref().unwrap_or(&command);
    let arguments = format!("{command} {}", example.flags.join(" "));
    let report = workspace
        .write(example.file(), &example.text)
        .report(&arguments);
    let is_found = !report.of_rule(rule).is_empty();
    let fault = match example.role {
        Some(Role::Bad) if !is_found => "the bad example gives no such finding",
        Some(Role::Good) if is_found => "the good example gives the finding",
        Some(Role::Good) if !report.errors().is_empty() => "the good example gives an error",
        _ => return None,
    };
    Some(format!(
        "rules/{rule}.md:{}: {fault}: {report}",
        example.line
    ))
}

#[test]
fn examples_do_what_their_pages_say() {
    run_examples(false);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn examples_with_builds_do_what_their_pages_say() {
    run_examples(true);
}

fn run_examples(needs_program: bool) {
    let mut faults = Vec::new();
    for (rule, page) in pages() {
        let blocks = blocks(&page);
        for (index, block) in blocks.iter().enumerate() {
            if matches!(block.role, Some(Role::Bad | Role::Good))
                && block.needs_program == needs_program
            {
                faults.extend(fault(&rule, block, &blocks[..index]));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_page_has_a_title_a_summary_and_both_kinds_of_example() {
    for (rule, page) in pages() {
        let head: Vec<&str> = page.lines().take(4).collect();
        let is_well_formed = matches!(head[..], [title, "", summary, ""] if title == format!("# {rule}") && summary.ends_with('.'));
        assert!(
            is_well_formed,
            "rules/{rule}.md should start with its id and a one-line summary"
        );
        for role in [Role::Bad, Role::Good] {
            assert!(
                blocks(&page).iter().any(|block| block.role == Some(role)),
                "{rule} has no {role:?} example"
            );
        }
    }
}

#[test]
fn explain_lists_exactly_the_rules_that_have_pages() {
    let pages = pages();
    let listing = kcheck("explain --format json").exits(0).json();
    assert_eq!(listing["version"], 1);
    let rules = listing["rules"].as_array().unwrap();
    let mut ids: Vec<&str> = rules
        .iter()
        .map(|rule| rule["id"].as_str().unwrap())
        .collect();
    ids.sort_unstable();
    assert_eq!(ids, pages.keys().collect::<Vec<_>>());
    for rule in rules {
        let page = &pages[rule["id"].as_str().unwrap()];
        assert_eq!(rule["summary"].as_str(), page.lines().nth(2));
        assert_eq!(rule["page"].as_str().map(str::trim), Some(page.trim()));
    }
}

#[test]
fn an_info_string_gives_role_flags_file_and_command() {
    let block = Block::from_info(
        r#"yaml bad --kube-version 1.25 run="check --staged" file=app.yaml"#,
        1,
    );
    assert_eq!(block.role, Some(Role::Bad));
    assert_eq!(block.flags, ["--kube-version", "1.25"]);
    assert_eq!(block.file(), "app.yaml");
    assert_eq!(block.command.as_deref(), Some("check --staged"));
}

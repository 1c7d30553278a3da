//! The manual stays true: its examples run, its links lead somewhere, and its lists are whole.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Workspace, kcheck, read, repository};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_under(&repository().join("docs")).into_iter().chain([repository().join("README.md")]);
    paths.map(|path| (path.clone(), read(path))).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn console_examples_print_what_they_show() {
    let pages = pages();
    let examples: Vec<&str> = pages.iter().flat_map(|(_, page)| blocks(page, "console")).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        assert_eq!(kcheck(command.strip_prefix("$ kcheck ").unwrap()).stdout, shown, "{command}");
    }
}

#[test]
fn every_command_shown_is_one_that_kcheck_takes() {
    for (path, page) in pages() {
        for command in page.lines().filter_map(|line| line.strip_prefix("    kcheck ")) {
            let command = command.split([';', '#', '|', '>', '&']).next().unwrap_or_default();
            // A quoted argument becomes one word.
            let words: String = command
                .split(['"', '\''])
                .enumerate()
                .map(|(index, part)| if index % 2 == 0 { part } else { "x" })
                .collect();
            let run = Workspace::new().kcheck(&words);
            assert!(!run.stderr.contains("try '--help'"), "{}: {command}: {}", path.display(), run.stderr);
        }
    }
}

#[test]
fn the_config_and_ledger_shown_are_read() {
    let page = read(repository().join("docs/configuration.md"));
    let ledger = blocks(&page, "yaml").into_iter().find(|block| block.contains("accepted:")).unwrap();
    let workspace = Workspace::new();
    workspace.write("kcheck.toml", blocks(&page, "toml")[0]).write("kcheck-drift.yaml", ledger);
    workspace.copy("fixtures/upstream", "vendor/crds").kcheck("compare vendor/crds vendor/crds").exits(0);
}

#[test]
fn links_lead_to_files_and_headings() {
    for (path, page) in pages() {
        for link in
            page.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_heading = |line: &str| {
                line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-").replace('`', "") == anchor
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
    assert!(list == generated, "run `cargo run -- explain --format markdown -o docs/rules.md`");
}

#[test]
fn imports_point_one_way() {
    let page = read(repository().join("docs/architecture.md"));
    let layers: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let source = repository().join("src");
    for file in
        files_under(&source).into_iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
    {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_string_lossy().replace(".rs", "");
        // The crate's roots, and its tests, may use anything.
        let Some(depth) = layers.iter().position(|layer| *layer == top) else {
            assert!(["lib", "main", "fuzz"].contains(&&top[..]), "docs/architecture.md lacks {top}");
            continue;
        };
        let text = read(&file);
        let named = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
            Some(several) => several.split('}').next().unwrap().split(", ").collect(),
            None => vec![rest],
        });
        for used in named.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next()) {
            assert!(layers[..=depth].contains(&used), "{} uses {used}", file.display());
        }
    }
}

#[test]
fn no_files_of_the_engine_import_each_other() {
    let files = files_under(&repository().join("src/engine"));
    let mut left: Vec<(String, String)> =
        files.iter().map(|file| (file.file_stem().unwrap().to_string_lossy().into_owned(), read(file))).collect();
    left.retain(|(name, _)| name != "mod");
    let uses = |text: &str, other: &str| {
        let imports = text.lines().filter_map(|line| line.strip_prefix("use super::"));
        imports.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).any(|word| word == other)
    };
    while let Some(leaf) = left.iter().position(|(_, text)| left.iter().all(|(other, _)| !uses(text, other))) {
        left.remove(leaf);
    }
    assert_eq!(left.into_iter().map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

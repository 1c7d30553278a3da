//! Runs the self-contained examples of the reference pages in `docs/`.
//!
//! An example is the marked blocks under one heading. They are taken in order, in one fresh folder: some write files,
//! some run commands, and some say what a file must then hold. The mark follows the language in the block's opening
//! fence, as in `yaml file=web.yaml`. CONTRIBUTING.md lists the marks.
//!
//! With `KCHECK_UPDATE_DOCS=1`, what the commands print is written into the pages instead of being compared.

use std::env;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use similar::TextDiff;

use crate::support::{Workspace, read, repository};

/// Both tests may rewrite the same page, so they take turns.
static PAGES_IN_USE: Mutex<()> = Mutex::new(());

/// A fenced block that has a mark.
struct Block<'a> {
    /// The words after the language, such as `file=web.yaml`.
    marks: Vec<&'a str>,
    /// The last line of text above the block.
    caption: &'a str,
    body: &'a str,
    /// Where the body is in the page.
    range: Range<usize>,
}

impl<'a> Block<'a> {
    fn mark(&self, key: &str) -> Option<&'a str> {
        for &mark in &self.marks {
            if let Some(value) = mark.strip_prefix(key) {
                return Some(value);
            }
        }
        None
    }

    /// The file that a mark names. A rendered page does not show marks, so the caption must name it too.
    fn file_name(&self, key: &str) -> Option<&'a str> {
        let name = self.mark(key)?;
        assert!(
            self.caption.contains(&format!("`{name}`")),
            "the line above this block must name `{name}`:\n{}",
            self.body
        );
        Some(name)
    }
}

/// Groups the marked blocks of a page by the heading that they are under.
fn examples(page: &str) -> Vec<Vec<Block<'_>>> {
    let mut examples = Vec::new();
    let mut blocks = Vec::new();
    let mut caption = "";
    // Inside a block: the text after its opening fence, and where its body starts.
    let mut open_fence: Option<(&str, usize)> = None;
    let mut line_end = 0;

    for line in page.split_inclusive('\n') {
        let line_start = line_end;
        line_end += line.len();

        if let Some((info, body_start)) = open_fence {
            if line.trim_end() != "```" {
                continue;
            }
            let marks: Vec<&str> = info.split_whitespace().skip(1).collect();
            if !marks.is_empty() {
                blocks.push(Block {
                    marks,
                    caption,
                    body: &page[body_start..line_start],
                    range: body_start..line_start,
                });
            }
            open_fence = None;
        } else if let Some(info) = line.strip_prefix("```") {
            open_fence = Some((info, line_end));
        } else if line.starts_with('#') {
            examples.push(blocks);
            blocks = Vec::new();
        } else if !line.trim().is_empty() {
            caption = line;
        }
    }

    examples.push(blocks);
    examples.retain(|blocks| !blocks.is_empty());
    examples
}

/// The text before and after a diff that shows the whole file.
fn sides_of_diff(diff: &str) -> (String, String) {
    let mut before = String::new();
    let mut after = String::new();

    for line in diff.split_inclusive('\n') {
        if let Some(removed) = line.strip_prefix('-') {
            before.push_str(removed);
        } else if let Some(added) = line.strip_prefix('+') {
            after.push_str(added);
        } else {
            let unchanged = line.strip_prefix(' ').unwrap_or(line);
            before.push_str(unchanged);
            after.push_str(unchanged);
        }
    }

    (before, after)
}

/// Runs each `$ ` line in a shell of its own, and returns the block as it should read.
fn transcript(workspace: &Workspace, console: &str) -> String {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_kcheck")).parent().unwrap();
    let search_path = format!("{}:{}", binary_folder.display(), env::var("PATH").unwrap());
    let mut transcript = String::new();

    for line in console.lines() {
        let Some(command) = line.strip_prefix("$ ") else {
            continue;
        };
        let output = workspace
            .command("sh")
            .arg("-c")
            .arg(format!("exec 2>&1\n{command}"))
            .env("PATH", &search_path)
            .env_remove("FORCE_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .output()
            .expect("sh starts");

        transcript.push_str(line);
        transcript.push('\n');
        transcript.push_str(&String::from_utf8_lossy(&output.stdout));

        let code = output.status.code().expect("no signal ends the command");
        if code != 0 {
            transcript.push_str(&format!("(exit code {code})\n"));
        }
    }

    transcript
}

/// Runs one example. Returns where each of its `console` blocks is in the page, and how it should read.
fn run_example(path: &Path, blocks: &[Block<'_>]) -> Vec<(Range<usize>, String)> {
    let page_name = path.display();
    let workspace = Workspace::new();
    let mut transcripts = Vec::new();
    // The files that the next `console` block must edit, with the text that each must then have.
    let mut expected_edits: Vec<(&str, String)> = Vec::new();

    for block in blocks {
        if let Some(name) = block.file_name("file=") {
            workspace.write(name, block.body);
        } else if let Some(old_name) = block.file_name("from=") {
            let new_name = block.file_name("to=").expect("from= comes with to=");
            let (old, new) = sides_of_diff(block.body);
            workspace.write(old_name, old);
            workspace.write(new_name, new);
        } else if let Some(name) = block.file_name("edit=") {
            let (before, after) = sides_of_diff(block.body);
            workspace.write(name, before);
            expected_edits.push((name, after));
        } else if let Some(name) = block.file_name("after=") {
            assert_eq!(workspace.read(name), block.body, "{page_name}: {name}");
        } else if block.marks.contains(&"run") {
            transcripts.push((block.range.clone(), transcript(&workspace, block.body)));
            for (name, after) in expected_edits.drain(..) {
                assert_eq!(workspace.read(name), after, "{page_name}: {name}");
            }
        } else {
            panic!("{page_name}: unknown marks {:?}", block.marks);
        }
    }

    assert!(
        !transcripts.is_empty() && expected_edits.is_empty(),
        "{page_name}: a `console run` block must follow the files of:\n{}",
        blocks[0].body
    );
    transcripts
}

fn pages() -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(repository().join("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages.sort();
    pages
}

/// Checks either the examples that have a `needs=` mark, or all the others.
fn check_examples(with_other_programs: bool) {
    let _turn = PAGES_IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut blocks_run = 0;
    let mut differences = String::new();

    for path in pages() {
        let page = read(&path);
        let mut transcripts = Vec::new();
        for blocks in examples(&page) {
            let needs_program = blocks.iter().any(|block| block.mark("needs=").is_some());
            if needs_program == with_other_programs {
                transcripts.extend(run_example(&path, &blocks));
            }
        }
        blocks_run += transcripts.len();

        // From the end, so that the earlier ranges stay right.
        let mut real_page = page.clone();
        for (range, text) in transcripts.into_iter().rev() {
            real_page.replace_range(range, &text);
        }

        if real_page == page {
            continue;
        }
        if env::var_os("KCHECK_UPDATE_DOCS").is_some() {
            fs::write(&path, real_page).unwrap();
        } else {
            let diff = TextDiff::from_lines(&page, &real_page);
            differences.push_str(&format!("{}\n{}", path.display(), diff.unified_diff()));
        }
    }

    assert!(blocks_run > 0, "no example was found");
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn examples_do_what_they_show() {
    check_examples(false);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn examples_with_builds_do_what_they_show() {
    check_examples(true);
}

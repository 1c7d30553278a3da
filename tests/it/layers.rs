//! Imports point one way: between the modules, and between the files of a module.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::support::{read, repository};

/// The modules in which no two files may import each other, directly or through others.
const WITHOUT_CIRCLES: [&str; 9] = [
    "build",
    "diff",
    "engine",
    "helm",
    "kustomize",
    "meaning",
    "project",
    "read",
    "sync",
];

/// A module's path from the crate's root, such as `["engine", "edit", "fix"]`.
type ModulePath = Vec<String>;

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let paths = entries.map(walkdir::DirEntry::into_path);

    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}

fn module_of(file: &Path) -> ModulePath {
    let relative = file
        .strip_prefix(repository().join("src"))
        .unwrap()
        .with_extension("");
    let parts = relative
        .iter()
        .map(|part| part.to_string_lossy().into_owned());

    parts.filter(|part| part != "mod").collect()
}

/// The paths of a `use` tree: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn expand(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    let mut name = String::new();

    for character in tree.chars().chain([',']) {
        let prefix = prefixes.last().unwrap().clone();

        match character {
            '{' => prefixes.push(prefix + &std::mem::take(&mut name)),
            ',' | '}' => {
                if !name.is_empty() {
                    paths.push(prefix + &std::mem::take(&mut name));
                }
                if character == '}' {
                    prefixes.pop();
                }
            }
            _ if character.is_whitespace() => {}
            _ => name.push(character),
        }
    }
    paths
}

/// All that a file names through `crate::` or `super::`, apart from its unit tests.
fn imports_of(file: &Path) -> Vec<ModulePath> {
    let text = read(file);
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    // `pub(in crate::diff)` imports nothing.
    let code = code.replace("pub(in crate::", "pub(in ");
    let path = regex::Regex::new(r"\b(crate|super)::(\w+::)*(\{[^;]*\}|\w+)").unwrap();

    let mut imports = Vec::new();
    for written in path
        .find_iter(&code)
        .flat_map(|found| expand(found.as_str()))
    {
        let mut import = module_of(file);

        for step in written.split("::") {
            match step {
                "crate" => import.clear(),
                "super" => _ = import.pop(),
                "self" => {}
                _ => import.push(step.to_owned()),
            }
        }
        imports.push(import);
    }
    imports
}

#[test]
fn a_module_imports_only_from_those_above_it_in_the_architecture() {
    let page = read(repository().join("docs/architecture.md"));
    let layers: Vec<&str> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();

    for file in rust_files(&repository().join("src")) {
        let module = module_of(&file).remove(0);
        if ["lib", "main"].contains(&module.as_str()) {
            continue;
        }

        let Some(depth) = layers.iter().position(|layer| *layer == module) else {
            panic!("docs/architecture.md lacks {module}");
        };
        for import in imports_of(&file) {
            assert!(
                layers[..=depth].contains(&import[0].as_str()),
                "{} uses {}",
                file.display(),
                import[0]
            );
        }
    }
}

#[test]
fn no_files_of_a_module_import_each_other() {
    let files: Vec<PathBuf> = WITHOUT_CIRCLES
        .iter()
        .flat_map(|module| rust_files(&repository().join("src").join(module)))
        .collect();
    let modules: BTreeSet<ModulePath> = files.iter().map(|file| module_of(file)).collect();

    // A folder's `mod.rs` stands for all the files in it, since it re-exports from them.
    let mut uses: BTreeMap<ModulePath, BTreeSet<ModulePath>> = BTreeMap::new();
    for file in &files {
        let module = module_of(file);
        uses.entry(module.clone()).or_default();

        if module.len() > 1 {
            uses.entry(module[..module.len() - 1].to_vec())
                .or_default()
                .insert(module.clone());
        }

        for mut import in imports_of(file) {
            while !import.is_empty() && !modules.contains(&import) {
                import.pop();
            }
            if !import.is_empty() && import != module && !module.ends_with(&["tests".to_owned()]) {
                uses.get_mut(&module).unwrap().insert(import);
            }
        }
    }

    // What is in a circle is never free of imports, and never unused.
    loop {
        let count = uses.len();
        let left: BTreeSet<ModulePath> = uses.keys().cloned().collect();
        let used: BTreeSet<ModulePath> = uses.values().flatten().cloned().collect();

        uses.retain(|module, imports| used.contains(module) && !imports.is_disjoint(&left));
        if uses.len() == count {
            break;
        }
    }

    let in_circles: Vec<String> = uses.keys().map(|module| module.join("::")).collect();
    assert!(
        in_circles.is_empty(),
        "these import each other: {in_circles:?}"
    );
}

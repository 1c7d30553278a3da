//! Reads the address of a remote base or file as kustomize does.
//!
//! A base's address holds a git repository, a folder in it and a revision, as in
//! `https://example.com/team/app.git//config/default?ref=v1.2.0`. Any HTTP address may also be that of a plain file.

use crate::remote::RemoteInput;

const SCHEMES: [&str; 4] = ["https://", "http://", "ssh://", FILE_SCHEME];

const FILE_SCHEME: &str = "file://";

/// A folder of a git repository.
#[derive(Debug, PartialEq, Eq)]
pub struct GitAddress {
    /// What git is given. It may hold a password.
    pub url: String,
    /// Empty for the top of the repository.
    pub folder: String,
    /// Empty for the default branch.
    pub revision: String,
}

impl GitAddress {
    /// `None` if kustomize would not take the text for a git repository.
    pub fn parse(address: &str) -> Option<Self> {
        let (address, query) = address.split_once('?').unwrap_or((address, ""));
        let address = after_prefix(address, "git::").unwrap_or(address);

        let (host, path) = split_host(address)?;
        let (repository, folder) = split_path(path, host == FILE_SCHEME)?;
        if repository.is_empty() {
            return None;
        }

        let revision = parameter(query, "ref").or_else(|| parameter(query, "version"));
        Some(Self {
            url: format!("{host}{repository}"),
            folder: folder.trim_start_matches('/').to_owned(),
            revision: revision.unwrap_or_default(),
        })
    }

    pub fn as_input(&self) -> RemoteInput {
        RemoteInput::Git {
            url: self.url.clone(),
            revision: self.revision.clone(),
        }
    }
}

/// Whether kustomize would take a location for an address, as it does `github.com/team/repo` and `git@host:repo`.
pub fn is_remote(location: &str) -> bool {
    let host = location.split(['/', ':']).next().unwrap_or_default();
    let has_path = location.len() > host.len();
    location.contains("://") || host.contains('@') || (has_path && is_domain(host))
}

/// Whether the address is that of a git repository on this machine, which needs no network.
pub fn is_on_this_machine(address: &str) -> bool {
    let address = after_prefix(address, "git::").unwrap_or(address);
    after_prefix(address, FILE_SCHEME).is_some()
}

pub fn is_http(address: &str) -> bool {
    after_prefix(address, "https://").is_some() || after_prefix(address, "http://").is_some()
}

/// Whether an address under `resources` is that of a file and not of a base. kustomize finds out by asking the server, which
/// a lookup in the store cannot do.
pub fn looks_like_file(address: &str) -> bool {
    if !is_http(address) {
        return false;
    }

    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let (_, rest) = address.split_once("://").unwrap_or_default();
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));

    let has_extension = [".yaml", ".yml", ".json"]
        .iter()
        .any(|it| path.ends_with(it));
    let mut steps = path.split('/').skip(2);
    let is_download = steps.any(|step| step == "raw") || path.contains("/releases/download/");
    if has_extension || (is_download && !path.contains("//")) {
        return true;
    }

    let host = host.rsplit('@').next().unwrap_or(host);
    let is_git_host = host.starts_with("git") || ["bitbucket.org", "codeberg.org"].contains(&host);
    let has_git_mark = ["//", ".git", "_git/"].iter().any(|it| path.contains(it));
    let has_revision = parameter(query, "ref").is_some() || parameter(query, "version").is_some();
    !is_git_host && !has_git_mark && !has_revision
}

fn is_domain(host: &str) -> bool {
    let Some((name, ending)) = host.rsplit_once('.') else {
        return false;
    };

    let has_name = !name.trim_matches('.').is_empty();
    has_name && matches!(ending, "com" | "org" | "io" | "net")
}

/// The start of the repository's URL, up to and with the `/` or `:` after the host, and the rest of the address.
fn split_host(address: &str) -> Option<(String, &str)> {
    let (scheme, rest) = split_scheme(address);
    if scheme == FILE_SCHEME {
        return Some((scheme.to_owned(), rest));
    }

    let (user, rest) = split_user(rest);
    let on_github = after_prefix(rest, "github.com/").or_else(|| after_prefix(rest, "github.com:"));
    if let Some(path) = on_github {
        if scheme == "ssh://" || !user.is_empty() {
            return Some((format!("{user}github.com:"), path));
        }
        return Some(("https://github.com/".to_owned(), path));
    }

    // With no scheme, only scp's form is left: `git@host:path`.
    let separator = match scheme {
        "" if user.is_empty() => return None,
        "" => rest.find([':', '/'])?,
        _ => rest.find('/')?,
    };
    let (host, path) = rest.split_at(separator + 1);
    Some((format!("{scheme}{user}{host}"), path))
}

fn split_scheme(address: &str) -> (&'static str, &str) {
    for scheme in SCHEMES {
        if let Some(rest) = after_prefix(address, scheme) {
            return (scheme, rest);
        }
    }
    ("", address)
}

/// A plain user name with its `@`, and the rest. A name with a password stays a part of the host.
fn split_user(text: &str) -> (&str, &str) {
    let Some((name, _)) = text.split_once('@') else {
        return ("", text);
    };

    let starts_with_letter = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if starts_with_letter && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        text.split_at(name.len() + 1)
    } else {
        ("", text)
    }
}

/// The repository's part of a path, and the folder's.
fn split_path(path: &str, is_local: bool) -> Option<(&str, &str)> {
    // On Azure DevOps, the repository's name follows `_git/`.
    if let Some((_, after_mark)) = path.split_once("_git/") {
        let folder_length = after_mark.find('/').map_or(0, |at| after_mark.len() - at);
        return Some(path.split_at(path.len() - folder_length));
    }
    if let Some(parts) = path.split_once("//") {
        return Some(parts);
    }
    if let Some(start) = path.find(".git") {
        return Some(path.split_at(start + ".git".len()));
    }
    if is_local {
        return Some((path, ""));
    }

    // With no mark, the repository is `OWNER/NAME`.
    let mut slashes = path.match_indices('/');
    slashes.next()?;
    match slashes.next() {
        Some((end, _)) => Some(path.split_at(end)),
        None => Some((path, "")),
    }
}

/// The decoded value of a query's parameter, unless it is empty.
fn parameter(query: &str, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(query.as_bytes());
    let (_, value) = pairs.find(|(key, _)| key == name)?;
    if value.is_empty() {
        return None;
    }
    Some(value.into_owned())
}

/// What follows a prefix, which may be in either case.
fn after_prefix<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_repository_folder_and_revision() {
        let table = "
            https://example.com/a/b/c//d/e?ref=v1           https://example.com/a/b/c|d/e|v1
            https://example.com/a/b/c?version=v1            https://example.com/a/b|c|v1
            https://example.com/a.git/c?version=v1&ref=v2   https://example.com/a.git|c|v2
            git::https://u:p@example.com/a/b?ref=x%2Fy      https://u:p@example.com/a/b||x/y
            https://example.com/a/b/_git/c/d                https://example.com/a/b/_git/c|d|
            github.com/a/b/c?timeout=9&ref=main             https://github.com/a/b|c|main
            GitHub.com:a/b                                  https://github.com/a/b||
            ssh://git@github.com/a/b.git//c                 git@github.com:a/b.git|c|
            git@example.com:a/b/c                           git@example.com:a/b|c|
            ssh://git@example.com:22/a/b//c                 ssh://git@example.com:22/a/b|c|
            file:///srv/a/b/c?ref=v1                        file:///srv/a/b/c||v1
            file:///srv/a//b/c                              file:///srv/a|b/c|";

        for line in table.trim().lines() {
            let (address, expected) = line.trim().split_once(' ').unwrap();
            let git = GitAddress::parse(address).unwrap();
            assert_eq!(
                [git.url, git.folder, git.revision].join("|"),
                expected.trim()
            );
        }

        for address in ["example.com/a/b", "https://example.com/a", "../base"] {
            assert_eq!(GitAddress::parse(address), None, "{address}");
        }
    }

    #[test]
    fn a_file_is_told_from_a_base() {
        assert!(looks_like_file(
            "https://github.com/a/b/releases/download/v1/all"
        ));
        assert!(looks_like_file("https://example.com/a/b.yaml?ref=main"));
        assert!(looks_like_file(
            "https://example.com/install/latest?namespace=a"
        ));

        assert!(!looks_like_file("https://github.com/a/b/config"));
        assert!(!looks_like_file("https://example.com/a/b?ref=v1"));
        assert!(!looks_like_file("git@example.com:a/b.yaml"));
    }
}

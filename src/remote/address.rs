//! Addresses as a repository's files give them: which may be handed to a program, and what of one may be shown.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

/// The address, if it is well formed and has one of these schemes. Any other could start a plugin or read a local file.
pub fn parse(address: &str, schemes: &[&str]) -> Option<Url> {
    let url = Url::parse(address).ok()?;
    let is_plain = address.starts_with(&format!("{}://", url.scheme()))
        && !address.contains(char::is_control)
        && !url.host_str().unwrap_or_default().starts_with('-');

    (is_plain && schemes.contains(&url.scheme())).then_some(url)
}

/// Whether git reaches the address by a transport of its own, and not by a helper program that the address names.
pub fn is_for_git(address: &str) -> bool {
    static SSH_SHORTHAND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\w[\w.-]*@\w[\w.-]*:[\w/~.][\w/~.+@-]*$").unwrap());

    parse(address, &["https", "http", "ssh", "git", "file"]).is_some()
        || SSH_SHORTHAND.is_match(address)
}

/// The user and password of an address, if it has a user.
pub fn login(url: &Url) -> Option<(String, String)> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }

    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let password = url.password().unwrap_or_default();
    Some((decode(url.username()), decode(password)))
}

/// The address without its login and its last slash, so that all spellings of one place are equal.
pub fn without_login(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else {
        return address.to_owned();
    };

    // In a malformed address, the password may hold a slash.
    let mut host_end = rest.len();
    if Url::parse(address).is_ok() {
        host_end = rest.find(['/', '?', '#']).unwrap_or(rest.len());
    }

    let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", rest[host_start..].trim_end_matches('/'))
}

/// The address for a message. A query may hold a token, so it is left out too.
pub fn shown(address: &str) -> String {
    let address = without_login(address);
    address.split('?').next().unwrap_or_default().to_owned()
}

/// A program's message about an address, without any login or query.
pub fn without_secrets(message: &str, address: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/\s]*@").unwrap());
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(://[^\s?"']*)\?[^\s"']*"#).unwrap());

    let mut message = message.to_owned();
    if !address.is_empty() {
        message = message.replace(address, &shown(address));
    }
    message = LOGIN.replace_all(&message, "://").into_owned();
    message = QUERY.replace_all(&message, "$1").into_owned();

    // A server may quote the login in its answer.
    if let Ok(url) = Url::parse(address)
        && let Some((user, password)) = login(&url)
    {
        let is_token = password.is_empty() && url.scheme() != "ssh";
        let secret = if is_token { user } else { password };
        for spelling in [&secret, url.password().unwrap_or_default()] {
            if !spelling.is_empty() {
                message = message.replace(spelling, "***");
            }
        }
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_login_or_query_is_shown() {
        for address in [
            "https://me:plum@example.com/charts",
            "https://me:pl@um@example.com/charts/",
            "https://me:pl/um@example.com/charts",
            "https://plum@example.com/charts?token=plum",
        ] {
            assert_eq!(shown(address), "https://example.com/charts");
        }

        let message = "GET https://me:pl%21um@example.com/a?sig=1 : pl!um is wrong";
        assert_eq!(
            without_secrets(message, "https://me:pl%21um@example.com"),
            "GET https://example.com/a : *** is wrong"
        );
    }

    #[test]
    fn git_gets_no_flag_and_no_helper() {
        for address in ["git@example.com:a/b.git", "ssh://git@example.com/a"] {
            assert!(is_for_git(address), "{address}");
        }
        for address in ["ext::true", "--version", "ssh://-v/a", "s3://a/b", "../a"] {
            assert!(!is_for_git(address), "{address}");
        }
    }
}

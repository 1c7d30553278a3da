//! The passwords in the addresses of repositories, registries and files, as in `https://me:password@example.com`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::HIDDEN;
use crate::text::Secrets;

/// A password that starts with `$` or `{` is a variable, and one with `(` is hidden already.
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"((?:https?|oci|ssh|git)://[^\s/:@"']*:)[^\s/"$({][^\s/"]*@"#)
        .expect("it is valid")
});

pub fn without_passwords(text: &str) -> Cow<'_, str> {
    if !may_hold_password(text) {
        return text.into();
    }
    PASSWORD.replace_all(text, format!("${{1}}{HIDDEN}@"))
}

/// A quick test that spares most text from the pattern, and most runs from compiling it.
pub fn may_hold_password(text: &str) -> bool {
    let bytes = text.as_bytes();

    memchr::memmem::find_iter(bytes, "://").any(|at| {
        let rest = bytes[at + "://".len()..].iter();
        let mut authority = rest.take_while(|byte| !b"/ \n".contains(byte));
        authority.any(|byte| *byte == b'@')
    })
}

/// Hides each line of a file that holds such a password.
pub fn add_lines(text: &str, secrets: &mut Secrets) {
    if !may_hold_password(text) {
        return;
    }

    for found in PASSWORD.find_iter(text) {
        let break_before = text[..found.start()].rfind(['\n', '\r']);
        let start = break_before.map_or(0, |at| at + 1);
        let break_after = text[start..].find(['\n', '\r']);
        let end = break_after.map_or(text.len(), |at| start + at);

        if let Err(position) = secrets.lines.binary_search_by_key(&start, |it| it.start) {
            secrets.lines.insert(position, start..end);
        }
    }
}

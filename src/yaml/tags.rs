//! Tags, and what they do to a scalar. kubectl ignores the tag of a collection.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::Kind;
use super::anchors::is_name;
use super::parser::{Parser, Result, is_space};
use super::resolve::plain_kind;
use super::tree::{MERGE, Node};

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

/// Go's decoder does not mind stray bits in the last character.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Copy)]
pub(super) enum Tag {
    /// Unknown tags make strings, as `!!str` does.
    Kind(Kind),
    Binary,
    /// `!!merge` or a bare `!`: a string, unless it is `<<`.
    Merge,
}

fn is_uri(byte: u8) -> bool {
    is_name(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte)
}

fn has_valid_escapes(uri: &str) -> bool {
    let starts_with_hex =
        |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    uri.split('%').skip(1).all(starts_with_hex)
}

impl Parser<'_> {
    pub fn tag(&mut self) -> Result<Tag> {
        let start = self.pos;
        let verbatim = self.byte(start + 1) == b'<';
        let handle_end = self.after(start + 1, is_name);
        let has_handle = self.byte(handle_end) == b'!';
        let name_start = if has_handle {
            handle_end + 1
        } else {
            start + 1 + usize::from(verbatim)
        };
        let name_end = self.after(name_start, is_uri);
        let name = &self.source[name_start..name_end];
        let end = name_end + usize::from(verbatim);
        if (verbatim && self.byte(name_end) != b'>')
            || (name.is_empty() && (verbatim || has_handle))
            || !is_space(self.byte(end))
            || !has_valid_escapes(name)
        {
            return Err(self.error(start, "invalid tag; quote a value that starts with `!`"));
        }
        let handle = &self.source[start..name_start];
        let prefix = match (self.tag_handles.get(handle), handle) {
            (Some(&prefix), _) => prefix,
            (None, "!") => "!",
            (None, "!<") => "",
            (None, "!!") => STANDARD_PREFIX,
            _ => {
                return Err(self.error(
                    start,
                    "unknown tag handle; quote a value that starts with `!`",
                ));
            }
        };
        self.advance_to(end);
        Ok(
            match STANDARD_PREFIX
                .strip_prefix(prefix)
                .and_then(|rest| name.strip_prefix(rest))
            {
                Some("null") => Tag::Kind(Kind::Null),
                Some("bool") => Tag::Kind(Kind::Bool),
                Some("int") => Tag::Kind(Kind::Int),
                Some("float") => Tag::Kind(Kind::Float),
                Some("binary") => Tag::Binary,
                Some("merge") => Tag::Merge,
                _ if end == start + 1 => Tag::Merge,
                _ => Tag::Kind(Kind::String),
            },
        )
    }

    pub fn apply_tag(&mut self, node: &mut Node, tag: Tag) -> Result<()> {
        let text = self.tree.scalar_text(node, self.source);
        let at = node.span.start as usize;
        match tag {
            Tag::Merge if text == "<<" => node.flags |= MERGE,
            Tag::Merge | Tag::Kind(Kind::String) => {}
            Tag::Kind(kind) => {
                let found = plain_kind(text);
                if found != kind && (found, kind) != (Kind::Int, Kind::Float) {
                    return Err(self.error(at, "the value is not of the type that its tag names"));
                }
                node.kind = kind;
            }
            Tag::Binary => {
                let decoded = BASE64.decode(text.replace(['\n', '\r'], ""));
                let decoded =
                    decoded.map_err(|_| self.error(at, "a `!!binary` value must be base64"))?;
                // Go's JSON encoder replaces each invalid byte, where `from_utf8_lossy` replaces each run.
                let mut text = String::new();
                for part in decoded.utf8_chunks() {
                    text.push_str(part.valid());
                    text.extend(part.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
                }
                self.tree.replace_text(node, &text);
            }
        }
        Ok(())
    }
}

//! The parts of a container image's reference, such as `example.com:5000/team/web:1.4@sha256:…`.

/// Any text parses, so a template hole or a mistake ends up in one of the parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageRef<'a> {
    /// The registry and repository, as `example.com:5000/team/web`.
    pub name: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
    /// All that follows the name, as `:1.4@sha256:…`. Empty if there is neither a tag nor a digest.
    pub version: &'a str,
}

impl<'a> ImageRef<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (tagged, digest) = match text.split_once('@') {
            Some((tagged, digest)) => (tagged, Some(digest)),
            None => (text, None),
        };

        // A colon that a slash follows is that of a registry's port.
        let (name, tag) = match tagged.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (tagged, None),
        };

        Self {
            name,
            tag,
            digest,
            version: &text[name.len()..],
        }
    }

    /// The last part of the name, as `web`. A mirror of the image has the same one.
    pub fn base_name(self) -> &'a str {
        self.name.rsplit('/').next().unwrap_or(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_no_tag() {
        let image = ImageRef::parse("example.com:5000/team/web");

        assert_eq!(
            (image.name, image.tag, image.version),
            ("example.com:5000/team/web", None, "")
        );
        assert_eq!(image.base_name(), "web");
    }

    #[test]
    fn an_image_can_have_both_a_tag_and_a_digest() {
        let image = ImageRef::parse("web:1.4@sha256:abc");

        assert_eq!(
            (image.name, image.tag, image.digest),
            ("web", Some("1.4"), Some("sha256:abc"))
        );
        assert_eq!(image.version, ":1.4@sha256:abc");
    }
}

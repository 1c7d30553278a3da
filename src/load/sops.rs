//! What SOPS encrypted is unknown until it is deployed.

use std::ops::Range;
use std::sync::Arc;

use crate::model::{Document, Node, decode_base64};
use crate::template::hole;
use crate::yaml::{self, Id};

const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// Makes holes of the ciphertext in an encrypted manifest, or in a Secret that was generated from encrypted files.
pub fn resolve(mut document: Document, chunk: Range<usize>) -> Document {
    let mut ciphertext: Vec<Id> = Vec::new();
    if document.root().get("sops").get("mac").exists() {
        document.has_holes = true;
        ciphertext.extend(
            document
                .root()
                .descendants()
                .filter(|node| node.text().starts_with("ENC["))
                .map(Node::id),
        );
    } else if document.provenance.build().is_some() && document.root().get("kind").is("Secret") {
        document = without_metadata(&document, chunk).unwrap_or(document);
        let values = document
            .root()
            .get("data")
            .entries()
            .map(|(_, value)| value);
        ciphertext.extend(
            values
                .filter(|value| holds_ciphertext(*value))
                .map(Node::id),
        );
    }
    for id in ciphertext {
        document.tree.set_text(id, &hole::marker(""));
        document.has_holes = true;
    }
    document
}

/// True of one value of a dotenv file, and of a whole file in any format.
fn holds_ciphertext(value: Node<'_>) -> bool {
    decode_base64(value.text())
        .is_some_and(|bytes| memchr::memmem::find(&bytes, CIPHERTEXT.as_bytes()).is_some())
}

/// The Secret without the `sops_` entries of a dotenv file, which decryption removes.
fn without_metadata(document: &Document, chunk: Range<usize>) -> Option<Document> {
    let data = document.root().get("data");
    data.find("sops_mac").filter(|mac| holds_ciphertext(*mac))?;
    let (mut text, mut copied) = (String::new(), chunk.start);
    for (_, value) in data.entries().filter(|(key, _)| key.starts_with("sops_")) {
        let before = document
            .text
            .get(copied..value.key()?.span().start as usize)?;
        text += before.trim_end_matches(' ');
        copied = value.span().end as usize;
    }
    text += document.text.get(copied..chunk.end)?;
    let text = Arc::new(text);
    let mut parsed = yaml::parse(&text, 0..text.len());
    let tree = parsed.trees.pop().filter(|_| parsed.problems.is_empty())?;
    Some(Document::new(tree, &text, document.provenance.clone()))
}

//! The help of a finding that the user settles with a command. Each command names the finding's object and path, so
//! that it settles nothing else.

use super::Finding;

/// Which choice a finding leaves to the user.
#[derive(Clone, Copy)]
pub enum Advice {
    /// Ours differs from upstream, and the ledger does not say so.
    Drift,
    Missed,
    Conflict,
    /// A conflict over an image, which comes back with each release if we build our own.
    ImageConflict,
    /// The ledger cannot say which value of a Secret it accepts, so `kcheck accept` does not settle this.
    SecretConflict,
    /// Our object only looks like upstream's.
    Lookalike,
    /// Our object may be in a file that was not read.
    Unread,
}

impl Finding {
    /// Sets the help. The object and the path must be set already.
    pub fn advise(&mut self, advice: Advice) {
        self.advice = Some(advice);
        self.spell_advice("");
    }

    /// Writes the help anew, with `arguments` in each command. They start with a space, and say what is compared.
    pub fn spell_advice(&mut self, arguments: &str) {
        let Some(advice) = self.advice else {
            return;
        };

        let mut selection = arguments.to_owned();
        if let Some(object) = &self.object {
            selection += &format!(" --object {}", shell_word(&object.to_string()));
        }
        if !self.path.is_root() {
            selection += &format!(" --path {}", shell_word(&self.path.to_string()));
        }

        let accept = format!("`kcheck accept{selection} --reason WHY`");
        let take = |side: &str| format!("`kcheck sync --take {side}{selection} --write`");
        let conflict = format!(
            "take upstream's with {}, or keep ours with {accept}",
            take("upstream")
        );

        self.help = Some(match advice {
            Advice::Drift => format!("follow upstream, or record it with {accept}"),
            Advice::Missed => {
                format!("take it with `kcheck sync{arguments}`, or turn it down with {accept}")
            }
            Advice::Conflict => conflict,
            Advice::ImageConflict => format!("{conflict}. If you build this image, add --always"),
            Advice::SecretConflict => format!(
                "make the change by hand or with {}. Then, or to keep ours, move the base on: {} does so for one that kcheck keeps",
                take("upstream"),
                take("ours")
            ),
            Advice::Lookalike => format!(
                "if the two are one object, make this change by hand. If not, say so with {accept}"
            ),
            Advice::Unread => format!(
                "restore that file and sync again. If you go without this object, say so with {accept}"
            ),
        });
    }
}

/// The text as one word of a shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=@+,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

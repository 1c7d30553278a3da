//! Terminal colours, which never carry meaning alone.

use std::fmt::Display;

use clap::builder::styling::{AnsiColor, Style};

use crate::finding::{Change, Severity};

#[derive(Clone, Copy)]
pub struct Paint {
    pub is_on: bool,
}

impl Paint {
    fn with(self, style: Style, text: impl Display) -> String {
        if self.is_on {
            format!("{style}{text}{style:#}")
        } else {
            text.to_string()
        }
    }

    pub fn bold(self, text: impl Display) -> String {
        self.with(Style::new().bold(), text)
    }

    pub fn dim(self, text: impl Display) -> String {
        self.with(Style::new().dimmed(), text)
    }

    pub fn severity(self, severity: Severity, text: impl Display) -> String {
        let color = match severity {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Note => AnsiColor::Cyan,
        };
        self.with(color.on_default().bold(), text)
    }

    pub fn change(self, change: Change, text: impl Display) -> String {
        let color = match change {
            Change::Added => AnsiColor::Green,
            Change::Removed => AnsiColor::Red,
            Change::Changed => AnsiColor::Yellow,
        };
        self.with(color.on_default(), text)
    }
}

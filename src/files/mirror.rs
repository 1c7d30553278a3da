//! Puts a view's files on disk, for a program that can only read them there.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use super::View;
use crate::cache::SharedBytes;
use crate::failure::{Failure, Result};
use crate::paths;
use crate::program::Scratch;
use crate::stop::unless_stopping;

/// A private folder in which each file stands at its absolute path, so that `..` leads where it did.
pub struct Mirror(Scratch);

impl Mirror {
    pub fn new() -> Result<Self> {
        Scratch::new().map(Self)
    }

    pub fn path(&self, original: &Path) -> PathBuf {
        let absolute = paths::absolute(original);
        self.0.path().join(
            absolute
                .components()
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect::<PathBuf>(),
        )
    }

    /// A program's message with paths as the user would write them, whether or not it read a copy.
    pub fn tidy(mirror: Option<&Self>, message: &str) -> String {
        let here = paths::absolute(".");
        let mut message = message.to_owned();

        if let Some(mirror) = mirror {
            // On Windows the mirror's folder stands in place of the drive.
            let drive = match here.components().next() {
                Some(Component::Prefix(prefix)) => prefix.as_os_str().to_string_lossy(),
                _ => "".into(),
            };

            // Programs print a path with its links followed, and with no `\\?\`.
            let root = mirror.0.path();
            if let Ok(resolved) = dunce::canonicalize(root) {
                message = message.replace(&*resolved.to_string_lossy(), &drive);
            }
            message = message.replace(&*root.to_string_lossy(), &drive);
        }

        if here.parent().is_none() {
            return message;
        }
        message.replace(&format!("{}{MAIN_SEPARATOR}", here.display()), "")
    }

    pub fn write(&self, original: &Path, bytes: &[u8]) -> Result<()> {
        self.create(original, |copy| std::fs::write(copy, bytes))
    }

    /// A plugin must stay executable.
    #[cfg_attr(not(unix), expect(unused_variables))]
    fn copy(&self, view: &View, original: &Path, bytes: &[u8]) -> Result<()> {
        self.write(original, bytes)?;
        #[cfg(unix)]
        if let Some(file) = view
            .location(original)
            .ok()
            .and_then(|location| location.metadata().ok())
            && std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0
        {
            self.create(original, |copy| {
                std::fs::set_permissions(copy, file.permissions())
            })?;
        }
        Ok(())
    }

    fn create(
        &self,
        original: &Path,
        make: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<()> {
        let copy = self.path(original);
        let made = unless_stopping(|| {
            copy.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| make(&copy))
        });
        made.map_err(|error| Failure::io("copy", paths::display_name(original), &error))
    }

    fn link(&self, original: &Path, target: &Path) -> Result<()> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        let symlink = |target: PathBuf, copy: &Path| match original.is_dir() {
            true => std::os::windows::fs::symlink_dir(target, copy),
            false => std::os::windows::fs::symlink_file(target, copy),
        };
        let target = if target.is_absolute() {
            self.path(target)
        } else {
            target.to_owned()
        };
        self.create(original, |copy| {
            if copy.is_symlink() {
                Ok(())
            } else {
                symlink(target, copy)
            }
        })
    }
}

impl View {
    /// Whether a program that reads the work tree sees what this view has.
    pub fn is_as_on_disk(&self) -> bool {
        self.snapshot.is_none() && self.edits.is_empty() && self.removed.is_empty()
    }

    /// A copy of these files, each with the bytes that were read from it, and of the links that lead to them. Folders
    /// are left empty.
    pub fn mirror(&self, inputs: &[(PathBuf, Option<SharedBytes>)]) -> Result<Mirror> {
        let mirror = Mirror::new()?;
        for (path, bytes) in inputs {
            let mut links = Vec::new();
            let real = self.follow(path, &mut links);
            links
                .iter()
                .try_for_each(|(link, target)| mirror.link(link, target))?;
            match bytes {
                Some(bytes) if !mirror.path(&real).exists() => mirror.copy(self, &real, bytes)?,
                None if self.is_folder(&real) => {
                    mirror.create(&real, |copy| std::fs::create_dir_all(copy))?
                }
                // Reading it again says what is wrong.
                None if self.is_file(&real) => mirror.copy(self, &real, &self.bytes(&real)?)?,
                _ => {}
            }
        }
        Ok(mirror)
    }
}

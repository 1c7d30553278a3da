//! The server's loop: take in all that has arrived, catch up with it, publish, and answer.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Exit, Notification as _, PublishDiagnostics,
};
use lsp_types::request::{CodeActionRequest, GotoDefinition, HoverRequest, Request as _, Shutdown};
use lsp_types::{InitializeParams, NumberOrString, PublishDiagnosticsParams, Url};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::diagnostics::{self, Diagnostics};
use super::documents::Documents;
use super::requests::{self, Answer, Asked};
use super::watch::Watch;
use crate::engine::{FinishedLoad, Flags, Session};
use crate::failure::{Result, catching_panics};
use crate::files::View;
use crate::policy::CONFIG_NAME;
use crate::project::may_hold_manifests;
use crate::{paths, report};

/// How long the user must have stopped typing before kustomize or Helm is run.
const PAUSE_BEFORE_BUILD: Duration = Duration::from_millis(150);

enum Event {
    Message(Message),
    /// A finished build, with the number of the plan that it is for.
    Built(u64, FinishedLoad),
    Answer(Response),
    Closed,
}

pub struct Server {
    connection: Connection,
    events: Sender<Event>,
    builders: rayon::ThreadPool,
    flags: Flags,
    has_versions: bool,
    /// `None` until a folder is known to work in.
    documents: Option<Documents>,
    work_tree: View,
    /// `None` when a new plan is needed.
    live: Option<Result<Session>>,
    plan_number: Arc<AtomicU64>,
    watch: Option<Watch>,
    needs_check: bool,
    builds_from: Instant,
    published: Diagnostics,
    /// The files whose editor waits for diagnostics, even if they are as before.
    awaited: BTreeSet<PathBuf>,
    /// The requests that wait for a file's jobs to catch up.
    waiting: Vec<(PathBuf, Request)>,
    is_shut_down: bool,
}

impl Server {
    /// Says whether the client asked for a shutdown before it left.
    pub fn run(
        connection: Connection,
        client: &InitializeParams,
        flags: Flags,
        builders: rayon::ThreadPool,
    ) -> bool {
        let (events, inbox) = mpsc::channel();
        let (messages, forward) = (connection.receiver.clone(), events.clone());
        std::thread::spawn(move || {
            messages
                .iter()
                .map(Event::Message)
                .chain([Event::Closed])
                .all(|event| forward.send(event).is_ok())
        });
        let edits = client
            .capabilities
            .workspace
            .as_ref()
            .and_then(|it| it.workspace_edit.as_ref());
        let mut server = Self {
            connection,
            events,
            builders,
            has_versions: edits
                .and_then(|edits| edits.document_changes)
                .unwrap_or(false),
            documents: None,
            work_tree: flags.work_tree(),
            flags,
            live: None,
            plan_number: Arc::default(),
            watch: None,
            needs_check: false,
            builds_from: Instant::now(),
            published: Diagnostics::new(),
            awaited: BTreeSet::new(),
            waiting: Vec::new(),
            is_shut_down: false,
        };
        super::root_of(client)
            .into_iter()
            .for_each(|root| server.enter(root));
        while server.take_in(&inbox) {
            server.catch_up();
        }
        server.work_tree.remove_copies();
        server.is_shut_down
    }

    /// The engine reads paths from the current folder, as every command does.
    fn enter(&mut self, root: PathBuf) {
        if self.documents.is_none() && std::env::set_current_dir(&root).is_ok() {
            self.documents = Some(Documents::new(root, self.flags.work_tree()));
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the end of the input stops the loop.
        let _ = self.connection.sender.send(message.into());
    }

    /// Waits until there is something to do. `false` says that the editor has left.
    fn take_in(&mut self, inbox: &Receiver<Event>) -> bool {
        let has_waiting_tasks = matches!(&self.live, Some(Ok(live)) if live.has_waiting_tasks());
        let deadlines = self
            .watch
            .iter()
            .map(|watch| watch.next_look)
            .chain(has_waiting_tasks.then_some(self.builds_from));
        let pause = deadlines.min().map_or(Duration::MAX, |it| {
            it.saturating_duration_since(Instant::now())
        });
        let first = match inbox.recv_timeout(pause) {
            Ok(event) => Some(event),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return false,
        };
        for event in first.into_iter().chain(inbox.try_iter()) {
            match event {
                Event::Closed => return false,
                Event::Message(Message::Notification(it)) if it.method == Exit::METHOD => {
                    return false;
                }
                Event::Message(Message::Notification(notification)) => {
                    _ = self.notice(notification)
                }
                Event::Message(Message::Request(request)) => self.accept(request),
                Event::Message(Message::Response(_)) => {}
                Event::Answer(response) => self.send(response),
                Event::Built(number, finished) => {
                    if let Some(Ok(live)) = self
                        .live
                        .as_mut()
                        .filter(|_| number == self.plan_number.load(Ordering::Relaxed))
                    {
                        live.finish_load(finished);
                        self.needs_check = true;
                    }
                }
            }
        }
        if self
            .watch
            .as_mut()
            .is_some_and(|watch| watch.next_look <= Instant::now() && watch.look())
        {
            self.drop_plan();
        }
        true
    }

    fn drop_plan(&mut self) {
        if self.live.is_some() {
            self.work_tree = self.work_tree.renewed();
            self.plan_number.fetch_add(1, Ordering::Relaxed);
            self.live = None;
        }
    }

    /// `None` for a notification that means nothing here.
    fn notice(&mut self, Notification { method, params }: Notification) -> Option<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => {
                let item = parameters::<DidOpenTextDocument>(params)?.text_document;
                self.enter(root_above(&item.uri.to_file_path().ok()?)?);
                self.awaited.insert(self.documents.as_mut()?.add(item)?);
            }
            DidChangeTextDocument::METHOD => {
                let change = parameters::<DidChangeTextDocument>(params)?;
                let path = self
                    .documents
                    .as_mut()?
                    .change(change.text_document, change.content_changes)?;
                self.refuse_waiting(|own, _| own == path, ErrorCode::ContentModified);
                (self.needs_check, self.builds_from) = (true, Instant::now() + PAUSE_BEFORE_BUILD);
                self.awaited.insert(path.clone());
                let file = &self.documents.as_ref()?.open.get(&path)?.file;
                if matches!(
                    self.live
                        .as_mut()
                        .map(|live| live.as_mut().map(|live| live.edit(&path, file))),
                    Some(Ok(true))
                ) {
                    return Some(());
                }
            }
            DidCloseTextDocument::METHOD => {
                let documents = self.documents.as_mut()?;
                let path = documents.path(
                    &parameters::<DidCloseTextDocument>(params)?
                        .text_document
                        .uri,
                )?;
                documents.open.remove(&path);
            }
            DidSaveTextDocument::METHOD => {}
            DidChangeWatchedFiles::METHOD => {
                let changes = parameters::<DidChangeWatchedFiles>(params)?.changes;
                let names_manifest = changes
                    .iter()
                    .any(|change| may_hold_manifests(Path::new(change.uri.path())));
                (names_manifest || self.watch.as_mut()?.look()).then_some(())?;
            }
            Cancel::METHOD => {
                let id = match parameters::<Cancel>(params)?.id {
                    NumberOrString::Number(number) => RequestId::from(number),
                    NumberOrString::String(text) => RequestId::from(text),
                };
                self.refuse_waiting(|_, request| request.id == id, ErrorCode::RequestCanceled);
                return Some(());
            }
            _ => return None,
        }
        self.drop_plan();
        Some(())
    }

    fn refuse_waiting(&mut self, is_meant: impl Fn(&Path, &Request) -> bool, code: ErrorCode) {
        for (_, request) in self
            .waiting
            .extract_if(.., |(path, request)| is_meant(path, request))
            .collect::<Vec<_>>()
        {
            self.send(Response::new_err(
                request.id,
                code as i32,
                "the request is out of date".to_owned(),
            ));
        }
    }

    fn accept(&mut self, request: Request) {
        let refuse = |code: ErrorCode, why: &str| {
            Response::new_err(request.id.clone(), code as i32, why.to_owned())
        };
        match request.method.as_str() {
            _ if self.is_shut_down => self.send(refuse(
                ErrorCode::InvalidRequest,
                "the server has shut down",
            )),
            Shutdown::METHOD => {
                self.refuse_waiting(|_, _| true, ErrorCode::RequestCanceled);
                self.is_shut_down = true;
                self.send(Response::new_ok(request.id, ()));
            }
            HoverRequest::METHOD | GotoDefinition::METHOD | CodeActionRequest::METHOD => {
                let uri = Url::deserialize(&request.params["textDocument"]["uri"]).ok();
                match uri.and_then(|uri| Some(self.documents.as_ref()?.find(&uri)?.0.clone())) {
                    Some(path) => self.waiting.push((path, request)),
                    None => self.send(Response::new_ok(request.id, ())),
                }
            }
            _ => self.send(refuse(
                ErrorCode::MethodNotFound,
                "kcheck does not offer that",
            )),
        }
    }

    fn catch_up(&mut self) {
        let Some(documents) = self.documents.as_ref().filter(|_| !self.is_shut_down) else {
            return;
        };
        if self.live.is_none() && documents.open.is_empty() {
            self.watch = None;
            self.publish(Diagnostics::new());
        } else if self.live.is_none() {
            let live = catching_panics(|| {
                Session::plan(self.flags.clone(), &self.work_tree, &documents.buffers())
            });
            let mut watched = live.as_ref().map(Session::watched).unwrap_or_default();
            watched.extend(
                documents
                    .open
                    .keys()
                    .cloned()
                    .chain([paths::absolute(CONFIG_NAME)]),
            );
            // A failure may be about a file that is not open, and that is mended on disk.
            watched.extend(
                live.as_ref()
                    .err()
                    .and_then(|failure| diagnostics::named_in(failure, documents))
                    .map(|(path, _)| path),
            );
            self.watch = Some(Watch::new(watched, &paths::absolute(".")));
            (self.live, self.needs_check) = (Some(live), true);
        }
        self.run_load_tasks();
        if std::mem::take(&mut self.needs_check) {
            let diagnostics = self.diagnostics();
            self.publish(diagnostics);
        }
        for (path, request) in std::mem::take(&mut self.waiting) {
            match self.is_behind(&path) {
                true => self.waiting.push((path, request)),
                false => self.answer(&path, request),
            }
        }
    }

    fn is_behind(&self, path: &Path) -> bool {
        matches!(&self.live, Some(Ok(live)) if live.is_behind(path))
    }

    /// Plain files are read here and now. Builds go to other threads, which skip those of a plan that is gone.
    fn run_load_tasks(&mut self) {
        let Some(Ok(live)) = &mut self.live else {
            return;
        };
        let tasks = live.load_tasks(self.builds_from <= Instant::now());
        let (builds, plain): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| task.is_build);
        let number = self.plan_number.load(Ordering::Relaxed);
        for task in builds {
            let (events, latest) = (self.events.clone(), Arc::clone(&self.plan_number));
            self.builders.spawn_fifo(move || {
                if latest.load(Ordering::Relaxed) == number {
                    let _ = events.send(Event::Built(number, task.run()));
                }
            });
        }
        self.needs_check |= !plain.is_empty();
        let results: Vec<FinishedLoad> = plain.into_par_iter().map(|task| task.run()).collect();
        for finished in results {
            live.finish_load(finished);
        }
    }

    fn diagnostics(&mut self) -> Diagnostics {
        let (Some(documents), Some(live)) = (&self.documents, &mut self.live) else {
            return Diagnostics::new();
        };
        let checked = catching_panics(|| {
            let live = live.as_mut().map_err(|failure| failure.clone())?;
            let fails_on_drift = live.fails_on_drift();
            let mut all =
                diagnostics::of_alerts(&report::alerts(live.check()?, fails_on_drift), documents);
            for (failure, read) in live.failures() {
                diagnostics::add_failure(&mut all, failure, &read, documents);
            }
            Ok(all)
        });
        checked.unwrap_or_else(|failure| {
            let (mut all, open) = (
                Diagnostics::new(),
                Vec::from_iter(documents.open.keys().map(PathBuf::as_path)),
            );
            diagnostics::add_failure(&mut all, &failure, &open, documents);
            *live = Err(failure);
            all
        })
    }

    /// A file whose jobs are behind keeps what it has.
    fn publish(&mut self, mut now: Diagnostics) {
        let Some(documents) = &self.documents else {
            return;
        };
        let paths: BTreeSet<PathBuf> = now
            .keys()
            .chain(self.published.keys())
            .chain(&self.awaited)
            .cloned()
            .collect();
        for path in paths
            .into_iter()
            .filter(|path| !self.is_behind(path))
            .collect::<Vec<_>>()
        {
            let (diagnostics, before) = (
                now.remove(&path).unwrap_or_default(),
                self.published.remove(&path),
            );
            let is_news = self.awaited.remove(&path) | (diagnostics != before.unwrap_or_default());
            if let Some(uri) = documents.uri(&path).filter(|_| is_news) {
                let version = documents.open.get(&path).map(|document| document.version);
                let parameters = PublishDiagnosticsParams {
                    uri,
                    diagnostics: diagnostics.clone(),
                    version,
                };
                self.send(Notification::new(
                    PublishDiagnostics::METHOD.to_owned(),
                    parameters,
                ));
            }
            self.published
                .extend((!diagnostics.is_empty()).then_some((path, diagnostics)));
        }
    }

    fn answer(&self, path: &Path, Request { id, method, params }: Request) {
        let (Some(Ok(live)), Some(documents)) = (&self.live, &self.documents) else {
            return self.send(Response::new_ok(id, ()));
        };
        match catching_panics(|| {
            requests::answer(
                &method,
                params,
                Asked {
                    live,
                    documents,
                    path,
                    has_versions: self.has_versions,
                },
            )
        }) {
            Ok(Answer::Ready(answer)) => self.send(response(id, Ok(answer))),
            Ok(Answer::Slow(work)) => {
                let events = self.events.clone();
                self.builders.spawn(move || {
                    _ = events.send(Event::Answer(response(id, catching_panics(work))))
                });
            }
            Err(failure) => self.send(response(id, Err(failure))),
        }
    }
}

fn parameters<N: lsp_types::notification::Notification>(params: Value) -> Option<N::Params> {
    serde_json::from_value(params).ok()
}

fn response(id: RequestId, answer: Result<Value>) -> Response {
    match answer {
        Ok(answer) => Response::new_ok(id, answer),
        Err(failure) => Response::new_err(id, ErrorCode::RequestFailed as i32, failure.message),
    }
}

/// For an editor that names no folder: the file's project, or else its own folder.
fn root_above(file: &Path) -> Option<PathBuf> {
    let is_top = |folder: &&Path| {
        [CONFIG_NAME, ".git"]
            .iter()
            .any(|marker| folder.join(marker).exists())
    };
    file.ancestors()
        .skip(1)
        .find(is_top)
        .or(file.parent())
        .map(Path::to_owned)
}

//! A language server over standard input and output. It translates, and leaves every judgement to the engine.

mod actions;
mod diagnostics;
mod documents;
mod hover;
mod lines;
mod requests;
mod server;
mod watch;

use std::path::PathBuf;

use lsp_server::Connection;
use lsp_types::{
    CodeActionKind, CodeActionOptions, InitializeParams, InitializeResult, OneOf,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde_json::json;

use crate::engine::Flags;
use crate::failure::{Failure, Result};
use server::Server;

/// Says whether the client asked for a shutdown before it left. `builders` runs kustomize and Helm.
pub fn serve(flags: Flags, builders: rayon::ThreadPool) -> Result<bool> {
    let (connection, threads) = Connection::stdio();
    let broken = |error: &dyn std::fmt::Display| {
        Failure::new(format!("cannot talk to the editor: {error}"))
            .help("`kcheck lsp` is for an editor to start")
    };
    let (id, parameters) = connection
        .initialize_start()
        .map_err(|error| broken(&error))?;
    let client: InitializeParams =
        serde_json::from_value(parameters).map_err(|error| broken(&error))?;
    let info = ServerInfo {
        name: "kcheck".to_owned(),
        version: Some(env!("CARGO_PKG_VERSION").to_owned()),
    };
    let answer = InitializeResult {
        capabilities: capabilities(),
        server_info: Some(info),
    };
    connection
        .initialize_finish(id, json!(answer))
        .map_err(|error| broken(&error))?;
    let is_shut_down = Server::run(connection, &client, flags, builders);
    // Only a client that has said goodbye is sure to have stopped writing.
    if is_shut_down {
        let _ = threads.join();
    }
    Ok(is_shut_down)
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(lsp_types::TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

fn root_of(client: &InitializeParams) -> Option<PathBuf> {
    #[expect(deprecated, reason = "some clients send nothing else")]
    let single = client.root_uri.as_ref();
    let first = client
        .workspace_folders
        .iter()
        .flatten()
        .map(|folder| &folder.uri)
        .next();
    first.or(single)?.to_file_path().ok()
}

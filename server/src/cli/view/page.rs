//! The inspector's files, which are built into the binary.

use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;
use axum::{Extension, Router};
use include_dir::{Dir, include_dir};

use super::guard::StyleNonce;

/// Cargo notices a change to one of these files, but not that a file was added.
static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/inspector/page");

const INDEX: &str = include_str!("../../../inspector/page/index.html");

/// Serves each file at its path after `root`, and `index.html` at `root` itself.
pub fn routes<S: Clone + Send + Sync + 'static>(root: &str) -> Router<S> {
    routes_in(&FILES, root).route(root, get(index))
}

async fn index(Extension(StyleNonce(nonce)): Extension<StyleNonce>) -> Html<String> {
    Html(INDEX.replace("STYLE_NONCE", &nonce))
}

fn routes_in<S: Clone + Send + Sync + 'static>(folder: &'static Dir, root: &str) -> Router<S> {
    let mut router = Router::new();
    for file in folder.files() {
        let path = file.path().to_string_lossy();
        let Some(media_type) = media_type(&path) else { continue };
        let address = format!("{root}{path}");
        router = router.route(&address, get(([(CONTENT_TYPE, media_type)], file.contents())));
    }
    folder.dirs().map(|inner| routes_in(inner, root)).fold(router, Router::merge)
}

fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "css" => Some("text/css"),
        "js" => Some("text/javascript; charset=utf-8"),
        "txt" => Some("text/plain; charset=utf-8"),
        _ => None,
    }
}

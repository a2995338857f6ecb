//! Each `errors/NAME.kj` gives the report in `errors/NAME.txt`, which `THRONG_UPDATE=1` rewrites.

use std::fs;

use throng_language::{Diagnostic, EXAMPLES, Program};

use crate::support::*;

fn diagnostics(source: &str) -> Vec<Diagnostic> {
    Program::compile("m.kj", source).err().expect("it compiles").diagnostics().into()
}

/// As other editors would save it.
fn respellings(source: &str) -> [String; 4] {
    let windows = source.replace('\n', "\r\n");
    [
        format!("\u{feff}{windows}"),
        windows,
        source.replace('\n', "\r"),
        source.replace("\n ", "\n\t"),
    ]
}

#[test]
fn each_file_gives_its_report_however_it_was_saved() {
    let files =
        repository().join("language/tests/errors").read_dir().unwrap().map(|it| it.unwrap().path());
    let files = Vec::from_iter(files.filter(|it| it.extension().unwrap() == "kj"));
    assert!(!files.is_empty());
    for path in files {
        let (source, expected) = (fs::read_to_string(&path).unwrap(), path.with_extension("txt"));
        let found = report(&Program::compile("m.kj", &source).err().unwrap());
        if std::env::var_os("THRONG_UPDATE").is_some() {
            fs::write(&expected, &found).unwrap();
        }
        assert_eq!(found, fs::read_to_string(&expected).unwrap(), "{path:?}");

        let places = |source: &str| {
            Vec::from_iter(
                diagnostics(source)
                    .into_iter()
                    .map(|it| (it.line, it.column, it.end_column, it.message)),
            )
        };
        respellings(&source)
            .iter()
            .for_each(|it| assert_eq!(places(it), places(&source), "{path:?}"));
    }
}

#[test]
fn a_model_runs_the_same_however_it_was_saved() {
    let hash = |source: &str| {
        let mut world = start(source);
        world.step().unwrap();
        world.hash()
    };
    for example in EXAMPLES {
        respellings(example.source)
            .iter()
            .for_each(|it| assert_eq!(hash(it), hash(example.source)));
    }
}

#[test]
fn a_column_counts_characters_and_the_mark_stands_under_them() {
    let [only] = &diagnostics("\u{feff}\tlet größe = \"日本🎈\"; print(grüße);")[..] else {
        panic!()
    };
    assert_eq!((only.line, only.column, only.end_column), (1, 27, 32));
    assert_eq!(only.help.as_deref(), Some("did you mean `größe`?"));
    // A tab is shown as four columns, and each of those three characters as two.
    assert_has(only, &format!("|{}^^^^^\n", " ".repeat(1 + 26 + 3 + 3)));
    assert_set_up_fails("\u{feff}/* é */\tdiv(1, tick());", "m.kj:1:9:");
}

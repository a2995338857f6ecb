//! The editor of programs.

use serde_json::{Value, json};

use super::{MARKUP, inspect, select};
use crate::harness::*;

const CODE: &str = ".cm-content";
const PET: &str = "type Pet { age: Int = 1; }\nspawn(Pet {});";

/// Opens the page, with its editor showing.
fn edit(server: &Server) -> Option<(Inspector, Browser)> {
    let (inspector, mut browser) = inspect(server)?;
    if browser.has("#program[hidden]") {
        browser.click("#editor-switch");
    }
    Some((inspector, browser))
}

/// The editor draws only the lines in view, so this serves for short texts.
#[track_caller]
fn wait_for_text(browser: &mut Browser, text: &str) {
    wait_until(text, || browser.read_all(".cm-line").join("\n") == text);
}

#[track_caller]
fn compile(browser: &mut Browser, source: &str, summary: &str) {
    browser.start_typing(CODE, source);
    wait_for_text(browser, source);
    browser.click("#compile");
    browser.wait_for("#summary", summary);
}

fn load(client: &mut Client, source: &str) {
    client.call("program.load", json!({"source": source, "name": "outside.kj"}));
}

#[test]
fn a_program_is_highlighted_and_compiled_by_the_button_and_the_keys() {
    let source = "/* a /* nested */ let\n*/ let format = 1.5e3; // if\n\
                  for i in 0..2 { spawn(Tag { text: \"// \\\"no\\\"\" }); }";
    let (server, mut client) = paused();
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    assert!(browser.has("#compile:disabled"));
    compile(browser, source, "Restarted with 2 entities.");
    assert_eq!(client.get("program.get")["source"], source);
    browser.wait_for("#code .string", r#""// \"no\"""#);
    assert_eq!(browser.read_all("#code .keyword"), ["let", "for", "in"]);
    assert_eq!(browser.read_all("#code .comment"), ["/* a /* nested */ let", "*/", "// if"]);
    assert_eq!(browser.read_all("#code .number"), ["1.5e3", "0", "2"]);
    // Only the styles that CodeMirror adds say this.
    let spaces = format!("getComputedStyle(document.querySelector({CODE:?})).whiteSpace");
    assert_eq!(browser.evaluate(&spaces), "pre");

    for (keys, count) in [("Ctrl+Enter", 3), ("Meta+Enter", 4)] {
        let source = format!("for i in 0..{count} {{ spawn(Sphere {{}}); }}");
        browser.start_typing(CODE, &source);
        browser.wait_for("#standing", "not compiled");
        browser.press(keys);
        browser.wait_for("#sampled", &format!("Showing all {count}"));
        assert_eq!(browser.read("#standing"), "loaded");
        wait_for_text(browser, &source);
    }
    browser.press(" ");
    browser.press(".");
    browser.settle();
    assert_eq!(client.tick(), 0, "keys in the editor are only text");
}

#[test]
fn errors_are_marked_and_listed_and_move_with_the_text() {
    let (server, mut client) = paused();
    load(&mut client, PET);
    let before = client.hash();
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    browser.hold("program.load reply");
    compile(browser, "let a = 1;\n\tprint(\"😀😀\", wrong);\nspawn(Spher {});", "Compiling");
    browser.click(".cm-line");
    browser.write(" // typed meanwhile");
    browser.wait_for(CODE, "meanwhile");
    browser.release("program.load reply");
    browser.wait_for("#summary", "2 errors");
    assert_eq!(browser.read_all(".cm-lintRange-error"), ["wrong", "Spher"]);
    wait_until("the marks", || browser.read_all(".cm-lint-marker-error").len() == 2);
    assert_eq!(browser.read_all(".diagnostic .error"), ["2:14", "3:7"]);
    browser.wait_for(".diagnostic:last-child .hint", "Sphere");
    assert_eq!(client.hash(), before);

    browser.click(".diagnostic");
    browser.write("a); // ");
    browser.wait_for(CODE, "\"😀😀\", a); // wrong");
    browser.click(".diagnostic:last-child");
    browser.write("Sphere {}); // ");
    browser.wait_for(CODE, "spawn(Sphere {}); // Spher");
    browser.press("Ctrl+Enter");
    browser.wait_for("#summary", "Restarted with 1 entity.");
    assert!(!browser.has(".cm-lintRange-error, .diagnostic"));

    compile(browser, "let e = spawn(Sphere {});\nlet b = get[Box](e);", "1 error");
    assert!(browser.read(".diagnostic").starts_with("2:"));
    assert!(browser.read_all(".cm-lintRange-error").concat().contains("Box"));
}

#[test]
fn keeping_the_entities_keeps_their_values_and_losing_any_must_be_forced() {
    let (server, mut client) = paused();
    load(&mut client, PET);
    client.set(0, "Pet", json!({"age": 7}));
    client.step(3);
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    select(browser, 0);
    browser.click("#keep");
    compile(browser, &PET.replace("1;", "1; legs: Int = 4;"), "Kept 1 entity at tick 3.");
    browser.wait_for_exactly("[name='Pet.legs']", "4");
    browser.type_into("[name='Pet.legs']", "3");
    browser.type_into("#where", "Pet.age > 0");
    wait_until("the edit", || client.entity(0)["Pet"] == json!({"age": 7, "legs": 3}));

    let ageless = PET.replace("age: Int = 1", "legs: Int = 4");
    compile(browser, &ageless, "`force` allows that");
    assert!(browser.has("#force"));
    browser.start_typing(CODE, "type Other {}");
    wait_until("the offer to go with its text", || !browser.has("#force"));
    compile(browser, &ageless, "`force` allows that");
    assert_eq!(client.entity(0)["Pet"]["age"], 7);
    browser.click("#force");
    browser.wait_for("#outcome .note", "age");
    assert_eq!(client.entity(0)["Pet"], json!({"legs": 3}));
    browser.wait_for("#where-error", "age");
    browser.wait_for("#matching", "1 entity");

    browser.click("#restart");
    browser.click("#compile");
    browser.wait_for_exactly("#tick", "0");
    assert_eq!(client.entity(0)["Pet"], json!({"legs": 4}));
}

#[test]
fn the_output_counts_what_a_program_prints_and_all_text_stays_text() {
    let (server, mut client) = paused();
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    browser.wait_for_exactly("#line-count", "1 line");
    compile(browser, &format!("print({MARKUP:?});\nprint(2);"), "Restarted");
    browser.wait_for_exactly("#line-count", "3 lines");
    assert_eq!(browser.read_all("#logs div")[1..], [MARKUP, "2"]);

    let source =
        format!("func fail() -> Res[Unit, DataError] {{ ret Err({MARKUP:?}); }}\nfail()?;");
    compile(browser, &source, "1 error");
    assert!(browser.read(".diagnostic").contains(MARKUP));
    browser.click("#open-loaded");
    browser.click("#replace");
    client
        .call("program.load", json!({"source": "for i in 0..2000 { print(i); }", "name": MARKUP}));
    browser.wait_for("#program-name", MARKUP);
    browser.wait_for_exactly("#line-count", "2,003 lines, the last 500 shown");
    assert_eq!(
        browser.read_all("#logs div"),
        Vec::from_iter((1500..2000).map(|it| it.to_string()))
    );
    assert!(!browser.has("img[src=x], b"));
}

#[test]
fn an_example_opens_with_a_click_but_typed_text_goes_only_by_consent() {
    let (server, mut client) = paused();
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    browser.click("#examples [name=kettle]");
    browser.wait_for(CODE, "type Kettle");
    browser.click("#examples [name=counter]");
    browser.wait_for(CODE, "type Counter");
    assert_eq!(client.get("info")["program"], Value::Null);
    browser.press("Ctrl+Enter");
    browser.wait_for("#controls button", "Count");
    assert_eq!(client.get("info")["program"]["name"], "counter.kj");

    // The instance has it, but would lose it at the next compile.
    compile(browser, PET, "Restarted with 1 entity.");
    browser.click("#examples [name=kettle]");
    browser.wait_for("#question", "kettle.kj replaces what you typed");
    browser.click("#decline");
    wait_for_text(browser, PET);
    browser.click("#examples [name=kettle]");
    browser.click("#replace");
    browser.wait_for(CODE, "type Kettle");
    assert!(!browser.has("#question"));
    browser.click(".cm-line");
    browser.press("Ctrl+z");
    wait_for_text(browser, PET);
}

#[test]
fn typed_text_survives_a_failed_compile_a_reload_and_the_instance() {
    let (mut server, mut client) = paused();
    load(&mut client, PET);
    let Some((_inspector, browser)) = &mut edit(&server) else { return };
    browser.click("#keep");
    compile(browser, "let é = ;", "error");
    browser.reload();
    browser.settle();
    wait_for_text(browser, "let é = ;");
    assert!(browser.has("#keep:checked") && !browser.has("#question, #program[hidden]"));

    browser.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }");
    server.kill();
    browser.wait_for("#state", "gone");
    browser.start_typing(CODE, "still mine");
    browser.press("Ctrl+Enter");
    browser.wait_for("#summary", "The instance has gone");
    browser.wait_for("#unstored", "a reload would lose it");
    wait_for_text(browser, "still mine");
}

#[test]
fn an_untouched_editor_follows_the_program_and_a_touched_one_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("pet.kj", format!("\u{feff}{}", PET.replace('\n', "\r\n")));
    let server = sandbox.serve("pet.kj --watch --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    wait_for_text(browser, PET);
    assert!(!browser.has("#program[hidden]"));
    let version = |number: u32| format!("{PET} // {number}");
    sandbox.write("pet.kj", version(2));
    wait_for_text(browser, &version(2));

    browser.start_typing(CODE, "// mine");
    browser.wait_for("#standing", "not compiled");
    sandbox.write("pet.kj", version(3));
    browser.wait_for("#question", "changed from outside");
    browser.reload();
    browser.wait_for("#question", "changed from outside");
    assert!(browser.has("#examples [name=counter]"), "the question is yet to move down");
    browser.click("#decline");
    assert!(!browser.has("#question"));
    wait_for_text(browser, "// mine");

    load(&mut server.client(), &version(4));
    browser.click("#replace");
    wait_for_text(browser, &version(4));
    load(&mut server.client(), &version(5));
    wait_for_text(browser, &version(5));
}

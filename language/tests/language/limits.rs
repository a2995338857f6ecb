//! Sources that are too deep, too wide or too long get an error, on a test's small stack.

use crate::support::*;

#[test]
fn every_kind_of_nesting_is_bounded() {
    for (start, open, middle, close) in [
        ("let x = ", "(", "1", ")"),
        ("let x = ", "[", "1", "]"),
        ("", "{", "", "}"),
        ("let x = ", "-", "1", ""),
        ("let x = 1", "", "", "+1"),
        ("let x = a", "", "", ".b"),
        ("let x = 1", "", "", "?"),
        ("let x = ", "f(", "1", ")"),
        ("let x = ", "A{b:", "1", "}"),
        ("", "if a{", "", "}"),
        ("", "ret ", "1", ""),
        ("let x: ", "List[", "Int", "]"),
    ] {
        let source = [start, &open.repeat(100_000), middle, &close.repeat(100_000), ";"].concat();
        assert_refused(&source, "may nest 256 deep at most");
    }
    assert_eq!(output(&format!("print({}1{});", "(".repeat(200), ")".repeat(200)), 0), "1");
    let chain =
        String::from_iter((0..5000).map(|n| format!("if x == {n} {{ print({n}); }} else ")));
    assert_eq!(output(&format!("let x = 4321; {chain} {{}}"), 0), "4321");
}

#[test]
fn what_grows_in_the_compiler_is_bounded() {
    let chain = |count, link: fn(usize, usize) -> String| {
        String::from_iter((0..count).map(|n| link(n, n + 1)))
    };
    let doubling =
        chain(40, |a, b| format!("func f{a}(x: Number) -> Number {{ f{b}(x) + f{b}(x + 1) }}"));
    let deep = chain(9000, |a, b| format!("func f{a}(x: Number) -> Number {{ f{b}(x) + 1 }}"));
    let system =
        "type T { x: Number; } system S of (t: T) { func frame(dt: Number) { t.x = f0(t.x); } }";
    for (source, cause) in [
        (
            format!("{doubling} func f40(x: Number) -> Number {{ x }} {system}"),
            "the program is too large",
        ),
        (
            format!("{deep} func f9000(x: Number) -> Number {{ x }} {system}"),
            "the program is too large",
        ),
        (chain(9000, |a, b| format!("type T{a} {{ a: T{b}; b: T{b}; }}")), "16 deep at most"),
        (chain(9000, |a, b| format!("const C{a} = C{b};")), "16 deep at most"),
        (
            chain(9000, |a, b| format!("let a{b} = [a{a}, a{a}];")).replace("a0", "1"),
            "16 deep at most",
        ),
        (chain(200, |a, _| format!("type T{a} {{}}")), "127"),
        ("type T { a: [[Vec3; 1000]; 1000]; }".into(), "1024 numbers at most"),
        ("repeat 1025 { system S { func start() {} } }".into(), "from 1 to 1024"),
        (" ".repeat((1 << 20) + 1), "1 MiB at most"),
    ] {
        assert_refused(&source, cause);
    }
}

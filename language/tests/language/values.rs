//! Types, operators and statements, against answers worked out on paper.

use crate::support::*;

#[track_caller]
fn assert_prints(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(output(source, 0), *expected, "{source}");
    }
}

#[test]
fn numbers_take_the_type_that_their_place_needs() {
    assert_prints(&[
        (
            "print(7 / 2, div(-7, 2), -7 % 3, 7 % -3, -7.5 % 2, 1 + 2 * 3, -2 - -3);",
            "3.5 -4 2 -2 0.5 7 1",
        ),
        ("let tiny: Double = -1e-20; print(-1e-7 % 10.0 < 10, tiny % 1 < 1);", "true true"),
        ("print(floor(-0.5), round(2.5), round(-2.5), ceil(0.1));", "-1 3 -3 1"),
        ("let i: Int = abs(-3) + min(1, 2) + clamp(9, 0, 4); print(i, max(1, 2.5));", "8 2.5"),
        (
            "let d: Double = 0.1; let n: Number = d + 0.2; print(d + 0.2, n);",
            "0.30000000000000004 0.3",
        ),
        ("let n: Number = 16777217; let d: Double = 16777217; print(n, d);", "16777216 16777217"),
        (
            "let big: Number = 100000 * 100000; print(big, -2147483648, 0xff, 1_000, 1e3);",
            "10000000000 -2147483648 255 1000 1000",
        ),
        (
            "const A = B * 2; const B = 3; print(A, lerp(1, 3, 0.25), pow(-3, 2), PI);",
            "6 1.5 9 3.1415927",
        ),
    ]);
}

#[test]
fn arithmetic_that_has_no_answer_fails_with_its_line() {
    for (source, cause) in [
        (
            "let mut i = 2147483647;\ni += 1;",
            "m.kj:2:1: 2147483647 + 1 overflows an Int, in `i += 1;`",
        ),
        ("let mut i = 0; print(div(1, i));", "div(1, 0) is not an Int"),
        ("let mut x = 1e30; print(floor(x));", "is not an Int"),
        ("let mut x = 0.0; print((1 / x)?);", "inf is not a finite number"),
        ("let x = sqrt(-1);", "not finite"),
        ("let a = [1, 2]; let mut i = -1; print(a[i]);", "there is no item -1 among 2"),
        ("let mut a: List[Int] = []; a.pop();", "the list is empty"),
        ("type T { x: Number; } spawn(T { x: ln(0) });", "T.x"),
    ] {
        assert_set_up_fails(source, cause);
    }
}

#[test]
fn vectors_colours_strings_and_enums() {
    assert_prints(&[
        (
            "let v = vec3(3, 0, 4); print(v.length(), v.normalized(), Vec3 {}.normalized());",
            "5 [0.6, 0, 0.8] [0, 0, 0]",
        ),
        (
            "let x = Vec3 { x: 1 }; print(x.cross(Vec3 { y: 1 }), x.dot(2 * x), -x / 2 + x);",
            "[0, 0, 1] 2 [0.5, 0, 0]",
        ),
        (
            "let c: Color = \"red\"; print(c, rgb(0, 2, 0.2), c == \"#ff0000\");",
            "#ff0000 #00ff33 true",
        ),
        (
            "let s = \"é\" + text(1, true); print(s, s == \"é1true\", [s]);",
            "é1true true [\"é1true\"]",
        ),
        (
            "enum E { A, B } let e = E.B; print(e, e != E.A, match e { E.A => 1, E.B => 2.5 });",
            "B true 2.5",
        ),
    ]);
}

#[test]
fn values_are_copied() {
    assert_prints(&[
        (
            "type P { a: [Int; 2]; } let mut p = P {}; let mut q = p; q.a[1] = 5; print(p, q);",
            "P { a: [0, 0] } P { a: [0, 5] }",
        ),
        (
            "let mut a = [3]; let b = a; a.push(1); print(a, b, sorted(a), a.pop(), a.len());",
            "[3, 1] [3] [1, 3] 1 1",
        ),
        (
            "func f(mut l: List[Int]) -> Int { l.push(1); l.len() } let l = [1, 2]; print(f(l), f(l));",
            "3 3",
        ),
        (
            "let mut g: List[List[Int]] = [[0; 2]; 2]; g[0][1] = 7; g[1].push(1); print(g);",
            "[[0, 7], [0, 0, 1]]",
        ),
        ("let mut a = [1]; for x in a { a.push(x + 1); } print(a);", "[1, 2]"),
        ("let mut a = []; for i in 1..=3 { a.push(i * 0.5); } print(a);", "[0.5, 1, 1.5]"),
        (
            "type P { x: Int; y: Int = 2; } let p = P { x: 1 }; print(P { y: 3, ..p });",
            "P { x: 1, y: 3 }",
        ),
    ]);
}

#[test]
fn lists_that_are_still_held_outlast_those_that_are_freed() {
    let source = "
        let mut kept: List[List[Int]] = [];
        for i in 0..3000 { let mut l = [i; 2000]; l[1] = 0; if i % 1000 == 0 { kept.push(l); } }
        for l in kept { print(l[0], l[1], l.len()); }";
    assert_eq!(output(source, 0), "0 0 2000|1000 0 2000|2000 0 2000");
}

#[test]
fn functions_recurse_return_errors_and_are_values() {
    assert_prints(&[
        ("print(fib(20)); func fib(n: Int) -> Int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }", "6765"),
        (
            "func half(n: Int) -> Res[Int, DataError] { if n % 2 == 1 { ret Err(\"odd\"); } Ok(div(n, 2)) }
             func quarter(n: Int) -> Res[Int, DataError] { Ok(half(half(n)?)?) }
             print(quarter(8)?, quarter(6), match quarter(2) { Ok(_) => \"\", Err(e) => e.message });",
            "2 Err(\"odd\") odd",
        ),
        (
            "func inverse(x: Number) -> Res[Number, DataError] { Ok((1 / x)?) } print(inverse(0), inverse(2));",
            "Err(\"the value is not finite\") Ok(0.5)",
        ),
        (
            "func up(n: Int) -> Int { n + 1 } func down(n: Int) -> Int { n - 1 }
             func twice(f: func(Int) -> Int, n: Int) -> Int { f(f(n)) } print(twice(up, 0), twice(down, 0));",
            "2 -2",
        ),
    ]);
    assert_set_up_fails(
        "func f() -> Res[Unit, DataError] {\n ret Err(\"no\");\n}\nf();",
        "m.kj:2:6: no",
    );
}

#[test]
fn a_small_function_in_a_loop_does_what_it_does_elsewhere() {
    let functions = "
        type T { n: Int; func up(by: Int) -> Res[Int, DataError] { self.n += by; if self.n > 2 { ret Err(\"high\"); } Ok(self.n) } }
        func grown(mut l: List[Int]) -> List[Int] { l.push(l.len()); l }
        func digits(mut n: Int) -> Int { let last = n % 10; n = div(n, 10); if n == 0 { last } else { digits(n) + last + n * 0 } }";
    let body = "let mut t = T {}; let l = [1]; let e = spawn(T { n: 1 });
        print(t.up(2), t.up(t.n), t, grown(grown(l)), l, digits(98765), bind[T](e).up(1), get[T](e));";
    for source in [format!("{functions} {body}"), format!("{functions} for i in 0..1 {{ {body} }}")]
    {
        assert_eq!(
            output(&source, 0),
            "Ok(2) Err(\"high\") T { n: 4 } [1, 1, 2] [1] 35 Ok(2) T { n: 2 }"
        );
    }
    let last = "for i in 2147483646..=2147483647 { print(i); } for i in 1..1 { print(i); } for i in 1..=0 { print(i); }";
    assert_eq!(output(last, 0), "2147483646|2147483647");
}

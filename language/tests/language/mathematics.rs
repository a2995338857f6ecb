//! The built-in functions against the standard library's, and random numbers against their laws.

use serde_json::json;

use crate::support::*;

/// How many 32-bit floats lie between the two.
fn distance(a: f32, b: f32) -> u32 {
    let rank = |it: f32| {
        if it < 0.0 { -it.abs().to_bits().cast_signed() } else { it.abs().to_bits().cast_signed() }
    };
    rank(a).abs_diff(rank(b))
}

#[test]
fn each_function_is_within_one_float_of_the_truth() {
    type Truth = fn(f64, f64) -> f64;
    let cases: [(&str, Truth); 11] = [
        ("sin(x)", |x, _| x.sin()),
        ("cos(x)", |x, _| x.cos()),
        ("tan(x)", |x, _| x.tan()),
        ("asin(x)", |x, _| x.asin()),
        ("acos(x)", |x, _| x.acos()),
        ("atan2(x, y)", f64::atan2),
        ("exp(x)", |x, _| x.exp()),
        ("ln(x)", |x, _| x.ln()),
        ("pow(x, y)", f64::powf),
        ("x % y", |x, y| if x % y != 0.0 && (x < 0.0) != (y < 0.0) { x % y + y } else { x % y }),
        ("vec3(x, y, 0).length() / 2", |x, y| x.hypot(y) / 2.0),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = || {
        let reach = [1, 6, 40, 126][random.usize(..4)];
        (random.f32() * 2.0 - 1.0) * 2f32.powi(random.i32(-reach..reach))
    };
    for (text, truth) in cases {
        let mut world =
            start(&format!("func f(x: Number, y: Number) -> Number {{ {text} }} export f;"));
        for (x, y) in (0..20_000).map(|_| (draw(), draw())) {
            let expected = truth(x.into(), y.into()) as f32;
            if expected.is_finite() {
                let found = call(&mut world, "f", json!([x, y])).as_f64().unwrap() as f32;
                assert!(
                    distance(found, expected) <= 1,
                    "{text} of {x}, {y}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn draws_have_their_moments_and_follow_neither_each_other_nor_their_neighbours() {
    const COUNT: f64 = 200_000.0;
    // Each with its mean and its deviation.
    let cases = [
        ("random()", 0.5, 0.289),
        ("random(2, 4) * random()", 1.5, 0.928),
        ("random_int(-1, 3)", 0.5, 1.118),
        ("if chance(0.1) { 1 } else { 0 }", 0.1, 0.3),
        ("pow(normal(0, 2), 2)", 4.0, 5.657),
        ("pow(random_direction().x, 2)", 1.0 / 3.0, 0.298),
        ("t.first * random()", 0.25, 0.22),
        ("t.first * get[T](t.before).first", 0.25, 0.3),
    ];
    for (text, mean, deviation) in cases {
        let source = format!(
            "type T {{ first: Number; before: Entity; }} resource Sum {{ of: Double; }}
             let mut last = spawn(T {{}}); bind[T](last).before = last;
             for i in 1..{COUNT} {{ last = spawn(T {{ before: last }}); }}
             system Draw of (t: T) {{
               func start() {{ t.first = random(); }}
               func frame(dt: Number) {{ Sum.of += {text}; }}
             }}"
        );
        let mut world = start(&source);
        world.step().unwrap();
        let found =
            world.state().resource("Sum").unwrap().to_json()["of"].as_f64().unwrap() / COUNT;
        assert!((found - mean).abs() < 4.0 * deviation / COUNT.sqrt(), "{text}: {found}");
    }
}

#[test]
fn a_shuffle_gives_each_order_its_share() {
    let source = "let mut counts = [0; 9];
        for i in 0..60000 { let l = shuffled([0, 1, 2]); counts[3 * l[0] + l[1]] += 1; }
        for n in counts { if n > 0 { print(abs(n - 10000) < 400); } }";
    assert_eq!(output(source, 0), ["true"; 6].join("|"));
}

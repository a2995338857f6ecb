//! Whole programs, made of random methods.

use crate::generator::{FIELDS, Fields, Generator};

pub struct Sources {
    pub parallel: String,
    pub sequential: String,
}

const FRESH: &str = "
func number() -> Number { ret random(-9, 9); }
func fresh() -> It {
  ret It { a: number(), b: number(), c: number(), v: [number(), 1, number(), 0], i: random_int(-9, 9), j: random_int(0, 50) };
}";

/// Two programs that do the same to each entity in a tick, and a function that does so too.
pub fn arithmetic(seed: u64) -> (Sources, impl Fn(&mut Fields)) {
    let mut generator = Generator::new(seed);
    let methods = [(); 3].map(|()| generator.method());
    let texts = String::from_iter(methods.iter().map(|it| it.text.as_str()));
    let start =
        format!("type It {{ {FIELDS}\n{texts}}}{FRESH}\nfor i in 0..150 {{ spawn(fresh()); }}\n");
    let call = "match it.m2(1) { _ => {} }";
    let sequential = match seed % 2 {
        0 => format!("let it = bind[It](e); {call}"),
        _ => format!("let mut it = get[It](e); {call} set(e, it);"),
    };
    let sources = Sources {
        parallel: format!(
            "{start}system Step of (it: It) {{ func frame(dt: Number) {{ {call} }} }}"
        ),
        sequential: format!(
            "{start}system Step {{ func frame(dt: Number) {{ for e in query[It]() {{ {sequential} }} }} }}"
        ),
    };
    let [.., last] = methods;
    (sources, move |fields: &mut Fields| _ = fields.call(&last.run, 1.0))
}

/// What an entity may do in a parallel system. `@` is a number.
const DEEDS: [&str; 27] = [
    "for n in near[It](0.05 + it.j % 2 / 9) { if n.distance > 0.01 { it.c = clamp(it.c + n.offset.x * n.It.a, -9, 9); } }",
    "for n in near[Link](0.1) { link.clock += n.offset.y; link.friend = n.entity; if chance(0.05) { break; } }",
    "for n in nearest[It, Link](3, 1) { it.c = n.It.b; bind[Link](n.entity).clock += n.distance; }",
    "for n in referring[Link.friend](me) { link.clock += n.Link.clock / 9; }",
    "if won() != none { it.j = 1; } claim(link.friend);",
    "match it.m1(clamp(@, -9, 9)) { Ok(value) => it.c = value, Err(_) => it.j = 0 }",
    "it.a = clamp(@ + @, -100, 100);",
    "it.b = clamp(@ * @, -100, 100);",
    "link.clock += exp(link.clock / 1000) * @;",
    "link.clock = link.clock % 7 + sin(link.clock);",
    "pose.position = (pose.position + random_direction() * @).normalized().cross(vec3(1, @, 2));",
    "pose.rotation.y += @;",
    "link.tint = rgb(@, 0.5, @);",
    "link.mood = match link.mood { Mood.Calm if @ > 0 => Mood.Cross, Mood.Cross => Mood.Glad, _ => Mood.Calm };",
    "if has[It](link.friend) { it.c = get[It](link.friend).a; }",
    "if has[It](link.friend) { bind[It](link.friend).b += @ / 64; }",
    "if has[It](link.friend) { bind[It](link.friend).v[it.j % 4] = clamp(@, -9, 9); }",
    "if has[Link](link.friend) { link.friend = get[Link](link.friend).friend; }",
    "Town.sum += @;",
    "Town.count += 1; Town.last = me;",
    "if chance(0.1) { link.friend = spawn(fresh(), Link { friend: me }, pose); }",
    "if chance(0.1) { despawn(if chance(0.5) { me } else { link.friend }); }",
    "if chance(0.3) { add(me, Mark {}); } else { remove[Mark](me); }",
    "if chance(0.002) { print(me, @, link.mood); }",
    "link.name = text(\"n\", it.i % 5);",
    "while chance(0.6) { it.i = (it.i + random_int(0, 9)) % 97; }",
    "if tick() == 3 && chance(0.001) { it.a = it.a / 0; }",
];

const NUMBERS: [&str; 20] = [
    "it.a",
    "it.b",
    "it.v[2]",
    "it.i",
    "dt",
    "Town.heat",
    "weights[it.j % 3]",
    "pose.position.length()",
    "random()",
    "normal(0, 2)",
    "sin(@)",
    "cos(@ * 1000)",
    "atan2(@, @)",
    "exp(min(@, 2))",
    "ln(1 + abs(@))",
    "pow(abs(@), 0.7)",
    "acos(sin(@))",
    "clamp(tan(@), -5, 5)",
    "(@ % 1.7)",
    "round(@)",
];

/// Entities that act on each other, with every kind of built-in function.
pub fn society(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    let methods = String::from_iter([(); 2].map(|()| generator.method().text));
    let random = &mut generator.random;
    let count = [40, 700, 4500][random.usize(..3)];
    let systems = String::from_iter((0..3).map(|index| {
        let mut body = String::from_iter((0..5).map(|_| {
            let deed = DEEDS[random.usize(..DEEDS.len())];
            if random.bool() { format!("if @ < @ {{ {deed} }}\n") } else { format!("{deed}\n") }
        }));
        while body.contains('@') {
            body = body.replacen('@', NUMBERS[random.usize(..NUMBERS.len())], 1);
        }
        let without = if random.u32(..4) == 0 { "without Mark" } else { "" };
        let system = format!(
            "system S{index} of (it: It, link: Link, pose: Transform, me: Entity) {without} {{
               func frame(dt: Number) {{\n{body}}} }}\n"
        );
        if random.u32(..4) == 0 { format!("repeat 2 {{ {system} }}\n") } else { system }
    }));
    format!(
        "type It {{ {FIELDS}\n{methods}}}{FRESH}
        enum Mood {{ Calm, Cross, Glad }}
        type Link {{ friend: Entity; clock: Double; mood: Mood; tint: Color; name: String; }}
        type Mark {{}}
        resource Town {{ sum: Number; count: Int; last: Entity; heat: Number = 1; }}
        let weights: List[Number] = [random(), 2, 3];
        for i in 0..{count} {{ spawn(fresh(), Link {{}}, Transform {{ position: random_direction() }}); }}
        let all = query[Link]();
        for e in all {{ bind[Link](e).friend = all[random_int(0, all.len())]; }}
        {systems}
        system Weather {{ func frame(dt: Number) {{
          Town.heat = sin(Town.sum) + random();
          for e in shuffled(query[It]()) {{ if chance(0.02) {{ despawn(e); spawn(fresh()); }} }}
        }} }}
        func poke() -> Number {{ Town.heat = random(); ret Town.heat; }}
        export poke;"
    )
}

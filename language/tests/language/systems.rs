//! The order of systems, and the one rule of parallel ones.

use crate::support::*;

/// Three nodes in a ring, a parallel system with this body, and a report.
fn ring(body: &str) -> String {
    format!(
        "type Node {{ n: Int; next: Entity; }} type Mark {{}} resource Sum {{ n: Int; }}
         let a = spawn(Node {{ n: 1 }}); let b = spawn(Node {{ n: 2, next: a }}, Mark {{}});
         bind[Node](a).next = spawn(Node {{ n: 3, next: b }});
         system Act of (it: Node, me: Entity) {{ func frame(dt: Number) {{\n{body}\n}} }}
         system Show {{ func frame(dt: Number) {{
           let mut all = []; for e in query[Node]() {{ all.push(get[Node](e).n); }} print(all, Sum.n);
         }} }}"
    )
}

#[test]
fn others_are_read_as_they_were_and_changed_at_the_end_by_ascending_slot() {
    for (body, expected) in [
        ("it.n = get[Node](it.next).n;", "[3, 1, 2] 0"),
        ("it.n = 9; it.n += get[Node](me).n;", "[10, 11, 12] 0"),
        ("it.n *= 10; bind[Node](it.next).n += it.n;", "[30, 50, 40] 0"),
        ("bind[Node](a).n = it.n; it.n = 7;", "[3, 7, 7] 0"),
        ("Sum.n *= 10; Sum.n += it.n; it.n = Sum.n;", "[0, 0, 0] 123"),
        ("despawn(b); despawn(b); bind[Node](b).n += 1; Sum.n += count[Node]();", "[1, 3] 9"),
        ("remove[Mark](me); if has[Mark](me) { it.n = 0; }", "[1, 0, 3] 0"),
        ("print(me, it.n);", "0 1|1 2|2 3|[1, 2, 3] 0"),
    ] {
        assert_eq!(output(&ring(body), 1), expected, "{body}");
    }
}

#[test]
fn a_provisional_id_is_a_target_and_becomes_the_real_one_wherever_it_was_stored() {
    let source = ring(
        "let child = spawn(Node { next: me }); let other = spawn(Node { n: 100, next: child });
         bind[Node](child).n = 10 * it.n; it.next = other;",
    ) + "system Follow { func frame(dt: Number) {
           print(get[Node](get[Node](get[Node](b).next).next));
         } }";
    assert_eq!(
        output(&source, 1),
        "[1, 2, 3, 10, 100, 20, 100, 30, 100] 0|Node { n: 20, next: 1 }"
    );
}

#[test]
fn systems_run_in_the_order_of_the_file_and_a_repeat_shares_out_the_tick() {
    let source = "
        system B { func frame(dt: Number) { print(\"b\", tick(), round(1 / dt)); } func start() { print(\"start\", tick()); } }
        repeat 2 {
          system C { func frame(dt: Number) { print(\"c\", round(1 / dt)); } }
          system A of (t: T) without U { func frame(dt: Number) { print(\"a\", t.n); } }
        }
        type T { n: Int; } type U {}
        spawn(T { n: 1 }); spawn(T { n: 2 }, U {}); print(\"top\");";
    assert_eq!(output(source, 1), "top|start 0|b 1 60|c 120|a 1|c 120|a 1");
}

#[test]
fn a_fault_names_the_line_the_system_and_the_lowest_slot_and_undoes_the_tick() {
    let source = "type T { n: Int; x: Number; } type Odd {}
        spawn(Sphere {}, RigidBody {});
        for n in 1..9000 { let e = spawn(T { n }); if n % 2 == 1 { add(e, Odd {}); } }
        system Before { func frame(dt: Number) { spawn(); despawn(query[T]()[0]); print(1); stop(); } }
        system Divide of (t: T) { func frame(dt: Number) {
          if t.n > 8000 { t.x = sqrt(-1); }
          t.x = 1 / max(0, 4321 - t.n);
        } }";
    let fault = first_fault(source);
    assert_eq!(fault.entity.unwrap().to_string(), "4321");
    assert_has(&fault, "Divide");
    assert_has(&fault, "m.kj:7:11: inf is not a finite number");

    let fault = first_fault(&ring("if it.n > 1 { bind[Node](none).n = 1; }"));
    assert_eq!(fault.entity.unwrap().to_string(), "1");
    assert_has(fault, "m.kj:5:15");
}

#[test]
fn what_a_parallel_system_cannot_do_does_not_compile() {
    let more = "func down(n: Int) -> Int { if n > 0 { down(n - 1) } else { 0 } } type C { n: Int; func up() { self.n += 1; } }";
    for (body, cause) in [
        ("it.n = down(2);", "calls itself"),
        ("let all = query[Node]();", "lists are made and changed only outside"),
        ("bind[C](me).up();", "cannot call it through `bind`"),
    ] {
        assert_refused(&(ring(body) + more), cause);
    }
}

#[test]
fn a_rotation_is_angles_until_the_system_ends() {
    let source = "let e = spawn(Transform {});
        system Turn of (pose: Transform) { func frame(dt: Number) {
          pose.rotation.y = 100; pose.rotation.y -= 99.75; pose.rotation.z += 0.125;
        } }
        system Show { func frame(dt: Number) { let r = get[Transform](e).rotation * 1000; print(round(r.y), round(r.z)); } }";
    assert_eq!(output(source, 2), "250 125|250 250");
}

#[test]
fn events_reach_a_feed_when_their_tick_commits() {
    let mut world =
        start(&(ring("send(Seen { by: me }); div(1, 2 - tick());") + "event Seen { by: Entity; }"));
    world.state_mut().subscribe("feed", Some(&["Seen".into()]), 99).unwrap();
    world.step().unwrap();
    world.step().unwrap_err();
    let taken = serde_json::to_value(world.state_mut().take_events("feed", None).unwrap()).unwrap();
    let senders = taken["events"].as_array().unwrap().iter().map(|it| it["data"]["by"].as_u64());
    assert_eq!(Vec::from_iter(senders), [Some(0), Some(1), Some(2)], "{taken}");
}

#[test]
fn a_new_entity_cannot_be_read_or_named_and_a_moved_body_blames_the_move() {
    for body in ["it.n = get[Node](spawn(it)).n;", "spawn(Tag { text: text(1, spawn()) });"] {
        assert_has(first_fault(&ring(body)), "until the system ends");
    }
    let source = "spawn(Sphere {}, RigidBody {}); system S of (t: Transform) { func frame(dt: Number) {\nt.position.x += 1; } }";
    assert_has(first_fault(source), "m.kj:2:1: Transform: a dynamic body");
}

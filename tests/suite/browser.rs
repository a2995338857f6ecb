//! The inspector's page, in a real browser.

use serde_json::{Value, json};

use crate::harness::*;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";

/// The pixels of a tint in an element, but for its top and bottom tenths, where labels lie.
fn places_in(browser: &mut Browser, selector: &str, tint: Tint) -> Vec<[f64; 2]> {
    let [low, high] = [[0.0, 0.1], [1.0, 0.9]].map(|shares| browser.point_in(selector, shares));
    let is_inside = |at: &[f64; 2]| (0..2).all(|axis| (low[axis]..high[axis]).contains(&at[axis]));
    browser.look().places(tint).map(|place| place.map(|it| it as f64)).filter(is_inside).collect()
}

/// The middle of what has a tint in the 3D view, and how many pixels that is.
fn find_in_view(browser: &mut Browser, tint: Tint) -> ([f64; 2], usize) {
    eventually("the boxes to be drawn", || {
        let places = places_in(browser, "#view", tint);
        let mean =
            |axis: usize| places.iter().map(|at| at[axis]).sum::<f64>() / places.len() as f64;
        (places.len() > 100).then(|| ([mean(0), mean(1)], places.len()))
    })
}

#[test]
fn a_user_steps_orbits_selects_edits_and_works_the_controls() {
    let (server, mut client) = serving("spinners --paused");
    let inspector = server.sandbox.view();
    let Some(browser) = &mut Browser::open(&inspector.address) else { return };
    browser.wait_for("#state", "paused");
    browser.wait_for("#sampled", "Showing all 3");
    browser.wait_for("#logs", "spinners: 7 entities");

    browser.click("#step");
    browser.wait_for("#tick", "1");
    assert_eq!(client.tick(), 1);

    let red_is_left = |browser: &mut Browser| {
        find_in_view(browser, Tint::Red).0[0] < find_in_view(browser, Tint::Blue).0[0]
    };
    assert!(red_is_left(browser));
    let [x, y] = browser.point_in("#view", [0.05, 0.5]);
    browser.drag([x, y], [x + 400.0, y]);
    browser.drag([x, y], [x + 200.0, y]);
    wait_until("the view to come round to the back", || !red_is_left(browser));
    let (middle, size) = find_in_view(browser, Tint::Green);
    browser.scroll(middle, 300.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);

    let (red, _) = find_in_view(browser, Tint::Red);
    browser.drag(red, red);
    browser.wait_for("[name='Spinner.speed']", "0.8");
    assert_eq!(browser.read("#entity"), "0");
    browser.type_into("[name='Transform.position.1']", "0.25");
    wait_until("the edit", || {
        client.entity(0)["Transform"]["position"] == json!([-1.2, 0.25, 0.0])
    });
    browser.type_into("[name='Box.size.0']", "-1");
    browser.wait_for("#edit-error", "Box.size");

    browser.click("#controls button:nth-of-type(2)");
    browser.click("#controls button:nth-of-type(2)");
    let [from, to] = [0.05, 0.75].map(|share| browser.point_in("#controls input", [share, 0.5]));
    browser.drag(from, to);
    wait_until("the slider to move", || number(&client.entity(4)["Counter"]["value"]) > 60.0);
    browser.type_into("#entity", "4");
    browser.wait_for("[name='Counter.clicks']", "2");
    let shown: f64 = browser.read("[name='Counter.value']").parse().unwrap();
    assert_near(&client.entity(4)["Counter"], json!({"clicks": 2, "value": shown}), 0.01);

    client.set(4, "Tag", json!(MARKUP));
    client.set(3, "Button", json!({"label": MARKUP}));
    browser.wait_for("[name='Tag']", MARKUP);
    browser.wait_for("#controls button", MARKUP);
    wait_until("the tag to be charted", || {
        browser.evaluate("field.value === 'Tag' || (field.value = 'Tag', field.onchange())");
        browser.read("#legend").contains(MARKUP)
    });
    assert_eq!(browser.evaluate("document.querySelectorAll('img, b').length"), 0);

    browser.click("#play");
    browser.wait_for("#state", "running");
    assert_eq!(client.get("info")["paused"], false);
    assert_eq!(browser.errors, [] as [Value; 0]);
}

#[test]
fn a_capsule_is_drawn_and_picked_with_straight_sides_and_round_ends() {
    let (server, mut client) = paused();
    let capsule = client.spawn(json!({
        "Transform": {"rotation": [0, 0, std::f64::consts::FRAC_PI_2]},
        "Capsule": {"radius": 0.5, "length": 3},
        "Material": {"color": "#ff0000"},
    }));
    let backdrop =
        client.spawn(json!({"Transform": {"position": [0, -1, 0]}, "Box": {"size": [8, 0.1, 8]}}));
    let inspector = server.sandbox.view();
    let Some(browser) = &mut Browser::open(&inspector.address) else { return };
    browser.wait_for("#sampled", "Showing all 2");
    browser.click("#top");
    let square_on = || {
        let places = places_in(browser, "#view", Tint::Red);
        let [width, height] = [0, 1].map(|axis| {
            let along = places.iter().map(|at| at[axis]);
            along.clone().fold(0.0, f64::max) - along.fold(f64::MAX, f64::min) + 1.0
        });
        // Each edge may be rounded either way.
        ((width / 4.0 - height).abs() <= 2.0).then_some(width / 8.0)
    };
    let radius = eventually("the view from above", square_on);

    let ([x, y], area) = find_in_view(browser, Tint::Red);
    // A box would cover 16 of these squares, and an ellipsoid 12.6.
    assert_near(&json!(area as f64 / (radius * radius)), json!(12.0 + std::f64::consts::PI), 0.4);
    for (along, aside, entity) in
        [(3.0, 0.85, capsule), (3.85, 0.85, backdrop), (-3.85, 0.0, capsule)]
    {
        let point = [x + along * radius, y + aside * radius];
        browser.drag(point, point);
        wait_until("the pick", || browser.read("#entity") == entity.to_string());
    }
    assert_eq!(browser.errors, [] as [Value; 0]);
}

#[test]
fn the_camera_stays_where_the_user_put_it_while_the_page_was_still_loading() {
    const HOLD_THE_SCHEMA: &str = "const send = fetch, held = new Promise((it) => (release = it));
        fetch = async (path, options) => {
            if (JSON.parse(options.body).method === 'schema') await held;
            return send(path, options);
        }";
    let (server, _client) = serving("spinners --paused");
    let inspector = server.sandbox.view();
    let Some(browser) = &mut Browser::open_after(&inspector.address, HOLD_THE_SCHEMA) else {
        return;
    };
    browser.wait_for("#sampled", "Showing all 3");
    let (corner, size) = find_in_view(browser, Tint::Green);
    browser.scroll(corner, 400.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);

    browser.evaluate("release()");
    wait_until("the controls", || !browser.read("#controls button").is_empty());
    browser.evaluate("sampled.textContent = ''");
    browser.wait_for("#sampled", "Showing all 3");
    browser.evaluate("drawn = false, requestAnimationFrame(() => (drawn = true))");
    wait_until("a frame", || browser.evaluate("drawn") == true);
    assert!(find_in_view(browser, Tint::Green).1 < size / 2);
}

#[test]
fn the_page_samples_filters_shows_a_fault_and_outlives_the_instance() {
    let sandbox = Sandbox::rigged();
    let mut server = sandbox.serve("swarm --count 300 --paused --name bees");
    let inspector = sandbox.view();
    let Some(browser) = &mut Browser::open(&inspector.address) else { return };
    browser.wait_for("#sampled", "Showing all 300");

    let mut client = server.client();
    let conditions = json!(["Unit.team == Red", ["Unit.hp < 20", "Unit.hp > 90"]]);
    let matching = client.call("entities.stats", json!({"where": conditions}))["entities"].take();
    browser.type_into("#where", "Unit.hpp < 20");
    browser.wait_for("#where-error", "did you mean");
    browser.type_into("#where", "Unit.team == Red and Unit.hp < 20 or Unit.hp > 90");
    browser.wait_for("#legend", &format!("count {matching}"));
    browser.wait_for("#sampled", &format!("Showing all {matching}"));

    client.step(2);
    browser.click("#hud-switch");
    browser.wait_for("#timings", "motion");
    wait_until("the overlay", || browser.evaluate("hud.hidden") == false);
    client.rig("Fail");
    browser.click("#step");
    browser.wait_for("#fault", "rigged to fail");

    client.get("game.quit");
    server.exit_code();
    browser.wait_for("#gone", "The instance has gone");
    browser.evaluate("limit.value = 5000");
    let _server = sandbox.serve("swarm --count 6k --paused --name bees");
    browser.wait_for("#state", "paused");
    browser.type_into("#where", "Unit.hp >= 0");
    browser.wait_for("#sampled", "Showing a sample");
    browser.wait_for("#sampled", "of 6,000");
    assert_eq!((browser.read("#gone"), browser.read("#fault")), (String::new(), String::new()));

    drop(inspector);
    browser.wait_for("#gone", "The inspector has stopped");
}

#[test]
fn a_field_is_charted_with_its_histogram_whatever_its_range() {
    let (server, mut client) = serving("swarm --count 300 --paused");
    let inspector = server.sandbox.view();
    let Some(browser) = &mut Browser::open(&inspector.address) else { return };
    wait_until("the field to be charted", || {
        browser
            .evaluate("field.value === 'Unit.hp' || (field.value = 'Unit.hp', field.onchange())");
        browser.read("#legend").contains("mean")
    });
    for tick in 1..=3 {
        client.step(1);
        browser.wait_for("#tick", &tick.to_string());
    }
    wait_until("the mean's orange line", || !places_in(browser, "#chart", Tint::Red).is_empty());
    wait_until("the bars", || places_in(browser, "#histogram", Tint::Blue).len() > 2_000);

    // Axes must find their marks where floats are too sparse, too close or too far apart for them.
    for range in ["1e16, 1e16 + 4", "1, 1 + 1e-15", "0, 1e-300", "-3e38, 3e38", "-8e307, 8e307"] {
        browser.evaluate(&format!(
            "drawn = false, import('./chart.js').then(({{ drawBars, drawLines }}) => {{
                const [min, max] = [{range}];
                drawLines(chart, [0, 1], [{{ color: 'red', values: [min, max] }}]);
                drawBars(histogram, [1, 2, 3], {{ min, max }});
                setTimeout(() => (drawn = true));
            }})"
        ));
        wait_until(range, || browser.evaluate("drawn") == true || !browser.errors.is_empty());
        assert_eq!(browser.errors, [] as [Value; 0], "{range}");
    }
}

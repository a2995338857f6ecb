//! The filter, the chart and the list.

use serde_json::{Value, json};

use super::{inspect, places_in};
use crate::harness::*;

/// The values of each line that the chart has drawn.
fn lines(browser: &mut Browser) -> Value {
    browser.evaluate(
        "lines = null, Promise.all([import('./state/store.js'), import('./views/lines.js')]).then(
            ([{ state }, { linesOf }]) => (lines = linesOf(state.chart.readings.map((it) => it.stat))))",
    );
    browser.wait_until("lines !== null");
    browser.evaluate("Object.fromEntries(lines.map((it) => [it.name, it.values]))")
}

/// Changes the world and steps it with no reading of the chart in between.
fn next_tick(browser: &mut Browser, client: &mut Client, method: &str, params: Value) {
    browser.hold("entities.stats");
    browser.wait_until_held("entities.stats");
    client.call(method, params);
    client.step(1);
    browser.release("entities.stats");
}

#[test]
fn a_field_is_charted_with_its_histogram_whatever_its_range() {
    let (server, mut client) = serving("swarm --count 300 --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.choose("#field", "Unit.hp");
    browser.wait_for("#legend", "mean");
    for tick in 1..=3 {
        client.step(1);
        browser.wait_for("#tick", &tick.to_string());
    }
    wait_until("the mean's orange line", || !places_in(browser, "#chart", Tint::Red).is_empty());
    wait_until("the bars", || places_in(browser, "#histogram", Tint::Blue).len() > 2_000);

    // Axes must find their marks where floats are too sparse, too close or too far apart for them.
    for range in ["1e16, 1e16 + 4", "1, 1 + 1e-15", "0, 1e-300", "-3e38, 3e38", "-8e307, 8e307"] {
        browser.evaluate(&format!(
            "drawn = false, import('./views/plots.js').then(({{ drawBars, drawLines }}) => {{
                const [min, max] = [{range}];
                drawLines(chart, [0, 1], [{{ color: 'red', values: [min, max] }}]);
                drawBars(histogram, {{ min, max, bins: [1, 2, 3], below: 1, above: 0 }});
                setTimeout(() => (drawn = true));
            }})"
        ));
        browser.wait_until("drawn");
    }
}

#[test]
fn a_histogram_shows_what_has_left_its_range() {
    let (server, mut client) = paused();
    let units = [1, 2, 3, 4].map(|hp| client.spawn(json!({"Unit": {"hp": hp}})));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.choose("#field", "Unit.hp");
    browser.wait_for("#outside", "0 below this range, 0 above");
    browser.hold("entities.stats");
    browser.wait_until_held("entities.stats");
    client.call(
        "entities.write",
        json!({"entities": units, "field": "Unit.hp", "values": [-5, 2, 8, 9]}),
    );
    // The reading that is on its way gets through, and the next one does not.
    browser.evaluate("requests.release('entities.stats'), requests.hold('entities.stats')");
    browser.wait_for("#outside", "1 below this range, 2 above");
    wait_until("their orange bars", || !places_in(browser, "#histogram", Tint::Red).is_empty());
    browser.release("entities.stats");
    browser.wait_for("#outside", "0 below this range, 0 above");
}

#[test]
fn a_tick_with_no_match_is_a_gap_and_not_a_zero() {
    let (server, mut client) = paused();
    let unit = client.spawn(json!({"Unit": {"hp": 7}}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.choose("#field", "Unit.hp");
    browser.wait_for("#legend", "mean 7");
    next_tick(browser, &mut client, "entity.despawn", json!({"entity": unit}));
    browser.wait_for("#legend", "mean –");
    assert_eq!(browser.read("#field"), "Unit.hp");
    next_tick(browser, &mut client, "entity.spawn", json!({"components": {"Unit": {"hp": 9}}}));
    browser.wait_for("#legend", "mean 9");
    assert_eq!(lines(browser)["mean"], json!([7, null, 9]));
}

#[test]
fn a_team_that_is_wiped_out_keeps_its_line_and_rare_values_are_counted_as_others() {
    let (server, mut client) = paused();
    client.spawn_many(3, json!({"Unit": {"team": "Red"}}));
    client.spawn_many(2, json!({"Unit": {"team": "Blue"}}));
    for count in 1..=9 {
        client.spawn_many(count, json!({"Tag": format!("tag{count}")}));
    }
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.choose("#field", "Unit.team");
    browser.wait_for("#legend", "Red 3");
    next_tick(browser, &mut client, "entities.despawn", json!({"where": "Unit.team == Red"}));
    browser.wait_for("#legend", "Red 0");
    assert_eq!(lines(browser), json!({"Red": [3, 0], "Blue": [2, 2]}));

    browser.choose("#field", "Tag");
    browser.wait_for("#legend", "tag9 9");
    assert_eq!(browser.read_all("#legend li")[5..], ["tag9 9", "others 6"]);
}

#[test]
fn a_filter_takes_parentheses_and_says_what_it_lacks() {
    let (server, mut client) = paused();
    for (team, hp, count) in [("Red", 1, 1), ("Red", 9, 2), ("Blue", 1, 4), ("Blue", 9, 8)] {
        client.spawn_many(count, json!({"Unit": {"team": team, "hp": hp}}));
    }
    client.spawn_many(16, json!({"Tag": "(this and that)"}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    for (filter, count) in [
        ("(Unit.team == Red and Unit.hp < 5) or (Unit.team == Blue and Unit.hp > 5)", 9),
        ("Unit.team == Red and (Unit.hp < 5 or Unit.hp > 5)", 3),
        ("((Unit.team in [Blue]))and(Unit.hp < 5)", 4),
        ("((Unit.hp + 1) * 2 > 9 and Unit.team == Red)", 2),
        ("(abs(Unit.hp - (4 + 5)) < 1) and !(Unit.team == Red)", 8),
        ("(Unit.hp < 5) || (Unit.team == Blue)", 13),
        ("Tag == '(this and that)'", 16),
    ] {
        browser.type_into("#where", filter);
        browser.wait_for_exactly("#matching", &format!("{count} entities"));
    }
    for (filter, complaint) in [
        ("Unit.hp < 5 and", r#"A condition must follow "and"."#),
        ("or Unit.hp < 5", r#"A condition must come before "or"."#),
        ("(Unit.hp < 5", r#"A "(" is not closed."#),
        (
            "!(Tag == a or Tag == b)",
            r#"Inside an expression, write "&&" for "and", and "||" for "or"."#,
        ),
        ("abs(Unit.hp > 1", r#"A "(" is not closed."#),
        ("Unit.hp < 5)", r#"A ")" has no "("."#),
        ("(Unit.hp < 5) Tag == a", r#""and" or "or" must come before "Tag == a"."#),
        (&["(Tag == a and Tag == b)"; 40].join(" or "), "This comes to more than 256 conditions."),
    ] {
        browser.type_into("#where", filter);
        browser.wait_for_exactly("#where-error", complaint);
    }
    assert_eq!(browser.read("#matching"), "16 entities");
}

#[test]
fn the_list_says_where_it_stops_and_loses_no_click_when_its_rows_move() {
    let (server, mut client) = paused();
    let ids = client.spawn_many(150, json!({"Tag": "listed"}));
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.wait_for("#list-note", "The first 100 of 150");
    let third = browser.point_in("#entity-list button:nth-of-type(3)", [0.5, 0.5]);
    browser.mouse(Mouse::Down, third);
    client.call("entity.despawn", json!({"entity": ids[0]}));
    browser.settle();
    browser.mouse(Mouse::Up, third);
    browser.wait_for("[name='Tag']", "listed");
    assert_eq!(browser.read("#entity"), ids[2].to_string());

    browser.press("Escape");
    client.call("entities.spawn", json!({"count": 20_000, "components": {"Unit": {}}}));
    browser.wait_for("#list-note", "more than 20,000 entities is not listed");
}

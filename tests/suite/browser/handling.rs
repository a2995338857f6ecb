//! The keys.

use super::{find_in_view, inspect, select};
use crate::harness::*;

#[test]
fn the_keys_work_after_a_click_on_a_button_or_a_checkbox() {
    let (server, mut client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    select(browser, 4);
    browser.click("#controls button:nth-of-type(2)");
    browser.press(".");
    browser.wait_for_exactly("#tick", "1");
    for (control, state) in [("#controls button:nth-of-type(2)", "running"), ("#follow", "paused")]
    {
        browser.click(control);
        browser.press(" ");
        browser.wait_for("#state", state);
    }
    assert_eq!(client.entity(4)["Counter"]["clicks"], 2);
    assert!(browser.has("#follow:checked"));
    browser.click("#follow");
    browser.press("Escape");
    browser.wait_for_exactly("#entity", "");

    let (middle, size) = find_in_view(browser, Tint::Green);
    browser.scroll(middle, 400.0);
    wait_until("the view to zoom out", || find_in_view(browser, Tint::Green).1 < size / 2);
    browser.click("#follow");
    browser.press("F");
    wait_until("the view to be framed", || find_in_view(browser, Tint::Green).1 > size / 2);
}

#[test]
fn space_presses_a_button_that_was_tabbed_to_and_never_scrolls() {
    let (server, mut client) = serving("spinners --paused");
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    browser.click("#controls button");
    browser.press("Tab");
    browser.press(" ");
    wait_until("the count", || client.entity(4)["Counter"]["clicks"] == 1);
    assert_eq!(client.get("info")["paused"], true);

    browser.become_a_phone();
    browser.click("h1");
    browser.press(" ");
    browser.wait_for("#state", "running");
    browser.settle();
    assert_eq!(browser.evaluate("scrollY"), 0);
}

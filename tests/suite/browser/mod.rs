//! The inspector's page, in the browser that `THRONG_BROWSER` names. Each test also fails if the
//! page throws an exception or breaks its security policy.

mod charts;
mod clock;
mod editor;
mod edits;
mod grids;
mod handling;
mod tour;
mod view;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::harness::*;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";

/// Opens the page, and waits until it shows the world.
fn inspect(server: &Server) -> Option<(Inspector, Browser)> {
    let inspector = server.sandbox.view();
    let mut browser = Browser::open(&inspector.address)?;
    browser.wait_for("#sampled", "Showing");
    browser.wait_for("#frame-times", " ");
    Some((inspector, browser))
}

/// Selects an entity by its id, and waits for its components.
fn select(browser: &mut Browser, entity: u64) {
    browser.type_into("#entity", &entity.to_string());
    browser.wait_for("#despawn", "Despawn");
}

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
fn an_exception_a_rejection_and_a_blocked_style_each_fail_a_test() {
    let (server, _client) = paused();
    let Some((_inspector, browser)) = &mut inspect(&server) else { return };
    for (script, words) in [
        ("setTimeout(() => { throw new Error('thrown') })", "thrown"),
        ("setTimeout(() => Promise.reject(new Error('rejected')))", "rejected"),
        ("document.body.setAttribute('style', 'color: red')", "style-src"),
    ] {
        let failure = catch_unwind(AssertUnwindSafe(|| {
            browser.evaluate(script);
            browser.wait_until("false");
        }));
        assert!(failure.unwrap_err().downcast::<String>().unwrap().contains(words));
    }
}

//! Conditions, paths and expressions.

use throng_engine::ErrorCode;
use throng_engine::internal::{Readout, Selector, Stats, StatsQuery};
use throng_language::FORMULAS;

use super::mutation::{mutate_bytes, pick};
use super::{fuzz, varied_world};

const PATHS: &str = "Tag Unit Unit.hp Unit.team Transform.position Transform.position.1 \
    Transform.rotation.2 Transform.quaternion.3 Motion.hold_input Motion.velocity.5 Collider.mask \
    Counter.clicks Material.color Button.target";
const TESTS: [&str; 16] = [
    " * 2 - Unit.hp > Transform.position.z",
    ".length() >= 1 && !Motion.hold_input",
    " == Tag.text || has[Tag](me) && Unit.team != Team.Red",
    " == if Unit.hp > 3 { \"wall\" } else { \"x\" }",
    " < div(7, Counter.clicks) + get[Unit](Button.target).hp",
    " == { let mut a = [1, 2]; a[tick()] += 1; a[0] }",
    " != match Unit.team { \"Red\" => random(), _ => Bounds.min.x }",
    " < 5",
    ">=-0.5",
    "!=1e3",
    " == Red",
    "=='wall'",
    " == \"#102030\"",
    " == true",
    " in [1, 2]",
    " in [Blue, 'a b']",
];

#[test]
fn a_condition_or_a_path_is_invalid_or_selects_alike_in_every_query() {
    let world = varied_world();
    fuzz(3_000, |random, tally| {
        let path = pick(PATHS.split(' '), random);
        let [path, condition] =
            [path.into(), format!("{path}{}", pick(TESTS.iter(), random))].map(|text| {
                let mut bytes = text.into_bytes();
                if random.u8(..4) > 0 {
                    mutate_bytes(&mut bytes, random);
                }
                String::from_utf8_lossy(&bytes).into_owned()
            });
        let (mut selector, mut all) = (Selector::matching(&condition), Selector::default());
        (selector.compiler, all.compiler) = (FORMULAS, FORMULAS);
        let counted = Stats::of(world.state(), &StatsQuery::new(&[], selector.clone()))
            .map(|it| it.entities as usize);
        assert_eq!(
            counted,
            Readout::of(world.state(), &[], &selector, None, 0, None).map(|it| it.total),
            "{condition}"
        );

        let summarised =
            Stats::of(world.state(), &StatsQuery::new(&[&path], all.clone())).map(drop);
        let read = Readout::of(world.state(), std::slice::from_ref(&path), &all, None, 0, None);
        assert_eq!(summarised, read.map(|it| drop(serde_json::to_vec(&it).unwrap())), "{path}");
        for refusal in [counted.err(), summarised.err()] {
            tally.count(refusal.is_none());
            assert!(
                refusal
                    .is_none_or(|it| matches!(it.code, ErrorCode::Invalid | ErrorCode::NotFound)),
                "{path}, {condition}"
            );
        }
    });
}

//! Summaries that are made together, held against those made alone.

use crate::support::*;
use serde_json::json;
use throng::internal::*;
use throng::*;

/// Three tables of several blocks, whose sums round differently in each order.
fn mixed_world() -> World {
    let mut world = scenario("swarm", 40_000);
    let tiny_or_huge = json!({"$choice": [{"$uniform": [0, 1e-9]}, {"$uniform": [-1e9, 1e9]}]});
    let unit = json!({"hp": {"$uniform": [0, 100]}, "team": {"$choice": ["Red", "Blue"]}});
    let transform = json!({"position": tiny_or_huge, "rotation": {"$uniform": [-1, 1]}});
    let counter = json!({"clicks": {"$uniform": [0, 999]}});
    for (count, components) in [
        (21_001, json!({"Unit": unit, "Transform": transform, "Counter": counter})),
        (5_003, json!({"Unit": unit, "Tag": {"$choice": ["a", "b", "c"]}})),
    ] {
        world.state_mut().spawn_many(count, &components, Some(1), Provenance::New).unwrap();
    }
    world
}

fn query(fields: &[&str], conditions: &[&str]) -> StatsQuery {
    let mut query = StatsQuery::new(fields, Selector::default());
    query.selector.conditions = conditions.iter().map(|it| vec![it.to_string()]).collect();
    query.also = vec![Extra::Sum, Extra::Stddev];
    query
}

fn varied_queries(world: &World) -> Vec<StatsQuery> {
    let conditions: [&[&str]; 12] = [
        &[],
        &["Unit.hp < 1"],
        &["Unit.hp < 5"],
        &["Unit.hp >= 4", "Unit.hp < 12"],
        &["Unit.hp > 9", "Unit.hp < 3"],
        &["Unit.hp < 40", "Unit.team != Red"],
        &["Unit.hp < 2", "Unit.team != Red"],
        &["Counter.clicks == 7"],
        &["Counter.clicks < -1"],
        &["Counter.clicks <= 60"],
        &["Tag == b"],
        &["Unit.hpp < 5"],
    ];
    let fields: [&[&str]; 5] =
        [&[], &["Unit"], &["Transform", "Unit.hp"], &["Counter.clicks"], &["Tag"]];
    let mut queries = Vec::new();
    for (index, conditions) in conditions.into_iter().enumerate() {
        for (turn, fields) in (index..).zip(fields) {
            let mut query = query(fields, conditions);
            // The last has too many groups, unless few entities are selected.
            let groups = [None, None, Some("Unit.team"), Some("Counter.clicks")];
            query.group_by = groups[turn % 4].map(String::from).into_iter().collect();
            let percentile =
                Percentile::parse(&format!("p{}", turn * 7 % 100)).map(Extra::Percentile);
            query.also.extend(percentile.filter(|_| turn % 2 == 0));
            query.histogram = (turn % 3 == 0).then_some(Histogram { min: 2.0, max: 50.0, bins: 7 });
            query.selector.entities =
                (turn % 7 == 6).then(|| world.entities().step_by(2_500).collect());
            queries.push(query);
        }
    }
    queries
}

#[test]
fn each_answer_of_a_shared_pass_is_exactly_that_of_its_query_alone() {
    let world = mixed_world();
    let queries = varied_queries(&world);
    let alone =
        on_threads(1, || Vec::from_iter(queries.iter().map(|it| Stats::of(world.state(), it))));
    let codes = Vec::from_iter(alone.iter().map(|it| it.as_ref().err().map(|error| error.code)));
    assert!([None, Some(ErrorCode::Invalid)].iter().all(|it| codes.contains(it)));
    assert!(alone.iter().flatten().any(|it| it.other_groups.is_some()));

    // Each choice of companions gives a query other rows to share.
    for step in [1, 2, 3, 7] {
        let (mut queries, mut alone): (Vec<_>, Vec<_>) =
            queries.iter().zip(&alone).cycle().step_by(step).take(90).unzip();
        while !queries.is_empty() {
            let answers = on_threads(3, || Stats::of_first(world.state(), &queries));
            assert!(answers.len() > 1 || queries.len() == 1, "nothing was shared");
            for ((query, alone), answer) in
                queries.drain(..answers.len()).zip(alone.drain(..answers.len())).zip(answers)
            {
                assert_eq!(answer.as_deref(), alone.as_ref(), "{query:?}");
            }
        }
    }
}

#[test]
fn a_summary_has_the_figures_of_its_rows_however_few_they_are() {
    let world = mixed_world();
    let units = Vec::from_iter(world.entities().map(|it| world.component::<Unit>(it).unwrap()));
    for limit in [0.01, 2.0, 30.0, 101.0] {
        let units = units.iter().filter(|unit| unit.hp < limit);
        let reds = units.clone().filter(|unit| unit.team == Team::Red).count();
        let hps = Vec::from_iter(units.map(|unit| unit.hp));
        let stats =
            Stats::of(world.state(), &query(&["Unit"], &[&format!("Unit.hp < {limit}")])).unwrap();
        let (hp, team) = (&stats.fields["Unit.hp"], &stats.fields["Unit.team"]);
        assert_eq!(
            (hp.count, team.values.as_ref().unwrap()["Red"]),
            (hps.len() as u64, reds as u64)
        );
        assert_eq!(hp.min, hps.iter().copied().reduce(f32::min).map(Datum::F32));
        assert_eq!(hp.max, hps.iter().copied().reduce(f32::max).map(Datum::F32));
        let sum: f64 = hps.iter().copied().map(f64::from).sum();
        assert!((json!(hp.sum).as_f64().unwrap() - sum).abs() < 1e-12 * sum);
    }
}

#[test]
fn a_pass_takes_few_queries_with_large_answers_but_any_number_of_equal_ones() {
    let world = scenario("swarm", 100);
    let binned = |bins| {
        let mut query = query(&["Unit.hp"], &[]);
        query.histogram = Some(Histogram { min: 0.0, max: 100.0, bins });
        query
    };
    let queries = Vec::from_iter((99_900..100_000).map(binned));
    assert!((2..50).contains(&Stats::of_first(world.state(), &Vec::from_iter(&queries)).len()));
    let answers = Stats::of_first(world.state(), &[&queries[0]; 1_000]);
    let [first, last] = [0, 999].map(|place| answers[place].as_ref().unwrap());
    assert!(std::sync::Arc::ptr_eq(first, last));
}

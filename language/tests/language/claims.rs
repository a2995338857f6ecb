//! Many want one thing, and sums that many add to.

use crate::support::*;

#[test]
fn each_target_has_one_winner_by_a_fair_draw() {
    let source = "
        type Prey { eaten: Int; } type Wolf { rank: Int; prey: Entity; } resource Wins { by_rank: [Int; 5]; }
        for i in 0..400 { let prey = spawn(Prey {}); for rank in 0..5 { spawn(Wolf { rank, prey }); } }
        system Hunt of (wolf: Wolf, me: Entity) { func frame(dt: Number) { claim(me); claim(wolf.prey); claim(none); } }
        system Eat of (wolf: Wolf) { func frame(dt: Number) {
          if won() != none { bind[Prey](won()).eaten += 1; Wins.by_rank[wolf.rank] += 1; }
        } }
        system Check of (prey: Prey) { func frame(dt: Number) { if prey.eaten != tick() { print(prey); } } }
        system Report { func frame(dt: Number) { if tick() == 50 { for wins in Wins.by_rank { print(wins); } } } }";
    let wins = Vec::from_iter(output(source, 50).split('|').map(|it| it.parse::<f64>().unwrap()));
    let chi_squared: f64 = wins.iter().map(|it| (it - 4000.0).powi(2) / 4000.0).sum();
    // With four degrees of freedom, one fair draw in a hundred is outside these.
    assert!(wins.len() == 5 && (0.2..14.9).contains(&chi_squared), "{wins:?}");
}

#[test]
fn a_win_lasts_until_the_next_claims_the_ticks_end_or_its_target_goes() {
    let source = "
        type T {} let a = spawn(); let b = spawn(); spawn(T {});
        system Before of (t: T) { func frame(dt: Number) { print(won()); } }
        system First of (t: T) { func frame(dt: Number) { claim(a); } }
        system Second of (t: T) { func frame(dt: Number) { print(won()); if tick() > 1 { claim(b); } if tick() == 3 { despawn(b); } } }
        system After of (t: T) { func frame(dt: Number) { print(won()); } }";
    assert_eq!(output(source, 3), "none|0|none|none|0|1|none|0|none");
}

#[test]
fn a_sum_of_ints_fails_only_if_its_total_overflows() {
    let source = |body: &str| {
        format!(
            "type T {{ n: Int; }} resource R {{ sum: Int = 5; }} for n in 0..5000 {{ spawn(T {{ n }}); }}
             system Add of (t: T) {{ func frame(dt: Number) {{ {body} }} }}
             system Show {{ func frame(dt: Number) {{ print(R.sum); }} }}"
        )
    };
    assert_eq!(output(&source("R.sum += t.n; R.sum -= 1;"), 1), "12492505");
    assert_eq!(
        output(&source("if t.n < 2500 { R.sum += 1000000000; } else { R.sum -= 1000000000; }"), 1),
        "5"
    );
    assert_eq!(output(&source("R.sum += 1; if t.n == 4990 { R.sum = 0; }"), 1), "9");
    assert_has(
        first_fault(&source("R.sum += 1000000;")),
        "m.kj:2:62: 5 + 5000000000 overflows an Int",
    );
    assert_has(first_fault(&source("for i in 0..3 { t.n += 715827000; }")), "entity 2648");
}

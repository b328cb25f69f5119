use proptest::prelude::*;
use retro_prover::expr::{Expr, ExprError, Int, Path};

fn eval(text: &str) -> Result<Int, ExprError> {
    Expr::parse(text)?.eval(&mut |path: Path| match path.to_string().as_str() {
        "i" => Ok(2.into()),
        "Coins[2].Taken" => Ok(1.into()),
        "Coins[3].Taken" => Ok(0.into()),
        other => Err(format!("no {other}")),
    })
}

#[test]
fn values_follow_rust_without_wrapping() {
    for (text, value) in [
        ("1 + 2 * 3 - 4", "3"),
        ("1 << 2 + 1", "8"),
        ("6 & 3 == 2", "1"),
        ("1 | 2 ^ 3 & 6", "1"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("-7 >> 1", "-4"),
        ("-(1 << 70) >> 200", "-1"),
        ("0xFF & !0x0F", "240"),
        ("$9c + 0b1_0 + 0o10", "166"),
        ("200 as i8", "-56"),
        ("-1 as u64", "18446744073709551615"),
        ("(1 << 64) * (1 << 64) - 1", "340282366920938463463374607431768211455"),
        ("(1 << 64) - (1 << 64) == 0", "1"),
        ("(i < 3) + (i < 4) + !(i < 5)", "2"),
        ("min(5, 3, 4) + max(i, 1) + abs(-4)", "9"),
        ("if i == 1 { 10 } else if i == 2 { 20 } else { 30 } + 1", "21"),
        ("Coins[i].Taken && !Coins[i + 1].Taken", "1"),
        ("!Coins[2].Taken", "0"),
        ("!!i", "1"),
        ("false && 1 / 0 == 0", "0"),
        ("true || nothing", "1"),
        ("\r\n\t1 +\r\n 1 ", "2"),
    ] {
        assert_eq!(eval(text).unwrap().to_string(), value, "{text}");
    }
}

#[test]
fn errors_point_at_their_cause() {
    for (text, place, message) in [
        ("i = 2", "=", "is written `==`"),
        ("i and 2", "and", "is written `&&`"),
        ("1 < i <= 3", "<=", "do not chain"),
        ("(1 + 2", "", "expected `)`"),
        ("", "", "ends here"),
        ("12ab", "12ab", "not a number"),
        ("1 ≤ 2", "≤", "no meaning"),
        ("sqrt(4)", "sqrt", "no function"),
        ("1 + Coins[i * 2].Taken", "Coins[i * 2].Taken", "no Coins[4].Taken"),
        ("4 / (i - 2)", "/", "division by zero"),
        ("1 << 5000", "<<", "wider than the limit"),
        ("1 << -1", "<<", "cannot shift"),
    ] {
        let error = eval(text).unwrap_err();
        assert_eq!(&text[error.span], place, "{text}");
        assert!(error.message.contains(message), "{text}: {}", error.message);
    }
}

#[test]
fn expressions_past_the_limits_are_refused() {
    for (unit, count) in [
        ("1+", 50_000),
        ("1+", 5000),
        ("(", 5000),
        ("-", 5000),
        ("a[", 5000),
        ("if 1 {1} else ", 1000),
    ] {
        let error = Expr::parse(&(unit.repeat(count) + "1")).unwrap_err();
        assert!(error.message.contains("limit"), "{unit}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_text_gives_a_value_or_an_error_inside_it(
        text in r"(i|if |else|min|abs| as u8|[-+*/%&|^!<>=(){}\[\],.$é ]|0x|[0-9]{1,20}){0,12}"
    ) {
        if let Err(error) = eval(&text) {
            prop_assert!(text.get(error.span).is_some());
        }
    }
}

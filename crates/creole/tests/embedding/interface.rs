//! Environments, values, limits and extensions. Each test has a thread, and so a worker, of its own.

use creole::{Class, Environment, Error, Extension, Language, Limits, Overridable, Program, Settings, Value, Worker};
use std::collections::BTreeMap;
use std::time::Duration;

#[expect(dead_code, reason = "an example has a `main`")]
#[path = "../../examples/extend.rs"]
mod extend;
#[expect(dead_code, reason = "an example has a `main`")]
#[path = "../../examples/ops.rs"]
mod ops;
#[expect(dead_code, reason = "an example has a `main`")]
#[path = "../../examples/run.rs"]
mod run;

#[test]
fn the_example_that_runs_code() {
    let report = run::run().unwrap();
    assert!(
        report.starts_with("3 prices\n16.50 in all\nFatal error: Allowed memory size of 67108864 bytes exhausted"),
        "{report}"
    );
}

#[test]
fn the_example_that_extends() {
    assert_eq!(extend::run().unwrap(), "3\n13.0\nPython\\RuntimeError: nothing has been added\n");
}

#[test]
fn the_example_with_ops() {
    assert_eq!(ops::run().unwrap(), "3 bits\nMIND THE GAP!\nthank you\n");
}

fn worker() -> Worker {
    let counter = Class::new("Counter", &["start"], |start: i64| start)
        .method("next", &[], |count: &mut i64| (*count += 1, *count).1);
    let extension = Extension::new("own")
        .function("totalOf", &["prices"], |prices: BTreeMap<String, i64>| prices.values().sum::<i64>())
        .function("halves", &["number"], |number: i64| vec![number / 2, number - number / 2])
        .class(counter)
        .op("twice", |number: i64| 2 * number)
        .op("refuse", |what: String| Err::<String, _>(format!("not {what}")))
        .op("rename", |name: String| name.replace("yaml", "json"));
    let mut settings = Settings::default();
    (settings.extensions, settings.jit) = (vec![extension], Some(creole::JitMode::Eager));
    Worker::new(&settings, Box::new(std::io::sink())).unwrap()
}

fn class_thrown(outcome: Result<Value, Error>) -> String {
    match outcome {
        Err(Error::Thrown { class, .. }) => class,
        other => panic!("{other:?}"),
    }
}

fn load(environment: &mut Environment<'_>, language: Language, source: &str) -> creole::Module {
    environment.load(&Program::new(language, "unit", source.into())).unwrap()
}

#[test]
fn values_come_back_as_they_went() {
    let (mut worker, bytes) = (worker(), Value::Bytes(vec![0xFF, 0]));
    let list = Value::List(vec![Value::Null, true.into(), 1.5.into(), "é".into(), bytes]);
    let value = Value::Map(vec![("list".into(), list), (7.into(), Value::List(Vec::new()))]);
    let mut environment = worker.environment(&Limits::default());
    for language in [Language::Php, Language::Python] {
        environment.set(language, "kept", value.clone()).unwrap();
        assert_eq!(environment.get(language, "kept").unwrap(), value);
    }
    assert_eq!(environment.python("type(kept['list']).__name__").unwrap(), "list".into());
    assert_eq!(environment.call("math:gcd", &[12.into(), 18.into()]).unwrap(), 6.into());
    assert_eq!(class_thrown(environment.php("return new stdClass();")), "TypeError");
    environment.python("endless = []\nendless.append(endless)").unwrap();
    assert_eq!(class_thrown(environment.get(Language::Python, "endless")), "Python\\TypeError");
}

#[test]
fn an_environment_survives_exceptions_and_sees_nothing_of_the_last() {
    let mut worker = worker();
    for _ in 0..2 {
        let mut environment = worker.environment(&Limits::default());
        assert_eq!(environment.php("return [isset($a), function_exists('f')];").unwrap(), vec![false, false].into());
        assert_eq!(class_thrown(environment.python("b")), "Python\\NameError");
        assert_eq!(class_thrown(environment.php("if (")), "ParseError");
        environment.php("$a = 1; function f() {}").unwrap();
        environment.python("b = 2").unwrap();
        assert_eq!(environment.python("raise SystemExit(3)"), Err(Error::Exited(3)));
        assert_eq!(environment.php("return 1;"), Err(Error::Ended));
    }
}

#[test]
fn a_time_limit_holds_whatever_the_code_does() {
    let (mut worker, mut limits) = (worker(), Limits::default());
    limits.time = Some(Duration::from_millis(50));
    let endless = "register_shutdown_function(function () { while (true); }); set_time_limit(0); while (true);";
    assert_eq!(worker.environment(&limits).php(endless), Err(Error::Timeout));
    assert_eq!(
        worker.environment(&limits).python("while True:\n    try: pass\n    except BaseException: pass"),
        Err(Error::Timeout)
    );
    assert_eq!(worker.environment(&Limits::default()).php("return 1;"), Ok(1.into()));
}

#[test]
fn extensions_follow_the_rules_of_the_calling_language() {
    let mut worker = worker();
    let mut environment = worker.environment(&Limits::default());
    assert_eq!(
        environment
            .php("return [totalOf(['a' => 1, 'b' => 2]), halves('5')[1], (new Counter(start: 4))->next()];")
            .unwrap(),
        vec![3, 3, 5].into()
    );
    environment.python("import own").unwrap();
    assert_eq!(
        environment.python("own.halves(5) + [own.totalOf({'a': 4}), own.Counter(1).next()]").unwrap(),
        vec![2, 3, 4, 2].into()
    );
    assert_eq!(class_thrown(environment.python("own.halves('5')")), "Python\\TypeError");
    assert_eq!(class_thrown(environment.php("totalOf(['a' => 'b']);")), "TypeError");
    assert_eq!(class_thrown(environment.php("halves();")), "ArgumentCountError");
    assert_eq!(class_thrown(environment.php("clone new Counter(1);")), "Error");
}

#[test]
fn ops_run_in_machine_code_and_are_overridden_for_one_unit() {
    let mut worker = worker();
    let mut environment = worker.environment(&Limits::default());
    assert_eq!(
        environment.php("for ($i = $sum = 0; $i < 100; $i++) $sum += __creole_op__('twice', $i); return $sum;"),
        Ok(9900.into())
    );
    assert_eq!(class_thrown(environment.python("__creole_op__('twice', 1, 2)")), "Python\\TypeError");
    assert_eq!(class_thrown(environment.python("__creole_op__('py.tuple', [])")), "Python\\SystemError");

    let evaluates = load(&mut environment, Language::Php, "<?php return eval('return 1;');");
    let refusal = Error::Thrown { class: "RuntimeException".into(), message: "not return 1;".into() };
    assert_eq!(environment.run(&evaluates.clone().overriding(Overridable::Eval, "refuse")), Err(refusal));
    assert_eq!(class_thrown(environment.run(&evaluates.clone().overriding(Overridable::Eval, "absent"))), "ValueError");
    assert_eq!(environment.run(&evaluates), Ok(1.into()));

    let imports = load(&mut environment, Language::Python, "from yaml import dumps");
    environment.run(&imports.overriding(Overridable::Import, "rename")).unwrap();
    assert_eq!(environment.python("dumps([None])"), Ok("[null]".into()));
}

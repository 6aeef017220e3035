use creole::{JitMode, Language, Program, Settings, Worker};
use std::cell::RefCell;
use std::rc::Rc;

const STACK_SIZE: usize = 64 << 20;

#[derive(Clone, Default)]
struct Captured(Rc<RefCell<Vec<u8>>>);

impl std::io::Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The output of each program on one worker, and how much had been compiled when it ended.
fn run_in_turn(programs: Vec<(Language, &'static str)>) -> Vec<(String, usize)> {
    let work = move || {
        let (mut settings, output) = (Settings::new(STACK_SIZE), Captured::default());
        settings.jit = Some(JitMode::Eager);
        let mut worker = Worker::new(&settings, Box::new(output.clone())).unwrap();
        let run = |(language, source): (Language, &str)| {
            let status = worker.run(&Program::new(language, "page", source.into()));
            let text = String::from_utf8(output.0.take()).unwrap();
            assert_eq!(status, 0, "{text}");
            (text, worker.compilations())
        };
        programs.into_iter().map(run).collect()
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work).unwrap().join().unwrap()
}

const PAGE: &str = r#"<?php
final class Counter {
    public static int $made = 0;
    public function __construct(public int $step) { self::$made++; }
    public function after(int $total): int { return $total + $this->step; }
}
function total(Counter $counter): int {
    for ($i = $total = 0; $i < 200; $i++) { $total = $counter->after($total); }
    return $total;
}
function visits(): int { static $visits = 0; return ++$visits; }

echo isset($left) || defined('LEFT') ? 'used' : 'fresh', ' ';
$left = new Counter(3);
define('LEFT', 1);
// Often enough that its start is hot too, and not only its loop.
total($left); total($left); total($left); total($left); total($left); total($left);
echo total($left), ' ', Counter::$made, ' ', visits(), ' ', spl_object_id($left), ' ', <?py= id(Counter) ?>;
"#;

#[test]
fn a_second_environment_reuses_types_and_machine_code_and_sees_no_state() {
    let runs = run_in_turn(vec![(Language::Php, PAGE); 2]);
    let ((first, compiled), (second, compiled_in_all)) = (&runs[0], &runs[1]);
    assert!(first.starts_with("fresh 600 1 1 "), "{first}");
    assert_eq!(first, second, "the state is fresh, and the class is the same object");
    assert!(*compiled > 0);
    assert_eq!(compiled, compiled_in_all, "the loop ran in the first run's machine code");
}

#[test]
fn declarations_do_not_reach_the_next_program() {
    let probe = "<?php var_dump(class_exists('Counter'), function_exists('total'), isset($left));";
    let runs = run_in_turn(vec![(Language::Php, PAGE), (Language::Php, probe)]);
    assert_eq!(runs[1].0, "bool(false)\n".repeat(3));
}

#[test]
fn a_python_program_starts_with_fresh_globals() {
    let program = "print('left' in globals())\nleft = 1\n";
    let runs = run_in_turn(vec![(Language::Python, program); 2]);
    assert_eq!([&runs[0].0, &runs[1].0], ["False\n"; 2]);
}

#[test]
fn a_database_is_closed_with_its_environment_although_python_keeps_it() {
    let first = r#"<?php
        $pdo = new PDO('sqlite:file:/kept?vfs=memdb', options: [PDO::ATTR_TIMEOUT => 0]);
        $pdo->exec('BEGIN EXCLUSIVE');
        Python\setattr(Python\__import__('sys'), 'kept', $pdo);
        mysqli_report(MYSQLI_REPORT_OFF);"#;
    let second = r#"<?php
        $pdo = new PDO('sqlite:file:/kept?vfs=memdb', options: [PDO::ATTR_TIMEOUT => 0]);
        echo $pdo->exec('BEGIN EXCLUSIVE'), ' ', new mysqli_driver()->report_mode, ' ', (int) Python\hasattr(Python\__import__('sys'), 'kept');"#;
    assert_eq!(run_in_turn(vec![(Language::Php, first), (Language::Php, second)])[1].0, "0 3 1");
}

//! Seeded checks of the parsers, on documents made of fragments that often fit and often do not.

use creole_php_markup::builder::{self, Builder};
use creole_php_markup::parser::{Options, Parser};
use creole_php_markup::{Host, Node, Problem, Resource, html, writer, xpath};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

#[derive(Default)]
struct Counter {
    problems: usize,
}

impl Host for Counter {
    fn report(&mut self, _: Problem) {
        self.problems += 1;
    }

    fn load(&mut self, resource: Resource<'_>) -> Option<Vec<u8>> {
        panic!("nothing asked for {}", resource.url)
    }

    fn may_continue(&mut self) -> bool {
        true
    }

    fn matches(&mut self, _: &str, _: &str) -> bool {
        unreachable!("only schemas have patterns")
    }
}

fn joined(fragments: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(fragments.split('¦').collect::<Vec<_>>()), 0..most).prop_map(|all| all.concat())
}

const DOCTYPE: &str = "<!DOCTYPE r [<!ENTITY e 'x<b/>'><!ENTITY t 't>'><!-- ]> ' --><!ENTITY far SYSTEM 'far'>]>";
const SOUND: &str = "é¦ ¦\r\n¦]]¦text¦&e;¦&t;¦&far;¦&#10;¦&lt;¦<b/>¦\
    <p:c xmlns:p='u:p' p:a='&t;>' b=\"'\t\">€</p:c>¦<!-- > -->¦<?pi ? >?>¦<![CDATA[<]]]>";
const BROKEN: &str = "<¦>¦</¦/>¦r¦p:¦ ¦=¦'¦\"¦&¦#¦x¦;¦%¦e¦é¦\0¦\r¦<r>¦</r>¦<!--¦--¦<?¦?>¦\
    <?xml ¦version='1.0'¦ encoding='utf-16'¦<![CDATA[¦]]>¦<!DOCTYPE r [¦]>¦<!ENTITY e '¦<!ENTITY % e '¦\
    '>¦&e;¦%e;¦<!ELEMENT r (¦|¦)¦<!ATTLIST r a CDATA ¦ xmlns:p='¦<script>¦<table>¦<body>¦</p>";
const STEPS: &str = "/¦//¦.¦..¦*¦@¦b¦p:¦[¦]¦(¦)¦1¦-¦|¦=¦ or ¦'¦,¦é¦::¦\
    namespace::¦preceding::¦following::¦node()¦count(¦substring(¦last()";

fn sound() -> impl Strategy<Value = String> {
    joined(SOUND, 60).prop_map(|content| format!("{DOCTYPE}<r>{content}</r>"))
}

fn parse(source: &[u8], options: i64) -> Option<Node> {
    builder::parse(&mut Counter::default(), source, None, Options(options))
}

fn written(node: &Node) -> Vec<u8> {
    writer::write(node, Default::default())
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_written_document_reads_back_equal(source in sound()) {
        let document = parse(source.as_bytes(), 0).expect("it is well formed");
        prop_assert!(document.is_equal(&parse(&written(&document), 0).expect("so is its copy")));
    }

    #[test]
    fn pieces_give_the_same_tree(source in sound(), size in 1..20usize) {
        let (mut builder, mut host) = (Builder::new(Parser::new(Options::default(), None)), Counter::default());
        for piece in source.as_bytes().chunks(size).chain([&[][..]]) {
            builder.parser.feed(piece, piece.is_empty());
            while let Some(event) = builder.parser.next(&mut host) {
                builder.apply(&mut host, event);
            }
        }
        prop_assert_eq!(host.problems, 0);
        let whole = parse(source.as_bytes(), 0).expect("it is well formed");
        prop_assert_eq!(written(&builder.parser.document), written(&whole));
    }

    #[test]
    fn a_refusal_has_a_reason(source in joined(BROKEN, 30)) {
        let mut host = Counter::default();
        let document = builder::parse(&mut host, source.as_bytes(), None, Options::default());
        prop_assert!(document.is_some() || host.problems > 0);
        prop_assert!(parse(source.as_bytes(), Options::RECOVER).is_some_and(|it| written(&it).contains(&b'?')));
    }

    #[test]
    fn any_text_is_a_page(source in joined(BROKEN, 30)) {
        let page = html::parse(&mut Counter::default(), source.as_bytes(), None, Options::default());
        prop_assert!(html::write(&page, true).starts_with(b"<!DOCTYPE"));
    }

    #[test]
    fn an_expression_has_a_value_or_one_problem(source in sound(), expression in joined(STEPS, 8)) {
        let (document, mut host) = (parse(source.as_bytes(), 0).expect("it is well formed"), Counter::default());
        let value = xpath::evaluate(&mut xpath::Plain(&mut host, Vec::new()), &expression, &document);
        prop_assert_eq!(host.problems, usize::from(value.is_none()));
    }
}
